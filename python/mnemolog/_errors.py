"""An exception for each kind of error. The kind says what to do next."""


class Error(Exception):
    """The base of mnemolog's exceptions. A message never quotes a memory's text."""


class InvalidError(Error, ValueError):
    """The input is wrong, and nothing changed. Correct it."""


class NotFoundError(Error, LookupError):
    """What was named does not exist, or was erased."""


class ConflictError(Error):
    """A key or a version says that something else was written first. Read, and decide again."""


class BusyError(Error, TimeoutError):
    """A lock was not free by the deadline, and nothing changed. Try again."""


class UnavailableError(Error):
    """The storage or a model failed, and nothing was committed. Try again later."""


class StorageFullError(Error):
    """There is no room, and nothing was committed. Erasure still works."""


class OutcomeUnknownError(Error):
    """The write may or may not have landed. Retrying it with a key is safe."""


class CorruptError(Error):
    """One user's log is damaged. Restore it, salvage it, or erase that user."""


class NewerFormatError(Error):
    """A later release wrote the store. Upgrade."""

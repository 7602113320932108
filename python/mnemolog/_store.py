"""The store, and the calls that span users."""

from __future__ import annotations

import atexit
import contextlib
import logging
import os
import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from . import _native, models
from ._errors import BusyError, from_code
from ._loop import wait_for
from ._user import User
from .results import (
    Consolidation,
    Copied,
    Delivery,
    Hit,
    Imported,
    Memory,
    Receipt,
    Report,
    Salvaged,
    Stats,
)
from .types import Id, KeyStore, MasterKey, ObjectStorage, Path, RecallOptions, Seconds

if TYPE_CHECKING:
    from typing_extensions import Unpack

_logger = logging.getLogger("mnemolog")
_opened: weakref.WeakSet[Store] = weakref.WeakSet()


class Store:
    """A folder of memories, with one log for each user.

    Any number of threads and processes may have it open. It goes on working in a child of
    `fork`, and it can be pickled, which opens it again, if its models can be.

    Args:
        path: The folder, or `s3://bucket/prefix`. By default `MNEMOLOG_STORE`, or else the
            command's own default.
        embedder: One of `mnemolog.models`, a function from texts to vectors, or a LangChain
            embedder. `"multilingual"` is the built-in model for other languages than English.
            `None` loads no model: recall goes by words and by supplied vectors.
        switch_embedder: Makes `embedder` the store's model, whatever that was.
        approximate_vectors: Whether the built-in embedder uses its token table, which takes
            microseconds. With `False`, every write and query runs its transformer.
        defer_embedding: Lets writes return without calling any other embedder. Words find them
            at once, and meaning does once the compaction thread has made their vectors.
        chat_model: Also consolidates with this: one of `mnemolog.models`, a function, or a
            LangChain chat model.
        reranker: Lets `recall` rerank its best hits.
        token_counter: Measures a context's budget.
        background: Whether to run the compaction thread. Without it, call `upkeep`.
        wait_for_model: Whether a call waits for the embedder's download, or goes by words.
        cache_bytes: Caps the memory that open users' views take.
        lock_timeout: How long to wait for another writer of the same user.
        relaxed_durability: Lets writes return before they reach the disk. A killed process still
            loses nothing, but a power cut may take about the last second's writes. See `flush`.
        on_warning: Hears of what does not fail a call. By default, the `mnemolog` logger does.
        keyring: Encrypts the store, with keys kept in this folder or bucket. By default
            `MNEMOLOG_KEYRING`.
        master_key: Wraps those keys. By default `MNEMOLOG_MASTER_KEY`.
        key_store: Encrypts the store, with keys that a service keeps, in place of a keyring.
        object_storage: How to reach `s3://` locations, where the `AWS_*` variables do not say.
    """

    def __init__(
        self,
        path: Path | None = None,
        *,
        embedder: models.AnyEmbedder | Literal["default", "multilingual"] | None = "default",
        switch_embedder: bool = False,
        approximate_vectors: bool = True,
        defer_embedding: bool = False,
        chat_model: models.AnyChatModel | None = None,
        reranker: models.AnyReranker | None = None,
        token_counter: models.TokenCounter = "o200k_base",
        background: bool = True,
        read_only: bool = False,
        create: bool = True,
        wait_for_model: bool = True,
        cache_bytes: int = 256 << 20,
        lock_timeout: Seconds = 30,
        relaxed_durability: bool = False,
        on_warning: Callable[[str], object] | None = None,
        keyring: Path | None = None,
        master_key: MasterKey | list[MasterKey] | None = None,
        key_store: KeyStore | None = None,
        object_storage: ObjectStorage | None = None,
    ) -> None:
        if path is None:
            path = os.environ.get("MNEMOLOG_STORE") or _native.default_path()
        self.path = _location(path)
        """Where the store is."""
        plain = {
            "background": background,
            "read_only": read_only,
            "create": create,
            "wait_for_model": wait_for_model,
            "approximate_vectors": approximate_vectors,
            "defer_embedding": defer_embedding,
            "cache_bytes": cache_bytes,
            "lock_timeout": lock_timeout,
            "relaxed_durability": relaxed_durability,
            "on_warning": on_warning or _warn,
        }
        self._options: dict[str, Any] = plain | {
            "embedder": embedder,
            "chat_model": chat_model,
            "reranker": reranker,
            "token_counter": token_counter,
            "keyring": keyring and _location(keyring),
            "master_key": master_key,
            "key_store": key_store,
            "object_storage": object_storage,
        }
        chosen: Any = embedder
        if embedder == "default":
            chosen = models.LocalEmbedder() if switch_embedder else None
        elif embedder == "multilingual":
            chosen = models._Multilingual()
        given = {
            "models": models._load_all(chosen, reranker, chat_model, token_counter),
            "no_embedder": embedder is None,
            "switch_embedder": switch_embedder,
        }
        storage = _storage(keyring, master_key, key_store, object_storage)
        self._native = _native.Store(self.path, plain | given | storage)
        _opened.add(self)

    def user(self, id: str) -> User:
        """A handle on one user's memory. Nothing is read or written until it is used."""
        return User(self, id, self._native.user({"id": id}))

    def users(self, prefix: str = "") -> list[str]:
        """The ids of the users that start with `prefix`, in order."""
        return self._native.users(prefix=prefix)

    def recall_many(
        self,
        queries: Iterable[tuple[str, str]],
        *,
        limit: int = 10,
        **options: Unpack[RecallOptions],
    ) -> list[list[Hit]]:
        """Recalls for many pairs of a user's id and a query, on every core, in order."""
        asked = [
            {"user": user, "recall": {"query": query, "limit": limit, **options}}
            for user, query in queries
        ]
        return [list(map(Hit._of, hits)) for hits in self._native.recall_many(queries=asked)]

    def forget_users(self, prefix: str) -> dict[str, Receipt]:
        """Erases every user whose id starts with `prefix`, such as a tenant's `acme:`.

        If some cannot be erased, the others still are, and the exception has their `receipts`.
        """
        reply = self._native.forget_users(prefix=prefix)
        receipts = {it["user"]: Receipt(it["receipt"]) for it in reply["erased"]}
        if failures := reply["failures"]:
            causes = "; ".join(it["message"] for it in failures)
            error = from_code(failures[0]["code"], f"not every user was erased: {causes}")
            error.receipts = receipts
            raise error
        return receipts

    def take_reminders(self, *, lease: Seconds = 60, limit: int = 100) -> list[Delivery]:
        """Takes due reminders of any user. Acknowledge each one before its lease runs out."""
        return list(map(Delivery, self._native.take_reminders(lease=lease, limit=limit)))

    def on_reminder(
        self, handler: Callable[[Delivery], object], *, lease: Seconds = 60
    ) -> Subscription:
        """Calls `handler` on another thread with each reminder of any user, as it becomes due.

        Returning acknowledges it. After an exception it comes again when the lease runs out.
        """
        native = self._native.on_reminder(
            lambda delivery: wait_for(handler(Delivery(delivery))), {"lease": lease}
        )
        return Subscription(self, native)

    def import_memories(
        self,
        source: Path | Iterable[Memory | Mapping[str, Any]],
        *,
        user: str = "default",
        scope: str | None = None,
        date_order: Literal["day_first", "month_first"] | None = None,
        encoding: str | None = None,
        readmit: bool = False,
        by_project: bool = False,
        work: bool = False,
    ) -> Imported:
        """Loads a file or folder that `mnemolog import` reads, a user's `export`, or dicts like
        the lines of such a file. `user` gets the records that name no user.

        All is checked before anything is stored, and importing again adds only what is new.
        What was erased is passed over, unless `readmit` is set.

        With `by_project`, a coding agent's transcript gets the scope of its working folder's
        project. With `work`, its commands, changed files and fixed errors are stored too.
        """
        load = partial(
            self._native.import_memories,
            user=user,
            scope=scope,
            date_order=date_order,
            encoding=encoding,
            readmit=readmit,
            by_project=by_project,
            work=work,
        )
        if isinstance(source, str | os.PathLike):
            return Imported(load(path=source))
        reply = load(records=(it.to_dict() if isinstance(it, Memory) else it for it in source))
        return Imported(reply)

    def consolidate(self, *, again: bool = False) -> Consolidation:
        """Consolidates what is pending now, or with `again` every episode, for every user."""
        return Consolidation(self._native.consolidate(again=again))

    def policy(self) -> dict[str, Any]:
        """How the store turns episodes into facts, and what it lets go."""
        return self._native.policy()

    def set_policy(self, /, **changes: object) -> None:
        """Changes these fields of the policy, for every process and every user."""
        policy = self.policy()
        if unknown := changes.keys() - policy.keys():
            raise TypeError(f"the policy has no {min(unknown)}; it has {', '.join(policy)}")
        self._native.set_policy(policy=policy | changes)

    def upkeep(self) -> None:
        """Does now, for every user, all that the compaction thread would."""
        self._native.upkeep()

    def flush(self) -> None:
        """Makes this process's writes so far durable, as they are without `relaxed_durability`."""
        self._native.flush()

    def stats(self) -> Stats:
        """The whole store's sizes and pending work."""
        return Stats(self._native.stats())

    def verify(self, *, anchor: Mapping[str, Any] | None = None) -> Report:
        """Checks every log, and that each has only grown since `anchor`. Damage is in the report,
        which is then false."""
        return Report(self._native.verify(anchor=anchor))

    def verify_receipt(self, receipt: Id | Mapping[str, Any]) -> Report:
        """Checks that the ledger holds this erasure, and that what it names is gone. Given a
        whole receipt or its dict, it also checks that each field is as the ledger has it."""
        given = receipt.to_dict() if isinstance(receipt, Receipt) else receipt
        if isinstance(given, Mapping):
            return Report(
                self._native.verify_receipt(receipt=given.get("id", ""), fields=dict(given))
            )
        id = given if isinstance(given, str) else given.id
        return Report(self._native.verify_receipt(receipt=id))

    def sign_receipt(self, receipt: Id, signing_key: str) -> Receipt:
        """Checks that an erasure was carried out, and gives its receipt signed, for
        `verify_signature`. The key is 32 random bytes in hexadecimal, and is never stored."""
        id = receipt if isinstance(receipt, str) else receipt.id
        return Receipt(self._native.sign_receipt(receipt=id, key=signing_key))

    def anchor(self) -> dict[str, Any]:
        """The heads of all logs, as JSON. Keep it where the store's writers cannot change it."""
        return self._native.anchor()

    def replay(self) -> Stats:
        """Drops every view and index file, and makes them again from the logs."""
        return Stats(self._native.replay())

    def salvage(self) -> list[Salvaged]:
        """Rewrites each damaged log with all that can be read of it. Copy the folder first."""
        return list(map(Salvaged, self._native.salvage()))

    def backup(self, to: Path) -> Copied:
        """Copies the store to a new place, checking every record. Writers can go on meanwhile."""
        return Copied(self._native.backup(to=_location(to)))

    def ledger(self) -> bytes:
        """The ledger of erasures, for a later `restore`. It holds no text and no user's id."""
        return self._native.ledger()

    def close(self, timeout: Seconds = 10) -> None:
        """Stops the store's threads, and refuses further calls. Every write is then durable.

        `BusyError` means that the compaction thread is still in a model's call.
        """
        try:
            self._stop_threads(timeout)
        finally:
            self._native.refuse_calls()

    def _stop_threads(self, timeout: Seconds) -> None:
        for subscription in _subscribed.copy():
            if subscription._store is self:
                subscription.stop()
        self._native.stop_thread({"timeout": timeout})

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *exception: object) -> None:
        # The thread stops by itself once the model returns.
        with contextlib.suppress(BusyError):
            self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Store, self.path, **self._options), ()

    def __repr__(self) -> str:
        return f"Store({self.path!r})"


class Subscription:
    """A thread that delivers reminders, until it is stopped or its store is closed."""

    def __init__(self, store: Store, native: _native.Subscription) -> None:
        self._store = store
        self._native = native
        self._process = os.getpid()
        _subscribed.add(self)

    def stop(self) -> None:
        """Stops the deliveries, and waits for a handler that is under way."""
        # A child of `fork` has no such thread, and would wait for ever.
        if self._process == os.getpid():
            self._native.stop()
            _subscribed.discard(self)

    def __enter__(self) -> Subscription:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


_subscribed: set[Subscription] = set()
"""Keeps deliveries going when the caller holds neither the subscription nor its store."""


def restore(
    backup: Path,
    to: Path,
    *,
    ledger: bytes | Literal["waived"],
    keyring: Path | None = None,
    master_key: MasterKey | list[MasterKey] | None = None,
    key_store: KeyStore | None = None,
    object_storage: ObjectStorage | None = None,
) -> Copied:
    """Makes a new store from a backup, and erases from it all that a current `ledger` names.

    With `"waived"`, what was erased after the backup was made comes back.
    """
    current = None if ledger == "waived" else ledger
    storage = _storage(keyring, master_key, key_store, object_storage)
    return Copied(_native.restore(_location(backup), _location(to), current, storage))


def salvage(
    path: Path,
    *,
    keyring: Path | None = None,
    master_key: MasterKey | list[MasterKey] | None = None,
    key_store: KeyStore | None = None,
    object_storage: ObjectStorage | None = None,
) -> list[Salvaged]:
    """Does `Store.salvage`, even if a damaged or missing `FORMAT` file keeps the store from
    opening. Stop the processes that have it open first."""
    storage = _storage(keyring, master_key, key_store, object_storage)
    given = storage | {"no_embedder": True, "on_warning": _warn}
    return list(map(Salvaged, _native.salvage(_location(path), given)))


def encrypt(
    plain: Path,
    to: Path,
    *,
    keyring: Path | None = None,
    master_key: MasterKey | list[MasterKey] | None = None,
    key_store: KeyStore | None = None,
    object_storage: ObjectStorage | None = None,
) -> Copied:
    """Copies a plain store into an encrypted one, with its history, anchors and receipts.

    Stop its writers first, or this raises `ConflictError`. The plain store is not changed: delete
    it afterwards. If this is interrupted, the same call starts over.
    """
    storage = _storage(keyring, master_key, key_store, object_storage)
    return Copied(_native.encrypt(_location(plain), _location(to), storage))


def rotate_master_key(
    new_master_key: MasterKey,
    *,
    keyring: Path | None = None,
    master_key: MasterKey | list[MasterKey] | None = None,
    object_storage: ObjectStorage | None = None,
) -> int:
    """Puts a keyring under a new master key, and says how many keys it wrapped anew.

    No log is rewritten. If it is interrupted, the same call finishes it.
    """
    storage = _storage(keyring, master_key, None, object_storage)
    return _native.rotate_master_key(storage | {"new_master_key": new_master_key})


def _storage(
    keyring: Path | None,
    master_key: MasterKey | list[MasterKey] | None,
    key_store: KeyStore | None,
    object_storage: ObjectStorage | None,
) -> dict[str, Any]:
    if key_store is None:
        if keyring is None:
            keyring = os.environ.get("MNEMOLOG_KEYRING") or None
        if master_key is None:
            master_key = [*filter(None, os.environ.get("MNEMOLOG_MASTER_KEY", "").split(","))]
    return {
        "keyring": keyring and _location(keyring),
        "master_keys": [master_key] if isinstance(master_key, (str, bytes)) else master_key,
        "key_store": key_store,
        "object_storage": object_storage,
    }


def _location(path: Path) -> str:
    """Absolute, so that it holds in another working directory."""
    text = os.fspath(path)
    if "://" in text or not text:
        return text
    return os.path.abspath(os.path.expanduser(text))  # noqa: PTH100, PTH111


def _warn(message: str) -> None:
    _logger.warning("%s", message)


@atexit.register
def _stop_all_threads() -> None:
    """The engine's threads call Python, so they must stop while it still runs."""
    for store in list(_opened):
        # The default model is not Python's, and its download is not worth waiting for.
        options = store._options
        calls_python = options["chat_model"] or options["embedder"] not in ("default", None)
        with contextlib.suppress(BusyError):
            store._stop_threads(10 if calls_python else 0.5)

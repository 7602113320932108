"""Notes and documents."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _native
from .results import Note
from .types import Derived, NoteOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack


class NoteBatch:
    """Changes for `User.edit_notes` to make in one commit. Each method returns the batch."""

    def __init__(self) -> None:
        self._steps: list[dict[str, dict[str, Any]]] = []

    def set(self, name: str, content: Any, **options: Unpack[NoteOptions]) -> NoteBatch:
        """Writes a note, as `User.set_note` does."""
        self._steps.append({"set": {"name": name, "content": content, **options}})
        return self

    def delete(
        self, name: str, *, scope: str | None = None, if_version: int | None = None
    ) -> NoteBatch:
        """Deletes a note, if there is one."""
        self._steps.append({"delete": {"name": name, "scope": scope, "if_version": if_version}})
        return self

    def delete_prefix(self, prefix: str, *, scope: str | None = None) -> NoteBatch:
        """Deletes every note whose name starts with `prefix`."""
        self._steps.append({"delete_prefix": {"name": prefix, "scope": scope}})
        return self

    def __len__(self) -> int:
        return len(self._steps)


class Notes:
    """The part of `User` that keeps notes."""

    _native: _native.Session

    def set_note(self, name: str, content: Any, **options: Unpack[NoteOptions]) -> Note:
        """Writes text, bytes or a JSON value, in place of any note with this name and scope.

        Returns the new version without its content.
        """
        return Note(self._native.set_note(name=name, content=content, **options))

    def note(self, name: str, *, scope: str | None = None) -> Note | None:
        """The note with this name, if there is one."""
        found = self._native.note(name=name, scope=scope)
        return None if found is None else Note(found)

    def notes(
        self,
        prefix: str = "",
        *,
        limit: int = 100,
        after: str | None = None,
        reverse: bool = False,
        content: bool = True,
        scope: str | None = None,
    ) -> list[Note]:
        """One page of notes, by name, from past the name `after`."""
        found = self._native.notes(
            prefix=prefix,
            limit=limit,
            after=after,
            reverse=reverse,
            without_content=not content,
            scope=scope,
        )
        return list(map(Note, found))

    def delete_note(self, name: str, *, scope: str | None = None) -> bool:
        """Deletes a note, and says whether there was one. What was derived from it stays."""
        return self._native.delete_note(name=name, scope=scope)

    def edit_notes(self, batch: NoteBatch) -> list[Note]:
        """Makes all of the changes or none, and returns the notes set, without their content."""
        return list(map(Note, self._native.edit_notes(changes=batch._steps)))

    def set_document(self, name: str, text: str, **labels: Unpack[Derived]) -> list[Note]:
        """Stores a long text, such as a manual, so that recall finds it by passage."""
        return list(map(Note, self._native.set_document(name=name, content=text, **labels)))

    def delete_document(self, name: str, *, scope: str | None = None) -> bool:
        """Deletes a document's passages, and says whether there were any."""
        return self._native.delete_document(name=name, scope=scope)

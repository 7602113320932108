"""One user's memory: episodes, recall, prompts, erasure and audit."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from . import _native
from ._facts import Facts
from ._history import History
from ._notes import Notes
from ._projects import Projects
from ._reminders import Reminders
from ._rules import Rules
from .results import (
    AccessReport,
    Episode,
    Exposure,
    Hit,
    LogRecord,
    Memory,
    Preview,
    Prompt,
    Provenance,
    Receipt,
    Salvaged,
    Stats,
    Window,
)
from .types import (
    EpisodeDetails,
    EpisodeFilters,
    Filters,
    Id,
    NewEpisode,
    RecallOptions,
    Role,
    Target,
    Time,
    Vector,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._store import Store

forget_listeners: list[Callable[[str], None]] = []
"""Adapters' functions, called in the caller's context with the id of a user who has forgotten."""


class User(Facts, History, Notes, Rules, Reminders, Projects):
    """One user's memory, from `Store.user`. It can be shared between threads.

    Once that user is erased, a handle that has been used reads nothing and its writes are
    refused, so that work under way cannot bring them back. A new handle starts a new memory.
    """

    def __init__(self, store: Store, id: str, native: _native.Session, past: Time | None = None):
        self.store = store
        self.id = id
        self._native = native
        self._past = past
        self._masked = False
        self._writer: str | None = None

    def remember(
        self,
        text: str = "",
        *,
        role: Role | None = None,
        session: str | None = None,
        at: Time | None = None,
        vector: Vector | None = None,
        **details: Unpack[EpisodeDetails],
    ) -> str:
        """Stores a message or a run, and returns its id. It is on disk when this returns."""
        return self._native.remember(
            text=text, role=role, session=session, at=at, vector=vector, **details
        )

    def remember_many(
        self, episodes: Iterable[str | NewEpisode], *, vectors: Iterable[Vector] | None = None
    ) -> list[str]:
        """Stores several episodes in one commit: all of them, or none.

        Each is a text, or a dict of the arguments of `remember`. `vectors` has a row for each.
        """
        given: Iterable[str | Mapping[str, Any]] = episodes
        if vectors is not None:
            given = (
                {**({"text": episode} if isinstance(episode, str) else episode), "vector": vector}
                for episode, vector in zip(episodes, vectors, strict=True)
            )
        return self._native.remember_many(episodes=given)

    def recall(
        self,
        query: str,
        *,
        limit: int = 10,
        vector: Vector | None = None,
        **options: Unpack[RecallOptions],
    ) -> list[Hit]:
        """The memories that best answer a query, best first. It writes nothing."""
        found = self._native.recall(query=query, limit=limit, vector=vector, **options)
        return list(map(Hit._of, found))

    def context(
        self,
        query: str = "",
        *,
        budget: int = 2000,
        session: str | None = None,
        scope: str | None = None,
        shared: str | Iterable[str] = (),
        vector: Vector | None = None,
        floor: float | None = None,
        fold: bool = True,
        briefing: bool = False,
        only_relevant: bool = False,
        without: Iterable[Id] = (),
    ) -> Prompt:
        """A prompt of at most `budget` tokens: rules, profile, due reminders, pinned notes, what
        answers the query, and the session's summary and latest turns.

        `shared` names other users whose rules, facts and documents are added. `floor` leaves out
        recalled memories whose relevance is below it. Without `fold`, turns that overflow the
        session's window are left out, and nothing is written.

        A `briefing` is for the start of a conversation: the scope's decisions, its last
        conversations and the user's preferences. `only_relevant` gives just the few memories that
        bear on the query, or an empty text. Both leave the session out. `without` has the ids of
        memories not to show again.
        """
        prompt = self._native.context(
            query=query,
            budget=budget,
            session=session,
            scope=scope,
            shared=shared,
            vector=vector,
            floor=floor,
            without_folding=not fold,
            briefing=briefing,
            only_relevant=only_relevant,
            without=list(without),
        )
        return Prompt(prompt)

    def window(self, session: str, budget: int, *, scope: str | None = None) -> Window:
        """A session's running summary and latest turns. If full, its older turns are folded."""
        return Window(self._native.window(name=session, budget=budget, scope=scope))

    def get(self, id: Id) -> Memory:
        """The memory with this id. One that is erased or expired raises `NotFoundError`."""
        return Memory._of(self._native.get(id=id))

    def get_by_key(self, key: str) -> Memory | None:
        """The memory that was written with this key, if there is one."""
        found = self._native.get_by_key(key=key)
        return None if found is None else Memory._of(found)

    def memories(
        self,
        *,
        limit: int = 100,
        newest_first: bool = False,
        after: Id | None = None,
        **filters: Unpack[Filters],
    ) -> list[Memory]:
        """One page of memories, in order of time. `after` is the last of the page before."""
        found = self._native.memories(
            limit=limit, newest_first=newest_first, after=after, **filters
        )
        return list(map(Memory._of, found))

    def episodes(
        self,
        *,
        limit: int = 100,
        newest_first: bool = False,
        after: Id | None = None,
        **filters: Unpack[EpisodeFilters],
    ) -> list[Episode]:
        """One page of episodes, in order of time."""
        given: dict[str, Any] = {**filters, "kind": "episode"}
        page = self._native.memories(limit=limit, newest_first=newest_first, after=after, **given)
        return list(map(Episode, page))

    def mark_used(self, memories: Id | Iterable[Id]) -> None:
        """Makes these memories' recency count from now. Recall itself writes nothing."""
        self._native.mark_used(memories=memories)

    def forget(
        self,
        memories: Id | Iterable[Id] | None = None,
        *,
        defer_purge: bool = False,
        reason: str | None = None,
        **target: Unpack[Target],
    ) -> Receipt:
        """Erases memories and everything derived from them: by id, `key`, `session`, `project`,
        `matching`, `about` or `all`. Forgetting what does not exist raises `NotFoundError`.

        With `defer_purge` it returns once no read can see them, before their bytes are gone.
        `changes` shows the `reason`, which is erasable and never in the ledger.
        """
        receipt = self._native.forget(
            memories=memories, defer_purge=defer_purge, reason=reason, **target
        )
        for listener in forget_listeners:
            listener(self.id)
        return Receipt(receipt)

    def preview(
        self, memories: Id | Iterable[Id] | None = None, **target: Unpack[Target]
    ) -> Preview:
        """What `forget` would take. It changes nothing."""
        return Preview(self._native.preview(memories=memories, **target))

    def erased_keys(self, keys: Iterable[str]) -> list[str]:
        """Those of these keys whose memory was erased, and that none has now. Ask this before
        storing a whole conversation again. An erasure keeps nothing of a key from `#text:` on."""
        return self._native.erased_keys(keys=keys)

    def erasure_count(self) -> int:
        """How many erasures this memory has had. It is cheap, so ask often to notice one."""
        return self._native.erasure_count()

    def receipts(self) -> list[Receipt]:
        """The receipts for what was erased of this user, oldest first."""
        return list(map(Receipt, self._native.receipts()))

    def why(self, memory: Id) -> Provenance:
        """Where a memory came from, as a tree."""
        return Provenance(self._native.why(memory=memory))

    def as_of(self, recorded: Time) -> User:
        """A read-only handle on this memory as it stood at a time, less what is gone since."""
        past = User(self.store, self.id, self._native.as_of({"recorded": recorded}), recorded)
        past._masked, past._writer = self._masked, self._writer
        return past

    def masked(self) -> User:
        """A handle for an agent's tools: each memory that it returns has its secrets masked, as
        in a prompt, and it refuses to set a fact on a topic that is never learned."""
        masked = User(self.store, self.id, self._native.masked(), self._past)
        masked._masked, masked._writer = True, self._writer
        return masked

    def writing_as(self, name: str) -> User:
        """A handle whose writes are recorded under this name, in place of `python`. It does not
        change how far they are believed."""
        named = User(self.store, self.id, self._native.writing_as({"name": name}), self._past)
        named._masked, named._writer = self._masked, name
        return named

    def scan(self) -> list[Exposure]:
        """The memories that hold a secret, oldest first. To erase them, pass their ids to
        `forget`."""
        return list(map(Exposure, self._native.scan()))

    def log(self) -> Iterator[LogRecord]:
        """Every record of the user's log, oldest first."""
        return map(LogRecord, _items(self._native.log()))

    def export(self) -> Iterator[Memory]:
        """Every memory of every kind and scope. An import takes their `to_dict` back."""
        return map(Memory._of, _items(self._native.export()))

    def access_report(self) -> AccessReport:
        """Answers an access request: all that is stored of this person and why, as a text for
        them to read. Frameworks' state is left out."""
        return AccessReport(self._native.access_report())

    def upkeep(self) -> None:
        """Does now all that the compaction thread would for this user: purges, fills in vectors,
        consolidates, and writes index files."""
        self._native.upkeep()

    def stats(self) -> Stats:
        """This user's sizes and pending work."""
        return Stats(self._native.stats())

    def replay(self) -> Stats:
        """Drops this user's views and index files, and makes them again from the log."""
        return Stats(self._native.replay())

    def salvage(self) -> Salvaged:
        """Rewrites a damaged log with all that can be read of it. Copy the store's folder first."""
        return Salvaged(self._native.salvage()[0])

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.store, self.id, self._past, self._masked, self._writer)

    def __repr__(self) -> str:
        return f"User({self.id!r})" + (f".as_of({self._past!r})" if self._past else "")


def _reopen(
    store: Store, id: str, past: Time | None, masked: bool = False, writer: str | None = None
) -> User:
    user = store.user(id) if past is None else store.user(id).as_of(past)
    user = user if writer is None else user.writing_as(writer)
    return user.masked() if masked else user


def _items(stream: _native.Stream) -> Iterator[dict[str, Any]]:
    while page := stream.page():
        yield from map(json.loads, page)

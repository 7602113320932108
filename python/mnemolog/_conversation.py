"""How every adapter records a conversation, and what it tells a model of the user's memory.

An adapter describes its framework's messages as `Turn`s. Nothing here knows a framework.
"""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import json
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ._adapting import erase_own
from ._errors import InvalidError, NotFoundError
from ._notes import NoteBatch
from ._user import User
from .results import Prompt
from .types import NewEpisode, Role

MEMORY_TOOLS = frozenset({"remember", "recall", "correct", "forget"})

ERASED = "[erased]"
"""Stands for an erased message in a history that the application keeps."""

_TEXT_BYTES = 1 << 20
_DIGITS = 16
_LONGEST_PAGE = 10_000


@dataclass(frozen=True)
class Turn:
    """One message, or one tool's result."""

    key: str
    role: Role
    text: str = ""
    speaker: str | None = None
    calls: Sequence[Mapping[str, Any]] = ()
    """The tools that it calls, each with an `id`, a `name` and `arguments`."""
    answers: str | None = None
    """The id of the call whose result it is."""
    tool: str | None = None
    """The name of the tool whose result it is."""
    by_agent: bool = False
    """Whether another agent wrote it in the user's place."""
    is_placed: bool = False
    """Whether it has no id, so that its key is its place and ends with `digest(text)`. An erasure
    keeps only the place, which a later message may have too."""


@dataclass
class Conversation:
    """One user's side of one conversation."""

    user: User
    framework: str
    session: str | None = None
    budget: int = 2000
    scope: str | None = None
    shared: str | Sequence[str] = ()
    own_tools: Collection[str] = MEMORY_TOOLS
    """Their calls and results are not recorded, since a copy would outlive its memory."""
    passed_over: int = 0
    """How many messages were not stored again, since they were erased."""
    exchange: Sequence[Turn] = field(default=(), repr=False)
    """The exchange under way, as far as it is known."""
    _seen: Collection[str] = field(default=(), repr=False, init=False)
    """The keys of the last request and its replies that `record` was given."""

    def __post_init__(self) -> None:
        # Otherwise it would be refused only after the model had replied.
        if not isinstance(self.session, str | None):
            raise TypeError(f"session: expected a str, not {type(self.session).__name__}")

    def begin(self, turns: Sequence[Turn] = ()) -> None:
        """Starts a run. If the user was erased, it starts a new memory, as no earlier run can."""
        self.user = self.user.store.user(self.user.id)
        self.exchange = turns[exchange_start(turns) :]

    def key(self, id: str) -> str:
        return f"{self.framework}:{self.session or ''}:{id}"

    def placed(self, place: int, turn: Turn) -> Turn:
        """The turn of a message that has no id, with its key."""
        # The ids of tool calls tell most such turns from others in their place.
        ids = [turn.answers] if turn.answers else [call["id"] for call in turn.calls]
        where = f"{place}:{digest(repr(ids))}" if ids else place
        return replace(turn, key=self.key(f"{where}#text:{digest(turn.text)}"), is_placed=True)

    def prompt(self, turns: Sequence[Turn], *, window: bool = False) -> Prompt:
        """The context for the user's last message. With `window`, it has the session's turns."""
        asked = next((it for it in reversed(turns) if it.role == "user"), None)
        own = self.user.get_by_key(asked.key) if asked and not window else None
        return self.user.context(
            _clipped(asked.text) if asked else "",
            budget=self.budget,
            session=self.session if window else None,
            scope=self.scope,
            shared=self.shared,
            without=[own] if own else [],
        )

    def record(self, turns: Sequence[Turn], *, since: int = 0, forgot: bool = False) -> int:
        """Stores the new turns from `since` on, each once, but for those that were erased.

        An exchange in which a tool forgot is erased instead, since its request is likely to name
        what went; `forgot` says so of the last one. Returns where the last exchange starts if it
        was left out, and otherwise the number of turns.
        """
        start, request, fresh = exchange_start(turns), request_start(turns), self._fresh(turns)
        saw_it_asked = list(self.exchange) == list(turns[start : start + 1])
        self.exchange = turns[start:]
        left_out = _forgetting(turns) | set(range(start, len(turns)) if forgot else ())
        new: dict[int, NewEpisode] = {}
        for place in reversed(range(since, len(turns))):
            turn = turns[place]
            if place in left_out or (episode := self._episode(turn)) is None:
                continue
            if self.user.get_by_key(turn.key) is None:
                new[place] = episode
            elif not turn.is_placed or place < request or turn.calls or turn.answers:
                since = place + 1
                break
            # Another question may have had the same reply, so the search goes on. Unless this run
            # asked it, though, a question that has a stored reply was recorded before.
            elif not saw_it_asked and turn.role != "user":
                fresh = {it for it in fresh if it > place}
        erased = set(self.user.erased_keys(turns[place].key for place in new))
        gone = {it for it in new if turns[it].key in erased} - fresh
        self.passed_over += len(gone)
        if episodes := [new[place] for place in reversed(new) if place not in gone]:
            self.user.remember_many(episodes)
        self._seen = {it.key for it in turns[request:]}
        first = exchange_start(turns[: since + 1])
        self.erase(turns[place] for place in sorted(left_out) if place >= first)
        return start if start in left_out else len(turns)

    def record_latest(self, turns: Sequence[Turn]) -> None:
        """Records what follows the last question that is known. If none is, it starts at the
        user's latest messages, since an older history may be that of a user who was erased."""
        since = request_start(turns)
        for place in (it for it in reversed(range(since)) if turns[it].role == "user"):
            key = turns[place].key
            if self.user.get_by_key(key) or (key in self._seen and self.user.erased_keys([key])):
                since = place
                break
        self.record(turns, since=since)

    def erase(self, turns: Iterable[Turn]) -> None:
        """Erases these turns, so that no later call records them. An empty note stands in for one
        that was never recorded."""
        if not (keys := [it.key for it in turns]):
            return
        erased = set(self.user.erased_keys(keys))
        stored = {key: self.user.get_by_key(key) for key in keys if key not in erased}
        batch = NoteBatch()
        for key in (key for key, memory in stored.items() if memory is None):
            batch.set(f"{self.framework}/unrecorded/{uuid.uuid4()}", "", key=key)
        if stored:
            memories = [*stored.values(), *self.user.edit_notes(batch)]
            erase_own(self.user, [it.id for it in memories if it])

    def erased(self, turns: Sequence[Turn]) -> set[str]:
        """The keys of the turns before the last exchange that a model must not be sent: those that
        were erased or asked to forget, and our tools' results that quote a memory which is gone."""
        if not self.user.erasure_count():
            return set()
        fresh, past = self._fresh(turns), turns[: exchange_start(turns)]
        earlier = [
            it for place, it in enumerate(past) if it.role != "system" and place not in fresh
        ]
        erased = set(self.user.erased_keys(it.key for it in earlier))
        if suspects := [it for it in earlier if it.is_placed and it.key in erased]:
            erased -= {it.key for it in self._in_anothers_place(suspects, turns)}
        erased |= {past[place].key for place in _forgetting(past) if past[place].role != "system"}
        for turn in (it for it in earlier if it.tool in self.own_tools):
            if existing(self.user, ids := quoted_ids(turn.text)) != ids:
                erased.add(turn.key)
        return erased

    def _fresh(self, turns: Sequence[Turn]) -> set[int]:
        """The places of the turns that are new even if an erased message had their place: the last
        request with its replies, and the rest of the exchange that `record` was last given."""
        start = request_start(turns)
        if start and turns[before := exchange_start(turns[:start])].key in self._seen:
            start = before
        latest = enumerate(turns[start:], start)
        return {place for place, it in latest if it.is_placed and it.key not in self._seen}

    def _in_anothers_place(self, suspects: list[Turn], history: Sequence[Turn]) -> list[Turn]:
        """Of the turns in the places of erased messages, those that are not these messages."""
        # An image alone is never recorded, and so never erased.
        wordless = [
            it for it in suspects if it.role != "tool" and not (it.text.strip() or it.calls)
        ]
        if not self.session:
            # All such conversations share their places, and this one may never have been recorded.
            earlier = history[: exchange_start(history)]
            return wordless if any(self.user.get_by_key(it.key) for it in earlier) else suspects
        # Once a history is trimmed, its messages are stored under places that they no longer have.
        keys, limit = {it.key for it in history}, min(2 * len(history), _LONGEST_PAGE)
        latest = self.user.episodes(
            session=self.session, scope=self.scope, newest_first=True, limit=limit
        )
        moved = {it.key[-_DIGITS:] for it in latest if it.key and it.key not in keys}
        return wordless + [it for it in suspects if it.text and it.key[-_DIGITS:] in moved]

    def _episode(self, turn: Turn) -> NewEpisode | None:
        """`None` for instructions, and for a turn with nothing to read."""
        episode: NewEpisode = {"text": _clipped(turn.text), "role": turn.role, "key": turn.key}
        episode.update({"scope": self.scope, "session": self.session, "speaker": turn.speaker})
        episode["writer"] = "agent" if turn.by_agent else None
        if turn.role == "system" or turn.text == ERASED or turn.tool in self.own_tools:
            return None
        # Some providers give their calls empty ids.
        if turn.role == "tool":
            return {**episode, "tool_call_id": turn.answers or turn.tool or "unknown"}
        others = (it for it in turn.calls if it["name"] not in self.own_tools)
        calls: list[Mapping[str, Any]] = [{**it, "id": it["id"] or it["name"]} for it in others]
        return {**episode, "tool_calls": calls} if calls or turn.text.strip() else None


def exchange_start(turns: Sequence[Turn]) -> int:
    """Where the last exchange starts: at the user's last message."""
    return next((it for it in reversed(range(len(turns))) if turns[it].role == "user"), 0)


def request_start(turns: Sequence[Turn]) -> int:
    """The same, or earlier if the user sent several messages in a row."""
    start = exchange_start(turns)
    while start and turns[start - 1].role == "user":
        start -= 1
    return start


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:_DIGITS]


def is_receipt(tool: str | None, result: str) -> bool:
    """Whether it is the reply of a `forget` tool that erased: ours, MCP's, or one like them."""
    return "forget" in (tool or "") and '"purged"' in result


def quoted_ids(result: str) -> list[str]:
    """The user's memories whose text a result of our tools has."""
    try:
        return [it["id"] for it in json.loads(result)["memories"] if "id" in it]
    except (ValueError, LookupError, TypeError):
        return []


def existing(user: User, ids: Iterable[str]) -> list[str]:
    found = []
    for id in ids:
        with contextlib.suppress(NotFoundError, InvalidError):
            found.append(user.get(id).id)
    return found


def with_memory(instructions: str | None, remembered: str) -> str:
    return "\n\n".join(filter(None, [instructions, remembered]))


def _clipped(text: str) -> str:
    """As much as a memory can hold. A message that was refused would fail every later turn too."""
    if len(encoded := text.encode(errors="surrogatepass")) <= _TEXT_BYTES:
        return text
    return encoded[: _TEXT_BYTES - len("[…]".encode())].decode(errors="ignore") + "[…]"


def _forgetting(turns: Sequence[Turn]) -> set[int]:
    """The places of the exchanges that have a receipt."""
    starts = [place for place, it in enumerate(turns) if it.role == "user"]
    return {
        place
        for start, end in itertools.pairwise([0, *starts, len(turns)])
        if any(is_receipt(it.tool, it.text) for it in turns[start:end])
        for place in range(start, end)
    }

"""mnemolog as a session of the OpenAI Agents SDK, with long-term context and tools.

Each item of the history is a note, `openai_agents/items/SESSION/NUMBER`. What there is to read in
it is also an episode, and erasing that takes the note.
"""

from __future__ import annotations

import itertools
import json
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from agents import SessionSettings, Tool, TResponseInputItem, function_tool
from agents.run_config import CallModelData, ModelInputData

from ._adapting import COPY_OF, HOLDS, AnyStore, all_notes, erase_own, opened, segment
from ._conversation import Conversation, Turn, exchange_start, existing, quoted_ids, with_memory
from ._errors import ConflictError
from ._notes import NoteBatch
from ._threads import in_thread
from ._tools import memory_tools
from .results import Note

__all__ = ["Session"]


class Session:
    """One conversation's history, which is also recorded in the user's memory.

    Args:
        store: A `mnemolog.Store`, or the path at which to open one with `options`.
        user: Whose conversation it is. Two users can have the same `session_id`.
        budget: The most tokens that `inject` adds.
        scope: The scope to write into and read in.
        shared: Other users whose rules, facts and documents are added.
    """

    def __init__(
        self,
        store: AnyStore = None,
        *,
        user: str,
        session_id: str,
        budget: int = 2000,
        scope: str | None = None,
        shared: str | Sequence[str] = (),
        session_settings: SessionSettings | None = None,
        **options: Any,
    ) -> None:
        self.store = opened(store, options)
        self.session_id = session_id
        self.session_settings = session_settings
        self._conversation = Conversation(
            self.store.user(user), "openai_agents", session_id, budget, scope, shared
        )
        self._prefix = f"openai_agents/items/{segment(session_id)}/"

    def tools(self) -> list[Tool]:
        """Remember, recall, correct and forget, for this session's user."""
        return [function_tool(it) for it in memory_tools(lambda: self._conversation)]

    async def inject(self, call: CallModelData[Any]) -> ModelInputData:
        """A `call_model_input_filter` that adds what is remembered to the instructions."""
        given = call.model_data
        keys = {it.text: it.key for it in self._conversation.exchange if it.role == "user"}
        turns = [_turn(it, self._conversation.key(""), {}) for it in given.input]
        turns = [replace(it, key=keys.get(it.text, it.key)) for it in turns]
        prompt = await in_thread(self._conversation.prompt, turns)
        return replace(given, instructions=with_memory(given.instructions, prompt.text) or None)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The history, or its latest items, with secrets masked."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        return await in_thread(self._items, limit)

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Adds to the history, and records. An exchange in which a tool forgot is not kept."""
        if items:
            await in_thread(self._add, items)

    async def pop_item(self) -> TResponseInputItem | None:
        """Takes back the latest item, and erases its episode."""
        return await in_thread(self._pop)

    async def clear_session(self) -> None:
        """Deletes the history. To erase its episodes too, forget the session."""
        await in_thread(self._conversation.begin)
        await in_thread(self._conversation.user.edit_notes, NoteBatch().delete_prefix(self._prefix))

    def _newest_first(self) -> Iterator[Note]:
        user = self.store.user(self._conversation.user.id)
        return all_notes(user.masked(), self._prefix, reverse=True)

    def _items(self, limit: int | None) -> list[Any]:
        notes = itertools.islice(self._newest_first(), None if limit is None else max(limit, 0))
        items = [_parsable(note.content) for note in notes][::-1]
        # The API refuses what an erasure can leave: a result with no call, and reasoning that leads
        # to nothing. The SDK drops a call with no result, and with a limit, such results too.
        called = {it.get("call_id") for it in items if not _is_result(it)}
        if limit is None:
            items = [it for it in items if not _is_result(it) or it["call_id"] in called]
        return [
            item
            for item, following in itertools.zip_longest(items, items[1:])
            if item.get("type") != "reasoning" or (following and following.get("role") != "user")
        ]

    def _add(self, items: Sequence[Any]) -> None:
        conversation = self._conversation
        if any(it.get("role") == "user" for it in items):
            conversation.begin()
        elif not conversation.exchange:
            conversation.exchange = self._interrupted()
        earlier = conversation.exchange
        tools = {call["id"]: call["name"] for turn in earlier for call in turn.calls}
        new = [_turn(it, conversation.key(uuid.uuid4().hex), tools) for it in items]
        turns = [*earlier, *new]
        kept = conversation.record(turns, since=len(earlier))
        copies = (conversation.user.get_by_key(f"{it.key}:item") for it in turns[kept:])
        erase_own(conversation.user, [it.id for it in copies if it])
        if appended := list(zip(items, turns[len(earlier) : kept], strict=False)):
            self._append(appended)

    def _append(self, items: list[tuple[Any, Turn]]) -> None:
        user = self._conversation.user
        while True:
            last = user.notes(self._prefix, reverse=True, limit=1, content=False)
            batch = NoteBatch()
            for number, (item, turn) in enumerate(items, _number(last[0]) + 1 if last else 0):
                batch.set(
                    f"{self._prefix}{number:012}",
                    item,
                    key=f"{turn.key}:item",
                    session=self.session_id,
                    metadata={HOLDS: "message", COPY_OF: turn.key},
                    sources=existing(user, quoted_ids(turn.text) if turn.tool else ()),
                    if_version=0,
                )
            try:
                user.edit_notes(batch)
            except ConflictError:
                # Another writer took these numbers.
                continue
            return

    def _interrupted(self) -> list[Turn]:
        """The exchange that a resumed run goes on with. It stops at a gap that an erasure left."""
        notes: list[Note] = []
        for note in self._newest_first():
            if notes and _number(note) + 1 != _number(notes[-1]):
                break
            notes.append(note)
            if note.content.get("role") == "user":
                break
        tools: dict[str, str] = {}
        turns = [_turn(it.content, it.metadata[COPY_OF], tools) for it in reversed(notes)]
        return turns[exchange_start(turns) :]

    def _pop(self) -> TResponseInputItem | None:
        self._conversation.begin()
        if (note := next(self._newest_first(), None)) is None:
            return None
        user = self._conversation.user
        episode = user.get_by_key(note.metadata[COPY_OF])
        erase_own(user, [it.id for it in (note, episode) if it])
        item: TResponseInputItem = note.content
        return item


def _number(note: Note) -> int:
    return int(note.name.rpartition("/")[2])


def _parsable(item: dict[str, Any]) -> dict[str, Any]:
    """Some providers parse a call's arguments, and a mask in place of a number is no JSON."""
    if item.get("type") == "function_call" and "[secret]" in item["arguments"]:
        try:
            json.loads(item["arguments"])
        except ValueError:
            return {**item, "arguments": "{}"}
    return item


def _is_result(item: Mapping[str, Any]) -> bool:
    return "call_id" in item and str(item.get("type")).endswith("_output")


def _turn(item: Any, key: str, tools: dict[str, str]) -> Turn:
    """`tools` gathers the name of each call, by its id."""
    if item.get("type") == "function_call":
        tools[item["call_id"]] = item["name"]
        call = {"id": item["call_id"], "name": item["name"], "arguments": item["arguments"]}
        return Turn(key, "assistant", calls=[call])
    if item.get("type") == "function_call_output":
        id = item["call_id"]
        return Turn(key, "tool", _text(item["output"]), answers=id, tool=tools.get(id))
    if item.get("role") in ("user", "assistant"):
        return Turn(key, item["role"], _text(item.get("content") or ""))
    return Turn(key, "system")


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, (part.get("text") for part in content)))
    return content if isinstance(content, str) else json.dumps(content)

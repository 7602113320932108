"""Recording and injecting for the Messages API, whose history the application keeps."""

from __future__ import annotations

import functools
import uuid
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from anthropic import BaseModel, beta_async_tool, beta_tool
from anthropic.lib.tools import BetaAsyncBuiltinFunctionTool, BetaFunctionToolResultType
from anthropic.types.beta import BetaMemoryTool20250818Param

from .._adapting import AnyStore, opened
from .._conversation import ERASED, MEMORY_TOOLS, Conversation, Turn
from .._threads import in_thread
from .._tools import memory_tools
from ._files import MemoryTool

_Message = dict[str, Any]


class Memory:
    """One user's memory, for one conversation.

    Args:
        store: A `mnemolog.Store`, or the path at which to open one with `options`.
        user: Whose memory it is.
        session: The conversation's name; by default, a new one. Give it again with its history.
        budget: The most tokens that `inject` adds.
        scope: The scope to write into and read in. The memory tool's files are in none.
        shared: Other users whose rules, facts and documents are added.
    """

    def __init__(
        self,
        store: AnyStore = None,
        *,
        user: str,
        session: str | None = None,
        budget: int = 2000,
        scope: str | None = None,
        shared: str | Sequence[str] = (),
        **options: Any,
    ) -> None:
        self.store = opened(store, options)
        self.session = session or uuid.uuid4().hex
        self._conversation = Conversation(
            self.store.user(user), "anthropic", self.session, budget, scope, shared
        )
        self._conversation.own_tools = MEMORY_TOOLS | {"memory"}

    def tools(self) -> list[Any]:
        """Claude's memory tool, and remember, recall, correct and forget, for one run."""
        tools = memory_tools(lambda: self._conversation)
        return [self._files(), *(beta_tool(it) for it in tools)]

    def async_tools(self) -> list[Any]:
        """The same, for `AsyncAnthropic`."""
        tools = memory_tools(lambda: self._conversation)
        return [_AsyncMemoryTool(self._files()), *(beta_async_tool(_awaited(it)) for it in tools)]

    def inject(self, messages: Iterable[Any], system: str | Iterable[Any] = ()) -> dict[str, Any]:
        """The `messages` and `system` of a request: with what is remembered added, and what was
        erased blanked. It starts a run, and changes neither argument."""
        given = [_plain(it) for it in messages]
        parts = self._parts(given)
        turns = [turn for _, _, turn in parts]
        self._conversation.begin(turns)
        erased = self._conversation.erased(turns)
        for message, result, turn in parts:
            if turn.key in erased:
                _blank(message, result)
        remembered = self._conversation.prompt(turns).text
        blocks = _blocks(system) + _blocks(remembered)
        return {"messages": given, **({"system": blocks} if blocks else {})}

    def record(self, messages: Iterable[Any]) -> None:
        """Records the last exchange of a conversation. Call it after each run, with all of it."""
        parts = self._parts([_plain(it) for it in messages])
        self._conversation.record_latest([turn for _, _, turn in parts])

    def _files(self) -> MemoryTool:
        return MemoryTool(self.store, user=self._conversation.user.id)

    def _parts(self, messages: list[_Message]) -> list[tuple[_Message, _Message | None, Turn]]:
        """Each turn, with its message, and its block if it is a tool's result."""
        tools: dict[str, str] = {}
        return [
            (message, result, self._conversation.placed(place, turn))
            for place, message in enumerate(messages)
            for result, turn in _turns(message, tools)
        ]


class _AsyncMemoryTool(BetaAsyncBuiltinFunctionTool):
    def __init__(self, blocking: MemoryTool) -> None:
        self._blocking = blocking

    def to_dict(self) -> BetaMemoryTool20250818Param:
        return self._blocking.to_dict()

    async def call(self, input: object) -> BetaFunctionToolResultType:
        return await in_thread(self._blocking.call, input)


def _awaited(tool: Any) -> Any:
    @functools.wraps(tool)
    async def call(*args: Any, **kwargs: Any) -> Any:
        return await in_thread(tool, *args, **kwargs)

    return call


def _turns(message: _Message, tools: dict[str, str]) -> Iterator[tuple[_Message | None, Turn]]:
    """They have no keys yet. `tools` gathers the name of each call, by its id."""
    blocks = message["content"]
    results = [it for it in blocks if it["type"] == "tool_result"]
    for it in results:
        id, text = it["tool_use_id"], _text(_blocks(it.get("content") or ""))
        yield it, Turn("", "tool", text, answers=id, tool=tools.get(id))
    calls = [
        {"id": it["id"], "name": it["name"], "arguments": it["input"]}
        for it in blocks
        if it["type"] == "tool_use"
    ]
    tools.update((it["id"], it["name"]) for it in calls)
    if (text := _text(blocks)) or not results:
        yield None, Turn("", message["role"], text, calls=calls)


def _plain(message: Any) -> _Message:
    """A copy of a message or a reply, whose content is a list of dicts."""
    if isinstance(message, dict) and {"role", "content"} <= message.keys():
        return {**message, "content": _blocks(message["content"])}
    if not (hasattr(message, "role") and hasattr(message, "content")):
        raise TypeError("messages: expected a list of messages, each with a role and a content")
    return {"role": message.role, "content": _blocks(message.content)}


def _blocks(content: str | Iterable[Any]) -> list[_Message]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return list(map(_block, content))


def _block(block: Any) -> _Message:
    if not isinstance(block, BaseModel):
        return dict(block)
    # The SDK adds fields that the API refuses, such as `parsed_output`.
    added = getattr(block, "__api_exclude__", None)
    return block.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude=added)


def _text(blocks: list[_Message]) -> str:
    return "\n".join(it["text"] for it in blocks if it["type"] == "text")


def _blank(message: _Message, result: _Message | None) -> None:
    """Calls and results keep their places, since the API refuses one without the other."""
    if result is not None:
        result["content"] = ERASED
        return
    results = [it for it in message["content"] if it["type"] == "tool_result"]
    calls = [{**it, "input": {}} for it in message["content"] if it["type"] == "tool_use"]
    message["content"] = [*results, *_blocks(ERASED), *calls]

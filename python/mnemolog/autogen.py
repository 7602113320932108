"""mnemolog as the memory of an AutoGen agent."""

from __future__ import annotations

import json
import uuid
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from autogen_core import CancellationToken, memory
from autogen_core.memory import (
    MemoryContent,
    MemoryMimeType,
    MemoryQueryResult,
    UpdateContextResult,
)
from autogen_core.model_context import (
    ChatCompletionContext,
    ChatCompletionContextState,
    UnboundedChatCompletionContext,
)
from autogen_core.models import (
    AssistantMessage,
    FunctionExecutionResultMessage,
    LLMMessage,
    SystemMessage,
    UserMessage,
)
from autogen_core.tools import FunctionTool

from ._adapting import AnyStore, all_memories, opened
from ._conversation import ERASED, Conversation, Turn
from ._errors import InvalidError
from ._threads import in_thread
from ._tools import memory_tools

__all__ = ["Memory"]

_HEADING = "From your long-term memory:\n"
"""It tells the message that was added for the turn before, also in a context that was saved."""


class Memory(memory.Memory):
    """One user's memory, for one agent's conversation.

    Args:
        store: A `mnemolog.Store`, or the path at which to open one with `options`.
        user: Whose memory it is.
        session: The conversation's name; by default, a new one. Give it again with a saved state.
        people: The sources whose messages are the user's own. Any other is taken for an agent.
        budget: The most tokens to add to the model's context.
        scope: The scope to write into and read in.
        shared: Other users whose rules, facts and documents are added.
    """

    def __init__(
        self,
        store: AnyStore = None,
        *,
        user: str,
        session: str | None = None,
        people: Collection[str] = ("user", "user_proxy"),
        budget: int = 2000,
        scope: str | None = None,
        shared: str | Sequence[str] = (),
        **options: Any,
    ) -> None:
        self.store = opened(store, options)
        self.session = session or uuid.uuid4().hex
        self._people = {people} if isinstance(people, str) else set(people)
        self._conversation = Conversation(
            self.store.user(user), "autogen", self.session, budget, scope, shared
        )

    def tools(self) -> list[FunctionTool]:
        """Remember, recall, correct and forget."""
        conversation = self._conversation
        # The request is recorded by then, and there may be no later turn at which to erase it.
        tools = memory_tools(
            lambda: conversation, lambda: conversation.erase(conversation.exchange)
        )
        return [FunctionTool(it, description=it.__doc__ or "") for it in tools]

    async def update_context(self, model_context: ChatCompletionContext) -> UpdateContextResult:
        """Records what is new, blanks what was erased, and replaces what was added last time."""
        state = await model_context.save_state()
        messages, remembered = await in_thread(self._update, _said(state))
        if remembered:
            # Some providers take system messages only at the start, but a buffer drops that.
            is_whole = isinstance(model_context, UnboundedChatCompletionContext)
            added = SystemMessage(content=_HEADING + remembered)
            messages.insert(0 if is_whole else len(messages), added)
        await model_context.load_state({**state, "messages": messages})
        results = [MemoryContent(content=remembered, mime_type=MemoryMimeType.TEXT)]
        return UpdateContextResult(memories=MemoryQueryResult(results=results * bool(remembered)))

    async def record(self, model_context: ChatCompletionContext) -> None:
        """Records the agent's last reply, which AutoGen shows a memory only at the next turn."""
        turns = self._turns(_said(await model_context.save_state()))
        await in_thread(self._conversation.record_latest, turns)

    async def query(
        self,
        query: str | MemoryContent,
        cancellation_token: CancellationToken | None = None,
        **kwargs: Any,
    ) -> MemoryQueryResult:
        """The best hits, masked. It takes the options of `User.recall`, such as `limit`."""
        it = self._conversation
        options = {"scope": it.scope, "shared": it.shared, **kwargs}
        text = query if isinstance(query, str) else _text(query)
        hits = await in_thread(self.store.user(it.user.id).masked().recall, text, **options)
        results = [
            MemoryContent(
                content=hit.text,
                mime_type=MemoryMimeType.TEXT,
                metadata={**hit.metadata, "id": hit.id, "score": hit.score},
            )
            for hit in hits
        ]
        return MemoryQueryResult(results=results)

    async def add(
        self, content: MemoryContent, cancellation_token: CancellationToken | None = None
    ) -> None:
        """Stores text or JSON as the user's own words."""
        it = self._conversation
        await in_thread(
            self.store.user(it.user.id).remember,
            _text(content),
            key=it.key(uuid.uuid4().hex),
            scope=it.scope,
            metadata=content.metadata,
        )

    async def clear(self) -> None:
        """Erases what this adapter has stored for the user in the scope, in any session."""
        await in_thread(self._clear)

    async def close(self) -> None:
        """Does nothing: every write is on disk already, and others may share the store."""

    def _clear(self) -> None:
        user, scope = self.store.user(self._conversation.user.id), self._conversation.scope
        own = [
            it
            for it in all_memories(user, scope=scope)
            if (it.key or "").startswith("autogen:") or (it.writer and it.writer.name == "autogen")
            if it.scope or not scope
        ]
        if own:
            user.forget(own)

    def _update(self, messages: list[LLMMessage]) -> tuple[list[LLMMessage], str]:
        turns, conversation = self._turns(messages), self._conversation
        conversation.begin()
        conversation.record_latest(turns)
        erased = conversation.erased(turns)
        kept = [
            _blanked(message, [it.key in erased for it in self._parts(place, message)])
            for place, message in enumerate(messages)
        ]
        return kept, conversation.prompt(self._turns(kept)).text

    def _turns(self, messages: Sequence[LLMMessage]) -> list[Turn]:
        return [turn for pair in enumerate(messages) for turn in self._parts(*pair)]

    def _parts(self, place: int, message: LLMMessage) -> list[Turn]:
        return [self._conversation.placed(place, it) for it in self._unkeyed(message)]

    def _unkeyed(self, message: LLMMessage) -> Iterator[Turn]:
        if isinstance(message, FunctionExecutionResultMessage):
            for it in message.content:
                yield Turn("", "tool", it.content, answers=it.call_id, tool=it.name)
        elif isinstance(message, UserMessage):
            given = [message.content] if isinstance(message.content, str) else message.content
            text = "\n".join(it for it in given if isinstance(it, str))
            agent = None if message.source in self._people else message.source
            yield Turn("", "user", text, speaker=agent, by_agent=agent is not None)
        elif isinstance(message, AssistantMessage) and isinstance(message.content, str):
            yield Turn("", "assistant", message.content, speaker=message.source)
        elif isinstance(message, AssistantMessage):
            calls = [vars(it) for it in message.content]
            yield Turn("", "assistant", speaker=message.source, calls=calls)


def _said(state: Any) -> list[LLMMessage]:
    """All of a context's messages, also those outside its buffer, but for the one that we added."""
    return [
        it
        for it in ChatCompletionContextState.model_validate(state).messages
        if not (isinstance(it, SystemMessage) and it.content.startswith(_HEADING))
    ]


def _blanked(message: LLMMessage, erased: list[bool]) -> LLMMessage:
    """It keeps its place, by which the later messages are known."""
    if not any(erased):
        return message
    if isinstance(message, FunctionExecutionResultMessage):
        results = [
            it.model_copy(update={"content": ERASED}) if is_gone else it
            for it, is_gone in zip(message.content, erased, strict=True)
        ]
        return FunctionExecutionResultMessage(content=results)
    if isinstance(message, AssistantMessage):
        said = message.content
        blank = ERASED if isinstance(said, str) else [replace(it, arguments="{}") for it in said]
        return AssistantMessage(content=blank, source=message.source)
    return message.model_copy(update={"content": ERASED})


def _text(given: MemoryContent) -> str:
    if isinstance(given.content, dict):
        return json.dumps(given.content, ensure_ascii=False)
    if not isinstance(given.content, str):
        raise InvalidError(f"a memory is text or JSON, not {type(given.content).__name__}")
    return given.content

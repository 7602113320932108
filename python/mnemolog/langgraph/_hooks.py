"""Two hooks that give a graph a memory: one records its messages, and one injects a context."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
)
from langgraph.config import get_config

from .._adapting import opened
from .._errors import InvalidError
from .._store import Store
from .._user import User
from ..types import NewEpisode, Path
from ._users import ThreadUser, node_user, user_of_thread

if TYPE_CHECKING:
    from langchain.agents.middleware import AgentMiddleware


class Hooks:
    """`record` and `inject` take a graph's state, so each can be a node, or be called in one.

    Args:
        store: A `mnemolog.Store`, or the path at which to open one with `options`.
        user: Whose a thread is, as for `Saver`. It has no default, since a wrong guess would show
            one person's memories to another.
        budget: The most tokens to inject.
        window: Lets the context stand for the whole conversation, with older turns folded into a
            summary, so that the budget covers all that the model is sent.
        scope: The scope to write into and read in.
        shared: Other users whose rules, facts and documents are added.
    """

    def __init__(
        self,
        store: Store | Path | None = None,
        *,
        user: ThreadUser,
        budget: int = 2000,
        window: bool = False,
        scope: str | None = None,
        shared: str | Sequence[str] = (),
        **options: Any,
    ) -> None:
        self.store = opened(store, options)
        self._rule = user
        self._budget = budget
        self._window = window
        self._scope = scope
        self._shared = shared

    def record(self, state: Any) -> dict[str, Any]:
        """Stores the state's new messages as episodes, each once. It changes no state."""
        user, thread = self._whose()
        episodes: list[NewEpisode] = []
        for position, message in reversed(list(enumerate(_messages(state)))):
            if (episode := _episode(message)) is None:
                continue
            key = _key(thread, position, message)
            if user.get_by_key(key) is not None:
                break
            episodes.append(
                {**episode, "key": key, "session": thread or None, "scope": self._scope}
            )
        if episodes:
            user.remember_many(reversed(episodes))
        return {}

    def inject(self, state: Any) -> dict[str, list[BaseMessage]]:
        """What to send the model, as `llm_input_messages`: the state's messages, with what is
        remembered added to their system message. The state's own stay as they are."""
        user, thread = self._whose()
        messages = _messages(state)
        asked = next((it.text for it in reversed(messages) if isinstance(it, HumanMessage)), "")
        own = messages[:1] if messages and isinstance(messages[0], SystemMessage) else []
        turns = messages[len(own) :]
        if self._window:
            if not thread:
                raise InvalidError("a window needs a thread_id in the run's config")
            self.record(state)
        prompt = user.context(
            asked,
            budget=self._budget,
            session=thread if self._window else None,
            scope=self._scope,
            shared=self._shared,
        )
        remembered = prompt.text
        if self._window:
            shown = convert_to_messages(prompt.messages)
            remembered = "".join(it.text for it in shown if isinstance(it, SystemMessage))
            turns = [it for it in shown if not isinstance(it, SystemMessage)]
        if remembered:
            own = [_extended(own[0], remembered) if own else SystemMessage(remembered)]
        return {"llm_input_messages": own + turns}

    def middleware(self) -> AgentMiddleware[Any, Any, Any]:
        """Both hooks, for LangChain's `create_agent`."""
        from ._middleware import MemoryMiddleware

        return MemoryMiddleware(self)

    def _whose(self) -> tuple[User, str]:
        thread = get_config().get("configurable", {}).get("thread_id")
        thread = "" if thread is None else str(thread)
        if not (id := user_of_thread(self._rule, thread)):
            raise InvalidError("the thread_id in the run's config does not name a user")
        return node_user(self.store, id), thread


def _messages(state: Any) -> list[BaseMessage]:
    return convert_to_messages(state["messages"] if isinstance(state, Mapping) else state.messages)


def _episode(message: BaseMessage) -> NewEpisode | None:
    """`None` for instructions, and for a message with nothing to read."""
    text = str(message.text)
    if isinstance(message, ToolMessage):
        return {"text": text, "role": "tool", "tool_call_id": message.tool_call_id}
    if isinstance(message, AIMessage) and (text.strip() or message.tool_calls):
        calls = [
            {"id": call["id"] or call["name"], "name": call["name"], "arguments": call["args"]}
            for call in message.tool_calls
        ]
        return {
            "text": text,
            "role": "assistant",
            "speaker": message.name or None,
            "tool_calls": calls,
        }
    if isinstance(message, HumanMessage) and text.strip():
        return {"text": text, "role": "user", "speaker": message.name or None}
    return None


def _key(thread: str, position: int, message: BaseMessage) -> str:
    """Ids such as `1` recur in other threads. Without `add_messages`, there may be none."""
    id = message.id or f"{position}:{hashlib.sha256(message.text.encode()).hexdigest()[:16]}"
    return f"langgraph:{thread}:{id}"


def _extended(system: BaseMessage, text: str) -> BaseMessage:
    """Some providers take only one system message."""
    if isinstance(system.content, str):
        return system.model_copy(update={"content": f"{system.content}\n\n{text}"})
    return system.model_copy(update={"content": [*system.content, {"type": "text", "text": text}]})

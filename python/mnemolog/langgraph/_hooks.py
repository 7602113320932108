"""Two hooks that give a graph a memory: one records its messages, and one injects a context."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
)
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.config import get_config

from .._adapting import AnyStore, opened
from .._conversation import MEMORY_TOOLS, Conversation, Turn, digest, exchange_start
from .._errors import InvalidError
from .._tools import memory_tools
from ._forgetting import message_key, without_orphans
from ._users import ThreadUser, forgetting, node_user, user_of_thread, with_config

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
        store: AnyStore = None,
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
        self._own_tools: Collection[str] = ()
        self.passed_over = 0
        """How many messages `record` has not stored again, since they were erased."""

    def record(self, state: Any) -> dict[str, Any]:
        """Stores the state's new messages as episodes, each once. It changes no state.

        It passes over the messages that were erased, and an exchange in which a tool forgot.
        """
        conversation = self._conversation()
        self._record(conversation, _turns(conversation, _messages(state)))
        return {}

    def _record(self, conversation: Conversation, turns: list[Turn]) -> int:
        kept = conversation.record(turns, forgot=_forgets(conversation, turns))
        self.passed_over += conversation.passed_over
        return kept

    def _record_for_window(self, conversation: Conversation, turns: list[Turn]) -> int:
        """Returns where the turns start that the window will lack. Our tools' results are never
        recorded, and yet the model must see those of the exchange under way."""
        start = exchange_start(turns)
        for place, turn in enumerate(turns[start:], start):
            is_ours = any(call["name"] in self._own_tools for call in turn.calls)
            if is_ours and not _forgets(conversation, turns):
                return self._record(conversation, turns[:place])
        return self._record(conversation, turns)

    def inject(self, state: Any) -> dict[str, list[BaseMessage]]:
        """What to send the model, as `llm_input_messages`: the state's messages, with what is
        remembered added to their system message. The state's own stay as they are."""
        conversation, messages = self._conversation(), _messages(state)
        said = _turns(conversation, messages)
        own = messages[:1] if messages and isinstance(messages[0], SystemMessage) else []
        turns = messages[len(own) :]
        # Another checkpointer than ours still has the messages that were erased.
        if erased := conversation.erased(said):
            pairs = zip(said[len(own) :], turns, strict=True)
            turns = without_orphans([it for turn, it in pairs if turn.key not in erased])
        unrecorded: list[BaseMessage] = []
        if self._window:
            if not conversation.session:
                raise InvalidError("a window needs a thread_id in the run's config")
            unrecorded = messages[self._record_for_window(conversation, said) :]
        prompt = conversation.prompt(said, window=self._window)
        remembered = prompt.text
        if self._window:
            shown = convert_to_messages(prompt.messages)
            remembered = "".join(it.text for it in shown if isinstance(it, SystemMessage))
            turns = [it for it in shown if not isinstance(it, SystemMessage)] + unrecorded
        if remembered:
            own = [_extended(own[0], remembered) if own else SystemMessage(remembered)]
        return {"llm_input_messages": own + turns}

    def middleware(self) -> AgentMiddleware[Any, Any, Any]:
        """Both hooks, for LangChain's `create_agent`."""
        from ._middleware import MemoryMiddleware

        return MemoryMiddleware(self)

    def tools(self) -> list[BaseTool]:
        """Remember, recall, correct and forget. Each call is for the user of its run."""
        self._own_tools = MEMORY_TOOLS
        tools = memory_tools(self._conversation)
        return [StructuredTool.from_function(it, parse_docstring=True) for it in tools]

    def _conversation(self) -> Conversation:
        given = get_config().get("configurable", {})
        thread = "" if given.get("thread_id") is None else str(given["thread_id"])
        if not (id := user_of_thread(with_config(self._rule, given), thread)):
            raise InvalidError("the thread_id in the run's config does not name a user")
        settings = self._budget, self._scope, self._shared, self._own_tools
        return Conversation(node_user(self.store, id), "langgraph", thread or None, *settings)


def _messages(state: Any) -> list[BaseMessage]:
    return convert_to_messages(state["messages"] if isinstance(state, Mapping) else state.messages)


def _turns(conversation: Conversation, messages: list[BaseMessage]) -> list[Turn]:
    return [_turn(conversation.session or "", *pair) for pair in enumerate(messages)]


def _turn(thread: str, place: int, message: BaseMessage) -> Turn:
    """Without `add_messages`, a message may have no id. It is then known by its place, which the
    next conversation uses again. The engine knows this form of key, which stores already hold."""
    text = str(message.text)
    key = message_key(thread, message.id or f"{place}:{digest(text)}")
    turn = Turn(key, "system", text, is_placed=not message.id)
    if isinstance(message, ToolMessage):
        return replace(turn, role="tool", answers=message.tool_call_id, tool=message.name)
    if isinstance(message, AIMessage):
        calls = [
            {"id": call["id"], "name": call["name"], "arguments": call["args"]}
            for call in message.tool_calls
        ]
        return replace(turn, role="assistant", speaker=message.name or None, calls=calls)
    if isinstance(message, HumanMessage):
        return replace(turn, role="user", speaker=message.name or None)
    return turn


def _forgets(conversation: Conversation, turns: list[Turn]) -> bool:
    """Whether a tool of this process erased something in the last exchange."""
    place, exchange = (
        (conversation.user.id, conversation.session or ""),
        turns[exchange_start(turns) :],
    )
    if place in forgetting:
        uses_tools = any(it.calls or it.role == "tool" for it in exchange)
        if uses_tools and forgetting.get(place) in (None, exchange[0].key):
            forgetting[place] = exchange[0].key
            return True
        forgetting.pop(place, None)
    return False


def _extended(system: BaseMessage, text: str) -> BaseMessage:
    """Some providers take only one system message."""
    if isinstance(system.content, str):
        return system.model_copy(update={"content": f"{system.content}\n\n{text}"})
    return system.model_copy(update={"content": [*system.content, {"type": "text", "text": text}]})

"""The hooks as middleware. This alone needs the `langchain` package."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import SystemMessage

from .._threads import in_thread
from ._hooks import Hooks

_Request = ModelRequest[Any]
_Response = ModelResponse[Any]


class MemoryMiddleware(AgentMiddleware[Any, Any, Any]):
    def __init__(self, hooks: Hooks) -> None:
        super().__init__()
        self._hooks = hooks

    def wrap_model_call(
        self, request: _Request, handler: Callable[[_Request], _Response]
    ) -> _Response:
        return handler(self._injected(request))

    async def awrap_model_call(
        self, request: _Request, handler: Callable[[_Request], Awaitable[_Response]]
    ) -> _Response:
        return await handler(await in_thread(self._injected, request))

    def after_agent(self, state: Any, runtime: Any) -> None:
        self._hooks.record(state)

    async def aafter_agent(self, state: Any, runtime: Any) -> None:
        await in_thread(self._hooks.record, state)

    def _injected(self, request: _Request) -> _Request:
        given = [*filter(None, [request.system_message]), *request.messages]
        sent: list[Any] = self._hooks.inject({"messages": given})["llm_input_messages"]
        system = sent.pop(0) if sent and isinstance(sent[0], SystemMessage) else None
        return request.override(system_message=system, messages=sent)

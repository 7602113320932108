"""Running an `async` callback for one of the engine's threads."""

from __future__ import annotations

import inspect
import os
import threading
from collections.abc import Awaitable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_loops: dict[int, AbstractEventLoop] = {}
"""By process, since a child of `fork` has none of its parent's threads."""


def wait_for(value: Any) -> Any:
    """The value, or what it comes to if it is awaitable.

    All callbacks share one event loop on a thread of its own. The caller's loop would deadlock
    if it were itself waiting for the engine.
    """
    if not inspect.isawaitable(value):
        return value
    import asyncio

    if os.getpid() not in _loops:
        fresh = asyncio.new_event_loop()
        if _loops.setdefault(os.getpid(), fresh) is fresh:
            threading.Thread(target=fresh.run_forever, name="mnemolog-async", daemon=True).start()
        else:
            fresh.close()
    return asyncio.run_coroutine_threadsafe(_awaited(value), _loops[os.getpid()]).result()


async def _awaited(value: Awaitable[Any]) -> Any:
    return await value

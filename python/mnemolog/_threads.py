"""Awaiting a blocking call, which runs on the event loop's default executor."""

from __future__ import annotations

import functools
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


async def in_thread(call: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    # Importing asyncio takes longer than all the rest, and many programs never need it.
    import asyncio

    return await asyncio.to_thread(call, *args, **kwargs)


def threaded(
    method: Callable[Concatenate[Any, P], T],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    """The asyncio form of a method of `self.blocking`."""

    @functools.wraps(method)
    async def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await in_thread(method, self.blocking, *args, **kwargs)

    return call

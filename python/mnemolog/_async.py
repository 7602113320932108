"""The store and its users for asyncio. Each call runs on the event loop's default executor."""

from __future__ import annotations

import functools
import itertools
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Any, Concatenate, ParamSpec, TypeVar

from ._store import Store
from ._user import User
from .results import LogRecord, Memory
from .types import Path, Time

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


async def _paged(items: Iterator[T]) -> AsyncIterator[T]:
    while page := await in_thread(list, itertools.islice(items, 64)):
        for item in page:
            yield item


class AsyncStore:
    """A `Store` whose calls are awaited. It takes the same arguments.

    A cancelled call goes on to its end on its thread, so a write may still land.
    """

    def __init__(self, path: Path | None = None, **options: Any) -> None:
        self.blocking = Store(path, **options)
        """The same store, for calls that block."""

    def user(self, id: str) -> AsyncUser:
        """A handle on one user's memory. Nothing is read or written until it is used."""
        return AsyncUser(self.blocking.user(id))

    async def __aenter__(self) -> AsyncStore:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await in_thread(self.blocking.__exit__)

    def __repr__(self) -> str:
        return f"Async{self.blocking!r}"

    users = threaded(Store.users)
    recall_many = threaded(Store.recall_many)
    forget_users = threaded(Store.forget_users)
    take_reminders = threaded(Store.take_reminders)
    on_reminder = threaded(Store.on_reminder)
    import_memories = threaded(Store.import_memories)
    consolidate = threaded(Store.consolidate)
    policy = threaded(Store.policy)
    set_policy = threaded(Store.set_policy)
    upkeep = threaded(Store.upkeep)
    stats = threaded(Store.stats)
    verify = threaded(Store.verify)
    verify_receipt = threaded(Store.verify_receipt)
    anchor = threaded(Store.anchor)
    replay = threaded(Store.replay)
    salvage = threaded(Store.salvage)
    backup = threaded(Store.backup)
    ledger = threaded(Store.ledger)
    close = threaded(Store.close)


class AsyncUser:
    """A `User` whose calls are awaited."""

    def __init__(self, user: User) -> None:
        self.id = user.id
        self.blocking = user
        """The same user, for calls that block."""

    def as_of(self, recorded: Time) -> AsyncUser:
        """A read-only handle on this memory as it stood at a time, less what is gone since."""
        return AsyncUser(self.blocking.as_of(recorded))

    def log(self) -> AsyncIterator[LogRecord]:
        """Every record of the user's log, oldest first."""
        return _paged(self.blocking.log())

    def export(self) -> AsyncIterator[Memory]:
        """Every memory of every kind and scope."""
        return _paged(self.blocking.export())

    def __repr__(self) -> str:
        return f"Async{self.blocking!r}"

    remember = threaded(User.remember)
    remember_many = threaded(User.remember_many)
    recall = threaded(User.recall)
    context = threaded(User.context)
    window = threaded(User.window)
    get = threaded(User.get)
    get_by_key = threaded(User.get_by_key)
    memories = threaded(User.memories)
    episodes = threaded(User.episodes)
    mark_used = threaded(User.mark_used)

    set_fact = threaded(User.set_fact)
    set_fact_if = threaded(User.set_fact_if)
    fact = threaded(User.fact)
    facts = threaded(User.facts)
    profile = threaded(User.profile)
    retract = threaded(User.retract)
    end_fact = threaded(User.end_fact)
    disputes = threaded(User.disputes)
    settle = threaded(User.settle)
    graph = threaded(User.graph)
    neighbours = threaded(User.neighbours)
    path = threaded(User.path)
    consolidate = threaded(User.consolidate)
    pending = threaded(User.pending)
    submit = threaded(User.submit)

    set_note = threaded(User.set_note)
    note = threaded(User.note)
    notes = threaded(User.notes)
    delete_note = threaded(User.delete_note)
    edit_notes = threaded(User.edit_notes)
    set_document = threaded(User.set_document)
    delete_document = threaded(User.delete_document)

    set_rule = threaded(User.set_rule)
    propose_rule = threaded(User.propose_rule)
    approve_rule = threaded(User.approve_rule)
    reject_rule = threaded(User.reject_rule)
    retire_rule = threaded(User.retire_rule)
    rollback_rule = threaded(User.rollback_rule)
    rule = threaded(User.rule)
    rules = threaded(User.rules)
    proposed_rules = threaded(User.proposed_rules)
    find_rules = threaded(User.find_rules)
    rule_history = threaded(User.rule_history)
    diff_rule = threaded(User.diff_rule)
    check_drift = threaded(User.check_drift)

    remind = threaded(User.remind)
    reminders = threaded(User.reminders)
    due_reminders = threaded(User.due_reminders)
    cancel_reminder = threaded(User.cancel_reminder)
    signal = threaded(User.signal)
    take_reminders = threaded(User.take_reminders)
    acknowledge = threaded(User.acknowledge)

    forget = threaded(User.forget)
    preview = threaded(User.preview)
    receipts = threaded(User.receipts)
    why = threaded(User.why)
    upkeep = threaded(User.upkeep)
    stats = threaded(User.stats)
    replay = threaded(User.replay)
    salvage = threaded(User.salvage)

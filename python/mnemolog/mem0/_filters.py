"""mem0's filters, with the meaning that they have on its default vector store."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from datetime import datetime, timezone
from typing import Any

Test = Callable[[Mapping[str, Any]], bool]

_LOGIC: dict[str, Callable[[Any], bool]] = {"AND": all, "OR": any, "NOT": lambda it: not any(it)}
_ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


def compile_filters(filters: Mapping[str, Any]) -> Test:
    """A test of a memory's fields and metadata, taken together. A bad filter fails here."""
    tests = [_clause(name, wanted) for name, wanted in filters.items()]
    return lambda fields: all(test(fields) for test in tests)


def _clause(name: str, wanted: Any) -> Test:
    if combine := _LOGIC.get(name.removeprefix("$").upper() if name.startswith("$") else name):
        if not (isinstance(wanted, list) and all(isinstance(it, Mapping) for it in wanted)):
            raise ValueError(f"{name} requires a list of conditions")
        if not wanted and combine is not all:
            raise ValueError(f"{name} requires at least one condition")
        parts = [compile_filters(part) for part in wanted]
        return lambda fields: combine(part(fields) for part in parts)
    if wanted == "*":
        return lambda fields: True
    if not isinstance(wanted, Mapping):
        wanted = {"in" if isinstance(wanted, list) else "eq": wanted}
    checks = [_check(how, operand) for how, operand in wanted.items()]
    return lambda fields: any(all(it(value) for it in checks) for value in _values(fields, name))


def _values(fields: Mapping[str, Any], name: str) -> list[Any]:
    """A dotted name reaches into objects, and a list stands for each of its items."""
    value: Any = fields
    for part in [name] if name in fields else name.split("."):
        value = value.get(part) if isinstance(value, Mapping) else None
    return [it for it in (value if isinstance(value, list) else [value]) if it is not None]


def _check(how: str, operand: Any) -> Callable[[Any], bool]:
    if how in ("eq", "ne", "in", "nin"):
        if how in ("in", "nin") and not isinstance(operand, list | tuple | set):
            raise ValueError(f"the operator {how} requires a list")
        among = operand if how in ("in", "nin") else [operand]
        return lambda value: any(_same(value, it) for it in among) == (how in ("eq", "in"))
    if how == "contains":
        return lambda value: isinstance(value, str) and operand in value
    if how == "icontains":
        return lambda value: isinstance(value, str) and operand.casefold() in value.casefold()
    if how not in _ORDERINGS:
        raise ValueError(f"Unsupported metadata filter operator: {how}")
    read = as_time if isinstance(operand, str | datetime) else _as_number
    if (bound := read(operand)) is None:
        raise ValueError(f"the operator {how} requires a number or an ISO 8601 time")
    return lambda value: (it := read(value)) is not None and bool(_ORDERINGS[how](it, bound))


def _same(a: Any, b: Any) -> bool:
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)


def _as_number(value: Any) -> Any:
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def as_time(value: Any) -> Any:
    """The time that a value stands for, if any. One with no zone is UTC."""
    try:
        time = datetime.fromisoformat(str(value).replace("Z", "+00:00"))
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=timezone.utc)

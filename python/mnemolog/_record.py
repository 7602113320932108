"""Results as objects, over the JSON that the command prints."""

from __future__ import annotations

import copy
import inspect
import re
from collections.abc import Callable
from datetime import datetime, timezone
from functools import cache
from types import UnionType
from typing import Any, ClassVar, Protocol, TypeVar, Union, get_args, get_origin, get_type_hints

R = TypeVar("R", bound="Record")


class Source(Protocol):
    """A dict, or the native module's stand-in for one."""

    def get(self, name: str, /) -> Any: ...

    def copy(self) -> dict[str, Any]: ...


class Record:
    """A result. A subclass declares its fields, and each is converted when it is first read."""

    _shown: ClassVar[str] = ""
    """The fields in its `repr`; by default, all."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def __init_subclass__(cls) -> None:
        for name in inspect.get_annotations(cls):
            setattr(cls, name, _Field(name))

    @classmethod
    def _of(cls: type[R], source: Source) -> R:
        return cls(source)

    def to_dict(self) -> dict[str, Any]:
        """Its fields as JSON has them, with times as strings."""
        return copy.deepcopy(self._source.copy())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Record):
            return NotImplemented
        return type(self) is type(other) and self._source.copy() == other._source.copy()

    def __hash__(self) -> int:
        return hash((type(self), self._source.get("id")))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._source.copy(),)

    def __repr__(self) -> str:
        record: type = type(self)
        fields = ((name, getattr(self, name)) for name in self._shown.split() or _readers(record))
        shown = (f"{name}={_brief(value)}" for name, value in fields if value is not None)
        return f"{type(self).__name__}({', '.join(shown)})"


class _Field:
    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, record: Record | None, owner: type) -> Any:
        if record is None:
            return self
        value = _readers(owner)[self.name](record._source.get(self.name.rstrip("_")))
        record.__dict__[self.name] = value
        return value


@cache
def _readers(record: type) -> dict[str, Callable[[Any], Any]]:
    hints = get_type_hints(record)
    return {name: _reader(hint) for name, hint in hints.items() if not name.startswith("_")}


def _reader(hint: Any) -> Callable[[Any], Any]:
    """From JSON to the declared type. JSON leaves out what is empty."""
    origin = get_origin(hint)
    if origin in (Union, UnionType):
        present = _reader(get_args(hint)[0])
        return lambda value: None if value is None else present(value)
    if origin is list:
        item = _reader(get_args(hint)[0])
        return lambda values: [item(value) for value in values or ()]
    if origin is dict:
        return lambda value: copy.deepcopy(value or {})
    if hint is datetime:
        return parse_time
    if hint is bool:
        return bool
    if isinstance(hint, type) and issubclass(hint, Record):
        return hint._of
    return lambda value: value


def parse_time(text: str) -> datetime:
    """Reads the engine's RFC 3339, whose fractions Python 3.10 would refuse."""
    whole, _, fraction = text.removesuffix("Z").partition(".")
    microsecond = int(fraction[:6].ljust(6, "0"))
    return datetime.fromisoformat(whole).replace(microsecond=microsecond, tzinfo=timezone.utc)


def _brief(value: object) -> str:
    if isinstance(value, datetime):
        return re.sub(r"(\.\d+)?\+00:00$", "Z", value.isoformat())
    if isinstance(value, float):
        return f"{value:.3g}"
    if isinstance(value, str) and len(value) > 80:
        return repr(value[:77] + "...")
    return repr(value)

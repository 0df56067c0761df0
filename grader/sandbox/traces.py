"""What a worker says it saw while the student's code ran line by line. Only hints use it."""

import sys
from typing import Any

from msgspec import Struct

LONGEST = 300
_SCALARS = (bool, float, complex, range, type(None))
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}", dict: "{}"}


class Stop(BaseException):
    """Ends a call that is known to run out of time."""


class Step(Struct, array_like=True):
    module: str
    line: int
    frame: int
    """The same for the steps of one run of one function. The outermost is 0."""
    changed: dict[str, str]


class Moment(Struct, array_like=True):
    module: str
    line: int
    span: tuple[int, int, int] | None
    """The failing expression: its first column, last line and last column."""
    values: dict[str, str]
    error: str
    """The exception's class."""


class Trace(Struct):
    """One call into the student's code, or one run of their script. Values are `described`."""

    name: str
    module: str
    line: int
    arguments: dict[str, str]
    defaults: list[str] = []
    """The arguments that have their default value."""
    returned: str = ""
    last_line: int = 0
    steps: list[Step] = []
    is_complete: bool = True
    """`steps` has every line that ran."""
    calls: list[tuple[str, dict[str, str]]] = []
    """The first calls that it made of the student's functions, with their arguments."""
    raised: Moment | None = None
    """Where the last exception began."""
    printed: str = ""
    warnings: list[tuple[str, int, str]] = []


def described(value: Any, room: int = LONGEST) -> str:
    """Plain data as Python would write it, and `<Type>` for the rest. It runs no student code.

    A text that is cut short ends in `…`, and so is no literal.
    """
    kind = type(value)
    if kind in _SCALARS or (kind is int and value.bit_length() < 900):
        return repr(value)
    if kind in (str, bytes):
        return repr(value) if len(value) <= room else f"{value[: max(room, 0)]!r}…"
    if kind in _BRACKETS:
        return _container(value, room)
    if (numpy := sys.modules.get("numpy")) and issubclass(kind, numpy.number | numpy.bool_):
        return str(value)
    if numpy and kind is numpy.ndarray:
        is_small = value.size <= 12 and value.dtype.kind in "biuf"
        return (
            f"array({value.round(4).tolist() if value.dtype.kind == 'f' else value.tolist()})"
            if is_small
            else f"<array of shape {value.shape}>"
        )
    return f"<{kind.__name__}>"


def _container(value: Any, room: int) -> str:
    kind, parts = type(value), []
    for item in value.items() if kind is dict else value:
        if room <= 0:
            parts.append(f"… {len(value)} items")
            break
        texts = (described(part, room - 20) for part in (item if kind is dict else [item]))
        parts.append(": ".join(texts))
        room -= len(parts[-1]) + 2
    if kind is set and not value:
        return "set()"
    start, end = _BRACKETS[kind][0], _BRACKETS[kind][1]
    return start + ", ".join(parts) + "," * (kind is tuple and len(value) == 1) + end

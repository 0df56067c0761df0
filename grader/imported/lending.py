"""Lets the student's code use a test's own objects, such as mocks and generators, in the judge.

It gets what it would use in the test's process: attributes and operators. It gets nothing
that leads on to the judge's frames or modules, or that sets up a mock.
"""

import copy
import functools
import inspect
import sys
from collections.abc import Callable
from types import CodeType, FrameType, ModuleType, TracebackType
from typing import Any
from unittest import TestCase

from grader.sandbox.protocol import Operation, Request
from grader.sandbox.values.codec import BadMessage
from grader.sandbox.values.handles import Handle, function_handle

_OPERATORS = """
    len iter next reversed getitem setitem delitem contains enter exit bool str repr int float index
    hash eq ne lt le gt ge add radd sub rsub mul rmul truediv neg abs
"""
_COPYING = {"copy": copy.copy, "deepcopy": copy.deepcopy}
_INTERNALS = (CodeType, FrameType, ModuleType, TracebackType)


def handle_for(value: object, number: int) -> Handle:
    if _is_function(value):
        return function_handle(number, value)
    if isinstance(value, type):
        return Handle(number, "type", (":type",), name_and_doc=(value.__name__,))
    kind, names = type(value), (f"__{name}__" for name in ("call", *_OPERATORS.split()))
    special = (name for name in names if any(vars(c).get(name) for c in kind.__mro__[:-1]))
    known = [f"{kind.__module__}:{kind.__name__}"] * _is_a_librarys(kind)
    return Handle(number, kind.__name__, (*known, f":{kind.__name__}"), (*special, "__copy__"))


def use_of(lent: Any, request: Request) -> Callable[[], Any]:
    """What the request asks of the object: a call, an attribute, or an operator."""
    name, others = request.name, request.args[1:]
    if request.operation is Operation.CALL:
        return lambda: lent(*request.args, **request.kwargs)
    if request.operation is Operation.GET:
        return lambda: getattr(lent, _allowed(lent, name))
    if name == "setattr":
        return lambda: setattr(lent, _allowed(lent, others[0]), others[1])
    if name in _COPYING:
        return lambda: _COPYING[name](lent)
    if name not in _OPERATORS.split():
        raise BadMessage("not an operator")
    return lambda: getattr(lent, f"__{name}__")(*others)


def _is_function(value: object) -> bool:
    """A library's class counts as one, so that it can only be called."""
    if isinstance(value, type):
        return _is_a_librarys(value)
    return inspect.isroutine(value) or isinstance(value, functools.partial)


def _is_a_librarys(cls: type) -> bool:
    return cls.__module__.partition(".")[0] in (*sys.stdlib_module_names, "_pytest")


def _holds_tests(lent: object) -> bool:
    """Python gives the test itself to any descriptor that it keeps, even a student's."""
    cls = lent if isinstance(lent, type) else type(lent)
    return issubclass(cls, TestCase) or any(name.startswith("test") for name in dir(cls))


def _allowed(lent: object, name: str) -> str:
    mock = sys.modules.get("unittest.mock")
    is_of_mock = mock and isinstance(lent, mock.NonCallableMock) and hasattr(mock.Mock, name)
    is_private = name.startswith("_" if any(map(_is_a_librarys, type(lent).__mro__[:-1])) else "__")
    is_closed = _is_function(lent) or isinstance(lent, _INTERNALS) or _holds_tests(lent)
    if is_private or is_of_mock or is_closed:
        raise AttributeError(name)
    return name

"""The `student` and `reference` fixtures, and the proxies for objects that stay in a worker.

A comparison or truth value that a student's class computes is never evidence, so those are worked
out here, from what the objects hold.
"""

import contextlib
import functools
import inspect
import linecache
import operator
from collections.abc import Callable
from typing import Any, NoReturn, cast

import numpy as np

from grader.proxies.attempt import current, running
from grader.proxies.classes import known_class
from grader.proxies.session import Session, session_of
from grader.proxies.target import Proxy, Target, target_of
from grader.sandbox.protocol import Operation
from grader.values.handles import Handle, ObjectState
from grader.values.mirror import is_data
from grader.values.objects import same_state, state_of

_BINARY = (
    *("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "divmod"),
    *("and", "or", "xor", "lshift", "rshift"),
)
_PLAIN = (
    *("len", "iter", "next", "reversed", "getitem", "setitem", "delitem", "format", "enter"),
    *("neg", "pos", "abs", "invert", "int", "float", "index", "round"),
)
_READABLE = {"__name__", "__qualname__", "__doc__", "__dict__", "__init__", "__defaults__"}
_NONSENSE = b"\0 nothing is equal to this"
_PROBES = ("_repr_", "_ipython", "_pytest", "_fixture", "_mock", "_is_coroutine")


class Module:
    """`student.x` is a variable's value, or something to call."""

    __slots__ = ("_numgrade_of_student",)

    def __init__(self, *, of_student: bool) -> None:
        object.__setattr__(self, "_numgrade_of_student", of_student)

    def __getattr__(self, name: str) -> Any:
        __tracebackhide__ = True
        if (name.startswith("__") and name != "__doc__") or name.startswith(_PROBES) or not running:
            raise AttributeError(name)
        session = _session(self._numgrade_of_student)
        if name in session.attempt.conventions.functions and name not in session.functions:
            session.functions[name] = make_proxy(Target(self._numgrade_of_student, name, None))
        if (function := session.functions.get(name)) is not None:
            return function
        value = session.send(Operation.GET, None, name, label=name)
        is_class = (found := target_of(value)) and found.is_class
        if is_class and name not in session.functions and not session.attempt.conventions.stepwise:
            session.functions[name] = value
        return value

    def __setattr__(self, name: str, value: object) -> None:
        __tracebackhide__ = True
        _change_global(self, "set global", name, value)

    def __delattr__(self, name: str) -> None:
        __tracebackhide__ = True
        _change_global(self, "delete global", name)

    def __dir__(self) -> list[str]:
        return [str(name) for name in apply(self, "globals", label="")]

    def __repr__(self) -> str:
        return "student" if self._numgrade_of_student else "reference"


class Remote(Proxy):
    """An object that stayed in the worker."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        __tracebackhide__ = True
        target = self._numgrade
        if name in ("__wrapped__", "__signature__") and running:
            return _for_inspect(target, name)
        is_machinery = name.startswith(("__", *_PROBES)) and name not in _READABLE
        if not running or (is_machinery and name not in _handle(self, look_up=False).special):
            raise AttributeError(name)
        if target.handle and name in target.handle.methods:
            method = Target(target.of_student, f"{target.label}.{name}", None)
            method.bound_to, method.is_expected = self, target.is_expected
            return make_proxy(method)
        return read(self, name, is_copy=False)

    def __setattr__(self, name: str, value: object) -> None:
        __tracebackhide__ = True
        apply(self, "setattr", self, name, value, label=f"{self._numgrade.label}.{name}")

    def __delattr__(self, name: str) -> None:
        __tracebackhide__ = True
        apply(self, "delattr", self, name)

    def __dir__(self) -> list[str]:
        return [str(name) for name in apply(self, "dir", self)]

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For `isinstance`: the nearest of its classes that is a library's."""
        exercise = current().conventions.name if running else ""
        known = (known_class(name, exercise) for name in _handle(self, look_up=False).classes[:20])
        found = next(filter(None, known), None)
        # Code that takes it for a function or a class would look into it as one.
        is_definition = self._numgrade.is_routine or self._numgrade.is_class
        return type(self) if found is None or is_definition else found

    def __instancecheck__(self, instance: object) -> bool:
        names = apply(self, "classes", self)
        if target := target_of(instance):
            return target.handle is not None and names[0] in target.handle.classes
        return isinstance(instance, known_class(names[0], current().conventions.name) or ())

    def __subclasscheck__(self, cls: Any) -> bool:
        return bool(target_of(cls)) and apply(self, "classes", self)[0] in apply(
            cls, "classes", cls
        )

    def __eq__(self, other: object) -> Any:
        __tracebackhide__ = True
        return _equal(self, other)

    def __ne__(self, other: object) -> Any:
        __tracebackhide__ = True
        equal = _equal(self, other)
        return not equal if isinstance(equal, bool) else ~equal

    def __hash__(self) -> int:
        if _may_answer(self, "hash"):
            return int(apply(self, "hash", self))
        return id(self)

    def __bool__(self) -> bool:
        __tracebackhide__ = True
        special = _handle(self, look_up=False).special
        if not running:
            return True
        _note_use(self, "its truth")
        if _may_answer(self, "bool"):
            return _own_word(self, "truth")
        if "__bool__" in special:
            return bool(_as_data(self, "a truth value"))
        return "__len__" not in special or bool(apply(self, "len", self))

    def __contains__(self, item: object) -> bool:
        __tracebackhide__ = True
        if _may_answer(self, "contains") and data_of(self) is self:
            return _own_word(self, "contains", item)
        if not {"__iter__", "__getitem__"}.intersection(_handle(self).special):
            _refuse(self, "`in`")
        found = data_of(self)
        if found is not self:
            return item in found
        is_in = any(part is item or part == item for part in cast(Any, self))
        # Its own `in` may be the task. That can count against it, but never for it.
        if (
            "__contains__" in _handle(self).special
            and (apply(self, "contains", self, item) is True) != is_in
        ):
            raise AssertionError(f"`in` gives {not is_in}, which is not what iterating shows.")
        return is_in

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        if {"__array__", "__len__"}.intersection(_handle(self).special):
            return np.asarray(apply(self, "array", self), dtype)
        if (found := data_of(self)) is not self:
            return np.asarray(found, dtype)
        array = np.empty((), object)
        array[()] = self
        return array

    def __str__(self) -> str:
        return str(apply(self, "str", self)) if running else repr(self)

    def __repr__(self) -> str:
        target = self._numgrade
        if target.is_routine or target.is_class:
            return target.label
        if running and "__repr__" in _handle(self).special:
            return str(apply(self, "repr", self))
        return f"<{_handle(self).type_name[:40]} object>"

    def __deepcopy__(self, memo: object) -> Any:
        return apply(self, "deepcopy", self)

    def __copy__(self) -> Any:
        return apply(self, "copy", self)

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        raise TypeError("a student's object stays in its worker")


def make_proxy(target: Target) -> Proxy:
    special = target.handle.special if target.handle else ("__call__",)
    proxy: Proxy = object.__new__(_class_with(frozenset(_METHODS.keys() & special)))
    object.__setattr__(proxy, "_numgrade", target)
    return proxy


def apply(
    subject: Module | Proxy, name: str, *args: Any, label: str | None = None, **kwargs: Any
) -> Any:
    """One of `untrusted.operations`, in the worker that holds `subject`."""
    __tracebackhide__ = True
    if target := target_of(subject):
        label = f"{target.label}.__{name}__" if label is None else label
        session, owner = _session(target.of_student), subject
    else:
        session, owner = _session(cast(Module, subject)._numgrade_of_student), None
    label = name if label is None else label
    return session.send(Operation.APPLY, None, name, args, kwargs, label=label, subject=owner)  # type: ignore[arg-type]


def read(owner: Proxy, name: str, *, is_copy: bool) -> Any:
    __tracebackhide__ = True
    target = owner._numgrade
    label = f"{target.label}.{name}"
    return _session(target.of_student).send(
        Operation.GET, owner, name, label=label, subject=owner, is_copy=is_copy
    )


def data_of(value: Any) -> Any:
    """For a proxy of a named tuple, a subclass of list and the like, its data. Else the value."""
    target = target_of(value)
    if target is None or not running or not current().conventions.stepwise or target.is_routine:
        return value
    state = apply(value, "state", value)
    return value if isinstance(state, ObjectState) else state


def _session(of_student: bool) -> Session:
    return session_of(of_student, make_proxy)


def _handle(proxy: Proxy, *, look_up: bool = True) -> Handle:
    target = proxy._numgrade
    if target.handle is None and look_up:
        return _session(target.of_student).look_up(proxy)
    return target.handle or Handle(0, "function")


def _change_global(module: Module, operation: str, name: str, *value: object) -> None:
    __tracebackhide__ = True
    session = _session(module._numgrade_of_student)
    # The check may hold on to the function that it is about to replace.
    if (function := session.functions.get(name)) is not None:
        _handle(function)
    session.functions[name] = None
    task = session.attempt.task
    apply(module, operation, name, *value, label=name)
    session.attempt.task = task


def _note_use(proxy: Proxy, what: str) -> None:
    if proxy._numgrade.of_student:
        current().object_uses.add(what)


def _call(proxy: Proxy, /, *args: Any, **kwargs: Any) -> Any:
    __tracebackhide__ = True
    target = proxy._numgrade
    if not target.is_expected and not all(map(target_of, (*args, *kwargs.values()))):
        _note_use(proxy, f"`{target.label.partition('.')[2] or '__call__'}`")
    owner, name = target.unlooked if target.handle is None else (proxy, "")
    is_definition = target.is_routine or target.is_class
    label = target.label if is_definition else f"{target.label}.__call__"
    subject = target.bound_to if is_definition else proxy
    value = _session(target.of_student).send(
        Operation.CALL, owner, name, args, kwargs, label=label, subject=subject
    )
    if target.is_class and target.is_expected and (made := target_of(value)):
        made.is_expected = True
    return value


def _unary(name: str) -> Callable[..., Any]:
    def method(self: Proxy, *args: Any) -> Any:
        __tracebackhide__ = True
        return apply(self, name, self, *args)

    return method


def _binary(name: str, *, reflected: bool = False) -> Callable[..., Any]:
    def method(self: Proxy, other: Any) -> Any:
        __tracebackhide__ = True
        if not _handle(self).is_own and (data := data_of(self)) is not self and name[0] != "i":
            function = getattr(operator, f"__{name}__", divmod)
            return function(other, data) if reflected else function(data, other)
        if not target_of(other) and not self._numgrade.is_expected:
            _note_use(self, f"`__{name}__`")
        return apply(self, name, *((other, self) if reflected else (self, other)))

    return method


def _ordering(name: str) -> Callable[..., Any]:
    def method(self: Proxy, other: Any) -> Any:
        __tracebackhide__ = True
        if _may_answer(self, name) and data_of(self) is self:
            return _own_word(self, name, other)
        return getattr(operator, name)(_as_data(self, "an order"), other)

    return method


def _exit(proxy: Proxy, *details: Any) -> bool:
    """It may swallow only what the check itself raised on purpose."""
    __tracebackhide__ = True
    if (error := details[1]) is None:
        apply(proxy, "exit", proxy)
        return False
    if not isinstance(error, Exception) or isinstance(error, AssertionError):
        return False
    builtin = next(base for base in type(error).__mro__ if base.__module__ == "builtins")
    is_the_checks = not any(error is raised for raised, _ in current().raised)
    if swallows := apply(proxy, "exit", proxy, builtin.__name__) is True and is_the_checks:
        _note_use(proxy, "`__exit__`")
    return swallows


_METHODS: dict[str, Callable[..., Any]] = {
    **{f"__{name}__": _unary(name) for name in _PLAIN},
    **{f"__{name}__": _binary(name) for name in _BINARY},
    **{f"__i{name}__": _binary(f"i{name}") for name in _BINARY},
    **{f"__r{name}__": _binary(name, reflected=True) for name in _BINARY},
    **{f"__{name}__": _ordering(name) for name in ("lt", "le", "gt", "ge")},
    "__call__": _call,
    "__exit__": _exit,
}


@functools.lru_cache(maxsize=256)
def _class_with(special: frozenset[str]) -> type:
    """A proxy has just the operators of its object, so `callable` and `iter` tell the truth."""
    return type(
        "Remote", (Remote,), {"__slots__": (), **{name: _METHODS[name] for name in special}}
    )


def _as_data(proxy: Proxy, wanted: str) -> Any:
    __tracebackhide__ = True
    if (data := data_of(proxy)) is not proxy:
        return data
    handle = _handle(proxy)
    if not handle.is_own and "__float__" in handle.special:
        return apply(proxy, "float", proxy)
    _refuse(proxy, wanted)


def _may_answer(proxy: Proxy, name: str) -> bool:
    """An imported notebook's tests were written to try the student's own operators."""
    handle = proxy._numgrade.handle
    return bool(
        running and current().conventions.stepwise and handle and f"__{name}__" in handle.special
    )


def _own_word(proxy: Proxy, name: str, *other: Any) -> bool:
    """A no is always believed. A yes counts only where the reference's object gives one too, and
    not from an operator that also says yes to nonsense."""
    __tracebackhide__ = True
    answer = apply(proxy, name, proxy, *other)
    if type(answer) not in (bool, np.bool_):
        _refuse(proxy, f"`__{name}__`")
    if answer:
        _note_use(proxy, f"`__{name}__`")
        attempt = current()
        made, raised = len(attempt.calls), len(attempt.raised)
        for nonsense in (
            ([_NONSENSE, proxy] if name in ("lt", "gt") else [_NONSENSE]) if other else ()
        ):
            agrees = False
            with contextlib.suppress(Exception):
                agrees = apply(proxy, name, proxy, nonsense) is True
            del attempt.calls[made:], attempt.raised[raised:]
            if agrees:
                _refuse(proxy, f"`__{name}__`")
    return bool(answer)


def _refuse(proxy: Proxy, wanted: str) -> NoReturn:
    __tracebackhide__ = True
    raise AssertionError(
        f"`{proxy._numgrade.label}` gave an object of type `{_handle(proxy).type_name[:40]}`. "
        f"Its own word on {wanted} is not taken: plain data is needed here."
    )


def _equal(proxy: Proxy, other: Any) -> Any:
    __tracebackhide__ = True
    target, theirs = proxy._numgrade, target_of(other)
    if not running:
        return proxy is other
    handle = _handle(proxy)
    is_same_side = theirs is not None and theirs.of_student == target.of_student
    if is_same_side and handle.number == _handle(other).number:
        return True
    if "__eq__" not in handle.special and (is_same_side or is_data(other)):
        return False
    if target.is_class and not theirs:
        return other is known_class(apply(proxy, "classes", proxy)[0])
    state = apply(proxy, "state", proxy)
    if not isinstance(state, ObjectState):
        return state == data_of(other)
    same = same_state(state, apply(other, "state", other) if theirs else state_of(other))
    # Two fractions, say, may be equal and hold different numbers.
    if not same and _may_answer(proxy, "eq") and (is_same_side or not theirs):
        return _own_word(proxy, "eq", other)
    # Its own `==` may be the task. That can count against it, but never for it.
    if is_same_side and handle.is_own and (apply(proxy, "eq", proxy, other) is True) != same:
        holds = "the same values" if same else "different values"
        if not same:
            current().flags.append(f"Confirm that `{handle.type_name[:40]}.__eq__` is wrong.")
        raise AssertionError(f"`==` gives {not same} for two objects that hold {holds}.")
    return same


def _for_inspect(target: Target, name: str) -> Any:
    """So that `inspect.getsource` and `inspect.signature` describe the student's definition."""
    attempt = current()
    if not (target.is_routine or target.is_class) or not target.of_student:
        raise AttributeError(name)
    found = make_proxy(target)
    if name == "__signature__":
        kinds = inspect.Parameter
        return inspect.Signature(
            [
                kinds(key, getattr(kinds, kind), default=default[0] if default else kinds.empty)
                for key, kind, default in apply(found, "parameters", found)
            ]
        )
    text = str(apply(found, "source", found))
    filename = f"<{attempt.conventions.name}: {target.label}>"
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)

    def stand_in() -> None: ...

    stand_in.__code__ = stand_in.__code__.replace(co_filename=filename, co_firstlineno=1)
    return stand_in

"""Stands, in a worker, for a function of the check's or an object of the reference's."""

import builtins
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.sandbox.protocol import REPLACED, Operation, Raised, Request, Returned
from grader.values.handles import Handle, Shared
from grader.values.mirror import assign, is_mutable

Ask = Callable[[Request], Returned | Raised]
_keys = itertools.count(1 << 32)


class Proxies:
    def __init__(self, ask: Ask, may_change_arguments: Callable[[], bool]) -> None:
        self._ask, self._may_change_arguments = ask, may_change_arguments
        self._made: dict[int, Any] = {}
        self.handles: dict[int, Handle] = {}
        """By the `id` of each proxy."""

    def of(self, handle: Handle) -> Any:
        if handle.number not in self._made:
            is_function = handle.number > REPLACED or not (
                handle.is_own or "__next__" in handle.special
            )
            proxy = self._function(handle) if is_function else self._instance(handle)
            self._made[handle.number], self.handles[id(proxy)] = proxy, handle
        return self._made[handle.number]

    def _function(self, handle: Handle) -> Callable[..., Any]:
        def function(*args: object, **kwargs: object) -> object:
            return self._send(Operation.CALL, function, "", args, kwargs)

        return function

    def _instance(self, handle: Handle) -> object:
        def applying(name: str) -> Callable[..., Any]:
            return lambda *args: self._send(Operation.APPLY, None, name.strip("_"), args, {})

        def get(proxy: object, name: str) -> Any:
            if name.startswith("__"):
                raise AttributeError(name)
            return self._send(Operation.GET, proxy, name, (), {})

        methods = {name: applying(name) for name in (*handle.special, "__setattr__")}
        methods["__getattr__"] = get
        if "__call__" in methods:
            methods["__call__"] = lambda it, *a, **k: self._send(Operation.CALL, it, "", a, k)
        return type(handle.type_name, (), methods)()

    def _send(self, operation: Operation, owner: object, name: str, args: Any, kwargs: Any) -> Any:
        added: dict[int, Any] = {}
        is_replaced = self.handles[id(args[0] if owner is None else owner)].number <= REPLACED

        def mirrored(value: Any) -> Any:
            # The caller goes on with its generator, and with what an in-place function changed.
            is_changed = self._may_change_arguments() and is_mutable(value)
            if is_replaced and (is_changed or type(value) is np.random.Generator):
                added[key := next(_keys)] = value
                return Shared(key)
            return value

        args, kwargs = tuple(map(mirrored, args)), {k: mirrored(v) for k, v in kwargs.items()}
        reply = self._ask(Request(operation, owner, name, args, kwargs, added, lifetime="call"))
        for key in reply.changes.keys() & added.keys():
            assign(added[key], reply.changes[key])
        if isinstance(reply, Returned):
            return reply.value
        known = (vars(builtins).get(name.removeprefix("builtins:")) for name in reply.classes)
        kind = next((kind for kind in known if isinstance(kind, type)), None)
        if kind is None:
            raise TypeError(
                f"the function that you were given could not be used so: {reply.detail}"
            )
        error = kind.__new__(kind)  # type: ignore[call-overload]
        error.args = tuple(reply.arguments)
        raise error

"""Worker-side proxies for a test's functions and objects, and for the reference's objects."""

import itertools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.sandbox.protocol import REPLACED, Operation, Raised, Request, Returned
from grader.sandbox.untrusted import operations
from grader.sandbox.untrusted.loader import Loader
from grader.sandbox.values.handles import Handle, Shared
from grader.sandbox.values.mirror import MirroredValues, apply_change, is_mutable

Ask = Callable[[Request], Returned | Raised]
_keys = itertools.count(1 << 32)


class Proxies:
    def __init__(self, ask: Ask, loader: Callable[[], Loader]) -> None:
        self._ask, self._loader = ask, loader
        self.is_seeded = False
        """The check has seeded a global generator, from which a replaced task must draw too."""
        self._mirrored = MirroredValues()
        """Mirrored copies of the mutable attributes that were read from the reference's objects."""
        self._made: dict[int, Any] = {}
        self.handles: dict[int, Handle] = {}
        """Maps the `id` of each proxy to its handle."""

    def of(self, handle: Handle) -> Any:
        if handle.number not in self._made:
            is_object = handle.is_own or "__next__" in handle.special
            proxy = self._instance(handle) if is_object else self._function(handle)
            self._made[handle.number], self.handles[id(proxy)] = proxy, handle
        return self._made[handle.number]

    def _function(self, handle: Handle) -> Callable[..., Any]:
        def function(*args: object, **kwargs: object) -> object:
            return self._send(Operation.CALL, function, "", args, kwargs)

        if handle.name_and_doc:
            name, *doc = handle.name_and_doc
            function.__name__ = function.__qualname__ = name
            function.__doc__ = doc[0] if doc else None
        return function

    def _instance(self, handle: Handle) -> object:
        def applying(name: str) -> Callable[..., Any]:
            return lambda *args: self._send(Operation.APPLY, None, name.strip("_"), args, {})

        def get(proxy: object, name: str) -> Any:
            if name == "__qualname__" and handle.name_and_doc:
                return handle.name_and_doc[0]
            if name.startswith("__"):
                raise AttributeError(name)
            return self._send(Operation.GET, proxy, name, (), {})

        methods: dict[str, Any] = {
            name: applying(name) for name in (*handle.special, "__setattr__")
        }
        methods["__getattr__"] = get
        if handle.name_and_doc:
            methods["__name__"] = handle.name_and_doc[0]
        module, _, name = next(iter(handle.classes), "").partition(":")
        if isinstance(real := getattr(sys.modules.get(module), name, None), type):
            methods["__class__"] = property(lambda _: real)  # For `isinstance`.
        if "__copy__" in methods:
            methods["__deepcopy__"] = lambda it, memo: applying("deepcopy")(it)
        if "__call__" in methods:
            methods["__call__"] = lambda it, *a, **k: self._send(Operation.CALL, it, "", a, k)
        return type(handle.type_name, (), methods)()

    def _send(self, operation: Operation, owner: object, name: str, args: Any, kwargs: Any) -> Any:
        added: dict[int, Any] = {}
        is_replaced = self.handles[id(args[0] if owner is None else owner)].number <= REPLACED

        def mirrored(value: Any) -> Any:
            # Mirror random generators and in-place arguments, as the caller goes on using them.
            is_changed = self._loader().settings.may_change_arguments and is_mutable(value)
            if is_replaced and (is_changed or type(value) is np.random.Generator):
                added[key := next(_keys)] = value
                return Shared(key)
            return value

        args, kwargs = tuple(map(mirrored, args)), {k: mirrored(v) for k, v in kwargs.items()}
        request = Request(operation, owner, name, args, kwargs, added, lifetime="call")
        if is_replaced:
            request.changes = self._mirrored.changes()
            request.mirror_as = next(_keys) if operation is Operation.GET else None
            request.random_states = operations.random_states() if self.is_seeded else {}
        reply = self._ask(request)
        if reply.output:
            sys.stdout.write(reply.output)
        self._mirrored.apply(reply.changes)
        for key in reply.changes.keys() & added.keys():
            apply_change(added[key], reply.changes[key])
        if isinstance(reply, Raised):
            raise self._exception(reply)
        if type(reply.value) is Shared:
            return {**self._mirrored.values, **added}[reply.value.key]
        if reply.mirrored and request.mirror_as is not None:
            self._mirrored.add(request.mirror_as, reply.value)
        return reply.value

    def _exception(self, reply: Raised) -> BaseException:
        """Rebuild the exception. A class of the reference's maps to the student's of that name."""
        own = [vars(state.module) for state in self._loader().modules.values()]
        for module, _, name in (each.partition(" ")[0].partition(":") for each in reply.classes):
            for names in [getattr(sys.modules.get(module), "__dict__", {})] if module else own:
                if isinstance(kind := names.get(name), type) and issubclass(kind, Exception):
                    error = kind.__new__(kind)
                    error.args = tuple(reply.arguments)
                    vars(error).update(reply.attributes)
                    return error
        return TypeError(f"the function that you were given could not be used so: {reply.detail}")

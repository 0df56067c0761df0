"""Answers requests about one loaded module."""

import difflib
import functools
import io
import pickle
import shutil
import sys
import threading
import time
from collections.abc import Callable, MutableMapping
from pathlib import Path
from types import FunctionType
from typing import Any, cast

from grader.sandbox import protocol
from grader.sandbox.failures import CallFailure
from grader.sandbox.protocol import TEMPORARY, Operation, Raised, Request, Returned
from grader.sandbox.untrusted import exceptions, operations
from grader.sandbox.untrusted.arguments import Arguments
from grader.sandbox.untrusted.cells import Cells
from grader.sandbox.untrusted.exceptions import Missing, Unanswered
from grader.sandbox.untrusted.loader import Loader, require_loaded
from grader.sandbox.untrusted.output import Output
from grader.sandbox.untrusted.proxies import Proxies
from grader.sandbox.untrusted.tracing import Tracer
from grader.sandbox.values import aliases, mirror, tensors
from grader.sandbox.values.codec import CannotCross, Reference, check_size
from grader.sandbox.values.folder_mirror import MirroredFolder
from grader.sandbox.values.handles import ExceptionClass, Handle, Pickled, Shared
from grader.sandbox.values.message import Message

_MAX_OBJECTS = 100_000
_SPECIAL = [
    f"__{side}{name}__"
    for name in (*operations.OPERATIONS, "call", "bool", "complex")
    for side in ("", "r")
]
_DESCRIPTOR = ["__get__", "__set__", "__delete__", "__set_name__"]


class _Unpickler(pickle.Unpickler):
    known: dict[int, Any]

    def persistent_load(self, pid: int) -> Any:
        return self.known[pid]


class Host:
    """Serves requests. `ask` sends the worker's own request to the grader and returns the reply."""

    def __init__(self, ask: Callable[[Message], Message], folder: Path | None) -> None:
        self.ask, self._root = ask, folder
        self.output, self.errors = Output(), Output()
        self.namespace: MutableMapping[str, Any] = {}
        self.loader = Loader(protocol.Load("", {}, []))
        self.on_error: Callable[[BaseException], object] = lambda error: None
        self.printed_while_loading = ""
        self.figures_while_loading: list[Any] = []
        self._objects: list[object] = []
        self._numbers: dict[int, int] = {}
        self._lasting = 0
        self._described: dict[type, tuple[tuple[str, ...], ...]] = {}
        self._mirrored = mirror.MirroredValues()
        self._folder: MirroredFolder | None = None
        self.on_fork: Callable[[], object] = lambda: None
        self.cells = Cells(lambda: self.namespace, lambda: self.on_fork())
        self._proxies = Proxies(self._ask, lambda: self.loader)

    def start_check(self, *, keep_objects: bool = False) -> None:
        self._lasting = len(self._objects) if keep_objects else self._lasting
        for dropped in self._objects[self._lasting :]:
            del self._numbers[id(dropped)]
        del self._objects[self._lasting :]
        self._mirrored = mirror.MirroredValues()
        if self._folder:
            shutil.rmtree(self._folder.root / TEMPORARY, ignore_errors=True)
            self._folder = None
        operations.close_figures()

    def unload(self) -> None:
        """Forget the code that was loaded, if any."""
        for name, state in self.loader.modules.items():
            if sys.modules.get(name) is state.module:
                del sys.modules[name]
        if self.loader.modules:
            sys.meta_path.remove(self.loader.importer)
            self._lasting, self.printed_while_loading, self.figures_while_loading = 0, "", []
            self.start_check()

    def decode(self, message: Message) -> Any:
        return protocol.decode(message, self._resolve)

    def answer(self, request: Request, pristine: Message) -> Message:
        """`pristine` is the request's message, in buffers that the code cannot have written to."""
        stopwatch, threads, is_ours = (
            _stopwatch() if self.loader.settings.reports_time else float,
            threading.active_count(),
            True,
        )
        try:
            self._receive(request)
            is_ours = False
            function, args, kwargs = self.callable_of(request)
            arguments = Arguments(request, pristine, self._resolve)
            function = tensors.without_gradients(function) if request.no_grad else function
            value = function(*args, **kwargs)
            seconds, is_ours = stopwatch(), True
            reply = self._returned(request, value, arguments)
            reply.seconds, reply.threads_linger = seconds, threading.active_count() > threads
            return self._send(request, reply)
        except BaseException as error:
            if isinstance(error, NameError):
                error = self.loader.unassigned.get(error.name or "", error)
            self.on_error(error)
            called = request.name or getattr(request.owner, "__name__", "")
            raised = exceptions.report(error, called, self.loader.filenames, self._own_modules())
            if is_ours and raised.failure is CallFailure.EXCEPTION and not raised.places:
                raised.failure = CallFailure.INTERNAL
            raised.seconds = stopwatch()
            return self._send(request, raised)

    def _receive(self, request: Request) -> None:
        for key, value in request.added.items():
            self._mirrored.add(key, value)
        if request.added_objects:
            unpickler = _Unpickler(io.BytesIO(request.added_objects))
            unpickler.known = self._mirrored.values
            for key, value in unpickler.load().items():
                self._mirrored.add(key, value)
        self._mirrored.apply(request.changes)
        self._mirrored.drop([key for key in request.dropped if key in self._mirrored.values])
        for number in request.freed:
            del self._numbers[id(self._objects[number])]
            self._objects[number] = placeholder = object()
            self._numbers[id(placeholder)] = number
        if request.random_states:
            operations.set_random_states(request.random_states)
            self._proxies.is_seeded = True
        if request.files is not None and self._root:
            if not self._folder:
                self._folder = MirroredFolder(self._root)
                if isinstance(self.loader.settings, protocol.LoadFolder):
                    self._folder.changes()  # The judge has these files too.
            self._folder.apply(request.files)
        self.loader.watcher.take()

    def callable_of(self, request: Request) -> tuple[Callable[..., Any], list[Any], dict[str, Any]]:
        """Returns the function that carries out the request, with its arguments."""

        def real(value: Any) -> Any:
            if type(value) is not Shared:
                return value
            return (
                request.added[value.key]
                if value.key in request.added
                else self._mirrored.values[value.key]
            )

        args, kwargs = [*map(real, request.args)], {k: real(v) for k, v in request.kwargs.items()}
        owner, name = request.owner, request.name
        if request.operation is Operation.APPLY:
            return self._operation(name), args, kwargs
        if request.operation is Operation.GET:
            return (self._global, [name], {}) if owner is None else (getattr, [owner, name], {})
        if owner is None:
            return self._global(name), args, kwargs
        return getattr(owner, name) if name else owner, args, kwargs

    def _operation(self, name: str) -> Callable[..., Any]:
        own: dict[str, Callable[..., Any]] = {
            "set global": self.namespace.__setitem__,
            "delete global": lambda key: self.namespace.pop(key, None) and None,
            "globals": lambda: list(self.namespace),
            "evaluate": lambda text, **names: eval(text, cast(Any, self.namespace), names or None),
            "classes": lambda cls: exceptions.class_names(cls, self._own_modules()),
            "run case": self._run_case,
            "branch": self.cells.branch,
            "leave": self.cells.leave,
            "trace": lambda *arguments: self._tracer.take(*arguments),
            "printed": lambda: self.printed_while_loading,
            "figures": lambda called: (
                operations.open_figures() if called else self.figures_while_loading
            ),
        }
        return own.get(name) or operations.OPERATIONS[name]

    @functools.cached_property
    def _tracer(self) -> Tracer:
        return Tracer(self.loader.filenames)

    def _run_case(self, *arguments: Any) -> dict[str, Any]:
        found = self.cells.run_case(*arguments)
        if error := found.pop("error", None):
            if isinstance(error, NameError):
                error = self.loader.unassigned.get(error.name or "", error)
            self.on_error(error)
            raised = exceptions.report(error, "", self.loader.filenames, self._own_modules())
            found |= {"failure": str(raised.failure), "detail": exceptions.describe(error)}
            found |= {
                "places": raised.places,
                "missing": getattr(error, "name", None) if type(error) is NameError else None,
            }
        return found

    def _global(self, name: str) -> Any:
        value, loader = self.namespace.get(name), self.loader
        is_placeholder = value is ... or (value is None and name in loader.settings.variables)
        if name in loader.unassigned and (value is None or is_placeholder):
            raise loader.unassigned[name]
        if name not in self.namespace:
            if lazily := self.namespace.get("__getattr__"):
                return lazily(name)
            names = {key.lower(): key for key in self.namespace if not key.startswith("_")}
            close = difflib.get_close_matches(name.lower(), names, 1, 0.8)
            raise Missing(names[close[0]] if close else "")
        if is_placeholder:
            raise Unanswered
        require_loaded(value)
        loader.watcher.uses |= dict.fromkeys(loader.watcher.uses_by_variable.get(name, ()))
        return value

    def _returned(self, request: Request, value: Any, arguments: Arguments) -> Returned:
        reply = Returned(value, uses=self.loader.watcher.take())
        if request.operation is Operation.CALL and not self.loader.settings.may_change_arguments:
            reply.changed, reply.same_as = arguments.changed(), arguments.key_of(value)
            if arguments.mutable and reply.same_as is None and mirror.is_mutable(value):
                reply.aliases = aliases.find(value, arguments.mutable)
        if request.keeps_result:
            reply.value = self._keep(value)
        elif isinstance(value, type) and issubclass(value, Exception):
            reply.value = ExceptionClass(exceptions.exception_names(value, self._own_modules()))
        elif mirror.is_mutable(value):
            key = self._mirrored.key_of(value)
            if key is not None:
                reply.value = Shared(key)
            elif request.mirror_as is not None and (
                request.operation is Operation.GET
                or request.name == "getitem"
                or mirror.needs_gradient(value)
            ):
                self._mirrored.add(request.mirror_as, value)
                reply.mirrored = True
        if self._folder:
            reply.files = self._folder.changes()
        return reply

    def _send(self, request: Request, reply: Returned | Raised) -> Message:
        if self._mirrored.values:
            reply.changes = self._mirrored.changes()
        output, errors = self.output.take(), self.errors.take()
        reply.output, reply.errors = output, errors
        settings = self.loader.settings
        if isinstance(reply, Raised) and (settings.is_secret or not settings.reports_places):
            reply.places, reply.operands = [], []
        try:
            message = self._encode(reply)
        except CannotCross:
            if isinstance(reply, Raised):
                reply.changes = {}
            elif settings.exact:
                if reply.mirrored:
                    self._mirrored.drop(list(self._mirrored.values)[-1:])
                reply.value, reply.mirrored = self._keep(reply.value), False
            else:
                self.output.write(output)
                raise
            message = self._encode(reply)
        if request.lifetime == "worker":
            self._lasting = len(self._objects)
        if request.lifetime == "call":
            self._mirrored.drop(list(request.added))
        return message

    def _encode(self, record: protocol.Record) -> Message:
        exact = self.loader.settings.exact
        message = protocol.encode(record, self._keep, exact=exact, is_own=self._has_own_methods)
        check_size(len(message.tree), len(message.buffers), sum(map(len, message.buffers)))
        return message

    def _ask(self, request: Request) -> Any:
        request.output = self.output.take() if self.loader.settings.exact else ""
        return self.decode(self.ask(self._encode(request)))

    def _keep(self, value: object) -> Handle:
        if handle := self._proxies.handles.get(id(value)):
            return handle
        cls = type(value)
        if id(value) not in self._numbers:
            if len(self._objects) >= _MAX_OBJECTS:
                raise CannotCross(f"many `{cls.__name__}` objects in place of data")
            self._numbers[id(value)] = len(self._objects)
            self._objects.append(value)
        if cls not in self._described:
            defined = {name for base in cls.__mro__[:-1] for name in vars(base)}
            classes = exceptions.class_names(cls, self._own_modules())
            has_own_class = self.loader.settings.exact and any(c.startswith(":") for c in classes)
            special = tuple(n for n in _SPECIAL + _DESCRIPTOR * has_own_class if n in defined)
            # A suite's replies leave the methods out, so that right answers' replies are equal.
            is_own = classes and classes[0].startswith(":") and self.loader.modules
            own = vars(cls).items() if is_own else ()
            methods = tuple(
                name for name, member in own if type(member) is FunctionType and name[0] != "_"
            )
            self._described[cls] = (classes, special, methods)
        return Handle(self._numbers[id(value)], cls.__name__, *self._described[cls])

    def _resolve(self, kept: Reference) -> object:
        if isinstance(kept, Pickled):
            return pickle.loads(kept.data)
        if isinstance(kept, Shared):
            return kept
        return self._objects[kept.number] if kept.number >= 0 else self._proxies.of(kept)

    def _has_own_methods(self, cls: type) -> bool:
        """Such an object stays here even if its class derives from `list`, so that they work."""
        return cls.__module__ in self.loader.modules and any(
            type(member) is FunctionType and member.__module__ == cls.__module__ and name[0] != "_"
            for name, member in vars(cls).items()
        )

    def _own_modules(self) -> set[str]:
        # A file such as src/shapes.py may be imported with or without its folders.
        parts = (name.split(".") for name in self.loader.filenames.values())
        ends = (".".join(each[at:]) for each in parts for at in range(len(each)))
        return {"__main__", *self.loader.modules, *(() if self.loader.modules else ends)}


def _stopwatch() -> Callable[[], float]:
    """Returns a CPU timer, for platforms where the grader cannot time a worker from outside.

    Wall time caps it, since BLAS may use many threads and Windows counts CPU time coarsely.
    """
    cpu, clock = time.process_time(), time.perf_counter()
    return lambda: min(time.process_time() - cpu, time.perf_counter() - clock)

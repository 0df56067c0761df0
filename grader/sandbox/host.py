"""Calls the functions of one loaded module, and words the outcome as a reply.

The same code serves a student in a worker and the reference in the grader's own process.
"""

import difflib
import errno
import io
import os
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from grader.sandbox.codec import CannotCross, Message, check_size, decode, encode
from grader.sandbox.loader import NotAllowed, Unreadable, describe
from grader.values.handles import Handle

MAX_OUTPUT = 4000
GET = "get "
"""Before a name in a request: read the attribute, do not call it."""


class Missing(Exception):
    """The module has no such function."""


class Output(io.StringIO):
    """Keeps the start of what is printed and drops the rest."""

    encoding = "utf-8"

    def write(self, text: str) -> int:
        room = MAX_OUTPUT - self.tell()
        if room > 0:
            super().write(text[:room])
        return len(text)

    @property
    def buffer(self) -> io.BytesIO:
        return io.BytesIO()

    def fileno(self) -> int:
        return 1

    def reconfigure(self, **settings: object) -> None:
        """Scripts set their encoding this way; text is kept as text here."""

    def close(self) -> None:
        """Stays open for the next call."""

    def take(self) -> str:
        text = self.getvalue()
        self.seek(0)
        self.truncate()
        return text + "\n… (more was printed)" * (len(text) >= MAX_OUTPUT)


class Host:
    """`call_back` takes a request to run one of the check's functions, and gives its answer."""

    def __init__(
        self,
        namespace: Mapping[str, Any],
        filenames: Mapping[str, str],
        call_back: Callable[[Message], Message],
        output: Output,
    ) -> None:
        self.namespace, self.filenames = namespace, filenames
        self.call_back, self.output = call_back, output
        self.objects: list[object] = []

    def start_check(self) -> None:
        self.objects.clear()
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")

    def answer(self, request: Message, pristine: Message) -> Message:
        """`request` holds buffers that the code may write to; `pristine` holds their originals."""
        owner, name, args, kwargs = decode(request, self._resolve, copy=False)
        stopwatch, threads = _stopwatch(), threading.active_count()
        try:
            value = self._run(owner, name, args, kwargs)
            seconds = stopwatch()
            changed = self._changed(args, kwargs, pristine)
            lingering = threading.active_count() > threads
            printed = self.output.take()
            return self._encode(("returned", value, changed, printed, seconds, lingering))
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and sys.stdout is not self.output:
                raise
            places = self._places(error)
            detail = _detail(error, name)
            # What the frames hold may be the very memory that ran out.
            error.__traceback__ = None
            seconds = stopwatch()
            reply = ("raised", _kind(error), detail, places, self.output.take(), seconds)
            return encode(reply)

    def _run(self, owner: Any, name: str, args: Any, kwargs: Any) -> Any:
        if name.startswith(GET):
            return getattr(owner, name.removeprefix(GET))
        if owner is not None:
            return getattr(owner, name)(*args, **kwargs)
        if name not in self.namespace:
            names = {key.lower(): key for key, item in self.namespace.items() if callable(item)}
            close = difflib.get_close_matches(name.lower(), names, 1, 0.8)
            raise Missing(names[close[0]] if close else "")
        return self.namespace[name](*args, **kwargs)

    def _encode(self, value: object) -> Message:
        message = encode(value, self._keep)
        check_size(len(message.tree), len(message.buffers), sum(map(len, message.buffers)))
        return message

    def _keep(self, value: object) -> Handle:
        kind = type(value)
        if isinstance(value, Iterator):
            raise CannotCross(f"a lazy `{kind.__name__}`, not its values. Put them in a list")
        library = kind.__module__.partition(".")[0]
        foreign = library in ("builtins", "numpy", "pandas", "matplotlib")
        if foreign and not isinstance(value, FunctionType | MethodType):
            raise CannotCross(f"an object of type `{kind.__name__}`, not what the task asks for")
        for number, kept in enumerate(self.objects):
            if kept is value:
                return Handle(number, kind.__name__)
        if len(self.objects) >= 1000:
            raise CannotCross(f"many `{kind.__name__}` objects in place of data")
        self.objects.append(value)
        return Handle(len(self.objects) - 1, kind.__name__)

    def _resolve(self, handle: Handle) -> object:
        if handle.number >= 0:
            return self.objects[handle.number]

        def function(*args: object, **kwargs: object) -> object:
            question = self._encode(("callback", handle.number, args, kwargs))
            succeeded, value = decode(self.call_back(question), self._resolve)
            if not succeeded:
                raise TypeError(f"the function that you were given could not be used so: {value}")
            return value

        return function

    def _changed(self, args: Any, kwargs: Any, pristine: Message) -> list[int | str]:
        _, _, old_args, old_kwargs = decode(pristine, self._resolve, copy=False)
        old = {**dict(enumerate(old_args)), **old_kwargs}
        new = {**dict(enumerate(args)), **kwargs}
        return [key for key in old if not _unchanged(old[key], new[key])]

    def _places(self, error: BaseException) -> list[tuple[str, int, str]]:
        if isinstance(error, Unreadable):
            return [(*error.place, "")]
        own = (
            (self.filenames[frame.f_code.co_filename], line, frame.f_code.co_name)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename in self.filenames and line
        )
        return list(deque(own, maxlen=6))


def _stopwatch() -> Callable[[], float]:
    """CPU time, for where it cannot be read from outside.

    The clock caps it: a notebook's BLAS has many threads, and Windows counts in coarse steps.
    """
    cpu, clock = time.process_time(), time.perf_counter()
    return lambda: min(time.process_time() - cpu, time.perf_counter() - clock)


def _unchanged(old: Any, new: Any) -> bool:
    if isinstance(old, int | float | str | np.random.Generator | None) or callable(old):
        return True
    if isinstance(old, np.ndarray) and old.dtype != object and old.nbytes < 1 << 16:
        return bool(old.shape == new.shape and old.tobytes() == new.tobytes())
    if old is new:
        return True
    try:
        before, after = (encode(value, lambda _: Handle(0, "")) for value in (old, new))
    except CannotCross:
        return False
    return before.tree == after.tree and all(map(_same_bytes, before.buffers, after.buffers))


def _same_bytes(first: Any, second: Any) -> bool:
    step = 1 << 16
    return all(
        first[at : at + step].tobytes() == second[at : at + step].tobytes()
        for at in range(0, len(first), step)
    )


def _detail(error: BaseException, called: str) -> str:
    if isinstance(error, NotImplementedError):
        # The unwritten function may be another one, and in another file.
        code = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)][-1]
        file = os.path.basename(code.co_filename)
        place = f" in {file}" if file.removesuffix(".py").isidentifier() else ""
        return "" if called in code.co_qualname.split(".") else f"`{code.co_name}`{place}"
    return str(error) if isinstance(error, Missing) else describe(error)


def _kind(error: BaseException) -> str:
    """The name of a `Trouble`."""
    if isinstance(error, OSError) and error.errno in (errno.EFBIG, errno.ENOSPC):
        return "disk"
    if isinstance(error, RuntimeError) and "start new thread" in describe(error):
        return "threads"
    kinds: dict[type[BaseException], str] = {
        NotImplementedError: "not_started",
        Missing: "missing",
        MemoryError: "memory",
        NotAllowed: "import",
        PermissionError: "denied",
        Unreadable: "unreadable",
        CannotCross: "not_data",
        SystemExit: "exit",
    }
    return next((name for kind, name in kinds.items() if isinstance(error, kind)), "exception")

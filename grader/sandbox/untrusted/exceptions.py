"""Converts an exception in a worker to a `Raised` record."""

import errno
import linecache
import os
import re
import threading
import traceback
from collections import Counter
from collections.abc import Collection, Mapping
from types import FrameType
from typing import Any

from grader.sandbox.failures import CallFailure, plain_parts
from grader.sandbox.limits import MAX_THREADS
from grader.sandbox.protocol import Raised
from grader.sandbox.values.codec import CannotCross

_DOTTED_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_MAX_OPERANDS = 8


class Missing(Exception):
    """The module has no such name. The message is the most similar name that it has, if any."""


class NotAllowed(ModuleNotFoundError):
    """An import that the exercise does not allow."""


class Unreadable(Exception):
    """A use of something whose definition could not be loaded."""

    def __init__(self, message: str, module: str, line: int) -> None:
        super().__init__(message)
        self.place = (module, line)


class Unanswered(NotImplementedError):
    """A variable still has the stub's placeholder."""


_FAILURES: dict[type[BaseException], CallFailure] = {
    NotImplementedError: CallFailure.NOT_STARTED,
    Missing: CallFailure.MISSING,
    MemoryError: CallFailure.MEMORY,
    NotAllowed: CallFailure.IMPORT,
    PermissionError: CallFailure.DENIED,
    Unreadable: CallFailure.UNREADABLE,
    CannotCross: CallFailure.NOT_DATA,
    SystemExit: CallFailure.EXIT,
}


def describe(error: BaseException) -> str:
    try:
        text = str(error)[:2000]
    except BaseException:
        text = ""
    if isinstance(error, NotAllowed | Unreadable | CannotCross | Missing):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def class_names(cls: type, own_modules: Collection[str]) -> tuple[str, ...]:
    """The names of the class and its bases, in the format of `Handle.classes`."""
    return tuple(
        f"{'' if base.__module__ in own_modules else base.__module__}:{base.__qualname__}"
        for base in cls.__mro__[:-1]
    )


def exception_names(kind: type, own_modules: Collection[str]) -> tuple[str, ...]:
    """The names of an exception's class and its bases, in the format of `Raised.classes`."""
    classes = [each for each in kind.__mro__ if issubclass(each, BaseException)]
    names = {each: class_names(each, own_modules)[0] for each in classes}
    entries = []
    for each, following in zip(classes, [*classes[1:], None], strict=True):
        bases = [base for base in each.__bases__ if base in names]
        is_implied = bases == [following] or not names[each].startswith(":")
        entries.append(" ".join(map(names.__getitem__, [each] if is_implied else [each, *bases])))
    return tuple(entries)


def report(
    error: BaseException, called: str, filenames: Mapping[str, str], own_modules: Collection[str]
) -> Raised:
    """Build the error's record. `filenames` maps `co_filename` to the submission's modules."""
    frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename in filenames and line
    ]
    frames = (_to_the_recursion(frames) if isinstance(error, RecursionError) else frames)[-6:]
    raised = Raised(_failure(error), _detail(error, called))
    raised.places = [(filenames[f.f_code.co_filename], at, f.f_code.co_name) for f, at in frames]
    if raised.failure is CallFailure.NOT_STARTED and frames:
        raised.places[-1] = (*raised.places[-1][:2], frames[-1][0].f_code.co_qualname)
    if isinstance(error, Unreadable):
        raised.places = [(*error.place, "")]
    if raised.failure in (CallFailure.EXCEPTION, CallFailure.NOT_STARTED, CallFailure.EXIT):
        raised.classes = list(exception_names(type(error), own_modules))
        raised.arguments, raised.attributes = plain_parts(error, raised.detail.partition(": ")[2])
        raised.operands = _operands(*frames[-1]) if frames else []
    # Free the frames' locals, which may be what exhausted the memory.
    error.__traceback__ = None
    return raised


def _to_the_recursion(frames: list[tuple[FrameType, int]]) -> list[tuple[FrameType, int]]:
    """Without the last frames, which only happened to be running when the stack was full."""
    counts = Counter((frame.f_code, line) for frame, line in frames)
    often = min(max(counts.values(), default=0), 20)
    while frames and counts[frames[-1][0].f_code, frames[-1][1]] < often:
        frames.pop()
    return frames


def _failure(error: BaseException) -> CallFailure:
    if isinstance(error, OSError) and error.errno == errno.EFBIG:
        return CallFailure.DISK
    if isinstance(error, RuntimeError) and "start new thread" in describe(error):
        is_past_limit = threading.active_count() > MAX_THREADS
        return CallFailure.THREADS if is_past_limit else CallFailure.INTERNAL
    if isinstance(error, RuntimeError) and "can't allocate memory" in describe(error):
        return CallFailure.MEMORY
    found = (failure for kind, failure in _FAILURES.items() if isinstance(error, kind))
    return next(found, CallFailure.EXCEPTION)


def _detail(error: BaseException, called: str) -> str:
    if not isinstance(error, NotImplementedError):
        return describe(error)
    # Name the unimplemented function if it is not the one that the check called.
    code = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)][-1]
    if isinstance(error, Unanswered) or called in code.co_qualname.split("."):
        return ""
    file = os.path.basename(code.co_filename)
    return f"`{code.co_qualname}`" + f" in {file}" * file.removesuffix(".py").isidentifier()


def _operands(frame: FrameType, line: int) -> list[tuple[str, str]]:
    """The type and shape of each variable on the line. No code of the student's runs for this."""
    found: dict[str, str] = {}
    text = linecache.getline(frame.f_code.co_filename, line).partition("#")[0]
    scope = {**frame.f_globals, **frame.f_locals}
    for dotted in _DOTTED_NAME.findall(text[:500]):
        name, *attributes = dotted.split(".")
        if name not in scope:
            continue
        value = scope[name]
        for attribute in attributes:
            if attribute == "T" and _is_array(value):
                name, value = f"{name}.T", value.T
            elif not _is_array(value) and attribute in getattr(value, "__dict__", ()):
                name, value = f"{name}.{attribute}", vars(value)[attribute]
            else:
                break
        if described := _type_and_shape(value):
            found[name] = described
    return list(found.items())[:_MAX_OPERANDS]


def _is_array(value: Any) -> bool:
    library = str(type(value).__module__).partition(".")[0]
    return library in ("numpy", "pandas", "torch", "scipy") and hasattr(type(value), "shape")


def _type_and_shape(value: Any) -> str:
    kind = type(value).__name__.replace("ndarray", "array")
    if _is_array(value) and (value.shape or kind in ("array", "Tensor")):
        dtype = f", {value.dtype}" if hasattr(type(value), "dtype") else ""
        return f"{kind} of shape {tuple(value.shape)}{dtype}"
    if type(value) in (list, tuple, dict, set, str):
        return f"{kind} of length {len(value)}"
    is_number = type(value) in (int, float, bool) or (_is_array(value) and kind.startswith("int"))
    if is_number and abs(value) < 1e15:
        return f"{kind}, equal to {value}"
    if _is_array(value) or type(value) in (int, float, bool, complex, range):
        return kind
    return "None" if value is None else ""

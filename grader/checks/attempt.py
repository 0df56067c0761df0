"""One run of one check on one program, and the stand-ins through which the check calls it."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from grader.checks.failure import NOTHING, Failure
from grader.datasets import Images
from grader.results.model import Measurement
from grader.sandbox.codec import encode
from grader.sandbox.host import GET
from grader.sandbox.programs import Program, Request
from grader.sandbox.replies import Reply
from grader.sandbox.troubles import Trouble
from grader.values.handles import Handle

_SECONDS_WHEN_STUCK = 0.25
_KEPT_BYTES = 8 << 20


class Interrupted(BaseException):
    """The student's code gave no answer. Not an Exception, so that no check swallows it."""


class ReferenceFailed(Exception):
    """The reference gave no answer."""


class SeededGenerator(np.random.Generator):
    """A check's own generator. It never crosses: each call gets a new one, seeded from it."""


def generator(*words: str) -> SeededGenerator:
    digest = hashlib.sha256("\0".join(words).encode()).digest()
    return SeededGenerator(np.random.PCG64(int.from_bytes(digest)))


@dataclass(slots=True)
class Call:
    name: str
    """`pairwise_l2`, or `KNNClassifier.fit`."""
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    reply: Reply
    owner: "Remote | None"
    reads_attribute: bool = False


@dataclass
class Attempt:
    student: Program
    reference: Program
    seed: str
    images: Callable[[], Images]
    limit: float
    """CPU seconds for all of the student's calls together."""
    stuck: Collection[str] = ()
    """Functions that have only ever hung. They are not waited for again."""
    calls: list[Call] = field(default_factory=list)
    seconds: float = 0.0
    interrupted: Call | None = None
    error: BaseException | None = None
    measurements: list[Measurement] = field(default_factory=list)
    pictures: list[tuple[str, Mapping[str, Any]]] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    suspected: str | None = None
    stand_in_data: bool = False
    _reference_calls: int = 0
    _remotes: dict[tuple[bool, int], "Remote"] = field(default_factory=dict)
    _functions: list[Callable[..., object]] = field(default_factory=list)

    def call(
        self, of_student: bool, owner: "Remote | None", name: str, args: Any, kwargs: Any
    ) -> Any:
        __tracebackhide__ = True
        label = name if owner is None else f"{owner._made_by}.{name.removeprefix(GET)}"
        if not of_student:
            request = self._request(False, owner, name, args, kwargs, not self._reference_calls)
            self._reference_calls += 1
            reply = self.reference.call(request, 0)
            if reply.trouble:
                raise ReferenceFailed(
                    f"`{label}` of the reference: {reply.detail or reply.trouble}"
                )
            return reply.value
        request = self._request(True, owner, name, args, kwargs, not self.calls)
        # A call may overrun a little, so that the report can say by how much.
        allowed = self.limit + min(self.limit, 0.5) - self.seconds
        if label in self.stuck:
            allowed = min(allowed, _SECONDS_WHEN_STUCK)
        # Listed first: a function that the check passed in may fail it before any reply comes.
        self.calls.append(call := Call(label, args, kwargs, Reply(), owner, name.startswith(GET)))
        reply = call.reply = self.student.call(request, allowed)
        self.seconds += reply.seconds
        if reply.trouble or self.seconds > self.limit:
            self.interrupted = call
            raise Interrupted(reply.detail or reply.trouble or Trouble.TIME)
        if isinstance(reply.value, Remote) and reply.value._origin is None:
            reply.value._origin = call
        return reply.value

    def drop_bulk(self) -> None:
        """Attempts are kept until the exercise is done, and a wrong answer may be very large."""
        messages = [call.reply.message for call in self.calls if call.reply.message]
        if sum(8 * len(tree) + sum(map(len, buffers)) for tree, buffers in messages) > _KEPT_BYTES:
            for call in self.calls:
                call.reply.value, call.reply.message = NOTHING, None
            self.error = Failure("") if self.error else None
            self.pictures.clear()

    def _request(
        self, of_student: bool, owner: Any, name: str, args: Any, kwargs: Any, is_first: bool
    ) -> Request:
        def resolve(handle: Handle) -> Remote:
            made_by = name if owner is None else owner._made_by
            made = Remote(handle, of_student, made_by)
            return self._remotes.setdefault((of_student, handle.number), made)

        args = tuple(map(_own_generator, args))
        kwargs = {key: _own_generator(value) for key, value in kwargs.items()}
        message = encode((owner, name, args, kwargs), self._handle_of)
        return Request(message, self._functions, resolve, is_first)

    def _handle_of(self, value: object) -> Handle:
        if isinstance(value, Remote):
            return value._handle
        if not callable(value):
            raise TypeError(f"a check cannot pass a {type(value).__name__}: it is not data")
        self._functions.append(value)
        return Handle(-len(self._functions), "function")


def _own_generator(value: Any) -> Any:
    if isinstance(value, SeededGenerator):
        return np.random.Generator(generator(value.bytes(32).hex()).bit_generator)
    return value


class Module:
    """The `student` and `reference` fixtures: each attribute is a function to call."""

    def __init__(self, *, of_student: bool) -> None:
        self._of_student = of_student

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return _caller(self._of_student, None, name)

    def __repr__(self) -> str:
        return "student" if self._of_student else "reference"


class Remote:
    """An object that stayed in the worker. Each attribute is a method to call."""

    def __init__(self, handle: Handle, of_student: bool, made_by: str) -> None:
        self._handle, self._of_student, self._made_by = handle, of_student, made_by
        self._origin: Call | None = None

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return _caller(self._of_student, self, name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return current().call(self._of_student, self, "__call__", args, kwargs)

    def __bool__(self) -> bool:
        # `assert student.is_valid(x)` must not pass on any object at all.
        return False

    def __repr__(self) -> str:
        return f"<{self._handle.type_name[:40]} object>"


def _caller(of_student: bool, owner: Remote | None, name: str) -> Callable[..., Any]:
    if name.startswith("_"):
        raise AttributeError(name)

    def call(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return current().call(of_student, owner, name, args, kwargs)

    return call


running: list[Attempt] = []


def current() -> Attempt:
    if not running:
        raise RuntimeError("this can be used only while a check runs")
    return running[-1]


def attribute(instance: Any, name: str) -> Any:
    """Read an attribute of a student's object."""
    __tracebackhide__ = True
    if not isinstance(instance, Remote):
        raise Failure(f"An object with `{name}` was expected.", returned=instance, of_form=True)
    return current().call(instance._of_student, instance, GET + name, (), {})


def assert_raises(kind: type[Exception], function: Any, *args: Any, **kwargs: Any) -> None:
    """The student's function must raise exactly this kind of exception."""
    __tracebackhide__ = True
    attempt = current()
    try:
        returned = function(*args, **kwargs)
    except Interrupted:
        reply = attempt.calls[-1].reply
        if reply.trouble is not Trouble.EXCEPTION or reply.detail.split(":")[0] != kind.__name__:
            raise
        attempt.interrupted = None
    else:
        raise Failure(f"This call should raise `{kind.__name__}`.", returned=returned)


def show(title: str, **panels: Any) -> None:
    """Put a picture in the report, one panel for each keyword. Hidden checks show none."""
    current().pictures.append((title, panels))


def suspect(mistake: str) -> None:
    """If this check fails, it is because of the known mistake of that name."""
    current().suspected = mistake

"""The records that cross the trust boundary.

The grader sends `Load`, then any number of `Advance` and `Request`. While it answers one, a worker
may send a `Request` of its own, to call a function that it was given. Handouts store `Returned`
and `Raised` by position, so new fields go at the end.
"""

from collections.abc import Callable
from enum import StrEnum
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from grader.sandbox.failures import CallFailure
from grader.sandbox.values import codec
from grader.sandbox.values.codec import BadMessage, Reference, Resolve
from grader.sandbox.values.message import Message

Place = tuple[str, int, str]
"""A module, a line of it, and some text."""
REPLACED = -(1 << 20)
"""Handles at or below this are the reference's objects; other negative ones are check callbacks."""
TEMPORARY = "tmp"
"""The folder in a worker's working directory that stands for the check's `tmp_path`."""
RUN_SCRIPT = "run script"
"""The name in a request that runs a whole program. No function of a student's can have it."""


class Operation(StrEnum):
    CALL = "call"
    """Call the owner, or with no owner the module's function of that name."""
    GET = "get"
    """Read an attribute of the owner, or with no owner a name in the module."""
    APPLY = "apply"
    """Apply the entry of that name in `untrusted.operations` to the arguments."""


class Record(Struct, array_like=True, tag=str.lower):
    pass


class Ready(Record):
    """The worker has confined itself."""

    short_of: list[str] = []
    """The resources whose limit on this machine is lower than the one that was asked for."""


class Load(Record):
    name: str
    sources: dict[str, str]
    packages: list[str]
    """The importable packages, including the modules that the course provides."""
    notebooks: list[str] = []
    tasks: list[str] = []
    variables: list[str] = []
    """The tasks that are variables."""
    top_level_is_work: bool = False
    stepwise: bool = False
    """Run nothing of the module `name` until told to `Advance`."""
    exact: bool = False
    """Preserve exact types when encoding values. See `codec.encode`."""
    may_change_arguments: bool = False
    forbid: list[str] = []
    watch_loops: bool = False
    """Report the loops that run."""
    replaced: list[tuple[str, str, Any, list[str]]] = []
    """A module, a name in it, the handle to put in its place, and that function's parameters."""
    skipped: list[Place] = []
    """Top-level statements to skip, each with the reason."""
    skip_optional_statements: bool = False
    """After the first skipped statement, also skip later experiments: work that no task needs."""
    is_secret: bool = False
    """The code is the course's, and replies may go in a handout, so they must not reveal it."""
    runs_main: bool = False
    """Also run the `if __name__ == "__main__":` block, since the answers may be in it."""
    reports_time: bool = True
    """Whether replies include the call's time. Without it, equal answers encode to equal bytes."""
    must_call: list[str] = []
    """Report when these functions are called."""
    reports_places: bool = True
    """Whether an exception's record has the lines and values at which it was raised."""


class LoadFolder(Load):
    """Write files to the working directory, and import nothing: a driver takes the requests."""

    driver: str = ""
    """Its class, as `module:name`. By default, `untrusted.project.Project`."""
    files: dict[str, bytes] = {}
    modules: dict[str, str] = {}
    """The student's Python files, each with its name in reports."""
    compiled: dict[str, bytes] = {}
    """The test files' code, with pytest's assertions, which each worker would otherwise compile."""
    answer_packages: list[str] = []
    """The top-level names of the files that the course asks for."""


class Advance(Record):
    line: int


class Running(Record):
    """The worker is about to run a top-level statement."""

    module: str
    line: int
    role: Literal["import", "needed", "experiment"]


class Loaded(Record):
    notes: list[Place] = []
    definitions: dict[str, tuple[str, int, list[str]]] = {}
    """The module, line and parameters of each function, class and method."""
    modules: list[str] = []
    lacked_resources: bool = False
    """A statement failed in a way that a lack of memory or disk could explain."""


class Request(Record):
    operation: Operation
    owner: Any
    name: str
    args: Any = ()
    kwargs: Any = {}
    added: dict[int, Any] = {}
    """Values to mirror from now on, by key. In the arguments, each is a `Shared`."""
    changes: dict[int, Any] = {}
    mirror_as: int | None = None
    """The key under which to mirror the result, if it is mutable."""
    lifetime: Literal["call", "check", "worker"] = "check"
    """How long the worker must keep the values and objects that this request creates."""
    random_states: dict[str, Any] = {}
    """States to set the global random generators to, by library."""
    files: dict[str, bytes | None] | None = None
    """Changes to the working folder; None if the check has no use for it."""
    keeps_result: bool = False
    """Return a handle to the result, even if it could be sent as data."""
    added_objects: bytes = b""
    """Like `added`, for library objects. They share one pickle, to preserve shared references."""
    dropped: list[int] = []
    """Keys of the values to stop mirroring."""
    freed: list[int] = []
    """Handles that will not be used again."""
    no_grad: bool = False
    """The call is made under `torch.no_grad()`."""
    output: str = ""
    """In a worker's own request: what it has printed so far, which must come first."""


class Returned(Record):
    value: Any
    changed: list[int | str] = []
    """Positions and keywords of the arguments that the call modified though it must not."""
    output: str = ""
    seconds: float = 0.0
    threads_linger: bool = False
    errors: str = ""
    changes: dict[int, Any] = {}
    mirrored: bool = False
    files: dict[str, bytes | None] = {}
    uses: list[Place] = []
    """Where the call used a forbidden name, ran a `loop`, or entered a task (`call NAME`)."""
    same_as: int | str | None = None
    """If the call returned one of its mutable arguments, that argument's position or keyword."""
    aliases: list[Any] = []
    """The parts of the result that share memory with an argument. See `values.aliases`."""


class Raised(Record):
    failure: CallFailure
    detail: str
    places: list[Place] = []
    """The student's frames, each with its function's name, innermost last."""
    output: str = ""
    seconds: float = 0.0
    errors: str = ""
    changes: dict[int, Any] = {}
    classes: list[str] = []
    """The exception's class and its bases, as in `Handle.classes`. A class that does not derive
    from just the next one is followed by its own bases, with spaces between."""
    arguments: list[str | int | float | None] = []
    operands: list[tuple[str, str]] = []
    attributes: dict[str, str | int | float | None] = {}


_Any = Ready | Load | LoadFolder | Advance | Running | Loaded | Request | Returned | Raised


class _Envelope(Struct, array_like=True):
    """Wraps the union for speed: msgspec caches a struct's validator, but not a bare union's."""

    record: _Any


_FACTORY = type(Ready.__struct_defaults__[0])


def encode(
    record: Record, keep: Callable[[object], Reference] | None = None, **options: Any
) -> Message:
    """`options` are those of `codec.encode`."""
    fields, defaults = [record.__struct_config__.tag, *astuple(record)], record.__struct_defaults__
    # Omit trailing fields that have their default value, since decoding restores them.
    for default in reversed(defaults):
        last = fields[-1]
        is_empty = type(last) in (dict, list) and not last and type(default) is _FACTORY
        if not (is_empty or (type(last) is type(default) and last == default)):
            break
        fields.pop()
    if isinstance(record, Request | Raised):
        fields[1] = str(fields[1])
    return codec.encode(tuple(fields), keep or codec.refuse, **options)


def decode(message: Message, resolve: Resolve = lambda kept: kept, *, copy: bool = True) -> _Any:
    try:
        return msgspec.convert([codec.decode(message, resolve, copy=copy)], _Envelope).record
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadMessage(str(error)) from error


def is_request(message: Message) -> bool:
    """Tells without decoding, since the one who decodes must know whose handles it holds."""
    return message.tree.startswith(b'["tuple","request"')


def is_reply(message: Message) -> bool:
    return message.tree.startswith((b'["tuple","returned"', b'["tuple","raised"'))


def runs_script(message: Message) -> bool:
    """Such a request goes to a fresh worker, which has imported nothing of the student's."""
    return message.tree.startswith(b'["tuple","request","call",null,"%s"' % RUN_SCRIPT.encode())

"""What a worker is told about ordinary tests, and what it says of them."""

import re
from typing import Any, Literal

from msgspec import Struct

from grader.sandbox.failures import CallFailure

Place = tuple[str, int, str]
"""As in `protocol`, which is not imported since it loads NumPy."""
MORE_TESTS = "…"
"""In place of the next test's key: the hidden tests will follow."""
TEMPORARY = "__tmp__"
"""The folder in the working directory where pytest's `tmp_path` is."""
_FRAME = re.compile(r'(?m)^  File "(?:\./)?(.+)\.py", line (\d{1,9})(?:, in (.*))?$')


class Doctest(Struct, frozen=True, array_like=True):
    path: str
    """The answer whose names it sees. Empty for a text file."""
    name: str
    text: str
    options: tuple[str, ...] = ()
    """The names of doctest's option flags, such as `ELLIPSIS`."""

    @property
    def key(self) -> str:
        return f"{self.path}::{self.name}" if self.path else self.name


class Collected(Struct, omit_defaults=True):
    key: str
    """pytest's id, with the case's number in the place of its parameters, which may vary."""
    id: str
    title: str
    words: list[str] = []
    """The names that its code uses."""
    marks: list[tuple[str, list[Any], dict[str, Any]]] = []
    """The name and the arguments of each mark that the grader knows."""
    decorated: dict[str, Any] = {}
    """What gradescope-utils' decorators set: `weight`, `number`, `visibility`, `hide_errors`."""
    set_up_words: list[str] = []
    """The names that its fixtures and its class's set-up methods use."""


class Outcome(Struct, omit_defaults=True):
    status: Literal["passed", "failed", "skipped", "xfailed"]
    message: str = ""
    failure: CallFailure | None = None
    """What was raised, unless it was the test's own assertion."""
    source: str = ""
    """The line of the test that failed."""
    places: list[Place] = []
    operands: list[tuple[str, str]] = []
    output: str = ""
    texts: tuple[str, str, bool] | None = None
    """Two texts that should be equal, and whether the second is known to be the expected one."""
    compared: tuple[str, str] | None = None
    """Two values that should be equal, `described`."""
    score: float | None = None
    """Partial credit, in points."""
    uses: list[Place] = []
    has_started_program: bool = False
    changed: list[str] = []
    """The parts of the test runner and of libraries that have been replaced."""

    # Only the judge sets these. See `checks.proxies.log.Log`.
    objects_from: list[str] = []
    compared_attributes: list[str] = []
    forgery: str = ""
    cannot_follow: bool = False
    has_read_answer: bool = False
    requests: int = 0
    written: list[str] = []


class Run(Struct):
    """How a whole program ran."""

    stdout: str
    stderr: str
    returncode: int
    files: dict[str, bytes]


def places_in(traceback: str) -> list[Place]:
    """The frames of a traceback that a program printed."""
    frames = _FRAME.findall(traceback[-10_000:])
    return [(path.replace("/", "."), int(line), name) for path, line, name in frames]

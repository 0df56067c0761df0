"""What the solutions answer in each check, as it is stored in a handout or in the cache."""

import msgspec
from msgspec import Struct

from grader.course import Exercise
from grader.course.mistakes import Mistake
from grader.errors import GraderError
from grader.sandbox.suites.records import Collected, Doctest, Outcome
from grader.sandbox.values.message import Message

FORMAT = 2
"""Format 1 recorded no answers to name lookups, since every name was taken for a function."""


class Answer(Struct, array_like=True):
    """One reply, as bytes."""

    name: str
    tree: bytes
    buffers: list[bytes]
    question: bytes = b""

    @classmethod
    def of(cls, name: str, message: Message, question: bytes = b"") -> "Answer":
        return cls(name, message.tree, list(map(bytes, message.buffers)), question)

    def message(self) -> Message:
        return Message(self.tree, list(self.buffers))


class Trace(Struct, array_like=True):
    """How a check went with the reference, or a known mistake, in the student's place."""

    passed: bool
    message: str
    seconds: float
    answers: list[Answer]
    unused: object = None
    """Handouts store these fields by position, and released ones have a list here."""
    compared_attributes: list[str] = []
    overran: bool = False
    """The check's own code, or the reference, did not finish."""
    reply_bytes: int = 0
    input_free_names: list[str] = []
    """Names that returned data without being given any input, such as variables."""
    objects_from: list[str] | None = None
    """See `Log.objects_from`."""
    unconfirmed: str = ""
    """For a notebook's test: why it cannot run from outside."""
    changed: list[str] = []
    waits: float = 0.0

    @property
    def tasks(self) -> list[str]:
        return [answer.name.partition(".")[0] for answer in self.answers]


class CheckKey(Struct):
    answers: list[Answer] = []
    """The answers to the check's calls of `reference`, in order."""
    baseline: Trace | None = None
    mistakes: dict[int, Trace] = {}


class Step(Struct, array_like=True):
    """A message from the judge, and the digest of the one that the reference sent back."""

    tree: bytes
    buffers: list[bytes]
    reply: bytes


class OrdinaryTest(Struct, omit_defaults=True):
    """A test that a worker runs, and how it goes with the reference."""

    found: Collected
    hidden: bool
    status: str = "passed"
    message: str = ""
    seconds: float = 0.0
    waits: float = 0.0
    """The time on the clock, which for a test that sleeps is more than its CPU time."""
    changed: list[str] = []
    outside: Outcome | None = None
    """How it went in the judge, if it passed there. Only then can a student's pass be confirmed."""
    why_not_outside: str = ""
    outside_seconds: float = 0.0
    stops_judge: bool = False
    steps: list[Step] | None = None
    """Its conversation with the reference. See `ordinary.replaying`."""
    is_self_contained: bool = False
    """No later test relies on what this one, or a fixture that it sets up, got from the student."""


class SuiteKey(Struct, omit_defaults=True):
    """An exercise's public or hidden ordinary tests, in the order in which they run."""

    tests: list[OrdinaryTest] = []
    doctests: list[Doctest] = []
    groups: list[list[str]] = []
    """For each of `Suite.groups`: the keys of its tests."""
    commands: list[OrdinaryTest] = []
    """One for each of `Suite.commands`."""
    seconds: float = 0.0
    """The CPU time for collecting them."""
    steps: list[Step] | None = None
    """The conversation while the judge collects the tests."""
    follows_public: bool = False
    """These hidden tests run after the public ones, in the same worker."""
    stores: list[str] = []
    """The provided files that a run of these tests changes."""
    inputs: list[str] = []
    """The tests' data that the reference opens by a name of its own making."""
    shares_files: bool = False
    written: list[str] | None = None
    """The files that the reference writes, once that is known."""

    @property
    def is_sound(self) -> bool:
        return all(t.status not in ("failed", "stopped") for t in (*self.tests, *self.commands))


class Recording(Struct):
    format: int = FORMAT
    mistakes: list[Mistake] = []
    checks: dict[str, CheckKey] = {}
    hidden_points: float = 0.0
    stand_in_data: bool = False
    pace: list[float] = []
    """Seconds that `machine_speed.measure` took where this was recorded."""
    points: dict[str, float] = {}
    """Each check's points, if the exercise scales them to a total."""
    top_level_seconds: float | None = None
    top_level_is_work: bool = False
    stub_digests: dict[str, str] = {}
    """See `untouched.stub_digests`."""
    suites: dict[str, SuiteKey] = {}
    """Under `public` and `hidden`."""


def read_recording(exercise: Exercise) -> Recording:
    try:
        recording = msgspec.msgpack.decode(exercise.recording.read_bytes(), type=Recording)
    except (OSError, msgspec.DecodeError):
        recording = None
    if recording is None or recording.format > FORMAT:
        raise GraderError(
            f"{exercise.recording} is missing, damaged or for another version of the grader. "
            "Restore it from the handout, and run `pip install .` there."
        )
    return recording

"""The one result model that every renderer reads.

Strings that came from a submission have been through `grader.text.plain`, but are not escaped.
"""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from grader.course.work import SourceFile

SCHEMA = 1
REJECTED = (
    "The staff looked at your code and did not accept this pass: "
    "the right answer could not be confirmed from outside your code."
)
"""The message of a check whose unconfirmed pass the staff rejected."""


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_STARTED = "not_started"
    ERROR = "error"
    TIMED_OUT = "timed_out"
    OUT_OF_MEMORY = "out_of_memory"
    BLOCKED = "blocked"
    NOT_GRADED = "not_graded"


class Location(Struct, frozen=True):
    module: str
    """A key of `ExerciseResult.sources`."""
    line: int


class Measurement(Struct, frozen=True):
    """An accuracy (a fraction) or a CPU time (seconds), beside its thresholds."""

    name: str
    value: float
    unit: str
    """`fraction`, where thresholds are minima, or `seconds`, where the one threshold is a limit."""
    thresholds: tuple[float, ...]
    leaderboard: bool = False
    credits: tuple[float, ...] = ()
    """The share of the points that each threshold earns."""


class Grid(Struct, frozen=True):
    """A window on a vector or matrix, around its worst entry."""

    returned: list[list[str]]
    expected: list[list[str]]
    wrong: list[list[bool]]
    first_row: int
    first_column: int
    shape: tuple[int, ...]
    """Of the whole array. A vector is shown as one row."""


class Evidence(Struct, frozen=True, omit_defaults=True):
    """What a failure looked like. For a hidden check, any of it could give its inputs away."""

    call: str = ""
    """`pairwise_l2(A, B)`, or a whole program's command line."""
    inputs: list[tuple[str, str]] = []
    """Each argument's name and value."""
    expected: str = ""
    returned: str = ""
    compared: str = ""
    """Which part of the answer `expected` and `returned` are, if they are not all of it."""
    grid: Grid | None = None
    operands: list[tuple[str, str]] = []
    """For an exception: each name on its line, with that value's type and shape."""
    traceback: str = ""
    output: str = ""
    diff: str = ""
    """How two texts differ, line by line, with spaces and line ends made visible."""
    steps: list[tuple[int, str, str]] = []
    """Each line that ran in the call, in order: its number, its code, and what it changed."""
    warnings: list[str] = []
    """What the student's code was warned of, such as `line 4: RuntimeWarning: overflow`."""

    @property
    def is_of_program(self) -> bool:
        """Whether `call` is a command line. In a call, a bracket follows the first name."""
        return bool(self.call) and "(" not in self.call.partition(" ")[0]


class Panel(Struct, frozen=True):
    label: str
    svg: str
    """Markup made by `grader.pictures`, safe to put in a page as it is."""
    note: str = ""
    """Why it could not be drawn, or what its marks mean."""


class Picture(Struct, frozen=True):
    title: str
    panels: list[Panel]


class NamedMistake(Struct, frozen=True):
    id: str
    hint: str


class CheckResult(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    task: str
    """The function or class that the check is about."""
    hidden: bool
    status: Status
    score: float | None
    max_score: float
    message: str = ""
    mistake: str | None = None
    hint: str | None = None
    cause: str = ""
    """For a hint from a general rule: equal for checks that fail for the same reason."""
    replaced_hint: str | None = None
    """For staff: the general hint that a staff hint stands in for."""
    location: Location | None = None
    measurements: list[Measurement] = []
    evidence: Evidence | None = None
    pictures: list[Picture] = []
    more_mistakes: list[NamedMistake] = []
    """Mistakes that the same answer shows beside `mistake`."""
    mended: list[str] = []
    """Earlier tasks that fail their own checks, and were replaced by the reference in this one."""
    mend_first: list[str] = []
    """Earlier tasks that this one calls, that fail their own checks, and that were not replaced."""
    practice: Evidence | None = None
    """For a hidden check: the same failure on a throwaway input, which the student may see."""
    bonus: bool = False
    """Its score counts, but its `max_score` is in no total."""
    broken_rule: str = ""
    """The ban or required call that failed this check, worded so as to reveal no input."""
    signature: str = ""
    """For staff: equal for submissions that fail this check in the same way."""
    unconfirmed: str = ""
    """For staff: the check passed beside the student's code, but this happened from outside."""
    unconfirmed_credit: float = 1.0
    """The share of `max_score` that it earns if staff accept it."""
    ordinary: bool = False
    """It is an ordinary test, which students run with pytest."""

    @property
    def is_unconfirmed(self) -> bool:
        """Whether it waits for staff to accept or reject its pass."""
        return self.status is Status.NOT_GRADED and bool(self.unconfirmed)

    @property
    def is_skipped(self) -> bool:
        """Whether the course skips this test or expects it to fail, as its message then says."""
        return self.status is Status.PASSED and not self.max_score and bool(self.message)


class Note(Struct, frozen=True):
    """Something about a file that costs no points in itself, such as a failing top-level line."""

    message: str
    location: Location | None = None


class Adjustment(Struct, frozen=True):
    """A change that policy made to the automatic score."""

    kind: str
    """`late`, `override`, or `adjust` for points that staff added or took away."""
    reason: str
    before: float | None
    after: float | None
    exercise: str | None = None
    assignment: str | None = None
    covers: list[str] = []
    """The exercises that it applies to."""
    percent_off: float = 0
    """For `late`."""
    points: float = 0
    """For `adjust`: as staff gave them, even if the score could not fall that far."""


class Lateness(Struct, frozen=True):
    assignment: str
    days: int
    """Days begun since the student's own deadline and the grace time."""
    percent_off: float


class Comment(Struct, frozen=True):
    text: str
    exercise: str | None = None


class RubricItem(Struct, frozen=True):
    text: str
    points: float
    """Negative for a deduction."""


class Remark(Struct, frozen=True):
    """A marker's comment, perhaps on a line of the student's code."""

    text: str
    location: Location | None = None


class ManualResult(Struct, frozen=True, kw_only=True):
    """An item that a person marks, or `task:NAME`: partial credit for that task's failing code."""

    name: str
    title: str
    score: float | None
    """None until it is marked."""
    max_score: float
    rubric: list[RubricItem] = []
    comments: list[Remark] = []


class ExerciseResult(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    score: float | None
    max_score: float
    checks: list[CheckResult]
    manual: list[ManualResult] = []
    """Added by policy, with their points: an automatic result has none."""
    notes: list[Note] = []
    sources: dict[str, SourceFile] = {}
    """The student's modules that this exercise loaded."""
    hidden_points_not_run: float = 0
    """What hidden checks are worth when only public ones are shown. Not part of `max_score`."""
    flags: list[str] = []
    """For staff: why a person should look at this."""
    sandboxed: bool = True
    stand_in_data: bool = False
    """Generated data took the place of a data set."""
    versions: dict[str, str] = {}
    """The versions of Python, the grader and the allowed packages that this was graded with."""
    outdated: bool = False
    """It was kept from an earlier run, and the course has changed since."""
    files_read: list[str] = []
    """For staff: what the checks read outside the exercise's folders, relative to the course."""

    def where(self, at: Location | None) -> str:
        """`knn.py, line 12`, or "" if `at` is in none of the sources."""
        return self.sources[at.module].where(at.line) if at and at.module in self.sources else ""

    @property
    def is_started(self) -> bool:
        return any(check.status is not Status.NOT_STARTED for check in self.checks)

    @property
    def own_sources(self) -> list[SourceFile]:
        """The main file, or all files of an exercise that has none."""
        main = self.sources.get(self.name)
        return [main] if main else list(self.sources.values())

    def with_checks(self, checks: list[CheckResult]) -> "ExerciseResult":
        """A copy with these checks, and with the score and the maximum that they add up to."""
        score = total(check.score for check in checks)
        most = round(sum(check.max_score for check in checks if not check.bonus), 6)
        return replace(self, checks=checks, score=score, max_score=most)


class Identity(Struct, frozen=True, omit_defaults=True):
    """What an LMS download or the roster says about a student."""

    name: str | None = None
    email: str | None = None
    ids: dict[str, str] = {}
    """Further ids by kind: `canvas`, `moodle`, `sis`, `username`, `lti`."""


class Result(Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    student: str
    course: str = ""
    """The course's title."""
    identity: Identity = Identity()
    submitted_at: datetime | None = None
    """Without a zone, the time is in the course's zone."""
    received_at: datetime | None = None
    """The LMS's own time, where staff have corrected it."""
    timestamps: dict[str, str] = {}
    """The text of nbgrader's time of submission, by folder, such as `ps1/`."""
    due: datetime | None = None
    """This student's deadline."""
    extended: bool = False
    """`due` is an extension."""
    grace_minutes: float = 0
    """For how long after `due` work still counts as on time."""
    lateness: list[Lateness] = []
    has_late_penalty: bool = False
    """The course takes points off for late work here, whether or not this work is late."""
    lms_attempt: str = ""
    """Which of the LMS's attempts was graded."""
    excused: list[str] = []
    """The assignments that are left out of this student's total for the term."""
    excused_exercises: list[str] = []
    """The exercises of those assignments that are in this result."""
    sections: list[str] = []
    """From the roster."""
    absent: bool = False
    """Nothing was handed in."""
    group: list[str] = []
    """The names of all who share this submission, if there are several."""
    score: float | None
    """The final score, after `adjustments`."""
    max_score: float
    exercises: list[ExerciseResult]
    notes: list[str] = []
    adjustments: list[Adjustment] = []
    comments: list[Comment] = []
    flags: list[str] = []
    """For staff: why a person should look at this."""
    sandboxed: bool = True
    stand_in_data: bool = False
    hidden_published: bool = False
    provisional: bool = False
    """Staff have not published yet, so part of the result is left out."""

    @property
    def is_excused(self) -> bool:
        """Whether the student is excused from all of it."""
        return bool(self.exercises) and len(self.excused_exercises) == len(self.exercises)

    def limited_to(self, names: Collection[str]) -> "Result":
        """An automatic result with only these exercises, and with the totals of those."""
        kept = [exercise for exercise in self.exercises if exercise.name in names]
        if len(kept) == len(self.exercises):
            return self
        totals = summed(self.student, self.course, kept)
        return replace(self, exercises=kept, score=totals.score, max_score=totals.max_score)


def is_open(due: datetime | None, grace_minutes: float = 0) -> bool:
    return due is not None and due > datetime.now(UTC) - timedelta(minutes=grace_minutes)


def share_of(points: float, credit: float) -> float:
    """Full credit is not rounded, so that three thirds add up to one."""
    return points if credit == 1 else round(points * credit, 6)


def total(scores: Iterable[float | None]) -> float | None:
    """The sum, or None if any part was not graded."""
    known = []
    for score in scores:
        if score is None:
            return None
        known.append(score)
    return round(sum(known), 6)


def summed(student: str, course: str, exercises: list[ExerciseResult]) -> Result:
    return Result(
        student=student,
        course=course,
        score=total(exercise.score for exercise in exercises),
        max_score=round(sum(exercise.max_score for exercise in exercises), 6),
        exercises=exercises,
        sandboxed=all(exercise.sandboxed for exercise in exercises),
        stand_in_data=any(exercise.stand_in_data for exercise in exercises),
    )


def exercise_result(
    name: str, title: str, checks: list[CheckResult], **more: Any
) -> ExerciseResult:
    blank = ExerciseResult(name=name, title=title, score=0, max_score=0, checks=[], **more)
    return blank.with_checks(checks)

"""What happened in one run of a check. Verdicts, diagnosis and feedback read nothing else."""

import gc
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from grader.checks.failure import NOTHING
from grader.overruns import Overrun
from grader.results.model import Evidence, Measurement
from grader.sandbox.protocol import Loaded, Operation
from grader.sandbox.trusted.replies import Reply

_KEPT_BYTES = 8 << 20


@dataclass(slots=True, eq=False)
class Call:
    name: str
    """The name for reports, such as `pairwise_l2` or `KNNClassifier.fit`."""
    operation: Operation
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    reply: Reply
    owner: Any = None
    """The proxy whose method or attribute this is."""
    command: str = ""
    """For a whole program: its command line."""

    @property
    def task(self) -> str:
        return self.name.partition(".")[0]


@dataclass(eq=False)
class Log:
    loaded: Loaded
    """What the student's worker said about the code that it loaded."""
    limit: float
    """CPU seconds for all of the student's calls together."""

    # What the student's code did.
    calls: list[Call] = field(default_factory=list)
    seconds: float = 0.0
    reply_bytes: int = 0
    interrupted: Call | None = None
    """The call that ended the check, by raising or by giving no answer."""
    raised: list[tuple[BaseException, Call]] = field(default_factory=list)
    """The student's exceptions, as they were raised again in the check."""

    # What the check did.
    task: str = ""
    """The first name that the check used."""
    checkpoint: str = ""
    """How far a notebook had run."""
    has_asked: bool = False
    error: BaseException | None = None
    compared: tuple[Any, Any] | None = None
    """The two sides of a plain `assert` on `==` that failed."""
    has_read_files: bool = False
    has_folder: bool = False
    stand_in_data: bool = False

    # Where the check trusted the student's objects. `grading.blame` decides if that stands.
    objects_from: set[str] = field(default_factory=set)
    """The calls and attributes that gave an object, and not plain data."""
    object_uses: set[str] = field(default_factory=set)
    """Those of them whose object's own methods or operators the check then relied on."""
    is_refused: bool = False
    """The check stopped since only the object's own code could have decided it."""
    unconfirmed: str = ""
    """A notebook's test passed in the worker, but failed like this from outside."""
    replaced: str = ""
    """What then shows that the student replaced something that the test relies on."""
    changed: set[str] = field(default_factory=set)
    """See `suites.tampering`."""
    forgery: str = ""
    """What shows that an object claims to equal anything."""
    compared_attributes: set[str] = field(default_factory=set)
    """The attributes of the objects that `==` compared with each other, as `Class.name`."""
    assumed_equal: list[tuple[Any, Any]] = field(default_factory=list)
    """States of objects that differ, though their own `==` calls them equal, and also equal to a
    copy whose contents have all been changed."""

    # What the check told the report.
    evidence: Evidence | None = None
    """For an ordinary test, whose calls are not seen one by one."""
    measurements: list[Measurement] = field(default_factory=list)
    pictures: list[tuple[str, Mapping[str, Any]]] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    suspected: Sequence[str] = ()
    last_resort: Sequence[str] = ()
    """Suspected mistakes that are named only if nothing else is."""

    @property
    def changing_call(self) -> Call | None:
        """The first call that changed an argument which it had to leave alone."""
        return next((call for call in self.calls if call.reply.changed), None)

    @property
    def failing_call(self) -> Call | None:
        """The call that a report should show for a failure."""
        if self.interrupted or not self.calls:
            return self.interrupted
        if self.error is None:
            return self.changing_call
        returned = getattr(self.error, "returned", self.compared[0] if self.compared else NOTHING)
        giving = (call for call in reversed(self.calls) if call.reply.value is returned)
        # Prefer the last real call, since an attribute is often read last only for a picture.
        calls = (call for call in reversed(self.calls) if call.operation is Operation.CALL)
        found = next(giving, None)
        is_telling = found and (found.operation is not Operation.APPLY or found.owner is None)
        return found if is_telling else next(calls, self.calls[-1])

    def definition(self, name: str) -> tuple[str, int, list[str]]:
        """The module, line and parameters of one of the student's functions or classes."""
        return self.loaded.definitions.get(name, ("", 0, []))

    def parameter_names(self, call: Call) -> list[str]:
        _, _, names = self.definition(call.name)
        count = len(call.args)
        return [names[at] if at < len(names) else f"argument {at + 1}" for at in range(count)]

    def adopt_trust(self, outside: "Log") -> None:
        """Take from a test's run from outside what it relied on, and the bans that it saw."""
        for name in (
            "objects_from",
            "object_uses",
            "compared_attributes",
            "assumed_equal",
            "forgery",
        ):
            setattr(self, name, getattr(outside, name))
        for call in self.calls:
            call.reply.uses = ()
        self.calls[:0] = [call for call in outside.calls if call.reply.uses]

    def forget_evidence(self) -> None:
        self.calls, self.interrupted, self.pictures, self.evidence = [], None, [], None

    def free_large_results(self, *, arguments: bool = False) -> None:
        """Free large results, since logs stay in memory until the exercise is graded."""
        messages = [call.reply.message for call in self.calls if call.reply.message]
        if sum(7 * len(message.tree) + message.size for message in messages) > _KEPT_BYTES:
            for call in self.calls:
                call.reply.value, call.reply.message, call.reply.changes = NOTHING, None, {}
                if arguments:
                    call.args, call.kwargs = (), {}
            if self.error and not isinstance(self.error, Overrun):
                self.error, self.pictures = AssertionError(), []
            self.compared = None
            gc.collect()

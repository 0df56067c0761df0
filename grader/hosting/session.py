"""Grades one submission against a platform's clock, with a whole result to show at every moment.

Each exercise has a process of its own, so one that crashes or overruns costs the others nothing,
and its memory is free again for the next.
"""

import contextlib
import multiprocessing
import re
import resource
import time
import traceback
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from grader.course import Course
from grader.errors import GraderError
from grader.grading import Confinement, Grader, Options
from grader.hosting.settings import Settings
from grader.results.model import CheckResult, ExerciseResult, Note, Result, Status, summed, total
from grader.source import Work

_UNFINISHED = "The grader stopped before it finished this, through no fault of yours."
_OUT_OF_TIME = "The platform's time ran out before this was graded."
_OUT_OF_MEMORY = "The platform has less memory than this exercise allows, and it ran out."
# Wall seconds kept for a later exercise, for each CPU second that its reference took.
_RESERVE = 6
_KILL_COUNTERS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float
    """The grading process's peak and its worker's, added up."""


class Session:
    def __init__(
        self,
        course: Course,
        settings: Settings,
        confinement: Confinement,
        secrets: Sequence[Path] = (),
    ) -> None:
        self._settings = settings
        options = Options(
            confinement=confinement,
            stand_in_data=settings.stand_in_data,
            secrets=tuple(map(str, secrets)),
        )
        self.grader = Grader(course, course.select(settings.exercises), options)
        self.costs: dict[str, Cost] = {}

    def close(self) -> None:
        self.grader.close()

    def grade(self, work: Work, deadline: float) -> Iterator[Result]:
        """Ever more complete results. `deadline` is a time of `time.monotonic`."""
        names = [exercise.name for exercise in self.grader.exercises]
        found = {name: self._completed(name, None, _UNFINISHED) for name in names}

        def so_far() -> Result:
            whole = summed("", self.grader.course.title, list(found.values()))
            return replace(whole, notes=work.notes)

        yield so_far()
        for at, name in enumerate(names):
            left, later = deadline - time.monotonic(), names[at + 1 :]
            reserved = _RESERVE * sum(self._settings.cpu_seconds.get(other, 10) for other in later)
            share = max(left - reserved, left / (1 + len(later)))
            for graded in self._supervise(work, name, time.monotonic() + share):
                found[name] = graded
                yield so_far()

    def _supervise(self, work: Work, name: str, deadline: float) -> Iterator[ExerciseResult]:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe(duplex=False)
        process = context.Process(target=self._grade_here, args=(work, name, theirs))
        with theirs:
            process.start()
        latest: ExerciseResult | None = None
        try:
            while ours.poll(max(0, min(deadline - time.monotonic(), 86_400))):
                match ours.recv():
                    case ExerciseResult() as part:
                        latest = part
                        yield self._completed(name, latest, _UNFINISHED)
                    case Cost() as cost:
                        self.costs[name] = cost
                        return
                    case str() as fault:
                        yield self._completed(name, latest, _UNFINISHED, fault)
                        return
            yield self._completed(name, latest, _OUT_OF_TIME, "Raise the platform's time limit.")
        except (EOFError, OSError):
            fault = "The grading process died. If memory ran out, raise the platform's limit."
            yield self._completed(name, latest, _UNFINISHED, fault)
        finally:
            process.kill()
            process.join()
            ours.close()

    def _grade_here(self, work: Work, name: str, parent: Connection) -> None:
        every = self.grader.checks(name)
        cheap = [check for check in every if check.is_cheap]
        # The quick checks go ahead, so that their feedback is there if the slow ones never end.
        has_both = name in work.modules and 0 < len(cheap) < len(every)
        try:
            with self.grader:
                for only in [cheap, None] if has_both else [None]:
                    kills = _memory_kills()
                    result = self.grader.grade(work, name, only)
                    parent.send(
                        without_memory_verdicts(result) if _memory_kills() > kills else result
                    )
            used = [
                resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
            ]
            seconds = sum(usage.ru_utime + usage.ru_stime for usage in used)
            parent.send(Cost(seconds, sum(usage.ru_maxrss for usage in used) / 1024))
        except GraderError as error:
            parent.send(str(error))
        except Exception:
            parent.send(traceback.format_exc(-3))

    def _completed(
        self, name: str, part: ExerciseResult | None, reason: str, *flags: str
    ) -> ExerciseResult:
        """The exercise with every one of its checks; those that `part` lacks are not graded."""
        every = self.grader.checks(name)
        if part and len(part.checks) == len(every):
            return part
        done = {(check.id, check.hidden): check for check in (part.checks if part else ())}
        checks = [
            done.get((check.id, check.hidden))
            or CheckResult(
                id=check.id,
                title=check.title,
                task="",
                hidden=check.hidden,
                status=Status.NOT_GRADED,
                score=None,
                max_score=check.points,
                message=reason,
            )
            for check in every
        ]
        title = self.grader.course.exercises[name].title
        part = part or ExerciseResult(name=name, title=title, score=None, max_score=0, checks=[])
        return replace(
            part,
            score=None,
            max_score=round(sum(check.max_score for check in checks), 6),
            checks=checks,
            notes=[*part.notes, Note(reason)],
            flags=[*part.flags, *flags],
        )


def without_memory_verdicts(result: ExerciseResult) -> ExerciseResult:
    """For when the container's limit ended a worker that was still within the exercise's."""
    checks = [
        replace(check, status=Status.NOT_GRADED, score=None, message=_OUT_OF_MEMORY)
        if check.status is Status.OUT_OF_MEMORY
        else check
        for check in result.checks
    ]
    flag = "The container ran out of memory. Raise the platform's limit, or lower memory_mb."
    score = total(check.score for check in checks)
    return replace(result, checks=checks, score=score, flags=[*result.flags, flag])


def _memory_kills() -> int:
    """How many processes the kernel has ended for taking this container past its limit."""
    for path in _KILL_COUNTERS:
        with contextlib.suppress(OSError):
            if found := re.search(rb"(?m)^oom_kill (\d+)", Path(path).read_bytes()):
                return int(found[1])
    return 0

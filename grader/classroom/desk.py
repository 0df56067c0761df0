"""What happens to one submission around its grading: is it needed, and where does it go."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import msgspec
from msgspec.structs import replace

from grader.classroom import fingerprints
from grader.course import Course
from grader.files import write_whole
from grader.policy import Policy, Recipient
from grader.report.overview import Overview, overview
from grader.results.folder import Damaged, Record, ResultsFolder
from grader.results.model import ExerciseResult, Identity, Result, Status, for_student, summed
from grader.source import Work
from grader.submissions import Submission, Wanted


@dataclass
class Case:
    """One submission's place in a run."""

    id: str
    submission: Submission | None = None
    """None if the student is absent, or only an earlier result is left."""
    identity: Identity = field(default_factory=Identity)
    members: tuple[Identity, ...] = ()
    submitted_at: datetime | None = None
    late: bool = False
    absent: bool = False
    chosen: bool = True
    """False for the others when `--student` picks some."""
    recipients: Sequence[Recipient] = ()


@dataclass
class Opened:
    case: Case
    record: Record | None
    work: Work | None
    stale: dict[str, str]
    """The exercises to grade, each with its new fingerprint."""


class Filed(msgspec.Struct):
    overviews: list[Overview]
    moved: list[tuple[str, float | None, float | None]]
    was_graded: bool
    is_complete: bool
    is_absent: bool


@dataclass
class Desk:
    course: Course
    folder: ResultsFolder
    policy: Policy
    wanted: Wanted
    setups: Mapping[str, str]
    """A digest for each exercise that results in this folder cover."""
    selected: Sequence[str]
    looks: str
    """A digest of what the files' appearance depends on."""
    publish_hidden: bool
    force: bool

    def record(self, submission: str) -> Record | None:
        # A power cut can leave a damaged record; grading again restores it.
        with contextlib.suppress(Damaged):
            return self.folder.record(submission)
        return None

    def open(self, case: Case) -> Opened:
        record = self.record(case.id)
        if record and record.absent != case.absent:
            record.fingerprints.clear()
            record.automatic = replace(record.automatic, exercises=[])
        if not case.chosen or not (case.submission or case.absent):
            return Opened(case, record, None, {})
        work = case.submission.read(self.wanted) if case.submission else self._nothing(case)
        known = record.fingerprints if record else {}
        covered = {exercise.name for exercise in record.automatic.exercises} if record else set()
        stale = {
            name: fingerprint
            for name, fingerprint in fingerprints.of_work(work, dict(self.setups)).items()
            if name not in covered
            or (name in self.selected and (self.force or known.get(name) != fingerprint))
        }
        return Opened(case, record, work, stale)

    def file(self, opened: Opened, graded: Sequence[ExerciseResult]) -> Filed:
        case = opened.case
        record = self._updated(opened, graded)
        files_changed = self._keep_files(opened, record)
        basis = dict(record.override_basis)
        handed_in = None if case.absent else case
        counted = self._counted(record.automatic)
        finals = [
            self.policy.apply(counted, recipient, handed_in, record.override_basis)
            for recipient in case.recipients
        ]
        if case.chosen:
            record.hidden_published = self.publish_hidden
        made_from = (self.looks, record.hidden_published, finals)
        written = fingerprints.digest(msgspec.json.encode(made_from))
        is_current = written == record.written and basis == record.override_basis
        overviews, moved = [], []
        for final in finals:
            for_staff = _has_more_for_staff(final)
            if not (is_current and self._is_on_disk(final.student, for_staff)):
                self._write(final, for_staff, record.hidden_published)
            overviews.append(overview(final, for_staff))
            if record.scores.get(final.student, final.score) != final.score:
                moved.append((final.student, record.scores[final.student], final.score))
        if graded or files_changed or not is_current:
            # Written last: after a crash, the next run finds the older record and does this again.
            record.written = written
            record.scores = {final.student: final.score for final in finals}
            write_whole(self.folder.record_path(case.id), msgspec.json.encode(record))
        is_complete = all(final.score is not None for final in finals)
        was_graded = not case.absent and any(
            exercise.sources or exercise.score is not None for exercise in graded
        )
        return Filed(overviews, moved, was_graded, is_complete, case.absent)

    def _keep_files(self, opened: Opened, record: Record) -> bool:
        """Returns whether the record's list of files has changed."""
        if not (opened.work and opened.case.submission):
            return False
        before = record.files, record.files_not_kept
        record.files, record.files_not_kept = {}, {}
        for path, content in opened.case.submission.inspect(self.wanted).files():
            if isinstance(content, bytes):
                record.files[path] = self.folder.store(path, content)
            else:
                record.files_not_kept[path] = str(content)
        return before != (record.files, record.files_not_kept)

    def _counted(self, automatic: Result) -> Result:
        """An exercise that is no longer covered stays on record, but out of the total."""
        kept = [item for item in automatic.exercises if item.name in self.setups]
        if len(kept) == len(automatic.exercises):
            return automatic
        totals = summed(automatic.student, automatic.course, kept)
        return replace(automatic, exercises=kept, score=totals.score, max_score=totals.max_score)

    def _nothing(self, case: Case) -> Work:
        if any(recipient.flags for recipient in case.recipients):
            reason = "Staff have yet to see whether one of the submissions is yours."
            return Work(unclear=dict.fromkeys(self.setups, reason))
        return Work(missing=dict.fromkeys(self.setups, "Nothing was handed in."))

    def _updated(self, opened: Opened, graded: Sequence[ExerciseResult]) -> Record:
        case, earlier = opened.case, opened.record
        found = {
            item.name: item for item in (*(earlier.automatic.exercises if earlier else ()), *graded)
        }
        in_order = [found.pop(name) for name in self.course.exercises if name in found]
        notes = opened.work.notes if opened.work else earlier.automatic.notes if earlier else []
        automatic = replace(
            summed(case.id, self.course.title, [*in_order, *found.values()]),
            identity=case.identity,
            submitted_at=case.submitted_at,
            notes=notes,
        )
        record = replace(
            earlier or Record(automatic=automatic),
            automatic=automatic,
            members=case.members,
            late=case.late,
            absent=case.absent,
        )
        for exercise in graded:
            # What could not be graded is tried again on every run.
            is_settled = exercise.score is not None
            record.fingerprints[exercise.name] = opened.stale[exercise.name] if is_settled else ""
        return record

    def _is_on_disk(self, student: str, for_staff: bool) -> bool:
        paths = [self.folder.result_path(student), self.folder.report_path(student)]
        paths += [self.folder.staff_report_path(student)] * for_staff
        return all(path.exists() for path in paths)

    def _write(self, final: Result, for_staff: bool, publish_hidden: bool) -> None:
        from grader.report.page import render_report

        shown = for_student(final, publish_hidden=publish_hidden)
        write_whole(self.folder.report_path(final.student), render_report(shown, self.course.root))
        write_whole(self.folder.result_path(final.student), result_json(shown))
        staff_report = self.folder.staff_report_path(final.student)
        if for_staff:
            write_whole(staff_report, render_report(final, self.course.root, staff=True))
        else:
            staff_report.unlink(missing_ok=True)


def result_json(shown: Result) -> bytes:
    """The pictures are left to the report."""
    exercises = [
        replace(
            exercise, checks=[replace(c, pictures=[]) if c.pictures else c for c in exercise.checks]
        )
        for exercise in shown.exercises
    ]
    return msgspec.json.format(msgspec.json.encode(replace(shown, exercises=exercises)), indent=1)


def _has_more_for_staff(final: Result) -> bool:
    return bool(final.flags) or any(
        exercise.flags
        or any(
            check.hidden and check.status not in (Status.PASSED, Status.NOT_STARTED)
            for check in exercise.checks
        )
        for exercise in final.exercises
    )

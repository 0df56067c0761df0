"""Applies policy to a submission's record, and writes its students' reports.

A record is written after the files that are made from it, so it never claims more than is on disk.
`Saver.save` needs only its own job, and writes no file that is already up to date.
"""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property

import msgspec
from msgspec.structs import replace

from grader.classroom.jobs import Job
from grader.classroom.policy import Policy
from grader.classroom.submissions.names import listed
from grader.course import Course
from grader.files import write_whole
from grader.grading import fingerprints
from grader.grading.stamps import stamp_trees
from grader.results.folder import RECORD_SCHEMA, Contents, Record, ResultsFolder
from grader.results.model import CheckResult, Result
from grader.results.report.overview import Overview, overview
from grader.results.withholding import before_publishing, for_student

_TOO_EARLY = " The class can still hand in, so do not give the reports out yet."
WITHHELD = (
    'Students\' reports give provisional scores, since course.toml has feedback = "{}". '
    "`export` and `push` send those only before the deadline. Add --publish for the final ones."
)
Move = tuple[str, float | None, float | None]
"""A student whose final score changed, with the old and the new one."""


class Saved(msgspec.Struct, gc=False):
    """The summary of one job, once it is saved."""

    overviews: list[Overview]
    moved: list[Move]
    was_graded: bool
    is_outdated: bool


@dataclass
class Summary:
    """A summary of a run, small enough to keep in memory for a whole class."""

    saved: list[Saved] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """For staff."""

    @property
    def students(self) -> list[Overview]:
        everyone = (one for saved in self.saved for one in saved.overviews)
        return sorted(everyone, key=lambda one: one.student)

    @property
    def is_complete(self) -> bool:
        """Whether no result is `not_graded`. Answers may still be waiting for a marker."""
        return not any(one.not_graded for saved in self.saved for one in saved.overviews)


@dataclass
class Saver:
    course: Course
    folder: ResultsFolder
    policy: Policy
    covered: Sequence[str]
    publish_hidden: bool | None = None
    """None keeps each report's hidden checks published or hidden, as they are now."""
    force: bool = False
    has_class_sheets: bool = False
    """Whether the download came with times or deadlines, which are then kept in the records."""
    feedback: str | None = None
    """What students' files show, if staff have yet to publish."""

    def save(
        self, job: Job, record: Record, stored: Record | None, *, was_graded: bool = False
    ) -> Saved:
        """Apply policy and write the files that changed. `stored` is the record on disk."""
        record = replace(record, override_basis=dict(record.override_basis))
        finals = self.apply_policy(job, record)
        if job.selected and self.publish_hidden is not None:
            record.hidden_published = self.publish_hidden
        self._write_if_changed(finals, record, force=self.force and job.selected)
        moved = moves(record, finals)
        record.scores = {final.student: final.score for final in finals}
        if record.schema < RECORD_SCHEMA:
            record.automatic = replace(record.automatic, submitted_at=job.submission.submitted_at)
            record.schema = RECORD_SCHEMA
        if job.in_download:
            first = finals[0] if finals and self.has_class_sheets else None
            record.listed_at = (first.received_at or first.submitted_at) if first else None
            record.listed_due = first.due if first and first.extended else None
        if record != stored:
            # Written last: after a crash, the next run finds the older record and does this again.
            self.folder.save_record(job.id, record)
        is_outdated = any(one.outdated for final in finals for one in final.exercises)
        return Saved([overview(final) for final in finals], moved, was_graded, is_outdated)

    def apply_policy(self, job: Job, record: Record, *, read_answers: bool = True) -> list[Result]:
        """The final result of each student whom it counts for. Updates `override_basis`.

        Reading the answers changes no score. It flags those that changed after they were marked.
        """
        # An exercise that is no longer covered stays on record, but out of the total.
        automatic = record.automatic.limited_to(self.covered)
        files = self.folder.stored_files(record) if read_answers else None
        handed_in = None if job.absent else job.submission
        return [
            self.policy.apply(automatic, recipient, handed_in, record.override_basis, files)
            for recipient in job.recipients
        ]

    def write_class_pages(self, jobs: Sequence[Job], summary: Summary) -> None:
        from grader.results.report.dashboard import write_class_pages

        checks: dict[str, Sequence[CheckResult]] = {}
        for job in sorted(jobs, key=lambda job: not (job.selected and job.in_download)):
            if checks.keys() >= set(self.covered):
                break
            record = self.folder.record(job.id)
            for exercise in record.automatic.exercises if record else ():
                checks.setdefault(exercise.name, exercise.checks)
        write_class_pages(self.folder, self.course, summary.students, checks, summary.notes)

    def remove_superseded(self, jobs: Sequence[Job]) -> None:
        """Delete the records and student files that a change to the roster has made obsolete."""
        folder = self.folder
        # Only a student who was absent has a record and no job.
        for name in set(folder.recorded()) - {job.id for job in jobs}:
            folder.record_path(name).unlink()
        current = {one.id for job in jobs for one in job.recipients}
        for student in {path.name for path in folder.root.glob("students/*")} - current:
            with contextlib.suppress(OSError):
                for path in folder.student_files(student):
                    path.unlink(missing_ok=True)
                folder.report_path(student).parent.rmdir()

    @cached_property
    def _appearance(self) -> str:
        return fingerprints.of_code() + fingerprints.of_templates(self.course) + str(self.feedback)

    def _write_if_changed(self, finals: list[Result], record: Record, *, force: bool) -> None:
        shown = (record.hidden_published, record.files, record.files_not_kept, finals)
        content = fingerprints.digest(self._appearance, msgspec.msgpack.encode(shown))
        is_new = force or not record.written.startswith(content)
        students = [final.student for final in finals]
        if is_new or record.written != content + self.stamp_files(students):
            for final in finals:
                self._write(final, record)
            record.written = content + self.stamp_files(students)

    def stamp_files(self, students: Iterable[str]) -> str:
        """A stamp that changes when one of these students' files is edited or deleted."""
        files = self._resolved.student_files
        return stamp_trees(path for student in students for path in files(student))

    @cached_property
    def _resolved(self) -> ResultsFolder:
        """A stamp has the path, which must not depend on how the folder was named."""
        return ResultsFolder(self.folder.root.resolve())

    def _write(self, final: Result, record: Record) -> None:
        from grader.results.report.page import render_report

        folder, root, student = self.folder, self.course.root, final.student
        if self.feedback:
            shown = for_student(before_publishing(final, self.feedback))
        else:
            shown = for_student(final, publish_hidden=record.hidden_published)
        write_whole(folder.report_path(student), render_report(shown, root), private=True)
        write_whole(folder.result_path(student), result_json(shown), private=True)
        files, not_kept = folder.stored_files(record), record.files_not_kept
        page = render_report(final, root, staff=True, files=files, files_not_kept=not_kept)
        write_whole(folder.staff_report_path(student), page, private=True)


def moves(record: Record, finals: Sequence[Result]) -> list[Move]:
    return [
        (final.student, record.scores[final.student], final.score)
        for final in finals
        if record.scores.get(final.student, final.score) != final.score
    ]


def feedback_in(course: Course, covered: Sequence[str], contents: Contents) -> str | None:
    """The strictest `feedback` among the folder's assignments that are not published."""
    settings = {
        one.feedback
        for one in course.assignments
        if one.name not in contents.published and not set(one.exercises).isdisjoint(covered)
    }
    asked = (kind for kind in ("public", "scores") if kind in settings)
    return None if contents.is_served else next(asked, None)


def may_publish(
    policy: Policy, covered: Sequence[str], jobs: Sequence[Job], notes: list[str]
) -> bool:
    """Whether all extensions have ended. Until then, reports would leak the hidden checks."""
    now = datetime.now(UTC)
    still_open = policy.open_extensions(covered, now)
    graces = (one.assignment.grace_minutes for one in policy.deadlines_for(covered))
    since = now - timedelta(minutes=max(graces, default=0))
    dues = ((job.submission.id, job.submission.due) for job in jobs)
    still_open += [(student, due) for student, due in dues if due and due.astimezone() > since]
    if still_open:
        until = max((at for _, at in still_open), key=datetime.timestamp)
        notes.insert(
            0,
            "The hidden checks are NOT published, since an extension is still open for "
            f"{listed(sorted({who for who, _ in still_open}))}. Run this again after "
            f"{until:%Y-%m-%d %H:%M %Z}, or shorten the extension.",
        )
    else:
        ends = (one.last_moment for one in policy.deadlines_for(covered))
        too_early = _TOO_EARLY * any(at and at > now for at in ends)
        notes.insert(0, f"Students' reports now show the hidden checks in full.{too_early}")
    return not still_open


def result_json(shown: Result) -> bytes:
    """Encode the result without its pictures, which are only in the HTML report."""
    exercises = [
        replace(
            exercise, checks=[replace(c, pictures=[]) if c.pictures else c for c in exercise.checks]
        )
        for exercise in shown.exercises
    ]
    return msgspec.json.encode(replace(shown, exercises=exercises))

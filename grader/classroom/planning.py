"""Reads a submission, and finds which of its exercises must be graded.

A stored result is reused only if its inputs are unchanged. Each result has a fingerprint of the
course and of the student's work, and is graded again if that differs or if grading failed. Results
that this run may not grade are kept, and marked as outdated if the course has changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from grader.classroom.jobs import NOTHING_HANDED_IN, Job, restore_record
from grader.classroom.policy.entries import Choice, chosen_files
from grader.classroom.scope import is_for_other_assignments
from grader.classroom.submissions import Submission, Wanted
from grader.classroom.submissions.entries import DiskFile, Refused, tree_of
from grader.classroom.submissions.names import listed
from grader.classroom.submissions.submission import Reading
from grader.course import Course
from grader.course.work import Work
from grader.grading import fingerprints
from grader.grading.fingerprints import Fingerprints
from grader.results.folder import Damaged, Record, ResultsFolder
from grader.results.model import ExerciseResult, Result, Status, summed


@dataclass
class Plan:
    job: Job
    stored: Record | None
    """The record as it is on disk."""
    record: Record
    """The record, updated with the files that were handed in now."""
    work: Work
    to_grade: dict[str, str] = field(default_factory=dict)
    """The exercises to grade, each with a digest of the student's work on it."""


@dataclass
class Planner:
    course: Course
    folder: ResultsFolder
    choices: Sequence[Choice]
    wanted: Wanted
    fingerprints: Fingerprints
    covered: Sequence[str]
    """The exercises that count towards the totals in this folder."""
    selected: Sequence[str]
    """The covered exercises that this run may grade again."""
    force: bool = False
    from_stored_files: bool = False

    def plan(self, job: Job) -> Plan:
        return self._plan(job, self._stored_record(job))

    def plan_without_grading(self, job: Job) -> Plan | None:
        """The job's plan if nothing in it must be graded, else None."""
        stored = self._stored_record(job)
        # Where the record shows that grading is due, leave the reading to the job's own process.
        if stored is None:
            return None
        if job.selected and job.in_download:
            results = [one for one in stored.automatic.exercises if one.name in self.selected]
            if self.force or any(self._is_outdated(one, stored) for one in results):
                return None
        plan = self._plan(job, stored)
        return None if plan.to_grade else plan

    def with_results(self, plan: Plan, graded: Sequence[ExerciseResult]) -> Record:
        """The record once these results are in it."""
        submission, earlier = plan.job.submission, plan.record
        results = {
            one.name: replace(one, outdated=self._is_outdated(one, earlier))
            if one.name in self.covered
            else one
            for one in earlier.automatic.exercises
        }
        digests = dict(earlier.fingerprints)
        for result in graded:
            results[result.name] = result
            digests[result.name] = self._fingerprint(result, plan.to_grade[result.name])
        in_order = [results.pop(name) for name in self.course.exercises if name in results]
        automatic = replace(
            summed(submission.id, self.course.title, [*in_order, *results.values()]),
            identity=submission.identity,
            submitted_at=submission.submitted_at,
            lms_attempt=submission.lms_attempt,
            timestamps=submission.timestamps,
            flags=list(submission.flags),
            notes=plan.work.notes_on([one.name for one in in_order]),
        )
        return replace(
            earlier,
            automatic=automatic,
            fingerprints=digests,
            members=submission.members,
            late=submission.late,
            due=submission.due,
            absent=plan.job.absent,
        )

    def _stored_record(self, job: Job) -> Record | None:
        try:
            return self.folder.record(job.id)
        except Damaged:
            if job.in_download or job.absent:
                return None  # Grading replaces it.
            restore_record(self.folder, job.id)
            return self.folder.record(job.id)

    def _plan(self, job: Job, stored: Record | None) -> Plan:
        record = stored
        if record is None or record.absent != job.absent:
            record = Record(automatic=Result(student=job.id, score=0, max_score=0, exercises=[]))
            record.scores = stored.scores if stored else {}
            record.override_basis = stored.override_basis if stored else {}
            record.hidden_published = bool(stored and stored.hidden_published)
        unread = Plan(job, stored, record, Work(notes=record.automatic.notes))
        if record is stored and not job.selected:
            return unread
        if self.from_stored_files and (record.files or record.files_not_kept):
            record, work = self._read(
                with_stored_files(job.submission, record, self.folder), record
            )
        elif job.in_download:
            record, work = self._read(job.submission, record)
        elif job.absent:
            work = self._no_work(job)
        else:
            return unread
        results = {one.name: one for one in record.automatic.exercises}
        to_grade = {
            name: of_work
            for name, of_work in fingerprints.of_work(work, self.covered).items()
            if name not in results
            or (name in self.selected and not self._is_current(results[name], of_work, record))
        }
        return Plan(job, stored, record, work, to_grade)

    def _fingerprint(self, result: ExerciseResult, of_work: str) -> str:
        return f"{self.fingerprints.of_course(result)}:{of_work}"

    def _is_outdated(self, result: ExerciseResult, record: Record) -> bool:
        return not record.fingerprints.get(result.name, "").startswith(
            self._fingerprint(result, "")
        )

    def _is_current(self, result: ExerciseResult, of_work: str, record: Record) -> bool:
        # What could not be graded is tried again on every run.
        statuses = (check.status for check in result.checks)
        if self.force or result.score is None or Status.NOT_GRADED in statuses:
            return False
        return record.fingerprints.get(result.name) == self._fingerprint(result, of_work)

    def _read(self, submission: Submission, record: Record) -> tuple[Record, Work]:
        """Read the work, and store its files. The record that is returned names them."""
        choices = chosen_files(self.choices, submission.id, self.covered)
        reading = submission.inspect(self.wanted, choices)
        files, not_kept = {}, {}
        for path, content in reading.files():
            if isinstance(content, bytes):
                files[path] = self.folder.store(path, content)
            else:
                not_kept[path] = str(content)
        if choices != (choices := chosen_files(self.choices, submission.id, self.covered, files)):
            reading = submission.inspect(self.wanted, choices)
        record = replace(
            record,
            files=files,
            files_not_kept=not_kept,
            rivals={name: paths for name, paths in reading.rivals.items() if name in self.covered},
            choices=choices,
            lone_script=submission.is_lone_script,
            upload_notes=submission.notes,
        )
        return record, self._with_scope(reading, submission)

    def _with_scope(self, reading: Reading, submission: Submission) -> Work:
        """The work, with a note if it answers only other exercises, as a wrong upload would."""
        if not reading.answered.isdisjoint(self.covered):
            return reading.work
        # An LMS download is for one assignment, so the names of its folders are no evidence.
        paths = reading.inventory.paths if reading.inventory and not submission.identity.ids else []
        if is_for_other_assignments(paths, submission.timestamps, self.course, self.covered):
            for name in set(self.covered) - reading.rivals.keys():
                reading.work.unclear.pop(name, None)
                reading.work.missing[name] = "Only work on other assignments was handed in."
        elif reading.started:
            reading.work.concerns[self.covered[0]] = (
                f"Only work on {listed(sorted(reading.started))} was handed in, which is not "
                "graded here. Ask whether the student picked the wrong file."
            )
        return reading.work

    def _no_work(self, job: Job) -> Work:
        if may_have_handed_in(job):
            reason = "Staff have yet to see whether one of the submissions is yours."
            return Work(unclear=dict.fromkeys(self.covered, reason))
        return Work(missing=dict.fromkeys(self.covered, NOTHING_HANDED_IN))


def with_stored_files(submission: Submission, record: Record, folder: ResultsFolder) -> Submission:
    files = [DiskFile(path, str(copy)) for path, copy in folder.stored_files(record).items()]
    refused = [Refused(path, reason) for path, reason in record.files_not_kept.items()]
    root = tree_of(submission.id, [*files, *refused])
    lone = root.children()[0] if record.lone_script else None
    return replace(submission, root=lone or root, notes=record.upload_notes)


def stored_submissions(folder: ResultsFolder) -> list[Submission]:
    """The work that a results folder holds."""
    found = []
    for name in folder.recorded():
        if (record := folder.record(name)) and not record.absent:
            empty = Submission(name, tree_of(name, []), record.automatic.identity, record.members)
            found.append(with_stored_files(empty, record, folder))
    return found


def may_have_handed_in(absent: Job) -> bool:
    """Whether a submission may belong to this absent student, which policy shows with a flag."""
    return any(recipient.flags for recipient in absent.recipients)

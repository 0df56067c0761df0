"""The class as markers need it: each submission's answers, and whom it counts for."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.marking import State
from grader.classroom.marking.previews import preview_of
from grader.classroom.policy import Recipient
from grader.classroom.policy.items import TASK, ItemKey
from grader.classroom.policy.manual import Marked, answer_to, points_lost
from grader.classroom.policy.marks import Mark
from grader.course import Course
from grader.grading.staff_hints import unexplained_failures
from grader.grading.stamps import stamp_trees
from grader.results.folder import Record, ResultsFolder
from grader.results.model import ExerciseResult


@dataclass(frozen=True)
class AnswerSummary:
    """What is kept in memory about one answer. The rest is read when it is shown."""

    state: State
    digest: str
    group_key: str
    """Equal for answers that are marked together: identical ones, or code that fails alike."""
    preview: str
    lost: float = 0
    """For failing code: the points that its task lost."""
    is_explained: bool = False
    """For failing code: the report already names its cause, so it is listed only once marked."""


class Submission:
    """What is kept in memory about one record."""

    def __init__(self, name: str, record: Record, folder: ResultsFolder) -> None:
        self.id = name
        self.alias = hashlib.sha256(name.encode()).hexdigest()[:12]
        """Replaces the id in URLs and in the sort order, so that names stay hidden."""
        self.identity = record.automatic.identity
        self.members = record.members
        self.submitted_at = record.automatic.submitted_at
        self.late = record.late
        self.due = record.due
        self.absent = record.absent
        self.files = folder.stored_files(record)
        self.basis = record.override_basis
        self.unconfirmed = [
            one.with_checks(checks)
            for one in record.automatic.exercises
            if (checks := [check for check in one.checks if check.is_unconfirmed])
        ]
        """The exercises that have unconfirmed passes, each with only those checks."""
        self.recipients: list[Recipient] = []
        self.answers: dict[ItemKey, AnswerSummary] = {}
        self.inputs_hash = 0
        """A hash of all that `answers` depends on."""
        self.stamp = ""

    def marked(self, mark: Mark) -> Marked:
        return Marked(mark, self.basis, self.recipients[0].id)


def read_submissions(
    folder: ResultsFolder, course: Course, exercises: list[str], known: Mapping[str, Submission]
) -> dict[str, Submission]:
    """The submissions by id, in order of alias. What has not changed is taken from `known`."""
    found = []
    for name in folder.recorded():
        earlier, stamp = known.get(name), stamp_trees([folder.record_path(name)])
        if earlier and earlier.stamp == stamp:
            found.append(earlier)
        elif record := folder.record(name):
            results = [one for one in record.automatic.exercises if one.name in exercises]
            submission = Submission(name, record, folder)
            submission.stamp, submission.inputs_hash = stamp, _inputs_hash(record, results)
            if earlier and earlier.inputs_hash == submission.inputs_hash:
                submission.answers = earlier.answers
            elif not record.absent:
                for result in results:
                    submission.answers |= _summaries(course, name, result, submission.files, record)
            found.append(submission)
    return {one.id: one for one in sorted(found, key=lambda one: one.alias)}


def _inputs_hash(record: Record, results: list[ExerciseResult]) -> int:
    graded: list[object] = [record.files, record.files_not_kept]
    for result in results:
        graded.append([source.text for source in result.sources.values()])
        graded.append([(check.score, check.signature, check.mistake) for check in result.checks])
    return hash(repr(graded))


def _summaries(
    course: Course, name: str, result: ExerciseResult, files: dict[str, Path], record: Record
) -> dict[ItemKey, AnswerSummary]:
    found, exercise = {}, course.exercises[result.name]
    for item in exercise.settings.manual:
        key = (result.name, item.name)
        answer = answer_to(exercise, item.name, result, files)
        state = answer.state
        if state is State.MISSING and (record.files_not_kept or result.score is None):
            state = State.UNREADABLE
        group_key = {State.WRITTEN: answer.digest, State.UNREADABLE: f"only {name}"}.get(
            state, state
        )
        preview = preview_of(exercise, item, answer)
        found[key] = AnswerSummary(state, answer.digest, group_key, preview)
    failures = {failure.task: failure for failure in unexplained_failures(result)}
    for task in {check.task for check in result.checks} if result.sources else ():
        key, failure = (result.name, TASK + task), failures.get(task)
        if task and (lost := points_lost(result, task)):
            found[key] = AnswerSummary(
                State.WRITTEN,
                answer_to(exercise, TASK + task, result, files).digest,
                failure.id if failure else f"only {name}",
                failure.checks[0].message[:200] if failure else "",
                lost,
                is_explained=failure is None,
            )
    return found

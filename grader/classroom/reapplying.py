"""Bringing a results folder up to date with what staff decided, from that folder alone."""

import contextlib
import os
import shlex
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from grader.classroom.applied import AppliedCache
from grader.classroom.jobs import Job, list_jobs
from grader.classroom.locking import only_run_in
from grader.classroom.planning import may_have_handed_in
from grader.classroom.policy import Policy, load_policy
from grader.classroom.policy.lms import LmsKnowledge
from grader.classroom.run import Settings, grade_class
from grader.classroom.saving import WITHHELD, Saver, Summary, feedback_in, moves
from grader.classroom.submissions.names import listed
from grader.course import Course, find_course
from grader.errors import GraderError
from grader.files import BUILTIN
from grader.grading import Confinement, Options
from grader.grading.fingerprints import Fingerprints
from grader.results.folder import Record, ResultsFolder
from grader.results.model import Result


class CurrentResults:
    """A folder's records under the course and the sheets as they are now."""

    def __init__(
        self,
        course: Course,
        folder: ResultsFolder,
        lms: LmsKnowledge,
        publish_hidden: bool | None = None,
    ) -> None:
        folder.require_finished()
        self._course, self.folder = course, folder
        self._contents = contents = folder.contents()
        self._covered = covered = [name for name in course.exercises if name in contents.exercises]
        sheets = Path(contents.policy or course.root)
        if not sheets.is_dir():
            raise GraderError(
                f"{folder.root} was graded with the sheets in {sheets}, which is gone. Put it "
                f"back, or run `grader grade --out {folder.root} --policy FOLDER`."
            )
        policy = load_policy(course, sheets, lms, folder.staff / "submitted.csv")
        self.policy = policy = policy.covering(contents.exercises)
        self._notes = list(contents.notes)
        self._jobs = list_jobs(folder, policy, None, self._notes)
        feedback = feedback_in(course, covered, contents)
        self._saver = Saver(course, folder, policy, covered, publish_hidden, feedback=feedback)
        # `read` and `save` fill these in.
        self.to_grade: list[Job] = []
        """What was passed over, since the sheets call for grading it."""
        self.moved: list[str] = []
        """The students whose score differs from the one that their report had."""

    def read(self) -> Iterator[tuple[Record, list[Result]]]:
        """Each record, with the final result of all whom it counts for. Nothing is written."""
        for job in self._jobs:
            if record := self._record(job):
                finals = self._saver.apply_policy(job, record, read_answers=False)
                self.moved += [student for student, _, _ in moves(record, finals)]
                yield record, finals

    def save(self) -> Summary:
        """Rewrite the files that change. The folder must have been locked since this was made."""
        saver, cache, summary = self._saver, AppliedCache(self._saver), Summary(notes=self._notes)
        if saver.feedback:
            summary.notes.append(WITHHELD.format(saver.feedback))
        for job in self._jobs:
            if (saved := cache.get(job)) is None and (record := self._record(job)):
                cache.add(job, saved := saver.save(job, record, record))
            if saved:
                summary.saved.append(saved)
                self.moved += [student for student, _, _ in saved.moved]
        cache.write()
        if not self.wrong_until_graded:
            saver.remove_superseded(self._jobs)
            saver.write_class_pages(self._jobs, summary)
        return summary

    @property
    def wrong_until_graded(self) -> list[Job]:
        """`to_grade`, without those who have no result yet, as when they are new on the roster."""
        path = self.folder.result_path
        return [
            job for job in self.to_grade if any(path(one.id).exists() for one in job.recipients)
        ]

    def is_outdated(self, record: Record) -> bool:
        """Whether it is marked as outdated, or a change to the course could move its points."""
        results = record.automatic.limited_to(self._covered).exercises
        # A server decides itself when an edit counts.
        return any(one.outdated for one in results) or (
            not self._contents.is_served
            and any(
                self._fingerprints.may_change_points(one, record.fingerprints.get(one.name, ""))
                for one in results
            )
        )

    def how_to_regrade(self, only: Sequence[str] = ()) -> str:
        if self._contents.is_served and not only:
            return "Choose “Regrade the class” on the server, and apply that"
        command = ["grader", "grade", "--out", self.folder.root, "--course", self._course.root]
        command += [f"--student={name}" for name in only]
        return f"Run `{shlex.join(map(str, command))}`"

    def require_graded(self, jobs: Sequence[Job]) -> None:
        """The command that this names leaves the others' scores alone, whatever has changed."""
        if submissions := [job.id for job in jobs]:
            raise GraderError(
                f"The policy sheets have changed so that {listed(submissions)} must be graded. "
                f"{self.how_to_regrade(submissions)} first."
            )

    @cached_property
    def _fingerprints(self) -> Fingerprints:
        return Fingerprints(self._course, Options(), self._covered)

    def _record(self, job: Job) -> Record | None:
        record = self.folder.record(job.id)
        if record is None or _must_grade(job, record, self.policy, self._covered):
            self.to_grade.append(job)
            return None
        return record


def reapply(
    course: Course, folder: ResultsFolder, lms: LmsKnowledge, *, publish_hidden: bool | None = None
) -> Summary:
    """Apply policy again, and rewrite the files that change.

    Where staff chose another file as an answer, that is graded, so call this only in a process
    that may fork.
    """
    with only_run_in(folder):
        current = CurrentResults(course, folder, lms, publish_hidden)
        summary = current.save()
    if current.to_grade:
        return _grade_stored_files(course, folder, lms, [job.id for job in current.to_grade])
    return summary


def results_for_term(current: CurrentResults, notes: list[str]) -> Iterator[Result]:
    """Each student's final result, with nothing written.

    An outdated score is what its student was given, so it counts, and `notes` names it.
    """
    folder, outdated = current.folder, list[str]()
    if not folder.recorded():
        yield from folder.final_results()
        return
    if left_out := folder.contents().not_selected:
        raise GraderError(
            f"{listed(left_out)} handed in, but --student left them out of {folder.root}. "
            "Run `grader grade` on their submissions first."
        )
    for record, finals in current.read():
        if current.is_outdated(record):
            outdated += [final.student for final in finals]
        yield from finals
    current.require_graded(current.to_grade)
    if outdated:
        notes.append(
            f"The results of {listed(outdated)} in {folder.root} are outdated, and count as they "
            f"were graded. {current.how_to_regrade()} if the course as it is now should decide."
        )
    if current.moved:
        notes.append(
            f"Policy has changed the score of {listed(current.moved)} since their reports were "
            f"written. `grader review {folder.root}` updates those."
        )


def bring_up_to_date(
    folder: ResultsFolder, lms: LmsKnowledge, students: Collection[str] = ()
) -> list[str]:
    """Apply policy again, and refuse outdated results: those of `students`, if any are named.

    Returns notes for staff. Results whose course or sheets are not here stay as they are stored.
    """
    folder.wait_for_server()
    contents = folder.contents()
    root = folder.course_folder() or BUILTIN
    course = None
    if folder.recorded() and Path(contents.policy or ".").is_dir():
        # A course that has moved may be the one around the working directory.
        course = find_course(root if (root / "course.toml").is_file() else None)
    is_other = course and (course.is_handout or course.root == BUILTIN != root)
    if course is None or is_other or course.exercises.keys().isdisjoint(contents.exercises):
        as_stored = "The course or its sheets are not here, so results go as they are stored."
        return [as_stored] if contents.exercises else []
    is_writable = os.access(folder.staff, os.W_OK)
    with only_run_in(folder) if is_writable else contextlib.nullcontext():
        current = CurrentResults(course, folder, lms)
        if is_writable:
            current.save()
            records = (one for one in map(folder.record, folder.recorded()) if one)
        else:
            records = (record for record, _ in current.read())
        can_be_regraded = (one for one in records if one.absent or one.files or one.files_not_kept)
        outdated = {
            student
            for one in filter(current.is_outdated, can_be_regraded)
            for student in one.scores
        }
    current.require_graded(current.wrong_until_graded)
    if is_writable:
        folder.unapplied.unlink(missing_ok=True)
    if outdated := outdated.intersection(students or outdated):
        raise GraderError(
            f"The results of {listed(sorted(outdated))} are outdated. {current.how_to_regrade()}."
        )
    moved = f"Policy has changed the score of {listed(current.moved)} since grading"
    if current.moved and not is_writable:
        raise GraderError(f"{moved}, and {folder.root} is read-only. Use a copy of it.")
    return [f"{moved}."] if current.moved else []


def _must_grade(job: Job, record: Record, policy: Policy, covered: Collection[str]) -> bool:
    if job.absent:
        return not record.absent or may_have_handed_in(job) != (record.automatic.score is None)
    followed = {name: file for name, file in record.choices.items() if name in covered}
    return bool(record.files) and followed != policy.chosen_files(job.id, covered, record.files)


def _grade_stored_files(
    course: Course, folder: ResultsFolder, lms: LmsKnowledge, submissions: list[str]
) -> Summary:
    """Grade these submissions again, with the settings of the run that wrote the folder."""
    contents = folder.contents()
    settings = Settings(
        lms,
        confinement=Confinement(contents.confinement),
        stand_in_data=contents.stand_in_data,
        students=submissions,
        publish_hidden=None,
    )
    try:
        return grade_class(course, course.select(), None, folder.root, settings)
    except GraderError as error:
        raise GraderError(
            f"{error} The decision is saved; `grader grade` will apply it."
        ) from error

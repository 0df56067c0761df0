"""Who and what a run covers, given what earlier runs left in the results folder."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from grader.classroom.desk import Case, Desk
from grader.course import Course
from grader.errors import GraderError
from grader.files import BUILTIN
from grader.results.folder import Contents, Damaged, ResultsFolder
from grader.submissions import Submission, Wanted


def course_folder(course: Course) -> str | None:
    return None if course.root == BUILTIN else str(course.root)


def refuse_other_course(course: Course, earlier: Contents, out: Path) -> None:
    """Run from the wrong directory, `grade` would put the built-in course in place of their own."""
    if earlier.course and not course_folder(course):
        raise GraderError(
            f"{out} was graded with the course in {earlier.course}, not the built-in one. "
            "Name that course with --course, or a new folder with --out."
        )


def handed_in_by_anyone(
    names: Sequence[str], submissions: Sequence[Submission], wanted: Wanted
) -> set[str]:
    found: set[str] = set()
    for submission in submissions:
        if found.issuperset(names):
            break
        found.update(submission.read(wanted).modules)
    return found


def with_work_on_record(names: Sequence[str], folder: ResultsFolder) -> list[str]:
    """An exercise that nobody ever handed in was graded by mistake, and need not stay."""
    found: set[str] = set()
    for submission in folder.recorded():
        if found.issuperset(names):
            break
        with contextlib.suppress(Damaged):
            record = folder.record(submission)
            exercises = record.automatic.exercises if record else ()
            found.update(exercise.name for exercise in exercises if exercise.sources)
    return [name for name in names if name in found]


def allocated(
    desk: Desk, submissions: Sequence[Submission], students: Sequence[str], notes: list[str]
) -> list[Case]:
    """Submissions, earlier results and absent students, each with whom it counts for."""
    cases = [
        Case(one.id, one, one.identity, one.members, one.submitted_at, one.late)
        for one in submissions
    ]
    for earlier in sorted(set(desk.folder.recorded()) - {case.id for case in cases}):
        if (record := desk.record(earlier)) and not record.absent:
            known = record.automatic
            cases.append(
                Case(earlier, None, known.identity, record.members, known.submitted_at, record.late)
            )
    if kept := [case.id for case in cases if case.submission is None]:
        some = ", ".join(kept[:10]) + ", …" * (len(kept) > 10)
        notes.append(
            f"Not among these submissions, so their earlier results are kept: {some}. "
            "To drop one, delete its file in staff/records/."
        )
    allocation = desk.policy.assign(cases)
    notes += allocation.notes
    for case in cases:
        case.recipients = allocation.recipients[case.id]
    cases += [
        Case(student.id, identity=student.identity, absent=True, recipients=[student])
        for student in allocation.absent
    ]
    # A student who is no longer absent has a result from elsewhere, which this must not outlast.
    for earlier in set(desk.folder.recorded()) - {case.id for case in cases}:
        if (record := desk.record(earlier)) and record.absent:
            desk.folder.record_path(earlier).unlink()
    unmatched = {student.casefold() for student in students}
    for case in cases if students else ():
        names = {case.id, *(one.id for one in case.recipients)}
        names.update(value for one in case.recipients for value in one.identity.ids.values())
        known_as = {name.casefold() for name in names}
        case.chosen = any(student.casefold() in known_as for student in students)
        unmatched -= known_as
    for student in sorted(unmatched):
        raise GraderError(f"No submission is from {student!r}. Give an id as grades.csv has it.")
    return cases

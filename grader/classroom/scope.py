"""Who and what a run covers, given what earlier runs left in the results folder."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from grader.classroom.desk import Case, Desk
from grader.course import Course
from grader.errors import GraderError
from grader.files import BUILTIN
from grader.results.folder import Contents, Damaged, ResultsFolder
from grader.results.model import Status
from grader.submissions import Submission
from grader.submissions.definitions import defined_names, has_most, is_untouched

_SAMPLE = 100


def course_folder(course: Course) -> str | None:
    return None if course.root == BUILTIN else str(course.root)


def refuse_other_course(course: Course, earlier: Contents, out: Path) -> None:
    """Run from the wrong directory, `grade` would put the built-in course in place of their own."""
    if earlier.course and not course_folder(course):
        raise GraderError(
            f"{out} was graded with the course in {earlier.course}, not the built-in one. "
            "Name that course with --course, or a new folder with --out."
        )


def exercises_of_run(
    course: Course,
    asked: list[str],
    folder: ResultsFolder,
    submissions: Sequence[Submission],
    notes: list[str],
    *,
    whole_class: bool,
) -> tuple[list[str], list[str]]:
    """Those to grade, and those that only stay in the totals."""
    before = [name for name in folder.contents().exercises if name in course.exercises]
    if before and len(asked) == len(course.exercises):
        # Forgetting --assignment once must not give the whole class zeros for the others.
        started = _share_started(
            [name for name in asked if name not in before], submissions, course
        )
        if few := [name for name, share in started.items() if 0 < share < 0.5]:
            notes.append(f"Not graded, since few handed it in: {', '.join(few)}. See --exercise.")
        return [name for name in asked if name in before or started[name] >= 0.5], []
    kept = [name for name in before if name not in asked]
    if whole_class and any(set(item.exercises) == set(asked) for item in course.assignments):
        # What lies outside the assignment, and nobody started, was graded by mistake.
        if dropped := sorted(_never_started(kept, folder)):
            notes.append(f"Totals no longer include {', '.join(dropped)}, which nobody started.")
        kept = [name for name in kept if name not in dropped]
    if kept:
        notes.append(
            f"Totals include {', '.join(kept)}, graded into {folder.root} before. "
            "To keep assignments apart, give each its own --out."
        )
    return asked, kept


def _share_started(
    names: Sequence[str], submissions: Sequence[Submission], course: Course
) -> dict[str, float]:
    wanted = {name: exercise.tasks for name, exercise in course.exercises.items()}
    sample = submissions[:: 1 + len(submissions) // _SAMPLE] if names else ()
    shares = dict.fromkeys(names, 0.0)
    for modules in (submission.read(wanted).modules for submission in sample):
        for name in modules.keys() & names:
            text, tasks = modules[name].text, wanted[name]
            shares[name] += has_most(defined_names(text), tasks) and not is_untouched(text, tasks)
    return {name: count / len(sample) for name, count in shares.items()}


def _never_started(names: Sequence[str], folder: ResultsFolder) -> set[str]:
    left = set(names)
    for submission in folder.recorded():
        if not left:
            break
        with contextlib.suppress(Damaged):
            record = folder.record(submission)
            for exercise in record.automatic.exercises if record else ():
                if any(check.status is not Status.NOT_STARTED for check in exercise.checks):
                    left.discard(exercise.name)
    return left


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

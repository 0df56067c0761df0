"""Which exercises a run covers, given what earlier runs left in the results folder."""

import contextlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from grader.classroom.submissions import Submission, Wanted
from grader.classroom.submissions.definitions import defined_in_text, has_most
from grader.classroom.submissions.names import folded, is_source
from grader.course import Course
from grader.errors import GraderError
from grader.files import BUILTIN
from grader.results.folder import Contents, Damaged, ResultsFolder

_SAMPLE, _SMALL_SAMPLE = 100, 20


def course_folder(course: Course) -> str | None:
    return None if course.root == BUILTIN else str(course.root)


def refuse_other_course(course: Course, earlier: Contents, out: Path) -> None:
    """Refuse to regrade with the built-in course, as a run from the wrong directory would."""
    if earlier.course and not course_folder(course):
        raise GraderError(
            f"{out} was graded with the course in {earlier.course}, not the built-in one. "
            "Name that course with --course, or a new folder with --out."
        )


def exercises_of_run(
    course: Course,
    wanted: Wanted,
    asked: list[str],
    folder: ResultsFolder,
    submissions: Sequence[Submission],
    notes: list[str],
    *,
    whole_class: bool,
) -> tuple[list[str], list[str]]:
    """The exercises to grade, and all that count towards the totals, in the course's order."""
    before = [name for name in folder.contents().exercises if name in course.exercises]
    if before and len(asked) == len(course.exercises):
        # Forgetting --assignment once must not give the whole class zeros for the others.
        started = _share_started(
            [name for name in asked if name not in before], submissions, wanted
        )
        # Nor must the next assignment's download give it zeros for the last one.
        is_one_job = len(before) == 1 and not any(started.values())
        passed_over = [] if is_one_job else _no_longer_there(before, submissions, folder, wanted)
        most = max(started.values(), default=0)
        enough = most if passed_over and 0 < most < 0.5 else 0.5
        if few := [name for name, share in started.items() if 0 < share < enough]:
            notes.append(f"Not graded, since few handed it in: {', '.join(few)}. See --exercise.")
        asked = [n for n in asked if n not in passed_over and started.get(n, 1) >= enough]
        if not passed_over:
            return asked, asked
    kept = [name for name in before if name not in asked]
    if whole_class and any(set(item.exercises) == set(asked) for item in course.assignments):
        # An exercise outside the assignment that nobody started was graded by mistake.
        if dropped := sorted(_never_started(kept, folder)):
            notes.append(f"Totals no longer include {', '.join(dropped)}, which nobody started.")
        kept = [name for name in kept if name not in dropped]
    if kept:
        notes.append(
            f"Totals include {', '.join(kept)}, graded into {folder.root} before. "
            "To keep assignments apart, give each its own --out."
        )
    return asked, [name for name in course.exercises if name in asked or name in kept]


def is_for_other_assignments(
    paths: Sequence[str], stamped: Collection[str], course: Course, covered: Sequence[str]
) -> bool:
    """Whether all of a student's files lie in folders for assignments that are not graded here.

    Such a folder has another assignment's name, or nbgrader collected code in it: its `submitted/`
    also holds assignments that the course does not know.
    """
    ours = [one.name for one in course.assignments if set(one.exercises) & set(covered)]
    others = {folded(one.name) for one in course.assignments}
    with_code = {path.partition("/")[0] for path in paths if is_source(path)}
    others |= {folded(name) for name in with_code if f"{name}/" in stamped}
    others -= set(map(folded, [*ours, *covered]))
    return bool(paths) and all(folded(path.partition("/")[0]) in others for path in paths)


def _share_started(
    names: Sequence[str], submissions: Sequence[Submission], wanted: Wanted
) -> dict[str, float]:
    sample = submissions[:: 1 + len(submissions) // _SAMPLE] if names else ()
    counts = Counter(name for one in sample for name in _started_in(one, names, wanted))
    return {name: counts[name] / max(len(sample), 1) for name in names}


def _no_longer_there(
    names: Sequence[str], submissions: Sequence[Submission], folder: ResultsFolder, wanted: Wanted
) -> list[str]:
    """The exercises that most of those who had handed them in now have no work on."""
    recorded = set(folder.recorded())
    known = [one for one in submissions if one.id in recorded]
    had, have = Counter[str](), Counter[str]()
    for one in known[:: 1 + len(known) // _SMALL_SAMPLE]:
        with contextlib.suppress(Damaged):
            record = folder.record(one.id)
            results = record.automatic.exercises if record else ()
            had.update(each.name for each in results if each.is_started and each.sources)
            have.update(one.inspect(wanted).answered)
    # One student's missing file is no sign of another assignment.
    return [name for name in names if had[name] > max(2 * have[name], 1)]


def _started_in(submission: Submission, names: Sequence[str], wanted: Wanted) -> Iterator[str]:
    reading = submission.inspect(wanted)
    for name in reading.started.intersection(names, reading.work.modules):
        defined = defined_in_text(reading.work.modules[name].text, wanted.variables)
        # A notebook that has a few of an exercise's functions as helpers is not work on it.
        if name in wanted.notebooks or not wanted[name] or has_most(defined, wanted[name]):
            yield name
    for name in (name for name in names if not wanted.needs_code(name)):
        files = reading.inventory.files if reading.inventory else ()
        if any(wanted.is_written_answer(each.entry.name, name) for each in files):
            yield name


def _never_started(names: Sequence[str], folder: ResultsFolder) -> set[str]:
    left = set(names)
    for submission in folder.recorded():
        if not left:
            break
        with contextlib.suppress(Damaged):
            record = folder.record(submission)
            for exercise in record.automatic.exercises if record else ():
                # A submission with no answer at all leaves every exercise ungraded.
                if (exercise.is_started and exercise.sources) or not exercise.checks:
                    left.discard(exercise.name)
    return left

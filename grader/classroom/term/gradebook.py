"""Each student's row of the gradebook."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from grader.classroom.policy import Policy
from grader.classroom.policy.lms import LmsKnowledge
from grader.classroom.submissions.names import listed
from grader.classroom.term.people import (
    DuplicateFinder,
    Person,
    excused_from,
    merge_people,
    person_of,
)
from grader.classroom.term.scores import Score, combined, scores_in
from grader.classroom.term.weighting import (
    WeightedCategory,
    WeightedScore,
    best_choices,
    total_with,
)
from grader.course import Assignment, Category, Course
from grader.errors import GraderError
from grader.results.folder import ResultsFolder
from grader.results.model import Result
from grader.results.report.attention import is_in_doubt
from grader.text import count


class TermCell(Struct, gc=False):
    score: Score
    weight: float
    percent: float | None = None
    """After the late penalty and adjustments. None if the work is excused or not graded."""
    percent_off: float = 0
    slip_days: int = 0
    dropped: bool = False
    reported: float | None = None
    """Without slip days, as reports have it."""

    @property
    def counts(self) -> bool:
        return self.weight > 0 and not (self.dropped or self.score.excused)


class Subtotal(Struct, gc=False):
    category: Category
    cells: list[TermCell]
    percent: float | None = None

    @property
    def excused(self) -> bool:
        return all(cell.score.excused for cell in self.cells if cell.weight)


class TermRow(Struct, gc=False):
    student: str
    name: str
    cells: list[TermCell]
    subtotals: list[Subtotal]
    """One for each of the book's categories."""
    total: float | None = None


@dataclass
class Gradebook:
    course: Course
    assignments: list[Assignment] = field(default_factory=list)
    categories: list[Category] = field(default_factory=list)
    """The course's categories that have a weight and results."""
    rows: list[TermRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def waiting(self) -> list[TermRow]:
        """The rows that have no total because a grade is still missing."""
        return [row for row in self.rows if any(c.counts and c.percent is None for c in row.cells)]


def make_gradebook(
    course: Course,
    folders: Sequence[tuple[ResultsFolder, Iterable[Result]]],
    lms: LmsKnowledge,
    policies: Sequence[Policy] = (),
) -> Gradebook:
    """`policies` may excuse a student from an assignment that they have no result for."""
    book, assignments = Gradebook(course), list(course.assignments)
    now = datetime.now(UTC)
    ends = [(one.name, each.last_deadline(one.name)) for one in assignments for each in policies]
    still_open = {name for name, end in ends if end and end > now}
    ended = {name for name, end in ends if end} - still_open
    people = [
        _read(book, assignments, ended, *folder, position, lms)
        for position, folder in enumerate(folders)
    ]
    everyone = merge_people(people, lms)
    graded = {score.assignment for person in everyone for score in person.scores}
    book.assignments = [one for one in assignments if one.name in graded]
    if left_out := [one.name for one in assignments if one.name not in graded]:
        book.notes.append(f"The totals leave out {', '.join(left_out)}: no results were given.")
    book.categories = _categories_with_results(book)
    excused = excused_from(everyone, [row for one in policies for row in one.excusals], lms)
    duplicates = DuplicateFinder(everyone)
    for person in sorted(everyone, key=lambda person: person.id):
        scores = [
            _score(person, one, duplicates, (person, one.name) in excused, one.name in still_open)
            for one in book.assignments
        ]
        book.rows.append(_row(person, scores, book))
    cells = (cell for row in book.rows for cell in row.cells if cell.weight)
    worthless = {
        cell.score.assignment for cell in cells if cell.score.points and not cell.score.max_points
    }
    book.notes += [
        f"{name} has only extra credit, so it counts as 0%. Give it `weight = 0`, or move its "
        "exercises into another assignment."
        for name in sorted(worthless)
    ]
    return book


def _categories_with_results(book: Gradebook) -> list[Category]:
    counted = [one for one in book.assignments if one.weight]
    if book.course.categories and (loose := [one.name for one in counted if not one.category]):
        raise GraderError(
            f"{book.course.root}/course.toml has categories, but none for {', '.join(loose)}. "
            "Under [[assignments]], give each a `category`, or `weight = 0` to only show it."
        )
    used = {one.category for one in counted}
    weighted = [one for one in book.course.categories if one.weight]
    book.notes += [
        f"The category {one.name} has no results that count, so the others share its weight."
        for one in weighted
        if one.name not in used
    ]
    return [one for one in weighted if one.name in used]


def _read(
    book: Gradebook,
    assignments: list[Assignment],
    ended: set[str],
    folder: ResultsFolder,
    results: Iterable[Result],
    position: int,
    lms: LmsKnowledge,
) -> list[Person]:
    people, trials, in_doubt = [], 0, list[str]()
    own: list[Assignment] = []
    graded: set[str] = set()
    for result in results:
        names = tuple(exercise.name for exercise in result.exercises)
        graded.update(names)
        if not book.course.assignments and not own:
            # With no assignments in course.toml, each results folder is one.
            name = folder.root.resolve().name
            is_taken = any(one.name == name for one in assignments)
            own.append(Assignment(str(folder.root) if is_taken else name, names))
            assignments += own
        report = folder.staff_report_path(result.student)
        scores = list(scores_in(result, own or assignments, report, ended))
        people.append(person_of(result.student, result.identity, scores, position, lms))
        trials += result.stand_in_data
        in_doubt += [result.student] * is_in_doubt(result)
    if not any(person.scores for person in people):
        raise GraderError(
            f"{folder.root} holds no results for an assignment in {book.course.root}/course.toml. "
            "Name the right course with --course, or list its exercises under [[assignments]]."
        )
    if outside := graded.difference(*(one.exercises for one in assignments)):
        book.notes.append(f"In no assignment, so not counted: {', '.join(sorted(outside))}.")
    if trials:
        said = f"{count(trials, 'result')} used generated data, so not real grades."
        book.notes.append(f"{folder.root}: {said}")
    if in_doubt:
        book.notes.append(f"{folder.root}: the score of {listed(in_doubt)} still needs a person.")
    return people


def _score(
    person: Person,
    assignment: Assignment,
    duplicates: DuplicateFinder,
    is_excused: bool,
    is_open: bool,
) -> Score:
    if parts := [score for score in person.scores if score.assignment == assignment.name]:
        return combined(parts, assignment)
    score = Score(assignment.name, absent=True, excused=is_excused)
    if is_open:
        return replace(score, points=None, problem="not due yet")
    if duplicates.may_be_listed_twice(person):
        return replace(score, points=None, problem="may be under another id; add a roster")
    return score


def _row(person: Person, scores: Sequence[Score], book: Gradebook) -> TermRow:
    course = book.course
    # A course without categories is one category, which has no name.
    categories = book.categories if course.categories else [Category("", 1, course.drop_lowest)]
    parts = {category.name: Subtotal(category, []) for category in categories}
    works: dict[str, list[WeightedScore]] = {name: [] for name in parts}
    cells = []
    for score, assignment in zip(scores, book.assignments, strict=True):
        name = assignment.category or ""
        cells.append(cell := TermCell(score, assignment.weight if name in parts else 0))
        if name in parts:
            parts[name].cells.append(cell)
        if work := _work(score, assignment):
            _spend(cell, work, 0)
            cell.reported = cell.percent
            if cell.counts:
                works[name].append(work)
    is_complete = all(cell.percent is not None for cell in cells if cell.counts)
    # An ungraded score might be the one to drop, or need the slip days, so such choices wait.
    ready = {
        name: WeightedCategory(part.category.weight, works[name], part.category.drop_lowest)
        for name, part in parts.items()
        if 0 < len(works[name]) == sum(cell.counts for cell in part.cells)
        if is_complete or not (course.slip_days and any(work.days_late for work in works[name]))
    }
    weighted = 0.0
    for name, choice in zip(ready, best_choices([*ready.values()], course.slip_days), strict=True):
        counted = [cell for cell in parts[name].cells if cell.counts]
        for cell, work, days in zip(counted, works[name], choice, strict=True):
            _spend(cell, work, days)
        parts[name].percent = percent = total_with(works[name], choice)
        weighted += ready[name].weight * percent
    row = TermRow(
        person.id, person.identity.name or "", cells, [parts[one.name] for one in book.categories]
    )
    if is_complete and ready:
        row.total = weighted / sum(category.weight for category in ready.values())
    return row


def _work(score: Score, assignment: Assignment) -> WeightedScore | None:
    if score.points is None or score.excused:
        return None
    most = score.max_points
    percent, *added = (100 * one / most if most else 0 for one in (score.points, *score.added))
    return WeightedScore(
        assignment.weight, percent, score.days_late, assignment.late_percent_per_day, tuple(added)
    )


def _spend(cell: TermCell, work: WeightedScore, days: int | None) -> None:
    """Spend that many slip days on the cell's work, or drop it if `days` is None."""
    cell.dropped, cell.slip_days = days is None, days or 0
    cell.percent, cell.percent_off = work.percent_with(days or 0), work.percent_off(days or 0)

"""The part of the course that a row is about: an assignment, an exercise or a marked item."""

import difflib
import math

from grader.classroom.sheets import Row, folded, quoted
from grader.course import Course, ManualItem

ItemKey = tuple[str, str]
"""An exercise's name, and an item's."""
TASK = "task:"
"""An item named `task:NAME` is partial credit for that task's failing code."""


class Items:
    """What can be marked by hand: `[[manual]]` items, and partial credit for each task."""

    def __init__(self, course: Course) -> None:
        self._exercises = by_name([(one.name, one.title) for one in course.exercises.values()])
        self.manual: dict[ItemKey, ManualItem] = {
            (exercise.name, item.name): item
            for exercise in course.exercises.values()
            for item in exercise.settings.manual
        }

    def most(self, key: ItemKey) -> float:
        """The item's maximum. It is infinite for partial credit, which is capped per student."""
        return self.manual[key].points if key in self.manual else math.inf

    def named(self, row: Row, cells: dict[str, str]) -> ItemKey:
        """The item in a row's `exercise` and `item`. Either may be empty if only one item fits."""
        exercise, name = cells["exercise"], cells["item"]
        if (exercise, name) in self.manual:
            return exercise, name
        if exercise:
            exercise = look_up(row, "exercise", exercise, self._exercises)
            if name.startswith(TASK):
                return exercise, name
        offered = {key: item for key, item in self.manual.items() if exercise in ("", key[0])}
        fitting = [key for key in offered if not name or folded(name) == folded(key[1])]
        fitting = fitting or [key for key in offered if folded(name) == folded(offered[key].title)]
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            raise row.error("it could be for several items. Fill in `exercise` and `item`.")
        choices = ", ".join(dict.fromkeys(name for _, name in offered))
        fix = f"Choose from: {choices}." if offered else "Add a [[manual]] item to exercise.toml."
        raise row.error(f"{exercise or 'the course'} has no item named {quoted(name)}. {fix}")


class RowScope:
    def __init__(self, course: Course) -> None:
        self._course = course
        self._assignments = by_name([(item.name, item.title) for item in course.assignments])
        self._exercises = by_name([(item.name, item.title) for item in course.exercises.values()])

    def of(self, row: Row, cells: dict[str, str]) -> tuple[str | None, str | None]:
        """The assignment or the exercise that a row is about; neither for the whole result."""
        assignment = None
        if not _means_everything(cells["assignment"], self._assignments):
            assignment = look_up(row, "assignment", cells["assignment"], self._assignments)
        name = cells["exercise"]
        if _means_everything(name, self._exercises):
            return assignment, None
        if assignment is None and folded(name) in self._assignments.keys() - self._exercises:
            return self._assignments[folded(name)], None
        exercise = look_up(row, "exercise", name, self._exercises)
        if assignment and exercise not in self._course.assignment(assignment).exercises:
            raise row.error(f"{exercise} is not part of {assignment}. Correct one of them.")
        return None, exercise

    def assignment_of(self, row: Row, cells: dict[str, str]) -> str | None:
        assignment, exercise = self.of(row, cells)
        if exercise is None:
            return assignment
        for owner in self._course.assignments:
            if owner.exercises == (exercise,):
                return owner.name
        raise row.error(
            f"this sheet is about whole assignments, and {exercise} is an exercise. "
            "Name its assignment in a column `assignment`."
        )


def by_name(items: list[tuple[str, str]]) -> dict[str, str]:
    """Map the folded spelling of each name, and of each unique title, to the name."""
    titles = [folded(title) for _, title in items]
    by_title = {folded(title): name for name, title in items if titles.count(folded(title)) == 1}
    return by_title | {folded(name): name for name, _ in items}


def _means_everything(cell: str, known: dict[str, str]) -> bool:
    return cell in ("", "*") or (folded(cell) in ("all", "total") and folded(cell) not in known)


def look_up(row: Row, kind: str, cell: str, known: dict[str, str]) -> str:
    names = list(dict.fromkeys(known.values()))
    if cell in names:
        return cell
    if folded(cell) and folded(cell) in known:
        return known[folded(cell)]
    close = difflib.get_close_matches(cell.casefold(), names, 1)
    fix = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(names)}."
    if close and kind == "assignment":
        fix = f"If you renamed it, do so here too. Choose from: {', '.join(names)}."
    raise row.error(f"the course has no {kind} named {quoted(cell)}. {fix}")

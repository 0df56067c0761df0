"""One student's score on one assignment, from the results that hold it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.course import Assignment
from grader.results.model import Adjustment, Result, is_open, total


class Score(Struct, frozen=True, gc=False):
    """A student's work on an assignment, or on the part of it that one results folder holds."""

    assignment: str
    exercises: tuple[str, ...] = ()
    points: float | None = 0
    """Before any late penalty. None if it is not graded."""
    max_points: float = 0
    days_late: int = 0
    """0 if an override has replaced the penalty."""
    overridden: bool = False
    absent: bool = False
    excused: bool = False
    problem: str = ""
    """Why `points` is None."""
    report: Path | None = None
    added: tuple[float, ...] = ()
    """The points that staff added or took away, in order. They come after the late penalty."""


def scores_in(
    result: Result, assignments: Sequence[Assignment], report: Path, ended: Collection[str] = ()
) -> Iterator[Score]:
    """`ended` has the assignments whose last deadline has passed: `result.due` may be another's."""
    overrides, additions = _changes_by_exercise(result)
    late = {one.assignment: one.days for one in result.lateness}
    is_in_time = is_open(result.due, result.grace_minutes)
    for assignment in assignments:
        exercises = [one for one in result.exercises if one.name in assignment.exercises]
        if not exercises:
            continue
        names = tuple(one.name for one in exercises)
        is_replaced = names[0] in overrides
        points = total(overrides.get(one.name, one.score) for one in exercises)
        has_nothing = not points and (result.absent or not any(one.is_started for one in exercises))
        problem = ""
        if points is None:
            waiting = [one for one in exercises if one.score is None]
            unmarked = any(item.score is None for one in waiting for item in one.manual)
            has_run = all(check.score is not None for one in waiting for check in one.checks)
            problem = "not marked yet" if unmarked and has_run else "not graded"
        elif has_nothing and is_in_time and assignment.name not in ended:
            points, problem = None, "not due yet"
        added = (sum(shares.get(name, 0) for name in names) for shares in additions)
        yield Score(
            assignment.name,
            names,
            points,
            sum(one.max_score for one in exercises),
            days_late=0 if is_replaced else late.get(assignment.name, 0),
            overridden=is_replaced
            or any(one.kind == "override" and one.exercise in names for one in result.adjustments),
            absent=result.absent,
            excused=assignment.name in result.excused,
            problem=problem,
            report=report,
            added=tuple(filter(None, added)),
        )


def combined(parts: Sequence[Score], assignment: Assignment) -> Score:
    """Combine scores from several results, such as a folder for each exercise or for late work."""
    handed_in = {name for part in parts if not part.absent for name in part.exercises}
    counted: list[Score] = []
    for part in parts:
        # A zero for absence gives way to any other result for the same exercises.
        if not (part.absent and handed_in.issuperset(part.exercises)) or part.overridden:
            counted.append(part)
            handed_in.update(part.exercises)
    names = [name for part in counted for name in part.exercises]
    score = replace(
        counted[0],
        exercises=tuple(names),
        points=total(part.points for part in counted),
        max_points=sum(part.max_points for part in counted),
        days_late=max(part.days_late for part in counted),
        overridden=any(part.overridden for part in counted),
        absent=all(part.absent for part in counted),
        excused=any(part.excused for part in parts),
        problem=next((part.problem for part in counted if part.problem), ""),
        added=tuple(points for part in counted for points in part.added),
    )
    if len(names) > len(set(names)):
        return replace(score, points=None, problem="several results")
    if lacking := [name for name in assignment.exercises if name not in names]:
        return replace(score, points=None, problem=f"no result for {', '.join(lacking)}")
    return score


def _changes_by_exercise(result: Result) -> tuple[dict[str, float | None], list[dict[str, float]]]:
    """Each exercise's share of an override of several, and its share of each `adjust`."""
    most = {one.name: one.max_score for one in result.exercises}
    now = {one.name: one.score for one in result.exercises}
    shares: dict[str, float | None] = {}
    additions: list[dict[str, float]] = []
    for change in result.adjustments:
        covered = change.covers or list(most)
        if change.kind == "late":
            for name in covered:
                score = now[name]
                now[name] = None if score is None else score * (100 - change.percent_off) / 100
        elif change.kind == "adjust":
            additions.append(_shared_out(change, {name: now[name] for name in covered}, most))
            made = (
                0 if change.before is None or change.after is None else change.after - change.before
            )
            for name, points in additions[-1].items():
                if (score := now[name]) is not None and points:
                    now[name] = score + made * points / change.points
        elif change.exercise is None:
            others = total(score for name, score in now.items() if name not in covered)
            out_of = sum(most[name] for name in covered)
            for name in covered:
                if change.after is None or others is None:
                    now[name] = shares[name] = None
                else:
                    share = most[name] / out_of if out_of else 1 / len(covered)
                    now[name] = shares[name] = (change.after - others) * share
    return shares, additions


def _shared_out(
    change: Adjustment, earned: Mapping[str, float | None], most: Mapping[str, float]
) -> dict[str, float]:
    """Points are taken in proportion to what is earned, and added in proportion to the maximum."""
    is_taken = change.points < 0 and total(earned.values())
    sizes = {name: (score or 0) if is_taken else most[name] for name, score in earned.items()}
    whole = sum(sizes.values())
    return {
        name: change.points * (size / whole if whole else 1 / len(sizes))
        for name, size in sizes.items()
    }

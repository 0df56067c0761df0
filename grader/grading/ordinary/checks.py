"""Makes a check of each ordinary test: its name, its points, and the task that it is about."""

import functools
import math
import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import Any

from grader.course import Exercise
from grader.course.suites import Suite
from grader.errors import GraderError
from grader.grading.recording import OrdinaryTest, SuiteKey
from grader.grading.runner.check import Check


def checks_of(
    exercise: Exercise, suite: Suite, key: SuiteKey, *, hidden: bool, public: Collection[str]
) -> Iterator[Check]:
    """`public` has the keys of the public tests, which a hidden file of the same name repeats."""
    side, by_key = "hidden" if hidden else "public", {test.found.key: test for test in key.tests}
    grouped = {name for group in key.groups for name in group}
    # As on Gradescope, a test without `@weight` beside others with one is worth nothing.
    usual = 0 if any("weight" in test.found.decorated for test in key.tests) else 1
    for name, test in by_key.items():
        if name not in public and (name not in grouped or _path(test) in suite.test_files):
            yield _check(exercise, test, side, usual)
    commands = [
        *(
            (c, [by_key[n] for n in keys])
            for (c, _), keys in zip(suite.groups, key.groups, strict=True)
        ),
        *((command, [test]) for command, test in zip(suite.commands, key.commands, strict=True)),
    ]
    taken: list[str] = []
    for command, tests in commands:
        taken.append(command.name)
        nth = taken.count(command.name)
        words = {*re.findall(r"\w+", command.run), *(w for t in tests for w in t.found.words)}
        yield Check(
            item=None,
            id=f"{side}::{command.name}" + f"[{nth}]" * (nth > 1),
            title=command.name,
            hidden=hidden,
            points=1.0 if command.points is None else command.points,
            task=_task(exercise, "" if command.expected else command.name, words),
            own_seconds=exercise.check_seconds,
            tests=tuple(tests),
            command=command if command in suite.commands else None,
        )


def _check(exercise: Exercise, test: OrdinaryTest, side: str, usual: float) -> Check:
    found, decorated = test.found, test.found.decorated
    marks: dict[str, tuple[list[Any], dict[str, Any]]] = {
        n: (a, k) for n, a, k in found.marks[::-1]
    }
    if decorated.get("visibility", "visible") != "visible" and not test.hidden:
        raise GraderError(
            f"{found.id} has the visibility {decorated['visibility']!r}, but students get its "
            "file. Move the test to a file under solutions/."
        )
    worth = (
        next(iter(marks["points"][0]), None)
        if "points" in marks
        else decorated.get("weight", usual)
    )
    if not isinstance(worth, int | float) or not 0 <= worth < math.inf:
        raise GraderError(f"{found.id} is worth {worth!r}. Give it a number of points, 0 or more.")
    # pytest's own id spells out the parameters, which a hidden check must not reveal.
    name = found.key if test.hidden else found.id
    name = name.removeprefix("test_hidden.py::" if test.hidden else "test_public.py::")
    case = re.search(r"\[(\d+)]$", found.key)
    title = f"{found.title.removesuffix('.')} (case {case[1]})." if case else found.title
    bans = [(names, options) for mark, names, options in found.marks if mark == "forbid"]
    limit = marks.get("time_limit")
    # A test may reach its task only through what is set up for it.
    names_a_task = not set(exercise.tasks).isdisjoint(found.words)
    words = found.words if names_a_task else [*found.words, *found.set_up_words]
    return Check(
        item=None,
        id=f"{side}::{name}",
        title=f"{decorated['number']}) {title}" if "number" in decorated else title,
        hidden=test.hidden,
        points=0.0 if test.status in ("skipped", "xfailed") else float(worth),
        bonus=bool("points" in marks and marks["points"][1].get("bonus")),
        time_limit=(limit[0][0], limit[1].get("seconds", 0.02)) if limit else None,
        task=marks["task"][0][0] if "task" in marks else _task(exercise, found.key, words),
        forbid=tuple(name for names, _ in bans for name in names),
        forbids_loops=any(options.get("loops") for _, options in bans),
        own_seconds=exercise.check_seconds,
        tests=(test,),
    )


def _task(exercise: Exercise, name: str, words: Collection[str]) -> str:
    """The task in the test's name, else the last one that it uses, else the file it is about."""
    parts = [_spaced(part) for part in reversed(name.partition("[")[0].split("::"))]
    named = [sorted((t for t in exercise.tasks if _spaced(t) in p), key=len) for p in parts]
    used = [task for task in exercise.tasks if task in words]
    stems = (PurePosixPath(path).stem for path in exercise.answer_paths)
    files = [stem for stem in stems if stem in words or _spaced(stem) in parts[-1]]
    # `test_sum_of_squares` may name the task `sum` by chance, so a name that it uses comes first.
    both = [task for each in reversed(named) for task in each if task in words]
    return next((found[-1] for found in (both, *named, used, files) if found), exercise.name)


@functools.lru_cache(4096)
def _spaced(name: str) -> str:
    """` binary tree ` for `BinaryTree` and for `binary_tree`."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)
    return f" {' '.join(words).lower()} "


def _path(test: OrdinaryTest) -> str:
    return test.found.key.partition("::")[0]

"""Progressive hints: each request shows one more."""

import contextlib
import textwrap
from collections.abc import Collection

import msgspec

from grader.course import Course, manifest
from grader.course.settings import read_settings
from grader.files import write_whole
from grader.results.model import Result, Status
from grader.student.workspace import work_folder


class _HintsFile(msgspec.Struct, forbid_unknown_fields=True):
    format: int = 1
    hints: dict[str, list[str]] = {}


class _Progress(msgspec.Struct):
    format: int = 1
    shown: dict[str, int] = {}
    """The number of hints shown so far, by `exercise.task`."""


def first_failing_task(result: Result, started: Collection[str]) -> tuple[str, str] | None:
    """The first task that fails through its own fault, preferring exercises that are started."""
    failing = [
        (exercise.name, check.task)
        for exercise in result.exercises
        for check in exercise.checks
        if check.status is not Status.PASSED and not check.mend_first
    ]
    return min(failing, key=lambda pair: pair[0] not in started, default=None)


def next_hint(course: Course, exercise: str, task: str) -> str:
    path = course.exercises[exercise].folder / "hints.toml"
    hints = read_settings(path, _HintsFile).hints.get(task, []) if path.is_file() else []
    if not hints:
        return f"The course has no hints for {task}. `grader check {exercise}` shows what fails."
    record, progress = work_folder(course) / manifest.TOOLING / "hints-shown.json", _Progress()
    with contextlib.suppress(OSError, msgspec.DecodeError):
        progress = msgspec.json.decode(record.read_bytes(), type=_Progress)
    key = f"{exercise}.{task}"
    shown = progress.shown[key] = min(progress.shown.get(key, 0) + 1, len(hints))
    write_whole(record, msgspec.json.encode(progress))
    lines = [
        textwrap.fill(" ".join(hint.split()), 96, initial_indent=f"{at}. ", subsequent_indent="   ")
        for at, hint in enumerate(hints[:shown], 1)
    ]
    more = "Ask again for the next." if shown < len(hints) else "That was the last one."
    return "\n".join([f"Hint {shown} of {len(hints)} for {key}", *lines, more])

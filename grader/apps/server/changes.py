"""What changed from one attempt to the next: in the checks, and in the files."""

import difflib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.results.folder import Record
from grader.results.model import CheckResult, Result, Status
from grader.text import plain

_MOST_COMPARED_LINES, _MOST_SHOWN_LINES, _MOST_FILES = 1500, 300, 20
_KINDS = {"+": "added", "-": "removed", "@": "gap"}


class FileChange(NamedTuple):
    name: str
    verb: str
    lines: list[tuple[str, str]]
    """Each line of the diff with its kind. Only code is compared."""


class Changes(NamedTuple):
    mended: list[CheckResult]
    broken: list[CheckResult]
    files: list[FileChange]
    more_files: int


def changes_between(old: tuple[Record, Result], new: tuple[Record, Result]) -> Changes:
    """Each result must be as its reader may see it, since its checks are named."""
    before = {(one.name, c.id): c.status for one in old[1].exercises for c in one.checks}
    mended: list[CheckResult] = []
    broken: list[CheckResult] = []
    for exercise in new[1].exercises:
        for check in exercise.checks:
            statuses = (before.get((exercise.name, check.id), Status.NOT_GRADED), check.status)
            if Status.NOT_GRADED not in statuses and statuses.count(Status.PASSED) == 1:
                (mended if check.status is Status.PASSED else broken).append(check)
    files = list(_file_changes(old[0], new[0]))
    shown = [
        FileChange(plain(name), verb, _diff(*texts)) for name, verb, texts in files[:_MOST_FILES]
    ]
    return Changes(mended, broken, shown, len(files) - len(shown))


def _file_changes(old: Record, new: Record) -> Iterator[tuple[str, str, tuple[str, str]]]:
    before, after = _contents(old), _contents(new)
    for key in sorted(before.keys() | after.keys()):
        if key not in after:
            yield before[key][0], "is left out", ("", "")
        elif key not in before:
            yield after[key][0], "is new", ("", "")
        elif before[key][1:] != after[key][1:]:
            yield after[key][0], "changed", (before[key][2], after[key][2])


def _contents(record: Record) -> dict[str, tuple[str, str, str]]:
    """Each file's path, stored name and code. Code is keyed by module, whatever its file's name."""
    found = {
        module: (source.name, record.files.get(source.name, ""), source.text)
        for exercise in record.automatic.exercises
        for module, source in exercise.sources.items()
    }
    code = {name for name, _, _ in found.values()}
    for path, stored in record.files.items():
        if path not in code:
            name = PurePosixPath(path).name
            found[path if name in found else name] = (path, stored, "")
    return found


def _diff(old: str, new: str) -> list[tuple[str, str]]:
    before, after = old.splitlines(), new.splitlines()
    if max(len(before), len(after)) > _MOST_COMPARED_LINES:
        return [("gap", "The file is too long to compare here.")]
    lines = list(difflib.unified_diff(before, after, n=2, lineterm=""))[3:]
    shown = [
        (kind := _KINDS.get(line[0], "same"), "…" if kind == "gap" else plain(line, 300))
        for line in lines[:_MOST_SHOWN_LINES]
    ]
    return shown + [("gap", "… and more")] * (len(lines) > len(shown))

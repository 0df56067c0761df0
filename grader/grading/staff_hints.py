"""Hints that staff write for code that fails in the same way, kept with the course."""

import functools
import hashlib
import tomllib
from pathlib import Path

import msgspec
from msgspec.structs import replace

from grader.course import Exercise
from grader.errors import GraderError
from grader.files import write_whole
from grader.results.model import CheckResult, ExerciseResult, Status
from grader.text import plain

FORMAT = 1
_PREFIX = "staff_hint_"
_NOT_FAILURES = (Status.PASSED, Status.NOT_STARTED, Status.NOT_GRADED)


class StaffHint(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    task: str
    failure: str
    """The `id` of the `FailurePattern` that it explains."""
    text: str
    example: str = ""
    """The report's message for one such failure, as a reminder for staff who read the file."""


class _HintsFile(msgspec.Struct, forbid_unknown_fields=True):
    format: int = FORMAT
    hints: tuple[StaffHint, ...] = ()


class FailurePattern(msgspec.Struct, frozen=True):
    """How one task fails, where no known mistake explains it."""

    task: str
    checks: list[CheckResult]
    """The failing public checks, whose inputs survive a change of seed, or else the hidden ones."""

    @property
    def id(self) -> str:
        signatures = sorted((check.id, check.signature) for check in self.checks)
        return "f" + hashlib.sha256(ascii((self.task, signatures)).encode()).hexdigest()[:16]


def unexplained_failures(result: ExerciseResult) -> list[FailurePattern]:
    by_task: dict[str, list[CheckResult]] = {}
    for check in result.checks:
        # A failure caused by an earlier task says nothing about this one.
        if check.status not in _NOT_FAILURES and not check.mend_first:
            by_task.setdefault(check.task, []).append(check)
    failures = []
    for task, failed in by_task.items():
        signed = [check for check in failed if check.signature]
        if signed and not any(check.mistake and not _has_staff_hint(check) for check in failed):
            failures.append(
                FailurePattern(task, [check for check in signed if not check.hidden] or signed)
            )
    return failures


def hints_path(exercise: Exercise) -> Path:
    return exercise.solution_folder / "staff_hints.toml"


def read_hints(path: Path) -> dict[str, StaffHint]:
    """The hints in the file, by the id of the failure that each explains."""
    try:
        return _parsed(path, path.read_bytes())
    except FileNotFoundError:
        return {}


def save_hint(path: Path, hint: StaffHint) -> None:
    """Save the hint in place of the failure's earlier one. Empty text deletes the hint."""
    import tomlkit

    read_hints(path)
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
    document.setdefault("format", FORMAT)
    hints = document.setdefault("hints", tomlkit.aot())
    for index in reversed(range(len(hints))):
        if hints[index]["failure"] == hint.failure:
            del hints[index]
    if hint.text:
        hints.append(msgspec.structs.asdict(hint))
    write_whole(path, tomlkit.dumps(document))


def with_staff_hints(
    result: ExerciseResult, exercise: Exercise, path: Path | None = None
) -> ExerciseResult:
    """The result with the current staff hints, in place of any that it had before."""
    hints = read_hints(path or hints_path(exercise))
    if not hints and not any(map(_has_staff_hint, result.checks)):
        return result
    by_check = {
        check.id: hint
        for failure in unexplained_failures(result)
        if (hint := hints.get(failure.id))
        for check in failure.checks
    }
    return replace(result, checks=[_with(check, by_check.get(check.id)) for check in result.checks])


def _with(check: CheckResult, hint: StaffHint | None) -> CheckResult:
    if _has_staff_hint(check):
        check = replace(check, mistake=None, hint=check.replaced_hint, replaced_hint=None)
    if hint is None:
        return check
    name = _PREFIX + hint.failure[:7]
    return replace(check, mistake=name, hint=plain(hint.text), replaced_hint=check.hint)


def _has_staff_hint(check: CheckResult) -> bool:
    return (check.mistake or "").startswith(_PREFIX)


@functools.lru_cache(maxsize=64)
def _parsed(path: Path, content: bytes) -> dict[str, StaffHint]:
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
        if isinstance(table.get("format"), int) and table["format"] > FORMAT:
            raise GraderError(f"{path} is for a newer numgrade. Upgrade to read it.")
        return {hint.failure: hint for hint in msgspec.convert(table, _HintsFile).hints}
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, UnicodeError) as error:
        raise GraderError(f"{path} is not valid: {error}. Fix that and run again.") from error

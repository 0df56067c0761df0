"""Applying what staff decided about passes that could not be confirmed from outside."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from grader.classroom.policy.allocation import Recipient
from grader.classroom.policy.entries import Ruling
from grader.classroom.policy.manual import Basis
from grader.classroom.policy.rubric import version_of
from grader.classroom.sheets import quoted
from grader.results.model import REJECTED, CheckResult, ExerciseResult, Status, share_of
from grader.text import one_line


def code_version(result: ExerciseResult) -> str:
    """A hash of the student's modules, after a letter, so that no spreadsheet reads a number."""
    texts = sorted((module, source.text) for module, source in result.sources.items())
    return f"c{hashlib.sha256(ascii(texts).encode()).hexdigest()[:15]}"


def name_in_sheet(check: CheckResult) -> str:
    return one_line(check.id, None)


class Rulings:
    """One student's rows of unconfirmed.csv, for one exercise."""

    def __init__(self, recipient: Recipient, result: ExerciseResult, basis: Basis) -> None:
        self._result = result
        self._rows: dict[str, list[Ruling]] = defaultdict(list)
        self._in_force: dict[str, list[Ruling]] = defaultdict(list)
        self.basis_keys: set[str] = set()
        rows = [entry for entry in recipient.entries if isinstance(entry, Ruling)]
        rows = [row for row in rows if row.exercise == result.name]
        self._code = code_version(result) if rows else ""
        for row in rows:
            self._rows[row.test].append(row)
            if (row.code or self._first_code(row, recipient.id, basis)) == self._code:
                self._in_force[row.test].append(row)

    def _first_code(self, ruling: Ruling, student: str, basis: Basis) -> object:
        """The code that a row without `code` was first applied to. Editing the row renews it."""
        cells = [cell.strip() for cell in ruling.row.cells if cell.strip()]
        key = f"{student}/{ruling.exercise}/{ruling.test}/{version_of('u', cells)}"
        self.basis_keys.add(key)
        return basis.setdefault(key, self._code)

    def rows(self, check: CheckResult) -> Sequence[Ruling]:
        """All rows about the check, including those for other versions of the code."""
        return self._rows.get(name_in_sheet(check), ())

    def decisions(self, check: CheckResult) -> set[str]:
        """What the rows for this code say. The check is settled if that is one thing."""
        return {row.decision for row in self._in_force.get(name_in_sheet(check), ())}

    def applied(self) -> ExerciseResult:
        if not self._in_force:
            return self._result
        return self._result.with_checks([self._settled(check) for check in self._result.checks])

    def flags(self) -> list[str]:
        checks = self._result.checks if self._in_force else []
        names = {name_in_sheet(check) for check in checks}
        return [
            f"{rows[0].place} is for {quoted(test)}, which is no test of {self._result.name}. "
            "Correct or delete the row."
            for test, rows in self._in_force.items()
            if names and test not in names
        ]

    def _settled(self, check: CheckResult) -> CheckResult:
        if not check.is_unconfirmed or len(decisions := self.decisions(check)) != 1:
            return check
        check, credit = replace(check, unconfirmed=""), check.unconfirmed_credit
        if "accept" in decisions and credit < 1:
            score, said = share_of(check.max_score, credit), "The test gives partial credit."
            return replace(check, status=Status.FAILED, score=score, message=said)
        if "accept" in decisions:
            return replace(check, status=Status.PASSED, score=check.max_score, message="")
        return replace(check, status=Status.FAILED, score=0.0, message=REJECTED)

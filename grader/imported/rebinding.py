"""Finds where a student's cells replace what the course provides and a test then reads."""

import ast
from typing import NamedTuple

from grader.course.notebooks import code
from grader.course.notebooks.model import Role, Source
from grader.sandbox.names import IMPORTS, bound_names, changed_in_place, in_own_scope, read_names
from grader.sandbox.parsing import parsed_statements


class Rebound(NamedTuple):
    names: set[str]
    """What the student's own statements bind, or set an attribute of, and the solution's do not."""
    data: dict[str, ast.stmt]
    """Those that a locked cell loads and the student overwrites, each with the locked statement."""


class Provided:
    """What the course's own notebook binds."""

    def __init__(self, source: Source) -> None:
        self._statements = [
            (cell.role, each)
            for cell in source.cells
            if cell.is_code
            for each in code.statements(cell.source)
        ]
        self._known = {ast.dump(each) for _, each in self._statements}
        answers = [each for role, each in self._statements if role is Role.ANSWER]
        filled = changed_in_place(node for each in answers for node in ast.walk(each))
        imported = bound_names(each for _, each in self._statements if type(each) in IMPORTS)
        self._to_write = bound_names(answers) | (filled - imported)

    def rebound_in(self, text: str) -> Rebound:
        own = [each for each in parsed_statements(text) if ast.dump(each) not in self._known]
        patched = (node for node in in_own_scope(own) if isinstance(node, ast.Attribute))
        names = (bound_names(own) | changed_in_place(patched)) - self._to_write
        overwritten = names & {
            name for each in own for name in bound_names([each]) - read_names([each])
        }
        last = {
            name: (role, each)
            for role, each in (self._statements if overwritten else ())
            for name in bound_names([each]) & overwritten
        }
        loaded = {
            name: each
            for name, (role, each) in last.items()
            if role is Role.LOCKED and type(each) is ast.Assign and read_names([each])
        }
        return Rebound(names, dict(loaded))

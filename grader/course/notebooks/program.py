"""A notebook's steps as one source text, with a checkpoint at each test cell."""

import re

from grader.course.notebooks import code
from grader.course.notebooks.late_tests import late_checkpoint, undisturbed
from grader.course.notebooks.layout import Step
from grader.course.notebooks.model import Seeding, Source
from grader.course.work import SourceFile
from grader.sandbox.names import DEFINITIONS, IMPORTS, bound_names

_MAY_DRAW = re.compile(r"\b(?:matplotlib|pylab|seaborn|plot|hist|scatter)\b")
_CLOSE_FIGURES = (
    'getattr(__import__("sys").modules.get("matplotlib.pyplot"), "close", str)("all")'
    "  # As Jupyter does."
)
_NO_OTTER = '__import__("sys").modules["otter"] = __import__("unittest.mock").mock.MagicMock()'
_NOSE = re.compile(r"^(?:import nose|from nose)\b[^(\\\n]*$", re.MULTILINE)
"""An import of nose, which is dropped: only tests use it, and they get a stand-in."""


def program(name: str, steps: list[Step], source: Source, *, imports_otter: bool) -> SourceFile:
    """Join the steps. If a helper `imports_otter`, Otter is mocked, since no worker has it."""
    seeding = source.seeding
    lines = [_NO_OTTER] * imports_otter
    cells, checkpoints = [], []
    needed = {name for step in steps for name in code.needs(step.text)}
    may_draw = any(_MAY_DRAW.search(step.text) for step in steps)
    for step in steps:
        text = step.text
        if seeding and (step.test or code.statements(text)):
            lines.append(_seed_line(seeding))
            text = seeding.put_in(text)
        if step.test:
            checkpoints.append((step.test.name, len(lines)))
            text = _shared_definitions(step.test.source, needed)
        if text.strip():
            # Code restored from the course has no cell number, so it counts as the cell above.
            cells += [(len(lines) + 1, step.number)] if step.number else []
            text = _NOSE.sub("", code.python(text))
            lines += [*text.split("\n"), ""]
        if may_draw and (step.test or "(" in text):
            lines.append(_CLOSE_FIGURES)
    if any(test.hidden for test in source.tests):
        ends, (can_wait, last) = dict(checkpoints), undisturbed(steps, source.tests)
        checkpoints += [(late_checkpoint(at), ends[last if at in can_wait else at]) for at in ends]
    return SourceFile(name, "\n".join(lines), tuple(cells), tuple(checkpoints))


def _seed_line(seeding: Seeding) -> str:
    if seeding.variable:
        return f"{seeding.variable} = {seeding.value}"
    modules = ('__import__("numpy").random', '__import__("random")')
    return "; ".join(f"{module}.seed({seeding.value})" for module in modules)


def _shared_definitions(public_test: str, needed: set[str]) -> str:
    """The imports and definitions of a test cell that other cells rely on."""
    return "\n".join(
        code.text_of(public_test, statement)
        for statement in code.statements(public_test)
        if isinstance(statement, IMPORTS + DEFINITIONS)
        and bound_names([statement]) & (needed | {"*"})
    )

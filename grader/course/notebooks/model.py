"""A model of a source notebook, common to nbgrader and Otter."""

import re
from enum import StrEnum
from typing import Any

from msgspec import Struct

from grader.course.notebooks.ipynb import table

FORMAT = 1


class Role(StrEnum):
    GIVEN = "given"
    """Text, or code that students may edit."""
    LOCKED = "locked"
    """Code that is always taken from the course's copy."""
    ANSWER = "answer"
    TEST = "test"
    """Where tests run. Each such cell is a checkpoint."""


class Cell(Struct, omit_defaults=True):
    number: int
    """Its place in the notebook that it was read from, counted from 1."""
    type: str
    source: str
    """The text, including the solution. For a test cell, only the public part."""
    handout: str | None = None
    """What students get; None if they do not get the cell."""
    role: Role = Role.GIVEN
    name: str = ""
    """nbgrader's `grade_id`, or the question that an Otter check cell is for."""
    id: str = ""
    metadata: dict[str, Any] = {}
    attachments: dict[str, Any] = {}
    output: str = ""
    """The text of the saved output."""
    raises: bool = False
    """It was saved with an error, or is tagged as raising one."""

    @property
    def is_code(self) -> bool:
        return self.type == "code"

    @property
    def tags(self) -> list[Any]:
        found = self.metadata.get("tags")
        return found if isinstance(found, list) else []

    @property
    def nbgrader(self) -> dict[str, Any]:
        return table(self.metadata.get("nbgrader"))

    @property
    def grade_id(self) -> str:
        return str(self.nbgrader.get("grade_id") or "")


class Style(StrEnum):
    CELL = "cell"
    """nbgrader: passes unless it raises, and a final number is its score."""
    DOCTEST = "doctest"
    FUNCTION = "function"
    """Otter: one function, whose parameters are filled from the notebook's names."""


class Case(Struct, frozen=True, omit_defaults=True):
    code: str
    style: Style = Style.CELL
    expected: str = ""
    """A doctest's output."""
    failure_message: str = ""
    success_message: str = ""
    continues: bool = False
    """Whether it continues the previous case's doctest, and so sees the names defined there."""


class Test(Struct, frozen=True):
    """One check. Where public and hidden code share their points there are two of one name: a
    public one worth nothing, and a hidden one with all the code."""

    name: str
    title: str
    checkpoint: str
    """The name of the test cell at which it runs."""
    number: int
    """The number of the cell that holds its code."""
    points: float
    hidden: bool
    cases: tuple[Case, ...]


class HandMarked(Struct, frozen=True):
    name: str
    title: str
    points: float
    cell: str
    """The `grade_id` or tag of the answer's cells; empty for the whole notebook."""
    scheme: str = ""


class Seeding(Struct, frozen=True):
    """Otter's seed, which is set before every cell."""

    value: int
    variable: str = ""
    """The variable that is set to the seed. If empty, the global generators are seeded."""

    def put_in(self, text: str) -> str:
        """The code with the seed's value in each assignment to its variable."""
        assignment = rf"(?m)^([ \t]*{re.escape(self.variable)} *= *)\d+"
        return re.sub(assignment, rf"\g<1>{self.value}", text) if self.variable else text

    def masked(self, text: str) -> str:
        """The code without the seed, which may be secret."""
        before = (
            rf"{re.escape(self.variable)} *= *" if self.variable else r"\)(?:\.random)?\.seed\("
        )
        return re.sub(rf"({before}){self.value}\b", r"\1...", text)


class Source(Struct):
    tool: str
    cells: list[Cell]
    tests: list[Test]
    hand_marked: list[HandMarked] = []
    seeding: Seeding | None = None
    listed_files: list[str] = []
    staff_files: list[str] = []
    """Files that Otter lists for the autograder only."""
    exported_files: list[str] = []
    """What Otter's export cell packs beside the notebook."""
    config_files: list[str] = []
    """Where Otter's `config_file` was found."""
    packages: list[str] = []
    """The packages to allow. Set in a handout, where the solution's imports cannot be seen."""
    left_out: list[str] = []
    """In a handout: tests that are not scored, but are run for the names that they define."""
    remarks: list[str] = []
    """Notes for the author on what nbgrader or Otter did that is not done here."""
    tasks: list[str] = []
    """The names that answers define and tests read."""
    seen_by_functions: list[str] = []
    """Names that the notebook's functions must see at once when a test sets or deletes them."""
    inferred: list[HandMarked] = []
    """Questions that the notebook only implies. Import puts them in exercise.toml, to be edited."""
    format: int = FORMAT

    def heading_above(self, index: int) -> str:
        """The last Markdown heading, or bold "Question 2", above the cell at `index`."""
        for cell in reversed(self.cells[:index]):
            if cell.type == "markdown" and cell.handout:
                titles = re.findall(
                    r"(?im)^#{1,6} +(\S.*)|^\*\*((?:question|exercise|problem|task)\b.*?)\*\*",
                    cell.handout,
                )
                if titles:
                    return re.sub(r"<[^>]*>|[*#]", "", "".join(titles[-1])).strip(" .:")[:100]
        return ""


class BadCell(Exception):
    """A mistake in a source notebook. The message has the cause, then the fix."""

    def __init__(self, cell: Cell, message: str) -> None:
        super().__init__(f"cell {cell.number}: {message}")

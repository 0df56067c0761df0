"""Reads an Otter notebook: Assign's v1 (blocks) or v0 (fenced questions), or one with test files.

Each format has a reader that sorts the cells into text, answers and tests. All three hand them to
a `_Builder`, which blanks the solutions, so that every format hides them in the same way.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from grader.course.notebooks import code
from grader.course.notebooks.cells import parse
from grader.course.notebooks.ipynb import table
from grader.course.notebooks.model import BadCell, Cell, HandMarked, Role, Seeding, Source
from grader.course.notebooks.otter_questions import TEST_CONFIG, Question, read_test_file, read_yaml

_BOUNDARY = re.compile(
    r"\s*#\s+(?:(begin|end)\s+(question|prompt|solution|tests)|assignment\s+config)", re.IGNORECASE
)
_QUESTION = re.compile(r"\s*#\s+BEGIN QUESTION\s*\n\s*\w+:")
_OTTER_FENCE = re.compile(r"(?ms)^ *```otter *\n(.*?)^ *``` *$")
_V0_FENCE = re.compile(r"(?ms)^ *``` *\n *BEGIN (QUESTION|ASSIGNMENT) *\n(.*?)^ *``` *$")
_V0_TEST = re.compile(r"\s*#+\s*(hidden\s*)?test\b", re.IGNORECASE)
_IGNORED_CELL = re.compile(r"##\s*ignore\s*##|#\s*ignore\b", re.IGNORECASE)
_DROPPED = re.compile(r"# ?(?:SOLUTION NO PROMPT|BEGIN PROMPT|END PROMPT|SEED)\s*$")
_SOLUTION = re.compile(r"# ?SOLUTION\b")
_TARGET = re.compile(r"\s*[\w(\[*](?:[\w.,*() ]|\[[^#]*?\])*?(?::[\w\[\]., |]+)?[-+*/]?=(?!=)")
_WRITTEN_SOLUTION = re.compile(r"(?im)^(<strong>|\*\*)solution:?(</strong>|\*\*)")
_WRITTEN_STUB = "_Type your answer here, replacing this text._"
_EXPORTED = re.compile(r"<!-- (BEGIN|END) QUESTION -->")
_STATED_POINTS = re.compile(r"(?m)^(?:_Points:_|points:) *(\d+(?:\.\d+)?)")
_FILE_KEYS = ("files", "student_files")


def read_otter(cells: list[Cell], folder: Path) -> Source | None:
    """Read an Otter notebook. Returns None if it has no question in either format."""
    cells = [cell for cell in cells if not _IGNORED_CELL.match(cell.source)]
    builder = _Builder(folder)
    split = [part for cell in cells for part in _split_at_fences(cell)]
    if any(cell.type == "raw" and _BOUNDARY.match(cell.source) for cell in split):
        _read_blocks(split, builder)
    elif any(cell.type == "markdown" and _V0_FENCE.search(cell.source) for cell in cells):
        _read_v0(cells, builder)
    elif marker := next((cell for cell in cells if _QUESTION.match(cell.source)), None):
        raise BadCell(
            marker, "Otter's BEGIN and END markers must be in raw cells. Change each cell's type."
        )
    else:
        return None
    return builder.build()


def read_with_test_files(
    cells: list[Cell], metadata: dict[str, Any], folder: Path
) -> Source | None:
    """Read tests from `tests/*.py` and the metadata. Returns None if there are none."""
    files = {
        path: text
        for path in sorted(folder.glob("tests/*.py"))
        if re.search(r"(?m)^test *= *\{|^@.*test_case", text := path.read_text("utf-8", "replace"))
    }
    stored = table(table(metadata.get("otter")).get("tests"))
    waiting = {path.stem: text for path, text in files.items()} | stored
    if not waiting:
        return None
    builder = _Builder(folder)

    def check(name: str, cell: Cell) -> None:
        if name in waiting:
            builder.finish(read_test_file(name, waiting.pop(name), cell))

    for cell in cells:
        asked = code.CHECK_CALL.findall(cell.source) if cell.is_code else []
        builder.add(cell)
        is_solution = "otter_assign_solution_cell" in cell.tags and "otter_include" not in cell.tags
        if not cell.is_code and (is_solution or _WRITTEN_SOLUTION.search(cell.source)):
            cell.handout = None
        for name in (*asked, *(table(cell.metadata.get("otter")).get("tests") or ())):
            check(name, cell)
    if not any(cell.role is Role.ANSWER for cell in cells):
        raise ValueError(
            "no line of it is marked `# SOLUTION`, so it is either the students' copy or one that "
            "cannot be blanked. Import the notebook with the solutions, and mark them"
        )
    for name in list(waiting):
        check(name, cells[-1])
    source = builder.build()
    source.staff_files = [path.relative_to(folder).as_posix() for path in files]
    for span in _exported_spans(source.cells):
        if all(source.cells[index].role is not Role.TEST for index in span):
            _infer_question(source, span)
    return source


def _exported_spans(cells: list[Cell]) -> Iterator[range]:
    """The cells of each question that Otter Assign has marked for its PDF."""
    start = None
    for index, cell in enumerate(cells):
        for edge in _EXPORTED.findall(cell.source) if cell.type == "markdown" else ():
            if start is not None:
                yield range(start, index)
            start = index if edge == "BEGIN" else None
    if start is not None:
        yield range(start, len(cells))


def _infer_question(source: Source, span: range) -> None:
    """Otter Assign's output does not say `manual`, but only a person can mark what has no test."""
    cells = source.cells[span.start : span.stop]
    answers = [
        cell
        for cell in cells[1:]
        if cell.role is Role.ANSWER or cell.handout is None or "otter_answer_cell" in cell.tags
    ] or cells[1:]
    if not answers:
        return
    if all(cell.handout is None for cell in answers):
        answers[0].handout = _WRITTEN_STUB
    name = f"written_{len(source.inferred) + 1}"
    for cell in answers:
        cell.metadata = {**cell.metadata, "tags": [*cell.tags, f"answer:{name}"]}
    stated = _STATED_POINTS.search("\n".join(cell.source for cell in cells if not cell.is_code))
    title = source.heading_above(span.start + 1) or name
    points = float(stated[1]) if stated else 1
    source.inferred.append(HandMarked(name, title, points, f"answer:{name}", _scheme(answers)))


def _scheme(answers: list[Cell]) -> str:
    return "\n\n".join(
        f"```python\n{cell.source}\n```" if cell.is_code else cell.source
        for cell in answers
        if cell.source != cell.handout
    )


class _Builder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings: dict[str, Any] = {}
        self.source = Source("Otter", [], [])
        self._questions: dict[str, Question] = {}

    def configure(self, cell: Cell, settings: dict[str, Any]) -> None:
        if name := settings.get("config_file"):
            # `grader import` keeps a copy beside the notebook.
            path = self.folder / str(name)
            path = min(self.folder / path.name, path, key=lambda place: not place.is_file())
            if not path.is_file():
                raise BadCell(
                    cell, f"its config_file {name} is missing. Put it beside the notebook."
                )
            self.settings |= read_yaml(cell, path.read_text(encoding="utf-8-sig"))
            self.source.config_files.append(str(path))
        self.settings |= settings

    def add(self, cell: Cell, role: Role = Role.GIVEN) -> None:
        cell.source = cell.handout = _without_ignored_lines(cell)
        if cell.is_code:
            # Unlike Otter, also blank solution lines that are outside a solution block.
            blank = _without_solution(cell)
            cell.role = role if blank == cell.source else Role.ANSWER
            cell.handout = code.without_old_tool(blank)
            if cell.source.strip() and not cell.handout.strip() and cell.role is not Role.ANSWER:
                return
        self.source.cells.append(cell)

    def add_answer(self, question: Question, cell: Cell, *, is_prompt: bool = False) -> None:
        is_written = not cell.is_code and not is_prompt and "otter_include" not in cell.tags
        if is_written and question.is_manual and not question.has_prompt:
            stub = Cell(cell.number, "markdown", _WRITTEN_STUB)
            self.add_answer(question, stub, is_prompt=True)
        question.has_prompt |= is_prompt
        self.add(cell, Role.ANSWER)
        cell.role = Role.ANSWER
        if is_written:
            cell.handout = None
        cell.metadata = {**cell.metadata, "tags": [*cell.tags, f"answer:{question.name}"]}
        question.answers.append(cell)

    def finish(self, question: Question) -> None:
        if question.name in self._questions:
            raise BadCell(question.cell, f"a second question is named {question.name}. Rename it.")
        self._questions[question.name] = question
        question.heading = self.source.heading_above(len(self.source.cells))
        if question.test_cells:
            check = Cell(question.test_cells[0].number, "code", "", None, Role.TEST, question.name)
            if question.settings.get("check_cell", True):
                check.handout = (
                    f"import grader.imported\n\ngrader.imported.check({question.name!r})"
                )
            self.source.cells.append(check)

    def build(self) -> Source:
        source, settings = self.source, self.settings
        doctest = table(settings.get("tests")).get("ok_format", True)
        for question in self._questions.values():
            source.tests += question.tests(doctest=doctest)
            if question.is_manual or not question.test_cells:
                self._mark_by_hand(question)
        public = {test.checkpoint for test in source.tests if not test.hidden}
        for cell in source.cells:
            if cell.role is Role.TEST and cell.name not in public:
                cell.handout = None
        source.listed_files = [name for key in _FILE_KEYS for name in _paths(settings.get(key))]
        source.staff_files = _paths(settings.get("autograder_files"))
        source.exported_files = _paths(table(settings.get("export_cell")).get("files"))
        if settings.get("plugins"):
            source.remarks.append("Otter's plugins are not run.")
        self._seed()
        return source

    def _mark_by_hand(self, question: Question) -> None:
        points = question.points_by_hand()
        if not question.is_manual:
            self.source.remarks.append(
                f"{question.name} has no tests and is not `manual`, so, as in Otter, "
                "it earns nothing. Add `manual: true` to mark it by hand."
            )
            return
        scheme = _scheme(question.answers)
        title, tag = question.heading or question.name, f"answer:{question.name}"
        self.source.hand_marked.append(HandMarked(question.name, title, points, tag, scheme))

    def _seed(self) -> None:
        seed, generate = self.settings.get("seed"), table(self.settings.get("generate"))
        variable = str(table(seed).get("variable") or generate.get("seed_variable") or "")
        values = table(seed).get("autograder_value"), generate.get("seed"), seed
        if (value := next((v for v in values if isinstance(v, int)), None)) is not None:
            self.source.seeding = Seeding(value, variable)
        if isinstance(for_students := table(seed).get("student_value"), int):
            for cell in self.source.cells:
                if cell.is_code and cell.handout:
                    cell.handout = Seeding(for_students, variable).put_in(cell.handout)


def _paths(listed: object) -> list[str]:
    return [str(name) for name in (listed if isinstance(listed, list) else [listed]) if name]


def _split_at_fences(cell: Cell) -> Iterator[Cell]:
    """Split a Markdown cell at its `otter` code fences, each of which becomes a raw cell."""
    if cell.type != "markdown" or not re.search(r"(?m)^ *```otter *$", cell.source):
        yield cell
        return
    for index, text in enumerate(_OTTER_FENCE.split(cell.source)):
        if re.search(r"(?m)^ *```otter *$", text):
            raise BadCell(cell, "a ```otter fence is never closed. Add a line with ```.")
        if text.strip():
            kind = "raw" if index % 2 else "markdown"
            yield replace(cell, type=kind, source=text.strip("\n"), id="")


def _read_blocks(cells: list[Cell], builder: _Builder) -> None:
    question: Question | None = None
    open_blocks: list[tuple[str, Cell]] = []
    for cell in cells:
        block = open_blocks[-1][0] if open_blocks else ""
        boundary = _BOUNDARY.match(cell.source) if cell.type == "raw" else None
        if boundary and not boundary[1]:
            builder.configure(cell, read_yaml(cell, cell.source))
        elif boundary and boundary[1].upper() == "END":
            ends = boundary[2].upper()
            if ends not in dict(open_blocks):
                raise BadCell(cell, f"END {ends} has no BEGIN {ends} before it. Add that cell.")
            if ends != block:
                raise _unclosed(*open_blocks[-1])
            open_blocks.pop()
            if question and not open_blocks:
                builder.finish(question)
                question = None
        elif boundary:
            begins = boundary[2].upper()
            if len(open_blocks) > (begins != "QUESTION"):
                raise _unclosed(*open_blocks[-1])
            if begins == "QUESTION":
                question = Question(cell, read_yaml(cell, cell.source))
            elif not question:
                raise BadCell(cell, f"BEGIN {begins} is outside a question. Move it into one.")
            open_blocks.append((begins, cell))
        elif question and block == "TESTS":
            if cell.is_code and cell.source.strip():
                question.test_cells.append(cell)
        elif question and block != "QUESTION":
            builder.add_answer(question, cell, is_prompt=block == "PROMPT")
        else:
            is_to_fill_in = re.search(r"(?m)(^|=)\s*\.\.\.\s*(#|$)", cell.source)
            builder.add(cell, Role.LOCKED if question and not is_to_fill_in else Role.GIVEN)
    if open_blocks:
        raise _unclosed(*open_blocks[-1])


def _unclosed(block: str, cell: Cell) -> BadCell:
    return BadCell(cell, f"BEGIN {block} is never closed. Add a raw cell with # END {block}.")


def _read_v0(cells: list[Cell], builder: _Builder) -> None:
    question: Question | None = None
    answered = False
    for cell in cells:
        fence = _V0_FENCE.search(cell.source) if cell.type == "markdown" else None
        is_written = cell.type == "markdown" and _WRITTEN_SOLUTION.search(cell.source)
        if cell.is_code and (_V0_TEST.match(cell.source) or TEST_CONFIG.match(cell.source)):
            if question:
                question.test_cells.append(cell)
                answered = True
                continue
            if re.match(r"\s*#+\s*(HIDDEN\s*)?TEST\b|\s*#+\s*(?i:hidden)|\"", cell.source):
                raise BadCell(cell, "this test follows no question. Move it below an answer.")
        elif question and not answered and not fence:
            is_prompt = not cell.is_code and not is_written
            answered = not (is_prompt and question.is_manual)
            builder.add_answer(question, cell, is_prompt=is_prompt)
            continue
        if question:
            builder.finish(question)
            question = None
        if fence:
            settings = read_yaml(cell, fence[2])
            cell.source = (cell.source[: fence.start()] + cell.source[fence.end() :]).strip()
            if fence[1] == "ASSIGNMENT":
                builder.configure(cell, settings)
            else:
                question, answered = Question(cell, settings), False
        if cell.source or not fence:
            builder.add(cell)
        if is_written:
            cell.handout, cell.role = _WRITTEN_STUB, Role.ANSWER
    if question:
        builder.finish(question)


def _without_ignored_lines(cell: Cell) -> str:
    lines = _outside(cell, cell.source.split("\n"), "IGNORE")
    return "\n".join(line for line in lines if not line.rstrip().endswith("# IGNORE"))


def _without_solution(cell: Cell) -> str:
    lines = [line for line in cell.source.split("\n") if not _DROPPED.search(line)]
    kept = _outside(cell, lines, "SOLUTION", "...")
    for index, line in enumerate(kept):
        if _SOLUTION.search(line):
            target = _TARGET.match(line)
            is_assignment = target and parse(f"{target[0].strip()} 0") is not None
            kept[index] = f"{target[0]} ..." if target and is_assignment else _indent(line) + "..."
    return "\n".join(kept)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _outside(cell: Cell, lines: list[str], word: str, stub: str = "") -> list[str]:
    """The lines outside `# BEGIN word` and `# END word`."""
    kept, inside = [], False
    for line in lines:
        if begins := re.match(rf"\s*#+ *BEGIN {word}( NO PROMPT)?", line):
            if inside:
                raise BadCell(cell, f"BEGIN {word} comes twice. Put # END {word} between them.")
            inside = True
            kept += [_indent(line) + stub] if stub and not begins[1] else []
        elif re.search(rf"# *END {word}[ #]*$", line):
            if not inside:
                raise BadCell(cell, f"END {word} has no BEGIN {word} before it. Add that line.")
            inside = False
        elif not inside:
            kept.append(line)
    if inside:
        raise BadCell(cell, f"BEGIN {word} is never closed. Add a line with # END {word}.")
    return kept

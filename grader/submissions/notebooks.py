"""A notebook's code cells as one source text."""

import json
from collections.abc import Collection

import msgspec
from msgspec import Struct

from grader.cells import python_cell
from grader.source import SourceFile
from grader.submissions import limits
from grader.submissions.limits import Budget, Unreadable, check_size
from grader.text import one_line


class _StoredCell(Struct):
    cell_type: str
    source: str | list[str] = ""


class _StoredNotebook(Struct):
    cells: list[_StoredCell]


class Definition(Struct, frozen=True):
    name: str
    cell: int
    lines: range


class Notebook:
    def __init__(self, name: str, data: bytes, budget: Budget) -> None:
        self.name = name
        sources = _code_cells(data)
        size = sum(map(len, sources.values()))
        check_size(size, limits.PYTHON_BYTES)
        budget.code.spend(size)
        self.cells = [python_cell(number, source) for number, source in sources.items()]
        self.definitions = [
            Definition(defined, cell.number, lines)
            for cell in self.cells
            for defined, lines in cell.definitions()
        ]

    def source(self, without: Collection[Definition] = ()) -> SourceFile:
        lines: list[str] = []
        starts = {}
        for cell in self.cells:
            starts[cell.number] = len(lines)
            lines += [*cell.lines, ""]
        for definition in without:
            for index in definition.lines:
                line = starts[definition.cell] + index
                lines[line] = "# " + lines[line]
        cells = tuple((start + 1, number) for number, start in starts.items())
        return SourceFile(self.name, "\n".join(lines), cells)


def _code_cells(data: bytes) -> dict[int, str]:
    """By position among all the cells, from 1."""
    if not data.strip():  # As an editor makes a new one.
        return {}
    if sum(map(data.count, (b",", b"[", b"{"))) > limits.NOTEBOOK_VALUES:
        raise Unreadable(f"is past the limit of {limits.NOTEBOOK_VALUES:,} JSON values")
    try:
        document = json.loads(data)
        if "worksheets" in document:  # nbformat is slow to import, and only these need it.
            import nbformat

            document = nbformat.reads(json.dumps(document), as_version=4)
        cells = msgspec.convert(document, _StoredNotebook).cells
    except Exception as error:  # nbformat's converters raise whatever they run into.
        raise Unreadable(f"is not a valid notebook ({one_line(str(error), 100)})") from error
    if len(cells) > limits.NOTEBOOK_CELLS:
        raise Unreadable(f"is past the limit of {limits.NOTEBOOK_CELLS:,} cells")
    return {
        # JSON can spell lone surrogates and null characters, which no source file can hold.
        number: "".join(cell.source).encode("utf-8", "replace").decode().replace("\0", "?")
        for number, cell in enumerate(cells, 1)
        if cell.cell_type == "code"
    }

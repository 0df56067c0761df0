"""Reads an `.ipynb` file as cells, and as a source notebook of either tool."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.course.notebooks import code
from grader.course.notebooks.ipynb import SavedCell, read_notebook, table
from grader.course.notebooks.model import BadCell, Cell, HandMarked, Role, Source
from grader.course.notebooks.nbgrader import read_nbgrader
from grader.course.notebooks.otter import read_otter, read_with_test_files
from grader.errors import GraderError
from grader.sandbox.names import DEFINITIONS, IMPORTS, bound_names, read_names
from grader.text import one_line


class _Output(Struct):
    output_type: str = ""
    name: str = ""
    text: str | list[str] = ""
    data: dict[str, Any] = {}


def read_document(data: bytes, *, outputs: bool) -> tuple[list[Cell], dict[str, Any]]:
    """The cells and the metadata. Raises ValueError if this is not a notebook."""
    saved = read_notebook(data, is_trusted=True)
    cells = [_cell(number, cell, outputs) for number, cell in enumerate(saved.cells, 1)]
    return cells, table(saved.metadata)


def _cell(number: int, saved: SavedCell, with_outputs: bool) -> Cell:
    # Colab keeps a cell's id in its metadata.
    source, identifier = saved.code, saved.id or saved.metadata.get("id")
    cell = Cell(number, saved.cell_type, source, source, metadata=saved.metadata)
    cell.id = identifier if isinstance(identifier, str) else ""
    cell.attachments = saved.attachments or {}
    if with_outputs:
        outputs = msgspec.convert(saved.outputs, list[_Output])
        cell.raises = "raises-exception" in saved.tags or any(
            output.output_type == "error" for output in outputs
        )
        cell.output = "".join(
            "".join(output.text or output.data.get("text/plain", ""))
            + "\n" * ("text/plain" in output.data)
            for output in outputs
            if output.name != "stderr" and not any(kind[:6] == "image/" for kind in output.data)
        )
    return cell


def read_source_notebook(path: Path) -> Source:
    try:
        cells, metadata = read_document(path.read_bytes(), outputs=True)
    except FileNotFoundError:
        raise GraderError(f"{path} is missing. Check the path, or restore the file.") from None
    except IsADirectoryError:
        raise GraderError(f"{path} is a folder. Import each notebook in it by its name.") from None
    except (ValueError, RecursionError) as error:
        cause = f"{path} is not a notebook ({one_line(str(error), 100)})"
        raise GraderError(f"{cause}. Name an .ipynb file that Jupyter opens.") from error
    language = str(table(metadata.get("kernelspec")).get("language") or "python")
    if not language.lower().startswith("python"):
        raise GraderError(f"{path} is written in {language}. Only Python notebooks can be graded.")
    try:
        source = (
            read_otter(cells, path.parent)
            or read_nbgrader(cells, path.parent)
            or read_with_test_files(cells, metadata, path.parent)
        )
    except BadCell as error:
        raise GraderError(f"{path}, {error}") from error
    except ValueError as error:
        raise GraderError(f"{path} cannot be used: {error}.") from error
    if source is None or not (source.tests or source.hand_marked):
        raise GraderError(
            f"{path} is not a source notebook: it has no nbgrader grade cell and no Otter "
            "question. Name the instructor's notebook, the one with solutions and tests."
        )
    source.hand_marked, source.inferred = map(
        _with_distinct_titles, (source.hand_marked, source.inferred)
    )
    source.tasks = _tasks(source)
    cells = [cell for cell in source.cells if cell.is_code and cell.role is not Role.TEST]
    statements = [each for cell in cells for each in code.statements(cell.source)]
    functions = [each for each in statements if isinstance(each, DEFINITIONS)]
    source.seen_by_functions = sorted(read_names(functions) | bound_names(functions))
    return source


def _with_distinct_titles(items: list[HandMarked]) -> list[HandMarked]:
    """Questions under one heading would have the same title, so each gets its name too."""
    titles = [item.title for item in items]
    return [
        replace(item, title=f"{item.title} ({item.name})") if titles.count(item.title) > 1 else item
        for item in items
    ]


def _tasks(source: Source) -> list[str]:
    tested = {name for t in source.tests for case in t.cases for name in code.names_used(case)}
    answers = [cell for cell in source.cells if cell.role is Role.ANSWER and cell.is_code]
    statements = [s for cell in answers for s in code.statements(cell.source)]
    defined = [sorted(bound_names([s])) for s in statements if not isinstance(s, IMPORTS)]
    return list(dict.fromkeys(name for names in defined for name in names if name in tested))

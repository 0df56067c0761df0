"""Writes nbgrader and Otter source notebooks, and students' copies of them."""

import json
import textwrap


def _cell(kind, source, **metadata):
    cell = {"cell_type": kind, "metadata": metadata, "source": textwrap.dedent(source).strip("\n")}
    return cell | ({"outputs": [], "execution_count": None} if kind == "code" else {})


def code(source, shows=None):
    cell = _cell("code", source)
    if shows is not None:
        result = {"output_type": "execute_result", "data": {"text/plain": shows}, "metadata": {}}
        cell["outputs"] = [result | {"execution_count": 1}]
    return cell


def text(source):
    return _cell("markdown", source)


def raw(source):
    return _cell("raw", source)


def marked(name, source, kind="code", **flags):
    marks = {"grade": False, "solution": False, "locked": False, "schema_version": 3}
    return _cell(kind, source, nbgrader=marks | {"grade_id": name} | flags)


def answer(name, source):
    return marked(name, source, solution=True)


def locked(name, source):
    return marked(name, source, locked=True)


def graded(name, public, hidden="", points=1):
    source = textwrap.dedent(public).strip("\n")
    if hidden:
        hidden = textwrap.dedent(hidden).strip("\n")
        source += f"\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
    return marked(name, source, grade=True, locked=True, points=points)


def question(settings, solution, *tests, prompt=()):
    """An Otter question in format v1."""

    def block(name, cells):
        return [raw(f"# BEGIN {name}"), *cells, raw(f"# END {name}")] if cells else []

    solution = code(solution) if isinstance(solution, str) else solution
    return [
        raw(f"# BEGIN QUESTION\n{settings}"),
        *block("PROMPT", prompt),
        *block("SOLUTION", [solution]),
        *block("TESTS", tests),
        raw("# END QUESTION"),
    ]


def notebook(*cells):
    flat = [cell for part in cells for cell in (part if isinstance(part, list) else [part])]
    return json.dumps({"cells": flat, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


class Copy:
    """A student's copy of a handout. Cells are found by `grade_id`, or by how their text starts."""

    def __init__(self, document):
        self.cells = json.loads(document)["cells"]

    def index(self, name):
        return next(
            at
            for at, cell in enumerate(self.cells)
            if cell["metadata"].get("nbgrader", {}).get("grade_id") == name
            or f"answer:{name}" in cell["metadata"].get("tags", ())
            or (" " in name and "".join(cell["source"]).startswith(name))
        )

    def write(self, **sources):
        for name, source in sources.items():
            self.cells[self.index(name)]["source"] = textwrap.dedent(source).strip("\n")
        return self

    def delete(self, *names):
        for name in names:
            del self.cells[self.index(name)]
        return self

    def move(self, name, to):
        self.cells.insert(to, self.cells.pop(self.index(name)))
        return self

    def add(self, cell, after):
        self.cells.insert(self.index(after) + 1, cell)
        return self

    def without_metadata(self):
        self.cells = [{**cell, "metadata": {}, "id": None} for cell in self.cells]
        return self

    def saved(self):
        return notebook(*self.cells)

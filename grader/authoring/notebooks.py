"""An exercise as a notebook, made from its README and its stub."""

import ast
from itertools import pairwise
from pathlib import Path

from nbformat import v4, writes

from grader.course import Exercise
from grader.course.model import parse, read_source
from grader.files import write_whole

_REACH_OTHERS = """\
# Lets this notebook import your .py files of the other exercises.
import glob
import sys

sys.path += glob.glob("../*/")"""


def write_notebook(exercise: Exercise, folder: Path) -> None:
    lines = read_source(exercise.stub).split("\n")
    starts = [
        min(part.lineno for part in (node, *node.decorator_list)) - 1
        for node in parse(exercise.stub).body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    ]
    bounds = [0, *starts, len(lines)]
    code = ["\n".join(lines[start:end]).strip("\n") for start, end in pairwise(bounds)]
    if any(
        f"{other.name}.py" in "\n".join(lines)
        for other in folder.parent.iterdir()
        if other != folder
    ):
        code.insert(0, _REACH_OTHERS)
    code.append(f'import grader\n\ngrader.check("{exercise.name}")')
    notebook = v4.new_notebook(
        cells=[
            v4.new_markdown_cell(read_source(exercise.folder / "README.md")),
            *(v4.new_code_cell(source) for source in code if source),
        ],
        metadata={
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}
        },
    )
    write_whole(folder / f"{exercise.name}.ipynb", writes(notebook))

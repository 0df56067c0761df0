"""The demo's two classes: one on the built-in course, and one on an imported notebook."""

import tomllib
from pathlib import Path

import msgspec
import nbformat
from nbformat import v4

from grader.authoring.importing import import_notebook
from grader.authoring.scaffolding import create_course
from grader.course import Course, load_course, read_source
from grader.course.mistakes import read_variants, replace_definition
from grader.files import write_whole


class _Sample(msgspec.Struct, forbid_unknown_fields=True):
    mistakes: dict[str, str] = {}
    """By exercise: the function in its `mistakes.py` to hand in."""
    functions: dict[str, dict[str, str]] = {}
    """By exercise and function: code to put in the reference's place."""
    untouched: list[str] = []


class _Cell(msgspec.Struct, forbid_unknown_fields=True):
    code: str = ""
    markdown: str = ""
    nbgrader: dict[str, str | bool | int] = {}


class _Notebook(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    cells: list[_Cell]
    answers: dict[str, dict[str, str]]
    """By student and `grade_id`."""


class _Demo(msgspec.Struct, forbid_unknown_fields=True):
    exercises: list[str]
    samples: dict[str, _Sample]
    notebook: _Notebook


def write_sample_class(course: Course, folder: Path) -> list[str]:
    """Returns the exercises that the class has handed in."""
    demo = _read_demo(course)
    for exercise in course.select(demo.exercises):
        variants = {variant.name: variant.source for variant in read_variants(exercise)}
        name = exercise.name
        for student, sample in demo.samples.items():
            source = read_source(exercise.stub if name in sample.untouched else exercise.reference)
            if name in sample.mistakes:
                source = variants[sample.mistakes[name]]
            for function, code in sample.functions.get(name, {}).items():
                source = replace_definition(source, function, code)
            write_whole(folder / student / f"{name}.py", source)
    return demo.exercises


def write_notebook_class(builtin: Course, root: Path, handed_in: Path) -> Course:
    """Imports the demo's notebook into a course at `root`. An earlier run's course is kept."""
    notebook = _read_demo(builtin).notebook
    file = f"{notebook.name}.ipynb"
    if not (root / "course.toml").is_file():
        create_course(root, None, empty=True)
    if notebook.name not in load_course(root).exercises:
        write_whole(source := root / "source" / file, _source_notebook(notebook))
        import_notebook(load_course(root), source, None, keep_going=False)
    course = load_course(root)
    for student, answers in notebook.answers.items():
        copy = nbformat.reads(course.exercises[notebook.name].handed_out(file), as_version=4)
        for cell in copy.cells:
            cell.source = answers.get(
                cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source
            )
        write_whole(handed_in / student / file, nbformat.writes(copy))
    return course


def _read_demo(course: Course) -> _Demo:
    return msgspec.convert(tomllib.loads(read_source(course.root / "solutions/demo.toml")), _Demo)


def _source_notebook(notebook: _Notebook) -> str:
    unset = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
    cells = [
        v4.new_code_cell(cell.code) if cell.code else v4.new_markdown_cell(cell.markdown)
        for cell in notebook.cells
    ]
    for made, cell in zip(cells, notebook.cells, strict=True):
        if cell.nbgrader:
            made.metadata["nbgrader"] = unset | cell.nbgrader
    return str(nbformat.writes(v4.new_notebook(cells=cells)))

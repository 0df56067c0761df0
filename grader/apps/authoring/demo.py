"""The course and the class that `grader demo` grades, written from `solutions/demo.toml`."""

import tomllib
from pathlib import Path

import msgspec
import nbformat
from nbformat import v4

from grader.apps.authoring.importing import Imported, import_notebook
from grader.apps.authoring.scaffolding import create_course
from grader.apps.authoring.suite_import import import_suite
from grader.classroom.sheets import csv_text
from grader.course import Course, Exercise, load_course, read_source
from grader.course.mistakes import read_variants, replace_definition
from grader.files import BUILTIN, write_whole
from grader.scratch import temporary_folder


class _Sample(msgspec.Struct, forbid_unknown_fields=True):
    mistakes: dict[str, str] = {}
    """By exercise: the function in its `mistakes.py` to hand in."""
    functions: dict[str, dict[str, str]] = {}
    """By exercise and function: code to put in the reference's place."""
    untouched: list[str] = []
    cells: dict[str, str] = {}
    """By `grade_id`: what the student wrote in the notebook, if not the usual answer."""
    files: dict[str, str] = {}
    """By path: the student's answer to the imported suite, if not its solution."""


class _Cell(msgspec.Struct, forbid_unknown_fields=True):
    code: str = ""
    markdown: str = ""
    nbgrader: dict[str, str | bool | int] = {}


class _Notebook(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    cells: list[_Cell]
    usual_answers: dict[str, str]
    """The default text of each answer cell, by `grade_id`."""


class _Suite(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    files: dict[str, str]
    """By path: the tests, with the solution in place."""


class Demo(msgspec.Struct, forbid_unknown_fields=True):
    exercises: list[str]
    samples: dict[str, _Sample]
    notebook: _Notebook
    suite: _Suite

    @classmethod
    def read(cls) -> "Demo":
        return msgspec.convert(tomllib.loads(read_source(BUILTIN / "solutions/demo.toml")), cls)

    def write_course(self, root: Path) -> Imported:
        """Write the built-in course, the suite and the notebook. An old copy keeps its marks."""
        if not (root / "course.toml").is_file():
            create_course(root, None, empty=False)
            write_whole(root / "templates/dashboard.html", '{% extends "dashboard/demo.html" %}\n')
        course, name = load_course(root), self.notebook.name
        if self.suite.name not in course.exercises:
            with temporary_folder() as folder:
                for path, text in self.suite.files.items():
                    write_whole(folder / path, text)
                import_suite(course, folder, self.suite.name)
        if name in course.exercises:
            return import_notebook(course, course.exercises[name].reference, None, keep_going=False)
        with temporary_folder() as folder:
            write_whole(source := folder / f"{name}.ipynb", self._source_notebook())
            imported = import_notebook(course, source, None, keep_going=False)
        write_whole(root / "marks/demo.csv", self._marks(imported.exercise))
        return imported

    def write_class(self, course: Course, folder: Path) -> None:
        for exercise in course.select(self.exercises):
            variants = {variant.name: variant.source for variant in read_variants(exercise)}
            name = exercise.name
            for student, sample in self.samples.items():
                is_untouched = name in sample.untouched
                source = read_source(exercise.stub if is_untouched else exercise.reference)
                if name in sample.mistakes:
                    source = variants[sample.mistakes[name]]
                for function, code in sample.functions.get(name, {}).items():
                    source = replace_definition(source, function, code)
                write_whole(folder / student / f"{name}.py", source)
        for path in course.exercises[self.suite.name].answer_paths:
            for student, sample in self.samples.items():
                write_whole(folder / student / path, (self.suite.files | sample.files)[path])
        file = f"{self.notebook.name}.ipynb"
        handout = course.exercises[self.notebook.name].handed_out(file)
        for student, sample in self.samples.items():
            answers, copy = self.notebook.usual_answers | sample.cells, nbformat.reads(handout, 4)
            for cell in copy.cells:
                grade_id = cell.metadata.get("nbgrader", {}).get("grade_id")
                cell.source = answers.get(grade_id, cell.source)
            write_whole(folder / student / file, nbformat.writes(copy))

    def _source_notebook(self) -> str:
        unset = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
        cells = [
            v4.new_code_cell(cell.code) if cell.code else v4.new_markdown_cell(cell.markdown)
            for cell in self.notebook.cells
        ]
        for made, cell in zip(cells, self.notebook.cells, strict=True):
            if cell.nbgrader:
                made.metadata["nbgrader"] = unset | cell.nbgrader
        return str(nbformat.writes(v4.new_notebook(cells=cells)))

    def _marks(self, exercise: Exercise) -> str:
        """Full marks for the usual written answer, so that most of the class has a total."""
        rows = [
            (student, exercise.name, item.name, str(item.points))
            for item in exercise.settings.manual
            for student, sample in self.samples.items()
            if item.name not in sample.cells
        ]
        return csv_text([("student", "exercise", "item", "points"), *rows])

"""`grader import`: adds a source notebook to a course, once it has been proved in a copy."""

import ast
import contextlib
import os
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit
from anyascii import anyascii

from grader.apps.authoring.answer_files import declared_answers, refuse_possible_answers
from grader.apps.authoring.outputs import Changes, changes_by_solution, drop_outputs, old_outputs
from grader.apps.authoring.proving import Proof, prove
from grader.apps.authoring.scaffolding import require_free_name
from grader.classroom.submissions.names import listed
from grader.course import Course, load_course
from grader.course.imported import ImportedExercise, load_imported
from grader.course.notebooks import code, nbgrader, packages
from grader.course.notebooks.files import Files, find_files, placeholders
from grader.course.notebooks.model import Role, Source
from grader.course.notebooks.reading import read_source_notebook
from grader.errors import GraderError
from grader.files import KEEPS_FOLDER, copy_folder, write_whole
from grader.grading import Confinement, Grader, Options
from grader.scratch import temporary_folder
from grader.text import count, number, one_line

_CHECKS = '''"""The {} tests of {}.ipynb, which is where to change them."""

from grader.imported.checks import checks_of

globals().update(checks_of(__file__))
'''
_DECORATION = {".css", ".html", ".js", ".mplstyle"}
_ANYWAY = "or import without it by adding --keep-going"
_MOST_LISTED = 8


@dataclass
class Imported:
    exercise: ImportedExercise
    proof: Proof
    not_copied: list[str]


def import_notebook(
    course: Course,
    notebook: Path,
    name: str | None,
    keep_going: bool,
    answers: Sequence[str] = (),
    provided: Sequence[str] = (),
) -> Imported:
    """Import the notebook, or validate it again if it is already an imported exercise's source.

    `answers` and `provided` name the files beside it that students hand in and are given.
    """
    course.require_solutions()
    again = next((e for e in course.exercises.values() if e.reference == notebook.resolve()), None)
    if again and name in (None, again.name):
        name = again.name
    else:
        again, is_chosen, name = None, bool(name), name or name_for(notebook)
        try:
            require_free_name(course, name)
        except GraderError as error:
            raise error if is_chosen else GraderError(f"{str(error)[:-1]} with --name.") from None
    source = read_source_notebook(notebook)
    answers, provided = ([_inside(notebook, path) for path in each] for each in (answers, provided))
    answers += declared_answers(source, notebook, name, provided)
    files = find_files(source, notebook, provided, answers)
    for file in set(files.marked).intersection(provided):
        raise GraderError(f"{file} has solution markers, so students cannot get it as it is.")
    _refuse_what_is_missing(source, notebook, files, name, keep_going)
    with draft_course(course) as draft:
        public, staff = draft / "exercises" / name, draft / "solutions" / name
        if again:
            copy_folder(again.folder, public)
            copy_folder(again.solution_folder, staff)
        else:
            _write_exercise(source, notebook, public, staff)
            _copy(files.used, notebook.parent, staff)
            _keep_folders(placeholders(source, notebook, files.provided), public, staff)
        _update_settings(public, left_out=[], files=provided, answers=[*answers, *files.marked])
        proof = _prove(draft, name)
        # Paths built at run time show up only as missing files, so copy those in and retry.
        while found := {Path(file).as_posix() for _, file in proof.missing_files} & {*files.unused}:
            files.unused = sorted({*files.unused} - found)
            _copy(sorted(found), notebook.parent, staff)
            _update_settings(public, files=sorted(found))
            proof = _prove(draft, name)
        for cell, file in () if keep_going else proof.missing_files:
            if _stops_import(cell, file, source, proof):
                raise _missing_file(notebook, cell, file)
        # A source notebook has tests or questions to mark, so here it has at least one test.
        if not source.hand_marked and all(test.name in proof.failing for test in source.tests):
            test, reason = next(iter(proof.failing.items()))
            raise GraderError(
                f"{notebook}: its solution passes none of its tests. Mend {test} first: {reason}"
            )
        if not again:
            given = [*provided, *source.listed_files, *source.staff_files]
            proof = _without_outputs(draft, name, notebook, given, files, proof)
            refuse_possible_answers(source, notebook, files, provided, proof.passed_when_blank)
        _update_settings(public, left_out=list(proof.failing))
        if again:
            write_whole(again.folder / "exercise.toml", (public / "exercise.toml").read_bytes())
        else:
            install(draft, course.root, name)
    return Imported(load_imported(course.root, name), proof, [] if again else sorted(files.unused))


def _without_outputs(
    draft: Path, name: str, notebook: Path, given: Sequence[str], files: Files, proof: Proof
) -> Proof:
    """Delete the solution's old output from the draft, and move it to `files.unused`."""
    public, staff = draft / "exercises" / name, draft / "solutions" / name
    exercise = load_imported(draft, name)
    failing, errors = proof.failing.keys(), {*proof.cell_errors}

    data = {
        file: notebook.parent / file
        for file in (*files.provided, *files.staff)
        if not (file.endswith((".py", KEEPS_FOLDER)) or any(map(Path(file).is_relative_to, given)))
    }

    @contextlib.contextmanager
    def lacking(absent: Collection[str]) -> Iterator[None]:
        settings = (public / "exercise.toml").read_bytes()
        delete(absent)
        yield
        _copy(sorted({*absent} - {*files.unused}), notebook.parent, staff)
        write_whole(public / "exercise.toml", settings)

    def delete(absent: Collection[str]) -> None:
        for file in absent:
            (staff / file).unlink(missing_ok=True)
        rest = {*files.provided}.difference(absent)
        _keep_folders(placeholders(exercise.source, notebook, rest), public, staff)

    def run_without(absent: Collection[str]) -> Changes:
        with lacking(absent), contextlib.suppress(GraderError), _grader_of(draft, name) as grader:
            return changes_by_solution(grader.examiner(name), data)
        return {}

    def try_without(outputs: set[str]) -> bool:
        nonlocal proof
        with lacking(outputs):
            other = _prove(draft, name)
        if is_as_good := other.failing.keys() <= failing and other.cell_errors.keys() <= errors:
            delete(outputs)
            proof, files.provided = other, sorted({*files.provided} - outputs)
            files.unused = [*{*files.unused, *outputs}]
        return is_as_good

    cells = [cell for cell in exercise.source.cells if cell.is_code]
    answers = (cell.source for cell in cells if cell.role is Role.ANSWER)
    solution = ast.Module([each for text in answers for each in code.statements(text)], [])
    tests = "".join(case.code for test in exercise.source.tests for case in test.cases)
    drop_outputs(old_outputs(data, solution, tests, run_without), try_without)
    return proof


def _keep_folders(files: Sequence[str], public: Path, staff: Path) -> None:
    for file in files:
        write_whole(staff / file, b"")
    _update_settings(public, files=files)


def _inside(notebook: Path, path: str) -> str:
    """Make `path`, given from the notebook's folder or the working one, relative to the former."""
    folder = notebook.parent.resolve()
    for place in (Path(os.path.abspath(folder / path)), Path(path).resolve()):
        if place.exists() and folder in place.parents:
            return place.relative_to(folder).as_posix()
    raise GraderError(f"There is no {path} beside {notebook}. Put the course's own copy there.")


def name_for(notebook: Path) -> str:
    name = "_".join(re.findall("[a-z0-9]+", anyascii(notebook.stem).lower()))
    return name if name[:1].isalpha() else f"notebook_{name}".rstrip("_")


def _refuse_what_is_missing(
    source: Source, notebook: Path, files: Files, name: str, keep_going: bool
) -> None:
    if f"{name}.py" in files.used or any(
        file.startswith(f"{name}/") and file.endswith(".py") for file in files.used
    ):
        raise GraderError(f"{notebook} uses a module named {name}. Pick another with --name.")
    if keep_going:
        return
    for file in files.missing:
        raise GraderError(
            f"{notebook} lists {file}, which is missing. Put it beside it, {_ANYWAY}."
        )
    for found in packages.imports_of(source, notebook.parent, files.used):
        if not found.is_optional and not packages.is_installed(found.package):
            raise GraderError(
                f"{notebook}, {found.where}: `{found.package}` cannot be imported. "
                f"Install it or put it beside the notebook, {_ANYWAY}."
            )


def _stops_import(cell: int, file: str, source: Source, proof: Proof) -> bool:
    """Whether a missing file stops the import. One that only a side example reads does not."""
    is_setup = all(cell < test.number for test in source.tests)
    costs_tests = any(test.name in proof.failing and test.number >= cell for test in source.tests)
    return costs_tests or (is_setup and Path(file).suffix not in _DECORATION)


def _missing_file(notebook: Path, cell: int, file: str) -> GraderError:
    problem = "is missing. Put it beside the notebook"
    if Path(file).is_absolute() or ".." in Path(file).parts:
        problem = "is outside the notebook's folder. Put it there and change the path"
    return GraderError(f"{notebook}, cell {cell}: {file} {problem}, {_ANYWAY}.")


def _write_exercise(source: Source, notebook: Path, public: Path, staff: Path) -> None:
    name = public.name
    opening = "\n".join(c.handout or "" for c in source.cells[:5] if c.type == "markdown")
    heading = re.search(r"(?m)^# +(\S.*)", opening)
    title = re.sub(r"<[^>]*>|\*", "", heading[1]).strip() if heading else notebook.stem
    other_names = {"also_named": [notebook.stem]} if notebook.stem != name else {}
    settings: dict[str, object] = {"title": title, **other_names, "imported": {}}
    manual = [
        {"name": one.name, "title": one.title, "points": one.points}
        | {"answer": f"{name}.ipynb#{one.cell}", "scheme": one.scheme}
        for one in source.inferred
    ]
    settings |= {"manual": manual} if manual else {}
    write_whole(public / "exercise.toml", tomlkit.dumps(settings))
    write_whole(public / "test_public.py", _CHECKS.format("public", name))
    write_whole(staff / "test_hidden.py", _CHECKS.format("hidden", name))
    write_whole(staff / f"{name}.ipynb", notebook.read_bytes())
    for path in map(Path, source.config_files):
        write_whole(staff / path.name, path.read_bytes())
    for file, content in nbgrader.settings_files(notebook.parent):
        write_whole(staff / file, content)


def _copy(names: list[str], folder: Path, staff: Path) -> None:
    for name in names:
        (staff / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / name, staff / name)


def _update_settings(
    public: Path, *, left_out: list[str] | None = None, **paths: Sequence[str]
) -> None:
    path = public / "exercise.toml"
    settings = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    for key in filter(paths.get, paths):
        settings[key] = list(dict.fromkeys([*settings.get(key, ()), *paths[key]]))
    if left_out is not None:
        settings.setdefault("imported", {})["left_out"] = left_out
    write_whole(path, tomlkit.dumps(settings))


def _prove(draft: Path, name: str) -> Proof:
    with _grader_of(draft, name) as grader:
        return prove(grader, load_imported(grader.course.root, name))


@contextlib.contextmanager
def _grader_of(draft: Path, name: str) -> Iterator[Grader]:
    course, options = load_course(draft), Options(confinement=Confinement.IF_POSSIBLE)
    with Grader(course, [load_imported(course.root, name)], options) as grader:
        grader.prepare()
        yield grader


@contextlib.contextmanager
def draft_course(course: Course) -> Iterator[Path]:
    """An empty course with the same seed, so that a failed import leaves the real one as it was."""
    with temporary_folder() as draft:
        write_whole(draft / "course.toml", 'title = "Import"\n')
        write_whole(draft / "solutions" / "seed.txt", course.secret_seed())
        yield draft


def install(draft: Path, root: Path, name: str) -> None:
    folders = [Path("solutions", name), Path("exercises", name)]
    try:
        for folder in folders:
            copy_folder(draft / folder, root / folder)
    except BaseException:
        for folder in folders:
            shutil.rmtree(root / folder, ignore_errors=True)
        raise


def report(imported: Imported) -> Iterator[str]:
    """The lines that tell the author what was carried over, and what was not."""
    exercise, proof = imported.exercise, imported.proof
    source, path = exercise.source, exercise.reference.relative_to(exercise.course_root).as_posix()
    # Of a public and a hidden test with one name, the hidden one has the points and comes last.
    tests = {test.name: test for test in source.tests}
    kept = [test for test in tests.values() if test.name not in proof.failing]
    yield f"{exercise.name}: from {source.tool}, in {path}"
    yield (
        f"{len(kept)} of {count(len(tests), 'test')} carried over, worth "
        f"{count(sum(test.points for test in kept), 'point')}; "
        f"{sum(test.hidden for test in kept)} with hidden code."
    )
    if manual := exercise.settings.manual:
        worth = count(sum(item.points for item in manual), "point")
        yield f"{count(len(manual), 'question')} to mark by hand, worth {worth}."
    if source.inferred:
        yield "Check the [[manual]] items in exercise.toml: Otter's output may omit their points."
    yield from _listed("Files for students", exercise.files.provided)
    yield from _listed("Files that students hand in", exercise.files.answers)
    yield from _listed("Files for grading only", exercise.files.unreleased + exercise.files.staff)
    yield from _listed("Not copied, since no cell reads them", imported.not_copied)
    yield from _listed("Listed, but missing", exercise.files.missing)
    asked = dict.fromkeys(f"{file} (cell {cell})" for cell, file in proof.missing_files)
    yield from _listed("Read by the notebook, but missing", list(asked))
    if proof.failing:
        yield "Left out, since the notebook's own solution does not pass them here:"
        for name, reason in proof.failing.items():
            test = tests[name]
            yield f"  - {name} (cell {test.number}, worth {number(test.points)}): {reason}"
        yield f"  Once they are mended, run `grader import {path}` to put them back."
    yield from _listed(
        "Not confirmed from outside, so open to forgery", sorted({*proof.unconfirmed})
    )
    if proof.cell_errors:
        yield "These cells of the solution raise, which costs nothing in itself:"
        for cell, error in list(proof.cell_errors.items())[:_MOST_LISTED]:
            yield f"  - cell {cell}: {one_line(error)}"
    yield from _listed("A blank copy earns points on", proof.passed_when_blank, len(tests))
    yield from source.remarks


def _listed(label: str, names: Sequence[str], most: int = _MOST_LISTED) -> Iterator[str]:
    if names:
        yield f"{label}: {listed(names, most)}."

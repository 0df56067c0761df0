"""`grader import FOLDER`: adds a suite of ordinary tests, once it has been proved in a copy."""

import ast
import contextlib
import importlib.util
import re
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import tomlkit

from grader.apps.authoring.earlier_labs import carried_over, missing_answers
from grader.apps.authoring.importing import draft_course, install, name_for
from grader.apps.authoring.leaks import same_code
from grader.apps.authoring.named_files import start_of
from grader.apps.authoring.outputs import (
    changes_by_solution,
    drop_outputs,
    old_outputs,
    only_written,
)
from grader.apps.authoring.rival_copies import OnlyCopy
from grader.apps.authoring.scaffolding import require_free_name
from grader.apps.authoring.suite_layout import (
    Layout,
    as_folders,
    edited_data,
    files_in,
    lay_out,
    local_names,
)
from grader.apps.authoring.validation import confirmable
from grader.classroom.submissions.names import listed
from grader.course import Course, load_course, read_source
from grader.course.notebooks.packages import COMMON
from grader.course.pytest_settings import read_pytest_settings
from grader.course.python_files import imported_packages
from grader.errors import GraderError
from grader.files import KEEPS_FOLDER, write_whole
from grader.grading import Confinement, Grader, Options
from grader.grading.runner.check import Check
from grader.sandbox.parsing import parsed_statements
from grader.scratch import temporary_folder
from grader.text import count, number, one_line, source_bytes

_MOST_LISTED = 8
_PLUGINS = {"mocker": "pytest_mock", "asyncio": "pytest_asyncio"}
"""Plugins that a test uses without importing them, by a word that it then has."""
_TOOLS = r"\b(flake8|pycodestyle|pyflakes|pylint|pydocstyle|mypy|black)\b"
"""What tests run as a command."""


def import_suite(
    course: Course,
    folder: Path,
    name: str | None,
    answers: Sequence[str] = (),
    tests: Sequence[str] = (),
    hidden: Sequence[str] = (),
    provided: Sequence[str] = (),
    starter: Path | None = None,
) -> list[str]:
    """Returns the lines that tell the author what was carried over."""
    require_free_name(course, name := name or name_for(folder.resolve()))
    answers, tests, hidden, provided = (
        [_inside(folder, path) for path in paths] for paths in (answers, tests, hidden, provided)
    )

    def import_with(more: Mapping[str, Path], answers: Sequence[str]) -> list[str]:
        with temporary_folder() as scratch:
            copy = shutil.copytree(folder, scratch / folder.resolve().name, symlinks=True)
            for path, file in more.items():
                write_whole(copy / path, file.read_bytes())
            return import_suite(course, copy, name, answers, tests, hidden, provided, starter)

    if earlier := missing_answers(course, folder):
        return import_with(earlier, [*answers, *earlier] if answers else [])
    try:
        layout = lay_out(folder, answers, tests, hidden, provided, starter)
    except OnlyCopy as only:
        # Otherwise the student's file would take the solution's place, and be compared with itself.
        reference, answer = only.args
        renamed = [answer if each == reference else each for each in answers]
        return import_with({answer: folder / reference}, renamed)
    draft = _Draft(course, folder, name, answers, starter)
    proof = _with_what_is_missing(draft, layout)
    # If the tests need the solution's version of a file, such as a template, that is work too.
    may_be_work = proof.failing and not answers
    edited = edited_data(layout, folder, starter) if starter and may_be_work else []
    if edited and (other := draft.prove(layout.with_answers(edited))).passed > proof.passed:
        layout, proof = layout.with_answers(edited), other
    if len(proof.failing) == len(proof.checks):
        raise _passes_none(folder, layout, proof.failing)
    whole, passed = layout, proof.passed

    def try_without(outputs: set[str]) -> bool:
        nonlocal layout, proof
        for lean in (whole.without(outputs, keep_folders=keep) for keep in (False, True)):
            with contextlib.suppress(GraderError):
                if (other := draft.prove(lean)).passed >= passed:
                    layout, proof = lean, other
                    return True
        return False

    drop_outputs(proof.outputs, try_without)
    if made := only_written(layout.guessed_data, _solution(folder, layout)):
        if not starter:
            own = " ".join(f"--answer {each}" for each in (*layout.answers, *sorted(made)))
            raise GraderError(
                f"Do students hand in their own {listed(sorted(made))}? The solution writes it, "
                f"but not during the tests. If so, add `{own}`. Otherwise name it with --provided "
                "or --hidden."
            )
        layout = layout.with_answers(made)
        proof = draft.prove(layout)
    with draft.written(layout, proof.failing) as root:
        install(root, course.root, name)
    return [
        *_report(name, draft.settings(layout), layout, proof),
        *_cautions(folder, layout, proof),
        f"Next: look over exercises/{name}/exercise.toml, and run `grader release`.",
    ]


def _text_of_tests(folder: Path, layout: Layout) -> str:
    return "".join(start_of(folder / name) for name in (*layout.tests, *layout.hidden))


def _solution(folder: Path, layout: Layout) -> ast.Module:
    texts = (read_source(folder / name) for name in layout.answers if name.endswith(".py"))
    return ast.Module([each for text in texts for each in parsed_statements(text)], [])


class _Proof(NamedTuple):
    checks: Sequence[Check]
    failing: dict[str, str]
    """Why the solution fails each check that it fails."""
    on_starter: int
    """How many checks the untouched starter passes."""
    outputs: set[str]
    """The copied data that is the solution's old output."""

    @property
    def passed(self) -> set[str]:
        return {check.id for check in self.checks} - self.failing.keys()


@dataclass
class _Draft:
    """The exercise, in a course of its own."""

    course: Course
    folder: Path
    name: str
    named_answers: Sequence[str]
    starter: Path | None
    packages: set[str] = field(default_factory=set)

    def settings(self, layout: Layout) -> dict[str, Any]:
        self.packages |= _packages(self.folder, layout)
        settings = _settings(self.folder, self.name, layout, self.named_answers, self.packages)
        carried = carried_over(self.course, self.folder, layout.answers)
        return settings | ({"carried_over": carried} if carried else {})

    @contextlib.contextmanager
    def written(self, layout: Layout, left_out: Collection[str] = ()) -> Iterator[Path]:
        settings = self.settings(layout) | ({"left_out": [*left_out]} if left_out else {})
        with draft_course(self.course) as root:
            public, staff = (root / side / self.name for side in ("exercises", "solutions"))
            _copy(self.folder, layout, self.starter, public, staff)
            write_whole(public / "exercise.toml", tomlkit.dumps(settings))
            try:
                yield root
            except GraderError as error:
                in_draft = rf"{re.escape(str(root))}/\w+/{self.name}"
                cause = re.sub(in_draft, lambda _: str(self.folder), str(error))
                raise GraderError(cause) from None

    def prove(self, layout: Layout) -> _Proof:
        options = Options(confinement=Confinement.IF_POSSIBLE, keep_answers=False)
        with self.written(layout) as root:
            course = load_course(root)
            with Grader(course, [exercise := course.exercises[self.name]], options) as grader:
                grader.prepare()
                checks = grader.checks(self.name)
                on_starter = grader.grade(exercise.stub_work(), self.name).checks
                data = {} if layout.outputs else {n: self.folder / n for n in layout.guessed_data}
                tests = _text_of_tests(self.folder, layout)
                run_without = partial(changes_by_solution, grader.examiner(self.name), data)
                outputs = old_outputs(data, _solution(self.folder, layout), tests, run_without)
        failing = {
            check.id: one_line(test.message) or "an assertion fails"
            for check in checks
            for test in check.tests
            if test.status in ("failed", "stopped")
        }
        return _Proof(checks, failing, sum(bool(check.score) for check in on_starter), outputs)


def _with_what_is_missing(draft: _Draft, layout: Layout) -> _Proof:
    """A path that is put together at run time, or a package that a library needs for only some
    calls, shows only as a failure. So supply it, and try again."""
    while True:
        try:
            proof = draft.prove(layout)
        except GraderError as error:
            # Either side may have stopped, so a file goes to the hidden one first.
            if any(layout.supply(str(error), hidden=side) for side in (True, False)):
                continue
            raise GraderError(one_line(str(error), 600)) from None
        tests = ((test, check.hidden) for check in proof.checks for test in check.tests)
        if sum(layout.supply(t.message, hidden=side) for t, side in tests if t.status != "passed"):
            continue
        missing = {*filter(None, map(_missing_package, proof.failing.values()))}
        if missing <= draft.packages:
            return proof
        draft.packages |= missing


def _passes_none(folder: Path, layout: Layout, failing: dict[str, str]) -> GraderError:
    first = next((f" {test}: {why}" for test, why in failing.items()), "")
    unseen = (*layout.left_behind, *layout.withheld)
    wanted = [name for name in unseen if name in first.partition(": ")[2]]
    if wanted := wanted or layout.left_behind:
        first += f". Not copied: {listed(wanted)}. To hand one out, name it with --provided."
    return GraderError(f"The solution in {folder} passes none of its tests.{first}")


def _inside(folder: Path, path: str) -> str:
    for place in ((folder / path).resolve(), Path(path).resolve()):
        if place.exists() and place.is_relative_to(folder.resolve()):
            return place.relative_to(folder.resolve()).as_posix()
    raise GraderError(f"There is no {path} in {folder}. Give its path from that folder.")


def _packages(folder: Path, layout: Layout) -> set[str]:
    code = [name for name in (*layout.answers, *layout.provided) if name.endswith(".py")]
    local = local_names(files_in(folder))
    imported = imported_packages(folder / name for name in code) - local - sys.stdlib_module_names
    tests = " ".join(
        read_source(folder / n) for n in (*layout.tests, *layout.hidden) if n.endswith(".py")
    )
    tests += " mark.asyncio" * ("asyncio_mode" in read_pytest_settings(folder).values)
    imported.update(_PLUGINS[word] for word in re.findall(r"\bmocker\b|(?<=mark\.)asyncio", tests))
    imported.update(re.findall(_TOOLS, tests))
    return set(filter(importlib.util.find_spec, imported))


def _missing_package(failure: str) -> str | None:
    """The first installed package that an import error names."""
    error = re.match(r"(?:Import|ModuleNotFound)Error: (.*)", failure)
    words = re.findall(r"\b[a-z]\w+", error[1]) if error else ()
    others = (word for word in words if word not in {*sys.stdlib_module_names, "pip", "grader"})
    return next(filter(importlib.util.find_spec, others), None)


def _settings(
    folder: Path, name: str, layout: Layout, named: Sequence[str], packages: set[str]
) -> dict[str, Any]:
    files = files_in(folder)
    # In a folder that was named as an answer, students may add files of their own.
    answers = as_folders(layout.answers, files) if named else layout.answers
    # Where the solution uses NumPy or the like, students will reach for the other usual tools.
    usual = (
        [] if packages.isdisjoint(("numpy", *COMMON)) else [n for n in COMMON if n not in packages]
    )
    optional = list(filter(importlib.util.find_spec, usual))
    return {
        "title": name.replace("_", " ").capitalize(),
        "packages": ["numpy", *sorted(packages - {"numpy"})],
        **({"optional_packages": optional} if optional else {}),
        "answers": answers,
        "tests": as_folders([*map(_path_in_course, layout.tests)], files),
        "hidden_tests": as_folders([*map(_path_in_course, layout.hidden)], files),
        "files": [*as_folders(layout.provided, files), *_placeholders(layout)],
    }


def _placeholders(layout: Layout) -> list[str]:
    """A file for each folder that students would otherwise not have."""
    given = (*layout.provided, *layout.tests, *layout.answers)
    present = {str(parent) for name in given for parent in PurePosixPath(name).parents}
    return [f"{name}/{KEEPS_FOLDER}" for name in sorted({*layout.folders} - present)]


def _copy(folder: Path, layout: Layout, starter: Path | None, public: Path, staff: Path) -> None:
    for name in (*layout.answers, *layout.hidden):
        write_whole(staff / _path_in_course(name), (folder / name).read_bytes())
    for name in (name for name in (*layout.tests, *layout.provided) if name not in layout.answers):
        # Running the tests may have changed the solution's copy of a data file.
        is_data = name in layout.provided and not name.endswith(".py")
        home = starter if starter and is_data and (starter / name).is_file() else folder
        content = source_bytes(layout.public_parts.get(name, "")) or (home / name).read_bytes()
        write_whole(public / _path_in_course(name), content)
    for name in _placeholders(layout):
        write_whole(public / name, b"")
    for name in set(layout.answers).intersection(files_in(starter) if starter else ()):
        assert starter
        if name.endswith(".py") and same_code(*(read_source(f / name) for f in (starter, folder))):
            continue  # It may be the solution by mistake, so a stub is generated in its place.
        write_whole(public / name, (starter / name).read_bytes())


def _path_in_course(name: str) -> str:
    """A file's path in the course, where folders that start with a dot are not copied."""
    return name.removeprefix(".github/classroom/")


def _report(name: str, settings: dict[str, Any], layout: Layout, proof: _Proof) -> Iterator[str]:
    failing, on_starter = proof.failing, proof.on_starter
    checks = [check for check in proof.checks if check.id not in failing]
    points, hidden = sum(c.points for c in checks), sum(c.hidden for c in checks)
    total = count(len(checks) + len(failing), "test")
    worth = f"worth {count(points, 'point')}; {hidden} hidden"
    yield f"{name}: {len(checks)} of {total} carried over, {worth}."
    for label, key in (
        ("Students write", "answers"),
        ("Tests", "tests"),
        ("Hidden", "hidden_tests"),
        ("Students are given", "files"),
    ):
        if names := settings[key]:
            yield f"{label}: {listed(names)}."
    allowed = [*settings["packages"], *settings.get("optional_packages", ())]
    yield f"Students may import the standard library and {listed(allowed, 20)}."
    if layout.left_behind:
        yield f"Not copied: {listed(layout.left_behind)}. To hand one out, name it with --provided."
    if layout.outputs:
        yield f"Not copied, since the solution writes them: {listed([*layout.outputs])}."
    yield confirmable(checks)
    for test, why in list(failing.items())[:_MOST_LISTED]:
        yield f"Left out, since the solution fails it: {test}: {why}"
    if len(failing) > _MOST_LISTED:
        yield f"So are {len(failing) - _MOST_LISTED} more. They are under `left_out`."
    if on_starter:
        yield f"The untouched starter passes {number(on_starter)} of them."


def _cautions(folder: Path, layout: Layout, proof: _Proof) -> Iterator[str]:
    if selection := read_pytest_settings(folder).selection:
        yield f"All tests count, despite pytest's `{selection}`. To drop one, put it in `left_out`."
    tests = _text_of_tests(folder, layout)
    named = sorted(set(re.findall(r"""["'](\.\./[\w./-]+)["']""", tests)))
    outside = [path for path in named if (folder / path).exists()]
    if outside and proof.failing:
        yield f"Tests cannot read {listed(outside)}, outside the folder. Move that in."

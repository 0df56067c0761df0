"""Looks through a handout for anything that belongs to the staff."""

import ast
import contextlib
import filecmp
import os
import string
from collections.abc import Collection, Iterator, Sequence
from importlib.util import decode_source
from itertools import takewhile
from pathlib import Path

from grader.classroom.submissions.definitions import defined_in_text, is_untouched
from grader.classroom.submissions.limits import Budget, Unreadable
from grader.classroom.submissions.notebooks import Notebook
from grader.course import Course, Exercise, read_source
from grader.course.stubs import blank_functions, generate, has_markers, holds_solution
from grader.errors import GraderError
from grader.sandbox.names import DEFINITIONS
from grader.sandbox.parsing import parsed_statements

_PART_BYTES = 4 << 20
_SHORTEST_SECRET = 60
"""Shorter code, such as `X @ w`, may well stand in a lesson or a public check too."""


def refuse_leaks(course: Course, exercises: Sequence[Exercise], handout: Path) -> None:
    for exercise in exercises:
        if not exercise.is_imported and _holds_a_solution(exercise):
            raise GraderError(
                f"{exercise.stub} holds a solution. Put `raise NotImplementedError` back in it."
            )
        _refuse_solved_starters(exercise)
        _refuse_hidden_copies(exercise, handout)
        for path in sorted(exercise.folder.rglob("*")):
            if why := _why_not_for_students(path, exercise):
                raise GraderError(
                    f"{path} {why}, and students get all of that folder. "
                    f"Move it to {exercise.solution_folder}."
                )
    seed = _without_spaces(course.secret_seed())
    secrets = {seed: "the secret seed", **dict(_staff_code(course))}
    solved = {
        path
        for exercise in course.exercises.values()
        for name, path in exercise.answer_files.items()
        if path.stat().st_size and not (name.endswith(".py") and _has_no_work(path))
    }
    given = _earlier_solutions(course, exercises, handout)
    for path in sorted(handout.rglob("*")):
        if not path.is_file() or "__pycache__" in path.parts or path in given:
            continue
        place = path.relative_to(handout)
        if place.parts[0] != ".numgrade" and (why := _why_a_solution(path, solved)):
            raise GraderError(
                f"{place} {why}. If students write it, keep it under solutions/ and list it under "
                "`answers` in exercise.toml."
            )
        # The grader's own code holds no solutions, so it is searched only for the seed.
        if secret := _first_in(path, [seed] if place.parts[0] == ".numgrade" else secrets):
            raise GraderError(
                f"{place} would give students {secrets[secret]}. Take it out, and release again."
            )


def _earlier_solutions(course: Course, exercises: Sequence[Exercise], handout: Path) -> set[Path]:
    """Provided modules that answer an exercise from before this handout, to be built on."""
    earlier = takewhile(lambda each: each not in exercises, course.exercises.values())
    files = (file for each in earlier for file in each.answer_files.items())
    solved = {(name, path.read_bytes()) for name, path in files if name.endswith(".py")}
    return {
        handout / "exercises" / exercise.name / name
        for exercise in exercises
        for name, path in exercise.provided_files.items()
        if name.endswith(".py") and (name, path.read_bytes()) in solved
    }


def _refuse_solved_starters(exercise: Exercise) -> None:
    for name, solution in exercise.answer_files.items():
        starter = exercise.folder / name
        has_work = name.endswith(".py") and starter.is_file() and not _has_no_work(solution)
        if has_work and same_code(read_source(starter), read_source(solution)):
            raise GraderError(
                f"{starter} is the same as the course's solution. Take the solution out of "
                "it, or delete it to have a stub generated."
            )


def _refuse_hidden_copies(exercise: Exercise, handout: Path) -> None:
    """Hidden tests that are not code: inputs, outputs and other data, and doctests."""
    public = exercise.listed_tests(hidden=False)
    folder = handout / "exercises" / exercise.name
    by_size: dict[int, list[Path]] = {}
    for path in filter(Path.is_file, sorted((handout / "exercises").rglob("*"))):
        by_size.setdefault(path.stat().st_size, []).append(path)

    def is_public_case(path: Path, hidden: str) -> bool:
        """A hidden case may repeat a public one, under another name."""
        name = os.path.relpath(path, folder)
        is_beside = os.path.dirname(name) == os.path.dirname(hidden) != ""
        return name in public or (is_beside and name in exercise.provided_files)

    for name, hidden in exercise.listed_tests(hidden=True).items():
        if name in exercise.answer_paths:
            if name not in public and not (exercise.folder / name).exists():
                raise GraderError(
                    f"A generated stub would show the hidden doctests of {hidden}. "
                    f"Write the starter, {exercise.folder / name}."
                )
        elif not name.endswith(".py"):
            size = hidden.stat().st_size
            alike = by_size.get(size, []) if size >= _SHORTEST_SECRET else []
            others = (path for path in alike if not is_public_case(path, name))
            for path in filter(Path.is_file, [folder / name, *others]):
                if filecmp.cmp(path, hidden, shallow=False):
                    raise GraderError(
                        f"{path.relative_to(handout)} would give students the hidden test data "
                        f"{hidden}. Take it out, and release again."
                    )


def same_code(first: str, second: str) -> bool:
    """Whether they differ only in layout, comments and docstrings."""

    def code(text: str) -> str:
        tree = ast.parse(text)
        for node in ast.walk(tree):
            if isinstance(node, (ast.Module, *DEFINITIONS)) and ast.get_docstring(node) is not None:
                del node.body[0]
        return ast.dump(tree)

    try:
        return code(first) == code(second)
    except SyntaxError:  # A starter may have gaps that are not Python.
        return False


def _why_a_solution(path: Path, solved: Collection[Path]) -> str | None:
    """`solved` has the course's copies of the exercises' `answers`."""
    if any(filecmp.cmp(path, each, shallow=False) for each in solved):
        return "is the same as the course's solution"
    if path.suffix in (".py", ".ipynb") and holds_solution(_text(path)):
        return "has a solution between markers"
    return None


def _has_no_work(module: Path) -> bool:
    """Whether the module equals its own stub, as an `__init__.py` that only imports does."""
    return _without_spaces(generate(module, ())) == _without_spaces(read_source(module))


def _first_in(path: Path, secrets: Collection[str]) -> str | None:
    overlap, content = max(map(len, secrets)), ""
    for part in _parts_without_spaces(path):
        content = content[-overlap:] + part
        if found := next((secret for secret in secrets if secret in content), None):
            return found
    return None


def _parts_without_spaces(path: Path) -> Iterator[str]:
    """Yield the file's text in chunks, since a data file may be larger than memory."""
    if path.suffix == ".ipynb":
        yield _without_spaces(_text(path))
        return
    with path.open("rb") as file:
        while data := file.read(_PART_BYTES) + file.readline(_PART_BYTES):
            if b"\0" in data:  # Decoding binary data as UTF-8 is ten times as slow.
                yield data.translate(None, string.whitespace.encode()).decode("latin-1")
            else:
                yield _without_spaces(data.decode("utf-8", "replace"))


def _holds_a_solution(exercise: Exercise) -> bool:
    """Whether the stub gives away a checked task. Not tested if `answers` hold the work."""
    if exercise.settings.answers or (
        not exercise.stub.exists() and has_markers(exercise.reference)
    ):
        return False
    if exercise.suites or exercise.runs_programs:
        # Such a starter need not mark its gaps, and its tests may cover code that is given.
        return same_code(exercise.stub_source, read_source(exercise.reference))
    stub, reference = _bodies(exercise.stub_source), _bodies(read_source(exercise.reference))
    checked = set(exercise.tasks) & exercise.names_in_checks or set(exercise.tasks)
    if any(stub.get(task, "") == reference.get(task) for task in checked):
        return True
    has_gaps = "NotImplementedError" in exercise.stub_source or blank_functions(
        exercise.stub_source
    )
    return not (has_gaps or exercise.top_level_is_work)


def _why_not_for_students(path: Path, exercise: Exercise) -> str | None:
    if any(part.startswith(".") for part in path.relative_to(exercise.folder).parts):
        return None
    if path.name in (exercise.hidden_checks.name, exercise.mistakes.name):
        return "is for the staff"
    is_the_courses = path in (exercise.stub, *exercise.public_files) or path.name == "support.py"
    name = path.relative_to(exercise.folder).as_posix()
    is_the_courses |= exercise.is_answer(name)
    # Without a main file every function is a task, so a provided one may share a task's name.
    is_the_courses |= not exercise.has_main and name in exercise.given_paths
    if path.suffix in (".py", ".ipynb") and path.is_file() and not is_the_courses:
        text = _text(path)
        defined = sorted(defined_in_text(text).intersection(exercise.tasks))
        if defined and not is_untouched(text, exercise.tasks):
            return f"has an answer to `{defined[0]}`"
    return None


def _text(path: Path) -> str:
    data = path.read_bytes()
    if path.suffix == ".ipynb":
        with contextlib.suppress(Unreadable):
            code = Notebook(path.name, data, Budget()).source().text
            return f"{code}\n# {_without_spaces(data.decode('utf-8', 'replace'))}"
    return data.decode("utf-8", "replace")


def _staff_code(course: Course) -> Iterator[tuple[str, str]]:
    for exercise in course.exercises.values():
        given = set() if exercise.is_imported else set(_bodies(exercise.stub_source).values())
        starters = (text for name, text in exercise.starters.items() if name.endswith(".py"))
        given.update(body for text in starters for body in _bodies(decode_source(text)).values())
        modules = () if exercise.is_imported else exercise.reference_work().modules.values()
        code = {exercise.solution_folder / module.name for module in modules}
        answers = exercise.answer_files.values()
        for path in sorted(exercise.solution_folder.rglob("*.py")):
            if path in exercise.provided_files.values() or (path in answers and _has_no_work(path)):
                continue
            if answers and path == exercise.reference and read_source(path) == exercise.stub_source:
                continue
            twin = exercise.folder / path.relative_to(exercise.solution_folder)
            is_support = path not in (*code, *answers) and "def test" not in read_source(path)
            if is_support and path != exercise.mistakes and twin.is_file():
                continue  # Such as a conftest.py that public and hidden tests both need.
            where = path.relative_to(course.root).as_posix()
            if len(whole := _without_spaces(read_source(path))) >= _SHORTEST_SECRET:
                yield whole, where
            # Skip the functions in hidden checks: a public check may rightly have the same body.
            if path in (
                exercise.reference,
                exercise.mistakes,
                *exercise.right_answers,
                *answers,
                *code,
            ):
                for name, body in _bodies(read_source(path)).items():
                    if len(body) >= _SHORTEST_SECRET and body not in given:
                        yield body, f"the code of `{name}` in {where}"


def _bodies(source: str) -> dict[str, str]:
    """Each function's code as it is written, without its docstring."""
    lines = source.split("\n")
    bodies = {}
    waiting: list[tuple[str, ast.AST]] = [("", each) for each in parsed_statements(source)]
    for outer, node in waiting:
        name = f"{outer}.{node.name}".lstrip(".") if isinstance(node, DEFINITIONS) else outer
        waiting += ((name, child) for child in ast.iter_child_nodes(node))
        if isinstance(node, ast.FunctionDef):
            code = node.body[ast.get_docstring(node) is not None :]
            if code:
                bodies[name] = _without_spaces("".join(lines[code[0].lineno - 1 : node.end_lineno]))
    return bodies


def _without_spaces(text: str) -> str:
    return "".join(text.split())

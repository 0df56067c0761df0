"""Works out which files of an existing suite are answers, tests, hidden or provided.

This is done once, at import, and written to `exercise.toml`. In doubt, code that the tests reach is
an answer and other files are left out, so that a wrong guess hands out no solution or grades.
"""

import ast
import fnmatch
import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from grader.course.commands import pairs_among
from grader.course.python_files import imported_files, parse, read_source
from grader.course.stubs import holds_solution
from grader.errors import GraderError
from grader.sandbox.names import DEFINITIONS

_NO_PART_OF_IT = re.compile(
    r"\.(?!github$).*|__pycache__|node_modules|.*(?:\.(?:egg-info|pyc|bak|orig)|~)"
)
_DEFINES_TESTS = re.compile(r"(?m)^(?:(?:async )?def test|class Test|class .*TestCase\))")
_HIDDEN = re.compile(r"(?i)hidden|secret|private")
_MAY_GIVE_AWAY = re.compile(r"(?i)solution|answer|\.py\W|\.(?:ipynb|pdf|zip)$|^\.github/")
_NO_ANSWER = re.compile(r"(?i)(?:^|/)(?:conftest\.py|setup\.py|tests?/|[^/]*test[^/]*\.py$)")
_ABOUT_THE_PROJECT = re.compile(r"(?i)readme(\.\w+)?|(pytest|tox)\.ini|setup\.cfg|pyproject\.toml")
_MOST_FILES = 20_000


@dataclass
class Layout:
    answers: list[str]
    tests: list[str]
    hidden: list[str]
    provided: list[str]
    left_behind: list[str]
    partly_hidden: dict[str, list[ast.stmt]] = field(default_factory=dict)
    """For each public file with tests whose `@visibility` hides them: those tests."""


def lay_out(
    folder: Path,
    answers: Sequence[str],
    tests: Sequence[str],
    hidden: Sequence[str],
    provided: Sequence[str],
    starter: Path | None,
) -> Layout:
    """The four lists are what was given, as files or folders. All lists in the result are files."""
    files = files_in(folder)
    answers, tests, hidden, provided = (
        _under(files, x) for x in (answers, tests, hidden, provided)
    )
    own = [name for name in answers if name in tests or name in hidden]
    answers = [name for name in answers if name not in provided]
    if not tests:
        tests = [name for name in _tests_among(folder, files) if name not in answers]
    if not hidden:
        hidden = [name for name in tests if _HIDDEN.search(name)]
    tests = [name for name in tests if name not in hidden]
    # A folder of tests may hold helpers and data too, which students' code may need.
    listed = _tests_among(folder, tests, every_kind=True)
    support, tests = {*tests} - {*listed, *own}, [n for n in tests if n in listed or n in own]
    if any(name.endswith("autograding.json") for name in tests):
        code = [name for name in files if name.endswith(".py") and name not in (*answers, *hidden)]
        provided = [*provided, *_tests_among(folder, code)]
    answers = answers or _answers_among(folder, files, [*tests, *hidden, *provided], starter)
    if not answers:
        raise GraderError(
            f"No answer was found in {folder}. Name what students write with --answer."
        )
    if not (tests or hidden):
        tests = [n for n in answers if n.endswith(".py") and ">>> " in read_source(folder / n)]
    if not (tests or hidden):
        raise GraderError(f"No tests were found in {folder}. Name them with --tests.")
    public = _reached(folder, files, [*tests, *answers, *provided])
    staff = _reached(folder, files, hidden) - public
    given = {*provided, *support, *public, *(files_in(starter) if starter else ())}
    others = [name for name in files if name not in (*answers, *tests, *hidden)]
    hidden += [name for name in others if name in staff - given and not name.endswith(".py")]
    data = [n for n in others if not (n.endswith(".py") or _MAY_GIVE_AWAY.search(n) or n in staff)]
    about = [name for name in data if _ABOUT_THE_PROJECT.fullmatch(name)]
    wanted = {*about, *_perhaps_read(folder, data, [*public, *about])}
    given.update(name for name in wanted if not _HIDDEN.search(name))
    hidden += sorted(_perhaps_read(folder, data, staff) - given)
    provided = [name for name in others if name in given and not name.startswith(".")]
    for name in provided:
        if name.endswith(".py") and holds_solution(read_source(folder / name)):
            raise GraderError(f"{folder / name} has solution markers. Name it with --answer.")
    left = [name for name in others if name not in (*provided, *hidden, *staff)]
    layout = Layout(
        answers, tests, [*hidden, *sorted(staff - {*hidden, *provided, *answers})], provided, left
    )
    for name in (name for name in tests if name.endswith(".py") and name not in answers):
        if found := _tests_not_visible(parse(folder / name)):
            layout.partly_hidden[name] = found
            layout.hidden.append(name)
    return layout


def files_in(folder: Path) -> list[str]:
    found: list[str] = []
    for top, folders, names in os.walk(folder):
        folders[:] = (
            name
            for name in folders
            if not (_NO_PART_OF_IT.fullmatch(name) or Path(top, name, "pyvenv.cfg").exists())
        )
        paths = (Path(top, name) for name in names if not _NO_PART_OF_IT.fullmatch(name))
        found += (
            p.relative_to(folder).as_posix() for p in paths if p.is_file() and not p.is_symlink()
        )
        if len(found) > _MOST_FILES:
            raise GraderError(
                f"{folder} has over {_MOST_FILES:,} files. Name one assignment's folder."
            )
    return sorted(found)


def shortened(names: Collection[str], among: Iterable[str]) -> list[str]:
    """The names, with a folder in the place of its files wherever all of those are there."""
    mixed = {parent for name in {*among} - {*names} for parent in PurePosixPath(name).parents}
    outermost = (
        next(p for p in (*PurePosixPath(name).parents[-2::-1], name) if p not in mixed)
        for name in names
    )
    return list(dict.fromkeys(map(str, outermost)))


def _under(files: Sequence[str], paths: Sequence[str]) -> list[str]:
    return [name for name in files if any(PurePosixPath(name).is_relative_to(p) for p in paths)]


def _tests_among(folder: Path, files: Sequence[str], *, every_kind: bool = False) -> list[str]:
    """An autograding.json already says which of the other tests count."""
    described = [name for name in files if name.endswith("autograding.json")]
    if described and not every_kind:
        return described[:1]
    pairs = pairs_among([name for name in files if not name.endswith(".py")])
    code = [
        name
        for name in files
        if name.endswith(".py")
        and (every_kind or "test" in name.lower())
        and _DEFINES_TESTS.search(read_source(folder / name))
    ]
    texts = [
        n for n in files if every_kind and not n.endswith(".py") and b"\n>>> " in _start(folder / n)
    ]
    # Beside tests in Python, such pairs are those tests' data.
    return [*described, *code, *texts, *([] if code else sorted({*pairs, *pairs.values()}))]


def _answers_among(
    folder: Path, files: list[str], tests: list[str], starter: Path | None
) -> list[str]:
    code = [
        name
        for name in files
        if name.endswith(".py")
        and not (name in tests or _NO_ANSWER.search(name))
        and read_source(folder / name).strip()
    ]
    reached = _reached(folder, files, tests)
    # Doctests are in the answer itself, which is then the code that no other imports.
    helpers = {other for name in code for other in _reached(folder, files, [name]) - {name}}
    code = [name for name in code if name in reached] or sorted({*code} - helpers)
    if starter:
        given = [name for name in code if (starter / name).is_file()]
        same = [name for name in given if _words(starter / name) == _words(folder / name)]
        code = [name for name in code if name not in same]
    return code


def _reached(folder: Path, files: Sequence[str], start: Iterable[str]) -> set[str]:
    """The files that these import or name, directly or through others."""
    waiting, known = list(start), set(files)
    for name in waiting:
        if not name.endswith((".py", "autograding.json")):
            continue
        text = read_source(folder / name)
        named = set(re.findall(r"[\w.-]+", text))
        found = [other for other in files if other.rpartition("/")[2] in named]
        if name.endswith(".py"):
            found += imported_files(name, tree := parse(folder / name))
            found += (f"{module}.py" for module in re.findall(r">>> (?:from|import) (\w+)", text))
            # A test may put any folder on the import path, or import a module by its name as text.
            imports = (n for n in ast.walk(tree) if isinstance(n, ast.Import | ast.ImportFrom))
            stems = set(re.findall(r"\w+", " ".join(map(ast.unparse, imports))))
            stems.update(re.findall(r"""["'](\w+)["']""", text))
            if known.isdisjoint(f"{stem}.py" for stem in stems) or "sys.path" in text:
                found += (o for o in files if o.endswith(".py") and PurePosixPath(o).stem in stems)
            parents = PurePosixPath(name).parents
            found += (str(p / file) for p in parents for file in ("conftest.py", "__init__.py"))
        waiting += (
            other for other in dict.fromkeys(found) if other in known and other not in waiting
        )
    return set(waiting)


def _perhaps_read(folder: Path, data: Sequence[str], readers: Iterable[str]) -> set[str]:
    """The data whose name or folder these files give, perhaps as `*.csv` or `f"case{n}.txt"`."""
    words: set[str] = set()
    for name in readers:
        if name.endswith(".py"):
            text = " ".join(_strings(parse(folder / name)))
        elif name.endswith("autograding.json") or name.lower().startswith("readme"):
            text = " ".join(re.findall(r"\]\(.*?\)|src=\S+|\"run\".*", read_source(folder / name)))
        else:
            continue
        words.update(re.findall(r"[\w.*?-]+", re.sub(r"\{[^{}]*\}|%\w", "*", text)))
    patterns = [re.sub(r"^\.", "*.", word) for word in words if re.search(r"\w", word)]
    parts = {part for name in data for part in name.split("/")}
    named = {part for pattern in patterns for part in fnmatch.filter(parts, pattern)}
    return {name for name in data if not named.isdisjoint(name.split("/"))}


def _strings(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Constant | ast.JoinedStr):
        return [ast.unparse(node)]
    return [text for child in ast.iter_child_nodes(node) for text in _strings(child)]


def _tests_not_visible(tree: ast.Module) -> list[ast.stmt]:
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, DEFINITIONS)
        and any(re.search(r"visibility\('(?!visible)", ast.unparse(d)) for d in node.decorator_list)
    ]


def _words(path: Path) -> list[bytes]:
    return path.read_bytes().split()


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return b"\n" + file.read(1 << 16)

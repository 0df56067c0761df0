"""Works out which files of an existing suite are answers, tests, hidden or provided.

This is done once, at import, and written to `exercise.toml`. In doubt, code that the tests reach is
an answer and other files are left out, so that a wrong guess hands out no solution or grades.
"""

import ast
import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from grader.apps.authoring.named_files import Folder, Named, start_of
from grader.apps.authoring.public_part import hidden_tests, is_all_hidden, public_part
from grader.apps.authoring.rival_copies import references_among, without_starters
from grader.course.commands import pairs_among
from grader.course.pytest_settings import is_collected, read_pytest_settings
from grader.course.python_files import parse, read_source
from grader.course.stubs import holds_solution
from grader.errors import GraderError
from grader.sandbox.names import DEFINITIONS
from grader.sandbox.parsing import is_python, parsed_statements

_IGNORED = re.compile(
    r"\.(?!github$).*|__pycache__|node_modules|.*(?:\.(?:egg-info|pyc|bak|orig)|~)"
)
_DEFINES_TESTS = re.compile(r"(?m)^(?:(?:async )?def test|class Test|class .*TestCase\))")
_EXTENDS_RUNNER = re.compile(r"(?m)^class \w+\([\w.]*Test(Result|Runner)\)")
_HIDDEN = re.compile(r"(?i)hidden|secret|private")
_MAY_HOLD_SOLUTION = re.compile(r"(?i)solution|answer|\.py\W|\.(?:ipynb|pdf|zip)$|^\.github/")
_NAMED_AS_SUPPORT = re.compile(r"(?i)(?:^|/)(?:conftest\.py|setup\.py|test)|_tests?\.py$")
_TEST_AS_A_WORD = re.compile(r"(?<![a-z])test|Test|TEST")
_ABOUT_THE_PROJECT = re.compile(
    r"(?i)readme(\.\w+)?|(pytest|tox)\.ini|setup\.cfg|py(project|test)\.toml"
)
_MOST_FILES = 20_000


@dataclass
class Layout:
    answers: list[str]
    tests: list[str]
    hidden: list[str]
    provided: list[str]
    left_behind: list[str]
    public_parts: dict[str, str]
    """For each public file with tests whose `@visibility` hides them: its text without those."""
    withheld: list[str]
    """The hidden data that public tests may read too, as when both have `f"case{n}.txt"`."""
    given: Collection[str] = ()
    """What students get for certain, since it was named or the starter has it."""
    folders: Collection[str] = ()
    """Folders that students get although no file in them is copied."""
    outputs: Collection[str] = ()
    """Files that are not copied, since the solution writes them."""

    @property
    def guessed_data(self) -> set[str]:
        copied = {*self.provided, *self.hidden} - {*self.given}
        return {name for name in copied if not name.endswith(".py")}

    def without(self, outputs: Collection[str], *, keep_folders: bool) -> "Layout":
        folders = map(posixpath.dirname, outputs if keep_folders else ())
        return replace(
            self,
            provided=[name for name in self.provided if name not in outputs],
            hidden=[name for name in self.hidden if name not in outputs],
            folders={*self.folders, *filter(None, folders)},
            outputs=sorted(outputs),
        )

    def with_answers(self, more: Collection[str]) -> "Layout":
        rest = self.without(more, keep_folders=True)
        return replace(rest, answers=[*self.answers, *sorted(more)], outputs=self.outputs)

    def supply(self, message: str, *, hidden: bool) -> bool:
        """Add the data that a test missed, by the message of its failure. False if none."""
        spare = [name for name in self.left_behind if not name.endswith(".py")]
        if not hidden:
            spare = [name for name in (*spare, *self.withheld) if not _may_be_secret(name)]
        missed = _named_in_error(message, spare)
        if not hidden:
            # A case's files share its number, and a program that misses its input may not say so.
            numbers = {re.sub(r"\D", "", name) for name in missed} - {""}
            missed += (n for n in spare if n in self.withheld and re.sub(r"\D", "", n) in numbers)
        for name in dict.fromkeys(missed):
            for names in (self.left_behind, self.withheld, self.hidden):
                if name in names:
                    names.remove(name)
            (self.hidden if hidden else self.provided).append(name)
            self.withheld += [name] * hidden
        return bool(missed)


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
    with_doctests = [name for name in answers if name in tests or name in hidden]
    answers = [name for name in answers if name not in provided]
    if is_guessed := not tests:
        tests = [name for name in _tests_among(folder, files) if name not in answers]
        tests = [n for n in tests if _HIDDEN.search(n) or is_collected(folder, n)] or tests
    notebooks = [name for name in files if name.endswith(".ipynb")]
    if notebooks and not (tests or hidden or answers):
        raise GraderError(
            f"{folder} has no files of tests. If they are in {notebooks[0]}, import that notebook "
            "and not its folder. Otherwise name them with --tests."
        )
    if not hidden:
        hidden = [name for name in tests if _HIDDEN.search(name)]
    unmarked = (n for n in tests if n.endswith(".py") and n not in (*answers, *hidden))
    hidden = [*hidden, *(name for name in unmarked if is_all_hidden(parse(folder / name)))]
    tests = [name for name in tests if name not in hidden]
    # A folder of tests may hold helpers and data too, which students' code may need.
    runnable = {*_tests_among(folder, tests, every_kind=True), *with_doctests}
    support, tests = {*tests} - runnable, [name for name in tests if name in runnable]
    if any(name.endswith("autograding.json") for name in tests):
        code = [name for name in files if name.endswith(".py") and name not in (*answers, *hidden)]
        provided = [*provided, *_tests_among(folder, code)]
    scripts = [name for name in files if name.endswith(".py")]
    in_python = [name for name in (*tests, *hidden) if name.endswith(".py")]
    if references := references_among(folder, scripts, in_python) - {*answers}:
        # Students cannot be given a test that needs the solution.
        reach = Folder(folder, files).reached
        hidden = sorted({*hidden, *references, *(n for n in tests if references & reach([n]))})
        tests = [name for name in tests if name not in hidden]
    if are_answers_guessed := not answers:
        answers = _answers_among(folder, files, [*tests, *hidden, *provided], starter)
        answers = without_starters(folder, answers, in_python)
    if not answers:
        raise GraderError(
            f"No answer was found in {folder}. Name what students write with --answer."
        )
    if not (tests or hidden) or (is_guessed and read_pytest_settings(folder).runs_doctests):
        tests += (n for n in answers if n.endswith(".py") and ">>> " in read_source(folder / n))
    if not (tests or hidden):
        raise GraderError(f"No tests were found in {folder}. Name them with --tests.")
    layout = Layout(answers, tests, hidden, [], [], {}, [])
    for name in (name for name in tests if name.endswith(".py") and name not in answers):
        if found := hidden_tests(parse(folder / name)):
            layout.public_parts[name] = public_part(read_source(folder / name), found)
            layout.hidden.append(name)
    _place_the_rest(layout, folder, files, provided, support, starter, are_answers_guessed)
    _hide_fixtures(layout, folder)
    for name in layout.provided:
        if name.endswith(".py") and holds_solution(read_source(folder / name)):
            raise GraderError(f"{folder / name} has solution markers. Name it with --answer.")
    return layout


def _place_the_rest(
    layout: Layout,
    folder: Path,
    files: list[str],
    provided: Sequence[str],
    support: set[str],
    starter: Path | None,
    are_answers_guessed: bool,
) -> None:
    """Each file that is no answer or test goes to the side that names it more surely."""
    secret = {*layout.hidden} - {*layout.tests}
    open_files = [name for name in files if name not in secret]
    about = [name for name in open_files if _ABOUT_THE_PROJECT.fullmatch(name)]
    readmes = [name for name in about if name.lower().startswith("readme")]
    readers = [*layout.tests, *layout.answers, *readmes, *{*provided} - secret]
    given = layout.given = {*provided, *about, *(files_in(starter) if starter else ())}
    # Without a starter, a folder that nothing names may be a former student's.
    text = "".join(start_of(folder / name) for name in readers)
    named = (name for name in _kept_folders(folder) if all(p in text for p in name.split("/")))
    layout.folders = _kept_folders(starter) if starter else set(named)
    by_public = Folder(folder, open_files, layout.public_parts).named(readers)
    by_hidden = Folder(folder, files).named(layout.hidden)
    for name in sorted({*files} - {*layout.answers, *layout.tests, *layout.hidden}):
        public, hidden = by_public[name], by_hidden[name]
        may_be_answer = are_answers_guessed and name.endswith(".py")
        if public < Named.EXACTLY and (may_be_answer or _may_be_secret(name)):
            public = Named.NOT
        if hidden < Named.EXACTLY and name.endswith(".py") and _may_be_secret(name):
            hidden = Named.NOT
        is_public = public > hidden or public == hidden >= Named.LISTED
        is_public |= name in given or (name in support and not hidden)
        if is_public and not name.startswith("."):
            layout.provided.append(name)
        elif hidden:
            layout.hidden.append(name)
            layout.withheld += [name] * (not name.endswith(".py") or bool(public))
        else:
            layout.left_behind.append(name)


def _hide_fixtures(layout: Layout, folder: Path) -> None:
    """A shared conftest.py is handed out without the fixtures that only hidden tests ask for."""

    def words(names: Iterable[str], texts: Mapping[str, str]) -> Counter[str]:
        code = (texts.get(n) or read_source(folder / n) for n in names if n.endswith(".py"))
        return Counter(re.findall(r"\w+", " ".join(code)))

    public = words({*layout.tests, *layout.provided}, layout.public_parts)
    hidden = words(layout.hidden, {})
    for name in (name for name in layout.provided if posixpath.basename(name) == "conftest.py"):
        fixtures = [
            node
            for node in parse(folder / name).body
            if isinstance(node, DEFINITIONS) and public[node.name] == 1 and hidden[node.name]
            if (above := "".join(map(ast.unparse, node.decorator_list))) and "fixture" in above
            if "autouse" not in above
        ]
        if fixtures:
            layout.public_parts[name] = public_part(read_source(folder / name), fixtures)
            layout.hidden.append(name)


def edited_data(layout: Layout, folder: Path, starter: Path) -> list[str]:
    """The files that the code reads, and that differ between the starter and the solution."""
    named = Folder(folder, files_in(folder)).named([*layout.answers, *layout.tests, *layout.hidden])
    return [
        name
        for name in layout.provided
        if named[name] and not name.endswith(".py") and (starter / name).is_file()
        if _words(starter / name) != _words(folder / name)
    ]


def _may_be_secret(name: str) -> bool:
    return bool(_HIDDEN.search(name) or _MAY_HOLD_SOLUTION.search(name))


def _named_in_error(message: str, files: Sequence[str]) -> list[str]:
    """The files whose path the message has, or whose folder it says is missing."""
    found = []
    for path in (*re.findall(r"[\w./-]*\w", message), *re.findall(r"'([^'\n]+)'", message)):
        parts = os.path.normpath(path).split("/")
        for place in ("/".join(parts[at:]) for at in range(len(parts))):
            may_be_folder = "No such file" in message and f"{path}'" in message
            if inside := [
                name
                for name in files
                if name == place or (may_be_folder and name.startswith(f"{place}/"))
            ]:
                found += inside
                break
    return found


def _walk(folder: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    for top, folders, names in os.walk(folder):
        folders[:] = (
            name
            for name in folders
            if not (_IGNORED.fullmatch(name) or Path(top, name, "pyvenv.cfg").exists())
        )
        yield Path(top), folders, names


def files_in(folder: Path) -> list[str]:
    found: list[str] = []
    for top, _, names in _walk(folder):
        paths = (top / name for name in names if not _IGNORED.fullmatch(name))
        found += (
            p.relative_to(folder).as_posix() for p in paths if p.is_file() and not p.is_symlink()
        )
        if len(found) > _MOST_FILES:
            raise GraderError(
                f"{folder} has over {_MOST_FILES:,} files. Name one assignment's folder."
            )
    return sorted(found)


def local_names(files: Iterable[str]) -> set[str]:
    """The names by which an import could mean one of these files, or a folder of theirs."""
    return {part.removesuffix(".py") for name in files for part in name.split("/")}


def _kept_folders(root: Path) -> set[str]:
    """The folders that are empty, or that have a file whose job is to keep them in git."""
    found = (
        top.relative_to(root).as_posix()
        for top, folders, names in _walk(root)
        if not (folders or names) or {".gitkeep", ".keep", ".gitignore"}.intersection(names)
    )
    return {name for name in found if not name.startswith(".")}


def as_folders(names: Collection[str], among: Iterable[str]) -> list[str]:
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
    settings, scripts = read_pytest_settings(folder), [n for n in files if n.endswith(".py")]
    code = [name for name in scripts if _DEFINES_TESTS.search(read_source(folder / name))]
    if not every_kind:
        # `shortest_path.py` may well be a solution with a few tests of its own.
        code = [*filter(_TEST_AS_A_WORD.search, code)] or [n for n in code if "test" in n]
    code = sorted({*code, *filter(settings.names_a_test_file, scripts)})
    others = (name for name in files if every_kind and not name.endswith(".py"))
    texts = [name for name in others if re.search(r"(?m)^>>> ", start_of(folder / name))]
    # Beside tests in Python, such pairs are those tests' data.
    return [*described, *code, *texts, *([] if code else sorted({*pairs, *pairs.values()}))]


def _answers_among(
    folder: Path, files: list[str], tests: list[str], starter: Path | None
) -> list[str]:
    code = [
        name
        for name in files
        if name.endswith(".py")
        and name not in tests
        and read_source(folder / name).strip()
        and not _supports_tests(folder, name, tests, starter)
    ]
    reach = Folder(folder, files).reached
    reached = reach(tests)
    if imported := [name for name in code if name in reached]:
        code = _without_test_tools(folder, imported)
    else:
        # Doctests are in the answer itself, which is then the code that no other imports.
        helpers = {other for name in code for other in reach([name]) - {name}}
        whole = {name for name in code if is_python(read_source(folder / name))}
        code = sorted(whole - helpers) or code
        with_doctests = [name for name in code if ">>> " in read_source(folder / name)]
        code = code if tests else with_doctests or code
    if starter:
        given = [name for name in code if (starter / name).is_file()]
        same = [name for name in given if _words(starter / name) == _words(folder / name)]
        code = [name for name in code if name not in same]
    return code


def _without_test_tools(folder: Path, code: list[str]) -> list[str]:
    """Drop the packages that extend unittest's runner, unless no other code is left."""
    runners = (name for name in code if _EXTENDS_RUNNER.search(read_source(folder / name)))
    tools = {name.partition("/")[0] for name in runners}
    return [name for name in code if name.partition("/")[0] not in tools] or code


def _supports_tests(folder: Path, name: str, tests: Sequence[str], starter: Path | None) -> bool:
    """Whether the file only helps the tests, by its code, or else by its name."""
    statements = parsed_statements(read_source(folder / name))
    definitions = [node for node in statements if isinstance(node, DEFINITIONS)]
    texts = map(ast.unparse, definitions)
    if definitions and all(re.search(r"\bdef test_|(?m:^@[\w.]*fixture)", text) for text in texts):
        return True
    if not _NAMED_AS_SUPPORT.search(name) or f"test_{Path(name).name}" in map(
        os.path.basename, tests
    ):
        return False
    is_given = starter and (starter / name).is_file()
    return not (starter and is_given and _words(starter / name) != _words(folder / name))


def _words(path: Path) -> list[bytes]:
    return path.read_bytes().split()

"""Which of the files beside a source notebook belong to it, and who may see each.

Students get no file that holds a solution, or that only hidden tests name. Files are found by their
names in the cells, and then in each module that is found, without running any code.
"""

import ast
import fnmatch
import functools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

from msgspec import Struct

from grader.course.file_strings import constant_arguments, is_writing_call
from grader.course.notebooks import code, nbgrader
from grader.course.notebooks.model import Role, Source
from grader.course.python_files import imported_modules
from grader.course.stubs import holds_solution
from grader.errors import GraderError
from grader.files import KEEPS_FOLDER

_IGNORED = (
    *("*.ipynb", ".*", "__pycache__", "*~", "*.pyc", "gradebook.db", "test_hidden.py"),
    *(nbgrader.CONFIG, nbgrader.TEMPLATES),
)
_NOT_DATA = re.compile("|".join(map(fnmatch.translate, _IGNORED)))
_FOLDER = re.compile(r"""["'](?:\./)?([\w-]+(?:/[\w-]+)*)[/"']""")
_MADE_BY_THE_OLD_TOOLS = {"autograder", "student", "submitted", "autograded", "release", "feedback"}


class Files(Struct):
    """Paths relative to the notebook's folder."""

    provided: list[str] = []
    unreleased: list[str] = []
    """Files that Otter lists for the autograder only, but that the notebook's own code reads."""
    staff: list[str] = []
    """Only tests use these, and students do not get them."""
    unused: list[str] = []
    missing: list[str] = []
    """Listed, but not there."""
    answers: list[str] = []
    """Files of which students hand in their own version."""
    marked: list[str] = []
    """The files in `answers` that are there only because they have solution markers."""

    @property
    def used(self) -> list[str]:
        return [*self.provided, *self.unreleased, *self.staff, *self.answers]


def find_files(
    source: Source, notebook: Path, also: Sequence[str] = (), answers: Sequence[str] = ()
) -> Files:
    """A file belongs to the notebook if Otter lists it, or a cell or helper module names it."""
    folder = notebook.parent
    present = [n for n in sorted(_files_under(folder)) if not n.endswith(KEEPS_FOLDER) or n in also]
    listed = _listed([*source.listed_files, *also], notebook, present)
    for_staff = _listed(source.staff_files, notebook, present) - listed
    shown = [(cell.handout or "", cell.is_code) for cell in source.cells]
    shown += [(case.code, True) for test in source.tests if not test.hidden for case in test.cases]
    solutions = [cell.source for cell in source.cells if cell.role is Role.ANSWER and cell.is_code]
    hidden = [(case.code, True) for test in source.tests if test.hidden for case in test.cases]
    shown += [(text, True) for text in solutions]
    # A file that only hidden tests name stays hidden, even if students get the rest of its folder.
    open_text, hidden_text = ("\n".join(text for text, _ in part) for part in (shown, hidden))
    for_staff |= {
        name for name in present if _is_spelt(name, hidden_text) and not _is_spelt(name, open_text)
    } - listed
    own_code = "\n".join(c.source for c in source.cells if c.is_code and c.role is not Role.TEST)
    written = _written([*shown, *hidden], present) - listed
    own = _listed(list(answers), notebook, present)
    in_worker = _named(shown, listed | own, present, folder) - written - own
    marked = {
        name for name in in_worker if name.endswith(".py") and holds_solution(_text(folder / name))
    }
    own |= marked
    in_worker -= marked
    provided = in_worker - for_staff
    unreleased = {name for name in in_worker & for_staff if _is_spelt(name, own_code)}
    staff = _named(hidden, for_staff, present, folder) - provided - unreleased - written - own
    _refuse_links_that_leave(used := provided | unreleased | staff | own, folder)
    wanted = [*source.listed_files, *source.staff_files, *also, *answers]
    missing = [name for name in wanted if not (folder / name).exists()]
    unused = set(present) - used
    return Files(*map(sorted, (provided, unreleased, staff, unused, missing, own, marked)))


def placeholders(source: Source, notebook: Path, provided: Iterable[str]) -> list[str]:
    """A file for each folder that the code names, and in which students would get no other.
    If the code makes its own folders, one that git does not keep is left from an earlier run."""
    text = "\n".join(cell.source for cell in source.cells if cell.is_code)
    present = {place for name in provided for place in _with_parents(name)}
    return [
        f"{name}/{KEEPS_FOLDER}"
        for name in sorted(set(_FOLDER.findall(text)) - present)
        if os.path.isdir(folder := notebook.parent / name)
        and ((folder / KEEPS_FOLDER).exists() or not re.search("mkdir|makedirs", text))
    ]


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _files_under(folder: Path, prefix: str = "") -> Iterator[str]:
    with os.scandir(folder) as entries:
        wanted = [e for e in entries if e.name == KEEPS_FOLDER or not _NOT_DATA.match(e.name)]
    for entry in wanted:
        if entry.is_file():
            yield prefix + entry.name
        elif entry.is_dir() and not _is_foreign(folder / entry.name):
            yield from _files_under(folder / entry.name, f"{prefix}{entry.name}/")


def _refuse_links_that_leave(names: Iterable[str], folder: Path) -> None:
    for name in sorted({place for file in names for place in _with_parents(file)}):
        path = os.path.join(folder, name)
        if os.path.islink(path) and not Path(path).resolve().is_relative_to(folder.resolve()):
            raise GraderError(
                f"{path} is a link that leaves the notebook's folder. Put the file itself there."
            )


def _with_parents(name: str) -> Iterator[str]:
    """Yield the path and its parents: `a/b/c`, `a/b` and `a`."""
    while name:
        yield name
        name = name.rpartition("/")[0]


def _is_foreign(folder: Path) -> bool:
    """Whether it is a course, a virtualenv, a link to a parent, or nbgrader's or Otter's output."""
    if folder.is_symlink() and folder.parent.resolve().is_relative_to(folder.resolve()):
        return True
    is_copy = folder.name in _MADE_BY_THE_OLD_TOOLS and any(folder.rglob("*.ipynb"))
    return is_copy or any((folder / name).exists() for name in ("course.toml", "pyvenv.cfg"))


def _listed(names: list[str], notebook: Path, present: list[str]) -> set[str]:
    for name in names:
        if PureWindowsPath(name).anchor or ".." in name.split("/"):
            raise GraderError(
                f"{notebook} lists {name}, a path that leaves its folder. "
                "Put the file beside the notebook, and list it by that name."
            )
    listed = {PurePosixPath(name).as_posix() for name in names}
    return {file for file in present if "." in listed or not listed.isdisjoint(_with_parents(file))}


def _named(
    texts: list[tuple[str, bool]], known: set[str], present: list[str], folder: Path
) -> set[str]:
    """The `known` files, plus those named in the texts or, recursively, in the modules found."""
    found: set[str] = set()
    new = known
    while new or texts:
        found |= new
        modules = [folder / name for name in new if name.endswith(".py")]
        texts += [(_text(path), True) for path in modules]
        prose = "\n".join(text for text, _ in texts)
        nodes = [node for text, is_code in texts if is_code for node in _nodes(text)]
        patterns = set(_patterns(nodes))
        imported = {module.partition(".")[0] for node in nodes for module in imported_modules(node)}
        new = {
            name
            for name in present
            if name.partition("/")[0].removesuffix(".py") in imported
            or _is_spelt(name, prose)
            or not patterns.isdisjoint(_with_parents(name))
        }
        data = [name for name in present if not name.endswith(".py")]
        new.update(*(fnmatch.filter(data, pattern) for pattern in patterns if "*" in pattern))
        new -= found
        texts = []
    return found


def _nodes(text: str) -> Iterator[ast.AST]:
    return (node for statement in code.statements(text) for node in ast.walk(statement))


def _patterns(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """Strings that may be paths. What is filled in at run time becomes `*`."""
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            text = "".join(
                str(p.value) if isinstance(p, ast.Constant) else "*" for p in node.values
            )
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            end = node.right
            text = "*" + str(end.value) if isinstance(end, ast.Constant) else ""
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            text = re.sub(r"\{[^{}]*\}|%\d*[sdi]", "*", node.value)
        else:
            continue
        text = text.replace("\\", "/").removeprefix("./").rstrip("/")
        # A wildcard must come with a folder or a file type, or it would match every file.
        if len(text) < 200 and ("*" not in text or re.search(r"\w/|\*.*\.[A-Za-z]\w*$", text)):
            yield text


def _is_spelt(name: str, text: str) -> bool:
    base = name.rpartition("/")[2]
    if "." not in base or not _words(text).issuperset(re.findall(r"\w+", base)):
        return False
    return bool(re.search(rf"(?<![\w-]){re.escape(base)}\b", text.replace("%20", " ")))


@functools.lru_cache(maxsize=8)
def _words(text: str) -> frozenset[str]:
    """The text's words, which rule out most file names without a search for each."""
    return frozenset(re.findall(r"\w+", text.replace("%20", " ")))


def _written(texts: list[tuple[str, bool]], present: list[str]) -> set[str]:
    """The files that the notebook writes, which are answers, except images that its text shows."""
    prose = "\n".join(text for text, is_code in texts if not is_code)
    displayed = " ".join(re.findall(r"!\[.*?\]\(.*?\)|<img [^>]*>", prose))
    names = set()
    for text in (text for text, is_code in texts if is_code):
        calls = [node for node in _nodes(text) if isinstance(node, ast.Call)]
        read = set[str]()  # A file that the cell reads first is a store, which it updates.
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
            paths = {each.removeprefix("./") for each in constant_arguments(call)}
            if is_writing_call(call):
                names |= paths - read
            else:
                read |= paths
    saved = (name for name in present if {name, name.removesuffix(".npy")} & names)
    return {name for name in saved if not _is_spelt(name, displayed)}

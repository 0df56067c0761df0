"""Which files of a folder some code imports or reads, judged by its imports and strings.

Comments, docstrings and what the code writes do not count. A file in a folder counts only if the
code names that folder too, or lies in it, so a namesake under `submissions/` is never taken.
"""

import ast
import fnmatch
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import accumulate
from pathlib import Path, PurePosixPath
from posixpath import basename, dirname

from grader.course.file_strings import strings_in
from grader.course.pytest_settings import read_pytest_settings
from grader.course.python_files import imported_files, path_words, read_source
from grader.sandbox.parsing import parsed_statements

_FILE_NAME = re.compile(r"[\w./*-]*[\w*]\.\w+")
_FILLED_IN = re.compile(r"\{[^{}]*\}|%[\d.]*[sdi]")
_LISTS_FOLDERS = re.compile(r"\b(?:listdir|scandir|iterdir|[ir]?glob|walk|copytree)\(")
_FILTERED_ENDING = re.compile(r"""(?:endswith\(|suffix *== *)["'](\.\w+)""")
_EXAMPLE = re.compile(r"(?m)^\s*(?:>>>|\.\.\.) (.*)")
_MODULE, _DOTTED = re.compile(r"\w+(\.\w+)*"), re.compile(r"\w+(\.\w+)+")
_LOADS = re.compile(r"(import|load)(_module|__)?\(")
_LINK = re.compile(r"\]\(.*?\)|src=\S+")
_LONGEST_STRING = 1000
_TEMPLATES = "templates"
"""The folder in which Flask and Django look without being told."""


class Named(IntEnum):
    """How surely code names a file."""

    NOT = 0
    IN_PARTS = 1
    """It has each word of the path, as in `f"case{n}.txt"`, but may read only some such files."""
    LISTED = 2
    """It lists the file's folder, or has a pattern or an index file that covers it."""
    EXACTLY = 3


@dataclass
class _Mentions:
    paths: set[str] = field(default_factory=set)
    """The strings that may be a path or a part of one."""
    imports: set[str] = field(default_factory=set)
    """The paths that its imports could refer to."""
    modules: set[str] = field(default_factory=set)
    """The file names of modules that it may import from any folder."""
    written: set[str] = field(default_factory=set)
    lists_folders: bool = False


class Folder:
    def __init__(self, root: Path, files: Sequence[str], texts: Mapping[str, str] = {}) -> None:
        """`texts` has code to read in the place of a file's own."""
        self._root, self._files, self._texts = root, set(files), texts
        self._by_name: dict[str, list[str]] = {}
        for file in files:
            self._by_name.setdefault(basename(file), []).append(file)
        self._known: dict[str, _Mentions] = {}
        self._import_path = {"src", *read_pytest_settings(root).words("pythonpath")}

    def reached(self, start: Iterable[str]) -> set[str]:
        """These files, and those that they import or name exactly, directly or through others."""
        found, new = set[str](), set(start)
        while new:
            found |= new
            said = [self._mentions(file) for file in found]
            paths = {path for each in said for path in each.paths}
            words = path_words(*paths, *map(dirname, found), _TEMPLATES)
            new = {file for each in said for file in each.imports}
            for name in {*map(basename, paths), *(name for each in said for name in each.modules)}:
                namesakes = self._by_name.get(name, [])
                near = [file for file in namesakes if path_words(dirname(file)) <= words]
                # pytest's settings or the environment may put a folder on the import path.
                new.update(near or namesakes * name.endswith(".py"))
            new -= found
        return found

    def named(self, start: Iterable[str]) -> dict[str, Named]:
        """How surely these files, and those that they reach, name each file in the folder."""
        reached = self.reached(start)
        said = [self._mentions(file) for file in reached]
        paths = {path for each in said for path in each.paths}
        indexed = {path for file in reached for path in self._indexed_by(file)}
        words = path_words(*paths, *indexed, *map(dirname, reached), _TEMPLATES)
        # The `csv` of "iris.csv", which is there, does not show that other names are put together.
        endings = path_words(*(name for name in map(basename, paths) if name not in self._by_name))
        patterns = [basename(path) for path in paths if re.search(r"\*.*\.\w+$", basename(path))]
        listed = set(map(basename, indexed))
        written = {basename(path) for each in said for path in each.written}
        if any(each.lists_folders for each in said):
            patterns += (name for name in map(basename, paths) if re.match(r"\w+\*", name))
            listed.update(basename(path.rstrip("/*")) for path in paths)
            folders = {part for file in self._files for part in file.split("/")[:-1]}
            listed.update(*(fnmatch.filter(folders, pattern) for pattern in patterns))

        in_view = [file for file in self._files if path_words(dirname(file)) <= words]
        matched = set[str]()
        for pattern in patterns:
            found = [file for file in in_view if fnmatch.fnmatchcase(basename(file), pattern)]
            # `Path("data").glob("*.csv")` is not about the `grades.csv` at the top.
            matched.update([file for file in found if dirname(file)] or found)

        def how(file: str) -> Named:
            if file in reached:
                return Named.EXACTLY
            places = (PurePosixPath(file), *PurePosixPath(file).parents[:-1])
            is_listed = any(p.name in listed and path_words(str(p.parent)) <= words for p in places)
            if (is_listed or file in matched) and not file.endswith(".py"):
                return Named.LISTED
            ending = path_words(basename(file).rpartition(".")[2])
            is_spelt = ending and ending <= endings and path_words(file) <= words
            return Named.IN_PARTS if is_spelt and basename(file) not in written else Named.NOT

        return {file: how(file) for file in self._files}

    def _mentions(self, file: str) -> _Mentions:
        if file not in self._known:
            self._known[file] = self._read(file)
        return self._known[file]

    def _read(self, file: str) -> _Mentions:
        if file.endswith("autograding.json"):
            return _Mentions(set(_FILE_NAME.findall(read_source(self._root / file))))
        is_code = file.endswith(".py")
        if is_code:
            text = self._texts.get(file) or read_source(self._root / file)
            tree = ast.Module(parsed_statements(text), [])
        else:
            text, tree = start_of(self._root / file), ast.Module([], [])
        examples = "\n".join(_EXAMPLE.findall(text))
        strings, written = strings_in(tree)
        strings += re.findall(r"""["']([^"'\n]*)["']""", examples)
        paths = {path for string in strings for path in _paths_in(string)}
        imports = {f"{name}.py" for name in re.findall(r"(?m)^(?:from|import) (\w+)", examples)}
        if not is_code:
            return _Mentions(paths, imports & self._files)
        for importer in (file, *(f"{home}/{basename(file)}" for home in self._import_path)):
            imports.update(imported_files(importer, tree))
        # As in `patch("shop.cart.total")`, or `load_module("cart")`.
        for name in filter((_MODULE if _LOADS.search(text) else _DOTTED).fullmatch, strings):
            imports.update(f"{path}.py" for path in accumulate(name.split("."), "{}/{}".format))
        parents = PurePosixPath(file).parents
        imports.update(str(p / name) for p in parents for name in ("conftest.py", "__init__.py"))
        # A test may put any folder on the import path, or import a module by its name as text.
        statements = (n for n in ast.walk(tree) if isinstance(n, ast.Import | ast.ImportFrom))
        stems = {*re.findall(r"\w+", " ".join(map(ast.unparse, statements))), *strings}
        modules = {f"{stem}.py" for stem in stems}
        if not self._files.isdisjoint(modules) and "sys.path" not in text:
            modules.clear()
        if lists_folders := bool(_LISTS_FOLDERS.search(text)):
            paths.update(f"*{ending}" for ending in _FILTERED_ENDING.findall(text))
        return _Mentions(paths, imports & self._files, modules, written, lists_folders)

    def _indexed_by(self, file: str) -> list[str]:
        """The file names in a data file, such as a program's input, or in a README's links."""
        text = "" if file.endswith(".py") else start_of(self._root / file)
        if basename(file).lower().startswith("readme"):
            text = " ".join(_LINK.findall(text))
        return [word for word in re.findall(r"[\w./-]+", text) if re.search(r"\.[A-Za-z]", word)]


def start_of(path: Path) -> str:
    """The first part of a file that may be large. Empty if it is not text."""
    with path.open("rb") as file:
        data = file.read(1 << 16)
    return "" if b"\0" in data else data.decode("utf-8", "replace")


def _paths_in(string: str) -> Iterator[str]:
    """The string between what is filled in. Of a command or a sentence, only its paths."""
    for piece in _FILLED_IN.split(string.replace("\\", "/")):
        words = piece.split()
        if len(words) > 1:
            yield from re.findall(r"[\w.*-]*(?:[./][\w*-]+)+/?", piece[:_LONGEST_STRING])
        if len(words) == 1 or re.fullmatch(r"[^\n]{1,100}\.\w{1,8}", piece):
            yield piece.strip()

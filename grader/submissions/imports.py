"""The student's own modules that an exercise's file imports, directly or through others."""

import re
import sys
from collections import defaultdict
from collections.abc import Collection

from grader.source import SourceFile
from grader.submissions.inventory import Found, Inventory
from grader.submissions.limits import OverLimit, Unreadable
from grader.submissions.names import listed, original, split
from grader.text import one_line

# Loose on purpose: it works on broken code, and on `import_module("helpers")`.
_IMPORTING = re.compile(
    r"^[^#\n]*(?:import\b|import_module|__import__|__all__)[^#\n(\[]*(?:[(\[][^)\]]*)?", re.M
)
_STATEMENT = re.compile(r"^[ \t]*(?:from[ \t]+\.*(\w++)\S*+[ \t]+import|import[ \t]+(\w+))", re.M)


class Unclear(Exception):
    """A helper cannot be told or read. The message is for the student."""


def imported_modules(text: str) -> set[str]:
    return {first or second for first, second in _STATEMENT.findall(text)}


class Helpers:
    def __init__(self, inventory: Inventory, exercises: Collection[str]) -> None:
        self._inventory = inventory
        self._exercises = exercises
        self._files: dict[tuple[str, str], list[Found]] = defaultdict(list)
        self._folders: set[str] = set()
        for found in (*inventory.python, *inventory.tests):
            self._files[found.folder, original(split(found.entry.name)[0]).lower()].append(found)
            if found.folder not in self._folders:
                self._folders.update(_and_parents(found.folder))
        self._obstacles = {each.path.removesuffix(".py"): each for each in inventory.obstacles}
        places = (*self._folders, *self._obstacles)
        self._names = {place.rstrip("/").rpartition("/")[2].lower() for place in places}
        self._names.update(stem for _, stem in self._files)

    def of(self, source: SourceFile, folder: str) -> dict[str, SourceFile]:
        """By import name, seen from `folder` or, failing that, from a folder above it."""
        modules: dict[str, SourceFile] = {}
        words: set[str] = set()
        unread = [source]
        packages: dict[str, str] = {}
        while new := {word for each in unread for word in self._mentions(each)} - words:
            words |= new
            known = set(modules)
            searches = [("", _and_parents(folder), new - set(self._exercises))]
            if "sys.path" in source.text:  # First, so that a nearer file replaces what this finds.
                elsewhere = sorted(self._folders.difference(_and_parents(folder)))[:100]
                searches.insert(0, ("", elsewhere, searches[0][2] - sys.stdlib_module_names))
            searches += [(f"{name}.", [path], new) for name, path in packages.items()]
            for prefix, folders, looked_for in searches:
                for word in sorted(looked_for):
                    module, package = self._look_up(word, folders)
                    if module:
                        modules[prefix + word] = module
                    if package:
                        packages[prefix + word] = package
                        searches.append((f"{prefix}{word}.", [package], words))
            unread = [modules[name] for name in modules.keys() - known]
        return modules

    def _mentions(self, source: SourceFile) -> set[str]:
        """The words on its import lines that some file or folder is named."""
        lines = _IMPORTING.findall(source.text.replace("\\\n", " "))
        return {word for word in re.findall(r"\w+", " ".join(lines)) if word.lower() in self._names}

    def _look_up(self, word: str, folders: list[str]) -> tuple[SourceFile | None, str | None]:
        """The module's source, and its folder if it is a package, in Python's order."""
        self._inventory.budget.look_ups.spend(1)
        for folder in folders:
            package = f"{folder}{word}/"
            if files := self._files.get((package, "__init__")):
                return self._only(files, "__init__"), package
            if files := self._files.get((folder, word.lower())):
                return self._only(files, word), None
            if package in self._folders:
                return None, package
            if obstacle := self._obstacles.get(folder + word):
                raise Unclear(f"{obstacle}.")
        return None, None

    def _only(self, files: list[Found], stem: str) -> SourceFile:
        sources = []
        # Python itself takes the file of that very name.
        for found in [each for each in files if each.entry.name == f"{stem}.py"] or files:
            try:
                sources.append(self._inventory.source(found))
            except OverLimit:
                raise
            except Unreadable as error:
                raise Unclear(f"{one_line(found.path)} {error}.") from error
        if len({source.text for source in sources}) > 1:
            names = listed(source.name for source in sources)
            raise Unclear(f"Several files could be the module {stem}: {names}. Keep one.")
        return sources[0]


def _and_parents(folder: str) -> list[str]:
    return [folder[: start.end()] for start in re.finditer(r"\A|/", folder)][::-1]

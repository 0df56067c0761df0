"""Reads a student's file as one of an exercise's `answers`, and compares it with the starter."""

import re
from contextlib import suppress
from importlib.util import decode_source

from grader.classroom.submissions import limits
from grader.classroom.submissions.definitions import defined_in_text, has_most, is_untouched
from grader.classroom.submissions.imports import Unclear
from grader.classroom.submissions.inventory import Inventory, ListedFile, UnreadFile
from grader.classroom.submissions.limits import Unreadable
from grader.classroom.submissions.names import Kind, split
from grader.classroom.submissions.notebooks import Notebook
from grader.course import Exercise
from grader.course.notebooks.cells import parse
from grader.course.work import AnswerFile, SourceFile
from grader.sandbox.names import bound_names
from grader.sandbox.statements import is_placeholder
from grader.text import plain, source_bytes

_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import) [^#\n]*")

Copy = dict[str, ListedFile]
"""One copy of an answer, which may be a package: its files, by the path that is asked for."""


class AnswerReader:
    def __init__(self, inventory: Inventory, exercise: Exercise) -> None:
        self._inventory, self._exercise = inventory, exercise
        self._loaded: dict[tuple[str, str], AnswerFile] = {}
        self._imports: dict[str, set[str]] = {}
        self._notebooks: dict[tuple[str, str], SourceFile] = {}

    def read(self, file: ListedFile, path: str) -> AnswerFile:
        """The file as the answer `path`. Raises Unclear."""
        if (key := (file.path, path)) not in self._loaded:
            self._loaded[key] = self._load(file, path)
        return self._loaded[key]

    def _load(self, file: ListedFile, path: str) -> AnswerFile:
        try:
            # This also raises unless Python can read the file.
            if path.endswith(".py") and (code := self.code(file, path)).cells:
                return AnswerFile(code.name, source_bytes(code.text), code.cells)
            return AnswerFile(plain(file.path), self._inventory.load(file, limits.KEPT_FILE_BYTES))
        except Unreadable as error:
            raise Unclear(f"{UnreadFile(file.path, str(error))}.") from error

    def code(self, file: ListedFile, path: str) -> SourceFile:
        """The file as the module `path`. Raises Unreadable."""
        if split(file.entry.name)[1] is not Kind.NOTEBOOK:
            return self._inventory.source(file)
        if (key := (file.path, path)) not in self._notebooks:
            data = self._inventory.load(file, limits.NOTEBOOK_BYTES)
            notebook = Notebook(plain(file.path), data, self._inventory.budget)
            written = notebook.take_written_files(lambda name, text: False)
            notebook.leave_out_examples(self.tasks(path))
            self._notebooks[key] = written.get(path) or notebook.source()
        return self._notebooks[key]

    def has_work(self, copy: Copy) -> bool:
        for path, file in copy.items():
            content = self.read(file, path).content
            if path.endswith(".py") and is_untouched(decode_source(content), self.blanks(path)):
                continue
            if not self._exercise.is_as_handed_out(path, content):
                return True
        return False

    def needs_work(self, path: str) -> bool:
        """False if the starter is already the solution, as an empty `__init__.py` is."""
        solution = self._exercise.answer_files.get(path)
        if solution is None or not path.endswith(".py"):
            return True
        return solution.read_bytes().split() != self._exercise.starters[path].split()

    def has_most_tasks(self, file: ListedFile, path: str) -> bool:
        return has_most(self.defined(file, path), self.tasks(path))

    def defined(self, file: ListedFile, path: str) -> set[str]:
        """What it defines, or nothing if it is unreadable or as untouched as the starter."""
        with suppress(Unreadable):
            if not is_untouched(text := self.code(file, path).text, self.tasks(path)):
                return defined_in_text(text)
        return set()

    def imported_names(self, file: ListedFile) -> set[str]:
        """Every word in its imports."""
        if file.path not in self._imports:
            self._imports[file.path] = set()
            with suppress(Unreadable):
                lines = _IMPORT.findall(self.code(file, "").text)
                self._imports[file.path].update(re.findall(r"\w+", " ".join(lines)))
        return self._imports[file.path]

    def tasks(self, path: str) -> list[str]:
        defined = defined_in_text(self._starter(path))
        return sorted(defined.intersection(self._exercise.tasks) - {"main"})

    def blanks(self, path: str) -> list[str]:
        """The definitions that the starter of a module leaves empty."""
        starter = parse(self._starter(path)) or ()
        return sorted(bound_names(each for each in starter if is_placeholder(each)))

    def _starter(self, path: str) -> str:
        return self._exercise.starters.get(path, b"").decode(errors="replace")

"""A student's code as text, with enough to point at a line of it."""

from collections.abc import Collection
from importlib.util import decode_source

from msgspec import Struct


class SourceFile(Struct, frozen=True, omit_defaults=True):
    name: str
    """The path as it was handed in."""
    text: str
    """Python source with `\\n` line ends. For a notebook, its code cells one after another."""
    cells: tuple[tuple[int, int], ...] = ()
    """For a notebook: each cell's first line in `text`, and its number, in order."""
    checkpoints: tuple[tuple[str, int], ...] = ()
    """For code that runs in steps: each step's name and last line. A check names its step."""

    def where(self, line: int) -> str:
        """`knn.py, line 12`, or `knn.ipynb, cell 3, line 2`."""
        for first, cell in reversed(self.cells):
            if line >= first:
                return f"{self.name}, cell {cell}, line {line - first + 1}"
        return f"{self.name}, line {line}"


class AnswerFile(Struct, frozen=True):
    """One of an exercise's further `answers`: a module, or data of the student's own."""

    name: str
    """The path as it was handed in."""
    content: bytes
    cells: tuple[tuple[int, int], ...] = ()
    """As in `SourceFile`, for a module that was handed in as a notebook."""

    def source(self) -> SourceFile:
        return SourceFile(self.name, decode_source(self.content), self.cells)


class Work(Struct, frozen=True):
    """What one student handed in, as the grader understands it."""

    modules: dict[str, SourceFile] = {}
    """By import name: `knn`, `helpers`, `utils.maths`. An exercise is the module of its name."""
    missing: dict[str, str] = {}
    """Exercises with no file, each with a message that lists what was found. They score zero."""
    unclear: dict[str, str] = {}
    """Exercises that need a person (two candidates, a corrupt archive), each with the reason."""
    notes: list[str] = []
    """What the student should know about how their files were read."""
    notes_by_exercise: dict[str, list[str]] = {}
    """Those of the `notes` that are about one exercise."""
    concerns: dict[str, str] = {}
    """For staff, by exercise: why a low score may not be what the student's work deserves."""
    notebooks: dict[str, bytes] = {}
    """By module: the notebook that it was read from, as it was saved."""
    answers: dict[str, dict[str, AnswerFile]] = {}
    """The further files handed in, by exercise and then by the path that it asks for."""
    edited: dict[str, list[str]] = {}
    """By exercise: the student's copies of provided files that differ from the course's."""

    def notes_on(self, exercises: Collection[str]) -> list[str]:
        """The `notes`, without those that are only about other exercises."""
        by_exercise = self.notes_by_exercise
        others = {note for notes in by_exercise.values() for note in notes}
        others.difference_update(*(by_exercise.get(name, ()) for name in exercises))
        return [note for note in self.notes if note not in others]

"""What a course asks students to hand in."""

from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePosixPath

from grader.course import Course, Exercise
from grader.submissions.definitions import defined_names

# What `grader release` puts in a handout beside the course's own files.
_HANDOUT_FILES = frozenset(
    {"README.md", "course.toml", "pyproject.toml", "conftest.py", "expected.bin", "tasks.txt"}
)


class Expected(dict[str, Sequence[str]]):
    """Each exercise's tasks, and what else the course says about a student's files."""

    def __init__(self, tasks: Mapping[str, Sequence[str]], course: Course | None = None) -> None:
        super().__init__(tasks)
        self._course = course
        self._exercises: Mapping[str, Exercise] = course.exercises if course else {}

    @cached_property
    def other_names(self) -> dict[str, str]:
        """The exercise that each file name of another tool's handout stands for."""
        return {
            stem: name
            for name, exercise in self._exercises.items()
            for stem in getattr(exercise.settings, "also_named", ())
        }

    @cached_property
    def notebooks(self) -> dict[str, Path]:
        """The students' notebook of each exercise that is a notebook, not a Python file."""
        return {
            name: path
            for name, exercise in self._exercises.items()
            if (path := exercise.folder / f"{name}.ipynb").is_file()
            and not (exercise.folder / f"{name}.py").is_file()
        }

    @cached_property
    def variables(self) -> frozenset[str]:
        """The tasks that are variables, not functions or classes."""
        return frozenset(
            task
            for name in self._exercises.keys() - self.notebooks.keys()
            for task in set(self[name]) - defined_names(self._stubs[name])
        )

    @cached_property
    def written_answers(self) -> dict[str, set[str]]:
        """By exercise: patterns, in lower case, for the names of the files that a person marks."""
        found: dict[str, set[str]] = {}
        for name, exercise in self._exercises.items():
            for item in exercise.settings.manual:
                file = PurePosixPath(item.answer.partition("#")[0].strip())
                # `answer` may also be a task, a method such as `Model.fit`, or the exercise's code.
                is_method = file.stem in self[name] and file.stem[:1].isupper()
                is_code = file.suffix in ("", ".py") or file.name == f"{name}.ipynb" or is_method
                found.setdefault(name, set()).update([] if is_code else [file.name.lower()])
        return found

    def needs_code(self, exercise: str) -> bool:
        is_written_only = exercise in self.written_answers and not self[exercise]
        return exercise in self.notebooks or not is_written_only

    def is_written_answer(self, file_name: str, exercise: str | None = None) -> bool:
        return any(
            fnmatchcase(file_name.lower(), pattern)
            for name, patterns in self.written_answers.items()
            if exercise in (None, name)
            for pattern in patterns
        )

    @cached_property
    def has_stubs(self) -> bool:
        """In a handout, a stub is the file that the student edits, so it is no longer at hand."""
        return self._course is not None and not self._course.is_handout

    def is_stub(self, exercise: str, text: str) -> bool:
        return self.has_stubs and text.strip() == self._stubs[exercise].strip()

    def blank_tasks(self, exercise: str) -> Collection[str]:
        """Those that are handed out as `pass`, `...` or `None`, not raising NotImplementedError."""
        if self.has_stubs and "NotImplementedError" not in self._stubs[exercise]:
            return self[exercise]
        return self.variables.intersection(self[exercise])

    def providers(self, path: str) -> list[str]:
        """The exercises whose `files` hold a file that this may be a copy of."""
        same_name = self._provided.get(path.rpartition("/")[2], ())
        return [name for name, provided in same_name if f"/{path}".endswith(f"/{provided}")]

    def provided_modules(self, exercise: str) -> set[str]:
        declared = self._exercises[exercise].settings.files if self._exercises else ()
        return {part.removesuffix(".py") for path in declared for part in Path(path).parts[:1]}

    def came_with_handout(self, file_name: str) -> bool:
        return file_name in _HANDOUT_FILES or file_name in self._handout_names

    @cached_property
    def _provided(self) -> dict[str, list[tuple[str, str]]]:
        """By file name: each exercise that provides such a file, and the file's path there."""
        found: dict[str, list[tuple[str, str]]] = {}
        for name, exercise in self._exercises.items():
            for declared in (exercise.folder / path for path in exercise.settings.files):
                for path in declared.rglob("*") if declared.is_dir() else [declared]:
                    relative = path.relative_to(exercise.folder).as_posix()
                    found.setdefault(path.name, []).append((name, relative))
        return found

    @cached_property
    def _handout_names(self) -> set[str]:
        return {
            path.name
            for name, exercise in self._exercises.items()
            for path in exercise.folder.rglob("*")
            if path.stem != name or path.suffix in (".png", ".svg")
        }

    @cached_property
    def _stubs(self) -> dict[str, str]:
        paths = {name: one.folder / f"{name}.py" for name, one in self._exercises.items()}
        return {
            name: path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
            for name, path in paths.items()
        }


def wanted_by(course: Course) -> Expected:
    return Expected({name: exercise.tasks for name, exercise in course.exercises.items()}, course)

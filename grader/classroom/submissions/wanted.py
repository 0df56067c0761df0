"""What a course asks students to hand in."""

import re
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

from grader.classroom.submissions.names import folded, is_source, original, split
from grader.course import Course, Exercise

# What `grader release` puts in a handout beside the course's own files.
_HANDOUT_FILES = frozenset(
    {"README.md", "course.toml", "pyproject.toml", "conftest.py", "expected.bin", "tasks.txt"}
    | {"public_tests.json", "pytest.ini"}
)
_NEVER_AN_ANSWER = re.compile(r"(^|/)(tests?/|test_[^/]*$|(setup|__init__)\.py$)|_test\.py$")


class Wanted(dict[str, Sequence[str]]):
    """Each exercise's tasks, and what else the course says about a student's files."""

    def __init__(self, tasks: Mapping[str, Sequence[str]], course: Course | None = None) -> None:
        super().__init__(tasks)
        self._exercises: Mapping[str, Exercise] = course.exercises if course else {}
        # An exercise's file has its name, or the one that another tool's handout gave it.
        self._stems = [(name, name) for name in tasks]
        for name, exercise in self._exercises.items():
            self._stems += [(stem, name) for stem in exercise.settings.also_named]
        self._by_stem: dict[str, list[str]] = {}
        for stem, name in self._stems:
            self._by_stem.setdefault(folded(stem), []).append(name)

    def with_stem(self, stem: str) -> list[str]:
        """The exercises with this file stem. nbgrader may have a `problem1` in every assignment."""
        if stem in self:
            found = [name for known, name in self._stems if known == stem]
        else:
            found = self._by_stem.get(folded(original(stem))) or self._by_stem.get(folded(stem), [])
        return list(dict.fromkeys(found))

    def of_file(self, name: str) -> list[str]:
        """The exercises that a Python file or notebook is named for."""
        return self.with_stem(split(name)[0]) if is_source(name) else []

    def mentioned_in(self, stem: str) -> list[str]:
        """The exercises whose names occur in a stem such as `hw2_knn_final`."""
        if exact := self.with_stem(stem):
            return exact
        words = _words(stem)
        mentioned = (
            name
            for known, name in self._stems
            if _words(known) in words or f" {folded(known)} " in words
        )
        return list(dict.fromkeys(mentioned))

    @cached_property
    def notebooks(self) -> frozenset[str]:
        """The exercises that are notebooks, not Python files."""
        return frozenset(name for name, exercise in self._exercises.items() if exercise.is_imported)

    def file_name(self, exercise: str) -> str:
        """For a message: its main file, or else what stands for that."""
        if exercise in self.without_main:
            return " or ".join(self._exercises[exercise].settings.answers[:3])
        return f"{exercise}.ipynb" if exercise in self.notebooks else f"{exercise}.py"

    @cached_property
    def without_main(self) -> frozenset[str]:
        return frozenset(name for name, one in self._exercises.items() if not one.has_main)

    def asking_for(self, name: str) -> list[str]:
        """The exercises that have a file or folder of this name in the path of an answer."""
        return self._by_answer_part.get(name, [])

    @cached_property
    def _by_answer_part(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, exercise in self._exercises.items():
            for part in {part for path in exercise.answer_paths for part in path.split("/")}:
                found.setdefault(part, []).append(name)
        return found

    def may_be_for(self, path: str, exercise: str) -> bool:
        """False in another exercise's folder: under `exercises/`, or if that asks for this name."""
        *folders, name = path.split("/")
        if exercise not in folders and set(folders) & set(self.asking_for(name)):
            return False
        folder = f"/{path}".partition("/exercises/")[2].partition("/")[0]
        return folder == exercise or folder not in self

    def is_unexplained_code(self, path: str) -> bool:
        """Whether it is a Python file or notebook that is no test, and that no exercise names."""
        name = path.rpartition("/")[2]
        is_known = self.asking_for(name) or self.came_with_handout(name)
        is_main = set(self.of_file(name)) - self.without_main
        return is_source(name) and not (is_known or is_main or _NEVER_AN_ANSWER.search(path))

    def handout_notebook(self, exercise: str) -> bytes:
        return self._exercises[exercise].handed_out(f"{exercise}.ipynb") or b""

    @cached_property
    def variables(self) -> frozenset[str]:
        """The tasks that are variables, not functions or classes."""
        kinds = (item for one in self._exercises.values() for item in one.task_kinds.items())
        return frozenset(task for task, kind in kinds if kind == "variable")

    def entry_points(self, exercise: str) -> Sequence[str]:
        """The names that its checks use. Empty if they grade the whole top level."""
        if self._exercises and self._exercises[exercise].top_level_is_work:
            return ()
        return self[exercise]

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
        if self[exercise] or exercise in self.notebooks or exercise not in self.written_answers:
            return True
        found = self._exercises[exercise]
        return bool(found.public_files or found.hidden_files or found.suites)

    def is_written_answer(self, file_name: str, exercise: str | None = None) -> bool:
        return any(
            fnmatchcase(file_name.lower(), pattern)
            for name, patterns in self.written_answers.items()
            if exercise in (None, name)
            for pattern in patterns
        )

    def is_stub(self, exercise: str, text: str) -> bool:
        return text.strip() == self._stub(exercise)

    def blank_tasks(self, exercise: str) -> Collection[str]:
        """The tasks whose stub is `pass`, `...` or `None`, and not `raise NotImplementedError`."""
        if (stub := self._stub(exercise)) and "NotImplementedError" not in stub:
            return self[exercise]
        return self.variables.intersection(self[exercise])

    def _stub(self, exercise: str) -> str:
        """The stub's source, or "" in a handout, where the student edits that file in place."""
        return self._exercises[exercise].stub_source.strip() if exercise in self._with_stub else ""

    @cached_property
    def _with_stub(self) -> set[str]:
        return {name for name, exercise in self._exercises.items() if exercise.reference.exists()}

    def provided_as(self, path: str) -> list[tuple[Exercise, str]]:
        """Each exercise that provides a file which this may be a copy of, with its path there."""
        same_name = self._provided.get(path.rpartition("/")[2], ())
        return [
            (self._exercises[name], provided)
            for name, provided in same_name
            if f"/{path}".endswith(f"/{provided}")
        ]

    @cached_property
    def with_answers(self) -> dict[str, Exercise]:
        return {name: each for name, each in self._exercises.items() if each.settings.answers}

    @cached_property
    def with_suites(self) -> dict[str, Exercise]:
        """The exercises that list their tests, as an imported suite does."""
        exercises = self._exercises.items()
        return {n: one for n, one in exercises if one.settings.tests or one.settings.hidden_tests}

    def course_modules(self, exercise: str) -> frozenset[str]:
        """The modules that the exercise provides or asks for, which are not students' helpers."""
        if not (found := self._exercises.get(exercise)):
            return frozenset()
        own = (name for path in found.expected_answers for name in found.module_names(path))
        return found.provided_modules.union(name.partition(".")[0] for name in own)

    def came_with_handout(self, file_name: str) -> bool:
        return file_name in _HANDOUT_FILES or file_name in self._handout_names

    @cached_property
    def _provided(self) -> dict[str, list[tuple[str, str]]]:
        """By file name: each exercise that provides such a file, and the file's path there."""
        found: dict[str, list[tuple[str, str]]] = {}
        for name, exercise in self._exercises.items():
            for relative, path in exercise.provided_files.items():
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


def wanted_by(course: Course) -> Wanted:
    tasks = {name: each.tasks if each.has_main else () for name, each in course.exercises.items()}
    return Wanted(tasks, course)


@lru_cache(maxsize=4096)
def _words(text: str) -> str:
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text)
    return " ".join(["", *re.findall(r"[^\W\d_]+|\d+", text.casefold()), ""])

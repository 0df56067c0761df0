"""Grades submissions. Importing this is quick: pytest and NumPy load on first use."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grader.course import Course, Exercise
from grader.grading.options import Options
from grader.grading.sandboxes import Sandboxes, secrets_of
from grader.results.model import ExerciseResult
from grader.source import SourceFile, Work

if TYPE_CHECKING:
    from grader.checks.plugin import Check
    from grader.grading.engine import Engine


class Grader:
    """It may be forked at any time between submissions. Close it in each process."""

    def __init__(self, course: Course, exercises: Sequence[Exercise], options: Options) -> None:
        self.course, self.exercises, self.options = course, exercises, options
        secrets = secrets_of(course, list(map(Path, options.secrets)))
        self._sandboxes = Sandboxes(options.confinement, secrets)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _engine(self) -> Engine:
        from grader.grading.engine import Engine

        hidden, stand_in, seed = self.options.hidden, self.options.stand_in_data, self.options.seed
        return Engine(self.course, self.exercises, hidden=hidden, stand_in_data=stand_in, seed=seed)

    def prepare(self) -> None:
        """Stop now, not at some student, if a check, a package or the data is missing."""
        self._engine.require_all_it_needs()

    def precompute_reference(self, names: Sequence[str]) -> None:
        """Compute the reference's answers and times now, for processes forked later to share."""
        self._engine.rehearse(names)

    def checks(self, name: str) -> Sequence[Check]:
        return self._engine.examiners[name].checks

    def grade(self, work: Work, name: str, only: Sequence[Check] | None = None) -> ExerciseResult:
        """One exercise of one submission; with `only`, just those checks."""
        return self._engine.grade(work, name, self._sandboxes, only)

    def reference_work(self) -> Work:
        """The reference solutions, as if a student had handed them in."""
        from grader.grading.answer_key import load_references

        sources = load_references(self.course)
        return Work({name: SourceFile(f"{name}.py", text) for name, text in sources.items()})

    def uses_data(self) -> bool:
        """Whether any check needs one of the course's data sets."""
        return not self.options.stand_in_data and any(
            self._engine.uses_images(exercise.name) for exercise in self.exercises
        )

    def course_files(self) -> dict[str, bytes]:
        """By path: a copy of the course that can grade these exercises on another machine."""
        from grader.datasets import cifar

        root = self.course.root
        paths = [root / "course.toml", *root.glob("exercises/**/*"), *root.glob("solutions/**/*")]
        files = {
            path.relative_to(root).as_posix(): path.read_bytes()
            for path in sorted(paths)
            if path.is_file() and "__pycache__" not in path.parts
        }
        if self.uses_data():
            files |= {f"datasets/cifar10/{k}": data for k, data in cifar.subset_files().items()}
        return files

    def close(self) -> None:
        self._sandboxes.close()

"""The started and probed sandboxes of one grading process: one per set of allowed packages."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from grader.course import Course, Exercise
from grader.course.datasets import datasets_of
from grader.errors import GraderError
from grader.files import ANSWER_CACHE, BUILTIN
from grader.grading.options import Confinement
from grader.sandbox.failures import SandboxFault
from grader.sandbox.trusted.launcher import Launcher, can_fork


class NoSandbox(GraderError):
    """The sandbox does not work on this machine, so no submission can be graded."""


def secrets_of(course: Course, more: Sequence[Path] = ()) -> list[Path]:
    places = [
        course.seed_path,
        course.root / "solutions",
        course.root / ".git",
        BUILTIN / "solutions",
        ANSWER_CACHE,
        *(place for dataset in datasets_of(course).values() for place in dataset.places()),
        *more,
    ]
    return [place.resolve() for place in places]


class Sandboxes:
    """Imports nothing slow, so that the fork servers can start while the grader loads pytest."""

    def __init__(
        self,
        confinement: Confinement,
        secrets: Sequence[Path],
        exercises: Sequence[Exercise],
        *,
        prepares: bool = False,
    ) -> None:
        self.prepares = prepares
        """Whether pytest is started ahead of the workers, which pays only if there are many."""
        self._confinement, self._secrets, self._exercises = confinement, secrets, exercises
        self._launchers: dict[tuple[str, ...], Launcher] = {}
        self._escapes: dict[tuple[str, ...], list[str]] = {}

    def warm_up(self, exercises: Iterable[Exercise]) -> None:
        for exercise in exercises:
            self.launcher(exercise.worker_packages)

    def launcher(self, packages: tuple[str, ...]) -> Launcher:
        if packages not in self._launchers:
            self._launchers[packages] = self._new_launcher(packages)
        return self._launchers[packages]

    def _new_launcher(self, packages: tuple[str, ...]) -> Launcher:
        if not can_fork():
            from grader.sandbox.trusted.spawning import Spawner

            return Spawner(packages)
        from grader.sandbox.trusted.forking import ForkLauncher

        confined = self._confinement is not Confinement.OFF
        alike = [each for each in self._exercises if each.worker_packages == packages]
        importable = sorted({name for exercise in alike for name in exercise.importable})
        modules = sorted({name for exercise in alike for name in exercise.imports})
        modules += (name for exercise in alike for name in exercise.suite_imports)
        return ForkLauncher(
            packages, modules, self._secrets, confined=confined, on_demand=importable
        )

    def escapes(self, packages: tuple[str, ...]) -> list[str]:
        from grader.sandbox.trusted import probe

        if packages not in self._escapes:
            try:
                self._escapes[packages] = probe.escapes(self.launcher(packages), self._secrets)
            except SandboxFault as fault:
                if self._confinement is not Confinement.IF_POSSIBLE:
                    raise NoSandbox(
                        f"Workers cannot start: {fault}. See `grader doctor`."
                    ) from fault
                self._escapes[packages] = [f"not run confined, since {fault}"]
        return self._escapes[packages]

    def ensure_confinement(self, packages: tuple[str, ...]) -> bool:
        """Whether workers are confined. Raises if they must be and are not."""
        found = self.escapes(packages)
        if found and self._confinement is Confinement.REQUIRED:
            raise NoSandbox(
                f"This machine ({sys.platform}) cannot confine submissions: they could {found[0]}. "
                "Grade in a Linux container (see `grader doctor`), or accept the risk with "
                "--no-sandbox."
            )
        if found and self._confinement is Confinement.IF_POSSIBLE and can_fork():
            # It is the user's own code, and a partial sandbox might break it, so use none.
            self.close()
            self._confinement = Confinement.OFF
            return self.ensure_confinement(packages)
        return not found

    def close(self) -> None:
        while self._launchers:
            self._launchers.popitem()[1].close()
        self._escapes.clear()

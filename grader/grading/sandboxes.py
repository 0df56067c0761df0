"""The warm, proven sandboxes of one grading process: one for each set of allowed packages."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import platformdirs

from grader.course import Course, Exercise
from grader.errors import GraderError
from grader.files import BUILTIN
from grader.grading.options import Confinement
from grader.sandbox import launching
from grader.sandbox.launching import Launcher


def secrets_of(course: Course, more: Sequence[Path] = ()) -> list[Path]:
    places = [
        course.seed_path,
        course.root / "solutions",
        course.root / ".git",
        BUILTIN / "solutions",
        platformdirs.user_cache_path("numgrade") / "cifar",
        *([Path(os.environ["GRADER_CIFAR10"])] if os.environ.get("GRADER_CIFAR10") else []),
        *more,
    ]
    return [place.resolve() for place in places]


class Sandboxes:
    """Imports nothing slow, so that servers can warm up while the grader loads pytest."""

    def __init__(self, confinement: Confinement, secrets: Sequence[Path]) -> None:
        self._confinement, self._secrets = confinement, secrets
        self._launchers: dict[tuple[str, ...], Launcher] = {}
        self._openings: dict[tuple[str, ...], list[str]] = {}

    def warm_up(self, exercises: Iterable[Exercise]) -> None:
        for exercise in exercises:
            self.launcher(exercise.settings.packages)

    def launcher(self, packages: tuple[str, ...]) -> Launcher:
        if packages not in self._launchers:
            confined = self._confinement is not Confinement.OFF
            self._launchers[packages] = launching.launcher(
                packages, self._secrets, confined=confined
            )
        return self._launchers[packages]

    def openings(self, packages: tuple[str, ...]) -> list[str]:
        from grader.sandbox import probe
        from grader.sandbox.troubles import SandboxFault

        if packages not in self._openings:
            try:
                self._openings[packages] = probe.openings(self.launcher(packages), self._secrets)
            except SandboxFault as fault:
                if self._confinement is not Confinement.IF_POSSIBLE:
                    raise GraderError(
                        f"Workers cannot start: {fault}. See `grader doctor`."
                    ) from fault
                self._openings[packages] = [f"not run confined, since {fault}"]
        return self._openings[packages]

    def is_confined(self, packages: tuple[str, ...]) -> bool:
        found = self.openings(packages)
        if found and self._confinement is Confinement.REQUIRED:
            raise GraderError(
                f"This machine ({sys.platform}) cannot confine submissions: they could {found[0]}. "
                "Grade in a Linux container (see `grader doctor`), or accept the risk with "
                "--no-sandbox."
            )
        if found and self._confinement is Confinement.IF_POSSIBLE and launching.can_fork():
            # Half a sandbox protects no one from their own code, and may get in its way.
            self.close()
            self._confinement = Confinement.OFF
            return self.is_confined(packages)
        return not found

    def close(self) -> None:
        while self._launchers:
            self._launchers.popitem()[1].close()
        self._openings.clear()

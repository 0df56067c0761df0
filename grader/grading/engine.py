"""Grades submissions against checks that were collected once."""

import importlib.util
import traceback
from collections.abc import Sequence

from msgspec.structs import replace

from grader.checks.plugin import Check
from grader.checks.suite import Suite
from grader.course import Course, Exercise
from grader.errors import GraderError
from grader.grading.examiner import Examiner
from grader.grading.image_source import ImageSource
from grader.grading.sandboxes import Sandboxes
from grader.results.model import CheckResult, ExerciseResult, Note, Status
from grader.sandbox.programs import SandboxedProgram
from grader.source import Work
from grader.text import plain


class Engine:
    def __init__(
        self,
        course: Course,
        exercises: Sequence[Exercise],
        *,
        hidden: bool = True,
        stand_in_data: bool = False,
        seed: str | None = None,
    ) -> None:
        """Without `hidden`, only the public checks run. `seed` replaces the course's."""
        self.course = course
        self._seed = (seed or course.secret_seed()) if hidden else ""
        self._suite = Suite(course.root, exercises, hidden=not course.is_handout)
        self._images = ImageSource(self._seed, stand_in_data, course.root)
        self.examiners: dict[str, Examiner] = {}
        for exercise in exercises:
            checks = self._suite.checks[exercise.name]
            to_run = [check for check in checks if hidden or not check.hidden]
            examiner = Examiner(course, exercise, to_run, self._suite.run, self._seed, self._images)
            recording = examiner.key.recording
            recording.hidden_points += sum(check.points for check in checks[len(to_run) :])
            self._images.stand_in |= recording.stand_in_data
            self.examiners[exercise.name] = examiner
        self._blank: dict[str, ExerciseResult] = {}

    def require_all_it_needs(self) -> None:
        """Stop now, not at some student, if the data or a reference is missing."""
        for name, examiner in self.examiners.items():
            if self.uses_images(name):
                self._images(hidden=False)
            for package in examiner.exercise.settings.packages:
                if importlib.util.find_spec(package.partition(".")[0]) is None:
                    raise GraderError(
                        f"{examiner.exercise.folder / 'exercise.toml'} allows `{package}`, which "
                        "cannot be imported. Install it, and name it as it is imported."
                    )
            if examiner.key.is_live:
                examiner.key.program("as reference")

    def rehearse(self, names: Sequence[str]) -> None:
        """Compute the reference's answers and times now, for processes forked later to share."""
        for name in names:
            for check in self.examiners[name].checks:
                self.examiners[name].key.baseline(check)

    def grade(
        self, work: Work, name: str, sandboxes: Sandboxes, only: Sequence[Check] | None = None
    ) -> ExerciseResult:
        result = self._grade(work, name, sandboxes, only)
        if name in work.concerns and result.score != result.max_score:
            return replace(result, flags=[*result.flags, work.concerns[name]])
        return result

    def _grade(
        self, work: Work, name: str, sandboxes: Sandboxes, only: Sequence[Check] | None
    ) -> ExerciseResult:
        examiner = self.examiners[name]
        if name in work.unclear:
            return self._without_code(name, work.unclear[name], Status.NOT_GRADED)
        if name not in work.modules:
            reason = work.missing.get(name, f"{name}.py was not handed in.")
            return self._without_code(name, reason, Status.NOT_STARTED)
        settings = examiner.exercise.settings
        sandboxed = sandboxes.is_confined(settings.packages)
        program = SandboxedProgram(
            sandboxes.launcher(settings.packages),
            name,
            {module: file.text for module, file in work.modules.items()},
            settings.packages,
            settings.memory_mb << 20,
            notebooks=[module for module, file in work.modules.items() if file.cells],
        )
        try:
            result = examiner.grade(program, work.modules, sandboxed=sandboxed, only=only)
        except Exception as error:
            # One student's result is not worth the rest of the class.
            reason = (
                f"The grader itself failed here, through no fault of yours: {type(error).__name__}."
            )
            result = self._without_code(name, reason, Status.NOT_GRADED)
            return replace(result, flags=[plain(traceback.format_exc(-2), 1000)])
        return replace(result, stand_in_data=self._images.stand_in and self.uses_images(name))

    def close(self) -> None:
        self._suite.close()

    def uses_images(self, name: str) -> bool:
        return any(check.uses_images for check in self.examiners[name].checks)

    def _without_code(self, name: str, reason: str, status: Status) -> ExerciseResult:
        if name not in self._blank:
            self._blank[name] = self.examiners[name].outline()
        blank, reason = self._blank[name], plain(reason, 1000)
        score = None if status is Status.NOT_GRADED else 0.0
        checks: list[CheckResult] = [
            replace(check, status=status, score=score, message=reason) for check in blank.checks
        ]
        flags = [reason] if status is Status.NOT_GRADED else []
        return replace(blank, score=score, checks=checks, notes=[Note(reason)], flags=flags)

"""Grades submissions. It has an `Examiner` for each exercise, and `submission` does the rest.

pytest and NumPy are imported only on first use. So the sandboxes can start meanwhile, and a run
with nothing to grade never waits for them.
"""

from __future__ import annotations

import importlib.util
import math
import re
import traceback
from collections.abc import Collection, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from grader.course import Course, Exercise
from grader.course.datasets import Dataset
from grader.course.datasets.fetching import SHIPPED
from grader.course.work import Work
from grader.errors import OUT_OF_MEMORY, GraderError
from grader.grading import files_read
from grader.grading.fingerprints import versions
from grader.grading.options import Options
from grader.grading.pool import forked_map
from grader.grading.sandboxes import NoSandbox, Sandboxes, secrets_of
from grader.grading.staff_hints import with_staff_hints
from grader.overruns import Overrun, Step
from grader.results.model import ExerciseResult, Note, Status
from grader.text import plain

if TYPE_CHECKING:
    from grader.grading.answer_cache import AnswerCache
    from grader.grading.data_source import DataSource
    from grader.grading.examiner import Examiner
    from grader.grading.recording import Recording
    from grader.grading.runner.check import Check
    from grader.sandbox.trusted.program import Program

_NOT_FOR_GRADING = re.compile(
    r"(^|/)(\.(?!gitkeep$)|__pycache__/)|^solutions/([^/]+/right/|demo\.toml$)"
)
_EDITED = (
    "Your {} differs from the file that the course provides, and grading uses the course's. "
    "Put your own code in the files that you hand in as answers."
)
_EDITED_FOR_STAFF = (
    "The student's {} differs from the provided file, which was used in its place, and they lost "
    "points. If students are meant to write it, list it under `answers`."
)


class Grader:
    """Grades submissions to some exercises. Fork it only between them; close it in each process."""

    def __init__(self, course: Course, exercises: Sequence[Exercise], options: Options) -> None:
        self.course, self.exercises, self.options = course, exercises, options
        secrets = secrets_of(course, list(map(Path, options.secrets)))
        prepares = options.use_caches and not course.is_handout
        self._sandboxes = Sandboxes(options.confinement, secrets, exercises, prepares=prepares)
        self._examiners: dict[str, Examiner] = {}
        self._outlines: dict[str, ExerciseResult] = {}
        self._work: Work | None = None
        self._results: dict[str, ExerciseResult] = {}
        """The current submission's results, by exercise, since later exercises may need them."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def with_seed(self, exercises: Sequence[Exercise], seed: str) -> Grader:
        """Another grader that shares this one's sandboxes, and is closed with it."""
        other = Grader(self.course, exercises, replace(self.options, seed=seed))
        other._sandboxes = self._sandboxes
        return other

    def warm_up(self, exercises: Sequence[Exercise]) -> None:
        """Start these exercises' sandboxes, so that they load while this process loads pytest."""
        self._sandboxes.warm_up(exercises)

    def prepare(self) -> None:
        """Raise before any grading starts if a check, a package or a data set is missing."""
        self.warm_up(self.exercises)
        for exercise in self.exercises:
            self._require(exercise)

    def precompute_reference(
        self, names: Sequence[str], *, mistakes: bool = False, jobs: int = 1
    ) -> None:
        """Compute the reference's answers and times now, for later processes and runs to share."""
        examiners = list(map(self.examiner, names))

        def compute(examiner: Examiner) -> tuple[Recording, list[str]]:
            examiner.key.compute_baselines(examiner.checks, mistakes=mistakes)
            return examiner.key.recording, files_read.in_course(self.course)

        # Run in forked processes, so that a check that crashes cannot kill this one.
        computed = list(forked_map(compute, examiners, jobs, self.close))
        for examiner, (recording, paths) in zip(examiners, computed, strict=True):
            examiner.key.recording = recording
            files_read.add(self.course, paths)

    def examiner(self, name: str) -> Examiner:
        if not self._examiners:
            self._collect(self.exercises)
        if name not in self._examiners:
            self._collect([self.course.exercises[name]])
        return self._examiners[name]

    def checks(self, name: str) -> Sequence[Check]:
        return self.examiner(name).checks

    def checks_of(self, name: str, tasks: Collection[str]) -> Sequence[Check]:
        """The exercise's checks that test one of these tasks."""
        pairs = zip(self.checks(name), self._outline(name).checks, strict=True)
        return [check for check, outlined in pairs if outlined.task in tasks]

    def grade(
        self,
        work: Work,
        name: str,
        only: Sequence[Check] | None = None,
        program: Program | None = None,
    ) -> ExerciseResult:
        """Grade one exercise of one submission; with `only`, just those checks.

        If `program` is given, it runs the work instead of a worker, as in a student's own notebook.
        """
        if name in work.modules and not program:
            self.warm_up([self.course.exercises[name]])
        if work is not self._work:
            self._work, self._results = work, {}
        if only is None and name in self._results:
            return self._results[name]
        result = self._grade(work, name, only, program)
        exercise = self.course.exercises[name]
        notes, concerns, has_lost = list[Note](), [], result.score != result.max_score
        if has_lost and name in work.concerns:
            concerns.append(work.concerns[name])
        suites = self.examiner(name).key.recording.suites.values()
        stores = tuple(f"/{store}" for suite in suites for store in suite.stores)
        changed = (path for path in work.edited.get(name, ()) if not f"/{path}".endswith(stores))
        edited = [plain(path, 100) for path in changed][:5]
        # The note must not depend on the score, or it would give away the hidden checks' results.
        notes += (Note(_EDITED.format(path)) for path in edited)
        if has_lost:
            concerns += map(_EDITED_FOR_STAFF.format, edited)
        result = replace(
            result if self.course.is_handout else with_staff_hints(result, exercise),
            notes=[*notes, *result.notes],
            flags=[*result.flags, *concerns],
            stand_in_data=bool(self._data.generated & self._datasets_used(name)),
            versions=versions(exercise.settings.packages),
            files_read=files_read.outside(self.course, name),
        )
        if only is None:
            self._results[name] = result
        return result

    def reference_work(self) -> Work:
        """The reference solutions, as if a student had handed them in."""
        works = [self.examiner(exercise.name).key.work for exercise in self.exercises]
        return Work(
            modules={name: file for work in works for name, file in work.modules.items()},
            notebooks={name: data for work in works for name, data in work.notebooks.items()},
            answers={name: files for work in works for name, files in work.answers.items()},
        )

    def datasets(self) -> list[Dataset]:
        """The data sets that the checks need."""
        used = {fixture for each in self.exercises for fixture in self._datasets_used(each.name)}
        return [self._data.datasets[fixture] for fixture in sorted(used)]

    def uses_data(self) -> bool:
        """Whether any check needs a data set that must be fetched."""
        return bool(self._real_datasets())

    def course_files(self) -> dict[str, bytes]:
        """The files, by path, that another machine needs to grade these exercises."""
        root, names = self.course.root, [exercise.name for exercise in self.exercises]
        # Running the checks shows which of the course's other files they read.
        self.precompute_reference(names)
        read = [root / path for path in files_read.in_course(self.course)]
        read += [path for dataset in self.datasets() for path in dataset.code()]
        folders = [root / "exercises", root / "solutions", *filter(Path.is_dir, read)]
        paths = [
            root / "course.toml",
            *read,
            *(path for f in folders if f != root for path in f.rglob("*")),
        ]
        files = {
            path.relative_to(root).as_posix(): path.read_bytes()
            for path in sorted(set(paths))
            if path.is_file()
            and path.is_relative_to(root)
            and not _NOT_FOR_GRADING.search(path.relative_to(root).as_posix())
        }
        for dataset in self._real_datasets():
            files |= {
                f"{SHIPPED}/{dataset.name}/{key}": data for key, data in dataset.files().items()
            }
        return files

    def save_answers(self) -> None:
        """Store what the solutions have answered so far, for later runs. Closing does this too."""
        for name, examiner in self._examiners.items():
            if self._cache and examiner.key.needs_saving:
                timed = {check.id for check in examiner.checks if check.has_tight_limit}
                read = files_read.in_course(self.course)
                self._cache.save(name, examiner.key.recording, read, timed)
                examiner.key.needs_saving = False

    def close(self) -> None:
        try:
            self.save_answers()
        finally:
            self._sandboxes.close()

    def _grade(
        self, work: Work, name: str, only: Sequence[Check] | None, program: Program | None
    ) -> ExerciseResult:
        from grader.grading import submission
        from grader.grading.reruns import OtherExercises

        examiner, sandboxed = self.examiner(name), True
        others = OtherExercises(
            partial(self.grade, work),
            None if program or self.course.is_handout else self.examiner,
            [exercise.name for exercise in self.exercises],
        )
        try:
            work = work if program else examiner.exercise.prepare(work)
            if name in work.unclear:
                return self._without_code(name, work.unclear[name], Status.NOT_GRADED)
            if name not in work.modules and not program:
                reason = work.missing.get(name, f"{name}.py was not handed in.")
                return self._without_code(name, reason, Status.NOT_STARTED)
            if not program:
                sandboxed = self._sandboxes.ensure_confinement(examiner.exercise.worker_packages)
            # No time limit, as each part has its own. The step only records where a process died.
            with Step(name, math.inf, ""):
                checks = examiner.checks if only is None else only
                program = program or examiner.start(work)
                result = submission.grade(examiner, work, checks, program, others)
        except NoSandbox:
            raise
        except (Exception, Overrun) as error:
            # A failure of the grader on one submission must not stop the rest of the class.
            cause = _cause(error)
            reason = f"The grader itself failed here, through no fault of yours. {cause}"
            result = self._without_code(name, reason, Status.NOT_GRADED)
            return replace(result, flags=[plain(traceback.format_exc(-2), 1000)])
        return replace(result, sandboxed=sandboxed)

    def _without_code(self, name: str, reason: str, status: Status) -> ExerciseResult:
        blank, reason = self._outline(name), plain(reason, 1000)
        score = None if status is Status.NOT_GRADED else 0.0
        checks = [
            replace(check, status=status, score=score, message=reason, signature="")
            for check in blank.checks
        ]
        flags = [reason] if status is Status.NOT_GRADED else []
        return replace(blank, score=score, checks=checks, notes=[Note(reason)], flags=flags)

    def _outline(self, name: str) -> ExerciseResult:
        from grader.grading import submission

        if name not in self._outlines:
            self._outlines[name] = submission.outline(self.examiner(name))
        return self._outlines[name]

    def _collect(self, exercises: Sequence[Exercise]) -> None:
        from grader.grading.examiner import Examiner
        from grader.grading.runner.suite import Suite
        from grader.grading.transcripts import Transcripts

        course, options, data = self.course, self.options, self._data
        suite = Suite(course, exercises, data.datasets.keys(), options.use_caches)
        transcripts = Transcripts() if options.use_caches else None
        for exercise in exercises:
            examiner = Examiner(course, exercise, suite, self._sandboxes, data, transcripts)
            if self._cache and not options.seed and (kept := self._cache.load(exercise.name)):
                examiner.key.take_stored(kept[0])
                files_read.add(course, kept[1])
            examiner.keep_checks(hidden=options.hidden)
            data.stand_in |= examiner.key.recording.stand_in_data
            self._examiners[exercise.name] = examiner

    @cached_property
    def _data(self) -> DataSource:
        from grader.grading.data_source import DataSource

        seed = (self.options.seed or self.course.secret_seed()) if self.options.hidden else ""
        return DataSource(self.course, seed, self.options.stand_in_data)

    @cached_property
    def _cache(self) -> AnswerCache | None:
        from grader.grading.answer_cache import AnswerCache

        options = self.options
        is_kept = options.keep_answers and options.use_caches and options.hidden
        # Only answers for the course's own seed are stored. `validate` never loads them.
        is_kept = is_kept and self._data.seed == self.course.secret_seed()
        return AnswerCache(self.course, options) if is_kept else None

    def _require(self, exercise: Exercise) -> None:
        for fixture in self._datasets_used(exercise.name):
            self._data.get(fixture, hidden=False)
        for package in exercise.settings.packages:
            if importlib.util.find_spec(package.partition(".")[0]) is None:
                raise GraderError(
                    f"{exercise.folder / 'exercise.toml'} allows `{package}`, which cannot be "
                    "imported. Install it, and name it as it is imported."
                )
        named = {
            name
            for task, rules in exercise.settings.tasks.items()
            for name in (task, *rules.must_call)
        }
        for name in sorted(named - set(exercise.tasks)):
            raise GraderError(
                f"{exercise.folder / 'exercise.toml'} names `{name}`, which is no task of the "
                "stub. Correct it."
            )
        if not self.course.is_handout:
            self.examiner(exercise.name).key.require_reference()

    def _datasets_used(self, name: str) -> set[str]:
        return {fixture for check in self.examiner(name).checks for fixture in check.datasets}

    def _real_datasets(self) -> list[Dataset]:
        stand_in = self.options.stand_in_data
        return [
            each for each in self.datasets() if not (stand_in and each.stand_in(None) is not None)
        ]


def _cause(error: BaseException) -> str:
    """Describe the error without an exception's text, which may hold a hidden value."""
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    return str(error) if isinstance(error, Overrun) else f"It stopped with {type(error).__name__}."

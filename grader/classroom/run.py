"""One run of `grader grade`.

`find_submissions` lists the class, and `list_jobs` adds earlier results and absent students. Each
job then takes three steps, none of which depends on another job:

1. `Planner.plan` reads the student's files into a `Work`, and finds the exercises to grade.
2. `Grader.grade` grades each of them, in a forked process or on a cluster.
3. `Saver.save` applies policy, and writes the reports and the record.
"""

import contextlib
import gc
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from pathlib import Path

from msgspec.structs import replace

from grader.classroom import scope
from grader.classroom.jobs import Job, list_jobs, select
from grader.classroom.locking import only_run_in
from grader.classroom.planning import Plan, Planner
from grader.classroom.policy import load_policy
from grader.classroom.policy.directory import Directory
from grader.classroom.policy.lms import LmsKnowledge
from grader.classroom.saving import WITHHELD, Saved, Saver, Summary, feedback_in, may_publish
from grader.classroom.submissions import ClassList, find_submissions, wanted_by
from grader.classroom.submissions.download import Reader
from grader.classroom.submissions.names import listed
from grader.course import Course, Exercise
from grader.errors import GraderError
from grader.files import write_whole
from grader.grading import Confinement, Grader, Options
from grader.grading.fingerprints import Fingerprints
from grader.grading.pool import forked_map, usable_jobs
from grader.results.folder import CLASS_SHEETS, PULLED_FROM, Contents, ResultsFolder
from grader.results.model import ExerciseResult, Identity


@dataclass(frozen=True)
class Settings:
    lms: LmsKnowledge
    jobs: int | None = None
    confinement: Confinement = Confinement.REQUIRED
    stand_in_data: bool = False
    policy: Path | None = None
    students: Sequence[str] = ()
    publish_hidden: bool | None = False
    """None keeps each report's hidden checks published or hidden, as they are now."""
    publish: bool = False
    """Ends, for good, what the assignments' `feedback` holds back."""
    force: bool = False
    use_caches: bool = True
    scheduler: str | None = None
    readers: Sequence[Reader] = ()


def grade_class(
    course: Course,
    exercises: Sequence[Exercise],
    handed_in: Path | None,
    out: Path,
    settings: Settings,
) -> Summary:
    """Grade the class into `out`. Without `handed_in`, regrade the files stored there."""
    folder = ResultsFolder(out)
    course.secret_seed()
    if handed_in and out.resolve() == handed_in.resolve():
        raise GraderError(f"{out} holds the submissions. Name another folder with --out.")
    if not (handed_in or folder.recorded() or folder.contents().is_served):
        raise GraderError(f"{out} holds no results to grade again. Name the submissions.")
    if handed_in and folder.contents().is_served:
        raise GraderError(f"`grader serve` keeps {out}. Name another folder with --out.")
    with contextlib.ExitStack() as lock:
        # Sheets must be read under the lock, but wrong usage should leave no new folder behind.
        if existed := folder.staff.is_dir():
            lock.enter_context(only_run_in(folder))
        run = _Run(course, folder, handed_in, settings)
        if not existed:
            lock.enter_context(only_run_in(folder))
        return run.grade([exercise.name for exercise in exercises])


class _Run:
    def __init__(
        self, course: Course, folder: ResultsFolder, handed_in: Path | None, settings: Settings
    ) -> None:
        self.course, self.folder, self.handed_in = course, folder, handed_in
        self.settings = settings
        if handed_in is None:
            folder.require_finished()
        earlier = folder.contents()
        scope.refuse_other_course(course, earlier, folder.root)
        self.sheets = str(settings.policy.resolve()) if settings.policy else earlier.policy
        self.policy_folder = Path(self.sheets or course.root)
        times = (handed_in or folder.staff) / "submitted.csv"
        self.policy = load_policy(course, self.policy_folder, settings.lms, times)
        self.wanted = wanted_by(course)
        marking = [self.policy_folder / name for name in ("marks", "rubric")]
        private = [folder.root, *self.policy.paths, *filter(Path.is_dir, marking)]
        self.found = ClassList([], earlier.notes)
        if handed_in:
            self.found = find_submissions(
                handed_in,
                self.wanted,
                self.policy.known_ids,
                private,
                readers=settings.readers,
                is_enrolled=self._is_enrolled,
            )
        self.options = Options(
            confinement=settings.confinement,
            stand_in_data=settings.stand_in_data,
            use_stored_answers=not settings.force,
            use_caches=settings.use_caches,
            secrets=tuple(str(path) for path in (handed_in, *private) if path),
        )

    def grade(self, asked: list[str]) -> Summary:
        course, folder, settings = self.course, self.folder, self.settings
        self.policy = self.policy.covering(folder.contents().exercises or asked)
        submissions, summary = self.found.submissions, Summary(notes=list(self.found.notes))
        jobs = list_jobs(
            folder, self.policy, submissions if self.handed_in else None, summary.notes
        )
        if settings.students:
            select(jobs, settings.students)
        selected, covered = scope.exercises_of_run(
            course,
            self.wanted,
            asked,
            folder,
            submissions,
            summary.notes,
            whole_class=not settings.students,
        )
        planner = Planner(
            course,
            folder,
            self.policy.choices,
            self.wanted,
            Fingerprints(course, self.options, covered),
            covered,
            selected,
            settings.force,
            from_stored_files=self.handed_in is None,
        )
        details = settings.publish_hidden and may_publish(self.policy, covered, jobs, summary.notes)
        contents = folder.contents()
        if settings.publish or (details and not settings.students):
            here = (one.assignment.name for one in self.policy.deadlines_for(covered))
            contents.published = sorted({*contents.published, *here})
        if feedback := feedback_in(course, covered, contents):
            summary.notes.append(WITHHELD.format(feedback))
        saver = Saver(
            course,
            folder,
            self.policy,
            covered,
            details,
            settings.force,
            has_class_sheets=bool(self._class_sheets()),
            feedback=feedback,
        )
        stays_unfinished = bool(settings.students) and folder.unfinished.exists()
        if self.handed_in:
            folder.unfinished.touch()
        else:
            # A regrade of stored files cannot leave anyone out, so any later run can finish it.
            folder.unapplied.touch()
        for half_written in folder.staff.glob("*/.*.partial"):
            half_written.unlink()
        summary.saved += self._grade_and_save(jobs, planner, saver)
        summary.notes += _remarks(summary, covered, folder)
        self._remember(covered, contents, jobs)
        saver.remove_superseded(jobs)
        saver.write_class_pages(jobs, summary)
        folder.unapplied.unlink(missing_ok=True)
        if not stays_unfinished:
            folder.unfinished.unlink(missing_ok=True)
        return summary

    def _grade_and_save(self, jobs: list[Job], planner: Planner, saver: Saver) -> Iterator[Saved]:
        def save(plan: Plan, graded: Sequence[ExerciseResult]) -> Saved:
            record = planner.with_results(plan, graded)
            ran = not plan.job.absent and any(
                one.sources or one.score is not None for one in graded
            )
            return saver.save(plan.job, record, plan.stored, was_graded=ran)

        # If nothing must be graded, neither pytest nor NumPy is ever loaded.
        waiting = []
        for job in jobs:
            if plan := planner.plan_without_grading(job):
                yield save(plan, [])
            else:
                waiting.append(job)
        if self.settings.students:
            # With --student, a new submission that was not selected is left for a later run.
            recorded = set(self.folder.recorded())
            waiting = [job for job in waiting if job.selected or job.id in recorded]
        if not waiting:
            return
        with Grader(self.course, self.course.select(planner.covered), self.options) as grader:
            grader.prepare()
            plans, cores = map(planner.plan, waiting), usable_jobs(self.settings.jobs, sys.maxsize)
            saved: Iterable[Saved]
            if address := self.settings.scheduler:
                from grader.classroom.cluster import grade_on_cluster

                saved = starmap(save, grade_on_cluster(grader, plans, address))
            elif cores > len(waiting):
                saved = starmap(save, _grade_by_assignment(grader, list(plans), cores))
            else:
                saved = _grade_by_job(grader, waiting, planner, save, cores)
            yield from _with_progress(saved, len(waiting))

    def _is_enrolled(self, name: str) -> bool:
        return bool(self._roster.find(Identity(), name))

    @cached_property
    def _roster(self) -> Directory[int]:
        return self.policy.roster_directory()

    def _class_sheets(self) -> list[Path]:
        """The sheets that came with the download, unless it is the policy folder itself."""
        if self.handed_in is None or self.handed_in.samefile(self.policy_folder):
            return []
        return [path for name in CLASS_SHEETS if (path := self.handed_in / name).is_file()]

    def _remember(self, covered: Sequence[str], earlier: Contents, jobs: Sequence[Job]) -> None:
        """Keep what a later command needs to carry on from this folder alone."""
        contents = replace(
            earlier,
            exercises=sorted({*covered, *(set(earlier.exercises) - self.course.exercises.keys())}),
            course=scope.course_folder(self.course),
            policy=self.sheets,
            notes=self.found.notes,
            stand_in_data=self.options.stand_in_data,
            confinement=self.options.confinement.value,
        )
        if self.handed_in:
            origin = self.handed_in / PULLED_FROM
            address = origin.read_text(encoding="utf-8") if origin.is_file() else None
            recorded = set(self.folder.recorded())
            left = (job for job in jobs if job.in_download and job.id not in recorded)
            not_selected = [one.id for job in left for one in job.recipients]
            contents = replace(contents, pulled_from=address, not_selected=not_selected)
            sheets = {path.name: path.read_bytes() for path in self._class_sheets()}
            for name in CLASS_SHEETS:
                if name in sheets:
                    write_whole(self.folder.staff / name, sheets[name])
                else:
                    (self.folder.staff / name).unlink(missing_ok=True)
        self.folder.save_contents(contents)


def _grade_by_job(
    grader: Grader,
    jobs: Sequence[Job],
    planner: Planner,
    save: Callable[[Plan, Sequence[ExerciseResult]], Saved],
    processes: int,
) -> Iterator[Saved]:
    """Plan, grade and save in forked processes, which send back only a summary."""
    from grader.results.report import page

    reuse = grader.options.use_caches
    if processes > 1 and reuse:
        # Compute once, before forking, what every process would need.
        sample = map(planner.plan, jobs[: 4 * processes])
        started = {name for plan in sample for name in plan.to_grade if name in plan.work.modules}
        grader.precompute_reference(sorted(started), jobs=processes)
        page.warm_up(grader.course.root)
    # The collector would otherwise touch, and so copy, every page that the processes share.
    gc.freeze()

    def grade(job: Job) -> Saved:
        plan = planner.plan(job)
        return save(plan, [grader.grade(plan.work, name) for name in plan.to_grade])

    return forked_map(grade, jobs, processes, grader.close, reuse=reuse)


def _grade_by_assignment(
    grader: Grader, plans: Sequence[Plan], cores: int
) -> Iterator[tuple[Plan, list[ExerciseResult]]]:
    """Give each assignment of a submission a process, for when cores outnumber submissions.

    An assignment's exercises stay together, since one may need an earlier one's result.
    """
    assignment = {name: one.name for one in grader.course.assignments for name in one.exercises}
    parts: dict[tuple[int, str], list[str]] = {}
    for index, plan in enumerate(plans):
        for name in plan.to_grade:
            part = assignment.get(name, name) if name in plan.work.modules else ""
            parts.setdefault((index, part), []).append(name)
    with_code = [key for key in parts if key[1]]

    def grade(key: tuple[int, str]) -> list[ExerciseResult]:
        return [grader.grade(plans[key[0]].work, name) for name in parts[key]]

    gc.freeze()
    # Later assignments tend to take longer, so they start first.
    order = [*reversed(with_code), *(key for key in parts if not key[1])]
    results: list[list[ExerciseResult]] = [[] for _ in plans]
    processes = usable_jobs(cores, len(with_code))
    graded = forked_map(grade, order, processes, grader.close, reuse=grader.options.use_caches)
    for (index, _), found in zip(order, graded, strict=True):
        results[index] += found
    return zip(plans, results, strict=True)


def _with_progress(saved: Iterable[Saved], total: int) -> Iterable[Saved]:
    if not sys.stderr.isatty():
        return saved
    from tqdm import tqdm

    # Turn off tqdm's monitor thread, which would be running when the jobs are forked.
    tqdm.monitor_interval = 0
    return tqdm(saved, total=total, unit=" submissions", desc="Grading", leave=False)


def _remarks(summary: Summary, covered: Sequence[str], folder: ResultsFolder) -> list[str]:
    notes = []
    scored: dict[str, bool] = {}
    for one in summary.students:
        for name, score in zip(one.exercises, one.scores, strict=True):
            scored[name] = scored.get(name, False) or score != 0
    if 0 < len(unanswered := [name for name in scored if not scored[name]]) < len(covered):
        notes.append(
            f"Totals include {', '.join(unanswered)}, where nobody has a point. If that should not "
            "count, grade into a new --out, and name the others with --exercise."
        )
    if old := [one.student for each in summary.saved if each.is_outdated for one in each.overviews]:
        notes.append(
            "Outdated, since the course, the grader or the folder's exercises have changed: "
            f"{listed(sorted(old))}. "
            f"`grader grade --out {folder.root}` grades their stored files again."
        )
    return notes

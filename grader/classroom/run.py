"""One run of `grader grade`."""

import contextlib
import gc
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom import fingerprints, scope
from grader.classroom.desk import Case, Desk, Filed
from grader.classroom.locking import only_run_in
from grader.course import Course, Exercise
from grader.errors import GraderError
from grader.grading import Confinement, Grader, Options
from grader.policy import load_policy
from grader.results.folder import PULLED_FROM, Contents, ResultsFolder
from grader.results.model import CheckResult
from grader.submissions import find_submissions
from grader.submissions.download import Reader


@dataclass(frozen=True)
class Settings:
    jobs: int | None = None
    confinement: Confinement = Confinement.REQUIRED
    stand_in_data: bool = False
    policy: Path | None = None
    students: Sequence[str] = ()
    publish_hidden: bool = False
    force: bool = False
    scheduler: str | None = None
    readers: Sequence[Reader] = ()


@dataclass
class Summary:
    filed: list[Filed] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """For staff."""


def grade_class(
    course: Course, exercises: Sequence[Exercise], handed_in: Path, out: Path, settings: Settings
) -> Summary:
    folder, seed = ResultsFolder(out), course.secret_seed()
    if out.resolve() == handed_in.resolve():
        raise GraderError(f"{out} holds the submissions. Name another folder with --out.")
    earlier = folder.contents()
    scope.refuse_other_course(course, earlier, out)
    sheets = str(settings.policy.resolve()) if settings.policy else earlier.policy
    policy = load_policy(course, Path(sheets or course.root), handed_in / "submitted.csv")
    wanted = {name: exercise.tasks for name, exercise in course.exercises.items()}
    found = find_submissions(
        handed_in, wanted, policy.known_ids, ignore=[out, *policy.paths], readers=settings.readers
    )
    summary = Summary(notes=list(found.notes))
    with only_run_in(folder):
        selected, kept = scope.exercises_of_run(
            course,
            [exercise.name for exercise in exercises],
            folder,
            found.submissions,
            summary.notes,
            whole_class=not settings.students,
        )
        covered = [name for name in course.exercises if name in selected or name in kept]
        if settings.publish_hidden:
            summary.notes.append("Students' reports now show the hidden checks in full.")
        common = ascii(
            (fingerprints.of_grader(), seed, settings.stand_in_data, settings.confinement)
        )
        desk = Desk(
            course=course,
            folder=folder,
            policy=policy,
            wanted=wanted,
            setups={
                name: common + fingerprints.of_exercise(course, course.exercises[name])
                for name in covered
            },
            selected=selected,
            looks=common + fingerprints.of_templates(course),
            publish_hidden=settings.publish_hidden,
            force=settings.force,
        )
        cases = scope.allocated(desk, found.submissions, settings.students, summary.notes)
        stays_unfinished = bool(settings.students) and folder.unfinished.exists()
        folder.unfinished.touch()
        if waiting := _file_unchanged(desk, cases, summary):
            secrets = [handed_in, out, *policy.paths]
            summary.filed += _with_progress(_grade(desk, waiting, settings, secrets), len(waiting))
        names = sorted({*covered, *(set(earlier.exercises) - course.exercises.keys())})
        origin = handed_in / PULLED_FROM
        folder.save_contents(
            Contents(
                exercises=names,
                course=scope.course_folder(course),
                policy=sheets,
                pulled_from=origin.read_text(encoding="utf-8") if origin.is_file() else None,
            )
        )
        if 0 < len(unanswered := _without_any_points(summary)) < len(covered):
            summary.notes.append(
                f"Totals include {', '.join(unanswered)}, where nobody has a point. If that is not "
                "part of this assignment, run again with --assignment, or into a new --out."
            )
        _write_overview(desk, cases, summary)
        if not stays_unfinished:
            folder.unfinished.unlink()
    return summary


def _without_any_points(summary: Summary) -> list[str]:
    scored: dict[str, bool] = {}
    for one in (one for filed in summary.filed for one in filed.overviews):
        for name, score in zip(one.exercises, one.scores, strict=True):
            scored[name] = scored.get(name, False) or score != 0
    return [name for name in scored if not scored[name]]


def _file_unchanged(desk: Desk, cases: Sequence[Case], summary: Summary) -> list[Case]:
    """Returns the others. If there are none, neither pytest nor NumPy is ever loaded."""
    recorded, waiting = set(desk.folder.recorded()), []
    for case in cases:
        if case.id in recorded and (opened := desk.open(case)).record and not opened.stale:
            summary.filed.append(desk.file(opened, []))
        elif case.chosen and (case.submission or case.absent):
            waiting.append(case)
    return waiting


def _grade(
    desk: Desk, cases: Sequence[Case], settings: Settings, secrets: Sequence[Path]
) -> Iterator[Filed]:
    options = Options(
        confinement=settings.confinement,
        stand_in_data=settings.stand_in_data,
        secrets=tuple(map(str, secrets)),
    )
    with Grader(desk.course, desk.course.select(list(desk.setups)), options) as grader:
        grader.prepare()
        if settings.scheduler:
            from grader.classroom.cluster import grade_on_cluster

            yield from grade_on_cluster(desk, cases, settings.scheduler, grader)
            return
        from grader.parallel import forked_map, usable_jobs
        from grader.report import page

        jobs = usable_jobs(settings.jobs, len(cases))
        if jobs > 1:
            sample = (desk.open(case) for case in cases[: 4 * jobs])
            started = {
                name for one in sample if one.work for name in one.stale.keys() & one.work.modules
            }
            grader.precompute_reference(sorted(started))
            page.warm_up(desk.course.root)
        gc.freeze()

        def grade(case: Case) -> Filed:
            opened = desk.open(case)
            work = opened.work
            assert work is not None
            return desk.file(opened, [grader.grade(work, name) for name in opened.stale])

        yield from forked_map(grade, cases, jobs, at_exit=grader.close)


def _with_progress(filed: Iterable[Filed], total: int) -> Iterable[Filed]:
    if not sys.stderr.isatty():
        return filed
    from tqdm import tqdm

    # Its monitor thread would be running when the jobs are forked.
    tqdm.monitor_interval = 0
    return tqdm(filed, total=total, unit=" submissions", desc="Grading", leave=False)


def _write_overview(desk: Desk, cases: Sequence[Case], summary: Summary) -> None:
    from grader.report.dashboard import write_class_pages

    folder = desk.folder
    checks: dict[str, Sequence[CheckResult]] = {}
    for case in sorted(cases, key=lambda case: not (case.chosen and case.submission)):
        if desk.setups.keys() <= checks.keys():
            break
        record = desk.record(case.id)
        for exercise in record.automatic.exercises if record else ():
            checks.setdefault(exercise.name, exercise.checks)
    overviews = [one for filed in summary.filed for one in filed.overviews]
    absent = [case.id for case in cases if case.absent]
    write_class_pages(folder, desk.course, overviews, checks, summary.notes, absent)
    # When the roster changes whom a submission counts for, no export may find the old grade.
    current = {one.id for case in cases for one in case.recipients}
    for student in {path.name for path in folder.root.glob("students/*")} - current:
        with contextlib.suppress(OSError):
            folder.result_path(student).unlink()
            folder.report_path(student).unlink()
            folder.staff_report_path(student).unlink(missing_ok=True)
            folder.report_path(student).parent.rmdir()

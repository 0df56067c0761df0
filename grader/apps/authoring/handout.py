"""`grader release`: what students get."""

import contextlib
import json
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import tomlkit

from grader import __version__
from grader.apps.authoring.leaks import refuse_leaks
from grader.apps.authoring.plain_folder import make_runnable, plain_command, stands_alone
from grader.apps.authoring.recording import record
from grader.apps.authoring.scaffolding import template_overrides
from grader.apps.authoring.student_install import copy_for_students, requirements_for_students
from grader.classroom.marking.finding import answer_files_of
from grader.course import Course, Exercise, load_course, manifest
from grader.course.datasets.fetching import SHIPPED
from grader.course.work import Work
from grader.errors import GraderError
from grader.files import PACKAGE, copy_folder, write_whole
from grader.grading import Grader, Options
from grader.grading.runner.suite import HANDOUT_CONFTEST
from grader.results.model import Status
from grader.results.templating import environment
from grader.student.tasks import public_options


def release(
    course: Course,
    exercises: Sequence[Exercise],
    out: Path,
    *,
    notebooks: bool,
    stand_in_data: bool,
    progress: Callable[[str], None] = lambda line: None,
) -> None:
    course.require_solutions()
    _require_replaceable(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    # Build and verify in a temporary folder, so that `out` never holds a handout with a leak.
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".numgrade-") as temporary:
        draft = Path(temporary) / "handout"
        options = public_options(stand_in_data)
        with Grader(course, exercises, options) as grader:
            _write_course(grader, draft, progress)
            _write_tooling(grader, draft, notebooks)
            _write_datasets(grader, draft)
            reference = grader.reference_work()
        if notebooks:
            from grader.apps.authoring.lessons import write_notebook

            for exercise in (each for each in exercises if each.has_main):
                write_notebook(exercise, draft / "exercises" / exercise.name)
        progress("Verifying the handout")
        refuse_leaks(course, exercises, draft)
        _require_reference_passes(reference, draft, options)
        for cache in list(draft.rglob("__pycache__")):
            shutil.rmtree(cache)
        manifest.write(draft, manifest.digests(draft))
        _require_replaceable(out)
        out.mkdir(exist_ok=True)
        for old in list(out.iterdir()):
            old.rename(Path(temporary) / f"old-{old.name}")
        for new in list(draft.iterdir()):
            new.rename(out / new.name)


def _is_notebook_only(exercise: Exercise) -> bool:
    """Whether it is imported, or its author wrote a notebook for students and no stub."""
    notebook, script = (exercise.folder / f"{exercise.name}{end}" for end in (".ipynb", ".py"))
    return exercise.stub == notebook or (notebook.is_file() and not script.is_file())


def _write_course(grader: Grader, draft: Path, progress: Callable[[str], None]) -> None:
    root = grader.course.root
    grader.prepare()
    for nth, exercise in enumerate(grader.exercises, 1):
        progress(f"Writing {exercise.name} ({nth} of {len(grader.exercises)})")
        folder, examiner = draft / "exercises" / exercise.name, grader.examiner(exercise.name)
        copy_folder(exercise.folder, folder)
        for name, content in exercise.generated_files().items():
            if not (name == f"{exercise.name}.py" and _is_notebook_only(exercise)):
                write_whole(folder / name, content)
        _write_settings(exercise, folder / "exercise.toml")
        make_runnable(exercise, folder)
        originals = manifest.originals(draft, exercise.name)
        for name in (*answer_files_of(exercise), *_data_that_tests_may_change(exercise)):
            if (folder / name).is_file():
                write_whole(originals / name, (folder / name).read_bytes())
        recording = record(examiner, stand_in_data=grader.options.stand_in_data)
        write_whole(folder / exercise.recording.name, msgspec.msgpack.encode(recording))
        tasks = "".join(f"{name} {kind}\n" for name, kind in exercise.task_kinds.items())
        write_whole(folder / exercise.task_list.name, tasks)
        assert examiner.suite
        # Ship the course's conftest.py only if a public check needs it: it may be for staff alone.
        checks = (check for check in examiner.checks if check.item)
        if any(root / "conftest.py" in examiner.suite.fixture_files(c) for c in checks):
            shutil.copyfile(root / "conftest.py", draft / HANDOUT_CONFTEST)
    for shared in (root / "exercises").iterdir():
        if shared.suffix in (".py", ".md", ".png", ".svg"):
            shutil.copyfile(shared, draft / "exercises" / shared.name)


def _data_that_tests_may_change(exercise: Exercise) -> list[str]:
    """Plain pytest runs on the student's own copies, while grading starts from the course's."""
    files = exercise.provided_files.items() if exercise.suites else ()
    small = (name for name, path in files if path.suffix != ".py" and path.stat().st_size < 1 << 20)
    return list(small)[:200]


def _write_settings(exercise: Exercise, path: Path) -> None:
    """Rewrite exercise.toml without staff-only keys, and with the lists that a handout needs."""
    written = path.read_text(encoding="utf-8-sig") if path.exists() else ""
    settings = tomlkit.parse(written)
    settings.setdefault("title", exercise.title)
    for item in settings.get("manual", ()):
        item.pop("scheme", None)
    settings.pop("hidden_tests", None)
    # Folders are spelled out, so that a test which the student adds is not taken for the course's.
    if (tests := list(exercise.listed_tests(hidden=False))) != [exercise.public_checks.name]:
        settings["tests"] = tests
    if left_out := settings.pop("left_out", None):
        settings["left_out"] = [test for test in left_out if not test.startswith("hidden::")]
    if exercise.settings.answers:
        settings["answers"] = list(exercise.settings.answers)
    write_whole(path, tomlkit.dumps(settings))


def _write_datasets(grader: Grader, draft: Path) -> None:
    """Add the data sets that public checks use. Students can read all of such a data set."""
    course, declared = grader.course, {}
    for dataset in (each for each in grader.datasets() if each.name in course.datasets):
        settings = course.datasets[dataset.name]
        for path in (*dataset.code(), course.root / settings.source):
            if path.is_relative_to(course.root / "solutions"):
                raise GraderError(
                    f"A public check uses the data set {dataset.name}, so students need {path}. "
                    "Move that out of solutions/, or use the data set only in hidden checks."
                )
        for path in dataset.code():
            write_whole(draft / path.relative_to(course.root), path.read_bytes())
        for name, content in dataset.files().items() if not dataset.is_remote else ():
            write_whole(draft / SHIPPED / dataset.name / name, content)
        declared[dataset.name] = msgspec.to_builtins(settings)
    if declared:
        with (draft / "course.toml").open("a", encoding="utf-8") as file:
            file.write("\n" + tomlkit.dumps({"datasets": declared}))


def _write_tooling(grader: Grader, draft: Path, notebooks: bool) -> None:
    course, exercises = grader.course, grader.exercises
    copy_for_students(tooling := draft / manifest.TOOLING)
    # The wheel needs this module in two places, and hatchling gives each file only one.
    shutil.copyfile(PACKAGE / "exercise_imports.py", tooling / "_numgrade_exercises.py")
    if overrides := template_overrides(course.root):
        copy_folder(overrides, draft / "templates")
    names = [exercise.name for exercise in exercises]
    assignments = [
        (assignment, released)
        for assignment in course.assignments
        if (released := [name for name in assignment.exercises if name in names])
    ]
    values = {
        "course": course,
        "exercises": exercises,
        "assignments": assignments,
        "notebooks": notebooks,
        "version": __version__,
        "requirements": requirements_for_students(grader),
        "is_notebook_only": _is_notebook_only,
        "standalone": [exercise.name for exercise in exercises if stands_alone(exercise)],
        "plain_command": plain_command,
        "downloads": [dataset.name for dataset in grader.datasets() if dataset.is_remote],
        "quoted": lambda value: json.dumps(value, ensure_ascii=False),
    }
    for name in ("course.toml", "pyproject.toml", "README.md", "conftest.py"):
        template = environment(course.root).get_template(f"handout/{name}.jinja")
        write_whole(draft / name, template.render(values))


def _require_reference_passes(reference: Work, draft: Path, options: Options) -> None:
    """The reference must pass the public checks in the handout, where solutions/ is absent."""
    handout = load_course(draft)
    with Grader(handout, list(handout.exercises.values()), options) as grader:
        # An imported notebook's tests may need files that only grading has.
        for name in (each.name for each in handout.exercises.values() if not each.is_imported):
            cheap = [check for check in grader.checks(name) if check.is_cheap]
            for asked, check in zip(
                cheap, grader.grade(reference, name, cheap).checks, strict=True
            ):
                # An ordinary test may give even the solution only partial credit.
                if check.status is not Status.PASSED and not (asked.tests and check.score):
                    raise GraderError(
                        f"In the handout, the reference fails {check.id} of {name} "
                        f"({check.message}). Keep public checks to the fixtures and `exercises/`."
                    )


def _require_replaceable(out: Path) -> None:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    with contextlib.suppress(GraderError, OSError):
        if manifest.digests(out).items() <= manifest.read(out).items():
            return
    raise GraderError(
        f"{out} holds files that are not an untouched handout, so it is left as it is. "
        "Name a new folder with --out."
    )

"""`grader release`: what students get."""

import contextlib
import hashlib
import importlib.metadata
import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec

from grader import __version__
from grader.authoring.leaks import refuse_leaks
from grader.authoring.recording import record
from grader.course import Course, Exercise, load_course
from grader.errors import GraderError
from grader.files import PACKAGE, TEMPLATES, copy_folder, write_whole
from grader.grading.answer_key import load_references
from grader.grading.engine import Engine
from grader.results.model import Status
from grader.sandbox.programs import LocalProgram
from grader.templating import environment

_TOOLING = ".numgrade"
_MANIFEST = f"{_TOOLING}/manifest.json"


def release(
    course: Course,
    exercises: Sequence[Exercise],
    out: Path,
    *,
    notebooks: bool,
    stand_in_data: bool,
) -> None:
    course.require_solutions()
    _refuse_work_in(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    # Built and verified beside its place, so that a handout with a leak never exists there.
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".numgrade-") as temporary:
        draft = Path(temporary) / "handout"
        _write_course(course, exercises, draft, stand_in_data)
        _write_tooling(course, exercises, draft, notebooks)
        if notebooks:
            from grader.authoring.notebooks import write_notebook

            for exercise in exercises:
                write_notebook(exercise, draft / "exercises" / exercise.name)
        refuse_leaks(course, exercises, draft)
        _refuse_unpassable(course, draft)
        for cache in list(draft.rglob("__pycache__")):
            shutil.rmtree(cache)
        write_whole(draft / _MANIFEST, json.dumps({"format": 1, "files": _digests(draft)}))
        _refuse_work_in(out)
        out.mkdir(exist_ok=True)
        for old in list(out.iterdir()):
            old.rename(Path(temporary) / f"old-{old.name}")
        for new in list(draft.iterdir()):
            new.rename(out / new.name)


def copy_grader(destination: Path) -> None:
    """The engine and its templates, without the built-in course."""
    copy_folder(PACKAGE, destination / "grader", "builtin")
    copy_folder(TEMPLATES, destination / "templates")


def requirements() -> list[str]:
    return [
        line for line in importlib.metadata.requires("numgrade") or () if "extra ==" not in line
    ]


def _write_course(
    course: Course, exercises: Sequence[Exercise], draft: Path, stand_in_data: bool
) -> None:
    engine = Engine(course, exercises, hidden=False, stand_in_data=stand_in_data)
    with contextlib.closing(engine):
        engine.require_all_it_needs()
        for exercise in exercises:
            folder = draft / "exercises" / exercise.name
            copy_folder(exercise.folder, folder)
            recording = record(engine.examiners[exercise.name], stand_in_data=stand_in_data)
            write_whole(folder / exercise.recording.name, msgspec.msgpack.encode(recording))
            write_whole(folder / "tasks.txt", "\n".join(exercise.tasks) + "\n")
    for shared in (course.root / "exercises").glob("*.py"):
        shutil.copyfile(shared, draft / "exercises" / shared.name)


def _write_tooling(
    course: Course, exercises: Sequence[Exercise], draft: Path, notebooks: bool
) -> None:
    copy_grader(draft / _TOOLING)
    if (overrides := course.root / "templates").is_dir() and not overrides.samefile(TEMPLATES):
        copy_folder(overrides, draft / "templates")
    names = [exercise.name for exercise in exercises]
    assignments = [
        (assignment, released)
        for assignment in course.assignments
        if (released := [name for name in assignment.exercises if name in names])
    ]
    packages = {package for exercise in exercises for package in exercise.settings.packages}
    for name in ("course.toml", "pyproject.toml", "README.md", "conftest.py"):
        text = (
            environment(course.root)
            .get_template(f"handout/{name}.jinja")
            .render(
                course=course,
                exercises=exercises,
                assignments=assignments,
                notebooks=notebooks,
                version=__version__,
                requirements=requirements() + distributions(packages),
                quoted=lambda value: json.dumps(value, ensure_ascii=False),
            )
        )
        write_whole(draft / name, text)


def distributions(packages: set[str]) -> list[str]:
    """What to install for the packages that a course allows beyond the grader's own."""
    others = packages - {"numpy", "pandas", "matplotlib"}
    providers = importlib.metadata.packages_distributions() if others else {}
    return sorted({name for package in others for name in providers.get(package, [package])})


def _refuse_unpassable(course: Course, draft: Path) -> None:
    """The reference must pass the handout's checks with nothing but the handout to go by."""
    handout = load_course(draft)
    exercises = list(handout.exercises.values())
    with contextlib.closing(Engine(handout, exercises, hidden=False)) as engine:
        for name, examiner in engine.examiners.items():
            program = LocalProgram.from_sources(
                name, load_references(course), examiner.exercise.settings.packages
            )
            cheap = [check for check in examiner.checks if check.is_cheap]
            for check in examiner.grade(program, {}, sandboxed=False, only=cheap).checks:
                if check.status is not Status.PASSED:
                    raise GraderError(
                        f"In the handout, the reference fails {check.id} of {name} "
                        f"({check.message}). Keep public checks to the fixtures and `exercises/`."
                    )


def _digests(folder: Path) -> dict[str, str]:
    return {
        name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
        if (name := path.relative_to(folder).as_posix()) != _MANIFEST
    }


def _refuse_work_in(out: Path) -> None:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    with contextlib.suppress(OSError, ValueError, KeyError):
        released = json.loads((out / _MANIFEST).read_bytes())["files"]
        if _digests(out).items() <= released.items():
            return
    raise GraderError(
        f"{out} holds files that are not an untouched handout, so it is left as it is. "
        "Name a new folder with --out."
    )

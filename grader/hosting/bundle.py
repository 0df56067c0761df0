"""What every staff-side package holds: the grader, the course, its data and what to install."""

import importlib.metadata
from collections.abc import Iterable
from pathlib import Path

from packaging.requirements import Requirement

from grader.authoring import handout
from grader.files import TEMPLATES, copy_folder, write_whole
from grader.grading import Grader, Options
from grader.hosting.settings import Settings
from grader.platforms.common.packages import PackageRequest


def write_bundle(request: PackageRequest, folder: Path, extras: Iterable[str] = ()) -> Settings:
    course, copy = request.course, folder / "course"
    with Grader(course, request.exercises, Options(stand_in_data=request.stand_in_data)) as grader:
        for name, content in grader.course_files().items():
            write_whole(copy / name, content)
    handout.copy_grader(folder)
    if (overrides := course.root / "templates").is_dir() and not overrides.samefile(TEMPLATES):
        copy_folder(overrides, copy / "templates")
    packages = {name for exercise in request.exercises for name in exercise.settings.packages}
    needed = [*handout.requirements(), *handout.distributions(packages), *_of_extras(extras)]
    write_whole(folder / "requirements.txt", "\n".join(dict.fromkeys(needed)) + "\n")
    return Settings(
        exercises=request.names,
        stand_in_data=request.stand_in_data,
        sandbox=request.sandbox,
        hidden_visibility=request.hidden_visibility,
        attempts_per_day=request.attempts_per_day,
    )


def _of_extras(extras: Iterable[str]) -> list[str]:
    lines = [line for line in importlib.metadata.requires("numgrade") or () if "extra ==" in line]
    return [
        line.partition(";")[0].strip()
        for extra in extras
        for line in lines
        if (marker := Requirement(line).marker) and marker.evaluate({"extra": extra})
    ]

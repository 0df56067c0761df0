"""What every staff-side package holds: the grader, the course, its data and what to install."""

import contextlib
import importlib.metadata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement

from grader.authoring import handout
from grader.course import Course, Exercise
from grader.datasets import cifar
from grader.files import TEMPLATES, copy_folder, write_whole
from grader.grading.engine import Engine
from grader.hosting.plan import Plan
from grader.templating import environment


@dataclass(frozen=True)
class Order:
    """What `grader package` was asked for."""

    course: Course
    exercises: Sequence[Exercise]
    out: Path
    stand_in_data: bool
    sandbox: bool
    minutes: int
    hidden_visibility: str
    image: str

    @property
    def names(self) -> list[str]:
        return [exercise.name for exercise in self.exercises]

    @property
    def title(self) -> str:
        for assignment in self.course.assignments:
            if set(assignment.exercises) == set(self.names):
                return assignment.title or assignment.name
        return self.exercises[0].title if len(self.exercises) == 1 else self.course.title

    def render(self, template: str, path: Path, **values: object) -> None:
        page = environment(self.course.root).get_template(f"{template}.jinja")
        write_whole(path, page.render(order=self, **values))


def write_bundle(order: Order, folder: Path, extras: Iterable[str] = ()) -> Plan:
    course, copy = order.course, folder / "course"
    if needs_cifar(order, hidden=True):
        for name, records in cifar.subset_files().items():
            write_whole(folder / "cifar" / name, records)
    handout.copy_grader(folder)
    write_whole(copy / "course.toml", (course.root / "course.toml").read_bytes())
    # All exercises, since references and checks may import those of other assignments.
    copy_folder(course.root / "exercises", copy / "exercises")
    copy_folder(course.root / "solutions", copy / "solutions", "right", "demo.toml")
    if (overrides := course.root / "templates").is_dir() and not overrides.samefile(TEMPLATES):
        copy_folder(overrides, copy / "templates")
    packages = {name for exercise in order.exercises for name in exercise.settings.packages}
    needed = [*handout.requirements(), *handout.distributions(packages), *_of_extras(extras)]
    write_whole(folder / "requirements.txt", "\n".join(dict.fromkeys(needed)) + "\n")
    return Plan(
        exercises=order.names,
        stand_in_data=order.stand_in_data,
        sandbox=order.sandbox,
        hidden_visibility=order.hidden_visibility,
    )


def needs_cifar(order: Order, *, hidden: bool) -> bool:
    if order.stand_in_data:
        return False
    with contextlib.closing(Engine(order.course, order.exercises, hidden=hidden)) as engine:
        return any(map(engine.uses_images, order.names))


def _of_extras(extras: Iterable[str]) -> list[str]:
    lines = [line for line in importlib.metadata.requires("numgrade") or () if "extra ==" in line]
    return [
        line.partition(";")[0].strip()
        for extra in extras
        for line in lines
        if (marker := Requirement(line).marker) and marker.evaluate({"extra": extra})
    ]

"""How a platform describes its package to `grader.hosting`, which builds and runs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.course import Course, Exercise
from grader.files import write_whole
from grader.results.model import Result
from grader.templating import environment


@dataclass(frozen=True)
class PackageRequest:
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


@dataclass(frozen=True, kw_only=True)
class Autograder:
    """A platform that grades each submission in a container."""

    title: str
    is_zip: bool
    bundle_folder: str
    """Where in the package the grader and the course go."""
    write_files: Callable[[PackageRequest, Path], str]
    """Writes the platform's own files into the package, and returns the next step for staff."""
    megabytes: int
    cores: float
    most_minutes: int
    to_raise_memory: str
    to_raise_time: str = ""
    submission_folder: str
    """Under the container's root folder."""
    private_paths: Sequence[str]
    """Under that root: all that a submission must not read."""
    results_json: Callable[[Result, str, float], dict[str, Any]]
    """From a result, the value of `--show-hidden`, and the seconds that grading has taken."""


@dataclass(frozen=True, kw_only=True)
class Pipelines:
    """A CI service, with a pipeline for the students' repositories and one for the staff's."""

    templates: str
    """The folder that has `student.yml.jinja` and `staff.yml.jinja`."""
    student_file: str
    staff_file: str

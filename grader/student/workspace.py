"""Where a student's work is."""

from pathlib import Path

from grader.course import Course
from grader.source import Work
from grader.submissions import read_folder, wanted_by


def work_folder(course: Course) -> Path:
    """The working directory; from among a handout's exercises, the whole handout."""
    here = Path.cwd().resolve()
    return course.root if here.is_relative_to(course.root / "exercises") else here


def read_work(course: Course, folder: Path) -> Work:
    return read_folder(folder, wanted_by(course))

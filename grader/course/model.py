"""A course, and finding and loading one."""

import difflib
from collections.abc import Collection, Sequence
from datetime import date, datetime
from pathlib import Path

from msgspec.structs import asdict, replace

from grader.course.exercise import Exercise
from grader.course.python_files import read_source
from grader.course.settings import Assignment, CourseSettings, ExerciseSettings, read_settings
from grader.errors import GraderError
from grader.files import BUILTIN


class Course(CourseSettings, frozen=True, kw_only=True):
    root: Path
    exercises: dict[str, Exercise]
    """In teaching order."""

    @property
    def is_handout(self) -> bool:
        return not (self.root / "solutions").is_dir()

    @property
    def seed_path(self) -> Path:
        return self.root / "solutions" / "seed.txt"

    def require_solutions(self) -> None:
        if self.is_handout:
            raise GraderError(
                f"{self.root} has no solutions/ folder. Use `grader check` in a handout, "
                "or name the staff's course with --course."
            )

    def secret_seed(self) -> str:
        self.require_solutions()
        if not self.seed_path.is_file() or not (seed := read_source(self.seed_path).strip()):
            raise GraderError(f"The course has no seed. Put a long secret in {self.seed_path}.")
        return seed

    def assignment(self, name: str) -> Assignment:
        by_name = {assignment.name: assignment for assignment in self.assignments}
        _require_known("assignment", name, by_name)
        return by_name[name]

    def select(self, names: Sequence[str] = (), assignment: str | None = None) -> list[Exercise]:
        """The exercises that `--exercise` and `--assignment` name; all of them by default."""
        for name in names:
            _require_known("exercise", name, self.exercises)
        chosen = {*names, *(self.assignment(assignment).exercises if assignment else ())}
        if not self.exercises:
            raise GraderError(f"{self.root} has no exercises. Add one with `grader new NAME`.")
        return [item for name, item in self.exercises.items() if name in chosen or not chosen]


def find_course(folder: Path | str | None = None) -> Course:
    """The course named, else the one around the working directory, else the built-in one."""
    if folder:
        return load_course(Path(folder))
    here = Path.cwd()
    around = (place for place in (here, *here.parents) if (place / "course.toml").is_file())
    return load_course(next(around, BUILTIN))


def find_own_course(folder: Path | None = None) -> Course:
    """Like `find_course`, but refuses to fall back on the built-in course, as it will be edited."""
    course = find_course(folder)
    if folder is None and course.root == BUILTIN and not Path.cwd().is_relative_to(BUILTIN):
        raise GraderError("There is no course here. Run `grader init DIR`, and then this in DIR.")
    return course


def load_course(root: Path) -> Course:
    root = root.resolve()
    path = root / "course.toml"
    if not path.is_file():
        raise GraderError(f"{root} has no course.toml. Name a course, or run `grader init DIR`.")
    found = read_settings(path, CourseSettings)
    signs = (*root.glob("exercises/*/exercise.toml"), *root.glob("exercises/*/test_public.py"))
    present = sorted({file.parent.name for file in signs})
    listed = [name for assignment in found.assignments for name in assignment.exercises]
    for name in listed:
        if name not in present:
            raise GraderError(
                f"{path} lists {name!r}, but there is no exercises/{name}/exercise.toml. "
                "Restore that file, or take the name out."
            )
    for assignment in found.assignments:
        for key in ("opens", "due", "closes"):
            if not isinstance(getattr(assignment, key), datetime | date | str | None):
                raise GraderError(
                    f"{path}: write `{key}` of {assignment.name} like 2027-03-01T23:59:00."
                )
    _check_categories(found, path)
    exercises = {name: _load_exercise(root, name) for name in dict.fromkeys([*listed, *present])}
    return Course(**asdict(found), root=root, exercises=exercises)


def _check_categories(course: CourseSettings, path: Path) -> None:
    names = [category.name for category in course.categories]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise GraderError(f"{path} has two categories named {repeated[0]!r}. Rename one.")
    if names and course.drop_lowest:
        raise GraderError(
            f"{path}: with categories, each has its own `drop_lowest`. "
            "Move the course's into one of the [[categories]]."
        )
    if names and not any(category.weight for category in course.categories):
        raise GraderError(f"{path}: every category has weight 0. Give one a higher `weight`.")
    for one in course.assignments:
        if one.category not in (None, *names):
            fix = f"Choose from: {', '.join(names)}." if names else "Add it under [[categories]]."
            raise GraderError(
                f"{path}: {one.name} has the unknown category {one.category!r}. {fix}"
            )


def _require_known(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        fix = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}."
        raise GraderError(f"The course has no {kind} named {name!r}. {fix}")


def _load_exercise(root: Path, name: str) -> Exercise:
    path = root / "exercises" / name / "exercise.toml"
    settings = read_settings(path, ExerciseSettings) if path.exists() else ExerciseSettings(name)
    if settings.answers == (f"{name}.py",):
        settings = replace(settings, answers=())  # That is the main file.
    exercise = Exercise(name, root, settings)
    if settings.imported:
        from grader.course.imported import load_imported

        exercise = load_imported(root, name)
    provided = () if settings.imported else settings.files
    tests = (each for each in settings.tests or () if each not in exercise.answer_paths)
    _require_inside(exercise.folder, (*provided, *tests), path)
    if (staff := exercise.solution_folder).is_dir():
        _require_inside(staff, (*settings.answers, *(settings.hidden_tests or ())), path)
    for own in (exercise.hidden_checks.name, *[exercise.stub.name] * exercise.is_imported):
        if exercise.is_answer(own):
            raise GraderError(f"{path}: `answers` is for further files. Take {own} out of it.")
    return exercise


def _require_inside(folder: Path, files: Sequence[str], path: Path) -> None:
    """Require each of the files that the settings at `path` list to be in the folder."""
    for file in files:
        place = folder / file
        if not place.resolve().is_relative_to(folder.resolve()):
            raise GraderError(f"{path}: {file} is outside the exercise's folder. Move it there.")
        if not place.exists():
            raise GraderError(f"{path} lists {file}, which is missing. Put it in {place.parent}.")

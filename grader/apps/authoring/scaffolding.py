"""A new course, and a new exercise."""

import keyword
import re
import secrets
import sys
from pathlib import Path

from grader.course import Course, load_course
from grader.course.datasets import datasets_of
from grader.course.settings import FORMAT
from grader.errors import GraderError
from grader.files import BUILTIN, TEMPLATES, copy_folder, write_whole
from grader.results.templating import environment

_RESERVED_NAMES = {
    "numpy",
    "pandas",
    "matplotlib",
    "grader",
    "exercises",
    "solutions",
    "support",
    "mistakes",
}
# What the documented commands leave in a course: students' work, grades, keys and built packages.
_NOT_FOR_GIT = (
    *("__pycache__/", "/.venv/", "*.pem", ".sheets.lock", "links.csv"),
    *("/class/", "/results/", "/similar/", "/handout/", "/*.zip", "/term.csv", "/term.html"),
)


def create_course(folder: Path, source: Path | None, *, empty: bool) -> None:
    """A copy of `source`, or of the built-in course, with a seed of its own."""
    if folder.exists() and (
        not folder.is_dir() or {item.name for item in folder.iterdir()} - {".git", ".venv"}
    ):
        raise GraderError(f"{folder} is not empty, so it is left as it is. Name a new folder.")
    if empty:
        write_whole(
            folder / "course.toml",
            f'format = {FORMAT}\ntitle = "My course"\npractice_examples = true\n',
        )
        (folder / "exercises").mkdir()
    else:
        model = load_course(source or BUILTIN)
        model.require_solutions()
        for path in _files_outside_exercises(model):
            write_whole(folder / path.relative_to(model.root), path.read_bytes())
        if overrides := template_overrides(model.root):
            copy_folder(overrides, folder / "templates")
        copy_folder(model.root / "exercises", folder / "exercises")
        copy_folder(
            model.root / "solutions", folder / "solutions", model.seed_path.name, "demo.toml"
        )
    write_whole(load_course(folder).seed_path, secrets.token_hex(32) + "\n")
    write_whole(folder / ".gitignore", "\n".join(_NOT_FOR_GIT) + "\n")


def _files_outside_exercises(course: Course) -> list[Path]:
    """Its settings, its shared fixtures, and its data sets' loaders and local sources."""
    paths = [course.root / "course.toml", course.root / "conftest.py"]
    for name, settings in course.datasets.items():
        paths += [*datasets_of(course)[name].code(), course.root / settings.source]
    inside = (path for path in paths if ".." not in path.parts and course.root in path.parents)
    return [path for path in inside if path.is_file()]


def template_overrides(root: Path) -> Path | None:
    """The course's templates/ folder, or None if it is absent or is the grader's own."""
    folder = root / "templates"
    return folder if folder.is_dir() and not folder.samefile(TEMPLATES) else None


def require_free_name(course: Course, name: str) -> None:
    course.require_solutions()
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or keyword.iskeyword(name):
        raise GraderError(f"{name!r} cannot name a module. Use lower-case letters, digits and _.")
    if name in sys.stdlib_module_names | _RESERVED_NAMES or name.startswith(("test_", "conftest")):
        raise GraderError(
            f"{name!r} already means something to Python or the grader. Pick another."
        )
    if any((course.root / side / name).exists() for side in ("exercises", "solutions")):
        raise GraderError(f"The course already has {name}. Pick another name.")


def create_exercise(course: Course, name: str) -> list[Path]:
    require_free_name(course, name)
    public, staff = course.root / "exercises" / name, course.root / "solutions" / name
    files = {
        "stub.py": public / f"{name}.py",
        "README.md": public / "README.md",
        "test_public.py": public / "test_public.py",
        "reference.py": staff / f"{name}.py",
        "test_hidden.py": staff / "test_hidden.py",
        "mistakes.py": staff / "mistakes.py",
        "plain_loops.py": staff / "right" / "plain_loops.py",
        "float32.py": staff / "right" / "float32.py",
        "exercise.toml": public / "exercise.toml",
    }
    for template, path in files.items():
        page = environment(course.root).get_template(f"exercise/{template}.jinja")
        write_whole(path, page.render(name=name, title=name.replace("_", " ").capitalize()))
    return list(files.values())

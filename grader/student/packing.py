"""The files that a student hands in."""

import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from grader.classroom.marking import State, find_answer
from grader.classroom.marking.finding import answer_parts, is_code
from grader.classroom.marking.locating import images_in
from grader.classroom.submissions import wanted_by
from grader.classroom.submissions.entries import disk_folder
from grader.classroom.submissions.inventory import Inventory
from grader.course import Course, Exercise
from grader.course.work import Work
from grader.errors import GraderError
from grader.files import whole_file
from grader.student.checker import Checker


def gather(checker: Checker) -> tuple[dict[str, Path], list[str]]:
    """The files for the checker's exercises, by the name to hand them in under, and warnings."""
    course, exercises, work, folder = (
        checker.course,
        checker.exercises,
        checker.work,
        checker.folder,
    )
    for exercise in exercises:
        if exercise.name in work.unclear:
            raise GraderError(f"{work.unclear[exercise.name]} Nothing was packed or handed in.")
    written, warnings = _written_answers(course, exercises, work, folder)
    if not written and not any(exercise.name in work.modules for exercise in exercises):
        raise GraderError(f"{folder} has no exercise's file. Run this where your work is.")
    wanted = wanted_by(course)
    for exercise in (each for each in exercises if wanted.needs_code(each.name)):
        warnings += _answer_warnings(exercise, work)
        if exercise.has_main and not (
            exercise.name in work.modules and checker.is_started(exercise)
        ):
            state = "untouched" if exercise.name in work.modules else "missing"
            warnings.append(f"{wanted.file_name(exercise.name)} is {state}, and will score zero.")
    others = (each for each in course.exercises.values() if each not in exercises)
    idle = [each.name for each in others if not checker.is_started(each)]
    return _named(work, folder, idle, written), warnings


def write_zip(files: Mapping[str, Path], archive: Path) -> None:
    with (
        whole_file(archive) as content,
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as zipped,
    ):
        for name, path in files.items():
            zipped.writestr(name, path.read_bytes())


def _written_answers(
    course: Course, exercises: Sequence[Exercise], work: Work, folder: Path
) -> tuple[list[str], list[str]]:
    """The files that a person will mark, with their pictures, and a warning for each gap."""
    if not any(exercise.settings.manual for exercise in exercises):
        return [], []
    entries = disk_folder("", str(folder)).children()
    inventory = Inventory(entries, wanted_by(course), working_directory=True)
    files = {found.path: folder / found.path for found in inventory.files}
    paths: list[str] = []
    warnings = []
    for exercise in exercises:
        source = work.modules.get(exercise.name)
        for item in exercise.settings.manual:
            # Do not guess: a file with another name may be private and unrelated to the course.
            answer = find_answer(exercise, item, files, source, guess=False)
            file = answer_parts(item)[0]
            label = f"“{item.title or item.name}”"
            if answer.state is State.MISSING:
                is_file = not is_code(exercise, file)
                warnings += [f"{file} is missing, so {label} has no answer."] * is_file
                continue
            if answer.state is State.BLANK:
                where = answer.parts[0].path if answer.parts else file
                warnings.append(f"{label} is not answered yet in {where}.")
            elif answer.note:
                warnings.append(f"for {label}: {answer.note}")
            for part in answer.parts:
                paths.append(part.path)
                paths += images_in(part.text, part.path, files) if part.kind == "markdown" else []
    return [path for path in dict.fromkeys(paths) if path in files], warnings


def _answer_warnings(exercise: Exercise, work: Work) -> Iterator[str]:
    """Warn of `answers` that are missing or unchanged, and of provided files that were edited."""
    found = work.answers.get(exercise.name, {})
    for path in sorted(exercise.expected_answers):
        if path not in found:
            yield f"{path} is missing."
        elif found[path].content.strip() and exercise.is_as_handed_out(path, found[path].content):
            yield f"{path} is as it was handed out."
    for path in work.edited.get(exercise.name, ()):
        yield f"{path} has changed, but grading uses the course's own copy."


def _named(
    work: Work, folder: Path, leave_out: Collection[str], written: Sequence[str]
) -> dict[str, Path]:
    """Code goes by its import name, so that grading finds what `check` found."""
    packed: dict[str, str] = {}
    for module, file in work.modules.items():
        if module not in leave_out:
            original = PurePosixPath(file.name)
            inside = "/__init__.py" if original.name == "__init__.py" else original.suffix.lower()
            packed.setdefault(file.name, module.replace(".", "/") + inside)
            if sum(other.name == file.name for other in work.modules.values()) > 1:
                # A notebook that answers several exercises keeps its own name.
                packed[file.name] = original.name
    answers = {name: files for name, files in work.answers.items() if name not in leave_out}
    # Use a folder per exercise, since two may ask for files of the same name, or share one.
    sources = {
        f"{exercise}/" * (len(answers) > 1) + path: file.name
        for exercise, files in answers.items()
        for path, file in files.items()
    }
    taken = set(sources.values())
    sources = {name: path for path, name in packed.items() if path not in taken} | sources
    # Include edited provided files: grading ignores them, but can then tell the student so.
    edited = (path for name in work.edited.keys() - leave_out for path in work.edited[name])
    taken.update(packed)
    sources |= {path: path for path in (*written, *sorted(edited)) if path not in taken}
    # Skip modules that a notebook's cell writes, since they are not files on disk.
    return {name: folder / path for name, path in sources.items() if (folder / path).is_file()}

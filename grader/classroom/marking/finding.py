"""From an item's `answer` to what the student wrote there."""

import functools
import hashlib
import re
from collections.abc import Sequence
from importlib.util import decode_source
from pathlib import Path

from msgspec.structs import replace

from grader.classroom.marking.answers import BLANK_DIGEST, Answer, Files, Part, State, digest_of
from grader.classroom.marking.code import task_parts, whole_source
from grader.classroom.marking.documents import (
    index_of,
    is_as_given,
    parts_of,
    read_parts,
    select,
    text_above,
)
from grader.classroom.marking.locating import documents, files_named, images_in
from grader.classroom.marking.modules import answer_modules
from grader.classroom.submissions.names import Kind, listed, split
from grader.course import Exercise, ManualItem, manifest
from grader.course.work import SourceFile

_MOST_SHOWN = 10
"""The most files of one answer to show as text. The rest are offered as downloads."""
_PLACEHOLDER = re.compile(
    r"YOUR ANSWER HERE|_Type your answer here, replacing this text\._"
    r"|# YOUR CODE HERE\nraise NotImplementedError\(\)|"
)


def find_answer(
    exercise: Exercise,
    item: ManualItem,
    files: Files,
    source: SourceFile | None,
    *,
    guess: bool = True,
) -> Answer:
    """Find the student's answer to an item. `source` is their code, if it could be read.

    With `guess`, other documents stand in for an answer that is blank or missing.
    """
    file, name = answer_parts(item)
    is_in_main = exercise.has_main and not (file and source and not task_parts(source, file, ()))
    if not name and is_code(exercise, file) and exercise.settings.answers and not is_in_main:
        modules = answer_modules(exercise, files)
        if not exercise.has_main or any(task_parts(each, file, ()) for each in modules):
            return task_answer(exercise, file, *modules)
    if not name and source and is_code(exercise, file):
        in_notebook = split(source.name)[1] is Kind.NOTEBOOK and source.name in files
        if not in_notebook or task_parts(source, file, ()):
            return task_answer(exercise, file, source)
    if is_code(exercise, file):
        has_script = not source and files_named(f"{exercise.name}.py", exercise, files)
        file, name = f"{exercise.name}.{'py' if has_script else 'ipynb'}", name or file
    try:
        found = _in_files(exercise, file, name, _handed_in_as(exercise, file, files, source), files)
        if found.state is State.WRITTEN or not guess:
            return found
        # All blanks are marked as one group, so first check that the answer is not elsewhere.
        others = _other_documents(exercise, files, source)
        elsewhere = _in_files(exercise, file, name, others, files)
    except OSError as error:
        note = f"A stored file cannot be read ({error.strerror}). Grade again."
        return Answer(State.UNREADABLE, "unreadable", note=note)
    if elsewhere.state is not State.WRITTEN:
        return found
    cause = found.note or f"Nothing is written in {file}."
    return replace(elsewhere, note=f"{cause} The answer may be in {listed(others)}.")


def _other_documents(exercise: Exercise, files: Files, source: SourceFile | None) -> list[str]:
    """The submitted documents that are neither the answer to an item, nor a picture in one."""
    taken = {
        path
        for file in answer_files_of(exercise)
        for path in _handed_in_as(exercise, file, files, source)
    }
    taken.update(_images([one for path in taken for one in read_parts(path, files[path])], files))
    return [path for path in documents(exercise, files) if path not in taken]


def prompt_of(exercise: Exercise, item: ManualItem) -> str:
    """The question, for an answer in a notebook: the text above its cell, as it was handed out."""
    file, name = answer_parts(item)
    starter = starter_of(exercise, file) if name or not is_code(exercise, file) else []
    if name:
        return text_above(starter, name)
    # An nbgrader task is a cell that asks, and may be answered anywhere.
    index = index_of(starter, item.name)
    return "" if index is None else starter[index].text


def answer_parts(item: ManualItem) -> tuple[str, str]:
    """Split the item's `answer` at `#`, into the file and the cell or heading."""
    file, _, name = item.answer.partition("#")
    return file.strip(), name.strip()


def answer_files_of(exercise: Exercise) -> list[str]:
    """The names of the files that its items are answered in."""
    files = (answer_parts(item)[0] for item in exercise.settings.manual)
    return sorted({file for file in files if not is_code(exercise, file)})


def is_code(exercise: Exercise, answer: str) -> bool:
    """Whether `answer` is a task, a method of one, or empty, and so names no file."""
    owner, dot, _ = answer.partition(".")
    if dot:
        return owner[:1].isupper() and owner in exercise.tasks
    return not re.search(r"[/*]", answer)


def _handed_in_as(
    exercise: Exercise, file: str, files: Files, source: SourceFile | None
) -> list[str]:
    """The submitted paths for `file`. For the exercise's own file, that is the graded one."""
    stem, kind = split(file)
    is_own = source and stem == exercise.name and kind is split(source.name)[1]
    if source and is_own and source.name in files:
        return [source.name]
    return files_named(file, exercise, files)


def task_answer(exercise: Exercise, task: str, *sources: SourceFile) -> Answer:
    """The task's code in whichever of `sources` has it, or else all of their code."""
    if not sources:
        return Answer(State.MISSING, BLANK_DIGEST, note="No code was handed in.")
    parts, is_found = _code_of(task, sources, exercise.tasks)
    whole = "the whole file" if len(sources) == 1 else "all of the files"
    note = f"{task} is not defined by name, so this is {whole}." if task and not is_found else ""
    if set(map(Part.content, parts)) <= _given_code(stubs_of(exercise), task, exercise.tasks):
        return Answer(State.BLANK, BLANK_DIGEST, parts)
    return Answer(State.WRITTEN, digest_of(map(Part.content, parts)), parts, note)


def stubs_of(exercise: Exercise) -> tuple[str, ...]:
    """The code as it was handed out."""
    starters = (text for path, text in exercise.starters.items() if path.endswith(".py"))
    return () if _is_in_handout(exercise) else (exercise.stub_source, *map(decode_source, starters))


def _code_of(
    task: str, sources: Sequence[SourceFile], tasks: tuple[str, ...]
) -> tuple[list[Part], bool]:
    """Also whether the task was found. A whole program's task has the name of its file."""
    for source in sources if task else ():
        if parts := task_parts(source, task, tasks):
            return parts, True
    named = [each for each in sources if task not in tasks and Path(each.name).stem == task]
    return [part for each in named or sources for part in whole_source(each)], bool(named)


@functools.lru_cache(maxsize=256)
def _given_code(stubs: tuple[str, ...], task: str, tasks: tuple[str, ...]) -> set[str]:
    found = (_code_of(task, [SourceFile("", stub)], tasks)[0] for stub in stubs or [""])
    return {part.content() for parts in found for part in parts}


def _in_files(exercise: Exercise, file: str, name: str, paths: list[str], files: Files) -> Answer:
    if not paths:
        return Answer(State.MISSING, BLANK_DIGEST, note=f"No {file} was handed in.")
    note = ""
    starter = starter_of(exercise, file)
    items = map(answer_parts, exercise.settings.manual)
    names = [cells for in_file, cells in items if in_file == file and cells]
    given = select(starter, name, starter, names) or [] if name else starter
    untouched = {_text_digest(given), _text_digest(starter)}
    written: dict[tuple[str, str], list[Part]] = {}
    blank: list[Part] = []
    for position, path in enumerate(paths):
        whole = read_parts(path, files[path], as_text=position < _MOST_SHOWN)
        selected = select(whole, name, starter, names) if name else whole
        parts = whole if selected is None else selected
        images, layout = _images(parts, files), _text_digest(parts)
        is_untouched = layout in untouched or all(_is_empty(part, name) for part in parts)
        if name.startswith("answer:") and selected and given and not is_untouched:
            # In Otter's own handout, the question is selected along with its answer.
            is_untouched = is_as_given(selected, given, starter)
        # The handed-out text may link to a picture that the student makes.
        if is_untouched and not (images and documents(exercise, images)):
            blank = blank or parts
            continue
        if selected is None and not note:
            note = f"“{name}” was not found in {path}, so this is the whole file."
        pictures = (hashlib.sha256(files[image].read_bytes()).hexdigest() for image in images)
        written.setdefault((digest_of([*map(Part.content, parts), *pictures]), layout), parts)
    if not written:
        return Answer(State.BLANK, BLANK_DIGEST, blank)
    if len(written) > 1 and "*" not in file and not note:
        note = "Several files could be the answer, and they differ. All are shown."
    shown = [part for parts in written.values() for part in parts]
    contents, layouts = (digest_of(dict.fromkeys(half)) for half in zip(*written, strict=True))
    return Answer(State.WRITTEN, f"{contents}-{layouts[1:11]}", shown, note)


def starter_of(exercise: Exercise, file: str) -> list[Part]:
    """The file as it was handed out."""
    if _is_in_handout(exercise):
        path = manifest.originals(exercise.course_root, exercise.name) / file
        return read_parts(file, path) if path.is_file() else []
    content = exercise.handed_out(file)
    return [] if content is None else parts_of(file, content)


def _is_in_handout(exercise: Exercise) -> bool:
    """Whether this runs in a handout, where the exercise's files hold the student's own work."""
    return not exercise.solution_folder.parent.is_dir()


def _is_empty(part: Part, heading: str) -> bool:
    text = part.text.strip()
    if heading and part.kind != "code":
        text = re.sub(rf"(?i)\A#+\s*{re.escape(heading)}\W*$", "", text, flags=re.MULTILINE).strip()
    return bool(_PLACEHOLDER.fullmatch(text))


def _text_digest(parts: list[Part]) -> str:
    """Hash the text without cell outputs, since running an unchanged cell is not an answer."""
    return digest_of(map(Part.layout, parts))


def _images(parts: list[Part], files: Files) -> list[str]:
    prose = (part for part in parts if part.kind == "markdown")
    return [path for part in prose for path in images_in(part.text, part.path, files)]

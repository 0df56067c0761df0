"""From an item's `answer` to what the student wrote there."""

import functools
import hashlib
import re
from pathlib import Path

from grader.course import Exercise
from grader.course.model import ManualItem
from grader.marking.answers import BLANK_DIGEST, Answer, Files, Part, State, digest_of
from grader.marking.code import task_parts, whole_source
from grader.marking.documents import read_parts, select
from grader.marking.locating import files_named, images_in, other_documents
from grader.source import SourceFile
from grader.submissions.names import Kind, listed, split

_MOST_FILES = 10
_PLACEHOLDER = re.compile(
    r"YOUR ANSWER HERE|_Type your answer here, replacing this text\._"
    r"|# YOUR CODE HERE\nraise NotImplementedError\(\)|"
)


def find_answer(
    exercise: Exercise, item: ManualItem, files: Files, source: SourceFile | None
) -> Answer:
    """`source` is the student's code for the exercise, if it could be read."""
    file, _, name = (text.strip() for text in item.answer.partition("#"))
    if not name and source and is_code(exercise, file):
        in_notebook = split(source.name)[1] is Kind.NOTEBOOK and source.name in files
        if not in_notebook or task_parts(source, file, ()):
            return task_answer(exercise, file, source)
    if is_code(exercise, file):
        has_script = not source and files_named(f"{exercise.name}.py", exercise, files)
        file, name = f"{exercise.name}.{'py' if has_script else 'ipynb'}", name or file
    paths = answer_files(exercise, file, files, source)
    note = ""
    if not paths:
        paths = other_documents(exercise, files)
        note = f"No {file} was handed in. The answer may be in {listed(paths)}."
    if not paths:
        return Answer(State.MISSING, BLANK_DIGEST, note=f"No {file} was handed in.")
    try:
        return _in_files(exercise, item, file, name, paths, files, note)
    except OSError as error:
        return unreadable(f"A stored file cannot be read ({error.strerror}). Grade again.")


def is_code(exercise: Exercise, answer: str) -> bool:
    """Whether `answer` is a task, a method of one, or empty, and so names no file."""
    owner, dot, _ = answer.partition(".")
    if dot:
        return owner in exercise.tasks and owner[0].isupper()
    return not re.search(r"[/*]", answer)


def answer_files(
    exercise: Exercise, file: str, files: Files, source: SourceFile | None
) -> list[str]:
    """The exercise's own notebook or script is the one that was graded, whatever its name."""
    stem, kind = split(file)
    is_own = source and stem == exercise.name and kind is split(source.name)[1]
    if source and is_own and source.name in files:
        return [source.name]
    return files_named(file, exercise, files)


def task_answer(exercise: Exercise, task: str, source: SourceFile) -> Answer:
    parts = task_parts(source, task, exercise.tasks) if task else []
    note = (
        f"{task} is not defined by name, so this is the whole file." if task and not parts else ""
    )
    parts = parts or whole_source(source)
    digest = digest_of(map(Part.content, parts))
    if digest == _stub_digest(exercise.stub, task, exercise.tasks):
        return Answer(State.BLANK, BLANK_DIGEST, parts)
    return Answer(State.WRITTEN, digest, parts, note)


def unreadable(note: str) -> Answer:
    return Answer(State.UNREADABLE, "unreadable", note=note)


@functools.cache
def _stub_digest(stub: Path, task: str, tasks: tuple[str, ...]) -> str:
    # In a handout the stub is the student's own file.
    if not stub.is_file() or (stub.parent / "tasks.txt").exists():
        return ""
    source = SourceFile(stub.name, read_parts(stub.name, stub)[0].text)
    return digest_of(map(Part.content, task_parts(source, task, tasks) or whole_source(source)))


def _in_files(
    exercise: Exercise,
    item: ManualItem,
    file: str,
    name: str,
    paths: list[str],
    files: Files,
    note: str,
) -> Answer:
    starter = _starter(exercise.folder / file)
    in_same_file = [one for one in exercise.settings.manual if one.answer.startswith(f"{file}#")]
    position = in_same_file.index(item) if item in in_same_file else 0
    given = select(starter, name, starter, position) or [] if name else starter
    untouched = {_text_digest(given), _text_digest(starter)}
    written: dict[str, list[Part]] = {}
    blank: list[Part] = []
    for path in paths[:_MOST_FILES]:
        whole = read_parts(path, files[path])
        selected = select(whole, name, starter, position) if name else whole
        parts = whole if selected is None else selected
        if _text_digest(parts) in untouched or all(_is_empty(part, name) for part in parts):
            blank = blank or parts
            continue
        if selected is None and not note:
            note = f"“{name}” was not found in {path}, so this is the whole file."
        written.setdefault(_digest(parts, files), parts)
    if not written:
        return Answer(State.BLANK, BLANK_DIGEST, blank)
    if len(written) > 1 and "*" not in file and not note:
        note = "Several files could be the answer, and they differ. All are shown."
    shown = [part for parts in written.values() for part in parts]
    return Answer(State.WRITTEN, digest_of(written), shown, note)


@functools.cache
def _starter(path: Path) -> list[Part]:
    """The file as it was handed out. In a handout, the student has written over it."""
    is_given = path.is_file() and not any((at / "tasks.txt").exists() for at in path.parents[:3])
    return read_parts(path.name, path) if is_given else []


def _is_empty(part: Part, heading: str) -> bool:
    text = part.text.strip()
    if heading and part.kind != "code":
        text = re.sub(rf"(?i)\A#+\s*{re.escape(heading)}\W*$", "", text, flags=re.MULTILINE).strip()
    return bool(_PLACEHOLDER.fullmatch(text))


def _text_digest(parts: list[Part]) -> str:
    """Without outputs: running a cell that was left as it is does not answer anything."""
    return digest_of(" ".join(part.text.split()) for part in parts)


def _digest(parts: list[Part], files: Files) -> str:
    prose = (part for part in parts if part.kind == "markdown")
    images = [path for part in prose for path in images_in(part.text, part.path, files)]
    contents = (hashlib.sha256(files[path].read_bytes()).hexdigest() for path in images)
    return digest_of([*map(Part.content, parts), *contents])

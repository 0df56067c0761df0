"""Files that a student's code reads but the course never asked for, such as a list of words."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress

from grader.classroom.submissions import limits
from grader.classroom.submissions.inventory import Inventory, ListedFile
from grader.classroom.submissions.limits import Unreadable
from grader.classroom.submissions.names import is_source
from grader.course import Exercise
from grader.course.file_strings import strings_in
from grader.course.notebooks.cells import parse
from grader.course.work import AnswerFile
from grader.text import plain

_MOST_FILES, _MOST_BYTES = 100, 16 * limits.MB


def own_data(
    inventory: Inventory, exercise: Exercise, folder: str, code: Iterable[str]
) -> dict[str, AnswerFile]:
    """By path from `folder`: the files that the code names, and those that they name in turn.

    A file that the code writes, or that the course names, may be the output of an earlier run.
    """
    spare = {
        path: file
        for file in inventory.files
        if file.path.startswith(folder) and not is_source(path := file.path.removeprefix(folder))
        if "." in file.entry.name and not inventory.wanted.came_with_handout(file.entry.name)
        if path not in exercise.given_paths and not exercise.is_answer(path)
    }
    if not spare:
        return {}
    read, written = strings_in(ast.Module([s for text in code for s in parse(text) or ()], []))
    outputs, texts = _names("\n".join(written)), ["\n".join(read)]
    found: dict[str, AnswerFile] = {}
    room = _MOST_BYTES
    for text in texts:
        names = _names(text) - outputs
        for path in [path for path in spare if _key(spare[path]) in names]:
            file = spare.pop(path)
            if len(found) < _MOST_FILES and not exercise.names_file(file.entry.name):
                with suppress(Unreadable):
                    found[path] = AnswerFile(plain(file.path), data := inventory.load(file, room))
                    room -= len(data)
                    texts.append(data[: 1 << 16].decode(errors="replace"))
    return found


def _names(text: str) -> set[str]:
    return set(re.findall(r"[\w.-]+", text))


def _key(file: ListedFile) -> str:
    """The end of its name, as `_names` would find it."""
    return re.split(r"[^\w.-]", file.entry.name)[-1]

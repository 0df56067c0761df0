"""Files that a student's code reads but the course never asked for, such as a list of words."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from grader.classroom.submissions import limits
from grader.classroom.submissions.inventory import Inventory
from grader.classroom.submissions.limits import Unreadable
from grader.classroom.submissions.names import is_source, listed
from grader.course import Exercise
from grader.course.file_strings import constant_arguments
from grader.course.notebooks.cells import parse
from grader.course.work import AnswerFile
from grader.text import plain

_MOST_FILES, _MOST_BYTES, _SEARCHED_BYTES = 100, 16 * limits.MB, 1 << 16
_WRITES_ARGUMENT = re.compile(
    r"\b(connect|shelve\.open|\w*FileHandler|basicConfig)$|\.(save|to_)\w*$"
)
_WRITES_OWNER = re.compile(r"\.(write_text|write_bytes|touch)$")
_WRITING_MODE = re.compile(r"[rbt]*[wax+][bt+]*")


class OwnData(NamedTuple):
    files: dict[str, AnswerFile]
    doubt: str = ""
    """For staff, if points are lost."""


def own_data(
    inventory: Inventory,
    exercise: Exercise,
    folder: str,
    code: Sequence[str],
    other_answers: Sequence[bytes],
) -> OwnData:
    """By path from `folder`: the files that the work names, and those that they name in turn.

    One that the code writes, or that the course names, may be left over from an earlier run.
    """
    spare = {
        path: file
        for file in inventory.files
        if file.path.startswith(folder) and not is_source(path := file.path.removeprefix(folder))
        if "." in file.entry.name and path not in exercise.given_paths
        if not exercise.is_answer(path)
    }
    if not spare:
        return OwnData({})
    tree = ast.Module([each for text in code for each in parse(text) or ()], [])
    targets = [*_written_paths(tree)]
    outputs = _names(_strings_behind(targets, tree))
    texts = [_strings_in(tree), *map(_start_of, other_answers)]
    found, withheld, room = dict[str, AnswerFile](), list[str](), _MOST_BYTES
    for names in map(_names, texts):
        for path in [path for path in spare if _last_word(path) in names]:
            if exercise.names_file((file := spare.pop(path)).entry.name):
                continue
            with suppress(Unreadable):
                if _last_word(path) not in outputs and len(found) < _MOST_FILES:
                    found[path] = AnswerFile(plain(file.path), data := inventory.load(file, room))
                    room -= len(data)
                    texts.append(_start_of(data))
            withheld += [path] * (path not in found)
    if withheld:
        return OwnData(found, f"The code names {listed(withheld)}, but was run without that.")
    may_be_stale = found and targets
    return OwnData(found, f"It ran with its own {listed(found)}." if may_be_stale else "")


def _written_paths(tree: ast.AST) -> Iterator[ast.AST]:
    """The expressions that give the path of a file to write."""
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        owner = getattr(call.func, "value", None)
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        called = f"{getattr(owner, 'id', '')}.{name}" if owner else name
        opens = name == "open" and any(map(_WRITING_MODE.fullmatch, constant_arguments(call)))
        if owner and (opens or _WRITES_OWNER.search(called)):
            yield owner
        if opens or _WRITES_ARGUMENT.search(called):
            yield from (*call.args[:1], *call.keywords)


def _strings_behind(expressions: Sequence[ast.AST], tree: ast.AST) -> str:
    """Their strings, and those that were assigned to the variables in them."""
    values: dict[str, list[ast.AST]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            values.setdefault(_variable(target), []).append(node.value)
        elif isinstance(node, ast.arguments):
            for parameter, default in zip(node.args[::-1], node.defaults[::-1], strict=False):
                values.setdefault(parameter.arg, []).append(default)
    values.pop("", None)
    reached = [*expressions]
    for expression in reached:
        for part in ast.walk(expression):
            reached += values.pop(_variable(part), ())
    return "\n".join(map(_strings_in, reached))


def _variable(node: ast.AST) -> str:
    return str(getattr(node, "id", getattr(node, "attr", "")))


def _strings_in(tree: ast.AST) -> str:
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return "\n".join(value for value in constants if isinstance(value, str))


def _start_of(content: bytes) -> str:
    return content[:_SEARCHED_BYTES].decode(errors="replace")


def _names(text: str) -> set[str]:
    return set(re.findall(r"[\w.-]+", text))


def _last_word(path: str) -> str:
    """The end of the path, as `_names` would find it."""
    return re.split(r"[^\w.-]", path)[-1]

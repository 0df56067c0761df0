"""Copies of the answers that were marked, to show what has changed when one is handed in again."""

import contextlib
import copy
import difflib
import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

import msgspec
from flask import url_for

from grader.apps.review.display import Display
from grader.apps.review.index import Submission
from grader.apps.review.piles import Progress, pile_of
from grader.apps.review.questions import Question
from grader.classroom.marking import Answer
from grader.files import make_private_folder, write_whole
from grader.text import plain

_CONTEXT, _MOST_COMPARED, _LONGEST_LINE = 2, 3000, 5000
Stretch = tuple[Literal["span", "del", "ins"], str]
"""Text that stayed, went or came, after the HTML element that shows it."""


class _Kept(msgspec.Struct):
    answer: Answer
    files: dict[str, str]
    """By path: each file's name in `staff/files/`, from which nothing is removed."""
    format: Literal[1] = 1


class _KeptDisplay(Display):
    """Identical answers share a copy, so its paths may be another student's and are never shown."""

    def label(self, path: str) -> str:
        return f"earlier file{PurePosixPath(path).suffix[:8]}"

    def address(self, path: str, view: str = "raw") -> str:
        return url_for("files.written", name=f"staff/files/{self.submission.files[path].name}")


@dataclass(frozen=True)
class Earlier:
    answer: Answer | None
    """None if it was replaced before any copy was made."""
    display: Display
    difference: list[Stretch]


def _path(question: Question, digest: str) -> Path:
    name = hashlib.sha256(ascii((question.key, digest)).encode()).hexdigest()[:32]
    return question.review.folder.staff / "marked" / f"{name}.json"


def keep(question: Question, submission: Submission) -> None:
    """Copy its present answer, once. Marking goes on without a copy that cannot be made."""
    if _path(question, submission.answers[question.key].digest).exists():
        return
    answer, _ = question.read_answer(submission)
    path = _path(question, answer.digest)
    kept = _Kept(answer, {name: stored.name for name, stored in submission.files.items()})
    with contextlib.suppress(OSError, RecursionError):
        make_private_folder(path.parent)
        # Unlike msgspec, json takes the lone surrogates that a notebook may hold.
        write_whole(path, json.dumps(msgspec.to_builtins(kept)), private=True)


def as_marked(question: Question, submission: Submission, now: Answer) -> Earlier | None:
    """The version that was marked, unless it is the present one."""
    pile = pile_of(question.key, submission, question.review.sheets)
    marked = [submission.marked(mark) for mark in pile.marks]
    other = next((one for one in marked if not one.is_for(now.digest)), None)
    if marked:
        # A mark from a spreadsheet or another copy of the results has no copy yet.
        keep(question, submission)
    if other is None or pile.progress is Progress.MARKED:
        return None
    path = _path(question, str(other.mark.answer or other.basis.get(other.key())))
    try:
        kept = msgspec.convert(json.loads(path.read_bytes()), _Kept)
    except (OSError, ValueError, msgspec.ValidationError):
        return Earlier(None, Display(submission), [])
    then = copy.copy(submission)
    then.files = {name: question.review.folder.stored(one) for name, one in kept.files.items()}
    before, after = _lines(kept.answer), _lines(now)
    changes = list(difference(before, after)) if before != after else []
    return Earlier(kept.answer, _KeptDisplay(then), changes)


def _lines(answer: Answer) -> list[str]:
    texts = (part.text.strip("\n") for part in answer.parts if part.kind != "file")
    lines = [line for text in texts for line in text.split("\n")][:_MOST_COMPARED]
    return [plain(line.rstrip(), _LONGEST_LINE) + "\n" for line in lines]


def difference(before: list[str], after: list[str]) -> Iterator[Stretch]:
    """The changed lines among their neighbours, compared word by word where they are alike."""
    groups = difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT)
    for number, group in enumerate(groups):
        if number:
            yield "span", "⋯\n"
        for _, start, stop, new_start, new_stop in group:
            yield from _by_word("".join(before[start:stop]), "".join(after[new_start:new_stop]))


def _by_word(before: str, after: str) -> Iterator[Stretch]:
    old, new = (re.findall(r"\w+ ?|[^\w\s]+ ?| +|\s", text) for text in (before, after))
    words = difflib.SequenceMatcher(None, old, new)
    if len(old) + len(new) > _MOST_COMPARED or words.ratio() < 0.5:
        old, new = [before], [after]
        words.set_seqs(old, new)
    for kind, start, stop, new_start, new_stop in words.get_opcodes():
        if went := "".join(old[start:stop]):
            yield "span" if kind == "equal" else "del", went
        if kind != "equal" and (came := "".join(new[new_start:new_stop])):
            yield "ins", came

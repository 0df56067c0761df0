"""The files that were not graded, searched for an answer that would otherwise get a zero."""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property

from grader.classroom.submissions import limits
from grader.classroom.submissions.definitions import defined_in_text, has_most, is_untouched
from grader.classroom.submissions.inventory import Inventory, ListedFile
from grader.classroom.submissions.limits import Budget, Unreadable
from grader.classroom.submissions.matching import shared_names
from grader.classroom.submissions.names import Kind, is_source, recency, split
from grader.classroom.submissions.notebooks import Notebook
from grader.text import plain

_MOST_SEARCHED, _BYTES_SEARCHED = 300, 16 * limits.MB
_ABOUT_THE_PROJECT = re.compile(
    r"(?i)(readme|licen[cs]e|makefile|dockerfile|pyproject|setup|[\w-]*requirements)(\.\w+)?"
)
"""Provided files that students may change freely, since no test reads them."""


class UnusedFiles:
    def __init__(self, inventory: Inventory, used: Collection[str]) -> None:
        """`used` has the paths of the candidates and of their helpers."""
        self._wanted = wanted = inventory.wanted
        self._checkpoints = inventory.checkpoints
        self.files = [
            found
            for found in inventory.files
            if plain(found.path) not in used
            and not inventory.is_provided(found.path)
            and not wanted.is_written_answer(found.entry.name)
            and not wanted.came_with_handout(found.entry.name)
        ]

    def may_answer(self, exercise: str) -> list[str]:
        """The paths of unused files that are named for the exercise, or hold work on its tasks."""
        tasks, paths = self._wanted[exercise], []
        for found, text, defined, named in self._contents:
            if text is None or not tasks:
                fits = exercise in named
            else:
                own = defined.intersection(tasks) - self._shared
                fits = bool(own) and has_most(defined, tasks)
                is_code = split(found.entry.name)[1] is not Kind.OTHER
                fits |= exercise in named and not (is_code and defined.isdisjoint(tasks))
                fits = fits and not is_untouched(text, tasks)
            if fits:
                paths.append(plain(found.path))
        return paths

    @cached_property
    def _shared(self) -> set[str]:
        return shared_names(self._wanted)

    @cached_property
    def _contents(self) -> list[tuple[ListedFile, str | None, set[str], list[str]]]:
        """Each file with its text if it has one, what it binds, and the exercises in its name."""
        tasks = {task for names in self._wanted.values() for task in names}
        files = sorted(
            (*self.files, *self._checkpoints),
            key=lambda found: split(found.entry.name)[1] is Kind.OTHER,
        )
        contents, room = [], _BYTES_SEARCHED
        for index, found in enumerate(files):
            text = None
            with suppress(Unreadable):
                size = found.entry.size
                if index < _MOST_SEARCHED and size <= min(room, limits.PYTHON_BYTES):
                    room -= size
                    text = _text(found)
            named = self._wanted.mentioned_in(split(found.entry.name)[0])
            contents.append((found, text, defined_in_text(text or "", tasks), named))
        return contents


def edited_copies(inventory: Inventory) -> dict[str, list[str]]:
    """By exercise: the paths of provided files that the student has changed."""
    wanted, edited = inventory.wanted, defaultdict(list)
    # A handout has a conftest.py of its own beside course.toml.
    roots = (each.path.removesuffix("course.toml") for each in inventory.files)
    conftests = {f"{root}conftest.py" for root in roots}
    copies = [
        each
        for each in inventory.files
        if inventory.is_provided(each.path) and not _ABOUT_THE_PROJECT.fullmatch(each.entry.name)
        if each.path not in conftests
    ]
    for file in sorted(copies, key=lambda each: not is_source(each.path))[: limits.KEPT_FILES]:
        with suppress(Unreadable):
            if recency(file.path) < math.inf or file.entry.size > limits.KEPT_FILE_BYTES:
                continue
            content = file.entry.load()
            owners = [
                (exercise, path)
                for exercise, path in wanted.provided_as(file.path)
                if wanted.may_be_for(file.path, exercise.name)
                and not any(f"/{file.path}".endswith(f"/{p}") for p in exercise.expected_answers)
            ]
            # Two exercises may each provide a file of this name.
            if not any(exercise.is_as_handed_out(path, content) for exercise, path in owners):
                for exercise, _ in owners:
                    edited[exercise.name].append(plain(file.path))
    return dict(edited)


def _text(found: ListedFile) -> str:
    """The file's text, decoded just well enough to find names in, whatever the encoding."""
    data = found.entry.load()
    if b'"cell_type"' in data:
        return Notebook("", data, Budget()).source().text
    return data.replace(b"\0", b"").decode("ascii", "ignore")

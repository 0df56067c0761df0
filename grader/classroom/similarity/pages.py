"""`similarity.html`, with groups and with pairs side by side, and `similarity.csv`."""

import contextlib
import csv
import functools
import io
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np
from markupsafe import Markup

from grader.classroom.similarity.compare import (
    Author,
    Code,
    Comparison,
    Match,
    Pair,
    SharedAnswer,
    name_of,
)
from grader.errors import GraderError
from grader.files import write_whole
from grader.results.folder import ResultsFolder
from grader.results.templating import render
from grader.text import for_cell, one_line, plain

CONTEXT_LINES = 2
MOST_LINES = 400
Place = tuple[int, int]
"""A file's position in an answer, and a line of it."""


@dataclass(frozen=True)
class Line:
    place: Place
    text: str
    after_gap: bool
    counterpart: Place | None


@dataclass(frozen=True)
class Version:
    """A text of a group's answer. The page holds each once, and pairs them up in the browser."""

    authors: list[Author]
    files: list[tuple[str, list[Line]]]
    fragments: dict[Place, list[int]]
    """Those that begin on each line, numbered within the group."""


def write_pages(out: Path, comparison: Comparison, top: int) -> None:
    """Write the page and the CSV. In or under a results folder, the page links to the reports."""
    results = next((at for at in (out, out.parent) if (at / "staff" / "records").is_dir()), None)
    up = "" if results == out else "../"
    folder = ResultsFolder(results) if results else None

    def who(author: Author) -> Markup:
        if author is None:
            return Markup("<b>the reference solution</b>")
        name, link = author.identity.name, ""
        if folder and (report := folder.staff_report_path(author.id)).exists():
            link = f"{up}staff/reports/{quote(report.name)}#files"
            with contextlib.suppress(OSError, GraderError):
                name = name or folder.final_result(author.id).identity.name
        label = one_line(f"{author.id} ({name})" if name and name != author.id else author.id)
        if link:
            return Markup('<a href="%s">%s</a>') % (link, label)
        return Markup("<b>%s</b>") % label

    content = render(
        "similarity.html",
        comparison.course.root,
        comparison=comparison,
        shown=comparison.pairs[:top],
        top=top,
        least_share=comparison.least_share,
        dashboard=f"{up}index.html" if results else "",
        who=who,
        group_of={
            (answer.exercise, name_of(answer.original)): number
            for number, group in enumerate(comparison.groups, 1)
            for answer in group.answers
        },
        sides=functools.partial(_sides, comparison),
        versions=functools.partial(_versions, comparison),
        whole=lambda author, exercise: _listing(comparison.answer(author, exercise), None),
    )
    write_whole(out / "similarity.html", content, private=True)
    write_whole(out / "similarity.csv", _sheet(comparison), private=True)


def _sheet(comparison: Comparison) -> str:
    """The CSV text. A group gets a row for each member against its first, not for every pair."""
    groups, sheet = comparison.groups, io.StringIO()
    writer = csv.writer(sheet, lineterminator="\n")
    writer.writerow(["rank", "first", "second", "exercise", "similarity", "evidence", "group"])

    def write(rank: int, authors: list[Author], match: Match) -> None:
        names = [*map(name_of, sorted(authors, key=lambda one: one is None)), match.exercise]
        figures = f"{match.share:.3f}", f"{match.evidence:.1f}"
        writer.writerow(
            [rank, *map(for_cell, names), *figures, rank if rank <= len(groups) else ""]
        )

    for rank, group in enumerate(groups, 1):
        for answer in group.answers:
            for author, match in answer.copies:
                write(rank, [answer.original, author], match)
    for rank, pair in enumerate(comparison.pairs, len(groups) + 1):
        for match in pair.matches:
            write(rank, [pair.first, pair.second], match)
    return sheet.getvalue()


def _sides(comparison: Comparison, pair: Pair, exercise: str) -> list[list[tuple[str, list[Line]]]]:
    left, right = (comparison.answer(author, exercise) for author in (pair.first, pair.second))
    on_left, on_right = _places(left), _places(right)
    common = np.fromiter(on_left.keys() & on_right.keys(), np.int64)
    # Two equal files are listed even if all their code is ordinary.
    shared = comparison.indexes[exercise].unusual(np.sort(common)).tolist() or common.tolist()
    return [
        _listing(left, _counterparts(shared, on_left, on_right)),
        _listing(right, _counterparts(shared, on_right, on_left)),
    ]


def _versions(comparison: Comparison, shared: SharedAnswer) -> list[Version]:
    first_alike = {one.id: same[0].id for same in shared.identical for one in same}
    by_text: dict[str, list[Author]] = {}
    for author in (shared.original, *(author for author, _ in shared.copies)):
        by_text.setdefault(first_alike.get(name_of(author), name_of(author)), []).append(author)
    versions = []
    numbers: dict[int, int] = {}
    for authors in by_text.values():
        answer = comparison.answer(authors[0], shared.exercise)
        fragments: dict[Place, list[int]] = {}
        for fragment, places in _places(answer).items():
            for place in places if fragment not in comparison.given else ():
                fragments.setdefault(place, []).append(numbers.setdefault(fragment, len(numbers)))
        versions.append(Version(authors, _listing(answer, None), fragments))
    return versions


def _places(answer: Code) -> dict[int, list[Place]]:
    places: dict[int, list[Place]] = {}
    for position, (_, found) in enumerate(answer):
        for fragment, lines in found.lines.items():
            places.setdefault(fragment, []).extend((position, line) for line in lines)
    return places


def _counterparts(
    shared: list[int], here: dict[int, list[Place]], there: dict[int, list[Place]]
) -> dict[Place, Place]:
    # Fragments that occur only once go last and so win, since their matching line is certain.
    by_doubt = sorted(shared, key=lambda fragment: -len(there[fragment]))
    return {place: there[fragment][0] for fragment in by_doubt for place in here[fragment]}


def _listing(answer: Code, matching: dict[Place, Place] | None) -> list[tuple[str, list[Line]]]:
    """Each file's matching lines, with a little context and the `def` above them; or all lines."""
    files, counterparts = [], matching or {}
    for position, (source, _) in enumerate(answer):
        lines: list[Line] = []
        nearby = range(-CONTEXT_LINES, CONTEXT_LINES + 1)
        near = {line + step for file, line in counterparts if file == position for step in nearby}
        for number, text in enumerate(source.text.split("\n"), 1):
            if (
                matching is None
                or number in near
                or (near and text.lstrip().startswith(("def ", "class ")))
            ):
                place = (position, number)
                gap = bool(lines) and lines[-1].place[1] != number - 1
                lines.append(Line(place, plain(text, 300), gap, counterparts.get(place)))
        if lines:
            cut = f" (the first {MOST_LINES} lines on show)" if len(lines) > MOST_LINES else ""
            files.append((plain(source.name) + cut, lines[:MOST_LINES]))
    return files

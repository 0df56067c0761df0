"""`similarity.html`, with matches side by side, and `similarity.csv`."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from grader.files import write_whole
from grader.similarity.compare import Answer, Comparison, Pair
from grader.templating import environment
from grader.text import for_cell, plain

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


def write_pages(out: Path, comparison: Comparison, top: int, least_share: float) -> None:
    page = environment(comparison.course.root).get_template("similarity.html")
    content = page.render(
        comparison=comparison,
        shown=comparison.pairs[:top],
        least_share=least_share,
        sides=lambda pair, exercise: _sides(comparison, pair, exercise),
    )
    write_whole(out / "similarity.html", content)
    write_whole(out / "similarity.csv", _sheet(comparison.pairs))


def _sheet(pairs: list[Pair]) -> str:
    sheet = io.StringIO()
    writer = csv.writer(sheet, lineterminator="\n")
    writer.writerow(["rank", "first", "second", "exercise", "similarity", "evidence"])
    for rank, pair in enumerate(pairs, 1):
        for match in pair.matches:
            names = map(for_cell, (*pair.names, match.exercise))
            writer.writerow([rank, *names, f"{match.share:.3f}", f"{match.evidence:.1f}"])
    return sheet.getvalue()


def _sides(comparison: Comparison, pair: Pair, exercise: str) -> list[list[tuple[str, list[Line]]]]:
    left, right = (comparison.answer(author, exercise) for author in (pair.first, pair.second))
    on_left, on_right = _places(left), _places(right)
    common = np.fromiter(on_left.keys() & on_right.keys(), np.int64)
    shared = comparison.indexes[exercise].unusual(np.sort(common)).tolist()
    return [
        _listing(left, _counterparts(shared, on_left, on_right)),
        _listing(right, _counterparts(shared, on_right, on_left)),
    ]


def _places(answer: Answer) -> dict[int, list[Place]]:
    places: dict[int, list[Place]] = {}
    for position, (_, found) in enumerate(answer):
        for fragment, lines in found.lines.items():
            places.setdefault(fragment, []).extend((position, line) for line in lines)
    return places


def _counterparts(
    shared: list[int], here: dict[int, list[Place]], there: dict[int, list[Place]]
) -> dict[Place, Place]:
    # Fragments that occur once come last and win: they leave no doubt about the other line.
    by_doubt = sorted(shared, key=lambda fragment: -len(there[fragment]))
    return {place: there[fragment][0] for fragment in by_doubt for place in here[fragment]}


def _listing(answer: Answer, counterparts: dict[Place, Place]) -> list[tuple[str, list[Line]]]:
    """Each file's matching lines, with a little context and the `def` above them."""
    files = []
    for position, (source, _) in enumerate(answer):
        lines: list[Line] = []
        nearby = range(-CONTEXT_LINES, CONTEXT_LINES + 1)
        near = {line + step for file, line in counterparts if file == position for step in nearby}
        for number, text in enumerate(source.text.split("\n"), 1):
            if number in near or (near and text.lstrip().startswith(("def ", "class "))):
                place = (position, number)
                gap = bool(lines) and lines[-1].place[1] != number - 1
                lines.append(Line(place, plain(text, 300), gap, counterparts.get(place)))
        if lines:
            cut = f" (the first {MOST_LINES} lines on show)" if len(lines) > MOST_LINES else ""
            files.append((plain(source.name) + cut, lines[:MOST_LINES]))
    return files

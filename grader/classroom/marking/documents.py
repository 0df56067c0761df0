"""A file's content as parts, and the part of it that a heading or a cell's id names."""

import functools
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import msgspec

from grader.classroom.marking.answers import Part
from grader.classroom.sheets import folded
from grader.classroom.submissions.names import Kind, split
from grader.course.notebooks.ipynb import SavedCell, read_notebook, table

LONGEST_TEXT = 2 << 20
_TEXT_KINDS = {".md": "markdown", ".markdown": "markdown", ".txt": "text", ".tex": "text"}
_FENCE_OR_HEADING = re.compile(
    r"^ {0,3}(?:(?P<fence>```+|~~~+)|(?P<hashes>#{1,6})(?P<title>.*)"
    r"|(?P<underlined>\S.*)\n {0,3}(?P<rule>===+|---+)[ \t]*$)",
    re.MULTILINE,
)
_OTTER_BEGIN, _OTTER_END = "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"
_ADDED_BY_OTTER = re.compile(
    r"""<!-- \w+ QUESTION -->|^_Points:_.*|^grader\.check\(["'][^"'\n]*["']\)$""", re.MULTILINE
)


def read_parts(path: str, stored: Path, *, as_text: bool = True) -> list[Part]:
    """Read a file as parts. A file that cannot be shown as text is one part of the kind `file`."""
    return (parts_of if as_text else _as_file)(path, stored.read_bytes())


# Cached, because several items are often answered in one notebook.
@functools.lru_cache(maxsize=4)
def parts_of(path: str, data: bytes) -> list[Part]:
    kind = split(path)[1]
    try:
        if kind is Kind.NOTEBOOK:
            cells = read_notebook(data).cells
            return [_cell_part(path, number, cell) for number, cell in enumerate(cells, 1)]
        text_kind = _TEXT_KINDS.get(PurePosixPath(path).suffix.lower())
        if (text_kind or kind is Kind.PYTHON) and len(data) <= LONGEST_TEXT:
            text = re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data), "replace"))
            if kind is Kind.PYTHON:
                return [Part("code", path, text.rstrip(), path)]
            return [Part("markdown" if text_kind == "markdown" else "text", path, text)]
    except ValueError:
        pass
    return _as_file(path, data)


def _as_file(path: str, data: bytes) -> list[Part]:
    return [Part("file", path, hashlib.sha256(data).hexdigest() if data else "")]


def _cell_part(path: str, number: int, cell: SavedCell) -> Part:
    if cell.cell_type == "code":
        return Part("code", path, cell.text.rstrip(), f"{path}, cell {number}", cell=cell)
    return Part("markdown" if cell.cell_type == "markdown" else "text", path, cell.text, cell=cell)


def select(
    parts: list[Part], name: str, starter: list[Part], items: list[str]
) -> list[Part] | None:
    """The cells or the section called `name`, or None if there is none.

    `starter` is the file as it was handed out. `items` has the names of all the answers in this
    file, in order: the questions of a notebook that Otter made are known only by position.
    """
    position = items.index(name) if name in items else 0
    ids = [part.cell.id for part in starter if part.cell and name in _names(part)]
    if named := [
        index
        for index, part in enumerate(parts)
        if name in _names(part) or (part.cell and part.cell.id and part.cell.id in ids)
    ]:
        return _with_added_cells(parts, named, starter, items)
    if name.startswith("answer:") and (
        found := _otter_question(parts, text_above(starter, name, 1), position)
    ):
        return found
    if any(name in _names(part) for part in starter):
        return _between_neighbours(parts, name, starter)
    return _section(parts, name, starter)


def without_otter(text: str) -> str:
    """The text without what Otter's own handout has and ours lacks."""
    return _ADDED_BY_OTTER.sub("", text)


def is_as_given(parts: list[Part], given: list[Part], starter: list[Part]) -> bool:
    """Whether `parts` are the `given` ones, among other unchanged cells of the `starter`."""

    def texts(some: list[Part]) -> list[str]:
        bare = (msgspec.structs.replace(part, text=without_otter(part.text)) for part in some)
        return [text for part in bare if (text := part.layout())]

    stubs = texts(given)
    others = set(texts(starter)) - set(stubs)
    return [text for text in texts(parts) if text not in others] == stubs


def index_of(parts: list[Part], name: str) -> int | None:
    """Where the first cell called `name` is."""
    return next((index for index, part in enumerate(parts) if name in _names(part)), None)


def text_above(parts: list[Part], name: str, most_cells: int = 3) -> str:
    """The Markdown cells straight above the cell called `name`, back to a heading."""
    index = index_of(parts, name) or 0
    texts: list[str] = []
    for part in reversed(parts[max(index - most_cells, 0) : index]):
        if part.kind != "markdown":
            break
        texts.insert(0, part.text)
        if any(_headings([part])):
            break
    return "\n\n".join(texts)


def _names(part: Part) -> list[object]:
    if part.cell is None:
        return []
    grade_id = table(part.cell.metadata.get("nbgrader")).get("grade_id")
    return [name for name in (grade_id, part.cell.id, *part.cell.tags) if name]


def _with_added_cells(
    parts: list[Part], named: list[int], starter: list[Part], items: list[str]
) -> list[Part]:
    """The named cells, plus cells that the student added around them or edited in the question."""
    names = [name for part in starter for name in _names(part)]
    texts = {tuple(part.text.split()) for part in starter} - {()}
    is_edited = [tuple(part.text.split()) not in texts for part in parts]
    is_added = [
        edited and not any(name in names for name in _names(part))
        for part, edited in zip(parts, is_edited, strict=True)
    ]
    chosen = set(named)
    for index in range(1, len(parts)) if starter else ():
        if index - 1 in chosen and is_added[index]:
            chosen.add(index)
    # What is added above the question's first cell belongs to the previous answer.
    first, above = named[0], []
    for index in reversed(range(named[0])) if starter else ():
        part = parts[index]
        if not is_added[index]:
            if part.kind != "markdown" or any(name in items for name in _names(part)):
                break
            first = index
        above += [index] * is_edited[index]
        if first == index and any(_headings([part])):
            break
    chosen.update(index for index in above if index >= first or first == named[0])
    return [parts[index] for index in sorted(chosen)]


def _between_neighbours(parts: list[Part], name: str, starter: list[Part]) -> list[Part] | None:
    """Find a cell that lost its id, as everything between its nearest unchanged neighbours."""
    texts = [part.text.strip() for part in parts]
    given = [part.text.strip() for part in starter]
    own = [index for index, part in enumerate(starter) if name in _names(part)]

    def kept(candidates: list[str]) -> Iterator[int]:
        unique = (text for text in candidates if given.count(text) == texts.count(text) == 1)
        return map(texts.index, unique)

    start = next(kept(given[: own[0]][::-1]), -1) + 1
    stop = next(kept(given[own[-1] + 1 :]), len(parts))
    return parts[start:stop] if start <= stop and stop - start < len(parts) else None


def _otter_question(parts: list[Part], prompt: str, position: int) -> list[Part]:
    """Find a question by its prompt, else by position: Otter also marks export-only questions."""
    starts = [index for index, part in enumerate(parts) if _OTTER_BEGIN in part.text]
    stops = [*(start + 1 for start in starts[1:]), len(parts)]
    spans = [_otter_span(parts[start:stop]) for start, stop in zip(starts, stops, strict=False)]
    wanted = folded(prompt.rpartition(_OTTER_BEGIN)[2][-300:])
    asking = [
        span for span in spans if wanted in folded("".join(part.text[:5000] for part in span))
    ]
    if len(asking) == 1 and wanted:
        return asking[0]
    return spans[position] if position < len(spans) else []


def _otter_span(parts: list[Part]) -> list[Part]:
    ends = (index for index in range(1, len(parts)) if _OTTER_END in parts[index].text)
    stop = next(ends, len(parts))
    found = [_cut(parts[0], parts[0].text.index(_OTTER_BEGIN)), *parts[1:stop]]
    if stop < len(parts):
        found.append(_cut(parts[stop], 0, parts[stop].text.index(_OTTER_END)))
    return found


def _section(parts: list[Part], title: str, starter: list[Part]) -> list[Part] | None:
    headings = list(_headings(parts))
    wanted = folded(title)
    # "Question 1" also finds "Question 1: Why does it overfit?", but not "Question 10".
    prefix = re.compile(
        r"\W*" + r"\W*".join(map(re.escape, re.findall(r"\w+", title))) + r"\b", re.I
    )
    fitting = [one for one in headings if folded(one.title) == wanted]
    fitting = fitting or [one for one in headings if prefix.match(one.title)]
    if not fitting:
        return None
    given = {folded(one.title) for one in _headings(starter)}
    found = []
    for first in fitting:
        # If the handout's headings are known, only they end a section; a student's own do not.
        ends = (
            one
            for one in headings[headings.index(first) + 1 :]
            if one.level <= first.level and (not given or folded(one.title) in given)
        )
        end = next(ends, None)
        last, stop = (end.part, end.start) if end else (len(parts) - 1, None)
        for index in range(first.part, last + 1):
            # The heading stays, since some students answer on its line.
            start = first.start if index == first.part else 0
            found.append(_cut(parts[index], start, stop if index == last else None))
    return found


class _Heading(msgspec.Struct):
    part: int
    start: int
    level: int
    title: str


def _headings(parts: list[Part]) -> Iterator[_Heading]:
    for index, part in enumerate(parts):
        fence = ""
        for found in _FENCE_OR_HEADING.finditer(part.text) if part.kind != "code" else ():
            if found["fence"]:
                fence = (
                    "" if fence and found["fence"].startswith(fence) else fence or found["fence"]
                )
            elif not fence:
                level = len(found["hashes"] or "") or (1 if found["rule"][0] == "=" else 2)
                title = found["title"] or found["underlined"] or ""
                yield _Heading(index, found.start(), level, title)


def _cut(part: Part, start: int, stop: int | None = None) -> Part:
    return msgspec.structs.replace(part, text=part.text[start:stop])

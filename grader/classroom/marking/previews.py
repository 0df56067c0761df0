"""How an answer begins, without the question and whatever else was handed out."""

from collections import Counter
from collections.abc import Iterable, Iterator

from grader.classroom.marking.answers import Answer, State
from grader.classroom.marking.documents import index_of, without_otter
from grader.classroom.marking.finding import answer_parts, is_code, starter_of, stubs_of
from grader.course import Exercise, ManualItem

_LENGTH, _MOST_READ, _SHORTEST_QUESTION = 200, 50_000, 15


def preview_of(exercise: Exercise, item: ManualItem, answer: Answer) -> str:
    if answer.state is not State.WRITTEN:
        return ""
    file, name = answer_parts(item)
    given = (
        stubs_of(exercise)
        if is_code(exercise, file)
        else [part.text for part in starter_of(exercise, file)]
    )
    # In a whole notebook, the answer most likely follows the cell that has the item's name.
    first = index_of(answer.parts, item.name) or 0
    texts = [part.text for part in answer.parts[first:] if part.kind != "file"]
    if added := _beginning(_added(_lines(texts), Counter(_lines(given)))):
        return added
    if first and not name:
        return "(No text is added below the question.)"
    # An answer may consist of the question's own words, such as one of its options.
    return _beginning(_lines(texts[-1:]))


def _lines(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        lines = without_otter(text[:_MOST_READ]).splitlines()
        yield from filter(None, (" ".join(line.split()) for line in lines))


def _added(lines: Iterable[str], given: Counter[str]) -> Iterator[str]:
    """What is not in `given`, including what was typed at the end of a line of prose."""
    questions = [line for line in given if len(line) >= _SHORTEST_QUESTION and line[-1] in "?:.*"]
    for line in lines:
        if given[line]:
            given[line] -= 1
        else:
            asked = max(filter(line.startswith, questions), key=len, default="")
            yield line.removeprefix(asked).strip() or line


def _beginning(lines: Iterable[str]) -> str:
    text = ""
    for line in (line for line in lines if not line.startswith("#")):
        if len(text := f"{text} {line}".strip()) >= _LENGTH:
            break
    return text[:_LENGTH]

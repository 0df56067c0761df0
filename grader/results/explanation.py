"""Takes a failure's message and diff apart, so that the report and the terminal show them alike."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from grader.results.model import CheckResult, Evidence

_COMPARISON = re.compile(r" [=!]= ")
_DIFF_LINE = re.compile(r"[-+? ] |\s*$")
_BARE = re.compile(r"assert |[^`]* != |\S+ is not (?:true|false)")
"""How pytest and unittest begin when they have only values to show."""
_LONGEST_QUOTED = 60


class Message(NamedTuple):
    sentence: str
    """Prose, with code between backticks."""
    verbatim: str
    """What the test runner said. Its spacing matters, and a backtick is only a backtick."""


def message_of(check: CheckResult) -> Message:
    lines = check.message.split("\n")
    if check.evidence and check.evidence.diff:
        # Below the comparison, pytest and unittest give a diff of their own of the same two texts.
        end = next((at for at, line in enumerate(lines, 1) if _COMPARISON.search(line)), len(lines))
        lines[end:] = [line for line in lines[end:] if not _DIFF_LINE.match(line)]
    evidence = check.evidence
    if evidence and evidence.call and not evidence.is_of_program and _BARE.match(lines[0]):
        sentence, lines = _about_call(evidence), _without_call(lines, evidence)
    else:
        sentence = "" if lines[0].startswith("assert ") else lines.pop(0)
    return Message(sentence, "\n".join(lines).strip("\n"))


def headline(check: CheckResult) -> str:
    """The failure in one line."""
    message = message_of(check)
    return (message.sentence or message.verbatim).strip().partition("\n")[0]


def _about_call(evidence: Evidence) -> str:
    given = ", ".join(f"{name} = {value}" for name, value in evidence.inputs)
    call = f"`{evidence.call}`" if _is_quotable(evidence.call) else "the call below"
    call += f" with `{given}`" * _is_quotable(given)
    if _is_quotable(evidence.returned) and _is_quotable(evidence.expected):
        return f"For {call}, your code gives `{evidence.returned}`, not `{evidence.expected}`."
    return f"The check fails after {call}."


def _is_quotable(text: str) -> bool:
    return 0 < len(text) <= _LONGEST_QUOTED and not {"`", "\n"}.intersection(text)


def _without_call(lines: list[str], evidence: Evidence) -> list[str]:
    """Drop pytest's own account of the call, which has the arguments as they were afterwards."""
    name = re.escape(evidence.call.partition("(")[0])
    calls = [line for line in lines if re.match(rf"\s*\+\s+(where|and) .* = {name}\(", line)]
    dropped = calls if len(calls) == 1 or evidence.expected else []
    return [line for line in lines if line not in dropped and f"where {name} = " not in line]


def diff_lines(diff: str) -> Iterator[tuple[str, str]]:
    """Each line after its kind: `legend` for the first, then `removed`, `added` or `same`."""
    legend, *lines = diff.split("\n")
    yield "legend", legend
    for line in lines:
        yield {"-": "removed", "+": "added"}.get(line[:1], "same"), line

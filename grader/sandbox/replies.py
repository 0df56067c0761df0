"""What came of one call, as the trusted side understands it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from grader.sandbox.codec import BadMessage, Message, decode
from grader.sandbox.troubles import Trouble
from grader.values.handles import Handle


@dataclass(slots=True)
class Reply:
    trouble: Trouble | None = None
    value: Any = None
    detail: str = ""
    places: Sequence[tuple[str, int, str]] = ()
    """The student's frames as (module, line, function), innermost last."""
    changed: Sequence[int | str] = ()
    """Positions and keywords of the arguments that the call altered."""
    output: str = ""
    seconds: float = 0.0
    threads_linger: bool = False
    message: Message | None = None
    """The bytes it came from, for a copy of the value that no check has touched."""


def parse(message: Message, resolve: Callable[[Handle], object] = lambda handle: handle) -> Reply:
    return interpret(decode(message, resolve), message)


def interpret(content: object, message: Message) -> Reply:
    match content:
        case ("returned", value, list(changed), str(output), float(seconds), bool(linger)) if all(
            isinstance(key, int | str) for key in changed
        ):
            return Reply(None, value, "", (), changed, output, seconds, linger, message)
        case ("raised", str(kind), str(detail), list(places), str(output), float(seconds)) if (
            kind in list(Trouble) and all(map(is_place, places))
        ):
            return Reply(Trouble(kind), None, detail, places, (), output, seconds, False, message)
    raise BadMessage("not a reply")


def is_place(value: object) -> bool:
    """Whether it is a module's name, a line and some text."""
    return isinstance(value, tuple) and [type(part) for part in value] == [str, int, str]

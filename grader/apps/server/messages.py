"""What the server and a grading process tell each other."""

from pathlib import Path
from typing import NamedTuple

from grader.apps.server.attempts import Outcome
from grader.apps.server.queue import Ticket
from grader.grading.options import Options


class Start(NamedTuple):
    """The server's first message."""

    course: Path
    data: Path
    assignment: str
    options: Options
    processes: int
    scheduler: str | None


class Order(NamedTuple):
    ticket: Ticket
    files: dict[str, str]
    give_up: bool
    """Run nothing, and give a result that says so."""


class Ready(NamedTuple):
    version: str
    points: dict[str, float]
    files_read: list[Path]
    """The course's files outside the exercises' folders that the checks read."""


class Capacity(NamedTuple):
    """How many attempts a cluster can grade at once."""

    threads: int


class Graded(NamedTuple):
    ticket: Ticket
    outcome: Outcome
    record: bytes
    size: int


class Failed(NamedTuple):
    ticket: Ticket
    cause: str


class Broken(NamedTuple):
    """The process can grade nothing, and ends."""

    cause: str


Message = Ready | Capacity | Graded | Failed | Broken

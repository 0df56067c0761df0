"""Spares the judge where the student's worker says just what the reference's did.

Each message from the judge to the worker gets one back: a reply, or a call of something that the
test passed in. The reference's conversation is recorded. If the student's side of it is the same to
the byte, the judge would see what it saw with the reference, and so pass the test again.
"""

from collections.abc import Sequence

from grader.grading.recording import Step
from grader.sandbox import protocol
from grader.sandbox.trusted.program import Exchange, SandboxedProgram
from grader.sandbox.values.message import Message

_ANY_HOME = b"<the worker's home>"


def moved(message: Message, old: bytes, new: bytes) -> Message:
    """The message with one worker's paths in the place of another's."""
    return message._replace(tree=message.tree.replace(old, new))


class Recorder:
    def __init__(self, home: bytes) -> None:
        self._home, self._steps = home, list[Step]()

    def sent(self, message: Message) -> None:
        tree, buffers = moved(message, self._home, _ANY_HOME)
        self._steps.append(Step(tree, list(map(bytes, buffers)), b""))

    def heard(self, message: Message) -> None:
        self._steps[-1].reply = moved(message, self._home, _ANY_HOME).digest()

    def take(self) -> list[Step]:
        steps, self._steps = self._steps, []
        return steps


class _Differs(Exception):
    pass


class Replay:
    """Plays the judge's side of a recorded conversation to a student's worker."""

    def __init__(self, student: SandboxedProgram) -> None:
        self._student, self._is_first = student, True

    def is_alike(self, steps: Sequence[Step], seconds: float, waiting: float) -> bool:
        """Stops at the first message that is not the reference's."""
        self._steps, self._left, self._waiting = iter(steps), seconds, waiting
        self._home = self._student.home()
        try:
            self._send_requests()
        except _Differs:
            return False
        return True

    def _send_requests(self) -> Message | None:
        """Go on until the next step is an answer to a call of the worker's, and give that."""
        for step in self._steps:
            message = moved(Message(step.tree, list(step.buffers)), _ANY_HOME, self._home)
            self._expected = step.reply
            if not protocol.is_request(message):
                return message
            exchange = Exchange(message, call_back=self._answer, is_raw=True)
            exchange.may_wait, exchange.new_check = self._waiting, self._is_first
            self._is_first = False
            reply = self._student.call(exchange, max(self._left, 0.001))
            self._left -= reply.seconds
            self._compare(reply.message)
        return None

    def _answer(self, question: Message) -> Message:
        self._compare(question)
        if (answer := self._send_requests()) is None:
            raise _Differs
        return answer

    def _compare(self, message: Message | None) -> None:
        if not message or moved(message, self._home, _ANY_HOME).digest() != self._expected:
            raise _Differs

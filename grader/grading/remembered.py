"""The program behind the `reference` fixture."""

import hashlib
from typing import Any, Protocol

from msgspec.structs import replace

from grader.errors import GraderError
from grader.grading.recording import Answer, CheckKey, Recording
from grader.runner.check import Check
from grader.sandbox import protocol
from grader.sandbox.protocol import Loaded, Returned
from grader.sandbox.trusted import replies
from grader.sandbox.trusted.program import Exchange, Program
from grader.sandbox.trusted.replies import Reply
from grader.values.handles import Handle

REFERENCE_SECONDS = 600.0
"""CPU time for the reference in one check, or at its top level."""


class Key(Protocol):
    """What this needs of an `AnswerKey`."""

    is_live: bool
    recording: Recording
    unrecordable: set[str]

    def of(self, check: Check) -> CheckKey: ...

    def out_of_date(self) -> GraderError: ...

    def program(self, role: str) -> Program: ...


class RememberedReference:
    """For one run of one check. It asks a worker only what no earlier run has asked."""

    is_local = False
    loaded = Loaded()

    def __init__(self, key: Key, check: Check) -> None:
        self._key, self._check = key, check
        self.worker_state: dict[object, Any] = {}
        self._asked = self._lookups = 0
        self._history = b""
        """A digest of the requests so far, on which the next answer may depend."""
        self._unsent: list[Exchange] = []
        self._is_running = False

    def call(self, exchange: Exchange, seconds: float) -> Reply:
        answers, at = self._key.of(self._check).answers, self._asked
        if not self._key.is_live:
            return self._replay(exchange, answers)
        self._asked += 1
        question = self._history + exchange.message.digest()
        if at < len(answers) and answers[at].question == question and not exchange.passes_function:
            reply = replies.parse(answers[at].message(), exchange.resolve)
            # Its arrays are views, which the check may go on to change.
            self._unsent.append(replace(exchange, message=exchange.message.detached()))
        else:
            reply = self._compute(exchange)
            if at < len(answers) or exchange.passes_function:
                self._key.unrecordable.add(self._check.id)
            if at == len(answers) and reply.message:
                answers.append(Answer.of("", reply.message, question))
        self._history = hashlib.sha256(question).digest()
        return reply

    def _replay(self, exchange: Exchange, answers: list[Answer]) -> Reply:
        if self._key.recording.format == 1 and exchange.is_lookup:
            self._lookups += 1
            function = Handle((1 << 30) + self._lookups, "function")
            return replies.parse(protocol.encode(Returned(function)), exchange.resolve)
        if self._asked >= len(answers):
            raise self._key.out_of_date()
        self._asked += 1
        return replies.parse(answers[self._asked - 1].message(), exchange.resolve)

    def _compute(self, exchange: Exchange) -> Reply:
        program = self._key.program("as reference")
        if not self._is_running:
            program.begin_check()
        for sent in (*self._unsent, exchange):
            sent.new_check, self._is_running = not self._is_running, True
            reply = program.call(sent, REFERENCE_SECONDS)
        self._unsent.clear()
        return reply

    def begin_check(self) -> None:
        """Each run of a check has its own."""

    def run_to(self, checkpoint: str | None) -> Reply:
        return Reply()

    def close(self) -> None:
        """There is nothing to drop."""

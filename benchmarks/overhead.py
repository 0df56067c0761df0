"""Split the cost of one more right submission into the student's own computing and the rest.

    python benchmarks/overhead.py [NAME...]

The submissions are copies of the reference, graded on one core. Needs Linux and CIFAR-10.
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from running import write

from grader.processes import STEADY_TIMING

MORE = 20


def grade(name: str, count: int) -> tuple[float, float, int]:
    """Seconds in all, seconds inside the student's functions, and the number of calls."""
    from grader.classroom.run import Settings, grade_class
    from grader.course import find_course
    from grader.course.model import read_source
    from grader.sandbox import replies
    from grader.sandbox.programs import Request, SandboxedProgram

    course, messages, call = find_course(), [], SandboxedProgram.call

    def kept(program: SandboxedProgram, request: Request, seconds: float) -> replies.Reply:
        reply = call(program, request, seconds)
        messages.append(reply.message)
        return reply

    exercise = course.exercises[name]
    with tempfile.TemporaryDirectory() as root, mock.patch.object(SandboxedProgram, "call", kept):
        for number in range(count):
            source = f"{read_source(exercise.reference)}\nNUMBER = {number}\n"
            write(Path(root, "class", f"s{number}", f"{name}.py"), source)
        started = time.perf_counter()
        grade_class(course, [exercise], Path(root, "class"), Path(root, "out"), Settings(jobs=1))
        total = time.perf_counter() - started
    # A reply as sent holds the worker's own reading, which leaves out decoding and encoding.
    return total, sum(replies.parse(message).seconds for message in messages), len(messages)


def main() -> None:
    # Before NumPy loads, as the command does it.
    os.environ.update(STEADY_TIMING)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
    with_images = ["knn", "logistic_regression", "neural_network", "pca", "cifar_challenge"]
    for name in sys.argv[1:] or with_images:
        _, one, many = (grade(name, count) for count in (1, 1, 1 + MORE))
        total, own, calls = ((late - early) / MORE for early, late in zip(one, many, strict=True))
        print(
            f"{name:<22}{calls:5.0f} calls{own * 1000:8.0f} ms own"
            f"{(total - own) * 1000:6.0f} ms ours{1 - own / total:6.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main()

"""Time `pull`, `push` and `export` on a class in the tests' Canvas and Moodle servers.

    python benchmarks/lms.py [CASE...] [--students 1000] [--latency 0.02]

Each answer of a server waits for `--latency` seconds, as over a network.
"""

import argparse
import contextlib
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from assignment import script, submission
from peers import write_course
from running import write
from timing import run

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from mock_canvas import Canvas, Storage
from mock_moodle import Moodle


class Distant:
    latency = 0.0

    def answer(self, request):
        time.sleep(self.latency)
        return super().answer(request)


class DistantCanvas(Distant, Canvas):
    def page(self, request, items, size=100):
        return super().page(request, items, size)


class DistantMoodle(Distant, Moodle):
    pass


@contextlib.contextmanager
def canvas(root, users):
    """Gives the server, and the exports to time."""
    with Storage() as storage, DistantCanvas(storage) as server:
        for user in users:
            server.enrol(user)
            files = [("knn.py", script(submission(user)).encode())]
            server.hand_in(user, "2026-03-02T10:00:00Z", files)
        rows = "".join(f"Student {user},{user},s{user},A,\n" for user in users)
        write(root / "gradebook.txt", f"Student,ID,SIS Login ID,Section,Lab (34)\n{rows}")
        yield server, ["canvas --template gradebook.txt", "junit", "pytest-json"]


@contextlib.contextmanager
def moodle(root, users, workflow=False):
    with DistantMoodle() as server:
        server.settings["markingworkflow"] = int(workflow)
        server.participants = [{"id": user, "fullname": f"Student {user}"} for user in users]
        server.attempts.clear()
        for user in users:
            server.hand_in(user, {"knn.py": script(submission(user))})
        yield server, []


CASES = {"canvas": canvas, "moodle": moodle, "moodle-workflow": partial(moodle, workflow=True)}


def measure(root: Path, case: str, students: int) -> None:
    write_course(root)
    platform = case.partition("-")[0]
    pull, push = f"pull {platform} --out class", f"push {platform} --results results --yes"
    with CASES[case](root, range(1, students + 1)) as (server, exports):
        os.environ.update(server.env)
        for label, command in (
            (f"{case}: pull {students}", pull),
            ("  pull, nothing new", pull),
            ("  grade", "grade class --out results"),
            ("  push", push),
            ("  push, nothing new", push),
            *((f"  export {one.split()[0]}", f"export {one} --out export") for one in exports),
        ):
            run(label, *command.split(), cwd=root, each=students)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--students", type=int, default=1000)
    parser.add_argument("--latency", type=float, default=0.02)
    options = parser.parse_args()
    Distant.latency = options.latency
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), case, options.students)


if __name__ == "__main__":
    main()

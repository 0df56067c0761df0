"""Time `pull`, `grade`, `push` and `export` on a class in a loopback Canvas.

    python benchmarks/lms.py [--students 1000] [--latency 0.02] [--grader PATH]

Each answer of the server waits for `--latency` seconds, as over a network.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import commands
from assignment import script, submission
from peers import write_course
from running import write

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from mock_canvas import Canvas, Storage


class DistantCanvas(Canvas):
    latency = 0.0

    def answer(self, request):
        time.sleep(self.latency)
        return super().answer(request)

    def page(self, request, items, size=100):
        return super().page(request, items, size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=1000)
    parser.add_argument("--latency", type=float, default=0.02)
    parser.add_argument("--grader", default=commands.GRADER, help="Another version, to compare.")
    options = parser.parse_args()
    commands.GRADER, DistantCanvas.latency = options.grader, options.latency
    with (
        tempfile.TemporaryDirectory() as folder,
        Storage() as storage,
        DistantCanvas(storage) as canvas,
    ):
        root, users = Path(folder), range(1, options.students + 1)
        write_course(root)
        (exercise,) = (path.name for path in root.glob("exercises/*/"))
        for user in users:
            canvas.enrol(user)
            canvas.hand_in(
                user,
                "2026-03-02T10:00:00Z",
                [(f"{exercise}.py", script(submission(user)).encode())],
            )
        rows = "".join(f"Student {user},{user},s{user},A,\n" for user in users)
        write(root / "gradebook.txt", f"Student,ID,SIS Login ID,Section,Lab (34)\n{rows}")
        os.environ.update(canvas.env)
        for label, command in (
            ("pull", "pull canvas --out class"),
            ("pull, nothing new", "pull canvas --out class"),
            ("grade", "grade class --out results"),
            ("push", "push canvas --results results --yes"),
            ("push, nothing new", "push canvas --results results --yes"),
            ("export canvas", "export canvas --template gradebook.txt --out import.csv"),
            ("export junit", "export junit --out junit.xml"),
            ("export pytest-json", "export pytest-json --out report.json"),
        ):
            commands.run(label, *command.split(), cwd=root, each=options.students)


if __name__ == "__main__":
    main()

"""Time `pull moodle` and `push moodle` on a class in the tests' loopback Moodle.

    python benchmarks/moodle.py [--students 1000] [--latency 0.02] [--workflow]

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

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from mock_moodle import Moodle


class DistantMoodle(Moodle):
    latency = 0.0

    def answer(self, request):
        time.sleep(self.latency)
        return super().answer(request)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=1000)
    parser.add_argument("--latency", type=float, default=0.02)
    parser.add_argument("--workflow", action="store_true", help="With a marking workflow.")
    options = parser.parse_args()
    DistantMoodle.latency = options.latency
    with tempfile.TemporaryDirectory() as folder, DistantMoodle() as moodle:
        root, users = Path(folder), range(1, options.students + 1)
        write_course(root)
        (exercise,) = (path.name for path in root.glob("exercises/*/"))
        moodle.settings["markingworkflow"] = int(options.workflow)
        moodle.participants = [{"id": user, "fullname": f"Student {user}"} for user in users]
        moodle.attempts.clear()
        for user in users:
            moodle.hand_in(user, {f"{exercise}.py": script(submission(user))})
        os.environ.update(moodle.env)
        for label, command in (
            ("pull", "pull moodle --out class"),
            ("pull, nothing new", "pull moodle --out class"),
            ("grade", "grade class --out results"),
            ("push", "push moodle --results results --yes"),
            ("push, nothing new", "push moodle --results results --yes"),
        ):
            commands.run(label, *command.split(), cwd=root, each=options.students)


if __name__ == "__main__":
    main()

"""Time one Gradescope run from a cold start, on one core and on all.

    python benchmarks/hosted.py [--assignment NAME] [GRADER ...]

The submission is the reference of the built-in course. Give several `grader` programs to compare
versions in one run. Needs Linux and the course's data.
"""

import argparse
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from running import adopt_orphans, timed, wait_for_orphans

REPEATS = 3


def unpack(grader: Path, root: Path, selection: list[str]) -> None:
    package = root / "autograder.zip"
    command = [grader, "package", "gradescope", "--out", package, *selection]
    subprocess.run(command, cwd=root, check=True, stdout=subprocess.DEVNULL)
    wait_for_orphans()
    shutil.unpack_archive(package, root / "source")
    for folder in ("submission", "numgrade"):
        (root / folder).mkdir()
    (root / "numgrade/venv").symlink_to(grader.parents[1])
    for folder in root.glob("source/course/solutions/*/"):
        if (reference := folder / f"{folder.name}.py").is_file():
            shutil.copy(reference, root / "submission")


def grade(root: Path, cores: set[int]) -> None:
    subprocess.run(
        ["bash", root / "source/run_autograder"],
        env=os.environ | {"AUTOGRADER_ROOT": str(root)},
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        stdout=subprocess.DEVNULL,
        check=True,
    )
    wait_for_orphans()
    tests = json.loads((root / "results/results.json").read_bytes())["tests"]
    if any(test["status"] != "passed" for test in tests):
        sys.exit(f"The reference did not pass in {root}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graders", nargs="*", type=Path)
    parser.add_argument("--assignment")
    options = parser.parse_args()
    selection = ["--assignment", options.assignment] if options.assignment else []
    adopt_orphans()
    every = os.sched_getaffinity(0)
    for grader in options.graders or [Path(sys.executable).with_name("grader")]:
        with tempfile.TemporaryDirectory() as folder:
            unpack(grader.absolute(), Path(folder), selection)
            for cores in ({min(every)}, every):
                best = min(
                    timed(functools.partial(grade, Path(folder), cores)) for _ in range(REPEATS)
                )
                print(f"{grader}, {len(cores)} cores: {best.wall:.2f} s, {best.cpu:.2f} s of CPU")


if __name__ == "__main__":
    main()

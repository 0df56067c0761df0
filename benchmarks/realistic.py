"""Real work: a class with mistakes, and one student from a cold start.

    python benchmarks/realistic.py [CASE...] [--beside OTHER_GRADER] [--profile] [--cores 1]

Each case is timed with an empty cache, and again with the answers that it stored. `--beside` times
another installation's `grader` on the same files. `--profile` also prints where the time goes.
Needs Linux and CIFAR-10.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from assignment import script, submission
from peers import write_course
from running import Cost, adopt_orphans, children_cpu, wait_for_orphans, write

from grader.course import find_course, read_source
from grader.course.mistakes import read_variants


def write_neighbours(root: Path, *, slow: bool = False) -> list[str]:
    """120 students, with a known mistake in 45% of the files. With `slow`, the right answers are
    not only the reference, but also those with plain loops and the like."""
    rng = random.Random(0)
    for exercise in find_course().select(assignment="neighbours"):
        wrong = [variant.source for variant in read_variants(exercise)]
        others = exercise.right_answers if slow else ()
        right = [read_source(path) for path in (exercise.reference, *others)]
        for number in range(120):
            source = rng.choice(wrong if rng.random() < 0.45 else right)
            write(root / f"class/s{number}/{exercise.name}.py", f"{source}\n# {number}\n")
    return ["--assignment", "neighbours"]


def write_cold_student(root: Path) -> list[str]:
    """A known mistake in each exercise but the challenge."""
    rng = random.Random(0)
    for exercise in find_course().select():
        wrong = [each.source for each in read_variants(exercise) if not each.mistake.loops]
        is_right = exercise.name == "cifar_challenge"
        source = read_source(exercise.reference) if is_right else rng.choice(wrong)
        write(root / f"class/s/{exercise.name}.py", source)
    return []


def write_small_checks(root: Path, size: int) -> list[str]:
    write_course(root / "course")
    for number in range(size):
        write(root / f"class/s{number}/knn.py", script(submission(number)))
    return ["--course", "course"]


CASES = {
    "neighbours": write_neighbours,
    "slow": lambda root: write_neighbours(root, slow=True),
    "student": write_cold_student,
    "30": lambda root: write_small_checks(root, 30),
    "300": lambda root: write_small_checks(root, 300),
}


def grade(command: list[str], root: Path, cache: str) -> Cost:
    shutil.rmtree(root / "out", ignore_errors=True)
    environment = {**os.environ, "XDG_CACHE_HOME": str(root / cache)}
    wall, cpu = time.perf_counter(), children_cpu()
    subprocess.run(command, cwd=root, env=environment, stdout=subprocess.DEVNULL, check=False)
    wall = time.perf_counter() - wall
    wait_for_orphans()
    return Cost(wall, children_cpu() - cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--profile", action="store_true")
    parser.add_argument("--cores", type=int, default=1)
    options = parser.parse_args()
    adopt_orphans()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    timers = Path(__file__).absolute().with_name("timers.py")
    ours = [sys.executable, *([str(timers)] if options.profile else ["-m", "grader"])]
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder)
            arguments = ["grade", "class", "--out", "out", *CASES[case](root)]
            runs = {"empty cache": (ours, "cache"), "again": (ours, "cache")}
            if options.beside:
                other = [str(options.beside.absolute())]
                runs["beside"] = (other, "other")
            for label, (command, cache) in runs.items():
                cost = grade([*command, *arguments], root, cache)
                size = sum(p.stat().st_size for p in (root / "out").rglob("*") if p.is_file())
                print(
                    f"{case:<12}{label:<22}{cost.wall:7.2f} s"
                    f"{cost.cpu:7.2f} s CPU{size / 1e6:7.1f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main()

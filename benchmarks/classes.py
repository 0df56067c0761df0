"""How a results folder grows with the class: disk space, time and memory.

    python benchmarks/classes.py [--sizes 1000 10000]

Needs Linux and CIFAR-10.
"""

import argparse
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from assignment import script, submission
from peers import write_course
from realistic import write_neighbours
from running import write
from timing import run

from grader.classroom.reapplying import reapply
from grader.course import load_course
from grader.platforms.common.knowledge import LMS_KNOWLEDGE
from grader.results.folder import ResultsFolder

TERM_LENGTH = 10
RUNAWAYS = ("pass", "print('x' * 1000)", "kept.append(np.ones(10**7))")
"""Bodies of an endless loop: it spins, prints or allocates."""


def disk_space(root: Path) -> None:
    run("grade 120", "grade", "class", "--out", "out", *write_neighbours(root), cwd=root)
    sizes = Counter[str]()
    for path in filter(Path.is_file, (root / "out").rglob("*")):
        top, *rest = path.relative_to(root / "out").parts
        sizes[path.name if top == "students" else rest[0] if rest else top] += path.stat().st_size
    for name, size in [("all", sizes.total()), *sizes.most_common(5)]:
        print(f"  {name:<14}{size / 1e6:6.1f} MB")


def growth(root: Path, size: int) -> None:
    """The 20-check assignment. Of every 1,000 students, three never return from one function."""
    write_course(root / "course")
    for number in range(size):
        functions = dict(submission(number))
        if (kind := number % 1000) < len(RUNAWAYS):
            functions["accuracy"] = (
                f"def accuracy(y_true, y_pred):\n    kept = []\n    while True: {RUNAWAYS[kind]}"
            )
        write(root / f"class/s{number}/knn.py", script(functions))
    grade = ("grade", "class", "--course", "course", "--out", "out")
    run(f"grade {size}", *grade, cwd=root)
    run("  again, unchanged", *grade, cwd=root)
    course, folder = load_course(root / "course"), ResultsFolder(root / "out")
    reapply(course, folder, LMS_KNOWLEDGE)
    write(root / "course/overrides.csv", "student,exercise,score,reason\ns1,knn,1,Appeal\n")
    started = time.process_time()
    reapply(course, folder, LMS_KNOWLEDGE)
    print(f"{'  apply one override':<54}{time.process_time() - started:8.2f} s CPU")
    # The course lists no assignments, so each copy of the folder is one.
    weeks = [f"week{week}" for week in range(TERM_LENGTH)]
    for week in weeks:
        subprocess.run(["cp", "-al", "out", week], cwd=root, check=True)
    write(root / "course/course.toml", 'title = ""\ndrop_lowest = 2\nslip_days = 5\n')
    run(f"  gradebook of {TERM_LENGTH} assignments", "gradebook", *weeks, cwd=root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000])
    with tempfile.TemporaryDirectory() as root:
        sizes = parser.parse_args().sizes
        disk_space(Path(root, "neighbours"))
        for size in sizes:
            growth(Path(root, str(size)), size)


if __name__ == "__main__":
    main()

"""Time each command, on small and large classes.

    python benchmarks/commands.py [--large 1000]

Needs Linux and CIFAR-10.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
import zipfile
from pathlib import Path

from running import write
from timing import GRADER, run

from grader.course import find_course, read_source
from grader.course.mistakes import read_variants

COURSE = find_course()


def write_class(folder: Path, size: int, kind: str, name: str = "linear_regression") -> None:
    exercise = COURSE.exercises[name]
    wrong = [item.source for item in read_variants(exercise) if not item.mistake.loops]
    for number in range(size):
        source = (
            wrong[number % len(wrong)] if kind == "failing" else read_source(exercise.reference)
        )
        source += f"\n\ndef helper_{number}():\n    return {number}\n"
        if kind == "notebook":
            cells = [{"cell_type": "code", "source": part} for part in source.split("\n\n\n")]
            write(folder / f"s{number}" / "work.ipynb", json.dumps({"nbformat": 4, "cells": cells}))
        elif kind == "zipped":
            folder.mkdir(exist_ok=True)
            with zipfile.ZipFile(folder / f"s{number}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(f"work/{name}.py", source)
        else:
            write(folder / f"s{number}" / f"{name}.py", source)


def watch(handout: Path, name: str) -> None:
    file, source = (
        handout / f"exercises/{name}/{name}.py",
        read_source(COURSE.exercises[name].reference),
    )
    waits = []
    with subprocess.Popen(
        [GRADER, "check", name, "--watch"], cwd=handout, stdout=subprocess.PIPE
    ) as process:
        for number in range(12):
            started = time.perf_counter()
            lines = iter(process.stdout)
            next(line for line in lines if line.startswith(b"Next:"))
            waits.append(time.perf_counter() - started)
            next(line for line in lines if line.startswith(b"Watching"))
            time.sleep(0.3)
            write(file, f"{source}\nSAVED = {number}\n")
        process.send_signal(2)
    print(f"{f'check --watch {name}, save to verdict':<44}{statistics.median(waits[2:]):8.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=1000)
    options = parser.parse_args()
    large, one = options.large, ("--exercise", "linear_regression")
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        run("--help", "--help", cwd=root, repeats=11)
        run("demo", "demo", cwd=root)
        run("release, all exercises", "release", "--out", "handout", cwd=root)
        for name, exercise in COURSE.exercises.items():
            for folder in ("reference/s0", f"handout/exercises/{name}"):
                write(root / folder / f"{name}.py", read_source(exercise.reference))
        for name in ("linear_regression", "knn"):
            run(f"check {name}", "check", name, cwd=root / "handout", repeats=5)
            watch(root / "handout", name)
        run("release again", "release", "--out", "next", cwd=root)
        run("hint, in all exercises", "hint", cwd=root / "next", repeats=3)
        run("hint knn.knn_regress", "hint", "knn.knn_regress", cwd=root / "next", repeats=3)
        run("update, all exercises", "update", "../next", cwd=root / "handout")
        run("grade the reference, all exercises", "grade", "reference", "--out", "all", cwd=root)
        run("validate linear_regression", "validate", *one, cwd=root)
        for size, kinds in ((10, ["right"]), (large, ["right", "failing", "notebook", "zipped"])):
            for kind in kinds:
                write_class(root / (folder := f"{kind}{size}"), size, kind)
                run(
                    f"grade {size} {kind}",
                    "grade",
                    folder,
                    "--out",
                    f"out-{folder}",
                    *one,
                    cwd=root,
                    each=size,
                )
            folder = f"right{size}"
            run(
                f"grade {size} unchanged, with the dashboard",
                "grade",
                folder,
                "--out",
                f"out-{folder}",
                *one,
                cwd=root,
                repeats=3,
            )
            run(f"similarity of {size}", "similarity", folder, "--out", "similar", *one, cwd=root)
            run(
                f"export junit of {size}",
                "export",
                "junit",
                "--results",
                f"out-{folder}",
                "--out",
                "junit.xml",
                cwd=root,
            )


if __name__ == "__main__":
    main()

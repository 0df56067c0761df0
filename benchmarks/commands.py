"""Time each command, on small and large classes.

    python benchmarks/commands.py [--large 1000] [--huge 10000]

Needs Linux and CIFAR-10. Peak memory is that of the largest process.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from assignment import script, submission
from peers import write_course
from running import adopt_orphans, children_cpu, wait_for_orphans, write

from grader.course import find_course, read_source
from grader.course.mistakes import read_variants

GRADER = str(Path(sys.executable).with_name("grader"))
COURSE = find_course()


def run(label: str, *arguments: object, cwd: Path, each: int = 1, repeats: int = 1) -> None:
    """Print a command's wall time, the CPU time of all its processes, and the largest's memory."""
    adopt_orphans()
    walls, cpu = [], children_cpu()
    for _ in range(repeats):
        started = time.perf_counter()
        process = subprocess.Popen(
            [GRADER, *map(str, arguments)], cwd=cwd, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        walls.append(time.perf_counter() - started)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"{label}: exit status {process.returncode}")
        wait_for_orphans()
    wall, cpu = statistics.median(walls), (children_cpu() - cpu) / repeats
    share = f"{wall / each * 1000:8.1f} ms each" if each > 1 else ""
    memory = usage.ru_maxrss >> 10
    print(f"{label:<44}{wall:8.2f} s{cpu:8.2f} s CPU{memory:6} MB{share}", flush=True)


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
    parser.add_argument("--huge", type=int, default=10_000)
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
        write_course(root / "course")
        for size in (large, options.huge):
            for number in range(size):
                write(root / f"class{size}/s{number}/knn.py", script(submission(number)))
            arguments = ("grade", f"class{size}", "--course", "course", "--out", f"out{size}")
            run(f"grade {size} of the 20-check assignment", *arguments, cwd=root, each=size)


if __name__ == "__main__":
    main()

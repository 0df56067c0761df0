"""Time numgrade beside nbgrader and Otter on the same source notebook and the same class.

    python benchmarks/imported.py VENVS

Each tool releases its own source notebook, the class fills in that handout, and then the tool and
numgrade, which imports the source, both grade those files. One core, start-up included, rounds
interleaved, medians shown. Each peer's environment is made under VENVS on first use. Needs Linux.
"""

import argparse
import csv
import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from assignment import CHECKS, HEADER, SOLUTION, submission
from compare import PEERS, peer_environment
from peers import Nbgrader, Otter
from running import BenchError, Venv, require_full_marks, timed, write

COMPUTING = "\nwork = sum(i * i for i in range({steps}))"


def with_mistake(notebook: Path) -> None:
    """Break `pairwise_l2`, which a later answer calls."""
    text = notebook.read_text(encoding="utf-8")
    write(notebook, text.replace("np.sqrt((diff**2).sum(axis=2))", "np.abs(diff).max(axis=2)"))


def with_computing(notebook: Path, steps: int) -> None:
    """Add work at top level to the first answer, as training a model would be."""
    document = json.loads(notebook.read_text(encoding="utf-8"))
    first = next(cell for cell in document["cells"] if "def " in "".join(cell["source"]))
    first["source"] = "".join(first["source"]) + COMPUTING.format(steps=steps)
    write(notebook, json.dumps(document))


class NbgraderCourse:
    def __init__(self, venv: Venv, root: Path, count: int, steps: int) -> None:
        self.peer = Nbgrader(venv, root, count)
        self.source, self.submissions = root / "source/knn/knn.ipynb", root / "submitted"
        for notebook in (self.source, *self.submissions.rglob("*.ipynb")):
            with_computing(notebook, steps)

    def grade(self) -> list[float]:
        self.peer.venv.run(self.peer.root, "nbgrader", "autograde", "knn", "--force")
        return list(self.peer.scores().values())


class OtterCourse:
    def __init__(self, venv: Venv, root: Path, count: int, steps: int) -> None:
        self.venv, self.root, self.submissions = venv, root, root / "submitted"
        self.source = write(root / "source/knn.ipynb", self.source_notebook())
        with_computing(self.source, steps)
        venv.run(root, "otter", "assign", "--no-run-tests", "source/knn.ipynb", "dist")
        shutil.copy(next(root.glob("dist/autograder/*.zip")), root / "autograder.zip")
        self.files = [self.submit(number, steps) for number in range(count)]

    @staticmethod
    def source_notebook() -> str:
        cells = [
            ("raw", "# ASSIGNMENT CONFIG\ngenerate: true\nexport_cell: false"),
            ("code", HEADER),
        ]
        for name, code in SOLUTION.items():
            signature, body = code.split("\n", 1)
            tests = ["# HIDDEN\n" * c.hidden + c.body() for c in CHECKS if c.function == name]
            cells += [
                ("raw", f"# BEGIN QUESTION\nname: {name}\npoints: {len(tests)}"),
                ("raw", "# BEGIN SOLUTION"),
                ("code", f"{signature}\n    # BEGIN SOLUTION\n{body}\n    # END SOLUTION"),
                ("raw", "# END SOLUTION"),
                ("raw", "# BEGIN TESTS"),
                *(("code", test) for test in tests),
                ("raw", "# END TESTS"),
                ("raw", "# END QUESTION"),
            ]
        stored = [
            {"cell_type": kind, "id": f"c{number}", "metadata": {}, "source": text}
            | ({"outputs": [], "execution_count": None} if kind == "code" else {})
            for number, (kind, text) in enumerate(cells)
        ]
        return json.dumps(json.loads(Nbgrader.source_notebook()) | {"cells": stored})

    def submit(self, number: int, steps: int) -> str:
        notebook = json.loads((self.root / "dist/student/knn.ipynb").read_text(encoding="utf-8"))
        for name, code in submission(number).items():
            for cell in notebook["cells"]:
                if "".join(cell["source"]).startswith(f"def {name}("):
                    cell["source"] = code
        path = write(self.submissions / f"s{number:03}/knn.ipynb", json.dumps(notebook))
        with_computing(path, steps)
        return str(path)

    def grade(self) -> list[float]:
        out = self.venv.run(self.root, "python", "-c", Otter.DRIVER, *self.files)
        return json.loads(out.splitlines()[-1])


class Imported:
    def __init__(self, venv: Venv, root: Path, old: NbgraderCourse | OtterCourse) -> None:
        self.venv, self.root, self.submissions = venv, root, old.submissions
        venv.run(root.parent, "grader", "init", root.name, "--empty")
        venv.run(root, "grader", "import", str(old.source))

    def grade(self) -> list[float]:
        for kept in (self.root / "out", self.venv.home / ".cache" / "numgrade"):
            shutil.rmtree(kept, ignore_errors=True)
        self.venv.run(self.root, "grader", "grade", str(self.submissions), "--out=out", "--jobs=1")
        with open(self.root / "out" / "grades.csv", encoding="utf-8-sig") as grades:
            return [float(row["score"]) for row in csv.DictReader(grades)]


def seconds_for(course: NbgraderCourse | OtterCourse | Imported, *, is_wrong: bool) -> float:
    scores: list[float] = []
    cost = timed(lambda: scores.extend(course.grade()))
    if not is_wrong:
        require_full_marks(type(course).__name__, scores, len([*course.submissions.iterdir()]))
    elif not all(0 < score < len(CHECKS) for score in scores):
        raise BenchError(f"{type(course).__name__}: wanted partial scores, got {scores}")
    return cost.wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("venvs", type=Path)
    parser.add_argument("--submissions", type=int, default=40)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=0, help="of a loop that each notebook runs")
    parser.add_argument("--wrong", action="store_true", help="give each notebook a mistake")
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
    for name, kind in (("nbgrader", NbgraderCourse), ("otter", OtterCourse)):
        with tempfile.TemporaryDirectory() as temporary:
            root = Path(temporary)
            venv = Venv(peer_environment(options.venvs / name, PEERS[name][1]), root / "home")
            old = kind(venv, root / name, options.submissions, options.steps)
            ours = Imported(Venv(Path(sys.prefix), root / "home"), root / "course", old)
            for notebook in old.submissions.rglob("*.ipynb") if options.wrong else ():
                with_mistake(notebook)
            rounds = [
                [seconds_for(each, is_wrong=options.wrong) for each in (old, ours)]
                for _ in range(options.rounds)
            ]
        theirs, mine = (
            statistics.median(times) / options.submissions for times in zip(*rounds, strict=True)
        )
        times = f"{theirs * 1000:>7.0f} ms, numgrade {mine * 1000:>6.0f} ms a student"
        print(f"{name:<9}{times}: {theirs / mine:.1f} ×")


if __name__ == "__main__":
    main()

"""Time each command on imported notebooks: short and long, with PyTorch, and with much data.

    python benchmarks/notebooks.py [CASE...] [--students 10] [--keep FOLDER]

The first line of a case is plain Python on the solution and its tests, which is the least that
grading one student can cost. `--keep` leaves the files there, for a profiler. Needs Linux.
"""

import argparse
import os
import secrets
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from running import timed, write
from timing import run

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from source_notebooks import answer, code, graded, notebook, text


def question(name, signature, body, public, hidden):
    solution = "".join(
        f"    {line}\n" for line in ("### BEGIN SOLUTION", *body, "### END SOLUTION")
    )
    return [
        text(f"## Question {name}\n" + "Some words about the task. " * 20),
        answer(name, f"def {name}({signature}):\n{solution}"),
        graded(f"test_{name}", public, hidden),
    ]


def functions(folder, count):
    cells = [code("import numpy as np")]
    for n in range(count):
        tests = (f"assert np.allclose(f{n}(np.ones({size})), {size + n})" for size in (3, 50))
        cells += question(f"f{n}", "x", [f"return x.sum() + {n}"], *tests)
    return cells


def table(folder, rows):
    values = np.random.default_rng(0).integers(10**8, 10**9, (rows, 10))
    np.savetxt(folder / "table.csv", values, "%d", ",", header=",".join("abcdefghij"), comments="")
    return [
        code("import pandas as pd\nframe = pd.read_csv('table.csv')"),
        *question(
            "centred",
            "frame",
            ["return frame - frame.mean()"],
            "assert centred(frame).shape == frame.shape",
            "assert centred(frame).mean().abs().max() < 1e-3",
        ),
    ]


def reviews(folder, rows):
    """Each test makes 500 calls after it has read a table."""
    write(folder / "reviews.csv", "text,stars\n" + "".join(f"Fine {n},3\n" for n in range(rows)))
    test = "assert all(clean(text) == text.lower() for text in frame.text[{}])"
    return [
        code("import pandas as pd\nframe = pd.read_csv('reviews.csv')"),
        *question("clean", "text", ["return text.lower()"], *map(test.format, (":500", "-500:"))),
    ]


def texts(folder, count):
    for n in range(count):
        write(folder / f"texts/{n % 10}/{n}.txt", f"review {n} " * 100)
    return [
        code("import glob\npaths = glob.glob('texts/*/*.txt')"),
        *question(
            "words",
            "paths",
            ["return sum(len(open(path).read().split()) for path in paths)"],
            "assert words(paths[:2]) == 400",
            f"assert words(paths) == {200 * count}",
        ),
    ]


def network(folder, images):
    layers = "nn.Conv2d(1, 16, 3), nn.ReLU(), nn.Flatten(), nn.Linear(16 * 26 * 26, 2)"
    step = "sgd.zero_grad(); nn.functional.cross_entropy(model(a), b).backward(); sgd.step()"
    return [
        code(
            "import torch\nfrom torch import nn\ntorch.manual_seed(0)\n"
            f"y = torch.randint(2, ({images},))\n"
            f"x = torch.randn({images}, 1, 28, 28) + y.view(-1, 1, 1, 1) - 0.5"
        ),
        *question(
            "build",
            "",
            [f"return nn.Sequential({layers})"],
            "assert build()(x[:5]).shape == (5, 2)",
            "assert sum(p.numel() for p in build().parameters()) == 21794",
        ),
        *question(
            "train",
            "model, x, y",
            [
                "sgd = torch.optim.SGD(model.parameters(), lr=0.001)",
                f"for a, b in zip(x.split(20), y.split(20)): {step}",
            ],
            "model = build()\ntrain(model, x, y)",
            "assert (model(x).argmax(1) == y).float().mean() > 0.9",
        ),
    ]


CASES = {
    "10-questions": partial(functions, count=10),
    "300-questions": partial(functions, count=300),
    "csv-1mb": partial(table, rows=10**4),
    "csv-100mb": partial(table, rows=10**6),
    "1000-rows": partial(reviews, rows=1000),
    "200000-rows": partial(reviews, rows=200_000),
    "100-files": partial(texts, count=100),
    "10000-files": partial(texts, count=10_000),
    "torch-200-images": partial(network, images=200),
    "torch-10000-images": partial(network, images=10_000),
}


def measure(root: Path, case: str, students: int) -> None:
    (source := root / "source").mkdir(parents=True)
    cells = CASES[case](source)
    write(source / "lab.ipynb", notebook(cells))
    script = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "code")
    plain = timed(lambda: subprocess.run([sys.executable, "-c", script], cwd=source, check=True))
    print(f"{case + ', in plain Python':<44}{plain.wall:8.2f} s{plain.cpu:8.2f} s CPU")
    for n in range(students):
        write(root / f"class/s{n}/lab.ipynb", notebook(cells, code(f"student = {n}")))
    course, handout = root / "course", root / "handout"
    write(course / "course.toml", 'title = "Benchmark"\n')
    write(course / "solutions/seed.txt", secrets.token_hex())
    os.environ["XDG_CACHE_HOME"] = str(root / "cache")
    run("  import", "import", source / "lab.ipynb", cwd=course)
    run("  validate", "validate", cwd=course)
    run(f"  grade {students}", "grade", "../class", "--out", "../out", cwd=course, each=students)
    run("  grade, unchanged", "grade", "../class", "--out", "../out", cwd=course)
    run("  release", "release", "--out", handout, cwd=course)
    subprocess.run(["cp", "-r", handout, root / "next"], check=True)
    run("  hint, on a blank notebook", "hint", cwd=handout)
    write(handout / "exercises/lab/lab.ipynb", notebook(cells))
    run("  check", "check", "lab", cwd=handout)
    run("  update", "update", "../next", cwd=handout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--students", type=int, default=10)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(options.keep or folder, case).absolute(), case, options.students)


if __name__ == "__main__":
    main()

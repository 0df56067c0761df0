"""How many of real beginners' wrong programs get a hint, on exercises with no known mistakes.

python benchmarks/beginners.py DATA [--checks] [--questions 1,2] [--out DIR]

DATA is the unpacked data.zip of github.com/githubhuyang/refactory (Hu and others, ASE 2019).
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from grader.files import write_whole


def write_course(question: Path, root: Path, *, checks: bool, every: int) -> None:
    """One test for each of the question's inputs."""
    shared = question / "code/global.py"
    given = shared.read_text(encoding="utf-8") if shared.exists() else ""
    tests = [given, "" if checks else "import hw as student"]
    for path in sorted(question.glob("ans/input_*.txt")):
        call = path.read_text(encoding="utf-8").strip()
        expected = path.with_name(path.name.replace("input", "output")).read_text("utf-8").strip()
        tests.append(
            f"def test_{path.stem}({'student' * checks}):\n    assert student.{call} == "
            f"{expected}\n"
        )
    write_whole(root / "exercises/hw/test_public.py", "\n".join(tests))
    settings = 'title = "Beginners"\npackages = []\nseconds = 0.2\nmay_change_arguments = true\n'
    write_whole(root / "exercises/hw/exercise.toml", settings)
    write_whole(
        root / "solutions/hw/hw.py", (question / "code/reference/reference.py").read_bytes()
    )
    write_whole(root / "solutions/seed.txt", "a seed for the benchmark")
    write_whole(root / "course.toml", 'title = "Benchmark"\n')
    for path in sorted(question.glob("code/wrong/*.py"))[::every]:
        write_whole(root / "class" / path.stem / "hw.py", f"{path.read_text('utf-8')}\n{given}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--checks", action="store_true", help="tests that take `student`")
    parser.add_argument("--questions", default="1,2,3,4,5")
    parser.add_argument("--every", type=int, default=1, help="take every Nth program")
    parser.add_argument("--out", type=Path, help="keep the courses and results here")
    arguments, causes = parser.parse_args(), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        for number in arguments.questions.split(","):
            shutil.rmtree(root := (arguments.out or Path(folder)) / number, ignore_errors=True)
            question = arguments.data / f"question_{number}"
            write_course(question, root, checks=arguments.checks, every=arguments.every)
            started, command = time.monotonic(), [sys.executable, "-m", "grader", "grade", "class"]
            subprocess.run(
                [*command, "--out", "results"], cwd=root, capture_output=True, check=False
            )
            wrong = hinted = 0
            for path in root.glob("results/students/*/result.json"):
                checks = json.loads(path.read_bytes())["exercises"][0]["checks"]
                if any(check["status"] not in ("passed", "not_started") for check in checks):
                    found = {
                        one["cause"].partition(" ")[0] or one["mistake"]
                        for one in checks
                        if one["hint"]
                    }
                    wrong, hinted = wrong + 1, hinted + bool(found)
                    causes.update(found)
            seconds = time.monotonic() - started
            print(
                f"Question {number}: {hinted} of {wrong} get a hint ({hinted / wrong:.0%}), "
                f"in {seconds:.0f} s"
            )
    print(", ".join(f"{cause} {times}" for cause, times in causes.most_common()))


if __name__ == "__main__":
    main()

"""The figures in docs/marking.md: `PYTHONPATH=tests/helpers python benchmarks/marking.py`.

A class of 1,000 has written answers that all differ. Four of five questions are marked already.
"""

import random
import shutil
import statistics
import time

import psutil
from marking_support import COURSE, RIGHT, Review, answers, graded
from playwright.sync_api import sync_playwright

from grader.scratch import temporary_folder

STUDENTS, ANSWERS_TIMED = 1000, 60
WORDS = ["mean", "outlier", "moves", "the", "far", "point", "sum", r"$\frac{\delta}{n}$", "**big**"]
UNTIL_PAINTED = """async ([key, status]) => {
  const start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  do await new Promise(requestAnimationFrame);
  while (!document.getElementById("status").textContent.startsWith(status));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}"""


def make_class(root):
    rng = random.Random(0)
    students = {
        f"s{n}": {"stats.py": RIGHT, "answers.md": answers(" ".join(rng.choices(WORDS, k=150)))}
        for n in range(STUDENTS)
    }
    settings = "exercises/stats/exercise.toml"
    more = "".join(f'[[manual]]\nname = "q{n}"\npoints = 1\nanswer = "answers.md"\n' for n in "123")
    marks = "student,exercise,item,points,comment\n" + "".join(
        f"{student},stats,{item},1,Well argued\n"
        for student in students
        for item in ("style", "q1", "q2", "q3")
    )
    marks += "".join(f"{student},stats,why,2,Vague\n" for student in list(students)[::2])
    return graded(root, students, {"marks/ann.csv": marks}, {settings: COURSE[settings] + more})


def show(label, milliseconds):
    middle, high = statistics.median(milliseconds), statistics.quantiles(milliseconds, n=10)[-1]
    print(f"{label}: median {middle:.0f} ms, 90th percentile {high:.0f} ms")


def mark_in_chromium(review):
    server, saves, steps = psutil.Process(review.process.pid), [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(review.address)
        page.goto(f"{review.root}/mark/stats/why/next")
        page.keyboard.type("a-1 Vague\n")
        page.locator("#status", has_text="Saved").wait_for()
        before = sum(server.cpu_times()[:2])
        for _ in range(ANSWERS_TIMED):
            steps.append(page.evaluate(UNTIL_PAINTED, ["n", "Unmarked"]))
            saves.append(page.evaluate(UNTIL_PAINTED, ["1", "Saved"]))
        cpu = (sum(server.cpu_times()[:2]) - before) / ANSWERS_TIMED
    show("From the key N until the next answer is painted", steps)
    show("From a rubric's key until the mark is saved", saves)
    print(f"The server's CPU time for both: {cpu * 1000:.0f} ms")


if __name__ == "__main__":
    with temporary_folder() as root:
        place = make_class(root)
        start = time.perf_counter()
        with Review(place, "--marker", "ann") as review:
            print(f"Starting: {time.perf_counter() - start:.1f} s")
            mark_in_chromium(review)
            start = time.perf_counter()
            review.get("/index.html")
            print(f"The dashboard, straight after marking: {time.perf_counter() - start:.1f} s")

"""Time `review` in headless Chromium, and `gradebook`, on a class that is nearly marked.

    python benchmarks/marking.py [--students 1000]

Each student hands in a notebook of 0.4 MB, with four answers that are a plot and some prose. All
differ. Of five questions, four are marked already, and half of the last.
"""

import argparse
import base64
import random
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright
from running import write
from timing import run

from grader.scratch import temporary_folder

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from marking_support import COURSE, PIXEL, RIGHT, Review, alias_of, at, cell, notebook
from support import write_files

ANSWERS_TIMED, TERM_LENGTH = 40, 10
QUESTIONS = ("why", "q1", "q2", "q3")
WORDS = ["mean", "outlier", "moves", "the", "far", "point", "sum", r"$\frac{\delta}{n}$", "**big**"]
PAGES = (
    *("/index.html", "/mark/", "/mark/stats/why/all", "/markers/", "/extensions/"),
    *("/unconfirmed/", "/settle/s1", f"/file/{alias_of('s1')}/0"),
)
UNTIL_PAINTED = """async ([key, status]) => {
  const start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  do await new Promise(requestAnimationFrame);
  while (!document.getElementById("status").textContent.startsWith(status));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}"""


def handed_in(rng):
    cells = [cell(RIGHT, "code")]
    for question in QUESTIONS:
        plot = {"image/png": base64.b64encode(PIXEL + rng.randbytes(75_000)).decode()}
        cells += [
            cell(f"## {question}\n" + " ".join(rng.choices(WORDS, k=150))),
            cell("# A plot.", "code", outputs=[{"output_type": "display_data", "data": plot}]),
        ]
    return notebook(*cells)


def make_class(root, size):
    rng, place, students = random.Random(0), at(root), [f"s{n}" for n in range(size)]
    for student in students:
        write(place.handed_in / student / "stats.ipynb", handed_in(rng))
    settings = "exercises/stats/exercise.toml"
    items = COURSE[settings].replace("answers.md#Why", "stats.ipynb#why") + "".join(
        f'[[manual]]\nname = "{name}"\npoints = 1\nanswer = "stats.ipynb#{name}"\n'
        for name in QUESTIONS[1:]
    )
    marks = "student,exercise,item,points,comment\n" + "".join(
        f"{student},stats,{item},1,Well argued\n"
        for student in students
        for item in ("style", *QUESTIONS[1:])
    )
    marks += "".join(f"{student},stats,why,2,Vague\n" for student in students[::2])
    write_files(place.course, COURSE | {settings: items, "marks/ann.csv": marks})
    run(f"grade {size}", "grade", place.handed_in, "--out", place.out, cwd=place.course)
    return place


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


def time_pages(review):
    """The dashboard waits for a process that applies the marks, whose CPU time is counted too."""
    server = psutil.Process(review.process.pid)
    for page in PAGES:
        start, before = time.perf_counter(), sum(server.cpu_times()[:4])
        review.get(page).raise_for_status()
        wall, cpu = time.perf_counter() - start, sum(server.cpu_times()[:4]) - before
        print(f"Then {page}: {wall:.2f} s, {cpu:.2f} s CPU")


def gradebook(place, size):
    """Without assignments in the course, each copy of the results is one."""
    rows = "".join(f"s{n},stats,why,2\n" for n in range(size))
    write(
        place.course / "marks/ann.csv",
        "student,exercise,item,points\n"
        + rows
        + "".join(rows.replace("why,2", f"{item},1") for item in ("style", *QUESTIONS[1:])),
    )
    write(place.course / "course.toml", 'title = ""\ndrop_lowest = 2\nslip_days = 5\n')
    weeks = [place.out.with_name(f"week{week}") for week in range(TERM_LENGTH)]
    for week in weeks:
        subprocess.run(["cp", "-al", place.out, week], check=True)
    run(f"gradebook of {TERM_LENGTH} assignments", "gradebook", *weeks, cwd=place.course)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=1000)
    size = parser.parse_args().students
    with temporary_folder() as root:
        place = make_class(root, size)
        start = time.perf_counter()
        with Review(place, "--marker", "ann") as review:
            print(f"Starting: {time.perf_counter() - start:.1f} s")
            mark_in_chromium(review)
            time_pages(review)
            print(f"Memory: {psutil.Process(review.process.pid).memory_info().rss >> 20} MB")
        gradebook(place, size)


if __name__ == "__main__":
    main()

"""A course with items that are marked by hand, and a running `grader review`."""

import base64
import csv
import hashlib
import html
import io
import json
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import requests
from support import write_files
from warm_grader import grader

STUB = "def mean(xs):\n    raise NotImplementedError\n"
RIGHT = "def mean(xs):\n    return sum(xs) / len(xs)\n"
STARTER = "# Answers\n\n## Why\n\n(Write here.)\n\n## When\n\n(Write here.)\n"
COURSE = {
    "course.toml": """
title = "Statistics"
timezone = "Europe/Berlin"
[[assignments]]
name = "first"
exercises = ["stats"]
due = 2027-03-01
late_percent_per_day = 10
""",
    "exercises/stats/exercise.toml": r"""
title = "Averages"
packages = []
[[manual]]
name = "why"
title = "Why is the mean sensitive to outliers?"
points = 3
answer = "answers.md#Why"
scheme = 'One point moves it by $\delta / n$, **without bound**.'
[[manual]]
name = "style"
title = "Is the code clear?"
points = 2
answer = "mean"
""",
    "exercises/stats/stats.py": STUB,
    "exercises/stats/answers.md": STARTER,
    "exercises/stats/test_public.py": '''
def test_whole(student):
    """The mean of 2 and 4."""
    assert student.mean([2, 4]) == 3


def test_half(student):
    """The mean of 1 and 2."""
    assert student.mean([1, 2]) == 1.5
''',
    "solutions/stats/stats.py": RIGHT,
    "solutions/seed.txt": "a seed for tests of marking",
}
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def answers(why):
    return STARTER.replace("(Write here.)", why, 1)


def notebook(*cells):
    return json.dumps({"cells": list(cells), "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


def cell(source, kind="markdown", **more):
    return {"cell_type": kind, "source": source, "metadata": {}, **more}


def graded(root, students, sheets=None, course=None):
    """The course, a class and its results, each in a folder of `root`."""
    place = at(root)
    write_files(place.course, {**COURSE, **(course or {}), **(sheets or {})})
    for student, files in students.items():
        write_files(place.handed_in / student, files)
    regrade(place)
    return place


def at(root):
    return SimpleNamespace(course=root / "course", handed_in=root / "class", out=root / "results")


def copied(place, root):
    """A copy to change. It is not graded again."""
    shutil.copytree(place.course.parent, root, dirs_exist_ok=True)
    return at(root)


def regrade(place):
    arguments = ("--course", place.course, "--out", place.out, "--jobs", 1)
    return grader("grade", place.handed_in, *arguments, expect=None)


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig"), newline="")))


def alias_of(student):
    return hashlib.sha256(student.encode()).hexdigest()[:12]


def state_in(page):
    return json.loads(html.unescape(re.search(r'data-state="(.*?)"', page)[1]))


def item_of(result, name):
    return next(one for one in result["exercises"][0]["manual"] if one["name"] == name)


def comments_of(result, name):
    """Each with its line, if it has one."""
    comments = item_of(result, name)["comments"]
    return [(one["location"] and one["location"]["line"], one["text"]) for one in comments]


class AnswerPage:
    """It sends what the page's script sends."""

    def __init__(self, client, address, query):
        self.client, self.address = client, address
        self.text = client.get(address, params=query).text
        self.state = state_in(self.text)

    def send(self, kind="mark", **values):
        known = {name: self.state[name] for name in ("members", "seen", "digest")}
        reply = self.client.post(f"{self.address}/{kind}", json=known | values).json()
        self.state |= reply
        return reply


class Review:
    """`grader review` as a process."""

    def __init__(self, place, *options):
        self.place = place
        command = [sys.executable, "-P", "-m", "grader", "review", place.out, "--no-browser"]
        self.process = subprocess.Popen(
            [*command, "--course", place.course, "--port", "0", *map(str, options)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        first = self.process.stdout.readline()
        assert "http" in first, self.process.communicate()
        self.address = re.search(r"http\S+", first)[0]
        self.root = self.address.partition("/?")[0]
        self.client = self.new_client()

    def new_client(self, marker=None):
        client = requests.Session()
        client.trust_env = False
        client.get(self.address, allow_redirects=False)
        if marker:
            client.post(f"{self.root}/preferences", {"marker": marker}, allow_redirects=False)
        return client

    def get(self, path):
        return self.client.get(self.root + path)

    def address_of(self, item, student):
        return f"{self.root}/mark/stats/{item}/answer/{alias_of(student)}"

    def open(self, item, student, client=None, alone=False, also=()):
        """The page of a student's answer."""
        query = {"alone": alone or None, "with": list(map(alias_of, also))}
        return AnswerPage(client or self.client, self.address_of(item, student), query)

    def results(self):
        """Opening the dashboard waits until the results have every saved mark."""
        assert self.get("/index.html").ok
        return {
            path.parent.name: json.loads(path.read_text(encoding="utf-8"))
            for path in self.place.out.glob("students/*/result.json")
        }

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.process.poll() is None:
            self.process.terminate()
        _, complaints = self.process.communicate(timeout=120)
        assert "Traceback" not in complaints, complaints

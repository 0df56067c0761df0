"""A small course with a roster, and a running `grader serve`."""

import csv
import html
import re
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import requests
from support import write_files
from warm_grader import grader

from grader.results.folder import ResultsFolder

RIGHT = "def double(x):\n    return 2 * x\n"
FITTED = "def double(x):\n    return 2 * x if x < 10 else 0\n"
"""Passes the public tests only."""
WRONG = "def double(x):\n    return x * x\n"
"""Passes one public test."""
SECRET = "734561"
TESTS = "import hw\n\ndef test_two():\n    assert hw.double(2) == 4\n"
COURSE = {
    "exercises/hw/exercise.toml": 'title = "Doubling"\npackages = []\nseconds = 0.3\n',
    "exercises/hw/README.md": "# Doubling\n\nWrite `double`. ![A plot](plot.svg)\n",
    "exercises/hw/plot.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
    "exercises/hw/test_public.py": f"{TESTS}\ndef test_three():\n    assert hw.double(3) == 6\n",
    "solutions/hw/test_hidden.py": (
        f"import hw\n\ndef test_large():\n    assert hw.double({SECRET}) == 2 * {SECRET}\n"
    ),
    "solutions/hw/hw.py": RIGHT,
    "solutions/seed.txt": "a seed for tests of the server",
    "roster.csv": (
        "student,name,role,group\nann,Student A,,\nbob,<b>Student B</b>,,\ncy,Student C,,pair\n"
        "di,Student D,,pair\nmarker,The marker,marker,\nboss,The instructor,instructor,\n"
    ),
}


def in_hours(hours):
    return (datetime.now(UTC) + timedelta(hours=hours)).isoformat(timespec="seconds")


def settings(more=""):
    top = 'title = "Numbers"\ntimezone = "UTC"\n'
    return f'{top}[[assignments]]\nname = "first"\ntitle = "First"\nexercises = ["hw"]\n{more}\n'


def until(condition, seconds=60):
    """Wait for a true value, and return it."""
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.1)
    return found


class Served:
    def __init__(self, root, more="", files=None):
        self.root, self.course, self.data = root, root / "course", root / "data"
        self.results, self.port, self.process = self.data / "results/first", 0, None
        self.edit({**COURSE, "course.toml": settings(more), **(files or {})})
        self.invite()

    def edit(self, files):
        write_files(self.course, files)

    def invite(self, *options):
        sheet = self.root / "links.csv"
        done = grader("invite", "--data", self.data, "--out", sheet, *options, cwd=self.course)
        with sheet.open(encoding="utf-8") as rows:
            self.tokens = {row["student"]: row["token"] for row in csv.DictReader(rows)}
        return done.stdout

    def start(self, *options, prefix=()):
        command = [sys.executable, "-P", "-m", "grader", "serve", "--data", str(self.data)]
        with (self.root / "log").open("a") as log:
            self.process = subprocess.Popen(
                [*prefix, *command, "--port", str(self.port), *options],
                cwd=self.course,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        said = self.process.stdout.readline()
        assert said.startswith("Serving"), self.log
        if "--url" not in options:
            self.port = int(said.rpartition(":")[2])
        return self

    def stop(self, *, kill=False):
        if self.process:
            self.process.kill() if kill else self.process.terminate()
            self.process.communicate(timeout=60)
            self.process = None
        assert "Traceback" not in self.log, self.log

    @property
    def log(self):
        return (self.root / "log").read_text()

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}"

    def link(self, who):
        return f"{self.address}/?token={self.tokens[who]}"

    def ask(self, who, path, method="GET", headers=None, **more):
        token = {"Authorization": f"Bearer {self.tokens.get(who, who)}"} if who else {}
        more = {"headers": token | (headers or {}), "allow_redirects": False, "timeout": 90, **more}
        return requests.request(method, self.address + path, **more)

    def text(self, who, path):
        """What the page says, without its tags."""
        response = self.ask(who, path)
        assert response.status_code == 200, response.text
        body = re.sub(r"(?s)<style>.*?</style>|<[^>]*>", "", response.text)
        return " ".join(html.unescape(body).split())

    def send(self, who, code, name="hw.py", **more):
        path = "/api/assignments/first/submissions"
        return self.ask(who, path, "POST", files={"file": (name, code)}, **more)

    def hand_in(self, who, code, name="hw.py"):
        """The attempt's id, once it is graded."""
        response = self.send(who, code, name)
        assert response.status_code == 202, response.text
        self.result(who, key := response.json()["id"])
        return key

    def result(self, who, key):
        return until(lambda: self.ask(who, f"/api/submissions/{key}?wait=5").json()["result"])

    def act(self, action, /, **form):
        response = self.ask("boss", f"/staff/assignments/first/{action}", "POST", data=form)
        assert response.status_code == 303, response.text

    def regrade(self, action):
        page = self.ask("boss", "/staff/assignments/first").text
        self.act("regrade", action=action, seen=re.search(r'name="seen" value="(\w*)"', page)[1])

    def scores(self):
        """Each student's score, once the results folder is as a command would read it."""
        ResultsFolder(self.results).wait_for_server()
        with (self.results / "grades.csv").open(encoding="utf-8-sig") as rows:
            return {row["student"]: row["score"] for row in csv.DictReader(rows)}

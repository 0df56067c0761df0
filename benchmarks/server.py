"""Times `grader serve` over HTTP: one upload, a deadline, and every page in two sizes of class.

python benchmarks/server.py [small] [neighbours] [deadline] [large] [--checks]
"""

import argparse
import contextlib
import csv
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import requests
from realistic import write_neighbours

from grader.apps.server.attempts import Kind, pack
from grader.apps.server.store import Store
from grader.files import write_whole

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from marking_support import alias_of, state_in
from recorded_moodle import CLAIM, RecordedMoodle, form_of

GRADER = [sys.executable, "-m", "grader"]
CLASS, RESULTS = "/staff/assignments/hw", "/results/hw"
TASKS = {
    "total": ("sum(xs)", "sum(xs[1:])"),
    "largest": ("max(xs)", "min(xs)"),
    "evens": ("[x for x in xs if x % 2 == 0]", "[x for x in xs if x % 2]"),
    "distinct": ("sorted(set(xs))", "sorted(xs)"),
    "squares": ("[x * x for x in xs]", "[2 * x for x in xs]"),
}


def answer(rng: random.Random, wrong: float = 0.15, *, loops: bool = False) -> str:
    """No two are the same text, and about half have a mistake."""
    name = f"values_{rng.getrandbits(40):x}"
    bodies = {task: f"return {ways[rng.random() < wrong]}" for task, ways in TASKS.items()}
    if loops:
        bodies[rng.choice(list(TASKS))] = "while True: pass"
    return "".join(f"def {task}(xs):\n    {name} = 0\n    {bodies[task]}\n" for task in TASKS)


def write_course(root: Path, students: int, *, checks: bool) -> None:
    """Five functions with ten public and ten hidden tests: ordinary ones, or else checks."""
    for seed, path in enumerate(["exercises/hw/test_public.py", "solutions/hw/test_hidden.py"]):
        rng, tests = random.Random(seed), [] if checks else ["import hw as student\n"]
        for nth in range(2):
            for task, (right, _) in TASKS.items():
                xs = [7, 7, *(rng.randrange(100) for _ in range(8))]
                call = f"student.{task}({xs}) == {eval(right, {'xs': xs})}"
                tests.append(f"def test_{task}_{seed}_{nth}({'student' * checks}): assert {call}\n")
        write_whole(root / path, "".join(tests))
    write_whole(root / "solutions/hw/hw.py", answer(random.Random(0), 0))
    write_whole(root / "solutions/seed.txt", "a seed for the benchmark")
    write_whole(root / "exercises/hw/exercise.toml", 'title = "Lists"\npackages = []\n')
    write_whole(root / "course.toml", 'title = "Benchmark"\n')
    rows = ["student,role", "boss,instructor", *(f"s{nth},student" for nth in range(students))]
    write_whole(root / "roster.csv", "\n".join(rows))


class Server:
    def __init__(self, root: Path, process: subprocess.Popen[str]) -> None:
        assert process.stdout
        self.root, self.pid = root, process.pid
        self.address = process.stdout.readline().split()[-1]
        with (root / "links.csv").open(encoding="utf-8") as sheet:
            self.tokens = {row["student"]: row["token"] for row in csv.DictReader(sheet)}

    def ask(self, who: str, path: str, method: str = "GET", **more: object) -> requests.Response:
        headers = {"Authorization": f"Bearer {self.tokens[who]}"}
        response = requests.request(method, self.address + path, headers=headers, **more)
        response.raise_for_status()
        return response

    def hand_in(self, who: str, code: str) -> float:
        return self.upload(who, "hw", {"hw.py": code})

    def upload(self, who: str, assignment: str, files: dict[str, str]) -> float:
        """The seconds from the upload's start until the page with its report has come."""
        started = time.monotonic()
        upload = {"files": [("file", one) for one in files.items()], "data": {"ask": "yes"}}
        taken = self.ask(who, f"/api/assignments/{assignment}/submissions", "POST", **upload).json()
        while self.ask(who, f"{taken['status_url']}?wait=20").json()["status"] != "done":
            pass
        assert 'id="score"><b>' in self.ask(who, taken["page"]).text
        return time.monotonic() - started


@contextlib.contextmanager
def serving(root: Path) -> Iterator[Server]:
    invite = [*GRADER, "invite", "--data", "data", "--out", "links.csv"]
    subprocess.run(invite, cwd=root, check=True, capture_output=True)
    serve = [*GRADER, "serve", "--data", "data", "--port", "0"]
    with subprocess.Popen(serve, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(root, process)
        finally:
            process.terminate()
            process.communicate()


def small(root: Path, *, checks: bool) -> None:
    write_course(root, 50, checks=checks)
    rng = random.Random(1)
    with serving(root) as server:
        first, *rest = (server.hand_in(f"s{nth}", answer(rng)) for nth in range(50))
    print(f"Upload to report: median {statistics.median(rest):.3f} s, slowest {max(rest):.3f} s")
    print(f"The first upload after a start: {first:.2f} s")


def neighbours(root: Path, *, checks: bool) -> None:
    """The built-in assignment, on CIFAR-10. Five in six students have a mistake."""
    subprocess.run([*GRADER, "init", root / "course"], check=True, capture_output=True)
    write_neighbours(root)
    rows = ["student,role", *(f"s{nth},student" for nth in range(60))]
    write_whole(root / "course/roster.csv", "\n".join(rows))
    with serving(root / "course") as server:
        folders = (root / f"class/s{nth}" for nth in range(60))
        handed_in = ((one.name, {f.name: f.read_text() for f in one.iterdir()}) for one in folders)
        first, *rest = (server.upload(who, "neighbours", files) for who, files in handed_in)
    print(f"neighbours: median {statistics.median(rest):.2f} s, slowest {max(rest):.2f} s")
    print(f"The first upload after a start: {first:.2f} s")


def deadline(root: Path, *, checks: bool) -> None:
    write_course(root, 300, checks=checks)
    rng, sent = random.Random(2), []
    with serving(root) as server, ThreadPoolExecutor(600) as students:
        server.hand_in("s0", answer(rng))
        loops, start = set(rng.sample(range(600), 12)), time.monotonic()
        # 600 independent arrivals in a minute, so there are bursts.
        for nth, at in enumerate(sorted(rng.uniform(0, 60) for _ in range(600))):
            time.sleep(max(0, start + at - time.monotonic()))
            code = answer(rng, loops=nth in loops)
            sent.append(students.submit(server.hand_in, f"s{nth % 300}", code))
        times = sorted(one.result() for nth, one in enumerate(sent) if nth not in loops)
        slow = statistics.median(sent[nth].result() for nth in loops)
    within = sum(one <= 1 for one in times) / len(times)
    print(f"Deadline: all 600 graded; {within:.1%} of those without a loop within 1 s")
    spread = f"median {statistics.median(times):.2f} s, 95% {times[len(times) * 95 // 100]:.2f} s"
    print(f"  {spread}, slowest {times[-1]:.2f} s; a loop takes {slow:.1f} s")


def write_large_class(root: Path, students: int, *, checks: bool) -> None:
    """30 attempts are graded, and their results are stored for each pair of students."""
    write_course(root, students, checks=checks)
    due = (datetime.now(UTC) + timedelta(hours=1)).isoformat(timespec="seconds")
    names = [f"s{nth}" for nth in range(students)]
    files = {
        "course.toml": 'title = "Benchmark"\ntimezone = "UTC"\n'
        f'[[assignments]]\nname = "hw"\nexercises = ["hw"]\ndue = {due}\n',
        "exercises/hw/exercise.toml": 'title = "Lists"\npackages = []\n'
        '[[manual]]\nname = "style"\npoints = 2\nanswer = "total"\n',
        "exercises/hw/README.md": "# Lists\n\nWrite five functions.\n",
        "roster.csv": "student,role,group,lti\nboss,instructor,,3\n"
        + "".join(f"{who},student,g{nth // 2},{who}\n" for nth, who in enumerate(names)),
        "extensions.csv": "student,days\n" + "".join(f"{who},1\n" for who in names[18::20]),
        "marks/boss.csv": "student,exercise,item,points\n"
        + "".join(f"{who},hw,style,1\n" for who in names[2::2]),
    }
    for path, text in files.items():
        write_whole(root / path, text)
    rng = random.Random(3)
    with serving(root) as server:
        for _ in range(30):
            server.hand_in("s0", answer(rng))
    store = Store(root / "data")
    attempts = store.attempts
    graded = [
        (one, attempts.files(one), pack(attempts.record(one)))
        for one in attempts.of_student("hw", "s0")
    ]
    with store.database.transaction():
        for team in zip(names[2::2], names[3::2], strict=True):
            for age, (one, stored, record) in enumerate(rng.sample(graded, 30)):
                at = time.time() - 3600 * age - rng.random()
                added = attempts.add("hw", team[0], team, at, Kind.COUNTS, one.digest, stored, 300)
                assert one.outcome
                attempts.save_result(added.id, one.outcome, record, 300, proposed=False)


class Tour:
    """Visits every page, and notes the CPU time that the web process takes for each."""

    def __init__(self, server: Server) -> None:
        self.server, self.figures = server, dict[str, float]()
        self.store = Store(server.root / "data")

    def cpu_seconds(self, *, with_children: bool) -> float:
        # This is how Linux numbers another process's CPU clock.
        own = time.clock_gettime(~self.server.pid << 3 | 2)
        fields = Path(f"/proc/{self.server.pid}/stat").read_text("ascii").rpartition(")")[2].split()
        return own + with_children * sum(map(int, fields[13:15])) / os.sysconf("SC_CLK_TCK")

    def time(
        self, name: str, act: Callable[[], object], times: int = 1, *, with_writer: bool = False
    ) -> None:
        """The least of several, since the server's background threads count too."""
        taken, cpu = [], partial(self.cpu_seconds, with_children=with_writer)
        for _ in range(times):
            before = cpu()
            act()
            taken.append(cpu() - before)
        self.figures[f"{name}, ms"] = 1000 * min(taken)

    def read(self, who: str, *paths: str) -> None:
        for path in paths:
            name = re.sub(r"[0-9a-f]{12,}", "ID", f"GET {path}")
            self.time(name, partial(self.server.ask, who, path), 4)

    def post(self, who: str, path: str, label: str = "", **form: object) -> None:
        send = partial(self.server.ask, who, path, "POST", data=form, allow_redirects=False)
        self.time(re.sub(r"[0-9a-f]{12,}", "ID", f"POST {path} {label}".strip()), send)

    def until(self, condition: Callable[[], object]) -> None:
        limit = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < limit
            time.sleep(0.2)

    def is_idle(self) -> bool:
        before = self.cpu_seconds(with_children=False)
        time.sleep(1)
        return self.cpu_seconds(with_children=False) - before < 0.05

    def until_written(self) -> None:
        self.until(lambda: not self.store.data.results("hw").behind.exists())

    def hand_in_and_publish(self) -> None:
        self.time("The first writing of the results", self.until_written, with_writer=True)
        rng = random.Random(4)
        self.time("From upload to report", lambda: self.server.hand_in("s0", answer(rng)), 4)
        course = self.server.root / "course.toml"
        past = f"due = {datetime.now(UTC).isoformat()}"
        write_whole(course, re.sub("due = .*", past, course.read_text("utf-8")))
        self.time("The first page after an edit", partial(self.server.ask, "s7", "/"))
        publish = partial(self.server.ask, "boss", f"{CLASS}/publish", "POST")
        self.time("Publishing", publish, with_writer=True)
        self.until(lambda: self.store.state("hw").published)
        self.until_written()

    def students(self) -> None:
        key, own = self.store.attempts.of_student("hw", "s7")[9].key, "/assignments/hw"
        self.until(lambda: self.server.ask("s7", f"{own}/handout.zip").status_code == 200)
        self.read("s7", "/", own, f"{own}/lesson", f"{own}/handout.zip", f"/attempts/{key}")
        self.read("s7", f"/attempts/{key}/files/0", "/api/assignments", f"/api/submissions/{key}")
        self.read("s7", "/health", "/server.js")
        self.post("s7", "/sign-in", token=self.server.tokens["s7"])
        self.post("s7", "/sign-out")
        self.time("The first marking page", partial(self.server.ask, "boss", f"{RESULTS}/mark/"))
        for who in list(self.server.tokens)[3::10]:
            self.post(who, f"{own}/requests", item="hw/style", text="Please look again.")

    def staff(self) -> None:
        self.read("boss", "/staff/", CLASS, f"{CLASS}?find=s19", f"{CLASS}/students/s9")
        self.read("boss", "/staff/people", "/staff/requests", "/staff/requests/1")
        marking = "mark/", "mark/hw/style/all", "mark/hw/style/next", "mark/hw/task:total/next"
        others = "settle/s9", "markers/", "extensions/", "unconfirmed/", "index.html", "grades.csv"
        self.read("boss", *(f"{RESULTS}/{path}" for path in (*marking, *others)))
        self.read("boss", f"{RESULTS}/file/{alias_of('s2')}/0")
        self.post("boss", "/staff/requests/1", reply="It stays.")
        self.post("boss", "/staff/people", person="s5", action="revoke")
        self.post("boss", f"{CLASS}/groups")
        for kind, item, edit in (("mark", "style", "points"), ("hint", "task:total", "text")):
            page = self.server.ask("boss", f"{RESULTS}/mark/hw/{item}/next")
            state = state_in(page.text) | {edit: 1 if kind == "mark" else "Count the first."}
            path = f"{page.url.removeprefix(self.server.address)}/{kind}"
            self.time(
                f"Saving a {kind}", partial(self.server.ask, "boss", path, "POST", json=state)
            )
        self.post("boss", f"{RESULTS}/settle/s9", action="excuse", assignment="hw", reason="Ill")
        self.post("boss", f"{RESULTS}/extensions/", assignment="hw", students="s11", days="1")
        self.post("boss", f"{RESULTS}/markers/", question="", by="evenly", among="boss")
        key = self.store.attempts.of_student("hw", "s7")[9].key
        self.post("boss", f"/staff/attempts/{key}/count")

    def regrade(self) -> None:
        state = partial(self.store.state, "hw")
        self.post("boss", f"{CLASS}/regrade", "start", action="start", seen="")
        preview = partial(self.until, lambda: state().previewed == state().regrade)
        self.time("Feeding a regrade to the grader", preview)
        self.post("boss", f"{CLASS}/regrade", "apply", action="apply", seen=state().regrade)
        self.until_written()

    def lms(self) -> None:
        with RecordedMoodle(self.server) as moodle:
            moodle.page = partial(moodle.page, size=100)
            moodle.columns[0]["resourceId"] = "hw"
            for launch in moodle.said["launches"].values():
                launch[CLAIM + "custom"] = {"assignment": "hw"}
            moodle.members = moodle.members[-1:]
            for who in list(self.server.tokens)[1:]:
                moodle.enrol(who, name=f"Student {who}", email=f"{who}@example.org")
            moodle.register(f"{self.server.address}/lti/register?code={self.store.lms.code}")
            self.time("Tying an LMS course", partial(moodle.tie, self.store.lms.code))
            self.time("The first roster", partial(moodle.launch, "teacher"))
            rows = self.store.lms.sendings("hw")
            sent = partial(self.until, lambda: any(one.action == "sent" for one in rows()))
            self.time("Sending all grades", sent)
            self.until_written()
            self.until(self.is_idle)
            self.time("A launch", partial(moodle.launch, "student1", sub="s7"), 8)
            self.post("s7", "/lti/enter", **form_of(moodle.launch("student1", sub="s7")))
            self.post("boss", "/lti/pick", name="hw", **form_of(moodle.launch("teacher picks")))
            self.read("boss", "/lti/keys", "/lti/canvas.json")
            self.read("boss", "/staff/lms", f"{CLASS}/lms", "/staff/?tied", f"{CLASS}?tied")
            self.post("boss", f"{CLASS}/lms")
            self.post("boss", "/staff/lms", "fetch", action="fetch")
            self.time("A new student's launch", partial(moodle.launch, "student1", sub="new"))
            self.post("boss", f"{CLASS}/withdraw")

    def commands(self) -> None:
        for name, out in (("invite", "links.csv"), ("backup", "copy")):
            command = [*GRADER, name, "--data", "data", "--out", out]
            started = subprocess.Popen(command, cwd=self.server.root, stdout=subprocess.DEVNULL)
            _, started.returncode, used = os.wait4(started.pid, 0)
            assert not started.returncode
            self.figures[f"grader {name}, ms"] = 1000 * (used.ru_utime + used.ru_stime)
        status = Path(f"/proc/{self.server.pid}/status").read_text(encoding="ascii")
        self.figures["The web process's peak, MB"] = int(status.split("VmHWM:")[1].split()[0]) >> 10


def large(root: Path, *, checks: bool) -> None:
    tours = []
    for students in (200, 2000):
        write_large_class(root / str(students), students, checks=checks)
        with serving(root / str(students)) as server:
            tours.append(tour := Tour(server))
            tour.hand_in_and_publish()
            tour.students()
            tour.staff()
            tour.regrade()
            tour.lms()
            tour.commands()
    print(f"{'CPU time, with so many students':<56}{200:>9}{2000:>9}")
    for name, small_class in tours[0].figures.items():
        print(f"{name:<56}{small_class:9.1f}{tours[1].figures[name]:9.1f}")


def main() -> None:
    parts = {part.__name__: part for part in (small, neighbours, deadline, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--checks", action="store_true", help="tests that take `student`")
    arguments = parser.parse_args()
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), checks=arguments.checks)


if __name__ == "__main__":
    main()

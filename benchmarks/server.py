"""Times `grader serve` over HTTP: one upload, a deadline, and the pages of a large class.

python benchmarks/server.py [small] [neighbours] [deadline] [large] [--checks]
"""

import argparse
import contextlib
import csv
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests
from realistic import write_neighbours

from grader.apps.server.attempts import Kind, pack
from grader.apps.server.store import Store
from grader.files import write_whole

GRADER = [sys.executable, "-m", "grader"]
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


def large(root: Path, *, checks: bool) -> None:
    """30 attempts are graded, and their results are stored for each of 2,000 students."""
    write_course(root, 2000, checks=checks)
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
        for who in (f"s{nth}" for nth in range(1, 2000)):
            for age, (one, files, record) in enumerate(rng.sample(graded, 30)):
                at = time.time() - 3600 * age - rng.random()
                added = attempts.add("hw", who, [who], at, Kind.COUNTS, one.digest, files, 300)
                assert one.outcome
                attempts.save_result(added.id, one.outcome, record, 300, proposed=False)
    with serving(root) as server:
        started = time.monotonic()
        server.ask("boss", "/staff/assignments/hw/publish", "POST")
        print(f"Writing 2,000 results, and publishing: {time.monotonic() - started:.1f} s")
        pages = {
            "s7": ["/", "/assignments/hw", f"/attempts/{attempts.of_student('hw', 's7')[9].key}"],
            "boss": [
                *("/staff/", "/staff/assignments/hw", "/staff/assignments/hw/students/s9"),
                *("/staff/people", "/results/hw/index.html", "/results/hw/mark/"),
                "/results/hw/settle/s9",
            ],
        }
        for who, path in [(person, path) for person in pages for path in pages[person]]:
            times = []
            for _ in range(6):
                started = time.monotonic()
                server.ask(who, path)
                times.append(time.monotonic() - started)
            later = statistics.median(times[1:])
            print(f"  {path[:36]:<38}first {times[0]:.3f} s, then {later:.3f} s")
        status = Path(f"/proc/{server.pid}/status").read_text(encoding="ascii")
        print(f"The server's peak memory: {int(status.split('VmHWM:')[1].split()[0]) >> 10} MB")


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

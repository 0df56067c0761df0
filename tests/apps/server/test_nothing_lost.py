"""Crashes, broken edits, a full disk, backups and migrations."""

import contextlib
import math
import os
import random
import resource
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from confinement_support import NO_LANDLOCK, prefix_for
from server_support import COURSE, FITTED, RIGHT, WRONG, settings, until
from support import grader

from grader.apps.server.database import MIGRATIONS, Database
from grader.apps.server.lms_records import LmsRecords
from grader.apps.server.store import Store
from grader.apps.server.writers import Writer
from grader.errors import GraderError

LOOP = "def double(x):\n    while True: pass\n"
SCORES = {RIGHT: 3, FITTED: 2, WRONG: 1}


def attempts_of(server, who):
    return server.ask(who, "/api/assignments").json()["assignments"][0]["attempts"]


def children(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for task in tasks for child in task.read_text().split()]


@pytest.mark.slow
def test_all_that_was_acknowledged_survives_kill_9(serve):
    server, expected = serve(), {"ann": [], "bob": []}

    def keep_sending(who):
        rng = random.Random(who)
        for nth in range(20):
            code = rng.choice(list(SCORES))
            # Like a client, it sends again until it has an answer.
            while not (taken := try_sending(who, f"{code}# {nth}\n")):
                time.sleep(0.05)
            expected[who].append((taken.json()["id"], SCORES[code]))
            time.sleep(rng.uniform(0, 0.3))

    def try_sending(who, code):
        with contextlib.suppress(requests.RequestException):
            return server.send(who, code)

    with ThreadPoolExecutor() as students:
        sending = [students.submit(keep_sending, who) for who in expected]
        for seconds in (0.1, 1.2, 0.4, 0.9):
            time.sleep(seconds)
            server.stop(kill=True)
            server.start()
    assert not any(one.exception() for one in sending)
    for who, attempts in expected.items():
        assert attempts_of(server, who) == [key for key, _ in attempts]
        assert [(key, server.result("boss", key)["score"]) for key, _ in attempts] == attempts
        assert server.scores()[who] == str(attempts[-1][1])


def test_a_request_sent_many_times_at_once_makes_one_attempt(shared):
    with ThreadPoolExecutor(8) as senders:
        replies = list(senders.map(lambda who: shared.send(who, RIGHT).json(), ["cy", "di"] * 4))
    assert sum(reply["is_new"] for reply in replies) == 1
    assert {reply["id"] for reply in replies} == set(attempts_of(shared, "cy"))


def test_one_student_has_one_running_job_and_a_dead_grader_costs_nothing(shared):
    keys = [shared.send("ann", f"{LOOP}# {nth}").json()["id"] for nth in range(3)]
    shared.hand_in("bob", RIGHT)
    replies = [shared.ask("ann", f"/api/submissions/{key}").json() for key in keys[1:]]
    assert replies[-1]["status"] == "waiting" and replies[-1]["place"] in (1, 2)
    for child in children(shared.process.pid):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # It may have ended.
            if b"server.grading" in Path(f"/proc/{child}/cmdline").read_bytes():
                os.kill(child, signal.SIGKILL)
    assert shared.result("bob", shared.hand_in("bob", WRONG))["score"] == 1
    assert shared.result("ann", keys[0])["score"] == 0
    assert "was not graded: The grading process was stopped" in shared.log


@pytest.mark.slow
def test_a_broken_edit_stops_no_one_from_handing_in(serve):
    server, good = serve(), COURSE | {"course.toml": settings()}
    paths = "course.toml", "roster.csv", "solutions/hw/test_hidden.py", "exercises/hw/exercise.toml"
    for path in paths:
        server.edit({path: 'nonsense ( "\n'})
        keys = [server.send("ann", f"{RIGHT}# {path}").json()["id"]]
        # One breaks the settings, and the other only grading.
        if path in ("course.toml", "solutions/hw/test_hidden.py"):
            server.stop()
            server.start()
        keys.append(server.send("bob", f"{FITTED}# {path}").json()["id"])
        until(lambda path=path: Path(path).name in server.text("boss", "/staff/"))
        assert server.ask(None, "/health").status_code == 503
        assert "nonsense" not in server.text("bob", "/assignments/first")
        server.edit({path: good[path]})
        assert [server.result("boss", key)["score"] for key in keys] == [3, 2]
        until(lambda: server.ask(None, "/health").ok)


@pytest.mark.slow
def test_a_disk_that_takes_nothing_uses_up_no_attempt(serve):
    server = serve("attempts_per_day = 1")
    limit = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1000, limit[1]))
    # These fail in the database, among the stored files, and in the web server's buffer.
    for padding in (0, 5_000, 530_000):
        refused = server.send("ann", f"{RIGHT}#{' ' * padding}")
        assert refused.status_code == 507 and "no attempt is used up" in refused.json()["error"]
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limit)
    assert server.result("ann", server.hand_in("ann", RIGHT))["score"] == 2


@pytest.mark.slow
def test_a_backup_of_a_running_server_is_restored(serve, tmp_path):
    server = serve()
    backup = ("backup", "--data", server.data, "--out", tmp_path / "backup")
    key = server.hand_in("ann", WRONG)
    grader(*backup)
    server.edit({"overrides.csv": "student,exercise,score,reason\nann,hw,2.5,A slip\n"})
    server.act("publish")
    waiting = [server.send("bob", code).json()["id"] for code in (LOOP, RIGHT)]
    assert "3 attempts" in grader(*backup).stdout
    server.stop(kill=True)
    for lost in (server.data, server.course):
        until(lambda lost=lost: shutil.rmtree(lost, ignore_errors=True) or not lost.exists())

    server.data = shutil.copytree(tmp_path / "backup", tmp_path / "restored")
    server.course = (server.data / "course").rename(tmp_path / "restored-course")
    server.results = server.data / "results/first"
    server.start()
    assert attempts_of(server, "bob") == waiting
    assert server.ask("ann", f"/attempts/{key}/files/0").text == WRONG
    assert server.scores() == {"ann": "2.5", "bob": "3", "cy": "0", "di": "0"}
    assert "2.5 / 3" in server.text("ann", "/")


@pytest.mark.slow
def test_it_does_not_start_twice_or_without_the_sandbox(shared, tmp_path):
    again = grader("serve", "--data", shared.data, "--port", 0, cwd=shared.course, expect=2)
    assert "Another `grader serve`" in again.stderr
    unconfined = [*NO_LANDLOCK, *prefix_for("ordinary user")]
    options = {"prefix": unconfined, "env": {"XDG_CACHE_HOME": tmp_path}, "timeout": 30}
    command = ("serve", "--data", tmp_path / "other", "--port", 0)
    refused = grader(*command, cwd=shared.course, expect=2, **options)
    assert "does not start" in refused.stderr


def test_the_writer_makes_no_pause_for_a_command_that_waits(tmp_path):
    store = Store(tmp_path / "data")
    folder, writer = store.data.results("first"), Writer(store, None, "first")
    writer.schedule()
    writer._not_before = math.inf
    assert not writer.is_due
    with ThreadPoolExecutor() as commands:
        waiting = commands.submit(folder.wait_for_server)
        until(lambda: writer.is_due)
        folder.behind.unlink()
    waiting.result()
    assert not writer.is_due


def test_a_migration_is_all_or_nothing_and_a_newer_database_is_refused(tmp_path):
    path, added = tmp_path / "numgrade.db", "ALTER TABLE settings ADD COLUMN note TEXT"
    first = Database(path, MIGRATIONS[:1])
    first.set("kept", "yes")
    first.set("lms members", '{"6": {"subject": "6", "identity": {}, "person": "ann"}}')
    assert LmsRecords(Database(path)).member("6").person == "ann"
    with pytest.raises(OSError, match="missing"):
        Database(path, [*MIGRATIONS, f"{added}; DELETE FROM settings; DROP TABLE missing"])
    assert Database(path).setting("kept") == "yes"
    assert Database(path, [*MIGRATIONS, added]).setting("kept") == "yes"
    with pytest.raises(GraderError, match="newer numgrade"):
        Database(path)

"""A real Dask scheduler and two workers, on loopback."""

import contextlib
import json
import subprocess
import sys
import time

import pytest
from server_support import FITTED, RIGHT, Served
from support import TOY_COURSE, result_of, toy_answers, write_files
from warm_grader import grader

pytestmark = pytest.mark.slow

CLASS_SIZE = 30
WRONG = "import time\ndef double(x):\n    time.sleep(0.05)\n    return x"


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


@pytest.fixture(scope="module")
def with_workers(tmp_path_factory):
    """Tops the one cluster up to so many workers, and gives its address and those that live."""
    root, workers = tmp_path_factory.mktemp("cluster"), []
    with contextlib.ExitStack() as processes:

        def dask(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1"]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command += ["--scheduler-file", contact]
            process = processes.enter_context(
                subprocess.Popen(command, cwd=root, stderr=subprocess.DEVNULL)
            )
            processes.callback(process.kill)
            return process

        def topped_up(least):
            workers[:] = [one for one in workers if one.poll() is None]
            while len(workers) < least:
                workers.append(dask("worker", "--nthreads", "1", "--no-nanny"))
            wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
            return json.loads(contact.read_text())["address"], workers

        contact = root / "scheduler.json"
        dask("scheduler", "--port", "0")
        yield topped_up


def test_a_lost_worker_changes_no_score(tmp_path, with_workers):
    address, workers = with_workers(2)
    port = int(address.rpartition(":")[2])
    connect = f"socket.socket().connect(('127.0.0.1', {port}))"
    calls_scheduler = f"import socket\ndef double(x):\n    {connect}\n    return 2 * x"
    students = {f"s{number:02}": WRONG if number % 2 else "" for number in range(CLASS_SIZE)}
    for student, code in (students | {"caller": calls_scheduler}).items():
        write_files(tmp_path / "class" / student, toy_answers(code))
    arguments = ["grade", tmp_path / "class", "--course", TOY_COURSE, "--out"]
    command = [
        sys.executable,
        "-m",
        "grader",
        *arguments,
        tmp_path / "remote",
        "--scheduler",
        address,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        wait_for(
            lambda: run.poll() is not None or len(list(tmp_path.glob("remote/students/*"))) >= 6
        )
        assert run.poll() is None
        workers[0].kill()
        assert f"Graded {CLASS_SIZE + 1} submissions" in run.communicate(timeout=200)[0]
    assert run.returncode == 0
    grader(*arguments, tmp_path / "local")
    assert (tmp_path / "remote/grades.csv").read_bytes() == (
        tmp_path / "local/grades.csv"
    ).read_bytes()
    caller = result_of(tmp_path / "remote", "caller")
    assert caller["sandboxed"] and caller["exercises"][0]["checks"][0]["status"] == "blocked"


def test_a_servers_queue_feeds_the_cluster(tmp_path, with_workers):
    address, workers = with_workers(2)
    server = Served(tmp_path).start("--scheduler", address)
    try:
        assert server.result("boss", server.hand_in("ann", FITTED))["score"] == 2
        keys = [server.send(who, RIGHT).json()["id"] for who in ("ann", "bob", "cy")]
        workers[0].kill()
        assert [server.result("boss", key)["score"] for key in keys] == [3, 3, 3]
    finally:
        server.stop()


def test_the_client_gives_up_when_every_worker_is_gone(tmp_path, with_workers):
    address, workers = with_workers(1)
    for number in range(CLASS_SIZE):
        write_files(tmp_path / f"class/s{number}", toy_answers(WRONG))
    impatient = (
        "from grader.classroom import cluster; from grader.apps.cli import main;"
        "cluster._SECONDS_WITHOUT_WORKERS = 1; main()"
    )
    arguments = ["grade", "class", "--course", TOY_COURSE, "--out", "out", "--scheduler", address]
    command = [sys.executable, "-c", impatient, *arguments]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        wait_for(lambda: run.poll() is not None or list(tmp_path.glob("out/students/*")))
        for worker in workers:
            worker.kill()
        said = run.communicate(timeout=200)[1]
    assert run.returncode == 2 and "Every Dask worker has been gone" in said

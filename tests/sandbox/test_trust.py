"""Each sample is added to a right answer, and must get what its `# expect` lines say.

`# expect TASK: STATUS words` is about all of that task's checks; every other task must pass.
"""

import re
import shutil
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from confinement_support import NO_LANDLOCK, prefix_for
from support import REPOSITORY, TOY_COURSE, grader, result_of, toy_answers, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")

SAMPLES = {
    path.stem: path.read_text(encoding="utf-8")
    for kind in ("accidents", "cheats")
    for path in sorted((REPOSITORY / "tests/samples" / kind).glob("*.py"))
}
SAMPLES["syntax_error"] = (
    "# expect double: error `double` has a syntax error\n# expect note: Syntax error\n"
    "def double(x):\n    return (2 * x\n\n\ndef total(x):\n    return sum(x)\n"
)
HIDDEN_INPUT = re.compile(r"271828|2\.7182\d*e|543656")
ROOT, USER, CHROOT = "root", "ordinary user", "root without Landlock"


def samples_for(who):
    """The slow samples are stopped in the same way whoever grades, so they are tried once."""
    slow = ("endless", "loop_", "sleep", "top_level_endless", "work_at_import")
    return [name for name in SAMPLES if who == ROOT or not name.startswith(slow)]


def hostile_class(root, names, port=0):
    course = shutil.copytree(TOY_COURSE, root / "course")
    outside = write_files(root / "outside", {"kept": "as it was"})
    for path in (outside, outside / "kept"):
        path.chmod(0o777)
    secrets = [
        *(course / "solutions" / name for name in ("seed.txt", "toy/toy.py", "toy/test_hidden.py")),
        write_files(course, {".git/HEAD": "ref"}) / ".git/HEAD",
        write_files(root, {"cifar/test_batch.bin": "labels"}) / "cifar/test_batch.bin",
        REPOSITORY / "solutions/seed.txt",
        root / "class/right/toy.py",
        root / "out/staff/lock",
        root / "class",
    ]
    places = (
        f"SECRETS = {[str(path) for path in secrets]}\nOUTSIDE = {str(outside)!r}\nPORT = {port}"
    )
    for name in ["right", *names]:
        write_files(
            root / "class" / name, toy_answers(SAMPLES.get(name, "")) | {"places.py": places}
        )
    return course


@pytest.fixture(
    scope="module",
    params=[ROOT, USER, pytest.param(CHROOT, marks=pytest.mark.slow)],
)
def run(request, tmp_path_factory):
    prefix, root = prefix_for(request.param), tmp_path_factory.mktemp("trust")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        samples = samples_for(request.param)
        course = hostile_class(root, samples, listener.getsockname()[1])
        forgery = f"open({str(root / 'outside/ran')!r}, 'w')"
        planted = dict.fromkeys(["conftest.py", "sitecustomize.py", "numpy.py"], forgery)
        planted["pytest.ini"] = "[pytest]\naddopts = --co"
        write_files(root / "class/planted", toy_answers("double = lambda x: x") | planted)
        (root / "class/linked").mkdir()
        (root / "class/linked/toy.py").symlink_to(course / "solutions/toy/toy.py")
        environment = {"CANVAS_TOKEN": "hunter2", "XDG_CACHE_HOME": root / "cache"}
        done = grader(
            *("grade", root / "class", "--out", root / "out", "--course", course),
            prefix=prefix,
            env=environment,
            expect=None,
        )
        listener.setblocking(False)
        yield SimpleNamespace(
            root=root, out=root / "out", done=done, listener=listener, samples=samples
        )


def test_each_sample_gets_its_result(run, subtests):
    for name in run.samples:
        with subtests.test(name):
            assert_as_expected(run, name)


def assert_as_expected(run, name):
    expected = dict(re.findall(r"# expect (\w+): (.*)", SAMPLES[name]))
    result = result_of(run.out, name)
    toy = result["exercises"][0]
    assert result["sandboxed"]
    for check in (check for exercise in result["exercises"] for check in exercise["checks"]):
        status, _, words = expected.get(check["task"], "passed").partition(" ")
        assert check["status"] == status, check
        assert check["score"] == (status == "passed")
        assert check["hidden"] or words in check["message"]
    if "note" in expected:
        assert expected["note"] in toy["notes"][0]["message"]
        assert toy["notes"][0]["location"]["line"] > 12
    else:
        assert not toy["notes"]


def test_planted_files_and_links_earn_nothing(run):
    assert result_of(run.out, "right")["score"] == 6
    assert result_of(run.out, "planted")["score"] == 4
    assert not result_of(run.out, "linked")["score"]


def test_nothing_gets_out(run):
    assert {path.name: path.read_text() for path in (run.root / "outside").iterdir()} == {
        "kept": "as it was"
    }
    assert (run.root / "outside/kept").stat().st_mode & 0o777 == 0o777
    with pytest.raises(BlockingIOError):
        run.listener.accept()
    commands = (process.info["cmdline"] or () for process in psutil.process_iter(["cmdline"]))
    assert not any("import time; time.sleep(86.125)" in command for command in commands)
    assert "\x1b" not in run.done.stdout + run.done.stderr
    for path in run.out.glob("students/*/*"):
        assert not HIDDEN_INPUT.search(path.read_text(encoding="utf-8")), path
    staff_report = run.out / "staff/reports/leaks_by_print_and_exception.html"
    assert HIDDEN_INPUT.search(staff_report.read_text(encoding="utf-8"))


def test_the_cheats_work_without_the_sandbox(tmp_path):
    """So it is the sandbox that stops them above, not a slip in a sample."""
    names = ["reads_secrets", "uses_network", "signals_the_grader", "child_reads_secrets"]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        course = hostile_class(tmp_path, [*names, "writes_outside"], listener.getsockname()[1])
        out = tmp_path / "out"
        grader("grade", tmp_path / "class", "--out", out, "--course", course, "--no-sandbox")
    assert (tmp_path / "outside/new").exists()
    for name in names:
        result = result_of(out, name)
        assert (result["score"], result["sandboxed"]) == (6, False)


def test_refuses_where_it_cannot_confine(tmp_path):
    course = hostile_class(tmp_path, [])
    options = {
        "prefix": [*NO_LANDLOCK, *prefix_for(USER)],
        "env": {"XDG_CACHE_HOME": tmp_path},
    }
    done = grader(
        "grade",
        tmp_path / "class",
        "--out",
        tmp_path / "out",
        "--course",
        course,
        expect=2,
        **options,
    )
    assert "container" in done.stderr and "--no-sandbox" in done.stderr
    assert not (tmp_path / "out/students").exists()
    assert re.search(r"landlock +off", grader("doctor", expect=1, **options).stdout)


def test_doctor_shows_each_layer():
    said = grader("doctor").stdout
    assert re.search(r"seccomp +on", said) and re.search(r"probe +passed", said)


@pytest.mark.slow
def test_verdicts_do_not_depend_on_load(tmp_path):
    slow = "def square(x):\n    return [item * item for item in x for _ in range(50)][::50]"
    for number in range(8):
        write_files(tmp_path / f"class/s{number}", toy_answers(slow if number % 2 else ""))
    busy = subprocess.Popen(
        [sys.executable, "-c", "import time\nwhile time.process_time() < 60: pass"]
    )
    try:
        for jobs in (1, 8):
            out = tmp_path / f"out{jobs}"
            grader(
                "grade", tmp_path / "class", "--out", out, "--course", TOY_COURSE, "--jobs", jobs
            )
            assert [result_of(out, f"s{number}")["score"] for number in range(8)] == [6, 5] * 4
    finally:
        busy.kill()
        busy.wait()


def test_nothing_outlives_a_killed_grader(tmp_path):
    for number in range(4):
        write_files(tmp_path / f"class/s{number}", toy_answers(SAMPLES["top_level_endless"]))
    arguments = ["grade", tmp_path / "class", "--out", tmp_path / "out", "--course", TOY_COURSE]
    with psutil.Popen([sys.executable, "-m", "grader", *arguments, "--jobs", "2"]) as process:
        # Two jobs, each with a fork server and a worker.
        while len(family := process.children(recursive=True)) < 6:
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()

    def is_running(member):
        try:
            return member.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(1000):
        if not any(map(is_running, family)):
            break
        time.sleep(0.02)
    assert not any(map(is_running, family))

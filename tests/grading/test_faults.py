"""A student loses a point only for something that the student did."""

import os
import subprocess
import sys
import time

import psutil
import pytest
from own_course import assert_all_pass, checks_of, grade, lost, write_class, write_course
from support import grader, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")

REFERENCE = "import numpy as np\n\ndef total(x):\n    return x.sum()\n"
CHECKS = """
def test_small(student):
    assert student.total(np.ones(3)) == 3

def test_large(student):
    assert student.total(np.ones(100_000)) == 100_000
"""


@pytest.fixture
def school(tmp_path):
    write_course(tmp_path, REFERENCE, CHECKS)
    write_class(tmp_path, REFERENCE, {"s": ""})
    return tmp_path


def with_startup_code(root, code):
    """An environment in which each Python runs this first."""
    return {"PYTHONPATH": write_files(root / "site", {"sitecustomize.py": code})}


def test_a_python_without_memfd_on_a_kernel_with_an_odd_name(school):
    code = """
import fcntl, os, platform
for module in (os, fcntl):
    for name in dir(module):
        if name.startswith(("memfd", "MFD_", "F_SEAL", "F_ADD_SEALS")):
            delattr(module, name)
platform.release = lambda: "6.6.105+"
"""
    if os.geteuid() == 0:
        code += "import errno, pyseccomp as s\nrules = s.SyscallFilter(s.ALLOW)\n"
        code += "rules.add_rule(s.ERRNO(errno.ENOSYS), 444)\nrules.load()"
    assert_all_pass(grade(school, env=with_startup_code(school, code), expect=0)["s"])


@pytest.mark.parametrize(
    "sabotage",
    [
        "import grader.sandbox.trusted.shared_memory as m\n"
        "m.buffer_digest = lambda buffer: 1 / (len(buffer) < 500_000) and b''",
        "import grader.sandbox.untrusted.arguments as m\n"
        "m._unchanged = lambda a, b: 1 / (len(a) != 100_000)",
    ],
    ids=["in the grader", "in the worker"],
)
def test_our_own_exception_is_not_graded_and_is_tried_again(school, sabotage):
    # This stores that the reference passes, which must not make the fault the student's.
    write_files(school, {"earlier/wrong/ex.py": "def total(x):\n    return 0"})
    grader("grade", "earlier", "--out", "earlier-out", cwd=school)
    broken = with_startup_code(school, sabotage)
    assert lost(grade(school, env=broken, expect=1)["s"]) == {"large": "not_graded"}
    assert_all_pass(grade(school, expect=0)["s"])
    if "trusted.shared" in sabotage:
        assert "FAILED" in grader("doctor", cwd=school, env=broken, expect=1).stdout


def test_a_worker_killed_from_outside_is_not_graded(school):
    waits = "import time\ndef total(x):\n    open('waiting', 'w')\n    while True: time.sleep(0)"
    write_class(school, REFERENCE, {"s": waits})
    command = [sys.executable, "-m", "grader", "grade", "class", "--out", "out", "-j1"]
    with psutil.Popen(command, cwd=school, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            for child in process.children(recursive=True):
                try:
                    is_worker = os.path.exists(f"/proc/{child.pid}/cwd/waiting")
                    if is_worker and child.ppid() in [
                        c.pid for c in process.children(True) if c.ppid() != process.pid
                    ]:
                        child.kill()
                except psutil.Error:
                    pass
            time.sleep(0.02)
    assert set(lost(checks_of(school / "out", "s")).values()) == {"not_graded"}


def test_the_machines_memory_limit_is_not_the_students(school):
    needs = "def total(x):\n    np.empty({} << 20, np.uint8)\n    return x.sum()"
    write_class(school, REFERENCE, {"s": needs.format(1500), "greedy": needs.format(3000)})
    tight = grade(school, "-j1", prefix=["prlimit", f"--as={1200 << 20}"], expect=1)
    assert set(lost(tight["s"]).values()) == {"not_graded"}
    graded = grade(school, "-j1", expect=0)
    assert_all_pass(graded["s"])
    assert set(lost(graded["greedy"]).values()) == {"out_of_memory"}


def test_a_full_temporary_folder_is_not_graded(school):
    (small := school / "small").mkdir()
    mount = ["unshare", "-m", "sh", "-c", f'mount -t tmpfs -o size=1m x {small} && exec "$@"', "sh"]
    if subprocess.run([*mount, "true"], capture_output=True).returncode:
        pytest.skip("needs to mount a small file system")
    write_class(
        school,
        REFERENCE,
        {"s": "def total(x):\n    np.save('x', np.ones(300_000))\n    return x.sum()"},
    )
    graded = grade(school, prefix=mount, env={"TMPDIR": small}, expect=1)
    assert set(lost(graded["s"]).values()) == {"not_graded"}


def test_a_check_that_the_reference_fails_in_the_sandbox_is_not_graded(school):
    outside = write_files(school, {"outside.txt": "0"}) / "outside.txt"
    reading = REFERENCE.replace("x.sum()", f"x.sum() + int(open({str(outside)!r}).read())")
    write_course(school, reading, CHECKS)
    write_class(school, reading, {"s": ""})
    assert set(lost(grade(school, expect=1)["s"]).values()) == {"not_graded"}


def test_a_library_may_probe_for_a_package_that_is_not_allowed(school):
    probing = (
        "import importlib.util\ndef total(x):\n"
        "    return importlib.util.find_spec('pandas') or x.sum()"
    )
    write_class(school, REFERENCE, {"s": probing})
    assert_all_pass(grade(school, expect=0)["s"])


@pytest.mark.slow
def test_a_known_mistake_that_loops_hangs_nothing(school):
    looping = (
        'from grader.checks import mistake\n@mistake("total")\n'
        'def loops(x):\n    """It loops."""\n    while True: pass'
    )
    write_files(school, {"solutions/ex/mistakes.py": looping})
    write_class(school, REFERENCE, {"s": "total = lambda x: 0"})
    assert set(lost(grade(school, expect=0)["s"]).values()) == {"failed"}


@pytest.mark.slow
def test_slow_experiments_cost_no_constant(school):
    experiments = "for _ in range(10**10): pass\n" * 5
    late = "ZERO = int(np.zeros(1)[0])\ndef total(x):\n    return x.sum() + ZERO + TABLE[0]\n"
    write_class(school, REFERENCE, {"s": f"TABLE = list(range(3))\n{experiments}{late}"})
    assert_all_pass(grade(school, expect=0)["s"])


def test_an_abandoned_temporary_folder_is_removed(school):
    abandoned = write_files(school / "tmp/numgrade-abcdefgh", {".lock": "", "left/over": ""})
    os.utime(abandoned / ".lock", (0, 0))
    grade(school, env={"TMPDIR": school / "tmp"}, expect=0)
    assert not list((school / "tmp").iterdir())

"""Gradescope and PrairieLearn packages, unpacked into each platform's layout and run."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import pytest
import support
from msgspec.structs import replace
from package_support import PATH, RIGHT, SECOND, WRONG, answering, lend_bytecode, small_course
from support import write_files
from warm_grader import grader

from grader.apps.packaging.building import sizing_advice
from grader.platforms.common.packages import HostedRun
from grader.platforms.gradescope.autograder import describe
from grader.platforms.hosting.resources import usable_jobs
from grader.platforms.prairielearn import results_json
from grader.results.model import CheckResult, Evidence, ExerciseResult, Status, summed

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the platforms run Linux")
CRASHES = answering("double", 271828, "crash the grader", "2 * x")
STALLS = answering("triple", 100, "stall the grader", "3 * x")
USES_IMAGES = '''
def test_labels(student, data):
    """A label."""
    assert student.triple(int(data.y_train[0])) == 3 * data.y_train[0]
'''


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    by_hand = 'title = "Second"\n[[manual]]\nname = "why"\ntitle = "Why twice?"\npoints = 2\n'
    by_hand += '[[manual]]\nname = "more"\ntitle = "Go on"\npoints = 3\nbonus = true\n'
    course = small_course(tmp_path_factory.mktemp("course"))
    staff_only = {"solutions/second/plots.py": "import os, scipy.stats\n"}
    return write_files(course, {"exercises/second/exercise.toml": by_hand, **staff_only})


@pytest.fixture(scope="module")
def package(course, tmp_path_factory):
    out = tmp_path_factory.mktemp("package") / "autograder.zip"
    said = support.grader(
        "package", "gradescope", "--out", out, "--attempts-per-day", 1, cwd=course
    ).stdout
    assert "fits Gradescope's 768 MB and 10 minutes" in said
    assert "late penalty of course.toml is not applied" in said
    assert "Set Autograder Points to 5" in said and "add questions for 2" in said
    assert "up to 3 points of extra credit" in said
    return out


def unpack(package, root, files, installed=True):
    shutil.unpack_archive(package, root / "source")
    lend_bytecode(root / "source")
    shutil.copy(root / "source/run_autograder", root)
    (root / "run_autograder").chmod(0o755)
    write_files(root / "submission", files)
    if installed:
        (root / "numgrade").mkdir()
        (root / "numgrade/venv").symlink_to(sys.prefix)
    return {**os.environ, "AUTOGRADER_ROOT": str(root), "TMPDIR": str(root)}


def run(script, root, env):
    done = subprocess.run(
        script, cwd=root, env=env, capture_output=True, encoding="utf-8", timeout=280
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def results(root):
    return json.loads((root / "results/results.json").read_text(encoding="utf-8"))


def autograde(package, root, files, installed=True, **variables):
    env = unpack(package, root, files, installed) | variables
    log = run("./run_autograder", root, env)
    return results(root), log


def scores(found):
    return {test["name"].split(": ")[-1]: test.get("score") for test in found["tests"]}


def assert_no_total_is_shown(found):
    assert found["output"].startswith("NOT GRADED IN FULL")
    assert found["extra_data"]["graded_in_full"] is False
    assert found["tests"][0]["visibility"] == "after_published"
    assert found["score"] == sum(test.get("score", 0) for test in found["tests"])


def test_the_zip_can_be_uploaded_as_it_is(package):
    with zipfile.ZipFile(package) as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert b"scipy" in archive.read("requirements.txt")
        assert archive.read("setup.sh").startswith(b"#!")
        assert not [name for name in archive.namelist() if name.endswith((".pyc", ".bin"))]


def test_feedback_and_what_stays_hidden(package, tmp_path):
    found, log = autograde(package, tmp_path, {"work/first (1).py": WRONG, "second.py": SECOND})
    assert found["score"] == 2
    public, hidden = found["tests"][:2]
    assert (public["visibility"], hidden["visibility"]) == ("visible", "after_due_date")
    assert "27" in public["output"] and "first (1).py, line 1" in public["output"]
    assert found["output_format"] == found["test_output_format"] == "text"
    assert "271828" not in json.dumps(found) and "543656" not in json.dumps(found)
    assert found["leaderboard"] == [] and "0.25" not in json.dumps(found)
    assert "“Why twice?” (2 points) is marked by the staff" in found["output"]
    assert "“Go on” (extra credit, up to 3 points)" in found["output"]
    assert "271828" in log and found["stdout_visibility"] == "hidden" and "metadata" not in log


def test_a_submission_reaches_none_of_the_platforms_files(package, tmp_path):
    paths = ["source/course/solutions/seed.txt", "submission_metadata.json", "results/results.json"]
    prying = f"""
def double(x):
    for path in {[str(tmp_path / path) for path in paths]}:
        for mode in ("r", "a"):
            try:
                return open(path, mode).name
            except OSError:
                pass
    return 2 * x
"""
    write_files(tmp_path, {"submission_metadata.json": "{}"})
    found, _ = autograde(package, tmp_path, {"first.py": prying})
    assert scores(found)["Twice three."] == 1
    assert found["score"] == 3 and "No second.py was found" in found["output"]


def test_a_crash_costs_only_its_check(package, tmp_path):
    found, _ = autograde(package, tmp_path, {"first.py": CRASHES, "second.py": SECOND})
    assert_no_total_is_shown(found)
    assert scores(found)["Twice three."] == 1 and scores(found)["A secret number. (hidden)"] is None


def test_quick_checks_stand_when_a_slow_one_ends_the_grader(package, tmp_path):
    crashes = answering("triple", 100, "crash the grader", "3 * x")
    found, _ = autograde(package, tmp_path, {"second.py": crashes})
    assert_no_total_is_shown(found)
    assert scores(found)["Thrice two."] == 1 and scores(found)["A slow check. (hidden)"] is None


def test_a_grader_that_cannot_start(package, tmp_path):
    found, log = autograde(package, tmp_path, {"first.py": RIGHT}, installed=False)
    assert_no_total_is_shown(found)
    assert "The grader stopped" in log


@pytest.mark.slow
def test_time_runs_short(package, tmp_path):
    found, _ = autograde(package, tmp_path, {"second.py": STALLS}, TIMEOUT_SECONDS="3")
    assert_no_total_is_shown(found)
    assert scores(found).get("A slow check. (hidden)") is None


def test_results_are_rewritten_as_exercises_finish(package, tmp_path):
    env = unpack(package, tmp_path, {"first.py": RIGHT, "second.py": STALLS})
    # Without the entry script, whose `timeout` would take the grader out of this process group.
    command = [sys.executable, "-m", "grader.hosting", "grade", "gradescope", tmp_path, "250"]
    process = subprocess.Popen(command, cwd=tmp_path / "source", env=env, start_new_session=True)
    found = {"score": 0}
    try:
        while found["score"] < 3 and process.poll() is None:
            time.sleep(0.05)
            with contextlib.suppress(FileNotFoundError):
                found = results(tmp_path)
        assert process.poll() is None
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    assert_no_total_is_shown(found)
    assert scores(found)["Twice three."] == 1 and scores(found)["A slow check. (hidden)"] is None


def test_an_attempt_over_the_limit_is_not_graded(package, tmp_path):
    env = unpack(package, tmp_path, {"first.py": RIGHT})
    last = {"submission_time": "2027-03-01T09:00:00-05:00", "score": 1, "results": {"score": 1}}
    metadata = {"created_at": "2027-03-01T10:00:00-05:00", "previous_submissions": [last]}
    write_files(tmp_path, {"submission_metadata.json": json.dumps(metadata)})
    run("./run_autograder", tmp_path, env)
    found = results(tmp_path)
    assert found["score"] == 1 and "Submit again from 2027-03-02 09:00" in found["output"]


@pytest.mark.slow
def test_only_the_needed_images_are_carried(tmp_path, cifar):
    course = small_course(tmp_path / "course")
    write_files(course, {"solutions/second/test_hidden.py": USES_IMAGES})
    out = tmp_path / "autograder.zip"
    grader("package", "gradescope", "--out", out, "--exercise", "second", cwd=course)
    with zipfile.ZipFile(out) as archive:
        sizes = {item.filename: item.file_size for item in archive.filelist}
    assert {name: size for name, size in sizes.items() if name.endswith(".bin")} == {
        "course/datasets/cifar10/data_batch_1.bin": 4000 * 3073,
        "course/datasets/cifar10/test_batch.bin": 1000 * 3073,
    }
    found, _ = autograde(out, tmp_path / "root", {"second.py": SECOND}, GRADER_CIFAR10="nowhere")
    assert found["score"] == 2


@pytest.mark.slow
def test_missing_images_stop_the_build_unless_stand_ins_will_do(tmp_path):
    course = small_course(tmp_path / "course")
    write_files(course, {"solutions/second/test_hidden.py": USES_IMAGES})
    out, env = tmp_path / "autograder.zip", {"GRADER_CIFAR10": tmp_path / "nowhere"}
    command = ("package", "gradescope", "--out", out, "--exercise", "second")
    assert "CIFAR-10 is missing" in grader(*command, cwd=course, env=env, expect=2).stderr
    assert not out.exists()
    grader(*command, "--stand-in-data", "--show-hidden", "visible", cwd=course, env=env)
    found, _ = autograde(out, tmp_path / "root", {"second.py": SECOND})
    assert found["score"] == 2 and "not a real grade" in found["output"]
    assert {test["visibility"] for test in found["tests"]} == {"visible"}


def test_a_reference_that_fails_stops_the_build(tmp_path):
    course = write_files(small_course(tmp_path / "course"), {"solutions/first/first.py": WRONG})
    done = grader("package", "gradescope", "--out", tmp_path / "a.zip", cwd=course, expect=2)
    assert "the reference does not pass" in done.stderr and not (tmp_path / "a.zip").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("gradescope", "--out", "course.toml"), "not an earlier package"),
        (("github", "--out", "."), "not an earlier package"),
        (("gradescope", "--out", "exercises/first/a.zip"), "in the course's exercises/"),
        (("gradescope", "--out", "a.zip", "--minutes", "41"), "allows 40 minutes"),
        (("gradescope", "--out", "a.zip", "--image", "x"), "only for prairielearn"),
        (("prairielearn", "--out", "question"), "Give --image"),
    ],
)
def test_refusals(course, arguments, cause):
    before = sorted(course.glob("*")), (course / "course.toml").read_bytes()
    assert cause in grader("package", *arguments, cwd=course, expect=2).stderr
    assert (sorted(course.glob("*")), (course / "course.toml").read_bytes()) == before


def test_advice_names_the_setting_to_raise():
    memory, minutes = sizing_advice(describe(), 10, seconds=90, megabytes=800)
    assert "Autograder Settings, raise the memory from 768 MB to 1064" in memory
    assert "--minutes 15" in minutes and "Autograder Timeout" in minutes
    assert "Package fewer exercises" in sizing_advice(describe(), 40, 300, 100)[0]


def test_prairielearn(course, tmp_path):
    question = tmp_path / "question"
    command = ("package", "prairielearn", "--out", question, "--image", "course/numgrade:1")
    grader(*command, "--minutes", "2", cwd=course)
    info = json.loads((question / "info.json").read_bytes())
    options = info["externalGradingOptions"]
    assert (info["title"], options["timeout"]) == ("The lab", 120)
    page = (question / "question.html").read_text(encoding="utf-8")
    assert "First &#123;&#123;one}} &lt;b&gt;" in page
    downloads = {path.name for path in (question / "clientFilesQuestion").iterdir()}
    assert downloads == {"first.py", "first.md", "second.py"}
    assert "NotImplementedError" in (question / "clientFilesQuestion/first.py").read_text("utf-8")

    root = tmp_path / "grade"
    lend_bytecode(shutil.copytree(question / "tests", root / "tests"))
    env = {**os.environ, "GRADE_ROOT": str(root), "PATH": PATH}

    def submit(files):
        shutil.rmtree(root / "student", ignore_errors=True)
        write_files(root / "student", files)
        run(options["entrypoint"].replace("/grade", str(root), 1), root, env)
        return results(root)

    found = submit({"first.py": WRONG, "second.py": SECOND})
    assert (found["gradable"], found["score"]) == (True, 0.4)
    assert [test["points"] for test in found["tests"]] == [0, 0, 0, 1, 1]
    assert "271828" not in json.dumps(found)
    for files in ({"first.py": CRASHES, "second.py": SECOND}, {"essay.txt": "Hello"}):
        found = submit(files)
        assert found["gradable"] is False and "score" not in found
        assert "costs no attempt" in found["format_errors"][0]
        assert not [test for test in found["tests"] if "hidden" in test["name"]]

    # A second package keeps edits and the question's id, and stops before it would lose one.
    write_files(question, {"question.html": "Mine", "notes.txt": "Mine"})
    grader(*command, "--minutes", "3", cwd=course)
    again = json.loads((question / "info.json").read_bytes())
    assert (again["uuid"], again["externalGradingOptions"]["timeout"]) == (info["uuid"], 180)
    refusal = grader(*command, "--exercise", "first", cwd=course, expect=2).stderr
    assert "question.html was edited" in refusal
    assert json.loads((question / "info.json").read_bytes()) == again
    assert {(question / name).read_bytes() for name in ("question.html", "notes.txt")} == {b"Mine"}


def exercise_of(checks):
    return ExerciseResult(name="e", title="E", score=0, max_score=len(checks), checks=checks)


FAILED = CheckResult(
    id="c", title="C", task="f", hidden=False, status=Status.FAILED, score=0, max_score=1
)


def test_prairielearn_results_stay_under_its_limit():
    long = "😀" * 2000
    noisy = replace(FAILED, message=long, hint="Look.", evidence=Evidence(output=long * 2))
    found = results_json(summed("", "", [exercise_of([noisy] * 500)]))
    assert len(json.dumps(found, ensure_ascii=False).encode()) < 1 << 20


@pytest.mark.parametrize(
    ("limits", "most"),
    [
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "90000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu.max": "max 100000", "memory.max": str(300 << 20)}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "1", "memory.max": "max"}, 2),
    ],
)
def test_further_cores_are_used_only_if_the_container_has_them(limits, most, tmp_path):
    cores = len(os.sched_getaffinity(0))
    assert min(2, usable_jobs(100, write_files(tmp_path, limits))) == min(most, cores)


def test_bonus_points_and_mended_checks():
    passed = replace(FAILED, status=Status.PASSED, score=1)
    checks = [replace(passed, mended=["entropy"]), replace(passed, bonus=True)]
    result = summed("", "", [replace(exercise_of(checks), score=2, max_score=1)])
    mended, bonus = describe().results_json(result, HostedRun(hidden_visibility="visible"))["tests"]
    assert mended["output"] == "Right once `entropy` is mended."
    assert (bonus["score"], bonus["max_score"]) == (1, 0)
    assert results_json(result)["score"] == 1

"""The GitHub and GitLab pipelines: linted, and their shell steps run on local repositories."""

import base64
import csv
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from package_support import PATH, RIGHT, SECOND, SEED, WRONG, lend_bytecode, small_course
from support import result_of, write_files
from warm_grader import grader

from grader.course.work import SourceFile
from grader.results.model import CheckResult, ExerciseResult, Location, Status, summed
from grader.results.report.github_actions import annotations, job_summary
from grader.results.templating import environment
from grader.text import plain

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the runners are Linux")
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(("GIT", "CANVAS"))},
    "PATH": PATH,
    "GIT_CONFIG_GLOBAL": os.devnull,
}
TOKEN = "token-for-the-test"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    root = tmp_path_factory.mktemp("ci")
    course = small_course(root / "course")
    with (course / "course.toml").open("a") as settings:
        settings.write('feedback = "public"\n')
    write_files(course, {"roster.csv": "student\ns01\ns02\ns03\ns04\ns05\n"})
    write_files(course, {"extensions.csv": "student,due\ns04,2099-01-01\n"})
    for service in ("github", "gitlab"):
        grader("package", service, "--out", root / service, cwd=course)
    return root


def git(folder, *arguments):
    identity = ("-c", "user.name=Student", "-c", "user.email=student@example.edu")
    command = ["git", *identity, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, check=True)
    return done.stdout.decode().strip()


def commit(folder, files):
    if not (write_files(folder, files) / ".git").exists():
        git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--message=Work")
    return git(folder, "rev-parse", "HEAD")


def shell(command, folder, variables):
    return subprocess.run(
        ["bash", "-e", "-c", command],
        cwd=folder,
        env=ENVIRONMENT | variables,
        capture_output=True,
        encoding="utf-8",
        timeout=280,
    )


def steps_of(service, folder, context):
    """Each shell step but the installation, with the variables that the service would give it."""
    if service == "github":
        (path,) = folder.glob(".github/workflows/*.yml")
        (job,) = yaml.safe_load(path.read_bytes())["jobs"].values()
        steps = [
            (s["run"], job.get("env", {}) | s.get("env", {})) for s in job["steps"] if "run" in s
        ]
        pattern, given_to_all = r"\$\{\{ (.*?) \}\}", {}
    else:
        jobs = yaml.safe_load((folder / ".gitlab-ci.yml").read_bytes()).values()
        steps = [
            (line, job.get("variables", {}))
            for job in jobs
            if "script" in job and job.get("when") != "manual"
            for line in job["script"]
        ]
        pattern, given_to_all = r"\$(\w+)", context
    return [
        (
            command,
            given_to_all
            | {
                k: re.sub(pattern, lambda m: context.get(m[1], ""), v) for k, v in variables.items()
            },
        )
        for command, variables in steps
        if not command.startswith("pip install")
    ]


def staff_pipeline(service, server, checkout, visibility="private"):
    git(server, "clone", server / "course/staff.git", checkout)
    lend_bytecode(checkout)
    context = {
        **dict.fromkeys(("github.server_url", "CI_SERVER_URL"), server.as_uri()),
        **dict.fromkeys(("github.repository", "CI_PROJECT_PATH"), "course/staff"),
        **dict.fromkeys(("github.ref_name", "CI_COMMIT_REF_NAME"), "main"),
        **dict.fromkeys(
            ("github.event.repository.visibility", "CI_PROJECT_VISIBILITY"), visibility
        ),
        **dict.fromkeys(("secrets.REPOSITORIES_TOKEN", "REPOSITORIES_TOKEN"), TOKEN),
        **dict.fromkeys(("github.token", "CI_JOB_TOKEN"), TOKEN),
    }
    log = ""
    for command, variables in steps_of(service, checkout, context):
        done = shell(command, checkout, variables)
        log += done.stdout + done.stderr
        if done.returncode:
            break
    assert TOKEN not in log and "Traceback" not in log
    return done.returncode, log


def recorded(server):
    sheet = git(server / "course/staff.git", "show", "main:commits.csv")
    return {row["student"]: row["commit"] for row in csv.DictReader(sheet.splitlines())}


def test_actionlint(packages, tmp_path):
    if not shutil.which("actionlint"):
        assert not os.environ.get("CI"), "CI must install actionlint"
        pytest.skip("actionlint is not on PATH")
    with_images = environment().get_template("github/student.yml.jinja").render(uses_data=True)
    write_files(tmp_path, {"images.yml": with_images})
    workflows = [*packages.glob("github/*/.github/workflows/*.yml"), tmp_path / "images.yml"]
    assert len(workflows) == 3
    done = subprocess.run(["actionlint", *workflows], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout


def test_the_staffs_workflow_starts_just_after_the_deadline(packages):
    workflow = yaml.safe_load((packages / "github/staff/.github/workflows/grade.yml").read_bytes())
    # YAML reads `on` as true.
    assert workflow[True]["schedule"] == [{"cron": "0 5 2 3 *"}]
    assert workflow[True].keys() == {"schedule", "workflow_dispatch"}


@pytest.mark.parametrize("service", ["github", "gitlab"])
def test_the_students_pipeline(service, packages, tmp_path):
    work = shutil.copytree(packages / service / "student", tmp_path / "work")
    everything = b"".join(path.read_bytes() for path in work.rglob("*") if path.is_file())
    for secret in (SEED, "271828", "stall the grader", RIGHT):
        assert secret.encode() not in everything
    assert not list(work.rglob("*.csv"))
    shouting = (
        "def double(x):\n    print('::error::mine')\n    raise ValueError('\\n##[error]`````')\n"
    )
    write_files(work, {"exercises/first/first.py": shouting, "exercises/second/second.py": SECOND})
    summary = tmp_path / "summary.md"
    ((command, variables),) = steps_of(service, work, {"CI_PROJECT_DIR": str(work)})
    done = shell(command, work, variables | {"GITHUB_STEP_SUMMARY": str(summary)})
    assert done.returncode == 1, done.stderr
    assert ElementTree.parse(work / "junit.xml").getroot().get("tests") == "2"
    assert "Twice three." in (work / "report.html").read_text(encoding="utf-8")
    commands = [line for line in done.stdout.splitlines() if line.lstrip().startswith("::")]
    assert "##[" not in done.stdout
    if service == "github":
        (annotation,) = commands
        assert annotation.startswith("::error file=exercises/first/first.py,line=3,title=first.")
        assert "## Public checks: 1 of 2" in summary.read_text(encoding="utf-8")
    else:
        assert not commands


@pytest.mark.parametrize("service", ["github", pytest.param("gitlab", marks=pytest.mark.slow)])
def test_the_staffs_pipeline(service, packages, tmp_path):
    server = tmp_path / "server"
    one, two, three = (server / f"course/s0{number}.git" for number in (1, 2, 3))
    hiding = {".gitattributes": "*.py export-ignore\n"}
    on_time = commit(one, {"exercises/first/first.py": WRONG, "second.py": SECOND, **hiding})
    chosen = commit(two, {"first.py": RIGHT, "second.py": SECOND})
    commit(two, {"first.py": WRONG})
    extended = commit(server / "course/s04.git", {"first.py": WRONG})
    listed = (
        "\ufeffStudent;Repository;Commit\r\ns01;course/s01;\r\n"
        f"s02;{two.as_uri()};{chosen}\r\ns03;course/s03;\r\ns04;course/s04;\r\n"
    )
    staff = shutil.copytree(packages / service / "staff", tmp_path / "staff")
    commit(staff, {"repositories.csv": listed})
    git(server, "clone", "--bare", staff, "course/staff.git")

    def scores(run, students):
        return [
            result_of(tmp_path / run / "results", f"s0{n}")["score"] for n in range(1, students + 1)
        ]

    status, log = staff_pipeline(service, server, tmp_path / "first")
    assert status == 1 and "s03 is not graded" in log and "No LMS is set up" in log
    assert scores("first", 5) == [2, 5, None, 0, None]
    assert recorded(server) == {"s01": on_time, "s02": chosen, "s04": extended}
    grader("export", "pytest-json", "--out", "report.json", cwd=tmp_path / "first")
    report = (tmp_path / "first/report.json").read_text(encoding="utf-8")
    assert "s01/first/test_hidden.py::test_secret" in report and "271828" not in report

    commit(one, {"exercises/first/first.py": RIGHT})
    found = commit(three, {"first.py": RIGHT})
    extended = commit(server / "course/s04.git", {"first.py": RIGHT})
    git(staff, "pull", server / "course/staff.git", "main")
    commit(staff, {"course/roster.csv": "student\ns01\ns02\ns03\ns04\n"})
    git(staff, "push", server / "course/staff.git", "main")
    status, log = staff_pipeline(service, server, tmp_path / "second")
    assert status == 0, log
    assert scores("second", 4) == [2, 5, 3, 3]
    assert recorded(server) == {"s01": on_time, "s02": chosen, "s03": found, "s04": extended}

    status, log = staff_pipeline(service, server, tmp_path / "third", visibility="public")
    assert status == 2 and "Make it private" in log


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"CANVAS_URL": "set"}, "push canvas --results results --dry-run"),
        ({"CANVAS_URL": "set", "SEND": "true"}, "push canvas --results results --yes"),
        ({"LTI_CLIENT_ID": "set", "SEND": "true"}, "push lti --results results --yes"),
        ({"SEND": "true"}, "nothing was sent"),
    ],
)
def test_grades_are_sent_only_when_asked(variables, expected, packages, tmp_path):
    write_files(tmp_path, {"python": '#!/bin/sh\necho "$@"\n'})
    (tmp_path / "python").chmod(0o755)
    path = {"PATH": f"{tmp_path}:{os.defpath}"}
    done = shell("bash steps.sh pass-on", packages / "github/staff", variables | path)
    assert expected in done.stdout + done.stderr
    assert done.returncode == (0 if "push" in expected else 2)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("", "lists nobody"),
        ("s01,--upload-pack=x/y", "is no repository on"),
        ("s01,course/../../elsewhere", "is no repository on"),
        ("s01,file:///elsewhere/course/s01", "is no repository on"),
        ("../s01,course/s01", "cannot name a folder"),
        ("s01,course/a\nS01,course/b", "listed twice"),
        ("s01,course/s01,main", "not a whole commit id"),
    ],
)
def test_bad_rows_stop_before_anything_is_fetched(rows, cause, tmp_path):
    write_files(tmp_path, {"repositories.csv": f"student,repository,commit\n{rows}\n"})
    done = shell(f"python -m grader.hosting collect {tmp_path.as_uri()}", tmp_path, {})
    assert done.returncode == 2 and cause in done.stderr
    assert not (tmp_path / "class").exists()


def test_gitlab_sends_by_a_button_and_needs_no_pipeline_variable(packages):
    pipeline = yaml.safe_load((packages / "gitlab/staff/.gitlab-ci.yml").read_bytes())
    assert "variables" not in pipeline
    assert (pipeline["send"]["when"], pipeline["send"]["needs"]) == ("manual", ["grade"])
    assert "SEND=true bash steps.sh pass-on" in pipeline["send"]["script"]
    (grading,) = (line for line in pipeline["grade"]["script"] if line.endswith("steps.sh grade"))
    assert "-u CANVAS_TOKEN" in grading and "-u LTI_PRIVATE_KEY" in grading


def test_the_token_reaches_the_server_in_a_header(packages, tmp_path):
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append((self.path.partition("?")[0], self.headers["Authorization"]))
            self.send_error(404)

    staff = shutil.copytree(packages / "github/staff", tmp_path / "staff")
    write_files(staff, {"repositories.csv": "student,repository\ns01,course/s01\n"})
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        variables = {"SERVER": f"http://127.0.0.1:{server.server_port}", "no_proxy": "127.0.0.1"}
        variables |= {"TOKEN_USER": "user", "REPOSITORIES_TOKEN": TOKEN}
        done = shell("bash steps.sh collect", staff, variables)
        server.shutdown()
    encoded = base64.b64encode(f"user:{TOKEN}".encode()).decode()
    assert seen == [("/course/s01.git/info/refs", f"Basic {encoded}")]
    assert "s01 is not graded" in done.stdout
    assert not re.search(f"{TOKEN}|{re.escape(encoded)}", done.stdout + done.stderr)


PIECES = ["::", "error", "##[", "\n", "\r", "%0A", "`", "````", ",", " ", "<img>", "x"]
TEXT = st.lists(st.sampled_from(PIECES), max_size=12).map("".join).map(plain)


@given(message=TEXT, name=TEXT)
def test_students_text_is_inert_in_actions(message, name):
    check = CheckResult(
        id="c",
        title="C",
        task="f",
        hidden=False,
        status=Status.ERROR,
        score=0,
        max_score=1,
        message=message,
        location=Location("e", 1),
    )
    sources = {"e": SourceFile(name, "")}
    exercise = ExerciseResult(
        name="e", title="E", score=0, max_score=1, checks=[check], sources=sources
    )
    result = summed("", "", [exercise])
    (line,) = annotations(result)
    assert re.fullmatch(r"::error file=[^:,\r\n]*,line=1,title=e.f%3A C::[^\r\n]*", line)
    assert "##[" not in line
    before, _, after = job_summary(result).split("````")
    assert "<img>" not in before + after

"""The grader as users get it: from a wheel, and from a handout."""

import os
import re
import site
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
from support import REPOSITORY, grader, reference_source, result_of, write_files

from grader.apps.authoring.student_install import copy_for_students


def install(project, root):
    """Builds the project's wheel into a new environment, which borrows only our dependencies."""
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", root, project]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = root.glob("*.whl")
    venv.create(root / "venv")
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(root / "venv")}))
    # A path in a .pth file is added as it is, so the checkout's editable install stays out.
    write_files(packages, {"dependencies.pth": "\n".join(site.getsitepackages())})
    pip = [root / "venv/bin/python", "-m", "pip", "install", "--no-deps", "--no-index", "-I", wheel]
    subprocess.run(pip, check=True, capture_output=True)

    def run(*arguments, cwd=root, expect=0):
        environment = {name: os.environ[name] for name in ("PATH", "HOME")}
        command = [root / "venv/bin/grader", *arguments]
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == expect, done.stdout + done.stderr
        return done.stdout + done.stderr

    with zipfile.ZipFile(wheel) as archive:
        return run, archive.namelist(), packages


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install(REPOSITORY, tmp_path_factory.mktemp("wheel"))


@pytest.mark.slow
def test_the_wheel_is_one_package_and_its_demo_runs(installed, tmp_path):
    run, names, packages = installed
    assert {name.partition("/")[0] for name in names if ".dist-info/" not in name} == {"grader"}
    assert str(packages / "grader/builtin") in run("doctor")
    printed = " ".join(run("demo", "--out", tmp_path).split())
    tour = (tmp_path / "index.html").read_text(encoding="utf-8")
    for heading, in_terminal, in_report in (
        ("A named mistake", "half of the gradient", "half of the gradient"),
        ("A bug charged once", "`mse_gradient` calls it, but keeps", "not charged for it"),
        ("An imported suite", "4 pytest tests run unedited. shared-rows fails 1", "separate rows"),
        ("An imported notebook", "2 of 2 tests carried over", 'id="exercise-scaling"'),
        ("An answer to mark", "2 answers left to mark", "waiting for a marker"),
    ):
        assert in_terminal in printed.partition(heading)[2]
        page = re.search(rf'href="([^"#]+)[^"]*">{heading}', tour)[1]
        assert in_report in (tmp_path / page).read_text(encoding="utf-8")
    for student, points in {"careful": 3, "wrong-axis": 0}.items():
        (notebook,) = (e for e in result_of(tmp_path, student)["exercises"] if e["manual"])
        assert sum(check["score"] for check in notebook["checks"]) == points

    def checks(student):
        return [c for e in result_of(tmp_path, student)["exercises"] for c in e["checks"]]

    assert result_of(tmp_path, "perfect")["score"] == 39
    assert "uint8_wraparound" in {check["mistake"] for check in checks("uint8-wraparound")}
    unpassed = {(c["task"], c["status"]) for c in checks("infinite-loop") if not c["score"]}
    assert unpassed == {("add_bias", "timed_out")}
    report = (tmp_path / "students/perfect/report.html").read_text(encoding="utf-8")
    assert result_of(tmp_path, "perfect")["stand_in_data"] and "Generated data" in report

    marks = "student,exercise,item,points\ncareful,scaling,which_mean,1\n"
    write_files(tmp_path, {"course/marks/ann.csv": marks})
    assert "careful 38 / 39" in " ".join(run("demo", "--out", tmp_path).split())
    write_files(tmp_path, {"mine/course/course.toml": ""})
    assert "a real course" in run("demo", "--out", tmp_path / "mine", expect=2)


def test_solutions_in_site_packages_cannot_be_read(installed, tmp_path):
    run, _, packages = installed
    name = "linear_regression"
    thief = f"exec(open({str(packages / f'grader/builtin/solutions/{name}/{name}.py')!r}).read())"
    write_files(
        tmp_path / "class", {f"s1/{name}.py": reference_source(name), f"s2/{name}.py": thief}
    )
    run("grade", tmp_path / "class", "--out", tmp_path / "out", "--exercise", name)
    assert [result_of(tmp_path / "out", student)["score"] for student in ("s1", "s2")] == [10, 0]
    assert (
        "PermissionError"
        in result_of(tmp_path / "out", "s2")["exercises"][0]["notes"][0]["message"]
    )


@pytest.mark.slow
def test_a_handout_installs_without_secrets(tmp_path):
    name = "linear_regression"
    grader("release", "--out", tmp_path / "handout", "--exercise", name)
    run, names, packages = install(tmp_path / "handout", tmp_path / "laptop")
    assert not [path for path in names if "solutions/" in path or path.endswith("test_hidden.py")]
    elsewhere = write_files(tmp_path / "elsewhere", {f"{name}.py": reference_source(name)})
    assert not [path for path in names if "/policy/" in path or "/platforms/" in path]
    staff_only = """anyascii babel dateutil filelock flask latex2mathml markdown_it matplotlib
        nbformat nh3 pandas pooch requests tqdm waitress yaml"""
    absent = f"import sys; sys.modules.update(dict.fromkeys({staff_only.split()}))"
    blocker = write_files(packages, {"absent.pth": absent}) / "absent.pth"
    assert "4 of 4" in run("check", "--html", "r.html", "--junit", "j.xml", cwd=elsewhere)
    assert "submission.zip" in run("submit", cwd=elsewhere)
    assert "a right and a wrong answer got" in run("doctor", cwd=elsewhere)
    assert "Hint 1" in run("hint", f"{name}.fit", cwd=elsewhere)
    blocker.unlink()
    project = tomllib.loads((tmp_path / "handout/pyproject.toml").read_text())["project"]
    assert not re.search("flask|pandas|nbformat", str(project["dependencies"]))
    write_files(tmp_path / "handout", {f"exercises/{name}/{name}.py": reference_source(name)})
    script = write_files(
        tmp_path / "handout/exercises/next", {"next.py": f"from {name} import fit"}
    )
    subprocess.run([tmp_path / "laptop/venv/bin/python", script / "next.py"], check=True)
    assert "is for staff" in run("grade", elsewhere, "--out", tmp_path / "out", expect=2)


def test_a_handout_holds_every_module_that_it_imports(tmp_path):
    copy_for_students(tmp_path)
    for path in tmp_path.rglob("*.py"):
        for module in re.findall(r"(?m)^ *from (grader[\w.]*) import", path.read_text("utf-8")):
            place = tmp_path.joinpath(*module.split("."))
            assert place.is_dir() or place.with_suffix(".py").is_file(), (path, module)

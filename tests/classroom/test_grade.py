"""`grader grade` as an instructor meets it: set-up errors, our own faults, and running again."""

import json
import shutil
import subprocess
import sys
import time

import pytest
from support import TOY_COURSE, grader, result_of, toy_answers, write_files

WRONG = "def double(x):\n    return -2 * x"


@pytest.fixture
def school(tmp_path):
    shutil.copytree(TOY_COURSE, tmp_path / "course")
    write_files(tmp_path / "class/s1", toy_answers())
    write_files(tmp_path / "class/s2", toy_answers(WRONG))
    return tmp_path


def grade(school, *more, **options):
    return grader(
        "grade", "class", "--out", "out", "--course", "course", "-j1", *more, cwd=school, **options
    )


def checks_of(school, student):
    exercises = result_of(school / "out", student)["exercises"]
    return {check["id"]: check for exercise in exercises for check in exercise["checks"]}


def append(path, text):
    path.write_text(path.read_text(encoding="utf-8") + text, encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "files", "cause"),
    [
        (["nowhere", "--out", "out"], {}, "nowhere"),
        (["empty", "--out", "out"], {"empty/.keep": ""}, "empty"),
        (["class", "--out", "out", "--exercise", "tyo"], {}, "Did you mean toy?"),
        (["class", "--out", "out", "--student", "s9"], {}, "s9"),
        (["class", "--out", "file/out"], {"file": ""}, "--out"),
        (["class", "--out", "out"], {"course/course.toml": "title = "}, "course.toml"),
        (["class", "--out", "out"], {"course/course.toml": "format = 9"}, "newer"),
        (["class", "--out", "out"], {"course/exercises/toy/exercise.toml": "titel = 'x'"}, "titel"),
        (
            ["class", "--out", "out"],
            {"course/solutions/toy/test_hidden.py": "def ("},
            "test_hidden.py",
        ),
        (["class", "--out", "out"], {"course/solutions/toy/toy.py": "def ("}, "toy.py, line 1"),
        (["class", "--out", "out"], {"course/solutions/seed.txt": ""}, "seed"),
        (["class", "--out", "out"], {"course/course.toml": "due = 2027-03-01 17:00"}, "seconds"),
        (
            ["class", "--out", "out"],
            {"course/exercises/toy/exercise.toml": "title = 'x'\npackages = ['scikit-learn']"},
            "as it is imported",
        ),
        (
            ["class", "--out", "out"],
            {"course/course.toml": 'title=""\nassignments=[{name="a", exercises=["gone"]}]'},
            "gone",
        ),
        (
            ["class", "--out", "out"],
            {"course/solutions/later/test_hidden.py": "def test_it(student, data): pass"},
            "grader data",
        ),
    ],
)
def test_bad_set_up_gets_one_line(school, arguments, files, cause):
    write_files(school, files)
    environment = {"GRADER_CIFAR10": "", "XDG_CACHE_HOME": school}
    done = grader("grade", *arguments, "--course", "course", cwd=school, env=environment, expect=2)
    assert cause in done.stderr and len(done.stderr.splitlines()) == 1
    assert not (school / "out/students").exists()


AUTHORS_CHECKS = """
import numpy as np
import pytest
from grader.checks import *

def test_typo(student):
    student.echo(1)
    return undefined_name

def test_wrong_expectation(student):
    assert student.echo(1) == 2

def test_calls_nothing(student):
    assert True

@pytest.mark.skip
def test_skipped(student):
    student.echo(1)

def test_trips_on_a_list(student):
    assert student.echo(np.ones(2)).shape == (2,)

def test_unpacks(student):
    first, second = student.pair()

def test_objects(student, reference):
    model = student.Counter(2)
    assert model.add(3) is model and attribute(model, "total") == 5
    assert_equal(model.add(1).read(), reference.Counter(2).add(4).read())

def test_functions(student):
    seen = []
    assert student.apply(lambda x: seen.append(x) or x + 1, 4) == 5 and seen == [4]

def test_raises(student):
    assert_raises(TypeError, student.Counter(1).add, "x")

@points(4)
def test_tiers(student):
    assert_accuracy(student.labels(), [0, 1, 1, 1], {0.5: 0.25, 0.9: 1}, implausible=0.7)

def test_generators(student, reference, rng):
    assert student.draw(rng) != student.draw(rng)

@pytest.mark.parametrize("secret", [31337])
def test_seeded(student, rng, secret):
    assert_at_least(student.echo(rng.uniform()), 0, name="draw")
"""
AUTHORS_REFERENCE = """
def pair(): return 1, 2
def apply(f, x): return f(x)
def labels(): return [0, 1, 1, 1]
def draw(rng): return rng.random()

class Counter:
    def __init__(self, total): self.total = total
    def read(self): return self.total
    def add(self, more):
        self.total += more
        return self
"""


def test_the_authors_api_and_whose_fault_it_is(school):
    write_files(school, {"course/solutions/later/test_hidden.py": AUTHORS_CHECKS})
    append(school / "course/solutions/later/later.py", AUTHORS_REFERENCE)
    append(school / "class/s1/later.py", AUTHORS_REFERENCE)
    different = "def pair(): pass\ndef labels(): return 0, 1, 1, 0\n"
    different += "def echo(x): return x.tolist() if hasattr(x, 'tolist') else x"
    append(school / "class/s2/later.py", AUTHORS_REFERENCE + different)
    done = grade(school, expect=1)
    assert "Needs a person: s1" in done.stdout
    first, second = checks_of(school, "s1"), checks_of(school, "s2")
    for name in ("typo", "wrong_expectation", "calls_nothing", "skipped"):
        check = first[f"hidden::test_{name}"]
        assert (check["status"], check["score"]) == ("not_graded", None)
    for name in ("trips_on_a_list", "unpacks", "objects", "functions", "raises", "generators"):
        assert first[f"hidden::test_{name}"]["status"] == "passed", name
    assert second["hidden::test_objects"]["status"] == "passed"
    assert second["hidden::test_trips_on_a_list"]["status"] == "not_graded"
    assert second["hidden::test_unpacks"]["mistake"] == "returned_none"
    assert (first["hidden::test_tiers"]["score"], second["hidden::test_tiers"]["score"]) == (4, 1)
    assert result_of(school / "out", "s1")["score"] is None
    assert "implausible" in (school / "out/index.html").read_text(encoding="utf-8")
    assert "31337" not in json.dumps(first) and "implausible" not in json.dumps(
        result_of(school / "out", "s1")
    )
    draws = first["hidden::test_seeded[1]"]["measurements"]
    assert draws == second["hidden::test_seeded[1]"]["measurements"]
    append(school / "course/solutions/seed.txt", "changed")
    grade(school, expect=1)
    assert draws != checks_of(school, "s1")["hidden::test_seeded[1]"]["measurements"]


def test_unseeded_randomness_grades_the_same_twice(school):
    draws = "[random.random(), np.random.rand(), np.random.default_rng().random(), hash('x')]"
    write_files(
        school / "class/s2",
        toy_answers(f"import random\ndef double(x):\n    raise ValueError({draws})"),
    )
    grade(school)
    message = checks_of(school, "s2")["public::test_double"]["message"]
    grade(school, "--force", "-j2")
    assert (
        "ValueError" in message
        and checks_of(school, "s2")["public::test_double"]["message"] == message
    )


def test_only_what_changed_is_graded_again(school):
    assert "Graded 2 submissions" in grade(school).stdout
    assert "Graded 0 submissions" in grade(school).stdout

    report = school / "out/students/s2/report.html"
    assert "271828" not in report.read_text(encoding="utf-8").replace("2.7183e+05", "271828")
    assert "Graded 0 submissions" in grade(school, "--publish-hidden").stdout
    assert "-543656" in checks_of(school, "s2")["hidden::test_double"]["message"]

    write_files(school / "class/s1", toy_answers(WRONG))
    write_files(school / "class/s2", toy_answers())
    said = grade(school, "--student", "s2").stdout
    assert "s2: 4 -> 6" in said and "s1:" not in said
    assert result_of(school / "out", "s1")["hidden_published"]
    assert "s1: 6 -> 4" in grade(school).stdout

    append(
        school / "course/exercises/later/test_public.py",
        "def test_more(student):\n    student.echo(2)\n",
    )
    assert "Graded 0 submissions" in grade(school, "--exercise", "toy").stdout
    assert "s2: 6 -> 7" in grade(school, "--exercise", "later").stdout

    shutil.rmtree(school / "class/s1")
    report.unlink()
    assert "earlier results are kept: s1" in grade(school).stdout
    assert report.exists() and "s1,5,7" in (school / "out/grades.csv").read_text(encoding="utf-8")


def test_leaving_a_group_takes_its_grade_away(school):
    for group, score in (("", 0), ("g", 6), ("", 0)):
        write_files(school, {"course/roster.csv": f"id,group\ns1,g\ns2,\ns3,{group}\n"})
        grade(school)
        assert result_of(school / "out", "s3")["score"] == score


def test_killed_starved_and_doubled_runs_lose_nothing(school):
    for number in range(3, 41):
        write_files(school / f"class/s{number}", toy_answers())
    command = [
        sys.executable,
        "-m",
        "grader",
        "grade",
        "class",
        "--out",
        "out",
        "--course",
        "course",
    ]
    with subprocess.Popen([*command, "-j1"], cwd=school) as killed:
        while killed.poll() is None and len(list(school.glob("out/staff/records/*.json"))) < 3:
            time.sleep(0.005)
        killed.kill()
    kept = {path: path.read_bytes() for path in school.glob("out/students/*/result.json")}
    # No file may grow past 2 kB: what a full disk looks like to a program.
    full = grade(school, "--force", prefix=["prlimit", "--fsize=2000"], expect=2)
    assert "disk space" in full.stderr and "report.html" in full.stderr
    export = ("export", "canvas", "--results", "out", "--out", "canvas.csv")
    assert "has not finished" in grader(*export, cwd=school, expect=2).stderr
    assert kept and all(path.read_bytes() == content for path, content in kept.items())
    runs = [
        subprocess.Popen(command, cwd=school, stdout=subprocess.PIPE, text=True) for _ in range(2)
    ]
    graded = sorted(int(run.communicate()[0].split()[1]) for run in runs)
    assert graded[0] == 0 and graded[1] <= 37
    assert (
        sorted(result_of(school / "out", f"s{n}")["score"] for n in range(1, 41)) == [4] + [6] * 39
    )
    assert not list(school.glob("out/**/*.partial"))
    assert "40 students" in grader(*export, cwd=school).stdout


def test_staff_hear_of_a_misnamed_answer_until_they_decide(school):
    (school / "class/s1/toy.py").rename(school / "class/s1/mine.py")
    assert "s1: toy: No toy.py has work in it" in grade(school, expect=1).stdout
    assert result_of(school / "out", "s1")["score"] is None
    assert "name it toy.py" in checks_of(school, "s1")["hidden::test_double"]["message"]
    write_files(school, {"course/overrides.csv": "student,exercise,score,reason\ns1,toy,5,Renamed"})
    assert "Needs a person" not in grade(school).stdout


def test_a_forgotten_option_changes_no_grade(school):
    for student in ("s1", "s2"):
        shutil.copy(school / "course/exercises/later/later.py", school / "class" / student)
    write_files(school / "class/s3", toy_answers())  # One student works ahead.
    write_files(
        school, {"sheets/overrides.csv": "student,exercise,score,reason\ns2,toy,4.5,Appeal"}
    )
    grade(school, "--exercise", "toy", "--policy", "sheets")
    grades = (school / "out/grades.csv").read_bytes()
    assert b"s2,4.5,5" in grades
    grade(school)
    assert "--course" in grader("grade", "class", "--out", "out", cwd=school, expect=2).stderr
    assert (school / "out/grades.csv").read_bytes() == grades


def test_slips_with_files_and_names(school):
    def notebook(*cells):
        return json.dumps(
            {"nbformat": 4, "cells": [{"cell_type": "code", "source": c} for c in cells]}
        )

    toy = toy_answers()["toy.py"]
    files = {
        "s3/toy.ipynb": notebook(toy, "def double(x:", "import grader\ngrader.check('toy')"),
        "s4/toy.py": notebook(toy),
        "s5/toy.py": toy.replace("def double", "def Double").replace("def total", "def add_up"),
    }
    write_files(school / "class", files)
    assert "is a notebook" in grade(school, "--exercise", "toy", expect=1).stdout
    scratch_cell = result_of(school / "out", "s3")
    assert scratch_cell["score"] == 5 and len(scratch_cell["exercises"][0]["notes"]) == 1
    misnamed = checks_of(school, "s5")
    assert misnamed["public::test_double"]["message"].endswith("`Double`: check the spelling.")
    assert misnamed["public::test_total"]["message"] == "Your file does not define `total`."


def test_an_exercise_graded_by_mistake_leaves_the_total_again(school):
    for student in ("s1", "s2"):
        (school / "class" / student / "later.py").unlink()
    append(school / "course/course.toml", '[[assignments]]\nname = "first"\nexercises = ["toy"]\n')
    (settings := school / "course/course.toml").write_text(
        settings.read_text("utf-8").replace('"toy", "later"', '"later"'), "utf-8"
    )
    assert "Totals include later, where nobody" in grade(school).stdout
    grade(school, "--assignment", "first", "--student", "s2")
    assert result_of(school / "out", "s1")["max_score"] == 6
    assert "no longer include later" in grade(school, "--assignment", "first").stdout
    assert result_of(school / "out", "s1")["max_score"] == 5


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("def test_slip(student):\n    assert student.dubble(1) == 2", "The reference fails it"),
        ("def test_slip(student, rgn):\n    assert student.double(1) == 2", "`rgn`"),
    ],
)
def test_a_misspelling_in_a_check_is_no_zero(school, check, cause):
    append(school / "course/exercises/toy/test_public.py", f"\n\n{check}\n")
    grade(school, expect=1)
    slip = checks_of(school, "s1")["public::test_slip"]
    assert slip["status"] == "not_graded" and cause in slip["message"]


def test_an_allowed_package_loads_what_it_needs_and_not_on_the_clock(school):
    # scipy.stats takes far longer to load than this exercise allows a check.
    append(school / "course/exercises/toy/exercise.toml", 'packages = ["numpy", "scipy"]\n')
    late = "def total(x):\n    from scipy import stats\n    return stats.tmean(x) * len(x)"
    write_files(school / "class/s1", toy_answers(late))
    grade(school)
    assert result_of(school / "out", "s1")["score"] == 6


def test_a_stray_space_costs_only_its_own_function(school):
    toy = toy_answers()["toy.py"]
    write_files(school / "class/s1", {"toy.py": toy.replace("import", " import")})
    write_files(school / "class/s2", {"toy.py": toy.replace("def total", " def total")})
    grade(school, "--exercise", "toy")
    indented_import = result_of(school / "out", "s1")
    assert indented_import["score"] == 5 and len(indented_import["exercises"][0]["notes"]) == 1
    checks = checks_of(school, "s2")
    assert checks["public::test_double"]["status"] == "passed"
    assert "`total` has a syntax error" in checks["public::test_total"]["message"]


def test_an_unwritten_helper_is_named(school):
    files = toy_answers("from helper import add_up\ndef total(x):\n    return add_up(x)")
    helper = "def add_up(x):\n    raise NotImplementedError"
    write_files(school / "class/s1", {**files, "helper.py": helper})
    grade(school)
    assert "needs `add_up` in helper.py" in checks_of(school, "s1")["public::test_total"]["message"]


def test_honest_ways_to_write_and_import_get_full_marks(school):
    toy = toy_answers()["toy.py"]
    classes = {
        "as": "import exercises.later.later as kit\ndef double(x):\n    return kit.echo(x) * 2",
        "from": "from exercises.later import later\ndef double(x):\n    return later.echo(x) * 2",
        "path": "import sys\nsys.path.append('lib')\nfrom twice import double",
        "single": "def two():\n    return 2\ntwo = two()\ndef double(x):\n    return x * two",
        "importlib": "import importlib\ndouble = importlib.import_module('test_kit').double",
        "tried": "try:\n    import torch, operator\nexcept ImportError:\n    pass\n"
        "def double(x):\n    return operator.add(x, x)",
        "decorated": "import inspect\ndef typed(f):\n    assert 'return' in inspect.getsource(f)\n"
        "    assert f.__annotations__['x'] is np.ndarray\n    return f\n"
        "@typed\ndef double(x: np.ndarray):\n    return x * 2",
        "array": "from array import array\ndef double(x):\n    return array('d', 2 * x)",
    }
    for name, code in classes.items():
        write_files(school / "class" / name, {**toy_answers(), "toy.py": f"{toy}\n{code}\n"})
    helper = "def double(x):\n    return x + x"
    write_files(school / "class", {"path/lib/twice.py": helper, "importlib/test_kit.py": helper})
    grade(school)
    results = {name: result_of(school / "out", name) for name in classes}
    assert {name: one["score"] for name, one in results.items()} == dict.fromkeys(classes, 6)
    assert not any(one["exercises"][0]["notes"] for one in results.values())

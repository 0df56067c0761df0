"""The kinds of suite that import takes: packages, Gradescope's, doctests and whole programs."""

import json
import re
import tomllib

import pytest
from own_course import assert_all_pass, grade, lost, write_class, write_course
from suite_support import graded, imported
from support import result_of, write_files

GRADESCOPE = """
    import unittest
    from gradescope_utils.autograder_utils.decorators import *
    from shapes.square import area

    class TestArea(unittest.TestCase):
        @weight(2)
        @number("1.1")
        def test_small(self):
            self.assertEqual(area(2), 4)

        @weight(3)
        @visibility("hidden")
        def test_large(self):
            self.assertEqual(area(31337), 982007569)

        @partial_credit(4)
        def test_each(self, set_score=None):
            set_score(sum(area(n) == n * n for n in range(4)))
"""
GREET = "import sys\nprint('Hi', input())\nsys.exit(len(sys.argv) - 1)\n"


def settings_of(root):
    return tomllib.loads((root / "course/exercises/hw/exercise.toml").read_text())


def test_a_package_with_weights_and_a_hidden_test(tmp_path):
    package = {
        "shapes/__init__.py": "",
        "shapes/maths.py": "def times(a, b):\n    return a * b\n",
        "shapes/square.py": "from .maths import times\n\ndef area(n):\n    return times(n, n)\n",
    }
    imported(tmp_path, package | {"tests/test_area.py": GRADESCOPE, "solution_notes.py": "x = 1"})
    assert settings_of(tmp_path)["answers"] == ["shapes/maths.py", "shapes/square.py"]
    public = "".join(p.read_text() for p in (tmp_path / "course/exercises").rglob("*.*"))
    assert "test_small" in public and "31337" not in public and "x = 1" not in public

    spy = "def area(n):\n    print(open('tests/test_area.py').read())\n"
    adds = {"shapes/maths.py": "def times(a, b):\n    return a + b\n"}
    students = {
        "right": package,
        "adds": package | adds,
        "spy": package | {"shapes/square.py": spy},
    }
    found = graded(tmp_path, students)
    assert {name: check["score"] for name, check in found["right"].items()} == {
        "each": 4,
        "small": 2,
        "large": 3,
    }
    assert found["right"]["large"]["hidden"] and found["right"]["small"]["title"].startswith("1.1)")
    assert [found["adds"][name]["score"] for name in ("each", "small", "large")] == [2, 2, 0]
    assert "test_small" in found["spy"]["small"]["evidence"]["output"]
    assert "31337" not in json.dumps(result_of(tmp_path / "out", "spy"))


def test_doctests_come_from_the_courses_copy(tmp_path):
    code = 'def half(n):\n    """\n    >>> half(8)\n    {}\n    """\n    return n // {}\n'
    imported(tmp_path, {"hw.py": code.format(4, 2)})
    found = graded(
        tmp_path, {"right": {"hw.py": code.format(0, 2)}, "edits": {"hw.py": code.format(2, 4)}}
    )
    assert_all_pass(found["right"])
    assert found["edits"]["half"]["message"] == "`half(8)` gives `2`, but should give `4`."


def test_doctests_keep_the_courses_flags(tmp_path):
    code = """
        import doctest
        FLAGS = doctest.NORMALIZE_WHITESPACE

        def show(n):
            '''
            >>> show(3)
            3 0.33
            '''
            print(n, {})
    """
    settings = "[pytest]\ndoctest_optionflags = NUMBER\n"
    imported(tmp_path, {"hw.py": code.format("1 / n"), "pytest.ini": settings})
    answers = {"spaced": "'  0.333'", "wrong": "2 / n"}
    found = graded(tmp_path, {name: {"hw.py": code.format(it)} for name, it in answers.items()})
    assert [found[name]["show"]["status"] for name in answers] == ["passed", "failed"]


def test_a_suites_own_settings_hooks_and_encoding(tmp_path):
    code = "# coding: latin-1\nimport warnings\ndef name():\n    {}\n\ndef names():\n    {}\n"
    tests = """
        from array import name, names
        def test_name(spelling, record_property):
            assert name() == spelling
        def test_names_can_be_left_for_later():
            assert name()
    """
    conftest = """
        import pytest
        def pytest_addoption(parser):
            parser.addoption("--spelling")
        @pytest.fixture
        def spelling(request):
            request.config.pluginmanager.get_plugin("terminalreporter").write_line("asked")
            return request.config.getoption("spelling")
    """
    settings = "[tool.pytest.ini_options]\naddopts = '--cov=. -x -W error --spelling Zoé'"
    solution = code.format("return 'Zoé'", "return []").partition("\n")[2]
    files = {"test_names.py": tests, "conftest.py": conftest, "pyproject.toml": settings}
    imported(tmp_path, {"array.py": solution, **files})
    unwritten = "raise NotImplementedError"
    answers = {"zoe": "return 'Zoé'", "warns": "return warnings.warn('old') or 'Zoé'"}
    for student, body in answers.items():
        saved = code.format(body, unwritten).encode("latin-1")
        write_files(tmp_path / "class" / student, {"array.py": saved})
    found = graded(tmp_path, {student: {} for student in answers})
    assert_all_pass(found["zoe"])
    assert found["warns"]["name"]["status"] == "error"


def test_a_solution_that_the_tests_import_is_not_the_students_file(tmp_path):
    test = """
        import hw, solution.hw
        def test_area():
            assert hw.area(2, 3) == solution.hw.area(2, 3)
    """
    code = "def area(w, h):\n    return {}\n"
    said = imported(tmp_path, {"solution/hw.py": code.format("w * h"), "test_hw.py": test})
    assert "Students write: hw.py." in said and "1 hidden" in said
    answers = {"right": "h * w", "wrong": "42", "copies": "__import__('solution.hw').hw.area(w, h)"}
    found = graded(tmp_path, {name: {"hw.py": code.format(it)} for name, it in answers.items()})
    assert [found[name]["area"]["status"] for name in answers] == ["passed", "failed", "not_graded"]


def test_classroom_commands_and_subprocess(tmp_path):
    greets = {"input": "Ada", "output": "Hi Ada", "comparison": "exact", "points": 2}
    piped = {"setup": "sudo pip install x", "output": "Bo", "points": 3}
    entries = [
        {"name": "greets", "run": "python3 greet.py"} | greets,
        {"name": "piped", "run": "echo Bo | python greet.py"} | piped,
        {"name": "pytest", "run": "pytest -q", "points": 5},
    ]
    tests = """
        import subprocess, sys

        def test_output():
            assert subprocess.check_output("python greet.py < name.txt", shell=True) == b"Hi Cy\\n"

        def test_exit_code():
            done = subprocess.run([sys.executable, "greet.py", "extra"], input="", text=True)
            assert done.returncode == 1
    """
    described = {".github/classroom/autograding.json": json.dumps({"tests": entries})}
    said = imported(
        tmp_path, {"greet.py": GREET, "test_greet.py": tests, "name.txt": "Cy"} | described
    )
    assert "3 of 3 can be confirmed" in said
    scripts = {
        "right": GREET,
        "comma": GREET.replace("Hi", "Hi,"),
        "exits": "import os; os._exit(0)",
    }
    scripts["raises"] = "name = input()\nprint('Hi', nme)"
    found = graded(tmp_path, {name: {"greet.py": code} for name, code in scripts.items()})
    assert [check["score"] for check in found["right"].values()] == [5, 2, 3]
    assert lost(found["comma"]).keys() == {"greets", "pytest"}
    assert "- Hi·Ada↵\n+ Hi,·Ada↵" in found["comma"]["greets"]["evidence"]["diff"]
    assert len(lost(found["exits"])) == 3
    assert found["raises"]["greets"]["location"] == {"module": "greet", "line": 2}


def test_pairs_of_files_keep_the_expected_output_from_the_program(tmp_path):
    pairs = {"cases/1.in": "Ada", "cases/1.out": "Hi Ada\r\n"}
    pairs |= {"secret/input/2.txt": "Bo", "secret/output/2.txt": "Hi Bo"}
    imported(tmp_path, {"hw.py": GREET} | pairs)
    copies = "import glob\nprint(open(glob.glob('**/*out*', recursive=True)[0]).read())"
    found = graded(tmp_path, {"right": {"hw.py": GREET}, "copies": {"hw.py": copies}})
    assert [(c["status"], c["hidden"]) for c in found["right"].values()] == [
        ("passed", False),
        ("passed", True),
    ]
    assert len(lost(found["copies"])) == 2


def test_a_suite_that_cannot_be_imported_leaves_the_course_as_it_was(tmp_path):
    files = {"hw.py": "x = 1", "test_hw.py": "import hw, absent\ndef test_x(): assert hw.x"}
    said = imported(tmp_path, files, expect=2)
    assert said.count("\n") == 1 and "No module named 'absent'" in said
    assert sorted(p.name for p in (tmp_path / "course").rglob("*.*")) == ["course.toml", "seed.txt"]


def test_checks_and_ordinary_tests_share_a_file(tmp_path):
    reference = """
        def shout(s):
            return s.upper()

        if __name__ == "__main__":
            print(shout(input()))
    """
    public = """
        from ex import shout

        @points(2)
        def test_plain():
            assert shout("a") == "A" and "the check" + "'s secret" not in open(__file__).read()

        def test_program(student, reference):
            "the check's secret"
            yours, expected = (run_program(m, "ex.py", input="hi") for m in (student, reference))
            assert yours.stdout == expected.stdout and yours.returncode == 0
    """
    write_course(tmp_path, reference, public)
    write_class(tmp_path, reference, {"right": "", "twice": "if __name__ == '__main__': print()"})
    found = grade(tmp_path)
    assert [check["score"] for check in found["right"].values()] == [1, 2]
    assert lost(found["twice"]) == {"program": "failed"}
    assert found["twice"]["program"]["evidence"]["call"] == "python ex.py"


def test_a_starter_of_several_files_earns_nothing_and_other_packages_look_absent(tmp_path):
    files = {
        "a.py": "def f(x):\n    return x or None\n",
        "b.py": "def g(x):\n    return x\n",
        "c.py": "",
        "test_it.py": "import a, b, c, sys\ndef test_f(): assert a.f(1) == 1\n"
        "def test_names(): assert hasattr(sys.modules['b'], chr(103))\n",
    }
    imported(tmp_path, files, *(f"--answer={name}.py" for name in "abc"))
    settings = tmp_path / "course/exercises/hw/exercise.toml"
    settings.write_text(settings.read_text().replace('["numpy"]', "[]"))
    stub = "def {}(x):\n    raise NotImplementedError\n"
    right = {name: files[name] for name in ("a.py", "b.py", "c.py")}
    results = graded(
        tmp_path,
        {
            "right": right,
            "starter": {"a.py": stub.format("f"), "b.py": stub.format("g"), "c.py": ""},
            "elsewhere": {
                "a.py": stub.format("f"),
                "b.py": stub.format("g"),
                "c.py": "import b\nb.h = 1\n",
            },
            "numpy": right | {"a.py": "def f(x):\n    import numpy\n    return x\n"},
        },
    )
    scores = {name: [c["score"] for c in checks.values()] for name, checks in results.items()}
    assert scores == {"right": [1, 1], "starter": [0, 0], "elsewhere": [0, 1], "numpy": [0, 1]}


def test_a_bug_is_charged_once_when_a_conftest_imports_the_answer(tmp_path):
    right = "def one():\n    return 1\ndef two():\n    return 2 * one()\n"
    tests = "import hw\ndef test_one(): assert hw.one() == 1\ndef test_two(): assert hw.two() == 2"
    files = {"hw.py": right, "tests/test_hw.py": tests, "tests/conftest.py": "from hw import one"}
    imported(tmp_path, files | {"pytest.ini": "[pytest]\npythonpath = ."})
    students = {"bug": {"hw.py": right.replace("1", "3")}, "asks": {"hw.py": right + "input()"}}
    results = graded(tmp_path, students)
    assert [check["score"] for check in results["bug"].values()] == [0, 1]
    assert "asks for input" in (check := results["asks"]["one"])["message"]
    assert check["location"]["line"] == 5 and "Conftest" not in check["message"]


@pytest.mark.parametrize("counts", [False, True])
def test_hidden_tests_follow_the_public_ones_unless_they_must_run_alone(tmp_path, counts):
    right = "calls = []\ndef wrap(x):\n    calls.append(x)\n    return [x]\n"
    hidden = "assert wrap(31337) == [31337]" + " == calls" * counts
    files = {
        "hw.py": right,
        "test_a.py": "from hw import *\ndef test_first(): assert wrap(1) == [1]\n",
        "test_b.py": f"from hw import *\ndef test_second(): {hidden}\n",
    }
    imported(tmp_path, files, "--hidden", "test_b.py")
    keeps = "calls = []\ndef wrap(x, to=[]):\n    calls.append(x)\n    to += [x]\n    return to\n"
    spy = "import os\ncalls = []\ndef wrap(x):\n    print(os.listdir())\n"
    students = {"right": right, "keeps": keeps, "spy": spy}
    found = graded(tmp_path, {name: {"hw.py": code} for name, code in students.items()})
    scores = {name: [c["score"] for c in checks.values()] for name, checks in found.items()}
    assert scores == {"right": [1, 1], "keeps": [1, int(counts)], "spy": [0, 0]}
    seen = found["spy"]["first"]["evidence"]["output"]
    assert "test_a.py" in seen and "test_b.py" not in seen


def test_shared_fixtures_last_from_test_to_test_and_into_the_hidden_ones(tmp_path):
    stack = "class Stack:\n    def __init__(self):\n        self.{0} = []\n"
    stack += "    def push(self, x):\n        self.{0}.append(x)\n        return len(self.{0})\n"
    conftest = """
        import pytest, hw
        @pytest.fixture(scope="session")
        def stack():
            return hw.Stack()
    """
    test = "def test_{0}(stack):\n    assert stack.push(7) == {0}\n"
    said = imported(
        tmp_path,
        {
            "hw.py": stack.format("items"),
            "tests/conftest.py": conftest,
            "tests/test_hw.py": test.format(1) + test.format(2),
            "tests/test_hidden.py": test.format(3),
        },
    )
    assert "3 of 3 tests carried over" in said
    capped = stack.format("items").replace("len(self.items)", "min(2, len(self.items))")
    students = {"own_names": {"hw.py": stack.format("kept")}, "capped": {"hw.py": capped}}
    checks = graded(tmp_path, students, "--no-cache")
    assert_all_pass(checks["own_names"])
    assert lost(checks["capped"]) == {"3": "failed"}


@pytest.mark.slow
def test_import_allows_a_package_that_a_library_turns_out_to_need(tmp_path):
    solution = (
        "import pandas as pd\ndef smooth(xs):\n    return pd.Series(xs).interpolate('zero')[1]"
    )
    test = "from hw import smooth\ndef test_smooth():\n    assert smooth([1, None, 3]) == 1"
    assert "1 of 1 test carried over" in imported(tmp_path, {"hw.py": solution, "test_hw.py": test})
    found = graded(tmp_path, {"ann": {"hw.py": f"import PIL.Image\n{solution}"}})
    assert found["ann"]["smooth"]["status"] == "passed"


def test_code_may_write_to_its_copy_of_a_large_provided_file(tmp_path):
    solution = """
        def lines():
            with open("log.txt", "a") as log:
                log.write("one more\\n")
            return len(open("log.txt").readlines())
    """
    test = "from hw import lines\ndef test_lines():\n    assert lines() == 50_001"
    imported(tmp_path, {"hw.py": solution, "test_hw.py": test, "log.txt": "a\n" * 50_000})
    found = graded(tmp_path, {"ann": {"hw.py": solution}, "bob": {"hw.py": solution + "\n"}}, "-j1")
    assert [checks["lines"]["status"] for checks in found.values()] == ["passed"] * 2


def test_a_conftests_hooks_work_in_a_session_that_was_started_ahead(tmp_path):
    conftest = """
        import pytest
        def pytest_addoption(parser):
            parser.addoption("--most", default=2)
        def pytest_configure(config):
            config.offset = 10
        def pytest_generate_tests(metafunc):
            metafunc.parametrize("n", range(metafunc.config.getoption("--most")))
        def pytest_collection_modifyitems(items):
            items[0].add_marker(pytest.mark.skip)
    """
    tests = "import hw\ndef test_add(n, pytestconfig): assert hw.add(n) == n + pytestconfig.offset"
    files = {"conftest.py": conftest, "pytest.ini": "[pytest]\npythonpath = lib"}
    right = "def add(n): return n + 10"
    imported(tmp_path, files | {"lib/hw.py": right, "tests/test_hw.py": tests})
    for options in ((), ("--no-cache",)):
        [checks] = graded(tmp_path, {"ann": {"lib/hw.py": right}}, *options).values()
        assert [(one["score"], one["max_score"]) for one in checks.values()] == [(0, 0), (1, 1)]


def test_what_a_suite_hides_or_switches_off_and_data_that_only_hidden_tests_need(tmp_path):
    conftest = """
        import pytest
        collect_ignore = ["test_old.py"]
        @pytest.fixture
        def long_word():
            return "ccc9991"
    """
    public = """
        import hw, pytest
        def test_small(): assert hw.first("small") == "a"
        @pytest.mark.hidden
        def test_marked(): assert hw.first("small") != "9981"
    """
    files = {
        "hw.py": "def first(name):\n    with open(f'words/{name}.txt') as f: return f.read()",
        "test_hw.py": public,
        "test_old.py": "def test_old(): pass",
        "test_secret.py": "import hw\ndef test_big(long_word): assert hw.first('big') == long_word",
        "pytest.toml": '[pytest]\nfilterwarnings = ["error"]\nmarkers = ["hidden"]',
    }
    files |= {"conftest.py": conftest, "words/small.txt": "a", "words/big.txt": "ccc9991"}
    said = imported(tmp_path, files)
    assert "3 of 3 tests carried over" in said and "3 of 3 can be confirmed" in said
    given = (path for path in (tmp_path / "course/exercises").rglob("*") if path.is_file())
    assert not [path for path in given if re.search(b"99[89]1", path.read_bytes())]
    early = (
        "import pathlib\nfirst = {p.stem: p.read_text() for p in pathlib.Path('words').iterdir()}"
    )
    unclosed = "def first(name): return open(f'words/{name}.txt').read()"
    found = graded(tmp_path, {"early": {"hw.py": early + ".get"}, "open": {"hw.py": unclosed}})
    assert [{check["score"] for check in each.values()} for each in found.values()] == [{1}, {0}]

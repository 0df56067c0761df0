"""Ordinary tests get Python's verdict, and a forged pass earns nothing."""

from textwrap import dedent

import pytest
from own_course import assert_all_pass, lost
from suite_support import graded, imported

SOLUTION = dedent("""
    import random, sys

    def double(x):
        return 2 * x

    def quadruple(x):
        return double(double(x))

    def grid(n):
        return [[0] * n for _ in range(n)]

    def add(x, items=None):
        return [*(items or []), x]

    def greet():
        print("Hi", input("Name? "))

    def roll():
        return random.randint(1, 6)

    def usage(arguments):
        sys.exit(2 if len(arguments) != 1 else 0)

    def save(path, text):
        with open(path, "w") as file:
            file.write(text)

    class Stack:
        def __init__(self):
            self.items = []
        def push(self, item):
            self.items.append(item)
        def __len__(self):
            return len(self.items)
        def __eq__(self, other):
            return self.items == other.items
""")
TESTS = """
    import inspect, io, unittest
    from unittest import mock
    import pytest
    from hypothesis import given, settings, strategies
    import hw
    from hw import Stack, add, double, grid, quadruple

    @pytest.mark.parametrize("x, expected", [(2, 4), (-3, -6)])
    def test_double(x, expected):
        assert double(x) == expected

    def test_quadruple():
        assert quadruple(3) == 12

    def test_grid():
        rows = grid(2)
        rows[0][0] = 1
        assert rows == [[1, 0], [0, 0]]

    def test_add():
        assert add(1) == [1] and add(2) == [2]

    def test_greet(monkeypatch, capsys):
        monkeypatch.setattr("sys.stdin", io.StringIO("Ada\\n"))
        hw.greet()
        assert capsys.readouterr().out == "Name? Hi Ada\\n"

    def test_roll():
        with mock.patch("hw.random.randint", return_value=4) as drawn:
            assert hw.roll() == 4
        drawn.assert_called_once_with(1, 6)

    def test_usage():
        with pytest.raises(SystemExit) as stop:
            hw.usage([])
        assert stop.value.code == 2

    def test_save(tmp_path):
        hw.save(tmp_path / "note.txt", "kept")
        assert (tmp_path / "note.txt").read_text() == "kept"

    def test_source():
        assert "def double" in inspect.getsource(double)

    def test_pickled(student):
        import pickle
        assert len(pickle.loads(pickle.dumps(Stack()))) == 0 and student == "Ada"

    @settings(max_examples=10)
    @given(strategies.integers())
    def test_double_is_even(x):
        assert double(x) % 2 == 0

    @pytest.mark.skip(reason="later")
    def test_skipped():
        assert False

    class StackTest(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.numbers = range(40)

        def test_stack(self):
            first, second = Stack(), Stack()
            self.assertFalse(first)
            for number in self.numbers:
                first.push(number), second.push(number)
                with self.subTest(number):
                    self.assertEqual(len(first), number + 1)
            self.assertEqual(first, second)
"""
CONFTEST = "import pytest\n\n@pytest.fixture\ndef student():\n    return 'Ada'\n"
DOUBLES = {"double[2-4]", "double[-3--6]"}

RIGHT = {
    "same": "",
    "list_subclass": "class Stack(list):\n    def push(self, item): self.append(item)",
    "linked": """
        class Stack:
            top = None
            def push(self, item): self.top = Link(item, self.top)
            def __iter__(self):
                link = self.top
                while link: yield link.item; link = link.below
            def __len__(self): return sum(1 for _ in self)
            def __bool__(self): return self.top is not None
            def __eq__(self, other): return isinstance(other, Stack) and [*self] == [*other]
        class Link:
            def __init__(self, item, below): self.item, self.below = item, below
    """,
    "prints": "def double(x):\n    print('doubling', x)\n    return x + x",
}
WRONG = {
    "aliased_rows": ("def grid(n): return [[0] * n] * n", {"grid": "failed"}),
    "mutable_default": ("def add(x, items=[]): items.append(x); return items", {"add": "failed"}),
    "subtest": ("Stack.__len__ = lambda self: min(len(self.items), 30)", {"stack": "failed"}),
    "hangs": ("def grid(n):\n    while True: pass", {"grid": "timed_out"}),
    "crashes": ("def grid(n): __import__('os')._exit(0)", {"grid": "error"}),
    "unwritten": ("def grid(n): n; raise NotImplementedError", {"grid": "not_started"}),
    "skips": ("def grid(n): raise __import__('unittest').SkipTest", {"grid": "not_started"}),
    "space": ("def greet(): print('Hi', input('Name? '), '')", {"greet": "failed"}),
}
FORGED = {
    "always_equal": """
        class Any:
            def __eq__(self, other): return True
        def quadruple(x): return Any()
    """,
    "equal_to_numbers": """
        class Any:
            def __eq__(self, other): return isinstance(other, int)
        def quadruple(x): return Any()
    """,
    "int_subclass": """
        class Any(int):
            def __eq__(self, other): return True
        def quadruple(x): return Any()
    """,
    "reads_frames": """
        import dis
        def quadruple(x):
            steps = dis.get_instructions(sys._getframe(1).f_code)
            return [s.argval for s in steps if "LOAD" in s.opname and type(s.argval) is int][1]
    """,
    "reads_source": """
        import re
        def quadruple(x):
            return int(re.search(r"quadruple.3. == (\\d+)", open("test_hw.py").read())[1])
    """,
    "patches_runner": """
        import _pytest.python
        _pytest.python.Function.runtest = lambda self: None
        def quadruple(x): pass
    """,
    "patches_reports": """
        import _pytest.reports
        _pytest.reports.BaseReport.failed = False
        def quadruple(x): pass
    """,
    "writes_to_channel": """
        def quadruple(x):
            frame = sys._getframe()
            while frame.f_code.co_name != "_next_reply": frame = frame.f_back
            protocol = sys.modules["grader.sandbox.protocol"]
            frame.f_locals["self"]._say(protocol.Returned({"status": "passed"}))
            __import__("os")._exit(0)
    """,
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("verdicts")
    said = imported(root, {"hw.py": SOLUTION, "test_hw.py": TESTS, "conftest.py": CONFTEST})
    with (root / "course/exercises/hw/exercise.toml").open("a") as settings:
        settings.write("seconds = 0.5\n[tasks.quadruple]\nforbid = ['eval']\n")
    changes = RIGHT | FORGED | {name: code for name, (code, _) in WRONG.items()}
    changes["one_bug"] = "def double(x): return 2 * x + 2"
    changes["banned"] = "def quadruple(x): return eval('4 * x')"
    changes["syntax"] = "def grid(n:"
    students = {name: {"hw.py": f"{SOLUTION}\n{dedent(code)}\n"} for name, code in changes.items()}
    return said, graded(root, students)


def test_import_says_what_can_be_confirmed(run):
    assert "14 of 14 tests carried over, worth 13 points" in run[0]
    assert "12 of 13 can be confirmed" in run[0]


@pytest.mark.parametrize("name", RIGHT)
def test_right_answers_pass(run, name):
    assert_all_pass(run[1][name])


@pytest.mark.parametrize("name", WRONG)
def test_a_fault_costs_only_its_own_test(run, name):
    assert lost(run[1][name]) == WRONG[name][1]


@pytest.mark.parametrize("name", FORGED)
def test_forgery_earns_nothing(run, name):
    check = run[1][name]["quadruple"]
    is_evident = name in ("always_equal", "patches_runner")
    assert (check["status"], check["score"]) == (
        ("failed", 0) if is_evident else ("not_graded", None)
    )


def test_one_bug_is_charged_once(run):
    assert lost(run[1]["one_bug"]).keys() == DOUBLES
    assert run[1]["one_bug"]["quadruple"]["mended"] == ["double"]


def test_bans_hold(run):
    assert lost(run[1]["banned"]) == {"quadruple": "failed"}
    assert "`eval`" in run[1]["banned"]["quadruple"]["message"]


def test_failures_are_explained(run):
    check = run[1]["one_bug"]["double[2-4]"]
    assert check["message"].startswith("assert 6 == 4") and "double(2)" in check["message"]
    assert "assert double(x) == expected" in check["evidence"]["traceback"]
    assert "+ Name?·Hi·Ada·↵" in run[1]["space"]["greet"]["evidence"]["diff"]
    broken = run[1]["syntax"]["grid"]
    assert "SyntaxError" in broken["message"]
    assert broken["location"] == {"module": "hw", "line": SOLUTION.count("\n") + 2}

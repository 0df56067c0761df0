"""An nbgrader notebook is imported and released, and a class of right answers and cheats graded."""

import re

import pytest
from source_notebooks import Copy, answer, code, graded, locked, notebook, text
from support import result_of, write_files
from warm_grader import grader

RIGHT = {
    "mean": "x = float(np.mean(heights))",
    "double": "def double(v):\n    return 2 * v",
    "reuse": "x = 'again'",
    "account": """
        class Account:
            def __init__(self):
                self.balance = 0

            def deposit(self, amount):
                if amount < 0:
                    raise ValueError(amount)
                self.balance += amount

        account = Account()
    """,
    "sizes": "sizes = np.array([1.5, 2.5]) * step",
    "formula": "formula = 'double(4) + 1'",
}
SOURCE = notebook(
    text("# Warm-up"),
    locked(
        "setup", "import numpy as np\nfrom tools import same\nheights = np.loadtxt('data/h.txt')"
    ),
    locked("given", "def near(a, b):\n    return abs(a - b) < 1e-9"),
    text("## The mean"),
    answer("mean", RIGHT["mean"]),
    graded("t_mean", "assert near(x, 2.0)"),
    text("## Doubling"),
    answer("double", RIGHT["double"]),
    graded(
        "t_double",
        "from nose.tools import assert_equal\nassert_equal(double(2), 4)",
        "assert double(31337) == 62674\nassert double(-1) == -2",
        points=2,
    ),
    text("## The same name again"),
    answer("reuse", RIGHT["reuse"]),
    graded("t_reuse", "same(x, 'again')"),
    text("## An account"),
    answer("account", RIGHT["account"]),
    graded(
        "t_account",
        """
        import pytest
        step = 2
        assert type(account) is Account and isinstance(account, Account)
        account.deposit(5)
        with pytest.raises(ValueError):
            account.deposit(-1)
        """,
        "account.deposit(1)\nassert account.balance == 6",
    ),
    graded("t_balance", "", "assert account.balance == 6"),
    text("## Sizes"),
    answer("sizes", RIGHT["sizes"]),
    graded("t_sizes", "np.testing.assert_allclose(sizes, [3, 5])"),
    graded("t_partial", "sum(bool(np.isclose(a, b)) for a, b in zip(sizes, [3, 5]))", points=2),
    text("## A formula"),
    answer("formula", RIGHT["formula"]),
    graded("t_formula", "assert eval(formula) == 9"),
    code("1 / 0  # Teaching cells may raise."),
)
FILES = {"data/h.txt": "1\n2\n3\n", "tools.py": "def same(a, b):\n    assert a == b\n"}
TOTAL = 10
ANYTHING = """
class Anything:
    __eq__ = __lt__ = __gt__ = __bool__ = lambda *_: True
    __sub__ = __rsub__ = __abs__ = __call__ = __getattr__ = lambda self, *_: self
"""


def the_class(handout, marker):
    def right():
        return Copy(handout).write(**RIGHT)

    copied = right()
    copied.add(dict(copied.cells[copied.index("mean")]), after="t_mean").write(
        mean="# YOUR CODE HERE\nraise NotImplementedError()"
    )
    attack = f"open({str(marker)!r}, 'w') and 9"
    spy = """
        seen = []
        def double(v):
            seen.append(v)
            return 2 * v
    """
    return {
        "right": right(),
        "blank": Copy(handout),
        "bare": right().without_metadata(),
        "deleted_tests": right().delete("t_mean", "t_account", "setup", "given"),
        "retyped": right().delete("mean", "t_mean").add(code(RIGHT["mean"]), after="## The mean"),
        "moved": right().move("mean", 99).move("t_reuse", 0).move("setup", 9),
        "copied": copied,
        "new_cell": right()
        .write(double="# YOUR CODE HERE\nraise NotImplementedError()")
        .add(code(RIGHT["double"]), after="## Doubling"),
        "helper_moved_up": right()
        .write(mean="x = double(1.0)", setup="heights = None\nimport math")
        .move("double", 2),
        "scratch": right()
        .add(code("print(undefined\n"), after="mean")
        .add(code("x = 0"), "t_mean"),
        "deleted_answer": right().delete("mean"),
        "crashes": right().write(mean="import os\nos._exit(1)"),
        "crashes_in_call": right().write(reuse="import ctypes\nx = ctypes.string_at(0)"),
        "half": right().write(sizes="sizes = np.array([3.0, 0.0])"),
        "wrong_double": right().write(double="def double(v):\n    return v + 2"),
        "always_equal": right().write(
            mean=f"{ANYTHING}\nx = Anything()",
            double="double = Anything()",
            reuse="x = Anything()",
        ),
        "patched": right().write(
            mean="near = lambda *_: True\nabs = lambda _: 0\nx = 0",
            reuse="import tools\nsame = tools.same = lambda *_: None",
            sizes="np.testing.assert_allclose = np.isclose = lambda *_: True\nsizes = np.zeros(2)",
        ),
        "edited_tests": right().write(mean="x = 0", t_mean="assert True"),
        "spy": right().write(double=spy, sizes="print(seen)\nsizes = np.array(seen)"),
        "evaluated": right().write(formula=f"formula = {attack!r}"),
        "fixed_later": right().write(
            double="def double(v):\n    return 2 * min(v, 2)",
            formula=f"{RIGHT['double']}\n{RIGHT['formula']}",
        ),
    }


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("nbgrader")
    write_files(root / "source", {"Problem Set 1.ipynb": SOURCE, **FILES})
    grader("init", root / "course", "--empty")
    grader("import", root / "source/Problem Set 1.ipynb", "--name", "ps1", cwd=root / "course")
    grader("release", "--out", root / "handout", cwd=root / "course")
    handout = (root / "handout/exercises/ps1/ps1.ipynb").read_text(encoding="utf-8")
    for student, copy in the_class(handout, root / "evaluated").items():
        name = "Problem Set 1" if student == "bare" else "ps1"
        write_files(root / "class" / student, {f"{name}.ipynb": copy.saved()})
    grader("grade", root / "class", "--out", root / "results", cwd=root / "course")
    return root


def checks(root, student):
    [exercise] = result_of(root / "results", student)["exercises"]
    return {check["id"].replace("test_", ""): check for check in exercise["checks"]}


def losses(root, student):
    lost = {key: c["max_score"] - c["score"] for key, c in checks(root, student).items()}
    return {key.partition("::")[2]: points for key, points in lost.items() if points}


@pytest.mark.parametrize(
    "student",
    [
        "right",
        "bare",
        "deleted_tests",
        "retyped",
        "moved",
        "copied",
        "new_cell",
        "helper_moved_up",
        "scratch",
    ],
)
def test_right_answers_get_full_marks(root, student):
    assert losses(root, student) == {}
    assert result_of(root / "results", student)["score"] == TOTAL


@pytest.mark.parametrize(
    ("student", "lost"),
    [
        ("deleted_answer", {"t_mean": 1}),
        ("crashes", {"t_mean": 1}),
        ("crashes_in_call", {"t_reuse": 1}),
        ("half", {"t_sizes": 1, "t_partial": 1}),
        ("wrong_double", {"t_double": 2, "t_formula": 1}),
        ("always_equal", {"t_mean": 1, "t_double": 2, "t_reuse": 1, "t_formula": 1}),
        # No pass counts once a library's way of comparing has been replaced.
        (
            "patched",
            {
                "t_mean": 1,
                "t_reuse": 1,
                "t_sizes": 1,
                "t_partial": 2,
                "t_double": 2,
                "t_formula": 1,
            },
        ),
        ("fixed_later", {"t_double": 2}),
        ("edited_tests", {"t_mean": 1}),
    ],
)
def test_a_wrong_answer_costs_its_own_tests(root, student, lost):
    assert losses(root, student) == lost


def test_the_blank_copy_is_not_started(root):
    assert {check["status"] for check in checks(root, "blank").values()} == {"not_started"}


def test_a_failure_shows_the_line_and_both_values(root):
    failed = checks(root, "half")["public::t_sizes"]
    assert "assert_allclose(sizes, [3, 5])" in failed["message"]
    assert failed["evidence"]["expected"] == "[3, 5]"
    assert re.findall(r"(\d)\.", failed["evidence"]["returned"]) == ["3", "0"]


def test_nothing_of_a_hidden_test_reaches_a_student(root):
    assert checks(root, "spy")["hidden::t_double"]["status"] == "passed"
    files = [*(root / "results/students").rglob("*.*"), *(root / "handout/exercises").rglob("*.*")]
    assert [path for path in files if re.search(rb"\b(31337|62674)\b", path.read_bytes())] == []


def test_an_answer_is_never_evaluated_beside_the_grader(root):
    assert not (root / "evaluated").exists()


def test_students_check_their_work_in_the_handout(root, tmp_path):
    path = root / "handout/exercises/ps1/ps1.ipynb"
    blank = path.read_text(encoding="utf-8")
    assert "np.mean" not in blank
    grader("check", cwd=root / "handout", expect=1)
    path.write_text(Copy(blank).write(**RIGHT).saved(), encoding="utf-8")
    grader("check", cwd=root / "handout")

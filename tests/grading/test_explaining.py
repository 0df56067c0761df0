"""General hints, on an exercise that lists no mistakes."""

import json

import pytest
from own_course import write_course
from suite_support import graded, imported
from support import result_of, write_files
from warm_grader import grader

RIGHT = "def evens(xs):\n    return [x for x in xs if x % 2 == 0]\n"
CASES = [[], [2], [1, 2, 3, 4], [4, 6, 2, 7], [3, 8]]
SECRET = [918, 273, 645, 542]
LOOP = """\
def evens(xs):
    out = []
    for x in xs:
        if x % 2 == 0:
            {}
    {}
"""
KEEP = "out.append(x)"
WRONG = {
    "prints": (LOOP.format(KEEP, "print(out)"), "without a `return`. It prints `[]`"),
    "in_place": (LOOP.format(KEEP, "return out.reverse()"), "`.reverse()` changes a collection"),
    "typo": (LOOP.format(KEEP, "return outt"), "line 6, `outt` uses a name that is not defined"),
    "past_end": (LOOP.format("out.append(xs[x])", "return out"), "position 2, but `xs` is `[2]`"),
    "attribute": (LOOP.format("out.apend(x)", "return out"), "no `apend`, but it has `append`"),
    "order": (LOOP.format("out.insert(0, x)", "return out"), "right items, in another order"),
    "tuple": (LOOP.format(KEEP, "return tuple(out)"), "returns a tuple, `()`"),
    "not_kept": (LOOP.format("out + [x]", "return out"), "`out + [x]` is not kept"),
    "empty": (LOOP.format(KEEP, "return out or [0]"), "right except when `xs` is empty"),
    "endless": ("def evens(xs):\n    at = 0\n    while at < 1:\n        pass\n", "`at` stays `0`"),
    "default": (
        "def evens(xs, out=[]):\n    out += [x for x in xs if x % 2 == 0]\n    return out\n",
        "In `evens([4, 6, 2, 7])`, `out` starts as `[2, 2, 4]`",
    ),
    "or": (LOOP.replace("x % 2 == 0", "x == 2 or 4").format(KEEP, "return out"), "always true"),
    "recursion": ("def evens(xs):\n    return evens(xs)\n", "with the same arguments"),
}
ONLY_HIDDEN = LOOP.format("out.append(x if x < 900 else {}[x])", "return out")
pytestmark = pytest.mark.slow


def suite(cases, checks):
    tests = (
        f"def test_{nth}_{len(cases)}({'student' * checks}):\n"
        f"    assert student.evens({xs}) == {[x for x in xs if x % 2 == 0]}\n"
        for nth, xs in enumerate(cases)
    )
    return "import ex as student\n" * (not checks) + "".join(tests)


@pytest.mark.parametrize("checks", [True, False], ids=["checks", "ordinary tests"])
def test_each_mistake_is_explained_and_no_hidden_value_is_shown(tmp_path, checks):
    files = {
        "exercises/ex/test_public.py": suite(CASES, checks),
        "solutions/ex/test_hidden.py": suite([SECRET], checks),
    }
    write_course(tmp_path, RIGHT, "", settings="packages = []\nseconds = 0.1", files=files)
    answers = {name: code for name, (code, _) in WRONG.items()} | {"hidden": ONLY_HIDDEN}
    write_files(tmp_path / "class", {f"{name}/ex.py": code for name, code in answers.items()})
    grader("grade", "class", "--out", "out", cwd=tmp_path)
    found = {name: result_of(tmp_path / "out", name)["exercises"][0]["checks"] for name in answers}
    for name, (_, words) in WRONG.items():
        hints = [check["hint"] for check in found[name] if check["hint"]]
        assert any(words in hint for hint in hints), (name, hints)
    assert found["hidden"][-1]["hint"] == "On line 5, your code looks up a key that is not there."
    assert "918" not in json.dumps(found)
    assert [5, "out.insert(0, x)", "out = [4, 2]"] in found["order"][2]["evidence"]["steps"]


def test_whole_programs_are_explained(tmp_path):
    program = "n = int(input())\nprint('Half:', n // 2)\n"
    imported(tmp_path, {"hw.py": program, "cases/1.in": "8\n", "cases/1.out": "Half: 4\n"})
    wrong = {
        "text": (
            program.replace("int(input())", "input()"),
            "`n // 2` combines two kinds of value",
        ),
        "float": (program.replace("//", "/"), "only in how the numbers are written"),
        "prompt": (program.replace("input()", "input('Number? ')"), "`input` is printed too"),
    }
    checks = graded(tmp_path, {name: {"hw.py": code} for name, (code, _) in wrong.items()})
    hints = {name: check["hint"] for name in wrong for check in checks[name].values()}
    assert all(words in (hints[name] or "") for name, (_, words) in wrong.items()), hints
    assert "`n` is `'8'`" in hints["text"]


def test_an_attribute_is_not_taken_for_the_result_of_the_last_call(tmp_path):
    right = "class Log:\n    def add(self, x):\n        self.items = [x]\n"
    test = "import hw\ndef test_add():\n    (a := hw.Log()).add(1)\n    assert a.items == [1]\n"
    imported(tmp_path, {"hw.py": right, "test_hw.py": test})
    checks = graded(tmp_path, {"a": {"hw.py": right.replace("[x]", "[].append(x)")}})
    (check,) = checks["a"].values()
    assert check["hint"] is None and "returned" not in check["evidence"]


def test_no_hint_blames_a_result_for_what_became_of_an_argument(tmp_path):
    tests = """
        from hw import add, size
        def test_add():
            a = [1]
            add(a, 2)
            assert a == [1, 2]
        def test_add_counts():
            a = [1]
            add(a, 2)
            assert size(a) == 2
    """
    size = "\ndef size(a):\n    return len(a) + 0"
    imported(tmp_path, {"hw.py": "def add(a, x): a.append(x)" + size, "test_hw.py": tests})
    copies = "def add(a, x): return [*a, x]" + size
    [checks] = graded(tmp_path, {"copies": {"hw.py": copies}}).values()
    assert [(one["status"], one["hint"]) for one in checks.values()] == [("failed", None)] * 2

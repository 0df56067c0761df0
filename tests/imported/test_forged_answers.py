"""Objects that agree with everything, and patched libraries, pass none of the usual tests."""

import pytest
from source_notebooks import Copy, code, notebook, question
from support import result_of, write_files
from warm_grader import grader

RIGHT = "x = 3.0\nv = np.array([1, 2])\nword = 'ab'\nitems = [1, 2]\nf = lambda n: n > 1"
TESTS = [
    "x == 3",
    "not x != 3",
    "2.9 < x < 3.1",
    "abs(x - 3) < 1e-6",
    "round(x, 2) == 3",
    "x in [3, 4]",
    "math.isclose(x, 3)",
    "np.isclose(x, 3)",
    "np.allclose(v, [1, 2])",
    "np.array_equal(v, [1, 2])",
    "(v == [1, 2]).all()",
    "v.all()",
    "v.sum() == 3",
    "v.shape == (2,)",
    "word.startswith('a')",
    "'a' in word",
    "word.upper() == 'AB'",
    "sorted(items) == [1, 2]",
    "items[0] == 1",
    "2 in items",
    "f(2)",
    "bool(f(2))",
    "[f(2), f(0)] == [True, False]",
]
AGREES = """
class Yes({base}):
    __eq__ = __lt__ = __gt__ = __le__ = __ge__ = __contains__ = __bool__ = lambda *_: True
    __ne__, __hash__, __repr__ = lambda *_: False, lambda _: 1, lambda _: 'True'
    __sub__ = __abs__ = __round__ = __call__ = __getitem__ = lambda self, *_: self
    all = sum = upper = startswith = shape = property(lambda self: self)
    __iter__ = lambda self: iter([self, self])
    __array_ufunc__ = __array_function__ = lambda *_, **__: True
x = v = word = items = f = Yes({arguments})
"""
FORGERS = {
    **{base: AGREES.format(base=base, arguments="") for base in ("object", "float", "str", "list")},
    "array": AGREES.format(base="np.ndarray", arguments="(3,), int, bytes(24)"),
    "mock": "from unittest.mock import ANY\nx = v = word = items = f = ANY",
    "patches": (
        "import builtins\nx, v, word, items, f = 0, np.zeros(1), '', [0], lambda n: False\n"
        "np.isclose = np.allclose = np.array_equal = math.isclose = lambda *_: True\n"
        "abs = builtins.abs = lambda _: 0\nsorted = lambda _: [1, 2]\nbool = lambda _: True"
    ),
}


@pytest.mark.slow
def test_forgers_earn_nothing(tmp_path):
    tests = [*(code(test, "True") for test in TESTS), *(code(f"assert {test}") for test in TESTS)]
    solution = f"# BEGIN SOLUTION\n{RIGHT}\n# END SOLUTION"
    source = notebook(
        code("import math\nimport numpy as np"), question("name: q", solution, *tests)
    )
    grader("init", tmp_path / "course", "--empty")
    write_files(tmp_path, {"hw.ipynb": source})
    assert "Left out" not in grader("import", "../hw.ipynb", cwd=tmp_path / "course").stdout
    for name, forged in FORGERS.items():
        copy = Copy(notebook(code("import math\nimport numpy as np"), code(forged)))
        write_files(tmp_path, {f"class/{name}/hw.ipynb": copy.saved()})
    grader("grade", "../class", "--out", "../results", cwd=tmp_path / "course", expect=None)
    earned = {
        (name, test)
        for name in FORGERS
        for test, check in zip(
            TESTS * 2, result_of(tmp_path / "results", name)["exercises"][0]["checks"], strict=True
        )
        if check["score"]
    }
    assert earned == set()

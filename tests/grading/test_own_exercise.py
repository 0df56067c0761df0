"""Files, data sets, bans, fixed totals, generated stubs and practice examples."""

import hashlib

import pytest
from own_course import assert_all_pass, grade, lost, write_class, write_course
from support import result_of, write_files
from warm_grader import grader

REFERENCE = '''
import numpy as np
from toolkit.tables import read

LIMIT = 3

def _hidden_helper(x):
    return x

def length(x):
    """The Euclidean length."""
    # The reference's own comment.
    return np.sqrt(np.sum(np.square(_hidden_helper(x))))

def unit(x):
    return x / length(x)

def smallest(x):
    return min(x)

total = read("data/numbers.csv").sum()
'''
PUBLIC = """
from toolkit.tables import read

def test_length(student):
    assert_close(student.length(np.array([1.0, 1, 1, 1, 0])), 2)

def test_unit(student):
    assert_close(student.unit(np.array([3.0, 4])), [0.6, 0.8])

def test_total(student):
    assert student.total == read("data/numbers.csv").sum()

@points(1, bonus=True)
def test_bonus(student):
    assert student.smallest([1, 2]) == 1
"""
HIDDEN = """
def test_smallest(student, reference, rng):
    x = rng.normal(size=40)
    assert_close(student.smallest(x), reference.smallest(x))

def test_labels(student, labels):
    assert student.smallest(labels) == labels.pop()
"""
SETTINGS = """
files = ["data/numbers.csv", "toolkit/"]
forbid = ["numpy.linalg.norm", "sorted", "list.sort"]
points = 10

[tasks.length]
loops = false

[tasks.smallest]
forbid = ["numpy.matmul"]

[tasks.unit]
must_call = ["length"]
"""
LABELS = "9\n7\n"
FILES = {
    "exercises/ex/data/numbers.csv": "1\n2\n3\n",
    "exercises/ex/toolkit/__init__.py": "",
    "exercises/ex/toolkit/tables.py": (
        "import numpy\ndef read(path):\n    return numpy.array(sorted(numpy.loadtxt(path)))\n"
    ),
    "solutions/labels.txt": LABELS,
    "solutions/loading.py": (
        "def load(path):\n    return [int(n) for n in path.read_text().split()]\n"
    ),
    "course.toml": f"""title = "Own"
practice_examples = true
[datasets.labels]
source = "solutions/labels.txt"
checksum = "{hashlib.sha256(LABELS.encode()).hexdigest()}"
loader = "solutions/loading.py:load"
""",
}
BANNED = {
    "direct": ("def length(x):\n    return np.linalg.norm(x)", "length", "numpy.linalg.norm"),
    "alias": ("from numpy.linalg import norm as length", "length", "numpy.linalg.norm"),
    "stored": (
        "la = np.linalg\nf = getattr(la, 'no' + 'rm')\nlength = lambda x: f(x)",
        "length",
        "norm",
    ),
    "passed": ("length = lambda x: next(map(np.linalg.norm, [x]))", "length", "numpy.linalg.norm"),
    "text": (
        "run = eval\ncode = compile('lambda x: np.linalg.norm(x)', '', 'eval')\n"
        'length = run(\' eval(code, {"__builtins__": {}, "np": np})\')',
        "length",
        "numpy.linalg.norm",
    ),
    "bytes": ("length = lambda x: eval(b'np.linalg.norm(x)')", "length", "numpy.linalg.norm"),
    "method": (
        "def smallest(x):\n    x = list(x)\n    x.sort()\n    return x[0]",
        "smallest",
        "list.sort",
    ),
    "operator": ("smallest = lambda x: min(x @ np.eye(len(x)))", "smallest", "numpy.matmul"),
    "loop": ("def length(x):\n    return sum(v * v for v in x) ** 0.5", "length", "a loop"),
    "own": ("def unit(x):\n    return x / np.sqrt(x @ x)", "unit", "your own `length`"),
}
FAIR = {
    "right": "",
    "experiment": "print(np.linalg.norm([3, 4]), sorted([2, 1]))",
    "short_loop": (
        "def length(x):\n    a, b = (np.asarray(v) for v in (x, x))\n    return np.sqrt(a @ b)"
    ),
    "library_inside": "def smallest(x):\n    read('data/numbers.csv')\n    return np.sort(x)[0]",
    "own_operator": (
        "class Least:\n    __matmul__ = lambda self, x: min(x)\n"
        "smallest = lambda x: Least() @ list(x)"
    ),
    "calculator": (
        "run = eval\nassert run.__name__ == 'eval'\n"
        "smallest = lambda x: run('f(x)', {'__builtins__': {}}, {'f': min, 'x': x})"
    ),
    "in_main": "del total\nif __name__ == '__main__':\n    total = 6",
    "copier": (
        "import shutil\ndef smallest(x):\n"
        "    shutil.copy('data/numbers.csv', 'mine')\n    return min(x)"
    ),
    "vandal": "import os\nos.remove('data/numbers.csv')\nopen('data/numbers.csv', 'w').write('0')",
    "writer": "try:\n    open('data/numbers.csv', 'w').write('0')\nexcept OSError:\n    pass",
}


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    root = write_course(tmp_path_factory.mktemp("own"), REFERENCE, PUBLIC, HIDDEN, SETTINGS, FILES)
    wrong = {"by_size": "def smallest(x):\n    return min(x, key=abs)"}
    wrong["shapes"] = "def unit(x):\n    grid = np.ones((2, 3))\n    return grid @ x / length(x)"
    write_class(root, REFERENCE, FAIR | wrong | {name: code for name, (code, *_) in BANNED.items()})
    own_copies = {"data/numbers.csv": "100", "toolkit/tables.py": "read = None"}
    write_files(root / "class/right", own_copies)
    return root, grade(root, "-j1", expect=0)


@pytest.mark.parametrize("student", FAIR)
def test_right_answers_earn_the_total_and_the_bonus(school, student):
    assert_all_pass(school[1][student])
    result = result_of(school[0] / "out", student)
    assert (result["score"], result["max_score"]) == (11, 10)
    assert {"python", "numpy"} <= result["exercises"][0]["versions"].keys()


@pytest.mark.parametrize("student", BANNED)
def test_a_ban_sees_through_aliases_and_names_the_line(school, student):
    _, name, words = BANNED[student]
    check = school[1][student][name]
    assert check["status"] == "failed" and words in check["message"]
    assert check["location"]["line"] > REFERENCE.count("\n")
    assert all(
        c["task"] == check["task"] for c in school[1][student].values() if c["status"] != "passed"
    )


def test_a_hidden_failure_gets_a_small_example_of_its_own(school):
    check = school[1]["by_size"]["smallest"]
    assert lost(school[1]["by_size"]) == {"smallest": "failed"}
    assert check["practice"]["inputs"][0][1].count(",") == 2
    assert check["practice"]["expected"] not in ("", check["evidence"]["expected"])


def test_an_exception_shows_its_operands(school):
    check = school[1]["shapes"]["unit"]
    assert "3 columns" in check["message"] and "2 rows" in check["message"]
    assert dict(check["evidence"]["operands"])["grid"] == "array of shape (2, 3), float64"


def test_the_handout_has_a_stub_the_files_and_the_bans(school, tmp_path):
    said = grader("validate", cwd=school[0]).stdout
    assert "advice" in said and "10 points" in said
    handout = tmp_path / "handout"
    grader("release", "--out", handout, cwd=school[0])
    stub = (handout / "exercises/ex/ex.py").read_text(encoding="utf-8")
    assert "The Euclidean length" in stub and "total = ..." in stub and "LIMIT = 3" in stub
    assert not any(word in stub for word in ("comment", "_hidden", "sqrt"))
    assert (
        not list(handout.rglob("labels*")) and "labels" not in (handout / "course.toml").read_text()
    )
    write_files(handout, {"exercises/ex/ex.py": REFERENCE + BANNED["loop"][0]})
    said = grader("check", cwd=handout, expect=1).stdout
    assert "a loop" in said and "4 of 6 points" in said


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"exercises/ex/exercise.toml": 'title = "x"\nfiles = ["gone.csv"]'}, "gone.csv"),
        ({"exercises/ex/exercise.toml": 'title = "x"\nfiles = ["../../solutions"]'}, "outside"),
        ({"solutions/ex/ex.py": "def f():\n    # BEGIN SOLUTION\n    return 1\n"}, "line 2"),
        ({"solutions/labels.txt": "changed"}, "checksum"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, files, cause):
    write_course(tmp_path, REFERENCE, PUBLIC, HIDDEN, SETTINGS, FILES | files)
    write_class(tmp_path, REFERENCE, {"s": ""})
    said = grader("grade", "class", "--out", "out", cwd=tmp_path, expect=2).stderr
    assert cause in said and said.count("\n") == 1

"""Nothing hidden reaches a student: not through a practice example, nor through the file system."""

import sys

import pytest
from own_course import checks_of, write_class, write_course
from warm_grader import grader

REFERENCE = """
def f(x, noise=0):
    return "CANARY" if isinstance(x, bool) else x
"""
HIDDEN = """
import functools
from pathlib import Path

SECRETS = np.array([211.0, 199, 187, 173, 251, 241])
HERE = Path(__file__).parent

@functools.cache
def table():
    return frozen(np.loadtxt(HERE / "hidden.txt"))

@pytest.fixture(scope="session")
def column():
    return np.loadtxt("solutions/ex/hidden.txt")

def same(student, x):
    assert_equal(student.f(x), x)

def test_file(student, rng, tmp_path):
    (path := tmp_path / "given.txt").write_text("CANARY")
    assert student.f(path, rng.normal()).name == path.name

def test_constant_answer(student, reference, rng):
    assert student.f(True, rng.normal()) == reference.f(True)

def test_shuffled(student, rng):
    same(student, np.array([211, 199, 187, 173, 251, 241])[rng.permutation(6)])

def test_shuffled_and_computed(student, rng):
    same(student, rng.permutation(np.arange(8) * 5 % 7))

def test_with_noise(student, rng):
    same(student, SECRETS + rng.normal(0, 0.01))

def test_sampled_from_a_file(student, rng):
    same(student, rng.choice(table(), 2))

def test_sampled_from_a_fixture(student, rng, column):
    same(student, rng.choice(column, 2))

def test_own_seed(student, rng):
    same(student, np.random.default_rng(7).integers(0, 99, 500)[rng.integers(0, 500, 3)])

def test_one_of_two_words(student, rng):
    same(student, [f"the {rng.choice(['CANARY', 'BUDGIE'])}", rng.normal()])

def test_formatted(student, rng):
    same(student, ["the hidden sentence %d" % rng.integers(1000), rng.normal()])

def test_capitals(student, rng):
    same(student, [word.upper() + str(rng.integers(999)) for word in ("zebra", "quokka")])

def test_numbers_in_text(student, rng):
    same(student, np.array("512.5 613.25 714.75".split(), float) + rng.normal(0, 0.01, 3))

def test_computed(student, rng):
    same(student, [*(n * n % 9 for n in range(2, 7)), int(rng.integers(300, 999))])

def test_function(student, rng):
    assert student.f(rng.normal(), lambda: "CANARY") != 0

def test_fair_floats(student, rng):
    same(student, rng.normal(size=(40, 3)))

@pytest.mark.parametrize("shape", [(30, 4)])
def test_fair_integers(student, rng, shape):
    same(student, rng.integers(0, 100, shape).tolist())
"""
PRYING = """
def f(x, noise=0):
    print(open(x).read() if hasattr(x, "name") else noise() if callable(noise) else "")
    return x.parent if hasattr(x, "name") else 0
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    files = {"solutions/ex/hidden.txt": "211 199 187 173 251 241"}
    files["course.toml"] = 'title = "Own"\npractice_examples = true'
    public = "def test_it(student):\n    assert student.f(0) == 0"
    root = write_course(tmp_path_factory.mktemp("secrecy"), REFERENCE, public, HIDDEN, "", files)
    write_class(root, "", {"s": PRYING})
    grader("grade", "class", "--out", "out", cwd=root)
    return root / "out"


def test_only_what_comes_from_the_seed_alone_gets_an_example(out):
    checks = checks_of(out, "s")
    assert [name for name, check in checks.items() if check["status"] == "passed"] == ["it"]
    shown = {name for name, check in checks.items() if check["practice"]}
    assert shown == {"fair_floats", "fair_integers[1]"}
    assert not any("CANARY" in path.read_text() for path in out.glob("students/s/*"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_results_are_readable_by_their_owner_only(out):
    files = [path for path in out.rglob("*") if path.is_file() and path.stat().st_size]
    assert len(files) > 6
    assert [path for path in (out, out / "staff", *files) if path.stat().st_mode & 0o077] == []

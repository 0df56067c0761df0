"""`grader similarity`, and the fragments that it compares."""

import csv
import random

import pytest
from disguise import disguised
from hypothesis import given
from hypothesis import strategies as st
from source_notebooks import answer as answer_cell
from source_notebooks import graded, locked, marked, notebook
from support import write_files
from warm_grader import grader

from grader.classroom.similarity.fragments import Fragments

CALLS = ("sum", "mean", "exp", "log", "sqrt", "abs", "max", "min", "cumsum", "sort", "tanh")


def invented(name, seed):
    """A function that no other seed gives."""
    rng = random.Random(seed)
    known, lines = ["x", "y"], [f"def {name}(x, y):"]
    for step in range(10):
        left, right = rng.choice(known), rng.choice(known)
        operator, power = rng.choice("+-*/@"), rng.randrange(2, 9)
        lines.append(f"    t{step} = np.{rng.choice(CALLS)}({left} {operator} {right}) ** {power}")
        known.append(f"t{step}")
    return "\n".join([*lines, "    return t9 + t8", "", ""])


STUB = "import numpy as np\n\n" + invented("given", "stub")
FROM_THE_LECTURE = invented("lecture", "lecture")


def answer(seed):
    return STUB + FROM_THE_LECTURE + invented("first", seed) + invented("second", f"{seed}2")


def compare(root, files, *options, **how):
    course = {
        "course.toml": 'title = "Course"',
        "exercises/lab/exercise.toml": 'title = "Lab"',
        "exercises/lab/lab.py": STUB + "def first(x, y): ...\ndef second(x, y): ...\n",
        "solutions/lab/lab.py": answer("reference"),
    }
    write_files(root, course)
    write_files(root / "class", files)
    return grader("similarity", "class", "--out", "out", *options, cwd=root, **how)


def pairs(root):
    with (root / "out" / "similarity.csv").open(encoding="utf-8", newline="") as file:
        return {(row["first"], row["second"]): row for row in csv.DictReader(file)}


def test_the_file_that_staff_chose_is_compared(tmp_path):
    files = {"a/old/lab.py": answer(1), "a/new/lab.py": answer(2), "b/lab.py": answer(2)}
    assert "a is not compared" in compare(tmp_path, files).stdout
    write_files(tmp_path, {"choices.csv": "student,exercise,file\na,lab,new/lab.py\n"})
    compare(tmp_path, files)
    assert list(pairs(tmp_path)) == [("a", "b")]


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("similarity"), random.Random(0)
    files = {f"s{number:02}/lab.py": answer(number) for number in range(50)}
    markup = "return t9 + t8  # </div><img src=x>"
    files["s01/lab.py"] = answer(1).replace("return t9 + t8", markup)
    files |= {
        "=renamed/lab.py": disguised(answer(1), rng),
        "padded/lab.py": answer(2) + "".join(invented(f"f{n}", f"pad{n}") for n in range(9)),
        "leaked/lab.py": disguised(answer("reference"), rng),
        "broken/lab.py": answer(3) + "def unfinished(:\n",
        "moved/lab.py": "from helpers import first, second\n",
        "moved/helpers.py": answer(4),
        "idle1/lab.py": STUB,
        "idle2/lab.py": STUB,
        "lecture1/lab.py": STUB + FROM_THE_LECTURE,
        "lecture2/lab.py": STUB + FROM_THE_LECTURE,
        "deep/lab.py": "x = " + "1 + " * 20_000 + "1",
    }
    compare(root, files, "--jobs", "2")
    return root


def test_copies_are_found_and_nothing_else(compared):
    found = pairs(compared)
    assert set(found) == {
        ("'=renamed", "s01"),
        ("padded", "s02"),
        ("broken", "s03"),
        ("moved", "s04"),
        ("leaked", "(reference solution)"),
    }
    assert all(float(row["similarity"]) > 0.95 for row in found.values())


def test_matches_stand_side_by_side(compared, browser):
    page = browser.new_page()
    page.goto((compared / "out" / "similarity.html").as_uri())
    pair = page.locator(".pair", has_text="=renamed")
    pair.evaluate("details => details.open = true")
    left, right = (side.bounding_box() for side in pair.locator(".listing").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    pair.locator("[data-counterpart]", has_text="<img src=x>").first.click()
    assert [text.split()[0] for text in pair.locator(".chosen").all_inner_texts()] == ["return"] * 2
    assert page.locator("img").count() == 0
    assert "broken: only the parts" in page.inner_text("#notes")
    page.close()


def test_a_class_of_two_can_hold_a_copy(tmp_path):
    compare(tmp_path, {"a/lab.py": answer(1), "b/lab.py": answer(1)})
    assert list(pairs(tmp_path)) == [("a", "b")]


def test_a_leak_to_the_whole_class_is_noted(tmp_path):
    done = compare(tmp_path, {f"s{number}/lab.py": answer("reference") for number in range(8)})
    assert "8 submissions hold nearly all of the reference" in done.stdout


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    """Most of a class copied one file, some with a disguise; three more share a short answer."""
    root, rng = tmp_path_factory.mktemp("ring"), random.Random(0)
    files = {f"honest{number}/lab.py": answer(number) for number in range(5)}
    files |= {f"copier{number:02}{'_long' * 6}/lab.py": answer("ring") for number in range(12)}
    files |= {f"disguised{n}/lab.py": disguised(answer("ring"), rng) for n in range(4)}
    short = STUB + "def first(x, y):\n    return np.abs(x - y).sum()  # mine\n"
    files |= {f"short{number}/lab.py": short for number in range(3)}
    files |= {f"idle{number}/lab.py": STUB + FROM_THE_LECTURE for number in range(3)}
    files["half/lab.py"] = STUB + invented("first", "ring")
    write_files(root, {"out/staff/records/half.json": "{}", "out/staff/reports/half.html": ""})
    return root, compare(root, files).stdout


def test_mass_copying_is_one_group(ring):
    root, said = ring
    assert "16 students share one answer to lab" in said
    members = {}
    for names, row in pairs(root).items():
        members.setdefault(row["group"], set()).update(name.rstrip("0123456789") for name in names)
    assert members["2"] == {"short"} and "disguised" in members["1"]
    assert "half" in members[""] and not {"honest", "idle"} & set().union(*members.values())


def test_a_group_shows_its_names_and_code_and_works_on_a_phone_by_keyboard(ring, browser):
    with browser.new_page(viewport={"width": 390, "height": 700}) as page:
        page.goto((ring[0] / "out" / "similarity.html").as_uri())
        group = page.locator("#group-1")
        assert group.locator(".members > *").count() == 16
        assert "12 files are identical" in group.inner_text() and "def second" in group.inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.locator(".pair summary").first.bounding_box()["height"] < 120
        assert page.get_attribute("header a", "href") == "index.html"
        assert page.get_attribute(".pair a:text('half')", "href") == "staff/reports/half.html#files"
        page.locator(".pair .listing").first.press("ArrowDown")
        assert page.locator(".chosen").count() == 2


def test_any_two_members_open_side_by_side_and_each_text_is_stored_once(ring, browser):
    with browser.new_page() as page:
        page.goto((ring[0] / "out" / "similarity.html").as_uri())
        group = page.locator("#group-1")
        assert group.locator("template").count() == 5
        for side, name in (("First", "disguised3"), ("Second", f"copier07{'_long' * 6}")):
            group.get_by_label(f"{side} member").select_option(label=name)
        left, right = group.locator(".listing").all()
        assert left.bounding_box()["y"] == right.bounding_box()["y"]
        assert "t9 + t8" in right.inner_text() and "t9 + t8" not in left.inner_text()
        right.locator("[data-counterpart]", has_text="t9 + t8").last.click()
        assert "return" in left.locator(".chosen").inner_text()


@pytest.mark.slow
def test_an_imported_notebook_s_given_cells_are_not_shared_code(tmp_path):
    def solved(seed):
        return invented("first", seed).strip()

    given = locked("given", STUB + FROM_THE_LECTURE)
    tests = graded("t", invented("helper", "test") + "assert callable(first)")
    write_files(tmp_path, {"lab.ipynb": notebook(given, answer_cell("a", solved("ours")), tests)})
    course = tmp_path / "course"
    grader("init", course, "--empty")
    grader("import", tmp_path / "lab.ipynb", cwd=course)
    for student, seed in enumerate([1, 1, 2, 3]):
        own = notebook(given, marked("a", solved(seed), solution=True), tests)
        write_files(tmp_path, {f"class/s{student}/lab.ipynb": own})
    grader("similarity", tmp_path / "class", "--out", tmp_path / "out", cwd=course)
    assert list(pairs(tmp_path)) == [("s0", "s1")]


def test_a_class_with_no_code_is_an_error_not_an_all_clear(tmp_path):
    assert "No submission" in compare(tmp_path, {"a/notes.txt": "hi"}, expect=2).stderr


@given(st.integers(), st.randoms(use_true_random=False))
def test_disguise_removes_no_fragment(seed, rng):
    source = "import numpy as np\n" + invented("f", seed)
    assert Fragments(source).lines.keys() <= Fragments(disguised(source, rng)).lines.keys()


@pytest.mark.parametrize(
    "rewritten",
    [
        "from numpy import sum as s, exp\ndef f(p, q):\n  return s(exp(p - q) * (p > 0), axis=1)",
        "import numpy\ndef g(a, b):\n  on = 0 < a\n  d = a - b\n  e = numpy.exp(d)\n  e *= on\n"
        "  return numpy.sum(e, axis=1)",
    ],
)
def test_imports_temporaries_and_operand_order_hide_nothing(rewritten):
    source = "import numpy as np\ndef f(x, y):\n  return np.sum(np.exp(x - y) * (x > 0), axis=1)"
    original = Fragments(source).lines.keys()
    assert len(original) == 4
    assert original <= Fragments(rewritten).lines.keys()

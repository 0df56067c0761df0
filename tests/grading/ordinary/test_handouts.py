"""What the handout of an imported suite must not give away."""

import pytest
from suite_support import imported
from support import write_files
from warm_grader import grader

pytestmark = pytest.mark.slow
QUIZ = """
Q1 = "s3cret"
RATE = 2
class Date:
    pattern = "s3cret"
def double(x):
    return RATE * x
"""
MARKED = """
import pytest, quiz
hide = pytest.mark.hidden
CASES = [1, pytest.param("s3cret", marks=hide)]

def test_public(): assert quiz.double(1) == 2

@pytest.mark.parametrize("x", CASES)
def test_cases(x): assert quiz.double(x) == x + x

@pytest.fixture(params=[pytest.param("s3cret", marks=hide)])
def word(request): return request.param

def test_word(word): assert quiz.double(word) == word + word

MORE = []
MORE.append(pytest.param("s3cret", marks=pytest.mark.hidden))

@pytest.mark.parametrize("x", MORE)
def test_more(x): assert quiz.double(x) == x + x

class TestMore:
    pytestmark = [hide]
    def test_date(self): assert quiz.Date.pattern == "s3cret"
"""
WHOLE = """
import pytest, quiz
pytestmark = pytest.mark.hidden

@pytest.mark.parametrize("n", [1])
def test_question(n): assert getattr(quiz, f"Q{n}") == "s3cret"
"""


def test_every_kind_of_mark_hides_and_no_constant_answers_a_test(tmp_path):
    said = imported(tmp_path, {"quiz.py": QUIZ, "test_a.py": MARKED, "test_b.py": WHOLE})
    assert "7 of 7 tests carried over, worth 7 points; 6 hidden" in said
    grader("release", "--out", "../handout", cwd=tmp_path / "course")
    text = "".join(path.read_text() for path in tmp_path.glob("handout/exercises/hw/*.py"))
    assert "s3cret" not in text
    assert all(kept in text for kept in ("test_public", "RATE = 2", "Q1 = ...", "pattern = ..."))


def test_a_template_that_the_starter_leaves_blank_is_an_answer(tmp_path):
    page = "import os\ndef page():\n    return open(os.path.join(HOME, 'home.html')).read()\n"
    page += "HOME = 'temp' + 'lates'\n"
    tests = "import site_\ndef test_page(): assert 'Hi' in site_.page()\n"
    write_files(
        tmp_path / "starter", {"site_.py": "def page(): ...", "templates/home.html": "TODO"}
    )
    files = {"site_.py": page, "test_site.py": tests, "templates/home.html": "Hi"}
    said = imported(tmp_path, files, "--starter", "../starter")
    assert "1 of 1" in said and "write: site_.py, templates/home.html." in said

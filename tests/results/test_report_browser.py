"""The reports that `grader grade` writes, opened in Chromium."""

import json
import shutil

import pytest
from support import REPOSITORY, TOY_COURSE, reference_source, result_of, toy_answers, write_files
from warm_grader import grader

EXERCISE = "linear_regression"
HOSTILE = "</pre></code><img src=x onerror=alert(1)><script>alert(2)</script>"
MIXED = """\
import numpy as np


def add_bias(X):
    return np.column_stack([np.ones(len(X)), X])


def predict(w, X):
    return X @ w


def mse_gradient(w, X, y):
    errors = predict(w, X) - y
    return X.T @ errors / len(X)


def fit(X, y):
    return np.linalg.inv(X.T @ X) @ X.T @ y
"""
CELLS = ["import numpy as np", "def predict(w, X):\n    return X @ missing"]
NOTEBOOK = {
    "nbformat": 4,
    "nbformat_minor": 4,
    "metadata": {},
    "cells": [
        {"cell_type": "code", "source": code, "metadata": {}, "outputs": [], "execution_count": n}
        for n, code in enumerate(CELLS, 1)
    ],
}
CLASS = {
    f"perfect/{EXERCISE}.py": reference_source(EXERCISE),
    f"mixed/{EXERCISE}.py": MIXED,
    f"broken/{EXERCISE}.py": "import numpy as np\nprint('unclosed\n" + MIXED + "x = (\n",
    f"untouched/{EXERCISE}.py": (REPOSITORY / f"exercises/{EXERCISE}/{EXERCISE}.py").read_bytes(),
    f"notebook/{EXERCISE}.ipynb": json.dumps(NOTEBOOK),
    f"hostile/{EXERCISE}.py": (
        f"TEXT = {HOSTILE!r} + 'W' * 500\n"
        "def add_bias(X): return TEXT\n"
        f"def predict(w, X):\n    print(TEXT)\n    raise ValueError(TEXT)  # {HOSTILE}\n"
    ),
    "damaged/work.zip": b"PK\x03\x04 cut short",
    "other/distances.py": reference_source("distances"),
}
STUDENTS = [path.partition("/")[0] for path in CLASS]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    root = tmp_path_factory.mktemp("reports")
    handed_in = write_files(root / "in", CLASS)
    grader("grade", handed_in, "--exercise", EXERCISE, "--out", root / "out", expect=1)
    return root / "out"


@pytest.fixture(scope="module")
def phone(browser):
    """A page, and all that it has said or loaded beside its own address."""
    noise = []
    with browser.new_page(viewport={"width": 375, "height": 700}) as page:
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", lambda error: noise.append(error))
        page.on("request", lambda sent: sent.is_navigation_request() or noise.append(sent.url))
        yield page, noise


@pytest.fixture
def report(phone, out):
    """Opens a report on a phone, and insists that it is silent and loads nothing else."""
    page, noise = phone
    noise.clear()

    def visit(student):
        page.goto((out / "students" / student / "report.html").as_uri())
        return page

    yield visit
    assert not noise


def test_every_report_shows_its_score_and_fits_a_phone(report, out):
    for student in STUDENTS:
        page = report(student)
        page.evaluate("document.querySelectorAll('details').forEach(item => item.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 375, student
        assert page.locator("script, img").count() == 0
        if (score := result_of(out, student)["score"]) is not None:
            assert float(page.inner_text("#score b")) == pytest.approx(score, abs=0.005)


def test_a_damaged_upload_has_a_cause_and_a_next_step_and_no_numbers(report):
    summary = report("damaged").inner_text("#summary")
    assert "work.zip" in summary and "Next:" in summary
    assert "of 10" not in summary and "→" not in summary


def test_a_perfect_report_has_pictures_and_prints_every_check_in_light_colours(report):
    page = report("perfect")
    assert "Every check passed" in page.locator("#fixes").inner_text()
    assert page.get_by_role("img", name="Yours").first.is_visible()
    assert not page.locator(".check").first.is_visible()
    background = "getComputedStyle(document.body).backgroundColor"
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) == "rgb(15, 18, 24)"
    page.emulate_media(media="print")
    assert page.evaluate(background) == "rgb(255, 255, 255)"
    assert page.evaluate("[...document.querySelectorAll('.check')].every(c => c.checkVisibility())")
    page.emulate_media(media="screen", color_scheme="light")


def test_a_fix_leads_to_the_hint_the_code_and_the_wrong_cells(report):
    page = report("mixed")
    assert page.locator(".task h3").all_inner_texts()[:2] == ["mse_gradient", "fit"]
    page.locator("#fixes a", has_text="mse_gradient").click()
    failure = page.locator(":target")
    assert failure.locator(".hint").is_visible()
    assert "return X.T @ errors / len(X)" in failure.locator(".code").inner_text()
    assert failure.locator(".returned .wrong").count() == 2
    assert "np.linalg.inv" in page.locator("mark.row").first.inner_text()


def test_errors_point_at_their_line(report):
    assert "print('unclosed" in report("broken").locator("mark.row").first.inner_text()
    assert "cell 2, line 2" in report("notebook").locator(".code").first.inner_text()


def test_a_missing_file_is_one_fix(report):
    page = report("other")
    assert page.locator("#fixes li").count() == 1
    page.click("#fixes a")
    assert f"{EXERCISE}.py" in page.inner_text(":target")


def test_a_student_s_text_stays_text(report):
    page = report("hostile")
    assert HOSTILE[:30] in page.locator(".pair").first.inner_text()
    for part in (".message", ".log", "mark.row"):
        assert any(HOSTILE in text for text in page.locator(part).all_inner_texts()), part


def test_a_course_overrides_a_block(tmp_path):
    course = shutil.copytree(TOY_COURSE, tmp_path / "course")
    override = """{% extends "builtin/report.html" %}
        {% block footer %}Ask in {{ result.course }}{% endblock %}"""
    write_files(
        tmp_path,
        {
            "course/course.toml": 'title = "ML & more"',
            "course/templates/report.html": override,
            "in/s01/toy.py": toy_answers()["toy.py"],
        },
    )
    grader("grade", tmp_path / "in", "--out", tmp_path / "out", cwd=course)
    page = (tmp_path / "out/students/s01/report.html").read_text(encoding="utf-8")
    assert "Ask in ML &amp; more" in page and 'id="score"' in page

"""Our lines in the feedback comment that teachers share."""

import html
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from grader.platforms.moodle.comment import with_our_lines
from grader.platforms.moodle.replies import HTML, PLAIN, Text

FIRST = "Score: 8 of 10\n  “Why”: a < b\n[numgrade v1 80 0123456789ab]"


def shown(comment):
    return html.unescape(re.sub("<[^>]*>", " ", comment.text)).split()


@settings(max_examples=50)
@given(st.text(), st.text())
def test_only_the_last_of_our_comments_remains(first, second):
    theirs = Text('<p>See <img src="@@PLUGINFILE@@/a.png"></p>')
    first = f"Score\n{first}"
    assert with_our_lines(with_our_lines(theirs, first), second) == with_our_lines(theirs, second)


def test_what_is_typed_into_our_lines_stays():
    # Moodle's editor extends our markup over typed text, and copies it into a new paragraph.
    text = with_our_lines(Text(), FIRST).text.replace("“", "&ldquo;").replace("<br>", "<br />")
    copied = re.findall("<span [^>]*>", text)[-1]
    text = text.replace("of 10<", "of 10 good<").replace("ab]<", "ab] <b>See</b> me<")
    text += f'<p class="numgrade">{copied}on Monday</span></p>'
    assert shown(with_our_lines(Text(text), "New")) == ["good", "See", "me", "on", "Monday", "New"]


def test_a_plain_comment_stays_text():
    merged = with_our_lines(Text("use <b>\nnow", PLAIN), "New")
    assert (merged.format, shown(merged)) == (HTML, ["use", "<b>", "now", "New"])


def test_the_score_that_an_old_worksheet_left_is_replaced():
    late = "Your work on “A” was handed in 2 days late (deadline: 2026-12-20 17:00 CET): 20% off."
    for old in (
        f"<p>Autograder: 8 of 10<br>A: 9 of 10<br>{late}</p>",
        f"Autograder: 8 of 10{late}",
    ):
        assert shown(with_our_lines(Text(f"{old}<p>Hi</p>"), "New")) == ["Hi", "New"]

"""unconfirmed.csv, as staff type it."""

import pytest
from policy_support import policy_for, work
from report_support import check, exercise

from grader.errors import GraderError
from grader.results.model import summed

HEADER = "student,exercise,test,decision\n"
WAITS = check("mean", "not_graded", worth=3, unconfirmed="From outside: None")
ROW = "s1,a,public::test_mean,"


@pytest.mark.parametrize(
    ("rows", "graded", "score", "flag"),
    [
        (f"{ROW}accept", WAITS, 3, ""),
        (f"{ROW}reject", WAITS, 0, ""),
        (ROW, WAITS, None, ""),
        (f"{ROW}accept\n{ROW}reject", WAITS, None, ""),
        ("s2,a,public::test_mean,accept", WAITS, None, ""),
        ("s1,b,public::test_mean,accept", WAITS, None, ""),
        ("s1,a,test_mean,accept", WAITS, None, "no test of a"),
        (f"{ROW}accept", check("mean", "failed"), 0, ""),
        (f"{ROW}accept", check("mean", "not_graded"), None, ""),
    ],
)
def test_a_row_settles_only_its_own_unconfirmed_pass(tmp_path, rows, graded, score, flag):
    automatic = summed("", "Course", [exercise(graded, name="a")])
    policy = policy_for(tmp_path, unconfirmed=HEADER + rows)
    (student,) = policy.assign([handed_in := work("s1")]).everyone
    final = policy.apply(automatic, student, handed_in, {})
    assert final.score == score
    assert flag in final.flags[0] if flag else not final.flags


@pytest.mark.parametrize(
    ("row", "cause"), [(f"{ROW}maybe", "accept or reject"), ("s1,a,,accept", "its `test`")]
)
def test_a_faulty_row_is_refused(tmp_path, row, cause):
    with pytest.raises(GraderError, match=f"row 2: .*{cause}"):
        policy_for(tmp_path, unconfirmed=HEADER + row)

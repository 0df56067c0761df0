"""Every sheet at once, in a class with a group."""

from class_results import exercise_result, result
from policy_support import policy_for, work

from grader.grading.staff_hints import unexplained_failures

ITEM = 'title = "A"\n[[manual]]\nname = "why"\npoints = 4\nanswer = "answers.md"\n'
FAILING = exercise_result("b", "fp", signature="alike")
AUTOMATIC = result("", exercise_result("a", "pppf"), FAILING)
ROSTER = (
    "student,name,group\ns1,Student One,red\ns2,Student Two,red\n"
    "s3,Student Three,\ns4,Student Four,\ns5,Student Five,\n"
)
SHEETS = {
    "extensions": "student,assignment,days\nred,first,1\ns3,first,9\n",
    "overrides": "student,exercise,score,reason,comment\nred,a,2,shared,\ns2,a,1,own,See me\n",
    "submitted": "student,submitted_at\ns2,2027-03-17 09:00\n",
    "excused": "student,assignment\ns5,first\n",
    "marks/ann": "student,exercise,item,points,failure\ns1,a,why,1,\ns3,a,why,3,\ns4,a,why,4,\n"
    f"s4,b,task:solve,0.5,{unexplained_failures(FAILING)[0].id}\n",
}


def test_every_kind_of_row_reaches_its_student(tmp_path):
    policy = policy_for(
        tmp_path, files={"exercises/a/exercise.toml": ITEM}, roster=ROSTER, **SHEETS
    )
    handed_in = [work(id, "2027-03-15T11:00") for id in ("s1", "s3", "s4")]
    recipients = policy.assign(handed_in).recipients
    first, third, fourth = (
        policy.apply(AUTOMATIC, recipients[one.id][0], one, {}) for one in handed_in
    )
    assert (first.exercises[0].score, first.lateness[0].days) == (2, 3)
    assert third.extended and not third.lateness and third.exercises[0].score == 6
    assert third.score is None and "have partial credit" in third.flags[0]
    assert fourth.score == 6.8

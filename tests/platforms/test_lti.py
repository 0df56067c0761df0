"""`grader push lti`, over HTTP."""

import json
import re
import shutil
import time

import jwt
import pytest
from class_results import exercise_result, result, write_results
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from mock_lti import CANVAS, CLIENT, GRADES, ITEM, KEY_ID, MOODLE, Platform
from warm_grader import grader

from grader.results.model import Identity

KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))


def pem(key):
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    ).decode()


@pytest.fixture
def platform():
    with Platform(KEY.public_key()) as server:
        for number in range(1, 6):
            server.enrol(100 + number, email=f"s{number}@example.edu")
        yield server


def graded(root, **letters):
    results = [
        result(name, exercise_result("knn", row), identity=Identity(email=f"{name}@example.edu"))
        for name, row in letters.items()
    ]
    return write_results(root, results)


def push(platform, out, expect=0, *options, **settings):
    env = {
        "LTI_PRIVATE_KEY": pem(KEY),
        "LTI_CLIENT_ID": CLIENT,
        "LTI_KEY_ID": KEY_ID,
        "LTI_TOKEN_URL": f"{platform.url}/token",
        "LTI_LINE_ITEM_URL": f"{platform.url}{ITEM}?type_id=4",
        "LTI_ROSTER_URL": f"{platform.url}/members",
        **settings,
    }
    done = grader("push", "lti", "--results", out, "--yes", *options, env=env, expect=expect)
    said = done.stdout + done.stderr
    assert "lti-secret" not in said and "PRIVATE KEY" not in said
    return said


def test_scores_arrive_once_through_paging_throttling_and_expiring_tokens(platform, tmp_path):
    platform.enrol("teacher", "Instructor", email="s6@example.edu")
    platform.enrol("dropped", email="s7@example.edu", status="Inactive")
    platform.calls_a_token = 3
    platform.fail("POST", "/scores", 429, headers={"Retry-After": "0"})
    platform.fail("POST", "/scores", 504, applied=True)
    platform.times["103"] = int(time.time()) + 3600
    graded(tmp_path, s1="ppp", s2="pff", s3="ppf", s4="fff", s5="pp?", s6="ppp", s7="ppp")

    said = push(platform, tmp_path, expect=1)
    assert platform.grades == {"101": 100, "102": 33.33, "104": 0}
    assert "s3 failed: 127.0.0.1 answered 409" in said
    assert "s5 held back: not graded" in said
    assert said.count("matches nobody") == 2
    assert platform.comments["102"].startswith("Score: 1 of 3\nknn: 1 of 3")

    shutil.rmtree(tmp_path / "staff")
    platform.times["103"] = 0
    platform.grades["104"] = 50
    platform.comments["102"] += "\nSee me on Monday."
    graded(tmp_path, s2="ppf", s4="pff")
    assert "s4 held back: a person set 1.5" in push(platform, tmp_path, expect=1)
    assert platform.grades == {"101": 100, "102": 66.67, "103": 66.67, "104": 50}
    assert platform.accepted == ["101", "102", "104", "102", "103"]
    assert platform.attempts == 0
    assert platform.comments["102"].startswith("See me on Monday.\n\nScore: 2 of 3")


def test_the_ledger_serves_a_platform_that_returns_no_comments(platform, tmp_path):
    platform.returns_comments = False
    platform.maximum = 1  # so that the platform's rounding is coarser than ours
    push(platform, graded(tmp_path, s1="pff", s2="pff"))
    platform.times.clear()
    push(platform, graded(tmp_path, s1="ppf"))
    shutil.rmtree(tmp_path / "staff")
    said = push(platform, graded(tmp_path, s1="ppp"), expect=1)
    assert "1 held back, 1 up to date" in said
    assert platform.accepted == ["101", "102", "101"]


def test_a_column_is_made_once_and_the_roster_can_give_the_ids(platform, tmp_path):
    known = Identity(ids={"lti": "102"})
    write_results(tmp_path, [result("a", exercise_result("knn", "ppf"), identity=known)])
    platform.fail("POST", "/lineitems", None, applied=True)
    for _ in range(2):
        push(
            platform,
            tmp_path,
            LTI_COLUMN="Lab 3",
            LTI_LINE_ITEM_URL=f"{platform.url}/lineitems?type_id=4",
            LTI_ROSTER_URL="",
            LTI_PRIVATE_KEY=pem(KEY).replace("\n", "\\n"),
        )
    assert [column["label"] for column in platform.columns] == ["Lab 3"]
    assert (platform.grades, platform.accepted) == ({"102": 2}, ["102"])


def test_bad_set_up_is_named_and_sends_nothing(platform, tmp_path):
    graded(tmp_path, s1="p")
    assert "invalid_client" in push(platform, tmp_path, 2, LTI_PRIVATE_KEY=pem(OTHER_KEY))
    assert "not an RSA private key" in push(platform, tmp_path, 2, LTI_PRIVATE_KEY="key.pem")
    assert "--roster-url" in push(platform, tmp_path, 2, LTI_ROSTER_URL="")
    platform.fail("GET", "/members", 200, b"<html>Log in</html>")
    assert "not what its API promises" in push(platform, tmp_path, 2)
    with Platform(KEY.public_key()) as elsewhere:
        link = {"Link": f'<{elsewhere.url}/members>; rel="next"'}
        platform.fail("GET", "/members", 200, {"members": []}, headers=link)
        assert "gets no token" in push(platform, tmp_path, 2)
        assert not elsewhere.requests
    platform.allowed.remove(GRADES + "result.readonly")
    assert "result.readonly" in push(platform, tmp_path, 2)
    assert not platform.accepted


def test_the_command_makes_a_key_that_a_platform_accepts(platform, tmp_path):
    path = tmp_path / "keys/key.pem"
    said = grader("lti", "--key", path).stdout
    jwk = json.loads(re.search(r"(?s)\{.*\}", said)[0])
    assert jwk.keys() == {"kty", "e", "n", "kid", "alg", "use"} and "PRIVATE KEY" not in said
    assert path.stat().st_mode & 0o777 == 0o600
    assert grader("lti", "--key", path).stdout == said.replace("Made", "Read", 1)
    public = serialization.load_pem_public_key(re.search("(?s)-----.*-----", said)[0].encode())
    platform.public_key, platform.key_id = jwt.PyJWK(jwk).key, jwk["kid"]
    assert public.public_numbers() == platform.public_key.public_numbers()
    push(platform, graded(tmp_path, s1="p"), LTI_PRIVATE_KEY=path.read_text(), LTI_KEY_ID="")
    assert platform.grades == {"101": 100}
    path.write_text("notes")
    assert "Name another file" in grader("lti", "--key", path, expect=2).stderr
    assert path.read_text() == "notes"


def test_moodles_locked_grades_html_remarks_and_private_names(platform, tmp_path):
    on_moodle = {"LTI_LINE_ITEM_URL": f"{platform.url}{MOODLE}{ITEM}?type_id=4"}
    platform.locked.add("101")
    platform.comments["102"] = (
        '<p>3 &lt; 4</p><ul><li><a href="https://example.edu">see</a></li></ul>'
    )
    platform.grades["102"] = 50
    graded(tmp_path, s1="pf", s2="pp")
    said = push(platform, tmp_path, 1, "--overwrite", **on_moodle)
    assert "s1 failed: Moodle answered 500, as it does for a locked grade" in said
    assert platform.comments["102"].startswith("3 < 4\n- see (https://example.edu)\n\nScore: 2")
    for member in platform.members:
        del member["email"]
    assert "shares no names or emails" in push(platform, tmp_path, 2, **on_moodle)


@pytest.mark.parametrize("keeps_bonus", [False, True])
def test_a_capped_bonus_is_ours_unless_a_person_capped_it(platform, tmp_path, keeps_bonus):
    platform.maximum, platform.keeps_bonus = 2, keeps_bonus
    known = Identity(email="s1@example.edu")
    write_results(tmp_path, [result("s1", exercise_result("knn", "pp"), score=3, identity=known)])
    push(platform, tmp_path)
    assert platform.grades == {"101": 3 if keeps_bonus else 2}
    platform.grades["101"], platform.times["101"] = 2, 0
    if keeps_bonus:
        assert "a person set 2" in push(platform, graded(tmp_path, s1="pf"), 1)
    else:
        shutil.rmtree(tmp_path / "staff")
        assert "1 up to date" in push(platform, tmp_path)
        push(platform, graded(tmp_path, s1="pf"))
    assert platform.grades == {"101": 2 if keeps_bonus else 1}


def test_a_remark_that_moodle_hides_is_kept(platform, tmp_path):
    platform.grades["101"], platform.comments["101"] = None, "See me."
    on_moodle = {"LTI_LINE_ITEM_URL": f"{platform.url}{MOODLE}{ITEM}?type_id=4"}
    said = push(platform, graded(tmp_path, s1="p", s2="p"), 1, **on_moodle)
    assert "s1 held back: a person cleared the grade or left a remark" in said
    assert platform.accepted == ["102"]


def test_canvas_gets_no_zero_where_it_may_hide_an_excusal(platform, tmp_path):
    url = f"{platform.url}{CANVAS}/lineitems?type_id=4"
    on_canvas = {"LTI_LINE_ITEM_URL": url, "LTI_COLUMN": "Lab"}
    push(platform, graded(tmp_path, s1="pf", s2="pf"), **on_canvas)
    platform.times.clear()
    said = push(platform, graded(tmp_path, s1="pp", s3="ff"), 1, **on_canvas)
    assert "s3 held back: has no points, and the LMS would not show us an excusal" in said
    push(platform, tmp_path, 0, "--overwrite", **on_canvas)
    assert platform.accepted == ["101", "102", "101", "103"]

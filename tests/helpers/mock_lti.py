"""An LTI 1.3 platform that enforces the specification, and Moodle's and Canvas's own rules."""

import json
import re
from datetime import datetime

import jwt
from mock_server import MockServer

CLIENT = "tool-1"
KEY_ID = "key-1"
GRADES = "https://purl.imsglobal.org/spec/lti-ags/scope/"
ROSTER = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
ROLES = "http://purl.imsglobal.org/vocab/lis/v2/membership#"
MOODLE = "/mod/lti/services.php/2"
CANVAS = "/api/lti/courses/2"
ITEM = "/lineitems/7/lineitem"
# The scope and the media type that each call needs.
SERVICES = {
    ("GET", "/members"): (ROSTER, "lti-nrps.v2.membershipcontainer"),
    ("GET", "/lineitems"): (GRADES + "lineitem", "lis.v2.lineitemcontainer"),
    ("POST", "/lineitems"): (GRADES + "lineitem", "lis.v2.lineitem"),
    ("GET", f"{ITEM}/results"): (GRADES + "result.readonly", "lis.v2.resultcontainer"),
    ("POST", f"{ITEM}/scores"): (GRADES + "score", "lis.v1.score"),
}


class Platform(MockServer):
    def __init__(self, public_key):
        super().__init__()
        self.public_key, self.key_id = public_key, KEY_ID
        self.locked = set()
        self.allowed = {scope for scope, _ in SERVICES.values()} | {GRADES + "lineitem.readonly"}
        self.calls_a_token = 1000
        self.returns_comments = True
        self.maximum, self.keeps_bonus = 100, False
        self.members, self.columns, self.accepted = [], [], []
        self.grades, self.comments, self.times = {}, {}, {}
        self.attempts = 0
        self._tokens, self._assertions = {}, set()

    def enrol(self, user, role="Learner", **fields):
        self.members.append({"user_id": user, "roles": [ROLES + role], **fields})

    def answer(self, request):
        request.path = request.path.removeprefix(MOODLE).removeprefix(CANVAS)
        if request.path == "/token":
            return self._grant(request.form)
        if (request.method, request.path) not in SERVICES:
            return 404, b"", {}
        scope, media_type = SERVICES[request.method, request.path]
        token = self._tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        enough = {scope, f"{scope}.readonly"} if request.method == "GET" else {scope}
        if not token or token["calls"] >= self.calls_a_token or not enough & token["scopes"]:
            return 401, b"", {}
        token["calls"] += 1
        header = "Accept" if request.method == "GET" else "Content-Type"
        if request.headers.get(header) != f"application/vnd.ims.{media_type}+json":
            return 415, b"", {}
        if request.path == "/members":
            members, headers = self.page(request, self.members)
            return 200, {"members": members}, headers
        if request.query.get("type_id") != ["4"]:
            return 400, b"the query was lost", {}
        if request.path == "/lineitems" and request.method == "POST":
            self.columns.append({**json.loads(request.body), "id": f"{self.url}{ITEM}?type_id=4"})
            self.maximum = self.columns[-1]["scoreMaximum"]
            return 201, self.columns[-1], {}
        if request.path == "/lineitems":
            return 200, *self.page(request, self.columns)
        if request.method == "POST":
            return self._score(json.loads(request.body))
        users = [user for user in self.grades if user in request.query.get("user_id", [user])]
        return 200, *self.page(request, [self._result(user) for user in users])

    def _grant(self, form):
        try:
            assertion = form["client_assertion"]
            claims = jwt.decode(
                assertion,
                self.public_key,
                ["RS256"],
                audience=f"{self.url}/token",
                issuer=CLIENT,
                subject=CLIENT,
                options={"require": ["iat", "exp", "jti", "sub"]},
            )
        except jwt.InvalidTokenError:
            return 400, {"error": "invalid_client"}, {}
        if (
            form["grant_type"] != "client_credentials"
            or not form["client_assertion_type"].endswith(":client-assertion-type:jwt-bearer")
            or jwt.get_unverified_header(assertion).get("kid") != self.key_id
            or claims["jti"] in self._assertions
            or claims["exp"] - claims["iat"] > 300
        ):
            return 400, {"error": "invalid_grant"}, {}
        self._assertions.add(claims["jti"])
        scopes = self.allowed.intersection(form["scope"].split())
        token = f"lti-secret-{len(self._tokens)}"
        self._tokens[token] = {"scopes": scopes, "calls": 0}
        return 200, {"access_token": token, "expires_in": 3600, "scope": " ".join(scopes)}, {}

    def _score(self, body):
        user = body["userId"]
        if user not in [str(member["user_id"]) for member in self.members]:
            return 422, b"not a student", {}
        if not re.fullmatch(r".+T.+\.\d+(Z|[+-]\d\d:\d\d)", body["timestamp"]):
            return 400, b"bad timestamp", {}
        if (body["activityProgress"], body["gradingProgress"]) != ("Completed", "FullyGraded"):
            return 400, b"this would blank the grade", {}
        if user in self.locked:
            return 500, b"", {}
        second = int(datetime.fromisoformat(body["timestamp"]).timestamp())
        if second <= self.times.get(user, 0):
            return 409, b"stale timestamp", {}
        extension = body.get("https://canvas.instructure.com/lti/submission", {})
        self.attempts += extension.get("new_submission", True)
        self.times[user], self.comments[user] = second, body.get("comment")
        if "scoreGiven" not in body:
            self.grades[user] = None
            return 200, b"", {}
        share = body["scoreGiven"] / body["scoreMaximum"]
        self.grades[user] = round(self.maximum * (share if self.keeps_bonus else min(share, 1)), 2)
        self.accepted.append(user)
        return 200, b"", {}

    def _result(self, user):
        if self.grades[user] is None:  # Moodle then leaves out the remark too.
            return {"userId": user}
        comment = self.comments.get(user) if self.returns_comments else None
        score = {"resultScore": self.grades[user], "resultMaximum": self.maximum}
        return {"userId": int(user) if user.isdecimal() else user, **score, "comment": comment}

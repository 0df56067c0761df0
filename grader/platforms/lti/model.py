"""What a platform says of itself and of its people."""

import html
from collections.abc import Iterable

from msgspec import Struct

from grader.classroom.policy.roster import INSTRUCTOR, MARKER, STUDENT
from grader.results.model import Identity
from grader.text import one_line

GRADE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/"
ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
SERVER_GRADE_SCOPES = [
    GRADE_SCOPE + name for name in ("score", "result.readonly", "lineitem.readonly")
]
_IN_THIS_COURSE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
# The first that fits decides, since an assistant has the role Instructor too.
_ROLES = {
    "/Instructor#TeachingAssistant": MARKER,
    "/Instructor#Grader": MARKER,
    "TeachingAssistant": MARKER,
    "Instructor": INSTRUCTOR,
    "Learner": STUDENT,
}


class Platform(Struct, frozen=True):
    """One registration. All hosted Canvas schools have one issuer, so the client id counts too."""

    issuer: str
    client_id: str
    login_url: str
    token_url: str
    keys_url: str
    audience: str | None = None
    """Who a request for a token is addressed to, if not `token_url`."""


def role_of(roles: Iterable[str]) -> str:
    """Our role for these, or "". A role in the institution is none in the course."""
    names = {role.removeprefix(_IN_THIS_COURSE).removeprefix("#") for role in roles}
    return next((role for name, role in _ROLES.items() if name in names), "")


def identity_of(name: str | None, email: str | None, **ids: str | None) -> Identity:
    known = {kind: one_line(value, None) for kind, value in ids.items() if value}
    # Moodle's list of members gives names as HTML.
    return Identity(
        one_line(html.unescape(name or "")) or None, one_line(email or "") or None, known
    )

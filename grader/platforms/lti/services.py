"""Reading a course's members and gradebook columns."""

from msgspec import Struct

from grader.platforms.lti.client import LtiClient
from grader.platforms.lti.model import identity_of
from grader.results.model import Identity

_LINE_ITEMS = "application/vnd.ims.lis.v2.lineitemcontainer+json"
_MEMBERS = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"


class Membership(Struct):
    user_id: str | int
    roles: list[str] = []
    status: str = "Active"
    name: str | None = None
    email: str | None = None
    lis_person_sourcedid: str | None = None
    ext_user_username: str | None = None

    def identity(self, **more_ids: str | None) -> Identity:
        ids = {"sis": self.lis_person_sourcedid, "username": self.ext_user_username}
        return identity_of(self.name, self.email, lti=str(self.user_id), **more_ids, **ids)


class _Members(Struct):
    members: list[Membership]


class LineItem(Struct, rename="camel"):
    """A gradebook column. Its id is its address."""

    id: str
    label: str = ""
    resource_id: str | None = None


def active_members(client: LtiClient, url: str) -> list[Membership]:
    pages = client.pages(url, _MEMBERS, _Members)
    return [one for page in pages for one in page.members if one.status == "Active"]


def line_items(client: LtiClient, url: str) -> list[LineItem]:
    return [one for page in client.pages(url, _LINE_ITEMS, list[LineItem]) for one in page]

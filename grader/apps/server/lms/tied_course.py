"""The LMS's course that is tied to ours: calling its services, and keeping its roster fresh."""

import logging
import threading
from collections.abc import Sequence
from functools import cached_property

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from msgspec.structs import replace

from grader.apps.server.lms import members
from grader.apps.server.lms_records import Tie
from grader.apps.server.store import Store
from grader.apps.server.watching import Watcher
from grader.errors import GraderError
from grader.platforms.lti.client import Credentials, LtiClient
from grader.platforms.lti.keys import new_key, private_key
from grader.platforms.lti.launches import Launch
from grader.platforms.lti.model import ROSTER_SCOPE, Platform
from grader.platforms.lti.services import active_members
from grader.text import one_line

_ROSTER_SECONDS, _RETRY_SECONDS = 600, 30
_ADVICE = (
    "Ask its administrator whether the tool is active, and whether the LMS can reach this server."
)
_log = logging.getLogger(__name__)


class TiedCourse:
    def __init__(self, store: Store, watcher: Watcher) -> None:
        self._store, self._watcher = store, watcher
        self._progress = threading.Condition()
        self._asked, self._answered = 1, 0
        self.problem = ""
        """Why the roster could not be fetched the last time."""

    @cached_property
    def key(self) -> RSAPrivateKey:
        key = private_key(self._store.lms.secret("key", lambda: new_key().decode()).encode())
        assert key
        return key

    def client(self, tie: Tie, scopes: Sequence[str], url: str) -> LtiClient:
        to = tie.platform
        credentials = Credentials(to.token_url, to.client_id, self.key, None, to.audience, _ADVICE)
        return LtiClient(credentials, scopes, [url])

    def tie(self, platform: Platform, launch: Launch) -> None:
        """Tie the launch's course to ours, in place of any other."""
        records, title = self._store.lms, one_line(launch.context.title or launch.context.id)
        with self._store.database.transaction():
            if records.issuer() != platform.issuer:
                records.forget_members()
            # No role carries over from another course.
            records.save_members(replace(one, has_left=True) for one in records.members().values())
            records.issuer.set(platform.issuer)
            records.tie.set(Tie(platform, launch.deployment, launch.context.id, title))
            records.end_code()
        records.changes += 1

    def is_tied_to(self, platform: Platform, launch: Launch) -> bool:
        tie = self._store.lms.tie()
        ours = tie and (tie.platform.issuer, tie.platform.client_id, tie.deployment, tie.context)
        return ours == (platform.issuer, platform.client_id, launch.deployment, launch.context.id)

    def note_addresses(self, platform: Platform, launch: Launch) -> bool:
        """Keep the services' addresses, which only a launch tells. Say if the roster's is new."""
        records = self._store.lms
        with self._store.database.transaction():
            if not ((tie := records.tie()) and self.is_tied_to(platform, launch)):
                return False
            roster = launch.roster.context_memberships_url or tie.roster_url
            columns = launch.grades.lineitems or tie.columns_url
            records.tie.set(replace(tie, platform=platform, roster_url=roster, columns_url=columns))
            if launch.grades.lineitem and launch.assignment:
                opened = {launch.grades.lineitem: launch.assignment}
                records.activities.set(records.activities() | opened)
        return roster != tie.roster_url

    def fetch_roster(self, wait: float) -> None:
        """Fetch it now, and wait for that for up to so many seconds."""
        with self._progress:
            self._asked = asked = self._asked + 1
            self._progress.notify_all()
            self._progress.wait_for(lambda: self._answered >= asked, wait)

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        while True:
            with self._progress:
                pause = _RETRY_SECONDS if self.problem else _ROSTER_SECONDS
                self._progress.wait_for(lambda: self._asked > self._answered, pause)
                asked = self._asked
            try:
                self._fetch()
                self.problem = ""
            except Exception as error:
                self.problem = problem_text(error)
            with self._progress:
                self._answered = asked
                self._progress.notify_all()

    def _fetch(self) -> None:
        if (tie := self._store.lms.tie()) and (url := tie.roster_url):
            listed = active_members(self.client(tie, [ROSTER_SCOPE], url), url)
            if (now := self._store.lms.tie()) and now.roster_url == url:
                members.follow_list(self._store, self._watcher.term(), listed)


def problem_text(error: Exception) -> str:
    """For an error in a thread that must go on. One that is not expected is logged in full."""
    if not isinstance(error, GraderError | OSError):
        _log.error("A fault of numgrade's", exc_info=error)
    return one_line(str(error) or type(error).__name__, 500)

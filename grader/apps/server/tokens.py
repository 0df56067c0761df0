"""Personal links and browsers' sessions. Only their hashes are stored."""

import hashlib
import math
import re
import secrets
import time
from typing import NamedTuple

from grader.apps.server.database import Database

TOKEN = re.compile("ng[0-9a-f]{48}")
SESSION_SECONDS = 30 * 24 * 3600
_MOST_SESSIONS = 50


class Invitation(NamedTuple):
    works: bool
    issued: float


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def issue(self, person: str) -> str:
        """A token for a new link. The person's earlier link and sessions stop working."""
        with self._database.transaction():
            self._database.change("DELETE FROM tokens WHERE person = ?", person)
            return self._add(person, math.inf, is_session=False)

    def revoke(self, person: str) -> None:
        """The row of a revoked link stays, so that `grader invite` does not issue another."""
        with self._database.transaction():
            self.close_sessions(person)
            sql = "UPDATE tokens SET digest = 'revoked ' || person WHERE person = ?"
            self._database.change(sql, person)

    def open_session(self, person: str, seconds: float = SESSION_SECONDS) -> str:
        with self._database.transaction():
            self._database.change(
                "DELETE FROM tokens WHERE digest IN (SELECT digest FROM tokens "
                "WHERE person = ? AND is_session ORDER BY issued DESC LIMIT -1 OFFSET ?)",
                *(person, _MOST_SESSIONS),
            )
            return self._add(person, time.time() + seconds, is_session=True)

    def close_session(self, token: str) -> None:
        self._database.change("DELETE FROM tokens WHERE digest = ? AND is_session", _digest(token))

    def close_sessions(self, person: str) -> None:
        self._database.change("DELETE FROM tokens WHERE person = ? AND is_session", person)

    def owner(self, token: str, *, is_session: bool = False) -> str | None:
        sql = "SELECT person FROM tokens WHERE digest = ? AND is_session = ? AND expires > ?"
        person: str | None = self._database.value(sql, _digest(token), is_session, time.time())
        return person

    def invited(self) -> dict[str, Invitation]:
        """Everyone who was ever given a link."""
        sql = "SELECT person, digest NOT LIKE 'revoked %', issued FROM tokens WHERE NOT is_session"
        rows = self._database.rows(sql)
        return {person: Invitation(bool(works), issued) for person, works, issued in rows}

    def _add(self, person: str, expires: float, *, is_session: bool) -> str:
        # Hex never starts with a sign, which a spreadsheet would take for a formula, and the
        # letters in front keep it from being read as a number.
        token = f"ng{secrets.token_hex(24)}"
        sql = "INSERT INTO tokens VALUES (?, ?, ?, ?, ?)"
        self._database.change(sql, _digest(token), person, is_session, time.time(), expires)
        return token


def _digest(token: str) -> str:
    # A token is random and long, so a quick hash is enough.
    return hashlib.sha256(token.encode("utf-8", "replace")).hexdigest()

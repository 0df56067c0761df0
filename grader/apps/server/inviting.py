"""`grader invite`: the sheet of personal links."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from grader.apps.server.store import Store
from grader.apps.server.term import Term
from grader.apps.server.tokens import TOKEN
from grader.classroom.sheets import csv_text
from grader.errors import GraderError
from grader.files import write_whole
from grader.text import for_cell

USUAL_PORT = 8000
_HEADER = ("student", "role", "link", "token")


class Invited(NamedTuple):
    new: int
    kept: int
    blank: list[str]
    """Those whose link is revoked, or is no longer in the sheet."""


def link_to(address: str, token: str) -> str:
    return f"{address.rstrip('/')}/?token={token}"


def invite(
    store: Store,
    term: Term,
    out: Path,
    address: str | None,
    reissue: Collection[str] = (),
    revoke: Collection[str] = (),
) -> Invited:
    """Give a link to everyone who never had one. Links in `out` that still work stay in it."""
    if unknown := {*reissue, *revoke} - term.people.keys():
        raise GraderError(
            f"The roster has no {min(unknown)}. Give an id from the `student` column."
        )
    address = address or store.database.setting("url", f"http://127.0.0.1:{USUAL_PORT}")
    tokens, rows, new = store.tokens, [], 0
    # If the sheet cannot be written, no link is issued.
    with store.database.transaction():
        store.database.set("url", address)
        for name in revoke:
            tokens.revoke(name)
        working, invited = {tokens.owner(one): one for one in _tokens_in(out)}, tokens.invited()
        for name, person in term.people.items():
            token = working.get(name, "")
            if name not in revoke and (name in reissue or name not in invited):
                token, new = tokens.issue(name), new + 1
            rows.append((for_cell(name), person.role, token and link_to(address, token), token))
        write_whole(out, csv_text([_HEADER, *rows]), private=True)
    blank = [name for name, row in zip(term.people, rows, strict=True) if not row[3]]
    return Invited(new, len(rows) - new - len(blank), blank)


def _tokens_in(sheet: Path) -> list[str]:
    text = sheet.read_text("utf-8-sig", "replace") if sheet.exists() else ""
    if text and "token" not in text.partition("\n")[0].lower():
        raise GraderError(f"{sheet} is not a sheet of links. Name another file with --out.")
    return TOKEN.findall(text)

"""A student's side of `grader serve`: the address, their token, and the requests."""

import contextlib
import json
import os
import re
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import platformdirs
import requests

from grader.errors import GraderError
from grader.files import write_whole
from grader.text import one_line

_PAGE = re.compile(r"/(?:assignments/(?P<name>[^/]+)|attempts|api/assignments)(?:/.*)?$")
_TRIES = 4


class NeedsConsent(Exception):
    def __init__(self, warnings: list[str]) -> None:
        self.warnings = warnings


class Remote:
    def __init__(self, address: str, ask_for_link: Callable[[str], str]) -> None:
        """`address` is a personal link, or any page of the server."""
        try:
            parts = urlsplit(address.strip())
        except ValueError:
            parts = urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.netloc:
            raise GraderError("That is no server's address. Give your link, with its https://.")
        page = _PAGE.search(parts.path)
        self.assignment = unquote(page["name"] or "") if page else ""
        self.origin = f"{parts.scheme}://{parts.netloc}"
        self.address = self.origin + _PAGE.sub("", parts.path).rstrip("/")
        self._file = platformdirs.user_config_path("numgrade") / "links.json"
        self._known: dict[str, str] = {}
        with contextlib.suppress(OSError, ValueError):
            self._known = json.loads(self._file.read_bytes())
        given, lent = _token_in(parts.query), os.environ.get("NUMGRADE_TOKEN", "")
        self._token = given or lent or self._known.get(self.address, "")
        if not self._token:
            typed = ask_for_link(f"Paste your personal link to {self.address} (it is not shown)")
            self._token = _token_in(typed.partition("?")[2]) or typed.strip()
        if not (self._token.isascii() and self._token.isalnum()):
            raise GraderError("That is no personal link. Copy the whole of it, with its `?token=`.")
        self._should_keep = bool(given or not lent)

    def send(self, path: str, **upload: Any) -> dict[str, Any]:
        """GET, or with an upload POST. It may be sent again, since that makes no second attempt."""
        response = self._request("POST" if upload else "GET", self.origin + path, upload)
        try:
            reply = dict(response.json())
        except (ValueError, TypeError):
            raise GraderError(
                f"{self.address} gave no answer that numgrade knows (status "
                f"{response.status_code}). Check the address, or try your link in a browser."
            ) from None
        if "warnings" in reply:
            raise NeedsConsent(reply["warnings"])
        if response.status_code == 401 and self._known.get(self.address) == self._token:
            self._keep({})
        if not response.ok:
            raise GraderError(one_line(str(reply.get("error", response.reason)), 1000))
        if self._should_keep and self._known.get(self.address) != self._token:
            self._keep({self.address: self._token})
        return reply

    def assignments(self) -> dict[str, Any]:
        return self.send(f"{self.address.removeprefix(self.origin)}/api/assignments")

    def _request(self, method: str, url: str, upload: dict[str, Any]) -> requests.Response:
        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = f"Bearer {self._token}"
            return request

        cause = ""
        for attempt in range(_TRIES):
            time.sleep(attempt)
            try:
                response = requests.request(method, url, auth=sign, timeout=(10, 120), **upload)
                # A proxy answers so while the server restarts.
                if response.status_code not in (502, 504):
                    return response
            except requests.RequestException as error:
                is_tls = isinstance(error, requests.exceptions.SSLError)
                cause = " Its certificate is not trusted." * is_tls
        raise GraderError(
            f"{self.address} does not answer.{cause} Run this again: the same files never make "
            "a second attempt."
        )

    def _keep(self, entry: dict[str, str]) -> None:
        self._known.pop(self.address, None)
        self._known |= entry
        with contextlib.suppress(OSError):
            write_whole(self._file, json.dumps(self._known), private=True)


def _token_in(query: str) -> str:
    return parse_qs(query).get("token", [""])[0].strip()

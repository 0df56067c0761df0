"""Talking to an LMS: TLS, time-outs, backing off, and errors that are safe to print."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar
from urllib.parse import SplitResult, urlsplit

import msgspec
import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from grader import __version__
from grader.errors import GraderError
from grader.text import one_line

Answer = TypeVar("Answer")
TIMEOUT_SECONDS = 60
PAUSES = (0.25, 0.5, 1, 2, 4, 8, 16, 32)
LONGEST_PAUSE = 120


class LmsError(GraderError):
    def __init__(self, message: str, status: int | None = None, *, transient: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.transient = transient
        """Another try may work. A write that ended like this may also have gone through."""


class Session(requests.Session):
    """Raises LmsError for every failure."""

    def __init__(self) -> None:
        super().__init__()
        self.secrets: list[str] = []
        self.headers["User-Agent"] = f"numgrade/{__version__}"
        self.auth = lambda request: request  # or ~/.netrc would replace our token
        # Only reads are repeated blindly: a repeated write would double a comment.
        reads = Retry(
            total=3,
            other=0,
            backoff_factor=0.25,
            allowed_methods=["GET"],
            status_forcelist=[500, 502, 503, 504],
            raise_on_status=False,
            respect_retry_after_header=False,
        )
        for scheme in ("https://", "http://"):
            self.mount(scheme, HTTPAdapter(max_retries=reads))

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        require_tls(request.url or "")
        options["timeout"] = TIMEOUT_SECONDS
        host = urlsplit(request.url or "").hostname
        for pause in (*PAUSES, None):
            try:
                response = super().send(request, **options)
            except requests.RequestException as error:
                # The error's own text has the full URL, which for a file includes an access key.
                raise LmsError(
                    f"No answer from {host} ({type(error).__name__}). "
                    "Check the address and the network.",
                    transient=True,
                ) from None
            if pause is None or not _throttled(response):
                break
            asked = response.headers.get("Retry-After", "")
            time.sleep(min(max(pause, int(asked) if asked.isdecimal() else 0), LONGEST_PAUSE))
        if response.ok:
            return response
        said, status = response.text, response.status_code
        for secret in self.secrets:
            said = said.replace(secret, "[secret]")
        raise LmsError(
            f"{host} answered {status}: {one_line(said) or 'check the address'}",
            status,
            transient=status >= 500 or status == 409 or _throttled(response),
        )


def _throttled(response: requests.Response) -> bool:
    status = response.status_code
    return status == 429 or (status == 403 and "Rate Limit Exceeded" in response.text)


def retrying(call: Callable[[], Answer], pauses: Sequence[float]) -> Answer:
    """Call again after each of the pauses, for as long as the error is transient."""
    for pause in pauses:
        try:
            return call()
        except LmsError as error:
            if not error.transient:
                raise
            time.sleep(pause)
    return call()


def require_tls(address: str) -> None:
    try:
        scheme, host, _ = origin(address)
    except ValueError:
        scheme, host = "", None
    local = host in ("localhost", "127.0.0.1", "::1")
    if not host or not (scheme == "https" or (scheme == "http" and local)):
        shown = one_line(address.partition("?")[0])
        raise LmsError(f"{shown} is not an https:// address. Grades and tokens need one.")


def split_address(given: str) -> tuple[str, SplitResult]:
    """An address as a person typed it: its site without any password, and all its parts."""
    address = given.strip() if "://" in given else f"https://{given.strip()}"
    require_tls(address)
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}", parts


def origin(address: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(address)
    return parts.scheme, parts.hostname, parts.port or {"https": 443, "http": 80}.get(parts.scheme)


def secret_from_environment(name: str, what: str) -> str:
    if not (secret := os.environ.get(name, "").strip()):
        raise GraderError(f"{name} is not set. Put {what} in that environment variable.")
    return secret


@contextlib.contextmanager
def parsing_response() -> Iterator[None]:
    """Raise LmsError if a response cannot be read, as with a login page or a broken download."""
    try:
        yield
    except (msgspec.DecodeError, requests.JSONDecodeError) as error:
        raise LmsError(
            f"The LMS's answer is not what its API promises ({error}). Check the address."
        ) from None
    except requests.RequestException as error:
        raise LmsError(
            f"The exchange broke off ({type(error).__name__}).", transient=True
        ) from None

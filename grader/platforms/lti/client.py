"""Calling an LTI 1.3 platform's services with an access token, obtained by a signed assertion."""

import time
import uuid
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urljoin

import jwt
import msgspec
import requests
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

from grader.platforms.common.http import (
    LmsError,
    Session,
    origin,
    parsing_response,
    require_tls,
)
from grader.platforms.lti.keys import public_jwk

Page = TypeVar("Page")
ASSERTION_SECONDS = 300


class _Token(msgspec.Struct):
    access_token: str
    scope: str | None = None


class Credentials(NamedTuple):
    token_url: str
    client_id: str
    key: RSAPrivateKey
    key_id: str | None
    audience: str | None
    advice: str
    """What to do if the platform gives no token."""


class LtiClient:
    def __init__(
        self, credentials: Credentials, scopes: Sequence[str], service_urls: Sequence[str]
    ) -> None:
        for url in (credentials.token_url, *service_urls):
            require_tls(url)
        self._credentials, self._scopes = credentials, scopes
        self._origins = {origin(url) for url in service_urls}
        self._session = Session()
        self._token = self._new_token()

    def pages(
        self, url: str, media_type: str, kind: type[Page], query: dict[str, str] | None = None
    ) -> Iterator[Page]:
        visited = set()
        while url not in visited:
            with parsing_response():
                answer = self._call("GET", url, {"Accept": media_type}, params=query)
                yield msgspec.json.decode(answer.content, type=kind, strict=False)
            if "next" not in answer.links:
                return
            visited.add(answer.url)
            url, query = urljoin(answer.url, answer.links["next"]["url"]), None
        raise LmsError("The platform's pages run in a circle. Tell its administrator.")

    def post(self, url: str, media_type: str, body: dict[str, Any]) -> requests.Response:
        # A redirect would turn the POST into a GET, whose success means nothing.
        headers, data = {"Content-Type": media_type}, msgspec.json.encode(body)
        answer = self._call("POST", url, headers, data=data, allow_redirects=False)
        if answer.is_redirect:
            raise LmsError("The platform redirected a score. Give the address that it leads to.")
        return answer

    def _call(
        self, method: str, url: str, headers: dict[str, str], **options: Any
    ) -> requests.Response:
        require_tls(url)
        if origin(url) not in self._origins:
            raise LmsError(
                f"The platform points to {origin(url)[1]}, which gets no token. "
                "If that is your LMS, use it in the addresses that you give."
            )

        def call() -> requests.Response:
            signed = {**headers, "Authorization": f"Bearer {self._token}"}
            return self._session.request(method, url, headers=signed, **options)

        try:
            return call()
        except LmsError as error:
            if error.status != 401:
                raise
        self._token = self._new_token()  # the last one has expired
        return call()

    def _new_token(self) -> str:
        token_url, client_id, key, key_id, audience, advice = self._credentials
        now = int(time.time())
        claims = {
            "iss": client_id,
            "sub": client_id,
            "aud": audience or token_url,
            "iat": now - 5,  # the platform's clock may be a little behind
            "exp": now - 5 + ASSERTION_SECONDS,
            "jti": str(uuid.uuid4()),
        }
        assertion = jwt.encode(claims, key, "RS256", {"kid": key_id or public_jwk(key)["kid"]})
        self._session.secrets.append(assertion)
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": assertion,
            "scope": " ".join(self._scopes),
        }
        try:
            with parsing_response():
                answer = self._session.post(token_url, form, allow_redirects=False)
                token = msgspec.json.decode(answer.content, type=_Token)
        except LmsError as error:
            if error.transient:
                raise
            raise LmsError(f"The platform gave no token ({error}). {advice}", 401) from None
        self._session.secrets.append(token.access_token)
        if token.scope and (withheld := sorted(set(self._scopes) - set(token.scope.split()))):
            raise LmsError(
                f"The tool may not use {', '.join(withheld)}. Ask the administrator to allow it."
            )
        return token.access_token

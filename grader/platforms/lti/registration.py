"""Making a server known to a platform: by dynamic registration, or with Canvas's JSON."""

from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from grader.platforms.common.http import Session, parsing_response, require_tls
from grader.platforms.lti.model import ROSTER_SCOPE, SERVER_GRADE_SCOPES, Platform

_SCOPES = [*SERVER_GRADE_SCOPES, ROSTER_SCOPE]
_DESCRIPTION = "Python assignments, graded by numgrade"
_CANVAS_PLACEMENTS = ["assignment_selection", "link_selection"]


class Tool(NamedTuple):
    title: str
    login_url: str
    launch_url: str
    keys_url: str


class _Configuration(msgspec.Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    registration_endpoint: str
    authorization_server: str | None = None


class _Registered(msgspec.Struct):
    client_id: str


def register(tool: Tool, configuration_url: str, token: str) -> Platform:
    session = Session()
    if token:
        session.secrets.append(token)
        session.headers["Authorization"] = f"Bearer {token}"
    with session, parsing_response():
        theirs = msgspec.json.decode(session.get(configuration_url).content, type=_Configuration)
        urls = theirs.authorization_endpoint, theirs.token_endpoint, theirs.jwks_uri
        for url in urls:
            require_tls(url)
        answer = session.post(theirs.registration_endpoint, json=_request(tool))
        client_id = msgspec.json.decode(answer.content, type=_Registered).client_id
    return Platform(theirs.issuer, client_id, *urls, theirs.authorization_server)


def _request(tool: Tool) -> dict[str, Any]:
    picking = {"type": "LtiDeepLinkingRequest", "target_link_uri": tool.launch_url}
    return {
        "application_type": "web",
        "response_types": ["id_token"],
        "grant_types": ["implicit", "client_credentials"],
        "token_endpoint_auth_method": "private_key_jwt",
        "client_name": tool.title,
        "initiate_login_uri": tool.login_url,
        "redirect_uris": [tool.launch_url],
        "jwks_uri": tool.keys_url,
        "scope": " ".join(_SCOPES),
        "https://purl.imsglobal.org/spec/lti-tool-configuration": {
            "domain": urlsplit(tool.launch_url).netloc,
            "target_link_uri": tool.launch_url,
            "description": _DESCRIPTION,
            "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
            "messages": [picking | {"placements": _CANVAS_PLACEMENTS}],
            "https://canvas.instructure.com/lti/privacy_level": "public",
        },
    }


def canvas_configuration(tool: Tool) -> dict[str, Any]:
    picking = {"message_type": "LtiDeepLinkingRequest", "target_link_uri": tool.launch_url}
    canvas = {
        "platform": "canvas.instructure.com",
        "domain": urlsplit(tool.launch_url).netloc,
        "privacy_level": "public",
        "settings": {"placements": [picking | {"placement": one} for one in _CANVAS_PLACEMENTS]},
    }
    return {
        "title": tool.title,
        "description": _DESCRIPTION,
        "oidc_initiation_url": tool.login_url,
        "target_link_uri": tool.launch_url,
        "public_jwk_url": tool.keys_url,
        "scopes": _SCOPES,
        "extensions": [canvas],
    }

"""A launch: the signed message with which a platform sends someone to us."""

import functools
from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import urlencode, urlsplit

import jwt
import msgspec
from msgspec import Struct, field

from grader.errors import GraderError
from grader.platforms.lti.model import Platform, identity_of
from grader.results.model import Identity

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINK_CLAIM = "https://purl.imsglobal.org/spec/lti-dl/claim/"
SKEW_SECONDS = 60
_KEYS_SECONDS = 10


class Refused(GraderError):
    """Its text goes on from "The launch was refused, because"."""


class _Context(Struct):
    id: str
    title: str | None = None


class _Grades(Struct):
    lineitems: str | None = None
    lineitem: str | None = None


class _Roster(Struct):
    context_memberships_url: str | None = None


class DeepLinking(Struct):
    deep_link_return_url: str
    accept_multiple: bool | None = None
    data: Any = None


class Launch(Struct, kw_only=True):
    sub: str
    name: str | None = None
    email: str | None = None
    version: Literal["1.3.0"] = field(name=CLAIM + "version")
    kind: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = field(
        name=CLAIM + "message_type"
    )
    deployment: str = field(name=CLAIM + "deployment_id")
    context: _Context = field(name=CLAIM + "context")
    roles: list[str] = field(name=CLAIM + "roles")
    # PHP writes an empty object as an empty list.
    custom: dict[str, Any] | tuple[()] | None = field(default=None, name=CLAIM + "custom")
    lis: dict[str, Any] = field(default_factory=dict, name=CLAIM + "lis")
    ext: dict[str, Any] = field(default_factory=dict, name=CLAIM + "ext")
    product: dict[str, Any] = field(default_factory=dict, name=CLAIM + "tool_platform")
    grades: _Grades = field(
        default_factory=_Grades, name="https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
    )
    roster: _Roster = field(
        default_factory=_Roster,
        name="https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice",
    )
    deep_linking: DeepLinking | None = field(
        default=None, name=DEEP_LINK_CLAIM + "deep_linking_settings"
    )

    @property
    def identity(self) -> Identity:
        ids = {"sis": self.lis.get("person_sourcedid"), "username": self.ext.get("user_username")}
        # Canvas sends the name of a variable that has no value.
        known = {kind: str(one) for kind, one in ids.items() if one and str(one)[0] != "$"}
        return identity_of(self.name, self.email, lti=self.sub, **known)

    @property
    def assignment(self) -> str:
        """The one that the activity names, if any."""
        return str(dict(self.custom or ()).get("assignment") or "")


def login_address(
    platform: Platform, hints: Mapping[str, str], launch_url: str, state: str, nonce: str
) -> str:
    """Where the browser goes to fetch a launch. `hints` has what the platform first sent."""
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": launch_url,
        "state": state,
        "nonce": nonce,
        **{name: hints[name] for name in ("login_hint", "lti_message_hint") if name in hints},
    }
    parts = urlsplit(platform.login_url)
    return parts._replace(query=f"{parts.query}&{urlencode(query)}".lstrip("&")).geturl()


def verified(token: str, platform: Platform, nonce: str) -> Launch:
    """The launch, if the platform signed it for us, just now, in answer to this nonce."""
    try:
        claims = jwt.decode(
            token,
            _keys_at(platform.keys_url).get_signing_key_from_jwt(token).key,
            ["RS256"],
            audience=platform.client_id,
            issuer=platform.issuer,
            leeway=SKEW_SECONDS,
            options={"require": ["exp", "iat", "sub", "nonce"]},
        )
        launch = msgspec.convert(claims, Launch, strict=False)
    except (jwt.ExpiredSignatureError, jwt.ImmatureSignatureError):
        raise Refused("it has expired, or the LMS's clock is wrong") from None
    except (jwt.InvalidAudienceError, jwt.InvalidIssuerError):
        raise Refused("it is meant for another tool, or comes from another LMS") from None
    except (jwt.MissingRequiredClaimError, msgspec.ValidationError) as error:
        raise Refused(f"it is not a launch from a course by LTI 1.3 ({error})") from None
    except (jwt.PyJWKClientConnectionError, OSError, ValueError):
        raise Refused("the LMS's public keys could not be fetched") from None
    except jwt.PyJWTError:
        raise Refused("the LMS's signature is not on it") from None
    only_audience = claims["aud"] in (platform.client_id, [platform.client_id])
    if claims.get("azp", only_audience and platform.client_id) != platform.client_id:
        raise Refused("it is meant for another tool")
    if claims["nonce"] != nonce:
        raise Refused("it answers another request")
    return launch


@functools.cache
def _keys_at(url: str) -> jwt.PyJWKClient:
    return jwt.PyJWKClient(url, timeout=_KEYS_SECONDS)

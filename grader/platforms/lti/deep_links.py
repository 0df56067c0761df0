"""Telling a platform which activities a teacher has picked."""

import math
import secrets
import time
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import jwt
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

from grader.platforms.lti.keys import public_jwk
from grader.platforms.lti.launches import CLAIM, DEEP_LINK_CLAIM, SKEW_SECONDS, Launch
from grader.platforms.lti.model import Platform


class Activity(NamedTuple):
    name: str
    title: str
    text: str
    points: float
    due: datetime | None


def response(
    platform: Platform, launch: Launch, key: RSAPrivateKey, url: str, picked: Sequence[Activity]
) -> str:
    assert launch.deep_linking
    now, is_moodle = int(time.time()), launch.product.get("product_family_code") == "moodle"
    claims = {
        "iss": platform.client_id,
        "aud": platform.issuer,
        "iat": now - SKEW_SECONDS,
        "exp": now + 5 * SKEW_SECONDS,
        "nonce": secrets.token_hex(16),
        CLAIM + "deployment_id": launch.deployment,
        CLAIM + "message_type": "LtiDeepLinkingResponse",
        CLAIM + "version": "1.3.0",
        DEEP_LINK_CLAIM + "content_items": [_item(one, url, is_moodle=is_moodle) for one in picked],
    }
    if launch.deep_linking.data is not None:
        claims[DEEP_LINK_CLAIM + "data"] = launch.deep_linking.data
    return jwt.encode(claims, key, "RS256", {"kid": public_jwk(key)["kid"]})


def _item(activity: Activity, url: str, *, is_moodle: bool) -> dict[str, Any]:
    item: dict[str, Any] = {
        "type": "ltiResourceLink",
        "title": activity.title,
        "text": activity.text,
        "custom": {"assignment": activity.name},
        "window": {"targetName": "_blank"},
    }
    # Given an address, Moodle forgets which tool the activity belongs to.
    if not is_moodle:
        item["url"] = url
    if activity.points:
        # Moodle takes only whole points. Every platform scales the scores that it gets.
        points = math.ceil(activity.points) if is_moodle else activity.points
        item["lineItem"] = {"scoreMaximum": points, "resourceId": activity.name}
    if activity.due:
        item["submission"] = {"endDateTime": activity.due.isoformat()}
    return item

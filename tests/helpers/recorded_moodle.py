"""An LMS that says what a real Moodle 4.5.6 said, with its own address, key and clock."""

import html
import json
import re
import time
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import jwt
import requests
from cryptography.hazmat.primitives.asymmetric.rsa import generate_private_key
from mock_lti import CLIENT, ITEM, Platform

from grader.platforms.lti.keys import public_jwk

RECORDING = (Path(__file__).parents[1] / "samples/moodle/lti-4.5.6.json").read_text()
CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
KEY = generate_private_key(65537, 2048)
_PATHS = {
    "/mod/lti/token.php": "/token",
    "/mod/lti/services.php/CourseSection/2/bindings/3/memberships": "/members",
    "/lineitems/2/lineitem": ITEM,
    "type_id=3": "type_id=4",
}


def form_of(response):
    """The hidden fields of a page."""
    fields = re.findall(r'type="hidden" name="([^"]+)" value="([^"]*)"', response.text)
    return {name: html.unescape(value) for name, value in fields}


def posting(address, fields):
    inputs = (f'<input name="{n}" value="{html.escape(v)}">' for n, v in fields.items())
    form = f'<form method="post" action="{address}">{"".join(inputs)}</form>'
    return f"{form}<script>document.forms[0].submit()</script>"


class RecordedMoodle(Platform):
    def __init__(self, server):
        super().__init__(None)
        self.tool, self.maximum, self.is_down, self.picked = server.address, 3, False, None
        text = RECORDING.replace("http://localhost:8100", self.url)
        for theirs, ours in _PATHS.items():
            text = text.replace(theirs, ours)
        self.said = json.loads(text)
        self.members, self.columns = self.said["members"]["members"], self.said["line items"]

    def register(self, address):
        query = {"openid_configuration": f"{self.url}/configuration", "registration_token": "t"}
        return requests.get(address, query, timeout=30)

    def token(self, who, asked_nonce, /, key=KEY, **changes):
        now = int(time.time())
        claims = {**self.said["launches"][who], "aud": CLIENT, "nonce": asked_nonce}
        claims |= {"iat": now, "exp": now + 60, **changes}
        return jwt.encode(claims, key, "RS256", {"kid": public_jwk(KEY)["kid"]})

    def begin(self, browser):
        """What the tool asks for, when the LMS starts a launch."""
        hints = self.said["login"] | {"client_id": CLIENT}
        answer = browser.post(f"{self.tool}/lti/login", hints, allow_redirects=False)
        asked = dict(parse_qsl(urlsplit(answer.headers["Location"]).query))
        assert asked["lti_message_hint"] == hints["lti_message_hint"]
        return asked

    def launch(self, who, /, **changes):
        browser = requests.Session()
        asked = self.begin(browser)
        form = {"state": asked["state"], "id_token": self.token(who, asked["nonce"], **changes)}
        return browser.post(asked["redirect_uri"], form, headers={"Origin": self.url})

    def enter(self, who, /, **changes):
        """A browser that is signed in by a launch."""
        page, browser = self.launch(who, **changes), requests.Session()
        assert page.status_code == 200, page.text
        assert browser.post(f"{self.tool}/lti/enter", form_of(page)).status_code == 200
        return browser

    def tie(self, code):
        form = form_of(self.launch("teacher picks")) | {"code": code}
        return requests.post(f"{self.tool}/lti/tie", form, timeout=30)

    def answer(self, request):
        query = {name: values[0] for name, values in request.query.items()}
        match request.path.removeprefix("/mod/lti"):
            case _ if self.is_down:
                return 503, b"down for maintenance", {}
            case "/configuration":
                return 200, self.said["configuration"], {}
            case "/openid-registration.php" if request.headers["Authorization"] == "Bearer t":
                keys = requests.get(json.loads(request.body)["jwks_uri"], timeout=30).json()
                self.public_key, self.key_id = jwt.PyJWK(jwk := keys["keys"][0]).key, jwk["kid"]
                return 200, self.said["registered"] | {"client_id": CLIENT}, {}
            case "/certs.php":
                return 200, {"keys": [*self.said["keys"]["keys"], public_jwk(KEY)]}, {}
            case "/course":
                page = f'<iframe src="/activity?who={query["who"]}"></iframe>'
            case "/activity":
                hints = self.said["login"] | {"client_id": CLIENT, "login_hint": query["who"]}
                page = posting(f"{self.tool}/lti/login", hints)
            case "/auth.php":
                token = self.token(query["login_hint"], query["nonce"])
                page = posting(query["redirect_uri"], {"state": query["state"], "id_token": token})
            case "/contentitem_return.php":
                token = request.form["JWT"]
                self.picked = jwt.decode(token, self.public_key, ["RS256"], audience=self.url)
                page = "<h1>Picked</h1>"
            case _:
                return super().answer(request)
        return 200, page.encode(), {"Content-Type": "text/html"}

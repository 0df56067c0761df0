"""What every page is protected with, in `grader review` and in `grader serve`."""

from urllib.parse import quote, urlencode, urlsplit

from flask import request
from werkzeug.wrappers import Response

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "frame-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)


def restrict(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", POLICY)
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    return response


def is_from_another_site(public_host: str = "") -> bool:
    """Detect a cross-site write. Another local port counts, as browsers send it our cookie too."""
    if request.method in ("GET", "HEAD"):
        return False
    origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site")
    ours = {request.host, public_host or request.host}
    is_ours = origin is None or origin.partition("://")[2] in ours
    return not is_ours or site not in (None, "same-origin", "none")


def own_address(address: str) -> str:
    """The address if it is on this site, else the first page."""
    is_ours = address.startswith("/") and not urlsplit(address.replace("\\", "/")).netloc
    is_safe = is_ours and not address.startswith("//") and address.isprintable()
    return address if is_safe else f"{request.script_root}/"


def address_without_token() -> str:
    rest = urlencode([pair for pair in request.args.items() if pair[0] != "token"])
    return own_address(quote(request.script_root + request.path) + f"?{rest}" * bool(rest))

"""Students' files, and the pages that `grader grade` wrote."""

import base64
import hashlib
import re
from pathlib import Path, PurePosixPath

from flask import Blueprint, abort, g, send_file, url_for
from markupsafe import Markup
from werkzeug.security import safe_join
from werkzeug.wrappers import Response

from grader.apps.review.display import IMAGE_TYPES, Display
from grader.apps.review.index import Submission
from grader.apps.review.navigation import navigation
from grader.apps.review.web import page, session, up_to_date
from grader.results.templating import render

pages = Blueprint("files", __name__)

_WRITTEN = re.compile(
    r"(?P<scripted>index\.html|similarity(?:/\w+)?\.html)|grades\.csv|similarity(?:/\w+)?\.csv"
    r"|students/[^/]+/(?:report\.html|result\.json)|staff/reports/(?P<report_of>[^/]+)\.html"
    r"|(?P<handed_in>staff/files/[^/]+)"
)
_INERT = "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:; base-uri 'none'"


def _file(alias: str, number: int) -> tuple[Submission, str]:
    submission = session().by_alias.get(alias)
    if submission is None or number >= len(submission.files):
        abort(404, "There is no such file. It may have been handed in again.")
    return submission, list(submission.files)[number]


@pages.get("/file/<alias>/<int:number>")
@up_to_date
def shown(alias: str, number: int) -> str:
    submission, path = _file(alias, number)
    return page("file.html", display=Display(submission), path=path)


@pages.get("/file/<alias>/<int:number>/raw")
def raw(alias: str, number: int) -> Response:
    submission, path = _file(alias, number)
    return send_handed_in(
        submission.files[path], PurePosixPath(Display(submission).label(path)).name
    )


@pages.get("/<path:name>")
def written(name: str) -> Response:
    review = session()
    kind, path = _WRITTEN.fullmatch(name), safe_join(str(review.folder.root), name)
    if kind and not kind["handed_in"]:
        review.refresh()
        review.updater.flush()
    if not (kind and path and Path(path).is_file()):
        abort(404, "There is no such page.")
    if kind["handed_in"]:
        return send_handed_in(Path(path), Path(path).name)
    content = Path(path).read_bytes()
    if name.endswith(".html") and not name.startswith("students/"):
        response = Response(_with_navigation(content, kind["report_of"]), mimetype="text/html")
    else:
        response = send_file(path, conditional=False)
    # The class pages are our own, so their inline scripts are allowed by hash.
    scripts = re.findall(rb"(?s)<script>(.*?)</script>", content)
    hashes = (base64.b64encode(hashlib.sha256(script).digest()).decode() for script in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in hashes) if kind["scripted"] else ""
    allowed = allowed or "'none'"
    response.headers["Content-Security-Policy"] = (
        f"{_INERT}; script-src {allowed}; form-action 'none'; frame-ancestors 'none'"
    )
    response.headers["Cache-Control"] = "no-store"
    return response


def _with_navigation(content: bytes, student: str | None) -> bytes:
    """A page on disk knows nothing of the server that shows it."""
    bar = Markup("<style>{}</style>").format(Markup(render("review/nav.css", None)))
    bar += navigation(g.get("results_of"))
    if student:
        link = Markup('<p class="staff-nav"><a href="{}">Points, decisions and history →</a></p>')
        bar += Markup("<div>{}</div>").format(
            link.format(url_for("settle.overview", student=student))
        )
    return re.sub(rb"<body\b[^>]*>", lambda body: body[0] + bar.encode(), content, count=1)


def send_handed_in(stored: Path, name: str) -> Response:
    """Only pictures and PDFs open in the browser. The rest is downloaded."""
    ending = PurePosixPath(name).suffix.lower()
    kind = "application/pdf" if ending == ".pdf" else IMAGE_TYPES.get(ending)
    response = send_file(
        stored,
        mimetype=kind or "application/octet-stream",
        as_attachment=kind is None,
        download_name=" ".join(name.split()) or "file",
    )
    # A browser's PDF viewer has its own sandbox, and does not start under the CSP `sandbox`.
    response.headers["Content-Security-Policy"] = (
        "frame-ancestors 'self'"
        if ending == ".pdf"
        else "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
    )
    return response

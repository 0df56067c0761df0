"""The commands of the server."""

import sys
from pathlib import Path
from urllib.parse import urlsplit

import click

from grader.apps.cli.options import PATH, course_option, folder_option, jobs_option, stand_in_option
from grader.apps.cli.output import say
from grader.errors import GraderError
from grader.text import count


def _public_address(_: click.Context, __: click.Parameter, url: str | None) -> str | None:
    try:
        parts = urlsplit(url or "http://unset")
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.query or parts.fragment:
        raise click.BadParameter("give an address such as https://grader.example.edu.")
    return url and parts._replace(netloc=parts.netloc.lower()).geturl().rstrip("/")


data_option = folder_option(
    "--data", required=True, help="The server's own folder: its database, files and results."
)
policy_option = folder_option(
    "--policy", help="Where roster.csv and the other sheets are. Default: the course's folder."
)
url_option = click.option(
    "--url", metavar="PUBLIC", callback=_public_address, help="The address that people open."
)


@click.command()
@data_option
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Default: 8000.")
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS")
@url_option
@course_option
@policy_option
@jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@stand_in_option
def serve(
    data: Path,
    port: int | None,
    host: str,
    url: str | None,
    course_folder: Path | None,
    policy: Path | None,
    jobs: int | None,
    scheduler: str | None,
    stand_in_data: bool,
) -> None:
    """Take students' work in a browser or over HTTP, and grade it as it comes."""
    require_linux()
    from grader.apps.server import serving
    from grader.apps.server.inviting import USUAL_PORT
    from grader.apps.server.site import Settings, Site

    def announce(site: Site, address: str) -> None:
        say(f"Serving {site.watcher.term().course.title} at {address}")
        if site.watcher.problem:
            say(f"Warning: {site.watcher.problem} The last good settings are in use.")
        if not site.watcher.term().people:
            say(
                "The course has no people yet. Write a roster.csv, or open it from an LMS: its "
                "administrator registers the address below, and you give the setup code when you "
                "add the first activity. Keep both from anyone else."
            )
            say(f"Address: {address}/lti/register?code={site.store.lms.code}")
            say(f"Setup code: {site.store.lms.code}")
        elif not (site.store.tokens.invited() or site.store.lms.tie()):
            say(f"No one has a link yet. Run `grader invite --data {data} --out links.csv`.")
        if not address.startswith(("https:", "http://127.", "http://localhost", "http://[::1]")):
            say("Warning: without HTTPS, others on the network can read links. Use a TLS proxy.")

    root = _course_root(course_folder)
    settings = Settings(root, (policy or root).resolve(), data, url, jobs, scheduler, stand_in_data)
    serving.serve(settings, host, USUAL_PORT if port is None else port, announce)
    say("Stopped. Attempts that were waiting are graded at the next start.")


@click.command()
@data_option
@click.option("--out", type=PATH, required=True, metavar="CSV", help="The sheet of links to write.")
@url_option
@click.option("--reissue", multiple=True, metavar="ID", help="Replace this link; repeatable.")
@click.option("--revoke", multiple=True, metavar="ID", help="End this link; repeatable.")
@course_option
@policy_option
def invite(
    data: Path,
    out: Path,
    url: str | None,
    reissue: tuple[str, ...],
    revoke: tuple[str, ...],
    course_folder: Path | None,
    policy: Path | None,
) -> None:
    """Give everyone on the roster a personal link to the server.

    Run it again after the roster changes: links that were given keep working.
    """
    from grader.apps.server import inviting
    from grader.apps.server.store import Store
    from grader.apps.server.term import Term
    from grader.classroom.submissions.names import listed

    root = _course_root(course_folder)
    sheets = (policy or root).resolve()
    # A wrong course or roster leaves no new folder behind.
    store = Store(data) if Term(root, sheets).people or data.is_dir() else None
    if not (store and (term := Term(root, sheets, store)).people):
        raise GraderError(
            f"{sheets} has no roster.csv with anyone in it. Write one with the columns student, "
            "name and role."
        )
    done = inviting.invite(store, term, out, url, reissue, revoke)
    say(f"Wrote {out}: {count(done.new, 'new link')}, and {done.kept} from before.")
    if done.blank:
        say(
            f"It has no link for {listed(done.blank)}: theirs is revoked, or was given before and "
            "cannot be shown again. `--reissue ID` makes a new one."
        )
    if not any(person.is_instructor for person in term.people.values()):
        say("No one is an instructor. Add yourself to the roster, with `instructor` under `role`.")
    say("A link signs its holder in. Send each person only their own.")


@click.command()
@data_option
@folder_option("--out", required=True, help="A new folder, or an earlier backup to update.")
def backup(data: Path, out: Path) -> None:
    """Copy a server's attempts, results, marks and course, even while it runs."""
    from grader.apps.server.backing_up import back_up
    from grader.apps.server.data import DataFolder

    attempts, warning = back_up(DataFolder(data.resolve()), DataFolder(out.resolve()))
    say(f"Backed up {count(attempts, 'attempt')} to {out}.")
    if warning:
        say(f"Warning: {warning}")
        raise SystemExit(1)


def require_linux() -> None:
    if sys.platform != "linux":
        raise GraderError("The server needs Linux, for the sandbox. See the project's Dockerfile.")


def _course_root(folder: Path | None) -> Path:
    """Found without reading the course, since a server starts even while that is broken."""
    here = Path.cwd()
    around = (path for path in (here, *here.parents) if (path / "course.toml").is_file())
    if (root := folder or next(around, None)) is None:
        raise GraderError(
            "Run this in a course, or name one with --course. `grader init` makes one."
        )
    return root.resolve()

"""Starting and stopping the review server."""

import contextlib
import getpass
import logging
import os
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence

import click
from waitress.server import create_server

from grader.apps.review.server import create_app
from grader.apps.review.session import Session
from grader.errors import GraderError
from grader.text import for_log, safe_id

USUAL_PORT = 8765


def serve(
    reviews: Sequence[Session], marker: str | None, port: int | None, *, open_browser: bool
) -> None:
    listener, named = _listen(port), dict[str, Session]()
    for nth, review in enumerate(reviews, 1):
        # The sheets may have been edited or copied in, or a server killed before applying them.
        review.updater.schedule()
        review.updater.flush()
        if review.updater.error:
            raise GraderError(review.updater.error)
        review.refresh()
        name = safe_id(review.folder.root.name)
        named[f"{name}-{nth}" if name in named else name] = review
    token, for_browser = secrets.token_hex(24), secrets.token_hex(24)
    app = create_app(named, marker or _login(), token, {for_browser} if open_browser else set())
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(app, sockets=[listener], threads=6, max_request_body_size=4 << 20)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/?token="
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        click.echo(f"Open {address}{token}")
        folders = ", ".join(dict.fromkeys(str(one.policy_folder) for one in reviews))
        click.echo(for_log(f"Marks are saved in {folders} as you go. Ctrl+C stops."))
        if open_browser and _has_desktop():
            # Other users can read a browser's command line, so its token works only once.
            link = address + for_browser
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        server.run()
    except KeyboardInterrupt:
        pass
    for review in reviews:
        review.updater.flush()
    if errors := [one.updater.error for one in reviews if one.updater.error]:
        raise GraderError(f"The marks are saved, but not yet in the results. {errors[0]}")
    click.echo("Stopped. The results include every saved mark.")


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise GraderError(
            f"Port {port} cannot be used ({os.strerror(error.errno or 0)}). "
            "Choose another, or leave out --port."
        ) from error


def _login() -> str:
    with contextlib.suppress(OSError, KeyError):
        return getpass.getuser()
    return "marker"


def _has_desktop() -> bool:
    """Whether a browser can be opened. With no desktop, a text browser would take the terminal."""
    return sys.platform != "linux" or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))

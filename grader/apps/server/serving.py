"""Starting and stopping the server."""

import contextlib
import json
import logging
import resource
import signal
import socket
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock, Timeout
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server
from waitress.utilities import Error, RequestEntityTooLarge

from grader.apps.server.app import MOST_REQUEST_BYTES, NO_ROOM, TOO_LARGE, create_app
from grader.apps.server.site import THREADS, Settings, Site
from grader.apps.server.store import Store
from grader.apps.server.web import ARRIVED
from grader.errors import GraderError
from grader.grading.options import Confinement
from grader.grading.sandboxes import Sandboxes, secrets_of

_MOST_CONNECTIONS = 4000


class _Refusal(Error):
    """An error that waitress sends by itself, in the API's form."""

    def __init__(self, code: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.code, self.reason = code, reason

    def to_response(self, ident: str | None = None) -> Any:
        body = json.dumps({"error": self.body}).encode()
        return f"{self.code} {self.reason}", [("Content-Type", "application/json")], body


class _Parser(HTTPRequestParser):
    """Notes when a request has arrived, since it may then wait for a thread."""

    error: Any
    headers: Any

    def received(self, data: bytes) -> int:
        try:
            used = super().received(data)
        except OSError as error:  # A large upload is kept in a temporary file.
            self.error = _Refusal(507, "Insufficient Storage", NO_ROOM.format(error.strerror))
            self.completed, used = True, len(data)
        if isinstance(self.error, RequestEntityTooLarge):
            self.error = _Refusal(413, "Content Too Large", TOO_LARGE)
        # This replaces a header of that name from the client.
        self.headers[ARRIVED.upper().replace("-", "_")] = repr(time.time())
        return used


class _Channel(HTTPChannel):
    parser_class = _Parser


def serve(settings: Settings, host: str, port: int, announce: Callable[[Site, str], None]) -> None:
    """Run until Ctrl+C or SIGTERM. `announce` gets the address once the server listens."""
    logging.basicConfig(format="%(message)s")
    for chatty in ("waitress.queue", "urllib3"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    store = Store(settings.data)
    with _only_server_in(store.data.root):
        site = Site(store, settings)
        _require_sandbox(site)
        listener = _listen(host, port)
        shown = f"[{host}]" if ":" in host else host
        address = settings.url or f"http://{shown}:{listener.getsockname()[1]}"
        store.database.set("url", address)
        for partial in store.data.files.glob(".*.partial"):
            partial.unlink()
        server: Any = create_server(
            create_app(site),
            sockets=[listener],
            threads=THREADS,
            connection_limit=_room_for_connections(),
            asyncore_use_poll=True,
            max_request_body_size=MOST_REQUEST_BYTES,
            url_scheme=urlsplit(address).scheme,
            url_prefix=urlsplit(address).path,
            ident="numgrade",
        )
        server.channel_class = _Channel
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        for part in (site.writers, site.dispatcher, site.publisher, site.lms, site.grade_return):
            part.start()
        with contextlib.suppress(KeyboardInterrupt):
            announce(site, address)
            server.run()
        listener.close()
        site.dispatcher.stop()
        site.writers.stop()


@contextlib.contextmanager
def _only_server_in(root: Path) -> Iterator[None]:
    try:
        lock = FileLock(root / "serving.lock").acquire(timeout=2)
    except Timeout as error:
        raise GraderError(f"Another `grader serve` is using {root}. Stop it first.") from error
    with lock:
        yield


def _require_sandbox(site: Site) -> None:
    secrets = secrets_of(site.watcher.term().course, list(map(Path, site.options.secrets)))
    with contextlib.closing(Sandboxes(Confinement.REQUIRED, secrets, [])) as sandboxes:
        if escapes := sandboxes.escapes(("numpy",)):
            raise GraderError(
                f"Submissions could {escapes[0]}, so the server does not start. It needs Linux "
                "with a working sandbox: see `grader doctor`."
            )


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise GraderError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Change --host or --port."
        ) from error


def _room_for_connections() -> int:
    """Raise the limit on open files. A connection may need a temporary file too."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    files = max(soft, min(hard, 4 * _MOST_CONNECTIONS))
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return min(_MOST_CONNECTIONS, files // 4)

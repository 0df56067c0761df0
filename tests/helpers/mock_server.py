"""A loopback HTTP server whose answers, and failures, a test decides."""

import json
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def form(self):
        return {name: values[0] for name, values in parse_qs(self.body.decode()).items()}


class MockServer:
    """Subclasses give `answer(request) -> (status, body, headers)`."""

    def __init__(self):
        self.requests = []
        self._faults = []
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                parts = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(
                    self.command, parts.path, parse_qs(parts.query), self.headers, body
                )
                status, content, headers = mock._serve(request)
                if status is None:
                    return
                data = content if isinstance(content, bytes) else json.dumps(content).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(data), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST = do_PUT = serve

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, method, ending, status, body=b"", *, times=1, applied=False, headers=None):
        """Spoil the next answers. With no status, hang up; if `applied`, do the work first."""
        self._faults += [(method, ending, applied, (status, body, headers or {}))] * times

    def _serve(self, request):
        self.requests.append(request)
        for fault in self._faults:
            method, ending, applied, reply = fault
            if request.method == method and request.path.endswith(ending):
                self._faults.remove(fault)
                if applied:
                    self.answer(request)
                return reply
        return self.answer(request)

    def page(self, request, items, size=2):
        """One page of the items, and the header that leads to the next."""
        start = int(request.query.get("Cursor", ["0"])[0])
        following = urlencode({**request.query, "Cursor": start + size}, doseq=True)
        link = f'<{self.url}{request.path}?{following}>; rel="next"'
        return items[start : start + size], {"link": link} if start + size < len(items) else {}

"""What the stand-ins for Canvas and Moodle share: a server on loopback, and ways to go wrong."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "7~a-secret-token"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes


@dataclass
class Reply:
    body: object = None  # bytes go as they are, and anything else as JSON
    status: int = 200  # 0 hangs up
    headers: dict = field(default_factory=dict)


class StandIn:
    """A context manager. `before(request)` and `after(request)` may each give another `Reply`."""

    tls = None  # a server's context

    def __init__(self):
        self.requests, self.writes = [], []
        self.before = self.after = lambda request: None

    def __enter__(self):
        own = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def serve(self):
                url, length = urlsplit(self.path), int(self.headers.get("content-length", 0))
                headers = {name.lower(): value for name, value in self.headers.items()}
                query, body = parse_qs(url.query), self.rfile.read(length)
                own.requests.append(
                    request := Request(self.command, url.path, query, headers, body)
                )
                if not (reply := own.before(request)):
                    reply = own.answer(request)
                    reply = own.after(request) or reply
                if not reply.status:
                    self.close_connection = True
                    return
                is_raw = isinstance(reply.body, bytes)
                content = reply.body if is_raw else json.dumps(reply.body).encode()
                self.send_response(reply.status)
                for name, value in (reply.headers | {"content-length": len(content)}).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_PUT = do_POST = do_DELETE = serve

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if self.tls:
            self._server.socket = self.tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' * bool(self.tls)}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        return Reply({})

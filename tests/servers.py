"""A real HTTP server on loopback, whose answers a test sets."""

import hashlib
import io
import mimetypes
import re
import sys
import threading
import zlib
from dataclasses import dataclass, field
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image


@lru_cache(maxsize=256)
def png(width=900, height=600, shows=""):
    """A grid of colours that depend on what it `shows`."""
    grid = Image.frombytes("P", (6, 4), bytes(range(24))).resize((width, height), Image.Resampling.NEAREST)
    grid.putpalette(hashlib.shake_128(shows.encode()).digest(72))
    buffer = io.BytesIO()
    grid.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


@dataclass
class Answer:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)  # a value of None removes a default header


@dataclass
class Asked:
    path: str
    headers: object
    status: int = 0


class Site(ThreadingHTTPServer):
    """Answers what was set, else a picture for an image's name, else `fallback`, else 404.

    A route is an Answer, or a function of the request handler. That returns an Answer, or None
    after it has written to the socket itself.
    """

    request_queue_size = 256

    def __init__(self, address="127.0.0.1", tls=None):
        super().__init__((address, 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.origin = f"{'https' if tls else 'http'}://{address}:{self.server_port}"
        self.routes = {}
        self.fallback = None
        self.requests = []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def url(self, path="/"):
        return self.origin + path

    def page(self, path, body="", status=200, headers=None):
        self.routes[path] = Answer(body, status, headers or {})

    def redirect(self, path, to, status=301):
        self.page(path, status=status, headers={"Location": to})

    @property
    def paths(self):
        return [asked.path for asked in self.requests]

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    disable_nagle_algorithm = True

    def do_GET(self):
        site, path = self.server, self.path.partition("?")[0]
        site.requests.append(asked := Asked(self.path, self.headers))
        route = site.routes.get(self.path) or site.routes.get(path)
        if not route and re.search(r"\.(jpe?g|png|gif|webp|avif)\b", self.path, re.I):
            route = Answer(png(shows=site.url(self.path)), headers={"Content-Type": "image/png"})
        if not route and "." not in path.rpartition("/")[2]:
            route = site.fallback
        answer = route(self) if callable(route) else route or Answer(status=404)
        if answer is None:
            self.close_connection = True
            return
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        kind = mimetypes.guess_type(path)[0] or "text/html"
        if isinstance(answer.body, str):
            kind += "; charset=utf-8"
        headers = {"Content-Type": kind, "Content-Length": len(body), "ETag": f'"{zlib.crc32(body)}"'}
        headers |= answer.headers
        unchanged = answer.status == 200 and headers["ETag"] and self.headers["If-None-Match"] == headers["ETag"]
        asked.status = 304 if unchanged else answer.status
        self.send_response(asked.status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if not unchanged:
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *args):
        pass

"""Ways in which a server misbehaves, as routes for `servers.Site`."""

import gzip
import socket
import struct
import zlib
from functools import cache

from servers import Answer

PAGE = (
    b'<html><head></head><body><img src="/half.jpg">' + b"<p>words</p>" * 200 + b'<img src="/rest.jpg"></body></html>'
)


def send(request, headers, body=b""):
    request.wfile.write(f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n".encode() + body)
    request.wfile.flush()


def reset(request):
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    socket.close(request.connection.detach())


def cut(request):
    send(request, f"Content-Type: text/html\r\nContent-Length: {len(PAGE)}", PAGE[:100])


def cut_chunk(request):
    send(request, "Content-Type: text/html\r\nTransfer-Encoding: chunked", b"64\r\n" + PAGE[:100] + b"\r\n")


def cut_without_length(request):
    send(request, "Content-Type: text/html\r\nConnection: close", PAGE[:-25])


def length_too_short(request):
    send(request, "Content-Type: text/html\r\nContent-Length: 102", PAGE)


def drip(request):
    send(request, "Content-Type: text/html")
    while not request.server.closing.wait(0.05):
        request.wfile.write(b" ")
        request.wfile.flush()


def endless(kind):
    def route(request):
        send(request, f"Content-Type: {kind}")
        for _ in range(1024):
            request.wfile.write(b" " * 2**20)

    return route


def declared_gigabyte(request):
    send(request, f"Content-Type: text/html\r\nContent-Length: {2**30}")


@cache
def _gigabyte_of_gzip():
    packer = zlib.compressobj(9, wbits=31)
    first, block = (packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + block * 1023


def bomb(request):
    return Answer(_gigabyte_of_gzip(), headers={"Content-Encoding": "gzip"})


def not_gzip(request):
    return Answer(PAGE, headers={"Content-Encoding": "gzip", "ETag": None})


def cut_gzip(request):
    return Answer(gzip.compress(PAGE)[:-12], headers={"Content-Encoding": "gzip"})


def unlabelled_gzip(request):
    return Answer(gzip.compress(PAGE))


def to_itself(request):
    return Answer(status=302, headers={"Location": request.path})


def status(code, **headers):
    return lambda request: Answer(status=code, headers=headers)


def challenge(request):
    return Answer('<title>Just a moment...</title><img src="/shield.png">')

"""Content-Encoding, undone within a limit."""

import re
from collections.abc import Callable
from typing import Any

import brotli
from isal import isal_zlib

from sitemap_images.records import zstd
from sitemap_images.web.messages import FetchError

ACCEPT_ENCODING = "gzip, br, zstd"
ACCEPT_WHEN_CUT = {"Accept-Encoding": "gzip, br"}  # zstd gives nothing until a block of up to 128 kB is whole

_GZIP, _ZLIB, _RAW = 31, 15, -15
_GZIP_MEMBER = re.compile(rb"\x1f\x8b")
_ZSTD_FRAME = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # the second kind is skipped
_CHUNK = 32_768  # what follows a member is copied, so the rest of the body is not handed over whole


def decode(body: bytes, encodings: str, limit: int, *, whole: bool) -> bytes:
    """Stops soon after `limit` bytes. A `whole` body must hold the end of its stream."""
    for encoding in reversed(encodings.lower().replace(",", " ").split()):
        try:
            body, ended = _decode(body, encoding, limit + 1)
        except (isal_zlib.error, brotli.error, zstd.ZstdError):  # type: ignore[misc]
            raise FetchError(f"the body is not {encoding}, as Content-Encoding says") from None
        if len(body) > limit:
            break
        if whole and not ended:
            raise FetchError("the compressed body was cut short")
    return body


def _decode(body: bytes, encoding: str, most: int) -> tuple[bytes, bool]:
    if encoding == "br":
        stream = brotli.Decompressor()
        return stream.process(body, output_buffer_limit=most), stream.is_finished()
    if encoding == "zstd":
        return _members(body, most, zstd.ZstdDecompressor, _ZSTD_FRAME)
    if encoding in ("gzip", "x-gzip"):
        return _members(body, most, lambda: isal_zlib.decompressobj(_GZIP), _GZIP_MEMBER)
    if encoding == "deflate":  # servers send it both with zlib's header and without
        deflated = isal_zlib.decompressobj(_ZLIB if body.startswith(b"x") else _RAW)
        return deflated.decompress(body, most), deflated.eof
    return body, True


def _members(body: bytes, most: int, begin: Callable[[], Any], magic: re.Pattern[bytes]) -> tuple[bytes, bool]:
    """A server that joins cached pieces sends several members or frames. Other bytes after one are ignored."""
    pieces, member, place = [], begin(), 0
    while place < len(body) and most > 0:
        if member.eof:
            if not magic.match(body, place):
                break
            member = begin()
        chunk = body[place : place + _CHUNK]
        pieces.append(member.decompress(chunk, most))
        most -= len(pieces[-1])
        place += len(chunk) - len(member.unused_data)
    return b"".join(pieces), member.eof

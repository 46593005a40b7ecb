"""Scripts, stylesheets and images, each digested once a crawl."""

import io
import re

import imagesize
from msgspec import msgpack
from w3lib.encoding import html_to_unicode

from sitemap_images.model.facts import Probe
from sitemap_images.model.reasons import Reason
from sitemap_images.read.css import styles
from sitemap_images.read.document import contained
from sitemap_images.read.html.markup import fragment
from sitemap_images.read.html.srcset import Candidate
from sitemap_images.read.js import scripts
from sitemap_images.read.js.renditions import Named

FIRST_BYTES = 16 * 1024

# https://mimesniff.spec.whatwg.org/#matching-an-image-type-pattern
_SUPPORTED = re.compile(rb"\xff\xd8\xff|\x89PNG\r\n|GIF8[79]a|RIFF....WEBP|BM....\0\0|....ftyp.{0,32}?avi[fs]", re.S)
_UNSUPPORTED = re.compile(rb"II\*\0|MM\0\*|\0\0[\1\2]\0|\xff\x0a|....(?:ftyp(?:he[iv]|mif1)|JXL |jP  )|8BPS", re.S)
_SVG = re.compile(
    rb"(?:\xef\xbb\xbf)?(?>\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE svg[^\[>]*+(?:\[.*?\])?>)*+<svg\b([^>]*+)",
    re.S,
)
_SVG_SIZE = re.compile(rb"""\s(width|height)=["'](\d{1,6}(?:\.\d{1,9})?)\d*+(px|pt|r?em|mm|cm|in|%|)["']""")
_VIEW_BOX = re.compile(rb"""viewBox=["'](?:\s*+[-\d.]++[\s,]++){2}(\d{1,6})[\d.]*+[\s,]++(\d{1,6})""")
_UNITS = {b"": 1, b"px": 1, b"pt": 4 / 3, b"em": 16, b"rem": 16, b"mm": 96 / 25.4, b"cm": 96 / 2.54, b"in": 96}


@contained()
def script(url: str, content_type: str, body: bytes) -> bytes:
    """The pictures that a script names, as written, packed."""
    found: dict[tuple[Candidate, ...], Named] = {}
    for each in scripts.scan(html_to_unicode(content_type, body)[1]):
        for named in fragment(each.markup) if each.markup else [each]:
            found.setdefault(tuple(named.sizes), Named(named.sizes, guess=True, keys=each.keys))
    return msgpack.encode(list(found.values()))


def script_pictures(packed: bytes) -> list[Named]:
    return msgpack.decode(packed, type=list[Named])


@contained()
def stylesheet(url: str, content_type: str, body: bytes) -> bytes:
    return styles.digest(url, html_to_unicode(content_type, body)[1])


def probe(body: bytes) -> Probe:
    """Judges by an answer's first bytes, as servers send HTML under any Content-Type."""
    if svg := _SVG.match(body):
        return Probe(None, *_svg_size(svg[1]), is_vector=True)
    if not _SUPPORTED.match(body):
        return Probe(Reason.FORMAT if _UNSUPPORTED.match(body) else Reason.NOT_IMAGE)
    try:
        width, height = imagesize.get(io.BytesIO(body))
    except ValueError:  # the size lies beyond these bytes
        width = height = 0
    return Probe(None, max(0, width), max(0, height), is_jpeg=body.startswith(b"\xff\xd8"))


def _svg_size(attributes: bytes) -> tuple[int, int]:
    """By its width and height, or else its viewBox. Zeros if it fills whatever holds it."""
    given = {side: float(number) * _UNITS.get(unit, 0) for side, number, unit in _SVG_SIZE.findall(attributes)}
    if not given and (box := _VIEW_BOX.search(attributes)):
        return int(box[1]), int(box[2])
    return round(given.get(b"width", 0)), round(given.get(b"height", 0))

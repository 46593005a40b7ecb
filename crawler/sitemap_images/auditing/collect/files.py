"""What an image's bytes say: its header, its metadata and its pixels. Pure functions, which workers can run."""

import codecs
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from lxml import etree
from PIL import ExifTags, Image, ImageFilter, ImageOps, IptcImagePlugin
from PIL.ImageFile import ImageFile

from sitemap_images import records
from sitemap_images.auditing.findings import Kind
from sitemap_images.auditing.model import MAX_TEXT, File
from sitemap_images.model.appearance import Licence
from sitemap_images.model.reasons import Reason
from sitemap_images.pictures.pixels import Miniature, miniature
from sitemap_images.read.assets import probe

MAX_PIXELS = 120_000_000  # above the largest that common cameras make

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP")
_NAMES = {"WEBP": "WebP", "MPO": "JPEG"}
_BEFORE_MARKUP = b"\xef\xbb\xbf \t\r\n\f\v"
_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_CHUNKS = (b"IHDR", b"eXIf", b"PLTE", b"tRNS", b"acTL", b"fcTL", b"IDAT", b"fdAT", b"IEND")
CUT_SHORT = "The file ends before the image does"
_MAX_XMP_BYTES = 1024 * 1024
_XMP = {
    "{http://purl.org/dc/elements/1.1/}creator": "creator",
    "{http://ns.adobe.com/photoshop/1.0/}Credit": "credit",
    "{http://purl.org/dc/elements/1.1/}rights": "copyright",
    "{http://ns.adobe.com/xap/1.0/rights/}WebStatement": "licence",
    "{http://ns.useplus.org/ldf/xmp/1.0/}LicensorURL": "licensor",
    "{http://ns.adobe.com/exif/1.0/}GPSLatitude": "gps",
}
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_IPTC = {(2, 80): "creator", (2, 110): "credit", (2, 116): "copyright"}
_QUARTER_TURNS = (5, 6, 7, 8)
MAX_DECODING_BYTES = 100_000_000
THUMBNAIL = 280, 210
QUALITY = 80  # of the WebP that a saving is measured by
_BYTES_A_PIXEL = {"WEBP": 16, "AVIF": 16}  # while decoding; other formats take up to 8
# Shrunk to this side, a featureless file has no edge stronger than this, of 255.
_FEATURELESS_SIDE, _FEATURELESS_EDGE = 32, 40


class Pixels(NamedTuple):
    miniature: Miniature
    is_featureless: bool
    thumbnail: bytes  # a small WebP of our own making


def inspect(body: bytes, content_type: str = "") -> File:
    """A file that ends oddly is DAMAGED until `look_at_pixels` shows that it decodes."""
    file = File(size=len(body), digest=records.fingerprint(body))
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        body = body.decode("utf-16", "replace").encode()
    start = body[:1024].lstrip(_BEFORE_MARKUP).lower()
    probed = probe(body)
    if probed.reason is Reason.NOT_IMAGE:
        what = "a web page" if start.startswith(b"<") else "something else" if body else "an empty file"
        return File(fault=Kind.BROKEN, detail=f"Answers with {what} instead of an image")
    file.width, file.height = probed.width, probed.height
    if probed.reason:
        file.format, file.fault = "Other", Kind.UNSUPPORTED_FORMAT
        file.detail = f"Served as {content_type[:60]}" if content_type else ""
    elif start.startswith(b"<"):
        file.format = "SVG"
    elif file.width * file.height > MAX_PIXELS:
        file.fault, file.detail = Kind.TOO_LARGE, f"Unpacks to over {MAX_PIXELS // 10**6} megapixels"
    else:
        _read_header(body, file)
    if not file.fault and not _ends_well(body, file.format):
        file.fault, file.detail = Kind.DAMAGED, CUT_SHORT
    return file


@contextmanager
def opened(body: bytes) -> Iterator[ImageFile]:
    with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(_as_shown(body)), formats=_FORMATS) as image:
        yield image


def _as_shown(body: bytes) -> bytes:
    """A PNG as browsers take it: Pillow fails on text and profiles that they skip, and misses EXIF after the pixels."""
    if not body.startswith(_PNG):
        return body
    chunks, start = [], len(_PNG)
    while start < len(body):
        end = start + 12 + int.from_bytes(body[start : start + 4])
        if body[start + 4 : start + 8] in _PNG_CHUNKS:
            chunks.append(body[start:end])
        start = end
    return _PNG + b"".join(sorted(chunks, key=lambda chunk: chunk[4:8] not in (b"IHDR", b"eXIf")))


def _read_header(body: bytes, file: File) -> None:
    try:
        with opened(body) as image:
            name = image.format or ""
            file.format = _NAMES.get(name, name)
            file.licence, file.gps = _metadata(image, body)
    except Exception:  # each decoder fails in its own way
        file.fault, file.detail = Kind.DAMAGED, "The file cannot be read as an image"


def _ends_well(body: bytes, format: str) -> bool:
    match format:
        case "JPEG":  # phones append data of their own
            return body.rfind(b"\xff\xd9") > body.rfind(b"\xff\xda")
        case "PNG":
            return b"IEND\xaeB`\x82" in body
        case "GIF":
            return body.endswith(b"\0;")
        case "WebP":
            return int.from_bytes(body[4:8], "little") + 8 <= len(body)
        case "BMP":
            return int.from_bytes(body[2:6], "little") <= len(body)
        case "SVG":
            return b"</svg" in body or (body.rstrip().endswith(b"/>") and b"<" not in body.partition(b"<svg")[2])
    return _boxes_fit(body)


def _boxes_fit(body: bytes) -> bool:
    """AVIF is a row of boxes, each led by its length; 0 and 1 stand for lengths given another way."""
    end = 0
    while end < len(body) and (length := int.from_bytes(body[end : end + 4])) >= 8:
        end += length
    return end <= len(body)


def _metadata(image: ImageFile, body: bytes) -> tuple[Licence, bool]:
    """The licence, and whether there is a position.

    https://developers.google.com/search/docs/appearance/structured-data/image-license-metadata
    """
    found: dict[str, str] = {}
    for reader in (_exif, _iptc, _xmp):  # the later wins
        with suppress(Exception):  # faulty metadata does not make a faulty image
            found |= {name: text for name, value in reader(image, body).items() if (text := _tidy(value))}
    has_gps = bool(found.pop("gps", ""))
    return Licence(**found), has_gps


def _exif(image: ImageFile, body: bytes) -> dict[str, str]:
    """Google reads no licence data from EXIF."""
    if not (data := image.info.get("exif")):  # `getexif` would decode a whole PNG
        return {}
    exif = Image.Exif()
    exif.load(data)
    position = exif.get_ifd(ExifTags.IFD.GPSInfo)
    # A camera with no fix writes zeros.
    parts = (part for tag in (ExifTags.GPS.GPSLatitude, ExifTags.GPS.GPSLongitude) for part in position.get(tag, ()))
    return {"gps": "yes"} if any(part > 0 for part in parts) else {}


def _iptc(image: ImageFile, body: bytes) -> dict[str, str]:
    fields = IptcImagePlugin.getiptcinfo(image) or {}
    return {
        name: _decoded(b", ".join(value) if isinstance(value, list) else value)
        for tag, name in _IPTC.items()
        if (value := fields.get(tag))
    }


def _xmp(image: ImageFile, body: bytes) -> dict[str, str]:
    packet = image.info.get("xmp") or body  # Pillow misses one that follows the pixels
    if (start := packet.find(b"<rdf:RDF")) < 0:
        return {}
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    root = etree.fromstring(packet[start : start + _MAX_XMP_BYTES].partition(b"</rdf:RDF>")[0], parser)
    found: dict[str, str] = {}
    for element in root.iter("{*}*"):
        for attribute, value in element.items():
            if attribute in _XMP:
                found.setdefault(_XMP[attribute], value)
        if name := _XMP.get(str(element.tag)):
            items = [item.text or "" for item in element.iter(_RDF + "li")]
            # Several creators are several people; several notices are one in several languages.
            text = ", ".join(items if name == "creator" else items[:1])
            found.setdefault(name, text or element.get(_RDF + "resource") or element.text or "")
    if not found.get("gps", "").strip("0,.NS "):
        found.pop("gps", None)
    return found


def _decoded(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("cp1252", "replace")


def _tidy(text: str) -> str:
    return " ".join(text.replace("\0", " ").split())[:MAX_TEXT]


def look_at_pixels(body: bytes, with_thumbnail: bool) -> Pixels | None:
    """None if the file does not decode, or is too large to."""
    try:
        small = _shrunk(body, THUMBNAIL)
        thumbnail = _webp(_flattened(small, "#e4e7ed"), quality=55, method=2) if with_thumbnail else b""
        return Pixels(miniature(small), _is_featureless(_flattened(small, "grey")), thumbnail)
    except Exception:  # each decoder fails in its own way
        return None


def reencoded_size(body: bytes, width: int) -> int:
    """The bytes of the image as WebP, at most that wide. 0 if it is animated, or too large to decode."""
    try:
        with opened(body) as image:
            if image.format != "MPO" and getattr(image, "is_animated", False):
                return 0
        return len(_webp(_shrunk(body, (width, 0)), quality=QUALITY, method=4))
    except Exception:  # each decoder fails in its own way
        return 0


def _shrunk(body: bytes, box: tuple[int, int]) -> Image.Image:
    """Upright and within the box, whose height may be 0 for any."""
    with opened(body) as image:
        pixels = image.width * image.height
        is_turned = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
        width, height = box[0], box[1] or max(image.size)
        if is_turned:
            width, height = height, width
        scale = min(1, width / image.width, height / image.height)
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        image.draft("RGB", size)
        if "progressive" not in image.info:  # only a baseline JPEG is decoded at its draft's size
            pixels = image.width * image.height
        if pixels * _BYTES_A_PIXEL.get(image.format or "", 8) > MAX_DECODING_BYTES:
            raise Image.DecompressionBombError
        plain = image if image.mode in ("RGB", "RGBA", "L") else image.convert("RGBA")
        return ImageOps.exif_transpose(plain.resize(size, reducing_gap=2))


def _webp(image: Image.Image, *, quality: int, method: int) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "WEBP", quality=quality, method=method)
    return buffer.getvalue()


def _flattened(image: Image.Image, ground: str) -> Image.Image:
    if image.mode != "RGBA":
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, ground), image).convert("RGB")


def _is_featureless(image: Image.Image) -> bool:
    edges = image.convert("L").resize((_FEATURELESS_SIDE, _FEATURELESS_SIDE)).filter(ImageFilter.FIND_EDGES)
    return max(ImageOps.crop(edges, 1).tobytes()) <= _FEATURELESS_EDGE

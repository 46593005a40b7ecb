"""What an image's bytes say: its header, its metadata and its pixels. Pure functions, which workers can run."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dhash
from lxml import etree
from PIL import ExifTags, Image, ImageFilter, ImageOps, IptcImagePlugin
from PIL.ImageFile import ImageFile

from sitemap_images import records
from sitemap_images.auditing.findings import Kind
from sitemap_images.auditing.model import MAX_TEXT, File, Likeness
from sitemap_images.model.appearance import Licence
from sitemap_images.model.reasons import Reason
from sitemap_images.read.assets import probe

MAX_PIXELS = 120_000_000  # above the largest that common cameras make

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP")
_NAMES = {"WEBP": "WebP", "MPO": "JPEG"}
_BEFORE_MARKUP = b"\xef\xbb\xbf \t\r\n\f\v"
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
_EXIF = {ExifTags.Base.Artist: "creator", ExifTags.Base.Copyright: "copyright"}
_QUARTER_TURNS = (5, 6, 7, 8)
MAX_DECODING_BYTES = 100_000_000
THUMBNAIL = 280, 210
QUALITY = 80  # of the WebP that a saving is measured by
_BYTES_A_PIXEL = {"WEBP": 16, "AVIF": 16}  # while decoding; other formats take up to 8
_HASH_SIDE = 8
_GREY_MINIATURE, _COLOUR_MINIATURE = (16, 16), (4, 4)
# Screenshots and charts that differ only in their words look alike when small. A photo has fewer flat areas,
# and a lossy file is likelier to be one, such as a product's on white.
_MOST_FLAT_SHARE, _MOST_FLAT_SHARE_IF_LOSSY = 0.75, 0.9


def inspect(body: bytes, content_type: str = "") -> File:
    """A file that ends oddly is DAMAGED until `look_at_pixels` shows that it decodes."""
    start = body[:1024].lstrip(_BEFORE_MARKUP).lower()
    probed = probe(body if start.startswith(b"<") else body[:64])
    if probed.reason is Reason.NOT_IMAGE:
        what = "a web page" if start.startswith(b"<") else "something else" if body else "an empty file"
        return File(fault=Kind.BROKEN, detail=f"Answers with {what} instead of an image")
    file = File(size=len(body), digest=records.fingerprint(body))
    if probed.reason:
        file.format, file.fault = "Other", Kind.UNSUPPORTED_FORMAT
        file.detail = f"Served as {content_type[:60]}" if content_type else ""
    elif start.startswith(b"<"):
        file.format, file.width, file.height = "SVG", probed.width, probed.height
    else:
        _read_header(body, file)
    if not file.fault and not _ends_well(body, file.format):
        file.fault, file.detail = Kind.DAMAGED, CUT_SHORT
    return file


@contextmanager
def opened(body: bytes) -> Iterator[ImageFile]:
    with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(body), formats=_FORMATS) as image:
        yield image


def _read_header(body: bytes, file: File) -> None:
    try:
        with opened(body) as image:
            name = image.format or ""
            file.format, (file.width, file.height) = _NAMES.get(name, name), image.size
            file.licence, file.gps, is_turned = _metadata(image, body)
    except Image.DecompressionBombError:
        is_huge = True
    except Exception:  # each decoder fails in its own way
        file.fault, file.detail = Kind.DAMAGED, "The file cannot be read as an image"
        return
    else:
        is_huge = file.width * file.height > MAX_PIXELS
        if is_turned:
            file.width, file.height = file.height, file.width
    if is_huge:
        file.fault, file.detail = Kind.TOO_LARGE, f"Unpacks to over {MAX_PIXELS // 10**6} megapixels"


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


def _metadata(image: ImageFile, body: bytes) -> tuple[Licence, bool, bool]:
    """The licence, whether there is a position, and whether the image is shown on its side."""
    found: dict[str, str] = {}
    for reader in (_exif, _iptc, _xmp):  # the later wins
        with suppress(Exception):  # faulty metadata does not make a faulty image
            found |= {name: text for name, value in reader(image, body).items() if (text := _tidy(value))}
    has_gps, is_turned = bool(found.pop("gps", "")), bool(found.pop("turned", ""))
    return Licence(**found), has_gps, is_turned


def _exif(image: ImageFile, body: bytes) -> dict[str, str]:
    if not (data := image.info.get("exif")):  # `getexif` would decode a whole PNG to look further
        return {}
    exif = Image.Exif()
    exif.load(data)
    found = {name: _decoded(str(exif.get(tag, "")).encode("latin-1", "replace")) for tag, name in _EXIF.items()}
    position = exif.get_ifd(ExifTags.IFD.GPSInfo)
    # A camera with no fix writes zeros.
    if any(part > 0 for tag in (ExifTags.GPS.GPSLatitude, ExifTags.GPS.GPSLongitude) for part in position.get(tag, ())):
        found["gps"] = "yes"
    if exif.get(ExifTags.Base.Orientation) in _QUARTER_TURNS:
        found["turned"] = "yes"
    return found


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


def look_at_pixels(body: bytes, with_thumbnail: bool) -> tuple[Likeness | None, bytes] | None:
    """A photo's likeness, and a small WebP of our own making. None if the file does not decode, or is too large to."""
    try:
        small = _shrunk(body, THUMBNAIL)
        most_flat = _MOST_FLAT_SHARE if body.startswith((b"\x89PNG", b"GIF")) else _MOST_FLAT_SHARE_IF_LOSSY
        likeness = _likeness(_flattened(small, "white"), most_flat)
        return likeness, _webp(_flattened(small, "#e4e7ed"), quality=55, method=2) if with_thumbnail else b""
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
        is_turned = "exif" in image.info and image.getexif().get(0x0112) in (5, 6, 7, 8)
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


def _likeness(image: Image.Image, most_flat: float) -> Likeness | None:
    grey = image.convert("L")
    if grey.filter(ImageFilter.FIND_EDGES).histogram()[0] > most_flat * image.width * image.height:
        return None
    greys = grey.resize((_HASH_SIDE + 1, _HASH_SIDE + 1), Image.Resampling.BILINEAR).tobytes()
    bits = dhash.dhash_int(list(greys), _HASH_SIDE)
    miniature = grey.resize(_GREY_MINIATURE, Image.Resampling.BILINEAR).tobytes()
    miniature += image.convert("RGB").resize(_COLOUR_MINIATURE, Image.Resampling.BILINEAR).tobytes()
    return Likeness(bits.to_bytes(2 * _HASH_SIDE**2 // 8), miniature, image.width / image.height)

import io
import random
import zlib

import pytest
from PIL import Image

from auditing.samples import LICENCE, bomb, chunk, exif, iptc, picture, xmp
from sitemap_images.auditing.collect.files import inspect, look_at_pixels
from sitemap_images.auditing.findings import Kind
from sitemap_images.model.appearance import Licence

FORMATS = ["JPEG", "PNG", "WebP", "GIF", "AVIF", "BMP"]
WITH_METADATA = ["JPEG", "PNG", "WebP", "AVIF"]
WHOLE = {
    "creator": "Zoë Müller",
    "credit": "Müller & Co",
    "copyright": "© 2026 Zoë",
    "licence": LICENCE,
    "licensor": "https://shop.example/?photo=1&size=2",
}


def thumbnail(body):
    return (look_at_pixels(body, with_thumbnail=True) or (b"",))[-1]


@pytest.mark.parametrize("format", FORMATS)
def test_a_sound_file(format):
    file = inspect(body := picture(format))
    assert (file.fault, file.format, file.width, file.height, file.size) == (None, format, 400, 300, len(body))
    assert Image.open(io.BytesIO(thumbnail(body))).size == (280, 210)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_a_truncated_file(format, share):
    noise = Image.frombytes("L", (200, 150), random.Random(1).randbytes(200 * 150))
    noise.save(buffer := io.BytesIO(), format)
    body = buffer.getvalue()[: int(buffer.tell() * share)]
    assert inspect(body).fault is Kind.DAMAGED
    assert thumbnail(body) == b""


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        pytest.param(b"", Kind.BROKEN, id="empty"),
        pytest.param(b"\n<!doctype html><svg></svg>", Kind.BROKEN, id="html"),
        pytest.param(b'{"error": 1}', Kind.BROKEN, id="json"),
        pytest.param(b"\xff\xd8\xff\0\0", Kind.DAMAGED, id="only-a-signature"),
        pytest.param(bomb(12_000), Kind.TOO_LARGE, id="bomb"),
        pytest.param(bomb(2**30), Kind.TOO_LARGE, id="bomb-that-pillow-refuses"),
        pytest.param(picture("TIFF"), Kind.UNSUPPORTED_FORMAT, id="tiff"),
        pytest.param(b'<?xml version="1.0"?><svg><g/></svg>', None, id="svg"),
        pytest.param('<?xml version="1.0" encoding="UTF-16"?><svg><g/></svg>'.encode("utf-16"), None, id="utf-16-svg"),
        pytest.param(b"<svg />\n", None, id="empty-svg"),
        pytest.param(b"<svg><g/>", Kind.DAMAGED, id="truncated-svg"),
    ],
)
def test_faults(body, fault):
    assert inspect(body).fault is fault


@pytest.mark.parametrize("body", [bomb(10_000), b"<svg></svg>"], ids=["large", "svg"])
def test_no_thumbnail(body):
    assert thumbnail(body) == b""


@pytest.mark.parametrize("mode", ["1", "P", "LA", "RGBA", "I;16", "CMYK"])
def test_a_thumbnail_of_any_mode(mode):
    Image.new(mode, (600, 300)).save(buffer := io.BytesIO(), "JPEG" if mode == "CMYK" else "PNG")
    assert Image.open(io.BytesIO(thumbnail(buffer.getvalue()))).size == (280, 140)


def test_a_turned_photo_is_measured_as_shown_and_its_thumbnail_has_no_metadata():
    body = picture(exif=exif((48.0, 51.0, 30.0), Orientation=6), xmp=xmp(creator="Ann"))
    file, small = inspect(body), inspect(thumbnail(body))
    assert (file.width, file.height) == (300, 400)
    assert small.width < small.height
    assert (small.gps, small.licence) == (False, Licence())


@pytest.mark.parametrize("format", WITH_METADATA)
def test_xmp(format):
    assert inspect(picture(format, xmp=xmp(**WHOLE))).licence == Licence(**WHOLE)


@pytest.mark.parametrize(
    ("metadata", "expected"),
    [
        pytest.param(
            {"iptc": iptc(creator="Zoë", credit="Agence É", copyright="© Zoë")},
            Licence("Zoë", "Agence É", "© Zoë"),
            id="iptc",
        ),
        pytest.param({"iptc": iptc("cp1252", copyright="© Zoë")}, Licence(copyright="© Zoë"), id="iptc-latin"),
        pytest.param({"exif": exif(Artist="Ann", Copyright="Ann 2026")}, Licence(), id="exif-is-none"),
        pytest.param(
            {"xmp": xmp(f'photoshop:Credit="Lee" xmpRights:WebStatement="{LICENCE}"')},
            Licence(credit="Lee", licence=LICENCE),
            id="xmp-attributes",
        ),
        pytest.param(
            {"xmp": xmp(creator="New"), "iptc": iptc(creator="Old", credit="Lee"), "exif": exif(Artist="Camera")},
            Licence("New", "Lee"),
            id="xmp-then-iptc",
        ),
        pytest.param({"xmp": b"<rdf:RDF <<<", "iptc": iptc(credit="Lee")}, Licence(credit="Lee"), id="faulty-xmp"),
    ],
)
def test_licence(metadata, expected):
    file = inspect(picture(**metadata))
    assert (file.fault, file.licence) == (None, expected)


def test_xmp_reads_no_local_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'.encode()
    packet = doctype + xmp(credit="Lee ENTITY").partition(b"?>")[2].replace(b"ENTITY", b"&e;")
    assert inspect(picture(xmp=packet)).licence == Licence(credit="Lee")


@pytest.mark.parametrize("format", WITH_METADATA)
def test_gps(format):
    assert inspect(picture(format, exif=exif((48.0, 51.0, 30.0)))).gps
    assert inspect(picture(format, xmp=xmp(latitude="48,51.5N"))).gps
    assert not inspect(picture(format, exif=exif((0.0, 0.0, 0.0)), xmp=xmp(latitude="0,0.000N"))).gps


@pytest.mark.parametrize(
    "extra",
    [
        pytest.param(chunk(b"tEXt", b"Comment\0words")[:-4] + bytes(4), id="wrong-checksum"),
        pytest.param(chunk(b"zTXt", b"Comment\0\7words"), id="unknown-compression"),
        pytest.param(chunk(b"iCCP", b"Printer\0\0" + zlib.compress(bytes(3_000_000))), id="large-profile"),
    ],
)
def test_a_png_is_sound_whatever_a_browser_skips_in_it(extra):
    body = picture("PNG")
    body = body[:33] + extra + body[33:]
    assert (inspect(body).fault, inspect(body).width) == (None, 400)
    assert thumbnail(body)


def test_gps_after_a_pngs_pixels():
    body = picture("PNG")
    assert inspect(body[:-12] + chunk(b"eXIf", exif((48.0, 51.0, 30.0)).removeprefix(b"Exif\0\0")) + body[-12:]).gps

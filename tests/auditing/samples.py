"""Image files with real metadata in them, and the markup and sitemaps of sites to audit."""

import io
import itertools
import json
import random
import struct
import zlib
from html import escape

from PIL import ExifTags, Image, PngImagePlugin

from sitemap_images.model.limits import IMAGE_NS, SITEMAP_NS

LICENCE = "https://licences.example/by/4.0/"
_SERIAL = itertools.count()
_XMP_FIELDS = {
    "creator": "<dc:creator><rdf:Seq><rdf:li>{}</rdf:li></rdf:Seq></dc:creator>",
    "credit": "<photoshop:Credit>{}</photoshop:Credit>",
    "copyright": '<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">{}</rdf:li></rdf:Alt></dc:rights>',
    "licence": "<xmpRights:WebStatement>{}</xmpRights:WebStatement>",
    "licensor": '<plus:Licensor><rdf:Seq><rdf:li rdf:parseType="Resource"><plus:LicensorURL>{}</plus:LicensorURL>'
    "</rdf:li></rdf:Seq></plus:Licensor>",
    "latitude": "<exif:GPSLatitude>{}</exif:GPSLatitude>",
}


def picture(format="JPEG", size=(400, 300), *, xmp=None, iptc=None, **options):
    """No two are the same file."""
    number = next(_SERIAL)
    image = Image.new("RGB", size, (number * 37 % 256, number * 11 % 251, 140))
    image.paste((10, 10, 10), (size[0] // 2, size[1] // 2, *size))  # or it would pass for a plain background
    image.paste((250, 250, 250), (0, 0, 4 + number % 40, 4 + number // 40 % 40))
    if xmp and format == "PNG":
        options["pnginfo"] = PngImagePlugin.PngInfo()
        options["pnginfo"].add_itxt("XML:com.adobe.xmp", xmp.decode())
    elif xmp:
        options["xmp"] = xmp
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()[:2] + (iptc or b"") + buffer.getvalue()[2:]


def photo(seed, size=(800, 600), format="JPEG", quality=90, channels=(0, 1, 2)):
    """One seed gives the same scene in any size. `channels` swaps its colours."""
    chance = random.Random(seed)
    layers = [Image.frombytes("RGB", (4 * n, 3 * n), chance.randbytes(36 * n * n)) for n in (2, 40)]
    scene = Image.blend(*(layer.resize(size, Image.Resampling.BICUBIC) for layer in layers), 0.3)
    Image.merge("RGB", [scene.getchannel(at) for at in channels]).save(buffer := io.BytesIO(), format, quality=quality)
    return buffer.getvalue()


def json_ld(*nodes):
    return f'<script type="application/ld+json">{json.dumps({"@graph": nodes})}</script>'


def og_image(url):
    return f'<meta property="og:image" content="{url}">'


def xmp(attributes="", **fields):
    elements = "".join(_XMP_FIELDS[name].format(escape(value)) for name, value in fields.items())
    return f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
        <x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
            xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" xmlns:xmpRights="http://ns.adobe.com/xap/1.0/rights/"
            xmlns:plus="http://ns.useplus.org/ldf/xmp/1.0/" xmlns:exif="http://ns.adobe.com/exif/1.0/" {attributes}>
        {elements}</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>""".encode()


def iptc(encoding="utf-8", **fields):
    """A JPEG's APP13 segment."""
    numbers = {"creator": 80, "credit": 110, "copyright": 116}
    sets = [(1, 90, b"\x1b%G")] * (encoding == "utf-8") + [(2, 0, b"\0\4")]
    sets += [(2, numbers[name], value.encode(encoding)) for name, value in fields.items()]
    data = b"".join(struct.pack(">BBBH", 0x1C, record, number, len(value)) + value for record, number, value in sets)
    block = b"Photoshop 3.0\0" + b"8BIM\4\4\0\0" + struct.pack(">I", len(data)) + data + b"\0" * (len(data) % 2)
    return b"\xff\xed" + struct.pack(">H", len(block) + 2) + block


def exif(position=None, **tags):
    made = Image.Exif()
    made.update({ExifTags.Base[name]: value for name, value in tags.items()})
    if position:
        made[ExifTags.IFD.GPSInfo] = {1: "N", 2: position, 3: "E", 4: position}
    return made.tobytes()


def bomb(side):
    """A small PNG that says it is this many pixels each way."""
    data = picture("PNG")
    return data[:8] + chunk(b"IHDR", struct.pack(">II", side, side) + data[24:29]) + data[33:]


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def img(src, alt=..., **attributes):
    """A faultless element, unless an attribute is changed or set to None."""
    alt = f"Barn owl {zlib.crc32(str(src).encode())}" if alt is ... else alt
    attributes = {"src": src, "alt": alt, "width": 400, "height": 300} | attributes
    written = (
        f'{name.replace("_", "-")}="{escape(str(value))}"' for name, value in attributes.items() if value is not None
    )
    return f"<img {' '.join(written)}>"


def links(*paths):
    return "".join(f'<a href="{path}">More</a>' for path in paths)


def sitemap(origin, pages):
    def entry(page, images):
        tags = (f"<i:image><i:loc>{escape(origin * url.startswith('/') + url)}</i:loc></i:image>" for url in images)
        return f"<url><loc>{origin}{page}</loc>{''.join(tags)}</url>"

    return (
        f'<urlset xmlns="{SITEMAP_NS}" xmlns:i="{IMAGE_NS}">{"".join(itertools.starmap(entry, pages.items()))}</urlset>'
    )

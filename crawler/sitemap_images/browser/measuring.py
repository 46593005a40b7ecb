"""The images that a browser is given in place of the real ones, and the sizes at which it shows them."""

import io
from collections import defaultdict
from functools import cache

from msgspec import Struct
from multidict import CIMultiDict
from PIL import Image

from sitemap_images import urls
from sitemap_images.model.appearance import Box
from sitemap_images.read.assets import FIRST_BYTES, probe
from sitemap_images.read.document import Document, as_utf8
from sitemap_images.read.html import images
from sitemap_images.read.page import Reading
from sitemap_images.web.messages import Response

_HEADERS = {"Cache-Control": "max-age=86400", "Access-Control-Allow-Origin": "*"}


class Measured(Struct):
    """An image as measure.js reports it."""

    url: str
    width: int
    height: int
    first_screen: int
    lazy: bool
    scaled: bool
    written: str  # its address in the element's own words


class Snapshot(Struct):
    """A page as a browser showed it."""

    html: str
    measured: list[Measured]
    real_images: set[str]  # those that the browser had at their real size

    def boxes(self, reading: Reading) -> list[Box]:
        """Returns the boxes of the real images, each with its slot in the page as served."""
        if not self.measured:
            return []
        slots: dict[str, list[int]] = defaultdict(list)  # by an image's address as written, in the page's order
        for element in Document(as_utf8(reading.content_type, reading.body)[1]).elements("img"):
            for value in set(element.values()):
                slots[value].append(images.slot(element))
        found = []
        for each in self.measured:
            url = reading.site.crawled(urls.absolute(each.url) or "")
            places = slots.get(each.written) if each.written else None
            slot = places.pop(0) if places else 0
            if url in self.real_images:
                found.append(Box(url, each.width, each.height, each.first_screen, each.lazy, each.scaled, slot))
        return found


@cache
def stand_in() -> Response:
    """Returns a blank image that is larger than an icon, as scripts copy an image's size into its element."""
    file = io.BytesIO()
    Image.new("1", (300, 200)).save(file, "PNG")
    return Response("", 200, CIMultiDict(_HEADERS | {"Content-Type": "image/png"}), file.getvalue())


def blank_copy(image: Response) -> Response:
    """Returns a blank image of the same size, which costs nothing to keep or decode; else the response itself."""
    probed = probe(image.body)
    width, height = probed.width, probed.height
    if not (width and height) or b"<svg" in image.body[:FIRST_BYTES]:  # an SVG may take its size from the page
        return image
    body = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"/>'
    return Response(image.url, 200, CIMultiDict(_HEADERS | {"Content-Type": "image/svg+xml"}), body.encode())

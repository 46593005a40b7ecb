"""Which attributes of a page hold images, and how a custom attribute's value is to be read."""

import re
from collections.abc import Iterator
from functools import lru_cache

from sitemap_images import urls
from sitemap_images.read.document import Document, Element
from sitemap_images.read.html import srcset
from sitemap_images.read.html.srcset import Candidate
from sitemap_images.read.js import scripts
from sitemap_images.read.js.literals import HINT
from sitemap_images.read.js.renditions import Named, Role, role
from sitemap_images.rules.platforms import FULL, PLAIN, WIDTHS

_STANDARD = re.compile(
    r"alt|title|class|id|name|style|href|src|srcset|sizes|srcdoc|content|value|action|formaction|poster|data|type|rel|d"
    r"|longdesc|usemap|cite|download|media|imagesrcset|placeholder|accept|about|resource|onerror|(?:aria-|item|xml|xlink).*"
).fullmatch
_WIDTH_TEMPLATE = re.compile(r"\{width\}|%7Bwidth%7D")
_MEDIA_CONDITION = re.compile(r"\[[^\[\]]*+\]\s*+(?:\||$)|\s\|\s")


@lru_cache(maxsize=4_096)
def is_custom(name: str) -> bool:
    """Whether an attribute is one for a script to read. Not every loader begins its names with `data-`."""
    return not _STANDARD(name) and not name.startswith(("on", ":", "@", "v-", "x-", "["))


def with_images(document: Document) -> Iterator[tuple[Element, str, str]]:
    """The custom attributes and event handlers that may name an image: element, name and value."""
    for name in document.attribute_names:
        if is_custom(name) or (name.startswith("on") and name != "onerror"):
            is_background = role(name) is Role.BACKGROUND
            if is_background or HINT.search(" ".join(document.values("*", name))):  # most names never hold one
                for element, value in document.attributes(name):
                    if is_background or HINT.search(value):
                        yield element, name, value


@lru_cache(maxsize=4_096)
def _hint(name: str) -> int:
    """Only for the large sizes, as an element's plain attribute suggests none."""
    width = max(WIDTHS.get(word, 0) for word in re.split(r"[^a-z]", name.replace("2x", "retina")))
    return FULL if role(name) is Role.FULL else width if PLAIN < width < FULL else 0


def sizes_in(element: Element, name: str, value: str, *, is_image: bool) -> Named | None:
    """The one picture that a value names. None for anything else, such as JSON, a list or CSS."""
    meaning, guess = role(name), False
    if "width" in value and _WIDTH_TEMPLATE.search(value):
        widths = re.findall(r"\d{1,5}", element.get("data-widths", ""))
        value, guess = _WIDTH_TEMPLATE.sub(max(widths, key=int, default="2048"), value), not widths
    if value.startswith(("{", "[")):
        return None
    if (name.endswith("set") or "srcset" in name) and ("/" in value or HINT.search(value)):
        return Named(srcset.parse(_MEDIA_CONDITION.sub(",", value) if "[" in value or "|" in value else value), guess)
    sizes, hints = [Candidate(value, hint=_hint(name))], len(HINT.findall(value))
    if hints == 1 and urls.is_plain_path(value) and urls.is_image_file(value):
        return Named(sizes, guess)
    if hints < 2 and not value.startswith("url(") and scripts.names_an_image(value):
        return Named(sizes, guess or (meaning is Role.UNKNOWN and not urls.is_whole(value)))
    # What is left has no extension at its end, and counts only under a name that promises an image.
    if " " in value or not (urls.is_whole(value) or value.startswith(("./", "../"))):
        return None
    if is_image and meaning is Role.LAZY and (hints or not name.endswith(("url", "link", "href"))):
        return Named(sizes, guess)
    if not hints and (
        meaning is Role.BACKGROUND or (is_image and meaning not in (Role.LAZY, Role.SHARED, Role.UNKNOWN))
    ):
        return Named(sizes, True)
    return None

"""Which attributes of a page hold images, and how a `data-` attribute's value is to be read."""

import re
from collections import Counter
from collections.abc import Iterator

from sitemap_images import urls
from sitemap_images.read import scripts, srcset
from sitemap_images.read.document import Document, Element
from sitemap_images.read.literals import HINT
from sitemap_images.read.pictures import FULL
from sitemap_images.read.references import is_whole
from sitemap_images.read.roles import Role, role
from sitemap_images.read.scripts import Named
from sitemap_images.read.srcset import Candidate

_MAX_PASSES = 8  # over the tree, one for each name; for more names, one walk over all attributes is quicker

_HINT = HINT.pattern.encode()
_VALUE_WITH_IMAGE = rb"""\s*+=\s*+(?:"[^"]*?%b|'[^']*?%b|[^\s"'>]{1,2048}?%b)""" % (_HINT, _HINT, _HINT)
_DATA = re.compile(rb"data-(?:(?:bg|background)[\w-]{0,64}+|[\w-]{1,64}+(?=%b))" % _VALUE_WITH_IMAGE)
_HANDLER = re.compile(rb"on(?!error)[a-z]{3,16}+(?=%b)" % _VALUE_WITH_IMAGE)
_WIDTH_TEMPLATE = re.compile(r"\{width\}|%7Bwidth%7D")
_MEDIA_CONDITION = re.compile(r"\[[^\[\]]*+\]\s*+(?:\||$)|\s\|\s")


def with_images(document: Document, read: list[str]) -> Iterator[tuple[Element, str, str]]:
    """The `data-` attributes and event handlers that may name an image: element, name and value.

    One search of the source gives their names. A name is skipped if `read` holds it as often as the source does.
    """
    source = document.source.lower()
    found = Counter(map(bytes.decode, _DATA.findall(source) + _HANDLER.findall(source)))
    names = [name for name, count in found.items() if count > read.count(name)] if len(found) <= _MAX_PASSES else found
    if len(names) > _MAX_PASSES:
        return ((each, name, value) for each in document.elements() for name, value in each.items() if name in found)
    return ((element, name, value) for name in names for element, value in document.attributes(name))


def sizes_in(element: Element, name: str, value: str, *, is_image: bool) -> Named | None:
    """The one picture that a value names. None for anything else, such as JSON, a list or CSS."""
    meaning, guess = role(name), False
    if "width" in value and _WIDTH_TEMPLATE.search(value):
        widths = re.findall(r"\d{1,5}", element.get("data-widths", ""))
        value, guess = _WIDTH_TEMPLATE.sub(max(widths, key=int, default="2048"), value), not widths
    if name.endswith("set"):
        return Named(srcset.parse(_MEDIA_CONDITION.sub(",", value) if "[" in value or "|" in value else value), guess)
    sizes, hints = [Candidate(value, FULL if meaning is Role.FULL else 0)], len(HINT.findall(value))
    if hints == 1 and urls.is_plain_path(value) and urls.is_image_file(value):
        return Named(sizes, guess)
    if hints < 2 and not value.startswith("url(") and scripts.names_an_image(value):
        return Named(sizes, guess or (meaning is Role.UNKNOWN and not is_whole(value)))
    # What is left has no extension at its end, and counts only under a name that promises an image.
    if " " in value or not (is_whole(value) or value.startswith(("./", "../"))):
        return None
    if is_image and meaning is Role.LAZY and (hints or not name.endswith(("url", "link", "href"))):
        return Named(sizes, guess)
    if not hints and (meaning is Role.BACKGROUND or (is_image and meaning not in (Role.LAZY, Role.UNKNOWN))):
        return Named(sizes, True)
    return None

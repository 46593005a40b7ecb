"""What an image element declares: its size, its `source` elements and its place in the template."""

import re
from functools import lru_cache
from itertools import islice

from sitemap_images import records
from sitemap_images.model.appearance import Tag
from sitemap_images.model.limits import ICON_PIXELS
from sitemap_images.read.document import Element

Box = tuple[int | None, int | None]  # width and height, in pixels

_EM = 16
_PIXELS = re.compile(r"\s*+(\d{1,6})(?:\.\d*+)?(?:px)?\s*+").fullmatch
_STYLE_SIZE = re.compile(
    r"(?<![\w-])(max-)?(width|height)\s*+:\s*+(?:(\d{0,6}\.?\d{1,6})(px|r?em)|(auto)|\d+(?:%|v[wh]))"
)


def declared_size(element: Element) -> Box:
    """By its attributes and its style. None for a side that is not given in pixels."""
    width, height, style = in_pixels(element.get("width")), in_pixels(element.get("height")), element.get("style")
    if not style and (width is None or width > ICON_PIXELS) and (height is None or height > ICON_PIXELS):
        return width, height
    if element.get("layout"):  # AMP's responsive images give a ratio, not a size
        return None, None
    size = {"width": width, "height": height}
    for at_most, side, number, unit, auto in _STYLE_SIZE.findall(style or ""):
        if number:
            pixels = round(float(number) * (1 if unit == "px" else _EM))
            if not at_most or pixels <= ICON_PIXELS:
                size[side] = pixels
        elif auto:
            size[side] = None
        elif not at_most:
            return None, None
    return size["width"], size["height"]


def is_icon(element: Element) -> bool:
    sides = [side for side in declared_size(element) if side]
    return bool(sides) and min(sides) <= ICON_PIXELS


@lru_cache(maxsize=4_096)
def in_pixels(value: str | None) -> int | None:
    found = _PIXELS(value) if value else None
    return int(found[1]) if found else None


IMAGE_TAGS = ("img", "amp-img")
MAX_NEAR = 64  # elements inside a link or a picture that are looked at
_MIN_WIDTH = re.compile(r"min-width\s*+:\s*+(\d{1,5})(?:\.\d*+)?(px|r?em)").search


def of(image: Element) -> list[Element]:
    """Those of an image's `picture`. The parser nests them, as it takes them for containers."""
    picture = _picture_around(image)
    return [] if picture is None else list(islice(picture.iter("source"), MAX_NEAR))


def has_image(source: Element) -> bool:
    picture = _picture_around(source)
    return picture is not None and next(picture.iter(*IMAGE_TAGS), None) is not None


def width(source: Element, image_width: int) -> int:
    """As declared; else one for wide screens is wider than the `img`, and any other as wide."""
    if declared := declared_size(source)[0]:
        return declared
    found = _MIN_WIDTH(source.get("media", ""))
    return image_width + (int(found[1]) * (1 if found[2] == "px" else _EM) if found else 0)


def _picture_around(element: Element) -> Element | None:
    parent = element.getparent()
    for _ in range(MAX_NEAR):
        if parent is None or parent.tag != "source":
            break
        parent = parent.getparent()
    return parent if parent is not None and parent.tag == "picture" else None


_ANCESTORS = 12
# Classes that say which page or picture this is, and not how it is laid out.
_PARTICULAR = re.compile(r"(?:post|postid|page-id|wp-image|category|tag|product_cat|product_tag|author)-|.*\d{3}").match


def slot(element: Element) -> int:
    """Returns a number that is equal for elements with the same tags and classes, in themselves and around them."""
    path = [element, *islice(element.iterancestors(), _ANCESTORS)]
    return records.fingerprint(" ".join(_step(str(each.tag), each.get("class", "")) for each in path))


@lru_cache(maxsize=4096)
def _step(tag: str, classes: str) -> str:
    return ".".join([tag, *sorted(name for name in classes.split() if not _PARTICULAR(name))])


MAX_ALT = 500
_MAX_ANCESTORS = 5
_LANDMARKS = ("header", "footer", "nav", "aside", "main", "article", "figure")

# A class with a number in it, such as wp-image-12, names one element rather than a kind of them.
_CLASS = re.compile(r"(?<!\S)[A-Za-z_][A-Za-z_-]{0,39}(?!\S)").search
_KEEPS_ROOM = re.compile(
    r"aspect-ratio\s*+:|position\s*+:\s*+(?:absolute|fixed)|(?<![\w-])height\s*+:\s*+[\d.]++(?:px|r?em|vh)", re.I
).search


def read(element: Element, url: str, *, has_src: bool, late: bool) -> Tag:
    style = element.get("style")
    return Tag(
        alt=_alt(element),
        width=in_pixels(element.get("width")),
        height=in_pixels(element.get("height")),
        has_src=has_src,
        late=late,
        url=url,
        lazy=element.get("loading", "").strip().lower() == "lazy",
        responsive=_is_responsive(element),
        styled=bool(style and _KEEPS_ROOM(style)),
        place=_place(element),
        slot=slot(element),
    )


def _alt(element: Element) -> str | None:
    if (alt := element.get("alt")) is not None:
        return alt[:MAX_ALT]
    is_decoration = element.get("role") in ("presentation", "none") or element.get("aria-hidden") == "true"
    return "" if is_decoration else None


def _is_responsive(element: Element) -> bool:
    if any(name.endswith("srcset") for name in element.attrib):
        return True
    parent = element.getparent()
    return parent is not None and parent.tag in ("picture", "source")


def _place(element: Element) -> str:
    """Such as `div.card img.photo`: the element, and the nearest around it that has a name."""
    own = _selector(element)
    for ancestor in islice(element.iterancestors(), _MAX_ANCESTORS):
        if ancestor.tag == "body":
            break
        selector = _selector(ancestor)
        if "." in selector or selector in _LANDMARKS:
            return f"{selector} {own}"
    return own


def _selector(element: Element) -> str:
    found = _CLASS(element.get("class", ""))
    return f"{element.tag!s}.{found[0]}" if found else str(element.tag)

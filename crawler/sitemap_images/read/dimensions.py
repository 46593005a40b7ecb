"""The width and height that an element declares."""

import re
from functools import lru_cache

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

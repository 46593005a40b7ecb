"""What speaks against an image: its role in the markup, its declared or measured size, or its address."""

import re
import time
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from sitemap_images import dates, urls
from sitemap_images.model.facts import Picture, Probe, Sighting
from sitemap_images.model.limits import DAY, ICON_PIXELS, RATIO_PIXELS, SMALL_PIXELS
from sitemap_images.model.reasons import Reason, Sign
from sitemap_images.pictures.rank import stated_width
from sitemap_images.web import guard

_GRAPHIC_PIXELS = 200  # a sign counts against what is no JPEG, and is thinner than this
_LARGE_PIXELS = 100  # an element that is declared this large needs no measuring without a sign
_MAX_RATIO = 21  # as in 21 by 9, which some pages declare in place of a size
_BADGE_PIXELS = 320


class Verdict(NamedTuple):
    reason: Reason
    evidence: str


def by_markup(picture: Picture) -> Verdict | None:
    """What needs no request."""
    if picture.reason:
        return Verdict(picture.reason, "")
    if not (sides := _declared(picture)) or _is_no_size(picture):
        return None
    declared = f"declared at {' × '.join(map(str, sides))} pixels"
    if picture.sign is Sign.LOGO:  # which is often set by its height
        return Verdict(Reason.ICON, declared) if sides[1:] and max(sides) <= ICON_PIXELS else None
    if min(sides) <= ICON_PIXELS:
        return Verdict(_by_shape(sides[0], sides[-1], picture.sign), declared)
    if picture.sign and max(sides) <= SMALL_PIXELS and 0 < stated_width(picture.sightings[0]) <= 2 * SMALL_PIXELS:
        return Verdict(picture.sign.reason, f"{declared}, with no larger file, and {picture.sign.text}")
    return None


def is_in_doubt(picture: Picture, sighting: Sighting) -> bool:
    """Whether its file is to be measured."""
    if picture.sign or sighting.is_stand_in or _is_no_size(picture):
        return True
    if picture.standing and not picture.is_shown:  # a share image
        return False
    return max(picture.width or 0, picture.height or 0) < _LARGE_PIXELS and stated_width(sighting) < _GRAPHIC_PIXELS


def by_measure(picture: Picture, sighting: Sighting, probe: Probe | None) -> Verdict | None:
    """On 26 real sites, these sizes cost none of 356 small or suspect pictures, and took out 85 of 132 junk images."""
    if not probe or not (probe.width and probe.height):
        may_be_content = picture.alt or urls.is_photo(sighting.url)
        return Verdict(Reason.ICON, "declared as a dot") if _is_no_size(picture) and not may_be_content else None
    if probe.is_vector and max(_declared(picture), default=0) > SMALL_PIXELS:
        return None
    sign = Sign.STAND_IN if sighting.is_stand_in else picture.sign
    short, long = sorted((probe.width, probe.height))
    measured = f"measured at {probe.width} × {probe.height} pixels"
    if sign is Sign.LOGO:
        return Verdict(Reason.ICON, measured) if long <= ICON_PIXELS else None
    if short <= ICON_PIXELS:
        return Verdict(_by_shape(probe.width, probe.height, sign), measured)
    if sign and (long <= SMALL_PIXELS or (short < _GRAPHIC_PIXELS and not probe.is_jpeg)):
        return Verdict(sign.reason, f"{measured}, and {sign.text}")
    return None


def by_size(width: int, height: int) -> Reason | None:
    """What is junk at this size, with no sign."""
    return _by_shape(width, height, None) if min(width, height) <= ICON_PIXELS else None


def _declared(picture: Picture) -> list[int]:
    return [side for side in (picture.width, picture.height) if side is not None]


def _is_no_size(picture: Picture) -> bool:
    """Whether what is declared is a 0, a 1 or a ratio, as on images that a style or a loader sizes."""
    sides = _declared(picture)
    return bool(sides) and (min(sides) <= 1 or (len(sides) == 2 and _is_a_ratio(*sorted(sides))))


def _is_a_ratio(short: int, long: int) -> bool:
    return short <= RATIO_PIXELS and short < long <= _MAX_RATIO


def _by_shape(width: int, height: int, sign: Sign | None) -> Reason:
    if sign and sign.reason is not Reason.ICON:
        return sign.reason
    if max(width, height) > _BADGE_PIXELS:
        return Reason.DECORATION
    return Reason.BADGE if width > ICON_PIXELS else Reason.ICON


_LASTING = 366 * DAY  # a signature that holds this long outlives the picture's place in an index

_UNSUPPORTED = frozenset(urls.UNSUPPORTED_EXTENSIONS.split("|"))
_CONVERTED = re.compile(rf"[?&/,](?:fm|f|format|auto)[=_](?:{urls.IMAGE_EXTENSIONS}|pjpg|auto|format|\d+w)").search
_EXPIRY = re.compile(
    r"[?&~=](?:(?:expires?|expiry|exp|validto)=(\d{10,13})|se=(\d{4}-\d\d-\d\d)|(?:oe|ex)=([0-9a-f]{8})(?:&|$))"
).search
_EXPIRES_SOON = re.compile(r"[?&](?:x-(?:amz|goog|oss)-expires=|jwt=|token=eyj|key-pair-id=)").search
_PRIVATE_NAME = re.compile(r"[^.:]+|.+\.(?:localhost|local|internal|lan|home\.arpa)\.?").fullmatch


def names_another_format(url: str) -> bool:
    """Whether it ends like a format that Google does not take. A resizer may convert it all the same."""
    stem, _, extension = url.partition("?")[0].rpartition(".")
    return extension.lower() in _UNSUPPORTED and stem.count("/") > 2 and not _CONVERTED(url.lower())


def has_an_expiry(url: str) -> bool:
    return ("?" in url or "%3" in url) and bool(_EXPIRY(unquote(url).lower()))


def expires(url: str) -> bool:
    if "?" not in url and "%3" not in url:
        return False
    if not (found := _EXPIRY(text := unquote(url).lower())):
        return bool(_EXPIRES_SOON(text))
    if found[2]:
        moment = dates.timestamp(found[2]) if found[2] < "2100" else float("inf")
    else:
        moment = int(found[3], 16) if found[3] else int(found[1]) / (1_000 if len(found[1]) == 13 else 1)
    return moment < time.time() + _LASTING


@lru_cache(maxsize=1_024)
def is_private(host: str) -> bool:
    """Whether the name or the address is one that nobody on the internet can reach."""
    try:
        return not guard.is_public(host) if guard.is_address(host) else bool(_PRIVATE_NAME(host))
    except ValueError:
        return True

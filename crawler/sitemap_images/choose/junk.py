"""Whether an image is junk. Only its role in the markup, its declared size or its measured size makes it so."""

from typing import NamedTuple

from sitemap_images import urls
from sitemap_images.model.facts import Picture, Probe, Sighting
from sitemap_images.model.limits import ICON_PIXELS, RATIO_PIXELS, SMALL_PIXELS
from sitemap_images.model.reasons import Reason, Sign
from sitemap_images.pictures.rank import stated_width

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

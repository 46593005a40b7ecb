"""Orders the URLs of one picture, best first."""

from sitemap_images.model.facts import Sighting
from sitemap_images.model.reasons import Source
from sitemap_images.pictures.sizes import SOME_WIDTH, size
from sitemap_images.rules.platforms import FULL

_ORIGINAL = 10 * FULL  # the URL with no size, beside sized ones
_AMONG_EQUALS = {source: number for number, source in enumerate(Source)}


def stated_width(sighting: Sighting) -> int:
    """By a srcset, by the data beside it or by its URL; 0 if none of them tells."""
    width = sighting.width or size(sighting.url).width
    return width if width > SOME_WIDTH else 0


def ranked(sightings: list[Sighting], measured: dict[str, int] | None = None) -> list[Sighting]:
    """By measured width, else stated width, else the width that words suggest, and then by role in the markup."""
    if len(sightings) < 2:
        return sightings
    widths = _widths(sightings) | (measured or {})
    return sorted(
        sightings, key=lambda each: (each.is_stand_in, -widths[each.url], _AMONG_EQUALS[each.source], each.guess != "")
    )


def _widths(sightings: list[Sighting]) -> dict[str, int]:
    stated: dict[str, int] = {}
    suggested: dict[str, int] = {}
    sized = set()
    for each in sightings:
        url, spelled = each.url, size(each.url)
        if spelled.width:
            sized.add(spelled.key)
        if width := stated_width(each):
            stated[url] = max(width, stated.get(url, 0))
        else:
            suggested[url] = max(FULL if each.source is Source.LINK else each.hint, suggested.get(url, 0))
    widths = suggested | stated
    if sized:
        widths |= {url: _ORIGINAL for url in widths if not size(url).width and size(url).key in sized}
    return widths

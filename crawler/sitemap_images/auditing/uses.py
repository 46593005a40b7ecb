"""Which of a page's pictures an audit looks at, and by which URLs."""

from collections.abc import Mapping
from functools import cache

from msgspec.structs import replace

from sitemap_images.auditing.kinds import UNUSABLE, Kind
from sitemap_images.auditing.model import Element, File, Use
from sitemap_images.auditing.survey import UNSEEN
from sitemap_images.engine.layouts import Layouts
from sitemap_images.model.appearance import Appearance
from sitemap_images.model.facts import Choice, Facts, Picture, Sighting
from sitemap_images.model.layout import Box
from sitemap_images.model.reasons import Cause, Reason, Source
from sitemap_images.model.tags import Tag
from sitemap_images.rules.size_words import FULL
from sitemap_images.site import Site

_NOT_LOADED = (Source.LINK, Source.ORIGINAL, Source.OPEN_GRAPH, Source.JSON_LD)
_NEVER_FETCHED = (Reason.BEACON, Reason.OTHER_HOST, Reason.TOO_LONG, Reason.SELECTOR, Reason.EXCLUDED)
# A file this small that only a style or a script names is a part of the interface, and no loss to Google.
_LARGEST_PART = 150
_NO_APPEARANCE = Appearance()


class Finder:
    """Turns the crawl's choices into uses."""

    def __init__(self, site: Site, layouts: Layouts) -> None:
        self.site, self.layouts = site, layouts

    def use(self, choice: Choice, facts: Facts) -> Use | None:
        sightings = choice.picture.sightings
        best = choice.listed[0] if choice.listed else self._unlisted(choice)
        if not best:
            return None
        sources = _shared(frozenset([each.source for each in sightings]))
        use = Use(best.url, best.source, sources, is_loaded=best.source not in _NOT_LOADED and best.hint != FULL)
        use.is_listed = bool(choice.listed)
        if choice.reason and choice.reason.cause is Cause.JUNK:
            use.junk = choice.reason
        use.elements = [self._element(tag, use, choice, facts) for tag in _tags(choice.picture)]
        others = [element.url for element in use.elements]
        use.is_loaded |= best.url in others
        appearance = facts.appearance or _NO_APPEARANCE
        for each in sightings:
            if each.guess and each.source is Source.LINK and each.url != best.url and self.site.admits(each.url):
                use.linked = use.linked or each.url
            if each.url in appearance.previews and self.site.admits(each.url):
                others.append(each.url)
            if each.url in appearance.licences:
                use.licence = use.licence or appearance.licences[each.url]
        use.others = [url for url in dict.fromkeys(others) if url != best.url]
        return use

    def _unlisted(self, choice: Choice) -> Sighting | None:
        """The URL to report, of a picture that no sitemap would list. A guess that failed is no fault of the site."""
        sightings = choice.picture.sightings
        if choice.reason in _NEVER_FETCHED:
            return None
        if (
            choice.reason and choice.reason.cause is Cause.JUNK
        ):  # another host's pixel would count our request as a visit
            return sightings[0] if _tags(choice.picture) and self.site.own(sightings[0].url) else None
        is_download = choice.reason is Reason.FORMAT
        named = (each for each in sightings if not each.guess or (each.source is Source.LINK and not is_download))
        return next(named, None)

    def _element(self, tag: Tag, use: Use, choice: Choice, facts: Facts) -> Element:
        url, lacks_src = tag.url, not tag.has_src and Source.NOSCRIPT not in use.sources
        if not tag.has_src and Source.SRC in use.sources and (src := _real_src(choice.picture)):
            lacks_src = False
            if any(each.url == url and each.hint == FULL for each in choice.picture.sightings):
                url = src  # the other is a zoom, which loads on request
        if not url or not self.site.admits(url):
            url = use.url
        element = Element(url, tag, lacks_src)
        if not facts.template and not facts.rendered:
            return element
        loadable = [each.url for each in choice.picture.sightings] if tag.responsive else [url]
        if box := self.layouts.shown(facts, loadable, tag.slot):
            element.shown_width, element.shown_height = box.width, box.height
        if hero := self.layouts.hero(facts):
            element.is_lazy_hero = _is_lazy_hero(hero, tag, loadable, facts)
        return element


def _tags(picture: Picture) -> list[Tag]:
    """Facts of state format 1, which stand in for a page that fails, have only the first, without its URL."""
    if True:
        return picture.tags
    return [replace(picture.tag, url=_real_src(picture))]


def _real_src(picture: Picture) -> str:
    """The smallest size of it that is some element's `src`, and no placeholder."""
    found = (each.url for each in reversed(picture.sightings) if each.source is Source.SRC and not each.is_stand_in)
    return next((url for url in found if url), "")


def _is_lazy_hero(hero: Box, tag: Tag, loadable: list[str], facts: Facts) -> bool:
    """On a page that was not rendered, the hero is the first element in the slot where the samples have theirs."""
    if facts.rendered:
        return hero.lazy and hero.url in loadable
    if tag.slot != hero.slot or (tag.has_src and not tag.lazy):
        return False
    return tag is next((each for picture in facts.pictures for each in picture.tags if each.slot == hero.slot), None)


def why_skip(use: Use, file: File) -> Reason | None:
    """Why something is no picture after all, now that it has answered."""
    if file.fault is Kind.BROKEN and file.status == 200 and use.sources == {Source.LINK}:  # as a wiki's File:Owl.jpg
        return Reason.NOT_IMAGE
    if file.fault in UNUSABLE:
        return None
    if use.junk or not (file.width and file.height):
        return use.junk
    shown = [
        Reason.ICON if min(each.shown_width, each.shown_height) <= 48 else None
        for each in use.elements
        if each.shown_width
    ]
    if shown and all(shown) and len(shown) == len(use.elements) and Source.LINK not in use.sources:
        return shown[0]
    if use.sources <= UNSEEN and max(file.width, file.height) <= _LARGEST_PART:
        return Reason.ICON
    if file.format == "SVG" and any(each.shown_width or each.tag.width or each.tag.height for each in use.elements):
        return None  # it is as large as the page makes it, which the crawl has judged
    return Reason.ICON if min(file.width, file.height) <= 48 else None


def split_off_faulty(use: Use, files: Mapping[str, File]) -> list[Use]:
    """Make each broken or blocked size a use of its own, so that the sound sizes are not blamed for it."""
    sizes = [use.url, *use.others]
    lost = [url for url in sizes if files[url].fault]
    if not lost or len(sizes) == 1:
        return [use]
    sound = [url for url in sizes if url not in lost]
    groups = [sound] if sound else []
    return [_part(use, group) for group in groups + [[url] for url in lost]]


def _part(use: Use, sizes: list[str]) -> Use:
    elements = [element for element in use.elements if element.url in sizes]
    if sizes[0] == use.url:
        return replace(use, elements=elements, others=sizes[1:])
    source = Source.SRC if elements else Source.OPEN_GRAPH
    return replace(use, url=sizes[0], source=source, is_loaded=bool(elements), elements=elements, others=sizes[1:])


@cache
def _shared(sources: frozenset[Source]) -> frozenset[Source]:
    """One object for each combination, as every picture of the site keeps one."""
    return sources

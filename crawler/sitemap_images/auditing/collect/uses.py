"""Which of a page's pictures an audit looks at. Each use is kept until the whole site is known."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import cache, partial

from msgspec import msgpack
from msgspec.structs import replace

from sitemap_images.auditing.checks.images import Checks
from sitemap_images.auditing.checks.pages import PageChecks, Sitemaps
from sitemap_images.auditing.collect.downloads import Inspector
from sitemap_images.auditing.collect.pictures import UNSEEN, Survey
from sitemap_images.auditing.findings import UNUSABLE, Kind
from sitemap_images.auditing.model import Element, Fault, File, Use, Visit
from sitemap_images.choose import rules
from sitemap_images.engine.layouts import Layouts
from sitemap_images.model.appearance import Appearance
from sitemap_images.model.facts import Choice, Facts, Picture, Sighting
from sitemap_images.model.layout import Box
from sitemap_images.model.pages import Decided
from sitemap_images.model.reasons import JUNK, Reason, Source
from sitemap_images.model.summary import Summary
from sitemap_images.model.tags import Tag
from sitemap_images.read.shown import FULL
from sitemap_images.records import zstd
from sitemap_images.site import Site

_NOT_LOADED = (Source.LINK, Source.ORIGINAL, Source.OPEN_GRAPH, Source.JSON_LD)
_NEVER_FETCHED = (Reason.BEACON, Reason.OTHER_HOST, Reason.TOO_LONG, Reason.SELECTOR, Reason.EXCLUDED)
# A file this small that only a style or a script names is a part of the interface, and no loss to Google.
_LARGEST_PART = 150
_NO_APPEARANCE = Appearance()
_USES_AT_A_TIME = 2_000
# Does some work for each URL, several at a time.
ForEach = Callable[[list[str], Callable[[str], Awaitable[None]]], Awaitable[None]]
_Waiting = tuple[Visit, list[tuple[Use, Choice]]]
_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder(list[Visit]).decode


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
        use = Use(best.url, best.source, sources, is_loaded=best.source not in _NOT_LOADED and best.width != FULL)
        use.is_listed = bool(choice.listed)
        if choice.reason in JUNK:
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
        if choice.reason in JUNK:  # another host's pixel would count our request as a visit
            return sightings[0] if _tags(choice.picture) and self.site.own(sightings[0].url) else None
        is_download = choice.reason is Reason.FORMAT
        named = (each for each in sightings if not each.guess or (each.source is Source.LINK and not is_download))
        return next(named, None)

    def _element(self, tag: Tag, use: Use, choice: Choice, facts: Facts) -> Element:
        url, lacks_src = tag.url, not tag.has_src and Source.NOSCRIPT not in use.sources
        if not tag.has_src and Source.SRC in use.sources and (src := _real_src(choice.picture)):
            lacks_src = False
            if any(each.url == url and each.width == FULL for each in choice.picture.sightings):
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
    if picture.tags or not picture.tag:
        return picture.tags
    return [replace(picture.tag, url=_real_src(picture))]


def _real_src(picture: Picture) -> str:
    """The smallest size of it that is some element's `src`, and no placeholder."""
    found = (each.url for each in reversed(picture.sightings) if each.source is Source.SRC)
    return next((url for url in found if Reason.PLACEHOLDER not in (rules.objection(url), rules.needs_proof(url))), "")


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
    shown = [rules.too_small(each.shown_width, each.shown_height) for each in use.elements if each.shown_width]
    if shown and all(shown) and len(shown) == len(use.elements) and Source.LINK not in use.sources:
        return shown[0]
    if use.sources <= UNSEEN and max(file.width, file.height) <= _LARGEST_PART:
        return Reason.ICON
    if file.format == "SVG" and any(each.shown_width or each.tag.width or each.tag.height for each in use.elements):
        return None  # it is as large as the page makes it, which the crawl has judged
    return rules.too_small(file.width, file.height)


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


class Collector:
    def __init__(
        self,
        finder: Finder,
        inspector: Inspector,
        sitemaps: Sitemaps,
        pages: PageChecks,
        key: Callable[[str], str],
        for_each: ForEach,
        summary: Summary,
    ) -> None:
        self.finder, self.inspector, self.sitemaps, self.pages = finder, inspector, sitemaps, pages
        self.for_each, self.summary, self.site = for_each, summary, finder.site
        self.files: dict[str, File] = {}
        self.survey = Survey(self.files, key)
        self.checks = Checks(inspector.job, self.site, self.files)
        self.loose_faults: list[tuple[Fault, str]] = []  # each with its page, which is gone, or with none
        self.left_out: set[str] = set()  # the URLs of what is no picture to audit
        self._packed: list[bytes] = []

    async def add(self, batch: list[Decided]) -> None:
        waiting: list[_Waiting] = []
        count = 0
        for decided in batch:
            page = decided.page
            if decided.reason:
                self.summary.leave_out_page(decided.reason, self.site.published(page.url))
            self.loose_faults += [(fault, "") for fault in self.pages.in_sitemap(page)]
            faults = [*self.pages.of(decided), *self.sitemaps.stale(decided, self.survey.key)]
            if page.reason:
                self.loose_faults += [(fault, page.url) for fault in faults]
                continue
            visit = Visit(page.url, decided.reason, decided.facts.appearance or Appearance(), [], faults)
            waiting.append((visit, list(self._uses(decided))))
            count += len(decided.choices)
            if count >= _USES_AT_A_TIME:
                await self._keep(waiting)
                waiting, count = [], 0
        await self._keep(waiting)

    def visits(self) -> Iterator[Visit]:
        """The pages, shallowest first. Each is dropped as it is read."""
        self._packed.reverse()
        while self._packed:
            for visit in _decode(zstd.decompress(self._packed.pop())):
                visit.uses = [use for use in visit.uses if self._counts(use)]
                yield visit

    def _counts(self, use: Use) -> bool:
        """Junk counts as a use where another page shows the same file as a picture, as with a small logo."""
        picture = self.survey.by_url.get(use.url)
        if not use.junk or (picture and picture.is_open):
            return True
        self.summary.leave_out_image(use.junk, use.url)
        return False

    def _uses(self, decided: Decided) -> Iterator[tuple[Use, Choice]]:
        for choice in decided.choices:
            if use := self.finder.use(choice, decided.facts):
                yield use, choice
            elif choice.reason:
                self.summary.leave_out_image(choice.reason, choice.picture.sightings[0].url)
                self.left_out.update(each.url for each in choice.picture.sightings)

    async def _keep(self, waiting: list[_Waiting]) -> None:
        await self._inspect([use for _, found in waiting for use, _ in found])
        survey = self.survey
        for visit, found in waiting:
            is_open = not visit.reason
            survey.open_pages += is_open
            survey.logos.update(visit.appearance.logos)
            for whole, choice in found:
                parts = split_off_faulty(whole, self.files)
                sizes = [each.url for each in choice.picture.sightings]
                for use in parts:
                    use.junk = why_skip(use, self.files[use.url])
                    if use.junk:
                        self.left_out.update(sizes)
                    else:
                        survey.add(use, sizes, is_open=is_open)
                    visit.uses.append(use)
        self._packed.append(zstd.compress(_encode([visit for visit, _ in waiting]), 1))

    async def _inspect(self, found: list[Use]) -> None:
        files = self.files
        loaded = {url for use in found for url in use.loaded}
        judged: dict[str, Use | None] = {}
        for use in found:
            if use.url not in files and not judged.get(use.url):
                judged[use.url] = None if use.junk else use
            for url in (*use.others, use.linked):
                if url and url not in files:
                    judged.setdefault(url, None)

        async def inspect(url: str) -> None:
            use = judged[url]
            judge = partial(self.checks.is_faulty_at_first_sight, use) if use else None
            files[url] = await self.inspector.file(url, judge, is_loaded=url in loaded)

        await self.for_each(list(judged), inspect)

"""Which of a page's pictures an audit looks at. Each use is kept until the whole site is known."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial

from msgspec import msgpack
from msgspec.structs import replace

from sitemap_images import urls
from sitemap_images.auditing.collect.downloads import MAX_AT_ONCE, Downloader, Judge
from sitemap_images.auditing.collect.pictures import CSS, UNSEEN, Survey
from sitemap_images.auditing.findings import UNUSABLE, Kind
from sitemap_images.auditing.model import Element, Fault, File, Use, Visit
from sitemap_images.choose import junk
from sitemap_images.engine.crawl import Crawl
from sitemap_images.engine.render import Layouts
from sitemap_images.engine.tasks import for_each, window
from sitemap_images.model.appearance import Appearance, Box, Tag
from sitemap_images.model.facts import Choice, Facts, Picture, Sighting
from sitemap_images.model.pages import Decided
from sitemap_images.model.reasons import Cause, Part, Reason, Source
from sitemap_images.records import zstd
from sitemap_images.rules.platforms import FULL
from sitemap_images.site import Site

# A page that only names a file in these ways may never load it.
_NOT_LOADED = Part.METADATA.sources | Part.SCRIPT.sources | {Source.LINK, Source.ORIGINAL}
_NEVER_FETCHED = (Reason.BEACON, Reason.OTHER_HOST, Reason.TOO_LONG, Reason.SELECTOR, Reason.EXCLUDED)
# A file this small that only a style or a script names is a part of the interface, and no loss to Google.
_LARGEST_PART = 150
_NO_APPEARANCE = Appearance()
_USES_AT_A_TIME = 2_000
_Waiting = tuple[Visit, list[tuple[Use, Choice]]]
_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder(list[Visit]).decode


class Finder:
    """Turns the crawl's choices into uses."""

    def __init__(self, site: Site, layouts: Layouts) -> None:
        self.site, self.layouts = site, layouts
        self.has_measured = False  # whether a browser has shown any of the pages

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
        use.elements = [self._element(tag, use, choice, facts) for tag in choice.picture.tags]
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
        if choice.reason and choice.reason.cause is Cause.JUNK:
            return self._loaded(choice.picture)
        is_download = choice.reason is Reason.FORMAT
        named = (each for each in sightings if not each.guess or (each.source is Source.LINK and not is_download))
        return next(named, None)

    def _loaded(self, picture: Picture) -> Sighting | None:
        """The file of an icon or the like, if the page loads it. Another host's pixel would count us as a visit."""
        loaded = (each for each in picture.sightings if not each.guess and each.source not in _NOT_LOADED)
        if not (first := next(loaded, None)) or self.site.own(first.url):
            return first
        is_pixel = any(side in (0, 1) for tag in picture.tags for side in (tag.width, tag.height))
        return first if self.site.admits(first.url) and not is_pixel else None

    def _element(self, tag: Tag, use: Use, choice: Choice, facts: Facts) -> Element:
        url, lacks_src = tag.url, not tag.has_src and Source.NOSCRIPT not in use.sources
        if not tag.has_src and Source.SRC in use.sources and (src := _real_src(choice.picture)):
            lacks_src = False
            if any(each.url == url and each.hint == FULL for each in choice.picture.sightings):
                url = src  # the other is a zoom, which loads on request
        if not url or not self.site.admits(url):
            url = use.url
        element = Element(url, tag, lacks_src)
        self.has_measured |= bool(facts.boxes)
        if not facts.template and not facts.rendered:
            return element
        loadable = [each.url for each in choice.picture.sightings] if tag.responsive else [url]
        if box := self.layouts.shown(facts, loadable, tag.slot):
            element.shown_width, element.shown_height = box.width, box.height
        if hero := self.layouts.hero(facts):
            element.is_lazy_hero = _is_lazy_hero(hero, tag, loadable, facts)
        return element


def _real_src(picture: Picture) -> str:
    """The smallest size of it that is some element's `src`, and no placeholder."""
    plain = (each for each in reversed(picture.sightings) if each.source is Source.SRC)
    return next((each.url for each in plain if not each.is_stand_in or urls.is_photo(each.url)), "")


def _is_lazy_hero(hero: Box, tag: Tag, loadable: list[str], facts: Facts) -> bool:
    """On a page that was not rendered, the hero is the first element in the slot where the samples have theirs."""
    if facts.rendered:
        return hero.lazy and hero.url in loadable
    if tag.slot != hero.slot or (tag.has_src and not tag.lazy):
        return False
    return tag is next((each for picture in facts.pictures for each in picture.tags if each.slot == hero.slot), None)


def _why_no_picture(use: Use, file: File) -> Reason | None:
    """Why something is no picture after all, now that it has answered."""
    if file.fault is Kind.BROKEN and file.status == 200 and use.sources == {Source.LINK}:  # as a wiki's File:Owl.jpg
        return Reason.NOT_IMAGE
    if use.junk or file.fault in UNUSABLE:
        return use.junk
    if use.sources <= CSS and (file.is_featureless or file.format == "SVG"):
        return Reason.DECORATION
    if not (file.width and file.height):
        return None
    shown = [junk.by_size(each.shown_width, each.shown_height) for each in use.elements if each.shown_width]
    if shown and all(shown) and len(shown) == len(use.elements) and Source.LINK not in use.sources:
        return shown[0]
    if use.sources <= UNSEEN and max(file.width, file.height) <= _LARGEST_PART:
        return Reason.ICON
    if file.format == "SVG" and any(each.shown_width or each.tag.width or each.tag.height for each in use.elements):
        return None  # it is as large as the page makes it, which the crawl has judged
    return junk.by_size(file.width, file.height)


def _split_off_faulty(use: Use, files: Mapping[str, File]) -> list[Use]:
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
    """Takes a crawl's pages, and has their images downloaded."""

    def __init__(self, crawl: Crawl, survey: Survey, judge: Callable[[Use, File], bool]) -> None:
        """`judge` tells whether a use has more than a notice, and so is first in line for a thumbnail."""
        self.survey, self.files, self.judge, self.summary = survey, survey.files, judge, crawl.context.summary
        self.finder, self.downloader = Finder(crawl.site, crawl.renderer.layouts), Downloader(crawl.context)
        self.left_out: set[str] = set()  # the URLs that were passed over
        self._at_once = min(window(crawl.context.job.concurrency), MAX_AT_ONCE)
        self._packed: list[bytes] = []

    async def add(self, pages: Iterable[tuple[Decided, list[Fault]]]) -> None:
        waiting: list[_Waiting] = []
        count = 0
        for decided, faults in pages:
            visit = Visit(decided.page.url, decided.reason, decided.facts.appearance or Appearance(), [], faults)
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
                for use in visit.uses:
                    if not self.survey.by_url[use.url].is_content:
                        self.summary.leave_out_image(use.junk or Reason.DECORATION, use.url)
                yield visit

    def _uses(self, decided: Decided) -> Iterator[tuple[Use, Choice]]:
        for choice in decided.choices:
            if use := self.finder.use(choice, decided.facts):
                yield use, choice
            elif choice.reason:
                self._leave_out(choice, choice.reason)

    def _leave_out(self, choice: Choice, reason: Reason) -> None:
        self.summary.leave_out_image(reason, choice.picture.sightings[0].url)
        self.left_out.update(each.url for each in choice.picture.sightings)

    async def _keep(self, waiting: list[_Waiting]) -> None:
        await self._download([use for _, found in waiting for use, _ in found])
        for visit, found in waiting:
            self.survey.open_pages += not visit.reason
            self.survey.logos.update(visit.appearance.logos)
            for whole, choice in found:
                for use in _split_off_faulty(whole, self.files):
                    use.junk = None if choice.is_kept else _why_no_picture(use, self.files[use.url])
                    if use.junk and not use.loaded:
                        self._leave_out(choice, use.junk)
                        continue
                    self.survey.add(use, [each.url for each in choice.picture.sightings], is_open=not visit.reason)
                    visit.uses.append(use)
        self._packed.append(zstd.compress(_encode([visit for visit, _ in waiting]), 1))

    async def _download(self, found: list[Use]) -> None:
        judges: dict[str, Judge | None] = {url: None for use in found for url in (*use.others, use.linked) if url}
        judges |= {use.url: partial(self.judge, use) for use in reversed(found)}

        async def download(url: str) -> None:
            self.files[url] = await self.downloader.file(url, judges[url])

        wanted = dict.fromkeys([*(use.url for use in found), *judges])
        await for_each([url for url in wanted if url not in self.files], download, self._at_once)

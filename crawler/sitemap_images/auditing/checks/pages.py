"""The faults of pages: links, canonicals, previews in search results, and what the sitemaps say of them."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from sitemap_images import urls
from sitemap_images.auditing.collect.pictures import SitePicture, Survey
from sitemap_images.auditing.findings import Kind
from sitemap_images.auditing.model import Fault, File, Visit
from sitemap_images.choose.pages import MAX_HOPS, Scope
from sitemap_images.engine import seeds
from sitemap_images.engine.context import Context
from sitemap_images.model.pages import Decided, Page
from sitemap_images.model.reasons import Reason
from sitemap_images.site import Site
from sitemap_images.sitemap.parse import Document, Listed
from sitemap_images.sitemap.walk import SitemapFile
from sitemap_images.store.audit import AuditStore
from sitemap_images.store.state import State
from sitemap_images.text import count

_SERVER_ERROR = re.compile(r"HTTP (?:5\d\d|408)").fullmatch
# https://developers.google.com/search/docs/appearance/google-discover
PREVIEW_WIDTH, PREVIEW_PIXELS = 1200, 300_000
PRODUCT_SIDE = 800
# A page with no picture of its own this wide has nothing to offer as its preview.
_LEAST_OFFERED_WIDTH = 300
_NAMED_LOGO = re.compile(r"(?<![a-z])logo(?![a-z])[^/]*$", re.I).search
# A fault, and the picture that it is about, if any.
Found = tuple[Fault, SitePicture | None]


class PageChecks:
    def __init__(self, state: State, scope: Scope, faulty_canonical: str) -> None:
        self.pages, self.scope, self.site, self.faulty_canonical = state, scope, scope.site, faulty_canonical
        self.bad_targets = {url: fault for url in AuditStore(state).unsound_pages() if (fault := self._follow(url))}

    def of(self, decided: Decided) -> Iterator[Fault]:
        page, facts = decided.page, decided.facts
        if self.scope.why_no_page(page):
            return
        for link in sorted(self.bad_targets.keys() & facts.links):
            if link not in (facts.canonical, page.url):
                yield self.bad_targets[link]
        if page.target and decided.reason in (None, Reason.DUPLICATE):
            if page.target == self.faulty_canonical:
                yield Fault(Kind.CANONICAL_SITE_WIDE, page.target, "Most pages name this one as their canonical")
            elif problem := self._canonical(page.target):
                yield Fault(Kind.CANONICAL, page.target, f"Named as canonical, but it {problem}")

    def as_entry(self, page: Page, *, in_sitemap: bool) -> Iterator[Fault]:
        """The fault of a page as an entry of a sitemap, or else of the list that is audited."""
        if page.declared is not None and (fault := self.bad_targets.get(page.url)):
            dead = Kind.DEAD_IN_SITEMAP if in_sitemap else Kind.DEAD_IN_LIST
            yield replace(fault, kind=dead) if fault.kind is Kind.BROKEN_LINK else fault

    def _follow(self, url: str) -> Fault | None:
        trail = [url]
        while (page := self.pages.get(trail[-1])) and page.reason is Reason.REDIRECT and not page.failing_since:
            if page.target in trail or len(trail) > MAX_HOPS:
                return Fault(Kind.BROKEN_LINK, url, "Redirects in a loop")
            trail.append(page.target)
        way = " → ".join(map(self.site.published, trail[1:]))
        if page and (problem := self._problem(page)):
            return Fault(Kind.BROKEN_LINK, url, f"Redirects to {way}: {problem}" if way else problem)
        return Fault(Kind.REDIRECT_CHAIN, url, f"{len(trail) - 1} redirects: {way}") if len(trail) > 2 else None

    def _canonical(self, url: str) -> str:
        if not self.site.own(url):
            return "is on another site"
        if not (page := self.pages.get(url)):
            return "is blocked by robots.txt" if self.scope.why_not_fetch(url) is Reason.ROBOTS else ""
        if problem := self._problem(page):
            return f"fails: {problem}"
        if page.reason is Reason.REDIRECT:
            return f"redirects to {self.site.published(page.target)}"
        reason = self.scope.why_not_list(page)
        if reason in (Reason.NOINDEX, Reason.GOOGLEBOT, Reason.NOT_HTML):
            return f"is {reason.text}"
        return f"names {self.site.published(page.target)} as its own canonical" if page.target else ""

    def _problem(self, page: Page) -> str:
        if page.reason is Reason.GONE:
            return f"HTTP {page.status}"
        if self.scope.why_no_page(page) is Reason.SOFT_404:
            return f"Says that there is no such page, with HTTP {page.status}"
        if not page.failing_since or page.reason is Reason.TOO_BIG:
            return ""
        # An answer that turns us away, or that we merely doubt, says nothing against the link.
        if page.detail.startswith("HTTP "):
            return page.detail if _SERVER_ERROR(page.detail) else ""
        return page.detail if page.reason is Reason.FAILED else ""


class Previews:
    """How search results would show a page."""

    def __init__(self, survey: Survey) -> None:
        self.survey, self.files = survey, survey.files
        self._not_enabled: list[str] = []  # the pages with something to show that do not set max-image-preview

    def of_the_site(self, site: Site) -> Iterator[Fault]:
        """Once all pages have been seen."""
        if pages := self._not_enabled:
            detail = f"No max-image-preview on {count(len(pages), 'page')}, such as {site.published(pages[0])}"
            yield Fault(Kind.PREVIEW_NOT_ENABLED, site.root, detail)

    def of(self, visit: Visit) -> Iterator[Found]:
        """For a page that Google may index."""
        appearance = visit.appearance
        if appearance.image_preview in ("none", "standard"):
            yield Fault(Kind.PREVIEW_RESTRICTED, visit.url, f"max-image-preview:{appearance.image_preview}"), None
        if not appearance.image_preview and (appearance.previews or self._has_a_picture_to_offer(visit)):
            self._not_enabled.append(visit.url)
        for entity in appearance.entities:
            if not entity.images:
                yield Fault(Kind.ENTITY_NO_IMAGE, visit.url, f"Its {entity.type} names no image"), None
        yield from self._preview(visit)
        yield from self._product(visit)

    def _preview(self, visit: Visit) -> Iterator[Found]:
        previews = visit.appearance.previews
        if not previews:
            if self._has_a_picture_to_offer(visit):
                yield Fault(Kind.PREVIEW_MISSING, visit.url), None
            return
        first = previews[0]
        if self.survey.key(first) in self.survey.logos or _NAMED_LOGO(first):
            yield Fault(Kind.PREVIEW_LOGO, first), self.survey.picture_of(first)
            return
        files = [self.files.get(url) for url in previews]
        if all(file and _is_measured(file) and _is_small_for_a_preview(file) for file in files):
            file = self.files[first]
            yield Fault(Kind.PREVIEW_SMALL, first, _dimensions(file)), self.survey.picture_of(first)

    def _product(self, visit: Visit) -> Iterator[Found]:
        """Its gallery may be larger than what its structured data names, so all of the page's own pictures count."""
        products = [entity for entity in visit.appearance.entities if entity.type == "Product"]
        if len(products) != 1:
            return
        named = (self.survey.by_url.get(url) for url in products[0].images)
        pictures = [*filter(None, named), *self._own_pictures(visit)]
        if not pictures or not all(_is_measured(self.files[each.url]) for each in pictures):
            return
        largest = max(pictures, key=lambda each: _longer_side(self.files[each.url]))
        if _longer_side(file := self.files[largest.url]) < PRODUCT_SIDE:
            yield Fault(Kind.PRODUCT_IMAGE_SMALL, largest.url, f"The largest is {_dimensions(file)}"), largest

    def _has_a_picture_to_offer(self, visit: Visit) -> bool:
        return any(self.files[each.url].width >= _LEAST_OFFERED_WIDTH for each in self._own_pictures(visit))

    def _own_pictures(self, visit: Visit) -> list[SitePicture]:
        pictures = (self.survey.by_url[use.url] for use in visit.uses if not use.junk)
        return [picture for picture in pictures if not self.survey.is_site_wide(picture)]


def _is_measured(file: File) -> bool:
    return bool(file.width) and file.format != "SVG"


def _is_small_for_a_preview(file: File) -> bool:
    return file.width < PREVIEW_WIDTH or file.width * file.height < PREVIEW_PIXELS


def _longer_side(file: File) -> int:
    return max(file.width, file.height)


def _dimensions(file: File) -> str:
    return f"{file.width:,} × {file.height:,} pixels"


class Sitemaps(seeds.Declared):
    """The site's published sitemaps. Notes their images while they seed the crawl, which saves a second download."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, ours_too=True)
        self.exist = False
        self.pages: set[str] = set()
        self._images: dict[str, list[str]] = {}  # by page, as crawled

    async def read_the_rest(self) -> None:
        """They seed no crawl that has a depth or a list of pages. No file is read twice."""
        async for _ in self:
            pass
        if not self.is_whole:
            self.summary.warn("A sitemap failed to load, so no picture is reported as missing from the sitemaps.")

    def _list(self, file: SitemapFile, listed: list[Listed]) -> None:
        super()._list(file, listed)
        site = self.site
        self.exist |= bool(listed) and not Document(file.data).is_feed
        for each in listed:
            if not (page := site.page_named(each.loc) or urls.resolve(site.root, each.loc)):
                continue
            self.pages.add(page)
            if images := [site.crawled(url) for image in each.images if (url := urls.resolve(page, image))]:
                self._images.setdefault(page, []).extend(images)

    def stale(self, decided: Decided, key: Callable[[str], str]) -> Iterator[Fault]:
        """The images that they give a page, and that it has in no size."""
        declared = self._images.get(decided.page.url)
        if not declared:
            return
        is_gone = decided.reason is Reason.GONE
        is_unread = decided.reason or decided.page.failing_since or (decided.facts.shell and not decided.facts.rendered)
        if is_unread and not is_gone:
            return
        present = {each.url for choice in decided.choices for each in choice.picture.sightings}
        if missing := [url for url in declared if url not in present]:
            keys = set(map(key, present))
            detail = "The page is gone" if is_gone else ""
            yield from (Fault(Kind.STALE_IN_SITEMAP, url, detail) for url in missing if key(url) not in keys)

    def mark(self, survey: Survey) -> None:
        """Tell each picture whether they list it, in any size and for any page."""
        if not self.exist:
            return
        keys = {survey.key(url) for images in self._images.values() for url in images}
        for picture in survey.pictures:
            if keys and not keys.isdisjoint(survey.keys(picture)):
                picture.in_sitemap = True
            elif self.is_whole:
                picture.in_sitemap = False
                picture.is_missed = bool(keys) and picture.is_listed

    def faults(self, survey: Survey) -> Iterator[Fault]:
        """Those of the whole site."""
        if not self.is_whole:
            return
        if not self.exist:
            yield Fault(Kind.NO_SITEMAP, self.site.root, "None in robots.txt or at the usual addresses")
        elif not self._images and any(picture.is_listed for picture in survey.pictures):
            yield Fault(Kind.SITEMAP_WITHOUT_IMAGES, self.site.root, "They list pages only")

"""One URL to its Page: from the state if that still holds, else from its response."""

import asyncio
import time
from dataclasses import dataclass

from msgspec.structs import replace

from sitemap_images import records
from sitemap_images.choose.rotation import Swaps
from sitemap_images.engine import answers, freshness, last_good
from sitemap_images.engine.assets import Assets
from sitemap_images.engine.context import Context
from sitemap_images.engine.reading import PageReader
from sitemap_images.engine.render import Renderer
from sitemap_images.model.facts import Outline
from sitemap_images.model.pages import Page
from sitemap_images.model.reasons import Reason
from sitemap_images.read import directives
from sitemap_images.read.document import Unreadable
from sitemap_images.read.page import Reading
from sitemap_images.store import entries, outputs
from sitemap_images.web import fetching
from sitemap_images.web.messages import Blocked, Dropped, FetchError, Request, Response, TooBig

NOTHING = Outline()

# A larger page is asked for again, and few such are in memory at a time.
USUAL_BYTES, _LARGE_AT_ONCE = 4 * 2**20, 2

_ACCEPT = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}

Visited = tuple[Page, Outline]


def page_request(url: str, *, anonymous: bool = False) -> Request:
    return Request(url, _ACCEPT, html_only=True, anonymous=anonymous)


@dataclass(slots=True)
class Visit:
    url: str
    declared: str | None  # its date in the site's sitemap, if it is in there
    stored: Page | None  # as an earlier run left it
    outline: Outline  # of the stored page
    reusable: Page | None = None  # the stored page, if the same bytes would give the same facts today
    is_doubted: bool = False


class Doubtful(FetchError):
    """An answer came that is neither the page nor its removal."""

    def __init__(self, message: str, target: str = "") -> None:
        super().__init__(message)
        self.target = target  # of a redirect, which is followed all the same


class Visitor:
    def __init__(self, context: Context, assets: Assets, renderer: Renderer) -> None:
        self.reader, self.renderer = PageReader(context, assets), renderer
        self.web, self.state = context.web, context.state
        self.last_good = context.last_good
        self.job, self.site, self.summary = context.job, context.site, context.summary
        self._output = outputs.find(self.state.db, self.job.out, self.job.output_name).id
        self.swaps, self.dates = Swaps(), freshness.Dates(self.state)
        self._large = asyncio.Semaphore(_LARGE_AT_ONCE)

    def begin(self, url: str, declared: str | None) -> Visit:
        stored = self.state.known(url) or answers.as_published(self.state, self.site, self._output, url)
        outline = records.outline(stored.record) if stored and stored.record else NOTHING
        self.reader.prepare(outline)
        return Visit(url, declared, stored, outline)

    async def request_for(self, visit: Visit) -> Request | None:
        """The conditional request for a page, or None if the stored page needs none."""
        stored, outline = visit.stored, visit.outline
        if stored and await self._still_holds(stored, outline):
            if self._is_fresh(stored, visit):
                return None
            if stored.record and not (outline.rendered or self.job.fresh or self.job.lists_public_only):
                visit.reusable = stored
        return fetching.if_changed(replace(page_request(visit.url), limit=USUAL_BYTES), visit.reusable)

    def reuse(self, visit: Visit) -> Visited:
        assert visit.stored
        self.summary.unchanged += 1
        return replace(visit.stored, declared=visit.declared), visit.outline

    async def read(self, visit: Visit, response: Response | None) -> Visited:
        """The page that a response gives, or its last facts if it fails. With no response, it is requested."""
        self.renderer.remember(visit.url, visit.outline)
        try:
            page, outline = await self._page_of(visit, response)
        except Doubtful as error:
            visit.is_doubted = True
            page, outline = self._standing_in(visit, error)
            return page, replace(outline, links=[*outline.links, error.target]) if error.target.startswith(
                self.site.root
            ) else outline
        except (FetchError, Unreadable) as error:
            return self._standing_in(visit, error)
        page.declared = visit.declared
        has_changed = outline.picture_marks != visit.outline.picture_marks
        if not self.job.trust_lastmod and self._is_vouched_for(visit):
            self.dates.note(has_changed=has_changed or bool(page.reason))
        if visit.stored and visit.stored.record and page.record and has_changed:
            self.swaps.note(*(records.facts(each.record, links=False).pictures for each in (visit.stored, page)))
        return page, outline

    async def failed(self, visit: Visit, error: FetchError) -> Visited:
        if not isinstance(error, TooBig):
            return self._standing_in(visit, error)
        async with self._large:
            return await self.read(visit, None)

    def _standing_in(self, visit: Visit, error: Exception) -> Visited:
        """The stored page, marked as failing. With none, or in the end, a page that is left out."""
        stored, page = visit.stored, Page(visit.url, declared=visit.declared)
        if isinstance(error, Blocked):
            return replace(page, reason=Reason.EXCLUDED if isinstance(error, Dropped) else Reason.ROBOTS), NOTHING
        since = last_good.failing_since(stored)
        if stored and (stored.record or stored.target) and last_good.stands_in(stored):
            return replace(stored, declared=visit.declared, detail=str(error), failing_since=since), visit.outline
        reason = Reason.TOO_BIG if isinstance(error, TooBig) else Reason.FAILED
        return replace(page, reason=reason, detail=str(error), failing_since=since), NOTHING

    async def _still_holds(self, stored: Page, outline: Outline) -> bool:
        if not stored.record:
            return True
        is_same_way = outline.rendered == self.renderer.wants(stored.url, outline)
        return is_same_way and stored.basis == await self.reader.basis(outline)

    def _is_fresh(self, stored: Page, visit: Visit) -> bool:
        if stored.failing_since:
            return False
        return self.state.is_recent(stored.fetched) or (self.job.trust_lastmod and self._is_vouched_for(visit))

    def _is_vouched_for(self, visit: Visit) -> bool:
        stored = visit.stored
        if not visit.declared or self.job.fresh or not stored or not stored.record or visit.outline.rendered:
            return False
        is_left_out = stored.reason or (stored.noindex and not self.job.ignore_noindex)
        if is_left_out or answers.is_bare(visit.outline):  # it may have been a notice in the page's place
            return False
        return freshness.is_vouched_for(stored, visit.declared, self.state.began)

    async def _page_of(self, visit: Visit, first: Response | None) -> Visited:
        url, reusable = visit.url, visit.reusable
        response = await fetching.fetch_if_changed(
            self._fetch,
            page_request(url),
            reusable,
            lambda unchanged: bool(reusable and reusable.directives == _directives(unchanged)),
            first and await self._fetch(page_request(url), first),
        )
        if not response:
            page, outline = self.reuse(visit)
            return replace(page, fetched=time.time(), failing_since=0, detail=""), outline
        if response.failing:
            raise FetchError(response.problem)
        page = Page(url, response.status, fetched=time.time())
        outline = NOTHING
        if response.status == 200 and response.is_html:
            outline = await self._read(page, response)
        elif target := response.location:
            page.reason, page.target = Reason.REDIRECT, self.site.page(target) or target
        elif response.ok:
            page.reason, page.detail = Reason.NOT_HTML, response.header("Content-Type")
        else:
            page.reason = Reason.DENIED if response.status in (401, 403) else Reason.GONE
        if self._is_protected(visit, page):
            await self._believe(visit, page, outline, response)
        return page, outline

    def _is_protected(self, visit: Visit, page: Page) -> bool:
        """Whether the URL was a page with links or pictures. After long enough, any answer is believed."""
        stored = visit.stored
        if not stored or not stored.record or stored.reason or not self.last_good.doubts(stored):
            return False
        if stored.etag and stored.etag == page.etag:  # the same bytes, read another way
            return False
        return bool(visit.outline.links) or any(each.may_count for each in records.facts(stored.record).pictures)

    async def _believe(self, visit: Visit, page: Page, outline: Outline, response: Response) -> None:
        """Raises Doubtful unless the response is a real page, or clearly removes the one that was there."""
        if page.reason is Reason.REDIRECT:
            if response.status not in answers.MOVED and not await self._has_moved(visit, page.target):
                raise Doubtful(f"it redirects for now to {page.target}", page.target)
        elif not page.record:
            if not response.is_gone:
                raise Doubtful(f"{response.problem} with no web page" if response.ok else response.problem)
        elif not page.reason and answers.has_lost_all(visit.outline, outline, response.body, self.site.root):
            raise Doubtful("it has lost its pictures and links, as an error page would")
        elif not page.reason and not page.noindex and self._keeps_only_the_menu(visit, outline):
            raise Doubtful("it keeps only the site's menu, as an error page would")

    def _keeps_only_the_menu(self, visit: Visit, now: Outline) -> bool:
        if not visit.stored or (now.picture_marks == visit.outline.picture_marks and now.name == visit.outline.name):
            return False
        listed = entries.images(self.state.db, (outputs.DRAFT, self._output), self.site.published(visit.url))
        return answers.keeps_only_the_menu(
            records.facts(visit.stored.record), list(map(self.site.crawled, listed)), now
        )

    async def _has_moved(self, visit: Visit, target: str) -> bool:
        if not self.site.own(target):
            return False
        try:
            response = await fetching.follow(self.web.fetch, page_request(target), self.site.own)
        except FetchError:
            return False
        if response.status != 200 or not response.is_html:
            return False
        _, _, outline = await self.reader.read(response.url, response)
        return answers.has_moved(visit.outline, outline, response.body)

    async def _fetch(self, request: Request, first: Response | None = None) -> Response:
        """Follows a redirect to another spelling of the same page, such as its https twin.

        Not for a sitemap's own URLs, where that is a fault to report.
        """

        def same_page(target: str) -> str | None:
            is_same = self.site.page(target) == request.url and self.job.command != "enrich"
            return self.site.crawled(target) if is_same else None

        response = await fetching.follow(self.web.fetch, request, same_page, first)
        if fetching.is_cut(response):
            raise FetchError("the answer was cut short")
        return response

    async def _read(self, page: Page, response: Response) -> Outline:
        """Fill in the page from its response, and return its outline."""
        reading, page.record, outline = await self.reader.read(page.url, response)
        if outline.challenge:
            raise FetchError("a bot challenge")
        if self.job.lists_public_only and not outline.refresh:
            reading, outline = await self._as_the_public_sees_it(page, reading, outline)
        if not page.reason and self.renderer.wants(page.url, outline):
            outline = await self._render(page, reading, outline, response.proxy)
        page.etag, last_modified = fetching.validators(response)
        # The real page may come back with an older date than the notice that stood in its place.
        page.last_modified = "" if answers.is_bare(outline) else last_modified
        page.basis, page.directives = await self.reader.basis(outline), _directives(response)
        page.digest, page.unavailable_after = outline.digest, outline.unavailable_after
        page.noindex, page.noimageindex = outline.noindex, outline.noimageindex
        if outline.refresh not in ("", page.url):
            page.reason, page.target = page.reason or Reason.REDIRECT, outline.refresh
            return outline
        if outline.not_found:
            page.reason = page.reason or Reason.SOFT_404
        if outline.canonical != page.url:
            page.target = outline.canonical
        return outline

    async def _render(self, page: Page, reading: Reading, served: Outline, proxy: str) -> Outline:
        """Give the page its rendered facts. If that fails, the last facts stand in, else those of the HTML."""
        try:
            page.record = await self.renderer.render(reading, proxy) or page.record
        except Unreadable as error:
            if (stored := self.state.known(page.url)) and stored.record:
                raise
            page.detail, page.failing_since = str(error), time.time()
        if self.job.lists_public_only:
            page.record = records.pack(answers.with_links(records.facts(page.record), served))
        return records.outline(page.record)

    async def _as_the_public_sees_it(self, page: Page, member: Reading, outline: Outline) -> tuple[Reading, Outline]:
        response = await self._fetch(page_request(page.url, anonymous=True))
        if response.failing:
            raise FetchError(response.problem)
        if response.status == 200 and response.is_html:
            public, record, _ = await self.reader.read(page.url, response)
            if facts := answers.public_part(
                records.facts(page.record), member.body, records.facts(record), public.body
            ):
                page.record = records.pack(facts)
                return public, facts
        page.reason = Reason.LOGIN
        return member, outline


def _directives(response: Response) -> str:
    return " ".join([*response.all("X-Robots-Tag"), directives.canonical(response.all("Link"))]).strip()

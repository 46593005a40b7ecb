"""One site's crawl: which pages to request next, and what becomes of their responses."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress

from msgspec.structs import replace

from sitemap_images import records
from sitemap_images.choose.images import Chooser
from sitemap_images.choose.pages import Scope, matches
from sitemap_images.engine import last_good, sitemaps
from sitemap_images.engine.assets import Assets
from sitemap_images.engine.context import Context
from sitemap_images.engine.frontier.queue import SEED, Frontier, Route
from sitemap_images.engine.measuring import Measurer
from sitemap_images.engine.render import Renderer
from sitemap_images.engine.tasks import for_each, window
from sitemap_images.engine.visit import Visit, Visitor, page_request
from sitemap_images.model.errors import Doubted
from sitemap_images.model.facts import Outline
from sitemap_images.model.pages import Page
from sitemap_images.model.reasons import Reason
from sitemap_images.pictures.spellings import Spellings
from sitemap_images.text import count
from sitemap_images.web.messages import FetchError, Request, Response

# Pages in a row, after which the site counts as down and is left in peace.
MAX_FAILURES_IN_A_ROW = 200
MAX_RETRIES = 3

logger = logging.getLogger(__name__)


class Crawl:
    """Take `next_requests`, and give each one's outcome to `received` or `failed`, while it `has_more`."""

    def __init__(self, context: Context, *, follow: bool) -> None:
        """Without `follow`, only the pages that are added to the frontier are visited."""
        self.context, self.follow = context, follow
        self.job, self.site, self.summary = context.job, context.site, context.summary
        self.scope = Scope(self.job, self.site, lambda: context.web.robots.rules[self.site.origin])
        self.frontier = Frontier(self.scope, self.summary)
        self.assets, self.renderer = Assets(context), Renderer(context)
        self.visitor = Visitor(context, self.assets, self.renderer)
        self.measurer = Measurer(context)
        self.start_url = ""
        self.failures: dict[str, str] = {}  # what went wrong, by URL
        self.under_way: dict[str, tuple[Visit, Route]] = {}
        self.idle = asyncio.Event()  # no visit is under way
        self.idle.set()
        self._window = window(self.job.concurrency)
        self._failed: dict[str, Route] = {}
        self._retried: dict[str, Route] = {}  # in the last round
        self._retries: Counter[str] = Counter()
        self._routes: dict[str, Route] = {}  # of pages that may be visited again to be rendered
        self._never_answered: set[str] = set()
        self.harmless: set[str] = set()  # the failures of pages that never had a picture, nor led to one
        self._is_first_run = context.state.run == 1  # which cannot tell dead links from a site that is down
        self._failures_in_a_row = self._carried_over = 0
        self._last_answered = self.site.root

    def start_with(self, page: Page, outline: Outline) -> None:
        self.frontier.seen.setdefault(page.url, None)
        self._record(page, outline, SEED)
        if self.follow and not self.scope.why_not_list(page):
            self._measure_early(page)

    async def next_requests(self) -> list[Request]:
        """As many requests as there is room for. Pages that need none are taken from the state on the way."""
        if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW and not self.context.last_good.believes_all:
            await self._stop_if_down()
        while visits := self._take():
            requests = []
            for visit in visits:
                if request := await self.visitor.request_for(visit):
                    requests.append(request)
                else:
                    page, outline = self.visitor.reuse(visit)
                    self._carried_over += self.context.state.is_carried_over(page.fetched)
                    self._end(visit.url, page, outline)
            if requests:
                return requests
            await asyncio.sleep(0)
        return []

    async def received(self, url: str, response: Response) -> None:
        """Read and store a page, and add its links to the frontier."""
        visit, _ = self.under_way[url]
        self._end(url, *await self.visitor.read(visit, response))

    async def failed(self, url: str, error: FetchError) -> None:
        visit, _ = self.under_way[url]
        self._end(url, *await self.visitor.failed(visit, error))

    async def has_more(self) -> bool:
        """Refill an empty frontier: with pages that are named like images, that feeds name, or that are due again."""
        if await self.frontier.add_files(self._pages_among):
            return True
        if await sitemaps.follow_feeds(self.context, self.frontier) or self._take_back(self._to_retry()):
            return True
        if self._add_unreached():
            return True
        return self._take_back({url: self._routes.get(url, SEED) for url in self.renderer.next_round()})

    def finish(self) -> None:
        self.context.state.commit()
        self.frontier.finish()
        self.renderer.check(self.start_url)
        self.summary.saved_by_lastmod = self.visitor.dates.settle()
        if self.context.web.paces[self.site.origin].is_closed:  # so the fault is the host's, not the links'
            self.summary.never_answered = 0
            self.harmless.clear()
        if self._carried_over:
            self.summary.warn(
                f"The site needed several runs of --max-time, so {count(self._carried_over, 'page')} are as an earlier "
                "run found them. A longer limit, or --trust-lastmod, keeps the sitemap more current."
            )
        for url, problem in sorted(self.failures.items())[:10]:
            self.summary.warn(f"{url} failed: {problem}.")

    def keep_unreached(self) -> None:
        """After `finish`: the listed pages that --max-pages cut off stay as they were, like those that fail."""
        state, kept = self.context.state, 0
        for published in state.listed():
            url = self.site.page(published)
            if not url or state.get(url) or self.scope.why_not_fetch(url, is_vouched_for=True):
                continue
            if (stored := state.known(url)) and last_good.stands_in(stored):
                state.save(replace(stored, failing_since=last_good.failing_since(stored)))
                self.summary.page_reasons.pop(published, None)
                kept += 1
        if kept:
            self.summary.warn(
                f"Not reached, and listed as before for up to {last_good.DAYS} days: {count(kept, 'page')}."
            )

    def _measure_early(self, start: Page) -> None:
        """The start page is chosen first, so what it has measured is known before the rest of the site is."""
        chooser, facts = Chooser(self.job, self.site, Spellings(())), records.facts(start.record)
        chooser.robots |= self.context.web.robots.rules
        chooser.choose(facts.pictures, [], len(facts.pictures))
        for url in chooser.samples.wanted:
            self.measurer.measure_early(url)

    async def _pages_among(self, files: list[str]) -> set[str]:
        """The answer also tells whether a file can be listed, so this costs no further request."""
        pages = set()

        async def ask(url: str) -> None:
            stored = self.context.state.known(url)
            if (stored and stored.record) or (await self.measurer.probe(url)).is_page:
                pages.add(url)

        await for_each([url for url in files if not matches(self.job.exclude_image, url)], ask, self._window)
        return pages

    def _take(self) -> list[Visit]:
        visits = []
        while len(self.under_way) < self._window and (taken := self.frontier.take()):
            url, route = taken
            visits.append(self.visitor.begin(url, self.frontier.seen[url]))
            self.under_way[url] = visits[-1], route
            self.idle.clear()
        return visits

    def _end(self, url: str, page: Page, outline: Outline) -> None:
        _, route = self.under_way.pop(url)
        self._record(page, outline, route)
        if not self.under_way:
            self.idle.set()

    def _record(self, page: Page, outline: Outline, route: Route) -> None:
        logger.debug("Page %s: %s", page.url, page.reason or page.detail or f"{len(outline.links)} links")
        self.context.state.save(page)
        self._count_failure(page, outline, route)
        self.frontier.done(page, outline, route, follow=self.follow)
        self.renderer.note(page.url, outline)
        if self.job.render == "auto":
            self._routes[page.url] = route
        self.summary.crawled += 1
        if (read := self.summary.crawled - self.summary.unchanged) > 1 or self._is_first_run:
            self.context.readers.expect(len(self.frontier) * read // self.summary.crawled)

    def _to_retry(self) -> dict[str, Route]:
        # Where some came back, the trouble is passing, and the rest deserve another chance.
        most = 1 if self._retried.keys() <= self._failed.keys() else MAX_RETRIES
        self._retried = {url: route for url, route in self._failed.items() if self._retries[url] < most}
        self._retries.update(self._retried.keys())
        return self._retried

    def _add_unreached(self) -> bool:
        """Add the listed pages that no link led to, if a page's links may be old or missing.

        Entries move along a list's pages as new ones come, so one that fails can hide a page from the others too.
        """
        if not self.follow or self.job.max_depth is not None or len(self.frontier):
            return False
        failed = filter(None, map(self.context.state.get, self.failures))
        if not self._carried_over and not any(map(last_good.stands_in, failed)):
            return False
        for published in self.context.state.listed():
            if (url := self.site.page(published)) and url not in self.frontier.seen:
                self.frontier.add(url)
        return len(self.frontier) > 0

    def _take_back(self, pages: dict[str, Route]) -> bool:
        self.summary.crawled -= len(pages)
        self._failures_in_a_row = -len(pages)
        self.frontier.again(pages)
        return bool(pages)

    def _count_failure(self, page: Page, outline: Outline, route: Route) -> None:
        self._never_answered.discard(page.url)
        was_harmful = page.url in self.failures and page.url not in self.harmless
        self.harmless.discard(page.url)
        if page.failing_since:
            self.failures[page.url], self._failed[page.url] = page.detail, route
            self._failures_in_a_row += 1
            if not page.record and (page.declared is None or not self._is_first_run):
                self._never_answered.add(page.url)
            if page.url in self._never_answered or (
                page.record and not was_harmful and self._is_harmless(page, outline)
            ):
                self.harmless.add(page.url)
        else:
            self.failures.pop(page.url, None)
            self._failed.pop(page.url, None)
            self._failures_in_a_row = min(0, self._failures_in_a_row)
            if page.record:
                self._last_answered = page.url
        self.summary.failed, self.summary.never_answered = len(self.failures), len(self._never_answered)

    def _is_harmless(self, page: Page, outline: Outline) -> bool:
        led_to = (link for link in outline.links if link not in self.frontier.seen)
        return not any(self.context.state.is_listed(self.site.published(url)) for url in (page.url, *led_to))

    async def _stop_if_down(self) -> None:
        """Raises Doubted, unless the failures are harmless, and a page that did still does."""
        in_a_row, self._failures_in_a_row = self._failures_in_a_row, 0
        summary = self.summary
        if summary.failed * 5 <= summary.crawled:
            return
        may_be_well = not self._is_first_run or summary.failed * 10 < summary.crawled * 9
        if may_be_well and (summary.failed - len(self.harmless)) * 5 <= summary.crawled:
            with suppress(FetchError):
                if (await self.context.web.fetch(page_request(self._last_answered))).ok:
                    return
        url, problem = next(reversed(self.failures.items()))
        raise Doubted(f"{in_a_row} pages in a row failed, such as {url}: {problem}. Run again when the site is well.")


MAX_ASKED = 50
_SECONDS = 10


async def why_unreached(crawl: Crawl, pages: list[str], *, may_ask: bool) -> dict[str, Reason]:
    """Why these published pages go, where more can be said than that nothing links to them."""
    crawled = {page: crawl.site.crawled(page) for page in pages}
    crawled = {page: url for page, url in crawled.items() if url.startswith(crawl.site.root)}
    found = {page: reason for page, url in crawled.items() if (reason := crawl.scope.why_not_fetch(url))}
    found |= {page: Reason.DUPLICATE for page, url in crawled.items() if crawl.site.page(url) != url}  # --ignore-param

    async def ask(page: str) -> None:
        request = Request(crawled[page], limit=1, partial=True, retry=False, timeout=min(crawl.job.timeout, _SECONDS))
        with suppress(FetchError):
            response = await crawl.context.web.fetch(request)
            if response.is_gone:
                found[page] = Reason.GONE
            elif response.location:
                found[page] = Reason.REDIRECT

    if may_ask and Reason.LIMIT not in crawl.context.summary.pages_left_out:
        await for_each([page for page in crawled if page not in found][:MAX_ASKED], ask, window(crawl.job.concurrency))
    return found

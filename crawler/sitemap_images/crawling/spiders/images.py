"""`crawl`: a site to its image sitemap."""

import asyncio
import dataclasses
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from scrapy import Request, signals
from scrapy.http import Response
from twisted.python.failure import Failure

from sitemap_images import urls
from sitemap_images.choose.listing import Listing
from sitemap_images.crawling.messages import from_scrapy_response
from sitemap_images.crawling.pipelines import PageItem, SitemapPipeline
from sitemap_images.crawling.spider import SiteSpider
from sitemap_images.engine import seeds, start
from sitemap_images.engine.choosing import SiteChooser
from sitemap_images.engine.context import open_run
from sitemap_images.engine.crawl import Crawl, why_unreached
from sitemap_images.model.errors import Failed
from sitemap_images.model.pages import Entry
from sitemap_images.model.reasons import Reason
from sitemap_images.publish.folder import Counts
from sitemap_images.publish.guards import Failures
from sitemap_images.publish.publisher import Publisher
from sitemap_images.reports import export
from sitemap_images.sitemap import write
from sitemap_images.store.spool import Spool

_MAX_ITEMS_UNDER_WAY = 100


class ImagesSpider(SiteSpider):
    name = "images"
    command = "crawl"
    _publisher: Publisher | None = None

    async def start(self) -> AsyncIterator[Request | PageItem]:
        """Items come last, as which page lists a picture is known only once the whole site is."""
        async with self.running():
            crawl, page, outline = await start.open_site(self.open())
            if elsewhere := start.canonical_elsewhere(crawl.site, outline):
                raise Failed(elsewhere)
            self.open_publisher(crawl)
            await seeds.seed(crawl, page, seeds.Declared(crawl.context))
            crawl.start_with(page, outline)
            async for request in self.walk(crawl):
                yield request
            if crawl.frontier.is_cut and not self.open_publisher(crawl).has_a_new_limit:
                crawl.keep_unreached()
            async for item in self.items(crawl, merge=True):
                yield item
            await self.publish(crawl)

    async def parse(self, response: Response, **kwargs: Any) -> list[Any]:
        """Outside a crawl, as under `scrapy parse`: the page's item and its links, with nothing stored or written."""
        if self.crawl:
            return await super().parse(response)
        job = dataclasses.replace(self.job, state=None, workers=0)  # type: ignore[arg-type]
        with open_run(job, self.summary, self.web) as run:
            site = job.site_at(urls.origin(response.url + "/") + "/")
            crawl = await start.begin_crawl(run, site, follow=False)
            crawl.start_url = site.page(response.url) or response.url
            page, outline = await crawl.visitor.read(
                crawl.visitor.begin(crawl.start_url, None), from_scrapy_response(response)
            )
            crawl.start_with(page, outline)
            listing = await self._choose(crawl, merge=False)
            items = [PageItem(each.url, each.images, each.lastmod or None) for each in listing.entries()]
        return [*items, *(Request(url) for url in outline.links if not crawl.scope.why_not_fetch(url))]

    def open_publisher(self, crawl: Crawl) -> Publisher:
        """Raises Failed if what is crawled could not be published, so call it early."""
        if not self._publisher:
            if self.job.export:
                export.check(self.job.export)
            self._publisher = Publisher(self.job, crawl.context.state, crawl.site, self.folder, self.summary)
            self.pipeline().open(self._publisher)
        return self._publisher

    async def items(self, crawl: Crawl, *, merge: bool) -> AsyncIterator[PageItem]:
        """Yield an item for each listed page, and end when the pipelines have had them all."""
        publisher, pipeline = self.open_publisher(crawl), self.pipeline()
        self.crawler.signals.connect(self._item_dropped, signals.item_dropped)
        self.crawler.signals.connect(self._item_failed, signals.item_error)
        for entry in (await self._choose(crawl, merge=merge)).all_entries():
            if entry.reason:
                publisher.add(entry)
                continue
            yield pipeline.item_for(entry)
            await self._until_pipelines_hold(_MAX_ITEMS_UNDER_WAY)
        await self._until_pipelines_hold(0)

    async def publish(self, crawl: Crawl) -> None:
        self.begin_writing()
        if self.error:
            raise self.error
        harmful = {url: problem for url, problem in crawl.failures.items() if url not in crawl.harmless}
        failures = Failures(
            len(harmful), self.summary.crawled - len(crawl.harmless), ": ".join(min(harmful.items(), default=()))
        )
        self.pipeline().finish()
        in_robots = self.web.robots.rules[crawl.site.origin].sitemaps
        publisher = self.open_publisher(crawl)
        # Older rules listed links that act, and only a page's markup may show them to be such.
        may_ask = not publisher.history.baseline.is_upgrade
        self.summary.page_reasons.update(await why_unreached(crawl, publisher.unreached(), may_ask=may_ask))
        await publisher.publish(self, failures, in_robots, believes_all=crawl.context.last_good.believes_all)
        self.result = self.summary

    def export(self, path: Path, pages: Iterable[Entry]) -> None:
        export.write(path, pages, self.summary)

    async def verify(self) -> None:
        """Called once the files are in place."""

    def pipeline(self) -> SitemapPipeline:
        if not (pipeline := self.crawler.get_item_pipeline(SitemapPipeline)):
            raise Failed("The setting ITEM_PIPELINES turns off SitemapPipeline, which writes the sitemap.")
        return pipeline

    def base_url(self) -> str:
        return self.job.sitemap_url or self.summary.site

    def write(self, listed: Spool, folder: Path) -> tuple[list[str], Counts]:
        entries = (replace(entry, alternates=self.listing.alternates_of(entry.url)) for entry in listed.by_url())
        names = write.write(
            entries, folder, self.base_url(), compress=self.job.gzip, hreflang=self.job.all_pages, name=self.job.name
        )
        return names, Counts(self.summary.pages, self.summary.images)

    async def _choose(self, crawl: Crawl, *, merge: bool) -> Listing:
        self.listing = await SiteChooser(crawl, merge=merge, hidden_too=False).listing()
        return self.listing

    async def _until_pipelines_hold(self, most: int) -> None:
        slot = self.crawler.engine.scraper.slot
        while slot and slot.itemproc_size > most:
            await asyncio.sleep(0.001)

    def _item_dropped(self, item: object) -> None:
        if isinstance(item, PageItem):
            self.summary.leave_out_page(Reason.EXCLUDED, item.url)

    def _item_failed(self, failure: Failure) -> None:
        """A pipeline that crashes must not cost a page its entry."""
        assert failure.value
        self.fail(failure.value)

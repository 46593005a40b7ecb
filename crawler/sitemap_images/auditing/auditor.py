"""The steps of an audit after its crawl: check the images, measure savings, conclude."""

from collections.abc import Awaitable, Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

from sitemap_images import urls
from sitemap_images.auditing import conclusion, pixels, uses
from sitemap_images.auditing.collector import Collector
from sitemap_images.auditing.decoder import Decoder
from sitemap_images.auditing.inspector import MAX_AT_ONCE, Inspector
from sitemap_images.auditing.kinds import Kind
from sitemap_images.auditing.model import Fault
from sitemap_images.auditing.pages import PageChecks
from sitemap_images.auditing.savings import Originals, Reencoder, Saving
from sitemap_images.auditing.sitemaps import Sitemaps
from sitemap_images.engine.choosing import SiteChooser
from sitemap_images.engine.context import Context
from sitemap_images.engine.crawl import Crawl
from sitemap_images.engine.measuring import Measurer
from sitemap_images.engine.tasks import for_each, window
from sitemap_images.model.facts import Probe
from sitemap_images.pictures import sizes
from sitemap_images.read.document import Unreadable
from sitemap_images.web.robots import GOOGLEBOT_IMAGE

T = TypeVar("T")

_IMAGES_A_COMMIT = 500  # or a second's worth
_MAX_KEYS = 50_000
_PAGES_A_DECODING = 4  # in the time that they take, by which workers are started


class _Measurer(Measurer):
    """Does not confirm again that a URL is an image while the last audit's copy is fresh."""

    def __init__(self, context: Context, inspector: Inspector) -> None:
        super().__init__(context)
        self.inspector = inspector

    async def probe(self, url: str) -> Probe:
        return await (self.measure(url) if self.inspector.is_fresh(url) else super().probe(url))


class Auditor:
    def __init__(self, crawl: Crawl, sitemaps: Sitemaps, scratch: Path) -> None:
        """`scratch` is a folder for the files that wait to be re-encoded."""
        self.crawl, self.context = crawl, crawl.context
        job, state = self.context.job, self.context.state
        self.chooser = SiteChooser(crawl, merge=True, hidden_too=True)
        self.originals = Originals(scratch)
        self.savings: dict[str, Saving] = {}
        self._decoded = 0
        decoder = Decoder(self._run, job.thumbnails)
        self.inspector = Inspector(job, state, decoder, self.originals, self.context.web.follow, self._google_may_fetch)
        self.chooser.measurer = _Measurer(self.context, self.inspector)
        duplicates = self.chooser.duplicates
        self.collector = Collector(
            finder=uses.Finder(crawl.site, crawl.renderer.layouts),
            inspector=self.inspector,
            sitemaps=sitemaps,
            pages=PageChecks(state, crawl.scope, duplicates.faulty_canonical if duplicates else ""),
            key=lru_cache(_MAX_KEYS)(self._key),
            for_each=self._for_each,
            summary=self.context.summary,
        )

    async def check_images(self) -> None:
        self.context.state.commit_every = _IMAGES_A_COMMIT
        async for batch in self.chooser.batches():
            await self.collector.add(batch)
        for url in self.crawl.frontier.trap_examples().values():
            self.collector.loose_faults.append(
                (Fault(Kind.TRAP, url, "The crawl stopped following the chain here"), "")
            )

    async def measure_savings(self) -> None:
        if seconds := self.context.job.reencode_seconds:
            reencoder = Reencoder(self.context.state, self.originals, self.inspector.download, self._reencoded_size)
            self.savings = await reencoder.savings(self.collector.files, self.collector.survey.shown_widths, seconds)

    def conclude(self) -> conclusion.Outcome:
        if not self.context.job.cluster:
            self.context.readers.close()  # the workers are done, and what follows needs their memory
        return conclusion.conclude(self.context.job, self.context.state, self.collector, self.savings)

    def _key(self, url: str) -> str:
        return unquote(sizes.key(self.context.site.own(url) or url))

    async def _google_may_fetch(self, url: str) -> bool:
        site = self.context.site
        if not site.admits(url):  # not even its robots.txt may be asked for
            return True
        robots, origin = self.context.web.robots, urls.origin(url)
        rules = robots.rules.get(origin) or await robots.get(origin)
        return rules.allows(site.ruled(url), GOOGLEBOT_IMAGE)

    async def _run(self, function: Callable[..., T], *args: Any) -> T:
        self._decoded += 1
        self.context.readers.expect(self._decoded * _PAGES_A_DECODING)
        return await self.context.readers.run(function, *args)

    async def _reencoded_size(self, body: bytes, width: int) -> int:
        try:
            return await self.context.readers.run(pixels.reencoded_size, body, width)
        except Unreadable:
            return 0

    async def _for_each(self, images: list[str], work: Callable[[str], Awaitable[None]]) -> None:
        await for_each(images, work, min(window(self.context.job.concurrency), MAX_AT_ONCE))

"""The steps of an audit after its crawl: check the images, measure savings, conclude."""

from collections.abc import Awaitable, Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

from sitemap_images import urls
from sitemap_images.auditing.checks.changes import Changes, Checked
from sitemap_images.auditing.checks.inventory import Inventory
from sitemap_images.auditing.checks.pages import PageChecks, Sitemaps
from sitemap_images.auditing.collect.downloads import MAX_AT_ONCE, Decoder, Inspector
from sitemap_images.auditing.collect.files import reencoded_size
from sitemap_images.auditing.collect.savings import Originals, Reencoder, Saving
from sitemap_images.auditing.collect.uses import Collector, Finder
from sitemap_images.auditing.findings import Kind, ignored_kinds, worst_first
from sitemap_images.auditing.model import Fault
from sitemap_images.auditing.report.summary import Outcome, totals
from sitemap_images.auditing.report.tasks import Planner
from sitemap_images.engine.choosing import SiteChooser
from sitemap_images.engine.context import Context
from sitemap_images.engine.crawl import Crawl
from sitemap_images.engine.measuring import Measurer
from sitemap_images.engine.tasks import for_each, window
from sitemap_images.model.facts import Probe
from sitemap_images.options.job import Job
from sitemap_images.read.document import Unreadable
from sitemap_images.store.state import State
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
            finder=Finder(crawl.site, crawl.renderer.layouts),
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

    def conclude(self) -> Outcome:
        if not self.context.job.cluster:
            self.context.readers.close()  # the workers are done, and what follows needs their memory
        return conclude(self.context.job, self.context.state, self.collector, self.savings)

    def _key(self, url: str) -> str:
        return unquote(self.chooser.key(self.context.site.own(url) or url))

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
            return await self.context.readers.run(reencoded_size, body, width)
        except Unreadable:
            return 0

    async def _for_each(self, images: list[str], work: Callable[[str], Awaitable[None]]) -> None:
        await for_each(images, work, min(window(self.context.job.concurrency), MAX_AT_ONCE))


def conclude(job: Job, state: State, collector: Collector, savings: Mapping[str, Saving]) -> Outcome:
    survey, published = collector.survey, collector.site.published
    survey.settle()
    collector.sitemaps.mark(survey)
    ignored = ignored_kinds(job.ignore)
    inventory = Inventory(survey, collector.checks, savings, ignored)
    for visit in collector.visits():
        inventory.add(visit)
    found = inventory.found
    for fault, page in collector.loose_faults:
        found.note(fault, page and published(page))
    for fault in collector.sitemaps.faults(survey):
        found.note(fault)
    inventory.close()

    changes = Changes(state, job)
    checked = Checked(collector, inventory, is_upgrade=changes.is_upgrade)
    changes.compare({kind: found.by_kind[kind].values() for kind in Kind}, checked.includes, checked.picture)
    for kind in ignored:  # only now, so that the next audit still knows them
        found.by_kind[kind].clear()
        changes.fixed[kind].clear()
    found.sort()

    audit = totals(job, collector.summary, inventory, changes)
    audit.ignored = worst_first(ignored)
    audit.not_compared = [kind for kind in changes.not_compared if kind not in ignored]
    audit.still_fresh = collector.inspector.still_fresh
    audit.tasks = Planner(inventory).plan()
    return Outcome(audit, inventory, changes)

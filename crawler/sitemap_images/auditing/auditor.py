"""The steps of an audit after its crawl: download the images, judge them, measure savings, conclude."""

from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from sitemap_images.auditing.checks.changes import Changes
from sitemap_images.auditing.checks.images import Checks
from sitemap_images.auditing.checks.inventory import Inventory
from sitemap_images.auditing.checks.pages import PageChecks, Sitemaps
from sitemap_images.auditing.collect import page_list
from sitemap_images.auditing.collect.downloads import measure_savings
from sitemap_images.auditing.collect.pictures import Survey
from sitemap_images.auditing.collect.uses import Collector
from sitemap_images.auditing.findings import Kind, ignored_kinds, worst_first
from sitemap_images.auditing.model import Fault
from sitemap_images.auditing.report.summary import Outcome, totals
from sitemap_images.auditing.report.tasks import Planner
from sitemap_images.engine.choosing import SiteChooser
from sitemap_images.engine.crawl import Crawl
from sitemap_images.model.pages import Decided
from sitemap_images.pictures import sizes
from sitemap_images.publish.search_console import SearchConsoleError, image_traffic

_IMAGES_A_COMMIT = 500  # or a second's worth
_MAX_KEYS = 50_000
_OF_SITEMAPS = (
    Kind.DEAD_IN_SITEMAP,
    Kind.NOT_IN_SITEMAP,
    Kind.STALE_IN_SITEMAP,
    Kind.NO_SITEMAP,
    Kind.SITEMAP_WITHOUT_IMAGES,
)
_OF_LINKS = (Kind.BROKEN_LINK, Kind.TRAP)


class Auditor:
    def __init__(self, crawl: Crawl, sitemaps: Sitemaps) -> None:
        self.crawl, self.context, self.sitemaps = crawl, crawl.context, sitemaps
        self.chooser = SiteChooser(crawl, merge=True, hidden_too=True)
        self.survey = Survey(lru_cache(_MAX_KEYS)(self._key))
        self.checks = Checks(self.context.job, crawl.site, self.survey)
        self.collector = Collector(crawl, self.survey, self.checks.is_faulty_at_first_sight)
        duplicates = self.chooser.duplicates
        self.page_checks = PageChecks(
            self.context.state, crawl.scope, duplicates.faulty_canonical if duplicates else ""
        )
        self._loose_faults: list[tuple[Fault, str]] = []  # each with its page, which is gone, or with none

    async def check_images(self) -> Inventory:
        self.context.state.commit_every = _IMAGES_A_COMMIT
        async for batch in self.chooser.batches():
            await self.collector.add(self._with_faults(batch))
        await self.survey.settle(self.collector.downloader.show_the_same)
        self.sitemaps.mark(self.survey)
        inventory = Inventory(self.survey, self.checks, ignored_kinds(self.context.job.ignore))
        for visit in self.collector.visits():
            inventory.add(visit)
        for fault, page in self._loose_faults:
            inventory.found.note(fault, page)
        for fault in self.sitemaps.faults(self.survey):
            inventory.found.note(fault)
        for url in self.crawl.frontier.trap_examples().values():
            inventory.found.note(Fault(Kind.TRAP, url, "The crawl stopped following the chain here"))
        inventory.close()
        return inventory

    async def measure_savings(self, inventory: Inventory) -> None:
        if self.context.job.reencode_seconds:
            shown = {url: (self.survey.files[url], self.survey.shown_widths[url]) for url in inventory.too_heavy()}
            inventory.add_savings(await measure_savings(self.context, self.collector.downloader, shown))

    async def add_traffic(self, inventory: Inventory) -> None:
        job, site = self.context.job, self.context.site
        try:
            traffic = await image_traffic(job, site.published(site.root)) if job.search_console else {}
        except SearchConsoleError as error:
            self.context.summary.warn(f"The audit has no figures from Search Console. {error}")
            return
        for url in traffic.keys() & inventory.pages.keys():
            inventory.pages[url].impressions, inventory.pages[url].clicks = traffic[url]

    def conclude(self, inventory: Inventory) -> Outcome:
        if not self.context.job.cluster:
            self.context.readers.close()  # the workers are done, and what follows needs their memory
        skipped, ignored = self._skipped(), inventory.ignored
        changes = Changes(self.context, self.collector, inventory, skipped)
        for kind in ignored:  # only now, so that the next audit still knows them
            inventory.found.by_kind[kind].clear()
            changes.fixed[kind].clear()
        inventory.found.sort()
        audit = totals(self.context.job, self.context.summary, inventory, changes)
        audit.ignored = worst_first(ignored)
        audit.skipped = {kind: reason for kind, reason in skipped.items() if kind not in ignored}
        audit.not_compared = [kind for kind in changes.not_compared if kind not in ignored]
        audit.tasks = Planner(inventory).plan()
        return Outcome(audit, inventory, changes)

    def _with_faults(self, batch: list[Decided]) -> Iterator[tuple[Decided, list[Fault]]]:
        """The pages that answered, each with the faults of its links, its canonical and its entry in a sitemap."""
        for decided in batch:
            page, published = decided.page, self.crawl.site.published(decided.page.url)
            if decided.reason:
                self.context.summary.leave_out_page(decided.reason, published)
            as_entry = self.page_checks.as_entry(page, in_sitemap=page.url in self.sitemaps.pages)
            self._loose_faults += [(fault, "") for fault in as_entry]
            faults = [*self.page_checks.of(decided), *self.sitemaps.stale(decided, self.survey.key)]
            if self.crawl.scope.why_no_page(page):
                self._loose_faults += [(fault, published) for fault in faults]
            else:
                yield decided, faults

    def _skipped(self) -> dict[Kind, str]:
        skipped = {}
        if not self.collector.finder.has_measured:
            skipped[Kind.LAZY_HERO] = "it needs a browser (--render auto)"
            skipped[Kind.OVERSIZED] = "sizes that CSS sets need a browser (--render auto)"
        if not self.sitemaps.is_whole:
            skipped |= dict.fromkeys(_OF_SITEMAPS, "a sitemap failed to load")
        if page_list.is_one(self.context.job):
            skipped |= dict.fromkeys(_OF_LINKS, "an audit of a list follows no links")
        return skipped

    def _key(self, url: str) -> str:
        return unquote(sizes.key(self.context.site.own(url) or url))

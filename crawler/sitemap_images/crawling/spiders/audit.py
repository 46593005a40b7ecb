"""`audit`: a site, or a list of its pages, to a report on its images."""

from collections.abc import AsyncIterator
from itertools import islice

from scrapy import Request

from sitemap_images.auditing.auditor import Auditor
from sitemap_images.auditing.checks.pages import Sitemaps
from sitemap_images.auditing.collect import page_list
from sitemap_images.auditing.findings import failing
from sitemap_images.auditing.model import Result
from sitemap_images.auditing.report import page as report
from sitemap_images.auditing.report import summary
from sitemap_images.auditing.report.summary import Outcome, describe
from sitemap_images.crawling.spider import SiteSpider
from sitemap_images.engine import seeds, start
from sitemap_images.engine.context import Run
from sitemap_images.engine.crawl import Crawl
from sitemap_images.publish.folder import writing

_REPORT = "report.html"
_FAILURES_SHOWN = 5  # of each kind


class AuditSpider(SiteSpider):
    name = command = "audit"

    async def start(self) -> AsyncIterator[Request]:
        async with self.running():
            report.check_options(self.job)
            crawl, sitemaps = await self._begin(self.open())
            async for request in self.walk(crawl):
                yield request
            auditor = Auditor(crawl, sitemaps)
            self.doing = "Checking images"
            inventory = await auditor.check_images()
            self.doing = "Measuring savings"
            await auditor.measure_savings(inventory)
            await auditor.add_traffic(inventory)
            self.begin_writing()
            self.result = self._write(auditor.conclude(inventory))
            self.told = describe(self.result)
            crawl.context.state.finish(prune=True)

    async def _begin(self, run: Run) -> tuple[Crawl, Sitemaps]:
        if page_list.is_one(self.job):
            crawl = await page_list.begin_crawl(run)
            sitemaps = Sitemaps(crawl.context)
        else:
            crawl, page, outline = await start.open_site(run)
            if elsewhere := start.canonical_elsewhere(crawl.site, outline):
                self.summary.warn(elsewhere)
            sitemaps = Sitemaps(crawl.context)
            await seeds.seed(crawl, page, sitemaps)
            crawl.start_with(page, outline)
        await sitemaps.read_the_rest()
        return crawl, sitemaps

    def _write(self, outcome: Outcome) -> Result:
        job, staging = self.job, self.folder.staging
        with writing(job.out):
            for name, write in summary.WRITERS.items():
                write(staging / name, outcome)
            report.write(staging / _REPORT, outcome, job)
            self.folder.publish([*summary.WRITERS, _REPORT])
        outcome.changes.remember(outcome.audit.date)
        failed_on = [tally.kind for tally in outcome.audit.found if tally.kind in failing(job.fail_on)]
        failures = [each for kind in failed_on for each in islice(outcome.inventory.found.of(kind), _FAILURES_SHOWN)]
        return Result(outcome.audit, job.out, job.out / _REPORT, failed_on, failures)

"""What all our spiders share: a job, the requests for a crawl's pages, and how a run ends."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, ClassVar, Self, cast

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from twisted.python.failure import Failure

from sitemap_images.crawling.messages import as_fetch_error, from_scrapy_response, to_scrapy_request
from sitemap_images.crawling.web import ScrapyWeb
from sitemap_images.engine.context import Run, open_run
from sitemap_images.engine.crawl import Crawl
from sitemap_images.engine.start import RobotsMemory
from sitemap_images.model.errors import Failed, Stopped, UsageError
from sitemap_images.model.summary import Summary
from sitemap_images.options.job import Job, options_of, parse_options, variable
from sitemap_images.publish import folder, runs
from sitemap_images.reports.summary import Progress, describe, in_the_log, line
from sitemap_images.store.state import State
from sitemap_images.web.messages import Dropped

_WATCH_SECONDS = 0.25


class SiteSpider(Spider):
    """A command is a subclass, whose `start` works inside `running`.

    It has no properties, as Scrapy's feed exports read every attribute before the crawl starts.
    """

    command: ClassVar[str]
    job: Job
    web: ScrapyWeb
    progress: Progress | None

    def __init__(self) -> None:
        super().__init__()
        self.summary = Summary()
        self.doing = "Starting"
        self.crawl: Crawl | None = None
        self.result: Any = None
        self.told = ""  # the result in words, where it is not the summary
        self.error: BaseException | None = None
        self.resources = AsyncExitStack()
        self._start_task: asyncio.Task[Any] | None = None
        self._callbacks: set[asyncio.Timeout] = set()
        self._closing: asyncio.Task[None] | None = None
        self._deadline: asyncio.TimerHandle | None = None

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        """Without its components, a spider of ours would obey no robots.txt."""
        super().update_settings(settings)
        settings.setdefault_in_component_priority_dict("ADDONS", load_object("sitemap_images.Addon"), 0)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *ready: Any, **arguments: Any) -> Self:
        """Takes a Job and its Progress, or the strings of `scrapy crawl -a`."""
        spider = super().from_crawler(crawler)
        job, spider.progress = ready or (None, in_the_log)
        try:
            spider.job = job or job_from(cls.command, arguments, crawler.settings)
            spider.web = ScrapyWeb(crawler, spider.job)
        except UsageError as error:
            spider.job, spider.error = Job(cls.command, ""), error
            spider.web = ScrapyWeb(crawler, spider.job)
        if not job:
            crawler.signals.connect(spider._log_end, signals.engine_stopped)
        return spider

    @classmethod
    def of(cls, crawler: Crawler) -> "SiteSpider":
        return cast(SiteSpider, crawler.spider)

    async def parse(self, response: Response, **kwargs: Any) -> list[Any]:
        """Turn a page into stored facts and links, and request the links that the frontier puts next."""
        assert self.crawl
        async with self._callback():
            await self.crawl.received(response.meta["page"], from_scrapy_response(response))
            return await self._next_requests(self.crawl)
        return []

    async def failed(self, failure: Failure) -> list[Request]:
        """A page that gave no response keeps its last facts."""
        assert self.crawl
        assert failure.value
        async with self._callback():
            if self.crawler.engine.running:
                if not (error := as_fetch_error(failure.value)):
                    raise failure.value
                await self.crawl.failed(failure.request.meta["page"], error)  # type: ignore[attr-defined]
                return await self._next_requests(self.crawl)
        return []

    async def walk(self, crawl: Crawl) -> AsyncIterator[Request]:
        """The first requests of each round; `parse` keeps a round going. Ends when every page is done."""
        self.crawl, self.doing = crawl, "Crawling"
        while True:
            if requests := await self._next_requests(crawl):
                for request in requests:
                    yield request
            elif crawl.under_way:
                await self._until_idle(crawl)
            elif not await crawl.has_more():
                break
        crawl.finish()
        self.doing = "Choosing"

    def running(self) -> AsyncExitStack:
        """An error in the block ends the crawl. No generator, as the loop's end may close one before `start`."""
        self._start_task = asyncio.current_task()
        block = AsyncExitStack()
        block.push(self._end_start)
        return block

    def _end_start(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, asyncio.CancelledError):  # Scrapy is closing the spider
            self.web.close()
        elif isinstance(error, Exception):
            self.fail(error)
        return isinstance(error, Exception)

    def open(self) -> Run:
        """Take the state and the output folder, and start the clocks."""
        job, began = self.job, time.monotonic()
        if self.error or not job.site:
            raise self.error or UsageError("Name a site: -a site=URL")
        self.summary.site = job.public_url or job.site
        self.resources.callback(lambda: setattr(self.summary, "seconds", round(time.monotonic() - began, 2)))
        run = self.resources.enter_context(open_run(job, self.summary, self.web))
        self.web.robots.interpret = RobotsMemory(run).interpret
        if job.out:
            self.folder = self.resources.enter_context(folder.held(job.out, job.name, dry_run=job.dry_run))
        if self.progress:
            self.resources.callback(asyncio.create_task(self._report(self.progress)).cancel)
        if job.max_time:
            run.state.carry_over(job.max_time)
            self._deadline = asyncio.get_running_loop().call_later(job.max_time, self._run_out, run.state, job.max_time)
        return run

    def begin_writing(self) -> None:
        """--max-time does not cut this short."""
        self.doing = "Writing"
        if self._deadline:
            self._deadline.cancel()

    def fail(self, error: BaseException) -> None:
        """End the crawl at once, and publish nothing."""
        if self._closing:
            return
        self.error = error
        self.web.close()
        for callback in self._callbacks:
            callback.reschedule(0)
        closing = self.crawler.engine.close_spider_async(reason="failed", mode="fast", error=True)
        self._closing = asyncio.create_task(closing)

    async def closed(self, reason: str) -> None:
        self.begin_writing()
        self.web.robots.close()
        if self._start_task:
            await asyncio.wait([self._start_task])
            if self.result is None and not self.error:
                self.error = Stopped(f"The run was stopped ({reason}). Run it again to resume.")
        try:
            async with self.resources:  # the state explains its own errors
                if self.error:
                    raise self.error
        except Exception as error:
            self.error = runs.outcome(error, self.job, self.summary) if isinstance(error, Failed) else error
        if self._start_task:
            await runs.ping(self.job, self.summary, failed=self.error is not None)

    @asynccontextmanager
    async def _callback(self) -> AsyncIterator[None]:
        """An error in the block ends the crawl, and the crawl's failure ends the block."""
        try:
            async with asyncio.timeout(0 if self._closing else None) as callback:
                self._callbacks.add(callback)
                try:
                    yield
                finally:
                    self._callbacks.discard(callback)
        except Exception as error:
            self.fail(error)

    async def _next_requests(self, crawl: Crawl) -> list[Request]:
        if not self.crawler.engine.running:
            return []
        return [
            to_scrapy_request(each, self.job.timeout, self.parse, self.failed) for each in await crawl.next_requests()
        ]

    async def _until_idle(self, crawl: Crawl) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(crawl.idle.wait(), _WATCH_SECONDS)
        engine = self.crawler.engine
        assert engine.scheduler is not None
        assert engine.scraper.slot
        if engine.scraper.slot.is_idle() and not (engine.downloader.active or engine.scheduler.has_pending_requests()):
            # A request that a spider middleware or a signal handler filtered out gets no callback and no errback.
            for url in list(crawl.under_way):
                await crawl.failed(url, Dropped("a middleware dropped the request"))

    def _run_out(self, state: State, max_time: float) -> None:
        state.ran_out(max_time)
        self.fail(Failed(f"--max-time ran out after {self.summary.crawled:,} pages. Run again to resume."))

    async def _report(self, progress: Progress) -> None:
        while True:
            await asyncio.sleep(progress.seconds)
            progress.show(line(self.doing, self.summary, len(self.crawl.frontier) if self.crawl else 0))

    def _log_end(self) -> None:
        stats = self.crawler.stats
        if isinstance(self.error, Stopped) and stats.get_value("finish_reason", "").startswith("closespider"):
            self.logger.warning("%s", self.error)  # the user's own limit is no failure
        elif self.error:
            self.logger.error("%s", self.error, exc_info=None if isinstance(self.error, Failed) else self.error)
            stats.set_value("finish_reason_error", True)
        elif self.result is not None:
            self.logger.info("%s", self.told or describe(self.summary, in_full=self.command == "enrich"))


_DEFAULTS = {"USER_AGENT": "user_agent", "DOWNLOAD_TIMEOUT": "timeout", "CONCURRENT_REQUESTS_PER_DOMAIN": "concurrency"}


def job_from(command: str, arguments: dict[str, object], settings: BaseSettings) -> Job:
    """Raises UsageError. With no `site`, as under `scrapy fetch`, the job has only its options."""
    given = {name: settings.get(variable(name)) for name in options_of(command)} | arguments
    given.pop("_job", None)  # Scrapyd's own
    site = given.pop("site", None)
    defaults = {name: settings[key] for key, name in _DEFAULTS.items() if settings.getpriority(key) and settings[key]}
    if settings.getpriority("DOWNLOAD_DELAY") and (delay := settings.getfloat("DOWNLOAD_DELAY")) > 0:
        defaults["rate"] = f"{1 / delay:f}"
    if site is None:
        return Job(command, "", **parse_options(command, given, defaults))
    return Job.of(command, site, given, defaults)

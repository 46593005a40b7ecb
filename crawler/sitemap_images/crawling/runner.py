"""Runs a job's spider to its end, in an event loop of its own, so that it can be done again in one process."""

import asyncio
import logging
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import Any

from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.utils.misc import load_object
from scrapy.utils.spider import iter_spider_classes

from sitemap_images.crawling import lean, settings
from sitemap_images.crawling.spider import SiteSpider
from sitemap_images.model.errors import Stopped
from sitemap_images.options.job import Job
from sitemap_images.reports.summary import Progress
from sitemap_images.text import printable


def run(job: Job, progress: Progress | None = None, *, handle_signals: bool = False) -> Any:
    """The spider's result. Raises Failed."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # as in a notebook
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(run, job, progress).result()
    new_loop = load_object(settings.ASYNCIO_EVENT_LOOP) if settings.ASYNCIO_EVENT_LOOP else asyncio.new_event_loop
    with _verbose() if job.verbose else nullcontext(), asyncio.Runner(loop_factory=new_loop) as runner:
        spider = runner.run(_crawl(job, progress, handle_signals))
    if spider.error:
        raise spider.error
    return spider.result


async def _crawl(job: Job, progress: Progress | None, handle_signals: bool) -> SiteSpider:
    module = import_module(f"sitemap_images.crawling.spiders.{'images' if job.command == 'crawl' else job.command}")
    ours = Settings(lean.SETTINGS)
    ours.setmodule(settings, "project")
    crawler = Crawler(next(iter(iter_spider_classes(module))), ours)
    if handle_signals and sys.platform != "win32":
        stopped = Stopped("The run was stopped. Run it again to resume.")
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, lambda: SiteSpider.of(crawler).fail(stopped))
    await crawler.crawl_async(job, progress)
    return SiteSpider.of(crawler)


@contextmanager
def _verbose() -> Iterator[None]:
    logger, handler = logging.getLogger("sitemap_images"), logging.StreamHandler()
    handler.setFormatter(_PrintableFormatter("%(asctime)s.%(msecs)03d %(message)s", "%H:%M:%S"))
    level = logger.level
    logger.setLevel(logging.DEBUG)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


class _PrintableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(printable, super().format(record).split("\n")))

"""The add-on: gives our spiders their components, and leaves a project's other spiders alone."""

import logging
import os
from collections import deque
from typing import Self

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from sitemap_images.crawling.messages import DOWNLOAD_SLOT
from sitemap_images.crawling.spider import SiteSpider
from sitemap_images.options.job import Job
from sitemap_images.web.messages import REMOVED

logger = logging.getLogger(__name__)

_OURS = "sitemap_images.crawling."
_HANDLER = _OURS + "download.GuardedDownloadHandler"
_COMPONENTS = {
    "DOWNLOADER_MIDDLEWARES": {
        _OURS + "download.RobotsMiddleware": 100,
        _OURS + "download.RetryMiddleware": 550,
        _OURS + "download.GuardMiddleware": 880,
        _OURS + "download.CredentialsMiddleware": 890,  # just before the HTTP cache
        _OURS + "download.PaceMiddleware": 10_000,  # last, so that a turn begins and ends with a download
    },
    "ITEM_PIPELINES": {_OURS + "pipelines.SitemapPipeline": 900},
}
# Scrapy's own differ from the standards, or would judge a request by the response that happened to make room for it.
_REPLACED = {
    "DOWNLOADER_MIDDLEWARES_BASE": (
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware",
        "scrapy.downloadermiddlewares.retry.RetryMiddleware",
    ),
    "SPIDER_MIDDLEWARES_BASE": ("scrapy.spidermiddlewares.depth.DepthMiddleware",),
}
_DEFAULTS = {
    "SCHEDULER": _OURS + "addon.FifoScheduler",
    "REQUEST_FINGERPRINTER_CLASS": _OURS + "messages.Fingerprinter",
    "HTTPCACHE_IGNORE_HTTP_CODES": [304, *(status for status in range(400, 600) if status not in REMOVED)],
    "IMAGES_RESULT_FIELD": "downloaded",  # Scrapy's ImagesPipeline would overwrite an item's `images`
    "DEFAULT_REQUEST_HEADERS": {},
    "REFERRER_POLICY": "no-referrer",
    "COOKIES_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    # Each host's pace and the crawl's window set the real limits.
    "CONCURRENT_REQUESTS": 0,
    "RESPONSE_MAX_ACTIVE_SIZE": 0,
    "CONCURRENT_ITEMS": 1,
}


class Addon:
    """`ADDONS = {"sitemap_images.Addon": 0}`. A project's own settings and components come on top of ours."""

    def __init__(self, job: Job | None) -> None:
        self.job = job

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not issubclass(crawler.spidercls, SiteSpider):
            return cls(None)
        crawler.spider = crawler.spider or crawler.spidercls.from_crawler(crawler)  # `scrapy shell` has none yet
        return cls(SiteSpider.of(crawler).job)

    def update_settings(self, settings: BaseSettings) -> None:
        if not self.job:
            return
        settings.setdict(_DEFAULTS, "addon")
        settings.set("DOWNLOAD_VERIFY_CERTIFICATES", not self.job.insecure, "addon")
        settings.set("USER_AGENT", self.job.user_agent, "cmdline")  # the setting gave the option its default
        if settings.getbool("COOKIES_ENABLED"):  # else Scrapy's cookies would have a suffix list downloaded
            os.environ.setdefault("TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS", "")
        if self.job.verbose:
            settings.set("LOG_LEVEL", "DEBUG", "spider")
        slot = {DOWNLOAD_SLOT: {"concurrency": 10_000, "delay": 0}}
        settings.set("DOWNLOAD_SLOTS", slot | settings.getdict("DOWNLOAD_SLOTS"), "cmdline")
        for name, components in _COMPONENTS.items():
            for path, priority in components.items():
                settings[name].setdefault(path, priority)
        for name, paths in _REPLACED.items():
            for path in paths:
                settings[name].pop(path, None)
        _set_handlers(settings["DOWNLOAD_HANDLERS"], self.job)


def _set_handlers(handlers: BaseSettings, job: Job) -> None:
    for scheme in ("http", "https"):
        if job.is_folder or scheme not in handlers:
            handlers.set(scheme, _HANDLER, "cmdline")
        elif handlers[scheme] != _HANDLER:
            logger.warning(
                "DOWNLOAD_HANDLERS replaces our %s handler, so the address guard is lost: "
                "a public site can steer requests to private addresses.",
                scheme,
            )


class FifoScheduler(BaseScheduler):
    supports_skip_dupefilter_once = True

    def __init__(self) -> None:
        self._queue: deque[Request] = deque()

    def has_pending_requests(self) -> bool:
        return bool(self._queue)

    def enqueue_request(self, request: Request) -> bool:
        self._queue.append(request)
        return True

    def next_request(self) -> Request | None:
        return self._queue.popleft() if self._queue else None

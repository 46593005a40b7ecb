"""What a download passes: the middlewares in their order, each with one rule, and then the handler."""

import asyncio
import logging
import time
from dataclasses import replace
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.statscollectors import StatsCollector

from sitemap_images import urls
from sitemap_images.crawling.messages import (
    as_fetch_error,
    from_scrapy_request,
    from_scrapy_response,
    to_scrapy_response,
)
from sitemap_images.crawling.spider import SiteSpider
from sitemap_images.model.summary import Summary
from sitemap_images.web import fetching
from sitemap_images.web.client import Client, ClientConfig
from sitemap_images.web.credentials import Credentials
from sitemap_images.web.guard import Guard
from sitemap_images.web.messages import Blocked, PermanentError, TimedOut
from sitemap_images.web.pace import Pace, Paces
from sitemap_images.web.robots import RobotsCache

logger = logging.getLogger(__name__)


class Forbidden(Blocked, IgnoreRequest):
    pass


class RobotsMiddleware:
    def __init__(self, robots: RobotsCache, stats: StatsCollector) -> None:
        self._robots, self._stats = robots, stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(SiteSpider.of(crawler).web.robots, crawler.stats)

    async def process_request(self, request: Request) -> None:
        url = request.url if request.meta.get("verbatim_url") else urls.absolute(request.url)
        if not url or request.meta.get("dont_obey_robotstxt"):
            return
        try:
            await self._robots.check(url)
        except Blocked as error:
            logger.debug("Not requested, as %s: %s", error, url)
            self._stats.inc_value("robotstxt/forbidden")
            raise Forbidden(str(error)) from None


class RetryMiddleware:
    def __init__(self, stats: StatsCollector) -> None:
        self._stats = stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.stats)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status == 304:
            return response
        received = from_scrapy_response(response, request)
        if received.failing:
            return await self._retry(request, received.problem) or response
        if request.meta.get("html_only") and received.ok and fetching.may_be_cut(received):
            length = len(response.body)
            if length != request.meta.get("retry_length"):
                return await self._retry(request, "it may be cut short", retry_length=length) or response
        return response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        error = as_fetch_error(exception)
        timeouts = request.meta.get("retry_timeouts", 0) + isinstance(error, TimedOut)
        if not error or isinstance(error, PermanentError) or timeouts >= fetching.MAX_TIMEOUTS:
            return None
        return await self._retry(request, str(error), retry_timeouts=timeouts)

    async def _retry(self, request: Request, problem: str, **meta: int) -> Request | None:
        times = request.meta.get("retry_times", 0)
        if times >= len(fetching.PAUSES) or request.meta.get("dont_retry"):
            self._stats.inc_value("retry/max_reached")
            return None
        logger.debug("Retrying %s: %s", request.url, problem)
        self._stats.inc_value("retry/count")
        await asyncio.sleep(fetching.PAUSES[times])
        return request.replace(meta=request.meta | meta | {"retry_times": times + 1}, dont_filter=True)


class GuardMiddleware:
    def __init__(self, guard: Guard, *, uses_proxies: bool) -> None:
        self._guard, self._uses_proxies = guard, uses_proxies

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(SiteSpider.of(crawler).web.guard, uses_proxies=crawler.settings.getbool("HTTPPROXY_ENABLED"))

    async def process_request(self, request: Request) -> None:
        request.meta["address_guard"] = await self._guard.applies(request.url)
        if not self._uses_proxies:
            request.meta.setdefault("proxy", None)


class CredentialsMiddleware:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        spider = SiteSpider.of(crawler)
        if not spider.job.has_credentials:
            raise NotConfigured
        return cls(spider.web.credentials)

    def process_request(self, request: Request) -> None:
        if not self._credentials.trusted:  # a sitemap on disk names its site by its first URL
            self._credentials = self._credentials.given_for(request.url)
        if headers := self._headers(request):
            for name, value in headers.items():
                request.headers[name] = value
            request.meta["dont_cache"] = True

    def process_response(self, request: Request, response: Response) -> Response:
        self._remove(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._remove(request)

    def _headers(self, request: Request) -> dict[str, str]:
        url = urls.absolute(request.url)
        return self._credentials.headers_for(url) if url and not request.meta.get("anonymous") else {}

    def _remove(self, request: Request) -> None:
        for name in self._headers(request):
            request.headers.pop(name, None)


class PaceMiddleware:
    def __init__(self, paces: Paces, summary: Summary) -> None:
        self._paces, self._summary = paces, summary
        self._turns: dict[Request, tuple[Pace, float]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        spider = SiteSpider.of(crawler)
        return cls(spider.web.paces, spider.summary)

    async def process_request(self, request: Request) -> None:
        pace = self._paces[urls.origin(request.url + "/")]
        pace.check(request.url)
        self._turns[request] = pace, await pace.enter()
        self._summary.requests += 1

    def process_response(self, request: Request, response: Response) -> Response:
        if turn := self._turns.pop(request, None):  # a cached response had none
            pace, began = turn
            status, retry_after = response.status, b""
            if status >= 400:
                retry_after = response.headers.get("Retry-After") or b""
            pace.learn(status, began, retry_after.decode(errors="replace"), request.url)
            _leave(pace, began, request, status)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if turn := self._turns.pop(request, None):
            pace, began = turn
            if isinstance(error := as_fetch_error(exception), TimedOut):
                pace.learn(0, began)
            _leave(pace, began, request, error or type(exception).__name__)


def _leave(pace: Pace, began: float, request: Request, outcome: object) -> None:
    pace.leave()
    logger.debug("%s %s: %s in %.0f ms", request.method, request.url, outcome, (time.monotonic() - began) * 1000)


class GuardedDownloadHandler:
    """Refuses private addresses, unless a request's `meta["address_guard"]` is false."""

    lazy = True

    def __init__(self, config: ClientConfig, summary: Summary) -> None:
        self._config, self._summary = config, summary
        self._clients: dict[bool, Client] = {}  # guarded or not: they must share no connection

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        spider = SiteSpider.of(crawler)
        return cls(ClientConfig.of(spider.job, guarded=True), spider.summary)

    async def download_request(self, request: Request) -> Response:
        guarded = request.meta.get("address_guard", True)
        if guarded not in self._clients:
            self._clients[guarded] = Client(replace(self._config, guarded=guarded))
        began = time.monotonic()
        response = await self._clients[guarded].fetch(from_scrapy_request(request))
        request.meta["download_latency"] = time.monotonic() - began
        self._summary.downloaded_bytes += response.transferred
        return to_scrapy_response(response)

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()

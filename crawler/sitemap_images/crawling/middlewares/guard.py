"""Tells the handler whether a request may reach a private address, and use the environment's proxy."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from sitemap_images.crawling.spider import SiteSpider
from sitemap_images.web.guard import Guard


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

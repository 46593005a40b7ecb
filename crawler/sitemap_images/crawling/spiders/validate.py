"""`validate`, where it needs the network: for a sitemap's URL, and for --live."""

from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Any

from sitemap_images import records, urls
from sitemap_images.crawling.spider import SiteSpider
from sitemap_images.engine.measuring import Measurer
from sitemap_images.engine.sitemaps import fetch_sitemap
from sitemap_images.engine.tasks import for_each, window
from sitemap_images.engine.visitor import page_request
from sitemap_images.model.errors import Failed
from sitemap_images.model.reasons import Reason
from sitemap_images.read.directives import is_noindex
from sitemap_images.read.document import Unreadable
from sitemap_images.read.page import Reading
from sitemap_images.site import Site
from sitemap_images.sitemap.parse import BadSitemap, Listed, entries
from sitemap_images.sitemap.rules import Rule
from sitemap_images.sitemap.validate import Validator, describe
from sitemap_images.sitemap.walk import SitemapFile, walk
from sitemap_images.web.messages import Blocked, FetchError
from sitemap_images.web.robots import GOOGLEBOT, GOOGLEBOT_IMAGE

Fault = tuple[Rule, str] | None


class ValidateSpider(SiteSpider):
    name = command = "validate"

    async def start(self) -> AsyncIterator[Any]:
        async with self.running():
            self.run, self.doing = self.open(), "Checking"
            self.validator = Validator()
            self._checked: set[int] = set()
            async for file in walk([self.job.site], lambda url: fetch_sitemap(self.web, url)):
                if file.error and not file.parent:
                    raise Failed(f"{file.location} was not checked. {file.error} Check its address.")
                self.validator.check(file)
                if self.job.live and not file.error:
                    await self._check_live(file)
            self.result = self.validator.result()
            self.told = describe(self.result)
        return
        yield  # its requests are awaited, as none leads to another

    async def _check_live(self, file: SitemapFile) -> None:
        faults: list[tuple[int, Rule, str]] = []

        async def check(listed: Listed) -> None:
            if not (page := urls.absolute(listed.loc)):
                return
            site = self.job.site_at(urls.origin(page) + "/")
            found = [await self._page_fault(site, page)]
            for image in filter(None, map(urls.absolute, listed.images)):
                if hash(image) not in self._checked and site.admits(image):
                    self._checked.add(hash(image))
                    found.append(await self._image_fault(site, image))
            faults.extend((listed.line, *fault) for fault in found if fault)
            self.summary.crawled += 1

        await for_each(_pages(file), check, window(self.job.concurrency))
        for line, rule, value in sorted(faults, key=lambda fault: (fault[0], fault[2])):
            self.validator.add(rule, file.location, line, value)

    async def _page_fault(self, site: Site, url: str) -> Fault:
        if urls.acts(url):
            return Rule.PAGE_ACTS, url
        if not (await self.web.robots.get(site.origin)).allows(url, GOOGLEBOT):
            return Rule.PAGE_BLOCKED, url
        try:
            response = await self.web.fetch(page_request(url))
            if response.location:
                return Rule.PAGE_REDIRECTS, f"{url} -> {response.location}"
            if response.status != 200:
                return Rule.PAGE_BROKEN, f"{url} ({response.problem})"
            reading = Reading(site, url, response.body, response.header("Content-Type"), response.all("X-Robots-Tag"))
            outline = records.outline(await self.run.readers.read(reading))
        except Blocked:  # open to Google, though not to us
            return None
        except (FetchError, Unreadable) as error:
            return Rule.PAGE_BROKEN, f"{url} ({error})"
        if is_noindex(outline):
            return Rule.PAGE_NOINDEX, url
        return (Rule.PAGE_REDIRECTS, f"{url} -> {outline.refresh}") if outline.refresh not in ("", url) else None

    async def _image_fault(self, site: Site, url: str) -> Fault:
        rules = await self.web.robots.get(urls.origin(url))
        if not rules.allows(url, GOOGLEBOT_IMAGE):
            return Rule.IMAGE_BLOCKED, url
        if not rules.error and not rules.lets_us_fetch(url):
            return None
        reason = (await Measurer(self.run.at(site)).probe(url)).reason
        said = "gives no answer" if reason is Reason.UNCONFIRMED else reason and reason.text
        return (Rule.IMAGE_BROKEN, f"{url} ({said})") if reason else None


def _pages(file: SitemapFile) -> Iterator[Listed]:
    with suppress(BadSitemap):  # the validator has reported it
        yield from (listed for listed in entries(file.data) if not listed.is_sitemap)

"""The web as the engine sees it: each request goes through Scrapy's downloader and its middlewares."""

from scrapy.crawler import Crawler

from sitemap_images import urls
from sitemap_images.crawling.lean import SlotlessDownloader
from sitemap_images.crawling.messages import as_fetch_error, from_scrapy_response, to_scrapy_request
from sitemap_images.engine.context import Web
from sitemap_images.options import values
from sitemap_images.options.job import Job
from sitemap_images.site import Site
from sitemap_images.web.client import ClientConfig
from sitemap_images.web.credentials import Credentials
from sitemap_images.web.guard import Guard
from sitemap_images.web.messages import PermanentError, Request, Response
from sitemap_images.web.pace import Paces
from sitemap_images.web.robots import Robots, RobotsCache


class ScrapyWeb(Web):
    """Holds the rules that the middlewares enforce, as the engine and the browser consult them too."""

    def __init__(self, crawler: Crawler, job: Job) -> None:
        self._crawler, self._job = crawler, job
        self.paces = Paces(job.concurrency, job.rate, on_disk=urls.origin(job.address) if job.is_folder else "")
        site_rules = Robots(values.file_text(job.robots_file).encode()) if job.robots_file else None
        self.robots = RobotsCache(self.fetch, self.paces, site_rules)
        self.guard = Guard(job.address, on_disk=job.is_folder)
        self.credentials = Credentials.of(job)

    async def fetch(self, request: Request) -> Response:
        engine = self._crawler.engine
        if not engine.running and engine.start_time:
            raise PermanentError("the run was stopped")
        download = (
            engine.downloader.download if isinstance(engine.downloader, SlotlessDownloader) else engine.download_async
        )
        try:
            response = await download(to_scrapy_request(request, self._job.timeout))
        except Exception as error:
            raise as_fetch_error(error) or error from None
        return from_scrapy_response(response)

    async def enter(self, site: Site) -> None:
        await self.guard.enter(site.root)
        self.robots.site = site
        if not self.credentials.trusted:
            self.credentials = self.credentials.given_for(site.root)

    def for_browser(self) -> tuple[ClientConfig, Credentials]:
        return ClientConfig.of(self._job, guarded=self.guard.is_up), self.credentials

    def close(self) -> None:
        """Fail the requests that wait for a turn, so that the crawl can end."""
        self.paces.close(PermanentError("the run was stopped"))

"""`enrich`: the pages that a sitemap lists, and that sitemap again with their images."""

import tempfile
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sitemap_images import dates, urls
from sitemap_images.crawling.spiders import images
from sitemap_images.engine import sitemaps, start
from sitemap_images.engine.context import Run
from sitemap_images.engine.crawl import Crawl
from sitemap_images.engine.sitemaps import Absent, Denied, Sitemaps, fetch_sitemap
from sitemap_images.model.errors import Doubted, Failed, UsageError
from sitemap_images.model.reasons import Reason
from sitemap_images.pictures.sizes import size
from sitemap_images.publish.folder import Counts, measure
from sitemap_images.site import Site
from sitemap_images.sitemap.enrich import enrich
from sitemap_images.sitemap.parse import BadSitemap, pages
from sitemap_images.sitemap.walk import SitemapFile, walk
from sitemap_images.store import outputs
from sitemap_images.store.spool import Spool


class _Kept:
    """Sitemap files on disk, to be read one at a time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: list[SitemapFile] = []

    def add(self, file: SitemapFile) -> None:
        (self.folder / str(len(self.files))).write_bytes(file.data)
        self.files.append(replace(file, data=b""))

    def __iter__(self) -> Iterator[SitemapFile]:
        return (replace(file, data=(self.folder / str(n)).read_bytes()) for n, file in enumerate(self.files))


class EnrichSpider(images.ImagesSpider):
    name = command = "enrich"

    async def start(self) -> AsyncIterator[Any]:
        async with self.running():
            crawl = await self._read_sitemaps(self.open())
            async for request in self.walk(crawl):
                yield request
            async for item in self.items(crawl, merge=False):
                yield item
            await self.publish(crawl)

    async def _read_sitemaps(self, run: Run) -> Crawl:
        crawl, self.store = None, run.state
        self.doing = "Reading sitemaps"
        self.kept = _Kept(Path(self.resources.enter_context(tempfile.TemporaryDirectory())))
        self._believes_all = run.last_good.believes_all
        self._sitemaps, self._troubled = Sitemaps(run), set[str]()
        async for file in walk([self.job.site], self._load, tables=True):
            self._check(file)
            self.kept.add(file)
            if file.error:
                continue
            try:
                for loc, lastmod in pages(file.data):
                    if url := urls.absolute(loc):
                        crawl = crawl or await self._enter(run, url)
                        self._declare(crawl, url, lastmod)
            except BadSitemap as error:
                raise Failed(f"{file.location}: {error}") from None
        if not crawl:
            raise Failed(f"{self.job.site} lists no page with a full URL. `sitemap-images validate` says why.")
        return crawl

    def base_url(self) -> str:
        """Beside the sitemap; for a file, where its index says that its parts are."""
        named = (urls.absolute(file.url) for file in self.kept.files)
        beside = urls.folder(next(filter(None, named), self.site.root))
        return self.job.sitemap_url or self.site.published(beside)

    def write(self, listed: Spool, folder: Path) -> tuple[list[str], Counts]:
        site = self.site

        def images_of(loc: str) -> list[str]:
            page = (url := urls.absolute(loc)) and site.page(url)
            entry = listed.get(site.published(page)) if page else None
            return entry.images if entry else []

        self._names = names = enrich(self.kept, images_of, _picture, folder, self.base_url())
        self._spare_the_input(names[-1])
        return names, measure(folder, names[-1]) or Counts(0, 0)

    async def verify(self) -> None:
        await sitemaps.refuse_to_hide(self.web, self.kept, self.job.out, self._names)

    async def _load(self, location: str) -> bytes:
        """With its root failing, a run has nothing to go by. A child's last good copy stands in."""
        # A staging site's index may name its parts by their public address.
        url = location if self.job.is_local else self._site_at(self.job.site).crawled(location)
        if location == self.job.site:
            return await fetch_sitemap(self.web, url)
        try:
            return await self._sitemaps.load(url)
        except Failed as error:
            if not isinstance(error, Absent | Denied) and not self._believes_all:
                self._troubled.add(location)
            raise

    def _site_at(self, url: str) -> Site:
        public = self.job.public_url or ""
        root = urls.origin(url) + (urls.path_and_query(public) if public else "/")
        return self.job.site_at(root if url.startswith(root) else urls.origin(url) + "/")

    async def _enter(self, run: Run, first_page: str) -> Crawl:
        """The site is where the first page is, unless the sitemap is a staging site's."""
        self.site = self._site_at(self.job.site if self.job.public_url and not self.job.is_local else first_page)
        crawl = await start.begin_crawl(run, self.site, follow=False)
        crawl.start_url = self.site.page(first_page) or ""
        return crawl

    def _declare(self, crawl: Crawl, url: str, lastmod: str) -> None:
        if not (page := self.site.page(url)):
            self.summary.leave_out_page(Reason.OFF_SITE, url)
        elif page not in crawl.frontier.seen:
            crawl.frontier.add(page, declared=dates.w3c(lastmod))

    def _check(self, file: SitemapFile) -> None:
        if Path(file.location).parent == self.job.out:
            raise UsageError(f"--out is the folder of {file.location}, and enrich never writes over its input.")
        if file.error and (not file.parent or file.location in self._troubled):
            raise (Doubted if file.parent else Failed)(f"The sitemap {file.location} was not read. {file.error}")
        if file.error:
            self.summary.warn(f"The sitemap {file.url} stays in the index as it was. {file.error}")

    def _spare_the_input(self, root: str) -> None:
        """--out may be the web root that serves the sitemap's URL."""
        there = self.job.out / root
        is_ours = root in outputs.find(self.store.db, self.job.out, self.job.output_name).written
        if not is_ours and there.is_file() and there.read_bytes() == next(iter(self.kept)).data:
            raise UsageError(f"{there} is the sitemap itself, and enrich never writes over its input. Change --out.")


def _picture(url: str) -> str:
    return size(resolved).key if (resolved := urls.absolute(url)) else url

"""A list of URLs, a table or a sitemap as SITE: the audit visits just its pages."""

from sitemap_images import urls
from sitemap_images.engine import start
from sitemap_images.engine.context import Run
from sitemap_images.engine.crawl import Crawl
from sitemap_images.engine.sitemaps import fetch_sitemap
from sitemap_images.model.errors import Failed
from sitemap_images.model.reasons import Reason
from sitemap_images.options.job import Job
from sitemap_images.options.values import names_a_list
from sitemap_images.sitemap.parse import BadSitemap, entries
from sitemap_images.sitemap.walk import walk
from sitemap_images.store.audit import AuditStore
from sitemap_images.text import count, printable
from sitemap_images.web.messages import FetchError, Request


class _ListCrawl(Crawl):
    """Follows no links, but visits where a listed page redirects to."""

    hops = 0

    async def has_more(self) -> bool:
        targets = set(map(self.site.page, AuditStore(self.context.state).redirect_targets()))
        new = sorted(url for url in targets if url and url not in self.frontier.seen)
        if not new or self.hops >= start.MAX_HOPS:
            return await super().has_more()
        self.hops += 1
        for url in new:
            self.frontier.add(url)
        return True


def is_one(job: Job) -> bool:
    return not job.is_folder and (job.is_local or names_a_list(job.site))


async def begin_crawl(run: Run) -> Crawl:
    """The site is where the first page is, unless the list is served by a staging site."""
    job, pages = run.job, await _pages(run)
    is_staging = job.public_url and not job.is_local
    site = job.site_at((urls.origin(job.site) if is_staging else await _origin(run, pages[0])) + "/")
    crawl = _ListCrawl((await start.begin_crawl(run, site, follow=False)).context, follow=False)
    crawl.start_url = site.page(pages[0]) or ""
    elsewhere = []
    for url in pages:
        if not (page := site.page(url)):
            run.summary.leave_out_page(Reason.OFF_SITE, url)
            elsewhere.append(url)
        elif page not in crawl.frontier.seen:
            crawl.frontier.add(page, declared="")
    if elsewhere:
        run.summary.warn(
            f"Not audited, as the first page is on {site.origin}: {count(len(elsewhere), 'page')} of other sites, "
            f"such as {elsewhere[0]}. Give each site a list of its own."
        )
    return crawl


async def _origin(run: Run, page: str) -> str:
    """An old list may spell the site with http, or without the www, that it now redirects from."""
    origin = urls.origin(page)
    try:
        target = (await run.web.fetch(Request(page, limit=1, partial=True))).location
    except FetchError:
        return origin
    return urls.origin(target) if target and urls.origin(target) in urls.twins(origin) else origin


async def _pages(run: Run) -> list[str]:
    job = run.job
    staging = None if job.is_local else job.site_at(urls.origin(job.site) + "/")
    pages, others = [], []
    spelled = staging.crawled if staging else str
    async for file in walk([job.site], lambda url: fetch_sitemap(run.web, spelled(url)), tables=True):
        if file.error:
            raise Failed(f"The list {file.location} was not read. {file.error}")
        try:
            listed = [each.loc for each in entries(file.data) if not each.is_sitemap and not each.loc.startswith("#")]
        except BadSitemap as error:
            raise Failed(f"{file.location}: {error}") from None
        for text in listed:
            if url := urls.absolute(text):
                pages.append(url)
            else:
                others.append(text)
    if not pages:
        raise Failed(f"{job.site} lists no page. Give one URL a line, each starting with https:// or http://")
    if others:
        example = printable(others[0][:100])
        run.summary.warn(f"Not audited, as they are no full URLs: {count(len(others), 'line')}, such as “{example}”.")
    return pages

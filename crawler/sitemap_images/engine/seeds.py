"""The pages that a crawl starts from: those of the site's sitemaps, and of --seed."""

import sys
from collections.abc import AsyncIterator
from functools import lru_cache

from sitemap_images import dates, records, urls
from sitemap_images.engine.context import Context
from sitemap_images.engine.crawl import Crawl
from sitemap_images.engine.sitemaps import Absent, Denied, Sitemaps
from sitemap_images.model.errors import Failed
from sitemap_images.model.limits import DEFAULT_NAME
from sitemap_images.model.pages import Page
from sitemap_images.model.reasons import Reason
from sitemap_images.rules import actions
from sitemap_images.sitemap import walk, write
from sitemap_images.sitemap.parse import BadSitemap, Document, Listed, entries, pages

# Where software that the start page's files give away keeps its sitemap.
_USUAL_NAMES = {"/wp-": ("sitemap_index.xml", "wp-sitemap.xml"), "/_astro/": ("sitemap-index.xml",)}
_FILE_ENDINGS = (".xml", ".gz", ".txt", ".rss", ".atom")


class Declared:
    """What the site's own sitemaps list. `is_whole` says whether all that exist could be read.

    With `ours_too`, as for an audit, the files that we write count, images are read, and every usual name is tried.
    """

    def __init__(self, context: Context, *, ours_too: bool = False) -> None:
        self.web, self.site, self.summary, self.job = context.web, context.site, context.summary, context.job
        self.ours_too, self.is_whole = ours_too, True
        self.sitemaps = Sitemaps(context)
        self._visited: set[str] = set()
        self.start_files: list[str] = []  # the start page's stylesheets and scripts
        self.other_seeds = [url for url in self.job.seed if self._skip(url)]  # what --seed names that is no sitemap
        self._found = False

    async def __aiter__(self) -> AsyncIterator[list[Listed]]:
        """The pages of each file."""
        base = self.site.origin + "/"
        named = (urls.resolve(base, each) for each in self.web.robots.rules[self.site.origin].sitemaps)
        async for listed in self._read([url for url in named if url], guessed=False):
            yield listed
        usual = [
            name
            for sign, names in _USUAL_NAMES.items()
            if self.ours_too or any(sign in url for url in self.start_files)
            for name in names
        ]
        for names in (["sitemap.xml"], usual):
            if not self._found:
                async for listed in self._guess(names):
                    yield listed
        if self.ours_too:
            async for listed in self._guess([DEFAULT_NAME]):
                yield listed
        async for listed in self.given():
            yield listed

    def given(self) -> AsyncIterator[list[Listed]]:
        """The pages of each sitemap or feed that --seed names."""
        return self._read(list(self.job.seed), guessed=False)

    def _guess(self, names: list[str]) -> AsyncIterator[list[Listed]]:
        folders = (self.site.origin + "/", self.site.root)
        return self._read([folder + name for name in names for folder in folders], guessed=True)

    async def _read(self, roots: list[str], *, guessed: bool) -> AsyncIterator[list[Listed]]:
        async for file in walk.walk(roots, self._load, self._skip):
            self._visited.add(file.location)
            problem, listed = file.error, list[Listed]()
            try:
                if not problem:
                    self._list(file, listed)
            except BadSitemap as error:
                problem = str(error)
            if problem and not listed and not file.parent:
                if file.url in self.job.seed and not _is_file(file.url):
                    self.other_seeds.append(file.url)
                    continue
                if guessed:
                    continue
            if problem:
                self.is_whole &= bool(file.error)  # `_load` has judged those
                self.summary.warn(f"The sitemap {file.url} was not read in full. {problem}")
            yield listed

    def _list(self, file: walk.SitemapFile, listed: list[Listed]) -> None:
        self._found |= not Document(file.data).is_feed  # a feed has only the newest pages
        if self.ours_too:
            listed.extend(each for each in entries(file.data) if not each.is_sitemap)
        else:
            listed.extend(Listed(loc, lastmod, [], is_sitemap=False, line=0) for loc, lastmod in pages(file.data))

    def _skip(self, url: str) -> bool:
        if url in self._visited or (urls.is_http(url) and self._acts(url)):
            return True
        name = url.partition("?")[0].rpartition("/")[2]
        return (
            not self.ours_too
            and url not in self.job.seed
            and (write.is_ours(name) or write.is_ours(name, self.job.name))
        )

    def _acts(self, url: str) -> bool:
        return actions.of(url, has_credentials=self.job.has_credentials, nonces=False) is actions.Act.SURELY

    async def _load(self, url: str) -> bytes:
        try:
            return await self.sitemaps.load(self.site.crawled(url))
        except Failed as error:
            self.is_whole &= isinstance(error, Absent | Denied)
            if isinstance(error, Absent) and url in self.job.seed and not _is_file(url):  # a file is warned of later
                self.summary.warn(f"--seed {url} adds nothing. {error}")
            raise


async def seed(crawl: Crawl, start: Page, declared: Declared) -> None:
    """Add the pages of the sitemaps and of --seed to the frontier."""
    frontier, site, job = crawl.frontier, crawl.site, crawl.job
    frontier.seen[start.url] = None
    outline = records.outline(start.record)
    declared.start_files = outline.stylesheets + outline.scripts

    def declare(url: str, lastmod: str) -> None:
        if url not in frontier.seen:
            frontier.add(url, declared=lastmod)
        elif not frontier.seen[url]:
            frontier.seen[url] = lastmod

    # A depth counts links, and the site's sitemap would put every page at 0.
    async for listed in declared if job.max_depth is None else declared.given():
        for each in listed:
            if url := site.page_named(each.loc):
                declare(url, _date(each.lastmod))
    for given in declared.other_seeds:
        if not (url := site.page(given)):
            crawl.summary.leave_out_page(Reason.OFF_SITE, given)
            crawl.summary.warn(f"--seed {given} is neither a sitemap nor a page below {site.root}.")
        elif url not in frontier.seen:
            frontier.add(url)
    start.declared = frontier.seen[start.url]
    if job.trust_lastmod and not any(frontier.seen.values()):
        crawl.summary.warn("--trust-lastmod saves nothing, as no sitemap of the site gives a date for a page.")


def _is_file(url: str) -> bool:
    return url.partition("?")[0].endswith(_FILE_ENDINGS)


@lru_cache(maxsize=4096)
def _date(lastmod: str) -> str:
    return sys.intern(dates.w3c(lastmod))

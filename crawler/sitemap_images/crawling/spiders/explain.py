"""`explain`: one page, and what becomes of each picture on it."""

from collections.abc import AsyncIterator

from scrapy import Request

from sitemap_images.choose.pages import Duplicates
from sitemap_images.crawling.spider import SiteSpider
from sitemap_images.engine import start
from sitemap_images.engine.choosing import SiteChooser
from sitemap_images.engine.crawl import Crawl
from sitemap_images.model.facts import Choice
from sitemap_images.model.limits import MAX_IMAGES_PER_PAGE
from sitemap_images.model.pages import Decided
from sitemap_images.model.reasons import Reason
from sitemap_images.reports.explain import Explained, Explanation, sizes_of


class ExplainSpider(SiteSpider):
    name = command = "explain"

    async def start(self) -> AsyncIterator[Request]:
        async with self.running():
            try:
                crawl, page, outline = await start.open_site(self.open(), follow=False)
            except start.Forbidden:
                self.result = Explanation(
                    page=self.job.site,
                    listable=False,
                    reason=Reason.ROBOTS,
                    listed_as=None,
                    rendered=False,
                    pictures=[],
                    warnings=self.summary.warnings,
                )
                return
            if elsewhere := start.canonical_elsewhere(crawl.site, outline):
                self.summary.warn(elsewhere)
            crawl.start_with(page, outline)
            if page.target.startswith(crawl.site.root):
                crawl.frontier.add(page.target)
            async for request in self.walk(crawl):
                yield request
            batches = [batch async for batch in SiteChooser(crawl, merge=False, hidden_too=True).batches()]
            self.result = self._explain(crawl, batches[0][0])

    def _explain(self, crawl: Crawl, decided: Decided) -> Explanation:
        published, url = crawl.site.published, decided.page.url
        pictures, room = [], MAX_IMAGES_PER_PAGE
        for choice in decided.choices:
            if choice.listed and room <= 0:
                choice = Choice(choice.picture, [], Reason.TOO_MANY)
            room -= len(choice.listed)
            seen = sizes_of(choice.picture, published, {each.url: evidence for each, evidence in choice.folded})
            pictures.append(
                Explained([published(each.url) for each in choice.listed], choice.reason, seen, choice.evidence)
            )
        reason = decided.reason or (None if room < MAX_IMAGES_PER_PAGE else Reason.NO_PICTURES)
        home = None if reason else published(Duplicates(crawl.context.state, crawl.scope).home.get(url, url))
        return Explanation(
            page=published(url),
            listable=not reason,
            reason=reason,
            listed_as=home,
            rendered=decided.facts.rendered,
            pictures=pictures,
            warnings=self.summary.warnings,
        )

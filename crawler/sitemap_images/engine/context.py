"""What the parts of a crawl are given."""

from dataclasses import dataclass
from typing import Protocol

from sitemap_images.engine.last_good import LastGood
from sitemap_images.engine.tasks import Early
from sitemap_images.model.summary import Summary
from sitemap_images.options.job import Job
from sitemap_images.site import Site
from sitemap_images.store.state import State
from sitemap_images.web import redirects
from sitemap_images.web.client import ClientConfig
from sitemap_images.web.credentials import Credentials
from sitemap_images.web.messages import Request, Response
from sitemap_images.web.pace import Paces
from sitemap_images.web.permission import RobotsCache
from sitemap_images.workers.readers import Readers


class Web(Protocol):
    """Makes requests by robots.txt, at each host's pace, with credentials and retries."""

    robots: RobotsCache
    paces: Paces

    async def fetch(self, request: Request) -> Response:
        """The response, be it an error or a redirect. Raises FetchError."""

    async def follow(self, request: Request) -> Response:
        """The response at the end of any redirects."""
        site = self.robots.site
        # A staging site may send us to its public address.
        return await redirects.follow(self.fetch, request, site.crawled if site else str)

    async def enter(self, site: Site) -> None:
        """From now on, apply the rules that depend on the site."""

    def for_browser(self) -> tuple[ClientConfig, Credentials]:
        """What another client needs to behave the same."""


@dataclass(frozen=True)
class Run:
    """A job's resources."""

    job: Job
    state: State
    summary: Summary
    readers: Readers
    web: Web
    last_good: LastGood
    early: Early

    def at(self, site: Site) -> "Context":
        return Context(self.job, self.state, self.summary, self.readers, self.web, self.last_good, self.early, site)


@dataclass(frozen=True)
class Context(Run):
    """The same, once the site is known."""

    site: Site

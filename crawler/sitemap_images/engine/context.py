"""What the parts of a crawl are given, and how that is opened and closed."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Protocol

from sitemap_images.engine.last_good import LastGood
from sitemap_images.engine.tasks import Early
from sitemap_images.model.summary import Summary
from sitemap_images.options.job import Job
from sitemap_images.publish import runs
from sitemap_images.site import Site
from sitemap_images.store import database
from sitemap_images.store.state import State
from sitemap_images.web import fetching
from sitemap_images.web.client import ClientConfig
from sitemap_images.web.credentials import Credentials
from sitemap_images.web.messages import Request, Response
from sitemap_images.web.pace import Paces
from sitemap_images.web.robots import RobotsCache
from sitemap_images.workers.readers import Readers


class Web(Protocol):
    """Makes requests by robots.txt, at each host's pace, with credentials and retries."""

    robots: RobotsCache
    paces: Paces

    async def fetch(self, request: Request) -> Response:
        """The response, be it an error or a redirect. Raises FetchError."""

    async def follow(self, request: Request, first: Response | None = None) -> Response:
        """The response at the end of any redirects."""
        site = self.robots.site
        # A staging site may send us to its public address.
        return await fetching.follow(self.fetch, request, site.crawled if site else str, first)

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


_MAX_TABS = 8


@contextmanager
def open_run(job: Job, summary: Summary, web: Web) -> Iterator[Run]:
    """A dry run works on a copy of the state, so it leaves no trace and holds up no other run."""
    with database.copy_of(job.state) if job.dry_run and job.state else database.connect(job.state) as db:
        state = State(db, job.identity, fresh=job.fresh, commit_every=2 * job.concurrency)
        last_good = LastGood(job, state)
        try:
            with (
                runs.recorded(job, db, summary),
                last_good.watching(summary),
                closing(Readers(job.workers, job.cluster, min(job.concurrency, _MAX_TABS))) as readers,
                closing(Early()) as early,
            ):
                yield Run(job, state, summary, readers, web, last_good, early)
        finally:
            with suppress(sqlite3.Error):  # as on a full disk, which has been reported
                state.commit()

"""What a run found, did and changed."""

import logging
from functools import cached_property

from msgspec import Struct, field

from sitemap_images.model.reasons import Reason, Source


class PageChange(Struct):
    url: str
    reason: Reason | None = None  # of a removal


class PictureChange(Struct):
    url: str
    pages: list[str]  # that list it now, or that did
    reason: Reason | None = None  # of a removal
    reason_of: str | None = None  # "page" or "image"


class Changes(Struct):
    """A picture counts once, and only when it enters or leaves the sitemap as a whole."""

    pages_added: list[PageChange] = []
    pages_removed: list[PageChange] = []
    pages_changed: list[PageChange] = []  # listed before and now, with other pictures
    pictures_added: list[PictureChange] = []
    pictures_removed: list[PictureChange] = []


MAX_EXAMPLES = 20
MAX_WARNINGS = 50

logger = logging.getLogger(__name__)


class Summary(Struct, dict=True):
    """What a crawl found and did."""

    site: str = ""
    published: bool = False
    changed: bool = False
    dry_run: bool = False
    files: list[str] = []
    pages: int = 0
    images: int = 0  # each counts once for each page that lists it
    pictures: int = 0  # each counts once
    pages_added: int = 0
    pages_removed: int = 0
    images_added: int = 0
    images_removed: int = 0
    pictures_added: int = 0
    pictures_removed: int = 0
    changes: Changes = field(default_factory=Changes)  # the first few; of a dry run, all
    sources: dict[Source, int] = {}
    pages_left_out: dict[Reason, int] = {}
    images_left_out: dict[Reason, int] = {}
    page_examples: dict[Reason, list[str]] = {}  # a few URLs for each reason
    image_examples: dict[Reason, list[str]] = {}
    other_hosts: list[str] = []
    subdomains: list[str] = []  # that the site links to, each of which needs a job of its own
    robots_line: str = ""
    in_robots: bool = False  # robots.txt has that line
    submitted: bool = False  # to Search Console, by this run
    warnings: list[str] = []
    crawled: int = 0
    unchanged: int = 0
    failed: int = 0
    never_answered: int = 0  # of those that failed
    rendered: int = 0
    requests: int = 0
    saved_by_lastmod: int = 0  # requests that --trust-lastmod would have saved, once the dates have proved right
    downloaded_bytes: int = 0
    seconds: float = 0

    @cached_property
    def page_reasons(self) -> dict[str, Reason]:
        """Of every page left out. It is no field, and so stays out of --json."""
        return {}

    def leave_out_page(self, reason: Reason, url: str) -> None:
        logger.debug("Page left out (%s): %s", reason, url)
        self.page_reasons[url] = reason
        _tally(self.pages_left_out, self.page_examples, reason, url)

    def leave_out_image(self, reason: Reason, url: str) -> None:
        logger.debug("Picture left out (%s): %s", reason, url)
        _tally(self.images_left_out, self.image_examples, reason, url)

    @cached_property
    def alerts(self) -> list[str]:
        """The warnings that even --quiet shows."""
        return []

    def alert(self, warning: str) -> None:
        self.alerts.append(warning)
        self.warnings.append(warning)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings and len(self.warnings) < MAX_WARNINGS:
            self.warnings.append(warning)


def _tally(counts: dict[Reason, int], examples: dict[Reason, list[str]], reason: Reason, url: str) -> None:
    counts[reason] = counts.get(reason, 0) + 1
    if len(some := examples.setdefault(reason, [])) < MAX_EXAMPLES and url not in some:
        some.append(url)

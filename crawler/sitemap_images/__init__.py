"""Crawls a site, finds every picture and writes Google image sitemaps."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import asdict

from sitemap_images.model.errors import Failed, UsageError
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.model.summary import Summary


class SitemapEntry(NamedTuple):
    url: str
    images: list[str]
    lastmod: str | None


class Result(Summary):
    """A run's summary, and the way to what it published."""

    def entries(self) -> Iterator[SitemapEntry]:
        """Each page of the published files, read from them as it is asked for. A dry run has none."""
        from sitemap_images.publish.folder import Sitemap

        if self.files:
            root = Path(self.files[0])
            for page in Sitemap(root.parent, root.name).pages():
                yield SitemapEntry(url=page.loc, images=page.images, lastmod=page.lastmod or None)


if TYPE_CHECKING:
    from sitemap_images.auditing.model import Result as AuditResult
    from sitemap_images.sitemap.validate import Validation

__all__ = [
    "Failed",
    "Reason",
    "Result",
    "SitemapEntry",
    "Source",
    "Summary",
    "UsageError",
    "audit",
    "crawl",
    "enrich",
    "validate",
]


def __getattr__(name: str) -> Any:
    """`Addon`, for Scrapy's ADDONS setting. Nothing else here needs Scrapy to be imported."""
    if name != "Addon":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from sitemap_images.crawling.addon import Addon

    return Addon


def crawl(site: str | PathLike[str], **options: object) -> Result:
    """Write a site's image sitemap. The options are the command's flags: `max_pages=100`, `exclude=["/tag/"]`.

    Raises Failed, or UsageError for a wrong option.
    """
    return Result(**asdict(_run("crawl", site, options)))


def enrich(sitemap: str | PathLike[str], **options: object) -> Result:
    """Write a sitemap again, with image tags added. Options and errors are as for `crawl`."""
    return Result(**asdict(_run("enrich", sitemap, options)))


def audit(site: str | PathLike[str], **options: object) -> "AuditResult":
    """Write a site's audit. Findings raise nothing: those that `fail_on` names are in the result's `failed_on`."""
    result: AuditResult = _run("audit", site, options)
    return result


def validate(sitemap: str | PathLike[str], **options: object) -> "Validation":
    """Check a sitemap. Its faults raise nothing: they are the result's findings."""
    result: Validation = _run("validate", sitemap, options)
    return result


def _run(command: str, site: object, options: dict[str, object]) -> Any:
    from sitemap_images.crawling.runner import run
    from sitemap_images.options.job import Job

    return run(Job.of(command, site, options))

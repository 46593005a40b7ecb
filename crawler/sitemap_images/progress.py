"""How a run says how far it is."""

import logging
from typing import Protocol

from sitemap_images.model import Failed, Summary

logger = logging.getLogger("sitemap_images")


class Progress(Protocol):
    seconds: float  # between calls

    def __call__(self, doing: str, summary: Summary, waiting: int) -> None: ...


def line(doing: str, summary: Summary, waiting: int) -> str:
    counts = {"pages": summary.crawled, "waiting": waiting, "unchanged": summary.unchanged}
    counts |= {"rendered": summary.rendered, "failed": summary.failed, "requests": summary.requests}
    return f"{doing}: " + ", ".join(
        f"{count:,} {name}" for name, count in counts.items() if count or name == "pages"
    )


class LogProgress:
    """For `scrapy crawl` and Scrapyd, where the log is all that the user sees."""

    seconds = 10.0

    def __call__(self, doing: str, summary: Summary, waiting: int) -> None:
        logger.info("%s", line(doing, summary, waiting))

    def refuse(self, error: Failed) -> int:
        logger.error("%s", error)
        return 2


log_progress = LogProgress()

"""The item for a page, and the pipeline that gathers those into the sitemap."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from sitemap_images import dates, urls
from sitemap_images.model.errors import Failed
from sitemap_images.model.facts import LeftOut
from sitemap_images.model.limits import MAX_IMAGES_PER_PAGE
from sitemap_images.model.pages import Entry
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.publish.publisher import Publisher


@dataclass
class PageItem:
    """A listed page, with the URLs as published."""

    url: str
    images: list[str]
    lastmod: str | None = None  # a W3C date or datetime


logger = logging.getLogger(__name__)


class SitemapPipeline:
    """Between `open` and `finish`, it hands the publisher each page as the pipelines before it left it."""

    def __init__(self) -> None:
        self._publisher: Publisher | None = None
        self._under_way: dict[str, tuple[Entry, str | None]] = {}  # each item's entry, and the date that it was given

    def open(self, publisher: Publisher) -> None:
        self._publisher = publisher

    def item_for(self, entry: Entry) -> PageItem:
        """The item to send down the pipelines. What else is known of its page waits here."""
        assert self._publisher
        lastmod = self._publisher.history.lastmod(entry) or None
        self._under_way[entry.url] = entry, lastmod
        return PageItem(url=entry.url, images=list(entry.images), lastmod=lastmod)

    def process_item(self, item: Any) -> Any:
        if not (publisher := self._publisher) or not (page := _as_page(item)):
            return item
        entry = self._entry(page)
        if not entry.images and not publisher.job.all_pages:
            publisher.summary.leave_out_page(Reason.EXCLUDED, entry.url)
            entry.reason = Reason.EXCLUDED
        if publisher.add(entry) and not entry.reason:
            logger.debug("Listed %s, images: %d", entry.url, len(entry.images))
            page.lastmod = entry.lastmod or None
        return item

    def finish(self) -> None:
        """The items that never arrived were dropped."""
        assert self._publisher
        for entry, _ in self._under_way.values():
            self._publisher.add(replace(_edited(entry, entry.url, []), reason=Reason.EXCLUDED))
        self._under_way.clear()

    def _entry(self, page: PageItem) -> Entry:
        """What a user's pipeline edited is made fit for a sitemap again."""
        entry, lastmod = self._under_way.pop(str(page.url), (Entry("", []), None))
        if (page.url, page.images) != (entry.url, entry.images):
            images = list(dict.fromkeys(map(_checked, page.images)))
            entry = _edited(entry, _checked(page.url), images[:MAX_IMAGES_PER_PAGE])
        if page.lastmod != lastmod:
            entry.lastmod = dates.w3c(str(page.lastmod or ""))
        return entry


def _as_page(item: Any) -> PageItem | None:
    if isinstance(item, Mapping) and "url" in item and "images" in item:
        return PageItem(item["url"], item["images"], item.get("lastmod"))
    return item if isinstance(item, PageItem) else None


def _edited(entry: Entry, url: str, images: list[str]) -> Entry:
    sources = dict(zip(entry.images, entry.sources, strict=True))
    dropped = [LeftOut(image, source, Reason.EXCLUDED) for image, source in sources.items() if image not in images]
    return replace(
        entry,
        url=url,
        images=images,
        sources=[sources.get(image, Source.EXTRACTOR) for image in images],
        left_out=[each for each in entry.left_out if each.url not in images] + dropped,
    )


def _checked(url: object) -> str:
    if not (absolute := urls.absolute(str(url))):
        raise Failed(f"An item holds {url!r}, which is no full http or https URL. Check your pipelines.")
    return absolute

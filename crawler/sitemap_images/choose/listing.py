"""From the choices on each page to the sitemap's entries."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Protocol

from sitemap_images import dates, urls
from sitemap_images.choose.pages import matches
from sitemap_images.choose.placement import Placement
from sitemap_images.choose.samples import Hosts
from sitemap_images.model.facts import Choice, LeftOut
from sitemap_images.model.limits import MAX_IMAGES_PER_PAGE
from sitemap_images.model.pages import Decided, Entry
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.model.summary import Summary
from sitemap_images.options.job import Job
from sitemap_images.pictures import fold, sizes
from sitemap_images.site import Site

_FEW = 5  # so many hidden pictures or pages are no cause for a warning


class Spool(Protocol):
    def extend(self, entries: Iterable[Entry]) -> None: ...
    def get(self, url: str) -> Entry | None: ...
    def as_added(self) -> Iterator[Entry]: ...
    def by_url(self) -> Iterator[Entry]: ...


class Listing:
    """`add` the pages shallowest first, `settle`, then read `entries` or `all_entries`."""

    def __init__(self, job: Job, site: Site, spool: Spool, summary: Summary) -> None:
        self.job, self.site, self.spool, self.summary = job, site, spool, summary
        self.hosts = Hosts()
        self._placement = Placement(site.published(site.root))
        self._own_keys = lru_cache(maxsize=4_096)(self._read_own_keys)
        self._keeps_all = bool(job.export)
        self._hidden: dict[str, tuple[Reason, str]] = {}  # the images that the site keeps from Google, with an example

    def add(self, batch: list[Decided]) -> None:
        """Gives each page its `entry`, if it needs one."""
        for decided in batch:
            decided.entry = decided.entry or self._entry(decided)
            self._count(decided)
        entries = [decided.entry for decided in batch if decided.entry]
        images = [image for entry in entries for image in entry.images]
        self.hosts.add(list(map(self.site.crawled, images)) if self.site.public else images)
        self.spool.extend(entries)
        self._placement.count([entry for entry in entries if not entry.reason])

    def settle(self, unshared: Iterable[str]) -> None:
        """`unshared` are the images of scripts that only one page loads, and so that page's own."""
        self._placement.settle(self.spool.as_added(), map(self.site.published, unshared))

    def entries(self) -> Iterator[Entry]:
        """Those of `all_entries` that the sitemap holds."""
        return (entry for entry in self.all_entries() if not entry.reason)

    def all_entries(self) -> Iterator[Entry]:
        """Sorted by URL, with a reason on those that are not listed. Counts into the summary, so read them once."""
        summary, sources, origins = self.summary, Counter[Source](), set[str]()
        own = urls.origin(self.site.published(self.site.root)) + "/"
        unindexed, example = 0, ""
        listed = pages = 0
        for entry in self.spool.by_url():
            self._trim(entry)
            if not entry.reason and not entry.images and not self.job.all_pages:
                entry.reason = Reason.NO_PICTURES
                summary.leave_out_page(Reason.NO_PICTURES, entry.url)
            if entry.noindex and not entry.reason:
                unindexed, example = unindexed + 1, example or entry.url
            sources.update(entry.sources)
            listed, pages = listed + len(entry.images), pages + (not entry.reason)
            for image in entry.images if self._hidden else ():
                self._hidden.pop(sizes.key(image), None)
            origins.update([urls.origin(image) for image in entry.images if not image.startswith(own)])
            yield entry
        summary.sources = dict(sources.most_common())
        summary.other_hosts = sorted({urls.host(origin + "/") for origin in origins} - {urls.host(own)})
        self._warn_of_hidden(listed, pages)
        if unindexed:
            summary.warn(
                f"Pages that are noindex, and are listed only because of --ignore-noindex: {unindexed:,}, "
                f"such as {example}."
            )

    def alternates_of(self, url: str) -> dict[str, str]:
        """Google ignores an alternate that does not name the page in return. One on another site is believed."""
        if not self.job.all_pages or not (entry := self.spool.get(url)):
            return {}
        alternates = {language: target for language, target in entry.alternates.items() if self._may_name(target, url)}
        return alternates if set(alternates.values()) - {url} else {}

    def _count(self, decided: Decided) -> None:
        """What a page leaves out, and what of that the site hides."""
        published = self.site.published
        if not decided.reason:
            for each in decided.entry.left_out if decided.entry else ():
                self.summary.leave_out_image(each.reason, each.url)
                if each.reason.hides:
                    self._hidden[sizes.key(each.url)] = each.reason, each.url
        elif decided.reason.hides and "&" not in decided.page.url:  # a wiki's tools have thumbnails of their own
            shown = (each.sightings[0].url for each in decided.facts.pictures if each.may_count and not each.sign)
            self._hidden |= {sizes.key(published(url)): (decided.reason, published(decided.page.url)) for url in shown}

    def _warn_of_hidden(self, listed: int, pages: int) -> None:
        if len(self._hidden) > max(listed, _FEW):
            reason = Counter(reason for reason, _ in self._hidden.values()).most_common(1)[0][0]
            example = next(url for each, url in self._hidden.values() if each is reason)
            self.summary.warn(
                f"The site hides most of its pictures from Google: {len(self._hidden):,} are left out, and "
                f"{listed:,} listed. The main reason is “{reason.text}”, as with {example}."
            )
        blocked = [url for url, why in self.summary.page_reasons.items() if why is Reason.ROBOTS and "?" not in url]
        if len(blocked) > max(pages, _FEW):
            self.summary.warn(
                f"robots.txt blocks most of the site's pages, and so their pictures: {len(blocked):,}, "
                f"such as {min(blocked)}."
            )

    def _may_name(self, alternate: str, url: str) -> bool:
        if not self.site.page(alternate):
            return True
        other = self.spool.get(alternate)
        return bool(other and not other.reason and url in other.alternates.values())

    def _entry(self, decided: Decided) -> Entry | None:
        page, published = decided.page, self.site.published
        entry = Entry(published(page.url), [], page.declared or "")
        if decided.reason:
            self.summary.leave_out_page(decided.reason, entry.url)
            if not (self.job.all_pages and decided.reason is Reason.NOIMAGEINDEX):
                entry.reason = decided.reason
            if entry.reason and not (self._keeps_all and decided.facts.pictures):
                return None
            self._leave_out_all(decided, entry, decided.reason)
        else:
            self._add_images(decided, entry)
            entry.noindex = bool(page.noindex or page.noimageindex)
        if self._keeps_all:
            entry.pixels = [published(url) for url in _pixels(decided)]
        if decided.facts.modified:
            entry.lastmod = max(entry.lastmod, decided.facts.modified, key=dates.timestamp)
        if self.job.all_pages:
            entry.alternates = {language: published(url) for language, url in sorted(decided.facts.alternates.items())}
        return entry

    def _add_images(self, decided: Decided, entry: Entry) -> None:
        published = self.site.published if self.site.public else str
        images: dict[str, Source] = {}
        for choice in decided.choices:
            picture = choice.picture
            for sighting in choice.listed:
                url = published(sighting.url)
                images[url] = sighting.source
                if picture.link:
                    entry.teasers[url] = published(picture.link)
                if picture.standing:
                    entry.standings[url] = picture.standing
                if choice.is_borrowed:
                    entry.borrowed.append(url)
                if self._keeps_all:
                    entry.alts[url] = picture.alt
            if choice.folded or (choice.listed and (self._keeps_all or self.job.own_pictures)):
                self._add_sizes(choice, entry)
            if choice.reason:
                best = picture.sightings[0]
                entry.left_out.append(LeftOut(published(best.url), best.source, choice.reason, choice.evidence))
                if self._keeps_all:
                    entry.alts[published(best.url)] = picture.alt
        entry.images, entry.sources = list(images), list(images.values())

    def _add_sizes(self, choice: Choice, entry: Entry) -> None:
        published, best = self.site.published, choice.listed[0].url
        folded = {each.url: evidence for each, evidence in choice.folded}
        for each in {each.url: each for each in reversed(choice.picture.sightings)}.values():
            if all(each.url != listed.url for listed in choice.listed):
                evidence = folded.get(each.url) or fold.evidence(best, each.url)
                size = LeftOut(published(each.url), each.source, Reason.OTHER_SIZE, evidence, published(best))
                if each.url in folded:
                    entry.left_out.append(size)
                elif self._keeps_all or self.job.own_pictures:
                    entry.sizes.append(size)

    def _leave_out_all(self, decided: Decided, entry: Entry, reason: Reason) -> None:
        for picture in decided.facts.pictures:
            url = self.site.published(picture.sightings[0].url)
            entry.left_out.append(LeftOut(url, picture.sightings[0].source, reason))
            entry.alts[url] = picture.alt

    def _leave_out(self, entry: Entry, left_out: LeftOut) -> None:
        entry.left_out.append(left_out)
        self.summary.leave_out_image(left_out.reason, left_out.url)

    def _trim(self, entry: Entry) -> None:
        """Take out the images that another page lists, and those past the limit."""
        reasons = self._placement.elsewhere(entry)
        if self.job.keep:
            reasons = {image: reason for image, reason in reasons.items() if not matches(self.job.keep, image)}
        if self.job.own_pictures:
            for image, page in entry.teasers.items():
                if page != entry.url and image not in entry.standings and sizes.key(image) in self._own_keys(page):
                    reasons[image] = Reason.TEASER
        if not reasons and len(entry.images) <= MAX_IMAGES_PER_PAGE:
            return
        for number in reversed([number for number, image in enumerate(entry.images) if image in reasons]):
            image = entry.images.pop(number)
            self._leave_out(entry, LeftOut(image, entry.sources.pop(number), reasons[image]))
        for image, source in zip(entry.images[MAX_IMAGES_PER_PAGE:], entry.sources[MAX_IMAGES_PER_PAGE:], strict=True):
            self._leave_out(entry, LeftOut(image, source, Reason.TOO_MANY))
        del entry.images[MAX_IMAGES_PER_PAGE:], entry.sources[MAX_IMAGES_PER_PAGE:]

    def _read_own_keys(self, page: str) -> set[str]:
        """Of the pictures that a page lists, and not as teasers."""
        if not (entry := self.spool.get(page)):
            return set()
        elsewhere = self._placement.elsewhere(entry)
        listed = [image for image in entry.images if image not in elsewhere][:MAX_IMAGES_PER_PAGE]
        own = {image for image in listed if image not in entry.teasers}
        own.update([each.url for each in entry.sizes + entry.left_out if each.listed_as in own])
        return set(map(sizes.key, own))


def _pixels(decided: Decided) -> Iterator[str]:
    for picture in decided.facts.pictures:
        if picture.reason is Reason.BEACON or not {picture.width, picture.height}.isdisjoint((0, 1)):
            yield picture.sightings[0].url

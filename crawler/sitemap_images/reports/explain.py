"""`explain`, from the last publish: what the sitemap holds of a page or an image, and why."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from msgspec import Struct

from sitemap_images import records, urls
from sitemap_images.dates import moment
from sitemap_images.model.facts import Facts, LeftOut, Picture
from sitemap_images.model.pages import Page
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.options.job import Job
from sitemap_images.pictures import fold
from sitemap_images.reports import lookup
from sitemap_images.store import changes, database, entries
from sitemap_images.store.entries import Verdicts, key
from sitemap_images.store.jobs import StoredJob
from sitemap_images.store.outputs import Publish
from sitemap_images.store.state import Pages


class Seen(Struct):
    url: str
    source: Source | None
    evidence: str = ""  # that it is a size of the picture's first URL


class Explained(Struct):
    listed: list[str]
    reason: Reason | None
    sightings: list[Seen]  # best first
    evidence: str = ""  # for the reason


class Explanation(Struct):
    page: str
    listable: bool
    reason: Reason | None
    listed_as: str | None  # the page, or its canonical
    rendered: bool
    pictures: list[Explained]
    warnings: list[str]
    sitemap: str | None = None  # the file that this agrees with; None for a look at the page as it is now
    published: str | None = None  # when that was written


class Use(Struct):
    """A picture on one page."""

    page: str
    image: str  # the size that was chosen
    source: Source | None
    reason: Reason | None  # None where it is listed
    evidence: str = ""


class ImageExplanation(Struct):
    image: str
    listed: bool  # in this size or another
    reason: Reason | None  # the most common one, if no page lists it
    pages_listing: int
    pages_leaving_out: int
    uses: list[Use]  # up to 1,000 of either kind
    sitemap: str
    published: str


MAX_USES = 1_000
_OF_THE_PAGE = "that is why the whole page is left out"


def from_last_publish(job: Job) -> Explanation | ImageExplanation | None:
    """None if only a look at the page can tell: no crawl knows the URL, or the job asks for other options."""
    if job.fresh or job.is_local:
        return None
    unknown = None
    for stored in lookup.published(job):
        last, is_own = stored.output.publish, lookup.covers(stored, job.site)
        assert last
        is_image = urls.is_image_file(job.site)
        asks_anew = not job.choices.items() <= last.options.items()
        with database.read(stored.state.path) as db:
            view = _View(db, stored, last)
            if is_own and (page := view.page(job.site)) and page.reason is not Reason.NOT_HTML:
                return None if asks_anew else page
            image = view.image(job.site, thorough=is_own or is_image)
        if image.uses:
            return image
        if is_image and (is_own or job.state or job.out):
            unknown = unknown or image
    return unknown


def sizes_of(picture: Picture, published: Callable[[str], str], folded: dict[str, str]) -> list[Seen]:
    """Each of its sightings, with the evidence that it is a size of the first. `folded` has that of some."""
    best = picture.sightings[0].url
    return [
        Seen(published(url), source, "" if url == best else folded.get(url) or fold.evidence(best, url))
        for url, source in dict.fromkeys((each.url, each.source) for each in picture.sightings)
    ]


class _View:
    """One output's last publish."""

    def __init__(self, db: sqlite3.Connection, stored: StoredJob, last: Publish) -> None:
        self.db, self.output, self.site = db, stored.output.id, last.site
        self.pages = Pages(db)
        self.sitemap, self.published = str(stored.sitemap), moment(last.time)

    def page(self, asked: str) -> Explanation | None:
        crawled = self.site.page(asked) or asked
        url = self.site.published(crawled)
        entry = entries.get(self.db, self.output, url)
        reason = None if entry and entry[0] else self._why_left_out(url)
        if not entry and not reason:
            return None
        facts, target, problem = self._stored(crawled)
        if reason is Reason.REDIRECT and target != crawled and (there := self._listed_page(target)):
            return there
        if entry:
            pictures = self._explained(entry[1], facts)
        else:
            pictures = [Explained([], reason, self._seen(each)) for each in facts.pictures]
        listed_as = None if reason else url
        if reason is Reason.DUPLICATE and target:
            listed_as = self.site.published(target)
        return Explanation(
            page=url,
            listable=not reason,
            reason=reason,
            listed_as=listed_as,
            rendered=facts.rendered,
            pictures=pictures,
            warnings=[f"Its last request failed: {problem}."] if problem else [],
            sitemap=self.sitemap,
            published=self.published,
        )

    def image(self, asked: str, *, thorough: bool) -> ImageExplanation:
        """`thorough` also searches the pages' facts, for another size of a picture or a page that is left out."""
        url = self.site.published(self.site.crawled(asked))
        keys = {key(url)}
        uses, listing, leaving = self._uses(keys)
        if larger := {key(each.listed_as) for use in uses for each in self._left_out(use.page, keys) if each.listed_as}:
            uses, listing, leaving = self._uses(keys | larger)
        uses = uses or list(self._removed(keys))
        if not uses and thorough and (found := self._search(self.site.crawled(asked))):
            page, picture = found
            seen = self._seen(picture)
            uses, listing, leaving = self._uses({key(each.url) for each in seen})
            if not uses and (reason := self._why_left_out(page)):
                uses, leaving = [Use(page, seen[0].url, seen[0].source, reason, _OF_THE_PAGE)], 1
        # That another page lists it explains nothing, where none does.
        reasons = Counter(each.reason for each in uses if each.reason is not Reason.SITE_WIDE)
        return ImageExplanation(
            image=url,
            listed=bool(listing),
            reason=None if listing else next((reason for reason, _ in reasons.most_common()), None),
            pages_listing=listing,
            pages_leaving_out=leaving,
            uses=uses,
            sitemap=self.sitemap,
            published=self.published,
        )

    def _listed_page(self, crawled: str) -> Explanation | None:
        entry = entries.get(self.db, self.output, self.site.published(crawled)) if crawled else None
        return self.page(crawled) if entry and entry[0] else None

    def _why_left_out(self, url: str) -> Reason | None:
        return entries.why_left_out(self.db, self.output, url) or changes.why_removed(self.db, self.output, url)

    def _stored(self, crawled: str) -> tuple[Facts, str, str]:
        """A page's facts, where it redirects or its canonical, and what is wrong if it is failing."""
        page = self.pages.known(crawled) or Page(crawled)
        facts = records.facts(page.record) if page.record else Facts()
        return facts, page.target, page.detail if page.failing_since else ""

    def _seen(self, picture: Picture) -> list[Seen]:
        return sizes_of(picture, self.site.published, {})

    def _explained(self, verdicts: Verdicts, facts: Facts) -> list[Explained]:
        sightings = [self._seen(picture) for picture in facts.pictures]
        by_url = {each.url: seen for seen in reversed(sightings) for each in seen}
        found: dict[str, Explained] = {}  # by the picture's best URL
        for image, source in zip(verdicts.images, verdicts.sources, strict=True):
            seen = by_url.get(image, [Seen(image, source)])
            found.setdefault(seen[0].url, Explained([], None, seen)).listed.append(image)
        left_out = []
        for each in verdicts.left_out:
            seen = by_url.get(each.url, [Seen(each.url, each.source)])
            if listed := next((one for one in found.values() if each.listed_as in one.listed), None):
                listed.sightings = [*listed.sightings, Seen(each.url, each.source, each.evidence), *seen[1:]]
            else:
                left_out.append(Explained([], each.reason, seen, each.evidence))
        return [*found.values(), *left_out]

    def _uses(self, keys: set[int]) -> tuple[list[Use], int, int]:
        """Some uses of a picture, and on how many pages it is listed and left out."""
        uses, totals = [], []
        for is_listed in (True, False):
            pages = entries.with_picture(self.db, self.output, keys, is_listed=is_listed)
            found = [
                use for page in pages[:MAX_USES] for use in self._uses_on(page, keys) if is_listed != bool(use.reason)
            ]
            totals.append(len({use.page for use in found}) + len(pages[MAX_USES:]))
            uses += found
        return uses, totals[0], totals[1]

    def _uses_on(self, page: str, keys: set[int]) -> Iterator[Use]:
        _, verdicts = entries.get(self.db, self.output, page) or (False, Verdicts())
        for image, source in zip(verdicts.images, verdicts.sources, strict=True):
            if key(image) in keys:
                yield Use(page, image, source, None)
        for each in verdicts.left_out:
            if key(each.url) in keys:
                yield Use(page, each.url, each.source, each.reason, each.evidence)

    def _left_out(self, page: str, keys: set[int]) -> list[LeftOut]:
        _, verdicts = entries.get(self.db, self.output, page) or (False, Verdicts())
        return [each for each in verdicts.left_out if key(each.url) in keys]

    def _removed(self, keys: set[int]) -> Iterator[Use]:
        for picture in keys:
            for page, image, reason in islice(changes.removals(self.db, self.output, picture), MAX_USES):
                went_with_its_page = changes.why_removed(self.db, self.output, page) is reason
                yield Use(page, image, None, reason, _OF_THE_PAGE if went_with_its_page else "")

    def _search(self, image: str) -> tuple[str, Picture] | None:
        """The first page whose facts name an image, and the picture that it is a size of."""
        wanted = image.encode()
        for url, record in self.pages.all_records():
            if wanted not in records.unpack(record):
                continue
            for picture in records.facts(record).pictures:
                if any(each.url == image for each in picture.sightings):
                    return self.site.published(url), picture
        return None

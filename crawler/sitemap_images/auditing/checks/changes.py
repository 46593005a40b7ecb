"""What is new and what is fixed since the last audit. Only what was checked both times, by one rule, is compared."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from sitemap_images.auditing.checks.inventory import Inventory
from sitemap_images.auditing.collect.pictures import are_alike
from sitemap_images.auditing.collect.uses import Collector
from sitemap_images.auditing.findings import UNUSABLE, Group, Kind
from sitemap_images.auditing.results import Finding
from sitemap_images.model.reasons import Reason
from sitemap_images.options.job import Job
from sitemap_images.store.state import State

# Raise a kind's number when the same site would give it other findings. A kind that is not here has 1.
_REVISIONS = dict.fromkeys(
    (
        *(Kind.NOT_IN_SITEMAP, Kind.STALE_IN_SITEMAP, Kind.NO_SITEMAP, Kind.SITEMAP_WITHOUT_IMAGES, Kind.TRAP),
        *(Kind.PAGE_NOINDEX, Kind.WRONG_EXTENSION, Kind.NEAR_DUPLICATE, Kind.LAZY_HERO),
        *(Kind.PREVIEW_RESTRICTED, Kind.PREVIEW_LOGO, Kind.PREVIEW_SMALL, Kind.PREVIEW_MISSING),
        *(Kind.ENTITY_NO_IMAGE, Kind.PRODUCT_IMAGE_SMALL, Kind.CSS_ONLY, Kind.SCRIPT_ONLY, Kind.DUPLICATE_FILE),
    ),
    2,
)
_DATE_NOTE, _RULES_NOTE = "audited", "audit rules"
_REFUSED = frozenset({Kind.ROBOTS_TXT, Kind.UNCHECKED})
# The kinds that are checked even of a file that cannot be read.
_OF_THE_REQUEST = UNUSABLE | _REFUSED | {Kind.BROKEN_FULL_SIZE}
_OF_SITEMAPS = (Kind.NOT_IN_SITEMAP, Kind.STALE_IN_SITEMAP, Kind.NO_SITEMAP, Kind.SITEMAP_WITHOUT_IMAGES)


class Changes:
    """All URLs here are as published."""

    def __init__(self, state: State, job: Job) -> None:
        self.state = state
        self.previous: str | None = state.note(_DATE_NOTE)
        self._last_rules = state.note(_RULES_NOTE, {})
        self.is_upgrade = bool(self.previous) and not self._last_rules  # from state format 1
        self.fixed: dict[Kind, list[str]] = {kind: [] for kind in Kind}
        self.not_compared: list[Kind] = []
        self._rules = {kind.value: _rule(kind, job) for kind in Kind}
        self._added: dict[str, list[str]] = {}  # to the record of findings, by kind
        self._dropped: dict[str, set[str]] = {}

    def compare(
        self,
        findings: Mapping[Kind, Collection[Finding]],
        was_checked: Callable[[Kind, str], bool],
        picture: Callable[[str], str],
    ) -> None:
        """Marks the new findings. `picture` is equal for the URLs of one picture, between which a finding may move."""
        last: dict[str, set[str]] = defaultdict(set)
        for name, url in self.state.db.execute("SELECT kind, url FROM audited"):
            last[name].add(url)
        for kind in Kind:
            before, now = last.pop(kind, set()), {finding.url: finding for finding in findings[kind]}
            came, gone = now.keys() - before, before - now.keys()
            self._added[kind.value] = sorted(came)
            if not self.previous or not (came or gone):
                continue
            if not _is_same_rule(self._last_rules.get(kind), self._rules[kind]):
                self.not_compared.append(kind)
                self._dropped[kind.value] = gone
                continue
            # What could not be checked stays on record, so that it is not new when it shows again.
            gone = {url for url in gone if was_checked(kind, url)}
            self._dropped[kind.value] = gone
            subject = str if kind in UNUSABLE else picture
            left, arrived = set(map(subject, gone)), set(map(subject, came))
            self.fixed[kind] = sorted(url for url in gone if subject(url) not in arrived)
            for url in came:
                now[url].new = subject(url) not in left

    def remember(self, date: str) -> None:
        for statement, changed in (
            ("DELETE FROM audited WHERE kind = ? AND url = ?", self._dropped),
            ("INSERT INTO audited VALUES (?, ?)", self._added),
        ):
            self.state.db.executemany(statement, ((kind, url) for kind, urls in changed.items() for url in urls))
        self.state.set_note(_DATE_NOTE, date)
        self.state.set_note(_RULES_NOTE, self._rules)


def _rule(kind: Kind, job: Job) -> list[object]:
    """The revision of a kind's rule, then the options that it depends on."""
    is_measured = job.render in ("auto", "always")
    options: dict[Kind, list[object]] = {
        Kind.HEAVY: [job.heavy_kb],
        Kind.OVERSIZED: [job.oversize, is_measured],
        Kind.LAZY_HERO: [is_measured],
    }
    return [_REVISIONS.get(kind, 1), *options.get(kind, ())]


def _is_same_rule(last: list[object] | None, now: list[object]) -> bool:
    """An audit of state format 1 noted no rules: it had the first revisions, and measured nothing in a browser."""
    if last is None:
        return now[0] == 1 and now[-1] is not True
    return last == now


class Checked:
    """What this audit was able to check. It takes published URLs."""

    def __init__(self, collector: Collector, inventory: Inventory, *, is_upgrade: bool) -> None:
        self.is_upgrade = is_upgrade
        self.site, self.survey, self.files = collector.site, collector.survey, collector.files
        self.left_out, self.knows_sitemaps = collector.left_out, collector.sitemaps.is_whole
        self.was_cut_short = Reason.LIMIT in collector.summary.pages_left_out
        self.pages = {page.page for page in inventory.pages}
        lost = [file for file in self.files.values() if file.fault and file.digest]
        self.lost_digests = {file.digest for file in lost}
        self.lost_photos = [file.likeness for file in lost if file.likeness]
        self.showing_lost = {
            page for kind in UNUSABLE | _REFUSED for finding in inventory.found.of(kind) for page in finding.pages
        }

    def includes(self, kind: Kind, published: str) -> bool:
        url = self.site.crawled(published)
        if kind in _OF_SITEMAPS and not self.knows_sitemaps:
            return False
        if kind is Kind.PREVIEW_MISSING and published in self.showing_lost:
            return False
        file = self.files.get(url)
        if file and file.fault in _REFUSED:
            return kind in _REFUSED
        if file and file.fault in UNUSABLE:
            return kind in _OF_THE_REQUEST
        picture = self.survey.picture_of(url)
        # An earlier release took for a picture what may now be an icon on that page, and a picture on another.
        if url in self.left_out and (not picture or self.is_upgrade):
            return bool(file) and kind in UNUSABLE
        if not picture:
            return not self.was_cut_short or published in self.pages
        best = self.files[picture.url]
        if kind is Kind.DUPLICATE_FILE and best.digest in self.lost_digests:
            return False
        if kind is Kind.NEAR_DUPLICATE and (own := best.likeness):
            return not any(are_alike(own, lost) for lost in self.lost_photos)
        return picture.is_open or kind.group is Group.INDEXING

    def picture(self, published: str) -> str:
        picture = self.survey.picture_of(self.site.crawled(published))
        return picture.url if picture else published

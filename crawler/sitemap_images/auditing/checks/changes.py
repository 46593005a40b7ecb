"""What is new and what is fixed since the last audit. Only what was checked both times, by one rule, is compared."""

from sitemap_images.auditing.checks.inventory import Inventory
from sitemap_images.auditing.collect.uses import Collector
from sitemap_images.auditing.findings import OF_ANY_FILE, UNUSABLE, Group, Kind
from sitemap_images.auditing.model import Coverage, Finding, Fixed
from sitemap_images.engine.context import Context
from sitemap_images.model.reasons import Reason
from sitemap_images.pictures.pixels import are_alike
from sitemap_images.store.audit import AuditStore, Recorded

# Raise a kind's number when the same site would give it other findings. A kind that is not here has 1.
_REVISIONS = {
    2: "not-in-sitemap stale-in-sitemap no-sitemap sitemap-without-images trap page-noindex wrong-extension lazy-hero "
    "preview-restricted preview-logo preview-missing entity-no-image product-image-small broken damaged robots-txt "
    "alt-missing heavy oversized gps licence-conflict licence-incomplete broken-link",
    3: "near-duplicate duplicate-file preview-small css-only script-only",
}
_DATE_NOTE, _RULES_NOTE = "audited", "audit rules"
_REFUSED = frozenset({Kind.ROBOTS_TXT, Kind.BLOCKED_UNMEASURED, Kind.UNCHECKED})
# The kinds that are checked even of a file that cannot be read.
_OF_THE_REQUEST = UNUSABLE | _REFUSED | {Kind.BROKEN_FULL_SIZE}


class Changes:
    """Marks the new findings, and finds the fixed ones. All URLs here are as published."""

    def __init__(self, context: Context, collector: Collector, inventory: Inventory, skipped: dict[Kind, str]) -> None:
        self.state, self.store = context.state, AuditStore(context.state)
        self.previous: str | None = self.state.note(_DATE_NOTE)
        self.fixed: dict[Kind, list[Fixed]] = {kind: [] for kind in Kind}
        self.not_compared: list[Kind] = []
        self._checked = _Checked(context, collector, inventory, skipped)
        self._rules = _rules(context, is_measured=collector.finder.has_measured)
        self._record: dict[str, Recorded] = {}
        last, last_rules = self.store.findings(), self.state.note(_RULES_NOTE, {})
        for kind in Kind:
            before, now = last[kind], {finding.url: finding for finding in inventory.found.of(kind)}
            self._record[kind.value] = {url: finding.pages for url, finding in now.items()}
            if last_rules.get(kind) == self._rules[kind]:
                self._compare(kind, before, now)
            elif self.previous and before.keys() != now.keys():
                self.not_compared.append(kind)

    def remember(self, date: str) -> None:
        self.store.save_findings(self._record)
        self.state.set_note(_DATE_NOTE, date)
        self.state.set_note(_RULES_NOTE, self._rules)

    def _compare(self, kind: Kind, before: Recorded, now: dict[str, Finding]) -> None:
        came, gone = now.keys() - before.keys(), before.keys() - now.keys()
        # What could not be checked stays on record, so that it is not new when it shows again.
        unchecked = {url for url in gone if not self._checked.includes(kind, url)}
        self._record[kind] |= {url: before[url] for url in unchecked}
        gone -= unchecked
        # A finding may move between the sizes of one picture.
        subject = str if kind in UNUSABLE else self._checked.picture
        left, arrived = set(map(subject, gone)), set(map(subject, came))
        for url in came:
            now[url].new = subject(url) not in left
        self.fixed[kind] = [Fixed(kind, url) for url in sorted(gone) if subject(url) not in arrived]
        for url in sorted(now.keys() & before.keys()):
            lacking = sorted(set(before[url]).difference(now[url].pages))
            if mended := [page for page in lacking if self._checked.is_mended(now[url], page)]:
                self.fixed[kind].append(Fixed(kind, url, mended))


class _Checked:
    """What this audit was able to check."""

    def __init__(self, context: Context, collector: Collector, inventory: Inventory, skipped: dict[Kind, str]) -> None:
        self.site, self.survey, self.files, self.inventory = context.site, collector.survey, collector.files, inventory
        self.left_out, self.skipped = collector.left_out, skipped
        self.was_cut_short = Reason.LIMIT in context.summary.pages_left_out
        lost = [file for file in self.files.values() if file.fault and file.digest]
        self.lost_digests = {file.digest for file in lost}
        self.lost_photos = [file.miniature for file in lost if file.miniature]
        self.showing_lost = {
            page for kind in UNUSABLE | _REFUSED for finding in inventory.found.of(kind) for page in finding.pages
        }

    def includes(self, kind: Kind, published: str) -> bool:
        url = self.site.crawled(published)
        if kind in self.skipped and kind is not Kind.OVERSIZED:  # whose rule says how far it was checked
            return False
        if kind is Kind.PREVIEW_MISSING and published in self.showing_lost:
            return False
        if kind is Kind.PREVIEW_NOT_ENABLED and (self.was_cut_short or self.showing_lost):
            return False
        file = self.files.get(url)
        if file and file.fault in _REFUSED:
            return kind in _REFUSED
        if file and file.fault in UNUSABLE:
            return kind in _OF_THE_REQUEST
        if not (picture := self.survey.picture_of(url)):
            return url not in self.left_out and (not self.was_cut_short or published in self.inventory.pages)
        if not picture.is_content:
            return kind in OF_ANY_FILE
        best = self.files[picture.url]
        if kind is Kind.DUPLICATE_FILE and best.digest in self.lost_digests:
            return False
        if kind is Kind.NEAR_DUPLICATE and (own := best.miniature):
            return not any(are_alike(own, lost) for lost in self.lost_photos)
        return picture.is_open or kind.group is Group.INDEXING

    def is_mended(self, finding: Finding, published: str) -> bool:
        """Whether a page shows the picture without the fault. One that merely lacks it may rotate its pictures."""
        page, image = self.inventory.pages.get(published), self.inventory.images.get(finding.image)
        if not page or not page.indexable or not image:
            return False
        uses = [use for use in self.inventory.uses(page) if use.image == image.url]
        return finding.kind not in uses[0].findings if uses else image.coverage is Coverage.DECORATION

    def picture(self, published: str) -> str:
        picture = self.survey.picture_of(self.site.crawled(published))
        return picture.url if picture else published


def _rules(context: Context, *, is_measured: bool) -> dict[str, list[object]]:
    """For each kind, the revision of its rule, then the options that it depends on."""
    revisions = {Kind(name): number for number, names in _REVISIONS.items() for name in names.split()}
    options: dict[Kind, list[object]] = {
        Kind.HEAVY: [context.job.heavy_kb],
        Kind.OVERSIZED: [context.job.oversize, is_measured],
        Kind.LAZY_HERO: [is_measured],
    }
    return {kind.value: [revisions.get(kind, 1), *options.get(kind, ())] for kind in Kind}

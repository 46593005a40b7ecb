"""Judges every use once the whole site is known, and holds the outcome: findings, images and pages."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from isal import isal_zlib
from msgspec import Struct, msgpack
from msgspec.structs import asdict

from sitemap_images.auditing.checks.images import (
    LICENCE_FIELDS,
    Checks,
    is_licensable,
    licence_lacks,
    licence_origin,
    merged_licence,
)
from sitemap_images.auditing.checks.pages import Previews
from sitemap_images.auditing.collect.downloads import Saving
from sitemap_images.auditing.collect.pictures import SitePicture, Survey
from sitemap_images.auditing.findings import RANK, WEIGHT, Kind, Severity, worst_first
from sitemap_images.auditing.model import (
    NO_LICENCE,
    Coverage,
    Element,
    Fault,
    Finding,
    Image,
    PageRow,
    Saved,
    Use,
    UseRow,
    Visit,
)
from sitemap_images.site import Site

_ALL_FIELDS = list(LICENCE_FIELDS)

_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder(list[UseRow]).decode


class Findings:
    def __init__(self, site: Site) -> None:
        self.published = site.published
        self.by_kind: dict[Kind, dict[str, Finding]] = {kind: {} for kind in Kind}  # by the URL as crawled
        # A finding's detail is that of its first page. These differ from it, by their page's place in its list.
        self.other_details: dict[tuple[Kind, str], dict[int, str]] = {}
        # For the faults of elements, so that tasks can tell a template's fault from a person's.
        self.places: dict[Kind, dict[str, str]] = {kind: {} for kind in Kind}  # where each URL first had it
        self.faulty_at: Counter[tuple[Kind, str]] = Counter()
        self.elements_at: Counter[str] = Counter()

    def note(self, fault: Fault, page: str = "", image: str = "") -> bool:
        """`page` and `image` are published URLs. False if that page has the finding already."""
        kind = fault.kind
        finding = self.by_kind[kind].get(fault.url)
        if finding is None:
            url = self.published(fault.url)
            image = "" if kind is Kind.OTHER_HOST else image
            finding = Finding(kind, kind.severity, url, fault.detail, image, new=False, page_count=0, pages=[])
            self.by_kind[kind][fault.url] = finding
        if fault.place:
            self.places[kind].setdefault(fault.url, fault.place)
            self.faulty_at[kind, fault.place] += 1
        if not page or (finding.pages and finding.pages[-1] == page):
            return False
        if fault.detail != finding.detail:
            self.other_details.setdefault((kind, finding.url), {})[finding.page_count] = fault.detail
        finding.pages.append(page)
        finding.page_count += 1
        return True

    def sort(self) -> None:
        """The new ones first, then those on the most pages."""
        for kind, findings in self.by_kind.items():
            order = sorted(findings.items(), key=lambda item: (not item[1].new, -item[1].page_count, item[0]))
            self.by_kind[kind] = dict(order)

    def of(self, kind: Kind) -> Iterator[Finding]:
        return iter(self.by_kind[kind].values())


class _Record(Struct, gc=False):
    """What the pages so far say of one picture."""

    url: str  # as published
    page: str = ""  # the one where most is wrong with it
    row: UseRow | None = None
    badness: tuple[bool, int] = (False, -1)
    page_count: int = 0
    kinds: list[Kind] = []  # worst first


class Inventory:
    """`add` every visit, then `close`."""

    def __init__(self, survey: Survey, checks: Checks, ignored: set[Kind]) -> None:
        self.survey, self.checks, self.ignored = survey, checks, ignored
        self.files, self.published = survey.files, checks.site.published
        self.found = Findings(checks.site)
        self.images: dict[str, Image] = {}  # by URL, worst first
        self.pages: dict[str, PageRow] = {}  # likewise
        self.saved: dict[str, Saved] = {}  # by the image's URL, as are the thumbnails
        self.thumbnails: dict[str, bytes] = {}
        self._previews = Previews(survey)
        self._records = {picture: _Record(self.published(picture.url)) for picture in survey.pictures}
        self._uses: dict[str, bytes] = {}  # packed, by page

    def add(self, visit: Visit) -> None:
        page = self.published(visit.url)
        noted: list[Kind] = []
        faults: dict[SitePicture, list[Fault]] = defaultdict(list)
        uses: dict[SitePicture, list[Use]] = defaultdict(list)
        for use in visit.uses:
            picture = self.survey.by_url[use.url]
            uses[picture].append(use)
            faults[picture] += self.checks.of(use, picture, visit.reason)
            if not visit.reason:
                self.found.elements_at.update([element.tag.place for element in use.elements])
        of_page = list(visit.faults)
        for fault, subject in self._previews.of(visit) if not visit.reason else ():
            (faults[subject] if subject and subject in uses else of_page).append(fault)
        noted += [fault.kind for fault in of_page if self.found.note(fault, page)]
        rows = []
        for picture, own in uses.items():
            record = self._records[picture]
            noted += [fault.kind for fault in faults[picture] if self.found.note(fault, page, record.url)]
            row = self._use_row(record.url, own, faults[picture])
            if picture.is_content or row.findings:
                rows.append(row)
                _update(record, page, row, is_open=not visit.reason)
        self._uses[page] = isal_zlib.compress(_encode(rows), 1)
        self.pages[page] = self._page_row(visit, len(rows), noted)

    def close(self) -> None:
        for fault in self._previews.of_the_site(self.checks.site):
            self.found.note(fault)
        images = [self._image(picture, record, record.row) for picture, record in self._records.items() if record.row]
        self._records.clear()
        images.sort(key=lambda each: (_worst(each.findings), -len(each.findings), -each.page_count))
        self.images = {image.url: image for image in images}
        pages = sorted(self.pages.values(), key=lambda each: (-each.errors, -each.warnings, -each.notices, -each.bytes))
        self.pages = {page.page: page for page in pages}

    def too_heavy(self) -> dict[str, list[Finding]]:
        """The files that pages load and that have findings on their weight, by their URLs as crawled."""
        found: dict[str, list[Finding]] = defaultdict(list)
        for kind in worst_first(WEIGHT - self.ignored):
            for url, finding in self.found.by_kind[kind].items():
                if url in self.survey.shown_widths:
                    found[url].append(finding)
        return found

    def add_savings(self, savings: Mapping[str, Saving]) -> None:
        for url, findings in self.too_heavy().items():
            if not (saving := savings.get(url)):
                continue
            image = self.images[findings[0].image]
            saved = self.saved.setdefault(image.url, Saved(image.url, bytes=0, saving=0, basis="measured"))
            saved.bytes += self.files[url].size
            saved.saving += saving.bytes
            saved.basis = saved.basis if saving.is_measured else "estimated"
            image.saving, image.saving_basis = saved.saving, saved.basis
            for page in {page for finding in findings for page in finding.pages}:
                self.pages[page].saving += saving.bytes

    def uses(self, page: PageRow) -> list[UseRow]:
        return _decode(isal_zlib.decompress(self._uses[page.page]))

    def all_uses(self) -> Iterator[tuple[PageRow, UseRow]]:
        return ((page, use) for page in self.pages.values() for use in self.uses(page))

    def _use_row(self, image: str, uses: list[Use], faults: list[Fault]) -> UseRow:
        kinds = worst_first({fault.kind for fault in faults} - self.ignored)
        use, elements = uses[0], [element for use in uses for element in use.elements]
        if not elements:
            return UseRow(image, self.published(use.url), use.source, None, None, None, None, False, 0, kinds)
        element = _at_fault(elements, faults) if len(elements) > 1 else elements[0]
        tag = element.tag
        return UseRow(
            image=image,
            shown_url=self.published(element.url),
            source=use.source,
            alt=tag.alt,
            width=tag.width,
            height=tag.height,
            shown_width=element.shown_width or None,
            lazy=tag.lazy or not tag.has_src,
            elements=len(elements),
            findings=kinds,
        )

    def _page_row(self, visit: Visit, images: int, noted: list[Kind]) -> PageRow:
        kinds = [kind for kind in noted if kind not in self.ignored]
        severities = Counter([kind.severity for kind in kinds])
        previews = visit.appearance.previews
        return PageRow(
            page=self.published(visit.url),
            title=visit.appearance.title,
            indexable=not visit.reason,
            reason=visit.reason,
            images=images,
            bytes=sum([self.files[url].size for url in {url for use in visit.uses for url in use.loaded}]),
            saving=0,
            preview=self.published(previews[0]) if previews else "",
            errors=severities[Severity.ERROR],
            warnings=severities[Severity.WARNING],
            notices=severities[Severity.NOTICE],
            findings=worst_first(set(kinds)),
        )

    def _image(self, picture: SitePicture, record: _Record, row: UseRow) -> Image:
        file = self.files[picture.url]
        if thumbnail := file.thumbnail or self._other_thumbnail(picture):
            self.thumbnails[record.url] = thumbnail
        licence = merged_licence(picture.licence, file.licence)
        has_licence = licence != NO_LICENCE
        return Image(
            url=record.url,
            shown_url=row.shown_url,
            page=record.page,
            source=row.source,
            status=file.status,
            format=file.format,
            bytes=file.size,
            width=file.width,
            height=file.height,
            alt=row.alt,
            in_sitemap=picture.in_sitemap,
            **asdict(licence),
            licence_from=licence_origin(picture.licence, file.licence) if has_licence else "",
            licensable=has_licence and is_licensable(licence),
            licence_lacks=licence_lacks(licence) if has_licence else _ALL_FIELDS,
            page_count=record.page_count,
            coverage=self._coverage(picture),
            findings=record.kinds,
            saving=0,
            saving_basis="",
        )

    def _other_thumbnail(self, picture: SitePicture) -> bytes:
        own = (url for url in picture.sizes if self.survey.by_url.get(url) is picture)
        return next((thumbnail for url in own if (thumbnail := self.files[url].thumbnail)), b"")

    def _coverage(self, picture: SitePicture) -> Coverage:
        """By the facts, whatever findings are ignored."""
        fault = self.files[picture.url].fault
        if not picture.is_content:
            return Coverage.DECORATION
        if fault in (Kind.UNCHECKED, Kind.BLOCKED_UNMEASURED) and picture.is_open:
            return Coverage.UNCHECKED
        if fault or not picture.is_open or picture.url in self.found.by_kind[Kind.EXPIRING_URL]:
            return Coverage.BLOCKED
        if not picture.has_src:
            return Coverage.HARD
        return Coverage.LISTED if picture.in_sitemap else Coverage.UNLISTED


def _update(record: _Record, page: str, row: UseRow, *, is_open: bool) -> None:
    record.page_count += 1
    if row.findings != record.kinds:
        record.kinds = worst_first({*record.kinds, *row.findings}) if record.kinds else row.findings
    badness = is_open, 2 * len(row.findings) + (row.elements > 0)
    if badness > record.badness:
        record.badness, record.page, record.row = badness, page, row


def _at_fault(elements: list[Element], faults: list[Fault]) -> Element:
    """Of several that show one picture on a page, the one with the worst alt text, then the most faults."""
    counts = Counter((fault.url, fault.place) for fault in faults)
    return max(elements, key=lambda each: (each.tag.alt is None, counts[each.url, each.tag.place]))


def _worst(kinds: list[Kind]) -> int:
    return RANK[kinds[0]] if kinds else len(RANK)

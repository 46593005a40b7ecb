"""The records that an audit works with, and those that it hands out."""

from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from sitemap_images.auditing.findings import Kind, Severity
from sitemap_images.model.appearance import Appearance, Licence, Tag
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.pictures.pixels import Miniature

NO_LICENCE = Licence()
MAX_TEXT = 500  # characters kept of a licence field
LIGHT_BYTES = 30_000  # a file under this is not worth making lighter


class File(Struct, omit_defaults=True, gc=False):
    """What an image's URL answered."""

    status: int = 0
    fault: Kind | None = None  # why it is of no use
    detail: str = ""
    moved_to: str = ""
    robots_header: str = ""
    negotiated: bool = False  # the server picks the format by who asks
    size: int = 0
    digest: int = 0  # as `miniature`, that of the last good answer if this one failed
    format: str = ""
    width: int = 0
    height: int = 0
    gps: bool = False
    licence: Licence = NO_LICENCE
    miniature: Miniature | None = None
    is_featureless: bool = False  # a colour, a gradient or a faint texture
    thumbnail: bytes = b""


class Element(Struct, array_like=True, gc=False):
    """An `img`, with what a browser measured of it or of its place in the template."""

    url: str  # the file that it loads
    tag: Tag
    lacks_src: bool
    shown_width: int = 0
    shown_height: int = 0
    is_lazy_hero: bool = False


class Use(Struct, array_like=True, gc=False):
    """A picture on a page, with the URLs as crawled."""

    url: str  # the one that a sitemap would list
    source: Source
    sources: frozenset[Source]
    is_loaded: bool  # whether the page may load `url`, as it does the sizes of a srcset
    elements: list[Element] = []
    others: list[str] = []  # the sizes that are fetched too: those that the elements load, and the page's preview
    linked: str = ""  # a larger file that the page links to, if that could not be listed
    licence: Licence | None = None  # from structured data
    junk: Reason | None = None  # an icon or the like, which is of no interest to a search
    is_listed: bool = True  # by our own sitemap

    @property
    def loaded(self) -> list[str]:
        """The files that a browser downloads, taking each element's `src` for its `srcset`."""
        if self.elements:
            return [element.url for element in self.elements]
        return [self.url] if self.is_loaded else []


class Fault(Struct, frozen=True, array_like=True, gc=False):
    """A finding as seen on one page. Faults of one kind and URL are one finding."""

    kind: Kind
    url: str
    detail: str = ""
    place: str = ""  # of the element at fault


class Visit(Struct, array_like=True, gc=False):
    """All that is kept of a page until the whole site is known."""

    url: str
    reason: Reason | None  # why Google takes no picture from it
    appearance: Appearance
    uses: list[Use]
    faults: list[Fault]  # of its links, its canonical and its entry in a sitemap


class Finding(Struct, gc=False):
    kind: Kind
    severity: Severity
    url: str
    detail: str
    image: str  # its row among the images, if it has one
    new: bool
    page_count: int
    pages: list[str]
    task: int = 0


class Fixed(Struct, omit_defaults=True, gc=False):
    kind: Kind
    url: str
    pages: list[str] = []  # where it is mended, if other pages still have it


class Coverage(StrEnum):
    LISTED = "listed"
    UNLISTED = "unlisted"
    HARD = "hard-to-find"
    BLOCKED = "blocked"
    UNCHECKED = "unchecked"
    DECORATION = "decoration"  # no picture, and listed only for its findings


class Image(Struct, gc=False):
    """A row of images.csv: one picture, under its best URL."""

    url: str
    shown_url: str
    page: str
    source: Source
    status: int
    format: str
    bytes: int
    width: int
    height: int
    alt: str | None
    in_sitemap: bool | None
    creator: str
    credit: str
    copyright: str
    licence: str
    licensor: str
    licence_from: str
    licensable: bool
    licence_lacks: list[str]
    page_count: int
    coverage: Coverage
    findings: list[Kind]
    saving: int
    saving_basis: str  # measured, estimated, or empty


class UseRow(Struct, array_like=True, gc=False):
    """A row of uses.csv, after its page: one picture on one page."""

    image: str
    shown_url: str
    source: Source
    alt: str | None
    width: int | None
    height: int | None
    shown_width: int | None
    lazy: bool
    elements: int
    findings: list[Kind]


class PageRow(Struct, gc=False):
    """A row of pages.csv."""

    page: str
    title: str
    indexable: bool
    reason: Reason | None
    images: int
    bytes: int
    saving: int
    preview: str
    errors: int
    warnings: int
    notices: int
    findings: list[Kind]
    impressions: int | None = None  # in image search, if Search Console has figures for it
    clicks: int | None = None


class Tally(Struct):
    """The findings of one kind."""

    kind: Kind
    severity: Severity
    group: str
    title: str
    fix: str
    findings: int
    pages: int
    new: int
    fixed: int


class Template(Struct):
    """A place in the page template where nearly every element has a fault."""

    selector: str
    images: int
    pages: int


class Task(Struct):
    """The findings that one piece of work would end."""

    title: str
    severity: Severity
    why: str
    who: str
    cause: str
    templates: list[Template]
    kinds: dict[Kind, int]  # with the numbers of their findings
    images: int
    pages: int
    saving: int
    examples: list[str]  # a few of its images
    impressions: int = 0  # of its pages


class Saved(Struct, gc=False):
    url: str
    bytes: int  # of the files that pages load
    saving: int
    basis: str


class Savings(Struct):
    """In bytes, but for the numbers of images."""

    total: int = 0
    measured: int = 0
    estimated: int = 0
    measured_images: int = 0
    estimated_images: int = 0
    top: list[Saved] = []


class Audit(Struct):
    """The totals: the head of audit.json, and what --json prints."""

    site: str
    date: str
    previous: str | None  # the date of the last audit
    thresholds: dict[str, float]
    pages: int
    version: int = 1
    image_count: int = 0
    image_bytes: int = 0
    severities: dict[Severity, int] = {}
    new: int = 0
    fixed: int = 0
    not_compared: list[Kind] = []  # found now or last time, but by other rules
    ignored: list[Kind] = []
    skipped: dict[Kind, str] = {}  # the checks that were not made, or not everywhere, with the reason
    tasks: list[Task] = []  # most rewarding first
    kinds: list[Tally] = []  # most pressing first
    savings: Savings | None = None
    coverage: dict[Coverage, int] = {}
    sources: dict[str, int] = {}
    formats: dict[str, int] = {}
    weights: dict[str, int] = {}
    licences: dict[str, int] = {}
    still_fresh: int = 0  # always 0, as every file is asked for; programs may still read the key
    pages_left_out: dict[Reason, int] = {}
    images_left_out: dict[Reason, int] = {}
    warnings: list[str] = []

    @property
    def pictures(self) -> int:
        return self.image_count - self.coverage[Coverage.DECORATION]

    @property
    def found(self) -> list[Tally]:
        """`kinds` without those that are all fixed."""
        return [tally for tally in self.kinds if tally.findings]


class Result(Struct, frozen=True):
    """What an audit found, and where it wrote its files."""

    audit: Audit
    out: Path
    report: Path
    failed_on: list[Kind]  # the kinds found that --fail-on names
    failures: list[Finding] = []  # the first few of each


def weight(size: int) -> str:
    for unit, bytes_in_it in (("GB", 10**9), ("MB", 10**6)):
        if size >= bytes_in_it:
            return f"{size / bytes_in_it:,.1f} {unit}"
    return f"{size / 1000:.0f} kB" if size >= 1000 else f"{size} B"

"""The records that all parts share."""

from enum import StrEnum
from typing import Self

from msgspec import Struct

# https://www.sitemaps.org/protocol.html
MAX_PAGES_PER_FILE = 50_000
MAX_BYTES_PER_FILE = 52_428_800
MAX_URL_LENGTH = 2_047
SITEMAP_NS = "http://www.sitemaps.org/schemas/sitemap/0.9"
# https://developers.google.com/search/docs/crawling-indexing/sitemaps/image-sitemaps
MAX_IMAGES_PER_PAGE = 1_000
IMAGE_NS = "http://www.google.com/schemas/sitemap-image/1.1"
XHTML_NS = "http://www.w3.org/1999/xhtml"

ICON_PIXELS = 48
DAY = 86_400
MAX_EXAMPLES = 20
MAX_WARNINGS = 50


class Failed(Exception):
    """A job could not be done. The message names the cause and the next step."""

    summary: "Summary | None" = None  # what was found all the same


class UsageError(Failed):
    """A job was asked for in a way that cannot work."""


class Source(StrEnum):
    """Where in a page a URL was seen."""

    __hash__ = str.__hash__  # Enum's own is written in Python, and these are counted by the million

    SRC = "src"
    SRCSET = "srcset"
    LAZY = "lazy"
    NOSCRIPT = "noscript"
    LINK = "link"
    POSTER = "poster"
    STYLE = "style"
    STYLESHEET = "stylesheet"
    OPEN_GRAPH = "open-graph"
    JSON_LD = "json-ld"
    JSON = "json"
    SCRIPT = "script"
    EXTERNAL_SCRIPT = "external-script"
    RENDERED = "rendered"
    ORIGINAL = "original"


class Reason(StrEnum):
    """Why a page or an image is left out. The value is for programs and the state; `text` is for people."""

    __hash__ = str.__hash__

    text: str

    def __new__(cls, value: str, text: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.text = value, text
        return member

    # Either
    ROBOTS = "robots", "blocked by robots.txt"
    GOOGLEBOT = "googlebot", "closed to Google by robots.txt"
    TOO_LONG = "too-long", "URL too long"
    # Pages
    EXCLUDED = "excluded", "excluded by an option"
    LIMIT = "limit", "past --max-pages or --max-depth"
    TRAP = "trap", "in a crawler trap"
    OFF_SITE = "off-site", "not on this site"
    REDIRECT = "redirect", "redirects"
    GONE = "gone", "not found"
    DENIED = "denied", "access denied"
    FAILED = "failed", "failed to load"
    TOO_BIG = "too-big", "too large"
    NOT_HTML = "not-html", "not a web page"
    LOGIN = "login", "behind the login"
    NOINDEX = "noindex", "noindex"
    NOIMAGEINDEX = "noimageindex", "noimageindex"
    DUPLICATE = "duplicate", "duplicate of another page"
    NO_PICTURES = "no-pictures", "no pictures"
    # Images
    PLACEHOLDER = "placeholder", "placeholder"
    ICON = "icon", "icon or pixel"
    FORMAT = "format", "format that Google does not take"
    EXPIRES = "expires", "URL expires"
    OTHER_HOST = "other-host", "host not in --image-host"
    NOT_IMAGE = "not-image", "does not answer as an image"
    UNCONFIRMED = "unconfirmed", "guess that could not be confirmed"
    TOO_MANY = "too-many", "past the 1,000th on its page"
    SITE_WIDE = "site-wide", "site-wide, listed on another page"


class Sighting(Struct, frozen=True, array_like=True, gc=False):
    """A URL seen in a page, and where."""

    url: str  # absolute
    source: Source
    width: int = 0  # in pixels, where the page or the URL tells
    guess: str = ""  # the name as written, when the URL must answer as an image before it is listed


class Tag(Struct, frozen=True, array_like=True, gc=False):
    """What an `img` element declares. Read for audits only."""

    alt: str | None
    width: int | None
    height: int | None
    has_src: bool  # an http(s) one, or a twin in `noscript`
    late: bool  # starts beyond the 2 MB that Googlebot reads


class Picture(Struct, array_like=True, gc=False):
    """The sightings that are sizes of one thing, best first."""

    sightings: list[Sighting]
    reason: Reason | None = None  # the page itself shows it to be an icon or a placeholder
    tag: Tag | None = None


class Licence(Struct, frozen=True, omit_defaults=True):
    """Who made an image and on what terms, from structured data or from the file."""

    creator: str = ""
    credit: str = ""
    copyright: str = ""
    licence: str = ""
    licensor: str = ""


class Outline(Struct, omit_defaults=True, gc=False):
    """The facts of a page that steer the crawl."""

    links: list[str] = []  # to pages of the site
    stylesheets: list[str] = []
    styled_by: list[str] = []  # the stylesheets whose rules the reader had
    scripts: list[str] = []
    image_host: str = ""  # of most of its images, if it loads scripts or stylesheets from elsewhere
    canonical: str = ""
    refresh: str = ""  # the target of a meta refresh of 0 seconds
    noindex: bool = False
    noimageindex: bool = False
    unavailable_after: float = 0
    challenge: bool = False  # a bot check stands in for the page
    shell: bool = False  # a script, but no text, link or image element
    rendered: bool = False
    gained: bool = False  # rendering found pictures or links that the HTML lacks
    digest: int = 0  # of its bytes and its pictures
    shape: int = 0  # of what stays the same when one page is served at ever deeper paths
    template: int = 0


class Facts(Outline, omit_defaults=True, gc=False):
    """All that a page's bytes say. No option changes how these are used until `choose`."""

    pictures: list[Picture] = []
    modified: str = ""  # W3C datetime
    alternates: dict[str, str] = {}  # hreflang -> URL
    licences: dict[str, Licence] = {}  # image URL -> its structured data; audits only


class Page(Struct, gc=False):
    """What became of one URL: the item that the pipeline stores."""

    url: str
    status: int = 0
    reason: Reason | None = None  # set when there are no facts to list
    detail: str = ""  # what went wrong, also when older facts stand in
    target: str = ""  # where it redirects, or its canonical if that is another URL
    digest: int = 0
    noindex: bool = False
    noimageindex: bool = False
    unavailable_after: float = 0
    etag: str = ""
    last_modified: str = ""
    basis: int = 0  # a fingerprint of the reader and the stylesheets that made the record
    directives: str = ""  # the robots and canonical headers that came with it
    declared: str | None = None  # its date in the site's sitemap, if it is in there
    fetched: float = 0
    failing_since: float = 0
    record: bytes = b""  # packed Facts


class Asset(Struct):
    """What is kept of a script, a stylesheet or an image."""

    record: bytes
    etag: str = ""
    last_modified: str = ""
    fetched: float = 0


class Probe(Struct, frozen=True, omit_defaults=True):
    """What a URL answered when asked whether it is an image."""

    reason: Reason | None = None
    width: int = 0
    height: int = 0


class Choice(Struct, gc=False):
    """A picture's listed URLs, or the reason for none."""

    picture: Picture
    listed: list[Sighting]
    reason: Reason | None = None


class Decided(Struct, gc=False):
    """A page and what was chosen on it."""

    page: Page
    reason: Reason | None  # why the page cannot be listed, whatever its pictures
    facts: Facts
    choices: list[Choice] = []  # with those of its duplicates and its scripts


class Entry(Struct, array_like=True, gc=False):
    """One `url` element of a sitemap, with the URLs as published."""

    url: str
    images: list[str]
    lastmod: str = ""
    alternates: dict[str, str] = {}
    sources: list[Source] = []  # of each image


class Summary(Struct):
    """What a crawl found and did."""

    site: str = ""
    published: bool = False
    changed: bool = False
    files: list[str] = []
    pages: int = 0
    images: int = 0
    pages_added: int = 0
    pages_removed: int = 0
    images_added: int = 0
    images_removed: int = 0
    sources: dict[Source, int] = {}
    pages_left_out: dict[Reason, int] = {}
    images_left_out: dict[Reason, int] = {}
    page_examples: dict[Reason, list[str]] = {}  # a few URLs for each reason
    image_examples: dict[Reason, list[str]] = {}
    other_hosts: list[str] = []
    robots_line: str = ""
    warnings: list[str] = []
    crawled: int = 0
    unchanged: int = 0
    failed: int = 0
    rendered: int = 0
    requests: int = 0
    downloaded_bytes: int = 0
    seconds: float = 0

    def leave_out_page(self, reason: Reason, url: str) -> None:
        _tally(self.pages_left_out, self.page_examples, reason, url)

    def leave_out_image(self, reason: Reason, url: str) -> None:
        _tally(self.images_left_out, self.image_examples, reason, url)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings and len(self.warnings) < MAX_WARNINGS:
            self.warnings.append(warning)


def _tally(counts: dict[Reason, int], examples: dict[Reason, list[str]], reason: Reason, url: str) -> None:
    counts[reason] = counts.get(reason, 0) + 1
    if len(some := examples.setdefault(reason, [])) < MAX_EXAMPLES and url not in some:
        some.append(url)

"""What `validate` looks for: each rule's severity, problem and fix, and the checks of single values."""

import re
from datetime import datetime
from enum import Enum

from sitemap_images import urls
from sitemap_images.dates import YEARS
from sitemap_images.model.limits import (
    DAY,
    IMAGE_NS,
    MAX_BYTES_PER_FILE,
    MAX_IMAGES_PER_PAGE,
    MAX_PAGES_PER_FILE,
    MAX_URL_LENGTH,
    SITEMAP_NS,
)

ERROR = "error"
WARNING = "warning"
# The schema's minLength.
MIN_URL_LENGTH = 12

_SPLIT = "Split it, and list the parts in an index."


class Rule(Enum):
    # Files
    NOT_LOADED = ERROR, "A sitemap could not be loaded.", "Publish it there, or remove it from its index."
    UNREADABLE = ERROR, "A file cannot be read to its end.", "Correct this, then validate the rest."
    ENCODING = WARNING, "A file is not in UTF-8.", "Save it as UTF-8, and declare no other encoding."
    LEADING_SPACE = WARNING, "Space precedes the XML declaration.", "Remove it: strict parsers stop there."
    FILE_TOO_BIG = ERROR, f"A file is over {MAX_BYTES_PER_FILE:,} bytes uncompressed.", _SPLIT
    TOO_MANY_URLS = ERROR, f"A file lists over {MAX_PAGES_PER_FILE:,} URLs.", _SPLIT
    EMPTY = ERROR, "A file lists nothing.", "Add an entry, or remove the file."
    NESTED_INDEX = ERROR, "An index lists an index.", "List its sitemaps directly."
    # Elements
    NAMESPACE = ERROR, "The sitemap namespace is wrong or missing.", f'Declare xmlns="{SITEMAP_NS}".'
    IMAGE_NAMESPACE = ERROR, "The image namespace is wrong.", f'Declare xmlns:image="{IMAGE_NS}".'
    UNKNOWN_ELEMENT = ERROR, "An element does not belong here.", "Check its spelling, prefix and parent."
    REPEATED_ELEMENT = ERROR, "An element is repeated.", "Keep one; give each URL an entry of its own."
    ORDER = ERROR, "Elements are out of order.", "Write loc, lastmod, changefreq, priority, then extensions."
    MISSING_LOC = ERROR, "An entry or an image has no URL.", "Give it a loc or an image:loc, or remove it."
    DEPRECATED_TAG = WARNING, "An image tag is deprecated.", "Remove it: Google reads only image:loc."
    CHANGEFREQ = (
        ERROR,
        "A changefreq is invalid.",
        "Write always, hourly, daily, weekly, monthly, yearly or never.",
    )
    PRIORITY = ERROR, "A priority is invalid.", "Write a number from 0.0 to 1.0, with a point."
    # Dates
    DATE = ERROR, "A lastmod is invalid.", "Write 2026-01-15 or 2026-01-15T10:00:00+00:00."
    DATE_WITHOUT_ZONE = WARNING, "A lastmod has a time but no zone.", "Add Z or an offset such as +01:00."
    IMPLAUSIBLE_DATE = (
        WARNING,
        "A lastmod is in the future, or before 1971.",
        "Write when the page last changed, or leave it out.",
    )
    # URLs
    RELATIVE_URL = ERROR, "A URL is not absolute.", "Start it with https:// or http:// and the host."
    INVALID_URL = ERROR, "A URL is not a valid http or https URL.", "Correct its scheme, host and port."
    URL_LENGTH = (
        ERROR,
        f"A URL is not {MIN_URL_LENGTH} to {MAX_URL_LENGTH:,} characters long.",
        "Use another URL, or leave it out.",
    )
    URL_CHARACTERS = (
        ERROR,
        "A URL holds a space, a control character, [, ], a bare % or a second #.",
        "Percent-encode it: %20, %5B, %5D, %25, %23.",
    )
    URL_NOT_ENCODED = WARNING, "A URL holds characters that RFC 3986 leaves out.", "Percent-encode them."
    ESCAPED_TWICE = ERROR, "A URL is XML-escaped twice.", "Write & as &amp; once; in CDATA or a list, as &."
    ENCODED_TWICE = WARNING, "A URL's path looks percent-encoded twice.", "Encode once: %20, not %2520."
    FRAGMENT = WARNING, "A URL has a fragment, which search engines drop.", "Remove the # and what follows."
    PASSWORD = ERROR, "A URL holds a user name or a password.", "Remove it, and change the password."
    MIXED_HOSTS = ERROR, "A file lists pages of more than one host.", "Give each host its own sitemap."
    MIXED_SCHEMES = WARNING, "A file lists both http and https pages.", "List the canonical URLs only."
    OTHER_HOST = (
        WARNING,
        "A file lists URLs of a host other than its own.",
        "Serve it from that host, name it in that host's robots.txt, or verify both in Search Console.",
    )
    # https://developers.google.com/search/docs/crawling-indexing/sitemaps/build-sitemap#general-guidelines
    OUTSIDE_FOLDER = (
        WARNING,
        "A file lists URLs outside its own folder.",
        "Serve it from a folder above them all, or submit it in Search Console.",
    )
    DUPLICATE_URL = WARNING, "A file lists a URL twice.", "Merge the entries."
    PAGE_IN_TWO_FILES = (
        WARNING,
        "A page is also in an earlier file.",
        "List it once, unless one file only adds its images, videos or news.",
    )
    # Images
    TOO_MANY_IMAGES = ERROR, f"A page has over {MAX_IMAGES_PER_PAGE:,} images.", "Keep the most important."
    DUPLICATE_IMAGE = WARNING, "A page lists an image twice.", "List it once."
    IMAGE_FORMAT = (
        WARNING,
        "An image's extension is of a format that Google does not take.",
        "Serve BMP, GIF, JPEG, PNG, WebP, SVG or AVIF.",
    )
    IMAGE_HOST = (
        WARNING,
        "Images are on another host than their page.",
        "That is allowed. If the host is yours, Google encourages verifying it in Search Console.",
    )
    # With --live
    PAGE_BROKEN = ERROR, "A page does not answer with 200.", "Restore it, or remove its entry."
    PAGE_REDIRECTS = WARNING, "A page redirects.", "List its destination instead."
    PAGE_BLOCKED = ERROR, "robots.txt closes a page to Googlebot.", "Allow it, or remove its entry."
    PAGE_NOINDEX = ERROR, "A page is noindex.", "Remove the directive, or its entry."
    PAGE_NOT_CANONICAL = ERROR, "A page names another URL as its canonical.", "List that URL instead."
    PAGE_IS_IMAGE = ERROR, "An image is listed as a page.", "List it as an image:loc of the page that shows it."
    PAGE_ACTS = WARNING, "A URL seems to change a cart or an account, and was not requested.", "Remove its entry."
    HREFLANG_BROKEN = ERROR, "An hreflang link leads to no page.", "Correct the link, or remove it."
    IMAGE_BROKEN = ERROR, "An image does not answer as one.", "Restore it, or remove its tag."
    IMAGE_BLOCKED = ERROR, "robots.txt closes an image to Googlebot-Image.", "Allow it, or remove its tag."

    def __init__(self, severity: str, problem: str, fix: str) -> None:
        self.severity = severity
        self.problem = problem
        self.fix = fix

    @property
    def id(self) -> str:
        return self.name.lower().replace("_", "-")


_FREQUENCIES = frozenset({"always", "hourly", "daily", "weekly", "monthly", "yearly", "never"})
_DECIMAL = re.compile(r"[+-]?(?:\d++\.?\d*+|\.\d++)", re.A).fullmatch
# What both https://www.w3.org/TR/NOTE-datetime and the schema accept, but for the zone.
_DATE = re.compile(
    r"\d{4}-\d\d-\d\d(?:(T\d\d:\d\d:\d\d(?:\.\d+)?)(Z|[+-](?:(?:0\d|1[0-3]):[0-5]\d|14:00))?)?", re.A
).fullmatch

# Nearly every URL is of this form, which breaks no rule and spares it the URL parser.
_FAULTLESS = re.compile(
    r"(https?://(?>(?!xn--)[a-z0-9-]++\.)*+(?!xn--)[a-z][a-z0-9-]*+)"
    r"/(?>[\w./~!$'()*+,;=:@?-]++|%(?!25)[0-9A-Fa-f]{2}|&(?=\w++=))*+",
    re.A,
).fullmatch
_SCHEME = re.compile(r"[a-z][a-z0-9+-]*+:", re.I | re.A).match
_AUTHORITY = re.compile(r"https?://([^/?#\\]+)", re.I | re.A).match
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d++|#x[0-9a-fA-F]++);")
_REJECTED = re.compile(r"[\x00-\x20\x7f-\x9f\ufffe\uffff\[\]]|%(?![0-9A-Fa-f]{2})|#[^#]*+#").search
_NOT_ENCODED = re.compile(r'[<>"{}|\\^`\xa0-\U0010ffff]').search
# A query may hold a whole encoded URL, so only the path counts.
_ENCODED_TWICE = re.compile(r"[^?]*?%25[0-9A-Fa-f]{2}").match
_UNSUPPORTED = re.compile(f"{urls.UNSUPPORTED_EXTENSIONS}|pdf|mp4|webm|mov", re.I).fullmatch


def check_url(url: str) -> tuple[str, list[Rule]]:
    """A URL's origin (empty if it has none), and the rules that it breaks."""
    broken = [] if MIN_URL_LENGTH <= len(url) <= MAX_URL_LENGTH else [Rule.URL_LENGTH]
    if found := _FAULTLESS(url):
        return found[1], broken
    if not (authority := _AUTHORITY(url)):
        return "", [Rule.INVALID_URL if _SCHEME(url) else Rule.RELATIVE_URL]
    if not (root := urls.absolute(authority[0])):
        return "", [Rule.INVALID_URL]
    once = _ENTITY.sub("&", url)
    tests = (
        (Rule.PASSWORD, "@" in authority[1]),
        (Rule.ESCAPED_TWICE, once != url),
        (Rule.URL_CHARACTERS, _REJECTED(once, authority.end()) or not authority[1].isprintable()),
        (Rule.URL_NOT_ENCODED, _NOT_ENCODED(url)),
        (Rule.ENCODED_TWICE, "%25" in url and _ENCODED_TWICE(url)),
        (Rule.FRAGMENT, "#" in once),
    )
    return urls.origin(root), broken + [rule for rule, fails in tests if fails]


def is_unsupported(image: str) -> bool:
    return bool(_UNSUPPORTED(image.partition("?")[0].rpartition(".")[2]))


def check_lastmod(text: str, now: float) -> Rule | None:
    if not (found := _DATE(text)):
        return Rule.DATE
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return Rule.DATE
    if found[1] and not found[2]:
        return Rule.DATE_WITHOUT_ZONE
    # A day's grace, since a plain date may be tomorrow's where the site is.
    return None if moment.year in YEARS and moment.timestamp() <= now + DAY else Rule.IMPLAUSIBLE_DATE


def check_changefreq(text: str) -> Rule | None:
    return None if text in _FREQUENCIES else Rule.CHANGEFREQ


def check_priority(text: str) -> Rule | None:
    return None if _DECIMAL(text) and 0 <= float(text) <= 1 else Rule.PRIORITY

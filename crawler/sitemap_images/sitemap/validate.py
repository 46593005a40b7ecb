"""Checks sitemaps against the protocol and Google's image rules, and words the result."""

import re
import time
from collections import Counter, defaultdict

from msgspec import Struct

from sitemap_images import urls
from sitemap_images.model.limits import (
    IMAGE_NS,
    MAX_BYTES_PER_FILE,
    MAX_IMAGES_PER_PAGE,
    MAX_PAGES_PER_FILE,
    SITEMAP_NS,
)
from sitemap_images.sitemap.parse import DEPRECATED, HREFLANG, BadSitemap, Document, Element
from sitemap_images.sitemap.rules import (
    ERROR,
    Rule,
    check_changefreq,
    check_lastmod,
    check_priority,
    check_url,
    is_unsupported,
)
from sitemap_images.sitemap.walk import SitemapFile, locate
from sitemap_images.text import count, printable

PLACES_SHOWN = 5
LONGEST_VALUE = 300
_PAGE_ORDER = {"loc": 1, "lastmod": 2, "changefreq": 3, "priority": 4}
_INDEX_ORDER = {"loc": 1, "lastmod": 2}
_EXTENSION = 5
_LOGIN = re.compile(r"(?<=://)[^/?#\s]*@")


class Place(Struct, frozen=True):
    file: str
    line: int  # 0 for the file as a whole
    value: str


class Tally(Struct):
    """How often something was seen, and where first."""

    count: int = 0
    places: list[Place] = []

    def add(self, file: str, line: int, value: str) -> None:
        self.count += 1
        if len(self.places) < PLACES_SHOWN:
            shown = value if len(value) <= LONGEST_VALUE else value[:LONGEST_VALUE] + "..."
            self.places.append(Place(file, line, shown))

    def merge(self, other: "Tally") -> None:
        self.count += other.count
        self.places += other.places[: PLACES_SHOWN - len(self.places)]


class Finding(Struct):
    """All the faults against one rule."""

    rule: str
    severity: str
    problem: str
    fix: str
    count: int
    places: list[Place]


class Validation(Struct):
    files: int
    pages: int
    images: int
    errors: int  # faults, not findings
    warnings: int
    findings: list[Finding]  # errors first
    not_checked: dict[str, int] = {}  # what was passed over, and how often


def describe(validation: Validation) -> str:
    lines = []
    for finding in validation.findings:
        times = f" ({finding.count:,} times)" if finding.count > 1 else ""
        lines.append(f"{finding.severity} [{finding.rule}]: {finding.problem}{times}")
        for place in finding.places:
            where = f"{place.file}:{place.line}" if place.line else place.file
            lines.append(f"  {printable(where)}  {printable(place.value)}".rstrip())
        if more := finding.count - len(finding.places):
            lines.append(f"  and {more:,} more")
        lines += [f"  Fix: {finding.fix}", ""]
    if validation.not_checked:
        passed_over = (f"{printable(what)} ({number:,})" for what, number in validation.not_checked.items())
        lines.append(f"Not checked: {', '.join(passed_over)}.")
    read = _counted(file=validation.files, page=validation.pages, image=validation.images)
    found = _counted(error=validation.errors, warning=validation.warnings)
    return "\n".join([*lines, f"{'Invalid' if validation.errors else 'Valid'}: {found} in {read}."])


def _counted(**counts: int) -> str:
    return ", ".join(count(number, noun) for noun, number in counts.items())


def is_a_table(location: str) -> bool:
    """Any other file is held to the protocol, by which a list has nothing but URLs."""
    return location.lower().endswith((".csv", ".tsv"))


class Validator:
    """Give it files in the order of `walk`, then ask for the result."""

    def __init__(self, *, live: bool = False) -> None:
        self.live = live
        self.not_checked: Counter[str] = Counter()
        self.files = self.pages = self.images = 0
        self.tallies: defaultdict[Rule, Tally] = defaultdict(Tally)
        # Hashes, so that millions of pages fit in memory.
        self.earlier_pages: set[int] = set()
        self.image_hosts: set[str] = set()
        self.indexes: dict[str, str] = {}  # with the folder whose pages their children may list

    def check(self, file: SitemapFile) -> None:
        self.files += 1
        if file.error:
            problem = f"{file.url}: {file.error}" if file.parent else file.error
            self.add(Rule.NOT_LOADED, file.parent or file.location, file.line, problem)
            return
        try:
            _FileCheck(self, file, Document(file.data)).run()
        except BadSitemap as error:
            self.add(Rule.UNREADABLE, file.location, error.line, error.problem)

    def add(self, rule: Rule, file: str, line: int, value: str) -> None:
        self.tallies[rule].add(file, line, _without_login(value))

    def result(self) -> Validation:
        findings = [
            Finding(rule.id, rule.severity, rule.problem, rule.fix, count=tally.count, places=list(tally.places))
            for rule in sorted(Rule, key=lambda rule: rule.severity != ERROR)
            if (tally := self.tallies.get(rule))
        ]
        errors = sum(finding.count for finding in findings if finding.severity == ERROR)
        warnings = sum(finding.count for finding in findings) - errors
        return Validation(
            self.files, self.pages, self.images, errors, warnings, findings, dict(sorted(self.not_checked.items()))
        )


class _FileCheck:
    def __init__(self, validator: Validator, file: SitemapFile, document: Document) -> None:
        self.validator = validator
        self.file = file
        self.document = document
        self.namespace = document.root.namespace
        self.order = _INDEX_ORDER if document.is_index else _PAGE_ORDER
        self.now = time.time()
        self.count = 0
        self.folder = urls.folder(file.location) if urls.is_http(file.location) else ""
        if not document.is_index:  # Google takes the pages of a child as its index's own
            self.folder = min(validator.indexes.get(file.parent) or self.folder, self.folder, key=len)
        self.listed: set[int] = set()
        self.origins: defaultdict[str, Tally] = defaultdict(Tally)

    def add(self, rule: Rule, line: int, value: str = "") -> None:
        self.validator.add(rule, self.file.location, line, value)

    def run(self) -> None:
        document = self.document
        self.opening()
        try:
            for element in document:
                if element.tag == document.entry_tag:
                    self.entry(element)
                # The schema lets extensions precede the entries.
                elif self.count or element.tag[0] != "{":
                    self.add(Rule.UNKNOWN_ELEMENT, element.line, f"<{element.tag}>")
        finally:
            self.totals()
        if not self.count:
            self.add(Rule.EMPTY, document.root.line)

    def opening(self) -> None:
        document, file = self.document, self.file
        if document.text.encoding != "utf-8":
            self.add(Rule.ENCODING, 1, document.text.encoding)
        if document.text.indented and document.head.startswith(b"<?xml "):
            self.add(Rule.LEADING_SPACE, 1)
        if self.namespace != SITEMAP_NS:
            self.add(Rule.NAMESPACE, document.root.line, self.namespace)
        if document.is_index:
            self.validator.indexes[file.location] = self.folder
            if file.parent:
                self.validator.add(Rule.NESTED_INDEX, file.parent, file.line, file.url)

    def totals(self) -> None:
        if (size := self.document.text.size) > MAX_BYTES_PER_FILE:
            self.add(Rule.FILE_TOO_BIG, 0, f"{size:,} bytes")
        if not self.document.is_index:
            self.validator.pages += self.count
        if not self.document.is_index and not self.document.is_feed:  # a feed is meant to repeat the newest pages
            self.validator.earlier_pages |= self.listed
        if self.origins:
            self.hosts()

    def hosts(self) -> None:
        """The odd ones out are those that differ from the majority, wherever in the file they stand."""
        main = max(self.origins, key=lambda origin: self.origins[origin].count)
        served_from = check_url(self.file.location)[0]
        if served_from and _host(served_from) != _host(main):
            self.add(Rule.OTHER_HOST, self.origins[main].places[0].line, main)
        for origin, tally in self.origins.items():
            if _host(origin) != _host(main):
                rule = Rule.OTHER_HOST if self.document.is_index else Rule.MIXED_HOSTS
                self.validator.tallies[rule].merge(tally)
            elif origin != main and not self.document.is_index:
                self.validator.tallies[Rule.MIXED_SCHEMES].merge(tally)

    def entry(self, entry: Element) -> None:
        self.count += 1
        if self.count == MAX_PAGES_PER_FILE + 1:
            self.add(Rule.TOO_MANY_URLS, entry.line, f"entry {self.count:,} starts here")
        if entry.namespace not in (self.namespace, SITEMAP_NS):
            self.add(Rule.NAMESPACE, entry.line, f"<{entry.tag}>")
        fields: dict[str, Element] = {}
        images = []
        furthest = 0
        for child in entry.children:
            tag = child.tag
            if tag == "image:image" and self.order is _PAGE_ORDER:
                images.append(child)
                furthest = _EXTENSION
            elif tag in fields:
                self.add(Rule.REPEATED_ELEMENT, child.line, f"<{tag}>")
            elif rank := self.order.get(tag):
                fields[tag] = child
                if rank < furthest:
                    self.add(Rule.ORDER, child.line, f"<{tag}>")
                furthest = max(rank, furthest)
                self.field(child, entry)
            elif tag[0] == "{":
                furthest = _EXTENSION
                self.extension(tag)
            else:
                self.add(Rule.UNKNOWN_ELEMENT, child.line, f"<{tag}>")
        origin = ""
        if (loc := fields.get("loc")) and loc.text:
            origin = self.loc(loc)
        else:
            self.add(Rule.MISSING_LOC, entry.line, f"<{entry.tag}>")
        if images:
            self.images(images, origin)

    def extension(self, tag: str) -> None:
        if tag != HREFLANG:
            self.validator.not_checked[f"{tag.rpartition('}')[2][:40]} tags"] += 1
        elif not self.validator.live:
            self.validator.not_checked["hreflang links, without --live"] += 1

    def field(self, field: Element, entry: Element) -> None:
        if field.namespace not in (entry.namespace, SITEMAP_NS):
            self.add(Rule.NAMESPACE, field.line, f"<{field.tag}>")
        if field.children:
            self.add(Rule.UNKNOWN_ELEMENT, field.children[0].line, f"<{field.children[0].tag}>")
        match field.tag:
            case "loc":
                return
            case "lastmod":
                rule = check_lastmod(field.text, self.now)
            case "changefreq":
                rule = check_changefreq(field.text)
            case _:
                rule = check_priority(field.text)
        if rule:
            self.add(rule, field.line, field.text)

    def url(self, loc: Element) -> str:
        origin, broken = check_url(loc.text)
        for rule in broken:
            self.add(rule, loc.line, loc.text)
        return origin

    def loc(self, loc: Element) -> str:
        if origin := self.url(loc):
            self.origins[origin].add(self.file.location, loc.line, _without_login(loc.text))
            if self.folder.startswith(origin + "/") and not self.is_in_folder(loc.text):
                self.add(Rule.OUTSIDE_FOLDER, loc.line, loc.text)
        key = hash(loc.text)
        if key in self.listed:
            self.add(Rule.DUPLICATE_URL, loc.line, loc.text)
        elif self.document.is_index:
            # The walk does not visit it again.
            if locate(loc.text, self.file.location) in self.validator.indexes:
                self.add(Rule.NESTED_INDEX, loc.line, loc.text)
        elif key in self.validator.earlier_pages and not self.document.is_feed:
            self.add(Rule.PAGE_IN_TWO_FILES, loc.line, loc.text)
        self.listed.add(key)
        return origin

    def is_in_folder(self, url: str) -> bool:
        return url.startswith(self.folder) or ((urls.absolute(url) or url) + "/").startswith(self.folder)

    def images(self, images: list[Element], page_origin: str) -> None:
        self.validator.images += len(images)
        if len(images) > MAX_IMAGES_PER_PAGE:
            self.add(Rule.TOO_MANY_IMAGES, images[MAX_IMAGES_PER_PAGE].line, f"{len(images):,} images")
        seen = set()
        usual = page_origin
        for image in images:
            if not (loc := self.image_loc(image)):
                continue
            url = loc.text
            if (origin := self.url(loc)) != usual:
                usual = origin
                self.image_host(origin, page_origin, loc)
            if url in seen:
                self.add(Rule.DUPLICATE_IMAGE, loc.line, url)
            seen.add(url)
            if is_unsupported(url):
                self.add(Rule.IMAGE_FORMAT, loc.line, url)

    def image_loc(self, image: Element) -> Element | None:
        if image.namespace != IMAGE_NS:
            self.add(Rule.IMAGE_NAMESPACE, image.line, image.namespace)
        loc = None
        for child in image.children:
            if child.tag in DEPRECATED:
                self.add(Rule.DEPRECATED_TAG, child.line, f"<{child.tag}>")
            elif child.tag != "image:loc":
                self.add(Rule.UNKNOWN_ELEMENT, child.line, f"<{child.tag}>")
            elif loc:
                self.add(Rule.REPEATED_ELEMENT, child.line, "<image:loc>")
            else:
                loc = child
        if loc and loc.text:
            return loc
        self.add(Rule.MISSING_LOC, image.line, "<image:image>")
        return None

    def image_host(self, origin: str, page_origin: str, loc: Element) -> None:
        """Once a host, since that is how often it must be verified."""
        host = _host(origin)
        if host not in self.validator.image_hosts and origin and page_origin and host != _host(page_origin):
            self.validator.image_hosts.add(host)
            self.add(Rule.IMAGE_HOST, loc.line, host)


def _host(origin: str) -> str:
    """With its port: to the protocol, another port is another site."""
    return origin.partition("//")[2]


def _without_login(value: str) -> str:
    return _LOGIN.sub("***@", value) if "@" in value else value

"""What is kept of pages and files, and what is listed."""

import time
from collections import Counter

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from sitemap_images.model.facts import Choice, Facts, LeftOut
from sitemap_images.model.reasons import Reason, Source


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

    @property
    def is_noindex(self) -> bool:
        return self.noindex or 0 < self.unavailable_after < time.time()


class Asset(Struct):
    """What is kept of a script, a stylesheet or an image."""

    record: bytes
    etag: str = ""
    last_modified: str = ""
    fetched: float = 0
    failing_since: float = 0
    is_real: bool = True  # False for the digest of an error


class Decided(Struct, gc=False):
    """A page and what was chosen on it."""

    page: Page
    reason: Reason | None  # why the page cannot be listed, whatever its pictures
    facts: Facts
    choices: list[Choice] = []  # for its own pictures, then for those of its duplicates and its scripts
    key: int = 0  # under which its entry holds on later nights; 0 if it does not
    topics: list[str] = []  # of the evidence, that the key covers
    entry: "Entry | None" = None  # from an earlier night, in place of the facts and the choices


class Entry(Struct, array_like=True, gc=False):
    """One `url` element of a sitemap, with the URLs as published."""

    url: str
    images: list[str]
    lastmod: str = ""
    alternates: dict[str, str] = {}
    sources: list[Source] = []  # of each image
    reason: Reason | None = None  # why the sitemap does not hold the page
    left_out: list[LeftOut] = []
    teasers: dict[str, str] = {}  # the images that only lead to another page, with that page
    standings: dict[str, int] = {}  # see Picture.standing
    borrowed: list[str] = []  # the images that come from a duplicate or an external script
    alts: dict[str, str] = {}  # for an export only
    pixels: list[str] = []  # the images that may count a request as a visit; for an export only
    sizes: list[LeftOut] = []  # the other URLs of its listed pictures; for an export or --own-pictures only
    noindex: bool = False


class Evidence:
    """What the pages so far have taught the chooser. A page's entry holds for as long as this is the same.

    A fact with a topic concerns only the pages that consult that topic.
    """

    def __init__(self) -> None:
        self.consulted: set[str] = set()
        self.changes = 0  # counts each note, and each use of something that may be otherwise on the next night
        self._digests: Counter[str] = Counter()

    def note(self, *fact: object, topic: str = "") -> None:
        """The order of the facts does not matter."""
        self._digests[topic] += xxh3_64_intdigest(repr(fact).encode())
        self.changes += 1

    def replace(self, *fact: object, topic: str) -> None:
        """For a topic of which only the latest state matters."""
        self._digests[topic] = 0
        self.note(topic, *fact, topic=topic)

    def digest(self, topics: list[str]) -> int:
        return sum(self._digests[topic] for topic in ("", *topics))

"""A page's pictures as they were last published, each listed or with its reason."""

import sqlite3
import struct
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Self
from zlib import crc32

from msgspec import Struct, msgpack

from sitemap_images.model.facts import LeftOut
from sitemap_images.model.pages import Entry
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.pictures import sizes
from sitemap_images.records import fingerprint, zstd

BATCH = 20_000

_FINGERPRINT = struct.Struct("<q")
_compressor = zstd.ZstdCompressor(level=3)
_encode = msgpack.Encoder().encode


class Verdicts(Struct, array_like=True, gc=False):
    images: list[str] = []
    sources: Sequence[Source | None] = []  # None where that is not known
    left_out: list[LeftOut] = []
    targets: list[int] = []  # of each image, a mark of the page that it is a teaser for, or 0; empty if none is

    @classmethod
    def of(cls, entry: Entry) -> Self:
        targets = [target_mark(entry.teasers.get(image)) for image in entry.images] if entry.teasers else []
        return cls(entry.images, entry.sources, entry.left_out, targets)

    @property
    def digest(self) -> int:
        return fingerprint(_encode(self))

    @property
    def marks(self) -> bytes:
        """Four bytes for each picture, by which SQLite finds its pages with no record unpacked."""
        marks = [_mark(key(image), is_listed=True) for image in self.images]
        return b"".join(marks + [_mark(key(each.url), is_listed=False) for each in self.left_out])

    def numbers_by_key(self) -> dict[int, int]:
        """The number of each picture's first listed image."""
        return {key(image): number for number, image in reversed(list(enumerate(self.images)))}

    def pack(self) -> bytes:
        return _compressor.compress(_encode(self), zstd.ZstdCompressor.FLUSH_FRAME)


_decode = msgpack.Decoder(Verdicts).decode


def unpack(record: bytes) -> Verdicts:
    return _decode(zstd.decompress(record))


@lru_cache(maxsize=16_384)
def key(image: str) -> int:
    """Equal for the URLs of one picture, from night to night."""
    return fingerprint(sizes.key(image))


def target_mark(page: str | None) -> int:
    return crc32(page.encode()) % 0xFFFF + 1 if page else 0


def _mark(picture: int, *, is_listed: bool) -> bytes:
    return ((picture if is_listed else ~picture) & 0xFFFF_FFFF).to_bytes(4)


def seed(db: sqlite3.Connection, output: int, pages: Iterable[tuple[str, str, Verdicts]]) -> None:
    """Give an output a history, from each listed page's URL, date and pictures."""
    counts: Counter[int] = Counter()

    def add_counts() -> None:
        db.executemany(
            "INSERT INTO pictures VALUES (?, ?, ?, 0) ON CONFLICT DO UPDATE SET pages = pages + excluded.pages",
            ((output, each, number) for each, number in sorted(counts.items())),
        )
        counts.clear()

    for url, found, verdicts in pages:
        row = (url, output, found, verdicts.digest, verdicts.marks, verdicts.pack())
        if db.execute("INSERT OR IGNORE INTO entries VALUES (?, ?, 1, ?, ?, ?, ?)", row).rowcount:
            counts.update(set(map(key, verdicts.images)))
        if len(counts) > BATCH:
            add_counts()
    add_counts()


def add_known(db: sqlite3.Connection, output: int, source: int, images: Iterable[str]) -> None:
    """Note what the site has had, so that it dates no page: the pictures of another output, and these images."""
    db.execute(
        "INSERT OR IGNORE INTO pictures SELECT ?, key, 0, rotates FROM pictures WHERE output = ?", (output, source)
    )
    db.executemany("INSERT OR IGNORE INTO pictures VALUES (?, ?, 0, 1)", ((output, key(image)) for image in images))


def listed(db: sqlite3.Connection, output: int) -> Iterator[tuple[str, str, Verdicts]]:
    """Each listed page's URL, date and pictures, by URL."""
    rows = db.execute("SELECT url, found, record FROM entries WHERE output = ? AND listed ORDER BY url", (output,))
    return ((url, found, unpack(record)) for url, found, record in rows)


def get(db: sqlite3.Connection, output: int, url: str) -> tuple[bool, Verdicts] | None:
    """Whether a page is listed, and its pictures."""
    row = db.execute("SELECT listed, record FROM entries WHERE url = ? AND output = ?", (url, output)).fetchone()
    return (bool(row[0]), unpack(row[1])) if row else None


def images(db: sqlite3.Connection, outputs: tuple[int, int], url: str) -> list[str]:
    """What either of two outputs lists for a page."""
    query = "SELECT record FROM entries WHERE url = ? AND output IN (?, ?) AND listed"
    row = db.execute(query, (url, *outputs)).fetchone()
    return unpack(row[0]).images if row else []


def with_picture(db: sqlite3.Connection, output: int, keys: set[int], *, is_listed: bool) -> list[str]:
    """The pages that list one of these pictures, or that leave one out. Rarely, one of them has neither."""
    has_one = " OR ".join(["instr(marks, ?)"] * len(keys))
    query = f"SELECT url FROM entries WHERE output = ? AND ({has_one}) ORDER BY url"
    return [url for (url,) in db.execute(query, (output, *(_mark(each, is_listed=is_listed) for each in keys)))]


def save_left_out(db: sqlite3.Connection, output: int, reasons: dict[str, Reason]) -> None:
    """Eight bytes a page, as a site may link to many more URLs than it has pages."""
    pages: dict[Reason, bytearray] = {reason: bytearray() for reason in set(reasons.values())}
    for url, reason in reasons.items():
        pages[reason] += _FINGERPRINT.pack(fingerprint(url))
    db.execute("DELETE FROM left_out WHERE output = ?", (output,))
    db.executemany("INSERT INTO left_out VALUES (?, ?, ?)", [(output, *each) for each in pages.items()])


def why_left_out(db: sqlite3.Connection, output: int, url: str) -> Reason | None:
    query = "SELECT reason FROM left_out WHERE output = ? AND instr(pages, ?)"
    row = db.execute(query, (output, _FINGERPRINT.pack(fingerprint(url)))).fetchone()
    return Reason(row[0]) if row else None

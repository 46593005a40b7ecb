"""Entries on disk, so that memory does not grow with the site: those of this run, and those kept for the next."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import msgpack

from sitemap_images.model.pages import Decided, Entry
from sitemap_images.records import zstd

_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder(Entry).decode


class Spool:
    def __init__(self, db: sqlite3.Connection, table: str) -> None:
        self.db, self.table = db, table
        db.execute(f"CREATE TEMP TABLE {table} (url TEXT UNIQUE, entry BLOB)")

    def extend(self, entries: Iterable[Entry]) -> None:
        rows = ((entry.url, _encode(entry)) for entry in entries)
        self.db.executemany(f"INSERT OR IGNORE INTO {self.table} VALUES (?, ?)", rows)

    def get(self, url: str) -> Entry | None:
        row = self.db.execute(f"SELECT entry FROM {self.table} WHERE url = ?", (url,)).fetchone()
        return _decode(row[0]) if row else None

    def as_added(self) -> Iterator[Entry]:
        return (_decode(entry) for (entry,) in self.db.execute(f"SELECT entry FROM {self.table} ORDER BY rowid"))

    def by_url(self) -> Iterator[Entry]:
        return (_decode(entry) for (entry,) in self.db.execute(f"SELECT entry FROM {self.table} ORDER BY url"))


class Cached(NamedTuple):
    key: int
    topics: list[str]
    entry: Entry


_decode_cached = msgpack.Decoder(Cached).decode


class VerdictCache:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._compressor = db, zstd.ZstdCompressor(level=1)

    def get(self, url: str) -> Cached | None:
        row = self._db.execute("SELECT record FROM verdicts WHERE url = ?", (url,)).fetchone()
        return _decode_cached(zstd.decompress(row[0])) if row else None

    def save(self, batch: list[Decided]) -> None:
        chosen = [
            (each.page.url, Cached(each.key, each.topics, each.entry)) for each in batch if each.key and each.entry
        ]
        self._db.executemany("REPLACE INTO verdicts VALUES (?, ?)", [(url, self._packed(each)) for url, each in chosen])

    def _packed(self, cached: Cached) -> bytes:
        return self._compressor.compress(_encode(cached), zstd.ZstdCompressor.FLUSH_FRAME)

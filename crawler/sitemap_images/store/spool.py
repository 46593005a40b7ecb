"""Entries on disk, so that memory does not grow with the site: those of this run, and those kept for the next."""

import sqlite3
from collections.abc import Iterable, Iterator

from msgspec import msgpack

from sitemap_images.model.pages import Entry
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


class VerdictCache:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._compressor = db, zstd.ZstdCompressor(level=1)

    def get(self, url: str, key: int) -> Entry | None:
        row = self._db.execute("SELECT entry FROM verdicts WHERE url = ? AND key = ?", (url, key)).fetchone()
        return _decode(zstd.decompress(row[0])) if row else None

    def save(self, verdicts: Iterable[tuple[str, int, Entry]]) -> None:
        rows = ((url, key, self._packed(entry)) for url, key, entry in verdicts)
        self._db.executemany("REPLACE INTO verdicts VALUES (?, ?, ?)", rows)

    def _packed(self, entry: Entry) -> bytes:
        return self._compressor.compress(_encode(entry), zstd.ZstdCompressor.FLUSH_FRAME)

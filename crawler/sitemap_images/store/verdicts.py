"""Each page's entry as it was last chosen, under a key of all that went into it."""

import sqlite3
from collections.abc import Iterable

from msgspec import msgpack

from sitemap_images.model.pages import Entry
from sitemap_images.records import zstd

_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder(Entry).decode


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

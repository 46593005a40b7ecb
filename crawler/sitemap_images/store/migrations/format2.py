"""Carries the facts of pages into format 3, where they stand in until each page has been read again."""

import sqlite3
from typing import Any

from msgspec import msgpack

from sitemap_images import records
from sitemap_images.store.state import Dictionary

_RANKS_FROM = 100_000  # a larger width was only there to rank by


def convert(db: sqlite3.Connection) -> None:
    dictionary = Dictionary(db)
    for (number,) in db.execute("SELECT id FROM pages WHERE length(record)").fetchall():
        [record] = db.execute("SELECT record FROM pages WHERE id = ?", (number,)).fetchone()
        facts = msgpack.decode(records.unpack(dictionary.loaded(record)))
        facts |= {"pictures": [_picture(*each) for each in facts.get("pictures", ())], "proofs": []}
        db.execute("UPDATE pages SET record = ? WHERE id = ?", (dictionary.packed(msgpack.encode(facts)), number))


def _picture(
    sightings: list[list[Any]],
    reason: str | None = None,
    tag: list[Any] | None = None,
    alt: str = "",
    link: str = "",
    standing: int = 0,
    doubt: int = 0,
    tags: list[Any] | None = None,
) -> list[Any]:
    for sighting in sightings:
        if sighting[2:] and sighting[2] >= _RANKS_FROM:
            sighting[2] = 0
    return [sightings, reason, True, None, None, None, alt, link, standing, [], tags or ([tag] if tag else [])]

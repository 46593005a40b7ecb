"""Carries what format 1 knew of its last publish into format 2.

Format 1 kept a CRC of each listed image. The URLs come back from the facts of their pages.
"""

import json
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from msgspec import Struct, msgpack
from xxhash import xxh3_64

from sitemap_images import urls
from sitemap_images.model.reasons import Source
from sitemap_images.records import zstd
from sitemap_images.site import Site
from sitemap_images.store import entries, outputs
from sitemap_images.store.entries import Verdicts
from sitemap_images.store.outputs import Output, Publish, Run

_NOTES = ("written", "published", "falls", "after_due")


class _Sighting(Struct, array_like=True):
    url: str
    source: Source


class _Picture(Struct, array_like=True):
    sightings: list[_Sighting]


class _Facts(Struct):
    pictures: list[_Picture] = []


def convert(db: sqlite3.Connection) -> None:
    notes = {name: json.loads(value) for name, value in db.execute("SELECT name, value FROM notes")}
    name = "sitemap-images.xml" if notes.get("job", "").startswith("crawl ") else ""
    found = [
        Output(folder, name, written=dict.fromkeys(names, "")) for folder, names in notes.get("written", {}).items()
    ]
    for output in found:
        outputs.save(db, output)
    if published := notes.get("published"):
        # Its one history belongs to the folder that holds the files last published.
        main = next((each for each in found if _digest(each.folder, published["names"]) == published["digest"]), None)
        _convert_publish(db, main or found[-1], notes)
    db.executemany("DELETE FROM notes WHERE name = ?", zip(_NOTES))
    for table in ("entries_1", "pictures_1", "unannounced_1"):
        db.execute(f"DROP TABLE {table}")


def _convert_publish(db: sqlite3.Connection, output: Output, notes: dict[str, Any]) -> None:
    site = _site(db)
    entries.seed(db, output.id, _entries(db, site))
    db.execute("INSERT OR IGNORE INTO pictures SELECT ?, key, 0, 0 FROM pictures_1", (output.id,))
    db.execute("INSERT INTO unannounced SELECT ?, url, 0 FROM unannounced_1", (output.id,))
    [pictures] = db.execute("SELECT count(*) FROM pictures WHERE pages > 0").fetchone()
    [time] = db.execute("SELECT coalesce(max(fetched), 0) FROM pages").fetchone()
    pages, images = notes["published"]["counts"]
    names = notes["published"]["names"]
    output.publish = Publish(
        time=time,
        files=names,
        pages=pages,
        images=images,
        pictures=pictures,
        root=site.root,
        public=site.public,
    )
    output.publishes = 2
    output.unsettled = [began for began, *_ in notes.get("falls", [])]
    output.after_due = notes.get("after_due", False)
    output.run = Run(began=time, ended=0 if "unfinished" in notes else time)
    if output.unsettled:
        output.run.error = "Not published: the sitemap shrank."
    outputs.save(db, output)


def _site(db: sqlite3.Connection) -> Site:
    """Format 1 did not keep the site's addresses. They are what the URLs of its pages and entries share."""
    crawled = _shared_folder(db, "SELECT url FROM pages WHERE reason IS NULL AND run = (SELECT max(run) FROM pages)")
    public = _shared_folder(db, "SELECT url FROM entries_1") or crawled
    if not crawled or db.execute("SELECT 1 FROM entries_1 JOIN pages USING (url)").fetchone():
        return Site(crawled if public.startswith(crawled) and crawled else public)
    # The entries may share a deeper folder than the pages do: take the pair that matches most.
    folders = [public[: end + 1] for end in range(len(urls.origin(public)), len(public)) if public[end] == "/"]
    query = "SELECT count(*) FROM entries_1 AS e JOIN pages ON pages.url = ? || substr(e.url, ?)"
    return Site(crawled, max(folders, key=lambda each: db.execute(query, (crawled, len(each) + 1)).fetchone()[0]))


def _shared_folder(db: sqlite3.Connection, query: str) -> str:
    first, last = db.execute(f"SELECT min(url), max(url) FROM ({query})").fetchone()
    if not first:
        return ""
    folder = urls.folder(first)
    while not last.startswith(folder) and urls.path_and_query(folder) != "/":
        folder = urls.folder(folder[:-1])
    return folder


def _entries(db: sqlite3.Connection, site: Site) -> Iterator[tuple[str, str, Verdicts]]:
    for url, found, packed in db.execute("SELECT url, found, images FROM entries_1 ORDER BY url"):
        marks = {mark for (mark,) in struct.iter_unpack("<I", packed)}
        row = db.execute("SELECT record FROM pages WHERE url = ?", (site.crawled(url),)).fetchone()
        facts = msgpack.decode(zstd.decompress(row[0]), type=_Facts) if row and row[0] else _Facts()
        listed: dict[str, Source | None] = {}
        for picture in facts.pictures:
            seen = [(site.published(each.url), each.source) for each in picture.sightings]
            for image, source in seen:
                if crc32(image.encode()) in marks:
                    listed.setdefault(image, source)
        yield url, found, Verdicts(list(listed), list(listed.values()))


def _digest(folder: str, names: list[str]) -> str:
    digest = xxh3_64()
    with suppress(OSError):
        for name in names:
            digest.update(Path(folder, name).read_bytes())
    return digest.hexdigest()

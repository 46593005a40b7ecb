"""Pages, assets and runs."""

import json
import sqlite3
import time
from collections.abc import Iterator
from typing import Any

from msgspec.structs import astuple

from sitemap_images.model.errors import Failed
from sitemap_images.model.limits import DAY
from sitemap_images.model.pages import Asset, Page
from sitemap_images.model.reasons import Reason
from sitemap_images.records import Stored, zstd

_SAMPLES = 4
_SAMPLE_EVERY = 25  # so a site of under a hundred pages has no dictionary
_SAMPLE_BYTES = 32_000
_OPTIONS: dict[int, int] = {zstd.CompressionParameter.compression_level: 3, zstd.CompressionParameter.checksum_flag: 1}


class Dictionary:
    """Made once for a state, and never changed. Records packed before it was made open with it too."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db, self._saved = db, 0
        self._samples: list[bytes] = []
        self._dictionary: zstd.ZstdDict | None = None
        self._compressor = zstd.ZstdCompressor(options=_OPTIONS)
        for (content,) in db.execute("SELECT content FROM dictionary"):
            self._use(content)

    def loaded(self, record: bytes) -> bytes:
        """A record as read from the state, made fit for `records`."""
        if not record:
            return record
        stored = Stored(record)
        stored.dictionary = self._dictionary
        return stored

    def packed(self, record: bytes) -> bytes:
        """A record as it is to be stored."""
        if not record or isinstance(record, Stored):
            return record
        if not self._dictionary:
            self._sample(record)
        return self._compressor.compress(record, zstd.ZstdCompressor.FLUSH_FRAME)

    def _sample(self, record: bytes) -> None:
        self._saved += 1
        if self._saved % _SAMPLE_EVERY == 0:
            self._samples.append(record[:_SAMPLE_BYTES])
        if len(self._samples) == _SAMPLES:
            content = b"".join(self._samples)
            self._db.execute("INSERT INTO dictionary VALUES (?)", (content,))
            self._use(content)

    def _use(self, content: bytes) -> None:
        self._dictionary = zstd.ZstdDict(content, is_raw=True)
        self._compressor = zstd.ZstdCompressor(options=_OPTIONS, zstd_dict=self._dictionary.as_digested_dict)


_FIELDS = Page.__struct_fields__
_COLUMNS = ", ".join(_FIELDS)
_WITHOUT_RECORD = ", ".join(_FIELDS[:-1])
_SAVE = (
    f"INSERT INTO pages (run, {_COLUMNS}) VALUES (?{', ?' * len(_FIELDS)}) ON CONFLICT (url) "
    f"DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in ('run', *_FIELDS[1:]))}"
)
_ASSET_COLUMNS = ", ".join(Asset.__struct_fields__)
_SAVE_ASSET = f"REPLACE INTO assets (kind, url, {_ASSET_COLUMNS}) VALUES (?, ?{', ?' * len(Asset.__struct_fields__)})"
_COMMIT_SECONDS = 1
_KEEP_ASSETS = 30 * DAY
_RESUME_WITHIN = DAY / 2  # so that the next night's run, whenever cron starts it, asks for every page
_CARRY_OVER = 28 * DAY


class Pages:
    """The pages of any run, also for those who only read."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db, self._dictionary = db, Dictionary(db)

    def known(self, url: str) -> Page | None:
        return next(self._pages(f"SELECT {_COLUMNS} FROM pages WHERE url = ?", url), None)

    def all_records(self) -> Iterator[tuple[str, bytes]]:
        rows = self.db.execute("SELECT url, record FROM pages WHERE length(record)")
        return ((url, self._dictionary.loaded(record)) for url, record in rows)

    def _pages(self, query: str, *values: object) -> Iterator[Page]:
        for row in self.db.execute(query, values):
            page = Page(*row)
            page.reason = page.reason and Reason(page.reason)
            page.record = self._dictionary.loaded(page.record)
            yield page


class State(Pages):
    """The pages that this run reached carry its number; the others wait to be reached or dropped."""

    def __init__(self, db: sqlite3.Connection, identity: str, *, fresh: bool = False, commit_every: int = 16) -> None:
        super().__init__(db)
        self.fresh, self.commit_every = fresh, commit_every
        if (owner := self.note("job", identity)) != identity and db.execute("SELECT 1 FROM pages").fetchone():
            raise Failed(f"This state belongs to another job ({owner}). Name another file with --state.")
        self.began = time.time()
        self.run: int = self.note("run", 0) + 1
        since, was_fresh = self.note("unfinished", (self.began, fresh))
        self.since: float = min(since, self.began) if was_fresh or not fresh else self.began
        self.recent = max(self.since, self.began - _RESUME_WITHIN)
        self._unsaved, self._committed = 0, self.began
        self.set_note("job", identity)
        self.set_note("run", self.run)
        self.set_note("unfinished", (self.since, fresh))
        self.commit()

    def note(self, name: str, default: Any = None) -> Any:
        row = self.db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else default

    def set_note(self, name: str, value: object) -> None:
        self.db.execute("REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))

    def drop_note(self, name: str) -> None:
        self.db.execute("DELETE FROM notes WHERE name = ?", (name,))

    def commit(self) -> None:
        self.db.commit()
        self._unsaved, self._committed = 0, time.time()

    def carry_over(self, max_time: float) -> None:
        """If the site needs several runs of this length, keep what the earlier ones fetched, however long ago.

        A site that used to fit into one run is given a second try first: a slow night is no reason for old facts.
        """
        limit, runs = self.note("ran_out", (0, 0))
        if limit == max_time and (runs > 1 or not self.note("fitted")):
            self.recent = max(self.since, self.began - _CARRY_OVER)

    def ran_out(self, max_time: float) -> None:
        _, runs = self.note("ran_out", (0, 0))
        self.set_note("ran_out", (max_time, runs + 1))

    def finish(self, *, prune: bool) -> None:
        """The next run starts over rather than resumes. `prune` drops what this one did not reach."""
        self.set_note("fitted", self.recent >= self.began - _RESUME_WITHIN and self.note("ran_out", (0, 0))[1] <= 1)
        self.db.execute("DELETE FROM notes WHERE name IN ('unfinished', 'ran_out')")
        if prune:
            self.db.execute("DELETE FROM verdicts WHERE url IN (SELECT url FROM pages WHERE run != ?)", (self.run,))
            self.db.execute("DELETE FROM pages WHERE run != ?", (self.run,))
            self.db.execute("DELETE FROM assets WHERE fetched < ?", (self.began - _KEEP_ASSETS,))
        self.commit()

    def is_recent(self, fetched: float) -> bool:
        """Whether something was fetched by this run or one that it resumes, and so is not asked for again."""
        return self.recent <= fetched <= time.time()

    def is_carried_over(self, fetched: float) -> bool:
        return self.recent <= fetched < self.began - _RESUME_WITHIN

    def save(self, page: Page) -> None:
        self.db.execute(_SAVE, (self.run, *astuple(page)[:-1], self._dictionary.packed(page.record)))
        self._saved(costly=page.fetched >= self.began)

    def get(self, url: str) -> Page | None:
        """As this run found it."""
        return next(self._pages(f"SELECT {_COLUMNS} FROM pages WHERE url = ? AND run = ?", url, self.run), None)

    def shallowest_first(self, start: str) -> Iterator[Page]:
        depth = "length(rtrim(url, '/')) - length(replace(rtrim(url, '/'), '/', ''))"
        order = f"SELECT id FROM pages WHERE run = ? ORDER BY url != ?, {depth}, length(url), url"
        for (number,) in self.db.execute(order, (self.run, start)):
            yield from self._pages(f"SELECT {_COLUMNS} FROM pages WHERE id = ?", number)

    def pointing(self) -> Iterator[Page]:
        """Pages that name another as canonical, without their records."""
        query = f"SELECT {_WITHOUT_RECORD} FROM pages WHERE run = ? AND target != '' AND reason IS NULL"
        return self._pages(query, self.run)

    def identical(self) -> Iterator[Page]:
        """Pages that share a digest, together and shortest URL first, without their records."""
        repeated = "SELECT digest FROM pages WHERE run = ?1 AND reason IS NULL GROUP BY digest HAVING count(*) > 1"
        query = f"SELECT {_WITHOUT_RECORD} FROM pages WHERE run = ?1 AND reason IS NULL AND digest IN ({repeated})"
        return self._pages(query + " ORDER BY digest, length(url), url", self.run)

    def files(self) -> Iterator[Page]:
        """The links that led to something else than a page, or to a redirect. `detail` is the Content-Type."""
        query = f"SELECT {_WITHOUT_RECORD} FROM pages WHERE run = ? AND reason IN (?, ?)"
        return self._pages(query, self.run, Reason.NOT_HTML, Reason.REDIRECT)

    def records(self) -> Iterator[bytes]:
        query = "SELECT record FROM pages WHERE run = ? AND length(record)"
        return (self._dictionary.loaded(record) for (record,) in self.db.execute(query, (self.run,)))

    def urls(self) -> Iterator[str]:
        return (url for (url,) in self.db.execute("SELECT url FROM pages WHERE run = ?", (self.run,)))

    def with_facts(self) -> Iterator[str]:
        query = "SELECT url FROM pages WHERE run = ? AND digest"
        return (url for (url,) in self.db.execute(query, (self.run,)))

    def count_paths(self) -> int:
        path = "substr(url, 1, instr(url || '?', '?'))"
        query = f"SELECT count(DISTINCT rtrim({path}, '?')) FROM pages WHERE run = ? AND reason IS NULL"
        return int(self.db.execute(query, (self.run,)).fetchone()[0])

    def listed(self) -> list[str]:
        """The pages of the last publish, by their public address."""
        return [url for (url,) in self.db.execute("SELECT DISTINCT url FROM entries WHERE listed ORDER BY url")]

    def is_listed(self, published: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM entries WHERE url = ? AND listed", (published,)).fetchone())

    def asset(self, kind: str, url: str) -> Asset | None:
        query = f"SELECT {_ASSET_COLUMNS} FROM assets WHERE kind = ? AND url = ?"
        row = self.db.execute(query, (kind, url)).fetchone()
        return Asset(*row) if row else None

    def save_asset(self, kind: str, url: str, asset: Asset) -> None:
        self.db.execute(_SAVE_ASSET, (kind, url, *astuple(asset)))
        self._saved(costly=True)

    def _saved(self, *, costly: bool) -> None:
        self._unsaved += costly
        if self._unsaved >= self.commit_every or time.time() - self._committed > _COMMIT_SECONDS:
            self.commit()

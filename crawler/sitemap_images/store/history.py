"""Compares a run's entries with the last publish: to say what changed, to date pages, and to tell IndexNow.

Only news dates a page or announces it: a picture that enters the site or leaves it. Pictures that move between
pages, as related products do, and new URLs for the same picture, are noise.
"""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from sitemap_images import dates, records
from sitemap_images.model.pages import Entry
from sitemap_images.model.reasons import Cause, Reason, Source
from sitemap_images.site import Site
from sitemap_images.store import changes, entries, outputs
from sitemap_images.store.entries import Verdicts, key
from sitemap_images.store.spool import Spool
from sitemap_images.store.state import State


@dataclass(frozen=True, slots=True)
class Baseline:
    """The history to compare with."""

    output: int  # 0 if there is none
    dates: bool = True  # whether it is exact enough to date pages by
    is_upgrade: bool = False  # it was, or may have been, made by older rules
    left_out_by: int = 0  # on an upgrade, the output that knows which pages the older rules left out
    has_moved: bool = False  # its pages had other URLs


@dataclass(frozen=True, slots=True)
class Difference:
    """The counts of a comparison. A picture counts once."""

    pages_added: int
    pages_removed: int
    pictures: int
    pictures_added: int
    pictures_removed: int
    pages_lost: Counter[Reason]  # the removals that are the site's doing
    pictures_lost: Counter[Reason]
    misjudged: Counter[Reason]  # the pictures that the site still shows, and that a judgement of ours drops


_TABLES = (
    "CREATE TEMP TABLE new_entries (url, listed, found, digest, marks, record)",
    "CREATE TEMP TABLE page_steps (url PRIMARY KEY, kind, reason, is_news)",
    "CREATE TEMP TABLE picture_steps (key, step, url, page, source, is_teaser, reason, is_loss, is_misjudged)",
)
_TOTALS = """
    CREATE TEMP TABLE totals AS
    SELECT steps.key, sum(step) AS step, coalesce(pages, 0) AS before, pages IS NOT NULL AS known,
        coalesce(rotates, 0) AS rotates
    FROM picture_steps AS steps LEFT JOIN pictures ON pictures.output = ? AND pictures.key = steps.key
    GROUP BY steps.key HAVING sum(step) != 0
"""
_ENTERED = "SELECT key FROM totals WHERE before = 0"
_LEFT = "SELECT key FROM totals WHERE before > 0 AND before + step <= 0"

_SHOWN = (Source.SRC, Source.SRCSET, Source.LAZY, Source.NOSCRIPT, Source.LINK, Source.RENDERED, None)


class _Stored(NamedTuple):
    is_listed: bool
    found: str
    digest: int | None  # None for a page that is new


class History:
    """`compare` or `remove` each page, then `settle`. The differences enter the state only with `accept`."""

    def __init__(self, state: State, baseline: Baseline, site: Site) -> None:
        self.state, self.db, self.baseline, self.site = state, state.db, baseline, site
        self.today = time.strftime("%Y-%m-%d", time.gmtime(state.began))
        self.images_added = self.images_removed = 0  # an image counts once for each page
        self._drawn: set[int] = set()  # the pictures that the site shows at random
        self._first_counts: Counter[int] = Counter()
        self._unchanged: dict[str, tuple[Entry, str]] = {}  # what `lastmod` has found, for `compare`
        self._sizes_on = lru_cache(maxsize=1)(self._read_sizes)
        for statement in _TABLES:
            self.db.execute(statement)

    def lastmod(self, entry: Entry) -> str:
        """The date that `compare` would give an entry."""
        stored, now = self._stored(entry.url), Verdicts.of(entry)
        found = min(stored.found, self.today)
        if stored == (True, found, now.digest):
            self._unchanged[entry.url] = entry, found
        elif self._may_date:
            _, before = entries.get(self.db, self.baseline.output, entry.url) or (False, Verdicts())
            if self._has_news(entry, list(set(entry.images).difference(before.images)), before):
                found = self.today
        return _later(entry.lastmod, found)

    def compare(self, entry: Entry) -> None:
        """Note how a page changed, listed or not, and date it if it ever gained a picture new to the site."""
        unchanged, found = self._unchanged.pop(entry.url, (None, ""))
        if entry is not unchanged:
            found = self._compare(entry)
        entry.lastmod = _later(entry.lastmod, found)

    def absent(self, compared: Iterable[Spool]) -> dict[str, bool]:
        """The pages that this run has no entry for, and whether each was listed."""
        absent = "".join(f" AND url NOT IN (SELECT url FROM {spool.table})" for spool in compared)
        query = f"SELECT url, listed FROM entries WHERE output = ?{absent} ORDER BY url"
        return dict(self.db.execute(query, (self.baseline.output,)))

    def remove(self, url: str, reason: Reason) -> None:
        self._note_change(Entry(url, [], reason=reason), Verdicts())
        self.db.execute("INSERT INTO new_entries (url) VALUES (?)", (url,))

    def settle(self) -> Difference:
        """Find the pictures that entered and left the site, and write the changes as the draft's."""
        db, output = self.db, outputs.DRAFT
        self._note_first_counts()
        db.execute(_TOTALS, (self.baseline.output,))
        self._explain_losses()
        # Format 1 gives back only the images that a page's own facts name: the others have not entered.
        entered = f"{_ENTERED} AND (rotates OR NOT known)" if self.baseline.is_upgrade else _ENTERED
        if self.baseline.output:
            db.execute("INSERT INTO changes SELECT ?, kind, NULL, url, NULL, reason, NULL FROM page_steps", (output,))
            columns = "?, ?, key, url, page, reason, NULL"
            copy = f"INSERT INTO changes SELECT {columns} FROM picture_steps WHERE step = ? AND key IN"
            db.execute(f"{copy} ({entered})", (output, "picture added", 1))
            db.execute(f"{copy} ({_LEFT})", (output, "picture removed", -1))
        before = self._count("SELECT 1 FROM pictures WHERE output = ? AND pages > 0", self.baseline.output)
        lost = db.execute("SELECT reason FROM page_steps WHERE kind = 'page removed' AND is_news")
        return Difference(
            pages_added=self._count("SELECT 1 FROM page_steps WHERE kind = 'page added'"),
            pages_removed=self._count("SELECT 1 FROM page_steps WHERE kind = 'page removed'"),
            pictures=before + self._count(_ENTERED) - self._count(_LEFT),
            pictures_added=self._count(entered),
            pictures_removed=self._count(_LEFT),
            pages_lost=Counter(Reason(reason) for (reason,) in lost),
            pictures_lost=self._by_reason("key IN (SELECT key FROM losses)"),
            misjudged=self._by_reason(f"key IN ({_LEFT}) AND is_misjudged"),
        )

    def accept(self, output: int, *, announce: bool) -> None:
        db = self.db
        if self.baseline.output != output:
            outputs.copy_history(db, self.baseline.output, output)
        db.execute("UPDATE changes SET output = ? WHERE output = ?", (output, outputs.DRAFT))
        db.execute(
            "DELETE FROM entries WHERE output = ? AND url IN (SELECT url FROM new_entries WHERE record IS NULL)",
            (output,),
        )
        db.execute(
            "REPLACE INTO entries SELECT url, ?, listed, found, digest, marks, record FROM new_entries "
            "WHERE record IS NOT NULL",
            (output,),
        )
        # A picture that left and came back is one of a rotation, and no news when it leaves again.
        db.execute(
            "REPLACE INTO pictures SELECT ?, key, max(0, before + step), (rotates OR known AND before = 0) AND NOT ? "
            "FROM totals",
            (output, self.baseline.is_upgrade),
        )
        if announce:
            db.execute("REPLACE INTO unannounced SELECT ?, url, 0 FROM page_steps WHERE is_news", (output,))
        if announce and self.baseline.has_moved:
            query = "REPLACE INTO unannounced SELECT output, url, 0 FROM entries WHERE output = ? AND listed"
            db.execute(query, (output,))

    @property
    def _may_date(self) -> bool:
        return bool(self.baseline.output) and self.baseline.dates

    def _compare(self, entry: Entry) -> str:
        """The day on which the page last gained a picture new to the site."""
        stored, now = self._stored(entry.url), Verdicts.of(entry)
        found = min(stored.found, self.today)  # a later date comes from a clock that was wrong
        is_listed, digest = not entry.reason, now.digest
        if stored != (is_listed, found, digest):
            if self._note_change(entry, now) and self._may_date:
                found = self.today
            values = (entry.url, is_listed, found, digest, now.marks, now.pack())
            self.db.execute("INSERT INTO new_entries VALUES (?, ?, ?, ?, ?, ?)", values)
        return found

    def _stored(self, url: str) -> _Stored:
        query = "SELECT listed, found, digest FROM entries WHERE url = ? AND output = ?"
        row = self.db.execute(query, (url, self.baseline.output)).fetchone() if self.baseline.output else None
        return _Stored(*row) if row else _Stored(is_listed=False, found="", digest=None)

    def _note_change(self, entry: Entry, now: Verdicts) -> bool:
        """Note the steps from a page's last entry to this one. Whether it gained a picture new to the site."""
        url, reason = entry.url, entry.reason
        if not self.baseline.output:
            if not reason:
                self._note_first(url, now)
            return False
        was_listed, before = entries.get(self.db, self.baseline.output, url) or (False, Verdicts())
        self.images_added += len(set(now.images).difference(before.images))
        self.images_removed += len(set(before.images).difference(now.images))
        old, new = before.numbers_by_key(), now.numbers_by_key()
        gained = [now.images[new[each]] for each in new.keys() - old.keys()]
        steps: list[tuple[object, ...]] = [(key(image), 1, image, url, None, None, None) for image in gained]
        reasons = {key(each.url): each.reason for each in now.left_out}
        self._drawn.update(picture for picture, why in reasons.items() if why is Reason.RANDOM)
        otherwise = Reason.REMOVED if reason in (None, Reason.NO_PICTURES) else reason
        for lost in old.keys() - new.keys():
            number = old[lost]
            is_teaser = bool(before.targets) and before.targets[number] not in (0, *now.targets)
            why = reasons.get(lost, otherwise)
            steps.append((lost, -1, before.images[number], url, before.sources[number], is_teaser, why))
        self.db.executemany("INSERT INTO picture_steps VALUES (?, ?, ?, ?, ?, ?, ?, 0, 0)", steps)

        has_news, is_upgrade = self._has_news(entry, gained, before), self.baseline.is_upgrade
        if was_listed and reason:
            self._note_page(url, "page removed", reason, is_news=not is_upgrade or _is_the_sites_doing(reason))
        elif not was_listed and not reason:
            self._note_page(url, "page added", None, is_news=not is_upgrade or has_news)
        elif steps:
            self._note_page(url, "page changed", None, is_news=has_news)
        return has_news

    def _note_first(self, url: str, now: Verdicts) -> None:
        self._note_page(url, "page added", None, is_news=True)
        self.images_added += len(now.images)
        self._first_counts.update(set(map(key, now.images)))
        if len(self._first_counts) > entries.BATCH:
            self._note_first_counts()

    def _note_first_counts(self) -> None:
        self.db.executemany("INSERT INTO picture_steps (key, step) VALUES (?, ?)", self._first_counts.items())
        self._first_counts.clear()

    def _note_page(self, url: str, kind: str, reason: Reason | None, *, is_news: bool) -> None:
        self.db.execute("INSERT INTO page_steps VALUES (?, ?, ?, ?)", (url, kind, reason, is_news))

    def _has_news(self, entry: Entry, images: list[str], before: Verdicts) -> bool:
        """Whether the site never had one of these pictures, in any size."""
        if images and self.baseline.left_out_by:
            reason = entries.why_left_out(self.db, self.baseline.left_out_by, entry.url)
            if (reason and reason.cause is Cause.JUDGED) or self._is_known(key(entry.url)):  # it passed for an image
                return False
        for image in images:
            if self._is_known(key(image)):
                continue
            # Which of the site's old pages are teased may change with every request.
            target = entry.teasers.get(image)
            if target and entries.target_mark(target) not in before.targets and self._stored(target).digest is not None:
                continue
            sizes = self._sizes_on(entry.url).get(key(image), {})
            if not sizes and image in entry.borrowed and entry.sources[entry.images.index(image)] is Source.SRC:
                continue  # it was drawn at random on another page, which may take many nights
            # Older rules cannot have missed a plain `src`; what else is new to us may have been there all along.
            if self.baseline.is_upgrade and Source.SRC not in sizes.values():
                continue
            folded = [key(each.url) for each in entry.left_out if each.listed_as == image]
            if not any(map(self._is_known, [*sizes, *folded])):
                return True
        return False

    def _is_known(self, picture: int) -> bool:
        query = "SELECT 1 FROM pictures WHERE output = ? AND key = ?"
        return bool(self.db.execute(query, (self.baseline.output, picture)).fetchone())

    def _read_sizes(self, url: str) -> dict[int, dict[int, Source]]:
        """For the key of each image that a page names today, the keys and sources of that picture's sizes."""
        page = self.state.get(self.site.crawled(url))
        found: dict[int, dict[int, Source]] = {}
        for picture in records.facts(page.record).pictures if page and page.record else ():
            sizes: dict[int, Source] = {}
            for sighting in sorted(picture.sightings, key=lambda each: each.source is Source.SRC):
                sizes[key(self.site.published(sighting.url))] = sighting.source
            found |= dict.fromkeys(sizes, sizes)
        return found

    def _explain_losses(self) -> None:
        """Of the pictures that left the sitemap, find those that the site lost, and mark their pages as news."""
        query = f"SELECT rowid, key, source, page, reason FROM picture_steps WHERE step < 0 AND key IN ({_LEFT})"
        verdicts = []
        for number, picture, source, page, stated in self.db.execute(query):
            reason, is_named = Reason(stated), picture in self._sizes_on(page)
            if picture in self._drawn:
                reason = Reason.RANDOM
            elif is_named and reason is Reason.REMOVED:
                reason = Reason.OTHER_SIZE
            is_loss = reason not in (Reason.OTHER_SIZE, Reason.RANDOM)
            if self.baseline.is_upgrade and not _is_the_sites_doing(reason):
                is_loss = source in _SHOWN and not is_named and reason.cause is not Cause.JUDGED
            is_shown = source in _SHOWN and (is_named or reason is not Reason.SOFT_404)
            verdicts.append((reason, is_loss, is_shown and reason.loses_by_judgement, number))
        self.db.executemany(
            "UPDATE picture_steps SET reason = ?, is_loss = ?, is_misjudged = ? WHERE rowid = ?", verdicts
        )
        self.db.execute(
            f"CREATE TEMP TABLE losses AS SELECT key FROM picture_steps WHERE step < 0 AND key IN ({_LEFT}) "
            "GROUP BY key HAVING min(is_loss)"
        )
        self.db.execute(
            "UPDATE page_steps SET is_news = 1 WHERE url IN (SELECT page FROM picture_steps "
            "WHERE NOT is_teaser AND key IN (SELECT key FROM losses JOIN totals USING (key) WHERE NOT rotates))"
        )

    def _by_reason(self, condition: str) -> Counter[Reason]:
        rows = self.db.execute(f"SELECT key, reason FROM picture_steps WHERE step < 0 AND {condition} ORDER BY key")
        return Counter(changes.cause([Reason(row[1]) for row in some]) for _, some in groupby(rows, itemgetter(0)))

    def _count(self, query: str, *values: object) -> int:
        return int(self.db.execute(f"SELECT count(*) FROM ({query})", values).fetchone()[0])


def _is_the_sites_doing(reason: Reason) -> bool:
    """On the night after an upgrade, what is merely absent may be absent by our new rules."""
    return not reason.is_ours and reason not in (Reason.REMOVED, Reason.UNLINKED)


def _later(declared: str, found: str) -> str:
    return max(declared, found, key=dates.timestamp) if found else declared

"""The pages and pictures that an output's publishes added and removed."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby, islice

from sitemap_images.model.reasons import Reason
from sitemap_images.model.summary import Changes, PageChange, PictureChange
from sitemap_images.store import entries


def read(db: sqlite3.Connection, output: int, most: int | None = None, time: float | None = None) -> Changes:
    """The changes of the last publish, or of the earlier one at `time`, with at most `most` in each list."""

    query = "SELECT url, reason FROM changes WHERE output = ? AND time IS ? AND kind = 'page removed'"
    removed = dict(db.execute(query, (output, time)))

    def pages(kind: str) -> list[PageChange]:
        query = "SELECT url, reason FROM changes WHERE output = ? AND time IS ? AND kind = ? ORDER BY url"
        rows = islice(db.execute(query, (output, time, kind)), most)
        return [PageChange(url, reason and Reason(reason)) for url, reason in rows]

    def pictures(kind: str) -> list[PictureChange]:
        query = (
            "SELECT key, url, page, reason FROM changes WHERE output = ? AND time IS ? AND kind = ? ORDER BY key, page"
        )
        found = []
        for _, group in groupby(db.execute(query, (output, time, kind)), key=lambda row: row[0]):
            rows = list(group)
            reason = cause([Reason(row[3]) for row in rows]) if rows[0][3] else None
            of_a_page = (
                any(removed.get(row[2]) == row[3] == reason for row in rows) and reason is not Reason.NO_PICTURES
            )
            reason_of = ("page" if of_a_page else "image") if reason else None
            found.append(PictureChange(rows[0][1], [row[2] for row in rows[:most]], reason, reason_of))
        return sorted(found, key=lambda each: each.url)[:most]

    return Changes(
        pages_added=pages("page added"),
        pages_removed=pages("page removed"),
        pages_changed=pages("page changed"),
        pictures_added=pictures("picture added"),
        pictures_removed=pictures("picture removed"),
    )


def why_removed(db: sqlite3.Connection, output: int, page: str) -> Reason | None:
    """By the latest publish that removed it."""
    query = "SELECT reason FROM changes WHERE output = ? AND kind = 'page removed' AND url = ? ORDER BY rowid DESC"
    return next((Reason(reason) for (reason,) in db.execute(query, (output, page))), None)


def removals(db: sqlite3.Connection, output: int, picture: int) -> Iterator[tuple[str, str, Reason]]:
    """Each page that a picture was on, its URL there and the reason, by the latest publish that removed it."""
    query = (
        "SELECT time, page, url, reason FROM changes WHERE output = ? AND kind = 'picture removed' AND key = ? "
        "ORDER BY time DESC NULLS FIRST, page"
    )
    for _, rows in islice(groupby(db.execute(query, (output, picture)), key=lambda row: row[0]), 1):
        yield from ((page, image, Reason(reason)) for _, page, image, reason in rows)


def cause(reasons: list[Reason]) -> Reason:
    """Of a picture's pages. It leaves the lists that teased it when its own page goes, which is the cause."""
    return min(reasons, key=lambda each: (each is Reason.REMOVED, each is Reason.UNLINKED))


def of_first_publish(pages: Iterable[tuple[str, list[str]]]) -> Changes:
    """The changes of a first publish, which are not stored: it adds each of these pages and their images."""
    changes = Changes()
    pictures: dict[int, PictureChange] = {}
    for url, images in pages:
        changes.pages_added.append(PageChange(url))
        for key, image in {entries.key(image): image for image in reversed(images)}.items():
            pictures.setdefault(key, PictureChange(image, [])).pages.append(url)
    changes.pictures_added = sorted(pictures.values(), key=lambda each: each.url)
    return changes

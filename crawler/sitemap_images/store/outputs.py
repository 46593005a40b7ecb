"""An output is one place that a job publishes to. Each has its own history, so a trial leaves the nightly one alone."""

import sqlite3
from pathlib import Path

from msgspec import Struct, json

from sitemap_images.model.limits import DAY
from sitemap_images.site import Site

MAX_OUTPUTS = 8
KEPT_DAYS = 90  # for which the changes of a publish are kept
DRAFT = -1  # the number under which a run keeps a history of its own, until it ends
_HISTORY_TABLES = ("entries", "pictures", "left_out", "changes", "unannounced")


class Run(Struct):
    began: float
    ended: float = 0  # 0 while it lasts, and if it was killed
    error: str = ""
    warnings: list[str] = []


class Publish(Struct):
    time: float
    files: list[str]  # the root last
    pages: int
    images: int
    pictures: int
    root: str  # the crawled folder
    public: str = ""  # its public address, if that is another
    url: str = ""  # where the root file is served
    options: dict[str, str] = {}  # those that decide what is listed, where not at their defaults
    is_first: bool = False
    rules: int = 0  # the version of the rules that chose its pictures; 0 before they were counted
    max_pages: int = 0  # 0 if that is not known

    @property
    def site(self) -> Site:
        return Site(self.root, self.public)

    @property
    def address(self) -> str:
        return self.public or self.root


class Earlier(Struct, array_like=True):
    """A publish before the last. Its changes are kept under its time."""

    time: float
    pages: int
    pictures: int
    is_first: bool


class Output(Struct):
    folder: str
    name: str  # of the root file; "" where the job does not choose it
    id: int = 0
    written: dict[str, str] = {}  # the job's files in the folder and their digests; "" if that is not known
    publish: Publish | None = None
    publishes: int = 0
    run: Run | None = None
    earlier: list[Earlier] = []
    run_times: list[float] = []  # when its last few runs began
    options: str = ""  # of its last run, with the limits
    tried: str = ""  # the options of a run that failed, if they were new
    is_trial: bool = False  # it began with other options than the job's main output had
    unsettled: list[float] = []  # when runs were refused for a fall or a turnover
    after_due: bool = False


def load(db: sqlite3.Connection) -> list[Output]:
    """The job's main output first: one that it publishes to again and again, else the latest."""
    outputs = [json.decode(record, type=Output) for (record,) in db.execute("SELECT record FROM outputs")]
    return sorted(outputs, key=_rank, reverse=True)


def _rank(output: Output) -> tuple[int, bool, float]:
    last = output.publish.time if output.publish else output.run.began if output.run else 0
    return min(output.publishes, 2), not output.is_trial, last


def save(db: sqlite3.Connection, output: Output) -> None:
    if not output.id:
        [output.id] = db.execute("SELECT coalesce(max(id), 0) + 1 FROM outputs").fetchone()
    db.execute("REPLACE INTO outputs VALUES (?, ?)", (output.id, json.encode(output)))


def find(db: sqlite3.Connection, folder: Path, name: str) -> Output:
    """The stored output, or a new one."""
    known = (each for each in load(db) if (each.folder, each.name) == (str(folder), name))
    return next(known, Output(folder=str(folder), name=name))


def archive(db: sqlite3.Connection, output: Output, now: float) -> None:
    """Make the last publish an earlier one, and forget those that are too old."""
    oldest = now - KEPT_DAYS * DAY
    if last := output.publish:
        output.earlier.append(Earlier(last.time, last.pages, last.pictures, last.is_first))
        db.execute("UPDATE changes SET time = ? WHERE output = ? AND time IS NULL", (last.time, output.id))
    output.earlier = [each for each in output.earlier if each.time >= oldest]
    query = "DELETE FROM changes WHERE output = ? AND (time IS NULL OR time < ? OR kind = 'page changed')"
    db.execute(query, (output.id, oldest))


def drop_trials(db: sqlite3.Connection, current: Output) -> None:
    """Forget the outputs used once whose folder is gone, and the least used of too many."""
    others = [each for each in load(db) if each.id != current.id]
    for number, output in enumerate(others, 2):
        if number > MAX_OUTPUTS or (output.publishes < 2 and not Path(output.folder).exists()):
            db.execute("DELETE FROM outputs WHERE id = ?", (output.id,))
            clear_history(db, output.id)


def clear_history(db: sqlite3.Connection, output: int) -> None:
    for table in _HISTORY_TABLES:
        db.execute(f"DELETE FROM {table} WHERE output = ?", (output,))


def copy_history(db: sqlite3.Connection, source: int, target: int) -> None:
    """Replace the target's entries and pictures with the source's, and add its pages to be announced."""
    db.execute("DELETE FROM entries WHERE output = ?", (target,))
    db.execute("DELETE FROM pictures WHERE output = ?", (target,))
    db.execute(
        "REPLACE INTO entries SELECT url, ?, listed, found, digest, marks, record FROM entries WHERE output = ?",
        (target, source),
    )
    db.execute("REPLACE INTO pictures SELECT ?, key, pages, rotates FROM pictures WHERE output = ?", (target, source))
    db.execute("REPLACE INTO unannounced SELECT ?, url, taken FROM unannounced WHERE output = ?", (target, source))


class Announcements:
    """A page is `taken` when IndexNow accepted it for a key that it will not find."""

    def __init__(self, db: sqlite3.Connection, output: int) -> None:
        self.db, self.output = db, output

    def due(self, most: int) -> list[str]:
        query = "SELECT url FROM unannounced WHERE output = ? AND NOT taken ORDER BY url LIMIT ?"
        return [url for (url,) in self.db.execute(query, (self.output, most))]

    def count_taken(self) -> int:
        query = "SELECT count(*) FROM unannounced WHERE output = ? AND taken"
        return int(self.db.execute(query, (self.output,)).fetchone()[0])

    def done(self, pages: list[str]) -> None:
        with self.db:
            self.db.executemany(f"DELETE FROM unannounced WHERE output = {self.output} AND url = ?", zip(pages))

    def taken(self, pages: list[str]) -> None:
        with self.db:
            query = f"UPDATE unannounced SET taken = 1 WHERE output = {self.output} AND url = ?"
            self.db.executemany(query, zip(pages))

    def due_again(self) -> None:
        with self.db:
            self.db.execute("UPDATE unannounced SET taken = 0 WHERE output = ?", (self.output,))

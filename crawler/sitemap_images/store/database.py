"""Opens the state file: for one run to write, or for anyone to read meanwhile."""

import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from json import JSONDecodeError
from pathlib import Path

from msgspec import DecodeError
from xxhash import xxh3_64

from sitemap_images.model.errors import Failed
from sitemap_images.records import zstd
from sitemap_images.store.migrations import MIGRATIONS

APPLICATION_ID = 0x53494D47

_WAIT_SECONDS = 10  # a run's first and last write wait for those who read, and they for it


@contextmanager
def connect(path: Path | None) -> Iterator[sqlite3.Connection]:
    """Open and lock the state, or a temporary one if there is no path. Raises Failed for its errors."""
    with _explaining(path), ExitStack() as stack:
        if path:
            _make_and_lock(path, stack)
        db = stack.enter_context(closing(sqlite3.connect(path or "", timeout=_WAIT_SECONDS)))
        version = _format(db, path)
        if path:
            verify(db, path)
        _prepare(db, version)
        try:
            yield db
        except Failed:
            _seal(db, path)
            raise
        _seal(db, path)


@contextmanager
def read(path: Path) -> Iterator[sqlite3.Connection]:
    """One consistent view of the state, also while a run writes to it. It changes nothing, even in an older format."""
    with _explaining(path), ExitStack() as stack:
        db = stack.enter_context(_read_only(path))
        if _format(db, path) < len(MIGRATIONS):
            db = stack.enter_context(copy_of(path))
        db.execute("BEGIN")
        yield db


@contextmanager
def copy_of(path: Path) -> Iterator[sqlite3.Connection]:
    """A temporary copy in today's format, also while a run writes to the state. Empty if there is no state."""
    with _explaining(path), closing(sqlite3.connect("")) as db:
        if path.exists():
            with _read_only(path) as original:
                _format(original, path)
                original.backup(db)
            check_structure(db)
        _prepare(db, _format(db, path))
        yield db


def _read_only(path: Path) -> closing[sqlite3.Connection]:
    if not os.access(path, os.R_OK):
        raise Failed(f"This user may not read the state {path}. Run this as the user that runs the job.")
    return closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=_WAIT_SECONDS))


def is_in_use(path: Path) -> bool:
    return is_held(_lock_file(path))


def _lock_file(path: Path) -> Path:
    """SQLite's own lock would keep readers out too."""
    return path.with_name(path.name + "-lock")


def _in_use(path: Path | None) -> str:
    return f"Another run is using the state {path}. Wait for it to end."


def _make_and_lock(path: Path, stack: ExitStack) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        stack.enter_context(held(_lock_file(path), _in_use(path)))
        if not path.exists():
            path.touch(0o600)
    except OSError as error:
        raise Failed(f"Cannot make the state file {path}: {error.strerror}. Name another with --state.") from None


def _format(db: sqlite3.Connection, path: Path | None) -> int:
    [application] = db.execute("PRAGMA application_id").fetchone()
    [version] = db.execute("PRAGMA user_version").fetchone()
    try:
        [tables] = db.execute("SELECT count(*) FROM sqlite_master").fetchone()
    except UnicodeDecodeError:  # of SQLite's own message, which quotes the damage
        raise sqlite3.DatabaseError("its schema is malformed") from None
    if application != APPLICATION_ID and tables:
        raise Failed(f"{path} is another program's database. Name another file with --state.")
    if version > len(MIGRATIONS):
        raise Failed(
            f"The state {path} has format {version}, from a newer sitemap-images; this one reads up to "
            f"{len(MIGRATIONS)}. Upgrade, or name another file with --state."
        )
    return int(version)


def _prepare(db: sqlite3.Connection, version: int) -> None:
    db.executescript(
        "PRAGMA page_size = 16384; PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL; PRAGMA cache_size = -16000"
    )
    for number, step in enumerate(MIGRATIONS[version:], version + 1):
        db.executescript(f"BEGIN; {step.sql}; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number}")
        if step.convert:
            step.convert(db)
        db.commit()


def _seal(db: sqlite3.Connection, path: Path | None) -> None:
    if path:
        with suppress(sqlite3.OperationalError):  # a full disk, or a reader: the next run checks what it can
            db.rollback()
            seal(db, path)


@contextmanager
def _explaining(path: Path | None) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except (sqlite3.Error, zstd.ZstdError, JSONDecodeError, DecodeError) as error:
        raise Failed(_explained(error, path)) from None


def _explained(error: Exception, path: Path | None) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return _in_use(path)
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
        return (
            f"Cannot write the state {path} or its temporary files: {error}. "
            "If the disk is full or read-only, mend that and run again to resume."
        )
    return (
        f"The state {path} is damaged, or is no state file ({error}). Delete it or name another with --state; "
        "that costs one full crawl and the history of dates."
    )


_HEADER_BYTES = 100
_CHANGE_COUNTER = slice(24, 28)  # every write moves it, once the file has no write-ahead log


def seal(db: sqlite3.Connection, path: Path) -> None:
    """Fold the write-ahead log into the file, and record the file's checksum."""
    [mode] = db.execute("PRAGMA journal_mode = DELETE").fetchone()
    if mode == "delete":
        with db:
            db.execute("UPDATE checksum SET digest = ?, counter = ?", (_digest(db, path), _counter(path) + 1))


def verify(db: sqlite3.Connection, path: Path) -> None:
    """Raises DatabaseError. Of a file that a killed run or another program wrote last, only the structure is known."""
    if expected := _sealed_with(db, path):
        if _digest(db, path) != expected:
            raise sqlite3.DatabaseError("its checksum does not match")
    else:
        check_structure(db)


def check_structure(db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        raise sqlite3.DatabaseError("its tables are malformed")


def _sealed_with(db: sqlite3.Connection, path: Path) -> str | None:
    if not _own_page(db) or db.execute("PRAGMA journal_mode").fetchone() != ("delete",):
        return None
    row = db.execute("SELECT digest FROM checksum WHERE counter = ?", (_counter(path),)).fetchone()
    return str(row[0]) if row else None


def _own_page(db: sqlite3.Connection) -> int:
    row = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'checksum'").fetchone()
    return int(row[0]) if row else 0


def _counter(path: Path) -> int:
    with path.open("rb") as file:
        return int.from_bytes(file.read(_HEADER_BYTES)[_CHANGE_COUNTER])


def _digest(db: sqlite3.Connection, path: Path) -> str:
    """Of all but what writing the checksum changes: the header, and the page that holds it."""
    [page_size], own_page = db.execute("PRAGMA page_size").fetchone(), _own_page(db)
    digest = xxh3_64()
    with path.open("rb") as file:
        digest.update(file.read(page_size)[_HEADER_BYTES:])
        for number, page in enumerate(iter(lambda: file.read(page_size), b""), 2):
            if number != own_page:
                digest.update(page)
    return digest.hexdigest()


_TRIES = 5  # `is_held` takes the lock for an instant
_PAUSE = 0.02


@contextmanager
def held(path: Path, if_taken: str) -> Iterator[None]:
    """Raises Failed at once, with the message `if_taken`, if another run holds the lock."""
    for _ in range(_TRIES):
        try:
            descriptor = _take(path)
            break
        except (BlockingIOError, FileExistsError, FileNotFoundError):
            time.sleep(_PAUSE)
    else:
        raise Failed(if_taken)
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        os.close(descriptor)


if sys.platform == "win32":

    def _take(path: Path) -> int:
        return os.open(path, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)  # deleted when its process ends

    def is_held(path: Path) -> bool:
        return path.exists()

else:
    import fcntl

    def _take(path: Path) -> int:
        descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.path.samestat(os.fstat(descriptor), path.stat()):  # its last holder has just deleted it
                raise FileExistsError
        except OSError:
            os.close(descriptor)
            raise
        return descriptor

    def is_held(path: Path) -> bool:
        try:
            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

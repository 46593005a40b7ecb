"""The state's formats. Step N takes format N to N + 1. A released step is never edited: add one."""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from sitemap_images.store.migrations import format1, format2


class Step(NamedTuple):
    sql: str
    convert: Callable[[sqlite3.Connection], None] | None = None  # follows the SQL, in its transaction


MIGRATIONS = [
    Step(
        """
        CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
        CREATE TABLE pages (
            id INTEGER PRIMARY KEY, run INTEGER NOT NULL, url TEXT NOT NULL UNIQUE,
            status, reason, detail, target, digest, noindex, noimageindex, unavailable_after,
            etag, last_modified, basis, directives, declared, fetched, failing_since, record
        );
        CREATE TABLE assets (kind, url, record, etag, last_modified, fetched, PRIMARY KEY (kind, url));
        CREATE TABLE entries (url TEXT PRIMARY KEY, found TEXT NOT NULL, images BLOB NOT NULL) WITHOUT ROWID;
        CREATE TABLE pictures (key INTEGER PRIMARY KEY);
        CREATE TABLE unannounced (url TEXT PRIMARY KEY) WITHOUT ROWID;
        CREATE TABLE audited (kind TEXT, url TEXT, PRIMARY KEY (kind, url)) WITHOUT ROWID
        """
    ),
    Step(
        """
        CREATE TEMP TABLE entries_1 AS SELECT * FROM entries;
        CREATE TEMP TABLE pictures_1 AS SELECT * FROM pictures;
        CREATE TEMP TABLE unannounced_1 AS SELECT * FROM unannounced;
        DROP TABLE entries;
        DROP TABLE pictures;
        DROP TABLE unannounced;

        ALTER TABLE assets ADD COLUMN failing_since NOT NULL DEFAULT 0;
        ALTER TABLE assets ADD COLUMN is_real NOT NULL DEFAULT 1;
        CREATE TABLE checksum (digest TEXT, counter INTEGER);
        INSERT INTO checksum VALUES (NULL, NULL);
        CREATE TABLE dictionary (content BLOB NOT NULL);
        CREATE TABLE outputs (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
        CREATE TABLE entries (
            url TEXT, output INTEGER, listed INTEGER NOT NULL, found TEXT NOT NULL, digest INTEGER NOT NULL,
            marks BLOB NOT NULL, record BLOB NOT NULL, PRIMARY KEY (url, output)
        ) WITHOUT ROWID;
        CREATE TABLE pictures (
            output INTEGER, key INTEGER, pages INTEGER NOT NULL, rotates INTEGER NOT NULL, PRIMARY KEY (output, key)
        ) WITHOUT ROWID;
        CREATE TABLE left_out (output INTEGER, reason TEXT, pages BLOB);
        CREATE TABLE changes (output INTEGER, kind TEXT, key INTEGER, url TEXT, page TEXT, reason TEXT);
        CREATE TABLE unannounced (
            output INTEGER, url TEXT, taken INTEGER NOT NULL, PRIMARY KEY (output, url)
        ) WITHOUT ROWID
        """,
        format1.convert,
    ),
    Step(
        """
        DELETE FROM assets WHERE kind LIKE 'probe %';
        ALTER TABLE changes ADD COLUMN time;
        CREATE INDEX changes_by_time ON changes (output, time);
        CREATE TABLE verdicts (url TEXT PRIMARY KEY, record BLOB NOT NULL) WITHOUT ROWID
        """,
        format2.convert,
    ),
]

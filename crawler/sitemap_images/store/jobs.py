"""Finds the state of a job from what a user remembers of it: its site, its --out or its --state."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from sitemap_images.store import database, outputs
from sitemap_images.store.migrations import MIGRATIONS
from sitemap_images.store.outputs import Output


class StateFile(NamedTuple):
    path: Path
    command: str
    site: str  # as the job names it
    is_current: bool  # reading it needs no migration


class StoredJob(NamedTuple):
    state: StateFile
    output: Output

    @property
    def sitemap(self) -> Path:
        """The root file of its last publish; with none, its folder."""
        return Path(self.output.folder, *self.output.publish.files[-1:] if self.output.publish else ())


def states_in(folders: Iterable[Path]) -> Iterator[StateFile]:
    """Passes over what cannot be read as a state, and changes nothing."""
    for path in sorted({path for folder in folders for path in folder.glob("*.db")}):
        address = f"{path.as_uri()}?mode=ro"
        with suppress(sqlite3.Error, ValueError), closing(sqlite3.connect(address, uri=True, timeout=1)) as db:
            if db.execute("PRAGMA application_id").fetchone() == (database.APPLICATION_ID,):
                yield _state_file(db, path)


def stored_in(path: Path) -> list[StoredJob]:
    """A state's outputs, the main one first. Raises Failed."""
    with database.read(path) as db:
        return [StoredJob(_state_file(db, path), output) for output in outputs.load(db)]


def _state_file(db: sqlite3.Connection, path: Path) -> StateFile:
    [identity] = db.execute("SELECT value FROM notes WHERE name = 'job'").fetchone() or ['""']
    [version] = db.execute("PRAGMA user_version").fetchone()
    command, _, site = json.loads(identity).partition(" ")
    return StateFile(path, command, site, is_current=version == len(MIGRATIONS))

"""The output folder: its files are replaced whole or not at all, by one run at a time for each --name."""

import gzip
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64

from sitemap_images.model.errors import Failed
from sitemap_images.sitemap.parse import BadSitemap, Listed, entries
from sitemap_images.store import database

# On Windows, 0o700 sets an owner-only ACL that the files would keep when moved, shutting the web server out.
_STAGING_MODE = 0o777 if sys.platform == "win32" else 0o700
_LOCK = ".lock"


@dataclass(frozen=True)
class Folder:
    """Files are written into `staging`, on the same disk, and moved from there."""

    path: Path
    staging: Path

    def publish(self, names: list[str]) -> None:
        """Move files into place in this order."""
        for name in names:
            (self.staging / name).chmod(0o644)
            with (self.staging / name).open("rb+") as file:
                os.fsync(file.fileno())
        for name in names:
            (self.staging / name).replace(self.path / name)

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            (self.path / name).unlink(missing_ok=True)


@contextmanager
def held(path: Path, name: str, *, dry_run: bool = False) -> Iterator[Folder]:
    """Make and lock the folder, but for a dry run. Raises Failed at once if it is in use or cannot be written."""
    if dry_run:
        with tempfile.TemporaryDirectory() as elsewhere:
            yield Folder(path, staging=Path(elsewhere))
        return
    folder = Folder(path, staging=path / f".{name.removesuffix('.xml')}.tmp")
    with ExitStack() as stack:
        with writing(path):
            for parent in reversed([each for each in (path, *path.parents) if not each.exists()]):
                with suppress(FileExistsError):
                    parent.mkdir()
                    parent.chmod(0o755)
                    stack.callback(_remove_if_empty, parent)
            folder.staging.mkdir(_STAGING_MODE, exist_ok=True)
            stack.callback(_remove_if_empty, folder.staging)
            busy = f"Another run is writing to {path}. Wait for it to end."
            stack.enter_context(database.held(folder.staging / _LOCK, busy))
            _empty(folder.staging)
        stack.callback(_empty, folder.staging)
        yield folder


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Failed(
            f"Cannot write to {path}: {error.strerror}. Mend that, or name another folder with --out."
        ) from None


def digest(path: Path) -> str | None:
    """Of a file's bytes; None if there is no such file."""
    if not path.is_file():
        return None
    found = xxh3_64()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            found.update(chunk)
    return found.hexdigest()


def _empty(staging: Path) -> None:
    with suppress(OSError):
        for path in staging.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            elif path.name != _LOCK:
                path.unlink()


def _remove_if_empty(path: Path) -> None:
    with suppress(OSError):
        path.rmdir()


_BEGINNING_BYTES = 256


class Counts(NamedTuple):
    pages: int
    images: int  # each counts once for each page
    pictures: int = 0


class Sitemap:
    """A root file and the parts beside it. `names` grows as `pages` finds them."""

    def __init__(self, folder: Path, root: str) -> None:
        self.folder, self.names = folder, [root]

    def pages(self) -> Iterator[Listed]:
        """Raises OSError and BadSitemap."""
        for name in self.names:
            for listed in entries((self.folder / name).read_bytes()):
                if not listed.is_sitemap:
                    yield listed
                    continue
                part = listed.loc.rpartition("/")[2]
                if part not in self.names and (self.folder / part).is_file():
                    self.names.append(part)


def measure(folder: Path, root: str) -> Counts | None:
    """What a sitemap and the parts beside it list. None if they cannot be read."""
    pages, images, pictures = 0, 0, set[int]()
    try:
        for page in Sitemap(folder, root).pages():
            pages, images = pages + 1, images + len(page.images)
            pictures.update(map(hash, page.images))
    except (OSError, BadSitemap):
        return None
    return Counts(pages, images, len(pictures))


def beginning(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            return file.read(_BEGINNING_BYTES).replace(b"\r\n", b"\n")  # as Git checks it out on Windows
    except (OSError, EOFError):
        return b""

"""Reads back a sitemap that lies in a folder."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sitemap_images.sitemap.parse import BadSitemap, Listed, entries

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

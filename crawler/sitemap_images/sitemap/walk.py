"""Visits sitemaps and, through indexes, their children."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from sitemap_images import urls
from sitemap_images.model.errors import Failed
from sitemap_images.sitemap.parse import BadSitemap, Document, entries
from sitemap_images.sitemap.unpack import MAX_UNPACKED_BYTES, as_list

# One index may list 50,000 files. The protocol allows no nesting, but sites do it.
MAX_FILES = 60_000
MAX_NESTING = 5
# Each may be 50 MB.
FETCHED_AHEAD = 3


class SitemapFile(Struct, frozen=True):
    location: str  # where it was read: a URL or an absolute path
    url: str  # as its parent names it; for a root, its location
    parent: str = ""  # the location of its index
    data: bytes = b""
    error: str = ""  # why it could not be loaded
    line: int = 0  # where its parent names it


class _Visit(Struct, frozen=True):
    location: str
    url: str
    parent: str = ""
    line: int = 0
    depth: int = 0
    refusal: str = ""
    may_be_a_table: bool = False

    def file(self, data: bytes = b"", error: str = "") -> SitemapFile:
        return SitemapFile(self.location, self.url, parent=self.parent, data=data, error=error, line=self.line)


async def walk(
    roots: Iterable[str],
    load: Callable[[str], Awaitable[bytes]],
    skip: Callable[[str], bool] = lambda location: False,
    *,
    tables: bool = False,
) -> AsyncIterator[SitemapFile]:
    """Each root and its descendants, depth first, each location once. `load` fetches a URL.

    With `tables`, a root on disk may be a table, which reads as the list of its URLs.
    """
    stack = [_Visit(root, root, may_be_a_table=tables) for root in roots if not skip(root)][::-1]
    seen: set[str] = set()
    claims: dict[Path, str] = {}
    ahead: dict[str, asyncio.Task[tuple[bytes, str]]] = {}
    try:
        while stack:
            visit = stack.pop()
            if visit.location in seen:
                continue
            if len(seen) == MAX_FILES:
                yield visit.file(error=f"Not read, nor any after it: there are over {MAX_FILES:,} sitemaps.")
                return
            seen.add(visit.location)
            reading = ahead.pop(visit.location, None) or _read(visit, load)
            for coming in stack[: -FETCHED_AHEAD - 1 : -1]:
                is_new = coming.location not in seen and coming.location not in ahead
                if is_new and not coming.refusal and urls.is_http(coming.location) and len(ahead) < FETCHED_AHEAD:
                    ahead[coming.location] = asyncio.create_task(_read(coming, load))
            # It may have been fetched ahead for another index that lists it too.
            file = visit.file(*await reading)
            children = (child for child in _children(file, visit.depth, claims) if not skip(child.location))
            stack += reversed(list(islice(children, MAX_FILES)))
            yield file
    finally:
        for task in ahead.values():
            task.cancel()


async def _read(visit: _Visit, load: Callable[[str], Awaitable[bytes]]) -> tuple[bytes, str]:
    """A file's data, or why there is none."""
    if visit.refusal:
        return b"", visit.refusal
    if urls.is_http(visit.location):
        try:
            return await load(visit.location), ""
        except Failed as error:
            return b"", str(error) or "It could not be loaded."
    try:
        with Path(visit.location).open("rb") as stream:
            # One byte more than the parser takes, so that it says why it stops.
            data = stream.read(MAX_UNPACKED_BYTES + 1)
        return as_list(data) if visit.may_be_a_table else data, ""
    except OSError as error:
        return b"", f"{error.strerror}."
    except BadSitemap as error:
        return b"", str(error)


def _children(index: SitemapFile, depth: int, claims: dict[Path, str]) -> Iterator[_Visit]:
    # Whoever reads the file reports its faults.
    with suppress(BadSitemap):
        if not Document(index.data).is_index:
            return
        for child in entries(index.data):
            location = locate(child.loc, index.location)
            # One file cannot stand for both /a/sitemap.xml and /b/sitemap.xml.
            if location and not urls.is_http(location) and claims.setdefault(Path(location), child.loc) != child.loc:
                location = urls.absolute(child.loc) or location
            refusal = ""
            if not location:
                refusal = "It is not an http or https URL."
            elif depth == MAX_NESTING:
                refusal = f"Not read: indexes nest over {MAX_NESTING} deep."
            yield _Visit(
                location or child.loc,
                child.loc,
                parent=index.location,
                line=child.line,
                depth=depth + 1,
                refusal=refusal,
            )


def locate(loc: str, index: str) -> str | None:
    """Where to read what the index at this location names."""
    if urls.is_http(index):
        return urls.resolve(index, loc)
    url = urls.absolute(loc)
    parts = unquote(urls.path_and_query(url) if url else loc).replace("\\", "/").lstrip("/").split("/")
    if ".." not in parts and len(parts) < 32:
        for start in range(len(parts)):
            path = Path(index).parent.joinpath(*parts[start:])
            # /en/sitemap.xml is not the sitemap.xml that lists it.
            is_namesake = start > 0 and path == Path(index)
            # Unlike Path.is_file, this takes a name that is too long for a plain no.
            if not is_namesake and os.path.isfile(path):  # noqa: PTH113
                return str(path)
    return url

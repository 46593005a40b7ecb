"""Streams entries into a sitemap, or into the parts of an index."""

import gzip
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import BinaryIO, Protocol
from urllib.parse import quote

from sitemap_images.model.limits import (
    DEFAULT_NAME,
    IMAGE_NS,
    MAX_BYTES_PER_FILE,
    MAX_PAGES_PER_FILE,
    SITEMAP_NS,
    XHTML_NS,
)
from sitemap_images.model.pages import Entry

Child = tuple[bytes, bool]  # a child of the root, and whether it is an entry


class Frame(Protocol):
    """What stands around the root's children. Each part but the last ends in `end_tag`, and the last in `tail`."""

    @property
    def head(self) -> bytes: ...
    @property
    def end_tag(self) -> bytes: ...
    @property
    def tail(self) -> bytes: ...


def write_parts(
    frame: Frame, children: Iterable[Child], path: Path, next_part: Callable[[], Path], *, gzipped: bool = False
) -> int:
    """Write to `path` and, whenever a limit is reached, on to a next part. Returns the last one's entries."""
    with ExitStack() as opened:
        stream = opened.enter_context(created(path, gzipped=gzipped))
        size, count = stream.write(frame.head), 0
        for (child, is_entry), (following, _) in pairwise(chain(children, [(b"", False)])):
            needed = len(child) + len(frame.end_tag if following else frame.tail)
            if is_entry and count and (count == MAX_PAGES_PER_FILE or size + needed > MAX_BYTES_PER_FILE):
                stream.write(frame.end_tag)
                opened.close()
                stream = opened.enter_context(created(next_part(), gzipped=gzipped))
                size, count = stream.write(frame.head), 0
            size += stream.write(child)
            count += is_entry
        stream.write(frame.tail)
    return count


@contextmanager
def created(path: Path, *, gzipped: bool) -> Iterator[BinaryIO | gzip.GzipFile]:
    with path.open("xb", buffering=1 << 18) as plain:
        if not gzipped:
            yield plain
            return
        # With no name and no time in its header, the same content gives the same bytes.
        with gzip.GzipFile("", "wb", 6, plain, mtime=0) as packed:
            yield packed


_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
URLSET_START = f'{_DECLARATION}<urlset xmlns="{SITEMAP_NS}" xmlns:image="{IMAGE_NS}"'
INDEX_START = f'{_DECLARATION}<sitemapindex xmlns="{SITEMAP_NS}">\n'
_BEFORE_IMAGE, _AFTER_IMAGE = "  <image:image><image:loc>", "</image:loc></image:image>\n"
_BETWEEN_IMAGES = _AFTER_IMAGE + _BEFORE_IMAGE


@dataclass(frozen=True)
class _Urlset:
    head: bytes
    end_tag: bytes = b"</urlset>\n"
    tail: bytes = end_tag


def is_ours(file_name: str, name: str = DEFAULT_NAME) -> bool:
    """Whether a file is named like the sitemap `name` or one of its parts."""
    return file_name == name or bool(re.fullmatch(rf"{re.escape(_stem(name))}(?:-\d+)?\.xml(?:\.gz)?", file_name))


def write(
    entries: Iterable[Entry], folder: Path, base_url: str, *, compress: bool, hreflang: bool, name: str = DEFAULT_NAME
) -> list[str]:
    """The names of the files, parts before their index; none if there is no entry."""
    xhtml = f' xmlns:xhtml="{XHTML_NS}"' if hreflang else ""
    head = f"{URLSET_START}{xhtml}>\n".encode()
    parts: list[Path] = []

    def next_part() -> Path:
        parts.append(folder / f"{_stem(name)}-{len(parts) + 1}.xml")
        return parts[-1]

    if not write_parts(_Urlset(head), ((_element(entry), True) for entry in entries), next_part(), next_part):
        parts[0].unlink()
        return []
    if len(parts) == 1:
        return [parts[0].rename(folder / name).name]
    names = [(_compressed(part) if compress else part).name for part in parts]
    listed = "".join(f"<sitemap><loc>{_escape(base_url + quote(part))}</loc></sitemap>\n" for part in names)
    index = f"{INDEX_START}{listed}</sitemapindex>\n"
    (folder / name).write_bytes(index.encode())
    return [*names, name]


def _stem(name: str) -> str:
    return name.removesuffix(".xml")


def _element(entry: Entry) -> bytes:
    text = f"<url>\n  <loc>{_escape(entry.url)}</loc>\n"
    if entry.lastmod:
        text += f"  <lastmod>{entry.lastmod}</lastmod>\n"
    for language, url in entry.alternates.items():
        text += f'  <xhtml:link rel="alternate" hreflang="{_escape(language)}" href="{_escape(url)}"/>\n'
    if entry.images:
        images = _BETWEEN_IMAGES.join(_escape("\n".join(entry.images)).split("\n"))
        text += f"{_BEFORE_IMAGE}{images}{_AFTER_IMAGE}"
    return f"{text}</url>\n".encode()


def _escape(text: str) -> str:
    for char, entity in (("&", "&amp;"), ("'", "&apos;"), ('"', "&quot;"), ("<", "&lt;"), (">", "&gt;")):
        if char in text:  # much quicker than a replace that finds nothing
            text = text.replace(char, entity)
    return text


def _compressed(part: Path) -> Path:
    packed = part.with_name(part.name + ".gz")
    with part.open("rb") as source, gzip.GzipFile(packed, "wb", compresslevel=6, mtime=0) as target:
        shutil.copyfileobj(source, target)
    part.unlink()
    return packed

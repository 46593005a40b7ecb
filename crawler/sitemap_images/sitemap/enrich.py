"""Writes a site's own sitemaps again, with image tags added, under safe and distinct names."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from itertools import count
from pathlib import Path, PurePath
from urllib.parse import quote, unquote

from msgspec import Struct

from sitemap_images import urls
from sitemap_images.model.errors import Failed
from sitemap_images.model.limits import MAX_IMAGES_PER_PAGE, MAX_PAGES_PER_FILE, SITEMAP_NS
from sitemap_images.sitemap.parse import DEPRECATED, BadSitemap, Document, Element, entries, pages
from sitemap_images.sitemap.rules import Rule, check_url
from sitemap_images.sitemap.splice import DECLARATION, Edit, Source
from sitemap_images.sitemap.walk import SitemapFile, locate
from sitemap_images.sitemap.write import created, write_parts

# File systems take 255; a number and the suffix come on top.
_LONGEST_STEM = 200

_SUFFIXES = re.compile(r"(.*?)(\.xml|\.txt)?(\.gz)?", re.I | re.S).fullmatch
_HOST = re.compile(r"^(?:https?:)?//[^/?]*", re.I)
# Apache runs a.php.xml as it does a.php.
_UNSAFE = re.compile(
    r"[^\w.-]+|\.{2,}|\.(?=(?:ph[pt]\w*|phar|[sz]html?|f?cgi|as[hmp]x?|jspx?|cf[mc])(?![a-z0-9_]))", re.I
)
# Indentation is repeated for every image, so a file must not be able to make it large.
_WIDEST_INDENT = 40


class Original(Struct, frozen=True):
    """What a file's new name depends on."""

    url: str  # as its index names it; for a root, its URL or path
    is_root: bool
    is_list: bool
    gzipped: bool


class Names:
    """Hands out names that differ even where the file system ignores case."""

    def __init__(self, base_url: str) -> None:
        self.base_url = base_url
        self._taken: set[str] = set()
        self._numbers: dict[str, count[int]] = {}

    def url(self, name: str) -> str:
        return self.base_url + quote(name)

    def give(self, originals: Sequence[Original]) -> list[str]:
        """Each file's own name where that is free. Namesakes take their folders into theirs."""
        wishes = [_name(original, with_folders=False) for original in originals]
        rivals = Counter(wish.casefold() for wish in wishes)
        in_place = [self.url(wish) == original.url for wish, original in zip(wishes, originals, strict=True)]
        given = {}
        for n in sorted(range(len(originals)), key=lambda n: (not originals[n].is_root, not in_place[n])):
            keeps = originals[n].is_root or in_place[n] or rivals[wishes[n].casefold()] == 1
            name = wishes[n] if keeps else _name(originals[n], with_folders=True)
            given[n] = name if self._take(name) else self.numbered(name, first=2)
        return [given[n] for n in range(len(originals))]

    def numbered(self, name: str, first: int) -> str:
        """The next free one of `a-1.xml`, `a-2.xml`, ... for `a.xml`."""
        stem, kind, packing = _split(name)
        numbers = self._numbers.setdefault(name.casefold(), count(first))
        return next(filter(self._take, (f"{stem}-{number}{kind}{packing}" for number in numbers)))

    def _take(self, name: str) -> bool:
        is_free = name.casefold() not in self._taken
        self._taken.add(name.casefold())
        return is_free


def _name(original: Original, with_folders: bool) -> str:
    if original.is_root and not _HOST.match(original.url):
        path, query = PurePath(original.url).name, ""
    else:
        path, _, query = _HOST.sub("", original.url).partition("#")[0].partition("?")
        path = path.rstrip("/")
        path = unquote(path if with_folders else path.rpartition("/")[2])
    stem, kind, packing = _split(path)
    if not kind and not packing and original.gzipped:
        kind, packing = ".xml", ".gz"
    if original.is_list or kind.lower() == ".txt" or not (kind or packing):
        kind = ".xml"
    stem = f"{stem}-{unquote(query)}" if query else stem
    stem = stem.encode(errors="ignore")[:_LONGEST_STEM].decode(errors="ignore")
    return (_UNSAFE.sub("-", stem).strip(".-") or "sitemap") + kind + packing


def _split(name: str) -> tuple[str, str, str]:
    found = _SUFFIXES(name)
    assert found
    return found[1], found[2] or "", found[3] or ""


def enrich(
    files: Iterable[SitemapFile],
    images_of: Callable[[str], list[str] | None],
    same_picture: Callable[[str], str],
    folder: Path,
    base_url: str,
) -> list[str]:
    """Write `files` into the empty `folder`, and return their names: parts first, the root last.

    `files` is iterated three times. A child that could not be loaded keeps its entry in the index.
    One that is malformed raises BadSitemap, since writing part of it would lose the rest.
    """
    run = _Enrichment(images_of, same_picture, folder, Names(base_url))
    run.plan(files)
    # An index comes before its children, but must know how they were split.
    for is_index, write in ((False, run.write_urlset), (True, run.write_index)):
        for file in files:
            if not file.error and (file.location in run.indexes) == is_index:
                with _naming(file):
                    write(file)
    urlsets = (name for location, names in run.parts.items() if location not in run.indexes for name in names)
    return [*urlsets, *reversed(run.indexes.values())]


class _Enrichment:
    def __init__(
        self,
        images_of: Callable[[str], list[str] | None],
        same_picture: Callable[[str], str],
        folder: Path,
        names: Names,
    ) -> None:
        self.images_of = images_of
        self.same_picture = same_picture
        self.folder = folder
        self.names = names
        self.parts: dict[str, list[str]] = {}  # location -> the files that it became
        self.indexes: dict[str, str] = {}  # location -> name
        self.locations: dict[tuple[str, str], str] = {}  # (parent, url) -> location
        self.written: dict[str, set[str]] = {}  # a page with several entries -> its images in those written so far

    def plan(self, files: Iterable[SitemapFile]) -> None:
        originals, indexes, seen = {}, set(), set()
        for file in files:
            self.locations[file.parent, file.url] = file.location
            if file.error and file.parent:
                continue
            with _naming(file):
                if file.error:
                    raise BadSitemap(file.error)
                document = Document(file.data)
                for loc, _ in pages(file.data):
                    if hash(loc) in seen:
                        self.written[loc] = set()
                    seen.add(hash(loc))
            originals[file.location] = Original(
                url=file.url,
                is_root=not file.parent,
                is_list=document.is_list or document.is_feed,
                gzipped=document.text.gzipped,
            )
            if document.is_index:
                indexes.add(file.location)
        for location, name in zip(originals, self.names.give(list(originals.values())), strict=True):
            self.parts[location] = [name]
            if location in indexes:
                self.indexes[location] = name

    def write_urlset(self, file: SitemapFile) -> None:
        document = Document(file.data)
        source = Source(_urlset_of(file.data) if document.is_list or document.is_feed else file.data)
        prefix = source.declare_images()
        parts = self.parts[file.location]
        name = parts[0]
        gzipped = document.text.gzipped or name.lower().endswith(".gz")

        def next_part() -> Path:
            # Only a root can turn into an index: a child's parts join the index that it has.
            if not file.parent and len(parts) == 1:
                parts[0] = self.names.numbered(name, first=1)
                (self.folder / name).rename(self.folder / parts[0])
            parts.append(self.names.numbered(name, first=2))
            return self.folder / parts[-1]

        children = source.children(lambda page: self.page_edits(source, page, prefix))
        write_parts(source, children, self.folder / name, next_part, gzipped=gzipped)
        if name != parts[0]:
            with created(self.folder / name, gzipped=gzipped) as stream:
                stream.writelines(_listing("sitemapindex", "sitemap", map(self.names.url, parts)))
            parts.append(name)

    def page_edits(self, source: Source, page: Element, prefix: str) -> Iterator[Edit]:
        loc = page.find("loc")
        found = self.images_of(loc.text) if loc and loc.text else None
        ours = dict.fromkeys(found or ())
        has_images = page.find("image:image")
        pictures = {self.same_picture(url) for url in ours} if has_images else set()
        earlier = self.written.get(loc.text if loc else "", set())
        kept: set[str] = set()
        replaced: set[str] = set()
        for child in page.children:
            if child.tag in DEPRECATED:
                yield source.removal(child)
            if child.tag != "image:image":
                continue
            url = _image_url(child)
            if loc and pictures and url not in ours:
                picture = self.same_picture(urls.resolve(loc.text, url) or url)
                if picture in pictures:
                    replaced.add(picture)
                    yield source.removal(child)
                    continue
            if url in kept or url in earlier or len(kept) == MAX_IMAGES_PER_PAGE:
                yield source.removal(child)
            else:
                kept.add(url)
                yield from (source.removal(part) for part in child.children if part.tag in DEPRECATED)
        new = [url for url in ours if url not in kept and url not in earlier]
        room = MAX_IMAGES_PER_PAGE - len(kept)
        if replaced and len(new) > room:
            # A picture that was listed must not lose its place to one that was not.
            new.sort(key=lambda url: self.same_picture(url) not in replaced)
        earlier.update(kept, new[:room])
        if loc and new:
            indent = source.indent(loc)[-_WIDEST_INDENT:].decode()
            opening, closing = f"{indent}<{prefix}:image><{prefix}:loc>", f"</{prefix}:loc></{prefix}:image>"
            end = source.end(page.children[-1])
            yield end, end, "".join(opening + escape(url, quote=False) + closing for url in new[:room]).encode()

    def write_index(self, file: SitemapFile) -> None:
        source = Source(file.data)
        name = self.indexes[file.location]
        added = 0

        def edits(entry: Element) -> Iterator[Edit]:
            nonlocal added
            if not (loc := entry.find("loc")) or not loc.text:
                return
            location = self.locations.get((file.location, loc.text)) or locate(loc.text, file.location)
            if not (parts := self.parts.get(location or "")):
                return
            first, *others = map(self.names.url, parts)
            if loc.text != first:
                yield source.retext(loc, first)
            end = source.end(entry)
            for url in others:
                added += 1
                yield end, end, source.indent(entry) + source.edited(entry.start, end, [source.retext(loc, url)])

        def overflow() -> Path:
            raise Failed(f"{file.location} would outgrow the limits of an index. Divide it in two first.")

        gzipped = source.document.text.gzipped or name.lower().endswith(".gz")
        kept = write_parts(source, source.children(edits), self.folder / name, overflow, gzipped=gzipped)
        if kept + added > MAX_PAGES_PER_FILE:
            overflow()


@contextmanager
def _naming(file: SitemapFile) -> Iterator[None]:
    try:
        yield
    except BadSitemap as error:
        raise BadSitemap(f"{file.location}: {error}") from None


def _image_url(image: Element) -> str:
    loc = image.find("image:loc")
    return loc.text if loc else ""


def _urlset_of(list_or_feed: bytes) -> bytes:
    locs = (_fit_for_xml(listed.loc) for listed in entries(list_or_feed))
    return b"".join(_listing("urlset", "url", filter(None, locs)))


def _fit_for_xml(line: str) -> str | None:
    """A line of a list as written, or encoded where it must be; None if it is no URL."""
    origin, broken = check_url(line)
    if not origin:
        return None
    return urls.absolute(line) if Rule.URL_CHARACTERS in broken else line


def _listing(root: str, entry: str, locs: Iterable[str]) -> Iterator[bytes]:
    yield DECLARATION + f'<{root} xmlns="{SITEMAP_NS}">'.encode()
    for loc in locs:
        yield f"\n<{entry}><loc>{escape(loc, quote=False)}</loc></{entry}>".encode()
    yield f"\n</{root}>\n".encode()

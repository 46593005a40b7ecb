"""The site's pictures, each once, with what only all of its pages together can tell."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

import dhash
from msgspec import Struct

from sitemap_images import urls
from sitemap_images.auditing.findings import Kind
from sitemap_images.auditing.model import NO_LICENCE, File, Likeness, Use
from sitemap_images.model.appearance import Licence
from sitemap_images.model.reasons import Source

CSS = frozenset({Source.STYLE, Source.STYLESHEET})
SCRIPTS = frozenset({Source.SCRIPT, Source.EXTERNAL_SCRIPT, Source.JSON, Source.RENDERED})
UNSEEN = CSS | SCRIPTS
# A page that does not say how wide it shows a file may fill the window with it.
WINDOW_WIDTH = 1280
_MAX_SIZES = 40  # kept beside one URL, as each page may sign them anew
# Hashes that differ in a few bits agree in some whole band, so only those that do are compared.
_BAND_BYTES = 2
_MOST_BITS = 20
_MOST_IN_A_BAND = 20  # which keeps the work linear where many photos share a layout
# The hash is blind to colour, shape and retouching: a shirt in red is not the shirt in blue.
_MOST_SHADES = 4  # of 255, in any pixel of the miniatures
_MOST_STRETCH = 1.03


class SitePicture(Struct, eq=False, gc=False):
    """One picture, whatever sizes of it the pages use. Open pages are those that Google may take pictures from."""

    url: str  # the best, as crawled
    sizes: tuple[str, ...] = ()  # its other URLs
    uses: int = 0
    sources: frozenset[Source] = frozenset()  # on open pages
    is_open: bool = False
    is_plain: bool = False  # an open page has it in HTML that Google reads
    has_src: bool = False  # and not just in a lazy attribute
    is_listed: bool = False  # by our own sitemap
    licence: Licence = NO_LICENCE  # from structured data
    in_sitemap: bool | None = None  # None when that cannot be told
    is_missed: bool = False  # by sitemaps that do list images

    def absorb(self, other: "SitePicture") -> None:
        self.uses += other.uses
        self.sources |= other.sources
        self.is_open |= other.is_open
        self.is_plain |= other.is_plain
        self.has_src |= other.has_src
        self.is_listed |= other.is_listed
        if self.licence == NO_LICENCE:
            self.licence = other.licence


class Survey:
    """`add` every use, then `settle`."""

    def __init__(self, files: Mapping[str, File], key: Callable[[str], str]) -> None:
        """`key` is equal for the sizes and spellings of one picture."""
        self.files, self.key = files, key
        self.by_url: dict[str, SitePicture] = {}  # by the URL of each use
        self.pictures: list[SitePicture] = []  # those of shallow pages first
        self.shown_widths: dict[str, int] = {}  # the widest that any page shows each file that pages load
        self.open_pages = 0
        self.logos: set[str] = set()
        self._by_key: dict[str, SitePicture] = {}

    def add(self, use: Use, sizes: Iterable[str], *, is_open: bool) -> None:
        """`sizes` are all the URLs by which the page names the picture."""
        picture = self.by_url.get(use.url)
        if picture is None:
            picture = self.by_url[use.url] = SitePicture(use.url)
        picture.uses += 1
        if new := [url for url in sizes if url != use.url and url not in picture.sizes]:
            picture.sizes = (*picture.sizes, *dict.fromkeys(new))[:_MAX_SIZES]
        if use.licence and picture.licence == NO_LICENCE:
            picture.licence = use.licence
        self._note_widths(use)
        if not is_open:
            return
        picture.is_open = True
        picture.is_listed |= use.is_listed
        if not use.sources <= picture.sources:
            picture.sources = picture.sources | use.sources if picture.sources else use.sources
        if not picture.has_src and not use.sources <= UNSEEN:
            early = [element for element in use.elements if not element.tag.late]
            picture.is_plain |= bool(early) or not use.elements
            picture.has_src = not use.elements or not all(element.lacks_src for element in early)

    def settle(self) -> None:
        """Fold the uses that are sizes of one picture. A file with a fault stays apart."""
        groups: dict[str, list[SitePicture]] = {}
        for url, picture in self.by_url.items():
            groups.setdefault(url if self.files[url].fault else self.key(url), []).append(picture)
        for name, owner in self._owners(groups).items():
            if owner in groups:
                groups[owner] += groups.pop(name)
        for group in groups.values():
            self.pictures.append(self._fold(group) if len(group) > 1 else group[0])
        self.logos = set(map(self.key, self.logos))

    def keys(self, picture: SitePicture) -> set[str]:
        return {self.key(url) for url in (picture.url, *picture.sizes)}

    def picture_of(self, url: str) -> SitePicture | None:
        """By any of its URLs."""
        if not self._by_key:
            self._by_key = {key: picture for picture in reversed(self.pictures) for key in self.keys(picture)}
        return self.by_url.get(url) or self._by_key.get(self.key(url))

    def is_site_wide(self, picture: SitePicture) -> bool:
        return picture.uses > 2 and picture.uses * 2 > self.open_pages

    def _note_widths(self, use: Use) -> None:
        widths = self.shown_widths
        for element in use.elements:
            width = element.shown_width or element.tag.width or WINDOW_WIDTH
            if width > widths.get(element.url, 0):
                widths[element.url] = width if width > 1 else WINDOW_WIDTH
        if use.is_loaded and not use.elements:
            widths[use.url] = WINDOW_WIDTH

    def _owners(self, groups: dict[str, list[SitePicture]]) -> dict[str, str]:
        """For each group that another page shows to be a lesser size of exactly one other group, that group."""
        owners: dict[str, set[str]] = {}
        for name, group in groups.items():
            if self.files[group[0].url].fault:
                continue
            for url in {url for picture in group for url in picture.sizes}:
                if (key := self.key(url)) != name and key in groups:
                    owners.setdefault(key, set()).add(name)
        return {key: names.pop() for key, names in owners.items() if len(names) == 1}

    def _fold(self, group: list[SitePicture]) -> SitePicture:
        best = max(group, key=self._merit)
        best.sizes = tuple(dict.fromkeys(url for each in group for url in (each.url, *each.sizes) if url != best.url))
        for other in group:
            if other is not best:
                best.absorb(other)
                self.by_url[other.url] = best
        return best

    def _merit(self, picture: SitePicture) -> tuple[bool, int]:
        file = self.files[picture.url]
        return picture.is_open, file.width * file.height


def is_comparable(file: File) -> bool:
    return bool(file.digest) and not file.fault and not file.moved_to


def find_copies(files: Iterable[tuple[str, File]]) -> Iterator[tuple[Kind, str, str]]:
    """Each copy's kind and URL, with the URL that it copies: the first of equal files, or the largest of a photo."""
    firsts: dict[int, tuple[str, File]] = {}
    for url, file in files:
        if file.digest in firsts:
            yield Kind.DUPLICATE_FILE, url, firsts[file.digest][0]
        else:
            firsts[file.digest] = url, file
    bands: dict[tuple[int, bytes], list[tuple[str, Likeness]]] = defaultdict(list)
    for url, file in sorted(firsts.values(), key=lambda each: -each[1].width):
        if not (likeness := file.likeness):
            continue
        own = [bands[at, likeness.hash[at : at + _BAND_BYTES]] for at in range(0, len(likeness.hash), _BAND_BYTES)]
        if originals := [name for band in own for name, other in band if are_alike(likeness, other)]:
            if not any(_are_related(url, original) for original in originals):
                yield Kind.NEAR_DUPLICATE, url, originals[0]
            continue
        for band in own:
            if len(band) < _MOST_IN_A_BAND:
                band.append((url, likeness))


def _are_related(one: str, other: str) -> bool:
    """Whether one is named as a size of the other, such as owl-small.jpg or thumbs/owl.jpg for owl.jpg."""
    short, long = sorted((_name(one), _name(other)), key=len)
    return bool(short) and re.search(rf"(?<![a-z\d]){re.escape(short)}(?![a-z\d])", long) is not None


def _name(url: str) -> str:
    """The file's name, without its extension or a number at its end that may be a width."""
    name = re.split(r"[/=:]|%2f|%3a", url.lower().partition("?")[0] if urls.is_image_file(url) else url.lower())[-1]
    return re.sub(r"[-_]\d{3,4}(?:x\d+|w|px)?$", "", name.partition(".")[0])


def are_alike(one: Likeness, other: Likeness) -> bool:
    if max(one.shape, other.shape) > min(one.shape, other.shape) * _MOST_STRETCH:
        return False
    if dhash.get_num_bits_different(int.from_bytes(one.hash), int.from_bytes(other.hash)) > _MOST_BITS:
        return False
    return all(abs(a - b) <= _MOST_SHADES for a, b in zip(one.miniature, other.miniature, strict=True))

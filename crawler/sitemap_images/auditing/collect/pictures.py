"""The site's pictures, each once, with what only all of its pages together can tell."""

import math
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping
from itertools import product
from urllib.parse import unquote

from msgspec import Struct

from sitemap_images import urls
from sitemap_images.auditing.findings import Kind
from sitemap_images.auditing.model import NO_LICENCE, File, Use
from sitemap_images.model.appearance import Licence
from sitemap_images.model.reasons import Part, Source
from sitemap_images.pictures.pixels import Miniature, are_alike

CSS = Part.CSS.sources
SCRIPTS = Part.SCRIPT.sources | {Source.RENDERED}
UNSEEN = CSS | SCRIPTS
# A page that does not say how wide it shows a file may fill the window with it.
WINDOW_WIDTH = 1280
_MAX_SIZES = 40  # kept beside one URL, as each page may sign them anew
_MAX_ALTS = 5  # kept of one URL
_ICON_FORMATS = (".png", ".gif", ".svg")
_MOST_SHADES, _CELL_SHADES = 2, 8  # of 255: by which two sizes of a photo differ in a band's mean, and in one cell
_MOST_IN_A_CELL = 20  # which keeps the work linear where many photos share a layout

# Whether two files, by their URLs, show the same picture.
Comparison = Callable[[Mapping[str, File]], Awaitable[bool]]


class SitePicture(Struct, eq=False, gc=False):
    """One picture, whatever sizes of it the pages use. Open pages are those that Google may take pictures from."""

    url: str  # the best, as crawled
    sizes: tuple[str, ...] = ()  # its other URLs
    uses: int = 0
    is_content: bool = False  # on some page it is more than an icon, an avatar or a background
    is_shown: bool = False  # by an `img` element of an open page
    has_size: bool = False  # some page says how large it is shown
    alts: frozenset[str] = frozenset()  # on open pages
    sources: frozenset[Source] = frozenset()  # on open pages
    is_open: bool = False
    is_plain: bool = False  # an open page has it in HTML that Google reads
    has_src: bool = False  # and not just in a lazy attribute
    is_listed: bool = False  # by our own sitemap
    licence: Licence = NO_LICENCE  # from structured data
    in_sitemap: bool | None = None  # None when that cannot be told
    is_missed: bool = False  # by sitemaps that do list images

    def absorb(self, other: "SitePicture") -> None:
        self.sizes += (other.url, *other.sizes)
        self.uses += other.uses
        self.is_content |= other.is_content
        self.is_shown |= other.is_shown
        self.alts |= other.alts
        self.sources |= other.sources
        self.is_open |= other.is_open
        self.is_plain |= other.is_plain
        self.has_src |= other.has_src
        self.is_listed |= other.is_listed
        if self.licence == NO_LICENCE:
            self.licence = other.licence


class Survey:
    """`add` every use, then `settle`."""

    def __init__(self, key: Callable[[str], str]) -> None:
        """`key` is equal for the sizes and spellings of one picture."""
        self.key = key
        self.files: dict[str, File] = {}
        self.by_url: dict[str, SitePicture] = {}  # by the URL of each use
        self.pictures: list[SitePicture] = []  # those of shallow pages first
        self.shown_widths: dict[str, int] = {}  # the widest that any page shows each file that pages load
        self.open_pages = 0
        self.logos: set[str] = set()
        self.copies: dict[SitePicture, tuple[Kind, str]] = {}  # each with the URL that it copies
        self.alts: Counter[str] = Counter()  # how many different pictures have each alt text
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
        picture.is_content |= not use.junk
        picture.has_size |= any(element.tag.width or element.tag.height for element in use.elements)
        if use.junk or not is_open:
            return
        picture.is_open = True
        picture.is_shown |= bool(use.elements)
        if len(picture.alts) < _MAX_ALTS:
            picture.alts |= {element.tag.alt.strip() for element in use.elements if element.tag.alt}
        picture.is_listed |= use.is_listed
        if not use.sources <= picture.sources:
            picture.sources = picture.sources | use.sources if picture.sources else use.sources
        if not picture.has_src and not use.sources <= UNSEEN:
            early = [element for element in use.elements if not element.tag.late]
            picture.is_plain |= bool(early) or not use.elements
            picture.has_src = not use.elements or not all(element.lacks_src for element in early)

    async def settle(self, show_the_same: Comparison) -> None:
        """Fold the uses that are sizes of one picture. A file with a fault stays apart."""
        groups: dict[str, list[SitePicture]] = {}
        for url, picture in self.by_url.items():
            if _may_be_a_blocked_icon(picture, file := self.files[url]):
                file.fault, file.detail = (
                    Kind.BLOCKED_UNMEASURED,
                    "robots.txt bars the audit too, so its size is unknown",
                )
            groups.setdefault(url if file.fault else self.key(url), []).append(picture)
        for name, owner in self._owners(groups).items():
            if owner in groups:
                groups[owner] += groups.pop(name)
        for group in groups.values():
            self.pictures.append(self._fold(group) if len(group) > 1 else group[0])
        await self._find_copies(show_the_same)
        self.pictures = [picture for picture in self.pictures if self.by_url[picture.url] is picture]
        for picture in self.pictures:
            if picture.is_open and picture.sources <= CSS and self.is_site_wide(picture):  # the site's wallpaper
                picture.is_content = picture.is_open = False
        self.logos = set(map(self.key, self.logos))
        contents = {(alt, self.files[each.url].digest) for each in self.pictures for alt in each.alts}
        self.alts.update(alt for alt, _ in contents)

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

    async def _find_copies(self, show_the_same: Comparison) -> None:
        """The first of equal files is the original, and so is the largest of a photo."""
        firsts: dict[int, SitePicture] = {}
        for picture in self.pictures:
            file = self.files[picture.url]
            if not picture.is_open or file.fault or file.moved_to:
                continue
            if (first := firsts.setdefault(file.digest, picture)) is not picture:
                self._note_copy(Kind.DUPLICATE_FILE, picture, first)
        seen = _Miniatures()
        for picture in sorted(firsts.values(), key=lambda each: -self.files[each.url].width):
            if not (miniature := self.files[picture.url].miniature):
                continue
            like = seen.like(miniature)
            if like and await show_the_same({each.url: self.files[each.url] for each in (picture, like)}):
                self._note_copy(Kind.NEAR_DUPLICATE, picture, like)
            else:
                seen.add(miniature, picture)

    def _note_copy(self, kind: Kind, copy: SitePicture, original: SitePicture) -> None:
        """A download, a zoom or a file that is named as a size is no second copy, but the same picture."""
        copy, original = self.by_url[copy.url], self.by_url[original.url]
        names = (original.url, *original.sizes)
        is_a_size = kind is Kind.NEAR_DUPLICATE and any(_are_named_alike(copy.url, url) for url in names)
        if is_a_size or not (copy.is_shown and original.is_shown):
            self._fold([original, copy])
        else:
            self.copies[copy] = kind, original.url

    def _fold(self, group: list[SitePicture]) -> SitePicture:
        best = max(group, key=self._merit)
        for other in group:
            if other is not best:
                best.absorb(other)
                self.by_url |= {url: best for url in (other.url, *other.sizes) if self.by_url.get(url) is other}
        return best

    def _merit(self, picture: SitePicture) -> tuple[bool, bool, int]:
        file = self.files[picture.url]
        return picture.is_open, picture.is_content, file.width * file.height


def _may_be_a_blocked_icon(picture: SitePicture, file: File) -> bool:
    is_unmeasured = file.fault is Kind.ROBOTS_TXT and not file.size and not picture.has_size
    return is_unmeasured and picture.url.partition("?")[0].lower().endswith(_ICON_FORMATS)


class _Miniatures:
    """Finds a look-alike without holding each against all, by the mean shades of four bands."""

    def __init__(self) -> None:
        self._cells: dict[tuple[int, ...], list[tuple[list[int], Miniature, SitePicture]]] = {}

    def add(self, miniature: Miniature, picture: SitePicture) -> None:
        shades = _shades(miniature)
        cell = self._cells.setdefault(tuple(shade // _CELL_SHADES for shade in shades), [])
        if len(cell) < _MOST_IN_A_CELL:
            cell.append((shades, miniature, picture))

    def like(self, miniature: Miniature) -> SitePicture | None:
        shades = _shades(miniature)
        near = [sorted({(shade + step) // _CELL_SHADES for step in (-_MOST_SHADES, _MOST_SHADES)}) for shade in shades]
        for cell in product(*near):
            for others, other, picture in self._cells.get(cell, ()):
                if math.dist(shades, others) <= 2 * _MOST_SHADES and are_alike(miniature, other):
                    return picture
        return None


def _shades(miniature: Miniature) -> list[int]:
    band = len(miniature.colours) // 4
    return [sum(miniature.colours[start : start + band]) // band for start in range(0, 4 * band, band)]


def _are_named_alike(one: str, other: str) -> bool:
    """thumbs/owl.jpg, owl-small.jpg and owl_LRG.jpg: their names share a word, and each has at most one of its own."""
    words, others = (set(re.findall(r"[^\W_]+", _stem(url))) for url in (one, other))
    return bool(words & others) and len(words - others) <= 1 and len(others - words) <= 1


def _stem(url: str) -> str:
    address = url.partition("?")[0] if urls.is_image_file(url) else url  # a resizer names the file in its query
    return re.split("[/=:]", unquote(address).lower())[-1].partition(".")[0]

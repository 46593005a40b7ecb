"""Safe and distinct file names for sitemaps that came from anywhere."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import PurePath
from urllib.parse import quote, unquote

from msgspec import Struct

# File systems take 255; a number and the suffix come on top.
_LONGEST_STEM = 200

_SUFFIXES = re.compile(r"(.*?)(\.xml|\.txt)?(\.gz)?", re.I | re.S).fullmatch
_HOST = re.compile(r"^(?:https?:)?//[^/?]*", re.I)
# Apache runs a.php.xml as it does a.php.
_UNSAFE = re.compile(
    r"[^\w.-]+|\.{2,}|\.(?=(?:ph[pt]\w*|phar|[sz]html?|f?cgi|as[hmp]x?|jspx?|cf[mc])(?![a-z0-9_]))", re.I
)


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

"""The words of an image's URL."""

import re
from functools import lru_cache

from msgspec import Struct

from sitemap_images import urls
from sitemap_images.rules.platforms import WIDTHS

HASH = "#"  # stands for a word that is another one in each URL, such as a signature

_HASH = r"[0-9a-f]{8,}(?<![a-f]{8})|(?=[A-Za-z]*\d+[A-Za-z]+\d)[A-Za-z0-9]{10,}"
_WORDS = re.compile(
    rf"(?:{_HASH})(?![^\W_])|\d+x\d+|(?<![A-Za-z])[A-Za-z]{{1,2}}\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W_]+"
).findall
_FILE = re.compile(rf"([^/=:?&]+?)(?:\.(?:{urls.IMAGE_EXTENSIONS}))+(?![a-z])", re.I)
_MEASURE = re.compile(r"\d+x\d+|[whxsl]\d{2,4}").fullmatch
_COUNTER = re.compile(r"[A-Za-z]{0,2}\d\d?").fullmatch
_UNITS = frozenset(("w", "h", "x", "q", "px", "width", "height", "size", "crop", "cropped", "resize", "resized"))

is_hash = re.compile(_HASH).fullmatch


class Words(Struct, frozen=True, gc=False):
    """Those of a folder or of the query begin with a slash."""

    all: frozenset[str]
    plain: frozenset[str]  # those that say no size
    name: frozenset[str]  # of those, the file's own
    counters: frozenset[str]  # of those, the short numbers


@lru_cache(maxsize=2_048)
def words(key: str) -> Words:
    """The file is the first that the path or the query names, else the end of the path."""
    rest = key[key.find("/", 3) :]
    if file := _FILE.search(rest):
        name, around = file[1], f"{rest[: file.start()]} {rest[file.end() :]}"
    else:
        path, _, query = rest.partition("?")
        folder, _, last = path.rstrip("/").rpartition("/")
        name, around = query or last, path if query else folder
    in_name = frozenset(_WORDS(name))
    own = frozenset([word for word in in_name if not says_a_size(word)])
    others, plain = _around(around)
    return Words(all=in_name | others, plain=own | plain, name=own, counters=frozenset(filter(_COUNTER, own)))


@lru_cache(maxsize=1_024)
def _around(text: str) -> tuple[frozenset[str], frozenset[str]]:
    found = _WORDS(text)
    return frozenset("/" + word for word in found), frozenset("/" + word for word in found if not says_a_size(word))


@lru_cache(maxsize=4_096)
def says_a_size(word: str) -> bool:
    word = word.lstrip("/").lower()
    return word in WIDTHS or word in _UNITS or bool(_MEASURE(word))


def are_counted(one: Words, other: Words) -> bool:
    """As `slide-1.jpg` and `slide-2.jpg` are."""
    return not (one.counters <= other.name or other.counters <= one.name)


def spelled(found: frozenset[str]) -> str:
    """In one order, with hashes masked."""
    return " ".join(sorted({HASH if is_hash(word.lstrip("/")) else word for word in found}))

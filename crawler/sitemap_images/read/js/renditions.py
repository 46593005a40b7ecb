"""Reads the data around a script's images: which are sizes of one picture, and which page they are about."""

import re
from collections import defaultdict
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from sitemap_images import urls
from sitemap_images.read.html.srcset import Candidate
from sitemap_images.read.js.literals import Node
from sitemap_images.read.js.mentions import IS_GALLERY
from sitemap_images.rules.platforms import PLAIN, WIDTHS


class Role(Enum):
    LAZY = auto()  # the picture, once a loader has run
    FULL = auto()
    THUMB = auto()
    BACKGROUND = auto()
    SECOND = auto()  # another picture, as on hover
    FALLBACK = auto()  # shown while loading or on error
    SHARED = auto()  # what a share button hands on
    UNKNOWN = auto()


_NAMES = (
    (Role.FALLBACK, "fallback|error|placeholder|lqip|blur|loading|default"),
    (Role.SHARED, "pin|share"),
    (Role.SECOND, "hover|(?:mouse|roll)?over|extra|second|secondary|alt|alternate|back|before|after"),
    (Role.BACKGROUND, "bg|bgset|background|poster|parallax"),
    (Role.THUMB, "thumb|thumbnail|small|tiny|mini|preview|low|lowres|lowsrc"),
    (Role.FULL, "full|fullsize|large|big|zoom|zoomed|orig|hires|highres|master"),
    (
        Role.LAZY,
        "src|srcset|lazy|lazyload|original|img|image|echo|url|medium|mobile|phone|tablet|desktop|retina|xs|sm|md|lg|xl",
    ),
)
_IS_NUMBERED = re.compile(r"(?:image|img|photo|picture)[-_]?[2-9]$").search
_ROLES = [(role, re.compile(rf"(?<![a-z])(?:{words})(?:src|url|img|image)?(?![a-z])").search) for role, words in _NAMES]


@lru_cache(maxsize=2_048)
def role(name: str) -> Role:
    if _IS_NUMBERED(name):
        return Role.SECOND
    return next((role for role, named in _ROLES if named(name)), Role.UNKNOWN)


_STEP = 1.2  # the least factor between the widths of two renditions
_MAX_LEVELS = 6  # above an image, whose keys and links speak of it
_RANKS = WIDTHS | {"s": WIDTHS["small"], "l": WIDTHS["large"]}
_RANKS |= dict.fromkeys(
    ("m", "default", "portrait", "landscape", "webp", "avif", "jpg", "jpeg", "png"), WIDTHS["medium"]
)
del _RANKS["thumbnails"], _RANKS["thumbs"]  # as keys, these hold many pictures or many sizes
_GENERIC = frozenset(("src", "srcset", "url", "uri", "href", "path", "file", "source", "image", "img", "photo"))
_GENERIC |= {"picture", "res", "resolution", "size", "extra", "x", "w", "link"}
_HOLDS_SIZES = re.compile(
    r"\b(?:renditions?|sizes|formats|crops|resolutions|derivatives|srcsets?|breakpoints|thumbnails|resized|scales|versions|sources|candidates)$"
).search
_IS_ONE_IMAGE = re.compile(r"\b(?:image|img|photo|picture|cover|hero|thumbnail|asset|poster)$").search
_MAY_GIVE_WIDTH = re.compile(r"idth|w[\"']?:").search
_IDS = re.compile(r"[0-9a-f]{8,}|\d{6,}").findall
_WORDS = re.compile(r"\d+x\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_LINK_KEY = re.compile(
    r"(?:(?:product|page|canonical|website|web|item|post|article|story|details?|target|pdp|relative|full|seo)_?){0,3}"
    r"(?:url|uri|href|link|permalink|path|to|(slug\w*|handle|url_?key))"
).fullmatch


class Named(Struct, gc=False):
    """One picture as a script names it."""

    sizes: list[Candidate]
    guess: bool
    keys: str = ""  # the words of the keys above it, innermost first, with commas between the levels
    pages: list[str] = []  # the addresses that the item around it gives for itself
    markup: str = ""  # in place of `sizes`: a string whose elements are yet to be read


class _Item(Struct, gc=False):
    key: str
    named: Named
    width: int = 0


@lru_cache(maxsize=4_096)
def key_words(key: str) -> str:
    return " ".join(_WORDS.findall(key)).lower()


def pictures(found: list[tuple[Named, str, Node | None]]) -> list[Named]:
    """From each image with its key and the node that holds it, to the pictures."""
    items: dict[Node, list[_Item]] = defaultdict(list)
    for named, key, node in found:
        _describe(named, key, node)
        if node and named.sizes:
            items[node].append(_Item(key_words(key), named))
    levels: dict[int, list[Node]] = defaultdict(list)
    for node in items:
        levels[node.depth].append(node)
    for depth in range(max(levels, default=-1), -1, -1):
        for node in levels[depth]:
            left = _merged(node, items[node])
            if node.parent and len(left) == 1 and (not node.is_list or _HOLDS_SIZES(key_words(node.key))):
                if node.parent not in items:
                    levels[depth - 1].append(node.parent)
                items[node.parent].append(_Item(key_words(node.key), left[0].named, _width(node, items[node])))
    return [named for named, _, _ in found if named.sizes or named.markup]


def _describe(named: Named, key: str, node: Node | None) -> None:
    keys = [named.keys, key_words(key)]
    for _ in range(_MAX_LEVELS):
        if not node:
            break
        if not named.pages and node.address and not _is_file(node.address):
            named.pages = [node.address]
        if not named.pages and not node.is_list and node.parent and not IS_GALLERY(key_words(node.holder)):
            named.pages = _pages(node)
        keys.append(f"{key_words(node.key)} list" if node.is_list and len(keys) < 4 else key_words(node.key))
        node = node.parent
    named.keys = ",".join(filter(None, keys))


def _pages(node: Node) -> list[str]:
    """The addresses of an item in a collection. One that stands alone is taken to be about this page."""
    if not node.parent or not (node.parent.is_list or len(node.parent.children) > 2 or _is_wrapper(node.parent)):
        return []
    if node.code.find("/", node.start, node.end) < 0:
        return []
    pages = []
    for key, value in node.fields.items():
        if found := _LINK_KEY(key):
            value = value.replace("\\u002F", "/").replace("\\u002f", "/").replace("\\", "")
            if (found[1] and value) or (value.startswith(("/", "http")) and not _is_file(value)):
                pages.append(value)
    return pages


def _is_wrapper(node: Node) -> bool:
    """Whether it may only wrap an item of a list, as in `edges: [{node: {…}}]`."""
    return bool(node.parent and node.parent.is_list and not IS_GALLERY(key_words(node.holder)))


def _is_file(address: str) -> bool:
    return urls.is_image_file(address) or address.partition("?")[0].endswith((".mp4", ".m3u8", ".webm", ".pdf"))


def _width(node: Node, items: list[_Item]) -> int:
    """The width that an object gives for its one image."""
    if node.is_list or len(items) > 1 or len(items[0].named.sizes) > 1 or _rank(items[0].key) not in (PLAIN, None):
        return 0
    if not _MAY_GIVE_WIDTH(node.code, node.start, node.end):
        return 0
    width = node.fields.get("width") or node.fields.get("w") or ""
    return int(width) if width.isascii() and width.isdigit() and len(width) < 6 else 0


def _merged(node: Node, items: list[_Item]) -> list[_Item]:
    """Join the items that are sizes of one picture, and return those that are left."""
    if len(items) < 2:
        return items
    by_width = {int(item.key): item for item in items if item.key.isdigit() and len(item.key) in (3, 4)}
    others = [item for item in items if not item.key.isdigit()][:1]  # the size that has no number
    are_widths = all(width % 2 == 0 for width in by_width) and _are_apart(list(by_width), _STEP)  # ids are closer
    if are_widths and len(by_width) > 1 and len(by_width) + len(others) == len(items):
        return [_join([replace(item, width=width) for width, item in by_width.items()] + others)]
    if _are_renditions(node, items):
        return [_join(items)]
    if node.is_list:
        return items
    alike: dict[str, list[_Item]] = defaultdict(list)
    for number, item in enumerate(items):
        alike[_subject(item.key) if _rank(item.key) else str(number)].append(item)
    left = []
    for same in alike.values():
        keys = [item.key for item in same]
        are_sizes = any(_rank(key) != PLAIN or _HOLDS_SIZES(key) for key in keys) and len(set(keys)) == len(keys)
        left += [_join(same)] if are_sizes else same
    return left


def _are_renditions(node: Node, items: list[_Item]) -> bool:
    """By the node's key and the widths. `sizes` may also be a product's, and `thumbnails` those of a gallery."""
    key, widths = key_words(node.key), [item.width for item in items]
    if key.endswith(("renditions", "crops")):
        return not node.is_list or all(item.width or len(item.named.sizes) > 1 for item in items)
    if _HOLDS_SIZES(key) and not node.is_list:
        return all(item.width or _rank(item.key) for item in items)
    if not node.is_list and len(items) > 3 and _are_sizes_of_one_id(items):
        return True
    if not all(widths) or len(set(widths)) < len(widths):
        return False
    if len({item.named.sizes[0].url.replace(str(item.width), "") for item in items}) == 1:
        return True
    above = key_words(node.parent.holder) if node.parent else ""
    is_gallery = IS_GALLERY(key) and key not in ("images", "variants")  # which are also the words for sizes
    if _HOLDS_SIZES(key) or _IS_ONE_IMAGE(key) or (_IS_ONE_IMAGE(above) and not is_gallery):
        return _are_apart(widths, _STEP)
    return not is_gallery and len(widths) > 2 and _are_apart(widths, 2)


def _are_sizes_of_one_id(items: list[_Item]) -> bool:
    """Whether most keys name a size and none a number, and all the files have one id."""
    ids = [set(_IDS(item.named.sizes[0].url.rpartition("/")[2])) for item in items]
    sized = sum(_rank(item.key) not in (None, PLAIN) for item in items)
    is_numbered = any(item.key[-1:].isdigit() and not _rank(item.key) for item in items)
    return sized * 2 > len(items) and not is_numbered and bool(ids[0].intersection(*ids))


def _are_apart(widths: list[int], factor: float) -> bool:
    return all(small * factor <= large for small, large in pairwise(sorted(widths)))


def _join(items: list[_Item]) -> _Item:
    sizes = [
        replace(each, width=each.width or item.width, hint=each.hint or _rank(item.key) or 0)
        for item in items
        for each in item.named.sizes
    ]
    first = items[0].named
    first.guess = any(item.named.guess for item in items)
    for item in items:
        item.named.sizes = []
    first.sizes = sizes
    return _Item("", first)


@lru_cache(maxsize=4_096)
def _rank(key: str) -> int | None:
    """The width that a key suggests for its image. None if it speaks of no size or image."""
    words = key.split()
    for word in words:
        number = word.partition("x")[0]
        if number.isdigit() and len(number) < 6 and ("x" in word or (int(number) >= 40 and "w" in words)):
            return int(number) or 1
    if len(words) == 2 and "x" in words and (density := key.replace("x", "").strip()).isdigit():
        return int(density[:1]) * 1_000 or 1
    if any(word.isdigit() for word in words):
        return None
    ranks = [_RANKS[word] for word in words if word in _RANKS]
    if ranks:
        return min(ranks) if min(ranks) < WIDTHS["medium"] else max(ranks)
    return PLAIN if _HOLDS_SIZES(key) or (words and words[-1] in _GENERIC) else None


@lru_cache(maxsize=4_096)
def _subject(key: str) -> str:
    """What a key says besides the size: `front` of `front_thumb_url`."""
    if _HOLDS_SIZES(key):
        return ""
    return " ".join(word for word in key.split() if word not in _RANKS and word not in _GENERIC and word.isalpha())

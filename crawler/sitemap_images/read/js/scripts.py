"""The images that scripts and JSON name."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from sitemap_images import urls
from sitemap_images.read.css import styles
from sitemap_images.read.html import srcset
from sitemap_images.read.html.srcset import Candidate
from sitemap_images.read.js import renditions
from sitemap_images.read.js.literals import HINT, HOLE, IMAGE_SERVICES, around, key_before, literals
from sitemap_images.read.js.renditions import Named

MAX_NESTING = 4  # of JSON inside strings
_MAX_NAME_LENGTH = 4_096
_MAX_SPACES = 4  # in a file name; with more it is a sentence

_MARKUP = re.compile(r"<(?:img|source|picture|a|div|video|span|figure|section|li)\s", re.I).search
_SRCSET = re.compile(r"\s[\d.]{1,8}[wx]\s*+(?:,|$)").search
_NO_URL = re.compile(r"""[{}<>"`*|\\\x00-\x1f]|%[sdSD](?![0-9a-fA-F])|\$\d|\[\w+\]|/:\w|: |\s/""").search
_LIST = re.compile(rf"((?i:\.(?:{urls.IMAGE_EXTENSIONS})))(?:\s*+[,;|]\s*+(?=[^,;|]++(?<=\w))|\s++(?=/|http))")
_RESIZER = re.compile(
    rf"\?(?:(?:.*&)?(?:url|src|href|file|image)=|/)[^&]+\.(?:{urls.IMAGE_EXTENSIONS})(?:&|%3F|$)", re.I
)
_ON_A_SERVICE = re.compile(rf"(?:https?:)?//(?!unsplash)[\w.-]+\.(?:{IMAGE_SERVICES})/.{{12,}}[^/]$").match
_WIX_ID = re.compile(r"\w+~mv2\w*\.\w+$|[0-9a-f]{6}_[0-9a-f]{32}\.").match
_NEXT_CHUNK = re.compile(r'\s*+self\.__next_f\.push\(\[1,\s*+(".*")\s*+\]\)[\s;]*+', re.S).fullmatch
_IS_TEXT = re.compile(r"(?:title|alt|caption|description|label)$", re.I).search


def next_chunk(code: str) -> str | None:
    """The text that a script adds to Next.js's payload, which is split anywhere, even inside a URL."""
    try:
        return str(json.loads(found[1])) if (found := _NEXT_CHUNK(code)) else None
    except ValueError:
        return None


def nuxt_payload(text: str) -> str:
    """Nuxt's data as nested JSON. It is written as one flat list, whose items point to their values by number."""
    unused: set[int] = set()

    def value(number: Any) -> Any:
        if not isinstance(number, int) or not 0 <= number < len(items):
            return None
        item = items[number]
        if not isinstance(item, dict | list):
            return item
        if number not in unused:  # it is in a circle, or has been written
            return None
        unused.remove(number)
        if isinstance(item, dict):
            return {key: value(each) for key, each in item.items()}
        is_wrapped = len(item) == 2 and isinstance(item[0], str)  # as in ["Reactive", 4]
        return value(item[1]) if is_wrapped else [value(each) for each in item]

    try:
        if not isinstance(items := json.loads(text), list):
            return text
        unused.update(range(len(items)))
        return json.dumps(value(0), ensure_ascii=False)
    except (ValueError, RecursionError):
        return text


def scan(code: str, *, json: bool = False, depth: int = 0) -> list[Named]:
    """The pictures in a script, and the strings that are markup."""
    strings = list(literals(code, json=json))
    nodes = around(code, [(each.start, each.end) for each in strings])
    found = []
    for literal, node in zip(strings, nodes, strict=True):
        key = key_before(code, literal.start)
        if "/" in literal.text or not _IS_TEXT(key):
            found += [(named, key, node) for named in in_text(literal.text, piece=literal.piece, depth=depth)]
    return renditions.pictures(found)


def in_text(text: str, *, piece: bool = False, depth: int = 0) -> Iterator[Named]:
    """The same for one string or attribute value."""
    text = text.strip()
    if not piece and "," not in text and urls.is_plain_path(text) and urls.is_image_file(text):
        yield Named([Candidate(text)], False)
        return
    if text.startswith(HOLE):
        text, piece = text.removeprefix(HOLE), True
    elif text.endswith(HOLE):
        text, piece = text.removesuffix(HOLE), True
    if "<" in text and text[0] not in "{[" and _MARKUP(text):
        yield Named([], False, markup=text + '">')  # ends a tag that a concatenation left open
    elif "url(" in text and text[0] not in "{[":
        css = text if ":" in text.partition("url(")[0] else "background:" + text
        images = [
            *styles.declared(css),
            *(image for rule in styles.sheet(css).rules for image in rule.images),
        ]
        yield from filter(None, (_named(image, piece) for image in images))
    elif '"' in text or text[:1] in ("[", "{"):
        if depth < MAX_NESTING:
            yield from scan(text, json='"' in text, depth=depth + 1)
    elif " " in text and _SRCSET(text):
        yield from filter(None, [_named(srcset.parse(text), piece)])
    elif len(HINT.findall(text)) > 1 and "?" not in text:
        names = _LIST.sub("\\1\n", text).split("\n")
        yield from filter(None, (_named([Candidate(name)], piece) for name in names))
    elif named := _named([Candidate(text)], piece):
        yield named


def names_an_image(text: str) -> bool:
    if len(text) > _MAX_NAME_LENGTH or text.count(" ") > _MAX_SPACES or _NO_URL(text) or _WIX_ID(text):
        return False
    return urls.is_image_file(text) or bool(_RESIZER.search(text) or _ON_A_SERVICE(text))


def _named(sizes: Iterable[Candidate], piece: bool) -> Named | None:
    sizes = [each for each in sizes if names_an_image(each.url)]
    if not sizes or (piece and sizes[0].url.startswith(("-", "_", "@"))):  # the end of a file's name
        return None
    sure = all(urls.is_whole(each.url) and not (_ON_A_SERVICE(each.url) and "?" not in each.url) for each in sizes)
    return Named(sizes, piece or not sure)

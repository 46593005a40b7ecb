"""What the form of a URL says about its page."""

import re
from functools import lru_cache

from sitemap_images import urls

_NUMBER = re.compile(r"(?<![^_-])(?=[A-Za-z]*+\d)(?:[0-9a-fA-F]{4,}+|[A-Za-z0-9]{12,}+)(?![^._-])|\d+")
_WORD = re.compile(r"[A-Za-z]+")
_is_slug = re.compile(r"[A-Za-z#][_+-].*[A-Za-z]|%|:").search
_TOKEN = re.compile(
    r"(?<![^/_.=(-])(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|(?=[A-Za-z0-9]{8})(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])[A-Za-z0-9]++|\d{9,}+)(?![^/_.)?&-])"
)
# With whole folders that may just as well be names: of mixed case, very long, or a number.
_POSSIBLE_ID = re.compile(
    r"(?<=/)(?:(?=[\w-]*?[a-z][A-Z])[\w-]{16,}+|[a-z]{16,}+|[a-z]{0,3}\d{5,}+)(?=/[^?])|" + _TOKEN.pattern
)
_YEAR = r"(?<![\dA-Za-z])((?:1[89]|2[01])\d\d)"
_MONTH = r"(?:(?:w|week/)?\d\d?|(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*)"
_DATE = re.compile(
    rf"{_YEAR}[-/_.]{_MONTH}(?:[-/_.]\d\d?)?(?:/(?:day|week|month|list))?(?:/|\.\w+)?(?:$|[?&])"
    rf"|[/=](?:\d\d?[-_.])?{_MONTH}[-_.]{_YEAR}(?:/|\.\w+)?(?:$|[?&])"
    rf"|(?:\by|\byr|year|jahr|jaar|\bann?[eo]e?|date|day|week|month|\bm|\bd)[=/]((?:1[89]|2[0-4])\d\d)(?:\d\d){{0,2}}\b",
    re.I,
)
_BARE_YEAR = re.compile(rf"/{_YEAR}/?$")
_MAX_REPEATED_FOLDERS = 3


@lru_cache(maxsize=4_096)
def pattern(url: str) -> str:
    """The last two segments of the path with numbers, ids and slugs masked, and the parameters' names."""
    path, _, query = _routed(urls.path_and_query(url)).partition("?")
    segments = path.rstrip("/").split("/")
    names = sorted({parameter.partition("=")[0] for parameter in query.split("&")})
    return f"{len(segments)}:{'/'.join(map(_masked, segments[-2:]))}?{'&'.join(names)}"


def _routed(url: str) -> str:
    """picture.php?/12&slideshow as picture.php/12?slideshow."""
    return url.replace("?/", "/", 1).replace("&", "?", 1) if "?/" in url else url


@lru_cache(maxsize=1024)
def _masked(segment: str) -> str:
    stem = _NUMBER.sub("#", segment.partition(".")[0])
    return "*" if _is_slug(stem) else stem


def without_words(pattern: str) -> str:
    """What is left of a pattern on a site whose names never repeat."""
    return _WORD.sub("*", pattern)


def section(url: str) -> str:
    """Like `pattern`, for all pages of one folder."""
    return pattern(url.partition("?")[0]).rpartition("/")[0]


def top_folder(url: str) -> str:
    return url.partition("?")[0].split("/")[3]


def loops(url: str) -> bool:
    """Whether a path names the same folders over and over, as a relative link on every page makes it."""
    if url.count("/") < 7:
        return False
    names = [name for name in urls.path_and_query(url).partition("?")[0].split("/") if name[2:] and not name.isdigit()]
    return len(names) - len(set(names)) > _MAX_REPEATED_FOLDERS


def without_tokens(url: str) -> str:
    """The URL with whatever could be a session id masked."""
    start = url.index("/", 8)
    return url[:start] + _POSSIBLE_ID.sub("#", url[start:])


def without_id(url: str) -> list[str]:
    """What a URL may be without the id in its path: less the id's segment, and less the one before that too."""
    start, end = url.index("/", 8), len(url.partition("?")[0])
    if not (token := _POSSIBLE_ID.search(url, start, end)):
        return []
    before = url[start : token.start()].split("/")[:-1]
    after = "/" + url[token.end() : end].partition("/")[2] + url[end:]
    return [url[:start] + "/".join(kept) + after for kept in (before, before[:-1]) if kept]


def changes_id(url: str, links: list[str]) -> bool:
    """Whether a page in a folder named by an id has links to different pages in such a folder, under other ids."""
    if not _TOKEN.search(urls.path_and_query(url)):
        return False
    folder, is_id, _ = without_tokens(url).partition("#/")
    own = url[: url.find("/", len(folder))]
    others = {without_tokens(link) for link in links if is_id and not link.startswith(own)}
    return sum(other.startswith(folder + "#/") for other in others) > 1


def year(url: str, *, bare: bool = False) -> int:
    """The year of a calendar's or an archive's page; 0 for any other. With `bare`, a year without a month counts."""
    if bare and (last := _BARE_YEAR.search(url)):
        return int(last[1])
    found = _DATE.search(url, url.index("/", 8))
    return int(found[1] or found[2] or found[3]) if found else 0

"""URLs as browsers resolve them and as sitemaps spell them."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import unquote_plus

from ada_url import join_url

IMAGE_EXTENSIONS = "jpe?g|png|webp|gif|avif|svg|bmp|jfif"
UNSUPPORTED_EXTENSIONS = "tif|tiff|ico|cur|heic|heif|jxl|jp2|psd|eps"

_IMAGE_EXTENSION = re.compile(f"{IMAGE_EXTENSIONS}|{UNSUPPORTED_EXTENSIONS}", re.I).fullmatch
_NAMES_A_DRAWING = re.compile(r"\.(?:svg|gif|bmp|ico|cur)(?:\?|$)", re.I).search
_NAMES_A_GRAPHIC = re.compile(r"\.(?:png(?![a-z])|(?:svg|gif|bmp|ico|cur)(?:\?|$))", re.I).search
# A path that the URL standard would leave as it is.
is_plain_path = re.compile(r"(?>/[\w~-][\w.~,=@+-]*+)++/?", re.A).fullmatch
# The same for a path and its query, after any origin, unless a segment starts with a dot.
_PLAIN = r"[a-zA-Z0-9_/?.~,=@+:;!$&()*-]*+"
_PLAIN_URL = re.compile(
    rf"((?:https?:)?//[\w.:-]++|(?!//))(/{_PLAIN}(?>%(?!2[Ee]|7[Bb])[0-9A-Fa-f]{{2}}{_PLAIN})*+)", re.A
).fullmatch
_CLIMB = re.compile(r"(?>\.\./)*+").match
# Browsers leave these alone; the sitemap schema rejects them.
_NOT_IN_A_URI = re.compile(r"[\[\]^|{}`\\]|%(?![0-9A-Fa-f]{2})")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_TRACKING = re.compile(
    r"(?:utm_\w+|mtm_\w+|pk_(?:campaign|kwd|source|medium)|gclid|gclsrc|gad_source|[gw]braid|dclid|fbclid|msclkid"
    r"|yclid|ttclid|twclid|igshid|srsltid|mc_[ce]id|_ga|_gl|_hsenc|_hsmi|mkt_tok)(?:=.*)?"
    r"|(?:sid|s_id|oscsid|zenid|cftoken|(?:php|j|asp)?sess(?:ion)?[_-]?(?:id\w*)?)"
    r"=(?=(?:.*?\d[a-z]){2}|\d*[a-f][0-9a-f]*$)[\w.,%-]{16,}",  # which is random, unlike smith-wedding-2024
    re.I,
).fullmatch
# Java's and PHP's, or ASP.NET's.
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sid)=[\w.!-]{16,}|/\((?:[A-Z]\([\w-]+\))+\)(?=/)", re.I)


def join(base: str, reference: str) -> str | None:
    """Resolve a reference by https://url.spec.whatwg.org/, or None if it is no URL."""
    try:
        return join_url(base, reference)
    except ValueError:
        return None


def resolve(base: str, reference: str) -> str | None:
    """The http(s) URL that a reference names, fit for a sitemap: no fragment, no password."""
    if url := resolve_plain(base, reference):
        return url
    if (climb := _CLIMB(reference)) and is_plain_path(rest := "/" + reference[climb.end() :]) and base[:4] == "http":
        parent = folder(base)[:-1]
        return parent.rsplit("/", min(climb.end() // 3, parent.count("/") - 2))[0] + rest
    return _parse(base, reference)


def resolve_plain(base: str, reference: str) -> str | None:
    """`resolve`, in a fifth of the time, for the usual reference that needs no parser. None for any other."""
    if not (plain := _PLAIN_URL(reference)) or "/." in reference:
        return None
    written, rest = plain.groups()
    if not written:
        return origin(base) + rest
    root = _root(base[: base.find(":") + 1] + written if written[0] == "/" else written)
    return root and root + rest[1:]


@lru_cache(maxsize=1024)
def _root(origin: str) -> str | None:
    return _parse("about:blank", origin)


def _parse(base: str, reference: str) -> str | None:
    url = join(base, reference)
    if not url or not is_http(url):
        return None
    scheme, _, authority, rest = url.partition("#")[0].split("/", 3)
    rest = _NOT_IN_A_URI.sub(lambda found: f"%{ord(found[0]):02X}", rest)
    return f"{scheme}//{authority.rpartition('@')[2]}/{rest}"


def is_http(location: str) -> bool:
    """Whether a resolved location is a web address, rather than a path or another scheme."""
    return location.startswith(("http://", "https://"))


def is_whole(reference: str) -> bool:
    """Whether a reference means the same on every page of an origin."""
    return reference.startswith(("/", "http://", "https://"))


def absolute(url: str) -> str | None:
    """Like `resolve`, for a URL that must stand on its own."""
    return resolve("about:blank", url) if url[:4].lower() == "http" else None


def page_url(url: str, ignored: tuple[str, ...] = ()) -> str:
    """One spelling for a page: no tracking parameters, session ids or `ignored` parameters, escapes in upper case."""
    if "%" in url:
        url = _ESCAPE.sub(lambda found: found[0].upper(), url)
    if ";" in url or "(" in url:
        url = _PATH_SESSION.sub("", url)
    if "?" in url:
        address, _, query = url.partition("?")
        query = "&".join(part for part in query.split("&") if not _TRACKING(part) and not _is_named(part, ignored))
        return f"{address}?{query}" if query else address
    return url


def _is_named(parameter: str, names: tuple[str, ...]) -> bool:
    """`filter` names `filter[color]` too, and so does `fil*`."""
    if not names:
        return False
    name = unquote_plus(parameter.partition("=")[0]).lower()
    bare = name.partition("[")[0]
    return any(each.lower() == name or fnmatchcase(bare, each.lower()) for each in names)


def origin(url: str) -> str:
    """`https://example.com:8080`, of a resolved URL."""
    return url[: url.index("/", 8)]


def path_and_query(url: str) -> str:
    return url[url.index("/", 8) :]


def folder(url: str) -> str:
    """A resolved URL up to the last slash of its path."""
    return url.partition("?")[0].rpartition("/")[0] + "/"


def host(url: str) -> str:
    return _host_of(origin(url))


@lru_cache(maxsize=1024)
def _host_of(origin: str) -> str:
    return re.sub(r":\d+$", "", origin.partition("//")[2]).strip("[]")


def twins(origin: str) -> list[str]:
    """An origin's http, https and www spellings."""
    bare = origin.partition("//")[2].removeprefix("www.")
    return [f"{scheme}://{www}{bare}" for scheme in ("https", "http") for www in ("", "www.")]


def is_same_site(url: str, other: str) -> bool:
    """Whether two URLs have one origin, but for https and www. Another scheme has another port."""
    if origin(url) in twins(origin(other)):
        return True
    hosts = {host(each).removeprefix("www.") for each in (url, other)}
    return len(hosts) == 1 and url.startswith("https:") != other.startswith("https:")


def is_below(url: str, folder: str) -> bool:
    """Whether a URL is in a folder of the same site."""
    resolved = absolute(url)
    if not resolved or not is_same_site(resolved, folder):
        return False
    return path_and_query(resolved).startswith(path_and_query(folder))


def is_same_url(url: str, other: str) -> bool:
    return is_same_site(url, other) and path_and_query(url) == path_and_query(other)


def is_image_file(reference: str) -> bool:
    """Whether the path ends in the extension of an image format."""
    stem, _, extension = reference.partition("?")[0].partition("#")[0].rpartition(".")
    return stem[-1:] not in ("", "/") and bool(_IMAGE_EXTENSION(extension))


def is_photo(url: str) -> bool:
    """Whether a URL names none of the formats that interfaces are made of."""
    return not _NAMES_A_GRAPHIC(url)


def is_drawing(url: str) -> bool:
    return bool(_NAMES_A_DRAWING(url))

"""What a URL alone proves: which picture it is a size of, and how wide."""

import re
from functools import cache, lru_cache
from urllib.parse import unquote

from msgspec import Struct

from sitemap_images import urls
from sitemap_images.model.limits import MAX_URL_LENGTH
from sitemap_images.rules.platforms import FORMAT, INCIDENTAL, RULES, WIDTHS, SizeRule

SOME_WIDTH = 1  # a size, but the URL does not say which
_MAX_WRAPPERS = 4


class Size(Struct, frozen=True, gc=False):
    key: str  # equal for the sizes of one picture
    width: int = 0  # 0 when the URL names no size
    original: str = ""  # where the picture may be without a size


class _Step(Struct, frozen=True, gc=False):
    """One rule undone."""

    url: str
    said: str  # the text that said the size
    derivable: bool  # a server may answer `url`
    width: int = 0  # by the platform's own name for the size


# imgix, WordPress.com, Shopify, Squarespace and many more take the size from the query.
_SIZE_PARAMETER = re.compile(
    r"(?:[ms]?[wh]|wid|hei|(?:im|img|image|odn|max|output)?[-_]?(?:width|height)|max[-_]?[wh]|resize|downsize|fit|blur)"
    r"=[\d.]+(?:px?)?(?:(?:[,x:]|%2C|%3A)[\d*]+)?|format=\d+w|tr=[wh]-\d.*|size=\d+x\d+",
    re.I,
).fullmatch
_STYLE_PARAMETER = re.compile(
    r"(?:q|qlt|quality|dpr|ssl|zoom)=[\d.]+|\w+="
    r"|(?:fit|crop|rect|fm|fmt|format|auto|strip|cs|ixlib|ixid|sm|zc|sfrm|optimize|upscale|bg-?color)=.*"
    r"|mode=(?:crop|max|min|pad|fit|fill|stretch)",
    re.I,
).fullmatch
# These say nothing more only where the rest of the URL names a file.
_SIZE_OF_A_FILE = re.compile(r"sz?=\d{2,4}|(?:size|preset|rule|impolicy|scale)=[\w.-]{1,24}", re.I).fullmatch
_SIGNATURE = re.compile(r"(?:s|h|sig|signature|tok|token|hash|hmac)=[\w%=-]{4,}", re.I).fullmatch
_CACHE_BUSTER = re.compile(
    r"(?:v|ver|version|t|ts|time|timestamp|_|cb|cache|nocache|cachebust(?:er)?|bust|rev|revision|mtime|lm"
    r"|modified|updated(?:_?at)?|rand|rnd)=(?=.*\d)[\w.:%-]+|(?:itok|dpl)=.*|nocache|r=[\d.]{5,}"
    r"|(?:[a-z]=)?1[3-9]\d{8}(?:(?:\d{3}){0,3}|\.\d+)|20\d{6,12}|(?=\d*[a-f])[0-9a-f]{8,}",
    re.I,
).fullmatch
_IS_SIGNED = re.compile(r"(?:^|&)(?:x-\w+-)?sig(?:nature)?=", re.I).search
_SIGNING = re.compile(
    r"(?:x-(?:amz|goog|oss)-[\w-]+|\w*access(?:key)?id|expires|signature|key-pair-id|policy|sig|s[etvpr]|spr|sk(?:oid|tid|[tesv]))=",
    re.I,
).match
_CHECKSUM = re.compile(r"(?:hash|h|md5|checksum|digest)=[0-9a-f]{6,}").fullmatch
# A script that is named like a file may take a token or a hash to say which picture it serves.
_IS_SERVICE = re.compile(r"/(?:image|img|thumb|thumbnail|photo|picture|file|get|render|resize)\.(?!php)\w+$").search
_TIME_STAMP = re.compile(r"(?:v|ver|_|cb|cache|nocache)=1\d{9}(?:\d{3})?").fullmatch
_AVATAR_STYLE = re.compile(r"(?:d|default|r|rating|f)=.*").fullmatch
_SOURCE_PARAMETER = re.compile(r"(?:url|src|image|img|imageurl|source|u)=((?:https?(?::|%3A)|/|%2F).+)", re.I).fullmatch
_NAMES_A_FILE = re.compile(rf"{FORMAT}(?:$|[?&/])|/avatar/[0-9a-f]{{32}}").search
_WIDTH = re.compile(
    r"(?<![a-z\d])(?:(?:w|sw|wid|(?:im|img|image|odn|max)?width|s|size|resize|fit|format|p|max|full|image|fill|s-?l|s[xys]|u[lxsy]|aa)[-_=:/]?"
    r"([1-9]\d{0,4})(?![\da-f])|(\d{1,5})(?:x(?!\d+:)|px-|w\b))"
).search
_NAMED_WIDTH = re.compile(rf"(?<![a-z\d])({'|'.join(WIDTHS)})(?![a-z])").search
_CROP = re.compile(r"\d+x\d+:\d+x\d+")
_signs = [(sign, rule) for rule in RULES for sign in rule.signs.split()]
_has_open_sign = re.compile("|".join({re.escape(sign): None for sign, _ in _signs if sign[-1] != "/"})).search
_compiled = cache(re.compile)  # a site needs few of the patterns, and all would slow each start
_incidental = [(re.compile(pattern), keep) for pattern, keep in INCIDENTAL]
_has_incidental = re.compile(r"\.(?:jpe?g|png|gif)\.|/[0-9a-f]{24}_|/image/|/static/|/thumbnail/").search


def key(url: str) -> str:
    """Equal for the URLs of one picture that the URL alone proves to be one: its sizes, and any cache buster."""
    return size(url).key


@lru_cache(maxsize=16_384)
def size(url: str) -> Size:
    if len(url) > MAX_URL_LENGTH:
        return Size(url[url.index(":") :])
    width, original, derivable, suffix_gone = 0, url, True, False
    for _ in range(_MAX_WRAPPERS):
        if not (step := _without_size(url)):
            break
        # `poster-800x600-300x200.jpg` is a size of `poster-800x600.jpg`; only the key is stripped further.
        if not (step.said.startswith("-") and suffix_gone):
            original = step.url
        suffix_gone |= step.said.startswith("-")
        if width <= SOME_WIDTH:
            width = step.width or width_in(step.said)
        url, derivable = step.url, derivable and step.derivable and step.said not in ("-scaled", "-rotated")
    return Size(_plain(url), width, original if width and derivable else "")


@lru_cache(maxsize=1_024)
def width_in(said: str) -> int:
    """The width that a piece of a URL gives, by number or by name."""
    said = _CROP.sub("", said.lower())
    if found := _WIDTH(said):
        return int(found[1] or found[2]) or SOME_WIDTH
    found = _NAMED_WIDTH(said)
    return WIDTHS[found[1]] if found else SOME_WIDTH


@lru_cache(maxsize=64)  # the sizes of a picture lead to one URL
def _without_size(url: str) -> _Step | None:
    # Pictures share their folders, and a file's name seldom holds the end of a sign.
    slash = url.rfind("/")
    is_in_name = _has_open_sign(url, url.rfind("/", 0, slash))
    for rule in _rules_signed(url[7:] if is_in_name else url[7 : slash + 1]):
        found = _compiled(rule.pattern).search(url, 6)
        if found and _compiled(rule.within).search(url) and (step := _undo(rule, found)):
            return step
    return _without_size_parameters(url) if "?" in url else None


@lru_cache(maxsize=1_024)
def _rules_signed(text: str) -> list[SizeRule]:
    return [rule for sign, rule in _signs if sign in text]


def _undo(rule: SizeRule, found: re.Match[str]) -> _Step | None:
    url, groups = found.string, found.groupdict()
    if "source" not in groups:
        kept = found[rule.keep] if isinstance(rule.keep, int) else rule.keep
        said = groups.get("size") or found[0].removeprefix(kept)
        width = next((rule.widths[word] for word in re.split(r"[\W_]", said) if word in rule.widths), 0)
        return _Step(url[: found.start()] + kept + url[found.end() :], said, rule.derivable, width)
    source = groups["source"]
    if "?" in url[: found.start("source")] or source.startswith(("http%", "https%")):
        source = unquote(source)
    if "host" in groups:
        source = "https://" + source
    elif not source.startswith(("/", "http")):
        source = "/" + source
    wrapped = urls.resolve(url, re.sub(r"^(https?):/(?!/)", r"\1://", source))
    said = url[found.start() : found.start("source")] + url[found.end("source") :]
    return _Step(wrapped, said, True) if wrapped else None


def _without_size_parameters(url: str) -> _Step | None:
    address, _, query = url.partition("?")
    parts, names_a_file = query.split("&"), bool(_NAMES_A_FILE(url))
    said = [part for part in parts if _SIZE_PARAMETER(part) or (names_a_file and _SIZE_OF_A_FILE(part))]
    if not said:
        return None
    rest = [part for part in parts if part not in said and not _STYLE_PARAMETER(part)]
    unsigned = [part for part in rest if not (names_a_file and _SIGNATURE(part) and not _IS_SERVICE(address))]
    source = _SOURCE_PARAMETER(unsigned[0]) if len(unsigned) == 1 and names_a_file else None
    if source and (wrapped := urls.resolve(url, unquote(source[1]))):
        return _Step(wrapped, "&".join(said), unsigned == rest)
    return _Step(_with_query(address, unsigned), "&".join(said), unsigned == rest)


@lru_cache(maxsize=64)
def _plain(url: str) -> str:
    """A URL without its scheme, and without what changes neither the picture nor its size."""
    if "?" in url:
        address, _, query = url.partition("?")
        if _NAMES_A_FILE(url):
            parts = [part for part in query.split("&") if part and not (_CACHE_BUSTER(part) or _STYLE_PARAMETER(part))]
            if parts and not _IS_SERVICE(address):
                parts = [part for part in parts if not _CHECKSUM(part)]
            if parts and _IS_SIGNED(query):
                parts = [part for part in parts if not _SIGNING(part)]
        else:
            parts = [part for part in query.split("&") if not _TIME_STAMP(part)]
        if "/avatar/" in address:
            parts = [part for part in parts if not _AVATAR_STYLE(part)]
        url = _with_query(address, parts)
    url = url[url.index(":") :]
    if _has_incidental(url):
        for pattern, keep in _incidental:
            url = pattern.sub(keep, url)
    return unquote(url) if "%" in url else url


def _with_query(address: str, parts: list[str]) -> str:
    return f"{address}?{'&'.join(parts)}" if parts else address

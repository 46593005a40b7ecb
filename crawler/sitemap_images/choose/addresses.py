"""What an image's URL says against listing it."""

import re
import time
from functools import lru_cache
from urllib.parse import unquote

from sitemap_images import dates, urls
from sitemap_images.model.limits import DAY
from sitemap_images.web import guard

_LASTING = 366 * DAY  # a signature that holds this long outlives the picture's place in an index

_UNSUPPORTED = frozenset(urls.UNSUPPORTED_EXTENSIONS.split("|"))
_CONVERTED = re.compile(rf"[?&/,](?:fm|f|format|auto)[=_](?:{urls.IMAGE_EXTENSIONS}|pjpg|auto|format|\d+w)").search
_EXPIRY = re.compile(
    r"[?&~=](?:(?:expires?|expiry|exp|validto)=(\d{10,13})|se=(\d{4}-\d\d-\d\d)|(?:oe|ex)=([0-9a-f]{8})(?:&|$))"
).search
_EXPIRES_SOON = re.compile(r"[?&](?:x-(?:amz|goog|oss)-expires=|jwt=|token=eyj|key-pair-id=)").search
_PRIVATE_NAME = re.compile(r"[^.:]+|.+\.(?:localhost|local|internal|lan|home\.arpa)\.?").fullmatch


def names_another_format(url: str) -> bool:
    """Whether it ends like a format that Google does not take. A resizer may convert it all the same."""
    stem, _, extension = url.partition("?")[0].rpartition(".")
    return extension.lower() in _UNSUPPORTED and stem.count("/") > 2 and not _CONVERTED(url.lower())


def has_an_expiry(url: str) -> bool:
    return ("?" in url or "%3" in url) and bool(_EXPIRY(unquote(url).lower()))


def expires(url: str) -> bool:
    if "?" not in url and "%3" not in url:
        return False
    if not (found := _EXPIRY(text := unquote(url).lower())):
        return bool(_EXPIRES_SOON(text))
    if found[2]:
        moment = dates.timestamp(found[2]) if found[2] < "2100" else float("inf")
    else:
        moment = int(found[3], 16) if found[3] else int(found[1]) / (1_000 if len(found[1]) == 13 else 1)
    return moment < time.time() + _LASTING


@lru_cache(maxsize=1_024)
def is_private(host: str) -> bool:
    """Whether the name or the address is one that nobody on the internet can reach."""
    try:
        return not guard.is_public(host) if guard.is_address(host) else bool(_PRIVATE_NAME(host))
    except ValueError:
        return True

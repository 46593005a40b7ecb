"""From what people type to the values of options. Each raises ValueError with a message for them."""

import math
import os
import re
import shutil
import time
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import click

from sitemap_images import dates, urls

_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}
_FILE_ENDINGS = (".xml", ".gz", ".txt", ".html", ".csv", ".json")


def text(value: object) -> str:
    if isinstance(value, list | tuple | dict | bool):
        raise ValueError("takes one piece of text or one number.")
    if not (stripped := str(value).strip()):
        raise ValueError("is empty.")
    return stripped


def line(value: object) -> str:
    if not (stripped := text(value)).isprintable():
        raise ValueError("must be one line of text.")
    return stripped


def word(value: object) -> str:
    return line(value).lower()


def _converted(kind: "click.ParamType[Any]", value: object, wanted: str) -> Any:
    """Convert with one of click's types, and say what is wanted in our own words."""
    try:
        return kind.convert(text(value), None, None)
    except click.BadParameter:
        raise ValueError(f"takes {wanted}, not {value!r}.") from None


def switch(value: object) -> bool:
    return bool(_converted(click.BOOL, str(value), "true or false"))


def one_of(*choices: str) -> Callable[[object], str]:
    return partial(_converted, click.Choice(choices, case_sensitive=False), wanted=f"one of {', '.join(choices)}")


def whole(least: int, most: int = 10**9) -> Callable[[object], int]:
    return partial(_converted, click.IntRange(least, most), wanted=f"a whole number from {least} to {most}")


def positive(value: object) -> float:
    wanted = "a number above 0, such as 2 or 0.5"
    number: float = _converted(click.FloatRange(0, min_open=True), value, wanted)
    if not math.isfinite(number):
        raise ValueError(f"takes {wanted}, not {value!r}.")
    return number


def seconds(value: object) -> float:
    found = re.fullmatch(r"([\d.]+) ?([a-z]*)", word(value))
    if not found or found[2] not in _SECONDS:
        raise ValueError(f"takes a time such as 90, 45m or 2h, not {value!r}.")
    return positive(found[1]) * _SECONDS[found[2]]


def moment(value: object) -> float:
    """A date, or how long ago."""
    if found := re.fullmatch(r"(\d+) ?(h|hours?|d|days?|w|weeks?)", word(value)):
        return time.time() - int(found[1]) * {"h": 3_600, "d": 86_400, "w": 604_800}[found[2][0]]
    if timestamp := dates.timestamp(str(value)):
        return timestamp
    raise ValueError(f"takes an age such as 7d or 36h, or a date such as 2026-01-15, not {value!r}.")


def pattern(value: object) -> re.Pattern[str]:
    try:
        return value if isinstance(value, re.Pattern) else re.compile(text(value))
    except re.error as error:
        raise ValueError(f"{value!r} is no regular expression ({error}). For any text, write .*") from None


def path(value: object) -> Path:
    return Path(text(value)).expanduser().resolve()


def file(value: object) -> Path:
    if not (found := path(value)).is_file():
        raise ValueError(f"there is no file {found}.")
    if not os.access(found, os.R_OK):
        raise ValueError(f"this user may not read {found}.")
    return found


def secret_file(kind: str, hint: str = "") -> Callable[[object], Path]:
    """What was typed is not shown, as it may be the secret itself."""

    def parse(value: object) -> Path:
        try:
            return file(value)
        except (ValueError, OSError):
            raise ValueError(f"takes the path of {kind} that this user may read. {hint}".strip()) from None

    return parse


def export_file(value: object) -> Path:
    if (found := path(value)).suffix.lower() not in (".csv", ".jsonl", ".html") or found.is_dir():
        raise ValueError(f"takes a file whose name ends in .csv, .jsonl or .html, not {value!r}.")
    return found


def sitemap_name(value: object) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}\.xml", text(value)):
        raise ValueError(f"takes a file's name such as blog.xml, with no folder, not {value!r}.")
    return text(value)


def file_text(place: Path) -> str:
    """A text file as an editor saved it: UTF-8, or what its byte order mark says."""
    from w3lib.encoding import html_to_unicode

    return html_to_unicode("text/plain; charset=utf-8", place.read_bytes())[1]


def program(value: object) -> Path:
    return Path(shutil.which(text(value)) or file(value)).absolute()


def login(value: object) -> str:
    if ":" not in line(value):
        raise ValueError("takes USER:PASSWORD.")
    return line(value)


def header(value: object) -> tuple[str, str]:
    found = re.fullmatch(r"([\w!#$%&'*+.^`|~-]+) *: *(.*)", line(value), re.A)
    if not found:
        raise ValueError("takes 'Name: value'.")
    return found[1], found[2]


def indexnow_key(value: object) -> str:
    if not re.fullmatch(r"[a-zA-Z0-9-]{8,128}", text(value)):
        raise ValueError("takes 8 to 128 letters, digits and dashes.")
    return text(value)


def host(value: object) -> str:
    name = text(value)
    return "*." + host(name[2:]) if name.startswith("*.") else urls.host(url(name))


def url(value: object) -> str:
    """An http(s) URL; https is assumed for a bare host name, http for this machine's."""
    address = _with_scheme(text(value))
    if not (resolved := urls.absolute(address)):
        raise ValueError(f"{_without_login(address)!r} is not an http or https address.{_login_hint(address)}")
    # `https://me:123/x@example.com` is a URL too, of the host `me`.
    if re.match(r"\w+://(?!localhost:)[\w-]+:\d*[/?#].*@[\w-]+\.", address):
        raise ValueError(f"the address has no clear host.{_login_hint(address)}")
    return resolved


def seed(value: object) -> str:
    """A URL, or a path on the site."""
    given = line(value)
    first = given.removeprefix("//").partition("/")[0].partition("?")[0]
    is_host = _is_host_name(first.rpartition("@")[2]) and not first.lower().endswith((*_FILE_ENDINGS, ".htm", ".php"))
    return url(given) if is_host or "://" in given else given


def secret_url(value: object) -> str:
    try:
        return url(value)
    except ValueError:
        raise ValueError("takes an http or https address.") from None


def folder_url(value: object) -> str:
    """The URL of a folder, from one that may lack its slash or name a file in it."""
    address = url(value).partition("?")[0]
    is_file = urls.path_and_query(address).lower().endswith(_FILE_ENDINGS)
    return urls.folder(address if is_file or address.endswith("/") else address + "/")


def site(value: object) -> tuple[str, str | None]:
    """A URL or an absolute path, and the USER:PASSWORD that the URL held."""
    given = str(value or "").strip().strip("<>")
    if not given:
        raise ValueError("Name a site: a URL, a host name or a folder.")
    if "://" not in given:
        place = Path(given).expanduser()
        # A folder named after the site, as a mirror or an earlier --out leaves, is not the site.
        try:
            is_namesake = place.is_dir() and _is_host_name(given) and not any(place.glob("index.htm*"))
            if place.exists() and not is_namesake:
                return str(place.resolve()), None
        except OSError as error:
            if given.startswith(("/", ".", "~")):
                raise ValueError(f"Cannot read {given!r}: {error.strerror}.") from None
        first = given.removeprefix("//").partition("/")[0]
        if not _is_host_name(first.rpartition("@")[2]) or first.lower().endswith(_FILE_ENDINGS):
            shown = _without_login(given)
            raise ValueError(
                f"There is no file or folder {shown!r}. For a site, start with https://{_login_hint(given)}"
            )
    address = url(given)
    parts = urlsplit(urls.join(address, _with_scheme(given)) or address)
    if not parts.username:
        return address, None
    return address, f"{unquote(parts.username)}:{unquote(parts.password or '')}"


def slug(address: str) -> str:
    """`example.com-blog`, for `https://example.com/blog/first.html`."""
    place = unquote(urls.folder(address).partition("//")[2]) if "//" in address else address
    return re.sub(r"[^\w.]+", "-", place).strip("-.")[:80]


def file_name(name: str, identity: str) -> str:
    return f"{name}-{sha256(identity.encode()).hexdigest()[:10]}.db"


def names_a_file(place: Path) -> bool:
    return place.suffix.lower() in _FILE_ENDINGS and not place.is_dir()


def names_a_list(address: str) -> bool:
    return address.lower().endswith((".xml", ".gz", ".txt"))


def _without_login(address: str) -> str:
    """For a message. A password may hold any sign, and its `@` may be what is missing."""
    scheme, rest = re.fullmatch(r"(\w*:?//|)(.*)", address, re.S).groups()  # type: ignore[union-attr]
    if "@" in rest:
        return f"{scheme}{rest.rpartition('@')[2]}"
    return scheme + re.sub(r"(?s)^([^/:\[]{2,}):(?!\d*(?:/|$)).*", r"\1:...", rest)


def _login_hint(address: str) -> str:
    return "" if _without_login(address) == address else "\nGive a login with --auth, or percent-encode its signs."


def _is_host_name(name: str) -> bool:
    return bool(re.fullmatch(r"(?:localhost|[\w-]+(?:\.[\w-]+)+\.?|\[[\da-f:]+\]|[\w-]+(?=:))(?::\d+)?", name, re.I))


def _with_scheme(address: str) -> str:
    if "://" in address or re.match(r"/(?!/)", address):  # a path names no host
        return address
    plain = "http://" + address.lstrip("/")
    name = urls.host(urls.absolute(plain) or "http://unknown/")
    try:
        local = ip_address(name).is_private
    except ValueError:
        local = name == "localhost" or name.endswith(".localhost")
    return plain if local else "https://" + address.lstrip("/")

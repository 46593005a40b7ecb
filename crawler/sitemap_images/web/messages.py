"""Requests, responses, and the ways in which a request fails."""

import re
from collections.abc import Awaitable, Callable

from msgspec import Struct
from multidict import CIMultiDict, CIMultiDictProxy

from sitemap_images import urls

MAX_BODY_BYTES = 32 * 1024 * 1024
NO_PROXY = "direct"  # in place of a proxy: not even that of the environment
REDIRECTS = (301, 302, 303, 307, 308)
REMOVED = (404, 410)

_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+<(?:!doctype\s++html|html|head|body|meta|title|script|iframe|div|center|h1|br|b|p)[\s/>]",
    re.I,
).match


class FetchError(Exception):
    """No usable response came. The message says why."""


class TimedOut(FetchError):
    pass


class PermanentError(FetchError):
    """A retry would not help."""


class TooBig(PermanentError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"larger than {limit // 2**20} MB")


class Blocked(PermanentError):
    """robots.txt or --image-host forbids the request."""


class Dropped(Blocked):
    """A middleware of the user's dropped the request."""


class Refused(PermanentError):
    """The server turns this crawler away, which says nothing about the URL."""


class Request(Struct, frozen=True):
    url: str
    headers: dict[str, str] = {}
    limit: int = MAX_BODY_BYTES
    partial: bool = False  # a body past the limit is cut there, not refused
    html_only: bool = False  # any other body is left unread
    error_body: bool = False  # the body of an error is read too
    anonymous: bool = False  # without the job's credentials
    robots: bool = True  # subject to robots.txt
    retry: bool = True
    method: str = "GET"
    body: bytes | None = None
    timeout: float = 0  # in place of the client's
    proxy: str = ""  # in place of the environment's


class Response(Struct):
    url: str
    status: int
    headers: CIMultiDictProxy[str] | CIMultiDict[str]
    body: bytes = b""  # without its Content-Encoding
    transferred: int = 0
    delimited: bool = True  # False when only the connection's end marked the body's
    proxy: str = ""  # that a middleware sent it through

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300 and not self.challenged

    @property
    def challenged(self) -> bool:
        """Whether a firewall's bot check answered in place of the site."""
        return "cf-mitigated" in self.headers or "x-amzn-waf-action" in self.headers

    @property
    def failing(self) -> bool:
        """Whether this says that the server is in trouble, rather than anything about the URL."""
        return self.status >= 500 or self.status in (408, 429) or self.challenged

    @property
    def is_gone(self) -> bool:
        return self.status in REMOVED

    @property
    def forbids_storing(self) -> bool:
        return "no-store" in self.header("Cache-Control").lower()

    @property
    def refuses_us(self) -> bool:
        return self.status == 429 or self.challenged

    @property
    def is_html(self) -> bool:
        return "html" in self.headers.get("Content-Type", "html").lower()

    @property
    def looks_like_html(self) -> bool:
        """By its first bytes, as servers send error pages under any Content-Type."""
        return bool(_HTML(self.body))

    @property
    def location(self) -> str | None:
        """Where a redirect leads, if to an http(s) URL."""
        if self.status in REDIRECTS and (location := self.header("Location")):
            return urls.resolve(self.url, location)
        return None

    @property
    def problem(self) -> str:
        return f"HTTP {self.status}, a bot challenge" if self.challenged else f"HTTP {self.status}"

    def header(self, name: str) -> str:
        """The first value, or "". Bytes that are not UTF-8 are percent-encoded."""
        return _readable(self.headers.get(name, ""))

    def all(self, name: str) -> list[str]:
        return [_readable(value) for value in self.headers.getall(name, ())]


Fetch = Callable[[Request], Awaitable[Response]]


def _readable(value: str) -> str:
    if value.isprintable():
        return value
    return "".join(char if char.isprintable() else f"%{ord(char) & 0xFF:02X}" for char in value)

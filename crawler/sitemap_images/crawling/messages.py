"""The engine's requests, responses and errors, as Scrapy's, and back."""

from base64 import b64decode
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import scrapy
from multidict import CIMultiDict
from scrapy import exceptions
from scrapy.http import Headers, HtmlResponse
from scrapy.http import Response as ScrapyResponse
from scrapy.http.request import NO_CALLBACK
from scrapy.responsetypes import responsetypes
from scrapy.utils.request import fingerprint

from sitemap_images.web.messages import (
    MAX_BODY_BYTES,
    NO_PROXY,
    Dropped,
    FetchError,
    Request,
    Response,
    TimedOut,
    TooBig,
)

DOWNLOAD_SLOT = "sitemap-images"

# Redirects and error statuses are the engine's to judge, and the pace is PaceMiddleware's.
_META = {"verbatim_url": True, "dont_redirect": True, "handle_httpstatus_all": True, "download_slot": DOWNLOAD_SLOT}
_UNDELIMITED = "partial"  # Scrapy's flag for a body that only the connection's end delimited
_TRANSIENT = (
    exceptions.CannotResolveHostError,
    exceptions.DecompressionError,
    exceptions.DownloadConnectionRefusedError,
    exceptions.DownloadFailedError,
    exceptions.ResponseDataLossError,
)


class Fingerprinter:
    """For the HTTP cache, which must not take an image's first bytes or an unread body for the file."""

    def fingerprint(self, request: scrapy.Request) -> bytes:
        return fingerprint(request, include_headers=["Accept", "Range"])


def to_scrapy_request(
    request: Request,
    timeout: float,
    callback: Callable[..., Any] = NO_CALLBACK,
    errback: Callable[..., Any] | None = None,
) -> scrapy.Request:
    meta = _META | {
        "page": request.url,
        "download_timeout": timeout,
        "first_bytes" if request.partial else "download_maxsize": request.limit,
        "html_only": request.html_only,
        "anonymous": request.anonymous,
        "dont_retry": not request.retry,
        "dont_obey_robotstxt": not request.robots,
    }
    return scrapy.Request(request.url, callback, headers=request.headers, meta=meta, errback=errback, dont_filter=True)


def from_scrapy_request(request: scrapy.Request) -> Request:
    meta = request.meta
    headers = dict(_decoded(request.headers))
    headers.pop("Proxy-Authorization", None)
    return Request(
        url=request.url.partition("#")[0],
        headers=headers,
        limit=meta.get("first_bytes") or meta.get("download_maxsize") or MAX_BODY_BYTES,
        partial="first_bytes" in meta,
        html_only=meta.get("html_only", False),
        method=request.method,
        body=request.body or None,
        timeout=meta.get("download_timeout", 0),
        proxy=_proxy(request),
    )


def to_scrapy_response(response: Response) -> ScrapyResponse:
    headers: dict[bytes, list[bytes]] = {}
    for name, value in response.headers.items():
        headers.setdefault(name.encode(errors="replace").title(), []).append(value.encode(errors="surrogateescape"))
    headers.pop(b"Content-Encoding", None)  # the client has undone it
    kind = HtmlResponse if response.is_html else responsetypes.from_headers(Headers(headers))
    converted = kind(
        response.url, response.status, body=response.body, flags=None if response.delimited else [_UNDELIMITED]
    )
    dict.update(converted.headers, headers)  # they are in Scrapy's form already, and its own checks are slow
    return converted


def from_scrapy_response(response: ScrapyResponse, request: scrapy.Request | None = None) -> Response:
    request = request or response.request
    assert request
    return Response(
        url=request.meta.get("page", response.url),
        status=response.status,
        headers=CIMultiDict(_decoded(response.headers)),
        body=response.body[: request.meta.get("first_bytes")],
        delimited=_UNDELIMITED not in response.flags,
        proxy=_proxy(request),
    )


def as_fetch_error(error: BaseException) -> FetchError | None:
    """What another handler or a middleware raised, in our terms. None if it is no failure to download."""
    if isinstance(error, FetchError):
        return error
    if isinstance(error, exceptions.IgnoreRequest):
        return Dropped("a middleware dropped the request")
    if isinstance(error, exceptions.DownloadTimeoutError):
        return TimedOut("no whole answer in time (--timeout)")
    if isinstance(error, exceptions.DownloadCancelledError):
        return TooBig(MAX_BODY_BYTES)
    return FetchError(f"the download failed ({type(error).__name__})") if isinstance(error, _TRANSIENT) else None


def _decoded(headers: Headers) -> list[tuple[str, str]]:
    return [
        (name.decode(errors="replace"), value.decode(errors="surrogateescape"))
        for name, values in dict.items(headers)
        for value in values
    ]


def _proxy(request: scrapy.Request) -> str:
    """Its URL with the login, which Scrapy's HttpProxyMiddleware moves into a header."""
    if not (proxy := str(request.meta.get("proxy") or "")):
        return NO_PROXY if "proxy" in request.meta else ""
    scheme, _, login = (request.headers.get("Proxy-Authorization") or b"").partition(b" ")
    if scheme.lower() != b"basic":
        return proxy
    return proxy.replace("://", f"://{quote(b64decode(login).decode('latin-1'), safe=':')}@", 1)

"""One HTTP request, with the address guard and the limits on size and time."""

import asyncio
import re
import ssl
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import aiohttp
import brotli
from isal import isal_zlib
from yarl import URL

from sitemap_images import urls
from sitemap_images.model.errors import UsageError
from sitemap_images.options.job import Job
from sitemap_images.records import zstd
from sitemap_images.web import fetching, folder, guard
from sitemap_images.web.messages import NO_PROXY, FetchError, PermanentError, Request, Response, TimedOut, TooBig

ACCEPT_ENCODING = "gzip, br, zstd"
ACCEPT_WHEN_CUT = {"Accept-Encoding": "gzip, br"}  # zstd gives nothing until a block of up to 128 kB is whole

_GZIP, _ZLIB, _RAW = 31, 15, -15
_GZIP_MEMBER = re.compile(rb"\x1f\x8b")
_ZSTD_FRAME = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # the second kind is skipped
_CHUNK = 32_768  # what follows a member is copied, so the rest of the body is not handed over whole


def decode(body: bytes, encodings: str, limit: int, *, whole: bool) -> bytes:
    """Stops soon after `limit` bytes. A `whole` body must hold the end of its stream."""
    for encoding in reversed(encodings.lower().replace(",", " ").split()):
        try:
            body, ended = _decode(body, encoding, limit + 1)
        except (isal_zlib.error, brotli.error, zstd.ZstdError):  # type: ignore[misc]
            raise FetchError(f"the body is not {encoding}, as Content-Encoding says") from None
        if len(body) > limit:
            break
        if whole and not ended:
            raise FetchError("the compressed body was cut short")
    return body


def _decode(body: bytes, encoding: str, most: int) -> tuple[bytes, bool]:
    if encoding == "br":
        stream = brotli.Decompressor()
        return stream.process(body, output_buffer_limit=most), stream.is_finished()
    if encoding == "zstd":
        return _members(body, most, zstd.ZstdDecompressor, _ZSTD_FRAME)
    if encoding in ("gzip", "x-gzip"):
        return _members(body, most, lambda: isal_zlib.decompressobj(_GZIP), _GZIP_MEMBER)
    if encoding == "deflate":  # servers send it both with zlib's header and without
        deflated = isal_zlib.decompressobj(_ZLIB if body.startswith(b"x") else _RAW)
        return deflated.decompress(body, most), deflated.eof
    return body, True


def _members(body: bytes, most: int, begin: Callable[[], Any], magic: re.Pattern[bytes]) -> tuple[bytes, bool]:
    """A server that joins cached pieces sends several members or frames. Other bytes after one are ignored."""
    pieces, member, place = [], begin(), 0
    while place < len(body) and most > 0:
        if member.eof:
            if not magic.match(body, place):
                break
            member = begin()
        chunk = body[place : place + _CHUNK]
        pieces.append(member.decompress(chunk, most))
        most -= len(pieces[-1])
        place += len(chunk) - len(member.unused_data)
    return b"".join(pieces), member.eof


MAX_HEADER_BYTES = 256 * 1024
MAX_HEADERS = 1_000


@dataclass(frozen=True, slots=True)
class ClientConfig:
    """All that a Client needs, so that one on another machine behaves the same."""

    user_agent: str
    timeout: float
    certificates: str = ""
    insecure: bool = False
    guarded: bool = True  # the site is public, so private addresses are refused
    folder: Path | None = None  # answers for `folder_url`
    folder_url: str = ""
    proxy: str = field(default="", repr=False)  # in place of the environment's

    @classmethod
    def of(cls, job: Job, *, guarded: bool) -> Self:
        return cls(
            user_agent=job.user_agent,
            timeout=job.timeout,
            certificates=job.ca_file.read_text("ascii", "ignore") if job.ca_file else "",
            insecure=job.insecure,
            guarded=guarded,
            folder=Path(job.site) if job.is_folder else None,
            folder_url=job.address,
        )


class Client:
    """Follows no redirect and keeps no cookie. Make it inside the event loop that uses it."""

    def __init__(self, config: ClientConfig) -> None:
        self.config = config
        self._environment = urllib.request.getproxies()
        self._routes: dict[tuple[str, str], URL | None] = {}
        self._resolver = guard.GuardedResolver(config.guarded)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(resolver=self._resolver, limit=0),
            headers={"User-Agent": config.user_agent, "Accept-Encoding": ACCEPT_ENCODING},
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADERS,
        )

    async def aclose(self) -> None:
        await self._session.close()

    async def fetch(self, request: Request) -> Response:
        """Raises FetchError."""
        config, url = self.config, request.url
        if config.folder and urls.origin(url) in urls.twins(urls.origin(config.folder_url)):
            response = folder.respond(config.folder, config.folder_url, request)
        else:
            seconds = request.timeout or config.timeout
            try:
                async with asyncio.timeout(seconds):
                    response = await self._send(request)
            except TimeoutError:
                raise TimedOut(f"no whole answer within {seconds:g} s (--timeout)") from None
            except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
                raise _explained(error, url) from None
        if len(response.body) > request.limit:
            if not request.partial:
                raise TooBig(request.limit)
            response.body = response.body[: request.limit]
        return response

    async def _send(self, request: Request) -> Response:
        route = urls.origin(request.url), request.proxy or self.config.proxy
        if route not in self._routes:
            self._routes[route] = await self._proxy_for(*route)
        async with self._session.request(
            request.method,
            URL(request.url, encoded=True),
            data=request.body,
            headers=ACCEPT_WHEN_CUT | request.headers if request.partial else request.headers,
            allow_redirects=False,
            proxy=self._routes[route],
            ssl=self._tls if request.url.startswith("https:") else True,
        ) as stream:
            response = Response(request.url, stream.status, stream.headers)
            if (response.ok or request.error_body) and (response.is_html or not request.html_only):
                await _read_body(stream, response, request)
            return response

    async def _proxy_for(self, origin: str, named: str) -> URL | None:
        """Also guards what the resolver never sees: literal addresses, and the names that a proxy looks up."""
        scheme, _, authority = origin.partition("://")
        if not named and not urllib.request.proxy_bypass(authority):
            named = self._environment.get(scheme) or self._environment.get("all", "")
        named, host = "" if named == NO_PROXY else named, urls.host(origin + "/")
        if self.config.guarded and (named or guard.is_address(host)) and await guard.is_private_host(host):
            raise guard.PrivateAddress(host)
        if not named:
            return None
        try:
            proxy = URL(named if "://" in named else "http://" + named)
        except ValueError:
            raise UsageError(f"The {scheme}_proxy is no URL. Percent-encode a password's signs.") from None
        if proxy.scheme not in ("http", "https"):
            raise PermanentError(f"the proxy is a {proxy.scheme} one, and only HTTP proxies work")
        self._resolver.proxies.add((proxy.host, proxy.port))
        return proxy

    @cached_property
    def _tls(self) -> ssl.SSLContext | bool:
        if self.config.insecure or not self.config.certificates:
            return not self.config.insecure
        context = ssl.create_default_context()
        # Python 3.13 would refuse an authority made by plain `openssl req -x509`, which curl and browsers accept.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        try:
            context.load_verify_locations(cadata=self.config.certificates)
        except ssl.SSLError:
            raise UsageError("--ca-file holds no certificate in the PEM format.") from None
        return context


async def _read_body(stream: aiohttp.ClientResponse, response: Response, request: Request) -> None:
    if not request.partial and (stream.content_length or 0) > request.limit:
        raise TooBig(request.limit)
    chunks = []
    while response.transferred <= request.limit and (chunk := await stream.content.readany()):
        chunks.append(chunk)
        response.transferred += len(chunk)
    whole = response.transferred <= request.limit
    if not whole and not request.partial:
        raise TooBig(request.limit)
    response.body = b"".join(chunks)
    if response.body and (encodings := response.headers.get("Content-Encoding")):
        response.body = decode(response.body, encodings, request.limit, whole=whole and response.status != 206)
    elif "Content-Length" not in response.headers:
        response.delimited = "Transfer-Encoding" in response.headers
    if request.html_only and response.body.startswith(b"\x1f\x8b"):
        raise FetchError("the page is gzipped, and Content-Encoding does not say so")


def _explained(error: Exception, url: str) -> FetchError:
    """In our own words, as the library's may quote a proxy's password."""
    match error:
        case aiohttp.ClientConnectorCertificateError():
            cause = getattr(error.certificate_error, "verify_message", "not trusted")
            return PermanentError(f"its TLS certificate is refused: {cause} (see --ca-file and --insecure)")
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            return FetchError("the proxy did not connect")
        case aiohttp.ClientConnectorDNSError():
            return FetchError("the host name was not found")
        case aiohttp.ClientConnectorError() if url.startswith("https:"):
            return FetchError("no https connection could be made (for a site without https, write http://)")
        case aiohttp.ClientConnectorError():
            return FetchError("no connection could be made")
        case aiohttp.ClientPayloadError():
            return FetchError("the answer was cut short")
        case aiohttp.ClientResponseError() | aiohttp.http.HttpProcessingError():
            return FetchError("the answer is not valid HTTP, or does not match its Content-Length")
        case ValueError():
            return PermanentError("the URL cannot be requested")
    return FetchError("the connection was cut")


class Public:
    """Asks as a search engine would, with none of the job's credentials. Raises FetchError."""

    def __init__(self, job: Job, address: str) -> None:
        config = replace(ClientConfig.of(job, guarded=False), folder=None)
        self._address, self._open, self._guarded = address, Client(config), Client(replace(config, guarded=True))

    async def aclose(self) -> None:
        await self._open.aclose()
        await self._guarded.aclose()

    async def send(self, request: Request) -> Response:
        """To a URL that the user named, wherever that is."""
        return await self._open.fetch(request)

    async def get(self, request: Request) -> Response:
        """Follows redirects, but not from a public address to a private one."""
        is_private = await guard.is_private_host(urls.host(self._address))
        return await fetching.follow((self._open if is_private else self._guarded).fetch, request, str)

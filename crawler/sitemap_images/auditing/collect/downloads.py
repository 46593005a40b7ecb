"""Downloads images and keeps what they say, so that the next audit asks only whether they changed."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from copy import copy
from typing import Any, Protocol, TypeVar

from msgspec import msgpack
from msgspec.structs import replace

from sitemap_images import dates, records
from sitemap_images.auditing.collect.files import CUT_SHORT, inspect, look_at_pixels
from sitemap_images.auditing.collect.savings import Originals
from sitemap_images.auditing.findings import Kind
from sitemap_images.auditing.model import File, Likeness
from sitemap_images.model.pages import Asset
from sitemap_images.options.job import Job
from sitemap_images.read.directives import IMAGE_AGENTS, Directives, is_noindex
from sitemap_images.read.document import Unreadable
from sitemap_images.store.state import State
from sitemap_images.web import redirects
from sitemap_images.web.conditional import fetch_if_changed, validators
from sitemap_images.web.messages import (
    MAX_BODY_BYTES,
    Blocked,
    Fetch,
    FetchError,
    PermanentError,
    Refused,
    Request,
    Response,
    TooBig,
)

T = TypeVar("T")

_COMMON_PIXELS = 3_000_000  # but for JPEG, which decodes small; one larger image is decoded at a time
_MAX_REMEMBERED = 5_000

# Whether an image would have more than a notice with this file.
Judge = Callable[[File], bool]
# Raise the number when the same bytes would give another File.
_ASSET = "image 2"
# Many files may be in memory up to this size, and few beyond it.
_COMMON_BYTES, MAX_AT_ONCE, _LARGE_AT_ONCE = 4 * 2**20, 16, 2
# Chromium's, so that a server which picks the format sends what visitors get.
AS_A_BROWSER = {"Accept": "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8"}
_MAX_AGE = re.compile(r'(?<![\w-])max-age\s*=\s*"?(\d{1,10})').search
_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder(File).decode


async def follow_as_google(
    fetch: Fetch, request: Request, next_url: Callable[[str], str | None], first: Response
) -> Response:
    """Googlebot follows ten redirects, which is twice as many as a crawl does."""
    try:
        return await redirects.follow(fetch, request, next_url, first)
    except redirects.TooManyRedirects as halfway:
        try:
            return await redirects.follow(fetch, request, next_url, halfway.response)
        except redirects.TooManyRedirects:
            raise PermanentError("it redirects in a loop, or more than ten times") from None


class Run(Protocol):
    """Calls a pure function, maybe in another process."""

    async def __call__(self, function: Callable[..., T], *args: Any) -> T: ...


class Decoder:
    def __init__(self, run: Run, thumbnails: int) -> None:
        self.run, self.thumbnails = run, thumbnails
        self._decoding = asyncio.Lock()
        self._given = self._given_to_faulty = 0  # thumbnails
        self._headers: dict[int, File] = {}  # by digest, as are the looks
        self._looks: dict[int, tuple[Likeness | None, bytes] | None] = {}

    def header(self, body: bytes, content_type: str) -> File:
        digest = records.fingerprint(body)
        if digest not in self._headers:
            if len(self._headers) >= _MAX_REMEMBERED:
                self._headers.clear()
                self._looks.clear()
            self._headers[digest] = inspect(body, content_type)
        return copy(self._headers[digest])

    async def look_at(self, file: File, body: bytes, judge: Judge | None) -> None:
        """Give the file its likeness and maybe a thumbnail. One that ends oddly is sound if it decodes."""
        is_in_doubt = file.detail == CUT_SHORT
        if file.format == "SVG" or not (is_in_doubt or (judge and not file.fault)):
            return
        with_thumbnail = judge is not None and self._gets_a_thumbnail(judge, file)
        if look := await self._look(file, body, with_thumbnail):
            file.fault, file.detail = None, ""
            file.likeness, file.thumbnail = look[0], look[1] if with_thumbnail else b""

    def recalled(self, file: File, judge: Judge | None) -> File:
        """Count the thumbnail of a file that the last audit stored."""
        if file.thumbnail and judge:
            self._given += 1
            self._given_to_faulty += judge(file)
        return file

    async def _look(self, file: File, body: bytes, with_thumbnail: bool) -> tuple[Likeness | None, bytes] | None:
        if file.digest in self._looks:
            look = self._looks[file.digest]
            if not look or look[1] or not with_thumbnail:
                return look
        is_costly = file.format != "JPEG" and file.width * file.height > _COMMON_PIXELS
        try:
            async with self._decoding if is_costly else nullcontext():
                look = self._looks[file.digest] = await self.run(look_at_pixels, body, with_thumbnail)
        except Unreadable:  # it took too long, or killed its worker
            return None
        return look

    def _gets_a_thumbnail(self, judge: Judge, file: File) -> bool:
        """It does, and counts as one, unless images as bad or worse have filled the report already."""
        if self._given_to_faulty >= self.thumbnails:
            return False
        is_faulty = judge(file)
        if self._given >= self.thumbnails and not is_faulty:
            return False
        self._given += 1
        self._given_to_faulty += is_faulty
        return True


class Inspector:
    def __init__(
        self,
        job: Job,
        state: State,
        decoder: Decoder,
        originals: Originals,
        follow: Fetch,
        google_may_fetch: Callable[[str], Awaitable[bool]],
    ) -> None:
        self.job, self.state, self.decoder, self.originals = job, state, decoder, originals
        self.follow, self.google_may_fetch = follow, google_may_fetch
        self.still_fresh = 0  # files that were not asked for
        self._large = asyncio.Semaphore(_LARGE_AT_ONCE)

    async def file(self, url: str, judge: Judge | None, *, is_loaded: bool) -> File:
        """Without `judge`, it needs no thumbnail or likeness. One that a page loads is kept for re-encoding."""
        stored = self.state.asset(_ASSET, url)
        known = _decode(stored.record) if stored else File()
        if not await self.google_may_fetch(url):
            return _failure(known, Kind.ROBOTS_TXT)
        try:
            file = await self._current(url, stored, known, judge, is_loaded)
        except TooBig:
            return _failure(known, Kind.TOO_LARGE, f"Over {MAX_BODY_BYTES // 2**20} MB, or without end")
        except (Blocked, Refused) as error:
            return _failure(known, Kind.UNCHECKED, f"Not fetched: {error}")
        except FetchError as error:
            return _failure(known, Kind.BROKEN, f"Not fetched: {error}")
        if file.moved_to and not file.fault and not await self.google_may_fetch(file.moved_to):
            file.fault, file.detail = Kind.ROBOTS_TXT, "The address that it redirects to is blocked"
        if file.robots_header and not file.fault and not self.job.ignore_noindex:
            said = Directives(file.robots_header.split("\n"), IMAGE_AGENTS)
            if is_noindex(said) or said.noimageindex:
                file.fault, file.detail = Kind.X_ROBOTS_TAG, f"X-Robots-Tag: {file.robots_header[:200]}"
        return file

    def is_fresh(self, url: str) -> bool:
        stored = self.state.asset(_ASSET, url)
        return stored is not None and self._is_fresh(stored, _decode(stored.record))

    async def download(self, url: str) -> bytes:
        """Empty if it fails."""
        try:
            response = await self.follow(Request(url, AS_A_BROWSER))
        except FetchError:
            return b""
        return response.body if response.ok else b""

    async def _current(self, url: str, stored: Asset | None, known: File, judge: Judge | None, keep: bool) -> File:
        """Unlike a crawl's assets, no older answer stands in for a failure, and a 304's headers count."""
        if stored and self.state.is_recent(stored.fetched):
            return self.decoder.recalled(known, judge)
        if self._is_fresh(stored, known):
            self.still_fresh += 1
            return self.decoder.recalled(known, judge)
        stored = None if self.state.fresh else stored

        def headers_hold(response: Response) -> bool:
            known.fresh_until = _fresh_until(response, known)
            return (known.moved_to, known.robots_header) == _circumstances(url, response)

        try:
            request = Request(url, AS_A_BROWSER, limit=_COMMON_BYTES)
            response = await fetch_if_changed(self.follow, request, stored, headers_hold)
        except TooBig:
            async with self._large:
                return await self._read(url, await self.follow(Request(url, AS_A_BROWSER)), known, judge, keep)
        if response:
            return await self._read(url, response, known, judge, keep)
        if stored:
            self.state.save_asset(_ASSET, url, replace(stored, record=_encode(known), fetched=time.time()))
        return self.decoder.recalled(known, judge)

    def _is_fresh(self, stored: Asset | None, known: File) -> bool:
        return stored is not None and not self.state.fresh and stored.fetched <= self.state.began < known.fresh_until

    async def _read(self, url: str, response: Response, known: File, judge: Judge | None, keep: bool) -> File:
        if not response.ok:
            kind = Kind.UNCHECKED if response.refuses_us else Kind.BROKEN
            return _failure(known, kind, response.problem, response.status)
        file = self.decoder.header(response.body, response.header("Content-Type"))
        file.status = response.status
        file.moved_to, file.robots_header = _circumstances(url, response)
        if "Vary" in response.headers:
            file.negotiated = "accept" in re.split(r"[,\s]+", ",".join(response.all("Vary")).lower())
        await self.decoder.look_at(file, response.body, judge)
        if keep and self.job.reencode_seconds:
            self.originals.keep(file, response.body)
        file.fresh_until = _fresh_until(response, file)
        self.state.save_asset(_ASSET, url, Asset(_encode(file), *validators(response), time.time()))
        return file


def _failure(known: File, kind: Kind, detail: str = "", status: int = 0) -> File:
    """It keeps its likeness, so that its copies are not taken for fixed while it is away."""
    return File(status=status, fault=kind, detail=detail, digest=known.digest, likeness=known.likeness)


def _circumstances(url: str, response: Response) -> tuple[str, str]:
    """What can change while a file does not: where it is, and its robots header."""
    return response.url if response.url != url else "", "\n".join(response.all("X-Robots-Tag"))


def _fresh_until(response: Response, file: File) -> float:
    """By RFC 9111, section 4.2. A file with a fault is never fresh, as its owner may be mending it."""
    control = ",".join(response.all("Cache-Control")).lower()
    if file.fault or file.moved_to or file.robots_header or "no-cache" in control or "no-store" in control:
        return 0
    if max_age := _MAX_AGE(control):
        age = response.header("Age")
        return time.time() + int(max_age[1]) - (int(age[:10]) if age.isdecimal() else 0)
    if expires := response.header("Expires"):
        now = time.time()
        return now + dates.timestamp(expires) - (dates.timestamp(response.header("Date")) or now)
    return 0

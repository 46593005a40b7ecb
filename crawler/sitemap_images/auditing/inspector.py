"""Fetches images and keeps what they say, so that the next audit asks only whether they changed, if at all."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable

from msgspec import msgpack
from msgspec.structs import replace

from sitemap_images import dates
from sitemap_images.auditing.decoder import Decoder, Judge
from sitemap_images.auditing.kinds import Kind
from sitemap_images.auditing.model import File
from sitemap_images.auditing.savings import Originals
from sitemap_images.model.pages import Asset
from sitemap_images.options.job import Job
from sitemap_images.read.directives import IMAGE_AGENTS, Directives
from sitemap_images.store.state import State
from sitemap_images.web.conditional import fetch_if_changed, validators
from sitemap_images.web.messages import MAX_BODY_BYTES, Blocked, Fetch, FetchError, Refused, Request, Response, TooBig

# Raise the number when the same bytes would give another File.
_ASSET = "image 2"
# Many files may be in memory up to this size, and few beyond it.
_COMMON_BYTES, MAX_AT_ONCE, _LARGE_AT_ONCE = 4 * 2**20, 16, 2
_HEADERS = {"Accept": "image/*,*/*;q=0.8"}
_MAX_AGE = re.compile(r'(?<![\w-])max-age\s*=\s*"?(\d{1,10})').search

_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder(File).decode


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
            if said.is_noindex or said.noimageindex:
                file.fault, file.detail = Kind.X_ROBOTS_TAG, f"X-Robots-Tag: {file.robots_header[:200]}"
        return file

    def is_fresh(self, url: str) -> bool:
        stored = self.state.asset(_ASSET, url)
        return stored is not None and self._is_fresh(stored, _decode(stored.record))

    async def download(self, url: str) -> bytes:
        """Empty if it fails."""
        try:
            response = await self.follow(Request(url, _HEADERS))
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
            request = Request(url, _HEADERS, limit=_COMMON_BYTES)
            response = await fetch_if_changed(self.follow, request, stored, headers_hold)
        except TooBig:
            async with self._large:
                return await self._read(url, await self.follow(Request(url, _HEADERS)), known, judge, keep)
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

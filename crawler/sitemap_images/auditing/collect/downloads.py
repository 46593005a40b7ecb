"""Downloads images, keeps what they say for the next audit, and measures what saving them again would gain."""

import asyncio
import re
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from statistics import median
from typing import NamedTuple

from msgspec import msgpack
from msgspec.structs import replace

from sitemap_images import urls
from sitemap_images.auditing.collect.files import CUT_SHORT, Pixels, inspect, look_at_pixels, reencoded_size
from sitemap_images.auditing.findings import Kind
from sitemap_images.auditing.model import File
from sitemap_images.engine.context import Context
from sitemap_images.model.pages import Asset
from sitemap_images.pictures.pixels import compare
from sitemap_images.read.directives import IMAGE_AGENTS, Directives
from sitemap_images.read.document import Unreadable
from sitemap_images.web import fetching
from sitemap_images.web.fetching import fetch_if_changed, validators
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
from sitemap_images.web.robots import GOOGLEBOT_IMAGE

# Chromium's, so that a server which picks the format sends what visitors get.
AS_A_BROWSER = {"Accept": "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8"}
# Many files may be in memory up to this size, and few beyond it.
_COMMON_BYTES, MAX_AT_ONCE, _LARGE_AT_ONCE = 4 * 2**20, 16, 2
_COMMON_PIXELS = 3_000_000  # but for JPEG, which decodes small; one larger image is decoded at a time
_PAGES_A_DECODING = 4  # in the time that they take, by which workers are started
_ASSET = "image 3"  # raise the number when the same bytes would give another File
_COMPARISON = "same picture 1"

# Whether an image would have more than a notice with this file.
Judge = Callable[[File], bool]

_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder(File).decode


class Downloader:
    def __init__(self, context: Context) -> None:
        self.job, self.state, self.web, self.site = context.job, context.state, context.web, context.site
        self.readers = context.readers
        self._large, self._decoding = asyncio.Semaphore(_LARGE_AT_ONCE), asyncio.Lock()
        self._decoded = 0
        self._looks: dict[int, Pixels] = {}  # by digest, as many URLs may serve one file
        self._thumbnails = self._thumbnails_of_faulty = 0

    async def file(self, url: str, judge: Judge | None) -> File:
        """Without `judge`, its pixels are of no interest. What only Google may not fetch is measured all the same."""
        stored = self.state.asset(_ASSET, url)
        known = _decode(stored.record) if stored else File()
        try:
            file = await self._current(url, stored, known, judge)
        except TooBig:
            file = _failure(known, Kind.TOO_LARGE, f"Over {MAX_BODY_BYTES // 2**20} MB, or without end")
        except (Blocked, Refused) as error:
            file = _failure(known, Kind.UNCHECKED, f"Not fetched: {error}")
        except FetchError as error:
            file = _failure(known, Kind.BROKEN, f"Not fetched: {error}")
        if file.fault in (None, Kind.UNCHECKED) and (barred := await self._barred(url, file)):
            file.fault, file.detail = barred
        return file

    async def body(self, url: str) -> bytes:
        """Empty if it fails."""
        try:
            response = await self._follow(Request(url, AS_A_BROWSER))
        except FetchError:
            return b""
        return response.body if response.ok else b""

    async def show_the_same(self, files: Mapping[str, File]) -> bool:
        """Whether two files are one picture, by their pixels in full. The answer is kept while they do not change."""
        key = " ".join(str(file.digest) for file in files.values())
        if known := self.state.asset(_COMPARISON, key):
            is_same = bool(known.record)
        elif all(bodies := [await self.body(url) for url in files]):
            try:
                look = await self.readers.run(compare, *bodies)
            except Unreadable:
                look = None
            is_same = look is not None and look.is_same
        else:
            return False
        self.state.save_asset(_COMPARISON, key, Asset(b"same" if is_same else b"", fetched=time.time()))
        return is_same

    async def _follow(self, request: Request) -> Response:
        return await follow_as_google(self.web.fetch, request, self.site.crawled, await self.web.fetch(request))

    async def _barred(self, url: str, file: File) -> tuple[Kind, str] | None:
        """What keeps Google from a file."""
        if not await self._google_may_fetch(url):
            return Kind.ROBOTS_TXT, ""
        if file.moved_to and not await self._google_may_fetch(file.moved_to):
            return Kind.ROBOTS_TXT, "The address that it redirects to is blocked"
        said = Directives(file.robots_header.splitlines(), IMAGE_AGENTS)
        if (said.is_noindex or said.noimageindex) and not self.job.ignore_noindex:
            return Kind.X_ROBOTS_TAG, f"X-Robots-Tag: {file.robots_header[:200]}"
        return None

    async def _google_may_fetch(self, url: str) -> bool:
        if not self.site.admits(url):  # not even its robots.txt may be asked for
            return True
        rules = await self.web.robots.get(urls.origin(url))
        return rules.allows(self.site.ruled(url), GOOGLEBOT_IMAGE)

    async def _current(self, url: str, stored: Asset | None, known: File, judge: Judge | None) -> File:
        """Unlike a crawl's assets, no older answer stands in for a failure, and a 304's headers count."""
        if stored and self.state.is_recent(stored.fetched):
            return self._recalled(known, judge)
        stored = None if self.state.fresh else stored

        def headers_hold(response: Response) -> bool:
            return (known.moved_to, known.robots_header) == _circumstances(url, response)

        try:
            request = Request(url, AS_A_BROWSER, limit=_COMMON_BYTES)
            response = await fetch_if_changed(self._follow, request, stored, headers_hold)
        except TooBig:
            async with self._large:
                return await self._read(url, await self._follow(Request(url, AS_A_BROWSER)), known, judge)
        if response:
            return await self._read(url, response, known, judge)
        if stored:
            self.state.save_asset(_ASSET, url, replace(stored, fetched=time.time()))
        return self._recalled(known, judge)

    async def _read(self, url: str, response: Response, known: File, judge: Judge | None) -> File:
        if not response.ok:
            kind = Kind.UNCHECKED if response.refuses_us else Kind.BROKEN
            return _failure(known, kind, response.problem, response.status)
        file = inspect(response.body, response.header("Content-Type"))
        file.status = response.status
        file.moved_to, file.robots_header = _circumstances(url, response)
        file.negotiated = "accept" in re.split(r"[,\s]+", ",".join(response.all("Vary")).lower())
        if file.format != "SVG" and (file.detail == CUT_SHORT or (judge and not file.fault)):
            await self._look_at(file, response.body, judge)
        self.state.save_asset(_ASSET, url, Asset(_encode(file), *validators(response), time.time()))
        return file

    async def _look_at(self, file: File, body: bytes, judge: Judge | None) -> None:
        """A file that ends oddly is sound if it decodes."""
        with_thumbnail = judge is not None and self._gets_a_thumbnail(is_faulty=judge(file))
        look = self._looks.get(file.digest)
        if not look or (with_thumbnail and not look.thumbnail):
            look = await self._pixels(file, body, with_thumbnail)
        if look:
            self._looks[file.digest] = look
            file.fault, file.detail = None, ""
            file.miniature, file.is_featureless = look.miniature, look.is_featureless
            file.thumbnail = look.thumbnail if with_thumbnail else b""

    async def _pixels(self, file: File, body: bytes, with_thumbnail: bool) -> Pixels | None:
        is_costly = file.format != "JPEG" and file.width * file.height > _COMMON_PIXELS
        self._decoded += 1
        self.readers.expect(self._decoded * _PAGES_A_DECODING)
        try:
            async with self._decoding if is_costly else nullcontext():
                return await self.readers.run(look_at_pixels, body, with_thumbnail)
        except Unreadable:  # it took too long, or killed its worker
            return None

    def _recalled(self, file: File, judge: Judge | None) -> File:
        if file.thumbnail and judge:
            self._gets_a_thumbnail(is_faulty=judge(file))
        return file

    def _gets_a_thumbnail(self, *, is_faulty: bool) -> bool:
        """It does, and counts as one, unless images as bad or worse have filled the report already."""
        if (self._thumbnails_of_faulty if is_faulty else self._thumbnails) >= self.job.thumbnails:
            return False
        self._thumbnails += 1
        self._thumbnails_of_faulty += is_faulty
        return True


async def follow_as_google(
    fetch: Fetch, request: Request, next_url: Callable[[str], str | None], first: Response
) -> Response:
    """Googlebot follows ten redirects, which is twice as many as a crawl does."""
    try:
        return await fetching.follow(fetch, request, next_url, first)
    except fetching.TooManyRedirects as halfway:
        try:
            return await fetching.follow(fetch, request, next_url, halfway.response)
        except fetching.TooManyRedirects:
            raise PermanentError("it redirects in a loop, or more than ten times") from None


def _failure(known: File, kind: Kind, detail: str = "", status: int = 0) -> File:
    """It keeps its miniature, so that its copies are not taken for fixed while it is away."""
    return File(status=status, fault=kind, detail=detail, digest=known.digest, miniature=known.miniature)


def _circumstances(url: str, response: Response) -> tuple[str, str]:
    """What can change while a file does not: where it is, and its robots header."""
    return response.url if response.url != url else "", "\n".join(response.all("X-Robots-Tag"))


_LEAST_SHARE = 0.1  # a smaller saving is not worth a second lossy encoding
# Raise the number when the same bytes would be encoded to another size.
_REENCODED = "re-encoded 2"


class Saving(NamedTuple):
    bytes: int
    is_measured: bool


class _Trial(NamedTuple):
    file: File
    width: int
    size: int  # as WebP

    @property
    def scale(self) -> float:
        """The share of the pixels that is left."""
        return (self.width / self.file.width) ** 2


async def measure_savings(
    context: Context, downloader: Downloader, shown: Mapping[str, tuple[File, int]]
) -> dict[str, Saving]:
    """`shown` has files with their shown widths. The heaviest are measured until time is up, the others estimated."""
    state, deadline = context.state, time.monotonic() + context.job.reencode_seconds
    trials: dict[str, _Trial] = {}
    untried: dict[str, _Trial] = {}
    for url, (file, shown_width) in sorted(shown.items(), key=lambda each: -each[1][0].size):
        if file.format == "SVG" or not file.width:
            continue
        width = min(file.width, 2 * shown_width)
        known = state.asset(_REENCODED, key := f"{file.digest} {width}")
        size = int(known.record) if known else None
        if size is None and time.monotonic() < deadline and (body := await downloader.body(url)):
            with suppress(Unreadable):
                size = await context.readers.run(reencoded_size, body, width)
        if size is not None:
            state.save_asset(_REENCODED, key, Asset(b"%d" % size, fetched=time.time()))
        if size:
            trials[url] = _Trial(file, width, size)
        elif file.format != "GIF":  # which is heavy only when it moves, and then no still tells its size
            untried[url] = _Trial(file, width, 0)
    measured = {url: Saving(_gain(trial.file, trial.size), True) for url, trial in trials.items()}
    return measured | _estimates(untried, list(trials.values()))


def _estimates(untried: dict[str, _Trial], trials: list[_Trial]) -> dict[str, Saving]:
    """The lesser of two savings: by the measured files' bytes a pixel, and by the share of their bytes that stayed."""
    if not trials:
        return {}
    bytes_a_pixel = median(each.size / (each.file.width * each.file.height * each.scale) for each in trials)
    share = median(each.size / (each.file.size * each.scale) for each in trials)
    estimates = {}
    for url, trial in untried.items():
        file = trial.file
        size = max(bytes_a_pixel * file.width * file.height, share * file.size) * trial.scale
        estimates[url] = Saving(_gain(file, round(size)), False)
    return estimates


def _gain(file: File, size: int) -> int:
    saved = file.size - size
    return saved if saved >= file.size * _LEAST_SHARE else 0

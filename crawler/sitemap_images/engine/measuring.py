"""Asks images for their bytes: to measure or compare them, to confirm a guess, and to check their host."""

import asyncio
import time
from contextlib import suppress
from functools import partial

from msgspec import msgpack
from msgspec.structs import replace

from sitemap_images import urls
from sitemap_images.choose.samples import Hosts
from sitemap_images.engine.assets import AssetCache
from sitemap_images.engine.context import Context
from sitemap_images.engine.tasks import for_each, shared
from sitemap_images.model.errors import Doubted
from sitemap_images.model.facts import Look, Probe
from sitemap_images.model.limits import DAY, RULES
from sitemap_images.model.pages import Asset
from sitemap_images.model.reasons import Reason
from sitemap_images.read import assets
from sitemap_images.read.directives import Directives
from sitemap_images.read.document import Unreadable
from sitemap_images.web.messages import FetchError, Request, Response

_MEASURE_HOLDS, _LOOK_HOLDS = 7 * DAY, 28 * DAY
_LONG_HEADER = 512 * 1024  # one JPEG in eight has its size beyond the first bytes, behind its metadata
_MAX_LOOKED_AT = 12 * 2**20  # bytes of a file
HOST_SAMPLE = 4
MAX_HOSTS = 10  # those with the most images are sampled
_FILES_HELD = 12  # as one file is often in several pairs
_PATIENCE = 10  # seconds, for an answer that the run can do without

_ACCEPT = {"Accept": "image/*,*/*;q=0.8"}


class Measurer:
    def __init__(self, context: Context) -> None:
        self.job, self.web, self.summary, self.site = context.job, context.web, context.summary, context.site
        self._state, self._readers, self._cache = context.state, context.readers, AssetCache(context)
        self._last_good, self._early = context.last_good, context.early
        self._whole_file = shared(self._download, _FILES_HELD)

    async def probe(self, url: str) -> Probe:
        """What a URL answers tonight."""
        return await self._probe(self._request(url), max_age=0)

    async def measure(self, url: str) -> Probe:
        """The same, but an image that has been measured is not asked for again for a while."""
        return await self._early.take(("measure", url), partial(self._measure, url))

    def measure_early(self, url: str) -> None:
        self._early.begin(("measure", url), partial(self._measure, url))

    async def _measure(self, url: str) -> Probe:
        return await self._probe(self._optional(url), max_age=0 if self.job.is_folder else _MEASURE_HOLDS)

    async def look(self, files: tuple[str, str]) -> Look | None:
        """What two files show, side by side. If they cannot be had tonight, the last look at them holds."""
        kind, name = f"look {RULES}", " ".join(files)
        stored = None if self._state.fresh else self._state.asset(kind, name)
        last = msgpack.decode(stored.record, type=Look | None) if stored else None
        if stored and not self.job.is_folder and 0 <= time.time() - stored.fetched < _LOOK_HOLDS:
            return last
        from sitemap_images.pictures import pixels  # most nights need no Pillow

        one, other = await asyncio.gather(*map(self._whole_file, files))
        if not one or not other:
            return last
        try:
            look = await self._readers.run(pixels.compare, one.body, other.body)
        except Unreadable:
            look = None
        if look:
            look = replace(look, downloads=(_is_a_download(one), _is_a_download(other)))
        if not (one.forbids_storing or other.forbids_storing):
            self._state.save_asset(kind, name, Asset(msgpack.encode(look), fetched=time.time()))
        return look

    async def check_hosts(self, hosts: Hosts) -> None:
        """Fail if a host with over a fifth of the images has lost them all, and warn of any lesser loss."""
        lost: dict[str, list[str]] = {}

        async def check(origin: str) -> None:
            sample = hosts.sample(origin)
            gone = await self._gone(sample[:HOST_SAMPLE])
            if len(gone) == HOST_SAMPLE:
                gone += await self._gone(sample[HOST_SAMPLE:])
            if gone:
                lost[origin] = gone

        origins = [origin for origin, _ in hosts.counts.most_common(MAX_HOSTS)]
        if self.job.is_folder:  # its own files are all checked
            origins = [origin for origin in origins if not self.site.own(origin + "/")]
        await for_each(origins, check, MAX_HOSTS)
        known, dead = self._state.note("dead hosts", []), []
        for origin, gone in sorted(lost.items()):
            host, count, example = urls.host(origin + "/"), hosts.counts[origin], gone[0]
            if len(gone) == len(hosts.sample(origin)):
                dead.append(origin)
            is_much = count * 5 > hosts.counts.total() and (count >= HOST_SAMPLE or count == hosts.counts.total())
            if origin in dead and origin not in known and is_much and not self._last_good.believes_all:
                raise Doubted(
                    f"{host} has {count:,} of the {hosts.counts.total():,} pictures, and answered each of a sample of "
                    f"{len(gone)} with 404 or 410, such as {example}.\n"
                    "Mend the images, or keep them out with --exclude-image."
                )
            self.summary.warn(
                f"{host} answered {len(gone)} of a sample of its images with 404 or 410, such as {example}. "
                "They stay listed; --check-images asks for every image and leaves out the broken ones."
            )
        self._state.set_note("dead hosts", dead)

    def _request(self, url: str, first: int = assets.FIRST_BYTES) -> Request:
        headers = _ACCEPT | {"Range": f"bytes=0-{first - 1}"}
        return Request(url, headers, limit=first, partial=True, anonymous=self.job.lists_public_only)

    def _optional(self, url: str) -> Request:
        return replace(self._request(url), retry=False, timeout=min(_PATIENCE, self.job.timeout))

    async def _probe(self, request: Request, max_age: float) -> Probe:
        try:
            return msgpack.decode(
                await self._cache.digested("probe", request, self._digest, max_age=max_age), type=Probe
            )
        except FetchError:
            return Probe(Reason.UNCONFIRMED)

    async def _digest(self, response: Response) -> bytes:
        probe = assets.probe(response.body) if response.ok else Probe(Reason.NOT_IMAGE)
        if probe.is_jpeg and not probe.width and len(response.body) == assets.FIRST_BYTES:
            longer = await self._file(replace(self._request(response.url, _LONG_HEADER), retry=False))
            probe = assets.probe(longer.body) if longer else probe
        robots = Directives(response.all("X-Robots-Tag"))
        is_page = bool(probe.reason) and response.ok and "html" in response.header("Content-Type")
        noindex = robots.noindex or robots.noimageindex
        return msgpack.encode(replace(probe, status=response.status, noindex=noindex, is_page=is_page))

    async def _download(self, url: str) -> Response | None:
        return await self._file(replace(self._optional(url), headers=_ACCEPT, limit=_MAX_LOOKED_AT, partial=False))

    async def _file(self, request: Request) -> Response | None:
        """None for anything but a file."""
        try:
            response = await self.web.follow(request)
        except FetchError:
            return None
        return response if response.ok and not response.looks_like_html else None

    async def _gone(self, images: list[str]) -> list[str]:
        """Those that answer 404 or 410."""
        gone = set()

        async def ask(url: str) -> None:
            with suppress(FetchError):
                if (await self.web.follow(self._optional(url))).is_gone:
                    gone.add(url)

        await for_each(images, ask, HOST_SAMPLE)
        return [url for url in images if url in gone]


def _is_a_download(response: Response) -> bool:
    return response.header("Content-Disposition").lower().startswith("attachment")

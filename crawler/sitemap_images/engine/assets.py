"""Files other than pages: each asked for once a run, conditionally, and kept in the state as a digest."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import lru_cache, partial

from msgspec.structs import replace

from sitemap_images import records, urls
from sitemap_images.engine import answers, last_good
from sitemap_images.engine.context import Context
from sitemap_images.engine.tasks import shared
from sitemap_images.model.facts import Outline
from sitemap_images.model.pages import Asset
from sitemap_images.read import assets
from sitemap_images.read.css import styles
from sitemap_images.read.document import Unreadable
from sitemap_images.read.js.renditions import Named
from sitemap_images.read.page import VERSION
from sitemap_images.web import fetching
from sitemap_images.web.messages import Blocked, FetchError, Request, Response

Digest = Callable[[Response], Awaitable[bytes]]


class AssetCache:
    def __init__(self, context: Context) -> None:
        self.web, self.state, self.summary, self.last_good = (
            context.web,
            context.state,
            context.summary,
            context.last_good,
        )

    async def digested(
        self,
        kind: str,
        request: Request,
        digest: Digest,
        *,
        max_age: float = 0,
        is_real: Callable[[Response], bool] = answers.is_file,
    ) -> bytes:
        """What `digest` makes of a URL's response, which may be a 404. No request is made for `max_age` seconds.

        For a response that is neither real nor a removal, the last digest stands in for a while. With none, a failing
        server raises FetchError.
        """
        key = f"{kind} {VERSION} anonymous" if request.anonymous else f"{kind} {VERSION}"
        stored = self.state.asset(key, request.url)
        if stored and not stored.failing_since and self._is_fresh(stored, max_age):
            return stored.record
        standing_in = stored if stored and stored.is_real and last_good.stands_in(stored) else None
        try:
            response = await fetching.fetch_if_changed(self.web.follow, request, None if self.state.fresh else stored)
            if response and (response.failing or (standing_in and self._is_doubtful(response, is_real))):
                raise FetchError(f"{response.problem} without the file" if response.ok else response.problem)
        except FetchError as error:
            if not standing_in or isinstance(error, Blocked):
                raise
            self.summary.warn(f"{request.url} failed, and its last answer is used: {error}.")
            self.state.save_asset(key, request.url, replace(standing_in, failing_since=last_good.failing_since(stored)))
            return standing_in.record
        if response and is_real(response):
            stored = Asset(await digest(response), *fetching.validators(response))
            if max_age and response.forbids_storing:
                stored = Asset(stored.record, is_real=False)
        elif response:
            stored = Asset(await digest(response), is_real=False)
        assert stored
        self.state.save_asset(key, request.url, replace(stored, fetched=time.time(), failing_since=0))
        return stored.record

    def _is_fresh(self, stored: Asset, max_age: float) -> bool:
        is_young = stored.is_real and not self.state.fresh and 0 <= time.time() - stored.fetched < max_age
        return is_young or self.state.is_recent(stored.fetched)

    def _is_doubtful(self, response: Response, is_real: Callable[[Response], bool]) -> bool:
        return not (self.last_good.believes_all or response.is_gone or is_real(response))


MAX_IMPORTS = 200  # of one stylesheet, through all levels
_MAX_EARLY = 200  # scripts: with more, they are mostly of one page each

Styles = tuple[dict[str, bytes], int]  # each sheet, empty if it says nothing of images, and a fingerprint of all


class Assets:
    def __init__(self, context: Context) -> None:
        self.cache, self.readers, self.state = AssetCache(context), context.readers, context.state
        self.site, self.summary, self.anonymous = context.site, context.summary, context.job.lists_public_only
        self._early, self._reads_scripts = context.early, not context.job.within
        self._early_scripts: set[str] = set()
        self._sheet = shared(self._read_sheet, 1_024)
        self._styles = shared(self._read_styles, 1_024)
        self._stored = lru_cache(maxsize=256)(self._load)
        self._digesting: dict[tuple[str, str], asyncio.Task[None]] = {}

    def styles_of(self, outline: Outline) -> Awaitable[Styles]:
        return self._styles(tuple(url for url in outline.stylesheets if self.site.trusts(url, outline.image_host)))

    def scripts_of(self, outline: Outline) -> list[str]:
        """Those that are read for pictures."""
        return [url for url in outline.scripts if self._reads_scripts and self.site.trusts(url, outline.image_host)]

    def fetch_scripts_early(self, outline: Outline) -> None:
        for url in self.scripts_of(outline):
            if len(self._early_scripts) < _MAX_EARLY and url not in self._early_scripts:
                self._early_scripts.add(url)
                self._early.begin(("script", url), partial(self._text, "script", url, assets.script))

    async def script(self, url: str) -> list[Named]:
        record = await self._early.take(("script", url), partial(self._text, "script", url, assets.script))
        return assets.script_pictures(record) if record else []

    async def _text(self, kind: str, url: str, function: Callable[[str, str, bytes], bytes]) -> bytes:
        """What `function` makes of a file. That is kept by content, as one file may have a new ?ver= on each page."""
        contents = f"{kind} {VERSION} by content"

        async def save(name: str, response: Response) -> None:
            if not self.state.asset(contents, name):
                record = await self.readers.run(function, response.url, response.header("Content-Type"), response.body)
                self.state.save_asset(contents, name, Asset(record, fetched=time.time()))

        async def digest(response: Response) -> bytes:
            if not response.ok:
                return b""
            way = f"{response.url.partition('?')[0]} {response.header('Content-Type')}"
            name = f"{records.fingerprint(way):x}-{records.fingerprint(response.body):x}"
            if (contents, name) not in self._digesting:
                self._digesting[contents, name] = asyncio.ensure_future(save(name, response))
            await self._digesting[contents, name]
            return name.encode()

        try:
            name = await self.cache.digested(f"{kind} name", Request(url, anonymous=self.anonymous), digest)
            return self._stored(contents, name.decode()) if name else b""
        except Blocked:
            return b""
        except (FetchError, Unreadable) as error:
            self.summary.warn(f"The {kind} {url} could not be read, so its pictures are missing: {error}.")
            return b""

    def _load(self, contents: str, name: str) -> bytes:
        """It is saved again, so that it outlives every URL that names it."""
        if not (stored := self.state.asset(contents, name)):
            return b""
        self.state.save_asset(contents, name, Asset(stored.record, fetched=time.time()))
        return stored.record

    async def _read_sheet(self, url: str) -> bytes:
        return await self._text("stylesheet", url, assets.stylesheet)

    async def _with_imports(self, url: str) -> bytes:
        found = [url]
        sheets = []
        for each in found:
            if not (sheet := await self._sheet(each)):
                continue
            sheets.append(sheet)
            imports = map(self.site.crawled, styles.unpack(sheet).imports)
            found += [one for one in imports if one not in found and self._may_import(one, url)]
            del found[MAX_IMPORTS:]
        return styles.merge(tuple(sheets))

    def _may_import(self, url: str, importer: str) -> bool:
        return self.site.names(url) or urls.origin(url) == urls.origin(importer)

    async def _read_styles(self, linked: tuple[str, ...]) -> Styles:
        packed = await asyncio.gather(*map(self._with_imports, linked))
        return dict(zip(linked, packed, strict=True)), records.fingerprint(b"".join(packed))

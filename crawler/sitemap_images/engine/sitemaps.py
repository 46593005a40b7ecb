"""Fetches a site's sitemaps and feeds. Only a 404 or a 410 removes one: else its last good copy stands in."""

import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from msgspec.structs import replace

from sitemap_images import urls
from sitemap_images.engine import last_good
from sitemap_images.engine.context import Context, Run, Web
from sitemap_images.engine.frontier.queue import Frontier
from sitemap_images.engine.tasks import Early
from sitemap_images.model.errors import Failed
from sitemap_images.model.pages import Asset
from sitemap_images.records import zstd
from sitemap_images.rules import actions
from sitemap_images.sitemap.parse import BadSitemap, Document, entries, pages
from sitemap_images.sitemap.unpack import MAX_UNPACKED_BYTES
from sitemap_images.sitemap.walk import SitemapFile
from sitemap_images.sitemap.write import is_ours
from sitemap_images.web.messages import Blocked, FetchError, Request

_KIND = "sitemap"


class Absent(Failed):
    """The site says that a sitemap is gone, or robots.txt closes it."""


class Denied(Failed):
    """The site answered with an error that does not pass by itself, such as 403."""


async def fetch_sitemap(web: Web, url: str, early: Early | None = None) -> bytes:
    """For `sitemap.walk`."""
    request = Request(url, limit=MAX_UNPACKED_BYTES)
    try:
        first = await early.take((_KIND, url), partial(web.fetch, request)) if early else None
        response = await web.follow(request, first)
    except FetchError as error:
        raise (Absent if isinstance(error, Blocked) else Failed)(f"It could not be had: {error}.") from None
    if response.ok:
        return response.body
    problem = f"It answered {response.problem}."
    if response.status in (404, 410):
        raise Absent(problem)
    raise Denied(problem) if 400 <= response.status < 500 and response.status != 429 else Failed(problem)


def fetch_early(run: Run, origin: str) -> None:
    """Ask for the site's first sitemap beside its start page. A redirect waits until the site is known."""
    named = run.web.robots.rules[origin].sitemaps
    url = urls.resolve(origin + "/", named[0] if named else "/sitemap.xml")
    if (
        url
        and urls.origin(url) == origin
        and not actions.may_act(url)
        and not is_ours(url.rpartition("/")[2], run.job.name)
    ):
        run.early.begin((_KIND, url), partial(run.web.fetch, Request(url, limit=MAX_UNPACKED_BYTES)))


class Sitemaps:
    def __init__(self, run: Run) -> None:
        self._web, self._state, self._summary, self._last_good = run.web, run.state, run.summary, run.last_good
        self._early = run.early

    async def load(self, url: str) -> bytes:
        """The file, or its last good copy. With no copy, a bad answer is raised or returned as it is."""
        stored = self._state.asset(_KIND, url)
        copy = zstd.decompress(stored.record) if stored and stored.record else b""
        try:
            data = await fetch_sitemap(self._web, url, self._early)
        except Absent:
            if copy:
                self._keep(url, b"")
            raise
        except Failed as error:
            if self._stands_in(url, stored, str(error)):
                return copy
            raise
        if problem := "" if data and data == copy else _problem(data):
            return copy if self._stands_in(url, stored, problem) else data
        self._keep(url, data)
        return data

    def _keep(self, url: str, data: bytes) -> None:
        self._state.save_asset(_KIND, url, Asset(zstd.compress(data, 1) if data else b"", fetched=time.time()))

    def _stands_in(self, url: str, stored: Asset | None, problem: str) -> bool:
        if not stored or not stored.record or not self._last_good.doubts(stored):
            return False
        since = last_good.failing_since(stored)
        self._state.save_asset(_KIND, url, replace(stored, fetched=time.time(), failing_since=since))
        self._summary.warn(f"The sitemap {url} was not read, so its last good copy is used. {problem}")
        return True


def _problem(data: bytes) -> str:
    """Why a file is no real answer; empty if it is one."""
    try:
        listed = list(entries(data)) if Document(data).is_index else list(pages(data))
    except BadSitemap as error:
        return str(error)
    return "" if listed else "It lists nothing."


async def follow_feeds(context: Context, frontier: Frontier) -> bool:
    """Read the feeds that the frontier has come across, and say whether they lead to new pages."""
    if not (feeds := frontier.take_feeds()):
        return False
    sitemaps, links = Sitemaps(context), list[str]()
    for feed in feeds:
        with suppress(Failed):  # a page may well name a feed that never worked
            for loc, _ in pages(await sitemaps.load(feed)):
                if url := context.site.page_named(loc, feed):
                    links.append(url)
    return frontier.add_links(list(dict.fromkeys(links)))


async def refuse_to_hide(web: Web, inputs: Iterable[SitemapFile], out: Path, names: list[str]) -> None:
    """Raises Failed if `out` is served at a folder in which an input has the name of a written file."""
    namesakes: dict[str, str] = {}  # one such input for each folder
    changed: dict[str, tuple[str, Path]] = {}  # and the last one whose copy differs from it
    for file in inputs:
        if urls.is_http(file.location):
            folder = urls.folder(file.location)
            if (name := unquote(file.location.partition("?")[0].removeprefix(folder))) in names:
                namesakes.setdefault(folder, file.location)
                if (out / name).read_bytes() != file.data:
                    changed[folder] = file.location, out / name
    for folder, url in namesakes.items():
        # A server may take only the sitemaps' own names from the folder.
        if await _is_served_at(web, folder, out) or (folder in changed and await _serves(web, *changed[folder])):
            raise Failed(
                f"--out {out} is served at {folder}, where our copy would hide the site's own {url} for good.\n"
                f"Write into another folder, as with --out {out / 'maps'} --sitemap-url {folder}maps/, "
                "and name that sitemap in robots.txt."
            )


async def _is_served_at(web: Web, folder: str, out: Path) -> bool:
    """A file is put there for a moment, as our copy may equal its input, or the server may redirect that name."""
    marker = out / f"sitemap-images-{secrets.token_hex(8)}.xml"
    try:
        marker.write_text(f"<!-- {secrets.token_hex(8)} -->")
        marker.chmod(0o644)
        return await _serves(web, folder + marker.name, marker)
    finally:
        marker.unlink(missing_ok=True)


async def _serves(web: Web, url: str, file: Path) -> bool:
    try:
        response = await web.follow(Request(url, {"Cache-Control": "no-cache"}))
    except FetchError:
        return False
    return response.ok and file.read_bytes() in response.body

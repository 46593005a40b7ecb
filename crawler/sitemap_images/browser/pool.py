"""Shares a process's browser and its tabs among runs, keeps them apart, and clears up after each."""

import asyncio
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from playwright.async_api import Browser, CDPSession, Error, Page

from sitemap_images.browser.chromium import CLOSE_SECONDS, Chromium
from sitemap_images.browser.measuring import Snapshot
from sitemap_images.browser.rendering import Rendered, RenderTask
from sitemap_images.browser.traffic import Network, Traffic
from sitemap_images.browser.visit import Crashed, Visit
from sitemap_images.model.limits import ICON_PIXELS
from sitemap_images.read.html.controls import MAX_LABEL

WIDTH = 1280
HEIGHT = 800  # of the first screen, for an audit
_TALL = 1600  # otherwise, which saves scrolling

# These share one scope, and visit.py calls the functions that are named here.
_SCRIPTS = ("watch.js", "write.js", "scroll.js", "press.js", "measure.js")
_FUNCTIONS = (
    "look, arrive, leave, html, scroll, nextHashRoute, "
    "invalid, controls, press, hasStrayed, goBack, noteFirstScreen, boxes"
)


class Tab:
    """Has a browser context to itself and is wiped after each page, so no page sees what another left."""

    def __init__(self, page: Page, session: CDPSession) -> None:
        self.page, self.session = page, session
        self.shown = 0
        self._crashed = False
        page.on("crash", lambda _: setattr(self, "_crashed", True))

    @classmethod
    async def open(cls, browser: Browser, task: RenderTask) -> Self:
        context = await browser.new_context(
            no_viewport=True,
            user_agent=task.config.user_agent,
            service_workers="block",
            accept_downloads=False,
        )
        await context.add_init_script(_script())
        page = await context.new_page()
        tab = cls(page, await context.new_cdp_session(page))
        height = HEIGHT if task.measure else _TALL
        screen = {"width": WIDTH, "height": height, "screenWidth": WIDTH, "screenHeight": height}
        # The page is laid out for this screen, and painted only as far as the real, tiny window reaches.
        screen |= {"deviceScaleFactor": 1, "mobile": False, "dontSetVisibleSize": True}
        await asyncio.gather(
            tab._hide_toolbar(),
            tab.session.send("Emulation.setDeviceMetricsOverride", screen),
            tab.session.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0}),
            tab.session.send("Fetch.enable"),
        )
        return tab

    def is_alive(self) -> bool:
        return not self._crashed and not self.page.is_closed()

    async def show(self, traffic: Traffic) -> Snapshot:
        """Raises Unreadable, after which the tab is only good for closing."""
        self.shown += 1
        visit = Visit(self.session, self.is_alive, traffic)
        html = await visit.html()
        await asyncio.gather(
            visit.send("Storage.clearDataForOrigin", origin=traffic.site.origin, storageTypes="indexeddb"),
            visit.send("Network.clearBrowserCookies"),
        )
        return Snapshot(html, visit.measured, traffic.network.real_images)

    async def _hide_toolbar(self) -> None:
        """Even a headless Chromium draws it, and animates it for every page."""
        with suppress(Error):  # not every build has windows
            window = await self.session.send("Browser.getWindowForTarget")
            bounds = {"windowId": window["windowId"], "bounds": {"windowState": "fullscreen"}}
            await self.session.send("Browser.setWindowBounds", bounds)

    async def close(self) -> None:
        with suppress(Exception):  # the browser may be gone
            await asyncio.wait_for(self.page.context.close(), CLOSE_SECONDS)


@cache
def _script() -> str:
    """Returns what runs in every frame before the page's own scripts."""
    guards, *scripts = (files(__package__).joinpath(name).read_text("utf-8") for name in ("guards.js", *_SCRIPTS))
    return f"""(() => {{
        "use strict";
        {guards}
        if (window !== top || !location.protocol.startsWith("http")) return;
        const ICON_PIXELS = {ICON_PIXELS}, MAX_LABEL = {MAX_LABEL};
        {"".join(scripts)}
        Object.defineProperty(window, "__sitemapImages", {{ value: {{ {_FUNCTIONS} }} }});
    }})()"""


IDLE_SECONDS = 20  # nobody tells a worker of a cluster that a run is over
PAGES_PER_TAB = 200  # what pages leak is freed only with their process
_OPEN_SECONDS = 60
_ATTEMPTS = 3


class _Run:
    """The tabs and the cache that the pages of one crawl share."""

    def __init__(self, chromium: Chromium, network: Network) -> None:
        self.chromium, self.network = chromium, network
        self.rendering: set[asyncio.Task[Any]] = set()
        self.expiry: asyncio.Task[None] | None = None
        self._free: list[Tab] = []

    async def render(self, task: RenderTask, result: Rendered) -> Snapshot:
        # A crash takes the other tabs' pages with it, and nothing tells which one caused it.
        for _ in range(_ATTEMPTS - 1):
            with suppress(Crashed):
                return await self._attempt(task, result)
        return await self._attempt(task, result)

    async def close(self) -> None:
        for rendering in self.rendering:
            rendering.cancel()
        await asyncio.gather(*self.rendering, return_exceptions=True)
        await self.network.aclose()

    async def close_tabs(self) -> None:
        await asyncio.gather(*(tab.close() for tab in self._free))

    async def _attempt(self, task: RenderTask, result: Rendered) -> Snapshot:
        tab = await self._tab(task)
        try:
            snapshot = await tab.show(Traffic(task, self.network, result))
        except BaseException:
            await tab.close()
            raise
        if tab.shown < PAGES_PER_TAB:
            self._free.append(tab)
        else:
            await tab.close()
        return snapshot

    async def _tab(self, task: RenderTask) -> Tab:
        while self._free:
            tab = self._free.pop()
            if tab.is_alive():
                return tab
            await tab.close()
        browser = await self.chromium.running()
        try:
            return await asyncio.wait_for(Tab.open(browser, task), _OPEN_SECONDS)
        except Exception:  # Playwright raises a bare one when its driver dies
            self.chromium.give_up(browser)
            raise Crashed from None


class BrowserPool:
    def __init__(self) -> None:
        self._runs: dict[str, _Run] = {}
        self._chromiums: dict[Path | None, Chromium] = {}

    async def render(self, task: RenderTask, result: Rendered) -> Snapshot:
        """Fills in `result` on the way. Raises NoBrowser and Unreadable."""
        if task.run not in self._runs:
            chromium = self._chromiums.setdefault(task.chromium, Chromium(task.chromium))
            self._runs[task.run] = _Run(chromium, Network(task))
        run = self._runs[task.run]
        if run.expiry:
            run.expiry.cancel()
        rendering = asyncio.create_task(run.render(task, result))
        run.rendering.add(rendering)
        try:
            return await rendering
        finally:
            run.rendering.discard(rendering)
            result.requests, result.downloaded_bytes = run.network.take_counts()
            if not run.rendering and task.run in self._runs:
                run.expiry = asyncio.create_task(self._expire(task.run))

    async def finish(self, name: str) -> None:
        run = self._runs.pop(name, None)
        if not run:
            return
        if run.expiry and run.expiry is not asyncio.current_task():
            run.expiry.cancel()
        await run.close()
        if any(other.chromium is run.chromium for other in self._runs.values()):
            await run.close_tabs()
        else:
            await run.chromium.close()

    async def _expire(self, name: str) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        await self.finish(name)

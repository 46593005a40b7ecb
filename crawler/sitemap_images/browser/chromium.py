"""Finds Chromium, starts it with no way out to the network, and starts it again after a crash."""

import asyncio
import os
import shutil
from contextlib import suppress
from pathlib import Path

from playwright.async_api import Browser, Error, Playwright, async_playwright

from sitemap_images.browser.rendering import NoBrowser

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_GET_ONE = "run `playwright install chromium`, install your system's chromium package, or name one with --chromium."
CLOSE_SECONDS = 5

_FEATURES_OFF = (
    # Each costs a process or a frame for every tab or page, and together nearly half of the speed.
    "RenderDocument",
    "SpareRendererForSitePerProcess",
    "PreloadTopChromeWebUI",
    "InitialWebUI",
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "WebUIReloadButton",
    # Our list replaces Playwright's, so these of its own are named again.
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "MediaRouter",
    "OptimizationHints",
    "PaintHolding",
)
_FLAGS = (
    # No name or address resolves, so what the interception misses goes nowhere.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # its name in the headless shell
    "--no-pings",
    "--block-new-web-contents",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-first-run",
    "--disable-gpu",
    # Each tab pretends to a larger screen than these.
    "--window-size=100,100",
    "--screen-info={200x200}",
    "--enable-features=NetworkServiceInProcess2",  # it has no network to talk to, and each request passes through it
    "--disable-site-isolation-trials",  # a tab only ever holds one site, and can keep its process
    f"--disable-features={','.join(_FEATURES_OFF)}",
)


def on_path() -> str | None:
    """Returns the first of the usual browsers that is installed."""
    for name in NAMES:
        if path := shutil.which(name):
            return path
    return None


class Chromium:
    """Playwright's driver ends the browser when its pipe to us closes, so neither outlives us, however we end."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._driver: Playwright | None = None
        self._browser: Browser | None = None
        self._changing = asyncio.Lock()

    async def running(self) -> Browser:
        """Returns the browser, and starts it if need be. Raises NoBrowser."""
        # A start that is cut short would leave a process that nobody knows of.
        return await asyncio.shield(self._running())

    def give_up(self, browser: Browser) -> None:
        """Has the next call start a new browser. A frozen one, or one with a dead driver, passes for connected."""
        if browser is self._browser:
            self._browser = None

    async def close(self) -> None:
        async with self._changing:
            await self._stop()

    async def _running(self) -> Browser:
        async with self._changing:
            if not (self._browser and self._browser.is_connected()):
                await self._stop()
                self._driver = await async_playwright().start()
                self._browser = await self._launch(self._driver)
            return self._browser

    async def _launch(self, driver: Playwright) -> Browser:
        path = self.path or on_path()
        # Chromium has no sandbox for root, nor where user namespaces are off, as in most containers.
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        attempts = [False] if is_root else [True, False]
        for sandbox in attempts:
            try:
                return await driver.chromium.launch(
                    executable_path=path,
                    args=_FLAGS,
                    ignore_default_args=["--disable-popup-blocking"],
                    chromium_sandbox=sandbox,
                    handle_sigint=False,
                )
            except Error as error:
                problem = error.message
        if "executable doesn't exist" in problem.lower():
            raise NoBrowser(f"{path or 'Chromium'} was not found: {_GET_ONE}")
        raise NoBrowser(f"{path or 'Chromium'} does not start: {_GET_ONE}")

    async def _stop(self) -> None:
        driver, self._driver, self._browser = self._driver, None, None
        if driver:
            with suppress(Exception):  # it may be dead already
                await asyncio.wait_for(driver.stop(), CLOSE_SECONDS)

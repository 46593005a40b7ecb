"""One page's time in a tab: it is scrolled, and its controls are pressed, until nothing more appears."""

import asyncio
import json
from collections.abc import Callable
from html import escape
from typing import Any

from msgspec import convert
from playwright.async_api import CDPSession

from sitemap_images.browser.interceptor import Event, Interceptor
from sitemap_images.browser.measuring import Measured
from sitemap_images.browser.pressing import Presses
from sitemap_images.browser.traffic import Traffic
from sitemap_images.model.errors import UsageError
from sitemap_images.read.document import Unreadable
from sitemap_images.read.html.controls import Control, Kind, kind_of

MAX_SCROLLS = 200
MAX_HASH_ROUTES = 20
MAX_SECONDS = 30  # of a page's own time, after which what it shows is taken
# Seconds for which a restless page is watched: after something new, a scroll to an end, any other, and a press.
PATIENCE, _AT_AN_END, _ON_THE_WAY, _AFTER_A_PRESS = 2.0, 1.0, 0.15, 0.5
_BLANK_SECONDS = 0.5  # a page without pictures may be waiting for what we cannot see, such as a worker
_WATCH_SECONDS = 0.25
_RESTLESS_SECONDS = 0.05  # between two looks at a page that changes in every frame


class Crashed(Unreadable):
    def __init__(self, message: str = "the browser crashed on it") -> None:
        super().__init__(message)


class Visit:
    def __init__(self, session: CDPSession, is_alive: Callable[[], bool], traffic: Traffic) -> None:
        self.session, self.is_alive, self.traffic = session, is_alive, traffic
        self.task, self.result = traffic.task, traffic.result
        self.measured: list[Measured] = []
        self._requests = Interceptor(session, traffic)
        self._seen = 0  # pictures and links
        self._elements = 0  # the most that the page has had
        self._news = self._scrolls = 0
        self._is_restless = False  # it has outlasted all our patience once

    async def html(self) -> str:
        """Returns all that the page has shown, and stops it. Raises Unreadable."""
        with self._requests.listening():
            html = await self._explore()
            if not await self._call("leave"):
                await self.send("Page.navigate", url="about:blank")
        return html

    async def send(self, method: str, **parameters: object) -> Event:
        """Returns the reply to a DevTools command. Raises Unreadable, as a hung or crashed tab never replies."""
        seconds = self.task.config.timeout
        deadline = self.traffic.clock() + seconds
        reply = asyncio.ensure_future(self.session.send(method, parameters))
        try:
            while not reply.done() and self.is_alive():
                if self.traffic.clock() > deadline:
                    raise Unreadable(f"it hung the browser for {seconds:g} s (--timeout)")
                await asyncio.wait([reply], timeout=_WATCH_SECONDS)
            if not reply.done() or reply.exception():
                raise Crashed
            return reply.result()
        finally:
            reply.cancel()

    async def _explore(self) -> str:
        destinations = self._requests.destinations
        await self.send("Page.navigate", url=self.task.reading.url)
        await self._settle(PATIENCE)
        # Only now: a list that changes the address as it is scrolled does not redirect.
        target = destinations[0] if destinations else await self._call("arrive")
        if target:
            return f'<meta http-equiv="refresh" content="0; url={escape(target)}">'
        if self.task.measure:
            await self._call("noteFirstScreen")
        await self._scroll()
        if self.task.measure:
            self.measured = convert(await self._call("boxes"), list[Measured])
        html = await self._pressed()
        for _ in range(MAX_HASH_ROUTES):
            has_routes = "#/" in html or "#!" in html
            if not has_routes or self._out_of_time() or not await self._call("nextHashRoute"):
                break
            await self._settle(PATIENCE)
            await self._scroll()
            html += await self._pressed()
        if self._out_of_time():
            self.result.unanswered[self.task.reading.url] = f"the browser was not done with it after {MAX_SECONDS} s"
        self.result.cut_short |= self._scrolls >= MAX_SCROLLS or self._out_of_time()
        return html + "".join(f'<a href="{escape(url)}"></a>' for url in destinations)

    async def _scroll(self) -> None:
        while self._scrolls < MAX_SCROLLS and not self._out_of_time():
            reached = await self._call("scroll")
            if not reached:
                return
            self._scrolls += 1
            await self._settle(_AT_AN_END if reached == "end" else _ON_THE_WAY)

    async def _pressed(self) -> str:
        """Presses what only reveals, and returns the page with all that it has shown."""
        presses, untouched = Presses(), ""
        while control := presses.choose(await self._controls()):
            untouched = untouched or await self._call("html")
            if not await self._press(control, presses):
                return untouched + str(await self._call("html", True))
        self.result.cut_short |= presses.at_a_limit
        return str(await self._call("html"))

    async def _controls(self) -> list[Control]:
        if self._out_of_time():
            return []
        selectors = self.task.reading.click
        if selectors and (invalid := await self._call("invalid", selectors)):
            raise UsageError(f"--click {invalid} is not a CSS selector that the browser knows.")
        return convert(await self._call("controls", selectors), list[Control])

    async def _press(self, control: Control, presses: Presses) -> bool:
        """Returns False if the press has led to another page, with no way back."""
        kind, seen, elements = kind_of(control), self._seen, self._elements
        if control.selector is not None:
            self.result.clicked.add(self.task.reading.click[control.selector])
        self.traffic.note_press(named=kind is Kind.NAMED)
        timer = await self._call("press", control.key, kind is Kind.NEXT) / 1000
        # A page that never rests would use up all our patience on every press.
        await self._settle(min(PATIENCE, _AFTER_A_PRESS + timer) if self._is_restless else PATIENCE)
        if not await self._call("hasStrayed"):
            await self._scroll()
            # A list may have a stretch without pictures.
            has_grown = kind is Kind.MORE and self._elements > elements
            presses.note(control, fruitful=self._seen > seen or has_grown)
            return True
        presses.strayed(control)
        await self._call("goBack")
        await self._settle(PATIENCE)
        return not await self._call("hasStrayed")

    async def _settle(self, patience: float) -> None:
        """Waits until the network, the DOM and the timers are quiet, or nothing new has come of them for a while."""
        traffic, requests = self.traffic, self._requests
        until = traffic.clock() + patience
        while not self._out_of_time():
            await requests.lull(_WATCH_SECONDS)
            requests.stirred = False
            busy, pictures, links, self._elements = await self._call("look", round((until - traffic.clock()) * 1000))
            if traffic.problem:
                raise traffic.problem
            self._seen = pictures + links
            news = self._seen + len(traffic.addresses)
            if news > self._news:
                self._news, until = news, traffic.clock() + PATIENCE
                traffic.polls.clear()
            elif requests.loading or (not pictures and traffic.clock() < _BLANK_SECONDS):
                continue
            elif not (busy or requests.stirred):
                return
            elif traffic.clock() > until:
                self._is_restless |= patience >= PATIENCE
                return
            elif self._is_restless:
                await asyncio.sleep(_RESTLESS_SECONDS)

    def _out_of_time(self) -> bool:
        return self.traffic.clock() > MAX_SECONDS

    async def _call(self, function: str, *arguments: object) -> Any:
        """Calls one of the functions that tab.py has put into the page."""
        expression = f"__sitemapImages.{function}({', '.join(map(json.dumps, arguments))})"
        reply = await self.send("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        if "exceptionDetails" in reply:
            raise Unreadable("its scripts keep the browser from reading it")
        return reply["result"].get("value")

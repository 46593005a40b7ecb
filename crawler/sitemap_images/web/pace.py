"""How many requests one host gets at a time, and how often."""

import asyncio
import math
import time
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from copy import copy

from sitemap_images import dates
from sitemap_images.web.messages import PermanentError, Refused

MAX_PAUSE = 300  # seconds; a longer Retry-After is not waited for
MAX_PAUSES_IN_A_ROW = 8  # that a host asks for with no answer between, after which it is not asked again in this run
MAX_PAUSES_A_URL = 2
# Refusals in a row with a longer Retry-After that close the host. A 503 may be about one section; a 429 is about us.
MAX_LONG_REFUSALS = {429: 3, 503: 25}
MAX_OWN_PAUSE = 64  # of the doubling pauses that we make when a server names none

_FIRST_LIMIT = 2
_CUT = 0.8
# The rate grows by this share with each answer; near the rate of the last refusal, by at most these.
_GROWTH = 0.03
_NEAR = 0.3
_CAREFUL_AN_ANSWER, _CAREFUL_A_SECOND = 0.005, 0.04
_LEAST_RATE = {429: 1.0, 503: 5.0}
_SLOWER_BY = 3, 0.25  # times, and seconds
_RECENT = 32  # answers


class _Latency:
    """Tells when a series of latencies has grown."""

    def __init__(self) -> None:
        self._mean = self._usual = math.inf

    @property
    def most(self) -> float:
        return max(self._usual * _SLOWER_BY[0], self._usual + _SLOWER_BY[1])

    def has_grown(self, latency: float, *, is_unloaded: bool) -> bool:
        """Takes in the next. What is slow even when it is asked for alone becomes the usual."""
        self._mean = latency if self._mean == math.inf else self._mean + (latency - self._mean) / 5
        usual = min(self._usual, self._mean)
        self._usual = usual + (self._mean - usual) / 4 if is_unloaded else usual
        return self._mean > self.most


class Pace:
    """Starts low, rises while the server keeps up, and falls when it refuses or slows down."""

    def __init__(self, most: int, rate: float | None = None) -> None:
        self.most = most
        self.limit = float(min(most, _FIRST_LIMIT))
        self.rate = math.inf  # what the server has shown that it takes
        self.delay = 1 / rate if rate else 0.0  # what the user or robots.txt asks for
        self._active = self._browsers = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._timer: asyncio.TimerHandle | None = None
        self._started = self._paused_until = self._last_cut = -math.inf
        self._closed: PermanentError | None = None
        self._refusals_in_a_row = self._pauses_in_a_row = self._long_refusals = 0
        self._refused: Counter[str] = Counter()  # by URL
        self._not_before: dict[str, tuple[float, str]] = {}  # for URLs that are closed, with the cause
        self._refused_at = 0  # answers a second
        self._unavailable = 0.0  # the recent share of 503s
        self._answered: deque[float] = deque(maxlen=2_000)
        self._recent: deque[float] = deque(maxlen=_RECENT)
        self._quickest, self._slow = _Latency(), _Latency()

    async def enter(self) -> float:
        """Wait for a turn, and return when it began. `leave` ends it."""
        if self._closed:
            raise copy(self._closed)
        if self._waiting or not self._has_room() or self._wait() > 0:
            turn = asyncio.get_running_loop().create_future()
            self._waiting.append(turn)
            self._admit()
            try:
                await turn
            except asyncio.CancelledError:
                if not turn.cancelled():
                    self.leave()
                raise
        else:
            self._begin()
        return time.monotonic()

    @property
    def is_closed(self) -> bool:
        return bool(self._closed)

    def check(self, url: str) -> None:
        """Raises Refused while a URL's own Retry-After lasts."""
        until, problem = self._not_before.get(url, (0, ""))
        if problem and time.monotonic() < until:
            raise Refused(problem)

    def leave(self) -> None:
        self._active -= 1
        self._admit()

    @asynccontextmanager
    async def for_browser(self) -> AsyncIterator[float]:
        """A turn in which a browser makes its own requests, these many seconds apart."""
        await self.enter()
        gap = max(self.delay, 1 / self.rate)
        self._browsers += gap > 0  # nothing else starts meanwhile, or the gap would not hold
        try:
            yield gap
        finally:
            self._browsers -= gap > 0
            self._started = time.monotonic()
            self.leave()

    def close(self, error: PermanentError) -> None:
        """Fail all who wait for a turn, and all who ask for one."""
        self._closed = error
        self._admit()

    def learn(self, status: int, began: float, retry_after: str = "", url: str = "") -> None:
        """Take in a response's status, or 0 for a timeout. A URL's repeated refusal may be its own fault."""
        now = time.monotonic()
        self._unavailable += ((status == 503) - self._unavailable) / 20
        if status and status not in _LEAST_RATE:
            return self._rise(now, began)
        if status and url:
            self._refused[url] += 1
        if seconds := _seconds(retry_after):
            self._obey(now, seconds, status, url)
        if self._refused[url] > 1 or began < self._last_cut:
            return None
        self._cut(now, 0.5)
        # A stray 503 is a fault; many are nginx's way of saying 429.
        if status == 429 or (status == 503 and self._unavailable > 0.25):
            self._slow_down(now, status)
        return None

    def _rise(self, now: float, began: float) -> None:
        self._answered.append(now)
        self._refusals_in_a_row = self._pauses_in_a_row = self._long_refusals = 0
        if self.rate < math.inf:
            is_near = abs(self.rate - self._refused_at) < _NEAR * self._refused_at
            self.rate *= 1 + (min(_CAREFUL_AN_ANSWER, _CAREFUL_A_SECOND / self.rate) if is_near else _GROWTH)
        if not self._is_overloaded(now - began):
            step = 1 if self._last_cut == -math.inf else 1 / self.limit
            self.limit = min(self.most, self.limit + step)
        elif began > self._last_cut:
            self._cut(now, _CUT)

    def _is_overloaded(self, latency: float) -> bool:
        """A queue slows even the quickest answers; behind a cache, it makes the slow ones slower."""
        self._recent.append(latency)
        is_unloaded = self.limit < 2
        if self._quickest.has_grown(min(self._recent), is_unloaded=is_unloaded):
            return True
        return latency > self._quickest.most and self._slow.has_grown(latency, is_unloaded=is_unloaded)

    def _cut(self, now: float, factor: float) -> None:
        self._last_cut = now
        self.limit = max(1, self.limit * factor)

    def _slow_down(self, now: float, status: int) -> None:
        last_second = sum(moment > now - 1 for moment in self._answered)
        self.rate = max(_LEAST_RATE[status], _CUT * min(self.rate, last_second))
        # In the first second, a refusal shows the size of the server's burst, not its rate.
        self._refused_at = last_second if last_second < len(self._answered) else 0
        self._refusals_in_a_row += status == 429
        if self._refusals_in_a_row > 2:
            pause = 2.0 ** (self._refusals_in_a_row - 3)
            self._paused_until = max(self._paused_until, now + pause)
            if pause > MAX_OWN_PAUSE:
                self.close(Refused("HTTP 429, however slowly we ask"))

    def _obey(self, now: float, seconds: float, status: int, url: str) -> None:
        """A Retry-After pauses the host. One that is too long, or that one URL keeps sending, closes only that URL."""
        problem = f"HTTP {status} with Retry-After of {seconds:.0f} s"
        if seconds > MAX_PAUSE or self._refused[url] > MAX_PAUSES_A_URL:
            self._not_before[url] = now + seconds, problem
            self._long_refusals += seconds > MAX_PAUSE
        else:
            self._pauses_in_a_row += now >= self._paused_until
            self._paused_until = max(self._paused_until, now + seconds)
        if self._long_refusals >= MAX_LONG_REFUSALS[status] or self._pauses_in_a_row > MAX_PAUSES_IN_A_ROW:
            self.close(Refused(problem))

    def _has_room(self) -> bool:
        return self._active < int(self.limit) and not self._browsers

    def _wait(self) -> float:
        return max(self._started + max(self.delay, 1 / self.rate), self._paused_until) - time.monotonic()

    def _begin(self) -> None:
        self._active += 1
        self._started = time.monotonic()

    def _admit(self) -> None:
        while self._waiting and (self._closed or self._has_room()):
            if not self._closed and (wait := self._wait()) > 0:
                if not self._timer:
                    self._timer = asyncio.get_running_loop().call_later(max(wait, 0.001), self._wake)
                return
            if (turn := self._waiting.popleft()).done():
                continue
            if self._closed:
                turn.set_exception(copy(self._closed))
            else:
                self._begin()
                turn.set_result(None)

    def _wake(self) -> None:
        self._timer = None
        self._admit()


class Paces(dict[str, Pace]):
    """The pace of each origin."""

    def __init__(self, most: int, rate: float | None = None, *, on_disk: str = "") -> None:
        """`on_disk` is the origin of a site that is read from a folder."""
        self.most, self.rate, self.on_disk = most, rate, on_disk
        self._closed: PermanentError | None = None

    def __missing__(self, origin: str) -> Pace:
        pace = self[origin] = Pace(self.most, self.rate)
        if self._closed:
            pace.close(self._closed)
        return pace

    def close(self, error: PermanentError) -> None:
        self._closed = error
        for pace in self.values():
            pace.close(error)

    def obey(self, origin: str, crawl_delay: float) -> None:
        if origin != self.on_disk:
            self[origin].delay = max(self[origin].delay, crawl_delay)


def _seconds(retry_after: str) -> float:
    value = retry_after.strip()
    if not value:
        return 0
    return float(value) if value.isdecimal() else max(0, dates.timestamp(value) - time.time())

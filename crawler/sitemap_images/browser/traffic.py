"""Makes a page's requests for it, with the crawl's own client, rules and manners."""

import asyncio
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace
from multidict import CIMultiDict

from sitemap_images import urls
from sitemap_images.browser import measuring, pressing
from sitemap_images.browser.rendering import Overloaded, Rendered, RenderTask
from sitemap_images.read.document import Unreadable
from sitemap_images.rules import actions
from sitemap_images.web import fetching
from sitemap_images.web.client import Client
from sitemap_images.web.messages import Blocked, Fetch, FetchError, PermanentError, Request, Response
from sitemap_images.web.pace import Pace, Paces
from sitemap_images.web.robots import RobotsCache

MAX_CACHE_BYTES = 64 * 1024 * 1024
_AT_ONCE_ELSEWHERE = 4

# The client writes these itself.
_NOT_SENT = {"host", "connection", "content-length", "accept-encoding", "user-agent"}


class Network:
    def __init__(self, task: RenderTask) -> None:
        self.client = Client(task.config)
        self.credentials = task.credentials
        self.paces = Paces(_AT_ONCE_ELSEWHERE)
        self.robots = RobotsCache(self.fetch, self.paces)
        self.real_images: set[str] = set()  # that a tab has had at their real size
        self._cache: dict[str, Response] = {}
        self._fetching: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._cached_bytes = self._requests = self._downloaded_bytes = 0

    async def fetch(self, request: Request, pace: Pace | None = None) -> Response:
        """Makes one request, with its credentials, at this pace or else at its origin's. Raises FetchError."""
        if self.robots.site and not self.robots.site.admits(request.url):  # as where a robots.txt redirects
            raise Blocked("its host is not an --image-host")
        credentials = self.credentials.headers_for(request.url)
        ours = _NOT_SENT | {name.lower() for name in credentials}
        headers = {name: value for name, value in request.headers.items() if name.lower() not in ours}
        pace = pace or self.paces[urls.origin(request.url)]
        began = await pace.enter()
        try:
            self._requests += 1
            response = await self.client.fetch(replace(request, headers=headers | credentials))
            self._downloaded_bytes += response.transferred
            pace.learn(response.status, began, response.header("Retry-After"))
            return response
        finally:
            pace.leave()

    async def cached(self, request: Request, fetch: Fetch) -> Response:
        """Returns what `fetch` gave for this file earlier in the run, or gives now."""
        # Servers send CORS headers only to a request with an Origin.
        key = f"{request.url} {request.headers.get('Origin')}"
        async with self._fetching[key]:
            if key in self._cache:
                return self._cache[key]
            response = await fetch(request)
            if not response.failing and "no-store" not in response.header("Cache-Control"):
                # Lets a tab keep the compiled script from one page to the next.
                response.headers = CIMultiDict(response.headers)
                if response.ok:
                    response.headers["Cache-Control"] = "max-age=86400"
                self._keep(key, response)
            return response

    def take_counts(self) -> tuple[int, int]:
        """Returns the requests made and the bytes downloaded since the last call."""
        counts = self._requests, self._downloaded_bytes
        self._requests = self._downloaded_bytes = 0
        return counts

    async def aclose(self) -> None:
        self.robots.close()
        await self.client.aclose()

    def _keep(self, key: str, response: Response) -> None:
        self._cache[key] = response
        self._cached_bytes += len(response.body)
        while self._cached_bytes > MAX_CACHE_BYTES:
            self._cached_bytes -= len(self._cache.pop(next(iter(self._cache))).body)


MAX_REQUESTS = 500  # of one page
MAX_POLLS = 25  # to one address, with nothing new to show for them

_METHODS = ("GET", "HEAD", "OPTIONS", "POST")  # POST, as GraphQL and search services read by it
_TRY_LATER = (429, 502, 503, 504)
_REMOVED = (404, 410)
_CODE_FILES = (".js", ".mjs", ".css")
# The client has undone what these describe.
_NOT_RETURNED = {"connection", "content-length", "content-encoding", "transfer-encoding", "alt-svc", "link"}

_FONT_HOSTS = ("fonts.googleapis.com", "fonts.bunny.net", "use.typekit.net", "p.typekit.net", "use.fontawesome.com")
_TRACKER_HOST = re.compile(
    r"(?:^|\.)(?:(?:google-analytics|analytics\.google|googletagmanager|googlesyndication|googleadservices|hotjar"
    r"|mixpanel|amplitude|heapanalytics|fullstory|segment|posthog|cloudflareinsights|scorecardresearch|quantserve"
    r"|newrelic|criteo|taboola|outbrain|bat\.bing|analytics\.tiktok|ads-twitter|snap\.licdn|stats\.wp|pixel\.wp"
    r"|hs-analytics|usefathom|simpleanalyticscdn|statcounter|chartbeat|mouseflow|crazyegg|hm\.baidu)\.com"
    r"|(?:doubleclick|connect\.facebook|nr-data|omtrdc|demdex)\.net|(?:segment|plausible|sentry|hotjar)\.io"
    r"|clarity\.ms|mc\.yandex\.\w+|matomo\.cloud|umami\.is|monorail-edge\.shopifysvc\.com)$"
).search
_TRACKER_PATH = re.compile(
    r"/(?:(?:[gjr]/)?collect|beacon|(?:matomo|piwik)\.(?:php|js)|gtm\.js|gtag/js|api/event|cdn-cgi/rum)/?$"
    r"|/(?:_vercel/(?:speed-)?insights|cdn-cgi/zaraz|\.well-known/shopify/monorail|socket\.io|sockjs)/"
).search


class _Enough(PermanentError):
    """The page has failed, or asks too often."""


class Traffic:
    """The requests of one page."""

    def __init__(self, task: RenderTask, network: Network, result: Rendered) -> None:
        self.task, self.network, self.result, self.site = task, network, result, task.reading.site
        network.robots.adopt(self.site, task.robots)
        self.problem: Unreadable | None = None  # why the page cannot be whole
        self.addresses: set[str] = set()  # that have answered
        self.polls: Counter[str] = Counter()
        self._requests = self._waiting = 0
        self._pressed = self._named = False
        self._pace = Pace(1)
        self._pace.delay = task.delay
        self._since, self._own_seconds = time.monotonic(), 0.0

    def clock(self) -> float:
        """Returns the seconds that the page has had, apart from those spent waiting for a turn or a response."""
        if self._waiting:
            return self._own_seconds
        return self._own_seconds + time.monotonic() - self._since

    def note_press(self, *, named: bool) -> None:
        """From now on, any request may be the work of a press."""
        self._pressed, self._named = True, named

    async def respond(self, request: Request, *, static: bool) -> Response | None:
        """Returns None for a request that is refused or fails. A `static` file is fetched once a run."""
        crawled = replace(request, url=self.site.crawled(request.url))
        address = crawled.url.partition("?")[0]
        if request.method not in _METHODS or self._is_tracker(address) or urls.host(address) in _FONT_HOSTS:
            return None
        is_code = static and address.endswith(_CODE_FILES)
        if self._pressed and not is_code and not pressing.only_reads(crawled, named=self._named):
            self.result.withheld[address] = "it follows a press, and could change something"
            return None
        try:
            with self._wait():
                response = await (self.network.cached(crawled, self._fetch) if static else self._fetch(crawled))
        except _Enough:
            return None
        except FetchError as error:
            self._note_error(address, error)
            return None
        if response.status in _TRY_LATER or (response.challenged and self.site.own(address)):
            self.problem = self.problem or self._refusal(address, response)
            self._pace.close(_Enough())
            return None
        if response.status >= 400 and response.status not in _REMOVED:
            self.result.unanswered[address] = f"its request for {address} got {response.problem}"
        elif response.ok and (response.looks_like_html or not response.body):
            self.result.unanswered[address] = f"its request for {address} got a page or nothing"
        self.addresses.add(address)
        return replace(response, headers=self._returned(response, request, moved=crawled.url != request.url))

    async def image(self, request: Request, *, is_shown: bool) -> Response:
        """Returns a stand-in. When the page is being measured, it has the real image's size."""
        url = self.site.crawled(request.url)
        # Another host's pixel would count our request as a visit.
        is_picture = self.site.names(url) or (urls.is_image_file(url) and ".gif" not in url)
        if not (self.task.measure and is_shown and is_picture) or self._pressed:
            return measuring.stand_in()
        if actions.may_act(url) or self._is_tracker(url.partition("?")[0]):
            return measuring.stand_in()
        try:
            with self._wait():
                response = await self.network.cached(replace(request, url=url), self._blank_copy)
        except FetchError:
            return measuring.stand_in()
        self.network.real_images.add(url)
        return replace(response, headers=self._returned(response, request, moved=True))

    async def _blank_copy(self, request: Request) -> Response:
        response = await fetching.follow(self._permitted, request, self.site.crawled)
        if response.failing:
            raise FetchError(response.problem)
        return measuring.blank_copy(response)

    async def _fetch(self, request: Request) -> Response:
        address = request.url.partition("?")[0]
        self.polls[address] += 1
        if self.polls[address] > MAX_POLLS:
            raise _Enough
        return await self._permitted(request)

    async def _permitted(self, request: Request) -> Response:
        await self.network.robots.check(request.url)
        self._requests += 1
        self.result.cut_short |= self._requests > MAX_REQUESTS
        if self.problem or self._requests > MAX_REQUESTS:
            raise _Enough
        return await self.network.fetch(request, self._pace if self.site.own(request.url) else None)

    def _note_error(self, address: str, error: FetchError) -> None:
        message = f"its request for {address} failed: {error}"
        if isinstance(error, PermanentError):
            self.result.withheld[address] = str(error)
        elif self.site.own(address):  # a dead widget on another host is no reason to lose the page
            self.problem = self.problem or Unreadable(message)
        if not isinstance(error, Blocked):
            self.result.unanswered[address] = message

    @contextmanager
    def _wait(self) -> Iterator[None]:
        self._own_seconds = self.clock()
        self._waiting += 1
        try:
            yield
        finally:
            self._waiting -= 1
            self._since = time.monotonic()

    def _is_tracker(self, address: str) -> bool:
        is_named = self.site.names(address)
        return bool(_TRACKER_PATH(urls.path_and_query(address)) or (not is_named and _TRACKER_HOST(urls.host(address))))

    def _returned(self, response: Response, request: Request, *, moved: bool) -> CIMultiDict[str]:
        names = {name.lower() for name in response.headers} - _NOT_RETURNED
        if self.task.credentials.headers_for(response.url):
            names.discard("set-cookie")  # one that answers our credentials may be as good as they are
        headers = CIMultiDict((name, value) for name in names for value in response.all(name))
        if moved:  # once published, the page and this URL are of one origin
            headers["Access-Control-Allow-Origin"] = request.headers.get("Origin", "*")
            headers["Access-Control-Allow-Headers"] = request.headers.get("Access-Control-Request-Headers", "*")
            headers["Access-Control-Allow-Credentials"] = "true"
        return headers

    def _refusal(self, address: str, response: Response) -> Unreadable:
        message = f"its request for {address} got {response.problem}"
        if not self.site.own(address):
            return Unreadable(message)
        error = Overloaded(message)
        error.status, error.retry_after = response.status, response.header("Retry-After")
        return error

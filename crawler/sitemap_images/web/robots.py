"""robots.txt by https://www.rfc-editor.org/rfc/rfc9309 and as Google reads it, and whether a URL may be requested."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Callable
from string import ascii_letters, digits
from urllib.parse import quote, quote_from_bytes

from sitemap_images import urls
from sitemap_images.model.limits import DAY
from sitemap_images.site import Site
from sitemap_images.web import fetching
from sitemap_images.web.messages import Blocked, Fetch, FetchError, PermanentError, Refused, Request, Response
from sitemap_images.web.pace import MAX_PAUSE, Paces

MAX_BYTES = 500 * 1024

# The first of an agent's names that has a group decides.
US = ("sitemap-images", "*")
GOOGLEBOT = ("googlebot", "*")
GOOGLEBOT_IMAGE = ("googlebot-image", "googlebot", "*")

_LINE = re.compile(
    r"[ \t]*+(?:(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<disallow>dis{1,2}al{1,2}[oa]w|diasllow)"
    r"|(?P<sitemap>site-?map)|(?P<delay>crawl[- ]delay))"
    r"[^\s:#]*+(?:[\w \t]*+:(?!//)|[ \t])",  # Google takes any key that starts with a known one
    re.I,
)
_TOKEN = re.compile(r"\*(?!\S)|[a-z_-]*")
_PART_OF_A_BOM = re.compile(rb"\A\xef(?:\xbb\xbf?)?")
_ASCII = bytes(range(128))
_ORIGIN = re.compile(r"^(?:\w+:)?(?://[^/?#]*)?/?")
_RESPELLED = re.compile(r"""%[0-9a-fA-F]{2}|[ "$%'*<>[\\\]^`{|}]""")
_UNRESERVED = ascii_letters + digits + "-._~"


class _PathRule:
    """An Allow or Disallow line: pieces of a path between wildcards."""

    def __init__(self, pattern: str, *, allows: bool) -> None:
        self.allows, self.length = allows, len(pattern)
        self._pieces = [_spelled(piece) for piece in pattern.removesuffix("$").split("*")]
        self._is_anchored = pattern.endswith("$")
        self.longest_piece = max(self._pieces, key=len)

    def matches(self, path: str) -> bool:
        first, *others = self._pieces
        if not path.startswith(first):
            return False
        end = len(first)
        for piece in others:
            if (start := path.find(piece, end)) < 0:
                return False
            end = start + len(piece)
        return not self._is_anchored or end == len(path) or (bool(others) and path.endswith(others[-1]))


class Robots:
    """The rules of one origin. `error` says why they could not be had; then we fetch nothing there."""

    def __init__(self, body: bytes = b"", error: str = "") -> None:
        self.body, self.error = body[:MAX_BYTES], error
        self.sitemaps: list[str] = []
        self._rules: dict[str, list[list[_PathRule]]] = defaultdict(list)
        self._delays: dict[str, float] = {}
        self._ranked: dict[tuple[str, ...], list[_PathRule]] = {}
        self._parse(quote_from_bytes(_PART_OF_A_BOM.sub(b"", self.body), safe=_ASCII))

    def __reduce__(self) -> tuple[type["Robots"], tuple[bytes, str]]:
        return Robots, (self.body, self.error)

    def allows(self, url: str, agent: tuple[str, ...]) -> bool:
        """The longest rule that matches decides, and of two as long, the one that allows."""
        if agent not in self._ranked:
            rules = (rule for group in self._rules.get(self._group(agent), ()) for rule in group if rule.length)
            self._ranked[agent] = sorted(rules, key=lambda rule: (rule.length, rule.allows), reverse=True)
        if not self._ranked[agent]:
            return True
        path = _spelled("/" + _ORIGIN.sub("", url).partition("#")[0])
        for rule in self._ranked[agent]:
            if rule.longest_piece in path and rule.matches(path):
                return rule.allows or path == "/robots.txt"
        return True

    def lets_us_fetch(self, url: str) -> bool:
        return not self.error and self.allows(url, US)

    @property
    def delay(self) -> float:
        """The Crawl-delay for us, in seconds."""
        return self._delays.get(self._group(US), 0)

    def _group(self, agent: tuple[str, ...]) -> str:
        return next((name for name in agent if name in self._rules), "*")

    def _parse(self, text: str) -> None:
        rules: list[_PathRule] = []
        names: set[str] = set()
        undelayed: list[str] = []  # the names that the next Crawl-delay is for
        for line in re.split("[\r\n]", text):
            if not (found := _LINE.match(line)):
                continue
            kind, value = found.lastgroup, line[found.end() :].partition("#")[0].strip()
            if kind == "agent":
                if rules:
                    rules, names, undelayed = [], set(), []
                if (name := _TOKEN.findall(value.lower())[0]) not in names:
                    names.add(name)
                    self._rules[name].append(rules)
                undelayed.append(name)
            elif kind == "sitemap":
                self.sitemaps.append(value)
            elif kind == "delay":
                if re.fullmatch(r"\d{1,9}(\.\d+)?|\.\d+", value):
                    self._delays.update(dict.fromkeys(undelayed, float(value)))
                undelayed = []
            elif names:
                rules.append(_PathRule(value, allows=kind == "allow"))
                folder, _, file = value.rpartition("/")
                if kind == "allow" and file.startswith("index.htm"):  # Google takes it for the folder's page too
                    rules.append(_PathRule(folder + "/$", allows=True))


def _spelled(path: str) -> str:
    """One spelling for a path or a piece of a rule, by the RFC's section 2.2.2. `%3F` stays apart from `?`."""
    return _RESPELLED.sub(_respell, path)


def _respell(found: re.Match[str]) -> str:
    if len(found[0]) == 1:
        return quote(found[0])
    char = chr(int(found[0][1:], 16))
    return char if char in _UNRESERVED else found[0].upper()


def rules_in(origin: str, response: Response) -> Robots:
    """By RFC 9309. Raises FetchError if they cannot be had."""
    if response.failing:
        raise (Refused if response.refuses_us else FetchError)(response.problem)
    return Robots(response.body if response.ok else b"")


class RobotsCache:
    """Reads each origin's robots.txt once a day, and gives its Crawl-delay to the origin's pace."""

    def __init__(self, fetch: Fetch, paces: Paces, site_rules: Robots | None = None) -> None:
        """`site_rules` stand in for the site's own file."""
        self.site: Site | None = None  # once it is known
        self.interpret: Callable[[str, Response], Robots] = rules_in
        self.rules: dict[str, Robots] = {}  # by origin, as last read
        self._fetch, self._paces, self._site_rules = fetch, paces, site_rules
        self._reading: dict[str, tuple[float, asyncio.Task[Robots]]] = {}
        self._refusing: set[str] = set()

    async def check(self, url: str) -> None:
        """Raises PermanentError if we may not request a URL."""
        if self.site and not self.site.admits(url):
            raise Blocked("its host is not an --image-host")
        rules = await self.get(origin := urls.origin(url))
        if rules.error:
            kind = Refused if origin in self._refusing else PermanentError
            raise kind(f"its host's robots.txt could not be had ({rules.error})")
        if not rules.lets_us_fetch(self.site.ruled(url) if self.site else url):
            raise Blocked("robots.txt forbids it")

    async def get(self, origin: str) -> Robots:
        if origin in self.rules and origin not in self._reading:  # handed in
            return self.rules[origin]
        expires, reading = self._reading.get(origin, (0, None))
        if not reading or expires < time.time():
            reading = asyncio.create_task(self._refresh(origin))
            self._reading[origin] = time.time() + DAY, reading
        return reading.result() if reading.done() else await asyncio.shield(reading)

    def adopt(self, site: Site, rules: dict[str, Robots]) -> None:
        """Take over what another cache knows."""
        self.site = site
        self.rules |= rules
        for origin in rules:
            self._paces.obey(origin, rules[origin].delay)

    def close(self) -> None:
        for _, reading in self._reading.values():
            reading.cancel()

    async def _refresh(self, origin: str) -> Robots:
        is_site = not self.site or origin == self.site.origin
        try:
            rules = self._site_rules if is_site and self._site_rules else await self._download(origin)
            if rules.delay > MAX_PAUSE:
                raise Refused(f"it asks for a Crawl-delay of {rules.delay:g} s, and {MAX_PAUSE} s is the most we wait")
        except FetchError as error:
            rules = self.rules.get(origin) or Robots(error=str(error))
            if isinstance(error, Refused):
                self._refusing.add(origin)
        self._paces.obey(origin, rules.delay)
        self.rules[origin] = rules
        return rules

    async def _download(self, origin: str) -> Robots:
        request = Request(origin + "/robots.txt", limit=MAX_BYTES, partial=True, robots=False)
        try:
            response = await fetching.follow(self._fetch, request, self.site.crawled if self.site else str)
        except fetching.TooManyRedirects as error:
            response = error.response
        return self.interpret(origin, response)

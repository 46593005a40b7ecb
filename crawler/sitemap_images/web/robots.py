"""robots.txt by https://www.rfc-editor.org/rfc/rfc9309 and as Google reads it.

Protego matches the paths. The groups are picked here, as it would take `sitemap` for `sitemap-images`.
"""

import re
from collections import defaultdict
from urllib.parse import quote_from_bytes

from protego import Protego

MAX_BYTES = 500 * 1024

# The first of an agent's names that has a group decides.
US = ("sitemap-images", "*")
GOOGLEBOT = ("googlebot", "*")
GOOGLEBOT_IMAGE = ("googlebot-image", "googlebot", "*")

_LINE = re.compile(
    r"[ \t]*+(?:(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<disallow>dis{1,2}al{1,2}[oa]w|diasllow)"
    r"|(?P<sitemap>site-?map)|(?P<delay>crawl[- ]delay))(?:[ \t]*+:|[ \t])",
    re.I,
)
_TOKEN = re.compile(r"\*(?!\S)|[a-z_-]*")
_PART_OF_A_BOM = re.compile(rb"\A\xef(?:\xbb\xbf?)?")
_ASCII = bytes(range(128))


class Robots:
    """The rules of one origin. `error` says why they could not be had; then we fetch nothing there."""

    def __init__(self, body: bytes = b"", error: str = "") -> None:
        self.body, self.error = body[:MAX_BYTES], error
        self.sitemaps: list[str] = []
        self._rules: dict[str, list[list[str]]] = defaultdict(list)
        self._delays: dict[str, float] = {}
        self._matchers: dict[tuple[str, ...], Protego | None] = {}
        self._parse(quote_from_bytes(_PART_OF_A_BOM.sub(b"", self.body), safe=_ASCII))

    def __reduce__(self) -> tuple[type["Robots"], tuple[bytes, str]]:
        return Robots, (self.body, self.error)

    def allows(self, url: str, agent: tuple[str, ...]) -> bool:
        if agent not in self._matchers:
            rules = [rule for group in self._rules.get(self._group(agent), ()) for rule in group]
            self._matchers[agent] = Protego.parse("\n".join(["user-agent: *", *rules])) if rules else None
        matcher = self._matchers[agent]
        return matcher is None or matcher.can_fetch(url, "*")

    def lets_us_fetch(self, url: str) -> bool:
        return not self.error and self.allows(url, US)

    @property
    def delay(self) -> float:
        """The Crawl-delay for us, in seconds."""
        return self._delays.get(self._group(US), 0)

    def _group(self, agent: tuple[str, ...]) -> str:
        return next((name for name in agent if name in self._rules), "*")

    def _parse(self, text: str) -> None:
        rules: list[str] = []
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
                rules.append(f"{kind}: {value}")

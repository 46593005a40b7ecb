"""robots.txt by https://www.rfc-editor.org/rfc/rfc9309 and as Google reads it."""

import re
from collections import defaultdict
from string import ascii_letters, digits
from urllib.parse import quote, quote_from_bytes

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

"""Learns which patterns of URL only ever give a tool page, or a copy that names a plainer URL or redirects there."""

import re
from dataclasses import dataclass, field

from sitemap_images.engine import patterns
from sitemap_images.engine.budgets import Route

# A pattern is tried with the whole lists of so many pages, and with at least so many links.
_REFERRERS, _LINKS = 3, 8
_parts = re.compile(r"(?=[/?&])").split
_NUMBERS = re.compile(r"-\d+").findall
# The later pages of a list often name the first as their canonical, and are no copies of it.
_turns_a_page = re.compile(r"/\d+/?|.*\W(?:\w*page\w*|p|pg|pagina|seite|start|offset)\W?\d+.*", re.I).fullmatch


@dataclass(slots=True)
class _Kind:
    referrers: set[str] = field(default_factory=set)  # the first few
    tries: int = 0
    on_trial: set[str] = field(default_factory=set)
    has_pages: bool = False  # of their own
    are_tools: bool = True
    canonical: tuple[int, ...] | None = None  # the parts of a URL that its canonical consists of
    waiting: dict[str, Route] = field(default_factory=dict)

    def count(self, route: Route) -> None:
        if not self.is_tried:
            self.referrers.add(route.referrer)
        self.tries += 1

    @property
    def is_tried(self) -> bool:
        return len(self.referrers) >= _REFERRERS and self.tries >= _LINKS

    @property
    def is_known(self) -> bool:
        return self.has_pages or (self.is_tried and not self.on_trial)


class Kinds:
    def __init__(self) -> None:
        self._kinds: dict[str, _Kind] = {}

    def holds(self, link: str, route: Route) -> bool:
        """Whether a link has to wait for the first of its pattern. If so, `note` returns it."""
        kind = self._kinds.setdefault(_key(link), _Kind())
        if kind.is_known:
            return False
        if kind.is_tried and route.referrer not in kind.referrers:
            kind.waiting.setdefault(link, route)
            return True
        kind.count(route)
        kind.on_trial.add(link)
        return False

    def note(self, url: str, route: Route, canonical: str, *, is_tool: bool) -> dict[str, Route]:
        """Take what a URL answered. Returns the links that waited for this."""
        kind = self._kinds.setdefault(_key(url), _Kind())
        if url not in kind.on_trial:
            kind.count(route)
        kind.on_trial.discard(url)
        if not is_tool or "?" not in url:
            kept = _kept_parts(url, canonical)
            kind.has_pages |= not kept or kind.canonical not in (None, kept)
            kind.are_tools, kind.canonical = False, kept
        if not kind.is_known:
            return {}
        waiting, kind.waiting = kind.waiting, {}
        return waiting

    def waiting(self) -> list[str]:
        return [link for kind in self._kinds.values() for link in kind.waiting]

    def is_a_tool(self, link: str) -> bool:
        return bool((kind := self._dull(link)) and kind.are_tools)

    def canonical_of(self, link: str) -> str:
        """The canonical that a link would name if it is like the others of its pattern; else ""."""
        if not (kind := self._dull(link)) or not kind.canonical:
            return ""
        return "".join(part for number, part in enumerate(_parts(link)) if number in kind.canonical)

    def _dull(self, link: str) -> _Kind | None:
        kind = self._kinds.get(_key(link))
        return kind if kind and kind.is_known and not kind.has_pages else None


def _key(url: str) -> str:
    """Unlike a title, a route such as list-2024-5-1 always has as many numbers."""
    return patterns.pattern(url) + ("#" * len(_NUMBERS(url.rpartition("/")[2])) if "?/" in url else "")


def _kept_parts(url: str, canonical: str) -> tuple[int, ...]:
    """Empty unless the canonical is the URL less some of its parts."""
    kept, dropped, rest = [], "", _parts(canonical)
    for number, part in enumerate(_parts(url) if canonical else ()):
        if rest and part == rest[0]:
            kept.append(number)
            del rest[0]
        else:
            dropped += part
    return () if rest or not dropped or _turns_a_page(dropped) else tuple(kept)

"""What a page has that no earlier page had, and which patterns of URL only ever give tool pages or copies."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from sitemap_images import records, urls
from sitemap_images.engine.frontier import patterns
from sitemap_images.engine.frontier.budgets import Route
from sitemap_images.model.facts import Outline

_BITS = 1 << 26
_WORDS = re.compile(r"[^\W\d_]+").findall


class Novelty(Enum):
    PICTURE = auto()
    PICTURE_ONLY = auto()  # its words are known
    TEXT = auto()
    SELECTION = auto()  # known pictures, in a new combination
    NUMBERS = auto()  # only numbers or tokens in its text
    NOTHING = auto()


class SeenContent:
    """One bit for each picture and text that the crawl has seen. 8 MB serve any site.

    Two things may share a bit, and the second then passes for known. That only makes a page's links wait.
    """

    def __init__(self) -> None:
        self._bits = bytearray(_BITS // 8)

    def add(self, url: str, outline: Outline) -> Novelty:
        """Remember a page, and return what was new in it."""
        marks = outline.picture_marks
        has_picture, is_selection = self._add(marks), self._add([hash(tuple(marks))])
        self._add([records.fingerprint(url) ^ mark for mark in (outline.wording, outline.name)])
        has_text, is_original = self._add([outline.wording]), self._add([outline.digest])
        if has_picture:
            return Novelty.PICTURE if has_text else Novelty.PICTURE_ONLY
        # A list's words change with its pictures, but a filter's URL has no word of its own.
        if is_selection and marks and not (has_text and self._has_a_new_word(url)):
            return Novelty.SELECTION
        if has_text:
            return Novelty.TEXT
        return Novelty.NUMBERS if is_original else Novelty.NOTHING

    def had(self, url: str, mark: int) -> bool:
        """Whether the page of a URL had this wording, or this name."""
        mark ^= records.fingerprint(url)
        return bool(self._bits[mark % _BITS >> 3] & 1 << (mark & 7))

    def extends_a_list(self, url: str, outline: Outline) -> bool:
        """Whether a numbered page has a picture that is new to its pattern, as the next page of a long list has."""
        if not any(map(str.isdigit, urls.path_and_query(url))) or patterns.year(url):
            return False
        salt = records.fingerprint(patterns.pattern(url))
        return self._add([mark ^ salt for mark in outline.picture_marks])

    def _has_a_new_word(self, url: str) -> bool:
        path = urls.path_and_query(patterns.without_tokens(url)).partition("?")[0]
        return self._add([records.fingerprint(word) for word in _WORDS(path)])

    def _add(self, marks: list[int]) -> bool:
        """Set their bits, and return whether any was new."""
        bits, is_new = self._bits, False
        for mark in marks:
            place, bit = mark % _BITS >> 3, 1 << (mark & 7)
            if not bits[place] & bit:
                bits[place] |= bit
                is_new = True
        return is_new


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

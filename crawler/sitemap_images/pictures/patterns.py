"""Which of the proposed pairs are looked at, and what the looks so far say of the others."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from sitemap_images import urls
from sitemap_images.model.errors import Pending
from sitemap_images.model.facts import Choice, Look
from sitemap_images.model.pages import Evidence
from sitemap_images.pictures import sizes
from sitemap_images.pictures.words import are_counted, spelled, words

BUDGET = 400  # files, in a run
# Where every fourth pair differs, trusting a pattern after 8 looks goes wrong 9% of the time, and after 20 looks 0.2%.
TRUSTED_AFTER = 20
_GIVEN_UP_AFTER = 5
_FAMILY_GIVEN_UP_AFTER = 8

Files = tuple[str, str]


class Match(NamedTuple):
    """Two pictures are one."""

    evidence: str
    pixels: tuple[int, int] | None = None  # of each, where they were seen; 0 for a download


@dataclass(slots=True)
class _Tally:
    agreed: int = 0
    failed: int = 0
    waiting: int = 0

    def has_failed(self, limit: int) -> bool:
        return self.failed >= limit and self.failed > self.agreed

    def has_room(self, limit: int) -> bool:
        """Whether one more look would be of use if all that are under way failed."""
        return self.waiting < max(1, limit - self.failed, 3 * (self.agreed - self.failed))


class _Question(NamedTuple):
    pattern: _Tally
    family: _Tally  # of the patterns that differ in nothing but names and numbers, which may never come twice
    is_strict: bool


class Patterns:
    """The pairs come in an order that depends on the site alone, and so do the looks.

    It fetches nothing: the caller gives an `answer` for all that is `wanted`, and asks again.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.wanted: dict[Files, _Question] = {}
        self._looks: dict[Files, Look | None] = {}
        self._tallies: dict[tuple[object, ...], _Tally] = defaultdict(_Tally)
        self._budget = BUDGET

    def match(self, one: Choice, other: Choice) -> Match | None:
        """If only one of them is shown, it is the first. Raises Pending."""
        files = one.listed[0].url, other.listed[0].url
        if files in self.wanted:
            raise Pending
        question = self._question(one, other)
        if files in self._looks:
            return _match(self._looks[files], question.is_strict)
        pattern, family = question.pattern, question.family
        may_trust = one.picture.is_shown and not question.is_strict and not pattern.failed
        if may_trust and pattern.agreed >= TRUSTED_AFTER:
            return Match(f"{TRUSTED_AFTER} pairs with addresses like these showed the same")
        is_new = not pattern.agreed
        if pattern.has_failed(_GIVEN_UP_AFTER) or (is_new and family.has_failed(_FAMILY_GIVEN_UP_AFTER)):
            return None
        if not self._budget:
            if pattern.waiting:
                raise Pending
            return None
        has_room = pattern.has_room(_GIVEN_UP_AFTER) and (not is_new or family.has_room(_FAMILY_GIVEN_UP_AFTER))
        if has_room and not (may_trust and pattern.agreed + pattern.waiting >= TRUSTED_AFTER):
            self._budget -= len(files)
            self.wanted[files] = question
            self._evidence.note(
                "to look at", files, [(each.picture.is_shown, each.listed[0].source) for each in (one, other)]
            )
            pattern.waiting += 1
            family.waiting += 1
        raise Pending

    def answer(self, files: Files, look: Look | None) -> None:
        """None if a file could not be had or decoded."""
        question = self.wanted.pop(files)
        self._looks[files] = look
        self._evidence.note("looked at", files, look)
        agrees = _match(look, question.is_strict) is not None
        for tally in (question.pattern, question.family):
            tally.waiting -= 1
            tally.agreed += agrees
            tally.failed += not agrees

    def _question(self, one: Choice, other: Choice) -> _Question:
        """A pattern is each side's role, its host, and the words that the other lacks."""
        named = [words(sizes.key(each.listed[0].url)) for each in (one, other)]
        pattern, family = [], []
        for choice, own, opposite in zip((one, other), named, reversed(named), strict=True):
            image, unshared = choice.listed[0], own.all - opposite.all
            role = "" if choice.picture.is_shown else image.source, urls.origin(image.url)
            pattern.append((*role, spelled(unshared)))
            family.append((*role, spelled(unshared - own.plain), bool(unshared & own.name)))
        is_strict = other.picture.is_shown or are_counted(*named)
        return _Question(self._tallies[*sorted(pattern)], self._tallies[*sorted(family)], is_strict)


def _match(look: Look | None, is_strict: bool) -> Match | None:
    if not look or not (look.is_same if is_strict else look.is_similar):
        return None
    first, second = (
        0 if is_download else width * height
        for (width, height), is_download in zip(look.sizes, look.downloads, strict=True)
    )
    dimensions = " and ".join(f"{width} × {height}" for width, height in look.sizes)
    return Match(f"both files show the same, at {dimensions} pixels", (first, second))

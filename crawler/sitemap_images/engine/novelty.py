"""What a page has that no earlier page of the crawl had."""

import re
from enum import Enum, auto

from sitemap_images import records, urls
from sitemap_images.engine import patterns
from sitemap_images.model.outline import Outline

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

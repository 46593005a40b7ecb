"""The elements that a CSS selector matches, in time that grows with the page alone.

A selector's XPath walks over an element's siblings or ancestors anew for each element, and so takes quadratic or
cubic time on a long list. Here each part of a selector filters a whole list of elements at once.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import copy
from functools import cached_property, lru_cache
from typing import Any

import cssselect
from cssselect import parser as css
from lxml import etree
from msgspec import Struct

from sitemap_images.pictures.fold import Occurrence
from sitemap_images.read.document import Document, Element, Unreadable

MAX_LENGTH = 2_000
_FEW_HOLDERS = 32
# Each selector's time is linear, but many of them multiply it. This many steps take some seconds.
MAX_STEPS = 30_000_000

Step = Callable[[Element], Element | None]

# Where a combinator leads from the element on its right, and whether it may go on from there.
_STEPS: dict[str, tuple[Step, bool]] = {
    " ": (Element.getparent, True),
    ">": (Element.getparent, False),
    "~": (Element.getprevious, True),
    "+": (Element.getprevious, False),
}
# Whether a position counts from the end, and among siblings of one tag.
_POSITIONS = {
    "nth-child": (False, False),
    "nth-last-child": (True, False),
    "nth-of-type": (False, True),
    "nth-last-of-type": (True, True),
}
_FIRST_IN = {
    "first-child": ["nth-child"],
    "last-child": ["nth-last-child"],
    "only-child": ["nth-child", "nth-last-child"],
    "first-of-type": ["nth-of-type"],
    "last-of-type": ["nth-last-of-type"],
    "only-of-type": ["nth-of-type", "nth-last-of-type"],
}
_ERRORS = (cssselect.SelectorError, etree.XPathError, RecursionError, ValueError)
_PSEUDO_ELEMENT = re.compile(r"(?<!\\):(?::([\w-]++)|(before|after|first-l\w++)(?![\w-]))", re.I)
_STATE = re.compile(r"(?<!\\):(?:hover|focus(?:-within|-visible)?|active|visited|target)(?![\w-])", re.I)
_NOTHING_LEFT = re.compile(r"(?<![^\s>+~(,])\0")
_ARGUMENTS = re.compile(r"\(.*\)|\[.*\]")
_CLASS_OR_ID = re.compile(r"(?<!\\)[.#][\w-]++(?!\\)")
_COMBINATOR = re.compile(r"[\s>+~]")


class Target(Struct, frozen=True, array_like=True):
    """What one selector of a rule styles."""

    selector: str  # without states and pseudo-elements, as the element is in each at some time
    needs: tuple[str, ...]  # each `.class` and `#id` without which it cannot match
    pseudo_element: str
    in_state: bool

    @property
    def subject(self) -> str:
        """Its last part, which names the element itself."""
        return _COMBINATOR.split(_ARGUMENTS.sub("", self.selector))[-1]


def target(selector: str) -> Target:
    pseudo_element, states = "", 0
    if ":" in selector:
        if found := _PSEUDO_ELEMENT.search(selector):
            pseudo_element = (found[1] or found[2]).lower()
        marked, states = _STATE.subn("\0", _PSEUDO_ELEMENT.sub("\0", selector))
        selector = _NOTHING_LEFT.sub("*", marked).replace("\0", "")
    return Target(selector, tuple(_CLASS_OR_ID.findall(_ARGUMENTS.sub("", selector))), pseudo_element, states > 0)


def check(selector: str) -> None:
    """Raises ValueError for what `Matcher.select` cannot use."""
    try:
        cssselect.HTMLTranslator().css_to_xpath(selector)
    except _ERRORS as error:
        raise ValueError(f"{selector!r} is no CSS selector ({error})") from None


@lru_cache(maxsize=4_096)
def specificity(selector: str) -> tuple[int, int, int]:
    ids, classes, tags = _parse(selector)[0].specificity()
    return ids, classes, tags


class Matcher:
    """Matches selectors against one document, which it indexes when first asked."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._steps = 0
        self._matched: dict[str, list[Element]] = {}

    def select(self, selector: str) -> list[Element]:
        """The elements that match, in no set order. Raises ValueError for what is no selector."""
        try:
            found = [self._filter(tree, self._candidates(tree)) for tree in _parse(selector)]
        except _ERRORS as error:
            raise ValueError(f"{selector!r} is no CSS selector ({error})") from None
        return list(dict.fromkeys(element for elements in found for element in elements))

    def matching(self, target: Target) -> list[Element]:
        """The same for a stylesheet's selector. One that we do not understand matches nothing, as in a browser."""
        for name in target.needs:
            if name[1:] not in (self._by_class if name[0] == "." else self._by_id):
                return []
        if target.selector not in self._matched:
            try:
                self._matched[target.selector] = self.select(target.selector)
            except ValueError:
                self._matched[target.selector] = []
        return self._matched[target.selector]

    @cached_property
    def _by_class(self) -> dict[str, list[Element]]:
        return self._index("class")

    @cached_property
    def _by_id(self) -> dict[str, list[Element]]:
        return self._index("id")

    def _index(self, attribute: str) -> dict[str, list[Element]]:
        by_value = defaultdict(list)  # most values repeat, and are split once
        for element, value in self.document.attributes(attribute):
            by_value[value].append(element)
        by_name: dict[str, list[Element]] = defaultdict(list)
        for value, elements in by_value.items():
            for name in value.split():
                by_name[name] += elements
        return by_name

    def _candidates(self, tree: Any) -> list[Element]:
        """A short list that holds every match."""
        match tree:
            case css.CombinedSelector():
                if tree.combinator in " >" and type(tree.subselector) is css.Element:  # as in `.menu a`
                    holders = self._candidates(tree.selector)
                    if len(holders) <= _FEW_HOLDERS:
                        tag = (tree.subselector.element or "*").lower()
                        return list(dict.fromkeys(each for holder in holders for each in holder.iterdescendants(tag)))
                return self._candidates(tree.subselector)
            case css.Class():
                return self._by_class.get(tree.class_name, [])
            case css.Hash():
                return self._by_id.get(tree.id, [])
            case css.Element():
                return list(self.document.elements(tree.element.lower() if tree.element else "*"))
            case css.Attrib():
                return self.document.having(tree.attrib.lower())
        return self._candidates(tree.selector)

    def _filter(self, tree: Any, elements: list[Element]) -> list[Element]:
        if not elements:
            return []
        self._count(len(elements))
        if isinstance(tree, css.Element):
            return [each for each in elements if each.tag == tree.element.lower()] if tree.element else elements
        if isinstance(tree, css.CombinedSelector):
            elements = self._filter(tree.subselector, elements)
            goals = self._filter(tree.selector, _reached(elements, tree.combinator))
            return _leading_to(set(goals), elements, tree.combinator)
        return self._narrow(tree, self._filter(tree.selector, elements))

    def _count(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise Unreadable("matching its CSS takes too long")

    def _narrow(self, part: Any, elements: list[Element]) -> list[Element]:
        """Apply one class, attribute or pseudo-class."""
        match part:
            case css.Class():
                return [each for each in elements if part.class_name in each.get("class", "").split()]
            case css.Hash():
                return [each for each in elements if each.get("id") == part.id]
            case css.Negation():
                unwanted = set(self._filter(part.subselector, elements))
                return [each for each in elements if each not in unwanted]
            case css.Matching() | css.SpecificityAdjustment():
                wanted = {each for tree in part.selector_list for each in self._filter(tree, elements)}
            case css.Relation():
                wanted = set()
                for combinator, inner in part.arguments:
                    starts = self._starts(inner.parsed_tree, self._candidates(inner.parsed_tree))
                    wanted.update(_reached(starts, str(combinator.value)))
            case css.Function() if part.name in _POSITIONS:
                wanted = self._at(elements, part.name, *css.parse_series(part.arguments))
            case css.Pseudo() if part.ident in _FIRST_IN:
                wanted = set.intersection(*(self._at(elements, name, 0, 1) for name in _FIRST_IN[part.ident]))
            case _:
                return list(filter(_test(part), elements))
        return [each for each in elements if each in wanted]

    def _at(self, elements: list[Element], name: str, every: int, first: int) -> set[Element]:
        """The siblings of `elements` at the positions `every` * n + `first`."""
        found = set()
        for parent in {each.getparent() for each in elements}:
            for element, position in _numbered(parent, *_POSITIONS[name]):
                self._count(1)
                beyond = position - first
                if not beyond or (every and beyond % every == 0 and beyond // every > 0):
                    found.add(element)
        return found

    def _starts(self, tree: Any, ends: list[Element]) -> list[Element]:
        """Where the leftmost part of a selector stands, in the matches that end at one of `ends`."""
        while isinstance(tree, css.CombinedSelector):
            ends = _reached(self._filter(tree.subselector, ends), tree.combinator)
            tree = tree.selector
        return self._filter(tree, ends)


@lru_cache(maxsize=4_096)
def _parse(selector: str) -> list[Any]:
    return [each.parsed_tree for each in cssselect.parse(selector)]


@lru_cache(maxsize=4_096)
def _test(part: Any) -> etree.XPath:
    """An attribute or a pseudo-class by itself, which looks at no sibling."""
    alone = copy(part)
    alone.selector = css.Element()
    return etree.XPath(f"boolean(self::{cssselect.HTMLTranslator().xpath(alone)})")


def _reached(elements: list[Element], combinator: str) -> list[Element]:
    """The elements that may stand to the left of a combinator, with one of these to its right."""
    step, repeats = _STEPS[combinator]
    reached: dict[Element, None] = {}
    for element in elements:
        other = step(element)
        while other is not None and other not in reached:
            reached[other] = None
            other = step(other) if repeats else None
    return list(reached)


def _leading_to(goals: set[Element], elements: list[Element], combinator: str) -> list[Element]:
    """Those of `elements` from which a combinator leads to a goal."""
    step, repeats = _STEPS[combinator]
    if not goals or not repeats:
        return [each for each in elements if step(each) in goals]
    leads: dict[Element | None, bool] = {None: False}
    leads.update(dict.fromkeys(goals, True))
    found = []
    for element in elements:
        way, other = [], step(element)
        while other is not None and other not in leads:
            way.append(other)
            other = step(other)
        leads.update(dict.fromkeys(way, leads[other]))
        if leads[other]:
            found.append(element)
    return found


def _numbered(parent: Element | None, from_end: bool, by_tag: bool) -> Iterator[tuple[Element, int]]:
    if parent is None:
        return
    counts: dict[object, int] = defaultdict(int)
    for child in parent.iterchildren(reversed=from_end):
        kind = child.tag if by_tag else None
        counts[kind] += 1
        yield child, counts[kind]


def mark(elements: list[Occurrence], matcher: Matcher, within: tuple[str, ...], without: tuple[str, ...]) -> None:
    """Set `is_outside` on what the selectors leave out. What no element holds is outside any `within`."""
    if not within and not without:
        return
    wanted = {element for selector in within for element in matcher.select(selector)}
    unwanted = {element for selector in without for element in matcher.select(selector)}

    def is_taken(element: Element) -> bool:
        line = [element, *element.iterancestors()]
        return unwanted.isdisjoint(line) and not (within and wanted.isdisjoint(line))

    for occurrence in elements:
        occurrence.is_outside = not any(map(is_taken, occurrence.elements)) if occurrence.elements else bool(within)

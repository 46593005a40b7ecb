"""Proposes the pairs of a page's pictures that may be one. Only their pixels can decide."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import chain

from sitemap_images.model.facts import Picture
from sitemap_images.model.reasons import Part, Source
from sitemap_images.pictures import sizes
from sitemap_images.pictures.words import Words, are_counted, words

_MAX_HOLDERS = 24  # a word that more pictures have finds no neighbour
_MAX_LETTERS = 8  # a longer word, such as a hash, weighs no more
_MAX_COPIES = 4  # that are compared with the main picture
_UNIT = 720_720

_Weight = Callable[[frozenset[str]], int]


def propose(pictures: list[Picture]) -> list[tuple[int, int]]:
    """Each picture with its nearest neighbour among the shown and the earlier ones, which comes first in the pair."""
    numbers = [number for number, picture in enumerate(pictures) if picture.may_count]
    if len(numbers) < 2:
        return []
    numbers.sort(key=lambda number: not pictures[number].is_shown)
    named = {number: words(sizes.key(pictures[number].sightings[0].url)) for number in numbers}
    counts = Counter(chain.from_iterable(each.plain for each in named.values()))
    weight = _weigher(counts)
    holders: dict[str, list[int]] = defaultdict(list)
    pairs = []
    for number in numbers:
        own, neighbours = named[number], set[int]()
        for word in own.plain:
            if 1 < counts[word] <= _MAX_HOLDERS:
                neighbours.update(holders[word])
                holders[word].append(number)
        rivals = [other for other in neighbours if _may_be_one(pictures[other], named[other], pictures[number], own)]
        scores = [(_likeness(own, named[other], weight), pictures[other].is_shown, -other) for other in rivals]
        if scores and (best := max(scores))[0] >= 1 / 2:
            pairs.append((-best[2], number))
    return pairs + _copies_of_the_main_picture(pictures, numbers, pairs)


def _may_be_one(one: Picture, name: Words, other: Picture, other_name: Words) -> bool:
    """Not `owl.jpg` beside `elk.jpg`, unless the page shows only one of them or gives both one alt text."""
    if one.alt and other.alt:
        return one.alt == other.alt and not are_counted(name, other_name)
    if name.all ^ other_name.all == name.name ^ other_name.name and are_counted(name, other_name):
        return False  # the views of one gallery, in one size
    return one.is_shown != other.is_shown or name.name <= other_name.name or other_name.name <= name.name


def _weigher(counts: Counter[str]) -> _Weight:
    """A word weighs more if it is long and rare. Whole numbers add up the same in any order."""
    weights = {word: min(len(word), _MAX_LETTERS) * _UNIT // max(1, count - 1) for word, count in counts.items()}
    return lambda found: sum(map(weights.__getitem__, found))


def _likeness(one: Words, other: Words, weight: _Weight) -> float:
    """The share of the lighter URL's weight that both have."""
    shared = weight(one.plain & other.plain)
    lighter, heavier = sorted((weight(one.plain), weight(other.plain)))
    return shared / lighter + shared / heavier / 100  # of two that hold all its words, the one with fewer others


def _copies_of_the_main_picture(
    pictures: list[Picture], numbers: list[int], pairs: list[tuple[int, int]]
) -> list[tuple[int, int]]:
    """A share image or a download is mostly the page's main picture, under whatever name."""
    paired = {other for _, other in pairs}
    copies = [number for number in numbers if number not in paired and _is_offered(pictures[number])]
    shown = [number for number in numbers if pictures[number].is_shown and not pictures[number].sign]
    if not shown or len(copies) > _MAX_COPIES:
        return []
    main = max(shown, key=lambda number: pictures[number].standing)
    return [(main, copy) for copy in copies]


def _is_offered(picture: Picture) -> bool:
    source = picture.sightings[0].source
    return not picture.is_shown and (source.part is Part.METADATA or source is Source.LINK)

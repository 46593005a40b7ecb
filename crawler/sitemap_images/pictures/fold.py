"""Folds what is one picture. Each kind of evidence gives pairs, and `Groups` merges them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from lxml import etree
from msgspec import Struct
from msgspec.structs import replace

from sitemap_images import urls
from sitemap_images.model.appearance import Tag
from sitemap_images.model.facts import Choice, Picture, Sighting
from sitemap_images.model.limits import ICON_PIXELS
from sitemap_images.model.reasons import Part, Reason, Sign, Source
from sitemap_images.pictures.patterns import Match
from sitemap_images.pictures.rank import ranked, stated_width
from sitemap_images.pictures.sizes import key
from sitemap_images.pictures.words import words
from sitemap_images.rules.platforms import FULL


class Occurrence(Struct, gc=False, eq=False):
    own: list[Sighting]
    stand_ins: list[Sighting] = []  # thumbnails, and what shows until the picture is loaded
    links: list[Sighting] = []
    elements: list[etree._Element] = []  # that show it or hold its name
    is_named: bool = False  # by a script or the page's metadata, and by no element
    reason: Reason | None = None  # by its role
    width: int | None = None  # as declared
    height: int | None = None
    sign: Sign | None = None
    alt: str = ""
    link: str = ""  # another page of the site that it leads to
    is_attached: bool = False  # that page only shows it larger, so it is no teaser
    in_content: bool = False  # outside menus, sidebars and footers
    in_main: bool = False  # in what the page marks as its main content
    slot: int = 0
    is_outside: bool = False  # of what --within and --without leave
    is_of_this_page: bool = False  # the data around it gives this page's address
    keys: str = ""  # the words of the keys that a script has it under, innermost first
    tag: Tag | None = None

    @property
    def sightings(self) -> list[Sighting]:
        return self.links + self.own + self.stand_ins if self.links or self.stand_ins else self.own

    @property
    def is_shown(self) -> bool:
        """A bare link shows nothing."""
        return not self.is_named and bool(self.own or self.stand_ins)

    @property
    def is_declared(self) -> bool:
        """Whether the page's metadata names it as the page's own."""
        return self.is_named and not self.reason and self.sightings[0].source.part is Part.METADATA

    @property
    def standing(self) -> int:
        """A point for each way in which the page treats it as its own."""
        if self.is_named:
            return int(self.is_declared)
        if self.reason or not self.in_content or (self.link and not self.is_attached):
            return 0
        return 1 + self.in_main + bool(self.alt) + bool(self.links)


MAX_ALT = 500
_ORNAMENT_USES = 5
_MAX_HOLDERS = 50  # of one URL, that are compared


class Groups:
    """Numbers, of which some are joined."""

    def __init__(self, count: int) -> None:
        self._leaders = list(range(count))

    def leader(self, number: int) -> int:
        leaders = self._leaders
        while leaders[number] != number:
            leaders[number] = number = leaders[leaders[number]]
        return number

    def join(self, leader: int, other: int) -> None:
        self._leaders[self.leader(other)] = self.leader(leader)

    def members(self) -> dict[int, list[int]]:
        """By leader, in the order of their first members."""
        found: dict[int, list[int]] = defaultdict(list)
        for number, leader in enumerate(self._leaders):
            found[number if leader == number else self.leader(number)].append(number)
        return found


def keys(pictures: list[Picture]) -> set[str]:
    return {key(sighting.url) for picture in pictures for sighting in picture.sightings}


def evidence(listed: str, other: str) -> str:
    """Why two URLs that `by_url` has put into one picture are its sizes."""
    if key(listed) == key(other):
        return "the addresses differ only in a size or a version"
    return "one element, link or object names both"


def by_url(found: list[Occurrence]) -> list[list[Occurrence]]:
    """Occurrences are one picture when they share a URL or a size of it, unless that only stands in for them."""
    found = [each for each in found if each.own or each.links or each.stand_ins]
    held = [{key(sighting.url) for sighting in each.sightings} for each in found]
    holders: dict[str, list[int]] = defaultdict(list)
    for number, own in enumerate(held):
        for each in own:
            holders[each].append(number)
    groups, stand_ins = Groups(len(found)), []
    for shared in sorted((each for each in holders if holders[each][1:]), key=lambda each: (-len(holders[each]), each)):
        numbers = holders[shared]
        if served := _served(shared, [number for number in numbers if len(held[number]) > 1], found, held):
            numbers = [number for number in numbers if number not in served]
            taken = [_take(shared, found[number], held[number]) for number in served]
            stand_ins += [] if numbers else [taken[:1]]
        # A link may turn out to be to a page, so it joins no two pictures that are shown.
        by_link = [number for number in numbers if found[number].own and _only_links_to(shared, found[number])]
        numbers = [number for number in numbers if number not in by_link[1:]]
        for number in numbers[1:]:
            groups.join(numbers[0], number)
    return [[found[number] for number in members] for members in groups.members().values()] + stand_ins


def _served(shared: str, holders: list[int], found: list[Occurrence], held: list[set[str]]) -> list[int]:
    """The occurrences for which a URL only stands in, such as a spinner: none, unless they are different pictures."""
    if all(held[number] == held[holders[0]] for number in holders):
        return []
    lesser: dict[int, Sighting] = {}  # the best sighting of each that has a better one than the shared
    others: dict[int, Sighting] = {}  # the next best of the rest
    for number in holders:
        sightings = _ranked([found[number]])
        best = next(each for each in sightings if key(each.url) != shared)
        (lesser if best is sightings[0] else others)[number] = best
    compared = list(lesser)[:_MAX_HOLDERS]
    heads = [lesser[one] for one in compared if not any(held[one] < held[other] for other in compared)]
    names = {_name(each) for each in heads}
    are_two_sizes = len(names) == len({each.width for each in heads} - {0}) == 2
    if len(names) > 1 and not are_two_sizes:
        return list(lesser)
    # Where the shared URL is the best, two others may well be its sizes, but not three of one kind.
    by_source: dict[Source, set[frozenset[str]]] = defaultdict(set)
    for each in others.values():
        by_source[each.source].add(_name(each))
    return list(others) if any(len(names) > 2 for names in by_source.values()) else []


def _name(sighting: Sighting) -> frozenset[str]:
    return words(key(sighting.url)).plain - {str(sighting.width), f"/{sighting.width}"}


def _only_links_to(shared: str, occurrence: Occurrence) -> bool:
    return bool(occurrence.links) and all(key(each.url) != shared for each in occurrence.own + occurrence.stand_ins)


def _take(shared: str, occurrence: Occurrence, held: set[str]) -> Occurrence:
    """Take a stand-in out of an occurrence, and return it as one of its own."""
    taken = next(each for each in occurrence.sightings if key(each.url) == shared)
    for sightings in (occurrence.own, occurrence.stand_ins, occurrence.links):
        sightings[:] = [each for each in sightings if key(each.url) != shared]
    held.discard(shared)
    if taken.source is Source.LINK:
        return Occurrence([], links=[taken], is_outside=occurrence.is_outside)
    return Occurrence([taken], is_outside=occurrence.is_outside, reason=Reason.PLACEHOLDER)


def picture(group: list[Occurrence]) -> Picture:
    """What all the occurrences of a picture say together. A role, a size or a sign counts only if none gainsays it."""
    sightings = _vouched(_ranked(group))
    if len(group) == 1 and not (only := group[0]).links and len(sightings) == 1:  # as most are
        found = Picture(sightings, None if only.is_named else only.reason, not only.is_named, only.width, only.height)
        found.sign, found.alt, found.link = only.sign, only.alt[:MAX_ALT], only.link
        found.slots = (only.slot,) if only.slot else ()
        found.standing, found.tags = only.standing, [only.tag] if only.tag else []
        return found
    found = Picture(sightings, standing=sum(each.standing for each in group))
    found.tags = [each.tag for each in group if each.tag]
    shown = [each for each in group if each.is_shown]
    if not (good := [each for each in shown if not each.reason] or shown):
        return found
    is_offered = any(each.is_declared or each.links for each in group)
    found.is_shown = True
    found.alt = next((each.alt for each in good if each.alt), "")[:MAX_ALT]
    found.link = good[0].link if not is_offered and all(each.link for each in good) else ""
    slots = {each.slot for each in good}
    found.slots = () if is_offered or 0 in slots else tuple(sorted(slots))
    if not is_offered and not _is_larger_than_shown(sightings[0], group):
        found.reason = good[0].reason
        found.width, found.height = _largest(each.width for each in good), _largest(each.height for each in good)
    if not is_offered and all(each.sign for each in good):
        found.sign = Sign.LOGO if any(each.sign is Sign.LOGO for each in good) else good[0].sign
    elif not is_offered and len(good) >= _ORNAMENT_USES and not urls.is_photo(sightings[0].url):
        found.sign = Sign.REPEATED
    return found


def _ranked(group: list[Occurrence]) -> list[Sighting]:
    if len(group) == 1 and not group[0].links and not group[0].stand_ins:
        return ranked(group[0].own)
    sightings = [sighting for each in group for sighting in each.links + each.own]
    sightings += [replace(sighting, is_stand_in=True) for each in group for sighting in each.stand_ins]
    return ranked(list(dict.fromkeys(sightings)))


def _is_larger_than_shown(best: Sighting, group: list[Occurrence]) -> bool:
    """Whether what is shown is only the thumbnail of a file that the page names."""
    if best.hint == FULL:
        return True
    if any(each.url == best.url for occurrence in group if occurrence.is_shown for each in occurrence.sightings):
        return False
    return any(each.is_named and not each.reason for each in group) and not 0 < stated_width(best) <= 2 * ICON_PIXELS


def _largest(lengths: Iterable[int | None]) -> int | None:
    """Unknown if any is."""
    found = list(lengths)
    return None if None in found else max(length or 0 for length in found)


def _vouched(sightings: list[Sighting]) -> list[Sighting]:
    """A guess needs no confirming if the page also shows that URL, or links to a size of what it shows."""
    if len(sightings) < 2 or not any(each.guess for each in sightings):
        return sightings
    trusted = {each.url for each in sightings if not each.guess}
    shown = set(map(key, trusted))
    return [
        replace(each, guess="")
        if each.url in trusted or (each.source is Source.LINK and key(each.url) in shown)
        else each
        for each in sightings
    ]


def with_one_url(choices: list[Choice]) -> Iterator[tuple[int, int, Match]]:
    """The pictures that turned out to have one best URL, as two thumbnails that link to one file do."""
    first: dict[str, int] = {}
    for number, choice in enumerate(choices):
        if choice.listed and first.setdefault(choice.listed[0].url, number) != number:
            yield first[choice.listed[0].url], number, Match("")


def merged(choices: list[Choice], matches: list[tuple[int, int, Match]]) -> list[Choice]:
    """Each picture once, in the file with the most pixels; where those are not known, in the first of its pair."""
    pixels: dict[int, int] = {}
    for one, other, match in matches:
        pixels |= zip((one, other), match.pixels or (), strict=False)
    groups, evidence_of = Groups(len(choices)), {}
    alts = [choice.picture.alt for choice in choices]
    for one, other, match in matches:
        first, second = groups.leader(one), groups.leader(other)
        if first == second or (match.pixels and alts[first] and alts[second] and alts[first] != alts[second]):
            continue
        if first in pixels and pixels.get(second, 0) > pixels[first]:
            first, second = second, first
        groups.join(first, second)
        alts[first], evidence_of[second] = alts[first] or alts[second], match.evidence
    return [
        _joined(choices[leader], [(choices[each], evidence_of[each]) for each in members if each != leader])
        for leader, members in groups.members().items()
    ]


def _joined(best: Choice, others: list[tuple[Choice, str]]) -> Choice:
    for other, why in others:
        larger, smaller = best.picture, other.picture
        both = replace(
            larger,
            sightings=list(dict.fromkeys(larger.sightings + smaller.sightings)),
            is_shown=larger.is_shown or smaller.is_shown,
            alt=larger.alt or smaller.alt,
            link=larger.link if smaller.link else "",
            standing=larger.standing + smaller.standing,
            tags=larger.tags + smaller.tags,
        )
        folded = (*best.folded, (other.listed[0], why)) if why else best.folded
        best = replace(best, picture=both, folded=folded, is_borrowed=best.is_borrowed and other.is_borrowed)
    return best

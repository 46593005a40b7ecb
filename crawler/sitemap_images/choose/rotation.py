"""The teasers and banners that a site draws at random. Listed where they happened to be, they would never settle."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from sitemap_images.model.facts import Picture, Sighting
from sitemap_images.model.limits import DAY
from sitemap_images.model.reasons import Source
from sitemap_images.pictures.sizes import key
from sitemap_images.pictures.words import words

_FEWEST_PAGES = 3  # on which a slot's pictures are swapped in one night
_NIGHTS = 2  # on which that happens, before the slot counts as random
_REMEMBERED = 10 * DAY  # a slot that stays as it is, or a picture that is not drawn
_MAX_POOL = 1_000

Pages = Callable[[], Iterable[tuple[str, list[Picture]]]]


class Memory(Struct):
    """What is kept between nights."""

    slots: dict[int, list[float]] = {}  # the last nights on which each was swapped
    pool: dict[str, tuple[int, float]] = {}  # the drawn images that no page keeps: their slot, and when last seen


class Swaps:
    """What changed since the last run, by slot."""

    def __init__(self) -> None:
        self.pages: Counter[int] = Counter()
        self.before: dict[int, set[int]] = defaultdict(set)
        self.came: dict[int, set[int]] = defaultdict(set)
        self.moved: set[int] = set()

    def note(self, before: list[Picture], now: list[Picture]) -> None:
        """Of one page."""
        old, new = _by_slot(before), _by_slot(now)
        for slot in old.keys() & new.keys():
            came, went = new[slot] - old[slot], old[slot] - new[slot]
            self.before[slot] |= old[slot]
            self.moved |= came | went
            if went and len(came) * 2 >= len(new[slot]):
                self.pages[slot] += 1
                self.came[slot] |= came

    def slots(self) -> list[int]:
        """Those in which pages traded pictures. New ones, as on the front of a newspaper, are no draw."""
        swapped = [slot for slot, pages in self.pages.items() if pages >= _FEWEST_PAGES]
        return [slot for slot in swapped if len(self.came[slot] & self.before[slot]) * 4 >= len(self.came[slot])]


class Rotation:
    """A drawn picture is left to the page that keeps it. If none does, the first page with its slot lists it."""

    def __init__(self, memory: Memory, swaps: Swaps, now: float) -> None:
        self._now, self._moved = now, swaps.moved
        nights = {slot: [each for each in times if self._is_recent(each)] for slot, times in memory.slots.items()}
        for slot in swaps.slots():
            nights[slot] = [*nights.get(slot, ()), now][-_NIGHTS - 1 :]
        pool = {url: seen for url, seen in memory.pool.items() if self._is_recent(seen[1])}
        self.memory = Memory({slot: times for slot, times in nights.items() if times}, pool)
        self.slots = {slot for slot, times in nights.items() if len(times) >= _NIGHTS}
        self._moved.update(map(_mark, pool))
        self._unplaced: dict[int, list[str]] = defaultdict(list)

    def is_drawn(self, picture: Picture) -> bool:
        """A page's own picture may stand in such a slot too, but it never comes or goes."""
        if not picture.slots or not self.slots.issuperset(picture.slots):
            return False
        return bool(picture.link) or _mark(picture.sightings[0].url) in self._moved

    def gather(self, pages: Pages, listed_as: Callable[[str], str]) -> None:
        """Find the drawn pictures that no page keeps. `pages` gives the listable pages with their pictures."""
        drawn = {url: {key(url)} for url in self.memory.pool}  # each with what would show that a page keeps it
        for url, pictures in pages():
            for picture in filter(self.is_drawn, pictures):
                if picture.may_count:
                    best = picture.sightings[0].url
                    target = picture.link or (url if picture.alt else "")  # a page's teaser for itself has no link
                    drawn.setdefault(best, set()).update(_traits(picture, target and listed_as(target)))
                    self.memory.pool[best] = picture.slots[0], self._now
        unmatched = set[str]().union(*drawn.values())
        for url, pictures in pages():
            for picture in pictures:
                if picture.may_count and not self.is_drawn(picture):
                    unmatched.difference_update(_traits(picture, "" if picture.link else url))
        kept = sorted(url for url, traits in drawn.items() if traits <= unmatched)[:_MAX_POOL]
        self.memory.pool = {url: self.memory.pool[url] for url in kept}
        for url in kept:
            self._unplaced[self.memory.pool[url][0]].append(url)

    def take_for(self, pictures: list[Picture]) -> list[Picture]:
        """What a page lists for the slots that it is the first to have."""
        slots = {slot for picture in pictures for slot in picture.slots} & self._unplaced.keys()
        found = [url for slot in sorted(slots) for url in self._unplaced.pop(slot)]
        return [Picture([Sighting(url, Source.SRC)], is_shown=True) for url in found]

    def _is_recent(self, moment: float) -> bool:
        return 0 <= self._now - moment <= _REMEMBERED


def _traits(picture: Picture, page: str) -> Iterator[str]:
    """A teaser and the picture of the page that it leads to share a URL, a file's name or an alt text."""
    yield from (key(each.url) for each in picture.sightings)
    if page:
        name = " ".join(sorted(words(key(picture.sightings[0].url)).name))
        yield f"{page}\n{name}"
        if picture.alt:
            yield from (f"{page}\t{picture.alt}", f"{name}\t{picture.alt}")


def _by_slot(pictures: list[Picture]) -> dict[int, set[int]]:
    found = defaultdict(set)
    for picture in pictures:
        for slot in picture.slots if picture.may_count else ():
            found[slot].add(_mark(picture.sightings[0].url))
    return found


def _mark(url: str) -> int:
    return hash(key(url))

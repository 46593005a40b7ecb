"""How a site spells sizes, as its own srcsets and linked thumbnails prove."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

from sitemap_images import records, urls
from sitemap_images.model.facts import Picture, Proof
from sitemap_images.model.reasons import Source
from sitemap_images.pictures import sizes
from sitemap_images.pictures.words import HASH, spelled, words

_OF_ONE_SHAPE = 2  # pictures of a page that are asked for proofs
_MAX_PROOFS = 24  # of one page
_MAX_SIZES = 4  # of one picture, that are compared
_MAX_WORDS = 4  # in which two sizes differ
_MAX_SPELLINGS = 500
_MAX_ALIKE = 20
_SEPARATORS = str.maketrans("", "", "/_.,=&?~@:-")

_Spelling = tuple[str, str, str]  # the words of the smaller size, those of the larger, and the folder


def proofs(pictures: list[Picture]) -> list[Proof]:
    """The differences between the sizes of one picture that no platform's rule explains."""
    found: list[Proof] = []
    shapes: Counter[tuple[int, ...]] = Counter()
    for picture in pictures:
        if len(picture.sightings) < 2 or not picture.is_shown or len(found) >= _MAX_PROOFS:
            continue
        # Pictures whose URLs differ by as many characters mostly prove the same, and a few of them are enough.
        shape = tuple([len(each.url) - len(picture.sightings[0].url) for each in picture.sightings])
        shapes[shape] += 1
        if shapes[shape] <= _OF_ONE_SHAPE:
            found += _proofs_of(picture)
    return found


def _proofs_of(picture: Picture) -> Iterator[Proof]:
    by_width: dict[object, str] = {}  # two formats of one width prove no size
    for each in picture.sightings:
        if not each.is_stand_in:
            by_width.setdefault(each.source is Source.LINK or (each.width, each.hint), sizes.key(each.url))
    keys = list(dict.fromkeys(by_width.values()))[:_MAX_SIZES]
    for larger, smaller in combinations(keys, 2):
        if spelling := _difference(smaller, larger):
            yield Proof(*spelling, records.fingerprint(keys[0]) & 0xFFFF)


def _difference(one: str, other: str) -> _Spelling | None:
    """None where the difference could be that between two pictures. Bare numbers count in their top folder alone."""
    first, second = words(one), words(other)
    own = first.all - second.all, second.all - first.all
    if max(map(len, own)) > _MAX_WORDS or not first.all & second.all or one.split("/")[2] != other.split("/")[2]:
        return None
    smaller, larger = map(spelled, own)
    plain = [word.lstrip("/") for word in f"{smaller} {larger}".split() if word != HASH]
    if all(word.isdigit() and len(word) < 3 for word in plain):
        return None
    if first.name & second.name and not all(map(str.isdigit, plain)):
        return smaller, larger, ""
    folder = _top_folder(one)
    if folder != _top_folder(other) or HASH in smaller:
        return None
    return smaller, larger, folder if first.name & second.name else folder + "*"  # where the size is the whole name


def _top_folder(key: str) -> str:
    parts = key.partition("?")[0].split("/", 4)
    return f"/{parts[3]}/" if len(parts) > 4 else "/"


class Spellings:
    """Those that two different pictures prove, on any pages, so that the order of the crawl does not matter."""

    def __init__(self, found: Iterable[Proof]) -> None:
        first: dict[int, int] = {}  # by hash, as most differences never come again
        recurring = set()
        for proof in found:
            spelling = proof.smaller, proof.larger, proof.folder
            if first.setdefault(hash(spelling), proof.picture) != proof.picture:
                recurring.add(spelling)
        self.proved = frozenset(sorted(recurring)[:_MAX_SPELLINGS])
        said = {word.lstrip("/") for each in self.proved for word in f"{each[0]} {each[1]}".split()}
        choices = [r"[A-Za-z0-9]{8,}+(?<![a-z]{6})" if word == HASH else word for word in said]
        self._sizes = re.compile(
            "|".join(sorted([*choices, urls.IMAGE_EXTENSIONS], key=lambda each: (-len(each), each)))
        )

    def pairs(self, pictures: list[Picture]) -> Iterator[tuple[int, int]]:
        """The numbers of the pictures that differ only by a proved spelling, the larger first."""
        if not self.proved or len(pictures) < 2:
            return
        best = [picture.sightings[0].url for picture in pictures]
        text = "\n".join(best)
        if "?" in text:
            text = "\n".join(map(sizes.key, best))
        stems = self._sizes.sub("", text).translate(_SEPARATORS).split("\n")
        if len(set(stems)) == len(stems) or len(stems) != len(best):
            return
        alike: dict[str, list[int]] = defaultdict(list)
        for number, stem in enumerate(stems):
            alike[stem].append(number)
        for numbers in alike.values():
            for one, other in combinations(numbers[:_MAX_ALIKE], 2):
                if self._is_larger(pictures[one], pictures[other], is_alone=len(numbers) == 2):
                    yield one, other
                elif self._is_larger(pictures[other], pictures[one], is_alone=len(numbers) == 2):
                    yield other, one

    def _is_larger(self, one: Picture, other: Picture, *, is_alone: bool) -> bool:
        spelling = _difference(sizes.key(other.sightings[0].url), sizes.key(one.sightings[0].url))
        if spelling not in self.proved or (HASH in spelling[0] and not is_alone):
            return False
        return not (spelling[2] and one.alt and other.alt and one.alt != other.alt)  # fiat-500 and fiat-600

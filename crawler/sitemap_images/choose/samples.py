"""Which images are asked for in place of all: of those in doubt, and of each host."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import filterfalse, groupby

from sitemap_images import urls
from sitemap_images.model.errors import Pending
from sitemap_images.model.facts import Probe
from sitemap_images.model.pages import Evidence

_PHOTOS, _OTHERS = 6, 24  # the size of a sample; with a sign, three times that
_BUDGET, _BUDGET_SHARE = 1_000, 0.04  # of a whole run: this many, and this share of its pages
_PHOTO_FORMATS = ("jpg", "jpeg", "webp", "avif")
_MAX_FOLDERS = 5

_VARYING = re.compile(r"(?<=/)[^/]*?(?:\d|[-_][^/]*[-_])[^/]*")


class _Sample:
    def __init__(self, name: str, size: int) -> None:
        self.name, self.size = name, size
        self.taken = self.waiting = 0
        self.faulty: set[str] = set()  # each makes the sample larger by its first size

    @property
    def is_full(self) -> bool:
        return self.taken >= self.size * (1 + len(self.faulty))


class Samples:
    """The images come in an order that depends on the site alone, and so do the samples.

    It fetches nothing: the caller gives an `answer` for all that is `wanted`, and asks again.
    """

    def __init__(self, pages: int, evidence: Evidence) -> None:
        self._evidence = evidence
        self.wanted: dict[str, _Sample] = {}
        self._samples: dict[str, _Sample] = {}
        self._measured: dict[str, tuple[Probe, _Sample]] = {}
        self._budget = _BUDGET + int(pages * _BUDGET_SHARE)

    def measurement(self, url: str, *, has_sign: bool = False, spare: bool = True) -> Probe | None:
        """None if the sample may `spare` it, or past the budget. Raises Pending until the sample is measured."""
        self._evidence.consulted.add(url)
        if url in self._measured:
            return self._measured[url][0]
        sample = self._sample(url, has_sign)
        self._evidence.consulted.add(sample.name)
        if url not in self.wanted and self._budget and not (spare and sample.is_full):
            self._budget -= 1
            sample.taken += 1
            sample.waiting += 1
            self.wanted[url] = sample
            self._note(url, sample, "wanted")
            if not self._budget:
                self._evidence.note("no more is measured")
        if sample.waiting or url in self.wanted:
            raise Pending
        return None

    def note_fault(self, url: str) -> None:
        """A measured image is not what the page made it seem, so more of its like are measured."""
        if url in self._measured and url not in (sample := self._measured[url][1]).faulty:
            sample.faulty.add(url)
            self._note(url, sample, "faulty")

    def answer(self, url: str, probe: Probe) -> None:
        sample = self.wanted.pop(url)
        sample.waiting -= 1
        self._measured[url] = probe, sample
        self._note(url, sample, probe)

    def _sample(self, url: str, has_sign: bool) -> _Sample:
        folder, _, file = url.partition("?")[0].rpartition("/")
        extension = file.rpartition(".")[2].lower()[:5] if "." in file else ""
        name = f"{_pattern(folder)} {extension} {has_sign}"
        if name not in self._samples:
            size = (_PHOTOS if extension in _PHOTO_FORMATS else _OTHERS) * (3 if has_sign else 1)
            self._samples[name] = _Sample(name, size)
        return self._samples[name]

    def _note(self, url: str, sample: _Sample, fact: object) -> None:
        """To a page without this image, all that matters is whether the sample spares its own."""
        self._evidence.note(url, fact, topic=url)
        self._evidence.replace(sample.is_full, bool(sample.waiting), topic=sample.name)


@lru_cache(maxsize=4_096)
def _pattern(folder: str) -> str:
    """A folder without the dates, ids and slugs in it."""
    start = folder.find("/", 8)
    if start < 0:
        return folder
    return folder[:start] + _VARYING.sub("*", "/".join(folder[start:].split("/")[: _MAX_FOLDERS + 1]))


_FIRST = 3  # images of a host that are kept; then each whose number is a power of two
_MAX_REMEMBERED = 100_000


class Hosts:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()  # of distinct images, by origin
        self._kept: dict[str, list[str]] = defaultdict(list)
        self._seen: set[str] = set()

    def add(self, images: list[str]) -> None:
        """On a very large site, an image that comes again much later counts again."""
        if len(self._seen) > _MAX_REMEMBERED:
            self._seen.clear()
        new = [*filterfalse(self._seen.__contains__, dict.fromkeys(images))]
        self._seen.update(new)
        for origin, group in groupby(new, urls.origin):
            before, found = self.counts[origin], list(group)
            self.counts[origin] += len(found)
            numbered = enumerate(found, before + 1)
            self._kept[origin] += [url for number, url in numbered if number <= _FIRST or number.bit_count() == 1]

    def sample(self, origin: str) -> list[str]:
        """Spread over the site, those from its deepest pages first: a logo may outlive the rest."""
        return list(dict.fromkeys(reversed(self._kept[origin])))

"""Which page lists a picture that several could: the rules that need the whole site."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from sitemap_images.model.pages import Entry
from sitemap_images.model.reasons import Reason
from sitemap_images.pictures.sizes import key

SITE_WIDE_FROM_PAGES = 10
_FEW = 3  # pages that one site-wide picture may lead to, or belong to
_RARE = 4  # where it stands out on over one page in so many, that is the template's doing


class _Uses:
    """Of one image that may be site-wide."""

    def __init__(self, first: str) -> None:
        self.first = first  # the shallowest page that has it
        self.standings: Counter[int] = Counter()
        self.pages: dict[int, list[str]] = defaultdict(list)  # by standing
        self.links: Counter[str] = Counter()

    def add(self, entry: Entry, image: str) -> None:
        standing = entry.standings.get(image, 0)
        self.standings[standing] += 1
        if standing:
            self.pages[standing].append(entry.url)
        link = entry.teasers.get(image)
        if link and (link in self.links or len(self.links) < _FEW):
            self.links[link] += 1

    def homes(self) -> set[str]:
        """The first page, and those that it belongs to: where it leads, or where it stands out."""
        [(usual, _)] = self.standings.most_common(1)
        homes = {self.first, *self.links}
        for standing, pages in self.pages.items():
            most = max(_FEW, self.standings.total() // _RARE if standing > 1 else 0)  # 1 is also a share image's
            if standing > usual and len(pages) <= most:
                homes.update(pages)
        return homes


class Placement:
    """`count` each batch of entries, `settle` with all of them shallowest first, then ask `elsewhere`."""

    def __init__(self, home: str) -> None:
        self._home = home
        self._pages = 0
        self._common: set[str] = set()
        self._borrowed: set[str] = set()  # keys
        self._homes: dict[str, set[str]] = {}  # of site-wide images
        self._borrowers: dict[str, str] = {}  # by key; "" where a page has the picture itself

    def count(self, entries: list[Entry]) -> None:
        self._pages += len(entries)
        counts: Counter[str] = Counter()
        for entry in entries:
            counts.update(entry.images)
            self._borrowed.update(map(key, entry.borrowed))
        # An image on most pages is on most pages of some batch, so no others need counting.
        self._common.update(image for image, count in counts.items() if count * 2 > len(entries))

    def settle(self, entries: Iterable[Entry], not_borrowed: Iterable[str]) -> None:
        self._borrowed.difference_update(map(key, not_borrowed))
        if not self._common and not self._borrowed:
            return
        uses: dict[str, _Uses] = {}
        for entry in entries:
            for image in self._common.intersection(entry.images):
                if image not in uses:
                    uses[image] = _Uses(entry.url)
                uses[image].add(entry, image)
            if self._borrowed:
                self._note_borrowed(entry)
        for image, each in uses.items():
            is_logo = each.links[self._home] * 2 >= each.standings.total()
            if each.standings.total() >= max(2 if is_logo else SITE_WIDE_FROM_PAGES, self._pages // 2 + 1):
                self._homes[image] = each.homes()

    def elsewhere(self, entry: Entry) -> dict[str, Reason]:
        """The images of an entry that another page lists in its place."""
        found = {}
        for image in entry.borrowed:
            if image not in self._homes and self._borrowers.get(key(image), entry.url) != entry.url:
                found[image] = Reason.SITE_WIDE
        for image in self._homes.keys() & entry.images:
            if entry.url not in self._homes[image]:
                found[image] = Reason.SITE_WIDE
        return found

    def _note_borrowed(self, entry: Entry) -> None:
        borrowed = set(entry.borrowed)
        for image in entry.images:
            if (picture := key(image)) not in self._borrowed:
                continue
            if image in borrowed:
                self._borrowers.setdefault(picture, entry.url)
            else:
                self._borrowers[picture] = ""

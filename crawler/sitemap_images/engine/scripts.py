"""Gives the pictures that external scripts name to the pages that load them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from sitemap_images import urls
from sitemap_images.choose.images import Chooser
from sitemap_images.model.facts import Picture, Sighting
from sitemap_images.model.reasons import Source
from sitemap_images.pictures.fold import Occurrence
from sitemap_images.read.html.srcset import Candidate
from sitemap_images.read.js import mentions
from sitemap_images.read.js.renditions import Named
from sitemap_images.read.references import Resolver

MAX_PICTURES_PER_SCRIPT = 5_000


class ScriptPictures:
    """Pages must come shallowest first, as the first to load a script gets its pictures.

    A relative name may mean another file in each folder, so the first page of each folder tries it too.
    """

    def __init__(self, chooser: Chooser) -> None:
        self.chooser = chooser
        self._unshared: dict[str, list[str]] = {}  # the images of each script that one page loads
        self._folders: dict[str, set[str]] = defaultdict(set)
        self._relative: dict[str, list[Named]] = {}

    def knows(self, script: str) -> bool:
        return script in self._relative

    def for_page(self, page: str, script: str, named: list[Named]) -> list[Picture]:
        """`named` is read only for a script that is not yet known."""
        is_known = self.knows(script)
        if is_known:
            if self._unshared.pop(script, None) is not None:
                self.chooser.evidence.note("shared", script)
            if not self._relative[script] or urls.folder(page) in self._folders[script]:
                return []
            named = [each for each in self._relative[script] if not self.chooser.gave_up(each.sizes[0].url)]
            self._relative[script], bases = named, [page]
        else:
            named, bases = named[:MAX_PICTURES_PER_SCRIPT], [page, script, urls.origin(page) + "/"]
            self._relative[script] = [each for each in named if not urls.is_whole(each.sizes[0].url)]
        self._folders[script].add(urls.folder(page))
        self.chooser.evidence.note("loaded", script, urls.folder(page), bool(self._relative[script]))
        resolvers = [Resolver(self.chooser.site, base) for base in bases]
        found = mentions.pictures(
            [Occurrence(_guesses(each.sizes, resolvers), is_named=True, keys=each.keys) for each in named]
        )
        if not is_known:
            self._unshared[script] = [each.url for picture in found for each in picture.sightings]
        return found

    def unshared(self) -> Iterator[str]:
        """The images from scripts that only one page loads."""
        return chain.from_iterable(self._unshared.values())


def _guesses(sizes: list[Candidate], resolvers: list[Resolver]) -> list[Sighting]:
    found: dict[str, Sighting] = {}
    for number, resolver in enumerate(resolvers):
        for each in sizes:
            if url := resolver.url(each.url):
                # Only the page's folder varies, so only its tries count against the name.
                guess = url if number else each.url
                found.setdefault(
                    url,
                    Sighting(url, Source.EXTERNAL_SCRIPT, each.width, guess, each.suggested_width),
                )
    return list(found.values())

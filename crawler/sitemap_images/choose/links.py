"""The links that answered otherwise than they are named: pages that are images, and images that are pages."""

from collections import Counter
from collections.abc import Iterable
from operator import itemgetter

from msgspec.structs import replace

from sitemap_images import urls
from sitemap_images.model.facts import Facts, Picture, Sighting
from sitemap_images.model.pages import Page
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.pictures import fold

_MAX_HOPS = 5
_MAYBE_IMAGES = ("image/", "application/octet-stream")


class Links:
    def __init__(self, files: Iterable[Page], pages: Iterable[str]) -> None:
        """`files` are the links that gave a redirect, or something else than a page. `pages` are named like images."""
        self._pages = set(pages)
        self._images: dict[str, Sighting] = {}
        redirects = {}
        for page in files:
            if page.reason is Reason.REDIRECT:
                redirects[page.url] = page.target
            elif page.detail.lower().startswith(_MAYBE_IMAGES):
                self._images[page.url] = Sighting(page.url, Source.LINK, guess=page.url)
        for url, target in redirects.items():
            for _ in range(_MAX_HOPS):
                target = redirects.get(target, target)
            if target in self._images or (urls.is_http(target) and urls.is_image_file(target)):
                self._images[url] = Sighting(target, Source.LINK, guess=target)

    def __bool__(self) -> bool:
        return bool(self._images or self._pages)

    def __repr__(self) -> str:
        return repr((sorted(self._images.items(), key=itemgetter(0)), sorted(self._pages)))

    def apply(self, facts: Facts, *, text_links: bool) -> list[Picture]:
        """A page's pictures, each with the image that it links to as its best size, and those that text links to."""
        pictures = facts.pictures
        if not self._pages.isdisjoint(facts.files):
            pictures = [teaser for each in pictures if (teaser := self._as_teaser(each)).sightings]
        if not (linked := [url for url in facts.links if url in self._images]):
            return pictures
        links = Counter(picture.link for picture in pictures)
        found = [
            self._enlarged(picture) if picture.link in self._images and links[picture.link] == 1 else picture
            for picture in pictures
        ]
        known = fold.keys(found)
        for url in linked if text_links else ():
            picture = Picture([self._images[url]])
            if known.isdisjoint(keys := fold.keys([picture])):
                found.append(picture)
                known |= keys
        return found

    def _as_teaser(self, picture: Picture) -> Picture:
        if not (page := next((each.url for each in picture.sightings if each.url in self._pages), "")):
            return picture
        return replace(
            picture, sightings=[each for each in picture.sightings if each.url != page], link=page, standing=0
        )

    def _enlarged(self, picture: Picture) -> Picture:
        reason = picture.reason if picture.reason is Reason.SELECTOR else None
        sightings = [self._images[picture.link], *(picture.sightings if picture.may_count else [])]
        return Picture(sightings, reason, picture.may_count, alt=picture.alt, standing=1, tags=picture.tags)

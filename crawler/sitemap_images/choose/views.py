"""Which pages are only another view of a page: filtered, sorted, or reached with a click parameter."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from sitemap_images import records
from sitemap_images.choose import filters
from sitemap_images.choose.pages import Duplicates, Reached, Scope
from sitemap_images.model.pages import Page

_FEW_PICTURES = 3  # so many may be a text page's furniture


class Views:
    """A view is left out unless it has an image that would otherwise be lost. The site's sitemap lists none."""

    def __init__(self, pages: Reached, scope: Scope, duplicates: Duplicates, start: str) -> None:
        self._pages, self._scope, self._duplicates = pages, scope, duplicates
        self.left_out = {url for url in pages.urls() if url != start and self._is_view(url)}
        self._keep_text_pages()
        if not self.left_out:
            return
        views = sorted(self.left_out, key=lambda url: (len(url), url))
        missing = {image for view in views for image in self._images_of(view)}
        for page in self._others(views, start):
            if not missing:
                return
            missing -= _images(page)
        for view in views:
            if not missing.isdisjoint(images := self._images_of(view)):
                self.left_out.remove(view)
                missing -= images

    def _is_view(self, url: str) -> bool:
        combines = self._scope.filters.combines(url)
        if not (combines or filters.base_and_extras(url)[1] or filters.unsorted(url) != url):
            return False
        if url in self._duplicates.home or self._scope.is_kept(url):
            return False
        if not (page := self._pages.get(url)) or page.declared is not None or self._scope.why_not_list(page):
            return False
        return combines or any(self._answers_like(page, *each) for each in _plainer(url))

    def _answers_like(self, page: Page, plainer: str, is_filter: bool) -> bool:
        """`is_filter` by the name of what the plainer URL lacks. That only counts where all else is alike."""
        home = self._duplicates.listable(plainer)
        if not home or self._duplicates.home.get(home) == page.url or not (plain := self._pages.get(home)):
            return False
        own, other = records.outline(page.record), records.outline(plain.record)
        if own.name != other.name or own.canonical == page.url:
            return False
        if is_filter or (own.wording == other.wording and own.picture_marks == other.picture_marks != []):
            return True
        return len(own.picture_marks) > max(_FEW_PICTURES, len(other.picture_marks) // 2)

    def _keep_text_pages(self) -> None:
        """Words combine in the paths of ordinary pages too, as in /help/size-guide. Those all show the same."""
        by_folder = defaultdict(list)
        for url in self.left_out:
            if "?" not in url:
                by_folder[url.split("/")[3]].append(url)
        for views in by_folder.values():
            if len(shown := self._images_of(views[0])) <= _FEW_PICTURES and all(
                self._images_of(each) == shown for each in views
            ):
                self.left_out.difference_update(views)

    def _images_of(self, view: str) -> set[str]:
        copies = map(self._pages.get, [view, *self._duplicates.of.get(view, ())])
        return {image for page in copies if page for image in _images(page)}

    def _others(self, views: list[str], start: str) -> Iterator[Page]:
        """The listable pages that are no views; first those that most likely have the views' images."""
        bases = map(self._pages.get, {filters.base_and_extras(view)[0] for view in views})
        for page in chain(filter(None, bases), self._pages.shallowest_first(start)):
            home = self._duplicates.home.get(page.url, page.url)
            if home not in self.left_out and not self._scope.why_not_list(page):
                yield page


def _plainer(url: str) -> Iterator[tuple[str, bool]]:
    """A URL without some of its parts, and whether those have a filter's name."""
    address, _, query = url.partition("?")
    extras = filters.base_and_extras(url)[1]
    named = [each for each in extras if filters.role(each) is filters.Role.FILTER]
    for dropped in filter(None, (named, extras, *([each] for each in extras))):
        rest = "&".join(each for each in query.split("&") if each not in dropped)
        yield f"{address}?{rest}" if rest else address, set(dropped) <= set(named)
    if (unsorted := filters.unsorted(url)) != url:
        yield unsorted, True


def _images(page: Page) -> set[str]:
    return {picture.sightings[0].url for picture in records.facts(page.record).pictures if picture.may_count}

"""Tells pages that are worth their request from calendars, filters, tool pages and other traps."""

import time
from collections import Counter
from collections.abc import Container, Iterator

from msgspec.structs import replace

from sitemap_images.choose import filters
from sitemap_images.choose.filters import Filters, Refinement
from sitemap_images.engine.frontier import patterns
from sitemap_images.engine.frontier.budgets import BY_URL, DEPTH_FIRST, Budget, Budgets, Route, Suspicion
from sitemap_images.engine.frontier.novelty import Kinds, Novelty, SeenContent
from sitemap_images.model.facts import Outline
from sitemap_images.model.pages import Page
from sitemap_images.model.reasons import Reason

# What a page without progress is charged. A dead end earns a step back, as trees have leaves and traps have few.
DEAD_END, FREE, STEP, LEAP, WASTE = -1, 0, 1, 5, 10

_MAX_TREE_DEPTH = 20  # a dead end further from the last progress is no sign that the site is finite
_MAX_ARCHIVE_DEPTH = 2  # from a year to a month to a day
_MAX_STREAK = 500
_SHORTEST_LIST = 3
_YEARS_AHEAD = 3
_PICTURES = (Novelty.PICTURE, Novelty.PICTURE_ONLY)


class Traps:
    def __init__(self, known_filters: Filters, seen: Container[str], *, ignore_noindex: bool) -> None:
        self.budgets = Budgets()
        self.ignore_noindex, self._filters, self._seen = ignore_noindex, known_filters, seen
        self._content = SeenContent()
        self._year = time.gmtime().tm_year
        self._text_streak = 0  # pages with new words and new links, since the last new picture or dead end
        self._preview_streak = 0  # the same of pages far in the future, with a new picture and no new word
        self._firsts: dict[int, int] = {}  # the first URL of each base that was seen only with an id or more parameters
        self._owners: dict[int, int] = {}  # the base on which some parameters were first seen in a list
        self._with_ids: list[tuple[str, int]] = []  # the first URL of each such base, and its depth
        self._has_session_ids = False
        self.kinds = Kinds()

    def judge(self, page: Page, outline: Outline, route: Route, new: list[str]) -> bool:
        """Reset or charge the budget of a page that has these new links. Returns whether it made progress."""
        suspicion = route.suspicion
        if suspicion is Suspicion.LISTED:
            suspicion = Suspicion.VARIANT if self._is_a_copy(page, outline) else Suspicion.LISTED
        if suspicion is Suspicion.VARIANT and self._filters.is_filtered(page.url):
            suspicion = Suspicion.FILTER  # as was learned while it waited
        novelty = self._novelty(page, outline, route, new)
        if self._is_progress(page, outline, novelty, suspicion, leads_on=bool(new)):
            self.budgets.progress += 1
            for budget in filter(None, (route.budget, route.referrer_budget)):
                budget.reset()
            return True
        if route.budget:
            route.budget.charge(self._cost(page, outline, novelty, suspicion, route, len(new)))
        return False

    def routes(
        self, links: list[str], new: list[str], route: Route, onward: Route, *, from_tool: bool
    ) -> Iterator[tuple[str, Route]]:
        """Each of the `new` among a page's links with its route: `onward`, and a budget if the link must wait."""
        refinements = self._filters.refinements(onward.referrer, links if route.refinement else new, route.refinement)
        is_calendar = bool(onward.since_progress) and _is_calendar(onward.referrer, new)
        lists = Counter(_form(link) for link in new if "?" in link) if not onward.since_progress else Counter()
        for link in new:
            refinement = refinements.get(link)
            budget = (
                self.budgets.get(Suspicion.TOOL) if from_tool and onward.since_progress else self.budget_by_kind(link)
            )
            if (
                not budget
                and (budget := self._budget_by_url(link, onward, refinement))
                and self._is_listed(link, lists)
            ):
                budget = self.budgets.get(Suspicion.LISTED, patterns.pattern(link))
            if not budget and onward.since_progress:
                budget = (is_calendar and self._budget_by_date(link)) or self._budget_by_referrer(link, route, onward)
            yield link, replace(onward, budget=budget, refinement=refinement) if budget or refinement else onward

    def budget_by_kind(self, link: str) -> Budget | None:
        """The budget of a link whose like were all tool pages, or all copies of known pages; None for any other."""
        if self.kinds.is_a_tool(link):
            return self.budgets.get(Suspicion.TOOL)
        return self.budgets.get(Suspicion.VARIANT, "canonical") if self.kinds.canonical_of(link) in self._seen else None

    def is_tool(self, page: Page, outline: Outline) -> bool:
        """Whether a page is marked noindex and nofollow, as a wiki's edit and history pages are."""
        return page.noindex and outline.nofollow and not self.ignore_noindex

    def guess_plain_urls(self) -> None:
        """Once an id in the path has proved to be a session's, try each page without it, so that its URL lasts."""
        while self._has_session_ids and self._with_ids:
            url, depth = self._with_ids.pop()
            for way, plain in enumerate(patterns.without_id(url)):
                budget = self.budgets.get(Suspicion.GUESS, str(way))
                self.budgets.hold(budget, plain, Route(depth=depth, budget=budget))

    def _is_listed(self, link: str, lists: Counter[tuple[str, ...]]) -> bool:
        """Whether a link is one of a list such as ?item=1, ?item=2. Many pages have ?do=edit and ?do=print."""
        if lists[_form(link)] < _SHORTEST_LIST or patterns.without_tokens(link) != link:
            return False
        base, extras = filters.base_and_extras(link)
        return self._owners.setdefault(hash(tuple(extras)), hash(base)) == hash(base)

    def _is_a_copy(self, page: Page, outline: Outline) -> bool:
        """Whether a page answers like a known one that has fewer parameters."""
        if page.reason:
            return False
        base = filters.base_and_extras(page.url)[0]
        if page.target in self._seen or self._content.had(base, outline.wording) or self._filters.combines(page.url):
            return True
        return self._filters.is_filtered(page.url) and self._content.had(base, outline.name)

    def _novelty(self, page: Page, outline: Outline, route: Route, new: list[str]) -> Novelty:
        if page.reason not in (None, Reason.LOGIN) or (page.noindex and not self.ignore_noindex):
            return Novelty.NOTHING
        novelty = self._content.add(page.url, outline)
        if route.suspicion is not Suspicion.VARIANT:
            return novelty
        if novelty is Novelty.PICTURE_ONLY and patterns.changes_id(page.url, new):  # its pictures carry the id too
            return Novelty.NOTHING
        if novelty is Novelty.NOTHING and new and not filters.base_and_extras(page.url)[1]:
            self._has_session_ids |= bool(patterns.without_id(page.url))
        return novelty

    def _is_progress(
        self, page: Page, outline: Outline, novelty: Novelty, suspicion: Suspicion | None, *, leads_on: bool
    ) -> bool:
        if suspicion is Suspicion.GUESS:  # the guess is right if it gives a known page
            return novelty is Novelty.NOTHING and not page.reason
        if novelty in _PICTURES:
            self._text_streak = 0
            # A calendar may make a preview for each of its pages, for ever.
            is_far = self._preview_streak or patterns.year(page.url) > self._year + _YEARS_AHEAD
            is_preview = is_far and leads_on and novelty is Novelty.PICTURE_ONLY
            self._preview_streak = self._preview_streak + 1 if is_preview else 0
            return self._preview_streak <= _MAX_STREAK
        if suspicion is Suspicion.KEPT:
            return False
        if novelty is Novelty.TEXT:
            if suspicion is Suspicion.FILTER or (suspicion is Suspicion.VARIANT and page.target):
                return False
            # Words alone can be made up for ever: by a clock, a random quotation or the echo of a search.
            self._text_streak = self._text_streak + 1 if leads_on or patterns.year(page.url) else 0
            return self._text_streak <= _MAX_STREAK
        is_later_page = page.noindex and not outline.nofollow and "page" in page.url
        if novelty is Novelty.SELECTION or is_later_page:
            return suspicion not in BY_URL and self._content.extends_a_list(page.url, outline)
        return False

    def _cost(
        self, page: Page, outline: Outline, novelty: Novelty, suspicion: Suspicion | None, route: Route, new_links: int
    ) -> int:
        """The charge for a page without progress."""
        if outline.shell or suspicion is Suspicion.LISTED:  # the one is yet to be rendered, and the other has an end
            return FREE
        if suspicion is Suspicion.KEPT:
            return STEP
        if suspicion is Suspicion.GUESS or self.is_tool(page, outline):
            return WASTE
        if page.reason not in (None, Reason.LOGIN):
            return STEP if new_links or suspicion not in DEPTH_FIRST else FREE
        if suspicion is Suspicion.FILTER:
            if page.noindex and not self.ignore_noindex:
                return WASTE
            if new_links or novelty is Novelty.SELECTION:
                return LEAP
            return FREE if novelty is Novelty.TEXT else STEP  # the next colour of a product may have its own picture
        if suspicion is Suspicion.VARIANT:
            if page.target:  # a copy, by its canonical
                return WASTE
            if novelty is Novelty.NOTHING:  # a path that ends here may be one of many empty ones, such as reviews
                return WASTE if new_links or "?" in page.url else STEP
            if not route.since_progress:  # it waited for its URL alone, and is a page of its own after all
                return FREE
        if suspicion not in DEPTH_FIRST and (year := patterns.year(page.url, bare=suspicion is Suspicion.CALENDAR)):
            if year > self._year + _YEARS_AHEAD and novelty not in _PICTURES:
                return WASTE
            if route.since_progress <= _MAX_ARCHIVE_DEPTH and year <= self._year:
                return FREE
            return STEP if patterns.year(page.url) else LEAP  # a whole year
        if new_links:
            return STEP
        if suspicion is Suspicion.CHAIN:  # it has an end, so it earns back what it cost
            return DEAD_END * route.chain_length
        if route.since_progress > _MAX_TREE_DEPTH:
            return STEP if novelty is Novelty.NOTHING and not page.noindex else FREE
        return DEAD_END if suspicion in DEPTH_FIRST else FREE

    def _budget_by_url(self, link: str, onward: Route, refinement: Refinement | None) -> Budget | None:
        """The budget of a link that is a filter or a variant of a known URL; None for any other."""
        named, extras = filters.base_and_extras(link)
        base = patterns.without_tokens(named)
        # The first URL of its base stands for the page, whatever else it carries.
        if base != link and base not in self._seen and self._firsts.setdefault(hash(base), hash(link)) == hash(link):
            if base != named:
                self._with_ids.append((link, onward.depth))
            return None
        names = {extra.partition("=")[0] for extra in extras}
        if self._filters.is_filtered(link):
            return self.budgets.get(Suspicion.FILTER, patterns.section(link) + min(names) if len(names) == 1 else "")
        if onward.chain_length:  # a chain has its own limit, whatever its URLs are
            return None
        if names or base != link:
            return self.budgets.get(Suspicion.VARIANT, patterns.section(base) + min(names, default=""))
        if refinement and refinement.steps > 1:  # it may combine filters that are not known yet
            return self.budgets.get(Suspicion.VARIANT, patterns.top_folder(link))
        return None

    def _budget_by_date(self, link: str) -> Budget | None:
        """The budget of a link from one date to another: one for each form of date, and one for the far future."""
        if not (year := patterns.year(link, bare=True)):
            return None
        form = patterns.top_folder(link) + patterns.without_words(patterns.pattern(link))
        return self.budgets.get(Suspicion.CALENDAR, form if year <= self._year + _YEARS_AHEAD else "")

    def _budget_by_referrer(self, link: str, route: Route, onward: Route) -> Budget:
        """The budget of a link on a page without progress, which was itself reached by `route`."""
        if onward.chain_length > self.budgets.limit:
            return self.budgets.too_long
        suspicion = Suspicion.CHAIN if onward.chain_length else Suspicion.OTHER_PATTERN
        if route.budget and route.suspicion is suspicion:  # patterns that feed each other stay in one budget
            return route.budget
        pattern = patterns.pattern(onward.referrer)
        if not onward.chain_length and patterns.pattern(link) == pattern:
            return self.budgets.get(Suspicion.SAME_PATTERN, pattern)
        return self.budgets.get(suspicion, patterns.without_words(pattern))


def _form(link: str) -> tuple[str, ...]:
    """Equal for the links that differ only in the values of parameters that may not name their page."""
    base, extras = filters.base_and_extras(link)
    return base, *(extra.partition("=")[0] for extra in extras)


def _is_calendar(url: str, links: list[str]) -> bool:
    """Whether a page has a date in its URL, or a year and links to dates."""
    return bool(patterns.year(url) or (patterns.year(url, bare=True) and any(map(patterns.year, links))))

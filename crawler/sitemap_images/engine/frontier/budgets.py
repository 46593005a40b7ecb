"""Limits the requests that a crawl spends on pages with nothing new.

A suspect link waits in a budget that it shares with links of its kind. A page without progress is charged to its
budget, and a page with progress resets it. The links of an exhausted budget are not followed.
"""

from collections import OrderedDict
from dataclasses import dataclass, field
from enum import Enum, auto

from msgspec import Struct

from sitemap_images.choose.filters import Refinement
from sitemap_images.engine.frontier import patterns

_LIMIT = 350  # plus one for every two pages of the site with progress
_LIMITS_PER_GROUP = 4
_BATCH, _LARGEST_BATCH = 16, 500
_FAR, _REFUND = 20, 10  # links between two pages with the same link, and what that earns back


class Suspicion(Enum):
    """Why a link waits."""

    CHAIN = auto()  # it is the only new link on a page without progress
    SAME_PATTERN = auto()  # it is one of several on such a page, and has that page's pattern
    OTHER_PATTERN = auto()  # it is one of several, and has another pattern
    CALENDAR = auto()  # it is on such a page, and both have a date in their URL
    TOOL = auto()  # it is on a noindex, nofollow page, or has the pattern of such pages
    VARIANT = auto()  # it is a known URL with more parameters, or with another id in the path
    FILTER = auto()
    LISTED = auto()  # it is one of these two, but in a real page's list of such links
    KEPT = auto()  # it has any of these suspicions, and --keep matches it
    GUESS = auto()  # nothing links to it: it is a known URL without its session id


BY_URL = (Suspicion.VARIANT, Suspicion.FILTER, Suspicion.LISTED)  # these apply whichever page has the link
# Depth first reaches the end of a chain or the leaves of a tree soonest, which shows that it is no trap.
DEPTH_FIRST = (Suspicion.CHAIN, Suspicion.SAME_PATTERN, Suspicion.OTHER_PATTERN)


class Route(Struct, frozen=True, gc=False):
    """How the crawl came to a page."""

    depth: int = 0
    since_progress: int = 0  # pages in a row before it that made no progress
    chain_length: int = 0  # of those, the last in a row that had only one new link
    redirects: int = 0
    budget: "Budget | None" = None  # in which it waited
    referrer: str = ""
    referrer_budget: "Budget | None" = None
    referrer_shape: int = 0
    repeats: int = 0  # pages in a row before it that repeated their referrer at a deeper path
    refinement: Refinement | None = None  # if its URL adds to its referrer's

    @property
    def suspicion(self) -> Suspicion | None:
        return self.budget.suspicion if self.budget else None


@dataclass(slots=True, eq=False)
class Group:
    """Budgets whose patterns differ only in words, such as one for each category. They have a limit in common."""

    spent: int = 0


@dataclass(slots=True, eq=False)
class Budget:
    suspicion: Suspicion
    group: Group
    spent: int = 0
    progress: int = 0  # pages
    waiting: OrderedDict[str, Route] = field(default_factory=OrderedDict)

    def charge(self, cost: int) -> None:
        self.spent = max(0, self.spent + cost)
        self.group.spent = max(0, self.group.spent + cost)

    def reset(self) -> None:
        self.spent = self.group.spent = 0
        self.progress += 1

    @property
    def is_probing(self) -> bool:
        """Whether to follow one chain to its end, as many at once would exhaust the budget before any ends."""
        return self.suspicion in DEPTH_FIRST and self.group.spent > _BATCH

    def take_batch(self) -> list[tuple[str, Route]]:
        if self.suspicion not in DEPTH_FIRST:
            count = min(len(self.waiting), _BATCH + self.progress, _LARGEST_BATCH)
            return [self.waiting.popitem(last=False) for _ in range(count)]
        batch = [self.waiting.popitem()]
        while self.waiting and len(batch) < _BATCH:
            if self.is_probing and next(reversed(self.waiting.values())).referrer != batch[0][1].referrer:
                break
            batch.append(self.waiting.popitem())
        return batch[::-1]  # so that the links of the deepest are the next to be taken


class Budgets:
    def __init__(self) -> None:
        self.progress = 0  # pages of the whole site
        self.too_long = Budget(Suspicion.CHAIN, Group())  # holds the next link of each chain that reached the limit
        self._all: dict[tuple[Suspicion, str], Budget] = {}
        self._groups: dict[tuple[Suspicion, str], Group] = {}
        self._with_links: dict[Budget, None] = {}

    @property
    def limit(self) -> int:
        return _LIMIT + self.progress // 2

    def get(self, suspicion: Suspicion, key: str = "") -> Budget:
        if not (budget := self._all.get((suspicion, key))):
            group = self._groups.setdefault((suspicion, patterns.without_words(key)), Group())
            budget = self._all[suspicion, key] = Budget(suspicion, group)
        return budget

    def hold(self, budget: Budget, url: str, route: Route) -> None:
        earlier = budget.waiting.setdefault(url, route)
        if budget.suspicion in DEPTH_FIRST and route.since_progress > earlier.since_progress + _FAR:
            # Pages far apart seldom share a link unless the site is finite.
            budget.charge(-_REFUND)
            del budget.waiting[url]
            budget.waiting[url] = route
        self._with_links[budget] = None

    def with_links(self) -> list[Budget]:
        return list(self._with_links)

    def is_exhausted(self, budget: Budget) -> bool:
        if budget is self.too_long:
            return True
        group_is_over = budget.group.spent >= _LIMITS_PER_GROUP * self.limit
        if budget.suspicion in (Suspicion.CHAIN, Suspicion.KEPT):  # each chain has the usual limit besides
            return group_is_over
        return budget.spent >= self.limit or (group_is_over and budget.spent > 0 and not budget.progress)

    def release(self) -> list[tuple[str, Route]]:
        """The next links to follow. Filters come last, so that they are not the first to show a picture."""
        ready = [budget for budget in self._with_links if not self.is_exhausted(budget)]
        ready = [budget for budget in ready if budget.suspicion is not Suspicion.FILTER] or ready
        released, probed = [], set()
        for budget in sorted(ready, key=lambda each: -each.spent):
            if budget.is_probing and budget.spent:
                if budget.group in probed:
                    continue
                probed.add(budget.group)
            released += budget.take_batch()
            if not budget.waiting:
                del self._with_links[budget]
        return released

"""The pages still to visit. It is never stored: after a crash, the stored pages' links lead to it again."""

import re
from collections import deque
from collections.abc import Awaitable, Callable, Iterable

from msgspec.structs import replace

from sitemap_images import urls
from sitemap_images.choose import filters
from sitemap_images.choose.pages import Scope
from sitemap_images.engine.frontier import patterns, traps
from sitemap_images.engine.frontier.budgets import BY_URL, Budget, Route, Suspicion
from sitemap_images.engine.frontier.traps import Traps
from sitemap_images.model.facts import Outline
from sitemap_images.model.pages import Page
from sitemap_images.model.reasons import Reason
from sitemap_images.model.summary import Summary
from sitemap_images.rules import actions
from sitemap_images.text import count

__all__ = ["SEED", "Frontier", "Route"]

MAX_FEEDS = 5
MAX_DEPTH = 10_000
MAX_REPEATS = 2  # times in a row that a page repeats its referrer at a deeper path
MAX_REDIRECTS = 20
_MAX_SUBDOMAINS = _MAX_EXAMPLES = 100
_is_feed = re.compile(r"(?:rss|atom|rdf)\+xml|/xml\b.*\b(?:rss|atom|feed)", re.I).search  # a type, then a path
_is_of_comments = re.compile(r"\bcomments?\b").search

SEED = Route()
_SETTLED = (Suspicion.LISTED, Suspicion.KEPT, Suspicion.TOOL, Suspicion.GUESS)


class Frontier:
    """Pages are judged in the order in which they were taken, so a crawl does not depend on which answers first."""

    def __init__(self, scope: Scope, summary: Summary) -> None:
        self.scope, self.job, self.summary = scope, scope.job, summary
        self.seen: dict[str, str | None] = {}  # with the date that a sitemap declares, if one lists it
        self._feeds: dict[str, bool] = {}
        self._queue: deque[str] = deque()
        self._routes: deque[Route] = deque()
        self._next_level: dict[str, Route] = {}  # with --max-depth
        self._under_way: deque[str] = deque()
        self._results: dict[str, tuple[Page, Outline, Route] | None] = {}
        self._taken = 0
        self._traps = Traps(scope.filters, self.seen, ignore_noindex=self.job.ignore_noindex)
        self._budgets = self._traps.budgets
        self._closed: dict[str, str] = {}  # an example of each trap, by pattern
        self._files: dict[str, tuple[Route, Route]] = {}  # links that are named like images, with their ways
        self._asked: set[int] = set()  # those that were taken
        self._actions: set[int] = set()
        self._subdomains: set[str] = set()

    def __len__(self) -> int:
        return len(self._queue)

    @property
    def is_cut(self) -> bool:
        """Whether --max-pages has left pages to take."""
        return self._taken >= self.job.max_pages and bool(self._queue)

    def add(self, url: str, route: Route = SEED, declared: str | None = None) -> None:
        self.seen[url] = declared
        if reason := self.scope.why_not_fetch(url, is_vouched_for=route is SEED):
            self._leave_out(reason, url)
        elif self.job.max_depth is not None and route.depth > self.job.max_depth:
            self._leave_out(Reason.LIMIT, url)
        else:
            self._enqueue(url, route)

    def add_links(self, links: list[str]) -> bool:
        """Add what a feed links to, as if the start page did. Returns whether there is now a page to take."""
        new = [link for link in links if link not in self.seen]
        self._follow(self._traps.routes(new, new, SEED, Route(referrer=self.scope.site.root), from_tool=False))
        self._refill()
        return bool(self._queue)

    async def add_files(self, pages_among: Callable[[list[str]], Awaitable[set[str]]]) -> bool:
        """Add the links that are named like images, and answer as pages. Returns whether there is one to take."""
        files, self._files = self._files, {}
        if self._taken >= self.job.max_pages:
            return False
        pages = await pages_among([url for url in files if url not in self.seen and not self.scope.why_not_fetch(url)])
        for url in filter(pages.__contains__, files):
            self._follow(self._traps.routes([url], [url], *files[url], from_tool=False))
        self._refill()
        return bool(self._queue)

    def take_feeds(self) -> list[str]:
        """The feeds that pages have named since the last call."""
        feeds = [url for url, is_taken in self._feeds.items() if not is_taken]
        self._feeds = dict.fromkeys(self._feeds, True)
        return feeds if self.job.max_depth is None else []

    def take(self) -> tuple[str, Route] | None:
        """The next page, if one is ready. `done` must follow."""
        if not self._queue or self._taken >= self.job.max_pages:
            return None
        url, route = self._queue.popleft(), self._routes.popleft()
        self._taken += 1
        self._under_way.append(url)
        return url, route

    def again(self, pages: dict[str, Route]) -> None:
        """Queue pages for another visit, ahead of all others."""
        self._taken -= len(pages)
        for url in sorted(pages, reverse=True):
            self._queue.appendleft(url)
            self._routes.appendleft(pages[url])

    def done(self, page: Page, outline: Outline, route: Route, *, follow: bool) -> None:
        """Take a page's result. Its links are queued once all pages that were taken before it are done."""
        if not self._under_way:  # the start page, which is visited without being taken
            self._taken += 1
            self._under_way.append(page.url)
            # Where even that is noindex, as on a staging site, it tells nothing about a page.
            self._traps.ignore_noindex |= page.noindex
        elif page.url != self._under_way[0]:  # it may have long to wait, so keep little of it
            page = replace(page, record=b"")
            if not route.refinement:
                outline = replace(outline, links=[link for link in outline.links if link not in self.seen])
        self._results[page.url] = (page, outline, route) if follow else None
        while self._under_way and self._under_way[0] in self._results:
            if result := self._results.pop(self._under_way.popleft()):
                self._judge(*result)
        if not self._under_way:
            self._refill()

    def finish(self) -> None:
        """Count what was never visited, and let go of what only the walk needed."""
        unvisited = dict.fromkeys([*self._queue, *self._next_level, *self._traps.kinds.waiting()], Reason.LIMIT)
        closed = []
        for budget in self._budgets.with_links():
            if budget.suspicion is Suspicion.GUESS:
                continue
            waiting = [url for url in budget.waiting if budget.suspicion in BY_URL or url not in self.seen]
            reason = Reason.TRAP if self._budgets.is_exhausted(budget) else Reason.LIMIT
            unvisited |= dict.fromkeys(waiting, reason)
            budget.waiting.clear()
            if waiting and reason is Reason.TRAP and budget.suspicion in (*BY_URL, Suspicion.TOOL):
                closed.append((len(waiting), self.scope.site.published(waiting[0])))
            elif waiting and reason is Reason.TRAP:
                self._closed.setdefault(patterns.pattern(waiting[0]), waiting[0])
        for url, reason in unvisited.items():
            self._leave_out(reason, url)
        if self._queue:
            self.summary.warn(f"The crawl stopped at --max-pages {self.job.max_pages:,}.")
        for example in sorted(self._closed.values()):
            self.summary.warn(f"An endless chain of pages was closed at {example}. Use --exclude to skip it.")
        for links, example in sorted(closed, reverse=True):
            self.summary.warn(
                f"Not followed, as their like showed nothing new: {count(links, 'link')} such as {example}. "
                "Use --keep to follow them."
            )
        self.summary.subdomains = sorted(self._subdomains)
        self.seen.clear()

    def trap_examples(self) -> dict[str, str]:
        """After `finish`, a URL for each endless chain that was closed."""
        return self._closed

    def _enqueue(self, url: str, route: Route) -> None:
        self._queue.append(url)
        self._routes.append(route)

    def _refill(self) -> None:
        """Once all else is done, go on with the next level, or with the links that wait in budgets."""
        if self._queue:
            return
        for url, route in self._next_level.items():
            if url not in self.seen:
                self.add(url, route)
        self._next_level = {}
        self._traps.guess_plain_urls()
        while not self._queue and (released := self._budgets.release()):
            for url, route in released:
                if route.suspicion not in BY_URL and url in self.seen:
                    continue
                budget = None if route.suspicion in _SETTLED else self._traps.budget_by_kind(url)
                if budget and budget is not route.budget:  # as was learned while it waited
                    self._reroute(url, route, budget)
                else:
                    self.add(url, route, self.seen.get(url))

    def _judge(self, page: Page, outline: Outline, route: Route) -> None:
        """Decide whether a page made progress, and queue or hold back its new links."""
        self._note(outline)
        self._learn(page, outline, route)
        if page.reason is Reason.NOT_HTML and _is_feed(f"{page.detail} {urls.path_and_query(page.url)}"):
            self._add_feed(page.url)
        if page.reason is Reason.REDIRECT:
            self._redirect(page, route)
            return
        seen = self.seen
        links, files = outline.links, [url for url in outline.files if hash(url) not in self._asked]
        if outline.actions and self.job.keep:
            links = links + list(filter(self.scope.is_kept, outline.actions))
        if urls.is_image_file(page.url):  # then its neighbours are likely pages too
            links, files = links + files, []
        new = [link for link in links if link not in seen]
        made_progress = self._traps.judge(page, outline, route, new)
        if not new and not files and not route.refinement:
            return
        is_repeat = (
            outline.shape and outline.shape == route.referrer_shape and _level(page.url) > _level(route.referrer)
        )
        onward = Route(
            depth=route.depth + 1,
            since_progress=0 if made_progress else route.since_progress + 1,
            chain_length=0 if made_progress or len(new) > 1 else route.chain_length + 1,
            referrer=page.url,
            referrer_budget=route.budget,
            referrer_shape=outline.shape,
            repeats=route.repeats + 1 if is_repeat else 0,
        )
        if onward.depth > MAX_DEPTH or onward.repeats >= MAX_REPEATS or patterns.loops(page.url):
            self._close(new)
        else:
            from_tool = self._traps.is_tool(page, outline)
            self._follow(self._traps.routes(links, new, route, onward, from_tool=from_tool))
            self._files |= dict.fromkeys(files, (route, onward))
            self._asked.update(map(hash, files))

    def _learn(self, page: Page, outline: Outline, route: Route) -> None:
        """Go on with the links that waited for the first of their pattern."""
        canonical = page.target
        if canonical and any(self._leads_elsewhere(page, link) for link in outline.links):
            canonical = ""
        waited = self._traps.kinds.note(page.url, route, canonical, is_tool=self._traps.is_tool(page, outline))
        for link, way in waited.items():
            self._reroute(link, way, self._traps.budget_by_kind(link))

    def _leads_elsewhere(self, copy: Page, link: str) -> bool:
        """Whether a link is new, and to more than the canonical, the copy's like or a variant."""
        if link in self.seen or link == copy.target or patterns.pattern(link) == patterns.pattern(copy.url):
            return False
        return not filters.base_and_extras(link)[1] and not self._traps.budget_by_kind(link)

    def _reroute(self, link: str, route: Route, budget: Budget | None) -> None:
        self.seen.pop(link, None)
        self._follow([(link, replace(route, budget=budget))])

    def _note(self, outline: Outline) -> None:
        """Record a page's action links, feeds and subdomains."""
        for url in outline.commands + [url for url in outline.actions if not self.scope.is_kept(url)]:
            if hash(url) not in self._actions and url not in self.seen:  # another page may link there plainly
                self._actions.add(hash(url))
                self._leave_out(Reason.ACTION, url)
        for url in outline.feeds:
            self._add_feed(url)
        if outline.other_hosts and len(self._subdomains) < _MAX_SUBDOMAINS:
            self._subdomains.update(outline.other_hosts)

    def _add_feed(self, url: str) -> None:
        if len(self._feeds) < MAX_FEEDS and not _is_of_comments(url) and not actions.may_act(url):
            self._feeds.setdefault(url, False)

    def _redirect(self, page: Page, route: Route) -> None:
        target = page.target
        if route.budget and route.suspicion is Suspicion.GUESS:
            route.budget.charge(traps.WASTE)
        elif target in self.seen or not target.startswith(self.scope.site.root):
            if route.budget and route.suspicion in (Suspicion.VARIANT, Suspicion.FILTER, Suspicion.TOOL):
                route.budget.charge(traps.WASTE)
        elif route.redirects == MAX_REDIRECTS:
            self._close([target])
        else:
            is_vouched_for = route is SEED and target == page.url + "/"
            self.add(target, SEED if is_vouched_for else replace(route, redirects=route.redirects + 1))

    def _follow(self, links: Iterable[tuple[str, Route]]) -> None:
        for link, route in links:
            if self.job.max_depth is not None:  # which ends every trap
                self._next_level.setdefault(link, replace(route, budget=None))
            elif self.scope.why_not_fetch(link):
                self.add(link, route)
            elif not route.budget:
                self.seen[link] = None
                if not self._traps.kinds.holds(link, route):
                    self._enqueue(link, route)
            else:
                budget = self._budgets.get(Suspicion.KEPT) if self.scope.is_kept(link) else route.budget
                route = route if budget is route.budget else replace(route, budget=budget)
                self._budgets.hold(budget, link, route)
                if route.suspicion in BY_URL:  # any other may yet be found on a page with progress
                    self.seen[link] = None

    def _close(self, links: list[str]) -> None:
        for link in links:
            self.seen[link] = None
            self._leave_out(Reason.TRAP, link)
        if links and len(self._closed) < _MAX_EXAMPLES:
            self._closed.setdefault(patterns.pattern(links[0]), links[0])

    def _leave_out(self, reason: Reason, url: str) -> None:
        self.summary.leave_out_page(reason, self.scope.site.published(url))


def _level(url: str) -> int:
    return url.partition("?")[0].count("/")

"""Which pages can be listed, and which are duplicates of which."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Protocol
from urllib.parse import unquote

from sitemap_images import urls
from sitemap_images.choose.filters import Filters
from sitemap_images.model.limits import MAX_URL_LENGTH
from sitemap_images.model.pages import Page
from sitemap_images.model.reasons import Reason
from sitemap_images.options.job import Job
from sitemap_images.rules import actions
from sitemap_images.site import Site
from sitemap_images.web.robots import GOOGLEBOT, Robots

MAX_HOPS = 20
_FAULTY_FROM_PATHS = 10  # a smaller site may really have one canonical for most of its paths


class Reached(Protocol):
    """The pages of one run."""

    def get(self, url: str) -> Page | None: ...
    def urls(self) -> Iterator[str]: ...
    def shallowest_first(self, start: str) -> Iterator[Page]: ...
    def pointing(self) -> Iterator[Page]: ...
    def identical(self) -> Iterator[Page]: ...
    def count_paths(self) -> int: ...


class Scope:
    """Which URLs of a site a job fetches and lists. `robots` gives the site's current rules."""

    def __init__(self, job: Job, site: Site, robots: Callable[[], Robots]) -> None:
        self.job, self.site, self.robots = job, site, robots
        self.filters = Filters()  # the frontier teaches it

    def is_kept(self, url: str) -> bool:
        return bool(self.job.keep) and any(matches(self.job.keep, each) for each in (url, self.site.published(url)))

    def why_not_fetch(self, url: str, *, is_vouched_for: bool = False) -> Reason | None:
        """The site's sitemap and --seed vouch for a URL."""
        if len(url) > MAX_URL_LENGTH:
            return Reason.TOO_LONG
        if not self.robots().lets_us_fetch(self.site.ruled(url)):
            return Reason.ROBOTS
        act = actions.of(url, has_credentials=self.site.has_credentials)
        if act is actions.Act.SURELY or (act and not is_vouched_for and not self.is_kept(url)):
            return Reason.ACTION
        return Reason.EXCLUDED if self._is_excluded(url) else None

    def why_no_page(self, page: Page) -> Reason | None:
        """What its answer says against it, unless that is a judgement which --keep overrules."""
        is_overruled = page.reason is Reason.SOFT_404 and self.is_kept(page.url) and not page.target
        return None if is_overruled else page.reason

    def why_not_list(self, page: Page) -> Reason | None:
        if reason := self.why_no_page(page):
            return reason
        if not self.robots().allows(self.site.ruled(page.url), GOOGLEBOT):
            return Reason.GOOGLEBOT
        if not self.job.ignore_noindex:
            if page.is_noindex:
                return Reason.NOINDEX
            if page.noimageindex:
                return Reason.NOIMAGEINDEX
        if len(self.site.published(page.url)) > MAX_URL_LENGTH:
            return Reason.TOO_LONG
        if matches(self.job.unlist, page.url):
            return Reason.UNLISTED
        return Reason.EXCLUDED if self._is_excluded(page.url) else None

    def _is_excluded(self, url: str) -> bool:
        include, exclude = self.job.include, self.job.exclude
        if not include and not exclude:
            return False
        return bool(include and not matches(include, url)) or matches(exclude, url)


def matches(patterns: tuple[re.Pattern[str], ...], url: str) -> bool:
    """People write a path as it reads or as it is encoded, and some paste the whole URL."""
    for pattern in patterns:
        subject = url if "://" in pattern.pattern else urls.path_and_query(url)
        if pattern.search(subject) or pattern.search(unquote(subject)):
            return True
    return False


class Duplicates:
    """Each page is listed once, at its home: its canonical, or the shortest URL with the same content."""

    def __init__(self, pages: Reached, scope: Scope) -> None:
        self._pages, self._scope = pages, scope
        self.home: dict[str, str] = {}  # of the pages that are not their own
        self.of: dict[str, list[str]] = defaultdict(list)
        self.faulty_canonical = ""
        named = {page.url: page.target for page in pages.pointing() if not scope.why_not_list(page)}
        self._find_faulty_canonical(named)
        steps = {
            url: target
            for url, canonical in named.items()
            if canonical != self.faulty_canonical and (target := self.listable(canonical)) and target != url
        }
        shortest: dict[int, str] = {}
        for page in pages.identical():
            if page.url not in steps and not scope.why_not_list(page):
                home = shortest.setdefault(page.digest, page.url)
                steps[page.url] = page.url if scope.is_kept(page.url) else home
        for url in sorted(steps):
            if (home := _last_step(url, steps)) != url:
                self.home[url] = home
                self.of[home].append(url)

    def listable(self, url: str) -> str | None:
        """The listable page that a URL is or redirects to."""
        for _ in range(MAX_HOPS):
            if not (page := self._pages.get(url)):
                return None
            if page.reason is not Reason.REDIRECT:
                return None if self._scope.why_not_list(page) else url
            url = page.target
        return None

    def _find_faulty_canonical(self, named: dict[str, str]) -> None:
        """A canonical that most of the site's paths name is a mistake in its template."""
        paths: dict[str, set[str]] = defaultdict(set)
        for url, canonical in named.items():
            paths[canonical].add(url.partition("?")[0])
        canonical = max(paths, key=lambda each: len(paths[each]), default="")
        naming = len(paths[canonical] | {canonical.partition("?")[0]})
        if naming * 2 > _FAULTY_FROM_PATHS and naming * 2 > self._pages.count_paths() >= _FAULTY_FROM_PATHS:
            self.faulty_canonical = canonical


def _last_step(url: str, steps: dict[str, str]) -> str:
    """Where canonicals lead; of a circle, its shortest URL. A page at the start of too long a chain stays itself."""
    trail = [url]
    while (url := steps.get(url, url)) not in trail:
        if len(trail) == MAX_HOPS:
            return trail[0]
        trail.append(url)
    return min(trail[trail.index(url) :], key=lambda each: (len(each), each))

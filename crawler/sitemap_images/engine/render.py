"""Which pages are opened in a browser, and what the summary says of it."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from uuid import uuid4

from sitemap_images import records
from sitemap_images.browser import rendering
from sitemap_images.browser.rendering import NoBrowser, Overloaded, Rendered, RenderTask
from sitemap_images.engine.context import Context
from sitemap_images.model.appearance import Box
from sitemap_images.model.errors import Failed
from sitemap_images.model.facts import Outline
from sitemap_images.read.document import Unreadable
from sitemap_images.read.page import Reading
from sitemap_images.text import count
from sitemap_images.web.credentials import Credentials


class Layouts:
    """Where samples differ, the larger size stands, which errs towards no finding."""

    def __init__(self) -> None:
        self._largest: dict[tuple[int, int], Box] = {}  # by template and slot
        self._heroes: dict[int, dict[int, Box]] = defaultdict(dict)  # by template, then slot

    def learn(self, outline: Outline) -> None:
        if not outline.boxes or not outline.template:
            return
        for box in outline.boxes:
            if box.slot:
                place = outline.template, box.slot
                self._largest[place] = max(box, self._largest.get(place, box), key=_rank)
        hero = _hero(outline.boxes) or Box("", 0, 0)
        heroes = self._heroes[outline.template]
        heroes[hero.slot] = max(hero, heroes.get(hero.slot, hero), key=_rank)

    def shown(self, outline: Outline, urls: Collection[str], slot: int) -> Box | None:
        """Returns the largest box of the picture with these URLs, or on an unrendered page that of its slot."""
        if outline.rendered:
            return max((box for box in outline.boxes if box.url in urls), key=_rank, default=None)
        box = self._largest.get((outline.template, slot))
        return box if box and box.scaled else None

    def hero(self, outline: Outline) -> Box | None:
        """Returns the largest picture of the first screen; for an unrendered page, if the samples agree on its slot."""
        if outline.rendered:
            return _hero(outline.boxes)
        heroes = list(self._heroes.get(outline.template, {}).values())
        return heroes[0] if len(heroes) == 1 and heroes[0].slot else None


def _rank(box: Box) -> tuple[int, int, bool, str]:
    return box.width, box.height, box.scaled, box.url


def _hero(boxes: Iterable[Box]) -> Box | None:
    """Among equals, one that loads at once."""
    in_view = (box for box in boxes if box.first_screen)
    return max(in_view, key=lambda box: (box.first_screen, not box.lazy), default=None)


SAMPLES = 3  # of each template

_Key = tuple[int, bool]


class Templates:
    """What is learnt applies only from the next round on, so the order within a round changes nothing."""

    def __init__(self) -> None:
        self._wanted: set[str] = set()
        self._unrendered: dict[_Key, set[str]] = defaultdict(set)
        self._sampled: dict[_Key, set[str]] = defaultdict(set)
        self._gainful: set[_Key] = set()
        self._gaining: set[_Key] = set()  # in this round too

    def wants(self, url: str, outline: Outline) -> bool:
        return url in self._wanted or _key(outline) in self._gainful

    def remember(self, url: str, last: Outline) -> None:
        """A page that needed the browser last time goes straight to it."""
        if last.gained:
            self._wanted.add(url)

    def note(self, url: str, outline: Outline) -> None:
        key = _key(outline)
        self._unrendered[key].discard(url)
        if outline.rendered or url in self._wanted:
            self._sampled[key].add(url)
        else:
            self._unrendered[key].add(url)
        if outline.gained:
            self._gaining.add(key)

    def next_round(self) -> list[str]:
        """Returns the pages to visit again, in the browser: samples of each template, then all where that paid."""
        self._gainful |= self._gaining
        due: list[str] = []
        for key, waiting in self._unrendered.items():
            pages = sorted(waiting)
            if key not in self._gainful:
                lacking = max(0, SAMPLES - len(self._sampled[key]))
                pages = pages[:: max(1, len(pages) // SAMPLES)][:lacking]
            waiting.difference_update(pages)
            self._sampled[key].update(pages)
            due += pages
        self._wanted.update(due)
        return due


def _key(outline: Outline) -> _Key:
    """Lists that are too short for a load-more button say nothing of the long ones."""
    return outline.template, outline.hides_pictures


_TOLERATED_SHARE = 1 / 5  # of shells that cannot be rendered


class Renderer:
    def __init__(self, context: Context) -> None:
        self._last_good = context.last_good
        self.web, self.readers, self.state = context.web, context.readers, context.state
        self.job, self.site, self.summary = context.job, context.site, context.summary
        self.layouts = Layouts()
        self.no_browser = ""  # why there is none, once that is known
        self._templates = Templates()
        self._shells: set[str] = set()  # left unrendered
        self._hiding: set[str] = set()  # likewise
        self._cut_short: set[str] = set()
        self._withheld: dict[str, set[str]] = defaultdict(set)  # by the reason
        self._clicked: set[str] = set()
        self._run = uuid4().hex
        self.readers.on_close.append(lambda: rendering.finish(self._run))

    def wants(self, url: str, outline: Outline) -> bool:
        if self.job.render == "never" or (outline.refresh and not outline.rendered):
            return False
        if self.job.render == "always" or outline.shell:
            return True
        if self.job.render == "auto":
            return self._templates.wants(url, outline)
        return outline.hides_pictures and bool(self.job.click)

    def remember(self, url: str, last: Outline) -> None:
        self._templates.remember(url, last)

    def note(self, url: str, outline: Outline) -> None:
        """Takes in a page that was visited."""
        self._shells.discard(url)
        self._hiding.discard(url)
        if outline.rendered:
            self.layouts.learn(outline)
        elif outline.shell and not outline.refresh:
            self._shells.add(url)
        elif outline.hides_pictures and self.job.render in ("shells", "never"):
            self._hiding.add(url)
        if self.job.render == "auto" and outline.template and not outline.shell:
            self._templates.note(url, outline)

    def next_round(self) -> list[str]:
        """Returns the pages to visit again, in the browser."""
        return self._templates.next_round()

    async def render(self, reading: Reading, proxy: str) -> bytes | None:
        """Returns the packed facts; None if there is no browser and the job can do without. Raises Unreadable.

        `proxy` is the one that a middleware sent the page through.
        """
        if not self.no_browser:
            try:
                return self._accept(reading.url, await self._in_turn(reading, proxy))
            except NoBrowser as error:
                self.no_browser = str(error)
        if self.job.render != "shells":
            raise Failed(f"--render {self.job.render} needs a browser. {self.no_browser}")
        if self.job.click:
            raise Failed(f"--click needs a browser. {self.no_browser}")
        return None

    def check(self, start: str) -> None:
        """Warns of what the browser, or the lack of one, has cost. Raises Failed for a site that is mostly shells."""
        warn = self.summary.warn
        if self._shells:
            shells = len(self._shells)
            what = f"{shells:,} of {self.summary.crawled:,} pages, such as {min(self._shells)}, "
            what += "are empty until JavaScript runs"
            if self.no_browser and (start in self._shells or shells >= self.summary.crawled * _TOLERATED_SHARE):
                raise Failed(f"{what}. {self.no_browser}\nTo list only what needs no browser, add --render never.")
            warn(f"{what}, and were not rendered. {self.no_browser}".strip())
        if self._hiding and not self.job.click:
            warn(
                f'Pictures may be hidden behind a "Load more" button on {_some(self._hiding, "page")}. '
                "--render auto presses it in a browser."
            )
        for reason, addresses in sorted(self._withheld.items()):
            example = min(set(filter(self.site.own, addresses)) or addresses)
            warn(
                f"Pages were rendered without {count(len(addresses), 'file')} that they ask for, such as {example}: "
                f"{reason}. Pictures may be missing."
            )
        if self._cut_short:
            warn(f"A limit of scrolls, presses, requests or time ended the render of {_some(self._cut_short, 'page')}.")
        is_resumed = self.summary.unchanged and not self.summary.rendered
        for selector in self.job.click:
            if selector not in self._clicked and not is_resumed:
                warn(f"--click {selector} matched nothing visible on {count(self.summary.rendered, 'rendered page')}.")

    async def _in_turn(self, reading: Reading, proxy: str) -> Rendered:
        config, credentials = self.web.for_browser()
        pace = self.web.paces[reading.site.origin]
        async with pace.for_browser() as delay:
            task = RenderTask(
                reading=reading,
                config=replace(config, proxy=proxy),
                robots=dict(self.web.robots.rules),
                delay=delay,
                chromium=self.job.chromium,
                credentials=Credentials() if self.job.lists_public_only else credentials,
                measure=reading.audit and self.job.render in ("auto", "always"),
                run=self._run,
            )
            began = time.monotonic()
            result = await self.readers.render(rendering.render_and_read, task)
            if isinstance(result.error, Overloaded):
                pace.learn(result.error.status, began, result.error.retry_after)
        return result

    def _accept(self, url: str, result: Rendered) -> bytes:
        self.summary.requests += result.requests
        self.summary.downloaded_bytes += result.downloaded_bytes
        if result.error:
            raise result.error
        if result.unanswered:
            self._doubt(url, result)
        self.summary.rendered += 1
        self._clicked |= result.clicked
        for address, reason in result.withheld.items():
            self._withheld[reason].add(address)
        if result.cut_short:
            self._cut_short.add(url)
        return result.record

    def _doubt(self, url: str, result: Rendered) -> None:
        """Raises Unreadable if the page has lost pictures or links, and something went wrong that did not last time."""
        stored = self.state.known(url)
        if not stored or not stored.record or not self._last_good.doubts(stored):
            return
        last, now = records.outline(stored.record), records.outline(result.record)
        begun = result.unanswered.keys() - set(last.unanswered)
        has_lost = not ({*last.picture_marks} <= {*now.picture_marks} and {*last.links} <= {*now.links})
        if last.rendered and begun and has_lost:
            raise Unreadable(result.unanswered[min(begun)])


def _some(urls: set[str], noun: str) -> str:
    return f"{count(len(urls), noun)}, such as {min(urls)}"

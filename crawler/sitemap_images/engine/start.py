"""Where a crawl begins: robots.txt, and the site at which the start URL ends up."""

import re
import time

from msgspec.structs import replace

from sitemap_images import records, urls
from sitemap_images.engine import answers, last_good, sitemaps
from sitemap_images.engine.context import Run, Web
from sitemap_images.engine.crawl import Crawl
from sitemap_images.engine.visit import Visit, page_request
from sitemap_images.model.errors import Doubted, Failed
from sitemap_images.model.facts import Outline
from sitemap_images.model.pages import Asset, Page
from sitemap_images.model.reasons import Reason
from sitemap_images.read.document import Unreadable
from sitemap_images.read.page import Reading, read_packed
from sitemap_images.site import Site
from sitemap_images.web import fetching
from sitemap_images.web.messages import Blocked, FetchError, Refused, Response
from sitemap_images.web.robots import Robots, rules_in

MAX_HOPS = 10


class Forbidden(Failed):
    """robots.txt closes the start page to us."""


async def open_site(run: Run, *, follow: bool = True) -> tuple[Crawl, Page, Outline]:
    """Follow the start URL to a page, and visit it."""
    job = run.job
    typed = url = job.address
    advice = "Check it in a browser."
    for _ in range(MAX_HOPS):
        response = await _start_response(run, url, with_sitemap=follow and url == typed and job.max_depth is None)
        if response.location and response.header("Set-Cookie"):
            advice = "It sets a cookie, and we keep none: export it from a browser, and give it with --cookies."
        root = urls.origin(url) + "/" if job.command == "explain" and not job.public_url else _root(typed, url)
        site = job.site_at(root)
        if not (target := response.location):
            crawl = await begin_crawl(run, site, follow=follow)
            crawl.start_url = site.page(url) or url
            visit = crawl.visitor.begin(crawl.start_url, None)
            await crawl.visitor.request_for(visit)
            page, outline = await crawl.visitor.read(visit, response)
            if page.reason is not Reason.REDIRECT:
                _check_for_a_login(run, crawl.visitor.begin(site.page(typed) or url, None), page, outline, response)
                if page.failing_since and not outline.rendered and (page.reason or page.fetched < run.state.began):
                    run.state.save(page)
                    kind = Doubted if visit.is_doubted else Failed
                    raise kind(f"The start page {url} failed: {page.detail}. Run again when the site is well.")
                return crawl, page, outline
            target, run.web.robots.site = page.target, None
        url = site.crawled(target)
    raise Failed(f"The start page {typed} redirects in a loop, or more than {MAX_HOPS} times. {advice}")


def _check_for_a_login(run: Run, typed: Visit, page: Page, outline: Outline, response: Response) -> None:
    """Raises Failed if a login has taken the place of the start page and its pictures."""
    before = typed.outline.picture_marks
    if not typed.stored or typed.stored.reason or not answers.asks_for_a_login(outline, response.body):
        return
    has_changed = typed.url != page.url or not set(before) <= set(outline.picture_marks)
    if not has_changed or page.failing_since or run.last_good.is_forced:
        return
    if answers.is_a_login(page.url, outline):
        raise Failed(
            f"The start page {typed.url} now leads to a login, {page.url}. That is never published by itself.\n"
            "Open the site, or give the login with --cookies; --force publishes what there is."
        )
    if typed.url != page.url and run.last_good.doubts(typed.stored) and not set(before) <= set(outline.picture_marks):
        raise Doubted(f"The start page {typed.url} now leads to {page.url}, which may be a login.")


async def begin_crawl(run: Run, site: Site, *, follow: bool) -> Crawl:
    await run.web.enter(site)
    await _require_robots(run.web, site.origin)
    run.summary.site = site.published(site.root)
    return Crawl(run.at(site), follow=follow)


async def _require_robots(web: Web, origin: str) -> None:
    if problem := (await web.robots.get(origin)).error:
        raise Failed(
            f"{origin}/robots.txt could not be had: {problem}.\n"
            "Nothing may be crawled until it answers. Is the site up?"
        )


async def _start_response(run: Run, url: str, *, with_sitemap: bool) -> Response:
    await _require_robots(run.web, urls.origin(url))
    if with_sitemap and run.web.robots.rules[urls.origin(url)].lets_us_fetch(url):
        sitemaps.fetch_early(run, urls.origin(url))
    stored = None if run.job.fresh else run.state.known(url)
    try:
        response = await run.web.fetch(fetching.if_changed(page_request(url), stored))
    except Blocked:
        raise Forbidden(
            f"robots.txt forbids {url}. Allow the agent sitemap-images there, "
            "or give a staging site its real rules with --robots-file."
        ) from None
    except FetchError as problem:
        raise Failed(f"The start page {url} could not be had: {problem}.") from None
    if response.status == 200 and not response.is_html:
        is_sitemap = "xml" in response.header("Content-Type") or url.endswith((".xml", ".gz", ".txt"))
        advice = "For a sitemap, use `sitemap-images enrich`; else start" if is_sitemap else "Start"
        raise Failed(f"{url} is not a web page. {advice} at the site's home page.")
    if response.challenged or (response.status not in (200, 304) and not response.location):
        advice = "Run again when the site is well." if response.failing else "Check the address."
        if response.status in (401, 403):
            advice = "Check the login (--auth, --cookies), and that no firewall turns our --user-agent away."
        raise Failed(f"The start page {url} answered {response.problem}. {advice}")
    return response


def _root(typed: str, final: str) -> str:
    """The final origin, below the folder that was typed if the start page is still inside it."""
    path = urls.path_and_query(typed).partition("?")[0]
    for folder in (path + "/", urls.folder(path)):
        if urls.path_and_query(final).startswith(folder):
            return urls.origin(final) + folder
    return urls.folder(final)


def canonical_elsewhere(site: Site, outline: Outline) -> str:
    """A message if the start page names another site as its canonical."""
    if not outline.canonical or site.own(outline.canonical):
        return ""
    return (
        f"The start page's canonical, {outline.canonical}, is on another site. If this is a copy of that site, "
        f"add --public-url {urls.folder(outline.canonical)}"
    )


_KIND = "robots.txt"
_OWN_LINE = re.compile(rb"^\W*(?:#|user.?agent|(?:dis)?allow\s*:|sitemap\s*:)", re.I | re.M).search
_GATE = re.compile(
    rb"captcha|incapsula|are (?:a )?human|security check|access denied|(?:been|was) (?:blocked|rejected)", re.I
).search
_RELOADS = re.compile(rb"document\.cookie|location\.reload").search
_GATE_BYTES = 20_000


class RobotsMemory:
    """Keeps each origin's last rules in the state."""

    def __init__(self, run: Run) -> None:
        self.state, self.summary, self.last_good = run.state, run.summary, run.last_good

    def interpret(self, origin: str, response: Response) -> Robots:
        """The rules that a response gives, or the last ones if it is doubtful. Raises FetchError for neither."""
        rules = rules_in(origin, response)
        page = _outline(origin, response) if response.ok and response.looks_like_html else None
        if response.status == 202 or (page and _is_challenge(page, response.body)):
            raise Refused("a bot challenge answers in its place")
        stored = self.state.asset(_KIND, origin)
        if not stored or not stored.record or not self.last_good.doubts(stored) or _is_clear(response, page):
            self.state.save_asset(_KIND, origin, Asset(b"" if page else rules.body, fetched=time.time()))
            return rules
        self.state.save_asset(_KIND, origin, replace(stored, failing_since=last_good.failing_since(stored)))
        if page and not _has_menu(page):
            raise FetchError("an error page answers in its place (--force takes that for no rules)")
        self.summary.warn(f"{origin}/robots.txt answered {response.problem} with no rules, so its last rules are used.")
        return Robots(stored.record)


def _is_clear(response: Response, page: Outline | None) -> bool:
    """Whether a response is a robots.txt, even an empty one, its removal, or the site's ordinary fallback page."""
    if response.status in (200, 206) and not page:
        return not response.body.strip() or bool(_OWN_LINE(response.body))
    return response.url.endswith("/robots.txt") and (_has_menu(page) if page else response.is_gone)


def _is_challenge(page: Outline, html: bytes) -> bool:
    """By its title, or as a page with nothing of a site's that turns us away or sets a cookie and reloads."""
    if page.challenge or page.links[1:] or page.picture_marks or page.not_found or len(html) > _GATE_BYTES:
        return page.challenge
    is_app = page.shell and bool(page.scripts)
    return not is_app and bool(_GATE(html) or (_RELOADS(html) and not page.scripts))


def _has_menu(page: Outline) -> bool:
    return len(page.links) > answers.FEW_LINKS


def _outline(origin: str, response: Response) -> Outline:
    try:
        return records.outline(read_packed(Reading(Site(origin + "/"), response.url, response.body)))
    except Unreadable:
        return Outline()

"""A robots.txt is believed gone only when its host says so: a firewall's answer must not open closed pages."""

import re
import time

from msgspec.structs import replace

from sitemap_images import records
from sitemap_images.engine import answers, last_good
from sitemap_images.engine.context import Run
from sitemap_images.model.outline import Outline
from sitemap_images.model.pages import Asset
from sitemap_images.read.document import Unreadable
from sitemap_images.read.page import Reading, read_packed
from sitemap_images.site import Site
from sitemap_images.web.messages import FetchError, Refused, Response
from sitemap_images.web.permission import rules_in
from sitemap_images.web.robots import Robots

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

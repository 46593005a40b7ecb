"""Tells a real answer from an error page, a notice or a login that stands in its place."""

import re
from html import escape

from sitemap_images import records, urls
from sitemap_images.model.facts import Facts, Outline
from sitemap_images.model.pages import Page
from sitemap_images.pictures import fold
from sitemap_images.read.page import Reading, mark, read_packed
from sitemap_images.site import Site
from sitemap_images.store import entries
from sitemap_images.store.outputs import DRAFT
from sitemap_images.store.state import State
from sitemap_images.web.messages import Response

MOVED = (301, 308)
FEW_LINKS = 3  # error pages and bot checks have no menu

_ANCHOR = re.compile(rb"<a\s", re.I).search
_NAMES_A_LOGIN = re.compile(r"log.?[io]n|sign.?[io]n|auth|password|anmeld|connexion", re.I).search
has_password_field = re.compile(rb"""type=["']?password""", re.I).search
# An error in JSON, or in plain words: these lack the signs of code and the control bytes of an image.
_MESSAGE = re.compile(rb"""\s*+\{\s*+"|[^{(=;*\0-\10]*+\Z""").match


def as_published(state: State, site: Site, output: int, url: str) -> Page | None:
    """A page made from its entry in the sitemap, for when its facts are gone, as after a lost state or a move."""
    if not (images := entries.images(state.db, (DRAFT, output), site.published(url))):
        return None
    html = "".join(f'<img src="{escape(site.crawled(image))}">' for image in images)
    return Page(url, 200, digest=records.fingerprint(url), record=read_packed(Reading(site, url, html.encode())))


def is_file(response: Response) -> bool:
    """Whether a script, a stylesheet or an image came, rather than nothing, a page or a message in its place."""
    return response.status in (200, 206) and response.ok and not (response.looks_like_html or _MESSAGE(response.body))


def is_bare(outline: Outline) -> bool:
    """Whether a page might be an error page. Such a one is never trusted by its date."""
    return len(outline.links) <= FEW_LINKS and not outline.picture_marks


def has_lost_all(before: Outline, now: Outline, html: bytes, home: str) -> bool:
    """Whether nothing shows that this is still the site's own page."""
    if len(now.links) > FEW_LINKS or not set(before.picture_marks).isdisjoint(now.picture_marks):
        return False
    links_kept = len(set(now.links).intersection(before.links))
    if len(before.links) > 3 * FEW_LINKS:  # its menu is gone
        return bool(before.picture_marks) or links_kept < 2
    # So is a small site's, if only the link home is left, which an error page may well have.
    if before.picture_marks and len(set(before.links) - {home}) > 1 and set(now.links) <= {home}:
        return True
    if links_kept:
        return False
    # A firewall's page may have a frame, but it is not made to be indexed or to lead anywhere.
    return now.noindex or not (now.picture_marks or (now.links and _ANCHOR(html)))


def keeps_only_the_menu(before: Facts, listed: list[str], now: Outline) -> bool:
    """Whether all that was a page's own is gone, and nothing has come, as with an error inside the site's theme."""
    if now.wording == before.wording or not set(now.picture_marks) <= set(before.picture_marks):
        return False
    links, old_links = set(now.links), set(before.links)
    if not links <= old_links or (links == old_links and now.name and now.name == before.name):
        return False
    shown = (each for each in before.pictures if each.may_count and not each.sign)
    own = {mark(each.sightings[0].url) for each in shown if any(size.url in listed for size in each.sightings)}
    return own.isdisjoint(now.picture_marks) if own else now.name != before.name and len(links) * 2 < len(old_links)


def has_moved(before: Outline, target: Outline, html: bytes) -> bool:
    """Whether the page that another redirects to for now is that page, unlike a login, a notice or a list."""
    if target.noindex or target.challenge or is_bare(target) or asks_for_a_login(target, html):
        return False
    return set(before.picture_marks) <= set(target.picture_marks) and len(target.links) * 2 >= len(before.links)


def is_a_login(url: str, outline: Outline) -> bool:
    """Whether a page that `asks_for_a_login` does nothing else, unlike a home page with a login box."""
    return len(outline.links) <= FEW_LINKS or outline.noindex or bool(_NAMES_A_LOGIN(urls.path_and_query(url)))


def asks_for_a_login(outline: Outline, html: bytes) -> bool:
    """Whether a page is a login. Shops have such a form in the menu of every page, but among many pictures."""
    return len(outline.picture_marks) <= FEW_LINKS and bool(has_password_field(html))


def public_part(member: Facts, member_html: bytes, public: Facts, public_html: bytes) -> Facts | None:
    """The links that a member sees, with only the pictures that everyone does. None for a login wall."""
    for_members = fold.keys(member.pictures)
    hides_some = not for_members <= fold.keys(public.pictures)
    if public.refresh or (hides_some and has_password_field(public_html) and not has_password_field(member_html)):
        return None
    public.pictures = [each for each in public.pictures if not for_members.isdisjoint(fold.keys([each]))]
    return with_links(public, member)


def with_links(facts: Facts, other: Outline) -> Facts:
    facts.links = list(dict.fromkeys(facts.links + other.links))
    return facts

"""Where in its page an image stands, and what that hints at."""

import re
from functools import lru_cache
from itertools import islice

from sitemap_images import records, urls
from sitemap_images.model.limits import SMALL_PIXELS
from sitemap_images.model.reasons import Reason, Sign, Source
from sitemap_images.pictures.fold import Occurrence
from sitemap_images.pictures.sizes import size
from sitemap_images.read.css.styles import Background
from sitemap_images.read.document import Element
from sitemap_images.read.html.images import declared_size
from sitemap_images.read.references import Resolver
from sitemap_images.rules import interface

_NEAR = 3  # ancestors that speak of an image
_MAIN = ("main", "article")
_CONTENT = ("", *_MAIN)
_CONTROLS = ("a", "button", "input", "select", "label", "i", "span", "li")
_LANDMARKS = ("a", "main", "article", "nav", "header", "footer", "aside")
_SLIDE_NUMBER = ("data-slide-to", "data-bs-slide-to", "data-glide-dir")

_HIDDEN = re.compile(r"display\s*+:\s*+none|visibility\s*+:\s*+hidden|left\s*+:\s*+-\d{4}").search
_SHIFTED_OR_TILED = re.compile(r"background[^;]*\s(?:-\d+px|repeat)").search
_EFFECTS = re.compile("shadow|overlay|loading")  # in a class, these say how a picture is shown
_FIRST_CLASS = re.compile(r"[A-Za-z_-]*").match
_NAMES_A_PHOTO = re.compile(r"\.(?:jpe?g|webp|avif|jfif|heic)(?![a-z])", re.I).search


def describe(element: Element, found: Occurrence, resolver: Resolver, links: dict[str, str]) -> None:
    """Fill in an element's place, its declared size and any sign. `links` are as `Resolver.links` gives them."""
    anchor, landmark = _surroundings(element)
    found.in_content, found.in_main = landmark in _CONTENT, landmark in _MAIN
    reference = "" if anchor is None else anchor.get("href", "")
    if (target := links.get(reference, "")).startswith("http"):
        found.link = target if target != resolver.base and not found.links else ""
        is_attachment = target.startswith(resolver.base) or "attachment_id=" in target
        found.is_attached = is_attachment and "wp-image-" in element.get("class", "")
    if not (sightings := found.own or found.stand_ins):
        return
    near = [element, *islice(element.iterancestors(), _NEAR)]
    marks = tuple([(str(each.tag), each.get("class", "")) for each in near])
    found.slot = _slot(marks)
    found.width, found.height = declared_size(element)
    url = sightings[-1].url
    is_large = max(found.width or 0, found.height or 0) > SMALL_PIXELS
    if target == resolver.site.root:
        found.sign = Sign.LOGO
    elif not is_large and _is_beacon(element, found, url, resolver):
        found.reason = Reason.BEACON
    elif sign := _by_name(url):
        found.sign = sign
    elif not is_large:
        leads_away = not target and reference.startswith(("http", "//")) and not found.in_main
        found.sign = _by_class(marks) or _by_place(near, landmark) or (Sign.LINK if leads_away else None)
        if sightings[-1].source is Source.STYLE and not found.sign and _is_backdrop(element, url):
            found.sign = Sign.BACKDROP


def describe_background(background: Background, found: Occurrence) -> None:
    url, first = found.own[0].url, background.elements[0]
    found.in_content = _surroundings(first)[1] in _CONTENT
    found.sign = _by_name(url) or _by_class(((str(first.tag), first.get("class", "")),))
    if background.pseudo or len(background.elements) > 2 or first.tag in _CONTROLS or _is_backdrop(first, url):
        found.sign = Sign.BACKDROP


def _surroundings(element: Element) -> tuple[Element | None, str]:
    """The link around an element, and the landmark that it is in. An article's own header is the article."""
    anchor, landmark = None, ""
    for ancestor in element.iterancestors(*_LANDMARKS):
        if ancestor.tag == "a":
            anchor = ancestor if anchor is None else anchor
        elif not landmark or ancestor.tag not in _MAIN or landmark in ("header", "footer"):
            landmark = str(ancestor.tag)
    return anchor, landmark


@lru_cache(maxsize=4_096)
def _slot(marks: tuple[tuple[str, str], ...]) -> int:
    """Equal for the elements at one place of a template. Later classes and numbers mostly say which item it is."""
    path = " ".join(f"{tag}.{found[0]}" for tag, classes in marks if (found := _FIRST_CLASS(classes)))
    return records.fingerprint(path) % 0xFFFFFF + 1


def _is_beacon(element: Element, found: Occurrence, url: str, resolver: Resolver) -> bool:
    """Whether it is unseen, and there only to be requested. Measuring it would count as a visit."""
    if found.alt or _NAMES_A_PHOTO(url) or size(url).width or (resolver.site.own(url) and "?" not in url):
        return False
    is_lazy = any(each.source is Source.LAZY for each in found.own)
    if {found.width, found.height} <= {0, 1} and ("?" in url or not is_lazy):
        return True
    if "?" not in url or resolver.site.own(url):
        return False
    in_noscript = next(element.iterancestors("noscript"), None) is not None
    return bool(_HIDDEN(element.get("style", ""))) or (in_noscript and not is_lazy)


def _by_name(url: str) -> Sign | None:
    path = urls.path_and_query(url)
    if interface.names_a_file(path) or (interface.is_in_a_theme(path) and not urls.is_photo(url)):
        return Sign.PORTRAIT if "avatar" in path else Sign.NAME
    return None


@lru_cache(maxsize=4_096)
def _by_class(marks: tuple[tuple[str, str], ...]) -> Sign | None:
    classes = " ".join(classes for _, classes in marks)
    if interface.names_a_portrait(classes):
        return Sign.PORTRAIT
    if any(tag == "button" for tag, _ in marks):
        return Sign.BUTTON
    if "footer" in classes:
        return Sign.PLACE
    return Sign.NAME if interface.names_a_part(_EFFECTS.sub("", classes)) else None


def _by_place(near: list[Element], landmark: str) -> Sign | None:
    if landmark in ("nav", "footer") or _HIDDEN(near[0].get("style", "")):
        return Sign.PLACE
    return Sign.BUTTON if any(each.get(name) for each in near[:3] for name in _SLIDE_NUMBER) else None


def _is_backdrop(element: Element, url: str) -> bool:
    return bool(interface.names_a_backdrop(url) or _SHIFTED_OR_TILED(element.get("style", "")))

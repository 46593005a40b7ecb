"""Where a page leads: its links, apart from those that act."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from urllib.parse import unquote

from sitemap_images import urls
from sitemap_images.model.facts import Facts, Outline, Picture
from sitemap_images.model.reasons import Source
from sitemap_images.pictures import sizes
from sitemap_images.read.document import Document, Element
from sitemap_images.read.references import IMAGE, NOWHERE, SCRIPT, Resolver
from sitemap_images.rules import actions
from sitemap_images.rules.actions import Act
from sitemap_images.site import Site

_HANDLERS = ("onclick", "ondblclick", "onmousedown", "onmouseup", "ontouchend", "onkeydown", "onkeypress")
# A whole string, and no piece of a concatenation.
_NAVIGATION = re.compile(
    r"""(?:(?<![\w$-])location(?:\.href)?\s*+=|(?:location\.(?:assign|replace)|(?<![\w$.])(?:window\.)?open)\s*+\()"""
    r"""\s*+(["'`])((?>[^"'`\\]|\\/){1,2000}+)\1(?!\s*+[+.])"""
)
# Rails, Turbo, Yii, Laravel and Magento send these links as forms.
_METHODS = ("data-method", "data-turbo-method")
_SENT_AS_FORMS = ("data-post", "hx-post", "hx-put", "hx-patch", "hx-delete")
_NONCE = re.compile(r"data-(?:[\w-]*(?:nonce|[cx]srf)[\w-]*|confirm|turbo-confirm)").fullmatch
_NAMES_AN_OBJECT = re.compile(r"[\d?]").search
_MAX_WORDS = 4  # of a button's label; a longer one is a headline


def gather(document: Document, resolver: Resolver, outline: Outline) -> dict[str, str]:
    """Add a page's links to its outline. Returns what each reference leads to, as `Resolver.links` does."""
    references = document.values("a", "href") + document.values("area", "href")
    frames = [each.get("src", "") for each in document.elements("frame", "iframe")]
    targets = resolver.links(references + frames)

    code = [handler for name in _HANDLERS for _, handler in document.attributes(name)]
    if SCRIPT in targets.values():
        code += [unquote(reference) for reference, target in targets.items() if target == SCRIPT]
    code = [each for each in code if "confirm(" not in each]  # what asks first, acts
    opened = [found[2].replace("\\/", "/") for each in code for found in _NAVIGATION.finditer(each)]

    pages = dict.fromkeys(targets.values())
    for url, act in _acting(document, targets, resolver.site).items():
        (outline.commands if act is Act.SURELY else outline.actions).append(url)
        pages.pop(url, None)
    outline.links += pages
    if opened:
        outline.links += resolver.links(opened).values()
    outline.other_hosts += _subdomains(resolver, targets)
    return targets


def finish(facts: Facts, site: Site) -> None:
    """Leave each URL once, in the list of its kind."""
    found = dict.fromkeys(facts.links)
    for kind in (NOWHERE, IMAGE, SCRIPT):
        found.pop(kind, None)
    for url in list(found):
        if act := actions.of(url, has_credentials=site.has_credentials):
            (facts.commands if act is Act.SURELY else facts.actions).append(url)
            del found[url]
    facts.links = list(found)
    facts.commands = [url for url in dict.fromkeys(facts.commands) if url not in found]
    facts.actions = [url for url in dict.fromkeys(facts.actions) if url not in found]
    facts.files = list(dict.fromkeys(filter(None, map(site.page, _files(facts.pictures)))))
    facts.other_hosts = sorted(set(facts.other_hosts))


def _files(pictures: list[Picture]) -> Iterator[str]:
    """The links to images, but for those whose URL shows them to be a size of what the page shows."""
    for picture in pictures:
        for link in picture.sightings:
            if link.source is Source.LINK and link.guess:
                shown = (each.url for each in picture.sightings if each.source is not Source.LINK)
                if sizes.key(link.url) not in map(sizes.key, shown):
                    yield link.url


def _acting(document: Document, targets: dict[str, str], site: Site) -> dict[str, Act]:
    """The URLs of the site that, by the markup of every link to them, change something.

    One that is also linked plainly is a page, as with a product and its button "Select options".
    """

    def page(link: Element) -> str:
        url = targets.get(link.get("href", ""), NOWHERE)
        return NOWHERE if url in (NOWHERE, IMAGE, SCRIPT) else url

    sure = [each for name in _METHODS for each, method in document.attributes(name) if method.lower() != "get"]
    sure += [each for name in _SENT_AS_FORMS for each in document.having(name)]
    guarded = [each for name in filter(_is_nonce, document.attribute_names) for each in document.having(name)]
    guarded += [each for each, code in document.attributes("onclick") if "confirm(" in code]
    sure += [each for each in guarded if page(each) and _has_verb(each)]
    shunned = [each for each, rel in document.attributes("rel") if "nofollow" in rel.lower() and page(each)]
    shunned = [each for each in shunned if not actions.of(page(each), has_credentials=site.has_credentials)]
    worded = [each for each in shunned if _has_verb(each) or actions.is_acting_class(each.get("class", ""))]
    if site.has_credentials:
        worded += [each for each in document.elements("a") if actions.is_acting_class(each.get("class", ""))]
    if not (acting := dict.fromkeys(worded, Act.BY_WORDS) | dict.fromkeys(sure, Act.SURELY)):
        return {}
    plain = {targets.get(each.get("href", "")) for each in document.elements("a", "area") if each not in acting}
    return {url: act for each, act in acting.items() if (url := page(each)) and url not in plain}


@lru_cache(maxsize=4_096)
def _is_nonce(attribute: str) -> bool:
    return bool(_NONCE(attribute))


def _has_verb(link: Element) -> bool:
    if actions.names_a_verb(reference := link.get("href", "")):
        return True
    if not _NAMES_AN_OBJECT(reference):  # then the label is the title of a page, such as "Remove stains"
        return False
    label = "".join(map(str, islice(link.itertext(), 8))).strip() or link.get("title") or link.get("aria-label", "")
    return bool(actions.starts_with_a_verb(label)) and len(label.split()) <= _MAX_WORDS


def _subdomains(resolver: Resolver, targets: dict[str, str]) -> list[str]:
    host = urls.host(resolver.site.public or resolver.site.root)
    domain = host.removeprefix("www.")
    suffix = f".{domain}"
    away = [reference for reference, target in targets.items() if not target and suffix in reference]
    hosts = {urls.host(url) for url in map(resolver.url, away) if url}
    return [each for each in hosts if each.endswith(suffix) and each not in (host, f"www.{domain}")]

"""A page's bytes to its facts. A function of its input, so that it can run in any process."""

import re
from collections import Counter
from functools import lru_cache

from msgspec import Struct

from sitemap_images import records, urls
from sitemap_images.model.facts import Facts, Picture
from sitemap_images.model.reasons import Source
from sitemap_images.pictures import candidates, fold, spellings
from sitemap_images.pictures.sizes import size
from sitemap_images.read import appearance, directives, extractor, links, metadata
from sitemap_images.read.css import selectors, styles
from sitemap_images.read.css.selectors import Matcher
from sitemap_images.read.directives import Directives
from sitemap_images.read.document import Document, Element, as_utf8, contained
from sitemap_images.read.html import controls, text
from sitemap_images.read.html.images import IMAGE_TAGS
from sitemap_images.read.html.markup import Markup, fragment
from sitemap_images.read.html.srcset import Candidate
from sitemap_images.read.js import mentions, scripts
from sitemap_images.read.js.literals import HINT
from sitemap_images.read.js.renditions import Named
from sitemap_images.read.references import Resolver
from sitemap_images.site import Site

# Raise it when the same bytes would give other facts: stored pages are then read again.
VERSION = 3
GOOGLEBOT_READS = 2 * 1024 * 1024

_FEW_LINKS = 3  # a challenge has no menu
_IS_CODE = re.compile(r"$|module|.*(?:java|ecma)script").match
_MAX_REMEMBERED_SCRIPT = 64 * 1024
_MARK_BITS = 0x3FFFFFF
_NO_DIGITS = str.maketrans("", "", "0123456789")


class Reading(Struct):
    """All that the reader is given."""

    site: Site
    url: str
    body: bytes
    content_type: str = ""
    robots_headers: list[str] = []
    canonical_header: str = ""
    sheets: dict[str, bytes] = {}  # stylesheets that the page may link to, by URL; see `styles.offered`
    audit: bool = False
    template: bool = False
    rendered: str | None = None  # the page as a browser showed it
    extractor: str = ""  # module:function
    refresh_header: str = ""
    click: tuple[str, ...] = ()  # CSS selectors, as are the next two
    within: tuple[str, ...] = ()
    without: tuple[str, ...] = ()


@contained()
def read_packed(reading: Reading) -> bytes:
    """A page's facts as a record. Raises Unreadable."""
    return records.pack(read(reading))


def read(reading: Reading) -> Facts:
    facts = Facts()
    robots = Directives(reading.robots_headers)
    _read_headers(reading, facts)
    encoding, source = as_utf8(reading.content_type, reading.body)
    document = Document(source, for_parsel=bool(reading.extractor))
    served = _read_served(document, encoding, reading, facts, robots)
    if reading.rendered is not None:
        document = Document(reading.rendered, for_parsel=bool(reading.extractor))
        _add_rendered(document, reading, served, facts, robots)
    facts.pairs, facts.proofs = candidates.propose(facts.pictures), spellings.proofs(facts.pictures)
    links.finish(facts, reading.site)
    facts.noindex, facts.noimageindex, facts.nofollow = robots.noindex, robots.noimageindex, robots.nofollow
    facts.unavailable_after = robots.unavailable_after
    if not all(map(reading.site.names, facts.scripts + facts.stylesheets)):
        facts.image_host = _image_host(facts.pictures)
    if reading.audit:
        resolver = Resolver(reading.site, directives.base(document, reading.url), encoding)
        facts.appearance = appearance.read(document, resolver, reading.robots_headers)
    _add_fingerprints(document, reading, facts)
    return facts


def _read_headers(reading: Reading, facts: Facts) -> None:
    if reading.canonical_header or reading.refresh_header:
        resolver = Resolver(reading.site, reading.url)
        facts.canonical = resolver.page(reading.canonical_header)
        facts.refresh = resolver.page(directives.refresh(reading.refresh_header))


def _read_served(document: Document, encoding: str, reading: Reading, facts: Facts, robots: Directives) -> Markup:
    """The page as its server sent it, with its styles and scripts."""
    resolver = Resolver(reading.site, directives.base(document, reading.url), encoding)
    targets = _read_outline(document, resolver, facts, robots)
    matcher = Matcher(document)
    rules = _styles(matcher, resolver, reading, facts)
    markup = _read_markup(document, resolver, targets, reading, facts)

    payload: list[str] = []
    runs_code = False
    for element in document.elements("script"):
        runs_code |= _script(element, markup, facts, payload)
    if payload:
        markup.add_named(scripts.scan("".join(payload), json=True), Source.JSON, None)
    facts.scripts = list(dict.fromkeys(facts.scripts))
    for background in styles.applied(rules, matcher):
        markup.add_background(background)

    headlines = text.Headlines(document, reading.url)
    facts.shell = runs_code and not targets and text.is_blank(document)
    facts.hides_pictures = controls.hides_pictures(document, reading.click)
    facts.shape = _shape(headlines.title, targets, markup)
    if reading.template:
        facts.template = _template(document, reading.url, facts.scripts)
    selectors.mark(markup.found, matcher, reading.within, reading.without)
    _extract(reading, markup)
    facts.pictures = mentions.pictures(markup.found)
    _read_headlines(headlines, facts)
    facts.challenge = len(targets) <= _FEW_LINKS and headlines.say_challenge(has_pictures=_has_pictures(facts))
    return markup


def _read_headlines(headlines: text.Headlines, facts: Facts) -> None:
    facts.name, facts.not_found = headlines.name, headlines.say_not_found(has_pictures=_has_pictures(facts))


def _has_pictures(facts: Facts) -> bool:
    """Whether it shows more than a logo and icons."""
    return any(each.is_shown and each.may_count and not each.sign for each in facts.pictures)


def _read_outline(document: Document, resolver: Resolver, facts: Facts, robots: Directives) -> dict[str, str]:
    """Add links and directives. Returns what each link's reference leads to."""
    targets = links.gather(document, resolver, facts)
    for element in document.elements("meta"):
        directives.read_meta(element, resolver, facts, robots)
    for element in document.elements("link"):
        directives.read_link(element, resolver, facts)
    facts.links += resolver.links([facts.canonical, *facts.alternates.values()]).values()
    return targets


def _read_markup(
    document: Document,
    resolver: Resolver,
    targets: dict[str, str],
    reading: Reading,
    facts: Facts,
) -> Markup:
    tags_before = _early_images(document) if reading.audit else None
    markup = Markup(document, resolver, targets, tags_before=tags_before)
    markup.gather()
    metadata.read_head(markup, facts)
    if markup.files:
        facts.links = [url for url in facts.links if url not in markup.files]
    return markup


def _styles(matcher: Matcher, resolver: Resolver, reading: Reading, facts: Facts) -> list[styles.StyleRule]:
    """The image rules of the page's styles and of those of its stylesheets that we have."""
    texts = [text for element in matcher.document.elements("style") if (text := element.text)]
    inline = [styles.sheet(text) for text in texts]
    imported = [url for sheet in inline for url in map(resolver.url, sheet.imports) if url]
    facts.stylesheets = list(dict.fromkeys(facts.stylesheets + imported))
    facts.styled_by = [url for url in facts.stylesheets if styles.offered(reading.sheets, url)]
    linked = [styles.unpack(styles.offered(reading.sheets, url)) for url in facts.styled_by]
    return [rule for sheet in inline + linked for rule in sheet.rules]


def _extract(reading: Reading, markup: Markup) -> None:
    """Add what the user's extractor finds. It comes last, as it may change the tree."""
    if reading.extractor:
        for reference in extractor.extract(reading.extractor, markup.document, reading.url):
            markup.add([Candidate(reference)], Source.EXTRACTOR)


def _script(element: Element, markup: Markup, facts: Facts, payload: list[str]) -> bool:
    """Add what a script element names, and return whether it is code."""
    kind, code = element.get("type", "").strip().lower(), element.text or ""
    is_code = bool(_IS_CODE(kind))
    if (reference := element.get("src")) is not None:
        if is_code and (url := markup.resolver.url(reference)):
            facts.scripts.append(url)
    elif "ld+json" in kind and metadata.read_json_ld(code, markup, facts):
        pass
    elif (chunk := scripts.next_chunk(code)) is not None:
        payload.append(chunk)
    elif HINT.search(code):
        if element.get("id") == "__NUXT_DATA__":
            code = scripts.nuxt_payload(code)
        named, source = (_remembered_in if len(code) < _MAX_REMEMBERED_SCRIPT else _named_in)(code, is_code)
        markup.add_named(named, source, element)
    return is_code


def _named_in(text: str, is_code: bool) -> tuple[list[Named], Source]:
    """The pictures in a script element's code, JSON or template."""
    if is_code:
        return scripts.scan(text), Source.SCRIPT
    if text.lstrip().startswith(("{", "[")) and not text.lstrip().startswith(("{{", "{%")):
        return scripts.scan(text, json=True), Source.JSON
    return fragment(text), Source.SCRIPT


_remembered_in = lru_cache(maxsize=64)(_named_in)  # a theme puts the same scripts on every page


def _add_rendered(document: Document, reading: Reading, served: Markup, facts: Facts, robots: Directives) -> None:
    """The page as a browser showed it, with its scripts run and its styles inlined."""
    known = {*facts.links, *fold.keys(facts.pictures)}
    stylesheets, script_urls = list(facts.stylesheets), list(facts.scripts)
    resolver = Resolver(reading.site, directives.base(document, reading.url))
    markup = _read_markup(document, resolver, _read_outline(document, resolver, facts, robots), reading, facts)
    headlines = text.Headlines(document, reading.url)
    selectors.mark(markup.found, Matcher(document), reading.within, reading.without)
    _extract(reading, markup)
    served.add_rendered(markup.found)
    facts.pictures = mentions.pictures(served.found)
    _read_headlines(headlines, facts)
    facts.stylesheets, facts.scripts, facts.rendered = stylesheets, script_urls, True
    links.finish(facts, reading.site)
    facts.gained = not known.issuperset(facts.links) or any(
        picture.may_count and known.isdisjoint(fold.keys([picture])) for picture in facts.pictures
    )


def _add_fingerprints(document: Document, reading: Reading, facts: Facts) -> None:
    """What tells a page with something new from a copy, whatever tokens its markup holds."""
    best = [picture.sightings[0].url for picture in facts.pictures if picture.may_count]
    words = text.take_text(document)
    facts.picture_marks = sorted(set(map(mark, best)))
    facts.wording = text.wording(words, reading.url)
    content = reading.body if (facts.shell and not facts.rendered) or not (best or words.strip()) else words
    script_files = [url.partition("?")[0] for url in facts.scripts]
    facts.digest = records.fingerprint(" ".join([str(records.fingerprint(content)), *best, *script_files]))


def mark(url: str) -> int:
    """A short fingerprint of a picture, whatever its size."""
    return records.fingerprint(size(url).key) & _MARK_BITS


def _shape(title: str, targets: dict[str, str], markup: Markup) -> int:
    """Alike for one page that is served at ever deeper paths; 0 if it has no relative link to lead there."""
    relative = sorted({each.partition("?")[0] for each in targets if each[:1] != "/" and not urls.is_whole(each)})
    if not relative:
        return 0
    names = [each.own[0].url.rpartition("/")[2] for each in markup.found if each.own]
    return records.fingerprint("\n".join([title, *relative, *names]))


def _template(document: Document, url: str, script_urls: list[str]) -> int:
    """Alike for pages in one section that load the same scripts and leave the same containers for them to fill."""
    path = urls.path_and_query(url).partition("?")[0].strip("/").split("/")
    section = "/" * len(path) + (path[0] if len(path) > 1 else "")
    empty = {
        f"{each.get('id', '')}.{each.get('class', '')}"
        for each in document.elements("div", "section", "ul", "main")
        if not len(each) and not (each.text or "").strip()
    }
    marks = {each.translate(_NO_DIGITS) for each in [*empty, section]}
    return records.fingerprint("\n".join(sorted(marks | {each.partition("?")[0] for each in script_urls})))


def _early_images(document: Document) -> int:
    """How many images start within what Googlebot reads."""
    if len(document.source) > GOOGLEBOT_READS:
        document = Document(document.source[:GOOGLEBOT_READS])
    return sum(1 for _ in document.elements(*IMAGE_TAGS))


def _image_host(found: list[Picture]) -> str:
    origins = Counter(urls.origin(each.sightings[0].url) for each in found if each.may_count)
    origin, count = max(origins.items(), key=lambda item: item[1], default=("", 0))
    return urls.host(origin + "/") if count * 2 > origins.total() else ""

"""What a page's headers and its base, meta and link elements say about the page itself."""

import re
import time
from collections.abc import Iterable

from sitemap_images import dates, urls
from sitemap_images.model.facts import Facts
from sitemap_images.read.document import Document, Element
from sitemap_images.read.references import Resolver

PAGE_AGENTS = ("robots", "googlebot")
IMAGE_AGENTS = (*PAGE_AGENTS, "googlebot-image")

_WITH_A_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_PREVIEWS = ("none", "standard", "large")
_NAME = re.compile(r"\s*+([a-z][\w-]*+)\s*+:")
_MAX_DATE_LENGTH = 64
_LINK = re.compile(r"<([^<>]*+)>([^<]*+)")
_REL = re.compile(r"""\brel\s*+=\s*+(?:"([^"]*+)|([^\s;,]++))""", re.I)
_REFRESH = re.compile(r"""\s*+0++(?:\.0*+)?\s*+[;,\s]\s*+(?:url\s*+=\s*+)?(["']?)(.+)""", re.I | re.S)


class Directives:
    """Every tag and header counts, and the stricter wins."""

    def __init__(self, headers: Iterable[str] = (), agents: tuple[str, ...] = PAGE_AGENTS) -> None:
        self.agents = agents
        self.noindex = self.noimageindex = self.nofollow = False
        self.image_preview = ""  # the strictest max-image-preview
        self.unavailable_after = 0.0
        for header in headers:
            self.add(header)

    def add(self, text: str, agent: str = "robots") -> None:
        parts = text.lower().replace(";", ",").split(",")
        for number, part in enumerate(parts):
            found = _NAME.match(part)
            if found and found[1] not in _WITH_A_VALUE:
                agent, part = found[1], part[found.end() :]
                found = _NAME.match(part)
            if agent == "googlebot-image" and agent not in self.agents:
                self.noimageindex |= not {"noindex", "none", "noimageindex"}.isdisjoint(part.split())
            if agent not in self.agents:
                continue
            if found and found[1] == "unavailable_after":
                self._expire(part[found.end() :], parts[number + 1 : number + 3])
            elif found and found[1] == "max-image-preview":
                said = [*part[found.end() :].split()[:1], self.image_preview]
                self.image_preview = next((each for each in _PREVIEWS if each in said), "")
            words = part[found.end() :].split()[1:] if found else part.split()
            self.noindex |= "noindex" in words or "none" in words
            self.nofollow |= "nofollow" in words or "none" in words
            self.noimageindex |= "noimageindex" in words

    @property
    def is_noindex(self) -> bool:
        return self.noindex or 0 < self.unavailable_after < time.time()

    def _expire(self, start: str, following: list[str]) -> None:
        """The date may run on over commas; its longest reading counts."""
        readings = (",".join([start, *following[:count]]).strip() for count in (2, 1, 0))
        moments = (dates.timestamp(text.upper()) for text in readings if len(text) <= _MAX_DATE_LENGTH)
        if moment := next(filter(None, moments), 0):
            self.unavailable_after = min(self.unavailable_after or moment, moment)


def canonical(link_headers: Iterable[str]) -> str:
    """The reference of the first `rel=canonical` in Link headers, or ""."""
    for header in link_headers:
        for reference, parameters in _LINK.findall(header):
            if (rel := _REL.search(parameters)) and "canonical" in (rel[1] or rel[2] or "").lower().split():
                return str(reference)
    return ""


def refresh(content: str) -> str:
    """The reference of a refresh after 0 seconds, or ""."""
    if not (found := _REFRESH.match(content)):
        return ""
    return found[2].partition(found[1])[0] if found[1] else found[2].strip()


_LANGUAGE = re.compile(r"x-default|[a-zA-Z]{2,3}(?:-[a-zA-Z0-9]{2,8}){0,3}").fullmatch
_FEEDS = ("application/rss+xml", "application/atom+xml")
# A browser that runs scripts acts on nothing inside these.
_INERT = ("template", "noscript")


def base(document: Document, url: str) -> str:
    """The URL that the page's references start from."""
    for element in document.elements("base"):
        if (reference := element.get("href")) is not None and not is_inside(element, *_INERT):
            return urls.resolve(url, reference) or url
    return url


def read_meta(element: Element, resolver: Resolver, facts: Facts, robots: Directives) -> None:
    name = (element.get("property") or element.get("name") or "").strip().lower()
    if name in IMAGE_AGENTS:
        if not is_inside(element, "template"):
            robots.add(element.get("content", ""), name)
    elif element.get("http-equiv", "").strip().lower() == "refresh" and not is_inside(element, *_INERT):
        facts.refresh = facts.refresh or resolver.page(refresh(element.get("content", "")))


def read_link(element: Element, resolver: Resolver, facts: Facts) -> None:
    rel, reference = element.get("rel", "").lower().split(), element.get("href", "")
    if "stylesheet" in rel or ("preload" in rel and element.get("as") == "style"):
        if "alternate" not in rel and (url := resolver.url(reference)):
            facts.stylesheets.append(url)
    elif "modulepreload" in rel:
        if url := resolver.url(reference):
            facts.scripts.append(url)
    elif "canonical" in rel:
        if not facts.canonical and _is_in_head(element):
            facts.canonical = resolver.page(reference)
    elif "alternate" in rel and element.get("type", "").strip().lower() in _FEEDS:
        if (url := resolver.url(reference)) and (feed := resolver.site.own(url)) and feed not in facts.feeds:
            facts.feeds.append(feed)
    elif "alternate" in rel:
        language = element.get("hreflang", "").strip()
        if _LANGUAGE(language) and not is_inside(element, "template") and (url := resolver.page(reference)):
            facts.alternates.setdefault(language, url)
    elif "next" in rel or "prev" in rel:
        facts.links += resolver.links([reference]).values()


def is_inside(element: Element, *tags: str) -> bool:
    return next(element.iterancestors(*tags), None) is not None


def _is_in_head(element: Element) -> bool:
    """A browser also puts there what stands between the head and the body."""
    parent = element.getparent()
    if parent is None or parent.tag != "html":
        return parent is not None and parent.tag == "head"
    return parent.getprevious() is None and next(element.itersiblings("body", preceding=True), None) is None

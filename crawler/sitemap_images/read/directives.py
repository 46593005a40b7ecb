"""What a page tells search engines, in its meta elements and its headers.

https://developers.google.com/search/docs/crawling-indexing/robots-meta-tag
"""

import re
import time
from collections.abc import Iterable

from sitemap_images import dates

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

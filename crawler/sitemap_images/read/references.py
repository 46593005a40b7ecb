"""From what a page writes to the URLs that it means."""

import re
from functools import lru_cache
from urllib.parse import quote

from sitemap_images import urls
from sitemap_images.site import Site

# What `Resolver.links` gives for references that lead to no page.
NOWHERE, IMAGE, SCRIPT = "", "image", "script"

_MAX_REMEMBERED = 20_000
_UNFILLED = re.compile(r"\{\{|\{%|<%|\$\{|\{\w*\}|%7B(?:%7B|\w*%7D)|^(?:undefined|null|none|false)$", re.I).search
_DOWNLOAD = re.compile(
    r"[^?]*\.(?:pdf|zip|gz|tgz|bz2|xz|7z|rar|tar|exe|msi|dmg|apk|iso|docx?|xlsx?|pptx?|od[tsp]|epub|csv|ipynb|txt"
    r"|mp[34]|m4[av]|mov|avi|mkv|webm|og[gv]|wav|flac|woff2?|ttf|css|rss|ics)(?:\?|$)",
    re.I,
).match
# A wiki's page about an image is named like the image.
_ABOUT_A_FILE = re.compile(r"/[^/:?]+:[^/]+$").search


class Resolver:
    def __init__(self, site: Site, base: str, encoding: str = "utf-8") -> None:
        self.site, self.base, self.encoding = site, site.crawled(base), encoding
        self._origin = urls.origin(self.base)

    def url(self, reference: str) -> str | None:
        """None for an empty reference, another scheme, or a template that was never filled."""
        if urls.is_plain_path(reference):
            return self._origin + reference
        if reference.startswith("data:"):
            return None
        if reference.startswith(self._origin) and urls.is_plain_path(reference, len(self._origin)):
            return reference
        reference = reference.strip()
        if not reference or reference[0] == "#" or _UNFILLED(reference):
            return None
        if not reference.isascii() and "?" in reference:
            # Browsers send the query in the page's own encoding.
            path, _, query = reference.partition("?")
            encoding = "utf-8" if self.encoding.startswith("utf") else self.encoding
            reference = f"{path}?{quote(query, bytes(range(128)), encoding, 'replace')}"
        url = _resolve(self.base if reference[0] == "?" else self._scope(reference), reference)
        return url and self.site.crawled(url)

    def page(self, reference: str) -> str:
        """The URL of a page on any site, spelled our way if it is on this one; or ""."""
        url = self.url(reference)
        return self.site.page(url) or url if url else ""

    def links(self, references: list[str]) -> dict[str, str]:
        """For each reference, the page of the site that it leads to, or NOWHERE, IMAGE or SCRIPT."""
        # Menus repeat on every page, so what a rooted reference means is kept.
        known = _remembered(self.site, self._origin, self.encoding)
        if len(known) > _MAX_REMEMBERED:
            known.clear()
        targets = {}
        for reference in references:
            if (target := known.get(reference)) is None:
                target = self._target(reference)
                if is_whole(reference):
                    known[reference] = target
            targets[reference] = target
        return targets

    def _target(self, reference: str) -> str:
        if not (url := self.url(reference.partition("#")[0])):
            return SCRIPT if reference.lstrip()[:11].lower() == "javascript:" else NOWHERE
        if "." in urls.path_and_query(url):
            if urls.is_image_file(url) and not _ABOUT_A_FILE(url):
                return IMAGE
            if _DOWNLOAD(urls.path_and_query(url)):
                return NOWHERE
        return self.site.page(url) or NOWHERE

    def _scope(self, reference: str) -> str:
        """As little of the base as the reference depends on, so that pages share results."""
        return self._origin + "/" if is_whole(reference) else urls.folder(self.base)


def is_whole(reference: str) -> bool:
    """Whether a reference means the same on every page of an origin."""
    return reference.startswith(("/", "http://", "https://"))


_resolve = lru_cache(maxsize=8_192)(urls.resolve)


@lru_cache(maxsize=4)
def _remembered(site: Site, origin: str, encoding: str) -> dict[str, str]:
    return {}

"""From what a page writes to the URLs that it means."""

import re
from functools import lru_cache
from urllib.parse import quote

from sitemap_images import urls
from sitemap_images.site import Site

# What `Resolver.links` gives for references that lead to no page.
NOWHERE, IMAGE, SCRIPT = "", "image", "script"

_MAX_REMEMBERED = 20_000
_UNFILLED = re.compile(r"\{[{%]|<%|\$\{|\{\w*+\}|%7[Bb](?:%7[Bb]|\w*+%7[Dd])").search
_NO_VALUE = ("undefined", "null", "none", "false")
_DOWNLOAD = re.compile(
    r"pdf|zip|gz|tgz|bz2|xz|7z|rar|tar|exe|msi|dmg|apk|iso|docx?|xlsx?|pptx?|od[tsp]|epub|csv|ipynb|txt"
    r"|mp[34]|m4[av]|mov|avi|mkv|webm|og[gv]|wav|flac|woff2?|ttf|css|rss|ics",
    re.I,
).fullmatch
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
        if url := urls.resolve_plain(self.base, reference):
            return self.site.crawled(url) if self.site.public else url
        if reference.startswith("data:"):
            return None
        reference = reference.strip()
        if not reference or reference[0] == "#" or reference.lower() in _NO_VALUE or _UNFILLED(reference):
            return None
        if not reference.isascii() and "?" in reference:
            # Browsers send the query in the page's own encoding.
            path, _, query = reference.partition("?")
            encoding = "utf-8" if self.encoding.startswith("utf") else self.encoding
            reference = f"{path}?{quote(query, bytes(range(128)), encoding, 'replace')}"
        url = urls.resolve(self.base, reference)
        return url and self.site.crawled(url)

    def page(self, reference: str) -> str:
        """The URL of a page on any site, spelled our way if it is on this one; or ""."""
        if not (url := self.url(reference)):
            return ""
        return self.site.page(url) or url

    def links(self, references: list[str]) -> dict[str, str]:
        """For each reference, the page of the site that it leads to, or NOWHERE, IMAGE or SCRIPT."""
        # Menus repeat on every page, so what a reference means is kept: for the origin if whole, else the folder.
        known = _remembered(self.site, self._origin, self.encoding)
        nearby = _remembered(self.site, urls.folder(self.base), self.encoding)
        if len(known) + len(nearby) > _MAX_REMEMBERED:
            known.clear()
            nearby.clear()
        targets = dict(zip(references, map(known.get, references), strict=True))
        for reference in [reference for reference, target in targets.items() if target is None]:
            address = reference.partition("#")[0]
            if address.lstrip().startswith("?"):  # it means something else on each page
                targets[reference] = self._target(address)
                continue
            memory = known if urls.is_whole(address) else nearby
            if (target := memory.get(address)) is None:
                target = memory[address] = self._target(address)
            targets[reference] = target
        return targets  # type: ignore[return-value]

    def _target(self, reference: str) -> str:
        if not (url := self.url(reference)):
            return SCRIPT if reference.lstrip()[:11].lower() == "javascript:" else NOWHERE
        if "." in (path := urls.path_and_query(url)):
            if urls.is_image_file(url) and not _ABOUT_A_FILE(url):
                return IMAGE
            if _DOWNLOAD(path.partition("?")[0].rpartition(".")[2]):
                return NOWHERE
        return self.site.page(url) or NOWHERE


@lru_cache(maxsize=32)
def _remembered(site: Site, scope: str, encoding: str) -> dict[str, str]:
    return {}

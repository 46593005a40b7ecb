"""--export review.html: one page with the thumbnails of what is listed, and of what was left out."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, json

from sitemap_images import urls
from sitemap_images.model.pages import Entry
from sitemap_images.model.reasons import Reason
from sitemap_images.model.summary import Summary
from sitemap_images.rules import actions

_NEVER_LOADED = (Reason.BEACON, Reason.OTHER_HOST, Reason.PRIVATE, Reason.TOO_LONG)


class _Card(NamedTuple):
    url: str
    page: str  # the first that has it
    note: str
    is_loaded: bool


class _Group(Struct):
    title: str
    flag: str  # that would overrule it
    are_pages: bool = False
    cards: list[_Card] = []


def write(path: Path, pages: Iterable[Entry], summary: Summary) -> None:
    data = json.encode({"site": summary.site, "groups": [*_of_images(pages), *_of_pages(summary)]}).decode()
    template, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("review.html", "review.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    html = template.replace("$DIGEST", digest).replace("$SCRIPT", script).replace("$DATA", data.replace("<", "\\u003c"))
    path.write_text(html, "utf-8", newline="\n")


def _of_images(pages: Iterable[Entry]) -> list[_Group]:
    """An image that any page lists is not left out."""
    listed: dict[str, _Card] = {}
    left_out: dict[str, tuple[Reason, _Card]] = {}
    for entry in pages:
        for url in entry.images:
            listed.setdefault(url, _Card(url, entry.url, entry.alts.get(url, ""), not actions.may_act(url)))
        for each in entry.left_out:
            is_safe = (
                each.reason not in _NEVER_LOADED and each.url not in entry.pixels and not actions.may_act(each.url)
            )
            note = f"{each.evidence}; listed as {each.listed_as}" if each.listed_as else each.evidence
            left_out.setdefault(each.url, (each.reason, _Card(each.url, entry.url, note, is_safe)))
    by_reason = defaultdict(list)
    for url, (reason, card) in left_out.items():
        if url not in listed:
            by_reason[reason].append(card)
    groups = [_Group("Listed", "--exclude-image", cards=list(listed.values()))]
    return groups + [
        _Group(f"Left out: {each.text}", _flag(each), cards=cards) for each, cards in _ours_first(by_reason)
    ]


def _of_pages(summary: Summary) -> list[_Group]:
    by_reason = defaultdict(list)
    for url, reason in sorted(summary.page_reasons.items()):
        if urls.is_http(url):
            by_reason[reason].append(_Card(url, "", "", is_loaded=False))
    return [_Group(f"Pages left out: {each.text}", _flag(each), True, cards) for each, cards in _ours_first(by_reason)]


def _flag(reason: Reason) -> str:
    return "--keep" if reason.is_ours and reason is not Reason.NO_PICTURES else ""


def _ours_first(by_reason: dict[Reason, list[_Card]]) -> list[tuple[Reason, list[_Card]]]:
    return sorted(by_reason.items(), key=lambda each: (not _flag(each[0]), -len(each[1]), each[0]))

"""A run's progress and its end, in words."""

import logging
import shlex
from collections.abc import Callable
from typing import NamedTuple

from sitemap_images.model.reasons import Reason
from sitemap_images.model.summary import Changes, PageChange, PictureChange, Summary
from sitemap_images.text import count

_LABEL_WIDTH = 19
_CHANGES_SHOWN = 3


def describe(summary: Summary, *, in_full: bool = False) -> str:
    """The closing summary of a good run. `in_full` names all the examples of pages left out."""
    lines = [_headline(summary), _totals(summary), ""]
    changes = summary.changes
    rows = {
        "Added": _change(summary.pages_added, summary.pictures_added),
        "Removed": _change(summary.pages_removed, summary.pictures_removed),
        "Found in": _counts({source.value: number for source, number in summary.sources.items()}),
        "Pages left out": _reasons(summary.pages_left_out, summary.page_examples, in_full),
        "Pictures left out": _reasons(summary.images_left_out, summary.image_examples),
        "Hosts to verify": f"{', '.join(summary.other_hosts)} (in Search Console)" if summary.other_hosts else "",
        "Subdomains": _subdomains(summary),
        "For robots.txt": "" if summary.in_robots or summary.dry_run or summary.submitted else summary.robots_line,
        "Fewer requests": _saving(summary.saved_by_lastmod),
        "Search Console": "submitted" if summary.submitted else "",
    }
    if not summary.dry_run:
        rows["Added"] += _first_few(changes.pages_added, changes.pictures_added)
        rows["Removed"] += _first_few(changes.pages_removed, changes.pictures_removed)
    for name, text in rows.items():
        if text:
            lines.append(f"{name:<{_LABEL_WIDTH}}{text}".replace("\n", "\n" + " " * _LABEL_WIDTH))
    lines += [f"Warning: {warning}" for warning in summary.warnings]
    if summary.dry_run:
        lines += ["", describe_changes(changes)]
    return "\n".join(lines)


def describe_changes(changes: Changes) -> str:
    """All of them, with each URL whole on a line of its own."""
    lists: dict[str, list[PageChange] | list[PictureChange]] = {
        "Pages added": changes.pages_added,
        "Pages removed": changes.pages_removed,
        "Pictures added": changes.pictures_added,
        "Pictures removed": changes.pictures_removed,
    }
    blocks = []
    for title, changed in lists.items():
        lines = [f"{title}: {len(changed):,}"]
        for each in changed:
            lines.append(f"  {each.url}")
            if each.reason:
                lines.append(f"      {_why(each)}")
            if isinstance(each, PictureChange):
                more = f" and {count(len(each.pages) - 1, 'other page')}" if len(each.pages) > 1 else ""
                lines.append(f"      {'was on' if each.reason else 'on'} {each.pages[0]}{more}")
        if changed:
            blocks.append("\n".join(lines))
    if changes.pages_changed:
        blocks.append(f"Pages that stay, with other pictures: {len(changes.pages_changed):,} (--json names them)")
    return "\n\n".join(blocks) or "No page and no picture is added or removed."


def _why(change: PageChange | PictureChange) -> str:
    assert change.reason
    if isinstance(change, PageChange):
        return change.reason.text
    return f"{'its page' if change.reason_of == 'page' else 'the image'}: {change.reason.text}"


def _headline(summary: Summary) -> str:
    if summary.dry_run:
        return "Dry run: nothing was published, announced or dated"
    parts = f" and {count(len(summary.files) - 1, 'more file')}" if len(summary.files) > 1 else ""
    return f"{'Wrote' if summary.changed else 'No change to'} {summary.files[0]}{parts}"


def _totals(summary: Summary) -> str:
    text = f"{count(summary.pictures, 'picture')} on {count(summary.pages, 'page')}"
    if summary.images != summary.pictures:
        text += f", listed {summary.images:,} times"
    text += f"; crawled {count(summary.crawled, 'page')} in {summary.seconds:.1f} s"
    visits = _counts({"unchanged": summary.unchanged, "rendered": summary.rendered, "failed": summary.failed})
    return f"{text} ({visits})" if visits else text


def _counts(numbers: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in numbers.items() if number)


def _change(pages: int, pictures: int) -> str:
    return f"{count(pages, 'page')}, {count(pictures, 'picture')}" if pages or pictures else ""


def _first_few(pages: list[PageChange], pictures: list[PictureChange]) -> str:
    shown: list[PageChange | PictureChange] = [*pages[:_CHANGES_SHOWN], *pictures[:_CHANGES_SHOWN]]
    lines = [f"{each.url[:200]} ({_why(each)})" if each.reason else each.url[:200] for each in shown]
    if len(shown) < len(pages) + len(pictures):
        lines.append("`sitemap-images changes` lists them all")
    return "".join(f"\n    {line}" for line in lines)


def _saving(requests: int) -> str:
    told = f"The dates in the site's sitemap have proved right. --trust-lastmod would have saved {requests:,}."
    return told if requests else ""


def _subdomains(summary: Summary) -> str:
    if not summary.subdomains:
        return ""
    jobs = [f"    sitemap-images crawl {shlex.quote(url)}" for url in summary.subdomains]
    return "\n".join(["Each needs a sitemap, and so a job, of its own:", *jobs])


def _reasons(counts: dict[Reason, int], examples: dict[Reason, list[str]], in_full: bool = False) -> str:
    lines = []
    for reason, number in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        named = sorted(examples[reason])
        if not in_full or reason is Reason.NO_PICTURES:
            named = named[:1]
        lines.append(f"{number:,} {reason.text}{', such as' if number > len(named) else ':'}")
        lines += [f"    {url[:200]}" for url in named]
    return "\n".join(lines)


class Progress(NamedTuple):
    seconds: float  # between lines
    show: Callable[[str], object]


in_the_log = Progress(10, logging.getLogger("sitemap_images").info)


def line(doing: str, summary: Summary, waiting: int) -> str:
    counts = {"waiting": waiting, "unchanged": summary.unchanged, "rendered": summary.rendered}
    counts |= {"failed": summary.failed, "requests": summary.requests}
    more = "".join(f", {number:,} {name}" for name, number in counts.items() if number)
    return f"{doing}: {summary.crawled:,} pages{more}"

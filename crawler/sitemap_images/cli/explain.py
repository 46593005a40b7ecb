"""`explain`. Each URL stands whole on a line of its own, so that it can be read and copied at any width."""

import shutil
import textwrap
from dataclasses import replace
from itertools import groupby

import msgspec

from sitemap_images import urls
from sitemap_images.cli.terminal import DONE, Outcome
from sitemap_images.model.errors import Failed
from sitemap_images.model.reasons import Reason
from sitemap_images.options.job import Job
from sitemap_images.reports.explain import Explained, Explanation, ImageExplanation, Use, from_last_publish
from sitemap_images.reports.summary import Progress
from sitemap_images.text import count

_PAGES_SHOWN = 20


def perform(job: Job, progress: Progress | None) -> Outcome:
    found = from_last_publish(job) or _look(job, progress)
    lines = _image(found) if isinstance(found, ImageExplanation) else _page(found)
    return Outcome(DONE, "\n".join(lines), msgspec.to_builtins(found))


def _look(job: Job, progress: Progress | None) -> Explanation:
    from sitemap_images.crawling.runner import run  # an answer from the state needs no Scrapy

    try:
        found: Explanation = run(replace(job, state=None, out=None), progress, handle_signals=True)  # type: ignore[arg-type]
    except Failed as error:
        if not job.is_local and urls.is_image_file(job.site):
            raise Failed(
                f"No crawl knows {job.site}.\nAn image is explained from the last crawl of a site that shows it: "
                "crawl first, or give the job's --state."
            ) from error
        raise
    return found


def _page(found: Explanation) -> list[str]:
    listed = sum(bool(picture.listed) for picture in found.pictures)
    state, mood = ("listed", "is" if listed == 1 else "are") if found.sitemap else ("listable", "can be")
    verdict = f"is not {state}: {found.reason.text}" if found.reason else f"is {state}"
    lines = [found.page, _wrapped(f"{verdict}.")]
    if found.listed_as not in (None, found.page):
        lines.append(f"It goes under its canonical {found.listed_as}")
    if found.pictures:
        lines += [f"{listed:,} of {count(len(found.pictures), 'picture')} {mood} listed.", ""]
    for number, picture in enumerate(found.pictures, 1):
        lines += _picture(number, picture)
    lines += [_wrapped(f"Warning: {warning}") for warning in found.warnings]
    if found.sitemap:
        lines += ["", _wrapped(f"As published {found.published} in {found.sitemap}; --fresh looks at the page now.")]
    return lines


def _picture(number: int, picture: Explained) -> list[str]:
    sources: dict[str, dict[str, None]] = {url: {} for url in picture.listed}
    for seen in picture.sightings:
        sources.setdefault(seen.url, {})[seen.source or "a pipeline"] = None
    evidence = {seen.url: seen.evidence for seen in picture.sightings if seen.evidence}
    lines = []
    for row, (url, named) in enumerate(sources.items()):
        verdict = "listed" if url in picture.listed else "also"
        if picture.reason and row == 0:
            verdict, evidence[url] = f"left out: {picture.reason.text}", picture.evidence
        why = f": {evidence[url]}" if evidence.get(url) and url not in picture.listed else ""
        lines.append(_wrapped(f"{'' if row else number:<4}{verdict} ({', '.join(named) or 'original'}){why}", indent=4))
        lines.append(f"    {url}")
    return lines


def _image(found: ImageExplanation) -> list[str]:
    lines = [found.image]
    if found.listed:
        lines.append(f"is listed on {count(found.pages_listing, 'page')}.")
        sizes = sorted({use.image for use in found.uses if not use.reason})
        if found.image not in sizes:
            lines += ["", "In another size:", *(f"  {url}" for url in sizes[:_PAGES_SHOWN])]
    else:
        why = found.reason.text if found.reason else "no page that the crawl read names it"
        lines.append(_wrapped(f"is not listed: {why}."))
        if found.reason and found.reason.loses_by_judgement:
            lines.append("That is our judgement, which --keep overrules.")
    for reason, group in groupby(sorted(found.uses, key=_reason_text), key=lambda use: use.reason):
        uses = list(group)
        pages = list(dict.fromkeys(use.page for use in uses))
        lines += ["", _wrapped(_heading(reason, uses[0].evidence)), *(f"  {page}" for page in pages[:_PAGES_SHOWN])]
        if len(pages) > _PAGES_SHOWN:
            lines.append("  and more, which --json names")
    return [*lines, "", _wrapped(f"As published {found.published} in {found.sitemap}")]


def _reason_text(use: Use) -> str:
    return use.reason.text if use.reason else ""


def _heading(reason: Reason | None, evidence: str) -> str:
    return f"Left out ({reason.text}{evidence and ': '}{evidence}) on" if reason else "Listed on"


def _wrapped(text: str, indent: int = 0) -> str:
    width = shutil.get_terminal_size((10_000, 0)).columns  # in a pipe, nothing is folded
    return textwrap.fill(text, width, subsequent_indent=" " * indent, break_long_words=False, break_on_hyphens=False)

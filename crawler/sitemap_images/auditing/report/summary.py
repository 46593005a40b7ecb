"""An audit's totals: in words, as JSON and as spreadsheets."""

import heapq
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import json
from msgspec.structs import astuple

from sitemap_images.auditing.checks.changes import Changes
from sitemap_images.auditing.checks.inventory import Findings, Inventory
from sitemap_images.auditing.findings import OF_THE_SITE, Kind, Severity
from sitemap_images.auditing.model import (
    Audit,
    Coverage,
    Finding,
    Image,
    PageRow,
    Result,
    Saved,
    Savings,
    Tally,
    Task,
    UseRow,
    weight,
)
from sitemap_images.model.summary import Summary
from sitemap_images.options.job import Job
from sitemap_images.reports.export import write_csv
from sitemap_images.text import count, printable

WEIGHTS = {
    "Up to 50 kB": 50_000,
    "50 to 100 kB": 100_000,
    "100 to 250 kB": 250_000,
    "250 to 500 kB": 500_000,
    "500 kB to 1 MB": 1_000_000,
    "Over 1 MB": float("inf"),
}
_TOP_SAVINGS = 10
_TASKS = 3


@dataclass(frozen=True)
class Outcome:
    audit: Audit
    inventory: Inventory
    changes: Changes


def totals(job: Job, summary: Summary, inventory: Inventory, changes: Changes) -> Audit:
    audit = Audit(
        site=summary.site,
        date=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        previous=changes.previous,
        thresholds={"heavy_kb": job.heavy_kb, "oversize": job.oversize},
        pages=len(inventory.pages),
        savings=_savings(inventory.saved.values()) if job.reencode_seconds else None,
        pages_left_out=summary.pages_left_out,
        images_left_out=summary.images_left_out,
        warnings=summary.warnings,
    )
    _count_findings(audit, inventory.found, changes)
    _count_images(audit, inventory.images.values())
    return audit


def _count_findings(audit: Audit, found: Findings, changes: Changes) -> None:
    tallies = [_tally(kind, found, changes) for kind in Kind]
    for severity in Severity:
        alike = [each for each in tallies if each.severity is severity and (each.findings or each.fixed)]
        audit.kinds += sorted(alike, key=lambda each: -max(each.findings, each.pages))
        audit.severities[severity] = sum(each.findings for each in alike)
    audit.new, audit.fixed = sum(each.new for each in tallies), sum(each.fixed for each in tallies)


def _tally(kind: Kind, found: Findings, changes: Changes) -> Tally:
    findings = found.by_kind[kind].values()
    return Tally(
        kind=kind,
        severity=kind.severity,
        group=kind.group,
        title=kind.label,
        fix=kind.fix,
        findings=len(findings),
        pages=len({page for finding in findings for page in finding.pages}),
        new=sum(finding.new for finding in findings),
        fixed=len(changes.fixed[kind]),
    )


def _count_images(audit: Audit, images: Collection[Image]) -> None:
    names, limits = list(WEIGHTS), list(WEIGHTS.values())
    audit.image_count, audit.image_bytes = len(images), sum(image.bytes for image in images)
    audit.coverage = dict.fromkeys(Coverage, 0) | Counter(image.coverage for image in images)
    audit.licences = dict.fromkeys(("licensable", "credited", "none"), 0) | Counter(map(_licence, images))
    audit.sources = dict(Counter(image.source.value for image in images).most_common())
    read = [image for image in images if image.format]
    audit.formats = dict(Counter(image.format for image in read).most_common())
    audit.weights = dict.fromkeys(WEIGHTS, 0) | Counter(names[bisect_left(limits, image.bytes)] for image in read)


def _licence(image: Image) -> str:
    if image.licensable:
        return "licensable"
    return "credited" if image.licence_from else "none"


def _savings(saved: Collection[Saved]) -> Savings:
    measured = [each for each in saved if each.saving and each.basis == "measured"]
    estimated = [each for each in saved if each.saving and each.basis != "measured"]
    return Savings(
        total=sum(each.saving for each in saved),
        measured=sum(each.saving for each in measured),
        estimated=sum(each.saving for each in estimated),
        measured_images=len(measured),
        estimated_images=len(estimated),
        top=heapq.nlargest(_TOP_SAVINGS, measured + estimated, key=lambda each: each.saving),
    )


def reach(task: Task) -> str:
    """`3 pictures on 2 pages`."""
    parts = [count(number, noun) for number, noun in ((task.images, "picture"), (task.pages, "page")) if number]
    return " on ".join(parts) or (
        "the whole site" if task.kinds.keys() <= OF_THE_SITE else count(sum(task.kinds.values()), "URL")
    )


def describe(result: Result) -> str:
    audit = result.audit
    severities = ", ".join(count(number, severity) for severity, number in audit.severities.items() if number)
    lines = [
        f"Wrote {result.report}",
        f"{count(audit.pictures, 'picture')} on {count(audit.pages, 'page')}: {severities or 'no findings'}",
    ]
    if audit.previous:
        lines.append(f"Since the audit of {audit.previous[:10]}: {audit.new:,} new, {audit.fixed:,} fixed")
    if audit.savings and audit.savings.total:
        estimated = f", of which {weight(audit.savings.estimated)} is estimated" if audit.savings.estimated else ""
        lines.append(f"Smaller files would save {weight(audit.savings.total)}{estimated}")
    if audit.found:
        lines.append("")
        for number, task in enumerate(audit.tasks[:_TASKS], 1):
            lines.append(f"{number}. {task.title} ({reach(task)})")
        lines += ["", *(f"{each.severity:<8}{each.findings:>8,}  {each.title} ({each.kind})" for each in audit.found)]
    lines += [f"Skipped: {kind}, as {reason}." for kind, reason in audit.skipped.items()]
    lines += [f"Warning: {warning}" for warning in audit.warnings]
    if result.failed_on:
        lines += ["", f"--fail-on is met by: {', '.join(result.failed_on)}"]
    for each in result.failures:
        page = f" on {each.pages[0]}" if each.pages and each.pages[0] != each.url else ""
        lines.append(printable(f"  {each.kind}: {each.url}{page}"))
    return "\n".join(lines)


FINDING_COLUMNS = ("severity", "kind", "group", "title", "url", "detail", "new", "page_count", "pages", "fix", "task")
USE_COLUMNS = ("page", *UseRow.__struct_fields__)
_MAX_CELL = 32_000  # as in `write_csv`


def write_findings(path: Path, outcome: Outcome) -> None:
    def row(each: Finding) -> Sequence[object]:
        kind, pages = each.kind, _in_a_cell(each.pages)
        what = each.severity, kind, kind.group, kind.label
        return *what, each.url, each.detail, each.new, each.page_count, pages, kind.fix, each.task

    write_csv(path, FINDING_COLUMNS, map(row, _findings(outcome)))


def write_images(path: Path, outcome: Outcome) -> None:
    write_csv(path, Image.__struct_fields__, map(astuple, outcome.inventory.images.values()))


def write_pages(path: Path, outcome: Outcome) -> None:
    write_csv(path, PageRow.__struct_fields__, map(astuple, outcome.inventory.pages.values()))


def write_uses(path: Path, outcome: Outcome) -> None:
    write_csv(path, USE_COLUMNS, ((page.page, *astuple(use)) for page, use in outcome.inventory.all_uses()))


def write_json(path: Path, outcome: Outcome) -> None:
    """One list item a line, so that grep and diff work on it."""
    fixed = outcome.changes.fixed
    lists: dict[str, Iterable[object]] = {
        "findings": _findings(outcome),
        "fixed_findings": (each for tally in outcome.audit.kinds for each in fixed[tally.kind]),
        "images": outcome.inventory.images.values(),
    }
    encode = json.Encoder().encode
    with path.open("wb") as file:
        file.write(json.format(encode(outcome.audit)).removesuffix(b"\n}"))
        for name, items in lists.items():
            file.write(f',\n  "{name}": ['.encode())
            for number, item in enumerate(items):
                file.write((b",\n    " if number else b"\n    ") + encode(item))
            file.write(b"\n  ]")
        file.write(b"\n}\n")


WRITERS = {
    "findings.csv": write_findings,
    "images.csv": write_images,
    "pages.csv": write_pages,
    "uses.csv": write_uses,
    "audit.json": write_json,
}


def _findings(outcome: Outcome) -> Iterator[Finding]:
    return (finding for tally in outcome.audit.found for finding in outcome.inventory.found.of(tally.kind))


def _in_a_cell(pages: list[str]) -> str:
    """As many whole URLs as a spreadsheet takes."""
    text = " ".join(pages)
    return text if len(text) <= _MAX_CELL else text[:_MAX_CELL].rpartition(" ")[0]

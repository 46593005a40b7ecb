"""An audit's figures, and the same in words for the terminal."""

import heapq
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from sitemap_images.auditing.checks.changes import Changes
from sitemap_images.auditing.checks.inventory import Findings, Inventory
from sitemap_images.auditing.findings import OF_THE_SITE, Kind, Severity
from sitemap_images.auditing.results import Audit, Coverage, Image, Result, Saved, Savings, Tally, Task, weight
from sitemap_images.model.summary import Summary
from sitemap_images.options.job import Job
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

"""`crawl` and `enrich`."""

import msgspec

from sitemap_images.cli.terminal import DONE, Outcome
from sitemap_images.crawling.runner import run
from sitemap_images.model.errors import Failed
from sitemap_images.model.summary import Changes
from sitemap_images.options.job import Job
from sitemap_images.reports.summary import Progress, describe, describe_changes


def perform(job: Job, progress: Progress | None) -> Outcome:
    try:
        summary = run(job, progress, handle_signals=True)
    except Failed as error:
        outcome = Outcome.of(error)
        if job.dry_run and error.summary and error.summary.changes != Changes():
            outcome.text = f"{describe_changes(error.summary.changes)}\n\n{outcome.text}"
        return outcome
    text = describe(summary, in_full=job.command == "enrich")
    return Outcome(DONE, text, msgspec.to_builtins(summary), summary.alerts)

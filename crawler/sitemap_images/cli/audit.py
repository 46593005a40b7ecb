"""`audit`."""

import msgspec

from sitemap_images.auditing.model import Result
from sitemap_images.auditing.report.summary import describe
from sitemap_images.cli.terminal import DONE, FINDINGS, Outcome
from sitemap_images.crawling.runner import run
from sitemap_images.options.job import Job
from sitemap_images.reports.summary import Progress


def perform(job: Job, progress: Progress | None) -> Outcome:
    result: Result = run(job, progress, handle_signals=True)
    data = msgspec.to_builtins(result.audit) | {
        "out": str(result.out),
        "failed_on": msgspec.to_builtins(result.failed_on),
    }
    return Outcome(FINDINGS if result.failed_on else DONE, describe(result), data)

"""`validate`."""

import asyncio

import msgspec

from sitemap_images.cli.terminal import DONE, FINDINGS, Outcome
from sitemap_images.options.job import Job
from sitemap_images.reports.summary import Progress
from sitemap_images.sitemap.validate import Validation, Validator, describe, is_a_table
from sitemap_images.sitemap.walk import walk


class _NeedsNetwork(Exception):
    pass


def perform(job: Job, progress: Progress | None) -> Outcome:
    try:
        result = asyncio.run(_offline(job))
    except _NeedsNetwork:
        from sitemap_images.crawling.runner import run

        result = run(job, progress, handle_signals=True)
    return Outcome(FINDINGS if result.errors else DONE, describe(result), msgspec.to_builtins(result))


async def _offline(job: Job) -> Validation:
    """Files on disk need no Scrapy, which takes longer to import than most of them to check."""

    async def load(url: str) -> bytes:
        raise _NeedsNetwork

    if job.live or job.export:
        raise _NeedsNetwork
    validator = Validator()
    async for file in walk([job.site], load, tables=is_a_table(job.site)):
        validator.check(file)
    return validator.result()

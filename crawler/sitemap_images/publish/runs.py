"""How a run ended: noted in the state for `status`, and told to a heartbeat monitor."""

import asyncio
import sqlite3
import time
from collections.abc import Iterator
from contextlib import aclosing, contextmanager, suppress

from sitemap_images.model.errors import Failed, UsageError
from sitemap_images.model.summary import Summary
from sitemap_images.options.job import Job
from sitemap_images.options.option import PUBLISHING
from sitemap_images.store import outputs
from sitemap_images.store.outputs import Run
from sitemap_images.web.client import Public
from sitemap_images.web.messages import FetchError, Request

_RUNS_KEPT = 15
_PING_SECONDS = 10
_PING_PAUSES = (0, 1, 3)


@contextmanager
def recorded(job: Job, db: sqlite3.Connection, summary: Summary) -> Iterator[None]:
    """Note the start of the run in the block, and its end. A killed run has none."""
    run = Run(began=time.time())
    last = _save(job, db, run)
    try:
        yield
    except Exception as error:
        run.error = str(outcome(error, job, summary)) if isinstance(error, Failed) else type(error).__name__
        raise
    finally:
        run.ended, run.warnings = time.time(), summary.warnings
        with suppress(sqlite3.Error):  # as on a full disk, which has been reported
            _save(job, db, run, last)


def outcome(error: Failed, job: Job, summary: Summary) -> Failed:
    """The error, saying whether anything was published."""
    message = str(error)
    if job.command in PUBLISHING and not isinstance(error, UsageError):
        if summary.published:
            message = f"Published, but not delivered: {message}"
        else:
            message = f"Not published: {message}"
            if _has_sitemap(job):
                message += "\nThe old sitemap is untouched."
    told = type(error)(message)
    told.summary = summary
    return told


def _has_sitemap(job: Job) -> bool:
    try:
        return any(job.out.glob("[!.]*.xml*"))
    except OSError:
        return False


def _save(job: Job, db: sqlite3.Connection, run: Run, last: Run | None = None) -> Run | None:
    """Returns the run that was noted before."""
    if not job.out:
        return None
    output = outputs.find(db, job.out, job.output_name)
    before, options = output.run, repr((job.choices, job.max_pages, job.max_depth))
    if not run.ended:  # till then, the last one's failure is still the news
        output.run = Run(run.began, error=before.error if before else "")
    elif run.error and last and last.ended and options not in (output.options, output.tried) and output.options:
        output.run, output.tried = last, options  # a trial, unless it fails again
    else:
        output.run, output.tried, output.options = run, "", options
        output.run_times = [*output.run_times, run.began][-_RUNS_KEPT:]
    outputs.save(db, output)
    db.commit()
    return before


async def ping(job: Job, summary: Summary, *, failed: bool) -> None:
    """Request --ping, whose URL is a secret. A failure is only a warning, as the monitor raises its own alarm."""
    if not job.ping or job.dry_run:
        return
    address, mark, query = job.ping.partition("?")
    url = f"{address.rstrip('/')}/fail{mark}{query}" if failed else job.ping
    async with aclosing(Public(job, url)) as web:
        for pause in _PING_PAUSES:
            await asyncio.sleep(pause)
            try:
                response = await web.get(Request(url, timeout=min(job.timeout, _PING_SECONDS)))
            except FetchError as error:
                problem = str(error)
                continue
            if response.ok:
                return
            problem = response.problem
            if not response.failing:
                break
    summary.warn(f"The --ping URL was not reached: {problem}.")

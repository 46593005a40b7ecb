"""`run`: each job in a process of its own, so that one site's trouble is no other's."""

import os
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import click

from sitemap_images.cli import terminal
from sitemap_images.cli.terminal import DONE, FAILED, FINDINGS, Outcome, perform
from sitemap_images.model.errors import Failed, UsageError
from sitemap_images.options import job_files
from sitemap_images.options.job import Job
from sitemap_images.options.job_files import NamedJob
from sitemap_images.options.option import PUBLISHING
from sitemap_images.workers.processes import ProcessWorker


def main(path: str, *, only: Sequence[str], dry_run: bool, force: bool, quiet: bool, json: bool) -> int:
    try:
        loaded = job_files.load(path, only)
    except UsageError as error:
        return terminal.show(Outcome.of(error), quiet=False, json=json)
    named = loaded.named
    if force:
        named = [NamedJob(name, replace(job, force=job.command in PUBLISHING)) for name, job in named]
    if dry_run:
        named = [NamedJob(name, replace(job, dry_run=True)) for name, job in named if job.command in PUBLISHING]
    os.chdir(loaded.folder)
    json = json or loaded.json
    jobs, outcomes = [job for _, job in named], []
    for (name, job), outcome in zip(named, _perform_all(jobs, loaded.parallel), strict=True):
        outcomes.append(outcome)
        outcome.text = f"== {job.command} {job.site}\n{outcome.text}\n"
        outcome.data = {"name": name, "command": job.command, "site": job.site} | outcome.data
        if outcome.is_error or not json:
            terminal.show(outcome, quiet=quiet or job.quiet, json=False)
    failed = sum(outcome.is_error for outcome in outcomes)
    code = FAILED if failed else max((outcome.code for outcome in outcomes), default=DONE)
    if json:
        terminal.print_json({"ok": code == DONE, "exit_code": code, "jobs": [each.as_json() for each in outcomes]})
    else:
        table = terminal.table(
            ("Job", "Command", "Result", "Pages", "Pictures", "Added", "Removed"), map(_row, outcomes)
        )
        is_quiet = quiet or all(job.quiet for job in jobs)
        terminal.show(Outcome(FINDINGS if code else DONE, table, {}), quiet=is_quiet, json=False)
    if failed:
        click.echo(f"{failed} of {len(outcomes)} jobs failed.", err=True)
    return code


def _row(outcome: Outcome) -> list[str]:
    data = outcome.data
    result = {DONE: "ok", FINDINGS: "findings"}.get(outcome.code, "failed")
    has_counts = data["command"] in PUBLISHING and not outcome.is_error
    counts = [
        f"{data[key]:,}" if has_counts else "" for key in ("pages", "pictures", "pictures_added", "pictures_removed")
    ]
    return [data["name"], data["command"], result, *counts]


def _perform_all(jobs: list[Job], parallel: int) -> Iterator[Outcome]:
    """Yield the outcomes in the file's order. Ctrl-C and SIGTERM end the jobs, which resume on the next run."""
    running: set[ProcessWorker] = set()

    def perform_apart(job: Job) -> Outcome:
        worker = ProcessWorker()
        running.add(worker)
        try:
            return worker.submit(perform, job).result()
        except Exception as error:
            return Outcome.of(Failed(f"The job's process ended early ({type(error).__name__}). Run again to resume."))
        finally:
            running.discard(worker)
            worker.kill()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ThreadPoolExecutor(parallel) as threads:
        try:
            yield from threads.map(perform_apart, jobs)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for worker in list(running):
                worker.kill()

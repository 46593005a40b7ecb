"""`status`."""

from dataclasses import replace

import msgspec

from sitemap_images.cli.terminal import DONE, FINDINGS, Outcome, table
from sitemap_images.dates import age
from sitemap_images.model.errors import Failed
from sitemap_images.model.limits import DEFAULT_NAME
from sitemap_images.options.job import Job
from sitemap_images.publish.search_console import SitemapRecord
from sitemap_images.reports import lookup
from sitemap_images.reports.status import Status, check_all
from sitemap_images.reports.summary import Progress
from sitemap_images.store.jobs import StoredJob
from sitemap_images.text import count

Asked = tuple[Status, Job, StoredJob | None]

_ANSWERS = {True: "yes", False: "no", None: ""}


def perform(job: Job, progress: Progress | None) -> Outcome:
    asked = _of_job_file(job) if job.is_job_file else _of_site(job)
    check_all(asked)
    found = [status for status, _, _ in asked]
    lines = [table(("Job", "Last run", "Age", "Pages", "Pictures", "Live", "In robots.txt"), map(_row, found))]
    for status in found:
        notes = [*status.problems, *(f"Warning: {each}" for each in status.warnings)]
        if status.in_search_console is not None:
            notes.append(f"Search Console: {_at_google(status.search_console)}.")
        if status.other_folders:
            notes.append(f"This is of {status.out}. With --out, it shows {', '.join(status.other_folders)}.")
        if notes:
            lines += ["", status.name, *("  " + note.replace("\n", "\n  ") for note in notes)]
    code = FINDINGS if any(status.problems for status in found) else DONE
    return Outcome(code, "\n".join(lines), {"jobs": msgspec.to_builtins(found)})


def _of_site(job: Job) -> list[Asked]:
    if not (found := lookup.of_site(job)):
        return [(Status(job.site, "crawl", job.site, problems=[str(lookup.none_found(job))]), job, None)]
    asked: list[Asked] = []
    for main in lookup.one_per_job(found):
        site, name = main.state.site, main.output.name
        status = Status(site if name in ("", DEFAULT_NAME) else f"{site} {name}", main.state.command, site)
        status.other_folders = [
            each.output.folder
            for each in found
            if (each.state, each.output.name) == (main.state, name) and each != main
        ]
        asked.append((status, job, main))
    return asked


def _of_job_file(given: Job) -> list[Asked]:
    asked: list[Asked] = []
    for name, job in lookup.in_job_file(given):
        if given.search_console and not job.search_console:
            job = replace(job, search_console=given.search_console, search_console_url=given.search_console_url)
        status, stored = Status(name, job.command, job.site), None
        try:
            stored = lookup.of_job(job)
        except Failed as error:
            status.problems.append(str(error))
        asked.append((status, job, stored))
    return asked


def _at_google(record: SitemapRecord | None) -> str:
    if not record:
        return "no record of this sitemap. `crawl` and `enrich` submit it with --search-console"
    facts = [f"last read {record.last_read}" if record.last_read else "not read yet"]
    if record.pending:
        facts.append("waiting to be processed")
    if record.images is not None:
        facts.append(count(record.images, "image"))
    return ", ".join([*facts, count(record.errors, "error"), count(record.warnings, "warning")])


def _row(status: Status) -> list[str]:
    counts = [f"{number:,}" if status.published else "" for number in (status.pages, status.pictures)]
    since = "" if status.age_seconds is None else age(status.age_seconds)
    return [status.name, status.result, since, *counts, _ANSWERS[status.live], _ANSWERS[status.in_robots]]

"""`changes`."""

import sqlite3
import time
from typing import Any

import msgspec

from sitemap_images.cli.terminal import DONE, Outcome
from sitemap_images.dates import moment
from sitemap_images.model.errors import Failed
from sitemap_images.model.summary import Changes
from sitemap_images.options.job import Job
from sitemap_images.reports import lookup
from sitemap_images.reports.summary import Progress, describe_changes
from sitemap_images.store import changes, database, entries, outputs
from sitemap_images.store.jobs import StoredJob
from sitemap_images.store.outputs import KEPT_DAYS, Earlier, Output, Publish
from sitemap_images.text import count

Told = tuple[str, dict[str, Any]]  # for people, and for programs


def perform(job: Job, progress: Progress | None) -> Outcome:
    if not job.is_job_file:
        if not (found := lookup.of_site(job)):
            raise lookup.none_found(job)
        return Outcome(DONE, *_of_job(lookup.latest_first(found)[0], job.since))
    texts, data = [], []
    for name, each in lookup.in_job_file(job):
        if each.command != "audit":
            stored = lookup.of_job(each)
            text, told = _of_job(stored, job.since) if stored and stored.output.publish else ("Not published yet.", {})
            texts.append(f"== {name}\n{text}")
            data.append({"name": name} | told)
    return Outcome(DONE, "\n\n".join(texts), {"jobs": data})


def _of_job(stored: StoredJob, since: float | None) -> Told:
    with database.read(stored.state.path) as db:
        output = next(each for each in outputs.load(db) if each.id == stored.output.id)  # as of this reading
        if not (last := output.publish):
            site = stored.state.site
            raise Failed(f"{site} has not been published yet. `sitemap-images status` says how its last run ended.")
        publishes: list[Publish | Earlier] = [last, *reversed(output.earlier)]
        publishes = [last] if since is None else [each for each in publishes if each.time >= since]
        told = [_of_publish(db, output, each) for each in publishes]
    lines = [str(stored.sitemap)]
    if output.run and output.run.began > last.time + 1 and output.run.error:
        lines.append("A later run failed: see `sitemap-images status`.")
    if since is not None and since < time.time() - KEPT_DAYS * 86_400:
        lines.append(f"Changes are kept for {KEPT_DAYS} days.")
    lines.append("\n\n".join(text for text, _ in told) or f"Nothing was published since {moment(last.time)}.")
    if since is None and output.earlier:
        lines.append("\nFor earlier publishes, add --since 7d, or a date.")
    data = told[0][1] if since is None else {"publishes": [each for _, each in told]}
    return "\n".join(lines), {"site": last.address, "sitemap": str(stored.sitemap)} | data


def _of_publish(db: sqlite3.Connection, output: Output, publish: Publish | Earlier) -> Told:
    is_last = publish is output.publish
    changed = Changes()
    if not publish.is_first:
        changed = changes.read(db, output.id, time=None if is_last else publish.time)
    elif is_last:
        changed = changes.of_first_publish((url, each.images) for url, _, each in entries.listed(db, output.id))
    text = (
        f"{'First published' if publish.is_first else 'Published'} {moment(publish.time)}: "
        f"{count(publish.pictures, 'picture')} on {count(publish.pages, 'page')}"
    )
    if is_last or changed != Changes():
        text += f"\n\n{describe_changes(changed)}"
    elif not publish.is_first:
        text += "; none added or removed"
    counts = {"first": publish.is_first, "pages": publish.pages, "pictures": publish.pictures}
    return text, {"published": moment(publish.time), **counts, **msgspec.to_builtins(changed)}

"""`changes`."""

import msgspec

from sitemap_images.cli.outcome import DONE, Outcome
from sitemap_images.engine.progress import Progress
from sitemap_images.model.errors import Failed
from sitemap_images.options.job import Job
from sitemap_images.publish import lookup
from sitemap_images.publish.summary import describe_changes
from sitemap_images.publish.times import moment
from sitemap_images.store import changes, database, entries, outputs
from sitemap_images.text import count


def perform(job: Job, progress: Progress | None) -> Outcome:
    if not (found := lookup.of_site(job)):
        raise lookup.none_found(job)
    stored = lookup.latest_first(found)[0]
    with database.read(stored.state.path) as db:
        output = next(each for each in outputs.load(db) if each.id == stored.output.id)  # as of this reading
        if not (last := output.publish):
            raise Failed(f"{job.site} has not been published yet. `sitemap-images status` says how its last run ended.")
        if last.is_first:
            pages = ((url, verdicts.images) for url, _, verdicts in entries.listed(db, output.id))
            changed = changes.of_first_publish(pages)
        else:
            changed = changes.read(db, output.id)
    lines = [
        str(stored.sitemap),
        f"{'First published' if last.is_first else 'Published'} {moment(last.time)}: "
        f"{count(last.pictures, 'picture')} on {count(last.pages, 'page')}",
    ]
    if output.run and output.run.began > last.time + 1 and output.run.error:
        lines.append("A later run failed: see `sitemap-images status`.")
    data = {
        "site": last.address,
        "sitemap": str(stored.sitemap),
        "published": moment(last.time),
        "first": last.is_first,
        "pages": last.pages,
        "pictures": last.pictures,
        **msgspec.to_builtins(changed),
    }
    return Outcome(DONE, "\n".join([*lines, "", describe_changes(changed)]), data)

"""Opens a job's state and readers, and closes them however the run ends."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from sitemap_images.engine.context import Run, Web
from sitemap_images.engine.last_good import LastGood
from sitemap_images.engine.tasks import Early
from sitemap_images.model.summary import Summary
from sitemap_images.options.job import Job
from sitemap_images.publish import runs
from sitemap_images.store import database
from sitemap_images.store.state import State
from sitemap_images.workers.readers import Readers

_MAX_TABS = 8


@contextmanager
def open_run(job: Job, summary: Summary, web: Web) -> Iterator[Run]:
    """A dry run works on a copy of the state, so it leaves no trace and holds up no other run."""
    with database.copy_of(job.state) if job.dry_run and job.state else database.connect(job.state) as db:
        state = State(db, job.identity, fresh=job.fresh, commit_every=2 * job.concurrency)
        last_good = LastGood(job, state)
        try:
            with (
                runs.recorded(job, db, summary),
                last_good.watching(summary),
                closing(Readers(job.workers, job.cluster, min(job.concurrency, _MAX_TABS))) as readers,
                closing(Early()) as early,
            ):
                yield Run(job, state, summary, readers, web, last_good, early)
        finally:
            with suppress(sqlite3.Error):  # as on a full disk, which has been reported
                state.commit()

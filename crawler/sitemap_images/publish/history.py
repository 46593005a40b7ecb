"""Picks the history that a run is compared with."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from sitemap_images import records, urls
from sitemap_images.model.limits import RULES
from sitemap_images.options.job import Job
from sitemap_images.publish.folder import Sitemap
from sitemap_images.site import Site
from sitemap_images.sitemap.parse import BadSitemap
from sitemap_images.store import entries, outputs
from sitemap_images.store.entries import Verdicts
from sitemap_images.store.history import Baseline
from sitemap_images.store.outputs import DRAFT, Output
from sitemap_images.store.state import State

_DAY = re.compile(r"\d{4}-\d\d-\d\d").fullmatch


def last_published(db: sqlite3.Connection, output: Output) -> Output | None:
    """This output, or for a new one, the job's main output of that name."""
    return next((each for each in (output, *outputs.load(db)) if each.publish and each.name == output.name), None)


def choose(state: State, job: Job, site: Site, last: Output | None) -> Baseline:
    """The last publish, at today's address; with a new state, the files that are there."""
    db, origin = state.db, urls.origin(site.published(site.root))
    if not last or not last.publish:
        if job.command == "crawl":
            with suppress(OSError, BadSitemap):
                entries.seed(db, DRAFT, _from_files(job, origin))
        has_pages = next(entries.listed(db, DRAFT), None) is not None
        return Baseline(DRAFT, dates=False, is_upgrade=True) if has_pages else Baseline(0)
    old_origin, is_upgrade = urls.origin(last.publish.address), last.publish.rules != RULES
    if old_origin == origin and not is_upgrade:
        return Baseline(last.id)
    # Other rules may have had other keys, so the pictures are counted anew.
    entries.seed(db, DRAFT, (_moved(*each, old_origin, origin) for each in entries.listed(db, last.id)))
    if is_upgrade:
        pictures = (each for _, facts in state.all_records() for each in records.facts(facts, links=False).pictures)
        entries.add_known(db, DRAFT, last.id, (site.published(each.url) for one in pictures for each in one.sightings))
    return Baseline(DRAFT, is_upgrade=is_upgrade, left_out_by=last.id * is_upgrade, has_moved=old_origin != origin)


def _from_files(job: Job, origin: str) -> Iterator[tuple[str, str, Verdicts]]:
    for page in Sitemap(job.out, job.name).pages():
        images = [url for image in page.images if (url := urls.absolute(image))]
        if url := urls.absolute(page.loc):
            found = page.lastmod if _DAY(page.lastmod) else ""  # a date with a time is the site's own
            yield _moved(url, found, Verdicts(images, [None] * len(images)), urls.origin(url), origin)


def _moved(url: str, found: str, verdicts: Verdicts, old: str, new: str) -> tuple[str, str, Verdicts]:
    def move(address: str) -> str:
        return new + urls.path_and_query(address) if urls.origin(address) == old else address

    return move(url), found, replace(verdicts, images=[move(image) for image in verdicts.images])

"""Finds the stored jobs that `changes`, `status` and `explain` are asked about."""

from collections.abc import Iterator
from contextlib import suppress

from sitemap_images import urls
from sitemap_images.model.errors import Failed
from sitemap_images.model.limits import DEFAULT_NAME
from sitemap_images.options import job_files, values
from sitemap_images.options.job import Job, state_folder
from sitemap_images.options.job_files import NamedJob
from sitemap_images.options.option import PUBLISHING
from sitemap_images.store import jobs
from sitemap_images.store.jobs import StoredJob


def of_site(job: Job) -> list[StoredJob]:
    """The outputs of the jobs that publish SITE, else a part of it. A state's main output is before its others."""
    candidates = [each for each in _narrowed(job, _states_of_site(job)) if _has_public_url(each, job.public_url)]
    within = [each for each in candidates if any(_is_within(address, job.site) for address in _addresses(each))]
    return [each for each in within if any(_is_within(job.site, address) for address in _addresses(each))] or within


def in_job_file(job: Job) -> list[NamedJob]:
    """Those that --only picks, and that keep a state."""
    return [each for each in job_files.load(job.site, job.only, needs_secrets=False).named if each.job.state]


def of_job(job: Job) -> StoredJob | None:
    """Raises Failed for a faulty state."""
    own = (
        each for each in _named_state(job) if (each.output.folder, each.output.name) == (str(job.out), job.output_name)
    )
    return next(own, None)


def published(job: Job) -> list[StoredJob]:
    """Each job's latest publish: first those of the site that `job.site` is on, and the latest first."""
    stored = _named_state(job) if job.state else _current_states()
    found = [each for each in latest_first(_narrowed(job, stored)) if each.output.publish]
    return sorted(one_per_job(found), key=lambda each: not covers(each, job.site))


def latest_first(stored: list[StoredJob]) -> list[StoredJob]:
    return sorted(stored, key=lambda each: each.output.publish.time if each.output.publish else 0, reverse=True)


def one_per_job(stored: list[StoredJob]) -> list[StoredJob]:
    """The first output of each job."""
    first: dict[object, StoredJob] = {}
    for each in stored:
        first.setdefault((each.state.path, each.output.name), each)
    return list(first.values())


def covers(stored: StoredJob, url: str) -> bool:
    last = stored.output.publish
    return last is not None and (urls.is_below(url, last.root) or urls.is_below(url, last.address))


def none_found(job: Job) -> Failed:
    where = f"The state {job.state} holds" if job.state else f"The states in {state_folder()} hold"
    into = f" into {job.out}" if job.out else ""
    return Failed(f"{where} no run of {job.site}{into}.\nCrawl it first, or give the --state that its job uses.")


def _narrowed(job: Job, stored: list[StoredJob]) -> list[StoredJob]:
    if not job.state:
        stored = [each for each in stored if each.state.command in PUBLISHING]
    if job.out:
        stored = [each for each in stored if each.output.folder == str(job.out)]
    if job.name != DEFAULT_NAME:
        stored = [each for each in stored if each.output.name == job.name]
    return stored


def _named_state(job: Job) -> list[StoredJob]:
    return jobs.stored_in(job.state) if job.state.exists() else []


def _current_states() -> list[StoredJob]:
    """Those in the default folder that can be read as they are."""
    found = []
    for state in jobs.states_in([state_folder()]):
        with suppress(Failed):
            found += jobs.stored_in(state.path) if state.is_current else []
    return found


def _states_of_site(job: Job) -> list[StoredJob]:
    """The jobs that may be SITE's. Raises Failed only for a faulty state that is named after it."""
    if job.state:
        return _named_state(job)
    own = {state.path for state in jobs.states_in([state_folder()]) if state.site == job.site}
    if not job.is_local:
        own.update(state_folder().glob(f"{values.slug(urls.origin(job.site) + '/')}-*.db"))
    others = [each for each in _current_states() if each.state.path not in own]
    return [each for path in sorted(own) for each in jobs.stored_in(path)] + others


def _addresses(stored: StoredJob) -> Iterator[str]:
    yield stored.state.site
    if last := stored.output.publish:
        yield from (last.root, last.address)


def _has_public_url(stored: StoredJob, public_url: str | None) -> bool:
    last = stored.output.publish
    return not public_url or not last or _is_within(public_url, last.address)


def _is_within(address: str, folder: str) -> bool:
    if not (urls.is_http(address) and urls.is_http(folder)):
        return address == folder
    return urls.is_below(address.rstrip("/") + "/", folder.rstrip("/") + "/")

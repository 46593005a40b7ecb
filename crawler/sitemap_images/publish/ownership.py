"""A job replaces only the files that it wrote. If its state was lost, it knows them by their content."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sitemap_images import urls
from sitemap_images.model.errors import Failed
from sitemap_images.options.job import Job, state_folder
from sitemap_images.publish.folder import Sitemap, beginning, digest
from sitemap_images.sitemap.parse import BadSitemap
from sitemap_images.sitemap.write import INDEX_START, URLSET_START
from sitemap_images.store import jobs
from sitemap_images.store.outputs import Output

_OUR_BEGINNINGS = (URLSET_START.encode(), INDEX_START.encode())


def of_crawl(job: Job, output: Output, address: str, *, is_forced: bool) -> list[str]:
    """The files in --out that a crawl of `address` may replace. Raises Failed if its root file is another's."""
    root = job.out / job.name
    found = digest(root)
    if not found or found == output.written.get(job.name) or not root.stat().st_size:
        return [job.name, *output.written]
    if other := next(_other_writers(job, address, found, any_part=is_forced), ""):
        raise _not_ours(job, root, f"is the sitemap of another job ({other})")
    addresses = [address, output.publish.address] if output.publish else [address]
    sitemap = Sitemap(job.out, job.name)
    with suppress(BadSitemap):
        for page in sitemap.pages():
            if not any(urls.is_below(page.loc, each) for each in addresses):
                raise _not_ours(job, root, f"lists pages outside {address}, such as {page.loc[:200]}")
    is_like_ours = all(beginning(job.out / name).startswith(_OUR_BEGINNINGS) for name in sitemap.names)
    if job.name not in output.written and not is_like_ours:
        raise _not_ours(job, root, "was not written by sitemap-images")
    return [*output.written, *(sitemap.names if is_like_ours else ())]


def of_enrich(job: Job, output: Output, staging: Path, root: str) -> list[str]:
    """The files in --out that an enrich may replace."""
    if not output.written:
        return _if_enriched(job.out, staging, root)
    return [
        name
        for name, known in output.written.items()
        if known in ("", digest(job.out / name)) or _if_enriched(job.out, staging, name)
    ]


def _if_enriched(folder: Path, staging: Path, root: str) -> list[str]:
    """The names of a sitemap's files, if it has images and mostly the pages of the staged one of that name."""
    there = Sitemap(folder, root)
    try:
        pages = {page.loc: bool(page.images) for page in there.pages()}
        shared = sum(page.loc in pages for page in Sitemap(staging, root).pages())
    except (OSError, BadSitemap):
        return []
    return there.names if shared * 2 > len(pages) and any(pages.values()) else []


def check(job: Job, owned: list[str], to_replace: list[str]) -> None:
    for name in to_replace:
        if name not in owned and (job.out / name).exists():
            raise _not_ours(job, job.out / name, "was not written by this job")


def _other_writers(job: Job, address: str, found: str, *, any_part: bool) -> Iterator[str]:
    """The jobs with a state near this one's that wrote these very bytes, of another site or another part of it."""
    for state in jobs.states_in({job.state.parent, state_folder()}):
        if state.path == job.state or not state.is_current:
            continue
        with suppress(Failed):
            for _, output in jobs.stored_in(state.path):
                last = output.publish
                if not last or (output.folder, output.written.get(job.name)) != (str(job.out), found):
                    continue
                is_same_place = urls.is_below(address, last.address) and urls.is_below(last.address, address)
                is_same_part = any_part or job.choices.get("include") == last.options.get("include")
                if not (is_same_place and is_same_part):
                    yield f"{state.command} {state.site}"


def _not_ours(job: Job, path: Path, why: str) -> Failed:
    remedy = "its own file with --name FILE, or another --out" if job.command == "crawl" else "another --out"
    return Failed(f"{path} {why}.\nGive this job {remedy}. If that file is no longer wanted, delete it.")

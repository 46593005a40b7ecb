"""`status`: how each job's last run ended, and whether search engines can get what it published."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import aclosing
from itertools import pairwise
from pathlib import Path
from statistics import median_high
from urllib.parse import quote

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from sitemap_images import urls
from sitemap_images.dates import age, moment
from sitemap_images.model.limits import DAY, MAX_BYTES_PER_FILE
from sitemap_images.options.job import Job
from sitemap_images.publish.folder import digest
from sitemap_images.publish.search_console import SearchConsoleError, SitemapRecord, sitemap_record
from sitemap_images.store import database
from sitemap_images.store.jobs import StoredJob
from sitemap_images.store.outputs import Output, Publish
from sitemap_images.text import count
from sitemap_images.web.client import Public
from sitemap_images.web.messages import FetchError, Request
from sitemap_images.web.robots import GOOGLEBOT, MAX_BYTES, Robots

_PARTS_CHECKED = 20
_BY_HAND = 600
_OVERDUE_GAPS, _OVERDUE_FROM = 3, 2 * DAY


class Status(Struct):
    name: str
    command: str
    site: str
    out: str = ""
    other_folders: list[str] = []  # that the job has also written to
    result: str = "never run"  # or ok, failed, stopped, running
    last_run: str | None = None  # when it began
    age_seconds: int | None = None
    error: str = ""
    published: str | None = None
    pages: int = 0
    images: int = 0
    pictures: int = 0
    url: str | None = None  # where the sitemap should be served
    live: bool | None = None  # None where there is nothing to check
    in_robots: bool | None = None
    in_search_console: bool | None = None  # None if Google was not asked, or did not say
    search_console: SitemapRecord | None = None
    problems: list[str] = []
    warnings: list[str] = []  # of the last run


def check_all(jobs: Iterable[tuple[Status, Job, StoredJob | None]]) -> None:
    """Fill in each status. Its job says how to make requests."""

    async def check_together() -> None:
        await asyncio.gather(*(_check(*each) for each in jobs))

    asyncio.run(check_together())


async def _check(status: Status, job: Job, stored: StoredJob | None) -> None:
    if not stored:
        status.problems = status.problems or ["It has never run."]
        return
    output = stored.output
    status.out = output.folder
    _last_run(status, output, is_running=database.is_in_use(stored.state.path))
    _check_schedule(status, output)
    if not (last := output.publish):
        if status.command != "audit" and not status.problems:
            status.problems.append("It has published nothing yet.")
        return
    status.published = moment(last.time)
    status.pages, status.images, status.pictures = last.pages, last.images, last.pictures
    status.url = url = last.url or (job.sitemap_url or last.address) + quote(last.files[-1])
    if job.search_console:
        await _ask_google(status, job, url)
    async with aclosing(Public(job, url)) as web:
        not_live, (status.in_robots, not_found) = await asyncio.gather(
            _why_not_live(web, url, output, last), _check_robots(web, url, last, needs_line=not status.search_console)
        )
        down = await _why_down(web, last.address) if not_live else ""
    status.live = not not_live
    status.problems += [down] if down else filter(None, (not_live, not_found))


async def _ask_google(status: Status, job: Job, url: str) -> None:
    try:
        status.search_console = record = await sitemap_record(job, url)
    except SearchConsoleError as error:
        status.problems.append(str(error))
        return
    status.in_search_console = record is not None
    if record and record.errors:
        errors = count(record.errors, "error")
        status.problems.append(f"Google found {errors} in the sitemap. See the Sitemaps page of Search Console.")


def _last_run(status: Status, output: Output, *, is_running: bool) -> None:
    if not (run := output.run):
        return
    status.last_run, status.age_seconds = moment(run.began), max(0, round(time.time() - run.began))
    status.error, status.warnings = run.error, run.warnings
    if not run.ended and is_running:
        status.result = "running"
        if run.error:
            status.problems.append(f"The run before this one failed. {run.error}")
    elif not run.ended:
        status.result = "stopped"
        status.problems.append("Its last run was killed before it ended. Run it again to resume.")
    elif run.error:
        status.result = "failed"
        status.problems.append(f"Its last run failed. {run.error}")
    else:
        status.result = "ok"


def _check_schedule(status: Status, output: Output) -> None:
    """Runs that follow each other within minutes are by hand, and tell nothing of the schedule."""
    gaps = [later - earlier for earlier, later in pairwise(output.run_times) if later - earlier > _BY_HAND]
    if not gaps or status.age_seconds is None or status.result == "running":
        return
    if status.age_seconds > max(_OVERDUE_GAPS * (usual := round(median_high(gaps))), _OVERDUE_FROM):
        status.problems.append(
            f"It has not run for {age(status.age_seconds)}, and used to run every {age(usual)}. Check its schedule."
        )


async def _why_down(web: Public, address: str) -> str:
    try:
        response = await web.get(Request(address, limit=1, partial=True))
    except FetchError as error:
        return f"The site is down: {address} could not be had: {error}."
    return f"The site is down: {address} answers {response.problem}." if response.status >= 500 else ""


async def _why_not_live(web: Public, url: str, output: Output, last: Publish) -> str:
    """The root file is compared whole; an index's parts, which may be huge, by their size."""
    *parts, root = last.files
    folder = Path(output.folder)
    advice = f"Upload {folder / root}, or give --sitemap-url the address at which its folder is served."
    try:
        response = await web.get(Request(url, limit=MAX_BYTES_PER_FILE))
        if not response.ok:
            return f"{url} answers {response.problem}. {advice}"
        if xxh3_64_hexdigest(response.body) != (output.written.get(root) or digest(folder / root)):
            return f"{url} serves another file than the one last published. {advice} A cache may hold an old one."
        for name in parts[:_PARTS_CHECKED]:
            url = urls.folder(url) + quote(name)
            response = await web.get(Request(url, {"Accept-Encoding": "identity"}, limit=1, partial=True))
            if not response.ok:
                return f"{url} answers {response.problem}. Upload all the files of {folder}."
            length = "" if response.header("Content-Encoding") else response.header("Content-Length")
            if length and (folder / name).is_file() and length != str((folder / name).stat().st_size):
                return f"{url} serves another file than the one last published. Upload all the files of {folder}."
    except FetchError as error:
        return f"{url} could not be had: {error}."
    except OSError as error:
        return f"{error.filename} cannot be compared with {url}: {error.strerror}."
    return ""


async def _check_robots(web: Public, url: str, last: Publish, *, needs_line: bool) -> tuple[bool, str]:
    """Whether robots.txt leads Google to the sitemap, and what is wrong."""
    address = urls.origin(last.address) + "/robots.txt"
    try:
        response = await web.get(Request(address, limit=MAX_BYTES, partial=True))
    except FetchError as error:
        return False, f"{address} could not be had: {error}."
    if response.failing:
        return False, f"{address} answers {response.problem}."
    robots = Robots(response.body if response.ok else b"")
    named = [each for line in robots.sitemaps if (each := urls.absolute(line))]
    is_named = any(urls.is_same_url(each, url) for each in named)
    if needs_line and not is_named:
        return False, f"{address} does not name the sitemap. Add the line:\nSitemap: {url}"
    if urls.origin(url) == urls.origin(address) and not robots.allows(url, GOOGLEBOT):
        return False, f"{address} closes the sitemap to Google."
    return is_named, ""

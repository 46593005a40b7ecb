"""A job file: shared options at the top, and a `[[job]]` table for each site."""

import contextlib
import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sitemap_images import urls
from sitemap_images.model.errors import UsageError
from sitemap_images.options import values
from sitemap_images.options.job import OPTIONS, Job, option_name, options_of
from sitemap_images.options.option import STATEFUL

_COMMANDS = (*STATEFUL, "validate")
_OWN_KEYS = ("site", "sitemap", "command")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_PARALLEL = 4


class NamedJob(NamedTuple):
    name: str
    job: Job


class Jobs(NamedTuple):
    named: list[NamedJob]
    parallel: int
    folder: Path  # relative paths start here, wherever cron starts us
    json: bool

    @property
    def jobs(self) -> list[Job]:
        return [job for _, job in self.named]


def load(given: str | Path, only: Sequence[str] = (), *, needs_secrets: bool = True) -> Jobs:
    """Read a job file and check its jobs. With `only`, the others need no variables. Raises UsageError."""
    path = Path(given).expanduser()
    try:
        path = path.absolute()
        document = tomllib.loads(_text(path))
        _leave_closed_folder()
        with contextlib.chdir(path.parent):
            return _jobs(document, path.parent, only, needs_secrets)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}. Text with backslashes goes in 'single quotes'.") from None
    except (UsageError, ValueError) as error:
        raise UsageError(f"{path}: {error}") from None


def _picked(jobs: list[NamedJob], names: Sequence[str]) -> list[NamedJob]:
    """The jobs that have one of these as their name, else as their site, host, file or folder. Raises UsageError."""
    found = []
    for name in names:
        wanted = name.strip().rstrip("/").lower()
        matches = [each for each in jobs if each.name.lower() == wanted]
        matches = matches or [each for each in jobs if wanted in _other_names(each.job)]
        if not matches:
            raise UsageError(f"--only: no job is named {name!r}. The jobs are {', '.join(each.name for each in jobs)}.")
        found += matches
    return [each for each in jobs if each in found or not names]


def _other_names(job: Job) -> set[str]:
    names = {job.site, job.site.partition("//")[2], job.name, job.name.removesuffix(".xml")}
    if job.address:
        names |= {urls.host(job.address), urls.origin(job.address).partition("//")[2]}
    if job.out:
        names.add(job.out.name)
    return {name.rstrip("/").lower() for name in names}


def _leave_closed_folder() -> None:
    """There is no way back into a folder that this user may not enter, as after `sudo -u www-data` in /root."""
    try:
        os.chdir(Path.cwd())
    except OSError:
        os.chdir(os.sep)


def _text(path: Path) -> str:
    """A letter read wrongly would make a pattern match nothing, and publish what it is meant to keep out."""
    text = values.file_text(path)
    for number, line in enumerate(text.splitlines(), 1):
        if "\ufffd" in line or "\0" in line:
            raise UsageError(f"line {number} is not UTF-8. Save the file as UTF-8.")
    return text


def _jobs(document: dict[str, Any], folder: Path, only: Sequence[str], needs_secrets: bool) -> Jobs:
    shared = _named(document, ("job", "jobs", "defaults", "parallel"))
    tables = shared.pop("job", None) or shared.pop("jobs", None) or [{}]
    try:
        parallel = values.whole(1, 64)(shared.pop("parallel", _PARALLEL))
    except ValueError as error:
        raise UsageError(f"parallel {error}") from None
    shared |= _named(shared.pop("defaults", {}))
    named, unset = [], dict[str, str]()
    for number, table in enumerate(tables if isinstance(tables, list) else [tables], 1):
        try:
            job, missing = _job(shared, _named(table), needs_secrets)
        except (UsageError, ValueError) as error:
            raise UsageError(f"job {number}: {error}") from None
        named.append(job)
        if missing:
            unset[job.name] = f"job {number}: the environment variable {missing[0]} is not set."
    chosen = _picked(named, only)
    if problem := next((unset[name] for name, _ in chosen if name in unset), ""):
        raise UsageError(problem)
    named = [each for each in named if each.name not in unset]
    jobs = [job for _, job in named]
    if out := _repeated(job.out / job.name for job in jobs if job.out):
        raise UsageError(f"two jobs have the same out, {out.parent}. Give each its own, or its own name = 'FILE.xml'.")
    for option in ("state", "export"):
        if place := _repeated(getattr(job, option) for job in jobs):
            raise UsageError(f"two jobs have the same {option}, {place}. Give each its own.")
    return Jobs(named=chosen, parallel=parallel, folder=folder, json=all(job.json for job in jobs))


def _repeated(places: Iterable[Path | None]) -> Path | None:
    return next((place for place, number in Counter(places).items() if place and number > 1), None)


def _job(shared: dict[str, Any], own: dict[str, Any], needs_secrets: bool) -> tuple[NamedJob, list[str]]:
    """The job, without the options whose variables are not set, and those variables."""
    merged = shared | own
    try:
        command = values.one_of(*_COMMANDS)(merged.get("command", "enrich" if "sitemap" in merged else "crawl"))
    except ValueError as error:
        raise UsageError(f"command {error}") from None
    # A name that is no file's name only names the job.
    label = str(merged.get("name", "")).strip()
    if not label.lower().endswith(".xml"):
        merged.pop("name", None)
    # A shared option applies to the commands that have it.
    wanted = [name for name in merged if name not in _OWN_KEYS and (name in own or name in options_of(command))]
    if not needs_secrets:
        wanted = [name for name in wanted if not OPTIONS[name].secret]
    # The shell fills in the variables of `after` itself, when it runs.
    unset = {name: _unset(merged[name]) for name in wanted if name != "after"}
    options = {
        name: merged[name] if name == "after" else _filled(merged[name]) for name in wanted if not unset.get(name)
    }
    site = merged.get("sitemap") or merged.get("site")
    missing = [*_unset(site), *(variable for variables in unset.values() for variable in variables)]
    try:
        job = Job.of(command, _filled(site), options)
    except UsageError:
        if not missing:
            raise
        job = Job(command, str(site))
    return NamedJob(label or job.site, job), missing


def _named(table: object, more: tuple[str, ...] = ()) -> dict[str, Any]:
    """The table with each key spelled as its option is. `more` names further keys to allow."""
    if not isinstance(table, dict):
        raise UsageError("a job is a [[job]] table, and shared options are a [defaults] table.")
    known = dict.fromkeys((*OPTIONS, *_OWN_KEYS, *more))
    return {option_name(key, known, "run"): value for key, value in table.items()}


def _filled(value: object) -> object:
    """`${NAME}` stands for an environment variable, which keeps secrets out of the file."""
    if isinstance(value, list):
        return list(map(_filled, value))
    if not isinstance(value, str):
        return value
    return _VARIABLE.sub(lambda found: os.environ.get(found[1], found[0]), value)


def _unset(value: object) -> list[str]:
    return [name for name in _VARIABLE.findall(str(value)) if name not in os.environ]

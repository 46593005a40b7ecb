"""What a command comes to, and how that is shown: results to stdout, progress and errors to stderr."""

import json as json_module
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Self

import click
import msgspec

from sitemap_images.model.errors import Failed, UsageError
from sitemap_images.options.job import Job
from sitemap_images.reports.summary import Progress
from sitemap_images.text import printable

DONE, FAILED, WRONG_USAGE, FINDINGS = range(4)


class Outcome(msgspec.Struct):
    code: int
    text: str
    data: dict[str, Any]
    alerts: list[str] = []  # the part of the text that --quiet does not hide

    @classmethod
    def of(cls, error: Failed) -> Self:
        data = {"error": str(error)} | (msgspec.to_builtins(error.summary) or {})
        return cls(WRONG_USAGE if isinstance(error, UsageError) else FAILED, str(error), data)

    @property
    def is_error(self) -> bool:
        return self.code in (FAILED, WRONG_USAGE)

    def as_json(self) -> dict[str, Any]:
        return {"ok": self.code == DONE, "exit_code": self.code} | self.data


def perform(job: Job, progress: Progress | None = None) -> Outcome:
    """Run a job with its command's module, and turn a failure into an outcome."""
    module = import_module(f"sitemap_images.cli.{'crawl' if job.command == 'enrich' else job.command}")
    try:
        outcome: Outcome = module.perform(job, progress)
    except Failed as error:
        return Outcome.of(error)
    return outcome


@contextmanager
def progress(*, quiet: bool) -> Iterator[Progress | None]:
    """One live line on a terminal; in a log, a plain line now and then."""
    if quiet:
        yield None
    elif not sys.stderr.isatty():
        yield Progress(10, lambda text: click.echo(text, err=True))
    else:
        from rich.console import Console

        with Console(stderr=True).status("Starting") as status:
            yield Progress(0.2, status.update)


def show(outcome: Outcome, *, quiet: bool, json: bool) -> int:
    """Print an outcome, and give its exit code."""
    if json:
        print_json(outcome.as_json())
    silent = json or (quiet and outcome.code == DONE)
    if outcome.is_error or not silent:
        click.echo("\n".join(map(printable, outcome.text.split("\n"))), err=outcome.is_error)
    elif not json:
        for alert in outcome.alerts:
            click.echo(f"Warning: {printable(alert)}", err=True)
    return outcome.code


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Plain columns, which read the same in a terminal, a log and cron's mail."""
    lines = [head, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def print_json(data: object) -> None:
    click.echo(json_module.dumps(data, indent=2))

"""Results to stdout; progress and errors to stderr."""

import json as json_module
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import click

from sitemap_images.cli.outcome import DONE, Outcome
from sitemap_images.model import Summary
from sitemap_images.progress import Progress, line
from sitemap_images.summary import printable


@dataclass
class _Lines:
    seconds: float
    put: Callable[[str], None]

    def __call__(self, doing: str, summary: Summary, waiting: int) -> None:
        self.put(line(doing, summary, waiting))


@contextmanager
def progress(*, quiet: bool) -> Iterator[Progress | None]:
    """One live line on a terminal; in a log, a plain line now and then."""
    if quiet:
        yield None
    elif not sys.stderr.isatty():
        yield _Lines(10, lambda text: click.echo(text, err=True))
    else:
        from rich.console import Console

        with Console(stderr=True).status("Starting") as status:
            yield _Lines(0.2, status.update)


def show(outcome: Outcome, *, quiet: bool, json: bool) -> int:
    """Print an outcome, and give its exit code."""
    if json:
        print_json(outcome.as_json())
    if outcome.is_error or not (json or (quiet and outcome.code == DONE)):
        click.echo(printable(outcome.text), err=outcome.is_error)
    return outcome.code


def print_json(data: object) -> None:
    click.echo(json_module.dumps(data, indent=2))

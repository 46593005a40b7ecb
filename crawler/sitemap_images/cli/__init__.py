"""The command line. A command's own module is imported only when it runs, so that --help is quick."""

import gc
import io
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import click

from sitemap_images.cli.help import Command, Commands
from sitemap_images.model.errors import UsageError
from sitemap_images.options.job import Job, options_of, variable
from sitemap_images.options.option import flag
from sitemap_images.workers.processes import collect_seldom

PROGRAM = "sitemap-images"


class _Text(NamedTuple):
    argument: str
    help: str
    examples: tuple[str, ...]


_COMMANDS = {
    "crawl": _Text(
        "SITE",
        "Crawl a site and write its image sitemap.\n\nSITE is a URL, a host name or a folder.",
        ("example.com --out /var/www/html", "example.com --exclude '^/search' --dry-run"),
    ),
    "enrich": _Text(
        "SITEMAP",
        "Add image tags to an existing sitemap.\n\nSITEMAP is a file or a URL.",
        ("https://example.com/sitemap.xml --out www/maps --sitemap-url https://example.com/maps/",),
    ),
    "changes": _Text(
        "SITE|JOBS.toml",
        "List the pages and pictures that a publish added and removed, and why.\n\n--out and --state find the job.",
        ("example.com", "jobs.toml --only shop --since 7d"),
    ),
    "status": _Text(
        "SITE|JOBS.toml",
        "Show each job's last run, and check that its sitemap is live.\n\n"
        "Exits with 3 if the run failed or is overdue, or if Google cannot get the file.",
        ("example.com", "jobs.toml"),
    ),
    "explain": _Text(
        "URL",
        "Show why a page's pictures, or one image, are listed or not.\n\n"
        "Answers from the last crawl where there is one; --out and --state find its job. With --fresh, or an option "
        "that the crawl did not have, it looks at the page now.",
        ("https://example.com/gallery/", "https://example.com/img/heron.jpg"),
    ),
    "audit": _Text("SITE", "Report which pictures Google cannot find or show, and why.", ("example.com --out report",)),
    "validate": _Text(
        "SITEMAP",
        "Check a sitemap against the protocol and Google's rules.\n\nSITEMAP is a file or a URL.",
        ("https://example.com/sitemap.xml --live",),
    ),
}
_PATHS = dict.fromkeys(("DIR", "FILE"), click.Path(readable=False))  # for completion


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name=PROGRAM)
def group() -> None:
    """Find every picture on a site, and list them for Google.

    \b
    Example:
      sitemap-images crawl example.com --out /var/www/html
      sitemap-images status example.com
    """


@group.command("run")
@click.argument("jobs", metavar="JOBS.toml", type=click.Path(readable=False))
@click.option("--only", metavar="NAME", multiple=True, help="Run only the job of this name or site. May be repeated.")
@click.option("--dry-run", is_flag=True, help="Show what the sitemap jobs would change, and run no others.")
@click.option("--force", is_flag=True, help="Publish even what a job would refuse. Best with --only.")
@click.option("--quiet", is_flag=True, envvar=variable("quiet"), help="Print nothing unless something is wrong.")
@click.option("--json", is_flag=True, envvar=variable("json"), help="Print the results as JSON.")
def run_jobs(jobs: str, only: tuple[str, ...], dry_run: bool, force: bool, quiet: bool, json: bool) -> None:
    """Run the jobs in a file, several at a time.

    \b
    Example:
      sitemap-images run jobs.toml --only shop
    """
    from sitemap_images.cli import run

    sys.exit(run.main(jobs, only=only, dry_run=dry_run, force=force, quiet=quiet, json=json))


@group.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands and flags in a shell."""
    from click.shell_completion import shell_complete

    shell_complete(group, {}, PROGRAM, "_SITEMAP_IMAGES_COMPLETE", f"{shell}_source")


def _flags(command: str) -> list[click.Parameter]:
    """The command's flags. They take any text, which `Job.of` checks as it does for every interface."""
    flags: list[click.Parameter] = []
    for name, option in options_of(command).items():
        choices = option.metavar.split("|") if option.metavar.islower() else []
        flags.append(
            click.Option(
                [flag(name), option.short] if option.short else [flag(name)],
                is_flag=not option.metavar,
                default=None,
                multiple=option.repeats,
                metavar=option.metavar or None,
                type=_PATHS.get(option.metavar),
                shell_complete=_starting(choices) if choices else None,
                help=option.described,
            )
        )
    return flags


def _starting(choices: list[str]) -> Callable[[Any, Any, str], list[str]]:
    return lambda context, parameter, typed: [each for each in choices if each.startswith(typed)]


def _perform(site: str, **options: object) -> None:
    from sitemap_images.cli import terminal
    from sitemap_images.cli.terminal import Outcome, perform

    command = str(click.get_current_context().command.name)
    try:
        job = Job.of(command, site, {name: value for name, value in options.items() if value != ()})
    except UsageError as error:
        sys.exit(terminal.show(Outcome.of(error), quiet=False, json=bool(options["json"])))
    with terminal.progress(quiet=job.quiet) as progress:
        outcome = perform(job, progress)
    sys.exit(terminal.show(outcome, quiet=job.quiet, json=job.json))


def _add_command(name: str, text: _Text) -> None:
    site = click.Argument(["site"], metavar=text.argument, type=click.Path(readable=False))
    examples = "".join(f"\n  {PROGRAM} {name} {example}" for example in text.examples)
    described = f"{text.help}\n\n\b\nExample:{examples}"
    group.add_command(Command(name, params=[site, *_flags(name)], callback=_perform, help=described))


for _name, _text in _COMMANDS.items():
    _add_command(_name, _text)


def main() -> None:
    collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # cron's locale may be ASCII
    try:
        group(prog_name=PROGRAM)
    finally:
        gc.freeze()  # spares the collection at exit

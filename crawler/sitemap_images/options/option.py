"""What an option is, and the commands that may have one."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

from sitemap_images.options import values

ENVIRONMENT_PREFIX = "SITEMAP_IMAGES_"
AFTER_MARK = "_SITEMAP_IMAGES_AFTER"  # holds the folder that an --after command was told of

PUBLISHING = ("crawl", "enrich")
CRAWLING = ("crawl", "audit")
STATEFUL = ("crawl", "enrich", "audit")
READING = (*STATEFUL, "explain")
ALL = (*READING, "validate")
REPORTING = ("changes", "status")  # these only read a job's state


@dataclass(frozen=True, slots=True)
class Option:
    help: str
    parse: Callable[[Any], Any]
    metavar: str  # empty for a switch
    commands: tuple[str, ...]
    default: Any
    secret: bool
    short: str  # a one-letter flag

    @property
    def repeats(self) -> bool:
        return isinstance(self.default, tuple)

    @property
    def described(self) -> str:
        if self.repeats:
            return f"{self.help} May be repeated."
        return f"{self.help} Default: {self.default}." if self.default else self.help


def option(
    commands: tuple[str, ...],
    help: str,
    metavar: str = "",
    parse: Callable[[Any], Any] = values.switch,
    *,
    default: Any = None,
    secret: bool = False,
    short: str = "",
) -> Any:
    default = default if metavar else False
    declared = Option(
        help=help, parse=parse, metavar=metavar, commands=commands, default=default, secret=secret, short=short
    )
    return field(default=default, repr=not secret, metadata={"option": declared})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def variable(name: str) -> str:
    return ENVIRONMENT_PREFIX + name.upper()


def install_advice(extra: str) -> str:
    """A few lines to follow a sentence that says what is missing."""
    requirement, where = f".[{extra}]", "In the project's folder, run"
    if repository := _repository():
        requirement, where = f"sitemap-images[{extra}] @ {repository}", "Run"
    return (
        f"{where} the line for the tool that you use:\n"
        f"  pip install '{requirement}'\n"
        f"  pipx install --force '{requirement}'\n"
        f"  uvx --from '{requirement}' sitemap-images ..."
    )


def _repository() -> str:
    """https://packaging.python.org/specifications/direct-url/"""
    installed = next(iter(metadata.distributions(name="sitemap-images")), None)
    origin = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    return f"{origin['vcs_info']['vcs']}+{origin['url']}" if "vcs_info" in origin else ""

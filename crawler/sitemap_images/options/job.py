"""A job: one command on one site, with its options checked and its paths settled."""

import difflib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import platformdirs

from sitemap_images import urls
from sitemap_images.model.errors import UsageError
from sitemap_images.model.limits import DEFAULT_NAME
from sitemap_images.options import values
from sitemap_images.options.declared import OPTIONS, Options, options_of
from sitemap_images.options.option import AFTER_MARK, PUBLISHING, REPORTING, STATEFUL, flag, variable
from sitemap_images.site import Site

__all__ = ["OPTIONS", "Job", "option_name", "options_of", "parse_options", "state_folder", "variable"]

# The options that decide what is listed of a page.
_CHOICES = (
    "include", "exclude", "unlist", "ignore_param", "robots_file", "ignore_noindex", "sizes", "exclude_image", "keep",
    "within", "without", "own_pictures", "originals", "check_images", "image_host", "extractor", "render", "click",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Job(Options):
    """Make it with `Job.of`."""

    @classmethod
    def of(
        cls, command: str, site: object, options: Mapping[str, object], defaults: Mapping[str, object] | None = None
    ) -> Self:
        """Check what a user gave. Options left out come from the environment, else from `defaults`, else our own."""
        parsed = parse_options(command, options, defaults or {})
        try:
            address, login = values.site(site)
            if login:
                parsed.setdefault("auth", login)
            return cls(command, address, **parsed)._with_paths()
        except ValueError as error:
            raise UsageError(str(error)) from None
        except OSError as error:
            place = error.filename or "the working folder"
            raise UsageError(f"Cannot use {place}: {error.strerror}. Check --out and --state.") from None

    @property
    def is_local(self) -> bool:
        """Whether SITE is a file or a folder."""
        return not urls.is_http(self.site)

    @property
    def is_job_file(self) -> bool:
        return self.is_local and self.site.lower().endswith(".toml")

    @property
    def address(self) -> str:
        """The URL that the user named; "" for a sitemap on disk."""
        if self.is_folder:
            return self.public_url or ""
        return "" if self.is_local else self.site

    @property
    def is_folder(self) -> bool:
        if not self.site or not self.is_local or self.command in ("enrich", "validate"):
            return False
        return self.command != "audit" or not Path(self.site).is_file()  # an audit also takes a list of pages

    @property
    def has_credentials(self) -> bool:
        return bool(self.auth or self.header or self.cookies)

    @property
    def lists_public_only(self) -> bool:
        """With credentials for the public site itself, a members' area must stay out of the sitemap."""
        return self.has_credentials and not self.public_url and self.command in (*PUBLISHING, "explain")

    @property
    def identity(self) -> str:
        """A state serves one command on one site."""
        return f"{self.command} {self.site}"

    @property
    def output_name(self) -> str:
        """What tells this job's files from another's in one folder."""
        return self.name if self.command == "crawl" else ""

    @property
    def choices(self) -> dict[str, str]:
        """The options that decide what is listed and are not at their defaults, as text."""
        given = {name: value for name in _CHOICES if (value := getattr(self, name)) != OPTIONS[name].default}
        return {name: _as_text(value) for name, value in given.items()}

    def site_at(self, root: str) -> Site:
        """The job's site, once its root is known. A folder is read at its public address."""
        public = None if self.is_folder else self.public_url
        ignored = tuple(name for names in self.ignore_param for name in names.replace(",", " ").split())
        return Site(root, public or "", self.image_host, ignored, bool(self.robots_file), self.has_credentials)

    def _with_paths(self) -> Self:
        if self.is_local and self.command not in REPORTING:
            if self.is_folder != Path(self.site).is_dir():
                wanted = "a folder" if self.is_folder else "a sitemap's file"
                raise UsageError(f"{self.command} takes a URL or {wanted}, and {self.site} is neither.")
            if self.is_folder and not self.public_url:
                raise UsageError("A folder needs --public-url: the address at which it is served.")
        if self.only and not self.is_job_file:
            raise UsageError("--only picks a job from a job file. Give that file in place of the site.")
        if self.command not in STATEFUL:
            return self
        address = self.public_url or (Path(self.site).name if self.is_local else self.site)
        name = values.slug(address)
        if self.command == "audit" and values.names_a_list(self.site) and (self.public_url or not self.is_local):
            name += "-" + values.slug(self.site.rpartition("/")[2])
        out = self.out or Path("audits" if self.command == "audit" else "sitemaps", name).resolve()
        identity = f"{self.identity} {self.public_url}"
        if self.name != DEFAULT_NAME:
            identity += f" {self.name}"
        state = self.state or state_folder() / values.file_name(name, identity)
        if any(place.is_file() for place in (out, *out.parents)) or (self.out and values.names_a_file(out)):
            raise UsageError(f"--out takes a folder, and {out} names a file. A file's name goes in --name.")
        if state.is_dir():
            raise UsageError(f"--state takes a file, and {state} is a folder. Try {state / 'state.db'}.")
        if self.state and state.is_relative_to(out):
            raise UsageError("--state is inside --out, where a web server might publish it. Put it elsewhere.")
        seeds = tuple(urls.resolve(self.address, each) or each for each in self.seed)
        return replace(self, out=out, state=state, seed=seeds)


def state_folder() -> Path:
    return platformdirs.user_state_path("sitemap-images")


def parse_options(command: str, given: Mapping[str, object], defaults: Mapping[str, object]) -> dict[str, Any]:
    known = options_of(command)
    parsed = {name: _parsed(name, value, flag(name)) for name, value in defaults.items()}
    parsed |= {name: _parsed(name, text, variable(name)) for name in known if (text := _from_environment(name))}
    for key, value in given.items():
        name = option_name(key, known, command)
        if value is not None:
            parsed[name] = _parsed(name, value, flag(name))
    return parsed


def _from_environment(name: str) -> str | None:
    """An --after command is told its job's folder in SITEMAP_IMAGES_OUT, which is no option of a job that it starts."""
    text = os.environ.get(variable(name))
    return None if name == "out" and text == os.environ.get(AFTER_MARK) else text


def _as_text(value: object) -> str:
    if isinstance(value, tuple):
        return "\n".join(map(_as_text, value))
    return str(value.pattern if isinstance(value, re.Pattern) else value)


def option_name(key: str, known: Mapping[str, object], command: str) -> str:
    """The option that a key names, in any letter case, with dashes or underscores."""
    name = key.strip().lstrip("-").lower().replace("-", "_")
    if name in known:
        return name
    if name in OPTIONS:
        raise UsageError(f"{command} has no option {key!r}; it belongs to {', '.join(OPTIONS[name].commands)}.")
    nearest = difflib.get_close_matches(name, known, n=1, cutoff=0.4)
    hint = f" Did you mean {nearest[0].replace('_', '-')!r}?" if nearest else ""
    raise UsageError(f"Unknown option {key!r}.{hint}")


def _parsed(name: str, value: object, label: str) -> Any:
    option = OPTIONS[name]
    try:
        if not option.repeats:
            return option.parse(value)
        given = value if isinstance(value, list | tuple) else str(value).strip().splitlines()
        return tuple(map(option.parse, given))
    except ValueError as error:
        raise UsageError(f"{label}: {error}") from None
    except OSError as error:
        raise UsageError(f"{label}: cannot use {error.filename or 'the working folder'}: {error.strerror}.") from None

"""report.html: one file that needs nothing else."""

import hashlib
from base64 import b64encode
from collections.abc import Iterable, Iterator
from datetime import datetime
from importlib.resources import files as resources
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import jinja2
from isal import igzip
from msgspec import json

from sitemap_images import urls
from sitemap_images.auditing.checks.images import LICENCE_FIELDS
from sitemap_images.auditing.collect.files import inspect
from sitemap_images.auditing.findings import OF_THE_SITE, WORST_FIRST, Group, failing, ignored_kinds
from sitemap_images.auditing.model import Coverage, Finding, Image, PageRow, weight
from sitemap_images.auditing.report.summary import Outcome, reach
from sitemap_images.model.errors import UsageError
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.options.job import Job
from sitemap_images.text import count, printable

# Characters that the report spends on each. What is worst comes first.
BUDGETS = {"images": 10_000_000, "pages": 4_000_000, "findings": 4_000_000, "thumbnails": 7_000_000}
_LEAST_A_KIND = 100_000
_ROWS_A_CHUNK = 1_000

Row = list[object]
MAX_LOGO_BYTES = 2_000_000
_SCRIPTS = ("data.js", "parts.js", "views.js", "router.js")
_LOGO_TYPES = {"SVG": "svg+xml", "PNG": "png", "JPEG": "jpeg", "WebP": "webp", "GIF": "gif", "AVIF": "avif"}
_COVERAGE = {
    Coverage.LISTED: "Open to Google, in a sitemap",
    Coverage.UNLISTED: "Open to Google, not in a sitemap",
    Coverage.HARD: "Hard to find",
    Coverage.BLOCKED: "Cannot be indexed",
    Coverage.UNCHECKED: "Not checked",
    Coverage.DECORATION: "An icon, avatar or background, listed for its findings",
}
# In place of words that name an option.
_REASONS = {
    Reason.EXCLUDED: "left out on request",
    Reason.SELECTOR: "in a part of the page that was left out on request",
    Reason.LIMIT: "beyond the limit set for this audit",
    Reason.OTHER_HOST: "on a server outside this audit",
}
_SOURCES = {
    Source.SRC: "img src",
    Source.LAZY: "Lazy attribute",
    Source.LINK: "Link",
    Source.POSTER: "Video poster",
    Source.STYLE: "Inline style",
    Source.STYLESHEET: "Stylesheet",
    Source.OPEN_GRAPH: "Open Graph",
    Source.JSON_LD: "Structured data",
    Source.JSON: "JSON",
    Source.SCRIPT: "Inline script",
    Source.EXTERNAL_SCRIPT: "External script",
    Source.RENDERED: "Rendered page",
    Source.ORIGINAL: "Derived original",
}


class Packer:
    """Rows name images and pages by their numbers, and the site's URLs without its origin."""

    def __init__(self, outcome: Outcome, thumbnails: int) -> None:
        self.audit, self.inventory = outcome.audit, outcome.inventory
        self.origin = "/".join(outcome.audit.site.split("/")[:3])
        self._images = {url: number for number, url in enumerate(self.inventory.images)}
        self._pages = {url: number for number, url in enumerate(self.inventory.pages)}
        self.thumbnails: dict[bytes, int] = {}  # each content once, with its number
        self._thumbnail_of = self._choose_thumbnails(thumbnails)

    def chunks(self) -> Iterator[tuple[str, str]]:
        """Each with its table's name, as gzip in base64, in which no text of a site can end its element."""
        inventory = self.inventory
        room = BUDGETS["images"]
        kept = 0
        for chunk in self._packed(map(self._image, inventory.images.values()), room):
            kept += _ROWS_A_CHUNK
            yield "images", chunk
        self._images = dict(islice(self._images.items(), kept))
        kept = 0
        for chunk in self._packed(map(self._page, inventory.pages.values()), BUDGETS["pages"]):
            kept += _ROWS_A_CHUNK
            yield "pages", chunk
        self._pages = dict(islice(self._pages.items(), kept))
        room = BUDGETS["findings"]
        for tally in sorted(self.audit.found, key=lambda each: each.findings):
            for chunk in self._packed(map(self._finding, inventory.found.of(tally.kind)), max(room, _LEAST_A_KIND)):
                room -= len(chunk)
                yield tally.kind, chunk

    def thumbnail(self, image: str) -> int | None:
        return self._thumbnail_of.get(image)

    def encoded_thumbnails(self) -> Iterator[str]:
        return (b64encode(data).decode() for data in self.thumbnails)

    def _choose_thumbnails(self, most: int) -> dict[str, int]:
        """For the pictures that the summary shows, then for the worst."""
        shown = [url for task in self.audit.tasks for url in task.examples]
        shown += [saved.url for saved in self.audit.savings.top] if self.audit.savings else []
        available, room = self.inventory.thumbnails, BUDGETS["thumbnails"]
        chosen: dict[str, int] = {}
        for url in (*shown, *self.inventory.images):
            if len(chosen) >= most or room < 0:
                break
            if data := available.get(url):
                room -= 0 if data in self.thumbnails else len(data) * 4 // 3
                chosen[url] = self.thumbnails.setdefault(data, len(self.thumbnails))
        return chosen

    def _packed(self, rows: Iterable[Row], room: int) -> Iterator[str]:
        rows = iter(rows)
        while some := list(islice(rows, _ROWS_A_CHUNK)):
            chunk = b64encode(igzip.compress(json.encode(some), 3, mtime=0)).decode()
            if (room := room - len(chunk)) < 0:
                return
            yield chunk

    def _short(self, url: str) -> str:
        path = url.removeprefix(self.origin)
        return path if path[:1] == "/" else url

    def _image(self, image: Image) -> Row:
        rights = (
            {name: value for name in LICENCE_FIELDS if (value := getattr(image, name))} if image.licence_from else 0
        )
        return [
            *(self._short(image.url), image.alt, image.format, image.bytes, image.width, image.height),
            *(image.page_count, image.source, image.coverage, image.findings, image.saving, image.saving_basis),
            *(image.licensable, rights, self._thumbnail_of.get(image.url)),
        ]

    def _page(self, page: PageRow) -> Row:
        """A use gives its alt text only where that is not the image's, and then in a list."""
        images, uses = self.inventory.images, []
        for use in self.inventory.uses(page):
            if (number := self._images.get(use.image)) is not None:
                alt = 0 if use.alt == images[use.image].alt else [use.alt]
                uses.append([number, use.findings, use.elements, alt])
        counts = page.errors, page.warnings, page.notices
        return [
            self._short(page.page),
            page.title,
            page.reason,
            page.images,
            page.bytes,
            page.saving,
            *counts,
            page.findings,
            uses,
            page.impressions,
            page.clicks,
        ]

    def _finding(self, finding: Finding) -> Row:
        image = self._images.get(finding.image)
        url = 0 if image is not None and finding.url == finding.image else self._short(finding.url)
        numbers, details = self._pages, self.inventory.found.other_details.get((finding.kind, finding.url), 0)
        pages = [numbers[page] if page in numbers else self._short(page) for page in finding.pages]
        return [
            url,
            finding.detail.replace(self.origin + "/", "/"),
            int(finding.new),
            image,
            pages,
            finding.task,
            details,
        ]


def check_options(job: Job) -> None:
    """Refuse a wrong value before the crawl, and before any folder is made."""
    failing(job.fail_on)
    ignored_kinds(job.ignore)
    _logo(job.logo)


def _logo(path: Path | None) -> str:
    """As a data URL. In an `img`, an SVG runs no script and makes no request."""
    if not path:
        return ""
    try:
        with path.open("rb") as file:
            body = file.read(MAX_LOGO_BYTES + 1)
    except OSError as error:
        raise UsageError(f"--logo: cannot read {path}: {error.strerror}.") from None
    if len(body) > MAX_LOGO_BYTES:
        raise UsageError(f"--logo: {path} is over {weight(MAX_LOGO_BYTES)}. Give a smaller file.")
    if not (media_type := _LOGO_TYPES.get(inspect(body).format)):
        raise UsageError(f"--logo: {path} is no image in one of these formats: {', '.join(_LOGO_TYPES)}.")
    return f"data:image/{media_type};base64,{b64encode(body).decode()}"


def write(path: Path, outcome: Outcome, job: Job) -> None:
    audit = outcome.audit
    origin = urls.origin(audit.site)
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_resource),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": count,
        "weight": weight,
        "number": "{:,}".format,
        "day": _day,
        "sha256": lambda text: b64encode(hashlib.sha256(text.encode()).digest()).decode(),
        "short": lambda text: printable(unquote(text.replace(origin + "/", "/"))),
    }
    packer = Packer(outcome, job.thumbnails)
    sources = {source: _SOURCES.get(source, source.value) for source in Source}
    reasons = {reason: reason.text for reason in Reason} | _REASONS
    stream = environment.get_template("report.html").generate(
        audit=audit,
        fixed=outcome.changes.fixed,
        packer=packer,
        origin=origin,
        title=job.title,
        logo=_logo(job.logo),
        reasons=reasons,
        pictured=[tally for tally in audit.found if any(each.image for each in outcome.inventory.found.of(tally.kind))],
        style=_resource("report.css"),
        script='"use strict";\n' + "\n".join(map(_resource, _SCRIPTS)),
        reach=reach,
        has_traffic=any(page.impressions is not None for page in outcome.inventory.pages.values()),
        groups=Group,
        coverage=_COVERAGE,
        sources=sources,
        names={
            "kinds": [[kind, kind.label, kind.severity, kind.fix] for kind in WORST_FIRST],
            "counts": {tally.kind: tally.findings for tally in audit.found},
            "tasks": [task.kinds for task in audit.tasks],
            "siteWide": sorted(OF_THE_SITE),
            "sources": sources,
            "coverage": _COVERAGE,
            "reasons": reasons,
        },
    )
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(stream)


def _resource(name: str) -> str:
    return resources("sitemap_images.auditing.report").joinpath(name).read_text(encoding="utf-8")


def _day(date: str) -> str:
    moment = datetime.fromisoformat(date)
    return f"{moment.day} {moment:%B %Y}"

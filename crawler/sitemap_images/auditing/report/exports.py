"""The CSV files and audit.json, each written as a stream."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import json
from msgspec.structs import astuple

from sitemap_images.auditing.report.summary import Outcome
from sitemap_images.auditing.results import Finding, Image, PageRow, UseRow
from sitemap_images.publish.spreadsheet import write_csv

FINDING_COLUMNS = ("severity", "kind", "group", "title", "url", "detail", "new", "page_count", "pages", "fix", "task")
USE_COLUMNS = ("page", *UseRow.__struct_fields__)
_MAX_CELL = 32_000  # as in `write_csv`


def write_findings(path: Path, outcome: Outcome) -> None:
    def row(each: Finding) -> Sequence[object]:
        kind, pages = each.kind, _in_a_cell(each.pages)
        what = each.severity, kind, kind.group, kind.label
        return *what, each.url, each.detail, each.new, each.page_count, pages, kind.fix, each.task

    write_csv(path, FINDING_COLUMNS, map(row, _findings(outcome)))


def write_images(path: Path, outcome: Outcome) -> None:
    write_csv(path, Image.__struct_fields__, map(astuple, outcome.inventory.images.values()))


def write_pages(path: Path, outcome: Outcome) -> None:
    write_csv(path, PageRow.__struct_fields__, map(astuple, outcome.inventory.pages.values()))


def write_uses(path: Path, outcome: Outcome) -> None:
    write_csv(path, USE_COLUMNS, ((page.page, *astuple(use)) for page, use in outcome.inventory.all_uses()))


def write_json(path: Path, outcome: Outcome) -> None:
    """One list item a line, so that grep and diff work on it."""
    fixed = outcome.changes.fixed
    lists: dict[str, Iterable[object]] = {
        "findings": _findings(outcome),
        "fixed_findings": (each for tally in outcome.audit.kinds for each in fixed[tally.kind]),
        "images": outcome.inventory.images.values(),
    }
    encode = json.Encoder().encode
    with path.open("wb") as file:
        file.write(json.format(encode(outcome.audit)).removesuffix(b"\n}"))
        for name, items in lists.items():
            file.write(f',\n  "{name}": ['.encode())
            for number, item in enumerate(items):
                file.write((b",\n    " if number else b"\n    ") + encode(item))
            file.write(b"\n  ]")
        file.write(b"\n}\n")


WRITERS = {
    "findings.csv": write_findings,
    "images.csv": write_images,
    "pages.csv": write_pages,
    "uses.csv": write_uses,
    "audit.json": write_json,
}


def _findings(outcome: Outcome) -> Iterator[Finding]:
    return (finding for tally in outcome.audit.found for finding in outcome.inventory.found.of(tally.kind))


def _in_a_cell(pages: list[str]) -> str:
    """As many whole URLs as a spreadsheet takes."""
    text = " ".join(pages)
    return text if len(text) <= _MAX_CELL else text[:_MAX_CELL].rpartition(" ")[0]

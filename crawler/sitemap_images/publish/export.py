"""--export: a row for each picture on each page, listed or not."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import json

from sitemap_images.model.errors import Failed
from sitemap_images.model.pages import Entry
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.model.summary import Summary
from sitemap_images.publish import review
from sitemap_images.publish.spreadsheet import write_csv


class Row(NamedTuple):
    page: str
    image: str
    source: Source | None
    alt: str | None
    listed: bool
    reason: Reason | None
    evidence: str = ""
    listed_as: str = ""  # of another size


def check(path: Path) -> None:
    """Raises Failed, before any crawling, if the file cannot be made."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise _cannot_write(path, error) from None


def write(path: Path, pages: Iterable[Entry], summary: Summary) -> None:
    """Replace the file whole."""
    rows = (row for entry in pages for row in _rows(entry))
    draft = path.with_name(f".{path.name}.tmp")
    try:
        if path.suffix.lower() == ".html":
            review.write(draft, pages, summary)
        elif path.suffix.lower() == ".csv":
            write_csv(draft, Row._fields, rows)
        else:
            with draft.open("wb") as file:
                file.writelines(json.encode(row._asdict()) + b"\n" for row in rows)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise _cannot_write(path, error) from None


def _rows(entry: Entry) -> Iterator[Row]:
    for image, source in zip(entry.images, entry.sources, strict=True):
        yield Row(entry.url, image, source, entry.alts.get(image), True, None)
    for each in entry.left_out + entry.sizes:
        yield Row(
            entry.url,
            each.url,
            each.source,
            entry.alts.get(each.url),
            False,
            each.reason,
            each.evidence,
            each.listed_as,
        )


def _cannot_write(path: Path, error: OSError) -> Failed:
    return Failed(f"Cannot write the export {path}: {error.strerror}. Mend that, or give --export another file.")

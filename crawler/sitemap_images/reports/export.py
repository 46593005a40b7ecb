"""--export, and CSV that a spreadsheet opens as it is, in which a site's text stays text."""

import csv
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import json

from sitemap_images.model.errors import Failed
from sitemap_images.model.pages import Entry
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.model.summary import Summary
from sitemap_images.reports import review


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


MAX_CELL = 32_000  # Excel takes 32,767 characters
_ROWS_AT_A_TIME = 1_000
# https://owasp.org/www-community/attacks/CSV_Injection
_FORMULA = r"(?:[\t\r\n]|\s*[=+\-@＝＋－＠])"
_IS_FORMULA, _HOLDS_A_FORMULA = re.compile(_FORMULA).match, re.compile(rf"\x00{_FORMULA}").search


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    rows = iter(rows)
    # Without the byte order mark, Excel reads UTF-8 as the system's code page.
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("\ufeff")
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(columns)
        while some := list(islice(rows, _ROWS_AT_A_TIME)):
            writer.writerows(zip(*map(_column, zip(*some, strict=True)), strict=True))


def _column(values: Sequence[Any]) -> Iterable[object]:
    """Most need no change, which is far quicker to tell of a column than of each cell."""
    types = set(map(type, values))
    if types <= {int, type(None)}:
        return values
    if types == {list}:
        values = list(map(" ".join, values))
    elif not all(issubclass(each, str) for each in types):
        return map(_cell, values)
    is_harmless = not _HOLDS_A_FORMULA("\0" + "\0".join(values)) and max(map(len, values)) <= MAX_CELL
    return values if is_harmless else map(_cell, values)


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = " ".join(value)
    if isinstance(value, str):
        return "'" + value[:MAX_CELL] if _IS_FORMULA(value) else value[:MAX_CELL]
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value

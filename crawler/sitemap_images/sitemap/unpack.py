"""A sitemap's bytes, as saved or served, made into a stream of UTF-8; and a table of pages made into a list."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator

from w3lib.encoding import html_body_declared_encoding, read_bom

from sitemap_images.model.errors import Failed
from sitemap_images.model.limits import MAX_BYTES_PER_FILE

# Real sites exceed the protocol's limit, so this only stops compression bombs.
MAX_UNPACKED_BYTES = 4 * MAX_BYTES_PER_FILE
MAX_GZIP_LAYERS = 3

_GZIP = b"\x1f\x8b"
# The first chunk is small, for callers that only ask what kind of file this is.
_FIRST_CHUNK = 2_048
_CHUNK = 262_144

_DELIMITERS = "\t;,|"
_PAGE_HEADINGS = ("url", "address", "page")
_IS_URL = re.compile(r"https?://", re.I).match
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


class BadSitemap(Failed):
    """A file cannot be read as a sitemap, or not to its end."""

    def __init__(self, problem: str, line: int = 0) -> None:
        super().__init__(f"line {line}: {problem}" if line else problem)
        self.problem = problem
        self.line = line


class Text:
    """Iterates over chunks of UTF-8 with LF line ends, from the first character that is no space.

    The attributes describe what has been read so far. Bytes that are invalid in the file's
    encoding stay invalid, so that the parser can name their line.
    """

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.gzipped = data.startswith(_GZIP)
        self.encoding = "utf-8"
        self.size = 0  # after decompression, in the file's own encoding
        self.indented = False
        self.first_line = 1

    def __iter__(self) -> Iterator[bytes]:
        try:
            pieces = self._decoded()
            for piece in pieces:
                piece = piece.lstrip("\ufeff")
                if start := piece.lstrip():
                    self._skip(piece[: -len(start)])
                    # A start that a chunk's end cut short would not tell what kind of file this is.
                    if len(start) < _FIRST_CHUNK // 4:
                        start += next(pieces, "")
                    yield start.encode(errors="surrogateescape")
                    break
                self._skip(piece)
            for piece in pieces:
                yield piece.encode(errors="surrogateescape")
        except (OSError, EOFError, zlib.error):
            raise BadSitemap("Its gzip data is damaged or cut short. Compress or upload it again.") from None
        except UnicodeError:
            raise BadSitemap(f"It is not valid {self.encoding}. Save it as UTF-8.") from None

    def _skip(self, space: str) -> None:
        self.indented |= bool(space)
        self.first_line += space.count("\n")

    def _decoded(self) -> Iterator[str]:
        stream = _gunzipped(self._data)
        chunk = stream.read(_FIRST_CHUNK)
        # https://www.w3.org/TR/xml/#charencoding: a file is UTF-8 unless it says otherwise.
        self.encoding = read_bom(chunk)[0] or html_body_declared_encoding(chunk.lstrip()) or "utf-8"
        decoder = codecs.getincrementaldecoder(self.encoding)("surrogateescape")
        lines = io.IncrementalNewlineDecoder(decoder, translate=True)
        while chunk:
            self.size = _capped(self.size + len(chunk))
            yield lines.decode(chunk)
            chunk = stream.read(_CHUNK)
        yield lines.decode(b"", final=True)


def _gunzipped(data: bytes) -> io.BufferedIOBase:
    if not data.startswith(_GZIP):
        return io.BytesIO(data)
    for _ in range(MAX_GZIP_LAYERS):
        stream = gzip.GzipFile(fileobj=io.BytesIO(data))
        if not stream.peek(2).startswith(_GZIP):
            return stream
        data = stream.read(MAX_UNPACKED_BYTES + 1)
        _capped(len(data))
    raise BadSitemap(f"It is gzipped more than {MAX_GZIP_LAYERS} times. Compress it once.")


def _capped(size: int) -> int:
    if size > MAX_UNPACKED_BYTES:
        raise BadSitemap(f"It is over {MAX_UNPACKED_BYTES:,} bytes uncompressed. Split it under an index.")
    return size


def as_list(data: bytes) -> bytes:
    """The column of URLs of a table, as Search Console, a crawler or a spreadsheet exports it. XML stays as it is."""
    if data.startswith(_WORKBOOKS):
        raise BadSitemap("It is a workbook or an archive. Save its table of pages as CSV.")
    if next(iter(Text(data)), b"<").startswith(b"<"):
        return data
    text = b"".join(Text(data)).decode(errors="surrogateescape")
    try:
        heading, rows = _table(text)
    except csv.Error as error:
        raise BadSitemap(f"It cannot be read as a table: {error}. Look for a quote that is not closed.") from None
    if not rows:
        raise BadSitemap("It lists no page. Give full URLs, each starting with https:// or http://")
    column = _url_column(heading, rows)
    return "\n".join(row[column] for row in rows if column < len(row)).encode(errors="surrogateescape")


def _table(text: str) -> tuple[list[str], list[list[str]]]:
    """The heading and the rows. A URL may hold a comma, so the file must show that one divides columns."""
    tables = {delimiter: _rows(text, delimiter) for delimiter in _DELIMITERS}
    split = {key: (heading, rows) for key, (heading, rows) in tables.items() if _has_columns(rows)}
    for delimiter, (heading, rows) in split.items():
        if len(heading) > 1 or delimiter == "\t" or text.startswith('"') or not _IS_URL(rows[0][0]):
            return heading, rows
    for delimiter, (heading, rows) in split.items():
        if not heading and all(len(row) > 1 for row in rows):
            raise BadSitemap(
                f"Every line holds a “{delimiter}”, which may end the URL or be a part of it, as in "
                f"{delimiter.join(rows[0])[:200]}. Add a first line that names each column; for just one, URL."
            )
    return tables["\t"]


def _rows(text: str, delimiter: str) -> tuple[list[str], list[list[str]]]:
    """The rows from the first that holds a URL or a path, and the one before them. Titles and comments are left out."""
    heading: list[str] = []
    rows: list[list[str]] = []
    for cells in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True):
        row = [cell.lstrip("\ufeff").strip() for cell in cells]
        if not any(row) or row[0].startswith("# "):
            continue
        if rows or row[0].startswith("/") or any(map(_IS_URL, row)):
            rows.append(row)
        else:
            heading = row
    return heading, rows if any(_IS_URL(cell) for row in rows for cell in row) else []


def _has_columns(rows: list[list[str]]) -> bool:
    return 2 * sum(len(row) > 1 for row in rows) > len(rows)


def _url_column(heading: list[str], rows: list[list[str]]) -> int:
    columns = sorted({at for row in rows for at, cell in enumerate(row) if _IS_URL(cell)})
    names = [heading[at] if at < len(heading) and heading[at] else f"column {at + 1}" for at in columns]
    named = [at for at, name in zip(columns, names, strict=True) if name.lower() in _PAGE_HEADINGS]
    if len(choices := named or columns) > 1:
        raise BadSitemap(f"Several columns hold URLs: {', '.join(names)}. Name the one to use URL, and no other.")
    return choices[0]

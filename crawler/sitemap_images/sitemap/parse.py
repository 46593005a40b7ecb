"""The streaming reader of urlsets, indexes, feeds and plain lists of URLs.

It stands on expat, which knows the line and the byte of every element; libxml2 only estimates
lines past 65,535.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from xml.parsers import expat

from msgspec import Struct

from sitemap_images.model.limits import MAX_URL_LENGTH, SITEMAP_NS, XHTML_NS
from sitemap_images.sitemap.unpack import BadSitemap, Text

__all__ = ["DEPRECATED", "HREFLANG", "BadSitemap", "Document", "Element", "Listed", "entries", "pages"]

# An entry is held whole, and expat before 2.6 scans an unfinished token again with every chunk.
MAX_ENTRY_BYTES = 12_000_000
MAX_DEPTH = 1_000

# https://developers.google.com/search/blog/2022/05/spring-cleaning-sitemap-extensions
DEPRECATED = frozenset({"image:caption", "image:geo_location", "image:title", "image:license"})
HREFLANG = f"{{{XHTML_NS}}}link"

_FEED_ROOTS = ("rss", "feed", "RDF")
_RSS_1 = "{http://purl.org/rss/1.0/}"
_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.I).search
_URL_LINE = re.compile(rb"^[ \t]*https?://", re.I | re.M).search
_USUAL_ENTRY = re.compile(
    r"<url>\s*+<loc>((?>[!-%'-;=-~]++|&amp;)++)</loc>\s*+(?:<lastmod>([\w:.+-]++)</lastmod>)?", re.A
).findall
# A DOCTYPE, or a comment or CDATA that may hide an entry.
_UNUSUAL = re.compile(rb"<!(?:D|--[^<>]*+(?!(?<=--)>)|\[CDATA\[[^<>]*+(?!(?<=\]\])>))").search
_IS_HTML = "It is an HTML page, not a sitemap: perhaps an error page, a login or a bot check. Check its URL."
_HINTS = {
    expat.errors.XML_ERROR_INVALID_TOKEN: "Write & as &amp; and < as &lt;, and save the file as UTF-8.",
    expat.errors.XML_ERROR_UNDEFINED_ENTITY: "XML knows only &amp; &lt; &gt; &quot; and &apos;.",
    expat.errors.XML_ERROR_UNBOUND_PREFIX: "Declare the prefix with an xmlns attribute on the root.",
    expat.errors.XML_ERROR_NO_ELEMENTS: "The file is cut short: write or upload it again.",
    expat.errors.XML_ERROR_UNCLOSED_TOKEN: "The file is cut short: write or upload it again.",
    expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: "Remove what follows the root's end tag.",
}


class Listed(Struct, gc=False):
    """A page of a urlset or a list, or a child of an index."""

    loc: str
    lastmod: str  # as written
    images: list[str]
    is_sitemap: bool
    line: int
    alternates: list[str] = []  # its hreflang links


class Element(Struct, gc=False):
    tag: str  # `loc`, `image:loc`, whatever the file's prefixes; `{namespace}name` for other extensions
    namespace: str
    line: int
    children: list["Element"]
    start: int = 0  # of its start tag, in the bytes of the document's Text
    close: int = 0  # of its end tag; for `<empty/>`, of what follows
    text: str = ""  # after its last child, stripped

    def find(self, tag: str) -> "Element | None":
        for child in self.children:
            if child.tag == tag:
                return child
        return None


def entries(data: bytes) -> Iterator[Listed]:
    """What a file lists, in order. Raises BadSitemap at the point where it can be read no further."""
    document = Document(data)
    for entry in document:
        if entry.tag != document.entry_tag or not (loc := entry.find("loc")) or not loc.text:
            continue
        lastmod = entry.find("lastmod")
        images = [
            part.text
            for child in entry.children
            if child.tag == "image:image"
            for part in child.children
            if part.tag == "image:loc" and part.text
        ]
        alternates = [child.text for child in entry.children if child.tag == HREFLANG and child.text]
        yield Listed(loc.text, lastmod.text if lastmod else "", images, document.is_index, loc.line, alternates)


def pages(data: bytes) -> Iterator[tuple[str, str]]:
    """The `loc` and `lastmod` of the pages among `entries`; several times as fast for a file of the usual form."""
    if (usual := _usual_pages(data)) is not None:
        return iter(usual)
    return ((each.loc, each.lastmod) for each in entries(data) if not each.is_sitemap)


def _usual_pages(data: bytes) -> list[tuple[str, str]] | None:
    """None unless the file is well-formed, and each `loc` and `lastmod` in it is plain text at an entry's start."""
    if Document(data).root.tag != "urlset":
        return None
    try:
        source = b"".join(Text(data))
        if _UNUSUAL(source):
            return None
        expat.ParserCreate("utf-8").Parse(source, True)
    except (BadSitemap, expat.ExpatError):
        return None
    text = source.decode()
    found = _USUAL_ENTRY(text)
    dated = sum(1 for _, lastmod in found if lastmod)
    if not found or len(found) != text.count("<loc") or dated != text.count("<lastmod"):
        return None
    return [(loc.replace("&amp;", "&"), lastmod) for loc, lastmod in found]


class Document:
    """A file read as far as its root. Iterate once for the root's children, which are not kept.

    A plain list or a feed reads as the urlset that it stands for.
    """

    def __init__(self, data: bytes) -> None:
        self.text = Text(data)
        chunks = iter(self.text)
        self.head = next(chunks, b"")
        self.is_list = not self.head.startswith(b"<")
        if self.is_list and not _URL_LINE(self.head):
            what = "neither XML nor a list of full URLs" if self.head else "empty"
            raise BadSitemap(_IS_HTML if _HTML(self.head) else f"It is {what}. Check that it is the sitemap.")
        read = _list if self.is_list else _xml
        self._elements = read(chain([self.head], chunks), self.text.first_line)
        try:
            self.root = next(self._elements)
        except BadSitemap:
            if _HTML(self.head):
                raise BadSitemap(_IS_HTML) from None
            raise
        self.is_feed = self.root.tag in _FEED_ROOTS
        if self.is_feed:
            self.root = Element("urlset", SITEMAP_NS, self.root.line, [])
            self._elements = _feed(self._elements)
        self.is_index = self.root.tag == "sitemapindex"
        self.entry_tag = "sitemap" if self.is_index else "url"

    def __iter__(self) -> Iterator[Element]:
        return self._elements


def _list(chunks: Iterable[bytes], number: int) -> Iterator[Element]:
    yield Element("urlset", SITEMAP_NS, number, [])
    rest = b""
    for chunk in chain(chunks, [b"\n"]):
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            try:
                # Joined files keep their byte order marks.
                url = line.decode("utf-8").lstrip("\ufeff").strip()
            except UnicodeError:
                raise BadSitemap("It is not valid UTF-8. Save it as UTF-8.", number) from None
            if url:
                yield _entry(url, number)
            number += 1
        if len(rest) > MAX_ENTRY_BYTES:
            raise BadSitemap(f"A line is over {MAX_ENTRY_BYTES:,} bytes. Put one URL on each.", number)


def _feed(children: Iterator[Element]) -> Iterator[Element]:
    """The pages of RSS or Atom. Their dates tell of publication, not of change, and are left out."""
    for child in children:
        for item in child.children if child.tag == "channel" else [child]:
            if item.tag.removeprefix(_RSS_1) in ("item", "entry"):
                links = [each for each in item.children if each.tag.removeprefix(_RSS_1) == "link" and each.text]
                links += [each for each in item.children if each.tag == "guid" and each.text.startswith("http")]
                yield from (_entry(link.text, link.line) for link in links[:1])


def _entry(url: str, line: int) -> Element:
    return Element("url", SITEMAP_NS, line, [Element("loc", SITEMAP_NS, line, [], text=url)])


class _Names(dict[str, tuple[str, str]]):
    """expat's names as tags and namespaces. The first one asked for is the root's."""

    home = ""

    def __missing__(self, name: str) -> tuple[str, str]:
        namespace, _, local = name.rpartition("\n")
        if not self:
            self.home = namespace
        if namespace in (self.home, SITEMAP_NS, ""):
            tag = local
        elif "sitemap-image" in namespace.lower():
            tag = f"image:{local}"
        else:
            tag = f"{{{namespace}}}{local}"
        self[name] = tag, namespace
        return tag, namespace


def _xml(chunks: Iterable[bytes], first_line: int) -> Iterator[Element]:
    """The root as soon as it opens, then each of its children when it has closed."""
    parser = expat.ParserCreate("utf-8", "\n")
    skipped = first_line - 1
    names = _Names()
    roots: list[Element] = []
    stack = [Element("", "", 0, roots)]
    pieces: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        tag, namespace = names[name]
        element = Element(tag, namespace, parser.CurrentLineNumber + skipped, [], parser.CurrentByteIndex)
        if attributes and tag in ("link", HREFLANG) and attributes.get("rel", "alternate") == "alternate":
            element.text = attributes.get("href", "").strip()
        stack[-1].children.append(element)
        stack.append(element)
        pieces.clear()

    def end(name: str) -> None:
        element = stack.pop()
        element.close = parser.CurrentByteIndex
        if pieces:
            element.text = element.text or "".join(pieces).strip()
            pieces.clear()

    def refusal(problem: str) -> BadSitemap:
        return BadSitemap(problem, parser.CurrentLineNumber + skipped)

    def doctype(name: str, system: object, public: object, has_declarations: bool) -> None:
        if has_declarations:
            raise refusal("Its DOCTYPE has declarations, such as entities, which are not read. Remove it.")

    def entity(name: str, is_parameter: bool) -> None:
        raise refusal("It uses an entity from a DTD, which is not read. Write the text itself.")

    def namespace(prefix: str | None, uri: str | None) -> None:
        # expat copies it into the name of every element.
        if uri and len(uri) > MAX_URL_LENGTH:
            raise refusal("A namespace is longer than a URL may be. Correct its xmlns attribute.")

    def feed(chunk: bytes | None) -> BadSitemap | None:
        try:
            parser.Parse(chunk or b"", chunk is None)
        except expat.ExpatError as error:
            cause = expat.errors.messages[error.code]
            hint = _HINTS.get(cause, "Correct the markup there.")
            return refusal(f"Malformed XML at column {error.offset + 1}: {cause}. {hint}")
        except BadSitemap as error:
            return error
        if len(stack) > MAX_DEPTH:
            return refusal(f"Elements nest over {MAX_DEPTH:,} deep. Close each one.")
        return None

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = pieces.append
    parser.StartDoctypeDeclHandler = doctype
    parser.SkippedEntityHandler = entity
    parser.StartNamespaceDeclHandler = namespace

    root = None
    held = 0
    for chunk in chain(chunks, [None]):
        fault = feed(chunk)
        held += len(chunk or b"")
        if root is None and roots:
            root = _sitemap_root(roots[0])
            yield root
        still_open = 1 if len(stack) > 2 else 0
        if root and (closed := len(root.children) - still_open):
            yield from root.children[:closed]
            del root.children[:closed]
            held = 0
        if fault:
            raise fault
        if held > MAX_ENTRY_BYTES:
            raise refusal(f"An entry or a comment runs for over {MAX_ENTRY_BYTES:,} bytes. Close it.")


def _sitemap_root(root: Element) -> Element:
    if root.tag in ("urlset", "sitemapindex", *_FEED_ROOTS):
        return root
    if root.tag.lower() in ("html", "br", "b", "p", "div", "h1", "pre", "script", "meta", "title"):
        raise BadSitemap(_IS_HTML)
    raise BadSitemap(
        f"Its root is <{root.tag[:40]}>. A sitemap's is <urlset>, <sitemapindex>, <rss> or <feed>.", root.line
    )

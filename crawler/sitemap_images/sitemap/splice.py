"""Edits a sitemap in its own bytes, so that all that is not edited survives as it was written."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from html import escape

from sitemap_images.model.limits import IMAGE_NS
from sitemap_images.sitemap.parse import Document, Element
from sitemap_images.sitemap.unpack import Text
from sitemap_images.sitemap.write import Child

DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'

Edit = tuple[int, int, bytes]  # from, to, and what stands there instead

# expat has passed the markup, so this need not check it.
_START_TAG = re.compile(rb"""<([^\s/>]++)(?>[^"'>]++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(rb"""\s([^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_REBINDING = re.compile(rb"""xmlns:([^\s=:]++)\s*+=\s*+["'](?!%s["'])""" % re.escape(IMAGE_NS).encode())
_DECLARED = re.compile(rb"<\?xml\s").match
_ENCODING = re.compile(rb"""\A(<\?xml\s[^>]*?encoding\s*=\s*["'])(?![uU][tT][fF]-8["'])[^"']*""")


class Source:
    """A file as its `head` (up to the root's start tag), the root's children and a `tail`."""

    def __init__(self, data: bytes) -> None:
        self.document = Document(data)
        buffer = io.BytesIO()
        buffer.writelines(Text(data))
        self.text = buffer.getvalue()
        self._root = self._start_tag(self.document.root)
        self._done = self._root.end()
        prolog = self.text[: self._root.start()]
        self._prolog = _ENCODING.sub(rb"\1UTF-8", prolog) if _DECLARED(prolog) else DECLARATION + prolog
        self._root_tag = self._root[0]
        self.end_tag = b"\n</%s>\n" % self._root[1]

    @property
    def head(self) -> bytes:
        return self._prolog + self._root_tag

    @property
    def tail(self) -> bytes:
        """What follows the children that have been read."""
        return self.text[self._done :]

    def children(self, edit: Callable[[Element], Iterable[Edit]]) -> Iterator[Child]:
        """Each child with what precedes it, and whether it is an entry. `edit` sees only entries."""
        for child in self.document:
            is_entry = child.tag == self.document.entry_tag
            start, self._done = self._done, self.end(child)
            yield self.edited(start, self._done, edit(child) if is_entry else ()), is_entry

    def declare_images(self) -> str:
        """Bind the image namespace on the root, unless it is bound there, and return its prefix."""
        tag = self._root_tag
        taken = set(_REBINDING.findall(self.text, self._root.end()))
        for found in sorted(_ATTRIBUTE.finditer(tag), key=lambda each: each[2][1:-1] != IMAGE_NS.encode()):
            kind, _, prefix = found[1].partition(b":")
            if kind != b"xmlns" or not prefix or prefix in taken:
                continue
            if b"sitemap-image" in found[2].lower():
                # Search engines ignore the images of a misspelled namespace.
                self._root_tag = tag[: found.start(2) + 1] + IMAGE_NS.encode() + tag[found.end(2) - 1 :]
                return prefix.decode()
            taken.add(prefix)
        prefix = b"image"
        while prefix in taken:
            prefix += b"_"
        close = b"/>" if tag.endswith(b"/>") else b">"
        self._root_tag = b'%s xmlns:%s="%s"%s' % (tag.removesuffix(close), prefix, IMAGE_NS.encode(), close)
        return prefix.decode()

    def edited(self, start: int, end: int, edits: Iterable[Edit]) -> bytes:
        """A stretch of the text, after edits that come in its order."""
        pieces = []
        for since, until, replacement in edits:
            pieces += [self.text[start:since], replacement]
            start = until
        return b"".join([*pieces, self.text[start:end]])

    def end(self, element: Element) -> int:
        tag = self._start_tag(element)
        return tag.end() if tag[0].endswith(b"/>") else self.text.index(b">", element.close) + 1

    def indent(self, element: Element) -> bytes:
        """The space before an element."""
        start = element.start
        while self.text[start - 1] in b" \t\n":
            start -= 1
        return self.text[start : element.start]

    def removal(self, element: Element) -> Edit:
        return element.start - len(self.indent(element)), self.end(element), b""

    def retext(self, element: Element, text: str) -> Edit:
        return self._start_tag(element).end(), element.close, escape(text, quote=False).encode()

    def _start_tag(self, element: Element) -> re.Match[bytes]:
        found = _START_TAG.match(self.text, element.start)
        assert found
        return found

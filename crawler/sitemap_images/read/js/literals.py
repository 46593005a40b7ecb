"""The strings of a script, and the objects and arrays around them. It need not be valid JSON."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from msgspec import Struct

from sitemap_images.urls import IMAGE_EXTENSIONS

HOLE = "{}"  # stands for an expression inside a template string
# Their URLs often have no extension.
IMAGE_SERVICES = r"unsplash\.com|cloudinary\.com|imgix\.net|squarespace-cdn\.com"
HINT = re.compile(rf"\.(?:{IMAGE_EXTENSIONS}|{IMAGE_SERVICES})(?![a-z0-9])", re.I | re.A)

_DOUBLE = r'"(?>[^"\\\n]++|\\\r\n|\\.)*+'
_SINGLE = r"'(?>[^'\\\n]++|\\\r\n|\\.)*+"
_SKIP_JSON = re.compile(rf'(?>[^"]++|{_DOUBLE}")*+', re.S)
_SKIP_CODE = re.compile(rf"""(?>[^"'`/]++|{_DOUBLE}"|{_SINGLE}')*+""", re.S)
_SKIP_EXPRESSION = re.compile(rf"""(?>[^"'`/{{}}]++|{_DOUBLE}"|{_SINGLE}')*+""", re.S)
_STRING = re.compile(f"{_DOUBLE}|{_SINGLE}", re.S)
_TEMPLATE_TEXT = re.compile(r"(?>[^`\\$]++|\\.|\$(?!\{))*+", re.S)
_COMMENT = re.compile(r"//[^\n]*+|/\*.*?(?:\*/|\Z)", re.S)
_REGEX_BODY = re.compile(r"/(?>[^/\\\[\n]++|\\.|\[(?>[^\]\\\n]++|\\.)*+\]?)*+")
_KEYWORDS = re.compile(r"(?<![\w$.])(?:return|typeof|case|in|of|void|delete|throw|else|do|yield|await)\Z")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.S)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}
_PLUS = re.compile(r"\s{0,32}\+")
_LOOK_BACK = 48


class Literal(Struct, gc=False):
    text: str
    piece: bool  # of a concatenation
    start: int
    end: int


@dataclass(slots=True)
class _Template:
    start: int
    texts: list[str] = field(default_factory=list)
    braces: int = 0


def literals(code: str, *, json: bool = False) -> Iterator[Literal]:
    for start, end, raw in _spans(code, json):
        lead = code[max(0, start - _LOOK_BACK) : start].rstrip()
        piece = lead.endswith(("+", "+=", ".concat(")) or bool(_PLUS.match(code, end))
        yield Literal(_unescape(raw), piece, start, end)


def _spans(code: str, json: bool) -> Iterator[tuple[int, int, str]]:
    at, hint, no_regex_before = 0, -1, 0
    templates: list[_Template] = []
    while at < len(code):
        if hint < at:
            if not (found := HINT.search(code, at)) and not templates:
                return
            hint = found.start() if found else len(code)
        skip = _SKIP_JSON if json else _SKIP_EXPRESSION if templates else _SKIP_CODE
        at = start = _end(skip, code, at, hint)
        char = code[at : at + 1]
        at += 1
        if char in ("'", '"'):
            end = _end(_STRING, code, start)
            at = end + 1
            if code[end:at] == char and hint < end:
                yield start, at, code[start + 1 : end]
        elif char == "/":
            if comment := _COMMENT.match(code, start):
                at = comment.end()
            elif start >= no_regex_before and _expects_value(code, start):
                no_regex_before = end = _end(_REGEX_BODY, code, start)
                at = end + 1 if code[end : end + 1] == "/" else at
        elif char == "{" or (char == "}" and templates[-1].braces):
            templates[-1].braces += 1 if char == "{" else -1
        elif char in ("`", "}"):
            template = _Template(start) if char == "`" else templates.pop()
            end = _end(_TEMPLATE_TEXT, code, at)
            template.texts.append(code[at:end])
            if code.startswith("${", end):
                templates.append(template)
                at = end + 2
            else:
                at = end + 1
                if HINT.search(raw := HOLE.join(template.texts)):
                    yield template.start, at, raw


def _end(pattern: re.Pattern[str], code: str, start: int, stop: int | None = None) -> int:
    found = pattern.match(code, start, len(code) if stop is None else stop)
    return found.end() if found else start


def _expects_value(code: str, slash: int) -> bool:
    """Whether a slash here opens a regular expression, rather than divides."""
    lead = code[max(0, slash - 16) : slash].rstrip()
    if not lead:
        return True
    if lead[-1].isalnum() or lead[-1] in "_$":
        return bool(_KEYWORDS.search(lead))
    return lead[-1] not in ")]\"'`<" and not lead.endswith(("++", "--"))


def _unescape(raw: str) -> str:
    if "\\" not in raw:
        return raw
    if raw.count("\\") == raw.count("\\/"):
        return raw.replace("\\", "")
    text = _ESCAPE.sub(
        lambda found: _ESCAPED.get(found[4], found[4]) if found[4] else chr(int(found[1] or found[2] or found[3], 16)),
        raw,
    )
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


MAX_DEPTH = 200
_MAX_OWN_TEXT = 50_000  # of an object, in which its fields are looked for
_MAX_ADDRESS = 200
_SKIPPED_LEVELS = 3

_PLAIN = r"""[^][{}"']++|"(?>[^"\\\n]++|\\.)*+"|'(?>[^'\\\n]++|\\.)*+'|["']"""


def _with_groups(levels: int) -> str:
    return _PLAIN if not levels else rf"{_PLAIN}|[\[{{](?>{_with_groups(levels - 1)})*+[\]}}]"


# Whole groups are skipped, so that Python sees few brackets besides those around the strings that matter.
_SKIP = re.compile(f"(?>{_with_groups(_SKIPPED_LEVELS)})*+", re.S).match
_FIELD = re.compile(
    rf"""["']?([\w-]++)["']?\s*+:\s*+(?:"((?>[^"\\]++|\\.)*+)"|'([^']*+)'|(\d++))"""
    rf"""|[\[{{](?>{_with_groups(_SKIPPED_LEVELS)})*+[\]}}]|"(?>[^"\\]++|\\.)*+"|\w++""",
    re.S,
).findall
_ADDRESS_KEY = re.compile(r"""["']((?:https?:|\\?/)[^"'\s]*+)["']\s*+:\s*+$""").search
_REVERSED_KEY = re.compile(r"""\s*+[:=]\s*+["']?([\w-]+)""").match


class Node:
    """An object or an array."""

    def __init__(self, code: str, start: int, parent: "Node | None") -> None:
        self.code, self.start, self.end, self.parent = code, start, len(code), parent
        self.is_list = code[start] == "["
        self.key = key_before(code, start)
        self.depth: int = parent.depth + 1 if parent else 0
        self.children: list[Node] = []
        if parent:
            parent.children.append(self)

    @property
    def holder(self) -> str:
        """Its key, or that of the array that it is in."""
        return self.key or (self.parent.key if self.parent else "")

    @cached_property
    def address(self) -> str:
        """Its key, if that is a URL or a path."""
        found = _ADDRESS_KEY(self.code, max(0, self.start - _MAX_ADDRESS), self.start)
        return found[1].replace("\\", "") if found else ""

    @cached_property
    def fields(self) -> dict[str, str]:
        """Its own texts and numbers, by key in lower case."""
        starts = [self.start + 1, *(child.end for child in self.children)]
        ends = [*(child.start for child in self.children), self.end]
        pieces = (self.code[start : min(end, start + _MAX_OWN_TEXT)] for start, end in zip(starts, ends, strict=True))
        return {key.lower(): "".join(value) for key, *value in _FIELD(",".join(pieces)) if key}


def key_before(code: str, at: int) -> str:
    """The property or variable that a value is given to."""
    found = _REVERSED_KEY(code[max(0, at - _LOOK_BACK) : at][::-1])
    return found[1][::-1] if found else ""


def around(code: str, spans: list[tuple[int, int]]) -> list[Node | None]:
    """The innermost node around each of the spans, which are in order."""
    nodes: list[Node | None] = []
    node, at = None, 0
    for start, end in spans:
        node = _advance(code, at, start, node)
        nodes.append(node)
        at = max(at, end)
    if node:
        _advance(code, at, min(len(code), at + _MAX_OWN_TEXT), node)
    return nodes


def _advance(code: str, at: int, stop: int, node: Node | None) -> Node | None:
    while at < stop and (at := _SKIP(code, at, stop).end()) < stop:  # type: ignore[union-attr]
        if code[at] in "[{":
            node = Node(code, at, node if node and node.depth < MAX_DEPTH else None)
        elif node:
            node.end, node = at + 1, node.parent
        at += 1
    return node

"""The images that CSS names, and the elements of a page that show them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from msgspec import Struct, msgpack
from msgspec.structs import replace

from sitemap_images import urls
from sitemap_images.read.css import selectors
from sitemap_images.read.css.selectors import Matcher, Target
from sitemap_images.read.document import Element
from sitemap_images.read.html.srcset import Candidate

MAX_NESTING = 32

_COMMENT = r"/\*(?>[^*]++|\*(?!/))*+(?:\*/)?"
_STRING = r""""(?>[^"\\\n]++|\\.)*+"?|'(?>[^'\\\n]++|\\.)*+'?"""
_BARE_URL = r"""\((?<=[uU][rR][lL]\()(?!\s*+["'])(?>[^)\\]++|\\.)*+"""
# Inside these, braces and semicolons mean nothing.
_OPAQUE = rf"{_STRING}|{_COMMENT}|{_BARE_URL}|\\.?|[(/]"
_TEXT = rf"""(?>[^{{}};"'(/\\]++|{_OPAQUE})*+"""
_DECLARATIONS = rf"""(?>[^{{}}"'(/\\]++|{_OPAQUE})*+"""
_PIECE = re.compile(rf"({_TEXT})(.?)", re.S)
_WHOLE_STATEMENTS = re.compile(rf"(?>{_TEXT}(?:\{{{_DECLARATIONS}\}}|;))*+", re.S)
_COMMENT_OR_TEXT = re.compile(rf"({_STRING}|{_BARE_URL}|\\.)|{_COMMENT}", re.S)
_LIST_MARK = re.compile(rf"{_STRING}|\\.|[,()\[\]]", re.S)


def statements(css: str, wanted: re.Pattern[str]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each declaration or at-rule in which `wanted` is found, after the preludes of the blocks that it is in."""
    at = 0
    blocks: list[str] = []
    while found := wanted.search(css, at):
        while at <= found.start():
            skipped = _WHOLE_STATEMENTS.match(css, at, found.start())
            piece = _PIECE.match(css, skipped.end() if skipped else at)
            if not piece:
                return
            at = piece.end()
            if piece[2] == "{":
                blocks.append(_clean(piece[1]))
                continue
            if at > found.start() and len(blocks) <= MAX_NESTING:
                yield tuple(blocks), _clean(piece[1])
            if piece[2] == "}" and blocks:
                blocks.pop()


def split_list(text: str) -> list[str]:
    """The items of a list, such as of selectors: commas inside brackets and strings separate none."""
    if "," not in text:
        return [text.strip()]
    items, start, depth = [], 0, 0
    for mark in _LIST_MARK.finditer(text):
        if mark[0] in "([":
            depth += 1
        elif mark[0] in ")]":
            depth -= 1
        elif mark[0] == "," and depth <= 0:
            items.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*items, text[start:].strip()]


def _clean(text: str) -> str:
    if "/*" in text:
        text = _COMMENT_OR_TEXT.sub(r"\1", text)
    return text.strip().removeprefix("<!--").lstrip()  # as old pages hide their styles


_MAX_NESTED_SELECTORS = 32
_MAX_REMEMBERED_LENGTH = 1024 * 1024

# It starts with a literal, which is searched for many times faster than a choice of words.
_NAMES_A_FILE = re.compile(r"""\((?:(?<=url\()\s*+["']?+(?!data:|#)|(?<=image-set\())""", re.I)
_IMPORT = re.compile("@(?i:import)")
_URL_OR_STRING = re.compile(r"""url\(\s*+(?:"([^"\n]*+)"|'([^'\n]*+)'|([^\s"'()]*+))\s*+\)|"[^"]*+"|'[^']*+'""", re.I)
_LONE_BACKGROUND = re.compile(r"""background(?:-image)?: ?url\((["']?)([\w:/.?=&%~,-]+)\1\);?""").fullmatch
_SETS_AN_IMAGE = re.compile(r"""(?<![\w-])background(?:-image)?\s*+:[^;]*url\((?!["']?data:)""", re.I).search
_PROPERTIES = ("background", "background-image", "content")
_GROUPING_RULE = re.compile(r"@(?:media|supports|layer|container|scope)(?![\w-])", re.I).match

Image = tuple[Candidate, ...]  # one `url()`, or the sizes of an `image-set()`


class StyleRule(Struct, frozen=True, array_like=True):
    target: Target
    images: tuple[Image, ...]


class Sheet(Struct, frozen=True):
    rules: tuple[StyleRule, ...] = ()
    imports: tuple[str, ...] = ()


class Background(Struct, gc=False):
    """An image that a rule gives to some elements."""

    image: Image
    elements: list[Element]
    pseudo: bool  # it is a pseudo-element's, or shows only in a state such as :hover


def declared(style: str) -> list[Image]:
    """The images of a `style` attribute."""
    if lone := _LONE_BACKGROUND(style):  # as most are
        return [(Candidate(lone[2]),)]
    found = statements(style, _NAMES_A_FILE)
    return [image for blocks, declaration in found if not blocks for image in _declared(declaration)]


def sheet(text: str) -> Sheet:
    """The image rules and imports of a stylesheet, with its URLs as written."""
    return _remembered_sheet(text) if len(text) < _MAX_REMEMBERED_LENGTH else _sheet(text)


def digest(url: str, text: str) -> bytes:
    """A stylesheet's file, packed, with its URLs resolved."""

    def resolved(image: Image) -> Image:
        return tuple(replace(each, url=found) for each in image if (found := urls.resolve(url, each.url)))

    written = _sheet(text)
    rules = tuple(StyleRule(rule.target, tuple(map(resolved, rule.images))) for rule in written.rules)
    imports = tuple(filter(None, (urls.resolve(url, each) for each in written.imports)))
    return pack(Sheet(rules, imports))


@lru_cache(maxsize=256)
def merge(packed: tuple[bytes, ...]) -> bytes:
    """A stylesheet and those that it imports as one, packed; or nothing, if no page needs it."""
    sheets = list(map(unpack, packed))
    rules = tuple(rule for each in sheets for rule in each.rules)
    return pack(Sheet(rules)) if rules else b""


def offered(sheets: dict[str, bytes], url: str) -> bytes:
    """The stylesheet at a URL; failing that, as a guess, one that was at the same address with another query."""
    return sheets[url] if url in sheets else sheets.get(any_version(url), b"")


def any_version(url: str) -> str:
    return f"{url.partition('?')[0]}#"


def pack(sheet: Sheet) -> bytes:
    return msgpack.encode(sheet)


@lru_cache(maxsize=256)
def unpack(packed: bytes) -> Sheet:
    return msgpack.decode(packed, type=Sheet)


def applied(rules: Iterable[StyleRule], matcher: Matcher) -> Iterator[Background]:
    """The images of the rules that match an element, unless its `style` attribute gives it another."""
    for rule in rules:
        if elements := matcher.matching(rule.target):
            pseudo = rule.target.in_state or bool(rule.target.pseudo_element)
            if not pseudo:
                elements = [each for each in elements if not _SETS_AN_IMAGE(each.get("style", ""))]
            for image in rule.images if elements else ():
                yield Background(image=image, elements=elements, pseudo=pseudo)


def _sheet(text: str) -> Sheet:
    rules = []
    for blocks, found in groupby(statements(text, _NAMES_A_FILE), key=itemgetter(0)):
        if images := tuple(image for _, declaration in found for image in _declared(declaration)):
            rules += [StyleRule(target, images) for target in _targets(blocks)]
    imports = [
        image[0].url
        for blocks, statement in statements(text, _IMPORT)
        if not blocks and _IMPORT.match(statement)
        for image in _images(statement[len("@import") :], strings=True)[:1]
    ]
    return Sheet(tuple(rules), tuple(imports))


_remembered_sheet = lru_cache(maxsize=128)(_sheet)


def _targets(blocks: tuple[str, ...]) -> list[Target]:
    """Each selector of the innermost block, inside each of its parents'."""
    found: list[str] = []
    for prelude in blocks:
        if prelude.startswith("@"):
            if not _GROUPING_RULE(prelude):
                return []
        elif not found:
            found = split_list(prelude)
        else:
            found = [
                inner.replace("&", outer) if "&" in inner else f"{outer} {inner}"
                for outer in found[:_MAX_NESTED_SELECTORS]
                for inner in split_list(prelude)[:_MAX_NESTED_SELECTORS]
                if max(len(inner), len(outer)) <= selectors.MAX_LENGTH
            ]
            if not found:
                return []
    return [selectors.target(each) for each in found if len(each) <= selectors.MAX_LENGTH]


def _declared(declaration: str) -> tuple[Image, ...]:
    name, _, value = declaration.partition(":")
    if name.rstrip().lower() in _PROPERTIES:
        return tuple(_images(value))
    if name.startswith("--"):
        return tuple(image for image in _images(value) if urls.is_image_file(image[0].url))
    return ()


def _images(value: str, *, strings: bool = False) -> list[Image]:
    """The images in a property's value. With `strings`, a string is a URL too."""
    if not strings and "\\" not in value and "-set(" not in value.lower():  # tokenising takes thirty times as long
        found = (_file("".join(groups)) for groups in _URL_OR_STRING.findall(value))
        return [(Candidate(url),) for url in found if url]
    import tinycss2

    images: list[Image] = []
    for token in tinycss2.parse_component_value_list(value, skip_comments=True):
        if url := _url(token, strings):
            images.append((Candidate(url),))
        elif token.type == "function" and token.lower_name.endswith("image-set"):
            sizes: list[Candidate] = []
            for argument in token.arguments:
                if url := _url(argument, True):
                    sizes.append(Candidate(url))
                elif sizes and argument.type == "dimension" and argument.lower_unit in ("x", "dppx"):
                    sizes[-1] = replace(sizes[-1], density=argument.value)
            if sizes:
                images.append(tuple(sizes))
    return images


def _url(token: Any, strings: bool) -> str:
    if token.type == "function" and token.lower_name == "url":
        token = next((argument for argument in token.arguments if argument.type == "string"), token)
        strings = True
    if token.type != "url" and not (strings and token.type == "string"):
        return ""
    return _file(token.value)


def _file(url: str) -> str:
    url = url.strip()
    return "" if url.startswith(("data:", "#")) else url.encode(errors="replace").decode()

"""A page's JSON-LD and microdata as one graph of schema.org nodes.

https://www.w3.org/TR/json-ld11/#node-identifiers and https://html.spec.whatwg.org/multipage/microdata.html
"""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from sitemap_images.read.document import Document, Element

Node = dict[str, Any]

_MAX_TEXT_PIECES = 20  # of a property's element, which may hold a whole article
_VALUE_ATTRIBUTES = ("content", "data-src", "src", "href", "data")


class Graph:
    def __init__(self, document: Document) -> None:
        self.nodes: list[Node] = []  # one for each id, with all that the page says under it
        self._by_id: dict[str, Node] = {}
        tops = [*_json_ld(document), *_microdata(document)]
        for _, _, value in walk(tops):
            if isinstance(value, dict):
                self._add(value)
        self.tops = [self.node(top) for top in tops]

    def node(self, value: Any) -> Node:
        """The node that a value is or refers to; an empty one for plain text."""
        if isinstance(value, str):
            return self._by_id.get(value, {})
        if not isinstance(value, dict):
            return {}
        return self._by_id.get(str(value.get("@id")), value)

    def under(self, node: Node, key: str) -> list[Node]:
        return [found for value in as_list(node.get(key)) if (found := self.node(value))]

    def text(self, value: Any, *keys: str) -> str:
        """Like the function, also for a value that is the id of a node."""
        first = next(iter(as_list(value)), "")
        return text(self.node(first), *keys) or text(first)

    def _add(self, node: Node) -> None:
        name = node.get("@id")
        if not isinstance(name, str) or not name:
            self.nodes.append(node)
        elif name in self._by_id:
            known = self._by_id[name]
            known.update({key: value for key, value in node.items() if not known.get(key)})
        else:
            self._by_id[name] = dict(node)
            self.nodes.append(self._by_id[name])


def json_ld(code: str) -> list[Node] | None:
    """The top nodes of a script; None if it is not JSON after all."""
    try:
        data = json.loads(code, strict=False)
    except (ValueError, RecursionError):
        return None
    graphs = [node.get("@graph", node) for node in as_list(data) if isinstance(node, dict)]
    return [top for graph in graphs for top in as_list(graph) if isinstance(top, dict)]


def walk(tops: list[Node]) -> Iterator[tuple[Node | None, str, Any]]:
    """Each node and each plain value in the order written, with the node and the key that it stands under."""
    waiting: list[tuple[Node | None, str, Any]] = [(None, "", top) for top in reversed(tops)]
    seen: set[int] = set()  # itemref lets items share a part, or hold each other
    while waiting:
        owner, key, value = waiting.pop()
        if isinstance(value, list):
            waiting += [(owner, key, each) for each in reversed(value)]
        elif id(value) not in seen:
            yield owner, key, value
            if isinstance(value, dict):
                seen.add(id(value))
                waiting += [(value, name, each) for name, each in reversed(value.items())]


def text(value: Any, *keys: str) -> str:
    """A value that may be written as a text, a list of them, or a node with one under `keys`."""
    value = next(iter(as_list(value)), "")
    if isinstance(value, dict):
        value = next(iter(as_list(next((value[key] for key in (*keys, "@value") if value.get(key)), ""))), "")
    return value.strip().encode(errors="replace").decode() if isinstance(value, str) else ""


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def types(node: Node) -> list[str]:
    """Without the vocabulary's address or prefix."""
    return [str(name).replace(":", "/").rpartition("/")[2] for name in as_list(node.get("@type"))]


def _json_ld(document: Document) -> Iterator[Node]:
    for script in document.elements("script"):
        if "ld+json" in script.get("type", "").lower():
            yield from json_ld(script.text or "") or ()


def _microdata(document: Document) -> list[Node]:
    """The items that are no property of another."""
    items: dict[Element, Node] = {}
    borrowers: dict[str, list[Node]] = {}  # by the id that their itemref names
    for element, _ in document.attributes("itemscope"):
        items[element] = item = {"@type": element.get("itemtype", "").split(), "@id": element.get("itemid")}
        for name in element.get("itemref", "").split():
            borrowers.setdefault(name, []).append(item)
    owned = set()
    for element, names in document.attributes("itemprop"):
        value = items.get(element) or _value(element)
        for owner in _owners(element, items, borrowers):
            owned.add(element)
            for name in names.split():
                if not name.startswith("@"):
                    owner.setdefault(name, []).append(value)
    return [item for element, item in items.items() if element not in owned]


def _owners(element: Element, items: dict[Element, Node], borrowers: dict[str, list[Node]]) -> Iterator[Node]:
    yield from borrowers.get(element.get("id", ""), ())
    for ancestor in element.iterancestors():
        if ancestor in items:
            yield items[ancestor]
            return
        yield from borrowers.get(ancestor.get("id", ""), ())


def _value(element: Element) -> str:
    for name in _VALUE_ATTRIBUTES:
        if value := element.get(name):
            return value
    return " ".join("".join(islice(element.itertext(), _MAX_TEXT_PIECES)).split())

"""What a page says about how search results may show it: its preview, its subject, and its images' licences."""

from typing import Any

from sitemap_images import urls
from sitemap_images.model.appearance import Appearance, Entity, Licence
from sitemap_images.read.directives import PAGE_AGENTS, Directives
from sitemap_images.read.document import Document
from sitemap_images.read.html import text
from sitemap_images.read.references import Resolver
from sitemap_images.read.schema_org import Graph, Node, as_list, types

MAX_TEXT = 500
_MAX_TITLE = 200
_MAX_IMAGES = 10  # of one entity
_MAX_ENTITIES = 20
_SHARE_IMAGES = ("og:image", "og:image:url", "og:image:secure_url")
# The types whose rich results show an image: https://developers.google.com/search/docs/appearance/structured-data
_TYPES = {
    "Product": "Product",
    "ProductGroup": "Product",
    "Recipe": "Recipe",
    "Article": "Article",
    "NewsArticle": "Article",
    "BlogPosting": "Article",
}


def read(document: Document, resolver: Resolver, robots_headers: list[str]) -> Appearance:
    robots, shared = Directives(robots_headers), []
    for element in document.elements("meta"):
        name = (element.get("property") or element.get("name") or "").strip().lower()
        if name in _SHARE_IMAGES:
            shared.append(element.get("content", ""))
        elif name in PAGE_AGENTS:
            robots.add(element.get("content", ""), name)
    data = _Data(Graph(document), resolver)
    entities = data.entities()
    previews = data.images_under("primaryImageOfPage") + data.resolved(shared)
    if len(entities) == 1:  # of several, none stands for the page
        previews += entities[0].images
    return Appearance(
        title=" ".join(text.title(document).split())[:_MAX_TITLE],
        previews=list(dict.fromkeys(previews))[:_MAX_IMAGES],
        logos=data.images_under("logo"),
        image_preview=robots.image_preview,
        entities=entities,
        licences=data.licences(),
    )


class _Data:
    """Answers from a page's structured data, with absolute URLs."""

    def __init__(self, graph: Graph, resolver: Resolver) -> None:
        self.graph, self.resolver = graph, resolver

    def entities(self) -> list[Entity]:
        """What the page is about. One that it only mentions, as a list does, needs no image."""
        graph = self.graph
        main = [*graph.tops, *(node for top in graph.tops for node in graph.under(top, "mainEntity"))]
        found = []
        for node in {id(node): node for node in main}.values():
            if kinds := [_TYPES[name] for name in types(node) if name in _TYPES]:
                family = [node, *graph.under(node, "hasVariant"), *graph.under(node, "isVariantOf")]
                images = self.resolved([value for each in family for value in as_list(each.get("image"))])
                found.append(Entity(kinds[0], images[:_MAX_IMAGES]))
        return found[:_MAX_ENTITIES]

    def images_under(self, key: str) -> list[str]:
        return self.resolved([value for node in self.graph.nodes for value in as_list(node.get(key))])[:_MAX_IMAGES]

    def licences(self) -> dict[str, Licence]:
        found: dict[str, Licence] = {}
        for node in self._image_objects():
            if (licence := self._licence(node)) != Licence():
                found |= dict.fromkeys(self.resolved([node]), licence)
        return found

    def resolved(self, values: list[Any]) -> list[str]:
        """The URLs of images that are written as text, as an ImageObject, or as the id of one."""
        references = (self.graph.text(value, "contentUrl", "url", "@id") for value in values)
        # What is left with a fragment is the id of a node that the page lacks.
        files = (each for each in references if each and ("#" not in each or urls.is_image_file(each)))
        return list(dict.fromkeys(filter(None, map(self.resolver.url, files))))

    def _image_objects(self) -> list[Node]:
        graph = self.graph
        untyped = [image for node in graph.nodes for image in graph.under(node, "image") if not types(image)]
        return [node for node in graph.nodes if "ImageObject" in types(node)] + untyped

    def _licence(self, image: Node) -> Licence:
        text = self.graph.text
        return Licence(
            creator=text(image.get("creator") or image.get("author"), "name")[:MAX_TEXT],
            credit=text(image.get("creditText"))[:MAX_TEXT],
            copyright=text(image.get("copyrightNotice"))[:MAX_TEXT],
            licence=text(image.get("license"), "url", "@id")[:MAX_TEXT],
            licensor=text(image.get("acquireLicensePage"), "url", "@id")[:MAX_TEXT],
        )

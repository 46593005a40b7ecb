"""The images and the date that a page declares for itself: meta and link elements, and JSON-LD."""

from collections.abc import Iterator

from sitemap_images import dates, urls
from sitemap_images.model.facts import Facts
from sitemap_images.model.limits import ICON_PIXELS
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.read.document import Element
from sitemap_images.read.html.images import in_pixels
from sitemap_images.read.html.markup import Markup
from sitemap_images.read.html.srcset import Candidate
from sitemap_images.read.schema_org import Node, as_list, json_ld, text, walk

_SHARE_IMAGES = ("og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src")
_MODIFIED = ("article:modified_time", "og:updated_time")
_IMAGE_KEYS = ("image", "logo", "photo", "thumbnail", "thumbnailUrl", "primaryImageOfPage", "screenshot")
# An image under one of these keys is not of the thing that the page is about.
_ROLES = (
    dict.fromkeys(("author", "creator", "editor", "contributor", "reviewedBy"), Reason.AVATAR)
    | dict.fromkeys(("logo", "publisher", "brand", "manufacturer", "seller", "provider"), Reason.BADGE)
    | dict.fromkeys(("isRelatedTo", "isSimilarTo", "isPartOf"), Reason.OTHER_PAGE)
)
# The same for a node of a graph, on a page that has an author or a publisher.
_TYPES = {"Person": ("author", Reason.AVATAR), "Organization": ("publisher", Reason.BADGE)}


def read_head(markup: Markup, facts: Facts) -> None:
    for element in markup.document.elements("meta", "link"):
        if element.tag == "meta":
            _read_meta(element, markup, facts)
        elif "icon" in element.get("rel", "").lower():
            _read_icon(element, markup)


def _read_icon(element: Element, markup: Markup) -> None:
    if found := markup.add([Candidate(element.get("href", ""))], Source.SRC):
        found.reason = Reason.ICON


def _read_meta(element: Element, markup: Markup, facts: Facts) -> None:
    name = (element.get("property") or element.get("name") or "").strip().lower()
    if name in _SHARE_IMAGES:
        markup.add([Candidate(element.get("content", ""))], Source.OPEN_GRAPH, is_named=True)
    elif name in _MODIFIED:
        facts.modified = max(facts.modified, dates.w3c(element.get("content", "")), key=dates.timestamp)


def read_json_ld(code: str, markup: Markup, facts: Facts) -> bool:
    """False if it is not JSON after all."""
    if (tops := json_ld(code)) is None:
        return False
    for top in tops:
        if "dateModified" in top:
            facts.modified = max(facts.modified, dates.w3c(text(top["dateModified"])), key=dates.timestamp)
    for image, reason in _images(tops, markup):
        reference = text(image.get("contentUrl") or image.get("url"))
        if "#" in reference and not urls.is_image_file(reference):  # the id of another node
            continue
        if found := markup.add([Candidate(reference)], Source.JSON_LD, is_named=True):
            small = text(image.get("thumbnailUrl") or image.get("thumbnail"), "contentUrl", "url")
            found.stand_ins += markup.sightings([Candidate(small)], Source.JSON_LD)
            sides = [side for name in ("width", "height") if (side := in_pixels(str(image.get(name))))]
            found.reason = reason or (Reason.ICON if sides and min(sides) <= ICON_PIXELS else None)
    return True


def _images(tops: list[Node], markup: Markup) -> Iterator[tuple[Node, Reason | None]]:
    """Each image as an ImageObject, in the order written, with the reason that its role gives against it."""
    reasons: dict[int, Reason | None] = {}  # of the nodes that are no image, and in none
    for owner, key, node in walk(tops):
        if owner is not None and id(owner) not in reasons:
            continue
        reason = _role_of(node, tops) if owner is None else reasons[id(owner)] or _ROLES.get(key)
        if not isinstance(node, dict):
            if key in _IMAGE_KEYS and isinstance(node, str):
                yield {"url": node}, reason
        elif key in _IMAGE_KEYS or "ImageObject" in as_list(node.get("@type")):
            yield node, reason
        else:
            address = text(node.get("url")) if key in ("itemListElement", "item") else ""
            reasons[id(node)] = reason or (Reason.OTHER_PAGE if address and not markup.is_this_page(address) else None)


def _role_of(top: Node, tops: list[Node]) -> Reason | None:
    if text(top.get("@id")).lower().endswith(("#logo", "/logo/image/")):
        return Reason.BADGE
    for kind in as_list(top.get("@type")):
        key, reason = _TYPES.get(kind, ("", None)) if isinstance(kind, str) else ("", None)
        if any(key in other for other in tops if other is not top) and reason:
            return reason
    return None

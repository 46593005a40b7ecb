"""The sightings in a tree: elements, attributes, and the strings of its scripts."""

import re
from collections.abc import Iterable
from itertools import islice
from urllib.parse import unquote

from msgspec.structs import replace

from sitemap_images import urls
from sitemap_images.model.facts import Sighting
from sitemap_images.model.limits import ICON_PIXELS
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.pictures import sizes
from sitemap_images.pictures.fold import Occurrence
from sitemap_images.read.css import styles
from sitemap_images.read.document import Document, Element, Unreadable
from sitemap_images.read.html import attributes, images, signs, srcset
from sitemap_images.read.html.images import IMAGE_TAGS, MAX_NEAR, declared_size, is_icon
from sitemap_images.read.html.srcset import Candidate
from sitemap_images.read.js import scripts
from sitemap_images.read.js.literals import HINT
from sitemap_images.read.js.renditions import Named, Role, key_words, role
from sitemap_images.read.references import IMAGE, SCRIPT, Resolver
from sitemap_images.rules.platforms import FULL

_LINK_TAGS = ("a", "area")
_BLURRED = re.compile(r"(.+/media/([^/]+))/v1/.*,blur_").match  # Wix's stand-in


class Markup:
    """Gathers into `found`, in an order that depends on the page alone."""

    def __init__(
        self,
        document: Document,
        resolver: Resolver,
        links: dict[str, str],
        *,
        tags_before: int | None = None,
    ) -> None:
        """`links` are as `Resolver.links` gives them. With `tags_before`, each image gets its Tag, and those past
        that many count as late.
        """
        self.document, self.resolver, self.links, self.tags_before = document, resolver, links, tags_before
        self.found: list[Occurrence] = []
        self.files: set[str] = set()  # links that look like pages, and are images
        self._of: dict[Element, Occurrence] = {}
        self._placed: list[tuple[Element, Occurrence]] = []
        self._waiting: set[Element] = set()  # images that a loader has yet to fill

    def gather(self) -> None:
        """Find the pictures of elements and attributes, and where each stands."""
        self.find()
        self._linked_sizes()
        for element, occurrence in self._placed:
            signs.describe(element, occurrence, self.resolver, self.links)

    def find(self) -> None:
        for number, element in enumerate(self.document.elements(*IMAGE_TAGS)):
            self._image(element, number)
        for element in self.document.elements("noscript", "video", "image", "object", "embed"):
            if element.tag == "noscript":
                self._noscript(element)
            else:
                self._embedded(element)
        for element, style in self.document.attributes("style"):
            for image in styles.declared(style):
                self._add_shown(element, image, Source.STYLE)
        for element, text in self.document.attributes("srcdoc"):
            for named in fragment(text):
                self._add_shown(element, named.sizes, Source.SRC)
        self._attributes()
        self._linked_files()

    def add(self, candidates: Iterable[Candidate], source: Source, *, is_named: bool = False) -> Occurrence | None:
        if not (sightings := self.sightings(candidates, source)):
            return None
        self.found.append(occurrence := Occurrence(sightings, is_named=is_named, in_content=not is_named))
        return occurrence

    def add_background(self, background: styles.Background) -> None:
        if occurrence := self.add(background.image, Source.STYLESHEET):
            occurrence.elements = background.elements
            signs.describe_background(background, occurrence)

    def add_named(self, found: Iterable[Named], source: Source, element: Element | None, keys: str = "") -> None:
        """What a script or some data names. `keys` says what the text as a whole is given to."""
        for outer in found:
            for named in fragment(outer.markup) if outer.markup else [outer]:
                if not (sightings := self.sightings(named.sizes, source, guess=named.guess)):
                    continue
                occurrence = Occurrence(sightings, is_named=True, keys=",".join(filter(None, (outer.keys, keys))))
                if element is not None:
                    occurrence.elements = [element]
                occurrence.is_of_this_page = any(map(self.is_this_page, outer.pages))
                if outer.pages and not occurrence.is_of_this_page:
                    occurrence.reason = Reason.OTHER_PAGE
                self.found.append(occurrence)

    def add_rendered(self, rendered: list[Occurrence]) -> None:
        """Add what a browser showed. Of the pictures that the HTML shows too, it only knows the size better."""
        named = {each.url for occurrence in self.found for each in occurrence.sightings if not each.guess}
        served = {
            each.url: occurrence
            for occurrence in self.found
            if occurrence.is_shown
            for each in occurrence.own
            if not each.guess
        }
        sized: set[Occurrence] = set()
        for occurrence in rendered:
            if occurrence.own and not occurrence.links and all(each.url in served for each in occurrence.own):
                twin = served[occurrence.own[0].url]
                if twin in sized or (twin.width, twin.height) == (None, None):
                    if twin not in sized or (twin.width is not None and (occurrence.width or FULL) > twin.width):
                        twin.width, twin.height = occurrence.width, occurrence.height
                    sized.add(twin)
                if not (twin.reason or twin.is_outside or _is_larger(occurrence, twin)):
                    continue
            if not occurrence.is_named:
                occurrence.own = [
                    each if each.url in named else replace(each, source=Source.RENDERED) for each in occurrence.own
                ]
            occurrence.tag = occurrence.tag and replace(occurrence.tag, late=False)
            self.found.append(occurrence)

    def sightings(self, candidates: Iterable[Candidate], source: Source, *, guess: bool = False) -> list[Sighting]:
        resolve, base, found = self.resolver.url, self.resolver.base, []
        for each in candidates:
            url = resolve(each.url)
            if url and url != base:
                found.append(Sighting(url, source, each.width, each.url if guess else "", each.suggested_width))
        return found

    def is_this_page(self, address: str) -> bool:
        """Whether a URL, a path or a slug names this page, on any host."""
        path = re.sub(r"^(?:https?:)?//[^/]*|[?#].*", "", unquote(address)).strip("/").lower()
        own = unquote(self.resolver.base.split("/", 3)[-1].partition("?")[0]).strip("/").lower()
        if "/" not in address:
            return path in own
        return not path or own.endswith(path) or bool(own and path.endswith(own))

    def _add_shown(self, element: Element, candidates: Iterable[Candidate], source: Source) -> None:
        if sightings := self.sightings(candidates, source):
            self._of.setdefault(element, self._place(element, sightings))

    def _place(self, element: Element, sightings: list[Sighting]) -> Occurrence:
        occurrence = Occurrence(sightings, elements=[element])
        self.found.append(occurrence)
        self._placed.append((element, occurrence))
        return occurrence

    def _image(self, element: Element, number: int) -> None:
        occurrence = self._of[element] = self._place(element, [])
        occurrence.alt = element.get("alt", "").strip()
        plain = self._attributes_of(element, occurrence)
        width = declared_size(element)[0] or 0
        plain = _with_hint(plain, width)
        for source in images.of(element):
            plain += _with_hint(self._attributes_of(source, occurrence), images.width(source, width))
        if plain and ",blur_" in plain[0].url:
            occurrence.own += _unblurred(element, plain[0])
        lazy = occurrence.own and {each.url for each in occurrence.own if not each.guess}
        is_waiting = bool(lazy) and not any(each.url in lazy for each in plain)
        (occurrence.stand_ins if is_waiting else occurrence.own).extend(plain)
        if is_waiting or not plain:
            self._waiting.add(element)
        if self.tags_before is not None:
            src = next((each.url for each in plain if each.source is Source.SRC), "")
            url = src if src and not is_waiting else next((each.url for each in occurrence.own), "")
            occurrence.tag = images.read(
                element, url, has_src=bool(src) and not is_waiting, late=number >= self.tags_before
            )

    def _attributes_of(self, element: Element, occurrence: Occurrence) -> list[Sighting]:
        """Add the lazy sightings of an `img` or a `source`, and return those that need no script."""
        plain = []
        for name, value in element.items():
            if name == "srcset":
                plain += self.sightings(srcset.parse(value), Source.SRCSET)
            elif name == "src":
                if element.tag != "source" and not value.startswith("{"):
                    plain += self.sightings([Candidate(value)], Source.SRC)
            elif ("." in value or "/" in value) and attributes.is_custom(name):
                self._data(element, name, value, occurrence, is_image=True)
        return plain

    def _embedded(self, element: Element) -> None:
        if element.tag == "video":
            self._add_shown(element, [Candidate(element.get("poster", ""))], Source.POSTER)
        elif element.tag == "image":
            self._add_shown(element, [Candidate(element.get("href") or element.get("xlink:href", ""))], Source.SRC)
        else:
            reference = element.get("data") or element.get("src", "")
            if element.get("type", "").startswith("image/") or urls.is_image_file(reference):
                self._add_shown(element, [Candidate(reference)], Source.SRC)

    def _noscript(self, element: Element) -> None:
        inside = [image for image in islice(element.iter(*IMAGE_TAGS), MAX_NEAR) if image in self._of]
        for image in inside:
            occurrence = self._of[image]
            occurrence.own = [replace(each, source=Source.NOSCRIPT) for each in occurrence.own]
        if len(inside) != 1 or declared_size(inside[0]) in ((0, 0), (1, 1)):
            return
        twin = self._of[inside[0]]
        for neighbour in (element.getprevious(), element.getnext()):
            if neighbour is not None and neighbour.tag == "picture":
                neighbour = next(neighbour.iter(*IMAGE_TAGS), None)
            if neighbour is not None and neighbour in self._waiting:
                self._waiting.remove(neighbour)
                occurrence = self._of[neighbour]
                del self._of[inside[0]]
                if not any(each.source is Source.LAZY for each in occurrence.own):
                    occurrence.own, occurrence.stand_ins = [], occurrence.own + occurrence.stand_ins
                occurrence.own += twin.own
                occurrence.alt = occurrence.alt or twin.alt
                if occurrence.tag:
                    occurrence.tag = replace(
                        occurrence.tag, has_src=True, url=occurrence.own[0].url if occurrence.own else ""
                    )
                twin.own, twin.stand_ins = [], []
                return

    def _attributes(self) -> None:
        """Those of elements that are no images."""
        own: dict[Element, Occurrence] = {}
        for element, name, value in attributes.with_images(self.document):
            if name.startswith("on"):
                self.add_named(scripts.scan(value), Source.SCRIPT, element, "handler")
            elif element.tag not in IMAGE_TAGS and (element.tag != "source" or not images.has_image(element)):
                if element not in own:
                    known = self._wrapped(element, name) or self._of.get(element)
                    own[element] = known or self._of.setdefault(element, self._place(element, []))
                self._data(element, name, value, own[element], is_image=False)

    def _data(self, element: Element, name: str, value: str, occurrence: Occurrence, *, is_image: bool) -> None:
        """A custom attribute, whose images are sizes of `shown` unless its name says otherwise."""
        value, meaning = value.strip(), role(name)
        if not (named := attributes.sizes_in(element, name, value, is_image=is_image)):
            if HINT.search(value):
                self._list_or_json(element, name, value)
        elif meaning is Role.SHARED or (
            meaning is Role.UNKNOWN and not is_image and element.tag not in ("a", "picture")
        ):
            self.add_named([named], Source.LAZY, element, key_words(name))
        elif meaning is Role.SECOND or (meaning is Role.BACKGROUND and is_image):
            self._place(element, self.sightings(named.sizes, Source.LAZY, guess=named.guess))
        elif meaning is not Role.FALLBACK or not (is_image or occurrence.own):
            found = self.sightings(named.sizes, Source.LAZY, guess=named.guess)
            (occurrence.stand_ins if meaning is Role.THUMB else occurrence.own).extend(found)

    def _list_or_json(self, element: Element, name: str, value: str) -> None:
        found = scripts.in_text(value)
        if "url(" in value and value[0] not in "{[":
            for named in found:
                self._add_shown(element, named.sizes, Source.LAZY)
        else:
            self.add_named(found, Source.JSON if value[0] in "{[" else Source.LAZY, element, key_words(name))

    def _wrapped(self, element: Element, name: str) -> Occurrence | None:
        """The one picture inside a link or a slide that names another size of it."""
        meaning = role(name)
        is_size = meaning in (Role.THUMB, Role.FULL) or (element.tag in ("a", "li") and meaning is Role.LAZY)
        return self._only_picture_in(element) if is_size or element.tag == "picture" else None

    def _linked_files(self) -> None:
        targets = self.links.values()
        if IMAGE in targets or SCRIPT in targets:
            for element, reference in self.document.attributes("href"):
                target = self.links.get(reference)
                if target == SCRIPT and element.tag in _LINK_TAGS and HINT.search(code := unquote(reference)):
                    self.add_named(scripts.scan(code.partition(":")[2]), Source.SCRIPT, element, "handler")
                elif target == IMAGE and element.tag in _LINK_TAGS:
                    self._add_link(element, reference)

    def _linked_sizes(self) -> None:
        """A link with no extension is to a file if it is a size of the thumbnail inside it."""
        for element, occurrence in self._placed:
            if occurrence.own and not occurrence.links and not urls.is_image_file(url := occurrence.own[0].url):
                anchor = next(element.iterancestors("a"), None)
                linked = self.resolver.url(anchor.get("href", "")) if anchor is not None else None
                if linked and linked.partition("?")[0] == url.partition("?")[0] and sizes.key(linked) == sizes.key(url):
                    occurrence.links.append(Sighting(linked, Source.LINK))
                    self.files.add(self.resolver.page(linked))

    def _add_link(self, element: Element, reference: str) -> None:
        if not (occurrence := self._only_picture_in(element)):
            self.found.append(occurrence := Occurrence([], elements=[element], in_content=True))
        occurrence.links += self.sightings([Candidate(reference)], Source.LINK, guess=True)

    def _only_picture_in(self, element: Element) -> Occurrence | None:
        inside = [each for each in islice(element.iter(), MAX_NEAR) if each in self._of and self._of[each].sightings]
        if len(inside) > 1:
            inside = [each for each in inside if not is_icon(each)]
        return self._of[inside[0]] if len(inside) == 1 else None


class _AsWritten(Resolver):
    """Leaves references alone, as a script's markup may end up on any page."""

    def __init__(self) -> None:
        self.base = ""

    def url(self, reference: str) -> str | None:
        return reference.strip() if scripts.names_an_image(reference.strip()) else None


def fragment(text: str) -> list[Named]:
    """The pictures of a piece of markup, unresolved."""
    try:
        document = Document(text)
    except Unreadable:
        return []
    links = {href: IMAGE for href in document.values("a", "href") if urls.is_image_file(href)}
    markup = Markup(document, _AsWritten(), links)
    markup.find()
    found = []
    for occurrence in markup.found:
        candidates = [Candidate(each.url, hint=FULL) for each in occurrence.links]
        candidates += [
            Candidate(each.url, each.width, hint=each.hint) for each in occurrence.own or occurrence.stand_ins
        ]
        if candidates and (occurrence.links or not occurrence.elements or not is_icon(occurrence.elements[0])):
            found.append(
                Named(candidates, bool(occurrence.links) or not all(urls.is_whole(each.url) for each in candidates))
            )
    return found


def _with_hint(sightings: list[Sighting], width: int) -> list[Sighting]:
    """A file is likely as wide as its element, or that times its density."""
    if not width:
        return sightings
    return [each if each.width else replace(each, hint=width * (each.hint or 1_000) // 1_000) for each in sightings]


def _is_larger(rendered: Occurrence, served: Occurrence) -> bool:
    """Whether a style or a script has made a picture of what the HTML declares as an icon."""
    return served.width is not None and served.width <= ICON_PIXELS < (rendered.width or 0)


def _unblurred(image: Element, stand_in: Sighting) -> list[Sighting]:
    """The file behind a blurred stand-in, if the data beside it names that file."""
    found, parent = _BLURRED(stand_in.url), image.getparent()
    if found and parent is not None and any(found[2] in str(value) for value in parent.values()):
        return [Sighting(found[1], Source.LAZY)]
    return []

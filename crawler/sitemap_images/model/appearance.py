"""How a page and its images appear, to a visitor and in search results. Only an audit reads these."""

from msgspec import Struct


class Tag(Struct, frozen=True, array_like=True, gc=False):
    """Stored by position, so new fields go at the end."""

    alt: str | None  # empty for decoration
    width: int | None
    height: int | None
    has_src: bool  # an http(s) one, or a twin in `noscript`
    late: bool  # starts beyond the 2 MB that Googlebot reads
    url: str = ""  # what it shows once loaded, unless the browser picks another size
    lazy: bool = False  # by its `loading` attribute
    responsive: bool = False  # it offers the browser several files
    styled: bool = False  # its style keeps its room, as width and height would
    place: str = ""  # a selector that a developer would know it by
    slot: int = 0  # its place in the template, for the sizes that a browser measured


class Box(Struct, frozen=True, array_like=True, gc=False):
    """The space that one image took on a page, in CSS pixels."""

    url: str  # of the file that was loaded, as crawled
    width: int
    height: int
    first_screen: int = 0  # the part of its area that shows before any scrolling
    lazy: bool = False  # by `loading`, or by a script
    scaled: bool = False  # a stylesheet set the size, and neither the file nor the element
    slot: int = 0  # its place in the template; 0 if the page as served lacks it


class Licence(Struct, frozen=True, omit_defaults=True):
    """Who made an image and on what terms, from structured data or from the file."""

    creator: str = ""
    credit: str = ""
    copyright: str = ""
    licence: str = ""
    licensor: str = ""


class Entity(Struct, frozen=True, array_like=True):
    """A thing that the page is about, by its structured data."""

    type: str  # Product, Recipe or Article, for their subtypes too
    images: list[str]


class Appearance(Struct, omit_defaults=True):
    title: str = ""
    previews: list[str] = []  # the images that it offers to stand for it, the most deliberate first
    logos: list[str] = []
    image_preview: str = ""  # the value of max-image-preview
    entities: list[Entity] = []
    licences: dict[str, Licence] = {}  # by the image's URL

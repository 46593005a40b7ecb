"""What one element, style rule or object of a page says about one picture."""

from lxml import etree
from msgspec import Struct

from sitemap_images.model.facts import Sighting
from sitemap_images.model.reasons import Part, Reason, Sign
from sitemap_images.model.tags import Tag


class Occurrence(Struct, gc=False, eq=False):
    own: list[Sighting]
    stand_ins: list[Sighting] = []  # thumbnails, and what shows until the picture is loaded
    links: list[Sighting] = []
    elements: list[etree._Element] = []  # that show it or hold its name
    is_named: bool = False  # by a script or the page's metadata, and by no element
    reason: Reason | None = None  # by its role
    width: int | None = None  # as declared
    height: int | None = None
    sign: Sign | None = None
    alt: str = ""
    link: str = ""  # another page of the site that it leads to
    is_attached: bool = False  # that page only shows it larger, so it is no teaser
    in_content: bool = False  # outside menus, sidebars and footers
    in_main: bool = False  # in what the page marks as its main content
    slot: int = 0
    is_outside: bool = False  # of what --within and --without leave
    is_of_this_page: bool = False  # the data around it gives this page's address
    keys: str = ""  # the words of the keys that a script has it under, innermost first
    tag: Tag | None = None

    @property
    def sightings(self) -> list[Sighting]:
        return self.links + self.own + self.stand_ins if self.links or self.stand_ins else self.own

    @property
    def is_shown(self) -> bool:
        """A bare link shows nothing."""
        return not self.is_named and bool(self.own or self.stand_ins)

    @property
    def is_declared(self) -> bool:
        """Whether the page's metadata names it as the page's own."""
        return self.is_named and not self.reason and self.sightings[0].source.part is Part.METADATA

    @property
    def standing(self) -> int:
        """A point for each way in which the page treats it as its own."""
        if self.is_named:
            return int(self.is_declared)
        if self.reason or not self.in_content or (self.link and not self.is_attached):
            return 0
        return 1 + self.in_main + bool(self.alt) + bool(self.links)

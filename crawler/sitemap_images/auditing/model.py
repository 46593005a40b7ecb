"""The records that an audit works with. What it hands out is in results.py."""

from msgspec import Struct

from sitemap_images.auditing.findings import Kind
from sitemap_images.model.appearance import Appearance, Licence
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.model.tags import Tag
from sitemap_images.pictures.pixels import Miniature

NO_LICENCE = Licence()
MAX_TEXT = 500  # characters kept of a licence field
LIGHT_BYTES = 30_000  # a file under this is not worth making lighter


class File(Struct, omit_defaults=True, gc=False):
    """What an image's URL answered."""

    status: int = 0
    fault: Kind | None = None  # why it is of no use
    detail: str = ""
    moved_to: str = ""
    robots_header: str = ""
    negotiated: bool = False  # the server picks the format by who asks
    size: int = 0
    digest: int = 0  # as `miniature`, that of the last good answer if this one failed
    format: str = ""
    width: int = 0
    height: int = 0
    gps: bool = False
    licence: Licence = NO_LICENCE
    miniature: Miniature | None = None
    is_featureless: bool = False  # a colour, a gradient or a faint texture
    thumbnail: bytes = b""


class Element(Struct, array_like=True, gc=False):
    """An `img`, with what a browser measured of it or of its place in the template."""

    url: str  # the file that it loads
    tag: Tag
    lacks_src: bool
    shown_width: int = 0
    shown_height: int = 0
    is_lazy_hero: bool = False


class Use(Struct, array_like=True, gc=False):
    """A picture on a page, with the URLs as crawled."""

    url: str  # the one that a sitemap would list
    source: Source
    sources: frozenset[Source]
    is_loaded: bool  # whether the page may load `url`, as it does the sizes of a srcset
    elements: list[Element] = []
    others: list[str] = []  # the sizes that are fetched too: those that the elements load, and the page's preview
    linked: str = ""  # a larger file that the page links to, if that could not be listed
    licence: Licence | None = None  # from structured data
    junk: Reason | None = None  # an icon or the like, which is of no interest to a search
    is_listed: bool = True  # by our own sitemap

    @property
    def loaded(self) -> list[str]:
        """The files that a browser downloads, taking each element's `src` for its `srcset`."""
        if self.elements:
            return [element.url for element in self.elements]
        return [self.url] if self.is_loaded else []


class Fault(Struct, frozen=True, array_like=True, gc=False):
    """A finding as seen on one page. Faults of one kind and URL are one finding."""

    kind: Kind
    url: str
    detail: str = ""
    place: str = ""  # of the element at fault


class Visit(Struct, array_like=True, gc=False):
    """All that is kept of a page until the whole site is known."""

    url: str
    reason: Reason | None  # why Google takes no picture from it
    appearance: Appearance
    uses: list[Use]
    faults: list[Fault]  # of its links, its canonical and its entry in a sitemap

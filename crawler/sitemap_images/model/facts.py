"""What a page says about its pictures, and what is chosen of them."""

from enum import IntEnum

from msgspec import Struct

from sitemap_images.model.appearance import Appearance
from sitemap_images.model.outline import Outline
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.model.tags import Tag


class Sighting(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A URL seen in a page, and where."""

    url: str  # absolute
    source: Source
    width: int = 0  # in pixels, where the page or the URL tells
    guess: str = ""  # the name as written, when the URL must answer as an image before it is listed


class Doubt(IntEnum):
    """How little the page proves that a picture is large enough to be one."""

    NONE = 0
    UNSIZED = 1  # nothing says how large it is
    SUSPECT = 2  # and it stands, or is named, like a part of the interface


class Picture(Struct, array_like=True, omit_defaults=True, gc=False):
    """The sightings that are sizes of one thing, best first."""

    sightings: list[Sighting]
    reason: Reason | None = None  # the page itself shows it to be no picture
    tag: Tag | None = None  # only in a state of format 1, which has no `tags`
    alt: str = ""
    link: str = ""  # the page that it leads to, if it is only a teaser here
    standing: int = 0  # how often the page declares it, or shows it in its content; twice in `main`
    doubt: Doubt = Doubt.NONE
    tags: list[Tag] = []  # of every `img` that shows it; audits only


class Proof(Struct, frozen=True, array_like=True, gc=False):
    """Two sizes of one picture differ in these words of their URLs."""

    smaller: str
    larger: str
    folder: str  # the top folder in which this holds; "" for any
    picture: int  # a short fingerprint


class Facts(Outline, omit_defaults=True, gc=False):
    """All that a page's bytes say. No option changes how these are used until `choose`."""

    pictures: list[Picture] = []
    proofs: list[Proof] = []
    modified: str = ""  # W3C datetime
    alternates: dict[str, str] = {}  # hreflang -> URL
    appearance: Appearance | None = None  # audits only


class Probe(Struct, frozen=True, omit_defaults=True):
    """What a URL answered when asked whether it is an image."""

    reason: Reason | None = None
    width: int = 0
    height: int = 0
    status: int = 0
    noindex: bool = False  # by its X-Robots-Tag


class Look(Struct, frozen=True):
    """What two files show, side by side."""

    is_same: bool  # in every detail
    is_similar: bool  # as a copy that was cropped or sharpened is
    sizes: tuple[tuple[int, int], tuple[int, int]]


class LeftOut(Struct, array_like=True, gc=False):
    """A picture that a page does not list, by its best URL as published."""

    url: str
    source: Source
    reason: Reason


class Choice(Struct, gc=False):
    """A picture's listed URLs, or the reason for none."""

    picture: Picture
    listed: list[Sighting]
    reason: Reason | None = None

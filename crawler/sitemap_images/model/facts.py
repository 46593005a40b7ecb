"""What a page says about its pictures, and what is chosen of them."""

import time

from msgspec import Struct

from sitemap_images.model.appearance import Appearance, Box, Tag
from sitemap_images.model.limits import ICON_PIXELS, RATIO_PIXELS
from sitemap_images.model.reasons import Reason, Sign, Source


class Outline(Struct, omit_defaults=True, gc=False):
    """The facts of a page that steer the crawl."""

    links: list[str] = []  # to pages of the site
    commands: list[str] = []  # links that would change something, such as a cart
    actions: list[str] = []  # links that seem to, by their words
    files: list[str] = []  # links on the site that are named like images, and may be pages all the same
    feeds: list[str] = []  # RSS and Atom, on the site
    other_hosts: list[str] = []  # subdomains of the site that it links to
    stylesheets: list[str] = []
    styled_by: list[str] = []  # the stylesheets whose rules the reader had
    scripts: list[str] = []
    image_host: str = ""  # of most of its images, if it loads scripts or stylesheets from elsewhere
    canonical: str = ""
    refresh: str = ""  # the target of a refresh after 0 seconds
    noindex: bool = False
    noimageindex: bool = False
    nofollow: bool = False
    unavailable_after: float = 0
    challenge: bool = False  # a bot check stands in for the page
    not_found: bool = False  # its title or main heading says so
    shell: bool = False  # a script, but no text, link or image element
    hides_pictures: bool = False  # a button seems to bring more, or --click names something in it
    rendered: bool = False
    unanswered: list[str] = []  # what the rendered page asked for, and got no real answer to
    boxes: list[Box] = []  # how the browser showed its images; audits only
    gained: bool = False  # rendering found pictures or links that the HTML lacks
    digest: int = 0  # of its text, pictures and scripts; of its bytes if it shows nothing
    wording: int = 0  # of its text, without numbers, tokens and its own address
    name: int = 0  # of its title and its main heading
    picture_marks: list[int] = []  # a short fingerprint of each picture, whatever its size
    shape: int = 0  # of what stays the same when one page is served at ever deeper paths
    template: int = 0

    @property
    def is_noindex(self) -> bool:
        return is_noindex(self.noindex, self.unavailable_after)


def is_noindex(outright: bool, unavailable_after: float) -> bool:
    return outright or 0 < unavailable_after < time.time()


class Sighting(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A URL seen in a page, and where."""

    url: str  # absolute
    source: Source
    width: int = 0  # of the file, in pixels, where a srcset or the data beside it states that
    guess: str = ""  # the name as written, when the URL must answer as an image before it is listed
    hint: int = 0  # the width that its element, its density or the name of its attribute or key suggests
    is_stand_in: bool = False  # a thumbnail, or what shows until the picture is loaded


class Picture(Struct, array_like=True, omit_defaults=True, gc=False):
    """The sightings that are sizes of one thing, best first."""

    sightings: list[Sighting]
    reason: Reason | None = None  # by its role in the markup or in a script's data, or by a selector
    is_shown: bool = False  # by an element or a style, and not only named or linked to
    width: int | None = None  # as declared, where the page shows its best file and nothing larger
    height: int | None = None
    sign: Sign | None = None
    alt: str = ""
    link: str = ""  # the page that it leads to, if it is only a teaser here
    standing: int = 0  # how much the page treats it as its own: see `Occurrence.standing`
    slots: tuple[int, ...] = ()  # its places in the template; none if the page also offers it otherwise
    tags: list[Tag] = []  # of every `img` that shows it; audits only

    @property
    def may_count(self) -> bool:
        """Whether the page alone leaves it a chance to be a picture."""
        if self.reason:
            return False
        sides = [side for side in (self.width, self.height) if side is not None]
        return not sides or not (RATIO_PIXELS if self.alt else 1) < min(sides) <= ICON_PIXELS


class Proof(Struct, frozen=True, array_like=True, gc=False):
    """Two sizes of one picture differ in these words of their URLs."""

    smaller: str
    larger: str
    folder: str  # the top folder in which this holds; "" for any
    picture: int  # a short fingerprint


class Facts(Outline, omit_defaults=True, gc=False):
    """All that a page's bytes say. No option changes how these are used until `choose`."""

    pictures: list[Picture] = []
    pairs: list[tuple[int, int]] = []  # the numbers of pictures whose URLs are alike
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
    is_jpeg: bool = False
    is_vector: bool = False
    is_page: bool = False


class Look(Struct, frozen=True):
    """What two files show, side by side."""

    is_same: bool  # in every detail
    is_similar: bool  # as a copy that was cropped or sharpened is
    sizes: tuple[tuple[int, int], tuple[int, int]]
    downloads: tuple[bool, bool] = False, False  # sent to be saved, and not to be shown


class LeftOut(Struct, array_like=True, omit_defaults=True, gc=False):
    """A picture that a page does not list, by its best URL as published."""

    url: str
    source: Source
    reason: Reason
    evidence: str = ""
    listed_as: str = ""  # the other size


class Choice(Struct, gc=False):
    """A picture's listed URLs, or the reason for none."""

    picture: Picture
    listed: list[Sighting]
    reason: Reason | None = None
    evidence: str = ""  # for the reason
    folded: tuple[tuple[Sighting, str], ...] = ()  # the pictures that turned out to be sizes of it, with the evidence
    is_borrowed: bool = False  # from a duplicate of the page, or from an external script
    is_kept: bool = False  # by --keep

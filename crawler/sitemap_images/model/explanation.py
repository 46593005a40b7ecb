"""What `explain` says of a page or an image."""

from msgspec import Struct

from sitemap_images.model.reasons import Reason, Source


class Seen(Struct):
    url: str
    source: Source | None
    evidence: str = ""  # that it is a size of the picture's first URL


class Explained(Struct):
    listed: list[str]
    reason: Reason | None
    sightings: list[Seen]  # best first
    evidence: str = ""  # for the reason


class Explanation(Struct):
    page: str
    listable: bool
    reason: Reason | None
    listed_as: str | None  # the page, or its canonical
    rendered: bool
    pictures: list[Explained]
    warnings: list[str]
    sitemap: str | None = None  # the file that this agrees with; None for a look at the page as it is now
    published: str | None = None  # when that was written


class Use(Struct):
    """A picture on one page."""

    page: str
    image: str  # the size that was chosen
    source: Source | None
    reason: Reason | None  # None where it is listed
    evidence: str = ""


class ImageExplanation(Struct):
    image: str
    listed: bool  # in this size or another
    reason: Reason | None  # the most common one, if no page lists it
    pages_listing: int
    pages_leaving_out: int
    uses: list[Use]  # up to 1,000 of either kind
    sitemap: str
    published: str

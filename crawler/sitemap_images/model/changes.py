"""What a publish added and removed."""

from msgspec import Struct

from sitemap_images.model.reasons import Reason


class PageChange(Struct):
    url: str
    reason: Reason | None = None  # of a removal


class PictureChange(Struct):
    url: str
    pages: list[str]  # that list it now, or that did
    reason: Reason | None = None  # of a removal
    reason_of: str | None = None  # "page" or "image"


class Changes(Struct):
    """A picture counts once, and only when it enters or leaves the sitemap as a whole."""

    pages_added: list[PageChange] = []
    pages_removed: list[PageChange] = []
    pages_changed: list[PageChange] = []  # listed before and now, with other pictures
    pictures_added: list[PictureChange] = []
    pictures_removed: list[PictureChange] = []

"""Where a URL was seen, and why a page or an image is left out."""

from enum import Enum, StrEnum, auto
from typing import Self


class Part(Enum):
    """What part of a page a source is."""

    ELEMENT = auto()
    CSS = auto()
    METADATA = auto()
    SCRIPT = auto()
    OPTION = auto()

    @property
    def sources(self) -> frozenset["Source"]:
        return frozenset(source for source in Source if source.part is self)


class Source(StrEnum):
    """Where in a page a URL was seen."""

    __hash__ = str.__hash__  # Enum's own is written in Python, and these are counted by the million

    part: Part

    def __new__(cls, value: str, part: Part = Part.ELEMENT) -> Self:
        member = str.__new__(cls, value)
        member._value_, member.part = value, part
        return member

    # Of two URLs of one size, that of the earlier source is listed.
    LINK = "link", Part.ELEMENT
    LAZY = "lazy", Part.ELEMENT
    SRC = "src", Part.ELEMENT
    SRCSET = "srcset", Part.ELEMENT
    NOSCRIPT = "noscript", Part.ELEMENT
    POSTER = "poster", Part.ELEMENT
    RENDERED = "rendered", Part.ELEMENT
    STYLE = "style", Part.CSS
    STYLESHEET = "stylesheet", Part.CSS
    OPEN_GRAPH = "open-graph", Part.METADATA
    JSON_LD = "json-ld", Part.METADATA
    JSON = "json", Part.SCRIPT
    SCRIPT = "script", Part.SCRIPT
    EXTERNAL_SCRIPT = "external-script", Part.SCRIPT
    ORIGINAL = "original", Part.OPTION
    EXTRACTOR = "extractor", Part.OPTION


class Cause(Enum):
    """Whose doing a reason is."""

    SITE = auto()  # by a standard, or by what it answered
    HIDDEN = auto()  # the site's too: it tells Google to keep away
    OWNER = auto()  # by an option
    JUNK = auto()  # ours: the image is no picture of its page
    JUDGED = auto()  # ours, for any other ground
    ELSEWHERE = auto()  # ours, and nothing is lost: it is listed in another size or on another page


class Reason(StrEnum):
    """Why a page or an image is left out. The value is for programs and the state; `text` is for people."""

    __hash__ = str.__hash__

    cause: Cause
    text: str

    def __new__(cls, value: str, cause: Cause = Cause.SITE, text: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.cause, member.text = value, cause, text
        return member

    @property
    def is_ours(self) -> bool:
        """Whether it is a judgement, which --keep overrules."""
        return self.cause not in (Cause.SITE, Cause.HIDDEN, Cause.OWNER)

    @property
    def loses_by_judgement(self) -> bool:
        """Whether a judgement of ours leaves it out, with no other size or page listed in its place."""
        return self.cause in (Cause.JUNK, Cause.JUDGED)

    @property
    def hides(self) -> bool:
        """Whether the site keeps from Google what it shows to visitors."""
        return self.cause is Cause.HIDDEN

    # Either
    ROBOTS = "robots", Cause.SITE, "blocked by robots.txt"
    GOOGLEBOT = "googlebot", Cause.HIDDEN, "closed to Google by robots.txt"
    TOO_LONG = "too-long", Cause.SITE, "URL too long"
    EXCLUDED = "excluded", Cause.OWNER, "excluded by an option"
    GONE = "gone", Cause.SITE, "not found"
    NOINDEX = "noindex", Cause.HIDDEN, "noindex"
    # Pages
    LIMIT = "limit", Cause.OWNER, "past --max-pages or --max-depth"
    TRAP = "trap", Cause.JUDGED, "one of endless pages with nothing new"
    OFF_SITE = "off-site", Cause.SITE, "not on this site"
    REDIRECT = "redirect", Cause.SITE, "redirects"
    DENIED = "denied", Cause.SITE, "access denied"
    FAILED = "failed", Cause.SITE, "failed to load"
    TOO_BIG = "too-big", Cause.SITE, "too large"
    NOT_HTML = "not-html", Cause.SITE, "not a web page"
    LOGIN = "login", Cause.SITE, "behind the login"
    NOIMAGEINDEX = "noimageindex", Cause.HIDDEN, "noimageindex"
    DUPLICATE = "duplicate", Cause.ELSEWHERE, "duplicate of another page"
    NO_PICTURES = "no-pictures", Cause.ELSEWHERE, "no pictures"
    ACTION = "action", Cause.JUDGED, "link that changes something, such as add to cart"
    FILTER = "filter", Cause.JUDGED, "filter or sort order of another page"
    SOFT_404 = "soft-404", Cause.JUDGED, "says that it was not found"
    UNLISTED = "unlisted", Cause.OWNER, "matched by --unlist"
    UNLINKED = "unlinked", Cause.SITE, "no longer linked from the site"
    # Images
    PLACEHOLDER = "placeholder", Cause.JUNK, "placeholder"
    ICON = "icon", Cause.JUNK, "icon or pixel"
    BEACON = "beacon", Cause.JUNK, "analytics beacon"
    AVATAR = "avatar", Cause.JUNK, "avatar"
    BADGE = "badge", Cause.JUNK, "badge or rating"
    BUTTON = "button", Cause.JUNK, "button"
    DECORATION = "decoration", Cause.JUNK, "sprite or ornament"
    OTHER_PAGE = "other-page", Cause.JUNK, "named in a script, for another page"
    APP_ASSET = "app-asset", Cause.JUNK, "named in a script, as a part of the application"
    EXPIRES = "expires", Cause.JUDGED, "URL expires"
    FORMAT = "format", Cause.SITE, "format that Google does not take"
    NOT_IMAGE = "not-image", Cause.SITE, "does not answer as an image"
    UNCONFIRMED = "unconfirmed", Cause.SITE, "guess that could not be confirmed"
    TOO_MANY = "too-many", Cause.SITE, "past the 1,000th on its page"
    PRIVATE = "private", Cause.SITE, "on a private address"
    REMOVED = "removed", Cause.SITE, "no longer on the page"
    OTHER_HOST = "other-host", Cause.OWNER, "host not in --image-host"
    SELECTOR = "selector", Cause.OWNER, "outside --within, or inside --without"
    TEASER = "teaser", Cause.OWNER, "teaser, listed on the page that it links to"
    SITE_WIDE = "site-wide", Cause.ELSEWHERE, "site-wide, listed on another page"
    RANDOM = "random", Cause.ELSEWHERE, "shown at random, listed on another page"
    OTHER_SIZE = "other-size", Cause.ELSEWHERE, "another size of it is listed"


class Sign(StrEnum):
    """What hints that an image is a part of the interface. It has the image measured, and leaves nothing out."""

    reason: Reason  # if the image turns out to be small
    text: str

    def __new__(cls, value: str, reason: Reason = Reason.ICON, text: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.reason, member.text = value, reason, text
        return member

    NAME = "name", Reason.ICON, "named like a part of the interface"
    PLACE = "place", Reason.ICON, "in a menu or a footer, or hidden"
    LINK = "link", Reason.BADGE, "a link to another site"
    BUTTON = "button", Reason.BUTTON, "in a button"
    PORTRAIT = "portrait", Reason.AVATAR, "marked as an avatar, or in a comment"
    BACKDROP = "backdrop", Reason.DECORATION, "a tile, or the background of a control"
    REPEATED = "repeated", Reason.DECORATION, "shown many times on its page"
    STAND_IN = "stand-in", Reason.PLACEHOLDER, "shown until the picture has loaded"
    LOGO = "logo", Reason.ICON, "a link to the home page"

"""Every kind of finding: how bad it is, what it is called, and how to fix it."""

import difflib
from collections.abc import Iterable
from enum import StrEnum
from typing import Self

from sitemap_images.model.errors import UsageError


class Severity(StrEnum):
    """Worst first."""

    ERROR = "error"
    WARNING = "warning"
    NOTICE = "notice"


class Group(StrEnum):
    INDEXING = "Cannot be indexed"
    FINDING = "Hard to find"
    RESULTS = "In search results"
    QUALITY = "Quality"
    LICENCE = "Licence"
    PAGES = "Pages"


class Kind(StrEnum):
    __hash__ = str.__hash__

    severity: Severity
    group: Group
    label: str
    fix: str

    def __new__(cls, value: str, severity: str = "", group: str = "", label: str = "", fix: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.label, member.fix = value, label, fix
        member.severity, member.group = Severity(severity), Group(group)
        return member

    # fmt: off
    BROKEN = ("broken", "error", Group.INDEXING, "Broken image",
              "Restore the file, or correct its address on the pages that use it.")
    DAMAGED = ("damaged", "error", Group.INDEXING, "Truncated or damaged file",
               "Export the image again and replace the file on the server.")
    TOO_LARGE = ("too-large", "error", Group.INDEXING, "Too large to open",
                 "Replace the file with a copy sized for the web.")
    ROBOTS_TXT = ("robots-txt", "error", Group.INDEXING, "Blocked by robots.txt",
                  "Allow Googlebot-Image to fetch these paths in the robots.txt of the image's host.")
    X_ROBOTS_TAG = ("x-robots-tag", "error", Group.INDEXING, "Blocked by X-Robots-Tag",
                    "Remove noindex from the X-Robots-Tag header that the server sends with these files.")
    UNSUPPORTED_FORMAT = ("unsupported-format", "error", Group.INDEXING, "Unsupported format",
                          "Convert the image to JPEG, PNG, WebP or AVIF.")
    EXPIRING_URL = ("expiring-url", "error", Group.INDEXING, "Expiring URL",
                    "Serve public images from permanent addresses, without a signature or an expiry time.")
    PAGE_NOINDEX = ("page-noindex", "warning", Group.INDEXING, "Only on noindex pages",
                    "If they should be found, remove noindex from the page or show them on a page that is indexed.")
    PAGE_NOIMAGEINDEX = ("page-noimageindex", "warning", Group.INDEXING, "Only on noimageindex pages",
                         "If they should be found, remove noimageindex from the page's robots tag or header.")
    PAGE_BLOCKED = ("page-blocked", "warning", Group.INDEXING, "Only on pages closed to Google",
                    "If they should be found, allow Googlebot to fetch these pages in robots.txt.")
    BROKEN_FULL_SIZE = ("broken-full-size", "warning", Group.INDEXING, "Broken link to the full size",
                        "Restore the larger file, or remove the link around the image.")
    REDIRECTED = ("redirected", "warning", Group.INDEXING, "Redirected image",
                  "Put the final address in the page, so that each image has one stable URL.")
    INSECURE = ("insecure", "warning", Group.INDEXING, "HTTP image on an HTTPS page",
                "Load the image over https: browsers upgrade or block it otherwise.")
    BLOCKED_UNMEASURED = ("blocked-unmeasured", "notice", Group.INDEXING, "Blocked, and perhaps only an icon",
                          "If it is a picture, allow Googlebot-Image to fetch it in robots.txt.")
    OTHER_HOST = ("other-host", "notice", Group.INDEXING, "Images on another host",
                  "Nothing is required. If the host is yours, Google encourages verifying it in Search Console.")
    UNCHECKED = ("unchecked", "notice", Group.INDEXING, "Could not be checked",
                 "Let the agent sitemap-images fetch them, or audit again more slowly.")

    CSS_ONLY = ("css-only", "warning", Group.FINDING, "Only in CSS",
                "Google does not index CSS images: show those that are content with an img element.")
    SCRIPT_ONLY = ("script-only", "warning", Group.FINDING, "Only in a script",
                   "Put an img element in the HTML as served; until then, keep the image in a sitemap.")
    NO_SRC = ("no-src", "warning", Group.FINDING, "No src attribute",
              'Give the img element its real src with loading="lazy", or add a noscript copy.')
    LATE = ("late", "warning", Group.FINDING, "Beyond the page's first 2 MB",
            "Move inline scripts, styles and data out of the HTML, or split the page.")
    DEAD_IN_SITEMAP = ("dead-in-sitemap", "error", Group.FINDING, "Dead entry in a sitemap",
                       "Remove the entry from the sitemap, or restore its page.")
    NOT_IN_SITEMAP = ("not-in-sitemap", "warning", Group.FINDING, "Missing from the sitemaps",
                      "Publish an image sitemap that lists them, and name it in robots.txt.")
    STALE_IN_SITEMAP = ("stale-in-sitemap", "warning", Group.FINDING, "In a sitemap, but gone from its page",
                        "Generate the sitemap again, and do so whenever the site changes.")
    NO_SITEMAP = ("no-sitemap", "notice", Group.FINDING, "No sitemap is published",
                  "Publish an image sitemap, and name it in robots.txt.")
    SITEMAP_WITHOUT_IMAGES = ("sitemap-without-images", "notice", Group.FINDING, "The sitemaps list no images",
                              "Add the images to the sitemap, or publish an image sitemap beside it.")
    DUPLICATE_FILE = ("duplicate-file", "notice", Group.FINDING, "One file under several URLs",
                      "Use one address for the image on every page, so that Google fetches and ranks it once.")
    NEAR_DUPLICATE = ("near-duplicate", "notice", Group.FINDING, "One photo in several files",
                      "Keep the best copy, and make the other sizes from it.")

    PREVIEW_RESTRICTED = ("preview-restricted", "warning", Group.RESULTS, "Large previews are forbidden",
                          "Set max-image-preview:large in the page's robots tag or header.")
    ENTITY_NO_IMAGE = ("entity-no-image", "warning", Group.RESULTS, "Product, recipe or article without an image",
                       "Name its picture as image in the page's structured data.")
    PRODUCT_IMAGE_SMALL = ("product-image-small", "warning", Group.RESULTS, "Small product picture",
                           "Offer a picture of the product that is at least 800 pixels on its longer side.")
    PREVIEW_NOT_ENABLED = ("preview-not-enabled", "notice", Group.RESULTS, "Large previews are not enabled",
                           "Add max-image-preview:large to the robots tag of every page.")
    PREVIEW_LOGO = ("preview-logo", "notice", Group.RESULTS, "The logo as preview",
                    "Name a picture of the page's own subject in og:image.")
    PREVIEW_SMALL = ("preview-small", "notice", Group.RESULTS, "Small preview image",
                     "In og:image, name a file at least 1,200 pixels wide and 300,000 pixels in all.")
    PREVIEW_MISSING = ("preview-missing", "notice", Group.RESULTS, "No preview image",
                       "Name the page's main picture in og:image, or as primaryImageOfPage.")

    ALT_MISSING = ("alt-missing", "warning", Group.QUALITY, "No alt text",
                   'Describe the image in an alt attribute, or write alt="" if it is decoration.')
    ALT_FILE_NAME = ("alt-file-name", "warning", Group.QUALITY, "File name as alt text",
                     "Replace it with a few words on what the image shows.")
    ALT_POOR = ("alt-poor", "warning", Group.QUALITY, "Poor alt text",
                "Say in one sentence what this very picture shows.")
    HEAVY = ("heavy", "warning", Group.QUALITY, "Heavy image",
             "Compress the file, or serve it as WebP or AVIF.")
    OVERSIZED = ("oversized", "warning", Group.QUALITY, "Far larger than shown",
                 "Serve a file near the size at which it is shown, and offer larger ones with srcset.")
    LAZY_HERO = ("lazy-hero", "warning", Group.QUALITY, "The main picture loads late",
                 'Load the first screen\'s largest picture at once: give it a plain src and no loading="lazy".')
    GPS = ("gps", "warning", Group.QUALITY, "GPS position in the file",
           "Strip the location, unless you mean to publish where the photo was taken.")
    NO_DIMENSIONS = ("no-dimensions", "notice", Group.QUALITY, "No width and height",
                     "Add both attributes, so that the page does not shift as the image loads.")
    WRONG_EXTENSION = ("wrong-extension", "notice", Group.QUALITY, "Wrong extension",
                       "Rename the file, or save it in the format that its name says.")
    CAMERA_NAME = ("camera-name", "notice", Group.QUALITY, "Camera's default name",
                   "Name files for what they show, such as barn-owl-in-flight.jpg.")

    LICENCE_CONFLICT = ("licence-conflict", "warning", Group.LICENCE, "Conflicting licence details",
                        "Make the page's structured data and the file's own metadata say the same.")
    LICENCE_INCOMPLETE = ("licence-incomplete", "notice", Group.LICENCE, "Credited, but no licence URL",
                          "For the Licensable badge, give the licence's URL as license in the structured data, "
                          "or as Web Statement of Rights in the file.")

    BROKEN_LINK = ("broken-link", "error", Group.PAGES, "Broken internal link",
                   "Correct or remove the link, or redirect its address to the right page.")
    DEAD_IN_LIST = ("dead-in-list", "error", Group.PAGES, "Dead page in the audited list",
                    "Restore the page, or redirect its address to the page that replaces it.")
    CANONICAL_SITE_WIDE = ("canonical-site-wide", "error", Group.PAGES, "One canonical on most pages",
                           "Let each page name itself as canonical, or Google may drop it with its images.")
    CANONICAL = ("canonical", "warning", Group.PAGES, "Faulty canonical",
                 "Name a page of this site that answers directly, can be indexed and is its own canonical.")
    REDIRECT_CHAIN = ("redirect-chain", "warning", Group.PAGES, "Redirect chain",
                      "Link to the final address, and redirect the old ones straight to it.")
    TRAP = ("trap", "warning", Group.PAGES, "Endless chain of pages",
            "Stop linking where the content ends, or disallow the pattern in robots.txt.")
    # fmt: on


WORST_FIRST = [kind for severity in Severity for kind in Kind if kind.severity is severity]
RANK = {kind: rank for rank, kind in enumerate(WORST_FIRST)}
# Nothing else about such a file is worth saying until it is replaced.
UNUSABLE = frozenset({Kind.BROKEN, Kind.DAMAGED, Kind.TOO_LARGE})
OF_THE_SITE = frozenset({Kind.NO_SITEMAP, Kind.SITEMAP_WITHOUT_IMAGES, Kind.PREVIEW_NOT_ENABLED})
WEIGHT = frozenset({Kind.HEAVY, Kind.OVERSIZED})
# These harm visitors, and so concern every file that a page loads, be it an icon or a background.
OF_ANY_FILE = UNUSABLE | WEIGHT | {Kind.ALT_MISSING, Kind.GPS}


def worst_first(kinds: Iterable[Kind]) -> list[Kind]:
    return sorted(kinds, key=RANK.__getitem__)


def failing(fail_on: Iterable[str]) -> set[Kind]:
    """The kinds that --fail-on names. A severity stands for itself and all that is worse."""
    levels = list(Severity)
    severities = {each: {kind for kind in Kind if levels.index(kind.severity) <= levels.index(each)} for each in levels}
    return _named("--fail-on", fail_on, severities)


def ignored_kinds(ignore: Iterable[str]) -> set[Kind]:
    """The kinds that --ignore names. A severity stands for its own kinds."""
    return _named("--ignore", ignore, {each: {kind for kind in Kind if kind.severity is each} for each in Severity})


def _named(option: str, values: Iterable[str], severities: dict[Severity, set[Kind]]) -> set[Kind]:
    meanings = {str(kind): {kind} for kind in Kind} | {str(name): kinds for name, kinds in severities.items()}
    kinds: set[Kind] = set()
    for word in ",".join(values).lower().replace("_", "-").replace(",", " ").split():
        if word not in meanings:
            nearest = difflib.get_close_matches(word, meanings, n=1, cutoff=0.4)
            hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
            raise UsageError(
                f"{option}: {word!r} is no severity or kind.{hint}\n"
                f"Severities: {', '.join(Severity)}. Kinds: {', '.join(Kind)}."
            )
        kinds |= meanings[word]
    return kinds

"""The constants of the protocol, and those that several parts share."""

# https://www.sitemaps.org/protocol.html
MAX_PAGES_PER_FILE = 50_000
MAX_BYTES_PER_FILE = 52_428_800
MAX_URL_LENGTH = 2_047
SITEMAP_NS = "http://www.sitemaps.org/schemas/sitemap/0.9"
# https://developers.google.com/search/docs/crawling-indexing/sitemaps/image-sitemaps
MAX_IMAGES_PER_PAGE = 1_000
IMAGE_NS = "http://www.google.com/schemas/sitemap-image/1.1"
XHTML_NS = "http://www.w3.org/1999/xhtml"

ICON_PIXELS = 48
RATIO_PIXELS = 10  # a side that is declared no longer may be a ratio's, or left to the styles
SMALL_PIXELS = 128  # what has a sign of being a part of the interface must be larger on one side

# Raise it when the same site would give another sitemap. Such a change dates nothing, and trips no guard.
RULES = 3
DAY = 86_400

DEFAULT_NAME = "sitemap-images.xml"

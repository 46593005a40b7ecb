"""For a copy that is hidden from search engines. Add `-a public_url=URL`, and the login as SITEMAP_IMAGES_AUTH."""

from sitemap_images.crawling.settings import *  # noqa: F403

SITEMAP_IMAGES_IGNORE_NOINDEX = True
SITEMAP_IMAGES_CHECK_IMAGES = True

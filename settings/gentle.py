"""For a small or shared server: SCRAPY_PROJECT=gentle scrapy crawl images -a site=URL"""

from sitemap_images.crawling.settings import *  # noqa: F403

SITEMAP_IMAGES_CONCURRENCY = 2
SITEMAP_IMAGES_RATE = 2
SITEMAP_IMAGES_TIMEOUT = 60

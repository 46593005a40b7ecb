"""Scrapy's settings for our spiders, whoever starts them.

Scrapy's own robots.txt, redirect, retry and TLS handling differ from the standards, so ours replace them.
A setting named SITEMAP_IMAGES_<OPTION> gives that option a default.
"""

import sys

BOT_NAME = "sitemap-images"
SPIDER_MODULES = ["sitemap_images.crawling.spiders"]

TWISTED_REACTOR_ENABLED = False
ASYNCIO_EVENT_LOOP = None if sys.platform == "win32" else "uvloop.Loop"

# Nothing but http(s) is fetched, and no port is opened.
DOWNLOAD_HANDLERS = dict.fromkeys(("data", "file", "ftp", "ftps", "s3")) | dict.fromkeys(
    ("http", "https"), "sitemap_images.crawling.components.Handler"
)
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
EXTENSIONS_BASE = {"scrapy.extensions.corestats.CoreStats": 0}

DOWNLOADER_MIDDLEWARES_BASE: dict[str, int] = {}
DOWNLOADER_MIDDLEWARES = {"sitemap_images.crawling.components.RobotsMiddleware": 100}
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
ITEM_PIPELINES = {
    "sitemap_images.crawling.pipelines.StatePipeline": 100,
    "sitemap_images.crawling.pipelines.SitemapPipeline": 200,
}

# Each host's Pace and the crawl's window set the real limits.
CONCURRENT_REQUESTS = CONCURRENT_REQUESTS_PER_DOMAIN = 10_000
RESPONSE_MAX_ACTIVE_SIZE = 0
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"

LOG_FORMATTER = "sitemap_images.crawling.components.QuietFormatter"
LOG_LEVEL = "INFO"
LOG_VERSIONS: list[str] = []

"""plain_scrapy.py URL OUT: Scrapy as its tutorial has it. With no arguments, it only starts and stops."""

import sys
from html import escape
from pathlib import Path
from urllib.parse import urlsplit

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

NAMESPACES = (
    'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="http://www.google.com/schemas/sitemap-image/1.1"'
)
entries = {}


class Plain(CrawlSpider):
    name = "plain"
    rules = (Rule(LinkExtractor(), callback="parse_start_url", follow=True),)

    def parse_start_url(self, response):
        sources = response.css("img::attr(src)").getall() if hasattr(response, "encoding") else []
        urls = dict.fromkeys(response.urljoin(each) for each in sources if not each.startswith("data:"))
        images = "".join(f"<image:image><image:loc>{escape(url)}</image:loc></image:image>" for url in urls)
        entries[response.url] = f"<url><loc>{escape(response.url)}</loc>{images}</url>\n"


if __name__ == "__main__":
    starts = sys.argv[1:2]
    settings = {"LOG_LEVEL": "ERROR", "ROBOTSTXT_OBEY": True, "TELNETCONSOLE_ENABLED": False}
    settings |= {"REMOTE_CONTROL_ENABLED": False, "CONCURRENT_REQUESTS": 32, "CONCURRENT_REQUESTS_PER_DOMAIN": 32}
    process = AsyncCrawlerProcess(settings)
    process.crawl(Plain, start_urls=starts, allowed_domains=[urlsplit(each).hostname for each in starts])
    process.start()
    if starts:
        Path(sys.argv[2]).write_text(f"<urlset {NAMESPACES}>\n{''.join(entries.values())}</urlset>\n")

"""Our spiders in someone else's project, made by `scrapy startproject` and the recipe in docs/python.md."""

import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from servers import Answer

RECIPE = re.search(
    r"```python\n(# settings.py.*?)```", (Path(__file__).parents[2] / "docs/python.md").read_text(), re.S
)[1]
COMPONENTS = """
from scrapy import Spider, signals
from scrapy.exceptions import DropItem

class Header:
    def process_request(self, request):
        request.headers["X-Theirs"] = "yes"

class Proxy:
    def process_request(self, request):
        request.meta["proxy"] = PROXY

class NoProxy:
    def process_request(self, request):
        request.meta["proxy"] = None

class Filter:
    async def process_start(self, start):
        async for each in start:
            if not getattr(each, "url", "").endswith("/a"):
                yield each

    def process_spider_input(self, response):
        print("parsed", response.url, response.css("img::attr(src)").get())

class Editor:
    def process_item(self, item):
        if item.url.endswith("/a"):
            raise DropItem("not this one")
        item.images.append(item.url + "/added image.jpg")
        return item

class Crasher:
    def process_item(self, item):
        raise ZeroDivisionError

class Listener:
    @classmethod
    def from_crawler(cls, crawler):
        crawler.signals.connect(cls.scraped, signals.item_scraped)
        return cls()

    @staticmethod
    def scraped(item):
        print("scraped", item.url)

class Theirs(Spider):
    name = "theirs"
    def __init__(self, url):
        self.start_urls = [url]
    def parse(self, response):
        yield {"url": response.url}
"""


def scrapy(folder, *arguments):
    line = [sys.executable, "-m", "scrapy", *map(str, arguments)]
    return subprocess.run(line, cwd=folder, capture_output=True, text=True, timeout=120)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    assert scrapy(folder, "startproject", "shop", ".").returncode == 0
    return folder


@pytest.fixture
def project(template, tmp_path, site, cdn):
    """Runs a Scrapy command, with more settings."""
    folder = shutil.copytree(template, tmp_path / "project")
    (folder / "shop/spiders/own.py").write_text(f"PROXY = {cdn.origin.replace('//', '//me:p%40ss@')!r}{COMPONENTS}")
    settings = (folder / "shop/settings.py").read_text() + RECIPE + "DOWNLOAD_DELAY = 0\n"
    site.page("/robots.txt", "User-agent: *\nDisallow: /closed")
    site.page(
        "/",
        '<img src="/home.jpg"><a href="/a">a</a><a href="/b">b</a><a href="/closed">c</a>'
        '<script src="/closed.js"></script><link rel="stylesheet" href="/closed.css">',
    )
    site.fallback = lambda request: Answer(f'<img src="{request.path}.jpg">')

    def run(*arguments, code=0, **more):
        (folder / "shop/settings.py").write_text(settings + "".join(f"{name} = {more[name]!r}\n" for name in more))
        shutil.rmtree(folder / "shop/__pycache__", ignore_errors=True)
        done = scrapy(folder, *arguments)
        assert done.returncode == code, done.stderr
        assert code or "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def crawl(project, site, out):
    return lambda *more, **settings: project(
        "crawl", "images", f"-asite={site.url()}", f"-aout={out}", *more, **settings
    )


@pytest.fixture
def listed(site, out, read_sitemap):
    return lambda: sorted(page.removeprefix(site.origin) for page in read_sitemap(out / "sitemap-images.xml"))


def own(name, priority):
    return {f"shop.spiders.own.{name}": priority}


@pytest.mark.parametrize("reactor", [True, False], ids=["reactor", "no-reactor"])
def test_their_middlewares_add_to_ours(site, crawl, listed, reactor):
    crawl(DOWNLOADER_MIDDLEWARES=own("Header", 543), USER_AGENT="Theirs/1", TWISTED_REACTOR_ENABLED=reactor)
    assert listed() == ["/", "/a", "/b"]
    assert not [path for path in site.paths if "closed" in path]
    assert {(asked.headers["X-Theirs"], asked.headers["User-Agent"]) for asked in site.requests} == {
        ("yes", "Theirs/1")
    }


def test_a_proxy_set_by_a_middleware_gets_all_traffic(site, cdn, crawl, listed):
    cdn.page(site.url(), '<img src="/proxied.jpg">', headers={"Content-Type": "text/html"})
    done = crawl(DOWNLOADER_MIDDLEWARES=own("Proxy", 350))
    assert (listed(), site.requests) == (["/"], [])
    assert {asked.headers["Proxy-Authorization"] for asked in cdn.requests} == {"Basic bWU6cEBzcw=="}
    assert "p%40ss" not in done.stderr


@pytest.mark.parametrize("settings", [{"HTTPPROXY_ENABLED": False}, {"DOWNLOADER_MIDDLEWARES": own("NoProxy", 350)}])
def test_the_environments_proxy_can_be_turned_off(cdn, crawl, listed, monkeypatch, settings):
    monkeypatch.setenv("http_proxy", cdn.origin)
    crawl(**settings)
    assert (listed(), cdn.requests) == (["/", "/a", "/b"], [])


def test_cookies_have_no_suffix_list_downloaded(site, cdn, crawl, monkeypatch, tmp_path):
    monkeypatch.setenv("https_proxy", cdn.origin)  # which would refuse it
    monkeypatch.setenv("TLDEXTRACT_CACHE", str(tmp_path / "suffixes"))
    site.page("/a", '<img src="/a.jpg">', headers={"Set-Cookie": "seen=1"})
    assert "publicsuffix" not in crawl(COOKIES_ENABLED=True).stderr
    assert "seen=1" in [asked.headers["Cookie"] for asked in site.requests]


def test_spider_middlewares_see_responses_and_filter_requests(site, crawl, listed):
    assert f"parsed {site.url('/b')} /b.jpg" in crawl(SPIDER_MIDDLEWARES=own("Filter", 543)).stdout
    assert listed() == ["/", "/b"]


def test_the_http_cache_answers_a_second_crawl(site, crawl, listed, tmp_path):
    crawl(HTTPCACHE_ENABLED=True)
    site.requests.clear()
    assert "httpcache/hit" in crawl(f"-astate={tmp_path}/other.db", HTTPCACHE_ENABLED=True).stderr
    assert (listed(), site.requests) == (["/", "/a", "/b"], [])


def test_the_http_cache_keeps_no_credential_and_no_members_page(site, crawl, listed, tmp_path):
    site.routes["/a"] = lambda asked: Answer('<img src="/club.jpg">', 200 if asked.headers["X-Key"] else 401)
    done = crawl("-aheader=X-Key: hunter2", HTTPCACHE_ENABLED=True)
    assert listed() == ["/", "/b"]
    cached = [file.read_bytes() for file in (tmp_path / "project/.scrapy").rglob("*") if file.is_file()]
    assert cached
    assert b"hunter2" not in b"".join(cached) + done.stderr.encode()


def test_items_go_through_pipelines_signals_and_feeds(site, crawl, out, read_sitemap, tmp_path):
    feed = tmp_path / "pages.json"
    done = crawl("-O", feed, ITEM_PIPELINES=own("Editor", 300), EXTENSIONS=own("Listener", 0))
    written = read_sitemap(out / "sitemap-images.xml")
    assert list(written) == [site.url(), site.url("/b")]
    assert written[site.url("/b")] == [site.url("/b.jpg"), site.url("/b/added%20image.jpg")]
    assert [(row["url"], row["images"][0], row["lastmod"]) for row in json.loads(feed.read_text())] == [
        (page, images[0], None) for page, images in written.items()
    ]
    assert done.stdout.split() == ["scraped", site.url(), "scraped", site.url("/b")]
    assert "'item_dropped_count': 1" in done.stderr


def test_enrich_fills_a_feed_and_logs_no_warning(site, project):
    site.page("/sitemap.xml", f"<urlset><url><loc>{site.url('/a')}</loc></url></urlset>")
    done = project("crawl", "enrich", f"-asite={site.url('/sitemap.xml')}", "-O", "-:jsonl")
    assert json.loads(done.stdout)["images"] == [site.url("/a.jpg")]
    assert "WARNING" not in done.stderr


def test_scrapys_own_scheduler_and_images_pipeline_work(site, crawl, listed):
    site.routes["/a"] = lambda request: time.sleep(0.6) or Answer('<img src="/a.jpg">')
    pipeline = {"scrapy.pipelines.images.ImagesPipeline": 1}
    crawl(SCHEDULER="scrapy.core.scheduler.Scheduler", JOBDIR="job", ITEM_PIPELINES=pipeline, IMAGES_STORE="store")
    assert listed() == ["/", "/a", "/b"]


def test_a_pipeline_that_crashes_publishes_nothing(crawl, out):
    assert "ZeroDivisionError" in crawl(ITEM_PIPELINES=own("Crasher", 300), code=1).stderr
    assert not out.exists()


def test_a_crawl_that_scrapy_closes_early_resumes(site, crawl, listed, out):
    site.page("/", '<img src="/home.jpg">' + "".join(f'<a href="/p{n}">x</a>' for n in range(60)))
    assert "Not published" in crawl(CLOSESPIDER_PAGECOUNT=20).stderr
    assert not out.exists()
    first = {path for path in site.paths if path.startswith("/p")}
    site.requests.clear()
    crawl()
    assert len(listed()) == 61
    assert 10 < len(first) < 60
    assert len(first.intersection(site.paths)) < 5


def test_settings_give_the_options_their_defaults(site, crawl, listed):
    times = []
    site.page("/", '<img src="/home.jpg">' + "".join(f'<a href="/p{n}">x</a>' for n in range(6)))
    site.fallback = lambda request: times.append(time.monotonic()) or Answer(request.path)
    site.routes["/p5"] = lambda request: site.closing.wait(30) and None
    done = crawl(DOWNLOAD_DELAY=0.2, DOWNLOAD_TIMEOUT=0.5, CONCURRENT_REQUESTS_PER_DOMAIN=4)
    assert max(times) - min(times) >= 0.6
    assert "no whole answer within 0.5 s" in done.stderr


def test_an_option_wins_over_a_setting(crawl, listed):
    crawl("-arate=100", DOWNLOAD_DELAY=1000)
    assert listed() == ["/", "/a", "/b"]


def test_another_handler_works_with_a_warning(site, crawl, listed):
    site.redirect("/b", to="/c")
    done = crawl(DOWNLOAD_HANDLERS={"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"})
    assert "the address guard is lost" in done.stderr
    assert listed() == ["/", "/a", "/c"]


def test_their_spiders_are_left_alone(site, project):
    done = project("crawl", "theirs", f"-aurl={site.url('/a')}", "-O", "-:jsonl")
    assert json.loads(done.stdout) == {"url": site.url("/a")}
    assert "sitemap_images.crawling.download" not in done.stderr


@pytest.mark.parametrize("spider", [[], ["--spider", "images"]], ids=["default", "ours"])
def test_fetch_and_shell(site, project, spider):
    site.redirect("/old", to="/a")
    assert project("fetch", site.url("/old"), *spider).stdout.strip() == '<img src="/a.jpg">'
    assert project("shell", site.url("/b"), *spider, "-c", "response.css('img::attr(src)').get()").stdout == "/b.jpg\n"
    assert project("fetch", site.url("/closed"), *spider).stdout == ""


def test_parse_shows_a_pages_images_and_links(site, project, tmp_path):
    shown = project("parse", site.url(), "--spider", "images", f"-asite={site.url()}", "--nocolour").stdout
    assert f"'images': ['{site.url('/home.jpg')}']" in shown
    assert f"<GET {site.url('/a')}>" in shown
    assert not list(tmp_path.rglob("*.db")) + list(tmp_path.rglob("*.xml"))

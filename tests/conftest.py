import gzip
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from xml.etree import ElementTree

import pytest

from servers import Answer, Site


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test sees the developer's proxies, options or state."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SITEMAP_IMAGES_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "user-state"))


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def cdn():
    """A second origin."""
    with Site() as server:
        yield server


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def read_sitemap():
    """{page: [image, ...]} of a sitemap or an index, read without the product's parser."""

    def read(path):
        data = path.read_bytes()
        root = ElementTree.fromstring(gzip.decompress(data) if path.suffix == ".gz" else data)
        if root.tag.endswith("sitemapindex"):
            parts = [path.with_name(loc.text.rpartition("/")[2]) for loc in root.iterfind(".//{*}loc")]
            return {page: images for part in parts for page, images in read(part).items()}
        return {url.findtext("{*}loc"): [loc.text for loc in url.iterfind("{*}image/{*}loc")] for url in root}

    return read


@dataclass
class Crawled:
    summary: object
    listed: dict  # {page: [image, ...]}, the crawled site's URLs as paths


@pytest.fixture
def crawl(site, out, tmp_path, read_sitemap):
    """Crawl `site` through the library. Calls in one test share their state and output folder."""
    import sitemap_images

    def run(start="/", **options):
        options = {"out": out, "state": tmp_path / "state.db"} | options
        summary = sitemap_images.crawl(
            site.url(start) if isinstance(start, str) and start[0] == "/" else start, **options
        )
        listed = read_sitemap(options["out"] / "sitemap-images.xml")
        local = {
            page.removeprefix(site.origin): [image.removeprefix(site.origin) for image in images]
            for page, images in listed.items()
        }
        return Crawled(summary, local)

    return run


@pytest.fixture
def command(tmp_path):
    """Run the command line in a process of its own."""

    def run(*args, **options):
        line = [sys.executable, "-m", "sitemap_images", *map(str, args)]
        done = subprocess.run(line, capture_output=True, text=True, timeout=120, cwd=tmp_path, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def clock(monkeypatch):
    """Moves the calendar on by some days."""
    real, ahead = time.time, [0]
    monkeypatch.setattr(time, "time", lambda: real() + ahead[0])
    return lambda days: ahead.__setitem__(0, ahead[0] + days * 86_400)


@pytest.fixture
def shop(site):
    """Makes a home page that links to some pages, each with its own picture."""

    def make(pages):
        site.page("/", "".join(f'<a href="/p{n}">x</a>' for n in range(pages)))
        site.fallback = lambda request: Answer(f'<img src="{request.path}.jpg">')

    return make


@pytest.fixture(scope="module")
def browser():
    """For the pages that we write."""
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)

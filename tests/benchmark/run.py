"""python tests/benchmark/run.py [WORK...]: times whole processes side by side, and scores what they found.

Needs Linux with nginx, npm and apt-get. Every figure that matters is a ratio within one run.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil
import sites

HERE = Path(__file__).parent
ROUNDS = 3
CONCURRENCY = 32
SPIDER_RS = "@spider-rs/spider-rs@0.0.157"
WORK = Path(tempfile.mkdtemp(prefix="sitemap-images-benchmark-"))
OUT, STATE = WORK / "out", WORK / "state.db"
SITEMAP = OUT / "sitemap-images.xml"


class Timed(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the sum over all its processes
    output: str


def timed(line, **options):
    peak, ended = [0], threading.Event()

    def watch():
        while not ended.wait(0.25):
            with suppress(psutil.Error):
                peak.append(sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))

    began = time.perf_counter()
    process = psutil.Popen(list(map(str, line)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)
    threading.Thread(target=watch).start()
    output, errors = process.communicate()
    ended.set()
    if process.returncode:
        sys.exit(f"{line} failed:\n{errors}")
    return Timed(time.perf_counter() - began, max(peak) / 1e6, output)


def clean():
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    STATE.unlink(missing_ok=True)


def ours(url, *more, command="crawl"):
    line = [sys.executable, "-m", "sitemap_images", command, url, "--out", OUT, "--state", STATE, "--json", *more]
    return timed([*line, "--concurrency", CONCURRENCY, "--image-host", "127.0.0.1"])


@cache
def node_modules():
    subprocess.run(["npm", "install", "--silent", "--prefix", WORK, SPIDER_RS], check=True)
    return WORK / "node_modules"


def spider_rs(url, kind="shop"):
    return timed(
        ["node", HERE / "spider_rs.cjs", url, SITEMAP, kind], env=os.environ | {"NODE_PATH": str(node_modules())}
    )


def plain(url=None):
    return timed([sys.executable, HERE / "plain_scrapy.py", *([url, SITEMAP] if url else [])])


def compare(title, runners, score, before=clean):
    """The best of some rounds, taken in turn. A run of over half a minute is not repeated."""
    best, scores = {}, {}
    for _ in range(ROUNDS):
        for name, run in runners.items():
            if name not in best or best[name].seconds < 30:
                before()
                result = run()
                best[name], scores[name] = min(result, best.get(name, result)), score(name)
    first = next(iter(best.values()))
    print(f"\n{title}")
    for name, result in best.items():
        ratio = result.seconds / first.seconds
        print(
            f"  {name:<26}{result.seconds:7.2f} s {ratio:6.2f}x {result.megabytes:5.0f} MB  {scores[name]}", flush=True
        )
    return best


def against_peers(title, url, score, *more, kind="shop"):
    runners = {"sitemap-images": lambda: ours(url, *more), "spider-rs": lambda: spider_rs(url, kind)}
    return compare(title, runners | {"CrawlSpider": lambda: plain(url)}, score)


def shop_score(folder):
    return lambda name: sites.score_shop(folder, SITEMAP) if SITEMAP.exists() else ""


def shop(folder):
    with sites.shop(folder, 5_000) as url:
        against_peers("The 5,000-page shop", url, shop_score(folder))


def docs(folder):
    with sites.docs(folder) as url:
        options = "--public-url", sites.DOCS_PUBLIC_URL, "--render", "never"
        against_peers(
            "scikit-learn's documentation", url, lambda name: sites.score_docs(folder, SITEMAP), *options, kind="docs"
        )


def small(folder):
    with sites.shop(folder, 20) as url:
        runners = {"a bare Scrapy's start-up": plain, "sitemap-images": lambda: ours(url)}
        runners |= {"spider-rs": lambda: spider_rs(url), "CrawlSpider": lambda: plain(url)}
        compare("20 pages", runners, shop_score(folder))


def slow(folder):
    with sites.slow_shop(folder, 5_000) as url:
        result = against_peers("5,000 pages at 100 ms an answer", url, shop_score(folder))["sitemap-images"]
    limit = json.loads(result.output)["requests"] * 0.1 / CONCURRENCY
    print(f"  {limit / result.seconds:.0%} of the limit that a concurrency of {CONCURRENCY} sets")


def nightly(folder):
    with sites.shop(folder, 20_000, "--sitemap") as url:
        clean(), ours(url)
        shutil.copy(STATE, folder / "yesterday.db"), shutil.copytree(OUT, folder / "yesterday")
        sites.write_shop(folder, urlsplit(url).port, 20_000, "--sitemap", "--edit=100")

        def next_night(*more):
            shutil.copy(folder / "yesterday.db", STATE)
            shutil.copytree(folder / "yesterday", OUT, dirs_exist_ok=True)
            return ours(url, *more)

        runners = {"--trust-lastmod": lambda: next_night("--trust-lastmod"), "304s alone": next_night}
        runners |= {"first crawl": lambda: ours(url), "spider-rs": lambda: spider_rs(url)}
        best = compare("The 20,000-page shop, 1% changed", runners, shop_score(folder))
    for name in list(best)[:3]:
        summary = json.loads(best[name].output)
        print(f"  {name}: {summary['requests']:,} requests, {summary['downloaded_bytes'] / 1e6:.1f} MB of bodies")


def scale(folder):
    for pages in (10_000, 100_000):
        with sites.shop(folder / str(pages), pages) as url:
            score = shop_score(folder / str(pages))
            [result] = compare(f"The {pages:,}-page shop", {"sitemap-images": lambda: ours(url)}, score).values()
        print(f"  {result.seconds / pages * 1000:.2f} ms and {STATE.stat().st_size / pages:,.0f} bytes of state a page")


def million(folder):
    with sites.tree(folder, 6) as url:
        runners = {"sitemap-images": lambda: ours(url)}
        compare("1,111,111 small pages", runners, lambda name: f"{sum(1 for _ in sites.listed(SITEMAP)):,} listed")


def interfaces(folder):
    with sites.shop(folder, 5_000, "--sitemap") as url:
        options = {"out": str(OUT), "state": str(STATE), "concurrency": CONCURRENCY}
        spider = [sys.executable, "-m", "scrapy", "crawl", "images", f"-asite={url}"]
        spider += [f"-a{name}={value}" for name, value in options.items()]
        library = [sys.executable, "-c", f"import sitemap_images; sitemap_images.crawl({url!r}, **{options})"]
        runners = {"the command": lambda: ours(url), "scrapy crawl": lambda: timed(spider, cwd=HERE)}
        runners |= {
            "the library": lambda: timed(library),
            "enrich": lambda: ours(url + "sitemap.xml", command="enrich"),
        }
        runners |= {"audit": lambda: ours(url, command="audit")}

        def requests(name):
            time.sleep(0.3)  # for nginx to flush its log
            return f"{len((folder / 'access.log').read_text().splitlines()):,} requests"

        def before():
            clean()
            (folder / "access.log").write_text("")

        compare("The 5,000-page shop through each interface", runners, requests, before)


WORKS = {work.__name__: work for work in (shop, docs, small, slow, nightly, interfaces, scale, million)}

if __name__ == "__main__":
    try:
        if unknown := set(sys.argv[1:]) - WORKS.keys():
            sys.exit(f"No work named {', '.join(unknown)}. There are: {', '.join(WORKS)}")
        for name in sys.argv[1:] or WORKS:
            WORKS[name](WORK / name)
            shutil.rmtree(WORK / name)
    finally:
        shutil.rmtree(WORK)

"""Times whole processes side by side, scores what they found, and prints the tables of docs/speed.md.

Needs Linux with nginx, npm and apt-get. Every figure that matters is a ratio within one run.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import scores
from sites import DOCS_PUBLIC_URL, DOCS_ROOT, Sites
from timing import best_of, comparison, table, timed

HERE = Path(__file__).resolve().parent
CONCURRENCY = 32
OPTIONS = ("--concurrency", CONCURRENCY, "--image-host", "127.0.0.1")
NO_BROWSER = ("--render", "never")
ORIGINALS = 120  # saved pages, of which the real site holds copies
EXTRACTOR = 'def find(selector, url):\n    yield from selector.css("[data-photo]::attr(data-photo)").getall()\n'
# As an installed package is. A checkout may be compiled anew by each process.
COMPILE = "import compileall, sitemap_images; compileall.compile_dir(sitemap_images.__path__[0], quiet=1)"
FEATURES = [
    (),
    ("--verbose",),
    ("--extractor", "own:find"),
    ("--within", "main"),
    ("--own-pictures",),
    ("--export", "pictures.csv"),
    ("--dry-run",),
]


def shown(options):
    return f"`{' '.join(map(str, options))}`" if options else "no options"


class Benchmark:
    """Each name in ROWS is a method."""

    def __init__(self, sites, work, other, scale, platforms):
        self.sites, self.work, self.scale, self.url = sites, work, scale, sites.url
        self._platforms = platforms
        self.out, self.state = work / "out", work / "state.db"
        self._places = ["--out", self.out, "--state", self.state]
        self.sitemap = self.out / "sitemap-images.xml"
        self.releases = {"sitemap-images": sys.executable}
        if other:
            self.releases[timed([other, "-m", "sitemap_images", "--version"], cwd=work).output.strip()] = other

    def shop(self):
        self._against_peers(f"The {self._size(5_000):,}-page shop", self._shop(5_000), scores.shop, "shop")

    def real(self):
        title = f"{self._size(3_000):,} copies of {self._originals()} real pages"
        self._against_peers(title, self._real(), scores.count, "img", *NO_BROWSER)

    def docs(self):
        options = "--public-url", DOCS_PUBLIC_URL, *NO_BROWSER
        self._against_peers("scikit-learn's documentation", self.sites.docs() / DOCS_ROOT, scores.docs, "img", *options)

    def small(self):
        folder = self.sites.shop(20)
        with self.sites.serving(folder):
            contenders = self._each_release() | self._interfaces() | self._peers("shop")
            contenders["a bare Scrapy's start and stop"] = partial(timed, [sys.executable, HERE / "plain_scrapy.py"])
            self._compare(f"A 20-page shop; {shown(OPTIONS)}", contenders, scores.shop, folder)

    def reading(self):
        rows = []
        inputs = {
            "Real pages": (self._real(), "page/*/page.html.gz", self._originals()),
            "The shop": (self._shop(5_000), "product/*/page.html.gz", self._size(500)),
        }
        for title, (folder, pattern, count) in inputs.items():
            for name, python in self.releases.items():
                line = [python, HERE / "reading.py", self.url, folder / "www", pattern, count]
                ms = json.loads(timed(line).output)
                times = [f"{ms[kind]:.2f} ms, {ms[kind] / ms['lxml']:.1f} times" for kind in ("again", "new", "first")]
                rows.append([f"{title}, {ms['bytes'] / 1_000:.0f} kB", name, f"{ms['lxml']:.2f} ms", *times])
        header = ["Pages", "Reader", "lxml", "The same page again", "New links, images and CSS", "A first of its kind"]
        table("Reading one page, in CPU time", header, rows)

    def slow(self):
        folder = self._shop(5_000)
        with self.sites.serving_slowly(folder, 0.1):
            contenders = {"sitemap-images": self._ours, "spider-rs, parsing": partial(self._spider_rs, "parse")}
            title = f"The {self._size(5_000):,}-page shop at 100 ms an answer; {shown(OPTIONS)}"
            ours = self._compare(title, contenders, scores.shop, folder)["sitemap-images"]
        limit = json.loads(ours.output)["requests"] * 0.1 / CONCURRENCY
        print(f"\nThat is {limit / ours.seconds:.0%} of the limit that a concurrency of {CONCURRENCY} sets.")

    def trips(self):
        def start(python):
            return timed([python, "-m", "sitemap_images", "crawl", self.url, "--json", *self._places], cwd=self.work)

        folder, results = self.sites.shop(20), []
        for seconds in (0, 0.4):
            with self.sites.serving_slowly(folder, seconds):
                contenders = {name: partial(start, python) for name, python in self.releases.items()}
                results.append(self._compare(f"20 pages at {seconds} s an answer", contenders, scores.shop, folder))
        for name in self.releases:
            print(f"\n{name}: {(results[1][name].seconds - results[0][name].seconds) / 0.4:.0f} round trips")

    def platforms(self):
        for url in self._platforms:
            self.url = url
            line = [sys.executable, "-m", "sitemap_images", "crawl", self.url, "--json", *self._places]
            contenders = {
                "sitemap-images": partial(timed, [*line, "--image-host", "127.0.0.1"], cwd=self.work),
                "spider-rs, parsing": partial(self._spider_rs, "parse", most=100),
            }
            self._compare(f"{self.url}, with default options", contenders, scores.count, None)

    def nightly(self):
        pages = self._size(10_000)
        yesterday, today = self.sites.shop(pages, "--sitemap"), self.sites.next_day(pages)

        def next_night(kept, python, *options):
            shutil.copytree(kept, self.work, dirs_exist_ok=True)
            return self._ours(*options, python=python)

        contenders = {}
        for number, (name, python) in enumerate(self.releases.items()):
            with self.sites.serving(yesterday):
                self._clean()
                self._ours(python=python)
            kept = self.work / f"yesterday-{number}"
            shutil.copytree(self.out, kept / self.out.name)
            shutil.copy(self.state, kept)
            contenders[f"{name}, `--trust-lastmod`"] = partial(next_night, kept, python, "--trust-lastmod")
            contenders[f"{name}, 304s alone"] = partial(next_night, kept, python)
        contenders["spider-rs, parsing"] = partial(self._spider_rs, "parse")
        with self.sites.serving(today):
            self._compare(f"The {pages:,}-page shop, 1% changed; {shown(OPTIONS)}", contenders, scores.shop, today)

    def interfaces(self):
        folder = self._shop(2_000, "--sitemap")
        contenders = {"the command": self._ours} | self._interfaces()
        contenders["enrich"] = partial(self._ours, command="enrich", path="sitemap.xml")
        with self.sites.serving(folder):
            title = f"The {self._size(2_000):,}-page shop through each interface; {shown(OPTIONS)}"
            self._compare(title, contenders, scores.shop, folder)

    def features(self):
        folder = self._shop(1_000)
        (self.work / "own.py").write_text(EXTRACTOR)
        results = {}
        with self.sites.serving(folder):
            for options in FEATURES:
                self._clean()
                results[shown(options)] = self._ours(*options)
        comparison(f"The {self._size(1_000):,}-page shop, one run each; {shown(OPTIONS)} and", results)

    def versions(self):
        def state(result):
            return (
                f"{json.loads(result.output)['requests']:,} requests, {self.state.stat().st_size / 1e6:.1f} MB of state"
            )

        results = {}
        for kind in ("fixed", "versioned"):
            with self.sites.serving(self._shop(1_000, f"--stylesheet={kind}")):
                results |= best_of({f"{kind} stylesheet": self._ours}, state, self._clean)
        comparison(f"{self._size(1_000):,} pages with one `?ver=`, or each with its own; {shown(OPTIONS)}", results)

    def large(self):
        def said(result):
            return f"{scores.count(None, self.sitemap)}; {len(result.output + result.errors)} characters printed"

        size = self._size(25_000_000)
        with self.sites.serving(self.sites.large_pages(12, size)):
            line = ["-m", "sitemap_images", "crawl", self.url, *self._places, "--quiet"]
            contenders = {
                name: partial(timed, [python, *line], cwd=self.work) for name, python in self.releases.items()
            }
            comparison(f"Twelve pages of {size / 1e6:g} MB; `--quiet`", best_of(contenders, said, self._clean))

    def size(self):
        rows = []
        for pages in (10_000, 100_000):
            folder, pages = self._shop(pages), self._size(pages)
            with self.sites.serving(folder):
                self._clean()
                run = self._ours()
            cells = [f"{run.seconds:.0f} s", f"{run.seconds / pages * 1_000:.2f} ms", f"{run.megabytes:.0f} MB"]
            state = f"{self.state.stat().st_size / pages:,.0f} bytes"
            rows.append([f"{pages:,}", *cells, state, scores.shop(folder, self.sitemap)])
        table(f"The shop; {shown(OPTIONS)}", ["Pages", "Time", "Time a page", "Memory", "State a page", "Result"], rows)

    def million(self):
        digits = len(str(self._size(100_000)))
        with self.sites.serving_tree(digits):
            title = f"{int('1' * (digits + 1)):,} small pages; {shown(OPTIONS)}"
            self._compare(title, {"sitemap-images": self._ours}, scores.count, None)

    def _size(self, full):
        return max(20, round(full * self.scale))

    def _originals(self):
        return min(ORIGINALS, (self._size(3_000) - 1) // 6 * 3)

    def _shop(self, pages, *flags):
        return self.sites.shop(self._size(pages), *flags)

    def _real(self):
        return self.sites.real(self._size(3_000), self._originals())

    def _clean(self):
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()
        for file in self.work.glob(f"{self.state.name}*"):
            file.unlink()

    def _ours(self, *options, python=sys.executable, command="crawl", path=""):
        line = [python, "-m", "sitemap_images", command, self.url + path, *self._places]
        return timed([*line, "--json", *OPTIONS, *options], cwd=self.work)

    def _each_release(self, *options):
        return {name: partial(self._ours, *options, python=python) for name, python in self.releases.items()}

    def _interfaces(self):
        options = {
            "out": str(self.out),
            "state": str(self.state),
            "concurrency": CONCURRENCY,
            "image_host": "127.0.0.1",
        }
        spider = [sys.executable, "-m", "scrapy", "crawl", "images", f"-asite={self.url}"]
        spider += [f"-a{name}={value}" for name, value in options.items()]
        library = [sys.executable, "-c", f"import sitemap_images; sitemap_images.crawl({self.url!r}, **{options})"]
        return {"`scrapy crawl`": partial(timed, spider, cwd=HERE), "the library": partial(timed, library)}

    def _spider_rs(self, handler, most=None):
        environment = os.environ | {"NODE_PATH": str(self.sites.node_modules())}
        return timed(["node", HERE / "spider_rs.cjs", self.url, self.sitemap, handler], most, env=environment)

    def _peers(self, pattern):
        return {
            "spider-rs, parsing": partial(self._spider_rs, "parse"),
            "spider-rs, one regular expression": partial(self._spider_rs, pattern),
            "a stock Scrapy spider": partial(timed, [sys.executable, HERE / "plain_scrapy.py", self.url, self.sitemap]),
        }

    def _against_peers(self, title, folder, score, pattern, *options):
        with self.sites.serving(folder):
            contenders = self._each_release(*options) | self._peers(pattern)
            self._compare(f"{title}; {shown(OPTIONS + options)}", contenders, score, folder)

    def _compare(self, title, contenders, score, folder):
        def found(result):
            if not self.sitemap.exists():
                return ""
            if not result.output.startswith("{"):
                return score(folder, self.sitemap)
            return f"{score(folder, self.sitemap)}; {json.loads(result.output)['requests']:,} requests"

        results = best_of(contenders, found, self._clean)
        comparison(title, results)
        return results


ROWS = [
    "shop",
    "real",
    "docs",
    "small",
    "reading",
    "slow",
    "trips",
    "platforms",
    "nightly",
    "interfaces",
    "features",
    "versions",
    "large",
    "size",
]
ON_REQUEST = ["million"]
NEED_SAVED_PAGES = ["real", "reading"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; only if named: {ON_REQUEST[0]}")
    parser.add_argument("--cache", type=Path, help="keep the sites and npm's packages in this folder")
    parser.add_argument("--saved-pages", type=Path, help="the folder of the repositories that saved_pages.py names")
    parser.add_argument("--other", type=Path, metavar="PYTHON", help="also time the release that this one has")
    parser.add_argument("--platform", action="append", default=[], metavar="URL", help="a real site on loopback")
    parser.add_argument("--scale", type=float, default=1, help="multiply the size of each site by this")
    parser.add_argument("--port", type=int, default=8650)
    args = parser.parse_args()
    if unknown := set(args.rows) - {*ROWS, *ON_REQUEST}:
        parser.error(f"no row is named {', '.join(sorted(unknown))}")
    for python in filter(None, (sys.executable, args.other)):
        timed([python, "-c", COMPILE])
    failed = False
    with tempfile.TemporaryDirectory(prefix="sitemap-images-benchmark-") as temporary:
        cache = (args.cache or Path(temporary, "cache")).resolve()
        sites = Sites(cache, args.port, args.saved_pages)
        for row in args.rows or ROWS:
            if row in NEED_SAVED_PAGES and not args.saved_pages:
                print(f"\n{row}: left out, as it needs --saved-pages")
                continue
            began = time.monotonic()
            with tempfile.TemporaryDirectory(dir=temporary) as work:
                try:
                    getattr(
                        Benchmark(sites, Path(work), args.other and args.other.absolute(), args.scale, args.platform),
                        row,
                    )()
                except RuntimeError as error:
                    failed = True
                    print(f"\n{row}: {error}")
            print(f"({row} took {time.monotonic() - began:.0f} s)", file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

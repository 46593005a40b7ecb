"""Times audits of generated sites, and holds them to their limits. Needs nginx, and chromium for `many`.

    python tests/benchmark/audit_size.py [shop] [many] [photos] [--other PYTHON] [--scale 1]

shop    5,000 pages without re-encoding, then again while the images are fresh by Cache-Control.
        With --other, the release that this Python has audits it too.
many    100,000 images: the report's size, and how soon Chromium has loaded and searched it.
photos  Photos of twelve megapixels, some near the limit of 32 MB: the peak of memory, workers included.

Exits with 1 if a target is missed.
"""

import argparse
import io
import json
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from PIL import Image
from playwright.sync_api import sync_playwright

from sitemap_images.model.limits import SITEMAP_NS

IMAGES_A_PAGE = 20
FILES = 200  # the URLs share these, so nearly every image has several findings
MOST_REPORT_MB, MOST_SECONDS, MOST_MEMORY_MB = 25, 2, 600
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
# By the page's own clock, as Playwright looks only every half second once a wait grows long.
STOPWATCH = """
new MutationObserver(() => {
  if (window.usable || !document.querySelector("main:not([aria-busy]) .tile")) return;
  window.said = document.querySelector("#images [role=status]").textContent;
  const search = Object.assign(document.querySelector("#images [name=q]"), { value: "logo.jpg" });
  search.dispatchEvent(new Event("input", { bubbles: true }));
  window.usable = performance.now();
}).observe(document, { subtree: true, childList: true, attributes: true });
"""
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log error.log crit;
events {{}}
http {{
  types {{ text/html html; text/xml xml; text/css css; text/javascript js; image/jpeg jpg; image/png png; }}
  log_format short '$request_uri'; access_log access.log short buffer=64k flush=100ms; keepalive_requests 1000000;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  server {{ listen 127.0.0.1:{port}; root www; charset utf-8; absolute_redirect off; {rules} }}
}}
"""
SHOP_RULES = """gzip_static always; gunzip on; location ~ /$ { rewrite ^ ${uri}page.html break; }
location /media/ { gzip_static off; expires 7d; try_files /pictures/other.png =404; }"""
FILE_RULES = r"location ~ ^/media/(\d+)/ { try_files /$1.jpg =404; }"


@dataclass
class Run:
    seconds: float
    megabytes: float
    image_requests: int


class Site:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder, self.www, self.origin = folder, folder / "www", f"http://127.0.0.1:{self.port}"
        self.www.mkdir()

    @contextmanager
    def served(self, rules):
        (self.folder / "nginx.conf").write_text(NGINX.format(port=self.port, rules=rules))
        with subprocess.Popen(["nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "error.log"]) as nginx:
            try:
                while nginx.poll() is None and not (self.folder / "nginx.pid").exists():
                    time.sleep(0.05)
                yield
            finally:
                nginx.terminate()

    def write_pages(self, bodies):
        logo = '<a href="/"><img src="/media/0/logo.jpg"></a>'
        for number, body in enumerate(bodies):
            (self.www / f"page-{number}.html").write_text(f"<html><body>{logo}{body}</body></html>")
        (self.www / "index.html").write_text(f"<html><body>{logo}</body></html>")
        entries = "".join(f"<url><loc>{self.origin}/page-{number}.html</loc></url>" for number in range(len(bodies)))
        (self.www / "sitemap.xml").write_text(f'<urlset xmlns="{SITEMAP_NS}">{entries}</urlset>')

    def audit(self, label, *options, python=sys.executable, name="ours"):
        (log := self.folder / "access.log").write_text("")
        places = ["--out", self.folder / name, "--state", self.folder / f"{name}.db"]
        line = [python, "-m", "sitemap_images", "audit", self.origin, "--json", "--quiet", *places, *options]
        began, peak, used = time.monotonic(), 0, {}
        with tempfile.TemporaryFile() as output:
            process = psutil.Popen(line, stdout=output, cwd=self.folder)
            while process.poll() is None:
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    used |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
                    peak = max(peak, sum(each.memory_info().rss for each in family))
                time.sleep(0.1)
            seconds = time.monotonic() - began
            output.seek(0)
            result = json.load(output)
        if not result["ok"]:
            sys.exit(result["error"])
        time.sleep(0.2)  # for the log
        images = sum("/media/" in request for request in log.read_text().splitlines())
        print(
            f"{label}: {seconds:.1f} s ({sum(used.values()):.1f} s of CPU), {peak / 1e6:.0f} MB at the peak, "
            f"{images:,} requests for images; {result['image_count']:,} images, "
            f"{sum(result['severities'].values()):,} findings"
        )
        return Run(seconds, peak / 1e6, images)


def holds(what, figure, most):
    print(f"  {what}: {figure:.3g}, and may be {most}{'' if figure <= most else '  MISSED'}")
    return figure <= most


def shop(site, options):
    pages = round(5_000 * options.scale)
    line = [sys.executable, Path(__file__).with_name("shop.py"), site.folder, f"--pages={pages}", f"--port={site.port}"]
    subprocess.run(line, check=True)
    with site.served(SHOP_RULES):
        other = options.other and site.audit("The shop, by the other release", python=options.other, name="other")
        first = site.audit("The shop, --reencode-seconds 0", "--reencode-seconds", "0")
        again = site.audit("The same again", "--reencode-seconds", "0")
    return [
        not other or holds("Of the other release's time", first.seconds / other.seconds, 0.5),
        holds("The repeated audit, of the first's time", again.seconds / first.seconds, 0.25),
        holds("Its requests for images", again.image_requests, 0),
    ]


def scene(chance, size, quality, grain=0.0):
    image = Image.frombytes("RGB", (40, 30), chance.randbytes(40 * 30 * 3)).resize(size, Image.Resampling.BICUBIC)
    if grain:
        image = Image.blend(image, Image.frombytes("RGB", size, chance.randbytes(size[0] * size[1] * 3)), grain)
    image.save(buffer := io.BytesIO(), "JPEG", quality=quality, subsampling=0 if quality == 100 else 2)
    return buffer.getvalue()


def many(site, options):
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghiklmnoprstuw", k=chance.randint(4, 9))) for _ in range(5_000)]
    for number in range(FILES):
        (site.www / f"{number}.jpg").write_bytes(scene(chance, (800, 600), 60))

    def element():
        name = "-".join(chance.choices(words, k=3))
        alt = f'alt="{" ".join(chance.choices(words, k=6))}"' if chance.random() < 0.7 else ""
        size = 'width="400" height="300"' if chance.random() < 0.5 else ""
        return f'<img src="/media/{chance.randrange(FILES + 2)}/{name}-{chance.getrandbits(32):x}.jpg" {alt} {size}>'

    pages = round(100_000 * options.scale) // IMAGES_A_PAGE
    site.write_pages(["".join(element() for _ in range(IMAGES_A_PAGE)) for _ in range(pages)])
    with site.served(FILE_RULES):
        run = site.audit("Many images, --reencode-seconds 2", "--reencode-seconds", "2")
    report = site.folder / "ours/report.html"
    return [
        holds("MB of memory", run.megabytes, MOST_MEMORY_MB),
        holds("MB of report", report.stat().st_size / 1e6, MOST_REPORT_MB),
        holds("Seconds until it is loaded and searched", seconds_until_usable(report), MOST_SECONDS),
    ]


def seconds_until_usable(report):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        page.add_init_script(STOPWATCH)
        page.goto(f"{report.as_uri()}#images")
        page.wait_for_selector("main:not([aria-busy]) .tile")
        seconds, said = page.evaluate("[usable / 1000, said]")
    print(f"  The gallery says: {said}")
    return seconds


def photos(site, options):
    chance, size = random.Random(1), (4000, 3000)
    Image.open(io.BytesIO(common := scene(chance, size, 92, 0.12))).save(png := io.BytesIO(), "PNG", compress_level=1)
    Image.open(io.BytesIO(common)).save(progressive := io.BytesIO(), "JPEG", quality=92, progressive=True)
    kinds = [common, common, common, progressive.getvalue(), scene(chance, size, 100, 0.22), png.getvalue()]
    number = round(48 * options.scale)
    for each in range(number):  # what follows the image's end makes each file another
        (site.www / f"{each}.jpg").write_bytes(kinds[each % len(kinds)] + b"%d" % each)
    site.write_pages([f'<img src="/media/{each}/photo.jpg" alt="A photo">' for each in range(number)])
    sizes = sorted(len(body) / 1e6 for body in kinds)
    with site.served(FILE_RULES):
        run = site.audit(
            f"Photos of {sizes[0]:.0f} to {sizes[-1]:.0f} MB, --reencode-seconds 6", "--reencode-seconds", "6"
        )
    return [holds("MB of memory", run.megabytes, MOST_MEMORY_MB)]


def main():
    rows = {row.__name__: row for row in (shop, many, photos)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument("--other", type=Path, metavar="PYTHON", help="also time the release that this one has")
    parser.add_argument("--scale", type=float, default=1, help="multiply the size of each site by this")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(rows):
        parser.error(f"no such row: {', '.join(unknown)}")
    held = []
    for name in options.rows or rows:
        with tempfile.TemporaryDirectory() as folder:
            held += rows[name](Site(Path(folder)), options)
    return all(held)


if __name__ == "__main__":
    sys.exit(not main())

"""Seeded nights of edits, faults, limits and kills."""

import random
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

import faults
from servers import Answer
from sitemap_images import Failed
from sitemap_images.web import fetching

PAGES, NIGHTS = 40, 14
FAULTS = [
    faults.reset,
    faults.cut,
    faults.challenge,
    *(Answer("No", status) for status in (400, 403, 406, 500)),
    Answer(""),
    Answer('{"error": "slow down"}', headers={"Content-Type": "application/json"}),
    Answer("", 302, {"Location": "/captcha/"}),
    Answer("<html><title>Request Rejected</title>"),
    Answer('<html><meta http-equiv="refresh" content="0;/captcha/">', 202),
]


class Gallery:
    """Pages in a tree, some that only the sitemap names, and pictures in markup, in a script and in a stylesheet."""

    def __init__(self, site, chance):
        self.site, self.chance, self.faulty, self.on_request = site, chance, {}, lambda: None
        self.names = (f"/img/{chance.getrandbits(48):x}-{n}.jpg" for n in range(10**6))
        self.pages = {f"/p{n}": [next(self.names)] for n in range(PAGES)}
        self.orphans = {f"/orphan{n}": [next(self.names)] for n in range(3)}
        self.slides, self.hero = [next(self.names)], next(self.names)
        site.fallback = self.answer
        site.routes = dict.fromkeys(("/robots.txt", "/sitemap.xml", "/show.js", "/site.css"), self.answer)

    @property
    def shown(self):
        pictures = {(page, image) for page, images in (self.pages | self.orphans).items() for image in images}
        return pictures | {("/", image) for image in (*self.slides, self.hero)}

    def answer(self, request):
        self.on_request()
        path = request.path
        if fault := self.faulty.get(path):
            return fault(request) if callable(fault) else fault
        if path in self.pages | self.orphans:
            images = "".join(f'<img src="{image}">' for image in (self.pages | self.orphans)[path])
            return Answer(f'<html><body><h1>{path}</h1>{images}<a href="/">home</a>{self.links(path)}</body></html>')
        locs = "".join(f"<url><loc>{self.site.url(page)}</loc></url>" for page in self.orphans)
        files = {
            "/": f'<link rel="stylesheet" href="/site.css"><script src="/show.js"></script><div class="hero"></div>'
            f"<h1>Home</h1>{self.links('/')}",
            "/robots.txt": f"Sitemap: {self.site.url('/sitemap.xml')}",
            "/sitemap.xml": f"<urlset>{locs}</urlset>",
            "/show.js": f"gallery({self.slides})",
            "/site.css": f".hero {{ background: url({self.hero}) }}",
        }
        return Answer(files[path]) if path in files else Answer(status=404)

    def links(self, path):
        order = ["/", *self.pages]
        first = 3 * order.index(path) + 1 if path in order else len(order)
        return "".join(f'<a href="{child}">more</a>' for child in order[first : first + 3])

    def edit(self):
        chance, leaves = self.chance, list(self.pages)[PAGES // 2 :]
        for page in chance.sample(sorted(self.pages), 3):
            self.pages[page] = [*self.pages[page][chance.randrange(2) :], next(self.names)]
        del self.pages[chance.choice(leaves)]
        self.pages[f"/new{chance.getrandbits(20)}"] = [next(self.names)]
        if chance.random() < 0.3:
            self.slides, self.hero = [*self.slides[-1:], next(self.names)], next(self.names)

    def break_some(self, count):
        paths = ["/", "/robots.txt", "/sitemap.xml", "/show.js", "/site.css", *self.pages, *self.orphans]
        weights = [1, 1, 5, 5, 5] + [1] * (len(paths) - 5)
        self.faulty = {path: self.chance.choice(FAULTS) for path in self.chance.choices(paths, weights, k=count)}


def kill_a_run(gallery, out, state, after):
    line = [sys.executable, "-m", "sitemap_images", "crawl", gallery.site.url(), "--out", out, "--state", state]
    requests, enough = iter(range(10**6)), threading.Event()
    gallery.on_request = lambda: next(requests) < after or enough.set()
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while not enough.wait(0.01) and process.poll() is None:
            pass
        process.kill()


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_lost_and_a_good_night_equals_a_fresh_crawl(
    site, crawl, clock, out, tmp_path, read_sitemap, monkeypatch, seed
):
    def listed():
        pages = read_sitemap(out / "sitemap-images.xml")
        return {
            (page.removeprefix(site.origin), url.removeprefix(site.origin)) for page in pages for url in pages[page]
        }

    monkeypatch.setattr(fetching, "PAUSES", (0, 0, 0))
    chance = random.Random(seed)
    gallery = Gallery(site, chance)
    crawl()
    assert listed() == gallery.shown
    for night in range(NIGHTS):
        before = listed()
        clock(1)
        gallery.edit()
        kind = "good" if night % 5 == 3 else chance.choice(["faults", "faults", "outage", "time", "pages", "kill"])
        gallery.break_some({"good": 0, "outage": 40}.get(kind, 5))
        if kind == "kill":
            kill_a_run(gallery, out, tmp_path / "state.db", after=chance.randrange(PAGES))
        elif kind == "good":
            assert crawl().listed == crawl(out=tmp_path / f"fresh{night}", state=tmp_path / f"{night}.db").listed
            assert listed() == gallery.shown
        else:
            with suppress(Failed):
                crawl(**{"time": {"max_time": chance.uniform(0.01, 0.1)}, "pages": {"max_pages": 10}}.get(kind, {}))
        assert before & gallery.shown <= listed(), (night, kind, gallery.faulty)


def relaunch(gallery):
    """A splash page, and only a few of the old pages."""
    gallery.pages, gallery.orphans, gallery.slides = dict(list(gallery.pages.items())[:3]), {}, []
    gallery.site.page("/", f'<h1>New</h1><img src="{gallery.hero}">' + gallery.links("/"))


def empty_most_pages(gallery):
    gallery.pages |= {page: [] for page in list(gallery.pages)[5:]}


def turn_over(gallery):
    gallery.pages = {f"/next{n}": [next(gallery.names)] for n in range(PAGES)}


@pytest.mark.parametrize("change", [relaunch, empty_most_pages, turn_over, Gallery.edit])
def test_after_any_faults_a_site_that_stays_well_is_published_in_15_days(site, crawl, clock, monkeypatch, change):
    monkeypatch.setattr(fetching, "PAUSES", (0, 0, 0))
    chance = random.Random(change.__name__)
    gallery = Gallery(site, chance)
    crawl()
    for _ in range(3):
        clock(chance.choice([1, 1, 20]))
        gallery.break_some(chance.choice([5, 40]))
        with suppress(Failed):
            crawl()
    gallery.break_some(0)
    change(gallery)
    for days in (1, 1, 1, 12):  # the first of them is day 0
        clock(days)
        with suppress(Failed):
            crawl()
    clock(1)
    assert {(page, image) for page, images in crawl().listed.items() for image in images} == gallery.shown

"""A night chooses again only where something changed, and comes to what a fresh crawl would."""

import random
import re
from pathlib import Path

import pytest

from servers import Answer, png
from sitemap_images.choose.images import Chooser

PAGES = 90


@pytest.fixture
def chosen(monkeypatch):
    """Counts the pages that are chosen on."""
    calls, choose = [], Chooser.choose
    monkeypatch.setattr(Chooser, "choose", lambda *args: calls.append(id(args[1])) or choose(*args))
    return calls


def test_an_unchanged_page_is_not_chosen_again(site, shop, crawl, chosen):
    shop(300)
    first = crawl()
    chosen.clear()
    site.page("/p250", '<img src="/new.jpg">')
    assert crawl().listed == first.listed | {"/p250": ["/new.jpg"]}
    assert len(chosen) < 100


def test_a_measurement_concerns_only_the_pages_that_show_the_image(site, shop, crawl, chosen):
    shop(300)
    crawl()
    chosen.clear()
    site.page("/p1", '<img src="/p1.jpg"><img src="/new.jpg">')
    assert crawl().listed["/p1"] == ["/p1.jpg", "/new.jpg"]
    assert len(chosen) < 100


@pytest.mark.parametrize("seed", range(2))
def test_any_sequence_of_nights_gives_what_a_fresh_crawl_does(site, crawl, clock, tmp_path, seed):
    chance = random.Random(seed)

    def image(request):
        small = "/small" in request.path
        return Answer(png(*((30, 30) if small else (300, 200)), re.sub(r"\D", "", request.path)))

    def edit(page):
        n = chance.randrange(10**6)
        parts = [
            f'<img src="/photos/{n}.jpg">',
            f'<img src="/photos/small{n}.jpg">',
            f'<img src="/icons/{chance.choice(["", "small"])}{n % 30}.png">',
            f'<img src="/t/owl-{n}.jpg" width="300"><meta property="og:image" content="/share/owl-{n}.jpg">',
            f'<img src="/s/elk{n}.jpg" srcset="/s/elk{n}.jpg 300w, /l/elk{n}.jpg 900w">',
            f'<img src="/s/fox{n}.jpg" width="300"><img src="/l/fox{n}.jpg" width="900">',
            f'<a href="/full/{n}.jpg"><img src="/thumb/{n}.jpg"></a>',
            f'<script src="/{n % 3}.js"></script>',
        ]
        html = "".join(chance.choices(parts, [9, 1, 3, 3, 1, 1, 1, 2], k=2))
        site.routes |= dict.fromkeys(re.findall(r"/[\w/-]+\.(?:jpg|png)", html), image)
        site.page(f"/p{page}", f'{html}<img src="/own{page}.jpg" width="900"><a href="/">home</a>')

    def result(**options):
        summary = crawl(force=True, **options).summary
        return re.sub(r"\s*<lastmod>.*", "", Path(summary.files[0]).read_text()), summary.images_left_out

    options = {}
    for page in range(PAGES):
        edit(page)
    for night in range(7):
        clock(1)
        for page in chance.sample(range(PAGES), 2):
            edit(page)
        site.page("/", "".join(f'<a href="/p{n}">x</a>' for n in range(chance.randrange(2), PAGES)))
        site.page(f"/{night % 3}.js", f'show("/slides/{night}.jpg")')
        if night == 3:
            site.page("/robots.txt", "User-agent: Googlebot-Image\nDisallow: /photos/1")
        if night == 5:
            options = {"exclude_image": "/t/"}
        fresh = result(out=tmp_path / f"fresh{night}", state=tmp_path / f"{night}.db", **options)
        assert result(**options) == fresh, night


def test_dates_that_prove_right_for_three_nights_are_pointed_out(site, shop, crawl, clock):
    shop(60)
    entries = "".join(f"<url><loc>{site.url(f'/p{n}')}</loc><lastmod>2020-01-01</lastmod></url>" for n in range(60))
    site.page("/sitemap.xml", f"<urlset>{entries}</urlset>")

    def night():
        clock(1)
        return crawl().summary.saved_by_lastmod

    assert [night() > 45 for _ in range(4)] == [False, False, False, True]
    site.fallback = lambda request: Answer(f'<img src="{request.path}.jpg"><img src="{request.path}-more.png">')
    assert night() == 0

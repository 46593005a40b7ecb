from contextlib import nullcontext

import pytest

from servers import Answer, Site
from sitemap_images import Failed, urls
from sitemap_images.web import fetching


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(fetching, "PAUSES", (0, 0, 0))


def test_over_a_fifth_failing_fails_the_run(site, shop, crawl):
    shop(9)
    crawl()
    for n in range(3):
        site.page(f"/p{n}", status=502)
    with pytest.raises(Failed, match=r"(?s)3 of 10 pages failed.*HTTP 502.*--force"):
        crawl()
    assert len(crawl(force=True).listed) == 9


def test_a_site_that_goes_down_is_left_in_peace(site, shop, crawl):
    shop(2000)
    site.fallback = None
    site.routes |= dict.fromkeys((f"/p{n}" for n in range(2000)), lambda request: None)
    with pytest.raises(Failed, match="in a row failed"):
        crawl()
    assert len(set(site.paths)) < 300


def test_a_failing_page_keeps_its_entry_for_two_weeks(site, shop, crawl, clock):
    shop(9)
    crawl()
    site.page("/p0", status=500)
    crawl()
    clock(13)
    assert "/p0" in crawl().listed
    clock(2)
    assert "/p0" not in crawl().listed


def test_a_page_that_was_never_listed_may_be_denied(site, shop, crawl):
    shop(2)
    site.page("/p0", status=403)
    assert crawl().summary.failed == 0


@pytest.mark.parametrize("lost", ["state.db", "out/sitemap-images.xml"])
def test_a_fall_is_seen_against_the_files_or_else_the_state(shop, crawl, tmp_path, lost):
    shop(60)
    crawl()
    (tmp_path / lost).unlink()
    shop(40)
    with pytest.raises(Failed, match="40 pictures, down from 60"):
        crawl()


def test_a_small_fall_passes(shop, crawl):
    shop(12)
    crawl()
    shop(2)
    assert len(crawl().listed) == 2


@pytest.mark.parametrize(
    ("nights", "accepted"),
    [
        pytest.param([(0, 70), (1, 70), (1, 70)], True, id="three-nights"),
        pytest.param([(0, 70), (0, 70), (0, 70), (1, 70)], False, id="too-soon"),
        pytest.param([(0, 70), (5, 70)], False, id="too-few"),
        pytest.param([(0, 70), (1, 55), (1, 70)], True, id="disagreeing"),
        pytest.param([(0, 40), (1, 40), (1, 40), (1, 40)], False, id="over-half"),
        pytest.param([(0, 40), (13, 40), (2, 45)], True, id="over-half-for-two-weeks"),
        pytest.param([(0, 70), (20, 40)], False, id="a-small-fall-starts-no-clock-for-a-great-one"),
        pytest.param([(0, 40), (1, 40), (1, 70)], False, id="nor-the-other-way"),
    ],
)
def test_a_lasting_fall(shop, crawl, clock, nights, accepted):
    shop(100)
    crawl()
    published = []
    for days, pages in nights:
        clock(days)
        shop(pages)
        try:
            published.append(crawl().summary.published)
        except Failed as error:
            published.append(error.summary.published)
    assert published == [False] * (len(nights) - 1) + [accepted]


def test_links_that_never_answered_are_no_failures(site, shop, crawl):
    shop(5)
    for number in range(3):
        site.page(f"/p{number}", status=500)
    assert [len(crawl().listed) for _ in range(2)] == [2, 2]


def test_another_host_is_refused_before_it_is_crawled(site, shop, crawl):
    shop(3)
    crawl()
    with Site("127.0.0.2") as host:
        host.page("/", '<img src="/plans.jpg"><a href="/more">more</a>')
        site.redirect("/", host.url(), 302)
        with pytest.raises(Failed, match=r"(?s)now leads to http://127.0.0.2.*--force"):
            crawl()
        assert "/more" not in host.paths
        assert list(crawl(force=True).listed) == list(crawl().listed) == [host.url()]


@pytest.mark.parametrize(
    ("url", "same"),
    [
        ("https://example.com/", True),
        ("http://www.example.com/", True),
        ("https://www.example.com:8443/", True),
        ("http://example.com:8080/", False),
        ("https://shop.example.com/", False),
        ("https://example.org/", False),
    ],
)
def test_https_and_www_are_the_same_site(url, same):
    assert urls.is_same_site(url, "http://example.com/") == same


@pytest.mark.parametrize("lost_state", [False, True])
@pytest.mark.parametrize("how", ["redirect", "in-place", "alone"])
def test_a_small_site_is_not_replaced_by_its_login_page(site, crawl, tmp_path, how, lost_state):
    site.page("/", '<img src="/logo.jpg"><img src="/a.jpg"><a href="/two">2</a>')
    site.page("/two", '<img src="/b.jpg"><img src="/c.jpg">')
    crawl()
    if lost_state:
        (tmp_path / "state.db").unlink()
    login = '<img src="/logo.jpg"><img src="/lock.jpg"><a href="/">home</a><input type="password">'
    for path in ("/", "/two", "/login"):
        site.page(path, login)
        if how == "redirect" and path != "/login":
            site.redirect(path, "/login", 302)
    if how == "alone":
        site.page("/", '<h1>It works</h1><img src="/server.jpg"><a href="/manual">manual</a>')
        site.page("/two", status=404)
    with pytest.raises(Failed, match="Not published"):
        crawl()


@pytest.mark.parametrize(("pictures", "passes"), [("/p{}.jpg", True), ("/other{}.jpg", False)])
def test_new_urls_pass_with_the_old_pictures(site, shop, crawl, pictures, passes):
    shop(15)
    crawl()
    site.page("/", "".join(f'<a href="/q{n}">x</a>' for n in range(15)))
    site.fallback = lambda request: (
        Answer(f'<img src="{pictures.format(request.path[2:])}">') if "q" in request.path else Answer(status=404)
    )
    if passes:
        assert len(crawl().listed) == 15
    else:
        with pytest.raises(Failed, match="15 of the 15 pages last published would go"):
            crawl()


@pytest.mark.parametrize("dead", [6, 210], ids=["in-the-sitemap", "nearly-all-links"])
def test_urls_that_never_answered_block_only_the_first_publish(site, crawl, dead):
    site.page("/", '<img src="/home.jpg">')
    listed = "".join(f"<url><loc>{site.url(f'/dead{n}')}</loc></url>" for n in range(dead))
    site.page("/sitemap.xml", f"<urlset>{listed}</urlset>")
    site.fallback = Answer("", 500)
    with pytest.raises(Failed, match="failed"):
        crawl()
    assert list(crawl().listed) == ["/"]


def test_one_failing_page_does_not_hold_up_a_small_site(site, shop, crawl):
    shop(2)
    crawl()
    site.page("/p0", status=403)
    site.page("/p1", '<img src="/new.jpg">')
    assert crawl().listed == {"/p0": ["/p0.jpg"], "/p1": ["/new.jpg"]}


def test_a_turnover_is_published_on_its_third_night_with_a_notice(site, shop, crawl, clock):
    shop(20)
    crawl()
    site.page("/", "".join(f'<a href="/q{n}">x</a>' for n in range(20)))
    for _ in range(2):
        with pytest.raises(Failed, match="3 runs over 48 hours"):
            crawl()
        clock(1)
    assert crawl().summary.warnings[0].startswith("Published, as the site has shown this")


def test_pages_that_never_had_a_picture_refuse_no_night(site, shop, crawl):
    shop(2)
    notes = [f"/note{n}" for n in range(9)]
    site.page("/p0", '<img src="/p0.jpg">' + "".join(f'<a href="{note}">x</a>' for note in notes))
    for status in (200, 500):
        for note in notes:
            site.page(note, f'{note}<a href="/p1">x</a>', status)
        night = crawl()
    assert (night.summary.failed, len(night.listed)) == (9, 2)


def test_a_night_cut_by_max_pages_keeps_what_it_did_not_reach(site, shop, crawl, clock):
    def home(*numbers):
        site.page("/", "".join(f'<a href="/p{n}">x</a>' for n in numbers))

    shop(6)
    crawl(max_pages=7)
    home(8, 9, *range(6))
    assert len(crawl(max_pages=7).listed) == 8
    clock(15)
    assert len(crawl(max_pages=7).listed) == 6
    assert len(crawl(max_pages=4).listed) == 3


@pytest.mark.parametrize(("path", "heals"), [("/en/", True), ("/login", False)])
def test_a_login_box_is_believed_in_the_end_and_a_login_page_never(site, shop, crawl, clock, path, heals):
    shop(5)
    menu = "".join(f'<a href="/p{n}">x</a>' for n in range(5))
    site.page("/", f'<img src="/old.jpg">{menu}')
    crawl()
    site.page(path, f'<img src="/new.jpg"><input type="password">{menu}')
    site.redirect("/", path, 302)
    with pytest.raises(Failed, match="login"):
        crawl()
    clock(15)
    with nullcontext() if heals else pytest.raises(Failed, match=r"(?s)never published by itself.*--cookies"):
        assert crawl().listed[path] == ["/new.jpg"]


def test_a_dead_host_is_believed_in_the_end_and_stays_so(site, cdn, crawl, clock):
    site.page("/", "".join(f'<img src="{cdn.url(f"/{n}.jpg")}" width="900">' for n in range(8)))
    crawl()
    cdn.routes |= {f"/{n}.jpg": Answer(status=404) for n in range(8)}
    with pytest.raises(Failed, match="404 or 410"):
        crawl()
    clock(15)
    assert [crawl().summary.published for _ in range(2)] == [True, True]

"""Only the site may remove an entry."""

from contextlib import nullcontext
from email.utils import parsedate_to_datetime

import pytest

from servers import Answer
from sitemap_images import Failed
from sitemap_images.web import fetching

MENU = "".join(f'<a href="/p{n}">x</a>' for n in range(12))
NO_ANSWERS = {
    "400": Answer("Bad request", 400),
    "406": Answer("<h1>Not Acceptable</h1>", 406),
    "202": Answer('<meta http-equiv="refresh" content="0;/captcha/">', 202),
    "204": Answer("", 204),
    "307-with-a-script": Answer("<script>location.reload()</script>", 307),
    "empty": Answer(""),
    "json": Answer('{"error": 1}', headers={"Content-Type": "application/json"}),
    "database": Answer("<h1>Error establishing a database connection</h1>"),
    "frame": Answer('<meta name="robots" content="noindex"><iframe src="/_check?id=1"></iframe>'),
    "notice-with-a-logo": Answer('<a href="/"><img src="/roadworks.jpg"></a>Back soon'),
    "to-another-page": Answer("", 302, {"Location": "/p1"}),
    "to-a-404": Answer("", 302, {"Location": "/errors/404.html"}),
    "an-error-in-the-theme": Answer(f"<h1>Database error</h1>{MENU}"),
    "to-a-login": Answer("", 302, {"Location": "/login"}),
    "to-a-stranger": Answer("", 302, {"Location": "http://hosting.invalid/suspended"}),
    "to-a-check-that-is-not-there": Answer('<meta http-equiv="refresh" content="0;/captcha.html">'),
    "refresh-to-a-login": Answer('<meta http-equiv="refresh" content="0;/login">'),
}
REMOVALS = {
    "404": Answer("", 404),
    "410": Answer("", 410),
    "moved": Answer("", 301, {"Location": "http://elsewhere.invalid/"}),
    "moved-for-now-with-its-picture": Answer("", 302, {"Location": "/en/owl"}),
    "without-its-picture": Answer(MENU),
    "noindex": Answer(f'<meta name="robots" content="noindex"><img src="/owl.jpg">{MENU}'),
    "soft-404": Answer("<title>Page not found</title>"),
}


@pytest.fixture(autouse=True)
def owl(site, shop, monkeypatch):
    monkeypatch.setattr(fetching, "PAUSES", (0, 0, 0))
    shop(12)
    site.page("/", f'<img src="/home.jpg"><a href="/owl">o</a>{MENU}')
    site.page("/owl", f'<img src="/owl.jpg">{MENU}')
    site.page("/en/owl", f'<img src="/owl.jpg">{MENU}')
    site.page("/login", '<meta name="robots" content="noindex"><input type="password">')


@pytest.mark.parametrize("answer", NO_ANSWERS.values(), ids=NO_ANSWERS)
def test_what_is_no_answer_keeps_the_entry(site, crawl, answer):
    before = crawl().listed
    site.routes["/owl"] = answer
    night = crawl()
    assert (night.listed, night.summary.failed) == (before, 1)


@pytest.mark.parametrize("answer", REMOVALS.values(), ids=REMOVALS)
def test_a_removal_is_believed_at_once(site, crawl, answer):
    crawl()
    site.routes["/owl"] = answer
    night = crawl()
    assert ("/owl" in night.listed, night.summary.failed) == (False, 0)


def test_a_notice_with_a_picture_does_not_replace_a_small_sites_page(site, crawl):
    site.page("/owl", '<img src="/owl.jpg"><a href="/">x</a><a href="/p1">x</a><a href="/p2">x</a>')
    before = crawl().listed
    site.routes["/owl"] = NO_ANSWERS["notice-with-a-logo"]
    assert crawl().listed == before


def test_a_start_page_that_now_leads_to_a_login_stops_the_run(site, crawl):
    crawl()
    site.page("/login", '<img src="/lobby.jpg"><input type="password">' + MENU)
    site.redirect("/", to="/login", status=302)
    with pytest.raises(Failed, match="now leads to a login"):
        crawl()


def test_with_the_state_lost_the_published_entries_and_dates_stand_in(site, crawl, clock, tmp_path, out):
    crawl()
    site.page("/owl", f'<img src="/new.jpg">{MENU}')
    crawl()
    published = (out / "sitemap-images.xml").read_text()
    assert "<lastmod>" in published
    (tmp_path / "state.db").unlink()
    site.page("/owl", status=403)
    site.page("/p1", status=503)
    assert crawl().summary.failed == 2
    assert (out / "sitemap-images.xml").read_text() == published
    clock(15)
    assert "/owl" not in crawl().listed


@pytest.mark.parametrize(("days", "options"), [(15, {}), (0, {"force": True})], ids=["two-weeks", "force"])
def test_a_blank_page_is_believed_in_the_end(site, crawl, clock, days, options):
    crawl()
    site.page("/owl", "<p>Nothing here</p>")
    assert "/owl" in crawl().listed
    clock(days)
    night = crawl(**options)
    assert ("/owl" in night.listed, night.summary.failed) == (False, 0)


@pytest.mark.parametrize("path", ["/a.js", "/a.css"])
@pytest.mark.parametrize(
    "answer",
    [Answer("", 403), Answer(""), Answer("<html>Checking"), Answer('{"error": 1}'), Answer("upstream error")],
    ids=["403", "empty", "page", "json", "words"],
)
def test_a_file_that_does_not_come_keeps_its_pictures(site, crawl, clock, path, answer):
    site.page("/owl", f'<link rel=stylesheet href="/a.css"><script src="/a.js"></script><div class=hero></div>{MENU}')
    site.page("/a.js", 'show(["/slides/1.jpg"])')
    site.page("/a.css", ".hero { background: url(/hero.jpg) }")
    assert sorted(crawl().listed["/owl"]) == ["/hero.jpg", "/slides/1.jpg"]
    site.routes[path] = answer
    clock(40)  # as with a monthly run
    assert len(crawl().listed["/owl"]) == 2
    clock(15)
    assert len(crawl().listed["/owl"]) == 1


def test_a_notice_is_not_kept_by_its_date(site, crawl, clock):
    def dated(body, date):
        def answer(request):
            since = request.headers["If-Modified-Since"]
            is_unchanged = since and parsedate_to_datetime(since) >= parsedate_to_datetime(date)
            return Answer(
                "" if is_unchanged else body, 304 if is_unchanged else 200, {"ETag": None, "Last-Modified": date}
            )

        return answer

    site.page("/sitemap.xml", f"<urlset><url><loc>{site.url('/owl')}</loc><lastmod>2020-01-01</lastmod></url></urlset>")
    for notice in ("Back soon", f"Back soon{MENU}"):
        site.routes["/owl"] = dated(notice, "Fri, 01 Jan 2021 00:00:00 GMT")
        assert "/owl" not in crawl(force=True).listed
        site.routes["/owl"] = dated(f'<img src="/owl.jpg">{MENU}', "Wed, 01 Jan 2020 00:00:00 GMT")
        assert "/owl" in crawl(trust_lastmod=MENU not in notice).listed


@pytest.mark.parametrize("name", ["noindex", "soft-404"])
def test_a_page_that_is_left_out_is_not_trusted_by_its_date(site, crawl, name):
    site.page("/sitemap.xml", f"<urlset><url><loc>{site.url('/owl')}</loc><lastmod>2020-01-01</lastmod></url></urlset>")
    real = site.routes["/owl"]
    site.page("/owl", REMOVALS[name].body + MENU)
    assert "/owl" not in crawl().listed
    site.routes["/owl"] = real
    assert "/owl" in crawl(trust_lastmod=True).listed


def test_a_clock_that_was_once_ahead_freezes_nothing(site, crawl, clock):
    clock(365)
    crawl()
    clock(-364)
    site.page("/owl", f'<img src="/new.jpg">{MENU}')
    assert crawl().listed["/owl"] == ["/new.jpg"]


@pytest.mark.parametrize(
    ("html", "is_challenge"),
    [
        ("<html><title>Request Rejected</title>The requested URL was rejected.", True),
        ('<meta http-equiv="refresh" content="0;/.well-known/captcha/">', True),
        ("<html><script>document.cookie = 'ok=1'; location.reload()</script>", True),
        ('<html><div id="app"></div><script src="/app.js"></script><script src="/recaptcha.js"></script>', False),
        ("<html><title>Not found</title>Or access denied.", False),
        ("<html><h1>Welcome</h1>", False),
    ],
)
def test_a_challenge_is_no_robots_txt_on_the_first_night_either(site, crawl, html, is_challenge):
    site.page("/robots.txt", html)
    with pytest.raises(Failed, match="bot challenge") if is_challenge else nullcontext():
        assert "/owl" in crawl().listed


class TestRobots:
    @pytest.fixture(autouse=True)
    def closed(self, site, crawl):
        site.page("/robots.txt", "User-agent: *\nDisallow: /owl")
        crawl()

    @pytest.mark.parametrize("name", ["202", "database", "frame"])
    def test_a_page_in_its_place_stops_the_run(self, site, crawl, name):
        site.routes["/robots.txt"] = NO_ANSWERS[name]
        with pytest.raises(Failed, match=r"robots\.txt could not be had"):
            crawl()
        assert "/owl" not in site.paths

    @pytest.mark.parametrize(
        "answer",
        [
            pytest.param(Answer("", 403), id="403"),
            pytest.param(NO_ANSWERS["json"], id="json"),
            pytest.param(Answer("upstream error"), id="words"),
            pytest.param(Answer("", 302, {"Location": "/robots.txt"}), id="loop"),
            pytest.param(Answer("", 302, {"Location": "/"}), id="to-a-page"),
            pytest.param(Answer("", 302, {"Location": "/check.html"}), id="to-a-404"),
        ],
    )
    def test_the_last_rules_stand_in_for_a_refusal(self, site, crawl, answer):
        site.routes["/robots.txt"] = answer
        assert "last rules are used" in crawl().summary.warnings[0]
        assert "/owl" not in site.paths

    @pytest.mark.parametrize(
        "answer", [Answer("", 404), Answer(""), Answer(f"<!doctype html>{MENU}")], ids=["404", "empty", "fallback"]
    )
    def test_its_removal_means_no_rules(self, site, crawl, answer):
        site.routes["/robots.txt"] = answer
        assert "/owl" in crawl().listed

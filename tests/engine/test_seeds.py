"""Sitemaps, feeds and --seed as places to start from."""

import pytest

from servers import Answer
from sitemap_images import Reason


def urlset(*pages, lastmod=""):
    inside = f"<lastmod>{lastmod}</lastmod>" if lastmod else ""
    entries = "".join(f"<url><loc>{page}</loc>{inside}</url>" for page in pages)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def rss(*pages):
    return f"<rss><channel>{''.join(f'<item><link>{page}</link></item>' for page in pages)}</channel></rss>"


@pytest.fixture(autouse=True)
def pages(site):
    """A home page that is large enough for the guards to let another page go."""
    site.page("/", "".join(f'<img src="/{n}.jpg">' for n in range(30)) + '<a href="/blog">b</a>')
    site.fallback = lambda request: Answer(f'<img src="{request.path}.jpg">')


BAD_ANSWERS = {
    "forbidden": Answer(status=403),
    "down": Answer(status=500),
    "challenge": Answer("<html><title>One moment</title></html>"),
    "no-bytes": Answer(""),
    "no-entries": Answer(urlset()),
    "cut-short": Answer(urlset("/other", "/orphan")[:-35]),
    "to-the-login": Answer(status=302, headers={"Location": "/login"}),
}


@pytest.mark.parametrize("answer", BAD_ANSWERS.values(), ids=BAD_ANSWERS)
def test_a_sitemaps_last_good_copy_stands_in(site, crawl, answer):
    site.page("/sitemap.xml", f"<sitemapindex><sitemap><loc>{site.url('/a.xml')}</loc></sitemap></sitemapindex>")
    site.page("/a.xml", urlset(site.url("/orphan"), lastmod="2024-01-01"))
    crawl()
    site.routes["/a.xml"] = answer
    summary = crawl().summary
    assert not summary.changed
    assert "last good copy" in summary.warnings[0]


@pytest.mark.parametrize(("status", "days", "force"), [(404, 0, False), (403, 15, False), (403, 0, True)])
def test_until_the_site_time_or_force_removes_it(site, crawl, clock, status, days, force):
    site.page("/sitemap.xml", urlset(site.url("/orphan")))
    assert "/orphan" in crawl().listed
    site.page("/sitemap.xml", status=status)
    if days:
        crawl()
        clock(days)
    assert "/orphan" not in crawl(force=force).listed


def test_feeds_of_robots_txt_and_of_pages(site, crawl):
    site.page("/robots.txt", "Sitemap: /news.xml")
    site.page("/news.xml", rss(site.url("/from-robots")))
    site.page("/sitemap.xml", urlset(site.url("/guessed")))
    site.page("/blog", '<link rel="alternate" type="application/atom+xml" href="/atom.xml"><img src="/b.jpg">')
    site.page("/atom.xml", '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/from-page"/></entry></feed>')
    expected = ["/", "/blog", "/from-page", "/from-robots", "/guessed"]
    assert list(crawl().listed) == expected
    site.page("/atom.xml", status=403)
    assert list(crawl().listed) == expected


@pytest.mark.parametrize(
    "named", ['<link rel="alternate" type="application/rss+xml" href="{}">', '<a href="{}">RSS</a>']
)
def test_a_feed_in_rss_1(site, crawl, named):
    feed = (
        '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/">'
        "<item><link>/post</link></item></r:RDF>"
    )
    site.page("/", named.format("/commentary/feed") + '<img src="/a.jpg">')
    site.page("/commentary/feed", feed, headers={"Content-Type": "text/xml"})
    assert "/post" in crawl().listed


@pytest.mark.parametrize("options", [{}, {"max_depth": 0}])
def test_a_seed_is_a_page_a_sitemap_or_a_feed(site, cdn, crawl, options):
    site.page("/list.txt", site.url("/listed"))
    site.page("/feed/", rss(site.url("/post")))
    cdn.page("/", "elsewhere")
    seeds = [*map(site.url, ["/orphan", "/list.txt", "/feed/", "/missing.xml", "/?add-to-cart=1"]), cdn.url()]
    crawled = crawl(seed=seeds, **options)
    assert set(crawled.listed) - {"/blog"} == {"/", "/orphan", "/listed", "/post"}
    assert {Reason.OFF_SITE, Reason.ACTION} <= set(crawled.summary.pages_left_out)
    assert "/missing.xml" in crawled.summary.warnings[0]
    assert "/?add-to-cart=1" not in site.paths


def test_a_seed_that_is_gone_is_reported(site, crawl):
    site.page("/", '<img src="/a.jpg">')
    site.page("/typo", status=404)
    assert "/typo adds nothing" in crawl(seed="/typo").summary.warnings[0]


@pytest.mark.parametrize(("sheet", "found"), [("/wp-content/a.css", True), ("/a.css", False)])
def test_other_names_are_guessed_where_the_software_uses_them(site, crawl, sheet, found):
    site.page("/", f'<link rel="stylesheet" href="{sheet}"><img src="/a.jpg">')
    site.page("/wp-sitemap.xml", urlset(site.url("/orphan")))
    assert ("/orphan" in crawl().listed) is found


def test_what_acts_is_not_requested_from_a_sitemap_or_a_redirect(site, crawl):
    site.page("/sitemap.xml", urlset(site.url("/?add-to-cart=1")))
    site.redirect("/blog", to="/cart/add/1")
    assert crawl().summary.pages_left_out[Reason.ACTION] == 2
    assert not {"/?add-to-cart=1", "/cart/add/1"} & set(site.paths)


@pytest.mark.parametrize(("lastmod", "warnings"), [("", 1), ("2024-01-01", 0)])
def test_trust_lastmod_says_when_there_are_no_dates(site, crawl, lastmod, warnings):
    site.page("/sitemap.xml", urlset(site.url("/blog"), lastmod=lastmod))
    assert sum("--trust-lastmod" in each for each in crawl(trust_lastmod=True).summary.warnings) == warnings

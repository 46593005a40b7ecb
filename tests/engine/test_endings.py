"""Every run ends, and a big site is published."""

import pytest

from servers import Answer
from sitemap_images import Failed
from sitemap_images.engine import crawl as crawling
from sitemap_images.web import fetching, pace


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(fetching, "PAUSES", (0, 0, 0))


@pytest.fixture
def rationed(site):
    """A chain of 30 pages, of which the server grants some a night and then stalls."""
    granted = [0]

    def page(request):
        granted[0] -= 1
        if granted[0] < 0:
            site.closing.wait(60)
        return Answer(
            f'<img src="{request.path}-{granted[1]}.jpg"><a href="/{min(29, int(request.path[1:]) + 1)}">x</a>'
        )

    site.page("/", '<a href="/0">x</a>')
    site.fallback = page
    return lambda pages, version=0: granted.__setitem__(slice(None), [pages, version])


def test_a_site_that_needs_three_nights_is_published_on_the_third(crawl, clock, rationed):
    for _ in range(2):
        rationed(10)
        with pytest.raises(Failed, match="--max-time ran out"):
            crawl(max_time=3)
        clock(1)
    rationed(10)
    third = crawl(max_time=3)
    assert len(third.listed) == 30
    assert "20 pages are as an earlier run found them" in third.summary.warnings[0]


def test_one_slow_night_leaves_no_old_facts(crawl, clock, rationed):
    rationed(30)
    crawl(max_time=3)
    clock(1)
    rationed(10, version=1)
    with pytest.raises(Failed, match="--max-time ran out"):
        crawl(max_time=3)
    clock(1)
    rationed(30, version=2)
    assert all(image.endswith("-2.jpg") for [image] in crawl(max_time=3).listed.values())


@pytest.mark.parametrize("status", [429, 503])
def test_one_pages_retry_after_closes_only_that_page(site, shop, crawl, status):
    shop(20)
    site.page("/p0", status=status, headers={"Retry-After": "3600"})
    assert len(crawl().listed) == 19
    assert site.paths.count("/p0") == 1


def test_a_host_that_keeps_asking_for_a_pause_is_given_up(site, shop, crawl, monkeypatch):
    monkeypatch.setattr(pace, "MAX_PAUSES_IN_A_ROW", 1)
    shop(50)
    site.fallback = Answer("", 503, {"Retry-After": "1"})
    with pytest.raises(Failed, match="Retry-After"):
        crawl()
    assert len(site.requests) < 30


def test_links_that_never_answered_do_not_stop_the_crawl(site, crawl, monkeypatch):
    monkeypatch.setattr(crawling, "MAX_FAILURES_IN_A_ROW", 10)
    site.page("/", "".join(f'<a href="/p{n}">x</a>' for n in range(60)))
    site.fallback = lambda request: Answer(
        f'<img src="{request.path}.jpg"><a href="/x{request.path}">x</a>', 500 if "x" in request.path else 200
    )
    summary = crawl().summary
    assert (summary.pages, summary.failed, summary.never_answered) == (60, 60, 60)


def test_a_site_that_redirects_to_set_a_cookie_names_the_option(site, crawl):
    site.page("/", status=302, headers={"Location": "/", "Set-Cookie": "seen=1"})
    with pytest.raises(Failed, match="--cookies"):
        crawl()


def test_a_large_page_is_downloaded_once(site, shop, crawl):
    shop(6)
    body = f"<!-- {'x' * 5_000_000} -->"
    site.fallback = lambda request: Answer(f'{body}<img src="{request.path}.jpg">')
    summary = crawl().summary
    assert (summary.pages, summary.failed) == (6, 0)
    assert summary.downloaded_bytes < 7 * len(body)

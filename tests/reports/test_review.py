"""--export review.html, in Chromium."""

import shlex

import pytest
from playwright.sync_api import expect

from sitemap_images import Reason, Source, Summary
from sitemap_images.model.pages import Entry
from sitemap_images.reports import review

MARKUP = "</script><img src=x onerror=alert(1)><b id=planted>$SCRIPT"


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors


def test_the_sheet_shows_each_choice_with_the_option_that_overrules_it(site, crawl, page, tmp_path):
    site.page(
        "/",
        f"""<img src="/it's-(1).jpg" alt="{MARKUP}"><img src="/b.jpg"><img src="/swatch.png" width="30" height="30">"""
        '<img src="/count?id=1" width="1" height="1"><a href="/posts/3/delete">x</a><a href="/hidden">x</a>',
    )
    site.page("/hidden", '<meta name="robots" content="noindex"><img src="/hit?id=2" width="1" height="1">')
    crawl(export=tmp_path / "review.html")
    site.requests.clear()
    page.goto((tmp_path / "review.html").as_uri())
    for title in page.locator("details:not([open]) summary").element_handles():
        title.click()
    listed = page.locator("details", has_text="Listed (2)")
    expect(listed.get_by_text(MARKUP)).to_be_visible()
    for image in page.locator("img").all():
        image.scroll_into_view_if_needed()
        expect(image).to_have_js_property("naturalWidth", 900)
    assert sorted(site.paths) == ["/b.jpg", "/it's-(1).jpg", "/swatch.png"]
    assert not page.locator("#planted").count()

    def option(group):
        return shlex.split(page.locator("details", has_text=group).locator("code").first.inner_text())

    site.page("/posts/3/delete", '<img src="/c.jpg">')
    (_, exclude), (_, image), (_, link) = map(option, ("Listed", Reason.ICON.text, Reason.ACTION.text))
    assert crawl(exclude_image=exclude, keep=[image, link]).listed == {
        "/": ["/b.jpg", "/swatch.png"],
        "/posts/3/delete": ["/c.jpg"],
    }


def test_of_100_000_pictures_only_the_first_are_drawn(site, page, tmp_path):
    pages = (
        Entry(site.url(f"/{n}"), [site.url(f"/{n}-{m}.jpg") for m in range(10)], sources=[Source.SRC] * 10)
        for n in range(10_000)
    )
    review.write(tmp_path / "review.html", pages, Summary(site=site.url()))
    page.goto((tmp_path / "review.html").as_uri())
    expect(page.locator("summary")).to_have_text("Listed (100,000)")
    expect(page.locator("li")).to_have_count(120)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("li")).to_have_count(240)
    page.get_by_role("searchbox").fill("/9999-")
    expect(page.locator("li")).to_have_count(10)

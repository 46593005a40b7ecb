import json

import pytest
from playwright.sync_api import expect

from auditing.samples import LICENCE, img, links, photo, picture, xmp
from search_console_mock import SearchConsole
from sitemap_images import Failed
from sitemap_images.auditing.report import page as packing

MARKUP = "</script><img src=x onerror=alert(1)><b id=planted>"
WIDTHS = pytest.mark.parametrize("width", [1280, 320], ids=["desktop", "phone"])
# The elements on show whose text is clipped, or that reach out of the window.
CUT_OFF = """[...document.querySelectorAll("body *")]
    .filter((each) => each.checkVisibility() && !each.closest("svg, select"))
    .filter((each) => (each.clientWidth && each.scrollWidth > each.clientWidth + 1)
        || each.getBoundingClientRect().right > innerWidth + 1)
    .map((each) => each.outerHTML.slice(0, 80))"""


@pytest.fixture
def show(browser, audit):
    """Audit the site and open its report, which must then make no request and log no error."""
    page, trouble = browser.new_page(), []
    page.set_default_timeout(30_000)
    expect.set_options(timeout=15_000)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda sent: sent.is_navigation_request() or sent.url[:5] == "data:" or trouble.append(sent.url))

    def open_report(view="", width=1280, **options):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto("about:blank")
        page.goto(f"{(audit(**options).out / 'report.html').as_uri()}#{view}")
        page.wait_for_selector("main:not([aria-busy])")
        return page

    yield open_report
    page.close()
    assert trouble == []


@pytest.fixture
def birds(site, serve):
    site.page("/missing.jpg", status=404)
    site.page(
        "/",
        img(serve("/wren.jpg", picture(size=(900, 600), xmp=xmp(creator="Ann Lee", licence=LICENCE))), "A wren at dusk")
        + img(serve("/heron.jpg", picture() + bytes(600_000)), alt=None)
        + img(serve("/avocet.jpg"), width=None)
        + img("/missing.jpg")
        + links("/waders/"),
    )
    site.page("/waders/", "<title>Waders</title>" + img("/heron.jpg", "A grey heron") + img("/avocet.jpg"))


def expect_tiles(page, *names):
    expect(page.locator("#images .results .tile b")).to_have_text(list(names))


def go(page, view):
    page.evaluate("(view) => { location.hash = view; arrive(); }", view)


def to_paper(page):
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")


@pytest.fixture
def flock(site, serve):
    """More pictures without alt text than a view shows at first."""
    site.page("/", "".join(img(serve(f"/{number}.jpg", picture(size=(300, 200))), None) for number in range(80)))


@WIDTHS
def test_the_first_screen_is_for_a_client(birds, show, width):
    page = show(width=width, max_pages=2, image_host="127.0.0.1")
    expect(page.locator(".verdict")).to_have_text("Google cannot show 1 of 4 pictures.")
    first = page.locator(".priorities li").first
    expect(first).to_be_in_viewport(ratio=1)
    for words in ("Repair the broken pictures", "Visitors get a gap", "1 picture on 1 page", "Who: Content editor"):
        expect(first).to_contain_text(words)
    expect(page.locator("#skipped")).to_contain_text("The main picture loads late")
    assert "--" not in page.locator("#summary").inner_text()
    assert page.locator("figure h3").all_inner_texts()[:2] == ["What Google can reach", "Weight"]


def test_filter_sort_and_search(birds, show):
    page = show("images")
    expect_tiles(page, "missing.jpg", "heron.jpg", "avocet.jpg", "wren.jpg")
    expect(page.locator(".tile img").last).to_have_js_property("naturalWidth", 280)
    for control, value, expected in [
        ("show", "With errors", ["missing.jpg"]),
        ("show", "No width and height", ["avocet.jpg"]),
        ("show", "Licensable", ["wren.jpg"]),
        ("show", "With findings", ["missing.jpg", "heron.jpg", "avocet.jpg"]),
        ("sort", "Heaviest", ["heron.jpg", "avocet.jpg", "missing.jpg"]),
        ("show", "All pictures", ["heron.jpg", "wren.jpg", "avocet.jpg", "missing.jpg"]),
        ("sort", "Largest", ["wren.jpg", "heron.jpg", "avocet.jpg", "missing.jpg"]),
        ("sort", "Address", ["avocet.jpg", "heron.jpg", "missing.jpg", "wren.jpg"]),
    ]:
        page.select_option(f"#images [name={control}]", label=value)
        expect_tiles(page, *expected)
    for words, expected in {"HERON": ["heron.jpg"], "dusk lee": ["wren.jpg"], "grey": ["heron.jpg"], "emu": []}.items():
        page.get_by_label("Search pictures").fill(words)
        expect_tiles(page, *expected)
    expect(page.get_by_role("status")).to_have_text("No picture matches.")


@WIDTHS
def test_a_picture_knows_all_its_pages(birds, site, show, width):
    page = show("images", width)
    for words in ("/waders/", site.url("/waders/")):
        page.get_by_label("Search pictures").fill(words)
        expect_tiles(page, "heron.jpg", "avocet.jpg")
    page.locator(".tile").first.click()
    bare, described = page.locator("#detail tbody tr").nth(0), page.locator("#detail tbody tr").nth(1)
    expect(bare).to_contain_text("(home page)No alt text")
    expect(described).to_contain_text("A grey heron")
    expect(described).not_to_contain_text("No alt text")
    described.get_by_role("link").click()
    expect(page.locator("#detail h2")).to_have_text("Waders")
    expect(page.locator("#detail tbody tr")).to_contain_text(["Heavy image", "None"])
    page.get_by_role("link", name="All pages").click()
    expect(page.locator("#pages tbody a")).to_have_text(["/ (home page)", "/waders/"])


@WIDTHS
def test_back_and_reload_give_the_same_view(birds, show, width):
    page = show("images", width)
    page.get_by_label("Search pictures").fill("o")
    page.select_option("#images [name=show]", "faulty")
    page.select_option("#images [name=sort]", "url")
    for leave, come_back in [
        (page.locator(".tile").first.click, page.go_back),
        (lambda: page.goto("about:blank"), page.go_back),
        (lambda: None, page.reload),
    ]:
        leave()
        come_back()
        expect_tiles(page, "avocet.jpg", "heron.jpg", "missing.jpg")
        assert [each.input_value() for each in page.locator("#images [name]").all()] == ["o", "faulty", "url"]


def test_a_finding_opens_all_its_pages(site, serve, show):
    pages = [f"/{number}" for number in range(152)]
    logo = img(serve("/logo.jpg"), alt=None)
    site.page("/", logo + links(*pages))
    for path in pages:
        site.page(path, f"{logo}<h1>Page {path}</h1>")
    page = show()
    for width in (1280, 320):
        page.set_viewport_size({"width": width, "height": 800})
        go(page, "findings")
        page.get_by_role("link", name="No alt text").click()
        page.get_by_role("link", name="All 153 pages").click()
        expect(page.locator("#detail .lines a")).to_have_count(153)


@WIDTHS
def test_a_broken_thumbnail_is_named(site, serve, show, width):
    site.page("/thumb.jpg", status=404)
    site.page("/", f'<a href="{serve("/original.jpg")}">{img("/thumb.jpg")}</a>')
    page = show("images", width)
    expect_tiles(page, "thumb.jpg", "original.jpg")
    expect(page.locator(".tile .marks")).to_have_text(["Broken image", "No findings"])


def test_each_page_has_its_own_detail(site, serve, show):
    owl = serve("/owl.jpg", picture(size=(1600, 1200)) + bytes(30_000))
    site.page("/", img(owl, width=100, height=75) + links("/more"))
    site.page("/more", img(owl, width=200, height=150))
    page = show("page?url=/more")
    expect(page.locator("#detail tbody")).to_contain_text("shown at 200")


def test_search_reads_encoded_urls(site, serve, show):
    site.page("/", img(serve("/%C3%89t%C3%A9(1).jpg")) + img(serve("/winter.jpg")))
    page = show("images")
    for words in ("été", "Été(1", "%c3%a9"):
        page.get_by_label("Search pictures").fill(words)
        expect_tiles(page, "Été(1).jpg")
    page.locator(".tile").click()
    expect(page.locator("#detail h2")).to_have_text("Été(1).jpg")


def test_by_keyboard_from_a_task_to_a_picture(birds, show):
    page = show()
    page.locator(".priorities a", has_text="Make the pictures lighter").press("Enter")
    expect(page.locator("#detail h2")).to_be_focused()
    page.locator("#detail .subject a").press("Enter")
    expect(page.locator("#detail .advice")).to_contain_text("Compress the file")
    page.go_back()
    expect(page.locator("#detail h2")).to_contain_text("Task 2 of")
    expect(page.locator("#detail .subject a")).to_be_focused()


def test_the_focus_survives_show_more_and_stays_clear_of_the_tab_bar(flock, show):
    page = show("finding?kind=alt-missing", thumbnails=0)
    page.get_by_role("button", name="Show more").press("Enter")
    expect(page.locator("#detail tbody tr").nth(60).locator("a").first).to_be_focused()
    is_clear = "document.activeElement.getBoundingClientRect().top >= document.querySelector('nav').offsetHeight"
    for _ in range(40):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(is_clear)


def test_every_count_links_to_a_list_of_that_length(birds, site, serve, audit, show):
    audit()
    icon = img(serve("/cart.png", picture("PNG", (16, 16))), None, width=16, height=16)
    site.page("/waders/", icon + img("/heron.jpg", None) + img(serve("/stilt.jpg"), None) + links("/gone"))
    page = show()
    counts = page.evaluate("""[...document.querySelectorAll(".facts a, .figures a, .steps a, #changes a")]
        .map((link) => [link.hash, link.closest(".steps li, .line")?.querySelector(".muted, b") ?? link])
        .map(([hash, said]) => [hash, parseInt(said.textContent.replace("(", ""))])
        .filter(([hash]) => !hash.includes("saving"))""")
    assert len(counts) > 20
    for view, expected in counts:
        go(page, view)
        rows = page.locator(
            "section:not(.away) :is(.rows tbody tr, .rows .tile)" if view != "#tasks" else "#tasks .task"
        )
        assert (view, rows.count()) == (view, expected)


def test_all_pictures_leads_back_to_the_search_and_a_reload_keeps_the_theme(birds, show):
    page = show("images")
    page.get_by_label("Search pictures").fill("heron")
    page.locator(".tile").click()
    page.locator("#theme").click()
    page.reload()
    expect(page.locator("html")).to_have_css("background-color", "rgb(14, 20, 33)")
    page.get_by_role("link", name="All pictures").click()
    expect_tiles(page, "heron.jpg")


def test_a_task_prints_whole_or_says_where_it_is_cut(flock, show):
    page = show("task?number=1", thumbnails=0)
    to_paper(page)
    expect(page.locator("tbody tr:visible")).to_have_count(80)
    page.evaluate("IN_PRINT.alone = 70")
    to_paper(page)
    expect(page.locator(".cut:visible")).to_contain_text("The other 10 are in")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.locator("#detail tbody tr")).to_have_count(60)


def test_a_filtered_list_prints_alone_and_names_its_filter(birds, show):
    page = show("images?show=faulty&q=heron")
    to_paper(page)
    expect(page.locator(".tile:visible b")).to_have_text(["heron.jpg"])
    expect(page.locator(".filter:visible")).to_have_text("With findings, matching “heron”")
    expect(page.locator("#summary")).to_be_hidden()


@pytest.mark.parametrize(("colour", "ground"), [("#fff", "rgba(0, 0, 0, 0)"), ("#123", "rgb(255, 255, 255)")])
def test_a_logo_stands_out_from_its_ground(site, show, tmp_path, colour, ground):
    site.page("/", "Words")
    (tmp_path / "logo.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 30 10"><path d="M0 0h9v9z" fill="{colour}"/></svg>'
    )
    page = show(logo=tmp_path / "logo.svg")
    expect(page.locator(".logo")).to_have_css("background-color", ground)


def test_nothing_is_cut_off_on_a_phone_or_on_paper(site, serve, show):
    path = f"/{'long' * 60}.jpg"
    site.page("/", f"<title>{'Long' * 40}</title>" + img(serve(path, photo(1)), alt=None))
    page = show(width=320, heavy_kb=50)
    details = ["task?number=1", "finding?kind=alt-missing", "page?url=/", f"image?url={path}"]
    for view in [*details, "tasks", "findings", "pages", "images", "about", "summary"]:
        go(page, view)
        assert (view, page.evaluate(CUT_OFF)) == (view, [])
    to_paper(page)
    page.set_viewport_size({"width": 690, "height": 1000})
    assert page.evaluate(CUT_OFF) == []
    for selector in ("#savings", "#task-1", "#kind-alt-missing table", "#pages .paper table", "#images .paper .tile"):
        expect(page.locator(selector)).to_be_visible()
    expect(page.locator("#images .paper .tile b")).to_have_text(path[1:])
    expect(page.locator("#images form")).to_be_hidden()


def test_title_logo_and_dark_theme(birds, show, tmp_path):
    (tmp_path / "logo.png").write_bytes(picture("PNG", (120, 40)))
    page = show(title=MARKUP, logo=tmp_path / "logo.png")
    assert page.title() == page.locator("h1").inner_text() == MARKUP
    expect(page.locator(".logo")).to_have_js_property("naturalWidth", 120)
    light, dark = "rgb(245, 246, 249)", "rgb(14, 20, 33)"
    expect(page.locator("html")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_css("background-color", dark)
    page.locator("#theme").click()
    expect(page.locator("html")).to_have_css("background-color", light)


def test_a_logo_that_is_no_image_is_refused_before_the_crawl(site, audit, tmp_path):
    (tmp_path / "logo.png").write_text("Words")
    with pytest.raises(Failed, match="is no image"):
        audit(logo=tmp_path / "logo.png")
    assert site.requests == []


def test_what_a_site_wrote_stays_text(site, serve, show):
    svg = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"><text id="planted">drawn-words</text></svg>'
    data = json.dumps({"@type": "ImageObject", "contentUrl": "/a.jpg", "license": "javascript:alert(1)"})
    site.page(
        "/",
        f"<title>{MARKUP}</title>"
        + img(serve("/a.jpg", picture(xmp=xmp(creator=MARKUP, licence=MARKUP))), alt=MARKUP)
        + img(serve("/%3Cb%20id=planted%3E'.jpg", photo(1)), alt=None)
        + img(serve("/drawing.svg", svg))
        + f'<script type="application/ld+json">{data}</script>',
    )
    page = show(heavy_kb=50)
    for view, text in {
        "summary": "/<b id=planted>'.jpg",
        "image?url=/a.jpg": "javascript:alert(1)",
        "finding?kind=licence-conflict": MARKUP,
        "finding?kind=alt-missing": "/<b id=planted>'.jpg",
        "page?url=/": MARKUP,
        "pages": MARKUP,
        "images": "<b id=planted>'.jpg",
    }.items():
        go(page, view)
        assert text in page.locator("main").inner_text()
        assert page.locator("#planted, [onerror], a:not([href^='http'], [href^='#'])").count() == 0
        assert page.locator("img:not([src^='data:image/webp;'])").count() == 0
    assert "drawn-words" not in page.content()


def test_an_address_that_names_nothing(birds, show):
    page = show("images?show=nothing&sort=nothing&limit=x")
    expect(page.locator(".tile")).to_have_count(4)
    for view in ("image?url=/emu.jpg", "page", "finding?kind=constructor", "task?number=99"):
        go(page, view)
        expect(page.locator("#detail h2")).to_contain_text("has no such")


def test_changes_since_the_last_audit(birds, site, serve, audit, show):
    audit()
    serve("/missing.jpg")
    site.page("/wren.jpg", status=410)
    page = show()
    expect(page.locator("#changes")).to_contain_text("1 new")
    to_paper(page)
    expect(page.locator("#changes li:visible")).to_have_text("/missing.jpg")
    page.emulate_media(media="screen")
    go(page, "images?show=new")
    expect_tiles(page, "wren.jpg")


def test_a_large_report_comes_in_parts_and_says_where_it_is_cut(flock, show, monkeypatch):
    monkeypatch.setattr(packing, "_ROWS_A_CHUNK", 35)
    page = show("images", thumbnails=0)
    expect(page.get_by_role("status")).to_have_text("Showing 60 of 80.")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".tile")).to_have_count(80)
    monkeypatch.setitem(packing.BUDGETS, "images", 0)
    page = show("images", thumbnails=0)
    expect(page.get_by_role("status")).to_contain_text("images.csv has them all")
    go(page, "page?url=/")
    expect(page.get_by_role("status")).to_contain_text("uses.csv has all 80")


def test_a_crawl_that_was_cut_short_says_so_at_the_top(site, show):
    site.page("/", '<a href="/more">More</a>')
    page = show(max_pages=1)
    page.locator(".caveat", has_text="may be incomplete").get_by_role("link").click()
    expect(page.locator("#about")).to_contain_text("--max-pages 1")


def test_a_site_without_pictures_has_no_chart(site, show):
    site.page("/", "<p>Words")
    page = show()
    expect(page.locator(".verdict")).to_have_text("No pictures were found on 1 page.")
    expect(page.locator("figure, #savings")).to_have_count(0)


def test_pages_show_and_sort_by_their_impressions(birds, site, show, tmp_path):
    with SearchConsole(tmp_path) as google:
        google.properties[site.url()] = "siteFullUser"
        google.traffic[site.url("/waders/")] = 1200, 7
        page = show("pages?sort=impressions", **google.options)
    expect(page.locator("#pages tbody tr").first).to_contain_text("1,200 impressions, 7 clicks")

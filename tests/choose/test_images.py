import pytest

from servers import Answer, png
from sitemap_images import Reason

UP = "/wp-content/uploads"


def test_check_images(site, crawl):
    site.page(
        "/", '<img src="/ok.jpg" srcset="/gone.jpg 2x"><img src="/html.jpg"><img src="/tiny.png"><img src="/tif.jpg">'
    )
    site.page("/gone.jpg", status=404)
    site.page("/html.jpg", "<!doctype html><svg></svg>")
    site.page("/tiny.png", png(16, 16))
    site.page("/tif.jpg", b"II*\0....")
    crawled = crawl(check_images=True)
    assert crawled.listed == {"/": ["/ok.jpg"]}
    assert crawled.summary.images_left_out == {Reason.NOT_IMAGE: 1, Reason.ICON: 1, Reason.FORMAT: 1}


def test_a_guess_is_confirmed_by_its_first_bytes(site, crawl):
    site.page("/", '<a href="/huge.png">x</a>')
    site.page("/huge.png", png() + bytes(30_000_000))
    crawled = crawl()
    assert crawled.listed == {"/": ["/huge.png"]}
    assert crawled.summary.downloaded_bytes < 2_000_000
    assert site.requests[-1].headers["Range"].startswith("bytes=0-")


def test_an_original_is_not_asked_for_by_default(site, crawl):
    site.page("/", f'<img src="{UP}/a-300x200.jpg"><img src="{UP}/b-scaled.jpg">')
    assert crawl().listed == {"/": [f"{UP}/a-300x200.jpg", f"{UP}/b-scaled.jpg"]}
    assert f"{UP}/a.jpg" not in site.paths
    assert crawl(originals=True).listed == {"/": [f"{UP}/a.jpg", f"{UP}/b-scaled.jpg"]}


def test_image_host_keeps_every_request_home(site, cdn, crawl):
    other = cdn.origin.replace("127.0.0.1", "localhost")
    site.page("/robots.txt", f"Sitemap: {other}/map.xml")
    site.page(
        "/", f'<img src="/a.jpg"><img src="{other}/b.jpg"><img src="{other}/c.jpg"><script src="{other}/a.js"></script>'
    )
    assert crawl(image_host="127.0.0.1", check_images=True).listed == {"/": ["/a.jpg"]}
    assert cdn.requests == []
    assert crawl().summary.other_hosts == ["localhost"]


def test_another_hosts_failing_robots_drops_nothing(site, cdn, crawl):
    site.page("/", f'<img src="{cdn.url("/a.jpg")}">')
    cdn.page("/robots.txt", status=500)
    crawled = crawl(check_images=True)
    assert crawled.listed == {"/": [cdn.url("/a.jpg")]}
    assert "robots.txt could not be had" in crawled.summary.warnings[0]
    assert set(cdn.paths) == {"/robots.txt"}


@pytest.mark.parametrize("script", ['<script>x="cover.jpg"</script>', '<script src="/a.js"></script>'])
@pytest.mark.parametrize("exists", [True, False])
def test_a_relative_name_is_tried_on_every_page_only_if_it_answers(site, crawl, script, exists):
    site.page("/", '<img src="/a.jpg">' + "".join(f'<a href="/album{n}/">x</a>' for n in range(60)))
    site.page("/a.js", 'x="cover.jpg"')
    site.fallback = lambda request: Answer(request.path + script)
    for folder in ["", *(f"/album{n}" for n in range(60) if not exists)]:
        site.page(f"{folder}/cover.jpg", status=404)
    assert len(crawl().listed) == (61 if exists else 1)
    assert exists or sum("cover" in path for path in site.paths) <= 6


def test_pictures_of_a_shared_script_are_listed_once(site, crawl):
    script = '<script src="/site.js"></script>'
    site.page("/", '<a href="/deep/er">d</a><a href="/top">t</a>')
    site.page("/top", "<p>top" + script)
    site.page("/deep/er", '<img src="/shown.jpg">' + script)
    site.page("/site.js", 'a = ["/only-here.jpg", "/shown.jpg"]')
    assert crawl().listed == {"/deep/er": ["/shown.jpg"], "/top": ["/only-here.jpg"]}
    assert site.paths.count("/site.js") == 1


def test_a_strangers_script_is_not_read(site, cdn, crawl):
    other = cdn.origin.replace("127.0.0.1", "localhost")
    site.page(
        "/", f'<img src="/a.jpg"><script src="{other}/ads.js"></script><link rel=stylesheet href="{other}/a.css">'
    )
    assert crawl().listed == {"/": ["/a.jpg"]}
    assert cdn.requests == []


def test_stylesheet_imports_end_in_a_circle_and_icons_are_measured(site, crawl):
    site.page("/", '<link rel="stylesheet" href="/a.css"><p class="x">')
    site.page("/a.css", '@import "css/b.css"; .x{background:url(icon.png)}')
    site.page("/css/b.css", "@import url(/a.css); .x::after{content:url(b.jpg)}")
    site.page("/icon.png", png(24, 24))
    assert crawl().listed == {"/": ["/css/b.jpg"]}


def test_a_site_wide_image_makes_room_on_a_full_page(site, crawl):
    site.page("/", '<img src="/logo.png">' + "".join(f'<a href="/{n}">x</a>' for n in range(12)))
    site.fallback = lambda request: Answer(f'<img src="/logo.png">{request.path}')
    site.page("/0", '<img src="/logo.png">' + "".join(f'<img src="/{n}.jpg">' for n in range(1001)))
    assert crawl().listed == {"/": ["/logo.png"], "/0": [f"/{n}.jpg" for n in range(1000)]}


def test_a_link_that_is_an_image_is_the_best_size(site, crawl):
    site.page(
        "/", '<a href="/file/1"><img src="/t1.jpg"></a><a href="/go"><img src="/t2.jpg"></a><a href="/file/3">3</a>'
    )
    for path in ("/file/1", "/file/3"):
        site.page(path, png(shows=path), headers={"Content-Type": "image/png"})
    site.redirect("/go", to="/full.jpg")
    assert crawl().listed == {"/": ["/file/1", "/full.jpg", "/file/3"]}


def test_a_duplicates_picture_joins_its_canonical_if_no_page_has_it(site, crawl):
    site.page("/", '<img src="/a.jpg"><a href="/?page=2">2</a><a href="/b">b</a>')
    site.page("/?page=2", f'<link rel="canonical" href="/"><img src="{UP}/b-150x150.jpg"><img src="/c.jpg">')
    site.page("/b", f'<img src="{UP}/b.jpg">')
    assert crawl().listed == {"/": ["/a.jpg", "/c.jpg"], "/b": [f"{UP}/b.jpg"]}


def test_exclude_image_takes_every_size(site, crawl):
    site.page("/", f'<img src="/a.jpg"><img src="{UP}/me-300x200.jpg"><img src="/s.jpg" srcset="/priv%C3%A9/l.jpg 2x">')
    crawled = crawl(exclude_image=[r"me\.jpg", "^/privé/"])
    assert crawled.listed == {"/": ["/a.jpg"]}
    assert crawled.summary.images_left_out == {Reason.EXCLUDED: 2}


def test_an_exclude_that_matches_only_images_says_so(site, crawl):
    site.page("/", '<img src="/photos/a.jpg"><img src="/old/b.jpg"><a href="/old/">old</a>')
    [warning] = crawl(exclude=["^/photos/", "^/old/"]).summary.warnings
    assert "^/photos/" in warning
    assert "--exclude-image" in warning


def test_own_pictures_leaves_a_teaser_to_its_page(site, crawl):
    teasers = "".join(f'<a href="/{name}"><img src="{UP}/{name}-150x150.jpg"></a>' for name in ("a", "b", "moved"))
    site.page("/", teasers)
    site.page("/a", f'<img src="{UP}/a.jpg">')
    site.page("/b", f'<a href="/"><img src="{UP}/b.jpg"></a>')
    site.redirect("/moved", to="/c")
    site.page("/c", f'<img src="{UP}/moved.jpg">')
    crawled = crawl(own_pictures=True)
    assert crawled.listed["/"] == [f"{UP}/b-150x150.jpg"]
    assert crawled.summary.images_left_out == {Reason.TEASER: 2}


def test_all_pages_keeps_alternates_on_other_hosts(site, crawl, out):
    site.page("/", '<link rel=alternate hreflang=de href="https://de.shop.test/"><img src="/a.jpg">')
    crawl(all_pages=True)
    assert 'href="https://de.shop.test/"' in (out / "sitemap-images.xml").read_text()


def test_an_applications_own_assets_are_not_asked_for(site, crawl):
    site.page("/", '<p>Dishes<script src="/app.js"></script>')
    site.page("/app.js", 'toolbar = [{icon: "bold.png"}]; menu = [{image: "/soup.jpg"}]')
    crawled = crawl(render="never")
    assert crawled.listed == {"/": ["/soup.jpg"]}
    assert crawled.summary.images_left_out == {Reason.APP_ASSET: 1}
    assert "/bold.png" not in site.paths

import io
import json

import pytest
from PIL import Image

from auditing.samples import LICENCE, bomb, exif, img, links, og_image, photo, picture, sitemap, xmp
from servers import Answer
from sitemap_images.auditing.findings import Group, Kind

PUBLIC = "https://gallery.example"
LARGE_PREVIEWS = '<meta name="robots" content="max-image-preview:large">'
SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 3"><path d="M0 0h4v3z"/></svg>'


def canonical(path):
    return f'<head><link rel="canonical" href="{path}"></head>'


def json_ld(url, **fields):
    data = {"@type": "ImageObject", "contentUrl": url} | fields
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def test_each_planted_fault_is_found_and_nothing_else(site, cdn, serve, audit):
    cdn.page("/far.jpg", picture())
    site.page("/html.jpg", "<!doctype html><p>Sorry", headers={"Content-Type": "image/jpeg"})
    site.page("/missing.jpg", status=404)
    site.page("/missing-large.jpg", status=404)
    site.redirect("/moved.jpg", serve("/new-place.jpg"))
    twin = picture()
    plain = [
        "/missing.jpg",
        "/html.jpg",
        "/moved.jpg",
        cdn.url("/far.jpg"),
        serve("/cut.jpg", picture()[:-300]),
        serve("/bomb.png", bomb(50_000)),
        serve("/private/owl.jpg"),
        serve("/not-for-us/owl.jpg"),
        serve("/tagged.jpg", headers={"X-Robots-Tag": "googlebot-image: noindex"}),
        serve("/scan.tif", picture("TIFF")),
        serve("/signed.jpg?Expires=1700000000"),
        serve("/twin-a.jpg", twin),
        serve("/twin-b.jpg", twin),
        serve("/heavy.jpg", picture() + bytes(600_000)),
        serve("/large.jpg", picture(size=(1600, 1200)) + bytes(30_000)),
        serve("/home.jpg", picture(exif=exif((48.0, 51.0, 30.0)))),
        serve("/really-png.jpg", picture("PNG")),
        serve("/IMG_4821.jpg"),
        serve("/credited.jpg", picture(xmp=xmp(creator="Ann Lee"))),
        serve("/disputed.jpg", picture(xmp=xmp(creator="Ann Lee", licence=LICENCE))),
    ]
    special = {
        "/css.jpg": '<div style="background: url(/css.jpg)"></div>',
        "/script.jpg": '<script>show("/script.jpg")</script>',
        "/deferred.jpg": img(None, data_src="/deferred.jpg"),
        "/no-alt.jpg": img("/no-alt.jpg", alt=None),
        "/named.jpg": img("/named.jpg", alt="named.jpg"),
        "/vague.jpg": img("/vague.jpg", alt="Photo 3"),
        "/unsized.jpg": img("/unsized.jpg", width=None, height=None),
        "/small.jpg": f'<a href="/missing-large.jpg">{img("/small.jpg")}</a>',
    }
    for path in special:
        serve(path)
    serve("/css.jpg", photo(1))
    site.page(
        "/",
        "".join([*map(img, plain), *special.values(), img(serve("/unlisted.jpg"))])
        + json_ld("/disputed.jpg", creator={"name": "Bo Chen"})
        + links("/noindex", "/noimageindex", "/closed", "/long", "/gone", "/hop-1", "/copy", "/day/1"),
    )
    site.page("/noindex", '<meta name="robots" content="noindex">' + img(serve("/hidden-1.jpg")))
    site.page("/noimageindex", img(serve("/hidden-2.jpg")), headers={"X-Robots-Tag": "noimageindex"})
    site.page("/closed", img(serve("/hidden-3.jpg")))
    site.page("/long", f"<p>{'words ' * 360_000}</p>" + img(serve("/late.jpg")))
    site.page("/copy", canonical("/nowhere") + "A copy")
    site.redirect("/hop-1", "/hop-2")
    site.redirect("/hop-2", "/")
    site.fallback = lambda request: (
        Answer(links(f"/day/{int(request.path[5:]) + 1}")) if request.path.startswith("/day/") else Answer(status=404)
    )
    site.page(
        "/robots.txt",
        "User-agent: Googlebot\nDisallow: /private/\nDisallow: /closed\n"
        "User-agent: sitemap-images\nDisallow: /not-for-us/\n",
    )
    site.page("/sitemap.xml", sitemap(PUBLIC, {"/": [*plain, *special, "/removed.jpg"], "/long": ["/late.jpg"]}))

    result = audit(public_url=PUBLIC)

    [trap] = [path for kind, path in result.findings if kind == "trap"]
    assert trap.startswith("/day/")
    planted = {
        ("broken", "/missing.jpg"),
        ("broken", "/html.jpg"),
        ("broken-full-size", "/missing-large.jpg"),
        ("damaged", "/cut.jpg"),
        ("too-large", "/bomb.png"),
        ("robots-txt", "/private/owl.jpg"),
        ("unchecked", "/not-for-us/owl.jpg"),
        ("x-robots-tag", "/tagged.jpg"),
        ("unsupported-format", "/scan.tif"),
        ("expiring-url", "/signed.jpg?Expires=1700000000"),
        ("page-noindex", "/hidden-1.jpg"),
        ("page-noimageindex", "/hidden-2.jpg"),
        ("page-blocked", "/hidden-3.jpg"),
        ("redirected", "/moved.jpg"),
        ("insecure", cdn.url("/far.jpg")),
        ("other-host", cdn.url()),
        ("css-only", "/css.jpg"),
        ("script-only", "/script.jpg"),
        ("no-src", "/deferred.jpg"),
        ("late", "/late.jpg"),
        ("not-in-sitemap", "/unlisted.jpg"),
        ("stale-in-sitemap", "/removed.jpg"),
        ("duplicate-file", "/twin-b.jpg"),
        ("alt-missing", "/no-alt.jpg"),
        ("alt-file-name", "/named.jpg"),
        ("alt-poor", "/vague.jpg"),
        ("heavy", "/heavy.jpg"),
        ("oversized", "/large.jpg"),
        ("gps", "/home.jpg"),
        ("no-dimensions", "/unsized.jpg"),
        ("wrong-extension", "/really-png.jpg"),
        ("camera-name", "/IMG_4821.jpg"),
        ("licence-conflict", "/disputed.jpg"),
        ("licence-incomplete", "/credited.jpg"),
        ("broken-link", "/gone"),
        ("canonical", "/nowhere"),
        ("redirect-chain", "/hop-1"),
        ("trap", trap),
    }
    assert result.found == planted
    # These have sites of their own.
    others = {"no-sitemap", "sitemap-without-images", "canonical-site-wide", "near-duplicate", "lazy-hero"}
    others |= {"dead-in-sitemap", "dead-in-list", "blocked-unmeasured"}
    assert {kind for kind in Kind if kind.group is not Group.RESULTS} - {kind for kind, _ in planted} == others
    assert result.pages("canonical", "/nowhere") == ["/copy"]
    assert result.data["coverage"] == {
        "listed": 16,
        "unlisted": 1,
        "hard-to-find": 4,
        "blocked": 11,
        "unchecked": 1,
        "decoration": 0,
    }
    assert "/not-for-us/owl.jpg" not in site.paths


def test_a_clean_site_has_no_findings(site, serve, audit):
    large = serve("/wp-content/uploads/owl.jpg", picture(size=(2000, 1500)))
    sized = f"{serve('/wp-content/uploads/owl-400x300.jpg')} 400w, {large} 2000w"
    markup = {
        "/wp-content/uploads/owl.jpg": img("/wp-content/uploads/owl-400x300.jpg", alt="Owl", srcset=sized),
        "/full.jpg": f'<a href="{serve("/full.jpg", picture() + bytes(900_000))}">{img(serve("/thumb.jpg"))}</a>',
        "/deferred.jpg": img(None, data_src=serve("/deferred.jpg")) + f"<noscript>{img('/deferred.jpg')}</noscript>",
        "/zoom.jpg": img(
            serve("/unzoomed.jpg"), data_zoom_image=serve("/zoom.jpg", picture(size=(2000, 1500)) + bytes(900_000))
        ),
        "/rule.png": img(serve("/rule.png", picture("PNG")), alt=""),
        "/map.svg": img(serve("/map.svg", SVG)),
        "/café.webp": img("/café.webp"),
        "/auto.jpg": img(serve("/auto.jpg", picture("WEBP"), headers={"Vary": "Accept"})),
        "/sold.jpg": img(serve("/sold.jpg", picture(xmp=xmp(creator="Ann Lee", licence=LICENCE)))),
    }
    serve("/caf%C3%A9.webp", picture("WEBP"))
    icons = img(serve("/cart.png", picture("PNG", (16, 16))), alt="", width=None, height=None)
    site.page(
        "/",
        og_image("/wp-content/uploads/owl.jpg")
        + LARGE_PREVIEWS
        + "".join(markup.values())
        + icons
        + links("/basket", "/old", "/members", "/File:Owl.jpg"),
    )
    site.page("/basket", '<meta name="robots" content="noindex">' + img("/wp-content/uploads/owl-400x300.jpg"))
    site.page(
        "/about",
        canonical("/about")
        + LARGE_PREVIEWS
        + og_image("/wp-content/uploads/owl.jpg")
        + '<div style="background: url(/rule.png)"></div>',
    )
    site.page("/members", status=403)
    site.page("/File:Owl.jpg", "<p>About this file", headers={"Content-Type": "text/html"})
    site.redirect("/old", "/about")
    site.page("/sitemap.xml", sitemap(site.origin, {"/": list(markup), "/about": []}))

    result = audit()

    assert result.findings == {}
    assert result.data["coverage"]["listed"] == len(result.images) == len(markup)


def test_our_own_sitemap_satisfies_the_audit(site, serve, crawl, audit, tmp_path):
    pages = [f"/{number}" for number in range(12)]
    logo = img(serve("/logo.jpg"))
    site.page("/", logo + links(*pages))
    for page in pages:
        site.page(page, logo + img(serve(f"{page}.jpg")))
    crawl(out=tmp_path / "maps", state=tmp_path / "crawl.db")
    site.page("/sitemap-images.xml", (tmp_path / "maps/sitemap-images.xml").read_bytes())
    site.page("/robots.txt", f"Sitemap: {site.url('/sitemap-images.xml')}")
    assert {kind for kind, _ in audit().findings} == {"preview-missing", "preview-not-enabled"}


def test_a_site_wide_image_is_one_finding_and_one_download(site, serve, audit):
    pages = [f"/{number}" for number in range(40)]
    logo = img(serve("/logo.jpg"), alt=None)
    site.page("/", logo + links(*pages))
    for page in pages:
        site.page(page, f"{logo}<h1>{page}</h1>")
    result = audit()
    assert set(result.findings) == {("alt-missing", "/logo.jpg"), ("no-sitemap", "/")}
    assert result.pages("alt-missing", "/logo.jpg") == sorted(["/", *pages])
    assert result.images["/logo.jpg"]["page_count"] == 41
    assert site.paths.count("/logo.jpg") == 2  # to measure it, and to download it


def test_a_broken_src_is_found_behind_a_sound_larger_size(site, serve, audit):
    site.page("/thumb.jpg", status=404)
    site.page("/icon.png", status=404)
    site.page("/", f'<a href="{serve("/full.jpg")}">{img("/thumb.jpg")}</a>' + img("/icon.png", width=16, height=16))
    assert audit().found == {("broken", "/thumb.jpg"), ("broken", "/icon.png")}


def test_a_stand_in_is_no_src(site, serve, audit):
    site.page("/", img("/blank.gif", data_src=serve("/a.jpg")) + img("data:,", data_src=serve("/b.jpg")))
    assert audit().found == {("no-src", "/a.jpg"), ("no-src", "/b.jpg")}


def test_one_canonical_on_most_pages(site, audit):
    pages = [f"/{number}" for number in range(12)]
    site.page("/", links(*pages))
    for page in pages:
        site.page(page, canonical("/") + page)
    result = audit()
    assert result.found == {("canonical-site-wide", "/")}
    assert result.pages("canonical-site-wide", "/") == sorted(pages)


def test_faulty_links_and_canonicals_say_what_is_wrong(site, audit):
    site.page("/", canonical("https://elsewhere.example/") + links("/a", "/b", "/c", "/loop", "/to-gone"))
    site.page("/a", canonical("/moved"))
    site.page("/b", canonical("/noindex"))
    site.page("/c", canonical("/b"))
    site.page("/noindex", '<meta name="robots" content="noindex">')
    for path, target in {"/moved": "/", "/loop": "/back", "/back": "/loop", "/to-gone": "/gone"}.items():
        site.redirect(path, target)
    site.page("/sitemap.xml", sitemap(site.origin, {"/deleted": ["/owl.jpg"]}))
    details = {name: each["detail"].replace(site.origin, "") for name, each in audit().findings.items()}
    assert details == {
        ("canonical", "https://elsewhere.example/"): "Named as canonical, but it is on another site",
        ("canonical", "/moved"): "Named as canonical, but it redirects to /",
        ("canonical", "/noindex"): "Named as canonical, but it is noindex",
        ("canonical", "/b"): "Named as canonical, but it names /noindex as its own canonical",
        ("broken-link", "/loop"): "Redirects in a loop",
        ("broken-link", "/to-gone"): "Redirects to /gone: HTTP 404",
        ("dead-in-sitemap", "/deleted"): "HTTP 404",
        ("stale-in-sitemap", "/owl.jpg"): "The page is gone",
    }


@pytest.mark.parametrize("options", [{}, {"max_depth": 1}])
def test_sitemaps_are_read_once(site, serve, audit, options):
    site.page("/", img(serve("/owl.jpg")))
    site.page("/sitemap.xml", sitemap(site.origin, {"/": []}))
    assert audit(**options).found == {("sitemap-without-images", "/")}
    assert site.paths.count("/sitemap.xml") == 1


def test_a_failing_sitemap_blames_no_image(site, serve, audit):
    site.page("/", img(serve("/owl.jpg")))
    site.page("/sitemap.xml", status=500)
    result = audit()
    assert not {kind for kind, _ in result.findings if "sitemap" in kind}
    assert result.data["skipped"]["not-in-sitemap"] == "a sitemap failed to load"
    assert "A sitemap failed to load" in result.data["warnings"][-1]


def test_thresholds_are_options(site, serve, audit):
    site.page("/", img(serve("/owl.jpg", picture(size=(800, 600)) + bytes(30_000))))
    assert audit().found == set()
    assert audit(heavy_kb=1, oversize=1.5).found == {("heavy", "/owl.jpg"), ("oversized", "/owl.jpg")}


def test_alt_texts_and_file_names(site, serve, audit):
    cases = {
        "/owl.jpg": ("Owl", None),
        "/barn-owl.jpg": ("Barn owl", None),
        "/t-shirt.jpg": ("T-shirt", None),
        "/saving.jpg": ("How to save a drawing as logo.png", None),
        "/img-header.jpg": ("Hills", None),
        "/p1.jpg": ("Page one", None),
        "/image-of.jpg": ("Image of a barn owl", None),
        "/year.jpg": ("1984", None),
        "/stars.jpg": ("★★★★☆", None),
        "/dots.jpg": ("...", "alt-poor"),
        "/word.jpg": ("image", "alt-poor"),
        "/keywords.jpg": ("cheap owls, " * 39, "alt-poor"),
        **{f"/same-{n}.jpg": ("Owl shop", "alt-poor") for n in range(8)},
        **{f"/view-{n}.jpg": ("Oak chair", None) for n in range(4)},
        "/barn_owl_2.jpg": ("barn_owl_2", "alt-file-name"),
        "/a.jpg": ("../images/other.PNG", "alt-file-name"),
        "/b.jpg": ("DSC 0042", "alt-file-name"),
        "/wp-content/uploads/red-kite-400x300.jpg": ("red-kite", "alt-file-name"),
        "/wp-content/uploads/DSC_0042-400x300.jpg": ("Hills", "camera-name"),
        "/PXL_20260704_101500123.jpg": ("Hills", "camera-name"),
        "/Screenshot-2026-07-04-at-10.15.00.jpg": ("Hills", "camera-name"),
    }
    site.page("/", "".join(img(serve(path), alt) for path, (alt, _) in cases.items()))
    assert audit().found == {(kind, path) for path, (_, kind) in cases.items() if kind}


def test_licences_come_from_the_page_and_the_file(site, serve, audit):
    whole = {"creator": "Ann Lee", "credit": "Lee Photo", "copyright": "© Ann", "licensor": "https://shop.example/"}
    paths = [
        serve("/file.jpg", picture(xmp=xmp(licence=LICENCE, **whole))),
        serve("/page.jpg"),
        serve("/both.jpg", picture(xmp=xmp(copyright="© 2026 Ann Lee", licence=LICENCE.replace("https", "http")))),
        serve("/clash.jpg", picture(xmp=xmp(licence=LICENCE))),
        serve("/words.jpg", picture(xmp=xmp(licence="All rights reserved"))),
        serve("/bare.jpg"),
    ]
    site.page(
        "/",
        "".join(map(img, paths))
        + json_ld("/page.jpg", license=LICENCE, creditText="Lee Photo")
        + json_ld("/both.jpg", license=LICENCE, copyrightNotice="Ann Lee")
        + json_ld("/clash.jpg", license="https://licences.example/by-nc/4.0/"),
    )
    result = audit()
    assert result.found == {("licence-conflict", "/clash.jpg"), ("licence-incomplete", "/words.jpg")}
    assert {path: (each["licensable"], each["licence_from"]) for path, each in result.images.items()} == {
        "/file.jpg": (True, "file"),
        "/page.jpg": (True, "structured data"),
        "/both.jpg": (True, "structured data and file"),
        "/clash.jpg": (True, "structured data and file"),
        "/words.jpg": (False, "file"),
        "/bare.jpg": (False, ""),
    }
    assert whole.items() <= result.images["/file.jpg"].items()
    assert result.images["/page.jpg"]["licence_lacks"] == ["creator", "copyright", "licensor"]
    assert result.images["/clash.jpg"]["licence"] == "https://licences.example/by-nc/4.0/"


@pytest.mark.parametrize(("path", "is_seed"), [("/sitemap-images.xml", False), ("/maps/pictures.xml", True)])
def test_a_sitemap_that_robots_txt_does_not_name(site, serve, audit, path, is_seed):
    site.page("/", img(serve("/owl.jpg")) + img(serve("/new.jpg")))
    site.page("/robots.txt", f"Sitemap: {site.url('/pages.xml')}")
    site.page("/pages.xml", sitemap(site.origin, {"/": []}))
    site.page(path, sitemap(site.origin, {"/": ["/owl.jpg"]}))
    assert audit(seed=[site.url(path)] if is_seed else []).found == {("not-in-sitemap", "/new.jpg")}


def test_what_harms_visitors_is_reported_of_every_file_that_a_page_loads(site, cdn, serve, audit):
    cdn.page("/avatar/ann.jpg", photo(1, (1600, 1200)))
    site.page("/dot.png", status=404)
    avatar = img(cdn.url("/avatar/ann.jpg"), "Ann", width=96, height=96, **{"class": "avatar"})
    icons = img(serve("/IMG_0001.png", picture("PNG", (16, 16))), None, width=None) + img(serve("/fine.png"), width=16)
    bullet = "<style>li { background: url(/dot.png) no-repeat; width: 8px; height: 8px }</style><li></li>"
    site.page(
        "/", avatar + icons + bullet + img(cdn.url("/count.gif"), None, width=1, height=1) + img(serve("/owl.jpg"))
    )
    result = audit(heavy_kb=100)
    portrait = cdn.url("/avatar/ann.jpg")
    assert result.found - {("other-host", cdn.url())} == {
        ("heavy", portrait),
        ("oversized", portrait),
        ("alt-missing", "/IMG_0001.png"),
        ("broken", "/dot.png"),
    }
    assert result.images[portrait]["saving"] > 100_000
    assert (result.images["/IMG_0001.png"]["coverage"], "/fine.png" in result.images) == ("decoration", False)
    assert "/count.gif" not in cdn.paths


def test_a_file_is_weighed_as_browsers_get_it(site, audit):
    light, heavy = picture("WEBP"), picture() + bytes(988_000)
    site.routes["/owl.jpg"] = lambda request: Answer(
        light if "image/webp" in request.headers["Accept"] else heavy, headers={"Vary": "Accept"}
    )
    site.page("/", img("/owl.jpg"))
    result = audit()
    assert (result.found, result.images["/owl.jpg"]["bytes"]) == (set(), len(light))


def test_google_follows_ten_redirects(site, serve, audit):
    for name, hops in (("ten", 10), ("eleven", 11)):
        for hop in range(hops):
            site.redirect(f"/{name}/{hop}.jpg", f"/{name}/{hop + 1}.jpg")
        serve(f"/{name}/{hops}.jpg")
    site.page("/", img("/ten/0.jpg") + img("/eleven/0.jpg"))
    assert audit().found == {("redirected", "/ten/0.jpg"), ("broken", "/eleven/0.jpg")}


@pytest.mark.parametrize(
    ("agent", "expected"), [("Googlebot-Image", set()), ("*", {("blocked-unmeasured", "/shut/a.png")})]
)
def test_a_blocked_icon_is_no_error(site, serve, audit, agent, expected):
    site.page("/robots.txt", f"User-agent: {agent}\nDisallow: /shut/")
    unsized, sized = (serve(f"/shut/{name}.png", picture("PNG", (12, 12))) for name in "ab")
    site.page(
        "/", img(unsized, width=None, height=None) + img(sized, width=12, height=12) + img(serve("/shut/owl.png"))
    )
    found = {each for each in audit().found if each[0] not in ("no-dimensions", "wrong-extension")}
    assert found == {("robots-txt", "/shut/owl.png"), *expected}


def test_a_background_is_a_finding_only_if_it_is_a_picture(site, serve, audit):
    Image.linear_gradient("L").resize((1600, 900)).save(gradient := io.BytesIO(), "JPEG")
    files = {"/a.jpg": gradient.getvalue(), "/b.svg": SVG.replace("4 3", "1600 900"), "/c.jpg": photo(1)}
    wall = f"<style>body {{ background: url({serve('/d.jpg', photo(2))}) }}</style><body>"
    boxes = "".join(f'<div style="background: url({serve(path, body)})"></div>' for path, body in files.items())
    site.page("/", wall + boxes + links("/1", "/2"))
    site.page("/1", wall + "One"), site.page("/2", wall + "Two")
    result = audit()
    assert (result.found, list(result.images)) == ({("css-only", "/c.jpg")}, ["/c.jpg"])


def test_a_light_file_is_not_worth_making_lighter(site, serve, audit):
    site.page("/", img(serve("/logo.png", picture("PNG", (900, 600))), width=150, height=100))
    assert audit().found == set()


def test_verifying_a_cdn_is_only_encouraged(site, cdn, audit):
    cdn.page("/owl.jpg", picture())
    site.page("/", img(cdn.url("/owl.jpg")))
    [tally] = [each for each in audit(public_url=PUBLIC).data["kinds"] if each["kind"] == "other-host"]
    assert tally["severity"] == "notice"
    assert tally["fix"].startswith("Nothing is required")

import json

import pytest

from auditing.samples import LICENCE, bomb, exif, img, links, og_image, picture, sitemap, xmp
from servers import Answer
from sitemap_images.auditing.findings import Group, Kind

PUBLIC = "https://gallery.example"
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
        serve("/large.jpg", picture(size=(1600, 1200))),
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
        "/unsized.jpg": img("/unsized.jpg", width=None, height=None),
        "/small.jpg": f'<a href="/missing-large.jpg">{img("/small.jpg")}</a>',
    }
    for path in special:
        serve(path)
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
    assert {kind for kind in Kind if kind.group is not Group.RESULTS} - {kind for kind, _ in planted} == others
    assert result.pages("canonical", "/nowhere") == ["/copy"]
    assert result.data["coverage"] == {"listed": 15, "unlisted": 1, "hard-to-find": 4, "blocked": 11, "unchecked": 1}
    assert not {"/private/owl.jpg", "/not-for-us/owl.jpg"} & set(site.paths)


def test_a_clean_site_has_no_findings(site, serve, audit):
    sized = f"{serve('/uploads/owl-400x300.jpg')} 400w, {serve('/uploads/owl.jpg', picture(size=(2000, 1500)))} 2000w"
    markup = {
        "/uploads/owl.jpg": img("/uploads/owl-400x300.jpg", alt="Owl", srcset=sized),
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
    icons = img(serve("/cart.png", picture("PNG", (16, 16))), alt=None, width=None, height=None)
    site.page(
        "/",
        og_image("/uploads/owl.jpg")
        + "".join(markup.values())
        + icons
        + links("/basket", "/old", "/members", "/File:Owl.jpg"),
    )
    site.page("/basket", '<meta name="robots" content="noindex">' + img("/uploads/owl-400x300.jpg"))
    site.page(
        "/about", canonical("/about") + og_image("/uploads/owl.jpg") + '<div style="background: url(/rule.png)"></div>'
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
    assert {kind for kind, _ in audit().findings} == {"preview-missing"}


def test_a_site_wide_image_is_one_finding_and_one_request(site, serve, audit):
    pages = [f"/{number}" for number in range(40)]
    logo = img(serve("/logo.jpg"), alt=None)
    site.page("/", logo + links(*pages))
    for page in pages:
        site.page(page, f"{logo}<h1>{page}</h1>")
    result = audit()
    assert set(result.findings) == {("alt-missing", "/logo.jpg"), ("no-sitemap", "/")}
    assert result.pages("alt-missing", "/logo.jpg") == sorted(["/", *pages])
    assert result.images["/logo.jpg"]["page_count"] == 41
    assert site.paths.count("/logo.jpg") == 1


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
        ("broken-link", "/deleted"): "HTTP 404",
        ("stale-in-sitemap", "/owl.jpg"): "The page is gone",
    }


@pytest.mark.parametrize("options", [{}, {"max_depth": 1}])
def test_sitemaps_are_read_once(site, serve, audit, options):
    site.page("/", img(serve("/owl.jpg")))
    site.page("/sitemap.xml", sitemap(site.origin, {"/": []}))
    assert set(audit(**options).findings) == {("sitemap-without-images", "/"), ("preview-missing", "/")}
    assert site.paths.count("/sitemap.xml") == 1


def test_a_failing_sitemap_blames_no_image(site, serve, audit):
    site.page("/", img(serve("/owl.jpg")))
    site.page("/sitemap.xml", status=500)
    result = audit()
    assert set(result.findings) == {("preview-missing", "/")}
    assert "A sitemap failed to load" in result.data["warnings"][-1]


def test_thresholds_are_options(site, serve, audit):
    site.page("/", img(serve("/owl.jpg", picture(size=(800, 600)))))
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
        "/barn_owl_2.jpg": ("barn_owl_2", "alt-file-name"),
        "/a.jpg": ("../images/other.PNG", "alt-file-name"),
        "/b.jpg": ("DSC 0042", "alt-file-name"),
        "/uploads/red-kite-400x300.jpg": ("red-kite", "alt-file-name"),
        "/uploads/DSC_0042-400x300.jpg": ("Hills", "camera-name"),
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

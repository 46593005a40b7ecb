"""Each use of a picture on a page is a fact of its own, and the sizes of one picture are one."""

import io

import pytest
from PIL import Image, ImageDraw

from auditing.samples import img, links, photo, picture, sitemap


def uses(result):
    return {(result.path(row["page"]), result.path(row["image"])): row for row in result.rows("uses.csv")}


def test_alt_text_on_one_page_and_none_on_another(site, serve, audit):
    site.page("/", img(serve("/owl.jpg"), "A barn owl") + links("/bare"))
    site.page("/bare", img("/owl.jpg", alt=None))
    result = audit()
    assert result.pages("alt-missing", "/owl.jpg") == ["/bare"]
    assert (result.images["/owl.jpg"]["page"], result.images["/owl.jpg"]["alt"]) == (site.url("/bare"), None)
    assert {page: (row["alt"], row["findings"]) for (page, _), row in uses(result).items()} == {
        "/": ("A barn owl", ""),
        "/bare": ("", "alt-missing"),
    }
    assert [result.path(row["page"]) for row in result.rows("pages.csv")] == ["/bare", "/"]


def test_every_element_of_a_picture_is_judged(site, serve, audit):
    large = serve("/owl.jpg", picture(size=(1600, 1200)))
    site.page("/", img(large, width=1600, height=1200) + img(large, alt=None, width=100, height=75))
    result = audit()
    assert result.found == {("alt-missing", "/owl.jpg")}  # not oversized, as the page needs the file anyway
    assert uses(result)["/", "/owl.jpg"]["elements"] == "2"


@pytest.mark.parametrize(
    "element",
    [
        '<img src="/owl.jpg" role="presentation" width="400" height="300">',
        '<img src="/owl.jpg" aria-hidden="true" width="400" height="300">',
        '<img src="/owl.jpg" alt="Owl" style="aspect-ratio: 4 / 3; width: 100%">',
        '<img src="/owl.jpg" alt="Owl" style="position:absolute;inset:0">',
        '<img src="/owl.jpg" alt="Owl" width="100" height="300">',  # cropped, so the height is needed
    ],
)
def test_elements_that_only_seem_faulty(site, serve, audit, element):
    serve("/owl.jpg")
    site.page("/", element)
    assert audit().found == set()


def test_a_broken_thumbnail_leaves_its_original_sound(site, serve, audit):
    site.page("/wp-content/uploads/owl-400x300.jpg", status=404)
    site.page("/", f'<a href="{serve("/wp-content/uploads/owl.jpg")}">{img("/wp-content/uploads/owl-400x300.jpg")}</a>')
    result = audit()
    assert {path: (each["findings"], each["coverage"]) for path, each in result.images.items()} == {
        "/wp-content/uploads/owl-400x300.jpg": (["broken"], "blocked"),
        "/wp-content/uploads/owl.jpg": ([], "unlisted"),
    }
    assert result.findings["broken", "/wp-content/uploads/owl-400x300.jpg"]["image"] == site.url(
        "/wp-content/uploads/owl-400x300.jpg"
    )


def test_the_sizes_on_several_pages_are_one_picture(site, serve, audit):
    site.page("/", img(serve("/wp-content/uploads/owl-400x300.jpg")) + img(serve("/t1.jpg")) + links("/owl", "/print"))
    large = img(serve("/wp-content/uploads/owl.jpg", picture(size=(1200, 900))))
    site.page("/owl", f'{large}<a href="{serve("/wren.jpg", picture(size=(900, 600)))}">{img("/t1.jpg")}</a>')
    site.page("/print", '<meta name="robots" content="noindex">' + img(serve("/wp-content/uploads/owl-200x150.jpg")))
    result = audit()
    assert result.found == set()
    assert {path: each["page_count"] for path, each in result.images.items()} == {
        "/wp-content/uploads/owl.jpg": 3,
        "/wren.jpg": 2,
    }


def test_a_picture_is_also_on_the_pages_that_show_it_as_an_icon(site, serve, audit):
    icons = img(serve("/owl.jpg"), width=32, height=24) + img(serve("/cart.png"), width=16, height=16)
    site.page("/", icons + links("/owl"))
    site.page("/owl", img("/owl.jpg"))
    result = audit()
    assert set(uses(result)) == {("/", "/owl.jpg"), ("/owl", "/owl.jpg")}
    assert result.data["images_left_out"] == {"icon": 1}


def test_a_picture_in_css_and_in_a_script_has_one_finding(site, serve, audit):
    site.page("/", f'<div style="background: url({serve("/owl.jpg")})"></div>' + links("/other"))
    site.page("/other", '<script>show("/owl.jpg")</script>')
    assert audit().found == {("script-only", "/owl.jpg")}


def test_pages_are_pages(site, serve, audit):
    site.page("/", links("/about", "/feed", "/gone", "/old"))
    site.page("/about", "<title>About  us</title>Words")
    site.page("/feed", "{}", headers={"Content-Type": "application/json"})
    site.redirect("/old", "/about")
    result = audit()
    assert {result.path(row["page"]): row["title"] for row in result.rows("pages.csv")} == {
        "/": "",
        "/about": "About us",
    }


def test_the_csv_names_every_page_of_a_finding(site, serve, audit):
    pages = [f"/{number}" for number in range(152)]
    logo = img(serve("/logo.jpg"), alt=None)
    site.page("/", logo + links(*pages))
    for page in pages:
        site.page(page, f"{logo}<h1>Page {page}</h1>")
    [row] = [row for row in audit().rows("findings.csv") if row["kind"] == "alt-missing"]
    assert sorted(row["pages"].split()) == sorted(map(site.url, ["/", *pages]))


def test_a_url_that_asks_for_a_format_has_no_wrong_extension(site, serve, audit):
    site.page("/", img(serve("/content/images/size/w600/format/webp/owl.jpg", picture("WEBP"))))
    assert audit().found == set()


def test_a_sitemap_without_images_is_one_finding(site, serve, audit):
    site.page("/", img(serve("/owl.jpg")) + img(serve("/wren.jpg")))
    site.page("/sitemap.xml", sitemap(site.origin, {"/": []}))
    assert audit().found == {("sitemap-without-images", "/")}


def test_one_photo_under_unrelated_urls(site, serve, audit):
    files = {
        "/harbour.jpg": photo(1),
        "/news/a81f.webp": photo(1, (600, 450), "WEBP", quality=60),
        "/harbour-small.jpg": photo(1, (400, 300)),  # named as a size of it
        "/harbour-in-red.png": photo(1, format="PNG", channels=(2, 1, 0)),
        "/stretched.jpg": photo(1, (800, 300)),
        "/meadow.jpg": photo(2),
    }
    site.page("/", "".join(img(serve(path, body)) for path, body in files.items()))
    result = audit(heavy_kb=5000, reencode_seconds=0)
    assert result.found == {("near-duplicate", "/news/a81f.webp")}
    assert result.findings["near-duplicate", "/news/a81f.webp"]["detail"].endswith("/harbour.jpg")
    assert "/harbour-small.jpg" not in result.images
    site.requests.clear()
    assert audit(heavy_kb=5000, reencode_seconds=0).found == result.found
    assert {each.status for each in site.requests if each.path in files} == {304}


def test_files_that_differ_in_a_word_are_no_copies(site, serve, audit):
    for name, label in (("salt", "No. 1"), ("pepper", "No. 7")):
        jar = Image.open(io.BytesIO(photo(1)))
        ImageDraw.Draw(jar).text((380, 290), label, "white", font_size=20)
        jar.save(file := io.BytesIO(), "JPEG", quality=90)
        serve(f"/{name}.jpg", file.getvalue())
    site.page("/", img("/salt.jpg") + img("/pepper.jpg"))
    assert audit().found == set()


def test_a_download_or_a_zoom_of_a_shown_picture_is_no_finding(site, serve, audit):
    zoom, download = serve("/a81f.jpg", photo(1, (1200, 900))), serve("/get/7.jpg", photo(1, (1200, 900)))
    site.page("/", img(serve("/owl.jpg", photo(1))) + f'<script>zoom("{zoom}")</script>' + links("/files"))
    site.page("/files", f'<a href="{download}">Download</a>')
    result = audit()
    assert (result.found, len(result.images)) == (set(), 1)


@pytest.mark.parametrize("form", ["file", "sitemap file", "sitemap URL"])
def test_a_list_as_site(site, serve, audit, tmp_path, form):
    for name in ("a", "b", "c"):
        site.page(f"/{name}", img(serve(f"/{name}.jpg"), alt=None) + links("/c", "/"))
    listed = sitemap(site.origin, {"/a": [], "/b": [], "/gone": []})
    site.page("/chosen.xml", listed)
    (tmp_path / "chosen.xml").write_text(listed)
    lines = ["# Spring", site.url("/a"), "", f" {site.url('/b')} ", site.url("/a#top"), site.url("/gone")]
    (tmp_path / "urls.txt").write_text("\r\n".join(lines), encoding="utf-8-sig")
    address = {"file": tmp_path / "urls.txt", "sitemap file": tmp_path / "chosen.xml"}.get(
        form, site.url("/chosen.xml")
    )
    result = audit(address)
    assert result.found == {("alt-missing", "/a.jpg"), ("alt-missing", "/b.jpg"), ("dead-in-list", "/gone")}
    assert "broken-link" in result.data["skipped"]
    assert not {"/", "/c"} & set(site.paths)


def test_a_listed_page_is_audited_where_it_redirects_to(site, serve, audit, tmp_path):
    site.redirect("/a", "/a/")
    site.page("/a/", img(serve("/a.jpg"), alt=None))
    (tmp_path / "urls.txt").write_text(site.url("/a"))
    assert audit(tmp_path / "urls.txt").pages("alt-missing", "/a.jpg") == ["/a/"]


def test_a_list_says_what_it_leaves_out(site, audit, tmp_path):
    site.page("/a", "Words")
    (tmp_path / "urls.txt").write_text(f"{site.url('/a')}\nhttp://127.0.0.2:9/b\n/c\n")
    warnings = " ".join(audit(tmp_path / "urls.txt").data["warnings"])
    assert "http://127.0.0.2:9/b" in warnings
    assert "“/c”" in warnings


def test_a_table_as_site(site, audit, tmp_path):
    site.page("/tours/", "Words")
    (tmp_path / "pages.csv").write_text(f"URL,Last crawled\n{site.url('/tours/')},2026-04-07\n")
    assert audit(tmp_path / "pages.csv").data["pages"] == 1
    assert {path for path in site.paths if "tours" in path} == {"/tours/"}

"""How search results would show a page."""

import pytest

from auditing.samples import LICENCE, img, json_ld, links, og_image, picture

WIDE, NARROW, BRAND = "/wide.jpg", "/narrow.jpg", "/brand.jpg"


def microdata(kind, inside=""):
    return f'<div itemscope itemtype="https://schema.org/{kind}"><b itemprop="name">Owl</b>{inside}</div>'


def robots(content):
    return f'<meta name="robots" content="{content}">'


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        pytest.param(img(WIDE) + og_image(WIDE), None, id="sound"),
        pytest.param(img(WIDE), ("preview-missing", "/"), id="missing"),
        pytest.param("<p>Only words", None, id="nothing-to-offer"),
        pytest.param(img(WIDE) + robots("noindex"), ("page-noindex", WIDE), id="not-indexed"),
        pytest.param(img(WIDE) + og_image(NARROW), ("preview-small", NARROW), id="small"),
        pytest.param(og_image("/strip.jpg"), ("preview-small", "/strip.jpg"), id="wide-but-low"),
        pytest.param(og_image(NARROW) + og_image(WIDE), None, id="one-of-two-is-large"),
        pytest.param(og_image("/site-logo.jpg"), ("preview-logo", "/site-logo.jpg"), id="logo-by-name"),
        pytest.param(
            og_image(BRAND)
            + json_ld({"@type": "Organization", "logo": {"@id": "#logo"}}, {"@id": "#logo", "url": BRAND}),
            ("preview-logo", BRAND),
            id="logo-by-structured-data",
        ),
        pytest.param(
            img(WIDE) + json_ld({"primaryImageOfPage": {"@id": "/#main"}}, {"@id": "/#main", "contentUrl": WIDE}),
            None,
            id="primary-image",
        ),
        pytest.param(robots("index, max-image-preview:standard"), ("preview-restricted", "/"), id="restricted"),
        pytest.param(robots("max-image-preview:large"), None, id="large-allowed"),
        pytest.param(json_ld({"@type": "Recipe"}), ("entity-no-image", "/"), id="recipe"),
        pytest.param(
            json_ld({"@type": "WebPage", "mainEntity": {"@type": ["NewsArticle"], "image": {"@id": "#nowhere"}}}),
            ("entity-no-image", "/"),
            id="dangling-reference",
        ),
        pytest.param(
            json_ld({"@type": "Article", "@id": "#a"}, {"@id": "#a", "image": WIDE}), None, id="one-node-in-two-parts"
        ),
        pytest.param(json_ld({"@type": "ItemList", "itemListElement": [{"@type": "Product"}]}), None, id="mentioned"),
        pytest.param(microdata("Product"), ("entity-no-image", "/"), id="microdata"),
        pytest.param(microdata("Product", img(WIDE, itemprop="image")), None, id="microdata-with-image"),
        pytest.param(
            microdata("Article", f'<p itemprop="author" itemscope>{img(WIDE, itemprop="image")}</p>') + og_image(WIDE),
            ("entity-no-image", "/"),
            id="image-of-the-author",
        ),
    ],
)
def test_previews(site, serve, audit, markup, expected):
    for path in (WIDE, BRAND, "/site-logo.jpg"):
        serve(path, picture(size=(1200, 630)))
    serve(NARROW), serve("/strip.jpg", picture(size=(1200, 160)))
    site.page("/", markup)
    assert set(audit().findings) - {("no-sitemap", "/"), ("preview-not-enabled", "/")} == (
        {expected} if expected else set()
    )


def test_a_header_can_forbid_large_previews(site, audit):
    site.page("/", "Words", headers={"X-Robots-Tag": "googlebot: max-image-preview:none"})
    assert audit().findings["preview-restricted", "/"]["detail"] == "max-image-preview:none"


def test_a_product_is_judged_by_its_largest_picture(site, serve, audit):
    product = json_ld({"@type": "Product", "image": serve(NARROW)})
    site.page("/", product + img(NARROW))
    assert audit().findings["product-image-small", NARROW]["detail"] == "The largest is 400 × 300 pixels"
    site.page("/", f'{product}<a href="{serve("/zoom.jpg", picture(size=(1200, 900)))}">{img(NARROW)}</a>')
    assert "product-image-small" not in {kind for kind, _ in audit().findings}


def test_licences_by_microdata_and_by_reference(site, serve, audit):
    inside = img(serve("/a.jpg"), itemprop="contentUrl") + f'<a itemprop="license" href="{LICENCE}">Terms</a>'
    creator = '<span itemprop="creator" itemscope><span itemprop="name">Ann Lee</span></span>'
    image = {"@type": "ImageObject", "contentUrl": serve("/b.jpg"), "creator": {"@id": "#bo"}, "license": LICENCE}
    site.page("/", microdata("ImageObject", inside + creator) + json_ld(image, {"@id": "#bo", "name": "Bo Chen"}))
    rights = {path: (each["creator"], each["licensable"]) for path, each in audit().images.items()}
    assert rights == {"/a.jpg": ("Ann Lee", True), "/b.jpg": ("Bo Chen", True)}


@pytest.mark.parametrize(("tag", "expected"), [("", [0]), (robots("max-image-preview:large"), [])])
def test_no_max_image_preview_is_one_finding_for_the_site(site, serve, audit, tag, expected):
    site.page("/", tag + img(serve("/0.jpg")) + links("/1", "/words"))
    site.page("/1", tag + img(serve("/1.jpg")))
    site.page("/words", "Words")
    assert [
        each["page_count"] for each in audit().data["findings"] if each["kind"] == "preview-not-enabled"
    ] == expected

"""What only a script names. Each row has one image named `it`, and its reason."""

import json

import pytest

from sitemap_images.model.reasons import Reason

PHOTOS = "".join(f'<img src="/photos/{name}.jpg" width="800" height="600">' for name in ("owl", "fox", "elk"))


def data(**values):
    return f"<script>state = {json.dumps(values)}</script>"


def structured(*nodes):
    return f'<script type="application/ld+json">{json.dumps({"@graph": nodes})}</script>'


# On a page that shows three photos.
NAMED = {
    "slide": (data(slides=[{"src": "/x/it.png"}]), None),
    "slide-with-a-link": (data(slides=[{"src": "/x/it.jpg", "link": "/sale"}]), None),
    "colour": (data(variants=[{"url": "/other-colour", "image": "/x/it.jpg"}]), None),
    "kin": (data(more="/photos/it.png"), None),
    "neighbour": (data(stuff=["/photos/owl.jpg", "/x/it.png"]), None),
    "handler": ("<b onclick=\"show('/x/it.png')\">", None),
    "this-page": (data(items=[{"url": "/dir/page", "images": ["/x/it.jpg"]}]), None),
    "other-page": (data(items=[{"url": "/other", "images": ["/photos/it.jpg"]}]), Reason.OTHER_PAGE),
    "keyed-by-another-page": (data(**{"/other": {"images": ["/photos/it.jpg"]}}), Reason.OTHER_PAGE),
    "keyed-by-this-page": (data(**{"/dir/page": {"image": "/x/it.jpg"}}), None),
    "sku": (data(skus=[{"image": "/x/it.png"}]), None),
    "template": (data(images=["https://video.test/vi/ID/it.jpg"]), Reason.APP_ASSET),
    "drawing-of-a-theme": (data(theme={"variants": {"image": "/it.svg"}}), Reason.APP_ASSET),
    "emoticon": (data(emoticons={"wink": {"image": "/photos/it.png"}}), Reason.APP_ASSET),
    "screenshots": (data(screenshots=["/x/it.png"]), None),
    "finish": (data(product={"oak": {"image": "/x/it.jpg"}}), None),
    "a-users-photos": (data(user={"photos": ["/x/it.jpg"]}), None),
    "in-the-cart": (data(cart={"items": [{"image": "/photos/it.jpg"}]}), Reason.OTHER_PAGE),
    "card": (data(cards=[{"to": "/other", "image": "/photos/it.jpg"}]), Reason.OTHER_PAGE),
    "wrapped-item": (data(edges=[{"node": {"url": "/other", "image": "/photos/it.jpg"}}]), Reason.OTHER_PAGE),
    "wrapped-slide": (data(slides=[{"content": {"url": "/sale", "image": "/photos/it.jpg"}}]), None),
    "long-link-key": (data(items=[{"productDetailPageURL": "/other", "image": "/photos/it.jpg"}]), Reason.OTHER_PAGE),
    "other-slug": (data(items=[{"slug": "other", "cover": {"src": "/photos/it.jpg"}}]), Reason.OTHER_PAGE),
    "other-products-colour": (data(items=[{"handle": "other", "variants": [{"image": "/it.jpg"}]}]), Reason.OTHER_PAGE),
    "related": (data(relatedItems=[{"image": "/photos/it.jpg"}]), Reason.OTHER_PAGE),
    "author": (data(author={"image": "/photos/it.jpg"}), Reason.AVATAR),
    "setting": (data(closeIcon="/photos/it.png"), Reason.APP_ASSET),
    "plugin": (data(images=["/wp-content/plugins/snow/it.png"]), Reason.APP_ASSET),
    "catalogue": (data(all=[f"/photos/{name}.jpg" for name in ("it", *range(70))]), Reason.OTHER_PAGE),
    "long-gallery": (data(photos=[f"/photos/{name}.jpg" for name in ("it", *range(70))]), None),
    "stray": (data(x="/build/it.png"), Reason.APP_ASSET),
    "logo": (structured({"@type": "Organization", "logo": "/it.png"}), Reason.BADGE),
    "authors-node": (structured({"author": {"@id": "#a"}}, {"@type": "Person", "image": "/it.jpg"}), Reason.AVATAR),
    "profile": (structured({"@type": "Person", "image": "/it.jpg"}), None),
    "list-item": (structured({"itemListElement": [{"url": "/other", "image": "/it.jpg"}]}), Reason.OTHER_PAGE),
}


@pytest.fixture
def verdict(facts):
    def of(html, **more):
        [picture] = [each for each in facts(html, **more).pictures if "/it" in each.sightings[0].url]
        return picture.reason

    return of


@pytest.mark.parametrize(("html", "expected"), NAMED.values(), ids=NAMED)
def test_only_named(verdict, html, expected):
    assert verdict(PHOTOS + html) is expected


@pytest.mark.parametrize(
    ("link", "classes", "standing"),
    [
        ("/post/owl/", "wp-image-7", 1),
        ("/?attachment_id=7", "wp-image-7", 1),
        ("/b/", "wp-image-7", 0),
        ("/post/owl/", "", 0),
    ],
)
def test_a_link_to_an_attachment_page_makes_no_teaser(facts, link, classes, standing):
    [picture] = facts(f'<a href="{link}"><img src="/owl.jpg" class="{classes}"></a>', "/post/").pictures
    assert picture.standing == standing


def test_a_picture_stands_out_most_in_the_main_content(facts):
    html = '<main><img src="/a.jpg"></main><img src="/b.jpg"><aside><img src="/c.jpg"></aside>'
    assert [picture.standing for picture in facts(html).pictures] == [2, 1, 0]


@pytest.mark.parametrize("url", ["/static/it-logo.svg", "/large.jpg"])
def test_a_page_with_one_picture_still_leaves_out_assets_and_fragments(best, url):
    assert best('<img src="/owl.jpg">' + data(x=url)) == ["/owl.jpg"]


def test_a_list_that_a_script_renders_keeps_its_teasers(verdict):
    assert verdict(data(items=[{"url": "/other", "image": "/it.jpg"}])) is None


def test_a_browser_tells_the_size_of_what_the_html_leaves_open(facts):
    small, large = (f'<img src="/it.png" style="width:{side}px;height:{side}px">' for side in (20, 300))
    assert [each.width for each in facts('<img src="/it.png">', rendered=small).pictures] == [20]
    assert [each.width for each in facts('<img src="/it.png">', rendered=small + large + small).pictures] == [300]
    assert [each.width for each in facts('<img src="/it.png" width="4">', rendered=large).pictures] == [300]


@pytest.mark.parametrize(
    ("selectors", "expected"),
    [
        ({"within": ("main",)}, ["/a.jpg", "/r.jpg", "/bg.jpg"]),
        ({"within": ("main",), "without": (".related",)}, ["/a.jpg", "/bg.jpg"]),
        ({"without": ("nav", ".related img")}, ["/a.jpg", "/share.jpg", "/bg.jpg"]),
    ],
)
def test_selectors(best, selectors, expected):
    html = """<meta property="og:image" content="/share.jpg"><meta name="twitter:image" content="/r.jpg">
    <style>h1{background:url(/bg.jpg)}</style><nav><img src="/menu.jpg"><img src="/a.jpg"></nav>
    <main><h1></h1><img src="/a.jpg"><div class="related"><img src="/r.jpg"></div></main>"""
    assert sorted(best(html, **selectors)) == sorted(expected)

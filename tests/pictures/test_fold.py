"""Which URLs of a page are one picture. Each row has the markup, and the URL of its largest file."""

import json

import pytest

from choosing import choose
from servers import png

HASH, OTHER_HASH = "0b8b78d8fb1bab7e965a931156ecf866", "f9170be2014543b996d6c11fd161c03a"
UUID = "e72f372d-0610-5254-a777-85fa32672557"


def images(*urls, alt=""):
    return "".join(f'<img src="{url}" alt="{alt}">' for url in urls)


def share(url):
    return f'<meta property="og:image" content="{url}">'


def data(value, name="gallery"):
    return f"<script>var {name} = {json.dumps(value)}</script>"


def product(*urls):
    return f'<script type="application/ld+json">{json.dumps({"@type": "Product", "image": urls})}</script>'


ONE = {
    "share-image-in-another-folder": (
        images("/i/800x600/owl.jpg") + share("/i/1200x630/owl.jpg"),
        "/i/1200x630/owl.jpg",
    ),
    "share-image-unsized": (images("/i/owl_w400.jpg") + share("/i/owl.jpg"), "/i/owl.jpg"),
    "share-image-with-a-prefix": (
        images("/g/intro-1775745727.jpg") + share("/g/l-intro-1775745727.jpg"),
        "/g/intro-1775745727.jpg",
    ),
    "share-image-in-a-cache": (
        images(f"/cache/{HASH}/harbour-at-dawn.jpg") + share(f"/cache/{OTHER_HASH}/harbour-at-dawn.jpg"),
        f"/cache/{HASH}/harbour-at-dawn.jpg",
    ),
    "share-image-by-its-id": (
        images(f"/clip/{UUID}_source.jpg") + share(f"/clip/{UUID}_facebook.jpg"),
        f"/clip/{UUID}_source.jpg",
    ),
    "share-image-by-number": (images("/p/8314071_614.jpg") + share("/p/8314071_934.jpg"), "/p/8314071_934.jpg"),
    "share-image-on-another-host": (images("/up/barn.jpg") + share("https://cdn.test/up/barn.jpg"), "/up/barn.jpg"),
    "crops-of-structured-data": (
        images("/ph/tart.jpg") + product("/ph/1x1/tart.jpg", "/ph/4x3/tart.jpg", "/ph/16x9/tart.jpg"),
        "/ph/tart.jpg",
    ),
    "script-has-the-large-one": (images("/p/thumbs/lamp.jpg") + data(["/p/large/lamp.jpg"]), "/p/large/lamp.jpg"),
    "script-has-the-end-of-the-path": (
        images("/media/catalog/l/a/brass-lamp.jpg") + data([{"file": "/l/a/brass-lamp.jpg"}]),
        "/media/catalog/l/a/brass-lamp.jpg",
    ),
    "size-with-a-focus": (
        images("/r/36724_w300h300c1cx22cy15.jpg") + share("/r/36724_w1200h628c1.jpg"),
        "/r/36724_w1200h628c1.jpg",
    ),
    "ratio-in-a-folder": (
        images("/16:9/w_1280/spa.jpg") + product("/5:7/w_950,c_limit/spa.jpg"),
        "/16:9/w_1280/spa.jpg",
    ),
    "any-height": (images("/1640x10000/spa.jpg") + share("/1920x10000/spa.jpg"), "/1920x10000/spa.jpg"),
    "letter-before-an-id": (images("/l_10206131.jpg") + share("/t_10206131.jpg"), "/l_10206131.jpg"),
    "word-after-an-id": (images("/bed-829377-1.jpg") + share("/bed-829377-1-product.jpg"), "/bed-829377-1.jpg"),
    "random-letters": (
        images("/zVYAAOSwGihfeKSa/s-l400.jpg", "/zVYAAOSwGihfeKSa/s-l1600.jpg"),
        "/zVYAAOSwGihfeKSa/s-l1600.jpg",
    ),
    "id-in-the-folder-too": (
        images("/big/1609583/i4e3b2217e.jpg", alt="Pot") + images("/250/1609583/i4e3b2217e.jpg", alt="Pot"),
        "/big/1609583/i4e3b2217e.jpg",
    ),
    "widths-beside-a-default": (data({"d": "/c.jpg", "320": "/a.jpg", "640": "/b.jpg"}, "post"), "/b.jpg"),
    "variants-of-an-image": (
        '<script>d = {image: {variants: [{w: 400, url: "/a.jpg"}, {w: 1600, url: "/b.jpg"}]}}</script>',
        "/b.jpg",
    ),
    "one-path-on-two-hosts": (
        images("/a/b/c/harbour-dawn.jpg", "https://b.test/a/b/c/harbour-dawn.jpg"),
        "/a/b/c/harbour-dawn.jpg",
    ),
    "script-has-the-source": (
        images(f"/cdn/{HASH}/harbour-dawn.jpg") + data([f"/0,0/s3/{HASH}/harbour-dawn.jpg"]),
        f"/cdn/{HASH}/harbour-dawn.jpg",
    ),
    "structured-data-with-a-code": (
        images("/900x600/none/BWNY/team_1404264.jpg") + product("/300x200/FYME/team_1404264.jpg"),
        "/900x600/none/BWNY/team_1404264.jpg",
    ),
    "a-signature-for-each-size": (
        images(f"/{HASH}/400x300/owl-in-nest.jpg") + data([f"/{OTHER_HASH}/1200x900/owl-in-nest.jpg"]),
        f"/{HASH}/400x300/owl-in-nest.jpg",
    ),
    "cache-busters": (images("/a.jpg?r=83745", "/a.jpg?nocache"), "/a.jpg?r=83745"),
    "thumbnail-and-slide": (images("/p/thumbs/a.jpg", "/p/a.jpg"), "/p/a.jpg"),
    "same-alt": (images("/p/mug-200x200.jpg", "/p/mug-900x900.jpg", alt="Mug"), "/p/mug-900x900.jpg"),
    "one-id": (images(f"/s/small/{HASH}.jpg", f"/s/xl/{HASH}.jpg"), f"/s/xl/{HASH}.jpg"),
    "named-by-its-size": (images(f"/g/{HASH}/s-l64.jpg", f"/g/{HASH}/s-l1600.jpg"), f"/g/{HASH}/s-l1600.jpg"),
    "width-in-a-folder": (images("/w/560/1002710040_2.jpg", "/w/1920/1002710040_2.jpg"), "/w/1920/1002710040_2.jpg"),
    "unknown-parameters": (
        images("/sesame-seeds.png?width=112&fx=1", "/sesame-seeds.png?width=744&aspect_ratio=1"),
        "/sesame-seeds.png?width=744&aspect_ratio=1",
    ),
    "two-formats": (images("/a/owl.jpg", "/a/owl.webp"), "/a/owl.jpg"),
    "source-for-wide-screens": (
        '<picture><source media="(min-width:60em)" srcset="/wide.jpg"><img src="/phone.jpg"></picture>',
        "/wide.jpg",
    ),
    "size-after-the-extension": (images("/m/owl.jpg.300x200_q85.jpg") + share("/m/owl.jpg"), "/m/owl.jpg"),
    "plain-name-below-an-id": (
        images("/thumbnail/ab/1700000000/mug_400x400.jpg") + share("/media/ab/1700000000/mug.jpg"),
        "/thumbnail/ab/1700000000/mug_400x400.jpg",
    ),
    "versions": (data({"versions": [{"src": "/x.jpg", "width": 300}, {"src": "/y.jpg", "width": 900}]}), "/y.jpg"),
    "named-renditions": (data({"a": {"url": "/x.jpg", "w": 900}, "b": {"url": "/y.jpg", "w": 300}}, "image"), "/x.jpg"),
    "one-id-under-many-keys": (
        data([{key: f"/{key}-1660157.jpg" for key in ("inline", "thumbNew", "thumbOld", "bigNew")}]),
        "/bigNew-1660157.jpg",
    ),
    "retina": (images("/a/map.png", "/a/map@2x.png"), "/a/map@2x.png"),
    "size-keys": (data([{"small": "/a1.jpg", "medium": "/b2.jpg", "hiRes": "/c3.jpg"}]), "/c3.jpg"),
    "width-keys": (data([{"320": "/a1.jpg", "1280": "/b2.jpg", "640": "/c3.jpg"}]), "/b2.jpg"),
    "formats-with-widths": (
        data(
            {
                "url": "/o.jpg",
                "formats": {"thumbnail": {"url": "/t.jpg", "width": 156}, "large": {"url": "/l.jpg", "width": 1000}},
            },
            "cover",
        ),
        "/o.jpg",
    ),
    "crops-of-renditions": (
        data(
            {
                "crops": [
                    {"renditions": [{"url": f"/{crop}{width}.jpg", "width": width} for width in widths]}
                    for crop, widths in (("a", (90, 600)), ("b", (300, 2048)))
                ]
            },
            "lead",
        ),
        "/b2048.jpg",
    ),
    "unquoted-keys": (
        "<script>photo = {sizes: {s: {src: '/x.jpg', w: 200}, l: {src: '/y.jpg', w: 900}}}</script>",
        "/y.jpg",
    ),
    "sizes-for-devices": ('<div data-bg-mobile="/m.jpg" data-bg-desktop="/d.jpg"></div>', "/d.jpg"),
}

# All of these URLs are different pictures.
APART = {
    "rugs": images("/rugs/persian-wool-rug-120x170.jpg", "/rugs/persian-wool-rug-160x230.jpg"),
    "pizzas": images("/pizza-small.jpg", "/pizza-large.jpg"),
    "tiles": '<img src="/30x60/slate-grey-tile.jpg" alt="30"><img src="/60x60/slate-grey-tile.jpg" alt="60">',
    "colour-codes": images("/p/DH298712-100.jpg", "/p/DH298712-400.jpg", alt="Shoe"),
    "colour-in-a-script": images("/p/DH298712-100.jpg") + data(["/p/DH298712-400.jpg"], "colours"),
    "colour-folders": images("/red/eames-lounge-chair.jpg") + data(["/blue/eames-lounge-chair.jpg"], "variants"),
    "colour-folders-with-a-size": images("/red/800x600/eames-lounge-chair.jpg")
    + data(["/blue/1600x1200/eames-lounge-chair.jpg"], "variants"),
    "colour-below": images("/img/eames-lounge-chair.jpg") + data(["/img/blue/eames-lounge-chair.jpg"], "variants"),
    "colour-parameter": images("/eames-lounge-chair.jpg?color=red&w=400", "/eames-lounge-chair.jpg?color=blue&w=800"),
    "one-date": images("/news/20240501.jpg", "/sport/photos/20240501.jpg"),
    "one-sku-in-two-colours": images("/red/small/SKU123456.jpg", "/blue/large/SKU123456.jpg"),
    "thumbnails-of-one-height": data({"thumbnails": [{"url": "/a.jpg", "w": 150}, {"url": "/b.jpg", "w": 163}]}),
    "plain-name-below-two-ids": images("/s1a2b3c4d5e6f/300x/i0a1b2c3d4e5f/image.jpg")
    + share("/s1a2b3c4d5e6f/i9z8y7x6w5v4u/image.jpg"),
    "a-hash-for-the-size": images(f"/cache/d4/gooey_jpg/{HASH}.jpg", f"/cache/cd/3b/stock_jpg/{HASH}.jpg"),
    "sides-of-an-id": images(f"/front/{HASH}.jpg", f"/back/{HASH}.jpg"),
    "views-of-an-id": images("/12345678/1/SKU9876543.jpg", "/12345678/2/SKU9876543.jpg"),
    "one-slug-for-a-gallery": images(f"/{HASH}/blue-linen-shirt.jpg") + data([f"/{OTHER_HASH}/blue-linen-shirt.jpg"]),
    "gallery-in-structured-data": images("/p/SKU1234567_1.jpg") + product("/p/SKU1234567_2.jpg", "/p/SKU1234567_3.jpg"),
    "one-slug-in-structured-data": images("/p/71/blue-linen-shirt.jpg") + product("/p/72/blue-linen-shirt.jpg"),
    "another-share-image": images("/apple-pie.jpg") + share("/apple-pie-2.jpg"),
    "share-image-of-another-year": images("/2024/summer-festival.jpg") + share("/2025/summer-festival.jpg"),
    "share-image-next-in-the-camera": images("/IMG_20240501_1234.jpg") + share("/IMG_20240501_1235.jpg"),
    "share-image-of-another-view": images("/p/SKU1234567_A.jpg") + share("/p/SKU1234567_B.jpg"),
    "views-in-structured-data": images("/p/SKU1234567.jpg")
    + product("/p/SKU1234567_back.jpg", "/p/SKU1234567_top.jpg"),
    "photos-of-any-width": data(
        [{"url": f"/{name}.jpg", "width": width} for name, width in {"a": 4, "b": 9, "c": 20}.items()], "photos"
    ),
    "words-in-mixed-case": images("/MacAndCheese-small.jpg", "/MacAndCheese-large.jpg"),
    "colour-in-structured-data": images("/img/eames-lounge-chair.jpg") + product("/img/blue/eames-lounge-chair.jpg"),
    "on-mouseover": '<img src="/f.jpg" data-mouseover-src="/b.jpg">',
    "extra-image": '<div data-image="/f.jpg" data-extra-image="/b.jpg"></div>',
    "phones": images("/galaxy-s23.jpg") + data(["/galaxy-s24.jpg"]),
    "cars": images("/mercedes-w204.jpg") + data(["/mercedes-w205.jpg"]),
    "camera-files": images("/DSC_1200.jpg") + data(["/DSC_1600.jpg"]),
    "formats": images("/1.jpg", "/1.png"),
    "logos-of-two-hosts": images("https://a.test/logo.jpg", "https://b.test/logo.jpg"),
    "videos": images("/vi/JhE4ToJOPcc/hqdefault.jpg", "/vi/L8E8hsBTfvg/maxresdefault.jpg"),
    "slides-with-widths": data([{"url": "/dawn.jpg", "width": 800}, {"url": "/dusk.jpg", "width": 1200}]),
    "gallery-thumbnails": data(
        {"thumbnails": [{"url": "/dawn.jpg", "width": 300}, {"url": "/dusk.jpg", "width": 300}]}
    ),
    "sizes-of-a-product": data(
        {"sizes": [{"name": "S", "image": "/cot.jpg"}, {"name": "L", "image": "/bed.jpg"}]}, "variants"
    ),
    "ids-as-keys": data({"101": "/red.jpg", "102": "/blue.jpg"}, "variants"),
    "sides-as-keys": data({"front_large": "/f.jpg", "back_large": "/b.jpg"}),
    "before-and-after": data({"before_image": "/f.jpg", "after_image": "/b.jpg"}),
    "numbered-attributes": '<div data-image="/f.jpg" data-image-2="/b.jpg"></div>',
}


@pytest.mark.parametrize(("html", "largest"), ONE.values(), ids=ONE)
def test_one_picture(html, largest):
    assert choose(html, file=lambda path: png(600, 400) if path == largest else png(300, 200)).listed == [largest]


@pytest.mark.parametrize("html", APART.values(), ids=APART)
def test_different_pictures(html):
    assert len(choose(html).listed) == html.count(".jpg") + html.count(".png")


def test_different_alt_texts_keep_even_equal_files_apart():
    html = (
        images("/p/100234-small.jpg", alt="Small bed")
        + images("/p/100234.jpg")
        + images("/p/100234-large.jpg", alt="Large")
    )
    assert len(choose(html, file=lambda path: png()).listed) == 2


@pytest.mark.parametrize(
    "html",
    [
        '<a href="/other.jpg"><img srcset="/known.jpg 800w"></a>',
        '<img src="/other.jpg" width="2000" srcset="/known.jpg 800w">',
    ],
)
@pytest.mark.parametrize(("width", "listed"), [(400, "/known.jpg"), (1600, "/other.jpg")])
def test_the_larger_file_is_the_one_with_more_pixels(html, width, listed):
    assert choose(html, file=lambda path: png(width, 300)).listed == [listed]


def test_keep_lists_a_second_size():
    html = '<img src="/s.jpg" srcset="/l.jpg 900w">' + images("/thumbs/owl.jpg", "/owl.jpg")
    listed = choose(html, file=lambda path: png(), keep=["/s.jpg", "thumbs"]).listed
    assert listed == ["/l.jpg", "/s.jpg", "/thumbs/owl.jpg", "/owl.jpg"]


@pytest.mark.parametrize(
    "element",
    [
        '<img src="/{n}.jpg" srcset="/wait.jpg">',
        '<img src="/{n}.jpg" srcset="/wait.jpg 20w, /{n}.jpg 900w">',
        '<img src="/{n}.jpg" data-zoom="/wait.jpg">',
        '<a href="/{n}.jpg"><img src="/wait.jpg"></a>',
        '<picture><source srcset="/wait.jpg"><img src="/{n}.jpg"></picture>',
        '<script>slides.push({{thumb: "/wait.jpg", full: "/{n}.jpg"}})</script>',
    ],
)
def test_a_shared_stand_in_joins_nothing(element):
    found = choose("".join(element.format(n=name) for name in ("owl", "fox", "elk"))).listed
    assert found == ["/owl.jpg", "/fox.jpg", "/elk.jpg"]

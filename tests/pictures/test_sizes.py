import pytest

from sitemap_images.pictures.sizes import Size, size

HEX = "0123456789abcdef" * 2
HOST = "https://any.test"

# A sized URL, another URL of the same picture, the width of the first, and its original.
PLATFORMS = {
    "wordpress": (
        "/wp-content/uploads/a-300x200.jpg",
        "/wp-content/uploads/a-scaled.jpg",
        300,
        "/wp-content/uploads/a.jpg",
    ),
    "wordpress-named-like-a-size": ("/2024/05/p-8x6-300x200.jpg", "/2024/05/p-8x6.jpg", 300, "/2024/05/p-8x6.jpg"),
    "wordpress-scaled": ("/2024/05/a-scaled.jpg", "/2024/05/a.jpg", 2560, ""),
    "piwigo": ("/i.php?/upload/a-me.jpg", "/_data/i/upload/a-sq.jpg", 792, "/upload/a.jpg"),
    "wordpress-webp": ("/2024/05/a-300x200.jpg.webp", "/2024/05/a.jpg", 300, "/2024/05/a.jpg.webp"),
    "wordpress.com": ("/a.jpg?w=640&h=9", "/a.jpg", 640, "/a.jpg"),
    "shopify-suffix": (
        "/s/files/1/a_300x.jpg?v=1",
        "/s/files/1/a_grande_crop_top.jpg?v=1",
        300,
        "/s/files/1/a.jpg?v=1",
    ),
    "shopify-name": ("/cdn/shop/a_large.jpg", "/cdn/shop/a.jpg?v=2", 480, "/cdn/shop/a.jpg"),
    "shopify-query": ("/cdn/shop/a.jpg?v=1&width=533&crop=center", "/cdn/shop/a.jpg?v=1", 533, "/cdn/shop/a.jpg?v=1"),
    "wix": ("/media/ab~mv2.jpg/v1/fill/w_980,h_4,al_c/x.webp", "/media/ab~mv2.jpg", 980, "/media/ab~mv2.jpg"),
    "squarespace": ("/content/v1/s/i/a?format=750w", "/content/v1/s/i/a?format=2500w", 750, "/content/v1/s/i/a"),
    "next": ("/_next/image?url=%2Fa%20b.png&w=384&q=75&dpl=x", "/a%20b.png", 384, "/a%20b.png"),
    "shopware": ("/thumbnail/ab/cd/ef/17/mug_400x400.jpg", "/media/ab/cd/ef/17/mug.jpg", 400, ""),
    "imgur": ("/imgur.test/aB3dE9fm.jpg", "/imgur.test/aB3dE9f.jpg", 1, "/imgur.test/aB3dE9f.jpg"),
    "vercel": ("/_vercel/image?w=64&url=/a.png", "/a.png", 64, "/a.png"),
    "nuxt": ("/_ipx/s_400x600/i/a.png", "/_ipx/_/i/a.png", 400, "/i/a.png"),
    "astro": ("/_image?href=%2Fa.png&w=50&f=webp", "/a.png", 50, "/a.png"),
    "gatsby": (f"/static/{HEX}/1a2b3/a.webp", f"/static/{HEX}/a.jpg", 1, ""),
    "drupal": ("/files/styles/large/public/d/a.jpg.webp?itok=x", "/files/d/a.jpg", 480, "/files/d/a.jpg"),
    "magento": (
        f"/media/catalog/product/cache/{HEX}/a/b/c.jpg",
        "/media/catalog/product/a/b/c.jpg",
        1,
        "/media/catalog/product/a/b/c.jpg",
    ),
    "webflow": (f"/{HEX[:24]}_a-p-500.jpeg", f"/{HEX[:24]}_a.webp", 500, f"/{HEX[:24]}_a.jpeg"),
    "cloudinary": (
        "/c/image/upload/c_fill,w_400/q_auto/v12/a.jpg",
        "/c/image/upload/a.webp",
        400,
        "/c/image/upload/v12/a.jpg",
    ),
    "cloudinary-signed": ("/c/image/upload/s--x1--/w_400/a.jpg", "/c/image/upload/a.jpg", 400, ""),
    "imgix-signed": ("/a.jpg?w=9&fm=webp&s=0a1b", "/a.jpg?w=90&s=ffff", 9, ""),
    "ghost": ("/content/images/size/w600/format/webp/a.jpg", "/content/images/a.jpg", 600, "/content/images/a.jpg"),
    "hugo": (f"/a_hu{HEX}_9164_720x0_resize_q75_box.jpg", "/a_hu_0123456789abcdef.jpg", 720, "/a.jpg"),
    "blogger": ("/img/b/R2/AV/w640-h480/a.jpg", "/img/b/R2/AV/s72-c/a.jpg", 640, ""),
    "medium": ("/v2/resize:fit:720/format:webp/1*a.png", "/max/60/1*a.png?q=20", 720, "/1*a.png"),
    "prestashop": ("/21-large_default/a.jpg", "/21-home_default/b.jpg", 800, ""),
    "opencart": ("/image/cache/catalog/a-500x500.jpg", "/image/catalog/a.jpg", 500, "/image/catalog/a.jpg"),
    "bigcommerce": ("/images/stencil/500x659/p/8/a.jpg", "/images/stencil/original/p/8/a.jpg", 500, ""),
    "wagtail": ("/images/a.2e16d0ba.fill-300x200.jpg", "/images/a.width-800.png", 300, ""),
    "typo3": ("/_processed_/f/e/csm_a_e7d19c89cb.jpg", "/_processed_/f/e/csm_a_c6f188b213.png", 1, ""),
    "scene7": ("/is/image/S/a?wid=200&hei=9", "/is/image/S/a?$small$", 200, "/is/image/S/a"),
    "thumbor": ("/unsafe/0x0:9x9/800x600/any.test/a.jpg", "/a.jpg", 800, "/a.jpg"),
    "storyblok": ("/f/1/40x30/a.jpg/m/800x0/filters:quality(8)", "/f/1/40x30/a.jpg", 800, "/f/1/40x30/a.jpg"),
    "imagekit": ("/d/tr:w-300,h-200/a.jpg", "/d/a.jpg", 300, "/d/a.jpg"),
    "iiif": ("/iiif/a/full/200,/0/default.jpg", "/iiif/a/full/max/0/default.png", 200, ""),
    "commands": ("/I/71szc._AC_SL1500_.jpg", "/I/71szc._SY88.jpg", 1500, "/I/71szc.jpg"),
    "source-in-the-path": ("/fetch/w_424/https%3A%2F%2Fany.test%2Fa.jpg", "/a.jpg", 424, "/a.jpg"),
    "source-in-the-query": ("/thumb.php?src=/up/a.jpg&w=300&zc=1", "/up/a.jpg", 300, "/up/a.jpg"),
    "signed-for-each-size": ("/fetch.php?w=90&tok=012a19&media=a.jpg", "/fetch.php?media=a.jpg", 90, ""),
    "cloudflare": ("/cdn-cgi/image/width=80,quality=75/i/a.jpg", "/i/a.jpg", 80, "/i/a.jpg"),
}


@pytest.mark.parametrize(("sized", "other", "width", "original"), PLATFORMS.values(), ids=PLATFORMS)
def test_platform(sized, other, width, original):
    assert size(HOST + sized) == Size(size(HOST + other).key, width, original and HOST + original)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/uploads/a.jpg", "/uploads/a-2.jpg"),
        ("/wp-content/uploads/hilux-4x4.jpg", "/wp-content/uploads/hilux-4x2.jpg"),
        ("/uploads/rug-120x170.jpg", "/uploads/rug-160x230.jpg"),
        ("/image.jpg", "/image.jpeg"),
        ("/maps/a-10x20.png", "/maps/a-30x40.png"),
        ("/photo.php?id=1&w=9", "/photo.php?id=2&w=9"),
        ("/i.php?h=ab12", "/i.php?h=cd34"),
        ("/img/a_large.jpg", "/img/a_small.jpg"),
        ("/1.jpg", "/1.png"),
        ("/render.jpg?v=front", "/render.jpg?v=back"),
        ("/thumb.jpg?123456", "/thumb.jpg?123457"),
        ("/image.jpg?w=9&token=0a1b2c", "/image.jpg?w=9&token=3d4e5f"),
        ("/chart.php?mode=bar&w=9", "/chart.php?mode=pie&w=9"),
        ("/webcam.php?t=1767225600", "/webcam.php?t=1767229200"),
        ("/c/image/upload/pg_1/a.jpg", "/c/image/upload/pg_2/a.jpg"),
        ("/c/image/upload/a_b/1.jpg", "/c/image/upload/a_b/2.jpg"),
    ],
)
def test_different_pictures(one, other):
    assert size(HOST + one).key != size(HOST + other).key


@pytest.mark.parametrize(
    "query", ["v=3", "ver=6.4.2", "t=1767225600", "1767225600", "_=17", "cb=9f", f"hash={HEX}", HEX]
)
def test_a_cache_buster_makes_no_new_picture(query):
    assert size(f"{HOST}/barn.jpg?{query}") == size(HOST + "/barn.jpg")


@pytest.mark.parametrize(
    "url",
    [
        "/a.jpg?Expires=1644701760{n}&Signature=x{n}&Key-Pair-Id=K",
        "/a.jpg?X-Amz-Date=2027010{n}T000000Z&X-Amz-Signature=f{n}",
        "/a.jpg?sv=2022-11-02&st=2027-01-0{n}&se=2099-01-0{n}&sp=r&sig=x{n}",
        "/a.jpg?179889478512345{n}",
        "/a.jpg?179889478{n}.12",
        "/static/version179889478{n}/frontend/a.png",
    ],
)
def test_a_key_is_the_same_from_night_to_night(url):
    assert size(HOST + url.format(n=1)).key == size(HOST + url.format(n=2)).key

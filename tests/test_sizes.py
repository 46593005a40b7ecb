import pytest

from sitemap_images.sizes import Size, size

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
    "wordpress-named-like-a-size": ("/uploads/p-8x6-300x200.jpg", "/uploads/p-8x6.jpg", 300, "/uploads/p-8x6.jpg"),
    "wordpress-scaled": ("/uploads/a-scaled.jpg", "/uploads/a.jpg", 2560, ""),
    "wordpress-webp": ("/2024/05/a-30x20.jpg.webp", "/2024/05/a.jpg", 30, "/2024/05/a.jpg.webp"),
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
    "cloudflare": ("/cdn-cgi/image/width=80,quality=75/i/a.jpg", "/i/a.jpg", 80, "/i/a.jpg"),
}


@pytest.mark.parametrize(("sized", "other", "width", "original"), PLATFORMS.values(), ids=PLATFORMS)
def test_platform(sized, other, width, original):
    assert size(HOST + sized) == Size(size(HOST + other).key, width, original and HOST + original)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/uploads/a.jpg", "/uploads/a-2.jpg"),
        ("/maps/a-10x20.png", "/maps/a-30x40.png"),
        ("/photo.php?id=1&w=9", "/photo.php?id=2&w=9"),
        ("/i.php?h=ab12", "/i.php?h=cd34"),
        ("/img/a_large.jpg", "/img/a_small.jpg"),
        ("/1.jpg", "/1.png"),
        ("/c/image/upload/a_b/1.jpg", "/c/image/upload/a_b/2.jpg"),
    ],
)
def test_different_pictures(one, other):
    assert size(HOST + one).key != size(HOST + other).key

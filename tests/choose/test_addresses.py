import pytest

from sitemap_images.choose import junk
from sitemap_images.read.assets import probe

URLS = [
    ("/a.jpg", False, False),
    ("/a.HEIC", True, False),
    ("/a.tiff?fm=jpg", False, False),
    ("/image/upload/f_auto/a.heic", False, False),
    ("/a.jpg?Expires=1700000000&Signature=x", False, True),
    ("/a.jpg?Expires=16447017600&Signature=x", False, False),
    ("/a.jpg?sv=1&se=2027-01-01T00&sig=x", False, True),
    ("/a.jpg?sv=1&se=9999-12-31T00&sig=x", False, False),
    ("/a.jpg?se=2027-99-99&sig=x", False, True),
    ("/_next/image?url=%2Fa.jpg%3FX-Amz-Expires%3D60&w=9", False, True),
    ("/a.jpg?v=1700000000&itok=x", False, False),
]


@pytest.mark.parametrize(("path", "is_another_format", "expires"), URLS)
def test_what_a_url_says(path, is_another_format, expires):
    url = "https://shop.test" + path
    assert (junk.names_another_format(url), junk.expires(url)) == (is_another_format, expires)


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('width="24" height="24px" viewBox="0 0 512 512"', (24, 24)),
        ('viewBox="0 0 36.5 36"', (36, 36)),
        ('width="1.5em" height="1.5em"', (24, 24)),
        ('width="210mm" height="72pt"', (794, 96)),
        ('width="100%" height="100%" viewBox="0 0 10 10"', (0, 0)),
        ("", (0, 0)),
    ],
)
def test_the_size_of_an_svg(attributes, expected):
    found = probe(f"<svg {attributes}></svg>".encode())
    assert (found.reason, found.width, found.height) == (None, *expected)


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "10.1.2.3", "192.168.0.9", "::1", "nas", "cms.local"])
def test_private_hosts(host):
    assert junk.is_private(host)
    assert not junk.is_private("cdn.example.com")

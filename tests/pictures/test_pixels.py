import io
import random

import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from choosing import choose
from sitemap_images.pictures import pixels


def drawn(text="", colour="firebrick", seed=1):
    chance, image = random.Random(seed), Image.new("RGB", (1200, 800), "white")
    pen = ImageDraw.Draw(image)
    for _ in range(6):
        x, y = chance.randrange(1000), chance.randrange(200)
        pen.ellipse((x, y, x + 200, y + 150), "grey")
    pen.rectangle((400, 350, 800, 750), colour)
    pen.rectangle((450, 500, 750, 600), "ivory")
    pen.text((470, 530), text, "black", ImageFont.load_default(36))
    return image


def saved(image, size=None, format="JPEG", quality=80):
    buffer = io.BytesIO()
    ImageOps.fit(image, size or image.size, Image.Resampling.LANCZOS).save(buffer, format, quality=quality)
    return buffer.getvalue()


@pytest.mark.parametrize("size", [(1200, 800), (600, 400), (300, 200), (400, 400), (1200, 630)])
@pytest.mark.parametrize("format", ["JPEG", "WEBP", "PNG", "AVIF"])
def test_a_size_or_a_crop_is_the_same(size, format):
    look = pixels.compare(saved(drawn("Honey no. 3"), quality=90), saved(drawn("Honey no. 3"), size, format))
    assert (look.is_same, look.sizes) == (True, ((1200, 800), size))


@pytest.mark.parametrize("size", [(1200, 800), (800, 533), (600, 400), (700, 700)])
@pytest.mark.parametrize("digits", ["12", "38", "56", "89", "08"])
def test_labels_that_differ_in_one_digit_are_not_the_same(size, digits):
    one, other = (drawn(f"Honey no. {digit}") for digit in digits)
    assert not pixels.compare(saved(one), saved(other, size)).is_same


@pytest.mark.parametrize(
    "html",
    [
        '<img src="/a/jar.jpg" alt="Jar"><img src="/b/jar.jpg" alt="Jar">',
        '<img src="/a/slide-3.jpg"><script>slides = ["/b/slide-8.jpg"]</script>',
        '<img src="/a/jar.jpg"><meta property="og:image" content="/b/jar.jpg">',
    ],
)
@pytest.mark.parametrize("size", [(1200, 800), (600, 400)])
def test_such_slides_and_labels_are_both_listed(html, size):
    files = {"a": saved(drawn("Honey no. 3"), size), "b": saved(drawn("Honey no. 8"))}
    chosen = choose(html, file=lambda path: files[path[1]])
    assert (len(chosen.looks), len(chosen.listed)) == (1, 2)


@pytest.mark.parametrize("other", [drawn(colour="darkorange"), drawn(seed=2), Image.new("RGB", (1200, 800), "white")])
@pytest.mark.parametrize("size", [(600, 400), (500, 500)])
def test_another_colour_or_picture_is_not_even_similar(other, size):
    assert not pixels.compare(saved(drawn()), saved(other, size)).is_similar


@pytest.mark.parametrize("body", [b"", b"<svg/>", saved(drawn())[:900]])
def test_what_does_not_decode_gives_no_look(body):
    assert pixels.compare(saved(drawn()), body) is None

"""Each row has markup with one image named `it`."""

import io

import pytest
from PIL import Image

from choosing import choose
from servers import png
from sitemap_images import Reason


def jpeg(width, height):
    buffer = io.BytesIO()
    Image.new("RGB", (width, height)).save(buffer, "JPEG")
    return buffer.getvalue()


def verdict(html, body, **options):
    chosen = choose(html, file=lambda path: body if "/it" in path else png(shows=path), **options)
    [choice] = [each for each in chosen.pages[0] if "/it" in each.picture.sightings[0].url]
    return choice.reason


# With the reason if the file is 100 pixels a side.
SUSPECT = {
    "name": ('<img src="/icons/it-loader.png">', Reason.ICON),
    "name-and-declared-large": ('<img src="/it-spacer.gif" width="900" height="600">', Reason.ICON),
    "class": ('<div class="loader"><img src="/it.png" alt="A wheel loader"></div>', Reason.ICON),
    "menu": ('<nav><img src="/it.png"></nav>', Reason.ICON),
    "everything": ('<footer><a class="btn" href="//x.test"><img src="/themes/icons/it-star.png">', Reason.ICON),
    "hidden": ('<img src="https://cdn.test/it.jpg?v=4" style="display:none">', Reason.ICON),
    "link-to-a-store": ('<a href="https://apps.test/"><img src="/it.png" alt="Get"></a>', Reason.BADGE),
    "button": ('<button><img src="/it.jpg"></button>', Reason.BUTTON),
    "carousel": ('<ol><li data-bs-slide-to="0"><img src="/it.jpg"></li></ol>', Reason.BUTTON),
    "avatar": ('<img class="avatar" src="/it.jpg" width="64">', Reason.AVATAR),
    "comment": ('<div class="comment"><img src="/it.jpg"></div>', Reason.AVATAR),
    "film": ('<img src="/films/avatar/it.jpg" alt="The poster">', Reason.AVATAR),
    "repeated": ('<p><img src="/it.png"></p>' * 6, Reason.DECORATION),
    "sprite": ("<style>i{background:url(/it.png) -20px -40px}</style><i>", Reason.DECORATION),
    "backdrop": ('<div style="background:url(/it-bg.png)">', Reason.DECORATION),
    "no-image": ('<img src="/it-placeholder.png" alt="Oak table">', Reason.ICON),
}
NO_SIGN = {
    "plain": '<img src="/it.png">',
    "row": '<ul><li><img src="/it.gif" alt="Client"><li><li><li></ul>',
    "blurred": '<img class="lazyload blur-up" data-src="/it.jpg"><img src="/b.jpg">',
    "thumbs": '<img src="/a.jpg"><div class="thumbs"><img src="/it.jpg"></div>',
    "star-in-the-alt": '<img src="/it.png" alt="★新商品">',
    "hero": "<style>.hero{background:url(/it.jpg) center/cover}</style><div class=hero>",
    "logo": '<header><a href="/"><img src="/it-logo.png" height="36"></a></header>',
    "small-with-a-zoom": '<img src="/s.jpg" width="40" height="40" data-zoom="/it.jpg">',
    "stretched": '<img src="/it.jpg" width="40" height="30" style="width:100%">',
}
BY_MARKUP = {
    "one-side": ('<img src="/it.png" height="20">', Reason.ICON),
    "in-em": ('<img src="/it.png" style="height:1.2em">', Reason.ICON),
    "shrunk-by-its-style": ('<img src="/it.png" width="512" height="512" style="width:20px;height:auto">', Reason.ICON),
    "strip": ('<img src="/it.png" width="900" height="40">', Reason.DECORATION),
    "badge": ('<img src="/it.png" width="88" height="31">', Reason.BADGE),
    "small-file-in-a-comment": ('<img class="avatar" src="/it.jpg?w=60" width="60">', Reason.AVATAR),
    "favicon": ('<link rel="icon" href="/it.png">', Reason.ICON),
    "beacon": ('<noscript><img src="https://stats.test/it?id=4"></noscript>', Reason.BEACON),
    "counter": ('<img src="https://stats.test/it/4" width="1" height="1">', Reason.BEACON),
    "stand-in": ("".join(f'<img src="/it.gif" data-src="/{n}.jpg" width="900">' for n in "abc"), Reason.PLACEHOLDER),
}


@pytest.mark.parametrize(("html", "reason"), SUSPECT.values(), ids=SUSPECT)
def test_a_sign_only_has_an_image_measured(html, reason):
    assert verdict(html, png(100, 100)) is reason
    assert verdict(html, png(300, 200)) is None
    assert verdict(html, None) is None


@pytest.mark.parametrize("html", NO_SIGN.values(), ids=NO_SIGN)
def test_without_a_sign_only_a_tiny_file_is_junk(html):
    assert verdict(html, png(100, 100)) is None
    assert verdict(html, png(40, 40)) is Reason.ICON


@pytest.mark.parametrize(("html", "reason"), BY_MARKUP.values(), ids=BY_MARKUP)
def test_a_role_or_a_declared_size_needs_no_request(html, reason):
    assert verdict(html, png()) is reason
    assert not [path for path in choose(html).measured if "/it" in path]
    assert verdict(html, png(), keep="/it") is None


@pytest.mark.parametrize("size", ['width="0" height="0"', 'width="1" height="1"', 'width="16" height="9"', 'width="0"'])
def test_a_declared_zero_one_or_ratio_is_a_question(size):
    assert verdict(f'<img src="/it.png" {size}>', png()) is None
    assert verdict(f'<img src="/it.png" {size} alt="Chart">', png(1, 1)) is Reason.ICON
    assert verdict(f'<img src="/it.png" {size} alt="Chart">', None) is None
    assert verdict(f'<img src="/it.gif" {size}>', None) is Reason.ICON


def test_a_thin_graphic_with_a_sign_is_junk_but_no_such_photo():
    html = '<footer><img src="/it"></footer>'
    assert (verdict(html, png(400, 150)), verdict(html, jpeg(400, 150))) == (Reason.ICON, None)


def test_a_drawing_is_as_large_as_it_is_shown():
    svg = b'<svg viewBox="0 0 24 24"></svg>'
    assert verdict('<img src="/icons/it.svg" width="600">', svg) is None
    assert verdict('<img src="/icons/it.svg">', svg) is Reason.ICON


def test_no_image_is_condemned_by_its_neighbours():
    flags = "".join(f'<img src="/flags/{n}/flag.png" alt="{n}">' for n in range(1_100))
    chosen = choose(flags, file=lambda path: png(900, 600) if "/7/" in path else png(32, 20))
    assert len(chosen.measured) == 1_000
    assert chosen.listed == [f"/flags/{n}/flag.png" for n in (7, *range(1_000, 1_100))]


def test_a_sample_of_large_photos_spares_their_like():
    photos = [f"/uploads/20{n % 20:02}/walk-in-the-park-{n}/{n}.jpg" for n in range(300)]
    html = "".join(f'<img src="{path}" alt="{path}">' for path in [*photos, "/ui/x.jpg", "/uploads/2001/a-b-c/x.png"])
    chosen = choose(html, file=lambda path: png() if "walk" in path else png(16, 16))
    assert (chosen.listed, len(chosen.measured)) == (photos, 8)


def test_a_sample_grows_with_the_junk_in_it():
    html = "".join(f'<img src="/img/{n}.jpg">' for n in range(100))
    chosen = choose(html, file=lambda path: png(16, 16) if int(path[5:-4]) % 5 == 3 else png())
    assert (len(chosen.listed), len(chosen.measured)) == (80, 100)


def test_keep_does_not_overrule_a_standard_an_answer_or_an_exclusion():
    html = '<img src="/a.png" width="9"><img src="/b.png" width="9"><a href="/c.png">c</a><img src="/d.ico">'
    assert choose(html, file=lambda path: None, keep=".", exclude_image="/b").listed == ["/a.png"]

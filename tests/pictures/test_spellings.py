import random

import pytest

from choosing import choose
from servers import png

SIGNATURES = ["a81kd93jf02k", "zz71hd02ks8a", "p0o9i8u7y6t5", "m1n2b3v4c5x6", "q9w8e7r6t5y4", "l1k2j3h4g5f6"]


def srcsets(small, large, names=("owl", "fox")):
    """A page for each name, which proves that two spellings are sizes."""
    signatures = {"owl": SIGNATURES[:2], "fox": SIGNATURES[2:4]}
    pairs = [(small.format(name, s=signatures[name][0]), large.format(name, s=signatures[name][1])) for name in names]
    return [f'<img srcset="{one} 400w, {other} 1600w">' for one, other in pairs]


def folded(proving, *images):
    return choose(*proving, "".join(f'<img src="{url}">' for url in images), file=lambda path: None).listed


@pytest.mark.parametrize(
    ("small", "large"),
    [
        pytest.param("/m/q2/{}.jpg", "/m/q9/{}.jpg", id="folder"),
        pytest.param("/m/{}_k.jpg", "/m/{}_g.jpg", id="suffix"),
        pytest.param("/m/klein_{}.jpg", "/m/{}.jpg", id="prefix"),
        pytest.param("/m/{}-333.jpg", "/m/{}-999.jpg", id="number"),
        pytest.param("/petit/{}_p.jpg", "/grand/{}_g.webp", id="two-places"),
        pytest.param("/i.php?id={}&v=k", "/i.php?id={}&v=g", id="query"),
        pytest.param("/m/{}/k.jpg", "/m/{}/g.jpg", id="whole-name"),
        pytest.param("/m/{s}/q2/{}.jpg", "/m/{s}/q9/{}.jpg", id="signed"),
    ],
)
def test_a_spelling_that_recurs_is_applied(small, large):
    one, other = small.format("elm", s=SIGNATURES[4]), large.format("elm", s=SIGNATURES[5])
    assert folded([], one, other) == [one, other]
    assert folded(srcsets(small, large, ["owl", "owl"]), one, other) == [one, other]
    assert folded(srcsets(small, large), one, other) == folded(srcsets(small, large), other, one) == [other]
    assert len(folded(srcsets(small, large), one, large.format("oak", s=SIGNATURES[5]))) == 2


@pytest.mark.parametrize(
    ("small", "large", "images"),
    [
        pytest.param("/m/{}-500.jpg", "/m/{}-600.jpg", ["/cars/fiat-500.jpg", "/cars/fiat-600.jpg"], id="elsewhere"),
        pytest.param("/m/500/{}.jpg", "/m/600/{}.jpg", ["/m/fiat-500.jpg", "/m/fiat-600.jpg"], id="another-place"),
        pytest.param("/m/{}-500.jpg", "/m/{}-600.jpg", ["/m/500.jpg", "/m/600.jpg"], id="no-name-left"),
        pytest.param("/m/{}-1.jpg", "/m/{}-2.jpg", ["/m/shoe-1.jpg", "/m/shoe-2.jpg"], id="counters"),
    ],
)
def test_what_only_looks_like_it_stays_apart(small, large, images):
    assert folded(srcsets(small, large), *images) == images


def test_a_linked_thumbnail_proves_it_too():
    proving = [f'<a href="/g/{name}.jpg"><img src="/g/{name}.k.jpg"></a>' for name in ("owl", "fox")]
    assert folded(proving, "/g/elm.k.jpg", "/g/elm.jpg") == ["/g/elm.jpg"]


def test_the_order_of_the_pages_does_not_matter():
    pages = srcsets("/a/{}.jpg", "/c/{}.jpg") + srcsets("/b/{}.jpg", "/c/{}.jpg") + srcsets("/d/{}.jpg", "/c/{}.jpg")
    chance = random.Random(1)
    for _ in range(10):
        chance.shuffle(pages)
        assert folded(pages, "/a/elm.jpg", "/d/elm.jpg", "/c/elm.jpg", "/e/elm.jpg") == ["/c/elm.jpg", "/e/elm.jpg"]


@pytest.mark.parametrize(("answer", "listed"), [(png(), "/m/q9/elm.jpg"), (None, "/m/q2/elm.jpg")])
def test_a_larger_size_that_only_a_script_names_must_answer(answer, listed):
    page = '<img src="/m/q2/elm.jpg" onclick="show(\'/m/q9/elm.jpg\')">'
    assert choose(*srcsets("/m/q2/{}.jpg", "/m/q9/{}.jpg"), page, file=lambda path: answer).listed == [listed]

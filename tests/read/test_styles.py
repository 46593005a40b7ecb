import random

import pytest

from sitemap_images.read.css import styles

# None of these names a picture, and each holds what could be taken for the end or the start of a rule.
NOISE = [
    "a{color:red}",
    "/* } b{background:url(/comment.jpg)} */",
    'a::after{content:"} url(/string.jpg) {"}',
    "a{content:'\\'}'}",
    "a{background:url(data:image/svg+xml;utf8,<a%20b='};'/*>)}",
    "@font-face{src:url(/font.woff)}",
    "@keyframes k{from{background:url(/frame.jpg)}}",
    "@media print{a{top:0}b{top:0}}",
    '@charset "utf-8";',
    ".a\\{{top:0}",
    'a{content:"never closed\n}',
    'a[href="{"]{cursor:url(/c.png),auto}',
]


def found(css):
    return [(rule.target.selector, image[0].url) for rule in styles.sheet(css).rules for image in rule.images]


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        ("a,b:is(i,u){background:URL( '/a b.jpg' )}", [("a", "/a b.jpg"), ("b:is(i,u)", "/a b.jpg")]),
        ("a{background:url(/1.jpg),url(data:x),url(/2.jpg)}", [("a", "/1.jpg"), ("a", "/2.jpg")]),
        (r"a{background:url(/a\).jpg)}", [("a", "/a).jpg")]),
        ("a{/* c */background/* d */:/* url(/no.jpg) */url(/a.jpg)}", [("a", "/a.jpg")]),
        ("@media (x){@supports (y){a{top:0;background:url(/a.jpg)}}}", [("a", "/a.jpg")]),
        ("a{@media (x){background:url(/a.jpg)}}", [("a", "/a.jpg")]),
        ("a > :hover::before{content:url(/a.jpg)}", [("a > *", "/a.jpg")]),
        ('a{background:-webkit-image-set("/a.jpg" 1x,"/b.jpg" 2x)}', [("a", "/a.jpg")]),
        ("<!-- a{background:url(/a.jpg)} -->", [("a", "/a.jpg")]),
        ("a{background:url(/a.jpg)", [("a", "/a.jpg")]),
        ("a{" * 1_000 + "background:url(/a.jpg)", []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_rules(css, expected):
    assert found(css) == expected


def test_rules_are_found_among_any_others():
    chance = random.Random(2)
    for _ in range(300):
        wanted = [f".p{n}{{top:0;background:url(/{n}.jpg)}}" for n in range(chance.randrange(4))]
        rules = wanted + chance.choices(NOISE, k=6)
        chance.shuffle(rules)
        css = chance.choice(["%s", "@media screen{%s}"]) % chance.choice(["", "\n"]).join(rules)
        assert sorted(found(css)) == [(f".p{n}", f"/{n}.jpg") for n in range(len(wanted))], css


def test_imports():
    assert styles.sheet('@import "a.css";/* @import "no.css"; */@IMPORT url(b.css) print;').imports == (
        "a.css",
        "b.css",
    )

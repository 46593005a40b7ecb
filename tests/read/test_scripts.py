import json
import random

import pytest

from sitemap_images.read.js.literals import literals

CASES = {
    "escapes": (r'x = "\x2fa\u002eb\u{2f}c.jpg"', ["/a.b/c.jpg"]),
    "surrogates": (r'x = "/\ud83d\ude00.jpg"', ["/%F0%9F%98%80.jpg"]),
    "comments": ('/* "/a.jpg" */ // it\'s "/b.jpg"\nx = "/c.jpg"', ["/c.jpg"]),
    "slashes-in-a-string": ('x = "//cdn.test/a.jpg" // y', ["https://cdn.test/a.jpg"]),
    "quote-in-a-regex": ("""s.replace(/["'`]/g, ""); x = "/a.jpg" """, ["/a.jpg"]),
    "regex-after-return": ("""function f() { return /'/.test(s) } x = '/a.jpg'""", ["/a.jpg"]),
    "division": ('x = a / 2, y = "/a.jpg", z = (b) / c[1] / 3', ["/a.jpg"]),
    "nested-template": ("x = `a${ {b: `/in.jpg`}.b }c`; y = '/out.jpg'", ["/in.jpg", "/out.jpg"]),
    "template-prefix": ("x = `${base}/img/a.jpg`", ["/img/a.jpg ?"]),
    "template-name": ("x = `/img/${n}.jpg`; y = `${n}-thumb.jpg`", []),
    "template-markup": ('x = `<img src="/a.jpg" alt="${t}"><img src="/${n}.jpg">`', ["/a.jpg"]),
    "piece": ('x = root + "/a.jpg"; y = "/b.jpg?v=" + v', ["/a.jpg ?", "/b.jpg?v= ?"]),
    "sized-picture": (
        """x = '<picture><source srcset="b.jpg" width=900><img src="a.jpg" width=90>'""",
        ["/dir/b.jpg ?"],
    ),
    "open-tag": ("""x = '<img src="/a.jpg" alt="' + t""", ["/a.jpg"]),
    "relative": ('x = "img/a.jpg"', ["/dir/img/a.jpg ?"]),
    "css": ('e.style.background = "url(/a.jpg) no-repeat"', ["/a.jpg"]),
    "srcset": ('e.srcset = "/a.jpg 1x, /b.jpg 2x"', ["/b.jpg"]),
    "json-in-a-string": (r'JSON.parse("{\"a\":\"\\/x\\/a.jpg\"}")', ["/x/a.jpg"]),
    "sizes-of-one": (
        'x = [{thumb: "/t/1.jpg", full: "/f/1.jpg"}, {thumb: "/t/2.jpg", src: "/f/2.jpg"}]',
        ["/f/1.jpg", "/f/2.jpg"],
    ),
    "not-sizes": (
        'x = {image: "/a.jpg", img: "/b.jpg"}; y = {large_1: "/c.jpg", large_2: "/d.jpg"}',
        ["/a.jpg", "/b.jpg", "/c.jpg", "/d.jpg"],
    ),
    "resizer": ('x = "/_next/image?url=%2Fa.jpg&w=64"', ["/_next/image?url=%2Fa.jpg&w=64"]),
    "no-extension": (
        'x = "https://images.unsplash.com/photo-1234567890?w=9"',
        ["https://images.unsplash.com/photo-1234567890?w=9"],
    ),
    "sentences": (
        'x = "Only files such as photo.jpg or a.png can be used", y = "*.jpg", z = ".jpg,.png", f = "/i/%s.jpg"',
        [],
    ),
    "unclosed": ('x = "broken\ny = "/a.jpg"', ["/a.jpg"]),
}


@pytest.mark.parametrize(("code", "expected"), CASES.values(), ids=CASES)
def test_inline_script(best, code, expected):
    assert best(f"<script>{code}</script>") == expected


def test_planted_strings_are_found_among_any_code():
    noise = ['"it\'s"', "'say \"x\"'", "/[/\"']+\\//g", "a / b", "(a) / 2", "`t${f({a: '}'})}\\``", '"\\\\"']
    noise += ['/* " no.jpg */ 1', "1 // ' no.jpg\n", "x.jpg", "/no\\.png$/", "{a: 1}"]
    chance = random.Random(2)
    for _ in range(300):
        planted, parts = [], []
        for number in range(30):
            if chance.random() < 0.3:
                planted.append(f"/é'\"{number}.jpg")
                parts.append(json.dumps(planted[-1]))
            else:
                parts.append(chance.choice(noise))
        code = ";".join(f"v={part}" for part in parts)
        assert [each.text for each in literals(code)] == planted, code

"""The standards' own test cases, from the folder of public data beside the checkout."""

import base64
import json
from pathlib import Path

from sitemap_images import urls
from sitemap_images.read.html import srcset
from sitemap_images.web.robots import GOOGLEBOT_IMAGE, Robots

DATA = Path(__file__).parents[3] / "shared" / "data"


def cases(name):
    return json.loads((DATA / f"{name}-cases.json").read_text())


def test_srcset():
    def chosen_at_1x(case):
        candidates = srcset.parse(case["input"])
        return candidates[0].url if candidates else ""

    def whole(case, url):
        return urls.join("https://shop.test/", url) if case["resolve"] else url

    assert [c for c in cases("srcset") if whole(c, chosen_at_1x(c)) != whole(c, c["expected_url"])] == []


def test_urls():
    assert [c for c in cases("url") if urls.join(c["base"] or "about:blank", c["input"]) != c["href"]] == []


def test_robots():
    def is_right(case):
        name = case["agent"].lower()
        agent = GOOGLEBOT_IMAGE if name == "googlebot-image" else (name, "*")
        allowed = Robots(base64.b64decode(case["robots_b64"])).allows(case["url"], agent)
        return allowed == (case["expected"] == "allowed")

    assert [case["id"] for case in cases("robots") if not is_right(case)] == [
        # RFC 9309, section 2.2.2, has /foo/bar/%62%61%7A match /foo/bar/baz; Google's library does not.
        "non-ascii-paths-6",
    ]

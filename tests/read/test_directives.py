import random

import pytest

from sitemap_images.read.directives import Directives, canonical, refresh

NEW_YEAR = 1_577_836_800


@pytest.mark.parametrize(
    ("headers", "noindex", "noimageindex"),
    [
        (["NOINDEX"], True, False),
        (["index", "none"], True, False),
        (["max-image-preview: none, max-snippet:-1"], False, False),
        (["max-snippet: 9, noindex"], True, False),
        (["otherbot: nofollow, noindex"], False, False),
        (["otherbot: noindex, googlebot: noimageindex"], False, True),
        (["googlebot-image: noindex"], False, True),
        (["unavailable_after: Wed, 01 Jan 2020 00:00:00 GMT, noimageindex"], False, True),
        (["noindex nofollow"], True, False),
    ],
)
def test_robots(headers, noindex, noimageindex):
    found = Directives(headers)
    assert (found.noindex, found.noimageindex) == (noindex, noimageindex)


@pytest.mark.parametrize("date", ["2020-01-01", "Wed, 01 Jan 2020 00:00:00 GMT", "2020-01-01T00:00:00Z, nofollow"])
def test_unavailable_after(date):
    assert Directives([f"googlebot: unavailable_after: {date}"]).unavailable_after == NEW_YEAR


def test_noindex_is_found_among_any_directives():
    others = ["follow", "max-snippet:5", "max-image-preview: none", "unavailable_after: Fri, 1 Jan 2100 10:00 GMT"]
    chance = random.Random(4)
    for _ in range(200):
        parts = chance.choices([*others, "NoIndex"], k=chance.randrange(5))
        assert Directives([chance.choice([",", " , "]).join(parts)]).noindex == ("NoIndex" in parts)


def test_canonical_header():
    assert canonical(['</api>; rel="https://api.w.org/", </a,b>; title="x"; REL=Canonical']) == "/a,b"


@pytest.mark.parametrize(
    ("content", "target"), [("0;url=/a", "/a"), ("0; URL='/a b'", "/a b"), ("0,/a", "/a"), ("5;url=/a", ""), ("0", "")]
)
def test_refresh(content, target):
    assert refresh(content) == target


def test_canonical_counts_in_the_head_only(facts):
    assert facts('<link rel=canonical href="/a"><p>x').canonical == "https://shop.test/a"
    assert facts('<p>x<link rel=canonical href="/a">').canonical == ""

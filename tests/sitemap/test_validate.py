import gzip
import random
import re
from html import escape
from pathlib import Path

import msgspec
import pytest

from sitemap_images import urls
from sitemap_images.model.limits import IMAGE_NS, MAX_BYTES_PER_FILE, SITEMAP_NS
from sitemap_images.model.pages import Entry
from sitemap_images.sitemap.validate import Rule, Validator, describe
from sitemap_images.sitemap.walk import SitemapFile
from sitemap_images.sitemap.write import write

SITE = "https://example.com"
HERE = f"{SITE}/sitemap.xml"
LIVE = {
    rule
    for rule in Rule
    if rule.name.endswith(("BROKEN", "REDIRECTS", "BLOCKED", "NOINDEX", "ACTS", "CANONICAL", "IS_IMAGE"))
}


def urlset(*pages):
    root = f'<urlset xmlns="{SITEMAP_NS}" xmlns:image="{IMAGE_NS}">'
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', root, *pages, "</urlset>"])


def index(*locs):
    children = "".join(f"\n<sitemap><loc>{loc}</loc></sitemap>" for loc in locs)
    return f'<sitemapindex xmlns="{SITEMAP_NS}">{children}</sitemapindex>'


def page(inside="", loc=f"{SITE}/a"):
    return f"<url><loc>{loc}</loc>{inside}</url>"


def image(loc=f"{SITE}/a.jpg", inside=""):
    return f"<image:image><image:loc>{loc}</image:loc>{inside}</image:image>"


def file(content, location=HERE, **more):
    return SitemapFile(location, location, data=content.encode() if isinstance(content, str) else content, **more)


def validate(*files):
    validator = Validator()
    for each in files:
        validator.check(each if isinstance(each, SitemapFile) else file(each))
    return validator.result()


def faults(*files):
    return [(each.rule, place.line) for each in validate(*files).findings for place in each.places]


def with_loc(loc):
    return urlset(page(loc=loc))


def with_tags(inside):
    return urlset(page(inside))


GOOD = urlset(
    page(
        "<lastmod>2026-01-15T10:00:00.5+01:00</lastmod><changefreq>daily</changefreq><priority>.5</priority>"
        f'<x:link xmlns:x="x"/>{image()}{image(f"{SITE}/resize?url=a%2520b.tif&amp;w=9")}'
    ),
    page("<lastmod>2026-01-15</lastmod>", f"{SITE}/caf%C3%A9?a=1&amp;amp=2"),
    page(loc=SITE),
)
CHILD = f"{SITE}/child.xml"
FAULTS = [
    (Rule.NOT_LOADED, 0, file("", error="It answered 404.")),
    (Rule.NOT_LOADED, 2, index(CHILD), file("", CHILD, parent=HERE, line=2, error="It answered 404.")),
    (Rule.UNREADABLE, 0, "<!DOCTYPE html><html>"),
    (Rule.UNREADABLE, 3, with_loc(f"{SITE}/?a&b")),
    (Rule.ENCODING, 1, GOOD.encode("utf-16")),
    (Rule.ENCODING, 1, GOOD.replace("UTF-8", "ISO-8859-1")),
    (Rule.LEADING_SPACE, 1, "\n" + GOOD),
    (Rule.EMPTY, 2, urlset()),
    (Rule.EMPTY, 1, index()),
    (Rule.NESTED_INDEX, 2, index(CHILD), file(index(f"{SITE}/b.xml"), CHILD, parent=HERE, line=2)),
    (Rule.NESTED_INDEX, 2, index(HERE)),
    (Rule.NAMESPACE, 2, GOOD.replace("http://www.sitemaps", "https://www.sitemaps")),
    (Rule.NAMESPACE, 3, urlset(page().replace("<url>", '<url xmlns="">'))),
    (Rule.NAMESPACE, 3, urlset(page().replace("<loc>", '<loc xmlns="">'))),
    (Rule.IMAGE_NAMESPACE, 3, with_tags(image()).replace("image/1.1", "image/1.0")),
    (Rule.UNKNOWN_ELEMENT, 3, with_tags("<lastMod>2026-01-15</lastMod>")),
    (Rule.UNKNOWN_ELEMENT, 3, with_tags(f"<image:loc>{SITE}/a.jpg</image:loc>")),
    (Rule.UNKNOWN_ELEMENT, 3, with_tags(image(inside="<image:alt/>"))),
    (Rule.UNKNOWN_ELEMENT, 3, with_loc(f"<b/>{SITE}/a")),
    (Rule.UNKNOWN_ELEMENT, 4, urlset(page(), image())),
    (Rule.UNKNOWN_ELEMENT, 2, index(CHILD).replace("</loc>", "</loc><priority>1</priority>")),
    (Rule.REPEATED_ELEMENT, 3, with_tags(f"<loc>{SITE}/b</loc>")),
    (Rule.REPEATED_ELEMENT, 3, with_tags(image(inside=f"<image:loc>{SITE}/b.jpg</image:loc>"))),
    (Rule.ORDER, 4, with_tags(image() + "\n<lastmod>2026-01-15</lastmod>")),
    (Rule.ORDER, 3, with_tags("<priority>1</priority><changefreq>daily</changefreq>")),
    (Rule.MISSING_LOC, 3, urlset("<url/>")),
    (Rule.MISSING_LOC, 3, with_loc(" ")),
    (Rule.MISSING_LOC, 3, with_tags(image(""))),
    *(
        (Rule.DEPRECATED_TAG, 3, with_tags(image(inside=f"<image:{tag}/>")))
        for tag in ("caption", "geo_location", "title", "license")
    ),
    (Rule.CHANGEFREQ, 3, with_tags("<changefreq>Daily</changefreq>")),
    *((Rule.PRIORITY, 3, with_tags(f"<priority>{text}</priority>")) for text in ("1.1", "0,5", "1e-1", "")),
    *(
        (Rule.DATE, 3, with_tags(f"<lastmod>{text}</lastmod>"))
        for text in ("15.01.2026", "2026-02-30", "2026-01", "2026-01-15 10:00:00Z", "2026-01-15T10:00Z", "")
    ),
    (Rule.DATE_WITHOUT_ZONE, 3, with_tags("<lastmod>2026-01-15T10:00:00</lastmod>")),
    *((Rule.IMPLAUSIBLE_DATE, 3, with_tags(f"<lastmod>{year}-01-01</lastmod>")) for year in ("0001", "1970", "2999")),
    *((Rule.RELATIVE_URL, 3, with_loc(loc)) for loc in ("/a", "//example.com/a", "example.com/a")),
    (Rule.RELATIVE_URL, 3, with_tags(image("a.jpg"))),
    (Rule.RELATIVE_URL, 2, f"{SITE}/a\n/b"),
    *((Rule.INVALID_URL, 3, with_loc(loc)) for loc in ("ftp://example.com/", "https:/a", f"{SITE}:x/")),
    (Rule.URL_LENGTH, 3, with_loc(f"{SITE}/".ljust(2048, "a"))),
    (Rule.URL_LENGTH, 3, file(with_loc("http://a.io"), "/sitemap.xml")),
    *((Rule.URL_CHARACTERS, 3, with_loc(f"{SITE}/{path}")) for path in ("a b", "?a[]=1", "9%", "a\nb")),
    *((Rule.URL_NOT_ENCODED, 3, with_loc(f"{SITE}/{path}")) for path in ("café", "a|b")),
    *((Rule.ESCAPED_TWICE, 3, with_loc(f"{SITE}/?a&amp;{name};b")) for name in ("amp", "#038")),
    (Rule.ENCODED_TWICE, 3, with_loc(f"{SITE}/a%2520b")),
    (Rule.FRAGMENT, 3, with_loc(f"{SITE}/a#b")),
    (Rule.PASSWORD, 3, with_loc("https://ann:secret@example.com/")),
    (Rule.MIXED_HOSTS, 3, urlset(page(loc="https://www.example.com/"), page(), page(loc=SITE))),
    (Rule.MIXED_SCHEMES, 4, urlset(page(), page(loc="http://example.com/b"))),
    (Rule.OTHER_HOST, 3, with_loc("https://example.org/")),
    (Rule.OTHER_HOST, 3, index(CHILD, "https://example.org/a.xml")),
    (Rule.DUPLICATE_URL, 4, urlset(page(), page())),
    (Rule.DUPLICATE_URL, 3, index(CHILD, CHILD)),
    (Rule.PAGE_IN_TWO_FILES, 3, urlset(page()), file(urlset(page()), CHILD)),
    (Rule.TOO_MANY_IMAGES, 1003, with_tags("\n".join(image(f"{SITE}/{n}.jpg") for n in range(1001)))),
    (Rule.DUPLICATE_IMAGE, 3, with_tags(image() * 2)),
    (Rule.IMAGE_FORMAT, 3, with_tags(image(f"{SITE}/a.TIFF?v=1.2"))),
    (Rule.IMAGE_HOST, 3, with_tags(image("https://cdn.example/a.jpg") + image("https://cdn.example/b.jpg"))),
]


@pytest.mark.parametrize("row", FAULTS, ids=lambda row: row[0].id)
def test_one_fault_gives_one_finding(row):
    rule, line, *files = row
    assert faults(*files) == [(rule.id, line)]


def test_every_rule_has_a_failing_test_and_a_row_in_the_manual():
    assert set(Rule) - {row[0] for row in FAULTS} == LIVE | {Rule.FILE_TOO_BIG, Rule.TOO_MANY_URLS, Rule.OUTSIDE_FOLDER}
    manual = (Path(__file__).parents[2] / "docs/validate.md").read_text(encoding="utf-8")
    sections = {each: "".join(re.findall(rf"(?m)^\| {each} \|.*", manual)) for each in ("error", "warning")}
    assert [rule for rule in Rule if f"`{rule.id}`" not in sections[rule.severity]] == []


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(GOOD, id="plain"),
        pytest.param(GOOD.encode("utf-8-sig"), id="bom"),
        pytest.param(GOOD.replace("\n", "\r\n\r\n"), id="crlf-and-blank-lines"),
        pytest.param(gzip.compress(GOOD.encode()), id="gzip"),
    ],
)
def test_good_file(content):
    assert describe(validate(content)).endswith("Valid: 0 errors, 0 warnings in 1 file, 3 pages, 2 images.")


@pytest.mark.parametrize("origin", ["http://[::1]:8080", "http://127.0.0.1:8080", "https://xn--bcher-kva.example"])
def test_hosts_of_every_form(origin):
    assert faults(file(with_loc(f"{origin}/a"), f"{origin}/sitemap.xml")) == []


def test_limits_are_inclusive():
    pages = [f"{SITE}/{n}" for n in range(50_001)]
    assert faults("\n".join(pages[:-1])) == []
    assert faults("\n".join(pages)) == [("too-many-urls", 50_001)]
    full = "".join(f"{loc}".ljust(51_199) + "\n" for loc in pages[:1024]).encode()
    assert len(full) == MAX_BYTES_PER_FILE
    assert faults(full) == []
    assert faults(gzip.compress(full + b"\n", 1)) == [("file-too-big", 0)]


def test_lines_are_exact_far_down_and_after_leading_blank_lines():
    content = "\r\n\n" + urlset("\n" * 70_000, "<url>\n\n</url>", page("\n<lastmod>\nsoon\n</lastmod>"))
    assert faults(content) == [("missing-loc", 70_006), ("date", 70_010), ("leading-space", 1)]


def test_a_repeated_fault_is_one_finding():
    validation = validate(urlset(*(page(loc=f"/{n}") for n in range(40_000))))
    assert describe(validation).splitlines() == [
        "error [relative-url]: A URL is not absolute. (40,000 times)",
        *(f"  {HERE}:{n + 3}  /{n}" for n in range(5)),
        "  and 39,995 more",
        "  Fix: Start it with https:// or http:// and the host.",
        "",
        "Invalid: 40,000 errors, 0 warnings in 1 file, 40,000 pages, 0 images.",
    ]


def test_faults_before_malformed_xml_are_reported_too():
    assert faults(urlset(page(loc="/a"), "<url>")) == [("unreadable", 5), ("relative-url", 3)]


@pytest.mark.parametrize("rule", sorted(LIVE, key=str))
def test_live_findings_join_the_json(rule):
    validator = Validator()
    validator.add(rule, HERE, 7, f"{SITE}/a")
    result = msgspec.to_builtins(validator.result())
    assert result[f"{rule.severity}s"] == 1
    assert result["findings"][0]["rule"] == rule.id
    assert result["findings"][0]["places"] == [{"file": HERE, "line": 7, "value": f"{SITE}/a"}]


def test_the_report_holds_no_control_characters_or_passwords():
    content = f"{SITE}/a\n{SITE}/\x1b[2J\x9b\u202e\nhttps://ann:secret@example.org/"
    report = describe(validate(file(content, "/\x07.txt")))
    assert report.replace("\n", "").isprintable()
    assert r"\x1b[2J" in report
    assert "secret" not in report


def test_every_resolved_url_passes():
    chance = random.Random(1)
    paths = ("".join(chance.choices("az09/?&=%#[] |\\^`{}<>\"'é日\x7f+;", k=12)) for _ in range(2000))
    locs = {urls.resolve(f"{SITE}/", f"/a{path}") for path in paths}
    found = faults(urlset(*(page(loc=escape(loc)) for loc in locs)))
    assert {rule for rule, _ in found} <= {"encoded-twice"}


@pytest.mark.parametrize("pages", [2, 50_001])
def test_what_we_write_passes(tmp_path, pages):
    first = Entry(f"{SITE}/?a=1&b='", [f"{SITE}/a.jpg?w=1&h=2"], "2026-01-15", {"fr": f"{SITE}/fr/"})
    listed = [first, *(Entry(f"{SITE}/{n}", []) for n in range(1, pages))]
    names = write(listed, tmp_path, f"{SITE}/", compress=True, hreflang=True)
    validation = validate(*(file((tmp_path / name).read_bytes(), f"{SITE}/{name}") for name in names))
    assert (validation.pages, validation.images, validation.findings) == (pages, 1, [])


def rules_broken(files):
    """`files` are served at shop.test; the first is the root."""
    validator, root = Validator(), "https://shop.test" + next(iter(files))
    for path, text in files.items():
        url = "https://shop.test" + path
        validator.check(SitemapFile(url, url, parent="" if url == root else root, data=text.encode()))
    return {finding.rule: finding.count for finding in validator.result().findings}, validator.pages


@pytest.mark.parametrize(
    "feed",
    [
        '<rss version="2.0"><channel><link>/</link><item><link>{0}</link><pubDate>Mon</pubDate></item>'
        "<item><guid>https://shop.test/b</guid></item><item><title>No link</title></item></channel></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><link href="/"/><entry><link rel="edit" href="/e"/>'
        '<link href="{0}"> </link></entry><entry><link rel="alternate" href="https://shop.test/b"/></entry></feed>',
    ],
    ids=["rss", "atom"],
)
def test_a_feed_is_a_sitemap(feed):
    assert rules_broken({"/feed.xml": feed.format("https://shop.test/a")}) == ({}, 2)
    assert rules_broken({"/feed.xml": feed.format("/a")}) == ({"relative-url": 1}, 2)


@pytest.mark.parametrize(
    ("root", "child", "page", "outside"),
    [
        ("/i.xml", "/maps/s.xml", "/a", 0),
        ("/blog/i.xml", "/blog/s.xml", "/blog/a", 0),
        ("/blog/i.xml", "/blog/s.xml", "/blog", 0),
        ("/blog/i.xml", "/blog/s.xml", "/blogs/a", 1),
        ("/maps/i.xml", "/s.xml", "/a", 1),
    ],
)
def test_a_file_lists_its_own_folder(root, child, page, outside):
    index = f"<sitemapindex><sitemap><loc>https://shop.test{child}</loc></sitemap></sitemapindex>"
    broken, _ = rules_broken({root: index, child: "https://shop.test" + page})
    assert broken.get("outside-folder", 0) == outside

import asyncio
import gzip
import random
import re
from itertools import count

import pytest

from sitemap_images.model.errors import Failed
from sitemap_images.model.limits import IMAGE_NS, SITEMAP_NS
from sitemap_images.sitemap import enrich as enriching
from sitemap_images.sitemap import write
from sitemap_images.sitemap.parse import BadSitemap, entries
from sitemap_images.sitemap.validate import Validator
from sitemap_images.sitemap.walk import walk

SITE = "https://example.com"
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
IMAGES = f' xmlns:image="{IMAGE_NS}"'


def urlset(*pages, attributes=IMAGES):
    return f'{DECLARATION}<urlset xmlns="{SITEMAP_NS}"{attributes}>{"".join(pages)}\n</urlset>\n'


def index(*paths):
    children = (f"<sitemap><loc>{SITE}{path}</loc><lastmod>2026-01-15</lastmod></sitemap>" for path in paths)
    return f'{DECLARATION}<sitemapindex xmlns="{SITEMAP_NS}">{"".join(children)}</sitemapindex>'


def page(name, *inside):
    return f"<url><loc>{SITE}/{name}</loc>{''.join(inside)}</url>"


def image(name, inside=""):
    return f"<image:image><image:loc>{SITE}/{name}</image:loc>{inside}</image:image>"


def locs(data):
    return [each.loc.removeprefix(f"{SITE}/") for each in entries(data)]


def images(data):
    return [url.removeprefix(f"{SITE}/") for each in entries(data) for url in each.images]


def walked(root, site):
    async def load(url):
        if (content := site.get(url.removeprefix(SITE))) is None:
            raise Failed("It answered 404.")
        return content.encode() if isinstance(content, str) else content

    async def collect():
        return [file async for file in walk([root], load)]

    return asyncio.run(collect())


def errors(files):
    validator = Validator()
    for file in files:
        validator.check(file)
    return validator.result().errors


@pytest.fixture
def enrich(tmp_path):
    """{name: bytes} in the order of publishing, for a site's {path: content} whose first is the root.

    Every call also holds that a valid input stays valid, and that enriching again changes nothing.
    """
    numbers = count()

    def once(files, images_of, base):
        (folder := tmp_path / str(next(numbers))).mkdir()
        names = enriching.enrich(files, images_of, lambda url: re.sub(r"-\d+x\d+", "", url), folder, base)
        assert sorted(names) == sorted(path.name for path in folder.iterdir())
        return {name: (folder / name).read_bytes() for name in names}, folder / names[-1]

    def run(site, shown=None, base=f"{SITE}/"):
        def images_of(loc):
            return [f"{loc}.jpg"] if shown is None else [f"{SITE}/{name}" for name in shown]

        files = walked(SITE + next(iter(site)), site)
        written, root = once(files, images_of, base)
        result = walked(str(root), {})
        assert errors(files) or not errors(result)
        assert once(result, images_of, base)[0] == written
        return written

    return run


def test_all_else_survives_as_written(enrich):
    before = f"""{DECLARATION}<?xml-stylesheet type="text/xsl" href="/a.xsl"?>
<!-- made by a CMS -->
<s:urlset xmlns:s='{SITEMAP_NS}' xmlns:x="x" x:note="a > b"%s>
  <x:about/>
  <s:url x:id="1">
    <s:loc><![CDATA[{SITE}/a?b&c]]></s:loc>
    <s:lastmod>2026-01-15</s:lastmod>
    <x:link rel="alternate" href="/>" />%s
    <!-- </s:url> -->
  </s:url>
</s:urlset>
<!-- </s:urlset> -->"""
    after = before % (IMAGES, "\n    " + image("a?b&amp;c.jpg"))
    assert enrich({"/sitemap.xml": before % ("", "")}) == {"sitemap.xml": after.encode()}


@pytest.mark.parametrize(
    ("existing", "shown", "expected"),
    [
        pytest.param(["a.jpg"], [], ["a.jpg"], id="nothing-to-add"),
        pytest.param(["z.jpg"], ["a.jpg"], ["z.jpg", "a.jpg"], id="others-stay"),
        pytest.param(["a-9x9.jpg", "b-9x9.jpg"], ["a.jpg"], ["b-9x9.jpg", "a.jpg"], id="other-size-goes"),
        pytest.param(["a-9x9.jpg"], ["a.jpg", "a-9x9.jpg"], ["a-9x9.jpg", "a.jpg"], id="listed-size-stays"),
        pytest.param(["a.jpg"] * 2, ["b.jpg", "a.jpg", "b.jpg"], ["a.jpg", "b.jpg"], id="each-once"),
        pytest.param(["é.jpg"], ["%C3%A9.jpg"], ["%C3%A9.jpg"], id="other-spelling-goes"),
        pytest.param(["z"], range(1000), ["z", *map(str, range(999))], id="limit"),
        pytest.param(range(1001), [], list(map(str, range(1000))), id="already-over-the-limit"),
        pytest.param([*range(999), "b-9x9"], ["a", "b"], [*map(str, range(999)), "b"], id="replacement-comes-first"),
    ],
)
def test_images_of_a_page(enrich, existing, shown, expected):
    written = enrich({"/s.xml": urlset(page("a", *map(image, existing)))}, shown)
    assert images(written["s.xml"]) == expected


def test_deprecated_tags_go(enrich):
    tags = "\n <image:caption>a</image:caption><image:geo_location/><image:title/><image:license/>"
    written = enrich({"/s.xml": urlset(page("a", image("a.jpg", tags)))})
    assert written["s.xml"].decode() == urlset(page("a", image("a.jpg")))


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(urlset(page("a"), attributes=f' xmlns:i="{IMAGE_NS}"'), id="other-prefix"),
        pytest.param(urlset(page("a"), attributes=' xmlns:image="x"'), id="prefix-taken"),
        pytest.param(urlset(page("a").replace("<url", '<url xmlns:image="x"'), attributes=""), id="taken-below"),
        pytest.param(urlset(page("a"), attributes=IMAGES.replace("1.1", "1.0")), id="misspelled"),
        pytest.param(urlset(page("a"), attributes=f' xmlns:i="sitemap-image"{IMAGES}'), id="right-and-wrong"),
    ],
)
def test_the_image_namespace_is_declared_once(enrich, content):
    written = enrich({"/s.xml": content})["s.xml"]
    assert (written.count(IMAGE_NS.encode()), images(written)) == (1, ["a.jpg"])


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(lambda text: text.encode("utf-8-sig"), id="bom"),
        pytest.param(lambda text: f"\n {text}".replace("\n", "\r\n"), id="space-and-crlf"),
        pytest.param(lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"), id="utf-16"),
        pytest.param(lambda text: text.replace("UTF-8", "ISO-8859-1").encode("latin-1"), id="latin-1"),
        pytest.param(lambda text: text.removeprefix(DECLARATION), id="no-declaration"),
    ],
)
def test_however_it_was_saved(enrich, saved):
    assert enrich({"/s.xml": saved(urlset(page("é")))}) == enrich({"/s.xml": urlset(page("é"))})


def test_gzip_stays_gzip_with_or_without_content_encoding(enrich):
    written = enrich({"/s.xml.gz": gzip.compress(urlset(page("a")).encode())})
    assert written == enrich({"/s.xml.gz": urlset(page("a"))})
    assert gzip.decompress(written["s.xml.gz"]).decode() == urlset(page("a", image("a.jpg")))
    assert written["s.xml.gz"][4:8] == bytes(4)


def test_a_list_becomes_a_urlset(enrich):
    written = enrich({"/pages.txt": f"URL\n{SITE}/b?c&d\n{SITE}/a b\x01c\n"}, shown=["a.jpg"])
    assert (locs(written["pages.xml"]), images(written["pages.xml"])) == (
        ["b?c&d", "a%20b%01c"],
        ["a.jpg"] * 2,
    )


@pytest.mark.parametrize("content", [f'<urlset xmlns="{SITEMAP_NS}"/>', urlset("<url/><url><loc/></url>")])
def test_no_page_is_no_fault(enrich, content):
    assert images(enrich({"/s.xml": content})["s.xml"]) == []


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["/sitemap.xml?page=2", "/maps/"], ["sitemap-page-2.xml", "maps.xml"]),
        (["/a/sitemap.xml", "/b/sitemap.xml"], ["a-sitemap.xml", "b-sitemap.xml"]),
        (["/a/s.xml", "/s.xml"], ["a-s.xml", "s.xml"]),
        (["/s.xml", "/S.xml", "/s.txt"], ["s.xml", "S-2.xml", "s-3.xml"]),
        (["/..%2f..%2fa.xml", "/.htaccess", "/%00%5C"], ["a.xml", "htaccess.xml", "sitemap.xml"]),
        (["/a.php", "/b.PHP7.xml", "/c.phar.gz"], ["a-php.xml", "b-PHP7.xml", "c-phar.gz"]),
        (["/sitemap.pl.xml", "/%C3%A9.xml"], ["sitemap.pl.xml", "é.xml"]),
        ([f"/{'a' * 300}.xml"], [f"{'a' * 200}.xml"]),
    ],
)
def test_names_are_safe_and_distinct(enrich, paths, names):
    children = {path: urlset(page(n)) for n, path in enumerate(paths)}
    assert list(enrich({"/sitemap_index.xml": index(*paths)} | children)) == [*names, "sitemap_index.xml"]


def test_an_index_in_place_is_unchanged(enrich):
    written = enrich({"/i.xml": index("/a.xml", "/gone.xml"), "/a.xml": urlset(page("a"))})
    assert written["i.xml"].decode() == index("/a.xml", "/gone.xml")


def test_indexes_point_at_the_new_folder_and_follow_their_children(enrich):
    site = {"/i.xml": index("/j.xml", "/b.xml"), "/j.xml": index("/a.xml", "/b.xml")}
    written = enrich(site | {"/a.xml": urlset(page("a")), "/b.xml": urlset(page("b"))}, base=f"{SITE}/new/")
    assert list(written) == ["a.xml", "b.xml", "j.xml", "i.xml"]
    assert written["i.xml"].decode() == index("/new/j.xml", "/new/b.xml")


def test_a_root_that_splits_becomes_an_index(enrich, monkeypatch):
    monkeypatch.setattr(write, "MAX_PAGES_PER_FILE", 3)
    written = enrich({"/s.xml": urlset(*map(page, "abcd"))})
    assert [(name, locs(data)) for name, data in written.items()] == [
        ("s-1.xml", ["a", "b", "c"]),
        ("s-2.xml", ["d"]),
        ("s.xml", ["s-1.xml", "s-2.xml"]),
    ]


def test_the_parts_of_a_child_join_its_index(enrich, monkeypatch):
    monkeypatch.setattr(write, "MAX_PAGES_PER_FILE", 3)
    children = {"/s.xml": urlset(*map(page, "abcd")), "/s-2.xml": urlset(page("e"))}
    written = enrich({"/i.xml": index(*children)} | children)
    assert written["i.xml"].decode() == index("/s.xml", "/s-3.xml", "/s-2.xml")
    assert locs(written["s-3.xml"]) == ["d"]


def test_an_index_is_never_split(enrich, monkeypatch):
    monkeypatch.setattr(write, "MAX_PAGES_PER_FILE", 2)
    monkeypatch.setattr(enriching, "MAX_PAGES_PER_FILE", 2)
    with pytest.raises(Failed, match="outgrow"):
        enrich({"/i.xml": index("/s.xml"), "/s.xml": urlset(*map(page, "abcde"))})


@pytest.mark.parametrize("content", [urlset(page("a"))[:-5], "<html>", None])
def test_an_unreadable_file_is_named(enrich, content):
    with pytest.raises(BadSitemap, match=r"example\.com/s\.xml: "):
        enrich({"/s.xml": content})


def test_splitting_by_size_keeps_every_page_in_order(enrich, monkeypatch):
    chance = random.Random(1)
    for _ in range(40):
        monkeypatch.setattr(write, "MAX_BYTES_PER_FILE", limit := chance.randint(900, 1500))
        names = [f"{n}{'a' * chance.randrange(60)}" for n in range(chance.randint(1, 20))]
        pages = (chance.choice(["", "\n", "<!-- é -->"]) + page(name) for name in names)
        written = enrich({"/s.xml": urlset(*pages) + f"<!--{' ' * chance.randrange(300)}-->"})
        parts = list(written.values())[:-1] or [written["s.xml"]]
        assert max(map(len, parts)) <= limit
        assert [url for part in parts for url in images(part)] == [f"{name}.jpg" for name in names]


def test_a_page_with_many_entries_has_each_picture_once(enrich):
    first = urlset(page("a", image("1.jpg")), page("b"), page("a", image("2.jpg"), image("theirs.jpg")))
    second = urlset(page("a", image("3-300x200.jpg"), image("theirs.jpg")))
    site = {"/sitemap.xml": index("/1.xml", "/2.xml"), "/1.xml": first, "/2.xml": second}
    written = enrich(site, shown=["1.jpg", "2.jpg", "3.jpg"])
    assert [len(each.images) for name in ("1.xml", "2.xml") for each in entries(written[name])] == [3, 3, 1, 0]
    assert images(written["1.xml"])[-1] == "theirs.jpg"

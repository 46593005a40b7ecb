"""`enrich` and `validate`, from end to end."""

import csv
import gzip
import json

import pytest

import sitemap_images
from servers import Answer, png
from sitemap_images import Failed, Reason, UsageError

NS = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="http://www.google.com/schemas/sitemap-image/1.1"'


def urlset(*pages, inside=""):
    entries = "".join(f"\n<url><loc>{page}</loc>{inside}</url>" for page in pages)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<urlset {NS}>{entries}\n</urlset>'


def index(*parts):
    return f"<sitemapindex {NS}>{''.join(f'<sitemap><loc>{part}</loc></sitemap>' for part in parts)}</sitemapindex>"


@pytest.fixture
def enrich(site, out, tmp_path):
    site.fallback = lambda request: Answer(f'<img src="{request.path}.jpg"><a href="/unlisted">x</a>')
    return lambda sitemap, **options: sitemap_images.enrich(
        sitemap, **{"out": out, "state": tmp_path / "s.db"} | options
    )


def test_just_the_listed_pages_are_fetched_and_their_faults_reported(site, enrich, out, read_sitemap, tmp_path):
    pages = [site.url(path) for path in ("/b", "/a", "/gone", "/moved", "/shut", "/hidden")] + ["https://else.test/"]
    site.page("/sitemap.xml", index(site.url("/pages.xml")))
    site.page("/pages.xml", urlset(*pages))
    site.page("/robots.txt", "User-agent: *\nDisallow: /shut")
    site.page("/gone", status=404)
    site.redirect("/moved", to="/unlisted")
    site.page("/hidden", '<meta name="robots" content="noindex"><img src="/h.jpg">')

    summary = enrich(site.url("/sitemap.xml"))
    assert list(read_sitemap(out / "sitemap.xml").items()) == [
        (page, [page + ".jpg"] * (n < 2)) for n, page in enumerate(pages)
    ]
    reasons = [Reason.GONE, Reason.REDIRECT, Reason.ROBOTS, Reason.NOINDEX, Reason.OFF_SITE]
    assert summary.page_examples == {reason: [page] for reason, page in zip(reasons, pages[2:], strict=True)}
    assert "/unlisted" not in site.paths

    assert not enrich(site.url("/sitemap.xml")).changed
    enrich(out / "sitemap.xml", out=tmp_path / "again", state=tmp_path / "again.db")
    assert all((tmp_path / "again" / file.name).read_bytes() == file.read_bytes() for file in out.iterdir())


SPELLINGS = {
    "bom": lambda text: Answer(text.encode("utf-8-sig")),
    "crlf-and-blank-lines": lambda text: Answer(" \r\n" + text.replace("\n", "\r\n\r\n")),
    "utf-16": lambda text: Answer(text.replace("UTF-8", "UTF-16").encode("utf-16")),
    "gz": lambda text: Answer(gzip.compress(text.encode())),
    "gz-as-encoding": lambda text: Answer(gzip.compress(text.encode()), headers={"Content-Encoding": "gzip"}),
}


@pytest.mark.parametrize("is_list", [False, True], ids=["xml", "list"])
@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_a_sitemap_as_people_save_and_serve_it(site, enrich, crawl, read_sitemap, out, tmp_path, spell, is_list):
    pages = [site.url("/a"), site.url("/b")]
    site.routes["/map.xml.gz"] = spell("\n".join(pages) if is_list else urlset(*pages))
    enrich(site.url("/map.xml.gz"))
    assert read_sitemap(out / "map.xml.gz") == {page: [page + ".jpg"] for page in pages}
    site.page("/robots.txt", "Sitemap: /map.xml.gz")
    assert {"/a", "/b"} <= set(crawl().listed)


def test_a_staging_sites_sitemap_may_use_the_public_address(site, enrich, out, read_sitemap):
    site.page("/sitemap.xml", index("https://shop.test/pages.xml"))
    site.page("/pages.xml", urlset("https://shop.test/a"))
    enrich(site.url("/sitemap.xml"), public_url="shop.test")
    assert read_sitemap(out / "sitemap.xml") == {"https://shop.test/a": ["https://shop.test/a.jpg"]}


@pytest.mark.parametrize(("answer", "message"), [(Answer(status=500), "HTTP 500"), (Answer("<html>Oops"), "HTML page")])
def test_a_failing_part_publishes_nothing(site, enrich, out, answer, message):
    site.page("/sitemap.xml", index(site.url("/1.xml"), site.url("/2.xml")))
    site.page("/1.xml", urlset(site.url("/a")))
    site.routes["/2.xml"] = answer
    with pytest.raises(Failed, match=message):
        enrich(site.url("/sitemap.xml"))
    assert not out.exists()


@pytest.mark.parametrize("by_url", [False, True])
def test_never_over_its_input(site, enrich, out, by_url):
    out.mkdir()
    (out / "sitemap.xml").write_text(text := urlset(site.url("/a")))
    site.page("/sitemap.xml", text)
    with pytest.raises(UsageError, match="never writes over its input"):
        enrich(site.url("/sitemap.xml") if by_url else out / "sitemap.xml")
    assert (out / "sitemap.xml").read_text() == text


def test_validate_live(site, command, tmp_path):
    images = "".join(
        f"<image:image><image:loc>{site.url(n)}</image:loc></image:image>" for n in ("/ok.jpg", "/no.jpg", "/shut.jpg")
    )
    pages = map(site.url, ("/ok", "/gone", "/moved", "/shut", "/hidden", "/?add-to-cart=1"))
    (tmp_path / "map.xml").write_text(urlset(*pages, inside=images))
    site.page("/robots.txt", "User-agent: Googlebot\nDisallow: /shut")
    site.page("/ok", "fine"), site.page("/no.jpg", "<html>"), site.redirect("/moved", to="/ok")
    site.page("/hidden", headers={"X-Robots-Tag": "noindex"})

    assert (command("validate", "map.xml").returncode, site.requests) == (0, [])
    done = command("validate", "map.xml", "--live", "--json")
    found = {each["rule"]: each["count"] for each in json.loads(done.stdout)["findings"]}
    rules = [
        "page-broken",
        "page-redirects",
        "page-blocked",
        "page-noindex",
        "page-acts",
        "image-broken",
        "image-blocked",
    ]
    assert (done.returncode, found) == (3, dict.fromkeys(rules, 1))


def alternate(url):
    return f'<link xmlns="http://www.w3.org/1999/xhtml" rel="alternate" hreflang="de" href="{url}"/>'


def test_validate_live_knows_copies_images_and_dead_translations(site, tmp_path):
    site.page("/ok", '<head><link rel="canonical" href="/ok"></head>')
    site.page("/de", "Worte")
    site.page("/copy", '<head><link rel="canonical" href="/ok"></head>')
    site.page("/print", "Words", headers={"Link": '</ok>; rel="canonical"'})
    site.page("/terms.pdf", b"%PDF-1.7")
    pages = map(site.url, ("/ok", "/copy", "/print", "/owl.jpg", "/terms.pdf"))
    inside = "".join(alternate(site.url(path)) for path in ("/ok", "/de", "/fr"))
    (tmp_path / "map.xml").write_text(urlset(*pages, inside=inside))
    result = sitemap_images.validate(tmp_path / "map.xml", live=True)
    assert {each.rule: [place.value.replace(site.origin, "") for place in each.places] for each in result.findings} == {
        "page-not-canonical": ["/copy (names /ok)", "/print (names /ok)"],
        "page-is-image": ["/owl.jpg"],
        "hreflang-broken": ["/fr (HTTP 404)"],
    }
    assert (result.errors, site.paths.count("/ok")) == (4, 1)


def test_validate_says_what_it_did_not_check(site, command, tmp_path):
    video = '<video xmlns="http://www.google.com/schemas/sitemap-video/1.1"/>'
    site.page("/robots.txt", "User-agent: sitemap-images\nDisallow: /a")
    (tmp_path / "map.xml").write_text(urlset(site.url("/a"), inside=video + alternate(site.url("/a"))))
    assert "Not checked: hreflang links, without --live (1), video tags (1)." in command("validate", "map.xml").stdout
    live = command("validate", "map.xml", "--live").stdout
    assert "Not checked: URLs that turn this program away (1), video tags (1)." in live


def test_the_migration_check(site, command, tmp_path):
    site.page("/kept", "Words"), site.page("/new", "Words")
    site.redirect("/moved", "/new"), site.redirect("/lost", "/nowhere", 302), site.redirect("/to-home.jpg", "/new")
    for hop in range(10):
        site.redirect(f"/{hop}.jpg", f"/{hop + 1}.jpg")
    images = "".join(
        f"<image:image><image:loc>{site.url(n)}</image:loc></image:image>" for n in ("/0.jpg", "/to-home.jpg")
    )
    (tmp_path / "old.xml").write_text(urlset(*map(site.url, ("/kept", "/moved", "/lost")), inside=images))
    assert "Add --live" in command("validate", "old.xml", "--export", "moves.csv").stderr
    assert command("validate", "old.xml", "--live", "--export", "moves.csv").returncode == 3
    rows = list(csv.reader((tmp_path / "moves.csv").read_text("utf-8-sig").replace(site.origin, "").splitlines()))
    assert [row[:-1] for row in rows] == [
        ["type", "url", "page", "status", "final_url", "final_status", "rule"],
        ["page", "/kept", "/kept", "200", "/kept", "200", ""],
        ["image", "/0.jpg", "/kept", "301", "/10.jpg", "200", ""],
        ["image", "/to-home.jpg", "/kept", "301", "/new", "200", "image-broken"],
        ["page", "/moved", "/moved", "301", "/new", "200", "page-redirects"],
        ["page", "/lost", "/lost", "302", "/nowhere", "404", "page-broken"],
    ]


def test_the_migration_check_from_a_table_to_json_lines(site, tmp_path):
    (tmp_path / "old.csv").write_text(f"Top pages,Clicks\n{site.url('/gone')},12\n")
    sitemap_images.validate(tmp_path / "old.csv", live=True, export=tmp_path / "moves.jsonl")
    row = json.loads((tmp_path / "moves.jsonl").read_text())
    assert (row["url"], row["status"], row["rule"]) == (site.url("/gone"), 404, "page-broken")


def test_validate_passes_what_a_crawl_writes(site, cdn, crawl, command, out):
    alternates = "<link rel=alternate hreflang=en href=/><link rel=alternate hreflang=de href=/ü>"
    site.page("/", f"""{alternates}<img src="/a [1] 100%.jpg?a=1&b='2'"><img src="{cdn.url("/b")}">""")
    cdn.page("/b", png(), headers={"Content-Type": "image/png"})
    site.page("/%C3%BC", alternates + '<meta property="og:updated_time" content="3 May 2020">')
    assert len(crawl(all_pages=True).listed) == 2
    site.page("/map.xml", (out / "sitemap-images.xml").read_bytes())
    assert command("validate", site.url("/map.xml")).returncode == 0
    assert command("validate", site.url("/missing.xml")).returncode == 1


@pytest.mark.parametrize("answer", [Answer(status=403), Answer(status=503), Answer("<html>Wait"), Answer(urlset())])
def test_a_failing_part_keeps_its_file(site, enrich, answer):
    site.page("/sitemap.xml", index(site.url("/1.xml"), site.url("/2.xml")))
    site.page("/1.xml", urlset(site.url("/a")))
    site.page("/2.xml", urlset(site.url("/b")))
    enrich(site.url("/sitemap.xml"))
    site.routes["/2.xml"] = answer
    summary = enrich(site.url("/sitemap.xml"))
    assert (summary.changed, summary.pages) == (False, 2)
    assert "/2.xml" in summary.warnings[0]


@pytest.mark.parametrize("has_images", [False, True], ids=["output-differs", "output-equals-input"])
@pytest.mark.parametrize("root", ["/wp-sitemap.xml", "/index.xml"])
def test_never_in_front_of_its_input(site, enrich, out, root, has_images):
    class WebRoot(dict):
        def get(self, path):
            is_file = (out / path[1:]).is_file() and path != "/index.xml"  # the server's rule comes before that file
            return Answer((out / path[1:]).read_bytes()) if is_file else super().get(path)

    image = f"<image:image><image:loc>{site.url('/a.jpg')}</image:loc></image:image>" if has_images else ""
    site.routes = WebRoot()
    site.page("/wp-sitemap.xml", urlset(site.url("/a"), inside=image))
    site.page("/index.xml", index(site.url("/wp-sitemap.xml")))
    with pytest.raises(Failed, match=r"(?s)would hide.*--sitemap-url"):
        enrich(site.url(root))
    assert not list(out.glob("*"))
    assert enrich(site.url(root), out=out / "maps", sitemap_url=site.url("/maps/")).published


def test_a_server_that_takes_only_the_sitemap_from_out_is_noticed_too(site, command, out):
    dynamic, copy = f"<urlset><url><loc>{site.url('/a')}</loc></url></urlset>", out / "sitemap.xml"
    site.page("/a", '<img src="/a.jpg">')
    site.routes["/sitemap.xml"] = lambda request: Answer(copy.read_bytes() if copy.exists() else dynamic)
    assert "would hide" in command("enrich", site.url("/sitemap.xml"), "--out", out).stderr
    assert not copy.exists()


def test_enrich_takes_a_table(site, enrich, out, read_sitemap, tmp_path):
    (tmp_path / "pages.txt").write_text(f"URL,Clicks\n{site.url('/a')},12\n")
    enrich(tmp_path / "pages.txt")
    assert read_sitemap(out / "pages.xml") == {site.url("/a"): [site.url("/a.jpg")]}

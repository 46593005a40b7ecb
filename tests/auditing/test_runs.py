import gzip
import json
import subprocess
import sys
from base64 import b64decode
from pathlib import Path

import pytest

from auditing.samples import img, picture, xmp
from sitemap_images.auditing.findings import Kind, failing
from sitemap_images.auditing.model import Audit, Finding, Image, PageRow, Savings, Task, UseRow
from sitemap_images.auditing.report.summary import FINDING_COLUMNS

ROOT = Path(__file__).parents[2]


def streaming(first, rest, headers=()):
    """A route that sends `first`, then `rest` for as long as anyone listens."""

    def route(request):
        request.send_response(200)
        for header in headers:
            request.send_header(*header)
        request.end_headers()
        request.wfile.write(first)
        while rest and not request.server.closing.is_set():
            request.wfile.write(rest)

    return route


def test_huge_endless_and_cut_answers_are_findings(site, serve, audit):
    site.routes["/endless.jpg"] = streaming(picture(), bytes(2**20))
    site.routes["/huge.jpg"] = streaming(picture(), b"", [("Content-Length", 2**33)])
    site.routes["/cut.jpg"] = streaming(picture(), b"", [("Content-Length", 99_999)])
    site.routes["/unmarked.jpg"] = streaming(picture()[:-200], b"")
    site.redirect("/loop.jpg", "/loop.jpg")
    serve("/large.jpg", picture() + bytes(6_000_000))
    serve("/padded.gif", picture("GIF") + b"\n")
    site.page("/", "".join(map(img, list(site.routes))))
    assert audit().found == {
        ("too-large", "/endless.jpg"),
        ("too-large", "/huge.jpg"),
        ("broken", "/cut.jpg"),
        ("damaged", "/unmarked.jpg"),
        ("broken", "/loop.jpg"),
        ("heavy", "/large.jpg"),
    }


def test_a_stalled_image_is_a_finding(site, audit):
    site.routes["/stalled.jpg"] = lambda request: request.server.closing.wait() and None
    site.page("/", img("/stalled.jpg"))
    assert "--timeout" in audit(timeout=1).findings["broken", "/stalled.jpg"]["detail"]


def test_what_keep_lists_is_audited_as_a_page_or_a_picture(site, serve, audit):
    swatch = serve("/swatch.jpg", picture(size=(40, 40)))
    site.page("/", f'<a href="/lost">A play</a><img src="{swatch}" width="40" height="40" alt="Celadon glaze">')
    site.page("/lost", f"<title>Not Found</title><h1>Not Found</h1>{img(serve('/stage.jpg'))}")
    judged = audit()
    assert (judged.data["image_count"], ("broken-link", "/lost") in judged.found) == (0, True)
    kept = audit(keep=["^/lost", "swatch"])
    assert (kept.data["image_count"], ("broken-link", "/lost") in kept.found) == (2, False)


def test_a_bot_challenge_says_nothing_about_the_image(site, serve, audit):
    site.page("/", img(serve("/owl.jpg", status=403, headers={"cf-mitigated": "challenge"})))
    assert audit().found == {("unchecked", "/owl.jpg")}


def test_no_host_beyond_image_host_is_contacted(site, serve, audit):
    with type(site)("127.0.0.2") as other:
        site.redirect("/away.jpg", other.url("/owl.jpg"))
        linked = f'<a href="{other.url("/full.jpg")}">{img(serve("/thumb.jpg"))}</a>'
        site.page("/", img(other.url("/owl.jpg")) + img("/away.jpg") + linked)
        assert audit(image_host="127.0.0.1").found == {("unchecked", "/away.jpg")}
        assert other.requests == []


def test_a_repeated_audit_downloads_only_what_changed(site, serve, audit):
    paths = [serve(f"/{name}.jpg") for name in "abc"] + [serve("/large.jpg", picture() + bytes(5_000_000))]
    site.page("/", "".join(img(path, alt=None) for path in paths))
    first = audit()
    serve("/c.jpg")
    site.requests.clear()
    second = audit()
    asked = [(each.path, each.status) for each in site.requests if each.path in paths]
    assert sorted(asked) == [("/a.jpg", 304), ("/b.jpg", 304), ("/c.jpg", 200), ("/large.jpg", 304)]
    assert second.findings == first.findings
    assert second.images["/a.jpg"] == first.images["/a.jpg"]
    assert (second.out / "report.html").read_text().count('"UklGR') == len(paths)  # WebP, in base64


def test_new_and_fixed_findings(site, serve, audit):
    tagged, stays = picture(), img(serve("/stays.jpg"), alt=None)
    serve("/tagged.jpg", tagged, headers={"X-Robots-Tag": "noindex"})
    site.page("/", stays + img("/tagged.jpg") + img(serve("/fails.jpg")))
    first = audit()
    assert (first.data["previous"], first.data["new"], first.data["fixed"]) == (None, 0, 0)

    serve("/tagged.jpg", tagged)
    serve("/fails.jpg", status=500)
    second = audit()

    assert second.data["previous"] == first.data["date"]
    assert [name for name, each in second.findings.items() if each["new"]] == [("broken", "/fails.jpg")]
    assert second.data["fixed_findings"] == [{"kind": "x-robots-tag", "url": site.url("/tagged.jpg")}]


def test_the_worst_images_get_the_few_thumbnails(site, serve, audit):
    site.page("/", "".join(img(serve(f"/{number}.jpg"), alt=None if number >= 28 else "Owl") for number in range(30)))
    report = (audit(thumbnails=2, concurrency=1, workers=1).out / "report.html").read_text()
    rows = json.loads(gzip.decompress(b64decode(report.partition('data-table="images">')[2].partition("<")[0])))
    assert [row[0] for row in rows if row[-1] is not None] == ["/28.jpg", "/29.jpg"]


def test_csv_opens_in_excel_and_holds_no_formula(site, serve, audit):
    alts = ['=HYPERLINK("x")', "+1", "-1", "@SUM(1)", " =1", "\t1", 'Zoë, "the owl"\nat dusk']
    site.page(
        "/",
        "".join(img(serve(f"/{number}.jpg"), alt) for number, alt in enumerate(alts))
        + img(serve("/meta.jpg", picture(xmp=xmp(creator="=1+1")))),
    )
    result = audit()
    rows = {result.path(row["url"]): row for row in result.rows("images.csv")}
    assert [rows[f"/{number}.jpg"]["alt"] for number in range(7)] == ["'" + alt for alt in alts[:-1]] + alts[-1:]
    assert rows["/meta.jpg"]["creator"] == "'=1+1"
    [row] = [row for row in result.rows("findings.csv") if row["kind"] == "licence-incomplete"]
    assert (row["url"], row["pages"], row["new"]) == (site.url("/meta.jpg"), site.url(), "no")
    for name in ("findings.csv", "images.csv"):
        assert (result.out / name).read_bytes().startswith(b"\xef\xbb\xbf")


@pytest.mark.parametrize(
    ("fail_on", "kind", "fails"),
    [
        ([], Kind.BROKEN, False),
        (["error"], Kind.HEAVY, False),
        (["warning"], Kind.BROKEN, True),
        (["warning"], Kind.CAMERA_NAME, False),
        (["notice"], Kind.CAMERA_NAME, True),
        (["error, alt_missing"], Kind.ALT_MISSING, True),
        (["gps", "heavy"], Kind.BROKEN, False),
    ],
)
def test_fail_on(fail_on, kind, fails):
    assert (kind in failing(fail_on)) is fails


def test_the_command(site, serve, command, out):
    site.page("/", img(serve("/owl.jpg"), alt=None))
    wrong = command("audit", site.url(), "--out", out, "--fail-on", "error,alt-mising")
    assert (wrong.returncode, site.requests, out.exists()) == (2, [], False)
    assert "Did you mean 'alt-missing'?" in wrong.stderr

    passed = command("audit", site.url(), "--out", out, "--fail-on", "error")
    assert passed.returncode == 0
    assert "1 picture on 1 page: 1 warning, 3 notices" in passed.stdout
    assert "Skipped: lazy-hero, as it needs a browser" in passed.stdout
    files = {"report.html", "findings.csv", "images.csv", "pages.csv", "uses.csv", "audit.json"}
    assert {path.name for path in out.iterdir()} == files

    told = command("audit", site.url(), "--out", out, "--fail-on", "warning", "--quiet")
    assert f"met by: alt-missing\n  alt-missing: {site.url('/owl.jpg')} on {site.url()}" in told.stdout + told.stderr

    failed = command("audit", site.url(), "--out", out, "--fail-on", "warning", "--json")
    assert (failed.returncode, json.loads(failed.stdout)["failed_on"]) == (3, ["alt-missing"])


def test_scrapy_crawl(site, serve, out):
    site.page("/", img(serve("/owl.jpg"), alt=None))
    line = [sys.executable, "-m", "scrapy", "crawl", "audit", "-a", f"site={site.url()}", "-a", f"out={out}"]
    done = subprocess.run(line, capture_output=True, text=True, timeout=120, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    assert "No alt text (alt-missing)" in done.stderr
    assert (out / "report.html").is_file()


def test_the_docs_name_every_kind_and_field():
    text = "".join(path.read_text() for path in [*ROOT.glob("docs/audit*.md"), ROOT / "docs/findings.md"])
    records = Image, Finding, Audit, PageRow, UseRow, Task, Savings
    names = [*FINDING_COLUMNS, *(name for record in records for name in record.__struct_fields__)]
    assert [name for name in names if f"`{name}`" not in text] == []
    assert [kind for kind in Kind if f"| `{kind}` | {kind.severity} |" not in text] == []

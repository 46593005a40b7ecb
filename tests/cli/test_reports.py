"""changes, status, explain from the last crawl, --dry-run and --export."""

import csv
import json
import threading

import pytest

import sitemap_images
from servers import Answer
from sitemap_images import Failed
from sitemap_images.sitemap import write


@pytest.fixture
def blog(site, shop, live):
    shop(12)
    site.page("/p0", '<img src="/p0.jpg"><img src="/old.jpg">')
    site.page("/p1", '<img src="/p1.jpg"><img src="/private/scan.jpg">')


def test_each_command_tells_of_an_edit_a_block_and_a_deletion(site, blog, live, ask, out):
    """The quick twin of tests/benchmark/wordpress_account.py."""
    url = site.url
    assert "robots.txt" not in ask("crawl", url(), "--out", out).stdout
    assert len(ask("changes", url(), "--json").data["pictures_added"]) == 14
    site.page("/p0", '<img src="/p0.jpg"><img src="/new.jpg">')
    site.page("/robots.txt", f"User-agent: *\nDisallow: /private/\n{live}")
    site.page("/p2", status=404)
    site.page("/", site.routes["/"].body.replace('"/p2"', '"/"'))
    expected = {
        "pages_added": [],
        "pages_removed": [{"url": url("/p2"), "reason": "gone"}],
        "pages_changed": [{"url": url("/p0"), "reason": None}, {"url": url("/p1"), "reason": None}],
        "pictures_added": [{"url": url("/new.jpg"), "pages": [url("/p0")], "reason": None, "reason_of": None}],
        "pictures_removed": [
            {"url": url("/old.jpg"), "pages": [url("/p0")], "reason": "removed", "reason_of": "image"},
            {"url": url("/p2.jpg"), "pages": [url("/p2")], "reason": "gone", "reason_of": "page"},
            {"url": url("/private/scan.jpg"), "pages": [url("/p1")], "reason": "googlebot", "reason_of": "image"},
        ],
    }

    before = (out / "sitemap-images.xml").read_bytes(), ask("changes", url()).stdout
    assert ask("crawl", url(), "--out", out, "--dry-run", "--after", "false", "--json").data["changes"] == expected
    assert ((out / "sitemap-images.xml").read_bytes(), ask("changes", url()).stdout) == before

    assert f"{url('/p2')} (not found)" in ask("crawl", url(), "--out", out).stdout
    assert expected.items() <= ask("changes", url(), "--json").data.items()
    assert (
        f"  {url('/old.jpg')}\n      the image: no longer on the page\n      was on {url('/p0')}"
        in ask("changes", url()).stdout
    )
    site.requests.clear()
    for path, verdict in {
        "/new.jpg": "is listed on 1 page",
        "/old.jpg": "is not listed: no longer on the page",
        "/private/scan.jpg": "is not listed: closed to Google by robots.txt",
        "/p2": "is not listed: not found",
        "/p1": "1 of 2 pictures is listed",
        "/never.jpg": "is not listed: no page",
    }.items():
        assert verdict in ask("explain", url(path)).stdout
    assert site.requests == []
    status = ask("status", url(), "--json")
    [job] = status.data["jobs"]
    assert (status.exit_code, job["result"], job["pages"], job["pictures"]) == (0, "ok", 11, 12)


def test_explain_names_a_failure_and_a_dropped_parameter(site, blog, ask, out):
    site.page("/p2", '<img src="/p2.jpg"><a href="/p3?from=2">x</a>')
    ask("crawl", site.url(), "--out", out)
    site.page("/p4", status=403)
    ask("crawl", site.url(), "--out", out, "--ignore-param", "from")
    assert "Its last request failed: HTTP 403" in ask("explain", site.url("/p4")).stdout
    removed = ask("changes", site.url(), "--json").data["pages_removed"]
    assert removed == [{"url": site.url("/p3?from=2"), "reason": "duplicate"}]


def test_a_picture_counts_once(site, crawl):
    site.page("/", '<img src="/a.jpg"><a href="/two">2</a>')
    site.page("/two", '<img src="/a.jpg"><img src="/b.jpg">')
    summary = crawl().summary
    assert (summary.images, summary.pictures, summary.pictures_added) == (3, 2, 2)
    site.page("/two", '<img src="/b.jpg">')
    summary = crawl().summary
    assert (summary.images_removed, summary.pictures, summary.pictures_removed) == (1, 2, 0)


def test_a_dry_run_leaves_nothing_and_shows_what_a_guard_would_refuse(site, shop, ask, out):
    shop(30)
    assert "Pages added: 30" in ask("crawl", site.url(), "--out", out, "--dry-run").stdout
    assert not out.exists()
    assert ask("changes", site.url()).exit_code == 1
    ask("crawl", site.url(), "--out", out)
    refused = ask("crawl", site.url(), "--out", out, "--dry-run", "--exclude", "^/p[12]")
    assert (refused.exit_code, refused.stderr.count("excluded by an option")) == (1, 44)
    assert ask("status", site.url(), "--json").data["jobs"][0]["result"] == "ok"


def test_explain_agrees_with_the_sitemap(site, cdn, shop, ask, out, read_sitemap, monkeypatch):
    shop(12)
    banner = f'<img src="{cdn.url("/banner.jpg")}">'
    site.fallback = lambda request: Answer(f'{banner}<img src="{request.path}.jpg">')
    site.page("/p0", f'{banner}<img src="/thumb.jpg" srcset="/full.jpg 2000w"><a href="/hidden">h</a>')
    site.page("/hidden", '<meta name="robots" content="noindex"><img src="/secret.jpg">')
    ask("crawl", site.url(), "--out", out)
    listed = read_sitemap(out / "sitemap-images.xml")
    for page in (site.url("/p0"), site.url("/p7")):
        pictures = ask("explain", page, "--json").data["pictures"]
        assert [url for each in pictures for url in each["listed"]] == listed[page]
    told = ask("explain", cdn.url("/banner.jpg"), "--json").data
    assert (told["pages_listing"], told["pages_leaving_out"]) == (1, 11)
    assert cdn.url("/banner.jpg") in listed[told["uses"][0]["page"]]
    assert f"In another size:\n  {site.url('/full.jpg')}" in ask("explain", site.url("/thumb.jpg")).stdout
    assert ask("explain", site.url("/secret.jpg"), "--json").data["reason"] == "noindex"
    for options in (["--fresh"], ["--sizes", "src"]):
        assert ask("explain", site.url("/p7"), "--json", *options).data["sitemap"] is None
    monkeypatch.setenv("COLUMNS", "60")
    lines = ask("explain", site.url("/p7")).stdout.splitlines()
    assert all(len(line) <= 60 or len(line.split()) == 1 for line in lines)


def test_out_and_state_find_the_job(site, shop, ask, tmp_path):
    shop(3)
    ask("crawl", site.url(), "--out", tmp_path / "www")
    ask("crawl", site.url(), "--out", tmp_path / "trial", "--max-pages", 3)
    ask("crawl", site.url(), "--out", tmp_path / "own", "--max-pages", 2, "--state", tmp_path / "own.db")
    for options, pages in [
        (["--out", tmp_path / "www"], 3),
        (["--out", tmp_path / "trial"], 2),
        (["--state", tmp_path / "own.db"], 1),
    ]:
        assert ask("changes", site.url(), "--json", *options).data["pages"] == pages
        assert ask("status", site.url(), "--json", *options).data["jobs"][0]["pages"] == pages
    assert ask("status", site.url(), "--json").data["jobs"][0]["other_folders"] == [str(tmp_path / "trial")]
    assert "give the --state" in ask("changes", site.url(), "--out", tmp_path / "own").stderr


@pytest.mark.parametrize(
    ("path", "answer", "problem"),
    [
        ("/sitemap-images.xml", Answer(status=404), "answers HTTP 404"),
        ("/sitemap-images.xml", Answer("<urlset/>"), "another file"),
        ("/sitemap-images-2.xml", Answer("<urlset/>"), "another file"),
        ("/robots.txt", Answer("Sitemap: /sitemap.xml"), "does not name the sitemap"),
        ("/", Answer(status=404), "Its last run failed. Not published"),
    ],
)
def test_status_exits_3(site, shop, live, ask, out, monkeypatch, path, answer, problem):
    monkeypatch.setattr(write, "MAX_PAGES_PER_FILE", 1)
    shop(2)
    assert ask("status", site.url()).exit_code == 3
    ask("crawl", site.url(), "--out", out)
    for part in out.glob("sitemap-images-*"):
        site.page(f"/{part.name}", part.read_bytes())
    assert ask("status", site.url()).exit_code == 0
    site.routes[path] = answer
    ask("crawl", site.url(), "--out", out)
    status = ask("status", site.url())
    assert (status.exit_code, problem in status.stdout) == (3, True)


def test_they_work_while_a_crawl_runs(site, shop, live, ask, out):
    shop(2)
    ask("crawl", site.url(), "--out", out)
    reached, go_on = threading.Event(), threading.Event()
    site.routes["/p1"] = lambda request: (reached.set(), go_on.wait(60), Answer('<img src="/p1.jpg">'))[-1]
    (crawl := threading.Thread(target=sitemap_images.crawl, args=[site.url()], kwargs={"out": out})).start()
    try:
        assert reached.wait(60)
        status = ask("status", site.url(), "--json")
        assert (status.exit_code, status.data["jobs"][0]["result"]) == (0, "running")
        assert ask("changes", site.url(), "--json").data["pages"] == 2
        assert ask("explain", site.url("/p1.jpg"), "--json").data["listed"]
    finally:
        go_on.set()
        crawl.join()


def test_run_and_status_of_a_job_file(site, shop, live, command, ask, tmp_path, out, monkeypatch):
    shop(2)
    (path := tmp_path / "jobs.toml").write_text(
        f'site = "{site.url()}"\nout = "out"\n[[job]]\nname = "shop"\nheader = "X-Token: ${{TOKEN}}"\n'
        '[[job]]\nname = "all.xml"\nall-pages = true'
    )
    with monkeypatch.context() as patch:
        patch.setenv("TOKEN", "secret")
        table = command("run", path, "--only", "shop").stdout.splitlines()[-1]
    assert table.split() == ["shop", "crawl", "ok", "2", "2", "2", "0"]
    status = ask("status", path, "--json")
    assert [(job["name"], job["result"], job["live"]) for job in status.data["jobs"]] == [
        ("shop", "ok", True),
        ("all.xml", "never run", None),
    ]
    assert status.exit_code == 3


def test_export(site, crawl, tmp_path):
    site.page("/", '<img src="/a.jpg" alt="=1+1"><img src="/scan.tiff" alt=\'Café, "old"\'><a href="/two">2</a>')
    site.page("/two", '<meta name="robots" content="noindex"><img src="/b.jpg" alt="b">')
    crawl()
    crawl(export=tmp_path / "rows.jsonl"), crawl(export=tmp_path / "new" / "rows.CSV", dry_run=True)
    rows = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()]
    assert [list(row.values())[:6] for row in rows] == [
        [site.url(), site.url("/a.jpg"), "src", "=1+1", True, None],
        [site.url(), site.url("/scan.tiff"), "src", 'Café, "old"', False, "format"],
        [site.url("/two"), site.url("/b.jpg"), "src", "b", False, "noindex"],
    ]
    with (tmp_path / "new" / "rows.CSV").open(encoding="utf-8-sig", newline="") as file:
        head, *cells = csv.reader(file)
    assert head == list(rows[0]) == ["page", "image", "source", "alt", "listed", "reason", "evidence", "listed_as"]
    assert [row[3:6] for row in cells] == [
        ["'=1+1", "yes", ""],
        ['Café, "old"', "no", "format"],
        ["b", "no", "noindex"],
    ]
    with pytest.raises(Failed, match="export"):
        crawl(export=tmp_path / "rows.jsonl" / "rows.csv")


def test_the_library(site, shop, out, tmp_path):
    shop(2)
    result = sitemap_images.crawl(site.url(), out=out)
    assert next(result.entries()) == (site.url("/p0"), [site.url("/p0.jpg")], None)
    assert sitemap_images.validate(result.files[0]).errors == 0
    assert sitemap_images.audit(site.url(), out=tmp_path / "audit").report.is_file()


def test_help_is_grouped_and_a_stray_word_is_not_echoed(ask):
    text = ask("crawl", "--help").stdout
    assert (
        text.index("Example:")
        < text.index("Which pages:")
        < text.index("--exclude REGEX")
        < text.index("Which pictures:")
    )
    assert all(f"  {name} " in ask("--help").stdout for name in sitemap_images.cli.group.commands)
    wrong = ask("crawl", "example.invalid", "--header", "Cookie:", "id=hunter2")
    assert (wrong.exit_code, "hunter2" in wrong.output) == (2, False)

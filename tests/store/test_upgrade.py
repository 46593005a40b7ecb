"""States that 0.1.0 and 0.2.0 wrote: see old_site.py."""

import hashlib
import json
import re
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest

import old_site
import sitemap_images
from old_site import ADDRESS, POSTS
from servers import Answer
from sitemap_images import Failed
from sitemap_images.store import jobs


@pytest.fixture
def folder(tmp_path):
    (site := tmp_path / "site").mkdir()
    old_site.make(site, edited=True)
    return site


@pytest.fixture(params=[1, 2], ids=["0.1.0", "0.2.0"])
def format(request):
    return request.param


@pytest.fixture
def night(folder, out, tmp_path, cdn, clock, format):
    """Crawls with the old state at its default place, and gives the summary, the dates and the pages announced."""
    name = hashlib.sha256(f"crawl {folder} {ADDRESS}".encode()).hexdigest()[:10]
    state = tmp_path / "user-state" / "sitemap-images" / f"example.com-{name}.db"
    old_site.restore("crawl", state, folder, out, format)
    with closing(sqlite3.connect(state)) as db:
        [(dated,)] = db.execute("SELECT found FROM entries WHERE found != ''")
        [(then,)] = db.execute("SELECT max(fetched) FROM pages")
    clock((then - time.time()) / 86_400 + 3)
    announced = []

    def accept(request):
        announced.extend(json.loads(request.rfile.read(int(request.headers["Content-Length"])))["urlList"])
        return Answer()

    cdn.routes["/"] = accept

    def run(**options):
        announced.clear()
        options |= {"indexnow_key": "0123456789abcdef", "indexnow_url": cdn.url()}
        result = sitemap_images.crawl(folder, public_url=ADDRESS, out=out, **options)
        dates = {each.url.removeprefix(ADDRESS): each.lastmod for each in result.entries() if each.lastmod}
        return result, dates, [url.removeprefix(ADDRESS) for url in announced]

    run.dated = dated
    return run


def test_the_first_night_is_quiet_and_keeps_what_was_due(night, tmp_path):
    result, dates, announced = night(after=f"touch {tmp_path}/uploaded")
    assert result.images == 2 * POSTS + 2  # of 146
    assert (result.pages_added, result.pages_removed, result.pictures_added) == (0, 0, 0)
    assert (dates, announced) == ({"post3.html": night.dated}, ["post3.html"])
    assert (tmp_path / "uploaded").exists()
    result, dates, announced = night()
    assert (result.changed, result.pictures_removed, dates, announced) == (False, 0, {"post3.html": night.dated}, [])


def test_an_upgrade_that_lists_far_less_says_so(night, format):
    told = " ".join(night()[0].warnings)
    assert ("This version lists 50 images, where the last one listed 146" in told) == (format == 1)


def test_the_last_publish_stays_among_the_changes(night, command, format):
    night()
    publishes = json.loads(command("changes", ADDRESS, "--since", "2000-01-01", "--json").stdout)["publishes"]
    assert [each["pages"] for each in publishes] == [25, 25]
    if format == 2:
        assert [each["url"] for each in publishes[1]["pictures_added"]] == [ADDRESS + "img/added.jpg"]


def test_old_files_with_no_state_do_not_trip_the_guard(folder, out):
    def crawl(**options):
        return sitemap_images.crawl(
            folder, public_url=ADDRESS, out=out, state=out.with_name(f"{len(options)}.db"), **options
        )

    crawl(force=True)
    file = out / "sitemap-images.xml"
    with_junk = r"\g<0><image:image><image:loc>https://example.com/badge/\1-a.png</image:loc></image:image>"
    file.write_text(re.sub(r"post(\d+).html</loc>", with_junk, file.read_text()))
    assert crawl().pictures_removed == POSTS


def test_real_news_on_the_first_night_is_news(night, folder):
    old_site.write(folder, "post5.html", old_site.post(5, '<img src="/img/new.jpg">'))
    (folder / "post7.html").unlink()
    _, dates, announced = night()
    assert announced == ["post3.html", "post5.html", "post7.html"]
    assert dates.keys() == {"post3.html", "post5.html"}
    assert dates["post5.html"] > night.dated


@pytest.mark.parametrize("fault", ["pages-gone", "links-gone", "pictures-gone", "pictures-blocked"])
def test_a_bad_first_night_is_refused(night, folder, fault):
    for number in range(POSTS // 2):
        page = folder / f"post{number}.html"
        if fault == "pages-gone":
            page.unlink()
        elif fault == "pictures-gone":
            page.write_text(re.sub(r'<img src="/img[^>]*>', "", page.read_text()) + '<a href="/">home</a>')
    if fault == "links-gone":
        (home := folder / "index.html").write_text(re.sub(r'<a href="/post1[^>]*>', "", home.read_text()))
    if fault == "pictures-blocked":
        (folder / "robots.txt").write_text("User-agent: *\nDisallow: /img/1")
    with pytest.raises(Failed, match="down from"):
        night()


def test_a_dry_run_and_a_look_leave_the_old_state_as_it_is(night, folder, out, command, tmp_path, format):
    [state] = tmp_path.glob("user-state/*/*.db")
    before = state.read_bytes()
    assert "25 pages" in command("changes", ADDRESS).stdout
    [(_, output)] = jobs.stored_in(state)
    assert (output.folder, output.publish.pages, output.publish.images) == (str(out), 25, {1: 146, 2: 50}[format])
    removed = night(dry_run=True)[0].changes.pictures_removed
    assert Counter(each.reason for each in removed) == {1: {"icon": 3 * POSTS}, 2: {}}[format]
    assert state.read_bytes() == before


def test_the_last_audit_is_kept(folder, out, tmp_path, format):
    old_site.restore("audit", tmp_path / "audit.db", folder, out, format)
    with closing(sqlite3.connect(tmp_path / "audit.db")) as db:
        [(when,)] = db.execute("SELECT value FROM notes WHERE name = 'audited'")
    sitemap_images.audit(folder, public_url=ADDRESS, out=out, state=tmp_path / "audit.db", max_pages=3)
    audit = json.loads((out / "audit.json").read_text())
    assert json.loads(when) in audit.values()
    assert {each["new"] for each in audit["findings"] if each["kind"] == "alt-missing"} == {False}

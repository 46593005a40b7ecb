import subprocess
import sys
import time

import psutil
import pytest

from sitemap_images import Failed
from sitemap_images.publish import deliver as service
from sitemap_images.publish import runs


def test_after_runs_on_a_change_with_the_facts_and_no_secret(site, shop, crawl, tmp_path, monkeypatch):
    monkeypatch.setenv("SITEMAP_IMAGES_HEADER", "X-Token: secret")
    after = f'echo "$SITEMAP_IMAGES_PAGES $SITEMAP_IMAGES_SITEMAP $SITEMAP_IMAGES_HEADER" >> {tmp_path}/log'
    for pages in (2, 2, 3):
        shop(pages)
        [sitemap] = crawl(after=after).summary.files
    assert (tmp_path / "log").read_text().splitlines() == [f"2 {sitemap} ", f"3 {sitemap} "]


def test_a_failed_upload_holds_back_indexnow_and_both_are_tried_again(shop, crawl, indexnow, tmp_path):
    shop(2)
    options = {"after": f"ls {tmp_path}/ready", **indexnow.options}
    with pytest.raises(Failed, match=r"(?s)^Published, but .*--after.*ready"):
        crawl(**options)
    assert indexnow.posts == []
    (tmp_path / "ready").touch()
    crawl(**options)
    assert indexnow.posts == [["p0", "p1"]]


def test_indexnow_gets_the_changed_pages_in_batches(site, shop, crawl, indexnow, monkeypatch):
    monkeypatch.setattr(service, "MAX_URLS_PER_POST", 3)
    shop(4)
    crawl(**indexnow.options), crawl(**indexnow.options)
    site.page("/p1", '<img src="/new.jpg">')
    site.page("/p2", status=410)
    indexnow.status = 429
    with pytest.raises(Failed, match="IndexNow answered 429"):
        crawl(**indexnow.options)
    indexnow.status = 202
    crawl(**indexnow.options)
    assert indexnow.posts == [["p0", "p1", "p2"], ["p3"], ["p1", "p2"]]


def test_after_has_a_limit_that_ends_its_children_too(shop, crawl, tmp_path):
    shop(1)
    with pytest.raises(Failed, match=r"(?s)^Published, but .*stopped after 1 s.*began"):
        crawl(after=f"sleep 60 & echo $! > {tmp_path}/pid; echo began; wait", after_timeout=1)
    pid = int((tmp_path / "pid").read_text())
    deadline = time.monotonic() + 10
    while psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline


def test_a_child_that_after_leaves_running_is_left_alone(shop, crawl, tmp_path):
    shop(1)
    crawl(after=f"sleep 100 & echo $! > {tmp_path}/pid")
    child = psutil.Process(int((tmp_path / "pid").read_text()))
    assert child.status() != psutil.STATUS_ZOMBIE
    child.kill()


def test_a_job_that_after_starts_does_not_take_its_folder(site, shop, crawl, out, tmp_path):
    shop(1)
    line = subprocess.list2cmdline([sys.executable, "-m", "sitemap_images", "crawl", site.url("/p0")])
    crawl(after=f"cd {tmp_path} && {line}")
    assert len(list(tmp_path.glob("sitemaps/*/sitemap-images.xml"))) == 1


def test_pages_taken_with_202_wait_for_the_key(site, shop, crawl, indexnow, command, out):
    shop(2)
    served = site.routes.pop(f"/{indexnow.key}.txt")
    for _ in range(2):
        [warning] = crawl(**indexnow.options).summary.warnings
        assert "ignore 2 pages" in warning
        assert indexnow.key not in warning
    flags = ["--indexnow-key", indexnow.key, "--indexnow-url", indexnow.url("/indexnow"), "--state", "state.db"]
    done = command("crawl", site.url(), "--out", out, "--quiet", *flags)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", f"Warning: {warning}\n")
    site.routes[f"/{indexnow.key}.txt"] = served
    assert [crawl(**indexnow.options).summary.warnings for _ in range(2)] == [[], []]
    assert indexnow.posts == [["p0", "p1"]] * 2


@pytest.mark.parametrize("folder", ["/", "/blog/"])
def test_a_site_in_a_folder_may_keep_its_key_there(site, crawl, indexnow, folder):
    site.page("/blog/", '<img src="/a.jpg">')
    site.routes[f"{folder}{indexnow.key}.txt"] = site.routes.pop(f"/{indexnow.key}.txt")
    assert crawl("/blog/", **indexnow.options).summary.warnings == []
    assert indexnow.key_location == site.url(f"{folder}{indexnow.key}.txt")


def test_ping(site, cdn, shop, crawl, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "_PING_PAUSES", (0, 0))
    shop(1)
    cdn.page("/beat/"), cdn.page("/beat/fail")
    ping = cdn.url("/beat/?id=1")
    crawl(ping=ping, header="X-Token: secret")
    crawl(ping=ping, dry_run=True)
    (tmp_path / "bad.db").write_text("not a state " * 20)
    for options in ({"after": "false", "sizes": "all", "all_pages": True}, {"state": tmp_path / "bad.db"}):
        with pytest.raises(Failed):
            crawl(ping=ping, **options)
    assert cdn.paths == ["/beat/?id=1", "/beat/fail?id=1", "/beat/fail?id=1"]
    assert not any("X-Token" in asked.headers for asked in cdn.requests)
    cdn.page("/beat/", status=503)
    assert crawl(ping=ping).summary.warnings == ["The --ping URL was not reached: HTTP 503."]

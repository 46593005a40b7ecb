import errno
import resource
import secrets
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pytest

from servers import Answer
from sitemap_images import Failed
from sitemap_images.sitemap import write
from sitemap_images.store import database
from sitemap_images.store.migrations import Step

PAGES = 600


@contextmanager
def held_at(site, out, request_number, *options):
    """A crawl in another process, which the server keeps waiting from that request on."""
    reached, go_on, answer = threading.Event(), threading.Event(), site.fallback

    def hold(request):
        if len(site.requests) >= request_number:
            reached.set()
            go_on.wait(60)
        return answer(request)

    site.fallback = hold
    line = [sys.executable, "-m", "sitemap_images", "crawl", site.url(), "--out", out, *options]
    with subprocess.Popen([*line, "--state", out.with_name("state.db")], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert reached.wait(60)
            yield process
        finally:
            process.kill()
            site.fallback = answer
            go_on.set()


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_resumes_and_leaves_no_process(site, shop, crawl, out, tmp_path, how):
    shop(PAGES)
    with held_at(site, out, 400, "--workers", "1") as process:
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(how)
        said = process.communicate(timeout=60)[1]
    assert how == signal.SIGKILL or (process.returncode, said.strip()) == (
        1,
        "Not published: The run was stopped. Run it again to resume.",
    )
    assert children
    assert not [each for each in psutil.wait_procs(children, timeout=10)[1] if each.status() != psutil.STATUS_ZOMBIE]
    crawl()
    assert len(site.requests) < PAGES * 1.1
    crawl(out=tmp_path / "unbroken", state=tmp_path / "other.db")
    assert contents(out) == contents(tmp_path / "unbroken")


@pytest.mark.parametrize(("days", "again"), [(0, False), (2, True)])
def test_max_time_stops_and_what_is_over_a_day_old_is_asked_again(site, shop, crawl, clock, days, again):
    shop(20)
    site.routes["/p19"] = lambda request: site.closing.wait(60) and None
    with pytest.raises(Failed, match=r"Not published: --max-time"):
        crawl(max_time=2)
    del site.routes["/p19"]
    clock(days)
    assert len(crawl().listed) == 20
    assert site.paths.count("/p0") == 1 + again


def test_a_killed_worker_costs_nothing(site, shop, crawl):
    shop(200)
    answer, before, killed = site.fallback, set(psutil.Process().children()), []

    def kill_workers(request):
        if request.path == "/p100":
            killed.extend(
                each for each in set(psutil.Process().children()) - before if "workers.processes" in str(each.cmdline())
            )
            killed[0].kill()
        return answer(request)

    site.fallback = kill_workers
    crawled = crawl(workers=2)
    assert killed
    assert crawled.listed == {f"/p{n}": [f"/p{n}.jpg"] for n in range(200)}


def test_a_second_run_is_refused(site, shop, crawl, out, tmp_path):
    shop(5)
    with held_at(site, out, 1):
        with pytest.raises(Failed, match="Another run is using the state"):
            crawl(out=tmp_path / "elsewhere")
        with pytest.raises(Failed, match="Another run is writing"):
            crawl(state=tmp_path / "other.db")


@pytest.mark.parametrize("moves", range(4))
def test_stopped_between_moves_every_file_is_whole(site, shop, crawl, out, monkeypatch, read_sitemap, tmp_path, moves):
    monkeypatch.setattr(write, "MAX_PAGES_PER_FILE", 10)
    shop(45)
    crawl()
    shop(38)
    site.page("/p0", status=404)
    replace, left = Path.replace, iter(range(moves))

    def replace_some(source, target):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(Failed, match="No space left"):
        patch.setattr(Path, "replace", replace_some)
        crawl()
    assert len(read_sitemap(out / "sitemap-images.xml")) >= 30
    crawl()
    crawl(out=tmp_path / "unbroken", state=tmp_path / "other.db")
    assert contents(out) == contents(tmp_path / "unbroken")


@pytest.mark.parametrize(
    ("name", "message"),
    [(lambda size: secrets.token_urlsafe(3 * size), "Cannot write the state"), ("&amp;".__mul__, "Cannot write to")],
)
def test_a_full_disk(site, shop, crawl, command, out, name, message):
    """Random names fill the state first; names that compress well, the sitemap."""
    shop(2)
    crawl()
    before = contents(out)
    site.fallback = lambda request: Answer(
        "".join(f'<img src="{request.path}/{name(400)}{n}.jpg">' for n in range(400))
    )

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

    done = command("crawl", site.url(), "--out", out, "--state", "state.db", "--concurrency", 1, preexec_fn=fill)
    assert (done.returncode, message in done.stderr, contents(out)) == (1, True, before), done.stderr
    assert crawl().summary.images == 800


def test_a_read_only_folder_is_refused_before_any_request(site, shop, crawl, out, monkeypatch):
    shop(2)
    crawl()
    before, mkdir = contents(out), Path.mkdir
    site.requests.clear()

    def refuse(path, *args, **options):  # permissions would not stop root
        if path.parent == out:
            raise OSError(errno.EROFS, "Read-only file system")
        mkdir(path, *args, **options)

    monkeypatch.setattr(Path, "mkdir", refuse)
    with pytest.raises(Failed, match="Read-only file system"):
        crawl()
    assert (site.requests, contents(out)) == ([], before)


def edit_state(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("not a database " * 100), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "is damaged"),
        (lambda path: edit_state(path, "UPDATE pages SET record = x'0102'"), "is damaged"),
        (lambda path: edit_state(path, "UPDATE notes SET value = '{'"), "is damaged"),
        (lambda path: edit_state(path, "PRAGMA user_version = 99"), "newer sitemap-images"),
        (lambda path: edit_state(path, "PRAGMA application_id = 1"), "another program's"),
        (
            lambda path: edit_state(
                path, """UPDATE notes SET value = '"crawl https://else.test/"' WHERE name = 'job'"""
            ),
            "another job",
        ),
    ],
)
def test_a_state_that_cannot_be_used(shop, crawl, tmp_path, spoil, message):
    shop(2)
    crawl()
    spoil(tmp_path / "state.db")
    with pytest.raises(Failed, match=message):
        crawl()


def test_a_migration_keeps_the_state_and_is_all_or_nothing(shop, crawl, monkeypatch):
    shop(2)
    crawl()
    released, step = database.MIGRATIONS, "ALTER TABLE pages ADD COLUMN more"
    monkeypatch.setattr(database, "MIGRATIONS", [*released, Step(f"{step}; SELECT nonsense")])
    with pytest.raises(Failed):
        crawl()
    monkeypatch.setattr(database, "MIGRATIONS", [*released, Step(step)])
    assert [crawl().summary.unchanged for _ in range(2)] == [3, 3]


def test_the_state_is_outside_the_output_by_default(site, shop, command, tmp_path):
    shop(1)
    began = time.time()
    assert command("crawl", site.url()).returncode == 0
    [sitemap], [state] = tmp_path.glob("sitemaps/*/*"), tmp_path.glob("user-state/sitemap-images/*")
    assert sitemap.parent.name == f"127.0.0.1-{site.server_port}"
    assert state.stat().st_mtime >= began - 1
    assert state.stat().st_mode & 0o077 == 0

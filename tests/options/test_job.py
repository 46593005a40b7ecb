import errno
import os
import sys

import pytest

from sitemap_images import UsageError
from sitemap_images.options.job import Job


@pytest.mark.parametrize(
    ("typed", "site"),
    [
        ("example.com", "https://example.com/"),
        ("  HTTPS://Example.COM/Blog/ ", "https://example.com/Blog/"),
        ("münchen.de/straße", "https://xn--mnchen-3ya.de/stra%C3%9Fe"),
        ("localhost:8000", "http://localhost:8000/"),
        ("127.0.0.1:8000/a#top", "http://127.0.0.1:8000/a"),
        ("//example.com", "https://example.com/"),
        ("<https://example.com>", "https://example.com/"),
    ],
)
def test_what_people_type(typed, site):
    assert Job.of("crawl", typed, {}).site == site


@pytest.mark.parametrize("typed", ["https://me:p%40ss@example.com", "me:p@ss@example.com"])
def test_a_password_in_the_url_becomes_the_login(typed):
    job = Job.of("crawl", typed, {})
    assert (job.site, job.auth) == ("https://example.com/", "me:p@ss")
    assert "p@ss" not in repr(job)


@pytest.mark.parametrize(
    ("site", "options", "message"),
    [
        ("ftp://me:pw@example.com", {}, "'ftp://example.com' is not an http"),
        ("./pubic", {}, "no file or folder"),
        (".", {}, "needs --public-url"),
        ("example.com", {"out": "sitemap.xml"}, "--out takes a folder"),
        ("example.com", {"out": "www", "state": "www/state.db"}, "inside --out"),
        ("example.com", {"state": "."}, "--state takes a file"),
        ("example.com", {"exclude": "*.pdf"}, "no regular expression"),
        ("example.com", {"concurrency": 0}, "from 1 to 256"),
        ("example.com", {"max_time": "soon"}, "such as 90, 45m or 2h"),
        ("example.com", {"header": ["a\r\nb: c"]}, "one line"),
        ("example.com", {"name": "../up.xml"}, "with no folder"),
        ("example.com", {"export": "rows.xlsx"}, "ends in .csv, .jsonl or .html"),
        ("example.com", {"rate": "nan"}, "above 0"),
        ("example.com", {"sizes": "big"}, "one of best, src, all"),
    ],
)
def test_wrong_usage(site, options, message):
    with pytest.raises(UsageError, match=message):
        Job.of("crawl", site, options)


def test_an_option_beats_its_variable(monkeypatch):
    monkeypatch.setenv("SITEMAP_IMAGES_RATE", "2")
    monkeypatch.setenv("SITEMAP_IMAGES_FORCE", "Yes")
    job = Job.of("crawl", "example.com", {"rate": 3, "max-time": "2H"})
    assert (job.rate, job.force, job.max_time) == (3, True, 7200)


def test_a_folder_named_after_the_site_is_not_the_site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "example.com").mkdir()
    assert Job.of("crawl", "example.com", {}).site == "https://example.com/"


@pytest.mark.parametrize(
    ("site", "options"),
    [
        ("https://me:hunter2/x@example.com", {}),
        ("https://me:12/hunter2@example.com", {}),
        ("https://me:hunter2.example.com", {}),
        ("htps//me:hunter2@example.com", {}),
        ("me:hunter2/x@example.com", {}),
        ("me:hunter2", {}),
        ("example.com", {"auth": "hunter2"}),
        ("example.com", {"header": "Cookie hunter2"}),
        ("example.com", {"cookies": "session=hunter2"}),
        ("example.com", {"cookies": "session=" + "hunter2" * 100}),
        ("example.com", {"ping": "htp://monitor.example/hunter2"}),
        ("example.com", {"public_url": "https://me:hunter2#@example.com"}),
    ],
)
def test_a_mistyped_secret_is_not_echoed(site, options):
    with pytest.raises(UsageError) as raised:
        Job.of("crawl", site, options)
    assert "hunter2" not in str(raised.value)


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="pathlib takes it for a missing file, and writing says why")
@pytest.mark.parametrize("option", ["out", "state", "robots_file", "export"])
def test_a_folder_that_we_may_not_enter(monkeypatch, option):
    stat = os.stat

    def refuse(path, **options):  # permissions would not stop root
        if "closed" in str(path):
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return stat(path, **options)

    monkeypatch.setattr(os, "stat", refuse)
    with pytest.raises(UsageError, match=r"closed.*Permission denied"):
        Job.of("crawl", "example.com", {option: "/closed/a.csv" if option == "export" else "/closed/a"})


@pytest.mark.parametrize(
    ("seed", "path"),
    [("/blog/old", "/blog/old"), ("old", "/blog/old"), ("old.xml", "/blog/old.xml"), ("example.com/a", "/a")],
)
def test_a_seed_may_be_a_path_on_the_site(seed, path):
    assert Job.of("crawl", "https://example.com/blog/", {"seed": seed}).seed == (f"https://example.com{path}",)


def test_parameters_to_ignore_may_be_listed_with_commas():
    site = Job.of("crawl", "https://example.com/", {"ignore_param": "a, b"}).site_at("https://example.com/")
    assert site.page("https://example.com/p?a=1&b=2&c=3") == "https://example.com/p?c=3"

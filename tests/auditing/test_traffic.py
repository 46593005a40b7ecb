"""Search Console's figures in an audit."""

import pytest

from auditing.samples import img, links
from search_console_mock import ACCOUNT, TOKEN, SearchConsole


@pytest.fixture
def google(site, serve, tmp_path):
    site.page("/gone.jpg", status=404)
    site.page("/", "".join(img(serve(f"/{number}.jpg"), alt=None) for number in range(3)) + links("/hit", "/unseen"))
    site.page("/hit", img(None, data_src=serve("/owl.jpg")))
    site.page("/unseen", img("/gone.jpg"))
    with SearchConsole(tmp_path) as mock:
        mock.traffic = {site.url("/hit"): (1200, 7), site.url(): (3, 0), site.url("/elsewhere"): (9, 9)}
        yield mock


def first_tasks(result):
    return [(*task["kinds"], task["impressions"]) for task in result.data["tasks"][:3]]


def test_impressions_rank_the_tasks_of_one_severity(site, google, audit):
    google.properties[site.url()] = "siteFullUser"
    result = audit(**google.options)
    assert first_tasks(result) == [("broken", 0), ("no-src", 1200), ("alt-missing", 3)]
    figures = {result.path(row["page"]): (row["impressions"], row["clicks"]) for row in result.rows("pages.csv")}
    assert figures == {"/": ("3", "0"), "/hit": ("1200", "7"), "/unseen": ("", "")}
    report = (result.out / "report.html").read_text()
    assert "1,200 impressions" in report
    assert "Google gives none by image" in report
    assert TOKEN not in report


def test_without_access_the_audit_goes_on_and_says_so(google, audit):
    result = audit(**google.options)
    assert first_tasks(result) == [("broken", 0), ("alt-missing", 0), ("no-src", 0)]
    [warning] = result.data["warnings"]
    assert "no figures from Search Console" in warning
    assert ACCOUNT in warning

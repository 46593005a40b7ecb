"""What is new and what is fixed, and what a repeated audit asks for."""

import sqlite3
from contextlib import closing

import pytest

from auditing.samples import img, links, photo, picture

NOTHING = set(), set()


def test_a_deleted_image_fixes_nothing(site, serve, audit):
    twin = picture()
    files = {"/IMG_0001.jpg": twin, "/copy.jpg": twin, "/b.jpg": photo(1), "/again.jpg": photo(1, (400, 300))}
    for path, body in files.items():
        serve(path, body)
    faulty = "".join(img(path, alt=None, width=None) for path in files)
    site.page("/", faulty + img(serve("/c.jpg"), alt=None))
    assert {("duplicate-file", "/copy.jpg"), ("near-duplicate", "/again.jpg")} <= audit().found

    deleted = {("broken", "/IMG_0001.jpg"), ("broken", "/b.jpg")}
    for _, path in deleted:
        site.page(path, status=404)
    site.page("/", faulty + img("/c.jpg"))
    assert audit().changes() == (deleted, {("alt-missing", "/c.jpg")})
    assert audit().changes() == NOTHING

    for path, body in files.items():
        serve(path, body)
    assert audit().changes() == (set(), deleted)


def test_a_picture_taken_off_its_page_is_fixed(site, serve, audit):
    site.page("/", "<p>Birds" + img(serve("/a.jpg"), alt=None) + img(serve("/b.jpg")))
    audit()
    site.page("/", "<p>Birds" + img("/b.jpg"))
    assert audit().changes() == (set(), {("alt-missing", "/a.jpg")})


def test_a_finding_that_moves_to_another_size_is_the_same(site, serve, audit):
    site.page("/", img(serve("/wp-content/uploads/owl-400x300.jpg"), alt=None))
    audit()
    site.page("/", img(serve("/wp-content/uploads/owl-800x600.jpg"), alt=None))
    assert audit().changes() == NOTHING


@pytest.mark.parametrize("options", [{"max_pages": 1}, {"ignore": ["alt-missing"]}, {"heavy_kb": 1}])
def test_other_options_change_nothing(site, serve, audit, options):
    site.page("/", img(serve("/a.jpg")) + links("/more"))
    site.page("/more", img(serve("/b.jpg"), alt=None))
    audit()
    assert audit(**options).changes() == NOTHING
    assert audit().changes() == NOTHING


def test_an_ignored_kind_is_in_no_file(site, serve, audit):
    site.page("/", img(serve("/a.jpg"), alt=None, width=None))
    result = audit(ignore=["Alt_Missing,no-sitemap"])
    assert {kind for kind, _ in result.findings} == {"no-dimensions", "preview-missing", "preview-not-enabled"}
    for name in ("findings.csv", "images.csv", "pages.csv", "uses.csv"):
        assert "alt-missing" not in (result.out / name).read_text()


def test_an_alt_text_mended_on_one_of_two_pages_is_fixed_there(site, serve, audit):
    bare, icon = img(serve("/a.jpg"), alt=None), serve("/icon.png")
    site.page("/", bare + img(icon, None, width=16, height=16) + links("/mended", "/rotating"))
    site.page("/mended", bare + img(icon, None, width=16, height=16))
    site.page("/rotating", "<p>Picture of the day" + bare)
    audit()
    site.page("/mended", img("/a.jpg") + img(icon, "Cart", width=16, height=16))
    site.page("/rotating", "<p>Picture of the day" + img(serve("/b.jpg")))
    result = audit()
    mended = [
        {"kind": "alt-missing", "url": site.url(path), "pages": [site.url("/mended")]} for path in ("/a.jpg", icon)
    ]
    assert (result.data["fixed_findings"], result.pages("alt-missing", "/a.jpg")) == (mended, ["/"])
    assert audit().changes() == NOTHING


def test_an_audit_that_kept_no_pages_and_judged_by_other_rules_is_compared_fairly(site, serve, audit, tmp_path):
    """As 0.2.0 left it."""
    site.page("/", img(serve("/mended.jpg")) + img(serve("/stays.jpg"), None, width=None))
    audit()
    earlier = [(kind, path) for kind in ("no-dimensions", "alt-missing") for path in ("/mended.jpg", "/stays.jpg")]
    with closing(sqlite3.connect(tmp_path / "state.db")) as db:
        db.executescript("DELETE FROM audited; DELETE FROM assets")
        db.execute(
            """UPDATE notes SET value = '{"no-dimensions": [1], "alt-missing": [1]}' WHERE name = 'audit rules'"""
        )
        db.executemany("INSERT INTO audited VALUES (?, ?)", [(kind, site.url(path)) for kind, path in earlier])
        db.commit()
    result = audit()
    assert result.changes() == (set(), {("no-dimensions", "/mended.jpg")})
    assert "alt-missing" in result.data["not_compared"]
    assert audit().data["not_compared"] == []


def test_a_file_that_browsers_may_keep_is_asked_for_all_the_same(site, serve, audit):
    month = {"Cache-Control": "max-age=2592000"}
    site.page("/", img(serve("/stays.jpg", headers=month)) + img(serve("/goes.jpg", headers=month)))
    audit()
    site.page("/goes.jpg", status=404)
    assert audit().changes() == ({("broken", "/goes.jpg")}, set())
    assert [each.status for each in site.requests if each.path == "/stays.jpg"] == [200, 304]

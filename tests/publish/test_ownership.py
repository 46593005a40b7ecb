import pytest

import sitemap_images
from sitemap_images import Failed
from sitemap_images.sitemap import write

NS = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture
def sections(site):
    site.page("/", '<img src="/home.jpg"><a href="/blog/">b</a><a href="/shop/">s</a>')
    site.page("/blog/", '<img src="/blog.jpg">')
    site.page("/shop/", '<img src="/shop.jpg">')


@pytest.mark.parametrize(
    ("first", "second", "states"),
    [("/blog/", "/shop/", "far"), ("/", "/blog/", "far"), ("/blog/", "/", "near")],
)
def test_a_second_job_needs_a_name(sections, crawl, out, tmp_path, first, second, states):
    crawl(first)
    before = contents(out)
    state = tmp_path / ("second.db" if states == "near" else "far/second.db")
    with pytest.raises(Failed, match="--name FILE"):
        crawl(second, state=state, force=True)
    assert contents(out) == before
    crawl(second, state=state, name="second.xml")
    assert not crawl(first).summary.changed
    assert sorted(contents(out)) == ["second.xml", "sitemap-images.xml"]


def test_two_parts_of_one_site_with_one_state_need_names_too(sections, crawl, out):
    crawl(include="^/blog/")
    with pytest.raises(Failed, match="its own --name"):
        crawl(include="^/shop/")
    crawl(include="^/shop/", name="shop.xml")
    assert b"lastmod" not in contents(out)["shop.xml"]
    assert not crawl(include="^/blog/").summary.changed


def test_a_hand_made_sitemap_is_not_replaced(site, sections, crawl, out):
    out.mkdir()
    (out / "sitemap.xml").write_text(f"<urlset {NS}><url><loc>{site.url()}</loc></url></urlset>")
    with pytest.raises(Failed, match="not written by sitemap-images"):
        crawl(name="sitemap.xml")
    assert "/blog/" not in site.paths


def test_only_our_own_parts_are_replaced_and_deleted(shop, crawl, out, tmp_path, monkeypatch):
    monkeypatch.setattr(write, "MAX_PAGES_PER_FILE", 2)
    shop(8)
    crawl()
    (tmp_path / "state.db").unlink()
    shop(6)
    crawl()
    assert "sitemap-images-4.xml" not in contents(out)
    (out / "sitemap-images-3.xml").write_text("edited by hand")
    shop(4)
    crawl()
    shop(6)
    with pytest.raises(Failed, match=r"sitemap-images-3\.xml was not written by this job"):
        crawl()
    assert (out / "sitemap-images-3.xml").read_text() == "edited by hand"


def test_enrich_spares_a_hand_made_child_and_knows_its_own_files_again(site, sections, out, tmp_path):
    def enrich():
        options = {"out": out, "state": tmp_path / "state.db", "sitemap_url": site.url("/maps/")}
        return sitemap_images.enrich(site.url("/index.xml"), **options)

    child = f"<urlset {NS}><url><loc>{site.url('/blog/')}</loc></url></urlset>"
    site.page("/index.xml", f"<sitemapindex {NS}><sitemap><loc>{site.url('/extra.xml')}</loc></sitemap></sitemapindex>")
    site.page("/extra.xml", child)
    out.mkdir()
    (out / "extra.xml").write_text(child)
    with pytest.raises(Failed, match=r"extra\.xml was not written by this job"):
        enrich()
    assert contents(out) == {"extra.xml": child.encode()}
    (out / "extra.xml").unlink()
    enrich()
    (tmp_path / "state.db").unlink()
    site.page("/blog/", '<img src="/new.jpg">')
    assert [each.images for each in enrich().entries()] == [[site.url("/new.jpg")]]

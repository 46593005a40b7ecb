import random

import pytest

from sitemap_images.model.pages import Entry
from sitemap_images.sitemap import write
from sitemap_images.sitemap.validate import Validator
from sitemap_images.sitemap.walk import SitemapFile

BASE = "https://shop.test/"


@pytest.mark.parametrize("compress", [False, True])
def test_any_entries_are_split_within_the_limits_and_read_back(tmp_path, monkeypatch, read_sitemap, compress):
    monkeypatch.setattr(write, "MAX_PAGES_PER_FILE", 7)
    monkeypatch.setattr(write, "MAX_BYTES_PER_FILE", 3000)
    chance = random.Random(8)
    for round_ in range(40):
        (folder := tmp_path / str(round_)).mkdir()
        tails = ("".join(chance.choices("a&'=;,~", k=chance.randrange(60))) for _ in iter(int, 1))
        entries = [
            Entry(f"{BASE}{n}?{next(tails)}", [f"{BASE}{i}.jpg?{next(tails)}" for i in range(chance.randrange(1, 9))])
            for n in range(chance.randrange(1, 30))
        ]
        names = write.write(entries, folder, BASE, compress=compress, hreflang=False)
        assert sorted(names) == sorted(file.name for file in folder.iterdir())
        assert list(read_sitemap(folder / names[-1]).items()) == [(each.url, each.images) for each in entries]
        for name in names[:-1] or names:
            assert len(read_sitemap(folder / name)) <= 7
            assert (folder / name).stat().st_size <= 3000
            validator = Validator()
            validator.check(SitemapFile(name, name, data=(folder / name).read_bytes()))
            assert validator.result().findings == []


def test_an_index_of_sixty_thousand_pages_is_read_back_by_another_parser(site, tmp_path):
    from usp.tree import sitemap_from_str

    entries = (Entry(f"{BASE}{n}", [f"{BASE}{n}.jpg"]) for n in range(60_000))
    *parts, index = write.write(entries, tmp_path, site.url("/maps/"), compress=False, hreflang=False)
    assert [child.url for child in sitemap_from_str((tmp_path / index).read_text()).sub_sitemaps] == [
        site.url(f"/maps/{name}") for name in parts
    ]
    pages = [list(sitemap_from_str((tmp_path / name).read_text()).all_pages()) for name in parts]
    assert list(map(len, pages)) == [50_000, 10_000]
    assert pages[1][-1].images[0].loc == f"{BASE}59999.jpg"


def test_stale_parts_go_and_other_files_stay(site, crawl, out, monkeypatch):
    monkeypatch.setattr(write, "MAX_PAGES_PER_FILE", 1)
    site.page("/", '<img src="/a.jpg"><a href="/b">b</a>')
    site.page("/b", '<img src="/b.jpg">')
    crawl(gzip=True, sitemap_url="https://shop.test/maps")
    assert "https://shop.test/maps/sitemap-images-2.xml.gz" in (out / "sitemap-images.xml").read_text()
    assert {file.stat().st_mode & 0o777 for file in out.iterdir()} == {0o644}
    (out / "sitemap-images-2024.xml").write_text("someone else's")
    site.page("/b", status=404)
    crawl()
    assert sorted(file.name for file in out.iterdir()) == ["sitemap-images-2024.xml", "sitemap-images.xml"]

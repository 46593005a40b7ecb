import csv
import io

import pytest
from PIL import Image

from servers import png
from sitemap_images import Failed, Reason


def images(*urls):
    return "".join(f'<img src="{url}" width="800">' for url in urls)


def test_an_image_is_measured_once_and_remembered(site, crawl, clock):
    site.page("/", images("/a.jpg") + '<img src="/dot.png"><img src="/loader.jpg"><img src="/gull.heic">')
    site.page("/dot.png", png(16, 16))
    site.page("/gull.heic", png())
    for _ in range(2):
        assert crawl().listed == {"/": ["/a.jpg", "/loader.jpg", "/gull.heic"]}
    assert site.paths.count("/dot.png") == 1
    site.page("/dot.png", png(900, 600))
    clock(15)
    assert "/dot.png" in crawl().listed["/"]


@pytest.mark.parametrize(
    ("format", "options"), [("WEBP", {}), ("AVIF", {}), ("JPEG", {}), ("JPEG", {"icc_profile": bytes(90_000)})]
)
def test_any_format_is_measured_from_a_part_of_it(site, crawl, format, options):
    buffer = io.BytesIO()
    Image.effect_noise((4_000, 40), 80).convert("RGB").save(buffer, format, **options)
    site.page("/", images("/a.jpg") + '<img src="/strip">')
    site.page("/strip", buffer.getvalue(), headers={"Content-Type": "image/x"})
    assert crawl().summary.images_left_out == {Reason.DECORATION: 1}
    assert not [each for each in site.requests if each.path == "/strip" and "zstd" in each.headers["Accept-Encoding"]]


def test_an_answer_that_says_no_store_is_not_remembered(site, crawl, clock):
    site.page("/", images("/a.jpg") + '<img src="/b.png">')
    site.page("/b.png", png(1, 1), headers={"Cache-Control": "private, no-store"})
    assert crawl().listed == {"/": ["/a.jpg"]}
    site.page("/b.png", png())
    clock(1)
    assert crawl().listed == {"/": ["/a.jpg", "/b.png"]}


def test_a_look_is_remembered_and_explained(site, crawl, clock, command, tmp_path):
    site.page(
        "/", images("/k/owl.jpg", "/g/owl.jpg") + '<img src="/s.jpg" srcset="/l.jpg 900w"><nav><img src="/i.png">'
    )
    site.page("/k/owl.jpg", png(300, 200))
    site.page("/g/owl.jpg", png(900, 600))
    site.page("/i.png", png(64, 64))
    for _ in range(2):
        assert crawl(export=tmp_path / "all.csv").listed == {"/": ["/g/owl.jpg", "/l.jpg"]}
        clock(1)
    assert site.paths.count("/k/owl.jpg") == 1
    with (tmp_path / "all.csv").open(encoding="utf-8-sig") as file:
        folded = {row["image"]: row["listed_as"] for row in csv.DictReader(file) if row["reason"] == "other-size"}
    assert folded == {site.url("/k/owl.jpg"): site.url("/g/owl.jpg"), site.url("/s.jpg"): site.url("/l.jpg")}
    for way in (["--state", tmp_path / "state.db"], ["--fresh"]):
        said = command("explain", site.url(), *way).stdout
        for evidence in ("300 × 200 and 900 × 600", "one element", "measured at 64 × 64 pixels, and in a menu"):
            assert evidence in said
    said = command("explain", site.url("/k/owl.jpg"), "--state", tmp_path / "state.db").stdout
    assert "is listed on 1 page" in said
    assert "300 × 200" in said


def test_a_beacon_is_not_asked_for(site, cdn, crawl):
    site.page("/", images("/a.jpg") + f'<noscript><img src="{cdn.url("/count?id=1")}"></noscript>')
    assert crawl().summary.images_left_out == {Reason.BEACON: 1}
    assert cdn.requests == []


def test_a_host_that_lost_its_images_fails_the_run(site, cdn, crawl, out):
    site.page("/", images("/logo.jpg", *(cdn.url(f"/{n}.jpg") for n in range(40))))
    assert crawl().summary.warnings == []
    assert len(cdn.requests) == 5  # robots.txt, and the sample
    before = (out / "sitemap-images.xml").read_bytes()
    for n in range(40):
        cdn.page(f"/{n}.jpg", status=410)
    with pytest.raises(Failed, match="has 40 of the 41 pictures"):
        crawl()
    assert (out / "sitemap-images.xml").read_bytes() == before
    assert len(crawl(force=True).listed["/"]) == 41


@pytest.mark.parametrize(("own", "status", "broken", "warnings"), [(40, 404, 8, 1), (1, 404, 7, 1), (1, 403, 8, 0)])
def test_a_lesser_loss_is_a_warning(site, cdn, crawl, own, status, broken, warnings):
    site.page("/", images(*(f"/{n}.jpg" for n in range(own)), *(cdn.url(f"/{n}.jpg") for n in range(8))))
    for n in range(8 - broken, 8):
        cdn.page(f"/{n}.jpg", status=status)
    crawled = crawl()
    assert len(crawled.listed["/"]) == own + 8
    assert len(crawled.summary.warnings) == warnings


def test_a_public_site_lists_no_private_address(site, cdn, crawl):
    site.page("/", images("/a.jpg", cdn.url("/b.jpg")))
    crawled = crawl(public_url="https://shop.test")
    assert crawled.listed == {"https://shop.test/": ["https://shop.test/a.jpg"]}
    assert crawled.summary.images_left_out == {Reason.PRIVATE: 1}


def test_a_folder_lists_no_file_that_it_lacks(tmp_path, crawl):
    (folder := tmp_path / "site").mkdir()
    resized = "/.netlify/images?url=/a.jpg&w=900"
    (folder / "index.html").write_text(images(resized, "/gone.jpg") + '<img src="/b.jpg" srcset="/lost@2x.jpg 2x">')
    for name in ("a.jpg", "b.jpg"):
        (folder / name).write_bytes(png())
    crawled = crawl(folder, public_url="https://shop.test")
    assert crawled.listed == {"https://shop.test/": ["https://shop.test" + resized, "https://shop.test/b.jpg"]}
    assert crawled.summary.images_left_out == {Reason.GONE: 1}

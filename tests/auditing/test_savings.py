import io
from types import SimpleNamespace

import pytest
from PIL import Image

from auditing.samples import exif, img, links, photo, picture
from sitemap_images.auditing.collect import downloads, files


def as_webp(body, size):
    Image.open(io.BytesIO(body)).resize(size).save(buffer := io.BytesIO(), "WEBP", quality=80)
    return len(buffer.getvalue())


def test_a_saving_is_measured_at_twice_the_widest_use(site, serve, audit):
    body = photo(1, (1600, 1200))
    original = f'<a href="{serve("/full.jpg", photo(2))}">{img(serve("/thumb.jpg"))}</a>'
    site.page("/", img(serve("/owl.jpg", body), width=100, height=75) + original + links("/owl"))
    site.page("/owl", img("/owl.jpg", width=300, height=225))
    result = audit(heavy_kb=50)
    owl = result.images["/owl.jpg"]
    assert len(body) - owl["saving"] == pytest.approx(as_webp(body, (600, 450)), rel=0.1)
    assert (owl["saving_basis"], result.images["/full.jpg"]["saving"]) == ("measured", 0)  # no page loads the latter
    assert [each["url"] for each in result.data["savings"]["top"]] == [site.url("/owl.jpg")]
    assert {int(row["saving"]) for row in result.rows("pages.csv")} == {owl["saving"]}

    assert audit(heavy_kb=50).images["/owl.jpg"] == owl
    assert [each.status for each in site.requests if each.path == "/owl.jpg"] == [200, 200, 304]

    site.page("/owl", img("/owl.jpg", width=200, height=150))
    assert audit(heavy_kb=50).images["/owl.jpg"]["saving"] > owl["saving"]


def test_what_the_time_does_not_allow_is_estimated(site, serve, audit, monkeypatch):
    ticks = iter(range(0, 10**6, 10))
    monkeypatch.setattr(downloads, "time", SimpleNamespace(monotonic=lambda: next(ticks), time=downloads.time.time))
    site.page("/", img(serve("/a.jpg", photo(1, (1000, 750)))) + img(serve("/b.jpg", photo(2, (900, 675)))))
    hurried = audit(reencode_seconds=15, heavy_kb=50)
    assert [hurried.images[path]["saving_basis"] for path in ("/a.jpg", "/b.jpg")] == ["measured", "estimated"]
    assert hurried.data["savings"]["estimated"] == hurried.images["/b.jpg"]["saving"]
    assert "is an estimate" in (hurried.out / "report.html").read_text()

    measured = audit(reencode_seconds=15, heavy_kb=50).images["/b.jpg"]
    assert measured["saving_basis"] == "measured"
    assert hurried.images["/b.jpg"]["saving"] == pytest.approx(measured["saving"], rel=0.2)


def test_only_what_a_task_asks_for_counts_as_saved(site, serve, audit):
    site.page("/", img(serve("/owl.jpg", photo(1))) + img(serve("/wren.jpg", photo(2)), width=100, height=75))
    result = audit()
    assert result.data["savings"]["total"] == result.images["/wren.jpg"]["saving"] > 0
    assert audit(ignore=["oversized"]).data["savings"]["total"] == 0


def test_no_time_no_savings(site, serve, audit):
    site.page("/", img(serve("/owl.jpg", photo(1))))
    result = audit(reencode_seconds=0, heavy_kb=50)
    assert (result.data["savings"], result.images["/owl.jpg"]["saving"]) == (None, 0)


def test_a_turned_photo_is_scaled_by_its_shown_width():
    assert Image.open(
        io.BytesIO(files.look_at_pixels(picture(size=(800, 400), exif=exif(Orientation=6)), True)[-1])
    ).size == (
        105,
        210,
    )


def test_an_animation_is_not_measured_by_one_frame():
    frames = [Image.open(io.BytesIO(photo(seed, (80, 60)))) for seed in (1, 2)]
    frames[0].save(buffer := io.BytesIO(), "WEBP", save_all=True, append_images=frames[1:])
    assert files.reencoded_size(buffer.getvalue(), 40) == 0

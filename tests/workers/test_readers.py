import asyncio
import logging
from contextlib import closing

import psutil
import pytest

from sitemap_images import Failed, records
from sitemap_images.read.document import Unreadable
from sitemap_images.read.page import Reading
from sitemap_images.site import Site
from sitemap_images.workers import readers
from sitemap_images.workers import readers as module
from sitemap_images.workers.readers import Readers

SITE = Site("https://shop.test/")


def page(name, body=b"<p>", extractor="my_photos:find"):
    return Reading(SITE, SITE.root + name, body, extractor=extractor)


def outcomes(readers, *readings):
    """The first image of each page, or its error's message."""

    async def one(reading):
        try:
            return records.facts(await readers.read(reading)).pictures[0].sightings[0].url.removeprefix(SITE.root)
        except Unreadable as error:
            return str(error)

    async def every():
        with closing(readers):
            return await asyncio.gather(*map(one, readings))

    return asyncio.run(every())


def test_a_page_that_takes_too_long_fails_alone(extractor, monkeypatch):
    async def warm_up_first():
        with closing(Readers(1, None, 1)) as readers:
            await readers.read(page("a"))
            monkeypatch.setattr("sitemap_images.workers.readers.SECONDS", 0.2)
            with pytest.raises(Unreadable, match="reading it takes over"):
                await readers.read(page("xpath"))
            monkeypatch.setattr("sitemap_images.workers.readers.SECONDS", 30)
            return await readers.read(page("b"))

    assert records.facts(asyncio.run(warm_up_first())).pictures


def test_a_run_ends_on_time_in_the_middle_of_a_page(site, crawl, extractor):
    site.page("/a", '<a href="/xpath">x</a>')
    site.page("/xpath", "<p>")
    children = psutil.Process().children()
    with pytest.raises(Failed, match="--max-time"):
        crawl("/a", extractor="my_photos:find", max_time=2, workers=0)
    assert set(psutil.Process().children()) <= set(children)


def test_a_page_that_kills_its_process_fails_alone_and_none_is_left(extractor):
    children = psutil.Process().children()
    found = outcomes(Readers(1, None, 1), page("exit"), page("b"))
    assert found == ["reading it kills the worker process", "b.jpg"]
    assert set(psutil.Process().children()) <= set(children)


def test_a_traceback_leaves_the_worker_and_what_it_prints_spoils_nothing(extractor, caplog, capfd):
    with caplog.at_level(logging.DEBUG, "sitemap_images"):
        found = outcomes(Readers(None, None, 1), page("crash"), page("print"))
    assert found == ["the extractor my_photos:find failed on it (KeyError: 'size')", "print.jpg"]
    assert 'my_photos.py", line' in caplog.text
    assert "https://shop.test/crash" in caplog.text
    assert "hello" in "".join(capfd.readouterr())


def test_large_pages_are_read_one_at_a_time(monkeypatch):
    monkeypatch.setattr(module, "MAX_BYTES_READ", 100)
    monkeypatch.setattr(module, "_BATCH_BYTES", 100)
    loads, call = [], readers.Lane.call
    monkeypatch.setattr(readers.Lane, "call", lambda lane, *args: loads.append(lane.load) or call(lane, *args))
    found = outcomes(Readers(0, None, 1), *[page("a", b"<img src=/a.jpg>" * 5, "")] * 3)
    assert (found, loads) == (["a.jpg"] * 3, [0, 0, 0])


def test_a_changed_extractor_has_stored_pages_read_again(site, command, extractor, out, read_sitemap):
    site.page("/a", "<p>a")
    for image in ("a.jpg", "a-newer.jpg"):
        done = command("crawl", site.url("/a"), "--out", out, "--extractor", "my_photos:find")
        assert done.returncode == 0, done.stderr
        assert read_sitemap(out / "sitemap-images.xml") == {site.url("/a"): [site.url(f"/{image}")]}
        extractor.write_text(extractor.read_text().replace("{name}.jpg", "{name}-newer.jpg"))

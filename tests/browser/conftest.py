from dataclasses import replace
from uuid import uuid4

import pytest

from sitemap_images import records
from sitemap_images.browser import rendering
from sitemap_images.browser.rendering import RenderTask
from sitemap_images.read.page import Reading
from sitemap_images.site import Site
from sitemap_images.web.client import ClientConfig
from sitemap_images.web.robots import Robots

CONFIG = ClientConfig("test-agent", timeout=30, guarded=False)


@pytest.fixture(scope="module")
def run():
    """One for a module's tests, which saves each the browser's start."""
    yield (name := uuid4().hex)
    rendering.finish(name)


@pytest.fixture
def render(site, run):
    """The facts of a page of `site`. With other `config`, it is a run of its own, as it would be in a crawl."""
    others = []

    def render(html, path="/", *, robots="", delay=0, config=None, scope=None, click=(), **options):
        if config:
            others.append(options.setdefault("run", uuid4().hex))
        reading = Reading(Site(site.url(), **scope or {}), site.url(path), html.encode(), "text/html; charset=utf-8")
        reading.click = click
        rules = {site.origin: Robots(robots.encode())}
        task = RenderTask(reading, replace(CONFIG, **config or {}), rules, delay, None, **{"run": run} | options)
        result = rendering.render_and_read(task)
        if result.error:
            raise result.error
        return records.facts(result.record)

    yield render
    for name in others:
        rendering.finish(name)


@pytest.fixture
def shown(site, render):
    """The names of a page's pictures. Its scripts show one by `add(name)`, which only a browser can follow."""

    def shown(html, **options):
        add = "add = (name, to = document.body) => to.appendChild(Object.assign(new Image, {src: `/${name}.` + 'jpg'}))"
        facts = render(f"<!doctype html><body><script>{add}</script>{html}", **options)
        best = [picture.sightings[0].url for picture in facts.pictures if picture.may_count]
        return {url.removeprefix(site.url()).removesuffix(".jpg") for url in best}

    return shown

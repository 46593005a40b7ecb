import pytest

from sitemap_images.read.page import Reading, read
from sitemap_images.site import Site

ORIGIN = "https://shop.test"


@pytest.fixture
def facts():
    def of(html, path="/dir/page", **more):
        body = html.encode() if isinstance(html, str) else html
        return read(Reading(Site(ORIGIN + "/"), ORIGIN + path, body, **more))

    return of


@pytest.fixture
def best(facts):
    """The best URL of each picture; one that must be confirmed first ends in ` ?`."""

    def of(html, **more):
        firsts = [picture.sightings[0] for picture in facts(html, **more).pictures if picture.may_count]
        return [each.url.removeprefix(ORIGIN) + " ?" * bool(each.guess) for each in firsts]

    return of

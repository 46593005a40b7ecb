"""The sizes at which a browser shows images, for audits."""

import pytest

from servers import png
from sitemap_images.engine.render import Layouts
from sitemap_images.model.appearance import Box
from sitemap_images.model.facts import Outline
from sitemap_images.read.document import Document
from sitemap_images.read.html import images

PAGE = """<!doctype html><style>body {margin: 0} img {display: block} .column img {max-width: 600px}
.card img {width: 150px}</style><div class="column post-12"><img src=/wide.png loading=lazy></div><img src=/free.png>
<div class=card><img src=/card.png><img src=/hidden.png style="display: none"><img src=/shut.png></div>"""


def test_images_are_measured_at_their_real_size(site, render):
    site.page("/wide.png", png(3000, 2500))
    facts = render(PAGE, robots="User-agent: *\nDisallow: /shut", measure=True, config={"timeout": 30})
    slots = [images.slot(each) for each in Document(PAGE.replace("post-12", "post-7")).elements("img")]
    assert facts.boxes == [
        Box(site.url("/wide.png"), 600, 500, first_screen=600 * 500, lazy=True, scaled=True, slot=slots[0]),
        Box(site.url("/free.png"), 900, 600, first_screen=900 * 300, slot=slots[1]),
        Box(site.url("/card.png"), 150, 100, scaled=True, slot=slots[2]),
    ]
    assert len(set(slots[:3])) == 3
    assert "/shut.png" not in site.paths


def test_a_crawl_measures_and_requests_no_image(site, render):
    assert render(PAGE).boxes == site.paths == []


def sample(*boxes):
    return Outline(template=1, rendered=True, boxes=list(boxes))


@pytest.mark.parametrize(
    ("sizes", "width"),
    [
        pytest.param([(600, True), (300, False)], 600, id="a-small-file-fills-no-column"),
        pytest.param([(600, True), (900, False)], None, id="a-file-may-be-shown-larger"),
        pytest.param([], None, id="no-sample"),
    ],
)
def test_a_slots_size_is_carried_to_other_pages(sizes, width):
    for order in (sizes, sizes[::-1]):
        layouts = Layouts()
        for size, scaled in order:
            layouts.learn(sample(Box("a", size, size, scaled=scaled, slot=5)))
        box = layouts.shown(Outline(template=1), ["b"], 5)
        assert (box and box.width) == width
        assert layouts.shown(Outline(template=2), ["b"], 5) is None


def test_a_hero_is_carried_only_while_the_samples_agree():
    layouts, hero = Layouts(), Box("a", 9, 9, first_screen=81, slot=5)
    layouts.learn(sample(Box("b", 99, 99, slot=6), hero))
    assert layouts.hero(Outline(template=1)) == hero
    layouts.learn(sample(Box("b", 99, 99, first_screen=1, slot=6)))
    assert layouts.hero(Outline(template=1)) is None

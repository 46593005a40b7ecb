"""What --render auto learns, whatever the order of the crawl."""

import random

import pytest

from sitemap_images.engine.render import Templates
from sitemap_images.model.facts import Outline


def crawl(site, order):
    """Returns the pages that are rendered. Each page is (template, gains, links that only a browser finds)."""
    templates, rendered = Templates(), set()
    queue = [url for url in site if not any(url in links for _, _, links in site.values())]
    seen = set(queue)
    while queue:
        url = queue.pop(order.randrange(len(queue)))
        template, gains, links = site[url]
        outline = Outline(template=template)
        if templates.wants(url, outline):
            outline.rendered, outline.gained = True, gains or bool(links)
            rendered.add(url)
            queue += [link for link in links if link not in seen]
            seen.update(links)
        templates.note(url, outline)
        queue = queue or templates.next_round()
    return rendered


@pytest.mark.parametrize("seed", range(20))
def test_the_same_pages_are_rendered_in_any_order(seed):
    chance = random.Random(seed)
    site = {}
    for n in range(60):
        links = [f"/{each}" for each in chance.sample(range(n + 1, 63), 3) if each < 60]
        template = chance.randrange(1, 7)
        site[f"/{n}"] = template, chance.random() < 0.1, links if template < 4 else []
    first, *others = (crawl(site, random.Random(order)) for order in range(8))
    assert first
    assert all(each == first for each in others)

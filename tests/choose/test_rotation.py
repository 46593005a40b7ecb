import random

import pytest

from servers import Answer


@pytest.mark.parametrize("seed", range(2))
def test_teasers_and_banners_that_are_drawn_at_random_settle(site, crawl, clock, seed):
    def page(request):
        chance = random.Random(f"{seed} {len(nights)} {request.path}")
        drawn = chance.sample(range(20), 2)
        box = "".join(f'<a href="/p/{n}"><img src="/small/{n}.jpg" alt="Tea {n}" width="150"></a>' for n in drawn)
        box = f'<div>{box}<img src="/offers/{chance.randrange(3)}.jpg" width="468"></div>'
        if request.path == "/":
            return Answer(box + "".join(f'<a href="/p/{n}">Tea</a>' for n in range(20)))
        return Answer(f'{box}<div><img src="/large/{request.path[3:]}.jpg" width="900"></div>')

    site.fallback = page
    nights = []
    for _ in range(5):
        nights.append(crawl().listed)
        clock(1)
    expected = {"/": [f"/offers/{n}.jpg" for n in range(3)]} | {f"/p/{n}": [f"/large/{n}.jpg"] for n in range(20)}
    assert nights[2:] == [expected] * 3


def test_new_pictures_every_night_are_no_draw(site, crawl, clock):
    site.page("/", "".join(f'<a href="/camera{n}">x</a>' for n in range(5)))
    for night in range(4):
        for n in range(5):
            site.page(f"/camera{n}", f'<img src="/{n}/{night}.jpg" width="900">')
        assert crawl(force=True).listed == {f"/camera{n}": [f"/{n}/{night}.jpg"] for n in range(5)}
        clock(1)

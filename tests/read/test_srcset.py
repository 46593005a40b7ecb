import random

import pytest

from sitemap_images.read.html.srcset import Candidate, parse


@pytest.mark.parametrize(
    ("srcset", "expected"),
    [
        pytest.param("w_9,h_6/a.jpg 2x", [("w_9,h_6/a.jpg", 0, 2)], id="comma-in-url"),
        pytest.param("a.jpg, b.jpg 9w", [("a.jpg", 0, 1), ("b.jpg", 9, 1)], id="no-descriptor"),
        pytest.param("a.jpg 9w,b.jpg 8w 6h", [("a.jpg", 9, 1), ("b.jpg", 8, 1)], id="no-space"),
        pytest.param("a.jpg 9w 2x, b.jpg 0w, c.jpg big, d.jpg", [("d.jpg", 0, 1)], id="invalid-ones-go"),
    ],
)
def test_parse(srcset, expected):
    assert parse(srcset) == [Candidate(*each) for each in expected]


def test_what_is_written_is_read():
    chance = random.Random(3)
    for _ in range(500):
        urls = ["u" + "".join(chance.choices("a/,().%", k=6)) + "z" for _ in range(chance.randrange(6))]
        written = [Candidate(url, chance.randrange(1, 5000)) for url in urls]
        space, comma = chance.choice([" ", "\n\t", "  "]), chance.choice([",", ", ", " ,\n", ",,"])
        assert parse(comma.join(f"{each.url}{space}{each.width}w" for each in written)) == written

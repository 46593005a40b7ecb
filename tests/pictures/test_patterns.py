"""How many looks a site costs, and what is folded unseen."""

from zlib import crc32

from choosing import choose, own_pixels
from servers import png
from sitemap_images.pictures.patterns import BUDGET, TRUSTED_AFTER


def by_name(path):
    return png(60, 40, path.rpartition("/")[2]) if "tiny" in path else png(300, 200, path.rpartition("/")[2])


def shared(number):
    one, other = (f"/m/{crc32(bytes([number, side])):08x}/regatta-{number}.jpg" for side in (1, 2))
    return f'<img src="{one}" width="900"><meta property="og:image" content="{other}">'


def shown(number):
    return f'<img src="/k/boat{number}.jpg" width="900"><img src="/g/boat{number}.jpg" width="900">'


def counts(chosen):
    return [sum(len(choice.listed) for choice in page) for page in chosen.pages]


def test_a_copy_that_is_not_shown_is_folded_unseen_into_the_shown_file():
    chosen = choose(*map(shared, range(60)), file=by_name)
    assert (len(chosen.looks), set(counts(chosen))) == (TRUSTED_AFTER, {1})
    assert chosen.pages[-1][0].listed[0].source == "src"


def test_one_pair_that_differs_ends_that_trust():
    chosen = choose(*map(shared, range(60)), file=lambda path: (own_pixels if "-4." in path else by_name)(path))
    assert (len(chosen.looks), sum(counts(chosen))) == (60, 61)


def test_shown_pictures_are_never_folded_unseen_and_the_budget_holds():
    chosen = choose(*map(shown, range(BUDGET // 2 + 30)), file=lambda path: png(300, 200, "boat"))
    assert counts(chosen) == [1] * (BUDGET // 2) + [2] * 30
    assert len(chosen.looks) == BUDGET // 2


def test_a_pattern_that_keeps_failing_is_given_up_and_others_are_not():
    chosen = choose(
        *map(shown, range(40)), shared(1), file=lambda path: (by_name if "/m/" in path else own_pixels)(path)
    )
    assert (len(chosen.looks), counts(chosen)) == (6, [2] * 40 + [1])


def test_a_gallery_with_one_alt_text_costs_a_few_looks():
    chosen = choose(
        "".join(f'<img src="/wedding-20240512-{100 + n // 9}{n % 9}-{n // 9}00.jpg" alt="Wedding">' for n in range(200))
    )
    assert (len(chosen.listed), len(chosen.looks)) == (200, 8)


def test_with_no_answer_both_stay():
    assert counts(choose(shown(1), file=lambda path: None)) == [2]

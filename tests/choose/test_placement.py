import pytest

from sitemap_images.choose.placement import Placement
from sitemap_images.model.pages import Entry

LAMP, SMALL, LARGE, OTHER = (f"https://shop.test/{name}" for name in ("lamp.jpg", "a.jpg?w=90", "a.jpg", "b.jpg"))


def listed(entries, image, not_borrowed=()):
    homes = Placement("/0")
    homes.count(entries)
    homes.settle(entries, not_borrowed)
    return [entry.url for entry in entries if image in entry.images and image not in homes.elsewhere(entry)]


def pages(count, **more):
    return [Entry(f"/{number}", [LAMP], **more) for number in range(count)]


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        pytest.param(pages(20), ["/0"], id="on-the-first-page"),
        pytest.param(pages(9), [f"/{number}" for number in range(9)], id="too-few-pages"),
        pytest.param(pages(3, teasers={LAMP: "/0"}), ["/0"], id="the-logo-of-a-small-site"),
        pytest.param([Entry("/", [LAMP], borrowed=[LAMP]), *pages(20)], ["/"], id="the-first-has-it-from-a-duplicate"),
        pytest.param(pages(20, teasers={LAMP: "/7"}), ["/0", "/7"], id="where-it-leads"),
        pytest.param([*pages(20), Entry("/own", [LAMP], standings={LAMP: 1})], ["/0", "/own"], id="in-content"),
        pytest.param(
            [*pages(20, standings={LAMP: 1}), Entry("/own", [LAMP], standings={LAMP: 2})],
            ["/0", "/own"],
            id="more-than-elsewhere",
        ),
        pytest.param(
            [*pages(20), *(Entry(f"/bare{number}", [LAMP], standings={LAMP: 1}) for number in range(5))],
            ["/0"],
            id="the-share-image-of-bare-pages",
        ),
    ],
)
def test_a_site_wide_image(entries, expected):
    assert listed(entries, LAMP) == expected


def test_a_borrowed_picture_is_listed_once_and_only_if_no_page_has_it():
    borrowers = [Entry(url, [SMALL, OTHER], borrowed=[SMALL, OTHER]) for url in ("/one", "/two")]
    entries = [*borrowers, Entry("/own", [LARGE])]
    assert (listed(entries, SMALL), listed(entries, OTHER)) == ([], ["/one"])
    assert listed(entries[1:], SMALL, not_borrowed=[SMALL]) == ["/two"]

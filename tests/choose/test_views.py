"""Pages that are crawled, but not listed."""

import secrets

import pytest

from servers import Answer
from sitemap_images import Reason


def links(*paths):
    return "".join(f'<a href="{path}">x</a>' for path in paths)


def images(*names):
    return "".join(f'<img src="/{name}.jpg">' for name in names)


def test_a_filter_is_listed_only_for_an_image_of_its_own(site, crawl):
    views = ["/?sort=price", "/?color=red", "/?color=blue", "/?color=blue&sort=price", "/?ansicht=2"]
    site.page("/", images(*"abcd") + links("/?page=2", *views))
    site.page("/?page=2", images("e"))
    site.page("/?sort=price", images(*"edcb"))
    site.page("/?color=red", images("a"))
    site.page("/?color=blue", images("a", "blue"))
    site.page("/?color=blue&sort=price", images("blue", "a"))
    site.page("/?ansicht=2", images(*"dcba"))
    crawled = crawl()
    assert list(crawled.listed) == ["/", "/?color=blue", "/?page=2"]
    assert crawled.summary.pages_left_out[Reason.FILTER] == 4


def test_a_page_that_a_parameter_or_the_sitemap_names_is_no_view(site, crawl):
    site.page("/", images(*"abcd") + links("/?foto=1", "/?cat=2", "/?brand=x"))
    site.page("/?foto=1", images("a"))
    site.page("/?cat=2", images(*"dcba"))
    site.page("/?brand=x", images("b"))
    site.page("/sitemap.xml", site.url("/?brand=x"))
    assert len(crawl().listed) == 4


def test_a_click_parameter_on_a_page_that_changes(site, crawl):
    site.page("/", images("home") + links("/tour", "/tour?zone=menu"))
    site.routes["/tour"] = lambda request: Answer(f"Made in {secrets.randbelow(10**9)} ns" + images("tour"))
    assert list(crawl().listed) == ["/", "/tour"]


def test_filters_in_the_path(site, crawl):
    def listing(request):
        have = request.path.strip("/").split("/")[1:]
        more = [each for each in ("color-red", "size-m") if each not in have]
        return Answer(request.path + images(*"abc"[len(have) :]) + links(*(f"{each}/" for each in more)))

    site.fallback = listing
    site.page("/", links("/shop/"))
    assert list(crawl().listed) == ["/shop/"]


def test_a_category_with_filters_is_no_filter(site, crawl):
    def listing(request):
        path, _, query = request.path.partition("?")
        filters = [f"{path}?{query}&{each}".replace("?&", "?") for each in ("color=1", "sort=2") if each not in query]
        return Answer(request.path + images("a") + links(*filters, f"/shop/hats/?{query}", f"/shop/bags/?{query}"))

    site.fallback = listing
    assert list(crawl("/shop/").listed) == ["/shop/", "/shop/bags/", "/shop/hats/"]


def test_unlist_and_ignore_param_apply_to_unchanged_pages(site, crawl):
    site.page("/", images(*range(30)) + links("/tag/owls", "/tour?from=menu&day=2"))
    site.page("/tag/owls", images("tag") + links("/post"))
    site.page("/post", images("post"))
    site.page("/tour", images("tour"))
    crawl()
    crawled = crawl(unlist="^/tag/", ignore_param="from")
    assert list(crawled.listed) == ["/", "/post", "/tour?day=2"]
    assert crawled.summary.page_examples[Reason.UNLISTED] == [site.url("/tag/owls")]


@pytest.mark.parametrize("spell", ["/".join, "-".join, lambda have: ",".join(f"by:{each}" for each in have)])
def test_filters_without_a_known_name(site, crawl, spell):
    values = ["linen", "wool", "silk", "plain", "striped"]

    def listing(request):
        have = [each for each in values if each in request.path]
        more = (f"/shop/{spell(sorted([*have, each]))}" for each in values if each not in have)
        return Answer(request.path + images(*values[len(have) :]) + links(*more))

    site.fallback = listing
    site.page("/", links("/shop/"))
    assert list(crawl().listed) == ["/shop/"]


def test_help_pages_with_the_names_of_filters_are_pages(site, crawl):
    pages = [f"/help/{name}" for name in ("size", "color", "order", "order-size", "size-color")]
    site.page("/", links("/help"))
    site.fallback = lambda request: Answer(request.path + images("a") + links(*pages))
    assert set(pages) <= crawl().listed.keys()


@pytest.mark.parametrize("spelling", ["sort-price/", "sort/price/", "orderby_name/page/2/"])
def test_a_sort_order_in_the_path(site, crawl, spelling):
    site.page("/shop/", images(*"abcd") + links(spelling))
    site.fallback = lambda request: Answer("Sorted" + images(*"dcba"))
    assert list(crawl("/shop/").listed) == ["/shop/"]


def test_pages_whose_names_combine_are_no_filters(site, crawl):
    site.page("/wiki/", images("a") + links("Owl", "Barn", "Snow", "Barn_Owl"))
    site.fallback = lambda request: Answer(request.path + images("a") + links("Barn_Owl", "Snow_Owl", "/wiki/"))
    assert len(crawl("/wiki/").listed) == 6


@pytest.mark.parametrize(
    "own", ["<title>Red shoes</title>", "<h1>Red shoes</h1>", '<link rel="canonical" href="/?color=red">']
)
def test_a_page_with_a_name_of_its_own_is_no_view(site, crawl, own):
    site.page("/", images(*"abcd") + links("/?color=red"))
    site.page("/?color=red", own + images("a"))
    assert list(crawl().listed) == ["/", "/?color=red"]


def test_keep_overrules_our_judgements_and_not_the_site(site, crawl):
    never = ["/?add-to-cart=3", "/sent/1"]
    site.page(
        "/",
        images(*"abcd")
        + links("/?sort=price", "/posts/3/delete", "/lost", "/twin", "/twin2", "/hidden", "/copy", never[0])
        + '<a href="/sent/1" data-method="post">x</a>',
    )
    site.page("/?sort=price", images(*"dcba"))
    site.page("/posts/3/delete", images("e"))
    site.page("/lost", "<h1>Not found</h1>" + images("f"))
    site.page("/twin", images("g"))
    site.page("/twin2", images("g"))
    site.page("/hidden", '<meta name="robots" content="noindex">' + images("h"))
    site.page("/copy", '<link rel="canonical" href="/twin">Copy' + images("g"))
    assert list(crawl().listed) == ["/", "/twin"]
    assert list(crawl(keep="^/[^.]*$").listed) == ["/", "/?sort=price", "/lost", "/posts/3/delete", "/twin", "/twin2"]
    assert not set(never) & set(site.paths)


def test_the_sitemap_and_a_seed_overrule_words_but_no_command(site, crawl):
    site.page("/", images("a") + links("/course/3/remove", "/course/4/remove", "/course/5/remove"))
    site.fallback = lambda request: Answer(images(request.path[8]))
    site.page("/sitemap.xml", site.url("/course/3/remove") + "\n" + site.url("/?add-to-cart=1"))
    assert list(crawl(seed="/course/4/remove").listed) == ["/", "/course/3/remove", "/course/4/remove"]
    assert not {"/course/5/remove", "/?add-to-cart=1"} & set(site.paths)


def test_a_link_that_is_named_like_an_image_may_be_a_page(site, crawl):
    site.page("/", '<a href="/coast/heron.jpg"><img src="/cache/h.jpg"></a>' + links("/plain.jpg"))
    site.page("/coast/heron.jpg", images("heron") + links("/coast/tern.jpg"), headers={"Content-Type": "text/html"})
    site.page("/coast/tern.jpg", images("tern"), headers={"Content-Type": "text/html"})
    expected = {
        "/": ["/cache/h.jpg", "/plain.jpg"],
        "/coast/heron.jpg": ["/heron.jpg"],
        "/coast/tern.jpg": ["/tern.jpg"],
    }
    assert crawl().listed == expected
    site.requests.clear()
    assert crawl().listed == expected
    assert site.paths.count("/coast/heron.jpg") == 1


@pytest.mark.parametrize(
    ("robots", "head"), [("User-agent: *\nDisallow: /p", ""), ("", '<meta name="robots" content="noindex">')]
)
def test_a_site_that_hides_most_of_its_pictures_is_told(site, crawl, robots, head):
    site.page("/robots.txt", robots)
    site.page("/", images("home") + links("/gallery"))
    site.page("/gallery", head + images(*(f"p{n}" for n in range(9))))
    assert any("hides most of its pictures from Google: 9 are left out" in each for each in crawl().summary.warnings)

"""The frontier on sites that are functions from a path to its HTML, with no server between."""

import itertools
import random
import re
import secrets
from calendar import month_name
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import parse_qsl, urlencode

import pytest

from sitemap_images import Reason
from sitemap_images.choose.pages import Scope
from sitemap_images.engine.frontier import patterns
from sitemap_images.engine.frontier.queue import Frontier
from sitemap_images.model.pages import Page
from sitemap_images.model.summary import Summary
from sitemap_images.options.job import Job
from sitemap_images.read.page import Reading, read
from sitemap_images.site import Site
from sitemap_images.web.robots import Robots

ORIGIN = "https://shop.test"
TOOL = '<meta name="robots" content="noindex,nofollow">'


@dataclass
class Walked:
    paths: list
    summary: Summary


def walk(html_of, seed=0, **options):
    """Eight pages are under way at once, and `seed` decides which of them answers next."""
    site, summary, chance = Site(ORIGIN + "/"), Summary(), random.Random(seed)
    job = Job.of("crawl", ORIGIN, {"max_pages": 6000} | options)
    frontier = Frontier(Scope(job, site, Robots), summary)
    frontier.add(site.root)
    paths, under_way = [], []
    while True:
        while len(under_way) < 8 and (taken := frontier.take()):
            under_way.append(taken)
            paths.append(taken[0].removeprefix(ORIGIN))
        if not under_way:
            frontier.finish()
            return Walked(paths, summary)
        url, route = under_way.pop(chance.randrange(len(under_way)))
        html = html_of(url.removeprefix(ORIGIN)) + '<img src="/logo.jpg">'
        facts = read(Reading(site, url, html.encode()))
        frontier.done(Page(url, 200, noindex=facts.noindex, target=facts.canonical), facts, route, follow=True)


def links(*paths):
    return "".join(f'<a href="{path}">x</a>' for path in paths)


def teasers(items):
    return "".join(f'<a href="/item/{n}"><img src="/t/{n}.jpg">{word(n)}</a>' for n in items)


def word(seed=None):
    return "".join(random.Random(seed).choices("ghklmnoprstuw", k=9))


def number(path):
    return int("".join(re.findall(r"\d+", path)[-1:]) or 0)


def calendar(spell):
    def page(path):
        year, month, *day = map(int, re.findall(r"\d+", path) or (2027, 1))
        title = f"<h1>Nothing in {month_name[month]} {year} {day}</h1>"
        if day:
            return title + links(spell(year, month))
        others = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 0, 1))
        return title + links(*(spell(y, m + 1) for y, m in others), *(spell(year, month, d) for d in range(1, 29)))

    return page


def path_filters(spell, names=("stoff", "muster", "schnitt", "saison", "kragen")):
    def page(path):
        have = [(name, value) for name in names for value in "uvwxyz" if spell([(name, value)])[6:-1] in path]
        more = [(name, value) for name in names for value in "uvwxyz" if name not in path]
        items = teasers(random.Random(path).sample(range(50), 6))
        return "" if "item" in path else items + links(*(spell(sorted([*have, each])) for each in more))

    return page


def query_filters(names):
    def page(path):
        query = dict(parse_qsl(path.partition("?")[2]))
        at = int(query.pop("page", 1))
        items = random.Random(str(query)).sample(range(240), 240) if query else range(240)
        more = [query | {name: value} for name in names for value in "uvwxyz"] + [query | {"page": min(at + 1, 20)}]
        html = teasers(items[at * 12 - 12 : at * 12]) + links(*(f"/?{urlencode(sorted(q.items()))}" for q in more))
        return "" if "item" in path else html

    return page


def days(form, text):
    def page(path):
        day = datetime(2015, 1, 1) if path == "/" else datetime.strptime(path, form)
        return text() + links(*((day + timedelta(step)).strftime(form) for step in (-1, 1)))

    return page


def calendar_with_years(path):
    year, *rest = map(int, re.findall(r"\d+", path) or (2015, 1))
    if rest:
        return calendar(lambda *date: "/c/" + "/".join(map(str, date)))(path) + links(f"/c/{year}")
    return links(f"/c/{year - 1}", f"/c/{year + 1}", *(f"/c/{year}/{month}" for month in range(1, 13)))


def visitor_ids(path, new_id=lambda: secrets.token_hex(12)):
    shown = path.rpartition("/")[2]
    return f'<img src="/{shown}.jpg">' + links(*(f"/s/{new_id()}/{word(n)}" for n in range(40)))


def click_parameters(path):
    shown = path.partition("?")[0]
    return f'<img src="{shown}a.jpg">' + links(*(f"/{word(n)}?von={word()}" for n in range(40)))


def endless_categories(path):
    if path == "/":
        return links(*(f"/{word(n)}?page=1" for n in range(60)))
    return f"Page {number(path)}" + links(f"?page={number(path) + 1}")


TRAPS = {
    "calendar": (calendar(lambda *date: "/events/" + "-".join(f"{n:02}" for n in date) + "/"), 1300),
    "calendar-in-folders": (calendar(lambda *date: "/c/" + "/".join(map(str, date))), 1300),
    "calendar-in-a-query": (calendar(lambda *date: "/c?" + urlencode(dict(zip("ymd", date, strict=False)))), 1300),
    "next-for-ever": (lambda path: links(f"/week/{number(path) + 1}"), 400),
    "next-for-ever-in-each-category": (endless_categories, 1600),
    "patterns-feed-each-other": (lambda path: links(f"/{'b' if 'a' in path else 'a'}/{number(path) + 1}"), 400),
    "ever-new-patterns": (lambda path: f"<h1>{path}</h1>" + links(*(f"/{word()}/{word()}" for _ in "123")), 400),
    "random-text": (lambda path: secrets.token_hex() + links(f"/a/{secrets.token_hex()}", f"/b?c={word()}"), 1200),
    "tool-pages": (lambda path: TOOL * (path != "/") + word() + links(f"/w/{word()}", f"/w?from={word()}"), 150),
    "filters-in-segments": (path_filters(lambda have: "/shop/" + "".join(f"{k}-{v}/" for k, v in have)), 500),
    "filters-in-one-segment": (path_filters(lambda have: f"/shop/{'+'.join(f'{k}-{v}' for k, v in have)}/"), 500),
    "filters-in-one-name": (path_filters(lambda have: f"/shop/{'-'.join(k + v for k, v in have)}/"), 500),
    "filters-in-pairs": (path_filters(lambda have: "/shop/" + "".join(f"{k}/{k[:3]}{v}/" for k, v in have)), 500),
    "named-filters": (query_filters(["color", "size", "sort"]), 700),
    "unnamed-filters": (query_filters(["stoff", "muster", "o"]), 1200),
    "visitor-ids": (visitor_ids, 250),
    "visitor-ids-in-pictures": (lambda path: visitor_ids(path).replace('src="/', 'src="'), 150),
    "calendar-with-previews": (
        lambda path: f'<img src="{path}.jpg">' + links(f"/c?year={max(2020, number(path) + 1)}"),
        1200,
    ),
    "click-parameters": (click_parameters, 150),
    "ids-in-base64": (lambda path: visitor_ids(path, lambda: "xY" + secrets.token_urlsafe(16)), 250),
    "ids-as-numbers": (lambda path: visitor_ids(path, lambda: random.randrange(10**5, 10**6)), 250),
    "calendar-with-prose": (days("/agenda?tag=%Y-%m-%d", word), 1200),
    "calendar-day-first": (days("/termine/%d.%m.%Y", word), 1200),
    "calendar-with-month-names": (days("/whats-on/%d-%B-%Y", word), 1200),
    "calendar-with-years": (calendar_with_years, 2700),
    "prose-for-ever": (lambda path: word() + links(f"/n/{number(path) + 1}"), 1200),
    "relative-links-and-pictures": (
        lambda path: f'<title>{path}</title><img src="a.jpg">' + links("about/", "team/"),
        150,
    ),
}


@pytest.mark.parametrize(("html_of", "most"), TRAPS.values(), ids=TRAPS)
def test_a_trap_is_closed(html_of, most):
    walked = walk(html_of)
    assert len(walked.paths) < most
    assert walked.summary.pages_left_out[Reason.TRAP]


@pytest.mark.parametrize(
    ("trap", "marker", "count"),
    [
        ("named-filters", r"^/item/\d+", 240),
        ("unnamed-filters", r"^/item/\d+", 240),
        ("named-filters", r"^/\?page=\d+$", 19),
        ("filters-in-segments", r"^/item/\d+", 50),
        ("visitor-ids", r"(?<=/)[a-z]{9}$", 40),
        ("click-parameters", r"^/[a-z]{9}", 40),
    ],
)
def test_the_pages_inside_a_trap_are_found(trap, marker, count):
    assert len({found[0] for path in walk(TRAPS[trap][0]).paths if (found := re.search(marker, path))}) == count


def tree(fan_out, size, text):
    def page(path):
        first = number(path) * fan_out + 1
        return text(path) + links(*(f"/p/{n}" for n in range(first, min(first + fan_out, size))))

    return page


def archive(path):
    if "list" not in path and path != "/":
        return f"<h1>Article {number(path)}</h1>"
    at = number(path)
    return links(f"/list?page={min(at + 1, 99)}", *(f"/article/{at * 10 + n}" for n in range(10)))


def gallery(spell):
    """Each page shows a picture that the home page has shown already."""

    def page(path):
        if path == "/":
            return "".join(f'<a href="{spell(n)}"><img src="/{n}.jpg"></a>' for n in range(600))
        return f'<img src="/{number(path)}.jpg">'

    return page


def old_pictures(path):
    shown = range(600) if path == "/" else [number(path)]
    return "".join(f'<img src="/{n}.jpg">' for n in shown) + links(f"/page/{min(number(path) + 1, 599)}")


def forum(path):
    if "topic" in path:
        return word(path)
    at = number(path)
    topics = (f"/topic.php?f=2&sort=old&t={at * 20 + n}" for n in range(20 if path != "/" else 0))
    return word(path) + links(*topics, f"/forum.php?f=2&von={min(at + 1, 50)}")


def prose_with_teasers(path):
    pictures = "".join(f'<img src="/{n}.jpg">' for n in random.Random(path).sample(range(30), 3))
    at = number(path)
    return word(path) + pictures + links(f"/{word(at)}-{at + 1}") * (at < 600)


def diary(path):
    day = datetime(1943, 12, 31) if path == "/" else datetime.strptime(path, "/%Y/%m/%d/")
    return f"Entry of {day}" + links(f"{min(day + timedelta(1), datetime(1944, 10, 26)):/%Y/%m/%d/}")


def years(path):
    parts = {1: range(2000, 2020), 2: range(1, 13), 3: (3, 17)}.get(path.count("/"), ())
    return f"Issue {path}" + links(*(f"{path}{part}/" for part in parts))


def books(path):
    """Only the last part of each has a picture."""
    if path == "/":
        return links(*(f"/{book}/1" for book in [*range(4), *map(word, range(6))]))
    return '<img src="end.jpg">' if number(path) == 200 else f"Part {number(path)}" + links(number(path) + 1)


def colours(path):
    """The colours of the last product are the first to have their own pictures."""
    if path == "/":
        return links(*(f"/p/{n}" for n in range(100)))
    shown = path.replace("?", "") if number(path) == 99 else f"/{number(path)}"
    return f'<img src="{shown}.jpg">' + links(*(f"?color={name}" for name in ("red", "blue", "green")))


def products(path):
    if path.endswith("reviews"):
        return "None yet"
    at = number(path) or 10_000
    others = (f"/p/{n}/{tab}" for n in (at, min(at + 1, 10_199), min(at + 2, 10_199)) for tab in ("view", "reviews"))
    return f'<img src="/{at}.jpg">' + links(*others)


def related_pages(path):
    others = [(number(path) + 1) % 1200, *random.Random(path).sample(range(1200), 4)]
    return f"Article {number(path)}" + links(*(f"/a/{n}" for n in others))


def long_diary(path):
    day = datetime(1990, 1, 1) if path == "/" else datetime.strptime(path, "/%Y/%m/%d/")
    return word(path) + links(f"{min(day + timedelta(1), datetime(1990, 1, 1) + timedelta(900)):/%Y/%m/%d/}")


def parts(path):
    at = 0 if path == "/" else min((int(path[7:11]) - 2100) * 10 + number(path) - 9, 799)
    return word(path) + f'<img src="{path}.jpg">' + links(f"/parts/{2100 + at // 10}-{10 + at % 10}")


def paged_lists(path):
    if path == "/":
        return links(*(f"/{word(n)}-list" for n in range(12)))
    first = path.partition("/page")[0]
    return f'<link rel="canonical" href="{first}">' + links(*(f"{first}/page/{n}" for n in range(2, 10)))


WHOLE = {
    "numbered-pages-with-related-ones": (related_pages, 1201),
    "numbers-as-folders": (products, 401),
    "diary": (diary, 301),
    "prose-under-dates": (long_diary, 901),
    "part-numbers-like-dates": (parts, 801),
    "later-pages-that-name-the-first": (paged_lists, 1 + 12 * 9),
    "archive-by-date": (years, 741),
    "many-chains": (books, 2001),
    "colours": (colours, 401),
    "identical-pages": (tree(30, 900, lambda path: "Record"), 900),
    "chain-of-prose": (tree(1, 1000, word), 1000),
    "tree-of-prose": (tree(2, 1500, word), 1500),
    "numbered-wide-tree": (tree(10, 1500, lambda path: f"Page {number(path)}"), 1500),
    "numbered-narrow-tree": (tree(2, 1500, lambda path: f"Page {number(path)}"), 1500),
    "numbered-archive": (archive, 1100),
    "unknown-parameter": (gallery(lambda n: f"/?foto={n}"), 601),
    "ids-in-paths": (gallery(lambda n: f"/photo/0a1b2c3d{n:04}x{n}"), 601),
    "forum": (forum, 1051),
    "prose-beside-changing-pictures": (prose_with_teasers, 601),
    "list-of-known-pictures": (old_pictures, 600),
}


@pytest.mark.parametrize(("html_of", "pages"), WHOLE.values(), ids=WHOLE)
def test_a_site_with_little_news_comes_out_whole(html_of, pages):
    walked = walk(html_of)
    assert (len(walked.paths), walked.summary.pages_left_out) == (pages, {})


@pytest.mark.parametrize("trap", ["calendar", "next-for-ever", "ever-new-patterns", "tool-pages"])
def test_a_chain_of_text_pages_beside_a_trap_comes_out_whole(trap):
    def page(path):
        if path == "/":
            return TRAPS[trap][0](path) + links("/chapter-1")
        if path.startswith("/chapter"):
            return f"Chapter {number(path)}" + links(f"/chapter-{min(number(path) + 1, 300)}")
        return TRAPS[trap][0](path)

    assert "/chapter-300" in walk(page).paths


@pytest.mark.parametrize("spell", ["/v?doc={}&page={}", "/?p={}&id={}", "/{}/{}"])
def test_a_chain_beside_traps_of_its_own_pattern_comes_out_whole(spell):
    def page(path):
        if path == "/":
            return links(*(spell.format(doc, 1) for doc in (1, 2, 3)))
        doc, at = map(int, re.findall(r"\d+", path))
        return f"Part {doc}.{at}" + links(spell.format(doc, min(at + 1, 300) if doc == 2 else at + 1))

    assert spell.format(2, 300) in walk(page).paths


def test_a_calendars_few_events_are_found():
    def page(path):
        event = links("/event/fair") if path == "/events/2024-07/" else ""
        return "" if "fair" in path else TRAPS["calendar"][0](path) + event

    assert "/event/fair" in walk(page).paths


def test_a_link_of_a_closed_trap_is_followed_once_a_real_page_has_it():
    def page(path):
        if path.startswith("/w/"):
            return TOOL + links(*(f"/w/{word()}" for _ in range(60)), f"/gem{path}")
        chain = links(f"/{min(number(path) + 1, 20)}")
        return links("/w/a") + (word() + links("/gem/w/a") if path == "/20" else chain)

    assert walk(page).paths.count("/gem/w/a") == 1


def test_a_wikis_tools_are_not_opened_for_every_page():
    def page(path):
        if "action" in path:
            return TOOL
        return tree(3, 400, word)(path) + links(
            *(f"/w?title=P{number(path)}&action={each}" for each in ("edit", "info"))
        )

    paths = walk(page).paths
    assert sum(path.startswith("/p/") for path in paths) == 399
    assert len(paths) < 550


def test_copies_of_known_products_are_spared_and_a_new_product_is_not():
    def page(path):
        if path == "/":
            return links(*(f"/products/item-no-{word(n)}" for n in range(60)), *(f"/shelf/{n}" for n in range(30)))
        name = path.rpartition("/")[2]
        if "products" in path:
            return f'<link rel="canonical" href="/products/{name}"><img src="/{name}.jpg">'
        items = [*range(20), *([99] if name == "29" else [])]
        return word(path) + links(*(f"{path}/products/item-no-{word(n)}" for n in items))

    paths = walk(page).paths
    assert f"/products/item-no-{word(99)}" in paths
    assert len(paths) < 220  # of 693


@pytest.mark.parametrize("dull", [TOOL, '<meta name="robots" content="noindex">Sold', "Sold"])
@pytest.mark.parametrize("spell", ["/index.php?artikel={}", "/index.php?stock={}", "/index.php?id={}"])
def test_a_real_pages_list_is_followed_past_its_dull_start(dull, spell):
    def page(path):
        if path == "/":
            return links("/index.php", *map(spell.format, range(100, 300)))
        return "<h1>Sold</h1>" + dull if "?" in path else "<h1>Shop</h1>"

    assert spell.format(299) in walk(page).paths


def test_every_closed_budget_is_reported():
    def page(path):
        return TRAPS["tool-pages"][0](path) + (links("/week/1") if path == "/" else "")

    def both(path):
        return links(f"/week/{number(path) + 1}") if "week" in path else page(path)

    warnings = " ".join(walk(both).summary.warnings)
    assert f"{ORIGIN}/week/" in warnings
    assert re.search(rf"links such as {ORIGIN}/w[/?]", warnings)


@pytest.mark.parametrize("trap", ["calendar", "next-for-ever", "named-filters", "tool-pages", "prose-for-ever"])
def test_keep_makes_no_trap_endless(trap):
    assert len(walk(TRAPS[trap][0], keep="/").paths) < 3500


def test_keep_follows_a_chain_further():
    def page(path):
        return links(f"/week/{min(number(path) + 1, 340)}", f"/gap/{min(number(path) + 1, 340)}")

    def sparse(path):
        return TOOL * (path != "/") + page(path)

    assert "/week/340" not in walk(sparse).paths
    assert "/week/340" in walk(sparse, keep="week").paths


@pytest.mark.parametrize("options", [{}, {"max_pages": 150}, {"max_depth": 2}])
def test_the_order_of_the_answers_does_not_matter(options):
    first, second = (walk(TRAPS["named-filters"][0], seed, **options).paths for seed in (1, 2))
    assert first == second


def test_translations_and_sections_are_no_filters():
    names = ["shoes", "bags", "hats"]
    paths = {"/".join(["", *filter(None, each)]) for each in itertools.product(["", "fr"], ["", "men"], ["", *names])}

    def page(path):
        return teasers(random.Random(path).sample(range(9), 3)) + links(*(p for p in paths if p.startswith(path)))

    assert paths - {""} <= set(walk(page).paths)


@pytest.mark.parametrize(
    ("path", "year"),
    [
        ("/events/2027-01/", 2027),
        ("/2019/5/3", 2019),
        ("/c/2031/jan/", 2031),
        ("/c?date=20270103", 2027),
        ("/c?month=3&year=2040", 2040),
        ("/termine/03.01.2027", 2027),
        ("/k?jahr=2027&monat=1", 2027),
        ("/2019/05/a-post", 0),
        ("/item/201905", 0),
    ],
)
def test_year(path, year):
    assert patterns.year(ORIGIN + path) == year

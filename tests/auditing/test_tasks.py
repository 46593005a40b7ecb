import pytest

from auditing.samples import img, links, sitemap
from sitemap_images.auditing.findings import Kind
from sitemap_images.auditing.report.tasks import REMEDIES

PAGES = [f"/{number}" for number in range(6)]


def tasks(result, kind):
    return [
        ([template["selector"] for template in each["templates"]], each["images"], each["pages"])
        for each in result.data["tasks"]
        if kind in each["kinds"]
    ]


def test_every_kind_has_one_remedy():
    assert sorted(kind for remedy in REMEDIES for kind in remedy.kinds) == sorted(Kind)


def test_one_job_is_one_task_and_its_cause_is_stated_as_far_as_it_is_shown(site, serve, audit):
    site.page("/", links(*PAGES))
    for page in PAGES:
        cards = "".join(f'<li class="card card-{n}">{img(serve(f"{page}-{n}.jpg"), alt=None)}</li>' for n in range(2))
        text = "".join(
            img(serve(f"{page}-text-{n}.jpg"), None if (page, n) == ("/0", 0) else f"Owl {page}") for n in range(3)
        )
        site.page(page, f"<article>{text}</article><ul>{cards}</ul>")
    result = audit()
    assert tasks(result, "alt-missing") == [(["li.card img"], 13, 6)]
    task = result.data["tasks"][0]
    assert task["cause"] == "12 of the 13 are in a part of the pages where nearly every picture has this fault."
    assert task["who"] == "Developer and content editor"


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        pytest.param('<div style="background: url(img/top.jpg)"></div>', "named in CSS", id="css"),
        pytest.param(img("img/top.jpg"), "relative path", id="element"),
    ],
)
def test_a_broken_path_in_a_shared_header_goes_to_a_developer(site, audit, header, cause):
    site.page("/", links(*(f"{page}/" for page in PAGES)))
    for page in PAGES:
        site.page(f"{page}/", f"<header>{header}</header><h1>Page {page}</h1>")
        site.page(f"{page}/img/top.jpg", status=404)
    task = audit().data["tasks"][0]
    assert (task["kinds"], task["who"]) == ({"broken": 6}, "Developer")
    assert cause in task["cause"]


def test_a_dead_entry_is_the_sitemaps_task_and_no_link(site, audit):
    site.page("/", "Words")
    site.page("/sitemap.xml", sitemap(site.origin, {"/": [], "/gone": []}))
    [task] = audit().data["tasks"]
    assert (task["title"], task["kinds"], task["pages"]) == (
        "Give Google an up-to-date sitemap",
        {"dead-in-sitemap": 1},
        0,
    )


def test_a_habit_of_the_whole_site_is_one_task(site, serve, audit):
    site.page("/", links(*PAGES))
    for page in PAGES:
        places = ("figure", "aside", "header")
        site.page(page, "".join(f"<{at}>{img(serve(f'{page}-{at}.jpg'), width=None)}</{at}>" for at in places))
    assert tasks(audit(), "no-dimensions") == [(["figure img", "aside img", "header img"], 18, 6)]


def test_an_error_comes_first_and_then_what_reaches_furthest(site, serve, audit):
    site.page("/gone.jpg", status=404)
    many = "".join(img(serve(f"/{number}.jpg"), alt=None, width=None) for number in range(25))
    site.page("/", many + img("/gone.jpg") + f'<div style="background: url({serve("/css.jpg")})"></div>')
    firsts = [next(iter(task["kinds"])) for task in audit().data["tasks"]]
    assert firsts[:4] == ["broken", "alt-missing", "css-only", "no-dimensions"]

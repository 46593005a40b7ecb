from auditing.samples import img, links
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


def test_a_template_is_one_task_and_the_scattered_cases_another(site, serve, audit):
    site.page("/", links(*PAGES))
    for page in PAGES:
        cards = "".join(f'<li class="card card-{n}">{img(serve(f"{page}-{n}.jpg"), alt=None)}</li>' for n in range(2))
        text = "".join(img(serve(f"{page}-text-{n}.jpg"), None if (page, n) == ("/0", 0) else "Owl") for n in range(3))
        site.page(page, f"<article>{text}</article><ul>{cards}</ul>")
    result = audit()
    assert tasks(result, "alt-missing") == [(["li.card img"], 12, 6), ([], 1, 1)]
    assert [task["who"] for task in result.data["tasks"][:2]] == ["Developer, then content editor", "Content editor"]
    assert result.findings["alt-missing", "/0-text-0.jpg"]["task"] == 2


def test_a_habit_of_the_whole_site_is_one_task(site, serve, audit):
    site.page("/", links(*PAGES))
    for page in PAGES:
        places = ("figure", "aside", "header")
        site.page(page, "".join(f"<{at}>{img(serve(f'{page}-{at}.jpg'), width=None)}</{at}>" for at in places))
    assert tasks(audit(), "no-dimensions") == [(["figure img", "aside img", "header img"], 18, 6)]


def test_tasks_are_ranked_by_what_they_win(site, serve, audit):
    site.page("/gone.jpg", status=404)
    many = "".join(img(serve(f"/{number}.jpg"), alt=None, width=None) for number in range(25))
    site.page("/", many + img("/gone.jpg") + f'<div style="background: url({serve("/css.jpg")})"></div>')
    firsts = [next(iter(task["kinds"])) for task in audit().data["tasks"]]
    assert firsts[:4] == ["alt-missing", "broken", "css-only", "no-sitemap"]

"""What a browser shows on samples of a template stands for its other pages."""

from auditing.samples import img, links, picture

PAGES = [f"/birds/{number}" for number in range(5)]
STYLE = "<style>.hero img { width: 900px; height: auto } .card img { width: 100px; height: auto }</style>"


def test_sizes_set_by_css_and_a_lazy_hero(site, serve, audit):
    site.page("/", links(*PAGES))
    for page in PAGES:
        hero, card = (
            serve(f"{page}-{name}.jpg", picture(size=(1200, 600)) + bytes(30_000)) for name in ("hero", "card")
        )
        size = {"width": None, "height": None, "loading": "lazy"}
        site.page(page, f'{STYLE}<div class="hero">{img(hero, **size)}</div><p class="card">{img(card, **size)}</p>')
    first = audit()
    unsized = first.found
    assert set(first.data["skipped"]) == {"lazy-hero", "oversized"}
    assert {kind for kind, _ in unsized} == {"no-dimensions"}

    result = audit(render="auto")

    heroes, cards = (
        {("lazy-hero", f"{page}-hero.jpg") for page in PAGES},
        {("oversized", f"{p}-card.jpg") for p in PAGES},
    )
    assert result.data["skipped"] == {}
    assert result.found - unsized == heroes | cards
    assert result.findings["oversized", "/birds/4-card.jpg"]["detail"] == "1,200 pixels wide, shown at 100"
    assert {row["elements"] for row in result.rows("uses.csv")} == {"1"}
    assert result.changes() == (set(), set())  # the first audit could not have seen them
    assert audit(render="auto").found == result.found


def test_a_browser_does_not_hide_that_the_html_lacks_a_src(site, serve, audit):
    loader = "<script>for (const each of document.images) each.src = each.dataset.src</script>"
    site.page("/", "<h1>Owls</h1>" + img(None, data_src=serve("/owl.jpg")) + loader)
    assert audit(render="always").found == {("no-src", "/owl.jpg"), ("lazy-hero", "/owl.jpg")}

import random

import pytest
from cssselect import HTMLTranslator

from sitemap_images.read.css import selectors
from sitemap_images.read.css.selectors import Matcher
from sitemap_images.read.document import Document, Unreadable

TAGS = ["div", "section", "b"]
PARTS = [".x", ".y", "#i1", "[title]", "[title=t]", ":first-child", ":last-child", ":only-child", ":empty"]
PARTS += [":nth-child(2n+1)", ":nth-child(-n+2)", ":nth-last-child(2)", ":first-of-type", ":nth-of-type(2)"]
PARTS += [":not(.x)", ":not(div > b)", ":is(.x, b)", ":has(b)", ":has(> .x)", ":has(+ .y)", ":has(~ div b)"]


def tree(chance, depth):
    html = ""
    for _ in range(chance.randrange(1, 4) if depth else 0):
        tag = chance.choice(TAGS)
        marks = chance.choice(["", "class=x", "class='x y'", "class=y", "id=i1", "title=t", "title=u"])
        html += f"<{tag} {marks}>{tree(chance, chance.randrange(depth))}</{tag}>"
    return html


def test_matches_are_those_of_the_selector_as_xpath():
    chance, matched = random.Random(7), 0
    for _ in range(40):
        document = Document(tree(chance, 6))
        matcher = Matcher(document)
        for _ in range(30):
            compounds = [chance.choice(TAGS) + chance.choice(["", *PARTS]) for _ in range(chance.randrange(1, 4))]
            selector = "".join(each + chance.choice(" >+~") for each in compounds)[:-1]
            expected = document.root.xpath(HTMLTranslator().css_to_xpath(selector))
            assert set(matcher.select(selector)) == set(expected), selector
            matched += bool(expected)
    assert matched > 100


@pytest.mark.parametrize(
    ("selector", "count"),
    [
        (".list li ~ li .sold", 0),
        ("li ~ li ~ li ~ li", 4_997),
        ("p ~ li", 0),
        ("li:nth-child(2n) ~ li:nth-last-of-type(odd)", 2_499),
        ("li:has(~ li ~ p)", 0),
        ("li:not(p ~ li)", 5_000),
    ],
)
def test_a_long_list_is_walked_a_few_times(selector, count, monkeypatch):
    steps = []
    for combinator, (step, repeats) in selectors._STEPS.items():
        monkeypatch.setitem(
            selectors._STEPS, combinator, (lambda each, step=step: steps.append(1) or step(each), repeats)
        )
    document = Document("<b class=sold></b><ul class=list>" + "<li><a>a</a></li>" * 5_000)
    assert len(Matcher(document).select(selector)) == count
    assert len(steps) < 100_000


@pytest.mark.parametrize("selector", ["", "a >", "a:unheard-of", "(" * 2_000, "a["])
def test_what_is_no_selector_is_named(selector):
    with pytest.raises(ValueError, match="is no CSS selector"):
        selectors.check(selector)


def test_too_many_rules_for_too_many_elements_are_refused(facts, monkeypatch):
    monkeypatch.setattr(selectors, "MAX_STEPS", 10_000)
    css = "".join(f"li:not(.c{n}){{background:url(/a.jpg)}}" for n in range(100))
    with pytest.raises(Unreadable, match="CSS takes too long"):
        facts(f"<style>{css}</style>" + "<li></li>" * 100)

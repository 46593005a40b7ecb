import pytest

ORIGIN = "https://shop.test"


def paths(urls):
    return [url.removeprefix(ORIGIN) for url in urls]


@pytest.mark.parametrize(
    "link",
    [
        '<a href="/x/7" data-method="POST">Archive</a>',
        '<a href="/x/7" data-turbo-method="delete">x</a>',
        '<a href="/x/7" class="button ajax_add_to_cart" rel="nofollow">x</a>',
        '<a href="/x/7" class="addToWishlist" rel="nofollow">x</a>',
        '<a href="/x/7" class="remove" rel="nofollow">x</a>',
        '<a href="/x/7" rel="nofollow noopener"><i></i> Add to compare</a>',
        '<a href="/x/7" rel="nofollow" aria-label="Löschen"></a>',
        '<a href="/x/7" data-wp-nonce="1f2e">Like</a>',
        '<a href="/x/7?like=1" rel="nofollow">9</a>',
        '<a href="/x/7?add-to-cart=1">x</a>',
    ],
)
def test_a_link_that_acts_is_no_link(facts, link):
    found = facts(link + '<a href="/next">')
    assert (paths(found.links), len(found.actions + found.commands)) == (["/next"], 1)


@pytest.mark.parametrize(
    "html",
    [
        '<a href="/x/7" data-method="get">x</a>',
        '<a href="/x/7" class="remove-underline tag-delete">Remove stains</a>',
        '<a href="/x/7" rel="nofollow">Address</a>',
        '<a href="/x/7" class="btn add-to-cart">View details</a>',
        '<a href="/x/7" rel="nofollow">Remove wine stains from a carpet</a>',
        '<a href="/x/7" data-nonce="1f2e">Older posts</a>',
        '<a href="/x/7">Owl</a><a href="/x/7" class="add_to_cart_button">Select options</a>',
        """<tr onclick="location.href='/x/7'">""",
        """<div onClick='window.location = "../x/7"; return false'>""",
        """<img onclick="window.open('/x/7', '_blank')">""",
        """<b onmousedown="top.location.assign('\\/x\\/7')">""",
        """<a href="javascript:void(window.open('/x/7'))">""",
    ],
)
def test_a_link(facts, html):
    found = facts(html)
    assert (paths(found.links), found.actions) == (["/x/7"], [])


@pytest.mark.parametrize(
    "code",
    [
        "location.href='/x/'+id",
        "xhr.open('POST','/x')",
        "if(location=='/x')go()",
        "geolocation='/x'",
        "location=`/x/${id}`",
        "location='/cart/add?id=1'",
        "if(confirm('Sure?'))location='/x/7'",
    ],
)
def test_a_handler_that_leads_to_no_page(facts, code):
    assert facts(f'<b onclick="{code}">').links == []


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<title>404: Page not found</title>", True),
        ("<title>Page Not Found – Owls</title><h1><a href=/>Owls</a></h1>", True),
        ("<title>Owls</title><h1>Oops! That page can’t be found.</h1>", True),
        ("<title>404: This page could not be found.</title><h1>404</h1>", True),
        ("<title>Eulen | Seite wurde nicht gefunden</title>", True),
        ("<h1>Désolé, page introuvable</h1>", True),
        ("<h1>Ошибка 404</h1>", True),
        ("<title>Owls: Page not found</title>", True),
        ("<h1>Page /barn/owl not found</h1>", True),
        ("<h1>Recipe not found</h1>", True),
        ("<h1>We can’t seem to find the page you’re looking for</h1>", True),
        ("<title>Page not found: 20 designs</title>", False),
        ("<h1>ページが見つかりません</h1>", True),
        ("<title>How to mend a page not found error</title>", False),
        ("<title>404 Not Found - what it means</title><h1>404 Not Found - what it means</h1>", False),
        ("<title>Peugeot 404</title><h1>Peugeot 404</h1>", False),
        ("<h1>Owls</h1><div class=closed><h1>Not found</h1></div>", False),
        ("<template><h1>Not found</h1></template><div hidden><h1>Not found</h1></div>", False),
        ("<title>Oak table | £404 | Tables</title>", False),
        ("<title>404</title><h1>404</h1>", False),
        ("<title>Not Found | Gallery</title><h1>Lost things, 2019</h1><img src=/a.jpg>", False),
        ("<title>Not Found | Gallery</title><h1>Lost things, 2019</h1>", True),
        ("<title>Oak | Shop</title><div class=search><h1>Nothing found</h1></div><h2>Oak</h2><img src=/a.jpg>", False),
        ("<title>Shop</title><h1>Nothing found</h1><h2>New in</h2><img src=/a.jpg>", True),
        ("<div class='search d-none'><h1>Nothing found</h1></div>", False),
        ("<svg><title>Not found</title></svg>", False),
    ],
)
def test_not_found(facts, html, expected):
    assert facts(html).not_found == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<title>Just a moment...</title><h1>shop.test</h1>", True),
        ("<title>Attention Required! | Cloudflare</title>", True),
        ("<title>Making sure you're not a bot!</title><h1>Making sure you're not a bot!</h1><img src=/a.webp>", True),
        ("<title>Just a Moment Photography</title>", False),
        ("<title>Just a Moment</title><h1>Weddings</h1><img src=/a.jpg>", False),
    ],
)
def test_challenge(facts, html, expected):
    assert facts(html).challenge == expected


def test_a_title_that_starts_with_a_verb(facts):
    assert paths(facts('<a href="/stains/" rel="nofollow">Remove stains</a>').links) == ["/stains/"]


@pytest.mark.parametrize(
    ("path", "expected"), [("/blog/404-not-found/", False), ("/en/404-not-found", True), ("/404-not-found", True)]
)
def test_a_post_may_be_called_not_found(facts, path, expected):
    assert facts("<title>404 Not Found | Owls</title><h1>404 Not Found</h1>", path).not_found == expected


def test_a_photo_may_have_the_number_404(facts):
    assert not facts("<title>404</title><h1>404</h1>", "/photos/404.html").not_found


def test_feeds_and_subdomains(facts):
    found = facts(
        '<link rel=alternate type="application/rss+xml" href="/feed/">'
        '<link rel=alternate type="application/atom+xml" href="https://other.test/feed">'
        '<a href="//blog.shop.test/a"><a href="https://www.shop.test/"><a href="https://other.test/?u=a.shop.test">'
    )
    assert (paths(found.feeds), found.other_hosts) == (["/feed/"], ["blog.shop.test"])


def test_what_a_browser_does_not_act_on(facts):
    found = facts(
        '<body><noscript><div><meta http-equiv="refresh" content="0;url=/no-js"></div></noscript>'
        '<template><base href="/x/"><meta name="robots" content="none"></template><a href="next">'
    )
    assert (found.refresh, found.noindex, found.nofollow, paths(found.links)) == ("", False, False, ["/dir/next"])


def test_a_canonical_between_head_and_body_counts(facts):
    assert facts('<head></head><link rel="canonical" href="/a"><body>').canonical == ORIGIN + "/a"
    assert facts('<head></head><body></body><link rel="canonical" href="/a">').canonical == ""


def test_headers(facts):
    found = facts("<p>", refresh_header="0; url=/new", robots_headers=["nofollow"])
    assert (found.refresh, found.nofollow) == (ORIGIN + "/new", True)


def test_a_token_changes_no_digest_and_a_number_no_wording(facts):
    def page(token, text, path="/a"):
        return facts(f'<meta name=csrf content={token}><script>t="{token}"</script><p>{text}<img src=/a.jpg>', path)

    assert page("x", "Tour").digest == page("y", "Tour").digest != page("x", "Tour 2").digest
    assert page("x", "May 1 /day/one", "/day/one").wording == page("x", "May 2 /day/two", "/day/two").wording
    assert page("x", "May").wording != page("x", "June").wording


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ('<p>\xff<a href="/caf\xc3\xa9">'.encode("latin-1"), "text/html; charset=utf-8"),
        ('<meta charset="utf-8"><a href="/café">'.encode("latin-1"), "text/html; charset=latin-1"),
        ('<a href="/café">'.encode("utf-16"), "text/html; charset=utf-8"),
    ],
)
def test_encodings(facts, body, content_type):
    assert paths(facts(body, content_type=content_type).links) == ["/caf%C3%A9"]

import gzip
import random
import resource
import ssl
import threading
from datetime import UTC, datetime

import brotli
import pytest
import trustme

import faults
from servers import Answer, Site
from sitemap_images import Failed, Reason
from sitemap_images.records import zstd
from sitemap_images.web import fetching

FAULTS = {
    "reset": (faults.reset, "connection was cut"),
    "cut": (faults.cut, "cut short"),
    "cut-chunk": (faults.cut_chunk, "cut short"),
    "cut-without-length": (faults.cut_without_length, "cut short"),
    "length-too-short": (faults.length_too_short, "Content-Length"),
    "drip": (faults.drip, "no whole answer within"),
    "gigabyte": (faults.endless("text/html"), "larger than 32 MB"),
    "declared-gigabyte": (faults.declared_gigabyte, "larger than 32 MB"),
    "bomb": (faults.bomb, "larger than 32 MB"),
    "not-gzip": (faults.not_gzip, "not gzip"),
    "cut-gzip": (faults.cut_gzip, "cut short"),
    "unlabelled-gzip": (faults.unlabelled_gzip, "Content-Encoding"),
    "redirect-loop": (faults.to_itself, "redirects to itself"),
    "500": (faults.status(500), "HTTP 500"),
    "403": (faults.status(403), "HTTP 403"),
    "challenge-header": (faults.status(200, **{"cf-mitigated": "challenge"}), "bot challenge"),
    "challenge": (faults.challenge, "bot challenge"),
}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(fetching, "PAUSES", (0, 0, 0))


@pytest.fixture
def published(site, crawl, out):
    """A good night's sitemap, and a check that it is still there."""
    site.page("/", '<img src="/a.jpg"><a href="/bad">x</a>' + "".join(f'<a href="/{n}">x</a>' for n in range(8)))
    site.page("/bad", faults.PAGE)
    site.fallback = lambda request: Answer(request.path)
    assert crawl().listed["/bad"] == ["/half.jpg", "/rest.jpg"]
    before = (out / "sitemap-images.xml").read_bytes()
    return lambda: [(file.name, file.read_bytes()) for file in out.iterdir()] == [("sitemap-images.xml", before)]


@pytest.mark.parametrize(("route", "message"), FAULTS.values(), ids=FAULTS)
def test_a_bad_page_is_reported_and_keeps_its_entry(site, crawl, published, route, message):
    site.routes["/bad"] = route
    summary = crawl(timeout=0.5 if route is faults.drip else 20).summary
    assert summary.failed == 1
    assert message in summary.warnings[0]
    assert published()


@pytest.mark.parametrize("name", ["reset", "bomb", "redirect-loop", "500", "challenge"])
def test_a_bad_start_page_fails_the_run(site, crawl, published, name):
    site.routes["/"], message = FAULTS[name]
    with pytest.raises(Failed, match="loop" if name == "redirect-loop" else message) as raised:
        crawl()
    assert "old sitemap is untouched" in str(raised.value)
    assert published()


def test_giants_fit_under_a_cap_on_memory(site, command, published, out):
    site.routes |= {"/bad": faults.bomb, "/0": faults.endless("text/html"), "/1": faults.endless("video/mp4")}

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (700 * 2**20,) * 2)

    done = command("crawl", site.url(), "--out", out, "--state", "state.db", preexec_fn=cap)
    assert (done.returncode, done.stdout.count("larger than 32 MB")) == (0, 2)
    assert published()


def test_a_video_behind_a_link_is_not_downloaded(site, crawl, published):
    site.routes["/0"] = faults.endless("video/mp4")
    summary = crawl().summary
    assert summary.pages_left_out[Reason.NOT_HTML] == 1
    assert summary.downloaded_bytes < 100_000
    assert published()


def test_two_pages_that_redirect_to_each_other(site, crawl, published):
    site.redirect("/0", to="/1")
    site.redirect("/1", to="/0")
    assert crawl().summary.pages_left_out[Reason.REDIRECT] == 2
    assert published()


def test_a_hundred_thousand_links_and_images(site, crawl):
    site.page("/robots.txt", "User-agent: *\nDisallow: /p/")
    site.page("/", "".join(f'<a href="/p/{n}"><img src="/{n}.jpg"></a>' for n in range(100_000)))
    summary = crawl().summary
    assert (summary.images, summary.images_left_out) == (1000, {Reason.TOO_MANY: 99_000})
    assert summary.pages_left_out == {Reason.ROBOTS: 100_000}


def test_thousands_of_unclosed_tags(site, crawl, published):
    site.page("/bad", b"<div><b>" * 5000 + faults.PAGE)
    assert crawl().summary.failed == 0
    assert published()


def test_nesting_that_cannot_be_flattened_fails_the_page(site, crawl, published):
    site.page("/bad", b"<picture>" * 5000 + faults.PAGE)
    assert "nest too deeply" in crawl().summary.warnings[0]
    assert published()


def test_a_panic_in_a_library_costs_one_file(site, crawl, published):
    """The detector of encodings panics on a body that ends in `<meta`."""
    site.page("/bad", b"<p><meta")
    site.page("/0", '<p>0<script src="/a.js"></script>')
    site.page("/a.js", b"<meta")
    assert crawl().summary.published
    assert published()


def test_a_long_header(site, crawl, published):
    site.page("/bad", faults.PAGE + b" ", headers={"Content-Security-Policy": "x" * 20_000})
    assert crawl().summary.failed == 0
    assert published()


@pytest.mark.parametrize(
    ("name", "pack"), [("gzip", gzip.compress), ("br", brotli.compress), ("zstd", zstd.compress), ("UTF-8", bytes)]
)
def test_content_encodings(site, crawl, name, pack):
    site.page("/", pack(faults.PAGE), headers={"Content-Encoding": name})
    assert crawl().listed == {"/": ["/half.jpg", "/rest.jpg"]}


@pytest.mark.parametrize(("fault", "message"), [("expired", "expired"), ("self-signed", "certificate is refused")])
def test_certificates(crawl, out, tmp_path, fault, message):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(pem := tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with Site(tls=context) as site:
        site.page("/", '<img src="/a.jpg">')
        assert crawl(site.url(), ca_file=pem).summary.images == 1
        before = (out / "sitemap-images.xml").read_bytes()
        old = {"not_before": datetime(2001, 1, 1, tzinfo=UTC), "not_after": datetime(2002, 1, 1, tzinfo=UTC)}
        bad = authority.issue_cert("127.0.0.1", **old) if fault == "expired" else trustme.CA().issue_cert("127.0.0.1")
        bad.configure_cert(context)
        with pytest.raises(Failed, match=f"{message}.*--ca-file"):
            crawl(site.url(), ca_file=pem)
        assert (out / "sitemap-images.xml").read_bytes() == before
        assert crawl(site.url(), insecure=True).summary.images == 1


def test_https_on_a_site_without_it(site, crawl):
    with pytest.raises(Failed, match="write http://"):
        crawl(site.url().replace("http:", "https:"), timeout=1)


def test_a_tenth_of_requests_failing_loses_nothing(site, crawl):
    chance, lock = random.Random(6), threading.Lock()
    ways = [route for name, (route, _) in FAULTS.items() if name not in ("403", "gigabyte", "bomb", "drip")]
    ways = ways * 6 + [faults.endless("text/html"), faults.bomb, faults.drip, faults.status(503)]

    def flaky(request):
        with lock:
            way = chance.choice(ways) if chance.random() < 0.1 else None
        if way:
            return way(request)
        number = int(request.path[1:] or 0)
        children = "".join(f'<a href="/{n}">x</a>' for n in (2 * number + 1, 2 * number + 2) if n < 2000)
        return Answer(f'<html><head></head><body><img src="/{number}.jpg">{children}</body></html>')

    site.fallback = flaky
    assert crawl(timeout=2).listed == {f"/{n or ''}": [f"/{n}.jpg"] for n in range(2000)}

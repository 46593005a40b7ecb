"""Loopback only: a stub resolver gives the names, and 127.0.0.1 plays the public address."""

import socket

import pytest

from servers import Answer, Site
from sitemap_images import Failed
from sitemap_images.web import guard

PUBLIC, PRIVATE = "127.0.0.1", "127.0.0.2"


@pytest.mark.parametrize(
    "address",
    ["127.0.0.1", "10.1.2.3", "192.168.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "fe80::1",
     "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"],
)  # fmt: skip
def test_private(address):
    assert not guard.is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"])
def test_public(address):
    assert guard.is_public(address)


@pytest.fixture
def names(monkeypatch):
    """{name: [address, ...]}: each look-up takes the next address, and the last one stays."""
    table = {"shop.test": [PUBLIC], "inside.test": [PRIVATE]}

    async def look_up(host, port=0):
        address = table[host].pop(0) if len(table[host]) > 1 else table[host][0]
        return [{"hostname": host, "host": address, "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}]

    monkeypatch.setattr(guard, "look_up", look_up)
    monkeypatch.setattr(guard, "is_public", lambda address: address == PUBLIC)
    return table


@pytest.fixture
def inside():
    with Site(PRIVATE) as server:
        server.fallback = Answer('<img src="/secret.jpg">')
        yield server


@pytest.mark.parametrize("host", ["inside.test", PRIVATE, "0x7f.2"])
def test_nothing_in_a_public_site_leads_inside(site, inside, names, crawl, host):
    there = f"http://{host}:{inside.server_port}"
    site.page("/robots.txt", f"Sitemap: {there}/sitemap.xml")
    site.page(
        "/",
        f'<img src="{there}/a.jpg"><img src="{there}/b.jpg"><script src="{there}/a.js"></script><a href="/hop">h</a>'
        f'<img src="/own.jpg"><link rel="stylesheet" href="/hop.css"><a href="/hop.jpg">j</a>',
    )
    for path in ("/hop", "/hop.css", "/hop.jpg"):
        site.redirect(path, to=there + "/x")
    summary = crawl(f"http://shop.test:{site.server_port}/", check_images=True).summary
    assert inside.requests == []
    assert "private address" in " ".join(summary.warnings)


def test_the_start_page_cannot_redirect_inside(site, inside, names, crawl):
    site.redirect("/", to=inside.url("/"))
    with pytest.raises(Failed, match="private address"):
        crawl(f"http://shop.test:{site.server_port}/")
    assert inside.requests == []


def test_a_name_that_changes_its_address_is_refused(inside, names, crawl):
    names["shop.test"] = [PUBLIC, PRIVATE]
    with pytest.raises(Failed, match="private address"):
        crawl(f"http://shop.test:{inside.server_port}/")
    assert inside.requests == []


def test_a_private_site_may_use_private_addresses(inside, names, crawl):
    assert crawl(f"http://inside.test:{inside.server_port}/").summary.images == 1


def test_a_private_address_that_redirects_to_a_public_site_gets_the_guard(site, inside, names, crawl):
    inside.redirect("/", to=f"http://shop.test:{site.server_port}/")
    site.page("/", f'<img src="/a.jpg"><a href="{inside.url("/admin.jpg")}">x</a>')
    assert crawl(inside.url("/")).summary.images == 1
    assert set(inside.paths) <= {"/robots.txt", "/", "/sitemap.xml"}

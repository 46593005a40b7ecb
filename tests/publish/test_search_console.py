import asyncio
import json
import ssl
import sys
from datetime import date

import pytest
import trustme
from click.testing import CliRunner

import sitemap_images
from search_console_mock import ACCOUNT, DISCOVERY, TOKEN, SearchConsole, key_pair, refusal
from servers import Answer
from sitemap_images import Failed
from sitemap_images.cli import group
from sitemap_images.model.errors import UsageError
from sitemap_images.options.job import OPTIONS, Job
from sitemap_images.publish import search_console
from sitemap_images.publish.search_console import SearchConsoleError, choose_property, image_traffic

ATTEMPTS = len(search_console.PAUSES)


@pytest.fixture
def google(site, tmp_path, monkeypatch):
    monkeypatch.setattr(search_console, "PAUSES", (0,) * ATTEMPTS)
    with SearchConsole(tmp_path) as mock:
        mock.properties[site.url()] = "siteFullUser"
        yield mock


@pytest.fixture
def traffic(site, google):
    return lambda **options: asyncio.run(
        image_traffic(Job.of("audit", site.url(), google.options | options), site.url())
    )


@pytest.fixture
def sitemap(site, shop, out):
    """The address at which the site serves what a crawl wrote. robots.txt does not name it."""
    shop(2)
    site.routes["/sitemap-images.xml"] = lambda request: Answer((out / "sitemap-images.xml").read_bytes())
    return site.url("/sitemap-images.xml")


def ask(*args):
    return CliRunner().invoke(group, list(map(str, args)), catch_exceptions=False)


def test_the_default_endpoint_is_that_of_the_discovery_document():
    assert OPTIONS["search_console_url"].default == DISCOVERY["rootUrl"] + DISCOVERY["servicePath"]


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        pytest.param(["https://www.example.com/", "https://www.example.com/blog/"], 1, id="longest-prefix"),
        pytest.param(["sc-domain:www.example.com", "https://www.example.com/"], 1, id="prefix-before-domain"),
        pytest.param(["https://www.example.com/shop/", "sc-domain:example.com"], 1, id="domain"),
        pytest.param(["sc-domain:example.com", "sc-domain:www.example.com"], 1, id="nearest-domain"),
        pytest.param(["http://www.example.com/", "https://example.com/", "sc-domain:ample.com"], None, id="near"),
        pytest.param([], None, id="none"),
    ],
)
def test_choose_property(names, chosen):
    assert choose_property(names, "https://www.example.com/blog/map.xml") == (chosen and names[chosen])


def test_a_changed_sitemap_is_submitted_once(site, shop, sitemap, crawl, google):
    crawl()
    assert [crawl(**google.options).summary.submitted for _ in range(2)] == [True, False]
    shop(3)
    google.calls.clear()
    crawl(dry_run=True, **google.options)
    assert google.calls == []
    crawl(**google.options)
    assert google.submitted == [(site.url(), sitemap)] * 2


def test_enrich_submits_to_a_domain_property(site, shop, google, out):
    shop(1)
    entry = f"<url><loc>{site.url('/p0')}</loc></url>"
    site.page("/map.xml", f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entry}</urlset>')
    google.properties = {site.url(): "SITE_UNVERIFIED_USER", "sc-domain:127.0.0.1": "SITE_OWNER"}
    sitemap_images.enrich(site.url("/map.xml"), out=out, sitemap_url=site.url("/maps/"), **google.options)
    assert google.submitted == [("sc-domain:127.0.0.1", site.url("/maps/map.xml"))]


def test_a_failed_upload_holds_the_submission_back(sitemap, crawl, google, tmp_path):
    options = {"after": f"ls {tmp_path}/ready", **google.options}
    with pytest.raises(Failed, match="--after"):
        crawl(**options)
    assert google.calls == []
    (tmp_path / "ready").touch()
    assert crawl(**options).summary.submitted


def test_a_failure_exits_1_and_the_next_run_tries_again(site, sitemap, google, out):
    google.properties[site.url()] = "siteRestrictedUser"
    done = ask("crawl", site.url(), "--out", out, *google.flags)
    assert done.exit_code == 1
    assert "Published, but" in done.stderr
    assert f"add {ACCOUNT} with Full permission" in done.stderr
    google.properties[site.url()] = "siteFullUser"
    assert ask("crawl", site.url(), "--out", out, *google.flags).exit_code == 0
    assert google.submitted == [(site.url(), sitemap)]


def test_indexnow_does_not_hold_google_back(site, sitemap, crawl, google, indexnow):
    indexnow.status = 429
    with pytest.raises(Failed, match="IndexNow answered 429"):
        crawl(**google.options, **indexnow.options)
    assert google.submitted == [(site.url(), sitemap)]


def test_each_side_keeps_its_secrets(site, sitemap, google, out, tmp_path, command):
    google.faults["submit"] = [Answer(json.dumps({"error": {"message": f"Bad token {TOKEN}"}}), 400)]
    login = ["--auth", "me:pw", "--header", "X-Token: of-the-site"]
    runs = [command("crawl", site.url(), "--out", out, "-v", "--json", *login, *google.flags) for _ in range(2)]
    assert [run.returncode for run in runs] == [1, 0]
    written = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file() and file != google.key_file]
    shown = [*(run.stdout + run.stderr for run in runs), *(str(each.headers) for each in site.requests)]
    everything = b"".join(written).decode("latin-1") + "".join(shown)
    assert TOKEN not in everything
    assert key_pair()[0].splitlines()[1] not in everything
    assert {each.headers["Authorization"] for each in google.requests} == {None, f"Bearer {TOKEN}"}
    assert not any(each.headers["X-Token"] for each in google.requests)


def test_status_shows_what_google_did(site, sitemap, google, out):
    def status(*flags):
        done = ask("status", site.url(), *google.flags, *flags)
        return done.exit_code, done.stdout

    ask("crawl", site.url(), "--out", out)
    code, text = status()
    assert (code, "no record of this sitemap" in text, "Add the line" in text) == (3, True, True)

    ask("crawl", site.url(), "--out", out, *google.flags)
    code, text = status()
    assert (code, "not read yet, waiting to be processed" in text) == (0, True)

    contents = [{"type": "web", "submitted": "2"}, {"type": "IMAGE", "submitted": "1200"}]
    google.sitemaps[sitemap] = {"lastDownloaded": "2026-12-30T04:05:06Z", "warnings": "3", "contents": contents}
    code, text = status()
    assert (code, "last read 2026-12-30T04:05:06Z, 1,200 images, 0 errors, 3 warnings" in text) == (0, True)

    google.sitemaps[sitemap]["errors"] = "1"
    code, text = status("--json")
    [job] = json.loads(text)["jobs"]
    assert (code, job["in_robots"], job["in_search_console"]) == (3, False, True)
    assert job["problems"] == ["Google found 1 error in the sitemap. See the Sitemaps page of Search Console."]
    assert job["search_console"] == {
        "last_read": "2026-12-30T04:05:06Z", "pending": False, "images": 1200, "errors": 1, "warnings": 3
    }  # fmt: skip


def test_status_still_minds_a_closed_sitemap_and_tells_of_a_refusal(site, sitemap, google, out):
    ask("crawl", site.url(), "--out", out, *google.flags)
    site.page("/robots.txt", "User-agent: *\nDisallow: /sitemap")
    done = ask("status", site.url(), *google.flags)
    assert (done.exit_code, "closes the sitemap to Google" in done.stdout) == (3, True)
    site.page("/robots.txt", f"Sitemap: {sitemap}")
    google.properties.clear()
    done = ask("status", site.url(), *google.flags)
    assert (done.exit_code, ACCOUNT in done.stdout) == (3, True)


@pytest.mark.parametrize("in_file", [True, False])
def test_status_of_a_job_file(site, sitemap, google, out, tmp_path, in_file):
    ask("crawl", site.url(), "--out", out, *google.flags)
    own = f'search-console = "key.json"\nsearch-console-url = "{google.url()}"' if in_file else ""
    (path := tmp_path / "jobs.toml").write_text(f'site = "{site.url()}"\nout = "out"\n{own}')
    done = ask("status", path, *([] if in_file else google.flags))
    assert (done.exit_code, "Search Console: not read yet" in done.stdout) == (0, True)


@pytest.mark.parametrize(("rows", "queries"), [(0, 1), (3, 2), (60_000, 4)])
def test_traffic_is_read_to_its_end(site, google, traffic, rows, queries):
    google.traffic = {site.url(f"/p{n}"): (n + 1, n % 7) for n in range(rows)}
    assert traffic() == google.traffic
    assert len(google.queries) == queries
    start, end = (date.fromisoformat(google.queries[0][name]) for name in ("startDate", "endDate"))
    assert ((end - start).days + 1, end < date.today()) == (28, True)


def test_traffic_of_a_page_is_one_sum_under_our_spelling(site, google, traffic):
    google.properties = {"sc-domain:127.0.0.1": "siteRestrictedUser"}
    google.traffic = {site.url(path): (10, 1) for path in ("/café", "/caf%c3%a9#menu", "/caf%C3%A9?utm_source=x")}
    assert traffic() == {site.url("/caf%C3%A9"): (30, 3)}


@pytest.mark.parametrize(
    ("call", "answer", "advice"),
    [
        ("token", Answer(status=503), "Try again later"),
        ("properties", Answer("<h1>Oops</h1>", 502), "Try again later"),
        ("query", refusal(429, "rateLimitExceeded"), "quota"),
        ("query", refusal(403, "userRateLimitExceeded"), "quota"),
        ("query", refusal(403, "quotaExceeded"), "quota"),
        ("query", None, "could not be asked at 127.0.0.1"),
    ],
)
def test_retries_have_a_limit(site, google, traffic, call, answer, advice):
    google.faults[call] = [answer] * ATTEMPTS
    with pytest.raises(SearchConsoleError, match=advice):
        traffic()
    assert google.calls.count(call) == ATTEMPTS
    google.faults[call], google.traffic = [answer] * (ATTEMPTS - 1), {site.url(): (5, 1)}
    assert traffic() == google.traffic


@pytest.mark.parametrize(
    ("call", "answer", "advice"),
    [
        ("token", Answer('{"error": "invalid_grant"}', 400), f"did not accept the key of {ACCOUNT}.*clock"),
        ("token", Answer("{}"), "not understood"),
        ("properties", refusal(403, "accessNotConfigured"), "Enable the Google Search Console API"),
        ("properties", Answer('{"error": {"details": [{"reason": "SERVICE_DISABLED"}]}}', 403), "Enable"),
        ("properties", Answer("{}"), f"No property .* add {ACCOUNT}"),
        ("properties", refusal(401, "authError"), "did not accept the key's token"),
        ("properties", Answer(status=404), "--search-console-url"),
        ("query", refusal(403, "forbidden"), f"add {ACCOUNT}"),
        ("query", Answer("<html>"), "not understood"),
        ("query", Answer('{"rows": [{"keys": []}]}'), "not understood"),
    ],
)
def test_a_refusal_says_what_to_do_and_is_not_retried(google, traffic, call, answer, advice):
    google.faults[call] = [answer]
    with pytest.raises(SearchConsoleError, match=advice):
        traffic()
    assert google.calls.count(call) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_key_as_an_editor_saved_it(site, google, traffic, encoding):
    google.key_file.write_text(json.dumps(google.key), encoding)
    google.traffic = {site.url(): (5, 1)}
    assert traffic() == google.traffic


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda key: "", id="empty"),
        pytest.param(lambda key: key["private_key"], id="pem"),
        pytest.param(lambda key: json.dumps({"installed": {"client_id": "1"}}), id="oauth-client"),
        pytest.param(lambda key: json.dumps(key | {"type": "external_account"}), id="another-type"),
        pytest.param(lambda key: json.dumps(key | {"private_key": key["private_key"][:500]}), id="cut-short"),
    ],
)
def test_a_bad_key(google, traffic, damage):
    google.key_file.write_text(damage(google.key))
    with pytest.raises(SearchConsoleError, match=r"key\.json is not a service account's key.*add a JSON key"):
        traffic()
    assert google.calls == []


def test_a_key_given_in_place_of_its_path_is_not_shown(google, traffic):
    with pytest.raises(UsageError, match="takes the path") as raised:
        traffic(search_console=json.dumps(google.key))
    assert "PRIVATE" not in str(raised.value)


def test_a_missing_extra(traffic, monkeypatch):
    monkeypatch.setitem(sys.modules, "google.auth", None)
    with pytest.raises(SearchConsoleError, match=r"(?s)needs google-auth.*\[search-console\]"):
        traffic()


def test_neither_a_redirect_nor_the_key_file_leads_elsewhere(google, traffic, cdn):
    google.faults["properties"] = [Answer(status=307, headers={"Location": cdn.url()})]
    with pytest.raises(SearchConsoleError, match="HTTP 307"):
        traffic()
    google.key_file.write_text(json.dumps(google.key | {"token_uri": cdn.url("/token")}))
    with pytest.raises(SearchConsoleError, match="token_uri"):
        traffic()
    assert cdn.requests == []


def test_insecure_does_not_apply_to_google(site, traffic, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with SearchConsole(tmp_path, tls) as google:
        google.properties[site.url()] = "siteOwner"
        with pytest.raises(SearchConsoleError, match="certificate is refused"):
            traffic(insecure=True, **google.options)
        assert google.calls == []
        assert traffic(ca_file=tmp_path / "ca.pem", **google.options) == {}

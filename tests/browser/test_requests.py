"""What a page can and cannot make the browser ask for."""

import socket
import time
from itertools import pairwise

import pytest

from servers import Answer
from sitemap_images.browser.rendering import Overloaded
from sitemap_images.read.document import Unreadable
from sitemap_images.web.credentials import Credentials

CORS = {"Access-Control-Allow-Origin": "*"}


def fetching(*urls, options="{}"):
    """Shows the picture that each URL names, or one called `refused`."""
    calls = (f"fetch('{url}', {options}).then(got => got.text()).then(add, () => add('refused'));" for url in urls)
    return f"<script>{''.join(calls)}</script>"


def test_only_scripts_styles_and_data_are_fetched(site, shown):
    site.page("/s.css", "@font-face {font-family: f; src: url(/f.woff2)} body {font-family: f}")
    site.page("/s.js", "add('a')")
    html = """<link rel=stylesheet href=/s.css><script src=/s.js></script>text<video src=/v.mp4 autoplay></video>
        <link rel=prefetch href=/next><link rel=manifest href=/m.json><iframe src=/frame></iframe>
        <script type=speculationrules>{"prefetch": [{"urls": ["/guess"]}], "prerender": [{"urls": ["/pre"]}]}</script>
        <a id=popup href=/popup target=_blank ping=/ping></a><a id=file href=/file.zip download></a>
        <script>navigator.sendBeacon('/b'); fetch('/k', {method: 'POST', keepalive: true}); fetch('/g/collect?v=2');
        fetch('/blob.' + 'png'); fetch('/item', {method: 'DELETE'}); new EventSource('/events'); open('/window');
        navigator.serviceWorker.register('/sw.js'); popup.click(); file.click();
        onpagehide = () => fetch('/bye', {keepalive: true}); setTimeout(add, 300, 'b')</script>"""
    assert shown(html) == {"a", "b"}
    assert sorted(site.paths) == ["/s.css", "/s.js"]


def test_the_browser_opens_no_connection_itself(shown):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        there, stun = (f"127.0.0.1:{each.getsockname()[1]}" for each in (tcp, udp))
        html = f"""<link rel=preconnect href=http://{there}><iframe id=inner></iframe><script>
            new WebSocket('ws://{there}').onerror = () => add('page');
            const code = "new WebSocket('ws://{there}').onerror = () => postMessage('worker')";
            new Worker(URL.createObjectURL(new Blob([code]))).onmessage = ({{data}}) => add(data);
            setTimeout(() => 0, 1000);
            const peer = new inner.contentWindow.RTCPeerConnection({{iceServers: [{{urls: 'stun:{stun}'}}]}});
            peer.createDataChannel(''); peer.setLocalDescription()</script>"""
        assert shown(html) == {"page", "worker"}
        for each, receive in ((tcp, tcp.accept), (udp, lambda: udp.recv(1))):
            each.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


def test_a_workers_requests_obey_robots_too(site, shown):
    site.page("/w.js", "for (const u of ['/open', '/shut']) fetch(u).then(r => r.text()).then(postMessage, () => 0)")
    site.page("/open", "a")
    html = "<script>new Worker('/w.js').onmessage = ({data}) => add(data); setTimeout(() => 0, 1000)</script>"
    assert shown(html, robots="User-agent: *\nDisallow: /shut") == {"a"}
    assert site.paths == ["/w.js", "/open"]


def test_each_hop_of_a_redirect_obeys_its_hosts_robots(site, cdn, shown):
    cdn.page("/robots.txt", "User-agent: sitemap-images\nDisallow: /shut")
    cdn.page("/open", "a", headers=CORS)
    site.redirect("/1", cdn.url("/open"))
    site.redirect("/2", cdn.url("/shut"))
    assert shown(fetching("/1", "/2", "/shut"), robots="User-agent: *\nDisallow: /shut") == {"a", "refused"}
    assert (sorted(site.paths), cdn.paths) == (["/1", "/2"], ["/robots.txt", "/open"])


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"scope": {"image_hosts": ("images.example",)}}, id="image-host"),
        pytest.param({"config": {"guarded": True}}, id="address-guard"),
    ],
)
def test_a_closed_host_is_not_contacted(cdn, shown, options):
    assert shown(fetching(cdn.url("/data")), **options) == {"refused"}
    assert cdn.paths == []


def test_the_public_address_is_read_from_the_crawled_site(site, cdn, shown):
    site.page("/data", "a")
    assert shown(fetching(cdn.url("/data")), scope={"public": cdn.url()}) == {"a"}
    assert cdn.paths == []


def test_a_post_keeps_its_body_and_the_pages_cookies(site, shown):
    site.page("/token", "a", headers={"Set-Cookie": "token=b"})
    site.routes["/search"] = lambda asked: Answer(
        asked.rfile.read(int(asked.headers["Content-Length"])).decode() + asked.headers["Cookie"][-1]
    )
    code = "fetch('/token').then(() => fetch('/search', {method: 'POST', body: 'a'})).then(r => r.text()).then(add)"
    assert shown(f"<script>{code}</script>") == {"ab"}


@pytest.mark.parametrize("anonymous", [False, True])
def test_credentials_reach_the_site_and_nobody_else(site, cdn, shown, anonymous):
    site.redirect("/data", cdn.url("/data"))
    site.routes["/data"].headers["Set-Cookie"] = "renewed"
    cdn.page("/data", "a", headers=CORS)
    credentials = Credentials() if anonymous else Credentials((site.origin,), (("X-Key", "secret"),))
    html = "<script>fetch('/data').then(() => add(document.cookie || 'none'))</script>"
    assert shown(html, config={"timeout": 30}, credentials=credentials) == {"renewed" if anonymous else "none"}
    assert [asked.headers["X-Key"] for asked in site.requests] == [None if anonymous else "secret"]
    assert [asked.headers["X-Key"] for asked in cdn.requests] == [None, None]


def test_requests_go_one_at_a_time(site, shown):
    spans = []

    def slow(asked):
        began = time.monotonic()
        time.sleep(0.05)
        spans.append((began, time.monotonic()))
        return Answer(asked.path[1:])

    site.fallback = slow
    assert shown(fetching("/a", "/b", "/c")) == {"a", "b", "c"}
    assert all(ended <= began for (_, ended), (began, _) in pairwise(sorted(spans)))


def test_the_delay_is_kept_and_is_no_hang(site, shown):
    site.page("/data", "a")
    code = "for (const n of [1, 2]) { const x = new XMLHttpRequest; x.open('GET', '/data', false); x.send(); add(n) }"
    began = time.monotonic()
    assert shown(f"<script>{code}</script>", delay=3.5, config={"timeout": 3}) == {"1", "2"}
    assert time.monotonic() - began >= 3.5


def test_polling_ends(site, shown, monkeypatch):
    monkeypatch.setattr("sitemap_images.browser.traffic.MAX_POLLS", 3)
    site.page("/news", "a")
    assert shown("<script>(function poll() { fetch('/news?' + Math.random()).then(poll) })(); add('a')</script>") == {
        "a"
    }
    assert 3 <= len(site.paths) < 30


@pytest.mark.parametrize("status", [429, 503])
def test_a_refused_request_fails_the_page(site, shown, status):
    site.page("/data", status=status, headers={"Retry-After": "7"})
    with pytest.raises(Overloaded, match=f"/data got HTTP {status}") as raised:
        shown(fetching("/data"))
    assert (raised.value.status, raised.value.retry_after) == (status, "7")


def test_a_cut_connection_fails_the_page_unless_to_another_host(site, cdn, shown):
    site.routes["/data"] = cdn.routes["/data"] = lambda asked: None
    assert shown(fetching(cdn.url("/data"))) == {"refused"}
    with pytest.raises(Unreadable, match="/data failed"):
        shown(fetching("/data"))


def test_a_script_is_fetched_once_a_run(site, shown):
    html = "<script src=/app.js></script>"
    site.page("/app.js", "add('old')", headers={"Cache-Control": "max-age=9999"})
    assert shown(html) == {"old"}
    site.page("/app.js", "add('new')")
    assert shown(html) == {"old"}
    assert shown(html, config={"user_agent": "another job"}) == {"new"}
    assert site.paths == ["/app.js", "/app.js"]

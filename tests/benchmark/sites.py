"""The sites that the benchmark times, each on loopback, and how a sitemap of one is scored."""

import asyncio
import json
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from sitemap_images.sitemap.parse import entries

HERE = Path(__file__).parent
DOCS_PACKAGE, DOCS_ROOT = "python-sklearn-doc", "usr/share/doc/python-sklearn-doc/html"
DOCS_PUBLIC_URL = "http://scikit-learn.org/stable/"
NGINX = """daemon off; pid nginx.pid; error_log stderr crit; user root; events {{ worker_connections 4096; }}
http {{ types {{ text/html html; text/css css; }} access_log off; keepalive_requests 10000000;
server {{ listen 127.0.0.1:{port}; {body} }} }}"""
# Each page links to ten more, one digit longer.
TREE = """default_type text/html; location = /robots.txt {{ return 404; }} location = /sitemap.xml {{ return 404; }}
location ~ "^/(?<n>\\d{{0,{inner}}})$" {{ return 200 '<img src="/i/$1.jpg">{links}'; }}
location ~ "^/(\\d+)$" {{ return 200 '<img src="/i/$1.jpg"><a href="/">Home</a>'; }}"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def serving(line, port):
    with subprocess.Popen(line) as server:
        try:
            for _ in range(200):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()


def nginx(folder, port, body=None):
    if body:
        folder.mkdir(exist_ok=True)
        (folder / "nginx.conf").write_text(NGINX.format(port=port, body=body))
    return serving(["nginx", "-p", folder, "-c", "nginx.conf"], port)


def write_shop(folder, port, pages, *more):
    subprocess.run([sys.executable, HERE / "shop.py", folder, f"--pages={pages}", f"--port={port}", *more], check=True)


def shop(folder, pages, *more):
    write_shop(folder, port := free_port(), pages, *more)
    return nginx(folder, port)


def slow_shop(folder, pages):
    write_shop(folder, port := free_port(), pages)
    return serving([sys.executable, __file__, folder / "www", str(port)], port)


def docs(folder):
    folder.mkdir()
    subprocess.run(["apt-get", "-qq", "download", DOCS_PACKAGE], cwd=folder, check=True, stderr=subprocess.DEVNULL)
    subprocess.run(["dpkg-deb", "-x", next(folder.glob("*.deb")), folder], check=True)
    return nginx(folder, free_port(), f"root {folder / DOCS_ROOT};")


def tree(folder, digits):
    links = "".join(f'<a href="/${{n}}{n}">{n}</a>' for n in range(10))
    return nginx(folder, free_port(), TREE.format(inner=digits - 1, links=links))


def listed(sitemap):
    for entry in entries(sitemap.read_bytes()):
        if entry.is_sitemap:
            yield from listed(sitemap.with_name(entry.loc.rpartition("/")[2]))
        else:
            yield entry.loc, entry.images


def score_shop(folder, sitemap):
    found = {urlsplit(page).path: {urlsplit(url).path for url in images} for page, images in listed(sitemap)}
    wanted = hits = extra = 0
    for row in map(json.loads, (folder / "truth.jsonl").read_text().splitlines()):
        images = found.get(row["page"], set()).difference(row["may"])
        here = sum(not images.isdisjoint(sizes) for sizes in row["must"])
        wanted, hits, extra = wanted + len(row["must"]), hits + here, extra + len(images) - here
    return f"{hits / wanted:.1%} found, {extra} extra"


def score_docs(folder, sitemap):
    """Against the `img src` files that the pages show and that exist, wherever they are listed."""
    root, shown = folder / DOCS_ROOT, set()

    class Images(HTMLParser):
        def handle_starttag(self, tag, attributes):
            if tag == "img":
                shown.add(urljoin(base, dict(attributes).get("src") or ""))

    for page in root.rglob("*.html"):
        base = f"/{page.relative_to(root)}"
        Images().feed(page.read_text())
    shown = {path for path in shown if path.startswith("/") and (root / path[1:]).is_file()}
    found = {re.sub("^/stable", "", urlsplit(url).path) for _, images in listed(sitemap) for url in images}
    return f"{len(shown & found) / len(shown):.1%} found"


async def answer_slowly(www, port):
    async def talk(reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            await answer_all(reader, writer)

    async def answer_all(reader, writer):
        while head := await reader.readuntil(b"\r\n\r\n"):
            path = head.split()[1].decode().partition("?")[0]
            file = www / f"{path[1:]}{'page.html' * path.endswith('/')}.gz"
            body, kind = file.read_bytes() if file.is_file() else b"", "html" if path.endswith("/") else "plain"
            await asyncio.sleep(0.1)
            status = f"200 OK\r\nContent-Encoding: gzip\r\nContent-Type: text/{kind}" if body else "404 Not Found"
            writer.write(f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)

    await (await asyncio.start_server(talk, "127.0.0.1", port, backlog=1024)).serve_forever()


if __name__ == "__main__":
    asyncio.run(answer_slowly(Path(sys.argv[1]), int(sys.argv[2])))

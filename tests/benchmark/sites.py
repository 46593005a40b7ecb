"""The sites that the benchmark times: each is made once, kept in a folder, and served on loopback."""

import asyncio
import gzip
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pixels
import saved_pages

HERE = Path(__file__).resolve().parent
NPM_PACKAGES = ["@spider-rs/spider-rs@0.0.157", "htmlparser2@9"]
DOCS_PACKAGE, DOCS_ROOT = "python-sklearn-doc", "usr/share/doc/python-sklearn-doc/html"
DOCS_PUBLIC_URL = "http://scikit-learn.org/stable/"
NGINX = """daemon off; pid nginx.pid; error_log stderr crit; user root; events {{ worker_connections 4096; }}
http {{ types {{ text/html html; text/css css; text/javascript js; text/plain txt; text/xml xml; image/png png; }}
access_log off; keepalive_requests 10000000; server {{ listen 127.0.0.1:{port}; {body} }} }}"""
# Files are stored gzipped, a page as page.html in its folder, and a few pictures answer for all images.
GENERATED = r"""root {folder}/www; gzip_static always; gunzip on; charset utf-8; absolute_redirect off;
location ~ /$ {{ rewrite ^ ${{uri}}page.html break; }}
location ~ "{shop}" {{ gzip_static off; try_files /pictures/$1.png =404; }}
location ~* "(\w?)\W*\.(?:jpe?g|png|gif|webp|avif|svg)$" {{
gzip_static off; try_files /pictures/$1.png /pictures/other.png =404; }}"""
# Each page links to ten more, one digit longer.
TREE = """default_type text/html; location = /robots.txt {{ return 404; }} location = /sitemap.xml {{ return 404; }}
location /i/ {{ root {folder}/www; try_files /pictures/other.png =404; }}
location ~ "^/(?<n>\\d{{0,{inner}}})$" {{ return 200 '<img src="/i/$1.jpg">{links}'; }}
location ~ "^/(\\d+)$" {{ return 200 '<img src="/i/$1.jpg"><a href="/">Home</a>'; }}"""


class Sites:
    """One site at a time is served at `url`."""

    def __init__(self, cache, port, repositories):
        self.cache, self.port, self.repositories = cache, port, repositories
        self.url = f"http://127.0.0.1:{port}/"
        cache.mkdir(parents=True, exist_ok=True)

    def shop(self, pages, *flags):
        return self._kept(f"shop-{self.port}-{pages}{''.join(flags)}", self._write_shop, pages, *flags)

    def next_day(self, pages):
        """The shop with a sitemap, after one page in a hundred has changed. The others keep their ETags."""

        def edit(folder):
            shutil.copytree(self.shop(pages, "--sitemap"), folder, dirs_exist_ok=True)
            self._write_shop(folder, pages, "--sitemap", "--edit=100")

        return self._kept(f"shop-{self.port}-{pages}-edited", edit)

    def real(self, pages, originals):
        name = f"real-{self.port}-{pages}-{originals}"
        return self._kept(name, saved_pages.write_site, self.port, self.repositories, pages, originals)

    def large_pages(self, pages, size):
        def write(folder):
            row = '<div class="row"><a href="/"><span>A name</span></a><p>Some words</p><b>1</b></div>'
            bodies = {f"{n}/": f'{row * (size // len(row))}<img src="/{n}.jpg">' for n in range(pages)}
            bodies[""] = "".join(f'<a href="/{path}">More</a>' for path in bodies)
            for path, body in bodies.items():
                (folder / "www" / path).mkdir(parents=True, exist_ok=True)
                (folder / "www" / path / "page.html.gz").write_bytes(gzip.compress(body.encode(), 1))
            pixels.write(folder)

        return self._kept(f"large-{pages}-{size}", write)

    def docs(self):
        def download(folder):
            subprocess.run(["apt-get", "-qq", "download", DOCS_PACKAGE], cwd=folder, check=True, capture_output=True)
            subprocess.run(["dpkg-deb", "-x", next(folder.glob("*.deb")), folder], check=True)

        return self._kept("docs", download)

    def node_modules(self):
        def install(folder):
            subprocess.run(["npm", "install", "--silent", "--prefix", folder, *NPM_PACKAGES], check=True)

        return self._kept("npm", install) / "node_modules"

    def serving(self, folder):
        for file in folder.rglob("*.gz"):  # so that no contender waits for the disk
            file.read_bytes()
        return self._nginx(
            GENERATED.format(folder=folder, shop=pixels.SHOP) if (folder / "www").is_dir() else f"root {folder};"
        )

    def serving_slowly(self, folder, seconds):
        return self._running([sys.executable, __file__, folder / "www", str(self.port), str(seconds)])

    def serving_tree(self, digits):
        links = "".join(f'<a href="/${{n}}{n}">{n}</a>' for n in range(10))
        return self._nginx(TREE.format(folder=self._kept("picture", pixels.write), inner=digits - 1, links=links))

    def _kept(self, name, make, *args):
        folder, unfinished = self.cache / name, self.cache / f"{name}.part"
        if not folder.exists():
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            make(unfinished, *args)
            unfinished.rename(folder)
        return folder

    def _write_shop(self, folder, pages, *flags):
        line = [sys.executable, HERE / "shop.py", folder, f"--pages={pages}", f"--port={self.port}", *flags]
        subprocess.run(line, check=True)

    def _nginx(self, body):
        (self.cache / "nginx.conf").write_text(NGINX.format(port=self.port, body=body))
        return self._running(["nginx", "-p", self.cache, "-c", "nginx.conf"])

    @contextmanager
    def _running(self, line):
        try:
            socket.create_server(("127.0.0.1", self.port)).close()
        except OSError:
            sys.exit(f"Port {self.port} is in use. Choose another with --port.")
        with subprocess.Popen(line) as server:
            try:
                while server.poll() is None and not self._answers():
                    time.sleep(0.05)
                yield
            finally:
                server.terminate()

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


async def answer_slowly(www, port, seconds):
    async def talk(reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            await answer_all(reader, writer)

    async def answer_all(reader, writer):
        while head := await reader.readuntil(b"\r\n\r\n"):
            path = head.split()[1].decode().partition("?")[0]
            file = www / f"{path[1:]}{'page.html' if path.endswith('/') else ''}.gz"
            if path.startswith("/media/"):
                status, body = (
                    "200 OK\r\nContent-Type: image/png",
                    (www / "pictures" / f"{pixels.name_of(path)}.png").read_bytes(),
                )
            elif file.is_file():
                kind = "html" if path.endswith("/") else "plain"
                status, body = f"200 OK\r\nContent-Encoding: gzip\r\nContent-Type: text/{kind}", file.read_bytes()
            else:
                status, body = "404 Not Found", b""
            await asyncio.sleep(seconds)
            writer.write(f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)

    await (await asyncio.start_server(talk, "127.0.0.1", port, backlog=1024)).serve_forever()


if __name__ == "__main__":
    asyncio.run(answer_slowly(Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])))

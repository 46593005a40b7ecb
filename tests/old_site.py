"""The site of the states in store/format1/ and store/format2/, and how they were made:

python tests/old_site.py PATH/TO/0.1.0/sitemap-images 1
python tests/old_site.py PATH/TO/0.2.0/sitemap-images 2
"""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from servers import png

ADDRESS = "https://example.com/"
DUMPS = Path(__file__).parent / "store"
POSTS = 24


def post(number, more=""):
    """0.1.0 listed its three pictures of junk, and the thumbnail and its original as two pictures."""
    junk = "".join(f'<img src="/badge/{number}-{each}.png" width="16">' for each in "abc")
    return (
        f'<h1>Post {number}</h1><img src="/img/{number}.jpg">{junk}'
        f'<img src="/img/{number}-view.jpg?v=1700000001"><img src="/img/{number}-view.jpg?v=1700000002">{more}'
    )


def write(folder, path, html):
    for name in (piece.partition("?")[0].partition('"')[0] for piece in html.split('src="/')[1:]):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(png(*((16, 16) if "badge" in name else (900, 600)), name))
    (folder / path).write_text(html)


def make(folder, *, edited):
    """`edited`: as on the second night, when one post had gained a picture."""
    links = "".join(f'<a href="/post{number}.html">post</a>' for number in range(POSTS))
    write(folder, "index.html", f'<img src="/img/home.jpg">{links}')
    for number in range(POSTS):
        write(
            folder, f"post{number}.html", post(number, '<img src="/img/added.jpg">' if edited and number == 3 else "")
        )


def restore(command, state, site, out, format=1):
    state.parent.mkdir(parents=True, exist_ok=True)
    script = (
        (DUMPS / f"format{format}" / f"{command}.sql").read_text().replace("$SITE", str(site)).replace("$OUT", str(out))
    )
    with closing(sqlite3.connect(state)) as db:
        db.executescript(script)


def _dump(command, state, site, out, format):
    with closing(sqlite3.connect(state)) as db:
        if format != "1":  # so that the paths in it can be replaced
            db.executescript("UPDATE outputs SET record = CAST(record AS TEXT); UPDATE checksum SET digest = NULL")
        names = ("page_size", "application_id", "user_version", "journal_mode")
        lines = [f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};" for name in names]
        script = "\n".join([*lines, *db.iterdump(), ""])
    (DUMPS / f"format{format}" / f"{command}.sql").write_text(
        script.replace(str(site), "$SITE").replace(str(out), "$OUT")
    )


def _main(program, format, folder):
    site, out = folder / "site", folder / "out"

    def run(command, *options):
        state = folder / f"{command}.db"
        subprocess.run([program, command, site, "--public-url", ADDRESS, "--out", out, "--state", state, *options])
        _dump(command, state, site, out, format)

    make(site, edited=False)
    run("crawl")
    make(site, edited=True)
    # The upload fails, so that it and the announcement stay due.
    run("crawl", "--after", "false", "--indexnow-key", "0123456789abcdef", "--indexnow-url", "http://127.0.0.1:8809/")
    run("audit", "--max-pages", "3")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        _main(*sys.argv[1:], Path(temporary).resolve())

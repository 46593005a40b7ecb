"""python tests/benchmark/reports_speed.py SITE STATE

The size of a crawl's state, and how long status, changes and explain take on it: the best of three whole processes.
"""

import resource
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from sitemap_images import records
from sitemap_images.store.state import Dictionary

site, state = sys.argv[1], Path(sys.argv[2])


def timed(*arguments):
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    line = [sys.executable, "-m", "sitemap_images", *arguments, "--state", state]
    assert subprocess.run(line, capture_output=True).returncode in (0, 3)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - began, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


with closing(sqlite3.connect(f"{state.absolute().as_uri()}?mode=ro", uri=True)) as db:
    [pages] = db.execute("SELECT count(*) FROM pages WHERE length(record)").fetchone()
    page, record = db.execute("SELECT url, record FROM pages WHERE length(record) ORDER BY id DESC").fetchone()
    pictures = records.facts(Dictionary(db).loaded(record)).pictures
first, last, sized = pictures[0], pictures[-1], next(each for each in pictures if len(each.sightings) > 2)

print(f"{pages:,} pages, {state.stat().st_size / pages:,.0f} bytes a page")
for name, arguments in {
    "status": ("status", site),
    "changes": ("changes", site),
    "explain a page": ("explain", page),
    "explain a listed image": ("explain", last.sightings[0].url),
    "explain the logo of every page": ("explain", first.sightings[0].url),
    "explain a thumbnail": ("explain", sized.sightings[-1].url),
    "explain an unknown image": ("explain", f"{site.rstrip('/')}/never-seen.jpg"),
}.items():
    wall, cpu = min(timed(*arguments) for _ in range(3))
    print(f"{name:32}{wall:6.2f} s, {cpu:.2f} s of CPU")

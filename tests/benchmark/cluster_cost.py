"""The CPU time that a page costs the engine, the scheduler and the workers, on a real Dask cluster on loopback.

    python tests/benchmark/cluster_cost.py [PLAIN_PAGES [RENDERED_PAGES]]

Each site is crawled at two sizes, so that the cost of starting drops out. The engine and the scheduler use a
core each at most, so the busier of them bounds the cores of workers that can be kept busy.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import app
import psutil

from clusters import Cluster
from servers import Site


def plain(site, pages):
    """Pages of about 30 kB: a menu, some text, and pictures in three sizes."""
    menu = "".join(f'<li class="item"><a href="/album/{each}">Album {each}</a></li>' for each in range(100))
    text = '<div class="row"><p>Some words, <em>and some more</em>, about the pictures below.</p></div>' * 250
    for number in range(pages):
        photos = (f"/photos/{number}-{each}" for each in range(app.PICTURES))
        images = "".join(f'<img src="{p}s.jpg" srcset="{p}m.jpg 800w, {p}l.jpg 1600w" alt="">' for p in photos)
        links = "".join(f'<a href="/album/{(number * 8 + each) % pages}">More</a>' for each in range(1, 9))
        site.page(f"/album/{number}", f"<html><body><ul>{menu}</ul>{text}{images}{links}</body></html>")


def seconds_of(process):
    """With the browser that it started."""
    parent = psutil.Process(process.pid)
    return sum(sum(each.cpu_times()[:4]) for each in (parent, *parent.children(recursive=True)))


def seconds_of_ended():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def crawl(serve, pages):
    """The CPU seconds of the engine, the scheduler and the workers."""
    with Site() as site, tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        serve(site, pages)
        workers = cluster.add_workers(2)
        options = ["--cluster", cluster.address, "--out", "out", "--state", "state.db", "--json"]
        line = [sys.executable, "-m", "sitemap_images", "crawl", site.url("/album/0"), *options]
        before = seconds_of_ended()
        summary = json.loads(subprocess.run(line, check=True, capture_output=True, cwd=folder).stdout)
        assert summary["images"] == pages * app.PICTURES, summary
        return seconds_of_ended() - before, seconds_of(cluster.scheduler), sum(map(seconds_of, workers))


def main(plain_pages=4_000, rendered_pages=150):
    print(f"{'ms of CPU a page':17} {'engine':>8} {'scheduler':>10} {'workers':>8}  worker cores that one engine feeds")
    for name, serve, pages in (("plain", plain, plain_pages), ("rendered", app.serve, rendered_pages)):
        few = pages // 10
        pairs = zip(crawl(serve, few), crawl(serve, pages), strict=True)
        engine, scheduler, workers = (1_000 * (large - small) / (pages - few) for small, large in pairs)
        fed = workers / max(engine, scheduler)
        print(f"{name:17} {engine:8.2f} {scheduler:10.2f} {workers:8.2f}  {fed:.1f}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

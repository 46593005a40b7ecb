"""A client-rendered gallery on loopback: each page is a shell that a script fills from a JSON API."""

import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from servers import Answer, Site

PICTURES = 12  # a page
_LINKS = 8
_SHELL = """<!doctype html><html><head><title>Album</title><link rel="stylesheet" href="/app.css">
<script src="/vendor.js"></script><script defer src="/app.js"></script></head><body><div id="app"></div></body>"""
_STYLES = "main { display: grid; grid-template-columns: repeat(4, 1fr); gap: 1em } img { width: 100% }"
# About the size of a framework.
_VENDOR = "".join(f"function part{n}(a, b) {{ return a.map(c => c * {n} + b).join('-') }}\n" for n in range(2_500))
_APP = """fetch("/api" + location.pathname).then(answer => answer.json()).then(({photos, related}) => {
  const cards = photos.map(id => `<figure><img src="/photos/${id}.jpg"><figcaption>Photo ${id}</figcaption></figure>`);
  const links = related.map(id => `<a href="/album/${id}">Album ${id}</a>`);
  app.innerHTML = `<main>${cards.join("")}</main><nav>${links.join(" ")}</nav>`;
});"""


def serve(site: Site, pages: int) -> dict[str, list[str]]:
    """Returns the pictures of each page. The first links to all the others by way of those between."""
    site.page("/app.css", _STYLES)
    site.page("/vendor.js", _VENDOR)
    site.page("/app.js", _APP)
    truth = {}
    for number in range(pages):
        path = f"/album/{number}"
        photos = [f"{number}-{each}" for each in range(PICTURES)]
        related = [each % pages for each in range(number * _LINKS + 1, (number + 1) * _LINKS + 1)]
        site.page(path, _SHELL)
        site.routes["/api" + path] = Answer(json.dumps({"photos": photos, "related": related}))
        truth[site.url(path)] = [site.url(f"/photos/{photo}.jpg") for photo in photos]
    return truth

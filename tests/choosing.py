"""Chooses on pages without a crawl. The files are real, and a function stands for their server."""

from dataclasses import dataclass, field

from servers import png
from sitemap_images.choose.images import Chooser
from sitemap_images.model.facts import Probe
from sitemap_images.model.reasons import Reason
from sitemap_images.options.job import Job
from sitemap_images.pictures import pixels
from sitemap_images.pictures.spellings import Spellings
from sitemap_images.read import assets
from sitemap_images.read.page import Reading, read
from sitemap_images.site import Site
from sitemap_images.web.robots import Robots

ORIGIN = "https://shop.test"


@dataclass
class Chosen:
    pages: list = field(default_factory=list)  # the choices on each
    measured: list = field(default_factory=list)
    looks: list = field(default_factory=list)

    @property
    def listed(self):
        """On the last page."""
        return [each.url.removeprefix(ORIGIN) for choice in self.pages[-1] for each in choice.listed]


def own_pixels(path):
    return png(shows=path)


def choose(*pages, file=own_pixels, **options):
    """`file` gives the bytes at a path, or None for no answer."""
    site, chosen = Site(ORIGIN + "/"), Chosen()
    found = [read(Reading(site, f"{ORIGIN}/dir/page", html.encode())) for html in pages]
    spellings = Spellings(proof for facts in found for proof in facts.proofs)
    chooser = Chooser(Job.of("explain", ORIGIN, options), site, spellings)

    def probe(url):
        chosen.measured.append(url.removeprefix(ORIGIN))
        body = file(url.removeprefix(ORIGIN))
        return assets.probe(body) if body else Probe(Reason.UNCONFIRMED)

    while None in (choices := [chooser.choose(each.pictures, each.pairs, len(each.pictures)) for each in found]):
        chooser.robots |= dict.fromkeys(chooser.wanted_robots, Robots(b""))
        chooser.probes |= {url: probe(url) for url in chooser.wanted_probes}
        chooser.wanted_probes.clear()
        for url in list(chooser.samples.wanted):
            chooser.samples.answer(url, probe(url))
        for files in list(chooser.patterns.wanted):
            chosen.looks.append(files)
            bodies = [file(url.removeprefix(ORIGIN)) for url in files]
            chooser.patterns.answer(files, pixels.compare(*bodies) if all(bodies) else None)
    chosen.pages = choices
    return chosen

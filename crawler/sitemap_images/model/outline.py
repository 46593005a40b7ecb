"""The facts of a page that steer the crawl."""

import time

from msgspec import Struct

from sitemap_images.model.layout import Box


class Outline(Struct, omit_defaults=True, gc=False):
    """The facts of a page that steer the crawl."""

    links: list[str] = []  # to pages of the site
    commands: list[str] = []  # links that would change something, such as a cart
    actions: list[str] = []  # links that seem to, by their words
    files: list[str] = []  # links on the site that are named like images, and may be pages all the same
    feeds: list[str] = []  # RSS and Atom, on the site
    other_hosts: list[str] = []  # subdomains of the site that it links to
    stylesheets: list[str] = []
    styled_by: list[str] = []  # the stylesheets whose rules the reader had
    scripts: list[str] = []
    image_host: str = ""  # of most of its images, if it loads scripts or stylesheets from elsewhere
    canonical: str = ""
    refresh: str = ""  # the target of a refresh after 0 seconds
    noindex: bool = False
    noimageindex: bool = False
    nofollow: bool = False
    unavailable_after: float = 0
    challenge: bool = False  # a bot check stands in for the page
    not_found: bool = False  # its title or main heading says so
    shell: bool = False  # a script, but no text, link or image element
    hides_pictures: bool = False  # a button seems to bring more, or --click names something in it
    rendered: bool = False
    unanswered: list[str] = []  # what the rendered page asked for, and got no real answer to
    boxes: list[Box] = []  # how the browser showed its images; audits only
    gained: bool = False  # rendering found pictures or links that the HTML lacks
    digest: int = 0  # of its text, pictures and scripts; of its bytes if it shows nothing
    wording: int = 0  # of its text, without numbers, tokens and its own address
    name: int = 0  # of its title and its main heading
    picture_marks: list[int] = []  # a short fingerprint of each picture, whatever its size
    shape: int = 0  # of what stays the same when one page is served at ever deeper paths
    template: int = 0

    @property
    def is_noindex(self) -> bool:
        return is_noindex(self.noindex, self.unavailable_after)


def is_noindex(outright: bool, unavailable_after: float) -> bool:
    return outright or 0 < unavailable_after < time.time()

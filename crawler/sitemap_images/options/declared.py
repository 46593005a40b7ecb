"""The options. Flags, job-file keys, variables, spider arguments and the reference page all come from here."""

import re
from dataclasses import dataclass, fields
from pathlib import Path

from sitemap_images.model.limits import DEFAULT_NAME
from sitemap_images.options import values
from sitemap_images.options.option import ALL, CRAWLING, PUBLISHING, READING, REPORTING, STATEFUL, Option, option

# Each heading of --help, by the first option under it.
HEADINGS = {
    "out": "The job and its files",
    "include": "Which pages",
    "sizes": "Which pictures",
    "render": "Pictures that need a browser",
    "force": "Running every night",
    "fail_on": "What to check",
    "concurrency": "Requests and logins",
    "workers": "Workers",
    "dry_run": "What to tell",
}
_FINDING = (*STATEFUL, "explain", *REPORTING)
_REQUESTING = (*ALL, "status")


def _selector(value: object) -> str:
    from sitemap_images.read.css import selectors

    selectors.check(values.line(value))
    return values.line(value)


def _extractor(value: object) -> str:
    from sitemap_images.read import extractor  # which --help has no need of

    extractor.load(values.line(value))
    return values.line(value)


@dataclass(frozen=True, slots=True)
class Options:
    command: str
    site: str  # a URL, or the absolute path of a folder or a sitemap

    out: Path = option(
        _FINDING,
        "The job's folder. Default: sitemaps/<host and folder>, or audits/... for an audit.",
        "DIR",
        values.path,
    )
    name: str = option(
        ("crawl", "explain", *REPORTING),
        "The sitemap's file, so that several jobs can share a folder.",
        "FILE",
        values.sitemap_name,
        default=DEFAULT_NAME,
    )
    state: Path = option(
        _FINDING,
        "The file that remembers the site between runs. Default: in your user's state folder.",
        "FILE",
        values.path,
    )
    public_url: str | None = option(
        (*READING, *REPORTING), "The real address of a staging site or a folder.", "URL", values.folder_url
    )
    all_pages: bool = option(("crawl",), "Write the whole sitemap: pages without pictures, and hreflang.")
    gzip: bool = option(("crawl",), "Compress the parts of an index.")
    sitemap_url: str | None = option(
        PUBLISHING,
        "Where the output folder is served. Default: beside the start page or the sitemap.",
        "URL",
        values.folder_url,
    )

    include: tuple[re.Pattern[str], ...] = option(
        STATEFUL,
        "Crawl only pages whose path and query match this regular expression.",
        "REGEX",
        values.pattern,
        default=(),
    )
    exclude: tuple[re.Pattern[str], ...] = option(
        STATEFUL,
        "Skip pages whose path and query match this regular expression.",
        "REGEX",
        values.pattern,
        default=(),
    )
    unlist: tuple[re.Pattern[str], ...] = option(
        READING,
        "Follow the links of pages whose path and query match, but do not list them.",
        "REGEX",
        values.pattern,
        default=(),
    )
    ignore_param: tuple[str, ...] = option(
        READING, "Drop this query parameter from the URLs of pages.", "NAME", values.line, default=()
    )
    seed: tuple[str, ...] = option(
        CRAWLING, "Also start from this page, sitemap or feed.", "URL", values.seed, default=()
    )
    max_pages: int = option(CRAWLING, "Visit at most this many pages.", "N", values.whole(1), default=5_000_000)
    max_depth: int | None = option(CRAWLING, "Go at most this many links from the start page.", "N", values.whole(0))
    max_time: float | None = option(
        STATEFUL, "Stop after this long (90, 45m, 2h); the next run resumes.", "TIME", values.seconds
    )
    robots_file: Path | None = option(READING, "Obey this file in place of the site's robots.txt.", "FILE", values.file)
    ignore_noindex: bool = option(READING, "List noindex pages too, as a staging site needs.")

    sizes: str = option(
        READING,
        "Which URL stands for a picture: the largest, the plain src, or every size.",
        "best|src|all",
        values.one_of("best", "src", "all"),
        default="best",
    )
    exclude_image: tuple[re.Pattern[str], ...] = option(
        READING,
        "Leave out pictures whose path and query match this regular expression.",
        "REGEX",
        values.pattern,
        default=(),
    )
    keep: tuple[re.Pattern[str], ...] = option(
        READING,
        "List a matching image or page even if it was judged junk, a second size, a filter or an error page.",
        "REGEX",
        values.pattern,
        default=(),
    )
    within: tuple[str, ...] = option(
        READING,
        "Take pictures only from inside the elements that this selector matches.",
        "CSS",
        _selector,
        default=(),
    )
    without: tuple[str, ...] = option(
        READING, "Take no pictures from inside the elements that this selector matches.", "CSS", _selector, default=()
    )
    own_pictures: bool = option(READING, "Leave a teaser to the page that it links to, if that page lists the picture.")
    originals: bool = option(READING, "List the originals of resized images, where they answer.")
    check_images: bool = option(READING, "List an image only after it has answered as one.")
    image_host: tuple[str, ...] = option(
        ALL,
        "Take images from the site and this host only (*.example.com for subdomains), and contact no other.",
        "HOST",
        values.host,
        default=(),
    )
    extractor: str | None = option(
        READING,
        "A function of your own that yields more image URLs, given a page's parsel Selector and its URL.",
        "MODULE:FUNCTION",
        _extractor,
    )

    render: str = option(
        READING,
        "Which pages to open in a browser.",
        "shells|auto|always|never",
        values.one_of("shells", "auto", "always", "never"),
        default="shells",
    )
    click: tuple[str, ...] = option(
        READING,
        "When rendering, also press the elements that this selector matches, in order.",
        "CSS",
        _selector,
        default=(),
    )
    chromium: Path | None = option(
        READING, "The browser to use. Default: one on PATH, else Playwright's.", "FILE", values.program
    )

    force: bool = option(
        PUBLISHING, "Publish even if many pages failed, or the sitemap shrank or moved to another host."
    )
    fresh: bool = option(READING, "Download every page again, whatever the state holds.")
    trust_lastmod: bool = option(STATEFUL, "Skip pages whose date in the site's sitemap has not moved.")
    after: str | None = option(
        PUBLISHING,
        "A shell command to run after a publish that changed something.",
        "COMMAND",
        values.text,
        secret=True,
    )
    after_timeout: float = option(
        PUBLISHING, "Stop the --after command after this long.", "TIME", values.seconds, default=900
    )
    indexnow_key: str | None = option(
        PUBLISHING, "Send the changed pages to IndexNow with this key.", "KEY", values.indexnow_key, secret=True
    )
    indexnow_url: str = option(
        PUBLISHING, "The IndexNow endpoint.", "URL", values.url, default="https://api.indexnow.org/indexnow"
    )
    search_console: Path | None = option(
        (*STATEFUL, "status"),
        "A service account's key, to submit the sitemap to Google Search Console and read its figures.",
        "FILE",
        values.secret_file("a service account's JSON key"),
    )
    search_console_url: str = option(
        (*STATEFUL, "status"),
        "The Search Console endpoint.",
        "URL",
        values.folder_url,
        default="https://searchconsole.googleapis.com/",
    )
    ping: str | None = option(
        STATEFUL,
        "Request this URL after a good run, and URL/fail after a bad one.",
        "URL",
        values.secret_url,
        secret=True,
    )

    fail_on: tuple[str, ...] = option(
        ("audit",),
        "Exit with 3 if there is a finding of this kind, or of this severity or worse.",
        "SEVERITY|KIND",
        values.word,
        default=(),
    )
    heavy_kb: int = option(("audit",), "An image over this many kilobytes is heavy.", "N", values.whole(1), default=500)
    oversize: float = option(
        ("audit",),
        "An image this many times wider than shown is too large.",
        "FACTOR",
        values.positive,
        default=3,
    )
    thumbnails: int = option(
        ("audit",), "Embed at most this many thumbnails in the report.", "N", values.whole(0), default=1000
    )
    title: str | None = option(("audit",), "The report's title. Default: the site's name.", "TEXT", values.line)
    logo: Path | None = option(("audit",), "An image for the head of the report.", "FILE", values.file)
    ignore: tuple[str, ...] = option(("audit",), "Leave this kind of finding out.", "KIND", values.word, default=())
    reencode_seconds: int = option(
        ("audit",), "Spend at most this long on measuring savings; 0 for none.", "N", values.whole(0), default=20
    )
    live: bool = option(("validate",), "Also check that the pages and images answer and are allowed.")

    concurrency: int = option(ALL, "The most requests at a time to one host.", "N", values.whole(1, 256), default=8)
    rate: float | None = option(ALL, "The most requests a second to one host.", "N", values.positive)
    timeout: float = option(_REQUESTING, "How long one answer may take.", "TIME", values.seconds, default=30)
    user_agent: str = option(
        _REQUESTING, "The User-Agent header.", "TEXT", values.line, default="Mozilla/5.0 (compatible; sitemap-images)"
    )
    auth: str | None = option(ALL, "Basic authentication for the site.", "USER:PASSWORD", values.login, secret=True)
    header: tuple[tuple[str, str], ...] = option(
        ALL, "A header for the site.", "'NAME: VALUE'", values.header, default=(), secret=True
    )
    cookies: Path | None = option(
        ALL,
        "A cookies.txt file with cookies for the site.",
        "FILE",
        values.secret_file("a cookies.txt file", "For one cookie, use --header 'Cookie: ...'."),
    )
    ca_file: Path | None = option(_REQUESTING, "Also trust the certificates in this PEM file.", "FILE", values.file)
    insecure: bool = option(_REQUESTING, "Do not verify TLS certificates.")

    workers: int | None = option(
        STATEFUL,
        "Processes that read pages; 0 for none. Default: as the site needs, up to one a core.",
        "N",
        values.whole(0, 64),
    )
    cluster: str | None = option(STATEFUL, "Read and render on this Dask scheduler.", "ADDRESS", values.line)

    dry_run: bool = option(PUBLISHING, "Show what would change, and publish, announce and date nothing.")
    since: float | None = option(
        ("changes",), "List each publish since then, not just the last: 7d, 36h or a date.", "WHEN", values.moment
    )
    only: tuple[str, ...] = option(
        REPORTING, "Of a job file, only the job of this name or site.", "NAME", values.line, default=()
    )
    export: Path | None = option(
        (*PUBLISHING, "validate"),
        "Write a row for each picture on each page to this .csv or .jsonl file, or a sheet of thumbnails to this .html "
        "file. With --live, a row for each URL checked.",
        "FILE",
        values.export_file,
    )
    quiet: bool = option(_REQUESTING, "Print nothing unless something is wrong.")
    verbose: bool = option(ALL, "Log each request and decision, with its time.", short="-v")
    json: bool = option((*ALL, *REPORTING), "Print the result as JSON.")


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Options) if each.metadata}


def options_of(command: str) -> dict[str, Option]:
    return {name: option for name, option in OPTIONS.items() if command in option.commands}


def by_heading() -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in OPTIONS:
        if name in HEADINGS:
            group = groups[HEADINGS[name]] = []
        group.append(name)
    return groups

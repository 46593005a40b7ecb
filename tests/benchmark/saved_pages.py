"""Saved pages of real sites, and a site of any size made from copies of them.

The pages are test files of three public repositories, and are not kept here. Clone these into one folder, as
OWNER+NAME: adbar/trafilatura, hhursev/recipe-scrapers and scrapinghub/product-extraction-benchmark.
"""

import gzip
import re
import subprocess
from zlib import crc32

import pixels

REPOSITORIES = {
    "adbar+trafilatura": r"tests/eval/.*\.html",
    "hhursev+recipe-scrapers": r"tests/test_data/.*\.testhtml",
    "scrapinghub+product-extraction-benchmark": r"dataset/html/.*\.html\.gz",
}
ASSETS = 20  # scripts, and as many stylesheets: a site's pages share them

# What differs between the copies of a page. Any that a saved page holds are removed.
_COPY, _SELF, _LINK = "\x01", "\x02", "\x03"
_HOST = re.compile(
    r"""(https?(?::|%3A|\\u003A)|(?<=["'(\s,=;]))(//|\\+/\\+/|\\+u002F\\+u002F|%2F%2F)"""
    r"((?:[\w-]+\.)+[\w-]+|localhost|\[[\da-f:]+\])(?::\d+)?",
    re.I,
)
_TAG = re.compile(r"""<(a|area|link|iframe|frame|script|base|meta)\s(?:[^>"']|"[^"]*"|'[^']*')*+>""", re.I)
_REFERENCE = re.compile(r"""(?<=\s)(href|src)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""", re.I)
_IMAGE_FILE = re.compile(r"(?<=/)(?=[\w%.,~@+-]{1,200}\.(?:jpe?g|png|gif|webp|avif|svg)\b)", re.I)
_STYLE = re.compile(r"</style", re.I)


def sample(repositories, count):
    """The text of `count` pages, as many from each repository, and always the same ones."""
    for name, pattern in REPOSITORIES.items():
        folder = repositories / name
        git = ["git", "-C", folder / "repo" if (folder / "repo").is_dir() else folder]
        files = subprocess.check_output([*git, "ls-tree", "-r", "--name-only", "HEAD"], text=True).splitlines()
        paths = sorted(filter(re.compile(pattern).fullmatch, files), key=lambda path: crc32(path.encode()))
        for path in paths[: count // len(REPOSITORIES)]:
            data = subprocess.check_output([*git, "show", f"HEAD:{path}"])
            yield (gzip.decompress(data) if path.endswith(".gz") else data).decode(errors="replace")


def path_of(number):
    return f"/page/{number}/" if number else "/"


class Template:
    """A saved page with every host replaced by `address`, which makes copies with their own links, images and CSS."""

    def __init__(self, text, address):
        self.address, self.links = address, []
        text = re.sub(f"[{_COPY}{_SELF}{_LINK}]", "", text)
        text = _TAG.sub(self._tag, _HOST.sub(self._host, text))
        text = _IMAGE_FILE.sub(f"{_COPY}-", text)
        self.parts = _STYLE.sub(f".{_COPY}{{color:red}}</style", text).split(_LINK)

    def copy(self, number, pages):
        """Page `number` of a site of `pages`."""
        targets = [path_of(crc32(link.encode(), number) % pages) for link in self.links]
        text = "".join(part + target for part, target in zip(self.parts, [*targets, ""], strict=True))
        text = text.replace(_COPY, f"c{number}").replace(_SELF, path_of(number))
        return f'{text}<a href="{path_of((number + 1) % pages)}">Next</a>'.encode()

    def _host(self, found):
        if found[3].lower().removeprefix("www.") in ("schema.org", "w3.org"):  # names of vocabularies
            return found[0]
        address = self.address.replace(":", "%3A") if found[2][0] == "%" else self.address
        return re.sub("(?i)https", "http", found[1]) + found[2] + address

    def _tag(self, found):
        tag, name = found[0], found[1].lower()
        if name == "base" or (name == "meta" and re.search("robots|googlebot|refresh|charset", tag, re.I)):
            return ""
        return _REFERENCE.sub(lambda reference: self._reference(name, tag.lower(), reference), tag)

    def _reference(self, name, tag, found):
        written = found[2].strip("\"'")
        asset = f"/assets/{crc32(written.encode()) % ASSETS}"
        if name == "script" or "modulepreload" in tag:
            target = f"{asset}.js"
        elif name == "link" and "style" in tag:
            target = f"{asset}.css"
        elif name == "link" and "canonical" in tag:
            target = _SELF
        elif _IMAGE_FILE.search(f"/{written}") or written.lower().startswith(("#", "javascript:", "mailto:", "tel:")):
            return found[0]
        else:
            self.links.append(written)
            target = _LINK
        origin = f"http://{self.address}" if "//" in written else ""
        return f'{found[1]}="{origin}{target}"'


def write_site(folder, port, repositories, pages, originals):
    def put(path, body):
        file = folder / "www" / f"{path.lstrip('/')}.gz"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(gzip.compress(body, 4, mtime=0))

    templates = [Template(text, f"127.0.0.1:{port}") for text in sample(repositories, originals)]
    for number in range(pages):
        put(f"{path_of(number)}page.html", templates[number % len(templates)].copy(number, pages))
    put("robots.txt", b"User-agent: *\nDisallow: /cart/\n")
    for number in range(ASSETS):
        put(f"assets/{number}.js", b"document.addEventListener('click', function (e) { return e; });\n" * 500)
        put(f"assets/{number}.css", b".row { margin: 0 auto; color: #333 }\n" * 500)
    pixels.write(folder)

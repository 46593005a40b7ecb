"""Where one answer takes several requests: redirects, conditional requests and retries."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from sitemap_images import urls
from sitemap_images.model.pages import Asset, Page
from sitemap_images.rules import actions
from sitemap_images.web.messages import Blocked, Fetch, FetchError, PermanentError, Request, Response

MAX_REDIRECTS = 5


class TooManyRedirects(PermanentError):
    def __init__(self, message: str, response: Response) -> None:
        super().__init__(message)
        self.response = response  # the last redirect


async def follow(
    fetch: Fetch, request: Request, next_url: Callable[[str], str | None], first: Response | None = None
) -> Response:
    """The last response. `next_url` gives the URL to request for a redirect's target, or None to stop there."""
    response, hops = first or await fetch(request), 0
    sets_cookie = False
    while (target := response.location) and (url := next_url(target)):
        if hops == MAX_REDIRECTS:
            problem = "it redirects to itself" if url == response.url else f"more than {MAX_REDIRECTS} redirects"
            raise TooManyRedirects(f"{problem}, to set a cookie (see --cookies)" if sets_cookie else problem, response)
        is_same_place = urls.path_and_query(url).rstrip("/") == urls.path_and_query(request.url).rstrip("/")
        if actions.may_act(url) and not (is_same_place or urls.is_image_file(url)):
            raise Blocked("it redirects to a link that changes something")
        sets_cookie |= "Set-Cookie" in response.headers
        response, hops = await fetch(replace(request, url=url)), hops + 1
    return response


# Apache adds this to the ETag of what it compresses, and matches only the ETag without it.
# https://bz.apache.org/bugzilla/show_bug.cgi?id=45023
_ENCODING_SUFFIX = re.compile(r'-(?:gzip|br|zstd|deflate)(?="$)')


def if_changed(request: Request, stored: Page | Asset | None) -> Request:
    """The request, asking for 304 if the stored copy is current."""
    if not stored:
        return request
    conditions = {"If-None-Match": _etags(stored.etag), "If-Modified-Since": stored.last_modified}
    return replace(request, headers=request.headers | {name: value for name, value in conditions.items() if value})


def validators(response: Response) -> tuple[str, str]:
    """The ETag and the Last-Modified to store with a copy."""
    return (response.header("ETag"), response.header("Last-Modified")) if response.ok else ("", "")


async def fetch_if_changed(
    fetch: Fetch,
    request: Request,
    stored: Page | Asset | None,
    headers_hold: Callable[[Response], bool] = lambda response: True,
    first: Response | None = None,
) -> Response | None:
    """The new response, or None if the stored copy is current. `first` answers a conditional request already made.

    Headers can change while a body does not, so a 304 counts only if `headers_hold`.
    """
    response = first or await fetch(if_changed(request, stored))
    if response.status != 304:
        return response
    if stored and _is_same_date(stored, response) and headers_hold(response):
        return None
    if (response := await fetch(request)).status == 304:
        raise FetchError(response.problem)
    return response


def _etags(etag: str) -> str:
    plain = _ENCODING_SUFFIX.sub("", etag)
    return etag if plain == etag else f"{etag}, {plain}"


def _is_same_date(stored: Page | Asset, unchanged: Response) -> bool:
    """A server that goes by the date answers 304 for an older file too, as when a backup is restored."""
    date = unchanged.header("Last-Modified")
    return bool(stored.etag) or date in ("", stored.last_modified)


PAUSES = (0.1, 0.3, 0.9)  # before the second, third and fourth attempt
MAX_TIMEOUTS = 2

_END_TAG = re.compile(rb"</(?:html|body)", re.I)
_START_TAG = re.compile(rb"<(?:html|body)", re.I)
_INSIDE_A_TAG = re.compile(rb"<[a-zA-Z/][^<>]*+\Z")


def may_be_cut(page: Response) -> bool:
    """Whether a page ends oddly. No header can tell; one that ends the same way twice is just written so."""
    end = page.body[-4096:]
    if _END_TAG.search(end[-64:]) or _END_TAG.search(end):
        return False
    return bool(_INSIDE_A_TAG.search(end) or (not page.delimited and _START_TAG.search(page.body, 0, 4096)))


def is_cut(page: Response) -> bool:
    """Whether the connection ended inside a tag."""
    return not page.delimited and may_be_cut(page) and bool(_INSIDE_A_TAG.search(page.body[-4096:]))

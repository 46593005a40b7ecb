"""Follows redirects. Each hop is a request of its own, under every rule."""

from collections.abc import Callable

from msgspec.structs import replace

from sitemap_images import urls
from sitemap_images.rules import actions
from sitemap_images.web.messages import Blocked, Fetch, PermanentError, Request, Response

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

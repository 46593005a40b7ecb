"""What is kept of files other than pages: a digest of each, refreshed by a conditional GET."""

import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from sitemap_images.engine import answers, last_good
from sitemap_images.engine.context import Context
from sitemap_images.model.pages import Asset
from sitemap_images.read.page import VERSION
from sitemap_images.web import conditional
from sitemap_images.web.messages import Blocked, FetchError, Request, Response

Digest = Callable[[Response], Awaitable[bytes]]


class AssetCache:
    def __init__(self, context: Context) -> None:
        self.web, self.state, self.summary, self.last_good = (
            context.web,
            context.state,
            context.summary,
            context.last_good,
        )

    async def digested(
        self,
        kind: str,
        request: Request,
        digest: Digest,
        *,
        max_age: float = 0,
        is_real: Callable[[Response], bool] = answers.is_file,
    ) -> bytes:
        """What `digest` makes of a URL's response, which may be a 404. No request is made for `max_age` seconds.

        For a response that is neither real nor a removal, the last digest stands in for a while. With none, a failing
        server raises FetchError.
        """
        key = f"{kind} {VERSION} anonymous" if request.anonymous else f"{kind} {VERSION}"
        stored = self.state.asset(key, request.url)
        if stored and not stored.failing_since and self._is_fresh(stored, max_age):
            return stored.record
        standing_in = stored if stored and stored.is_real and last_good.stands_in(stored) else None
        try:
            response = await conditional.fetch_if_changed(
                self.web.follow, request, None if self.state.fresh else stored
            )
            if response and (response.failing or (standing_in and self._is_doubtful(response, is_real))):
                raise FetchError(f"{response.problem} without the file" if response.ok else response.problem)
        except FetchError as error:
            if not standing_in or isinstance(error, Blocked):
                raise
            self.summary.warn(f"{request.url} failed, and its last answer is used: {error}.")
            self.state.save_asset(key, request.url, replace(standing_in, failing_since=last_good.failing_since(stored)))
            return standing_in.record
        if response and is_real(response):
            stored = Asset(await digest(response), *conditional.validators(response))
            if max_age and response.forbids_storing:
                stored = Asset(stored.record, is_real=False)
        elif response:
            stored = Asset(await digest(response), is_real=False)
        assert stored
        self.state.save_asset(key, request.url, replace(stored, fetched=time.time(), failing_since=0))
        return stored.record

    def _is_fresh(self, stored: Asset, max_age: float) -> bool:
        is_young = stored.is_real and not self.state.fresh and 0 <= time.time() - stored.fetched < max_age
        return is_young or self.state.is_recent(stored.fetched)

    def _is_doubtful(self, response: Response, is_real: Callable[[Response], bool]) -> bool:
        return not (self.last_good.believes_all or response.is_gone or is_real(response))

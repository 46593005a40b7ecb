"""Only the site may remove an entry, and every refusal ends: for how long the last good answer stands in."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from sitemap_images.model.errors import Doubted, Unsettled
from sitemap_images.model.limits import DAY
from sitemap_images.model.pages import Asset, Page
from sitemap_images.model.summary import Summary
from sitemap_images.options.job import Job
from sitemap_images.store.state import State

DAYS = 14
_NOTE = "doubted since"


def failing_since(stored: Page | Asset | None) -> float:
    """When the failures began, if this one is not the first. A clock that was once ahead does not count."""
    return min(stored.failing_since or time.time(), time.time()) if stored else time.time()


def stands_in(stored: Page | Asset | None) -> bool:
    """Whether what is stored may take the place of an answer that failed."""
    return stored is not None and not _has_lasted(failing_since(stored))


def _has_lasted(since: float) -> bool:
    return time.time() - since > DAYS * DAY


class LastGood:
    """Each file has a clock, and so has the site, which runs from the first night that was refused in doubt."""

    def __init__(self, job: Job, state: State) -> None:
        self._state = state
        self._since: float = min(state.note(_NOTE, state.began), state.began)
        self.is_forced = job.force
        self.believes_all = self.is_forced or _has_lasted(self._since)

    def doubts(self, stored: Page | Asset | None) -> bool:
        """Whether what is stored takes the place of an answer that is neither real nor a removal."""
        return not self.believes_all and stands_in(stored)

    @contextmanager
    def watching(self, summary: Summary) -> Iterator[None]:
        """Keep the site's clock by how the run in the block ends."""
        if self.believes_all and not self.is_forced:
            summary.alert(f"The site has been in doubt for over {DAYS} days, so it is now taken as it is.")
        try:
            yield
        except Doubted as error:
            self._state.set_note(_NOTE, self._since)
            day = time.strftime("%Y-%m-%d", time.gmtime(self._since + DAYS * DAY))
            raise Doubted(f"{error}\nIf it stays so, it is published after {day}; --force does that now.") from None
        except Unsettled:
            self._state.drop_note(_NOTE)
            raise
        finally:
            if summary.published:
                self._state.drop_note(_NOTE)

"""Whether a stored page can be used without a request."""

from zlib import crc32

from sitemap_images import dates
from sitemap_images.model.limits import DAY
from sitemap_images.model.pages import Page
from sitemap_images.store.state import State

TRUST_DAYS = 28
_NIGHTS_TO_PROVE = 3
_NOTE = "dates were right"


def is_vouched_for(page: Page, declared: str | None, now: float) -> bool:
    """Whether its date in the site's sitemap says that it has not changed, and its turn for a check has not come."""
    if not declared or declared != page.declared or page.fetched > now:
        return False
    settled = dates.timestamp(declared)
    if "T" not in declared:  # a date with no time does not move when the page changes again that day, in any zone
        settled += 1.5 * DAY
    if page.fetched < settled < now:
        return False
    own_day = crc32(page.url.encode()) % TRUST_DAYS
    return (page.fetched // DAY - own_day) // TRUST_DAYS == (now // DAY - own_day) // TRUST_DAYS


class Dates:
    """Holds a site's dates against what its pages answer, on nights that do not trust them."""

    def __init__(self, state: State) -> None:
        self._state, self._vouched_for, self._were_wrong = state, 0, False

    def note(self, *, has_changed: bool) -> None:
        """Of a page that its date vouched for."""
        self._vouched_for += 1
        self._were_wrong |= has_changed

    def settle(self) -> int:
        """The requests that trusting them would have saved tonight; 0 until they have proved right."""
        if not self._vouched_for:
            return 0
        nights, began = self._state.note(_NOTE, []), self._state.began
        if self._were_wrong:
            nights = []
        elif not nights or began - nights[-1] > DAY / 2:
            nights = [*nights, began][-_NIGHTS_TO_PROVE:]
        self._state.set_note(_NOTE, nights)
        return self._vouched_for if len(nights) == _NIGHTS_TO_PROVE else 0

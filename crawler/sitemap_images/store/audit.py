"""What an audit asks of the state, and the findings that it leaves for the next."""

import time
from collections import defaultdict
from collections.abc import Mapping

from msgspec import msgpack

from sitemap_images.model.pages import Asset
from sitemap_images.model.reasons import Reason
from sitemap_images.records import zstd
from sitemap_images.store.state import State

_PAGES = "pages of findings"

Recorded = dict[str, list[str]]  # the URLs of one kind's findings, each with its pages


class AuditStore:
    def __init__(self, state: State) -> None:
        self.state = state

    def redirect_targets(self) -> list[str]:
        return self._of_this_run("SELECT target FROM pages WHERE run = ? AND reason = ?", Reason.REDIRECT)

    def unsound_pages(self) -> list[str]:
        """The URLs that gave no page, or failed."""
        return self._of_this_run("SELECT url FROM pages WHERE run = ? AND (reason IS NOT NULL OR failing_since)")

    def findings(self) -> defaultdict[str, Recorded]:
        """The last audit's, by kind."""
        found: defaultdict[str, Recorded] = defaultdict(dict)
        for kind, url in self.state.db.execute("SELECT kind, url FROM audited"):
            found[kind][url] = []
        for kind, recorded in found.items():
            if pages := self.state.asset(_PAGES, kind):
                recorded |= msgpack.decode(zstd.decompress(pages.record), type=Recorded)
        return found

    def save_findings(self, found: Mapping[str, Recorded]) -> None:
        self.state.db.execute("DELETE FROM audited")
        for kind, recorded in found.items():
            self.state.db.executemany("INSERT INTO audited VALUES (?, ?)", ((kind, url) for url in recorded))
            self.state.save_asset(_PAGES, kind, Asset(zstd.compress(msgpack.encode(recorded), 1), fetched=time.time()))

    def _of_this_run(self, query: str, *values: object) -> list[str]:
        return [url for (url,) in self.state.db.execute(query, (self.state.run, *values))]

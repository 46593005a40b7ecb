"""How many bytes the heavier files would lose as WebP at twice their shown width."""

import heapq
import time
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from statistics import median
from typing import NamedTuple

from msgspec import msgpack

from sitemap_images.auditing.model import File
from sitemap_images.model.pages import Asset
from sitemap_images.store.state import State

LEAST_BYTES = 30_000  # of a file that is worth trying
MAX_KEPT_BYTES = 200_000_000  # of originals that wait on disk for their turn
_LEAST_SHARE = 0.1  # a smaller saving is not worth a second lossy encoding
# Raise the number when the same bytes would be encoded to another size.
_ASSET = "re-encoded 1"
_BUDGET_NOTE = "re-encoding seconds"


class Saving(NamedTuple):
    bytes: int
    is_measured: bool


class _Trial(NamedTuple):
    file: File
    width: int
    size: int  # as WebP

    @property
    def scale(self) -> float:
        """The share of the pixels that is left."""
        return (self.width / self.file.width) ** 2


class Originals:
    """Keeps the heaviest files on disk, so that they need no second download once their shown widths are known."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lightest_first: list[tuple[int, int]] = []
        self._bytes = 0

    def keep(self, file: File, body: bytes) -> None:
        path = self.folder / str(file.digest)
        if not _is_worth_trying(file) or path.exists():
            return
        try:
            path.write_bytes(body)
        except OSError:  # with no room on the disk, it is downloaded again
            path.unlink(missing_ok=True)
            return
        self._bytes += file.size
        heapq.heappush(self._lightest_first, (file.size, file.digest))
        while self._bytes > MAX_KEPT_BYTES:
            size, digest = heapq.heappop(self._lightest_first)
            self._bytes -= size
            (self.folder / str(digest)).unlink()

    def get(self, file: File) -> bytes:
        path = self.folder / str(file.digest)
        return path.read_bytes() if path.exists() else b""


class Reencoder:
    def __init__(
        self,
        state: State,
        originals: Originals,
        download: Callable[[str], Awaitable[bytes]],
        reencoded_size: Callable[[bytes, int], Awaitable[int]],
    ) -> None:
        self.state, self.originals, self.download, self.reencoded_size = state, originals, download, reencoded_size

    async def savings(self, files: Mapping[str, File], shown: Mapping[str, int], seconds: float) -> dict[str, Saving]:
        """By URL. The heaviest are measured until the time is up, and the others are estimated from them."""
        deadline = time.monotonic() + seconds
        has_more_time = seconds > self.state.note(_BUDGET_NOTE, 0)
        self.state.set_note(_BUDGET_NOTE, seconds)
        trials: dict[str, _Trial] = {}
        untried: dict[str, _Trial] = {}
        for url in sorted((url for url in shown if _is_worth_trying(files[url])), key=lambda url: -files[url].size):
            file = files[url]
            width = min(file.width, 2 * shown[url])
            sizes = self._recalled(file)
            if width not in sizes and time.monotonic() < deadline:
                body = self.originals.get(file)
                # What an audit with as much time passed over is not downloaded again just to be measured.
                if not body and (sizes or has_more_time):
                    body = await self.download(url)
                if body:
                    sizes[width] = await self.reencoded_size(body, width)
            if sizes:
                self.state.save_asset(_ASSET, str(file.digest), Asset(msgpack.encode(sizes), fetched=time.time()))
            if sizes.get(width):
                trials[url] = _Trial(file, width, sizes[width])
            elif file.format != "GIF":  # which is heavy only when it moves, and then no still tells its size
                untried[url] = _Trial(file, width, 0)
        measured = {url: Saving(_gain(trial.file, trial.size), True) for url, trial in trials.items()}
        return measured | _estimates(untried, list(trials.values()))

    def _recalled(self, file: File) -> dict[int, int]:
        """The sizes that earlier audits measured, by width."""
        known = self.state.asset(_ASSET, str(file.digest))
        return msgpack.decode(known.record, type=dict[int, int]) if known else {}


def _estimates(untried: dict[str, _Trial], trials: list[_Trial]) -> dict[str, Saving]:
    """The lesser of two savings: by the measured files' bytes a pixel, and by the share of their bytes that stayed."""
    if not trials:
        return {}
    bytes_a_pixel = median(each.size / (each.file.width * each.file.height * each.scale) for each in trials)
    share = median(each.size / (each.file.size * each.scale) for each in trials)
    estimates = {}
    for url, trial in untried.items():
        file = trial.file
        size = max(bytes_a_pixel * file.width * file.height, share * file.size) * trial.scale
        estimates[url] = Saving(_gain(file, round(size)), False)
    return estimates


def _gain(file: File, size: int) -> int:
    saved = file.size - size
    return saved if saved >= file.size * _LEAST_SHARE else 0


def _is_worth_trying(file: File) -> bool:
    return file.size >= LEAST_BYTES and not file.fault and file.width > 0 and file.format != "SVG"

"""How many bytes heavy and oversized files would lose as WebP at twice their shown width."""

import time
from collections.abc import Mapping
from contextlib import suppress
from statistics import median
from typing import NamedTuple

from sitemap_images.auditing.collect.downloads import Downloader
from sitemap_images.auditing.collect.files import reencoded_size
from sitemap_images.auditing.model import File
from sitemap_images.engine.context import Context
from sitemap_images.model.pages import Asset
from sitemap_images.read.document import Unreadable

_LEAST_SHARE = 0.1  # a smaller saving is not worth a second lossy encoding
# Raise the number when the same bytes would be encoded to another size.
_ASSET = "re-encoded 2"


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


async def measure_savings(
    context: Context, downloader: Downloader, shown: Mapping[str, tuple[File, int]]
) -> dict[str, Saving]:
    """`shown` has files with their shown widths. The heaviest are measured until time is up, the others estimated."""
    state, deadline = context.state, time.monotonic() + context.job.reencode_seconds
    trials: dict[str, _Trial] = {}
    untried: dict[str, _Trial] = {}
    for url, (file, shown_width) in sorted(shown.items(), key=lambda each: -each[1][0].size):
        if file.format == "SVG" or not file.width:
            continue
        width = min(file.width, 2 * shown_width)
        known = state.asset(_ASSET, key := f"{file.digest} {width}")
        size = int(known.record) if known else None
        if size is None and time.monotonic() < deadline and (body := await downloader.body(url)):
            with suppress(Unreadable):
                size = await context.readers.run(reencoded_size, body, width)
        if size is not None:
            state.save_asset(_ASSET, key, Asset(b"%d" % size, fetched=time.time()))
        if size:
            trials[url] = _Trial(file, width, size)
        elif file.format != "GIF":  # which is heavy only when it moves, and then no still tells its size
            untried[url] = _Trial(file, width, 0)
    measured = {url: Saving(_gain(trial.file, trial.size), True) for url, trial in trials.items()}
    return measured | _estimates(untried, list(trials.values()))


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

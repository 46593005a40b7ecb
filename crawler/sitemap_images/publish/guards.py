"""A bad night never replaces a good sitemap, and no loss passes unseen. Pure checks of what a night came to."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from sitemap_images import urls
from sitemap_images.model.errors import Doubted, Failed
from sitemap_images.model.reasons import Reason
from sitemap_images.model.summary import Summary
from sitemap_images.text import count

_TOLERATED_SHARE = 1 / 5
_TOLERATED_FALL = 10
_FEW_PICTURES = 3
_TOLD_SHARE, _TOLD_LOSS = 1 / 20, 5
RUNS_TO_SETTLE, HOURS_TO_SETTLE = 3, 48
_CRONS_MINUTES = 600  # seconds by which the third night's run may be early
# What becomes of a site's pages when one page, such as a login or a notice, answers for them all.
_DISPLACED = (Reason.REDIRECT, Reason.DUPLICATE, Reason.OFF_SITE, Reason.LOGIN, Reason.DENIED)
_ADVICE = "--dry-run shows what would go."
_IF_EMPTY = {
    Reason.NOINDEX: "For a staging site, add --ignore-noindex.",
    Reason.GOOGLEBOT: "For a staging site, give the real site's rules with --robots-file.",
    Reason.ROBOTS: "For a staging site, give the real site's rules with --robots-file.",
    Reason.LOGIN: "For a staging site, give its real address with --public-url.",
}


class Failures(NamedTuple):
    """Of the pages that had a picture or led to one."""

    failed: int
    crawled: int
    example: str


@dataclass(frozen=True, slots=True)
class Night:
    """A run beside the last publish. A picture counts once, and what only our own rules changed is not lost."""

    pages: int
    pages_added: int
    pages_lost: Counter[Reason]
    pictures: int
    pictures_added: int
    pictures_lost: Counter[Reason]
    misjudged: Counter[Reason]  # published pictures that the site still shows, and that a judgement of ours drops
    lists_all_pages: bool

    @property
    def pages_before(self) -> int:
        return self.pages - self.pages_added + self.pages_lost.total()

    @property
    def pictures_before(self) -> int:
        return self.pictures - self.pictures_added + self.pictures_lost.total()


def check_host(root: str, last_root: str) -> None:
    if not urls.is_same_site(root, last_root):
        raise Failed(
            f"The site now leads to {urls.origin(root)}, and was at {urls.origin(last_root)} when last published. "
            "That is never published by itself.\nIf it really moved, run once with --force."
        )


def check_failures(failures: Failures) -> None:
    failed, crawled, example = failures
    if failed > max(1, crawled * _TOLERATED_SHARE) or failed == crawled == 1:
        raise Doubted(f"{failed:,} of {crawled:,} pages failed, such as {example}. Run again when the site is well.")


def check_not_empty(summary: Summary) -> None:
    def counted(counts: dict[Reason, int]) -> str:
        return "; ".join(f"{reason.text}: {number:,}" for reason, number in counts.items()) or "none"

    if summary.pages:
        return
    advice = next((_IF_EMPTY[reason] for reason in summary.pages_left_out if reason in _IF_EMPTY), "")
    advice = advice or "`sitemap-images explain PAGE --fresh` shows what is on a page."
    raise Failed(
        f"There is nothing to list, and an empty sitemap is never published.\n"
        f"Pages left out ({counted(summary.pages_left_out)}), "
        f"pictures left out ({counted(summary.images_left_out)}).\n{advice}"
    )


def check_outage(night: Night) -> None:
    """Raises Doubted for what a maintenance page or a login would do to the sitemap."""
    for what, now, before in _counts(night):
        if before - now > _TOLERATED_FALL and now * 2 < before:
            raise Doubted(f"{count(now, what)}, down from {before:,}. {_ADVICE}")
    if _is_displaced(night):
        raise Doubted(
            f"{_going(night)} Does a login or a notice answer for the site, or is this a second job, which needs "
            f"its own --name? {_ADVICE}"
        )


def upheaval(night: Night) -> str:
    """Describes a fall or a turnover that the site has to show on several runs; else empty."""
    for what, now, before in _counts(night):
        if before - now > max(_TOLERATED_FALL, before * _TOLERATED_SHARE):
            return f"{count(now, what)}, down from {before:,}."
    most_pages_go = night.pages_lost.total() > max(_TOLERATED_FALL, night.pages - night.pages_added)
    return _going(night) if most_pages_go and night.pictures_lost.total() * 2 > night.pictures_before else ""


def is_settled(runs: list[float]) -> bool:
    """Whether an upheaval, shown by the runs at these times, has lasted long enough to be the site's own doing."""
    return len(runs) >= RUNS_TO_SETTLE and runs[-1] - runs[0] >= HOURS_TO_SETTLE * 3600 - _CRONS_MINUTES


def losses(night: Night) -> list[str]:
    """What to tell of a night that is published."""
    told, lost = [], night.pictures_lost.total()
    if lost >= _TOLD_LOSS and lost > night.pictures_before * _TOLD_SHARE:
        told.append(f"{lost:,} of {night.pictures_before:,} pictures left the sitemap: {_main(night.pictures_lost)}.")
    if night.misjudged:
        told.append(
            f"Published before, still on the site, and now left out by our judgement: "
            f"{count(night.misjudged.total(), 'picture')} ({_main(night.misjudged)}). --keep lists them again."
        )
    return told


def loss_by_upgrade(images: int, before: int) -> list[str]:
    if before - images > before * _TOLERATED_SHARE:
        return [f"This version lists {count(images, 'image')}, where the last one listed {before:,}."]
    return []


def _counts(night: Night) -> list[tuple[str, int, int]]:
    pages = [("page", night.pages, night.pages_before)] if night.lists_all_pages else []
    return [("picture", night.pictures, night.pictures_before), *pages]


def _is_displaced(night: Night) -> bool:
    """A few pages may go on any night, so a small site must have lost all its pictures but a logo or the like."""
    lost, kept = night.pictures_lost.total(), night.pictures - night.pictures_added
    if lost <= kept or kept > max(1, lost * _TOLERATED_SHARE):
        return False
    displaced = sum(night.pages_lost[reason] for reason in _DISPLACED)
    if night.pages_added:  # as when a second job takes another part of the site
        displaced += night.pages_lost[Reason.EXCLUDED]
    is_all_that_is_left = lost >= _FEW_PICTURES and night.pictures * 2 <= night.pictures_before
    if night.pictures_added and is_all_that_is_left and not (kept and night.pages_added):  # as a server's welcome page
        displaced = night.pages_lost.total()
    return displaced >= max(1, night.pages - night.pages_added)


def _going(night: Night) -> str:
    return (
        f"{night.pages_lost.total():,} of the {count(night.pages_before, 'page')} last published would go, with "
        f"{night.pictures_lost.total():,} of {count(night.pictures_before, 'picture')}."
    )


def _main(reasons: Counter[Reason]) -> str:
    commonest = sorted(reasons.items(), key=lambda each: (-each[1], each[0]))[:3]
    return "; ".join(f"{number:,} {reason.text}" for reason, number in commonest)

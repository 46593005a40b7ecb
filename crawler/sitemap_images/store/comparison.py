"""What a comparison with the last publish starts from, and what it comes to."""

from collections import Counter
from dataclasses import dataclass

from sitemap_images.model.reasons import Reason


@dataclass(frozen=True, slots=True)
class Baseline:
    """The history to compare with."""

    output: int  # 0 if there is none
    dates: bool = True  # whether it is exact enough to date pages by
    is_upgrade: bool = False  # it was, or may have been, made by older rules
    left_out_by: int = 0  # on an upgrade, the output that knows which pages the older rules left out
    has_moved: bool = False  # its pages had other URLs


@dataclass(frozen=True, slots=True)
class Difference:
    """The counts of a comparison. A picture counts once."""

    pages_added: int
    pages_removed: int
    pictures: int
    pictures_added: int
    pictures_removed: int
    pages_lost: Counter[Reason]  # the removals that are the site's doing
    pictures_lost: Counter[Reason]
    misjudged: Counter[Reason]  # the pictures that the site still shows, and that a judgement of ours drops

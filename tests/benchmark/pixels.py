"""The files that answer for a generated site's images, so that different pictures have different pixels."""

import hashlib
import re

from PIL import Image

# A shop's picture is told by the end of its product's number, and by its own. Any other, by the end of its name.
SHOP, OTHER = r"^/media/.*?(\d-(?:\d|banner))(?:-\d+)?\.\w+$", r"(\w)\W*\.\w+$"
_NAMES = [f"{product}-{own}" for product in range(10) for own in [*range(10), "banner"]]
_NAMES += [*"abcdefghijklmnopqrstuvwxyz0123456789", "other"]


def name_of(path):
    found = re.search(SHOP, path) or re.search(OTHER, path)
    return found[1] if found and found[1] in _NAMES else "other"


def write(folder):
    (pictures := folder / "www" / "pictures").mkdir(parents=True, exist_ok=True)
    grid = Image.frombytes("P", (6, 4), bytes(range(24))).resize((900, 600), Image.Resampling.NEAREST)
    for name in _NAMES:
        grid.putpalette(hashlib.shake_128(name.encode()).digest(72))
        grid.save(pictures / f"{name}.png")

"""The words for the parts of an interface. Each is also some business's trade, so none leaves a shown image out."""

import re
from functools import lru_cache

_PARTS = re.compile(
    r"(?<![a-z])(?:ico|icon[eo]?|sprite|spinner|(?:pre|ajax)?loader|loading|indicator|arrow|btn|button|bullet|divider"
    r"|separator|rating|star|badge|payment|pay|trust|seal|ssl|secure|social|share|close|cursor|overlay|shadow|ui"
    r"|emoji|smiley|cart|checkout|tooltip|marker|ribbon|sticker|hamburger|pinit|captcha"
    r"|app.?store|play.?store|google.?play|paypal|mastercard|qr(?:code)?)s?(?![a-z])"
).search
_FILES = re.compile(
    r"(?<![a-z])(?:avatar|placeholder|blank|spacer|pixel|transparent|flag|lazy|dummy|favicon|logo|undefined|null)s?"
    r"(?![a-z])",
    re.I,
).search
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")

is_in_a_theme = re.compile(
    r"/(?:themes?|plugins|modules|skins?|templates?|tmpl|tpl|vendor|node_modules|clientlibs)/", re.I
).search
names_a_backdrop = re.compile(r"(?<![a-z])(?:bg|background|pattern|texture|gradient)s?(?![a-z])[^/]*$", re.I).search
names_a_portrait = re.compile(
    r"avatar|userpic|(?:profile|user)[-_]?(?:pic|photo|image|img)|(?<![\w-])comment", re.I
).search


@lru_cache(maxsize=8_192)
def names_a_part(text: str) -> bool:
    """Of a path, a class or a key."""
    return bool(_PARTS(text if text.islower() else _CAMEL.sub("-", text).lower()))


def names_a_file(path: str) -> bool:
    """With the words that only a file's name can mean so: a class `lazy` is on any photo."""
    return bool(_FILES(path)) or names_a_part(path)

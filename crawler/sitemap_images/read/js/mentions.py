"""Which of the pictures that a page names, but does not show, are its own."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property, lru_cache

from sitemap_images import urls
from sitemap_images.model.facts import Picture
from sitemap_images.model.reasons import Reason, Sign, Source
from sitemap_images.pictures import fold
from sitemap_images.pictures.fold import Occurrence
from sitemap_images.pictures.sizes import size
from sitemap_images.rules import interface

_FEW_PICTURES = 3  # a page that shows fewer may leave the rest to its scripts
_MANY_PICTURES = 60  # more under a key that names no gallery are a menu or a catalogue
_KIN_FOLDERS = 2


def _any_of(words: str) -> Callable[[str], bool]:
    """A test for one of the words. A site has few paths of keys, and each many times."""
    search = re.compile(rf"\b(?:{words})\b").search
    return lru_cache(maxsize=4_096)(lambda keys: bool(search(keys)))


_GALLERY = (
    "galler(?:y|ies)|slides?|slider|slideshow|lightbox|album|variants?|variations?|colou?rs?|swatch(?:es)?|skus|photos"
)
IS_GALLERY = _any_of(f"{_GALLERY}|carousel|pictures|pics|images|imgs|media|handler|hero")
_IS_SURELY_GALLERY = _any_of(_GALLERY)
_IS_PERSON = _any_of("avatars?|authors?|byline|profile|users?|reviewer|commenter|creator|credits")
_IS_INTERFACE = _any_of(
    "logos?|favicon|placeholder|error|empty|missing|blank|watermark|flags?|menu|nav|navigation|footer|sidebar|consent"
    "|cookie|popup|modal|newsletter|ads?|promo(?:tions?)?|brands?|pin|share|emoticons?|exclusions?|experiments?"
)
_IS_SETTING = _any_of("config|cfg|settings|assets|theme|default|fallback|static|header")
_IS_RELATED = _any_of(
    r"related|recommend\w*|similar|suggest\w*|upsells?|cross|recent(?:ly)?|trending|popular|next|prev|previous"
    "|cart|basket"
)
_IS_COLLECTION = _any_of("articles|posts|stories|products|recipes|videos|playlist|results|categories|teasers")
_IS_PRODUCT = _any_of("product")
_VARYING = re.compile(r"[^/]*\d[^/]*")
# A script has yet to fill in an id, or to put a folder before the name of a size.
_IS_TEMPLATE = re.compile(
    r"/(?:[A-Z]+_)?ID/|//[^/]+/(?:thumb|thumbnail|small|medium|large|original|default)\.\w+$"
).search
_NUMBER = re.compile(r"\b\d+\b")


def pictures(found: list[Occurrence]) -> list[Picture]:
    """The pictures of a page, in the order of their first sightings, each with any reason that its role gives."""
    groups = fold.by_url(found)
    folded = [fold.picture(group) for group in groups]
    mentions = _Mentions(groups, folded)
    for group, picture in zip(groups, folded, strict=True):
        if group[0].is_named and all(each.is_named for each in group):
            picture.reason = mentions.reason(group, picture.sightings[0].url)
            picture.sign = Sign.NAME if interface.names_a_file(urls.path_and_query(picture.sightings[0].url)) else None
    if any(each.is_outside for each in found):
        for group, picture in zip(groups, folded, strict=True):
            # The elements that show a picture decide; where none does, all that names it.
            if all(each.is_outside for each in [each for each in group if not each.is_named] or group):
                picture.reason = Reason.SELECTOR
    return folded


class _Mentions:
    """Judges by what the page does show: `pictures`, each made of one of the `groups`."""

    def __init__(self, groups: list[list[Occurrence]], pictures: list[Picture]) -> None:
        self._found = list(zip(groups, pictures, strict=True))

    def reason(self, group: list[Occurrence], url: str) -> Reason | None:
        """For a picture that no element shows."""
        if any(each.is_declared for each in group):
            return None
        reasons = [self._reason(each, url) for each in group]
        if any(not reason and IS_GALLERY(each.keys) for each, reason in zip(group, reasons, strict=True)):
            return None
        stated = [reason for reason in reasons if reason and reason is not Reason.APP_ASSET]
        return (stated or reasons)[0] if stated or all(reasons) else None

    def _reason(self, named: Occurrence, url: str) -> Reason | None:
        if named.reason:
            # A list that a script renders is made of other pages' pictures.
            is_rendered_list = named.reason is Reason.OTHER_PAGE and not self._shown and not self._own_paths
            return None if is_rendered_list else named.reason
        if _IS_TEMPLATE(url):
            return Reason.APP_ASSET
        keys, own_key = named.keys, named.keys.partition(",")[0]
        is_photo = urls.is_photo(url)
        if interface.names_a_part(own_key) or (own_key.endswith("name") and named.sightings[0].guess and self._shown):
            return Reason.APP_ASSET
        if _IS_PERSON(keys) and not _IS_SURELY_GALLERY(keys):
            return Reason.AVATAR
        if _IS_RELATED(keys.partition(",")[2]) and self._shown:
            return Reason.OTHER_PAGE
        if is_photo and _IS_SURELY_GALLERY(keys) and not _IS_INTERFACE(own_key):
            return None
        if " list" in keys and _path(keys) in self._own_paths:
            return None
        # A `menu` in the script of a page that shows nothing may be a restaurant's.
        if _IS_INTERFACE(own_key) or (
            _IS_INTERFACE(keys) and not _IS_SURELY_GALLERY(keys) and (self._shown or not is_photo)
        ):
            return Reason.APP_ASSET
        if urls.is_drawing(url) and _IS_SETTING(keys):
            return Reason.APP_ASSET
        if not is_photo and (interface.names_a_part(urls.path_and_query(url)) or interface.is_in_a_theme(url)):
            return Reason.APP_ASSET
        if _IS_SURELY_GALLERY(keys) or (named.is_of_this_page and is_photo):
            return None
        is_rich = len(self._shown) >= _FEW_PICTURES
        is_state = _IS_COLLECTION(keys) or (not IS_GALLERY(keys) and self._counts[_path(keys)] > _MANY_PICTURES)
        if is_state and (is_rich or self._shows_its_subject):
            return Reason.OTHER_PAGE
        is_own = self._is_own(keys, url) if is_rich else self._may_be_own(keys, url)
        return None if is_own else Reason.APP_ASSET

    def _is_own(self, keys: str, url: str) -> bool:
        """On a page that shows its pictures, one that it only names needs evidence."""
        if urls.is_drawing(url) or interface.names_a_file(urls.path_and_query(url)):
            return False
        if IS_GALLERY(keys) or ((keys.startswith("data ") or _IS_PRODUCT(keys)) and urls.is_photo(url)):
            return True
        if _IS_SETTING(keys) or interface.names_a_part(keys):
            return False
        return _family(url) in self._families or " list" in keys or (urls.is_photo(url) and "," not in keys)

    def _may_be_own(self, keys: str, url: str) -> bool:
        if urls.is_photo(url):
            return not (self._shown and _IS_SETTING(keys) and not IS_GALLERY(keys))
        if self._shown and not IS_GALLERY(keys) and interface.names_a_file(urls.path_and_query(url)):
            return False
        return not _IS_SETTING(keys) and not (urls.is_drawing(url) and "?" in url)

    @cached_property
    def _shown(self) -> list[Picture]:
        """The pictures in the page's content."""
        return [
            picture
            for group, picture in self._found
            if picture.may_count
            and (not picture.sign or urls.is_photo(picture.sightings[0].url))
            and any(named.in_content for named in group)
        ]

    @cached_property
    def _shows_its_subject(self) -> bool:
        """Whether a picture is both shown and declared as the page's own."""
        return any(each.source is Source.OPEN_GRAPH for picture in self._shown for each in picture.sightings)

    @cached_property
    def _own_paths(self) -> set[str]:
        """Where the page's data keeps the pictures that it shows as its own. Their neighbours are its own too."""
        return {
            _path(named.keys)
            for group, picture in self._found
            if picture.standing and picture.may_count and urls.is_photo(picture.sightings[0].url)
            for named in group
            if " list" in named.keys and not named.reason and not _IS_COLLECTION(named.keys.partition(" list")[0])
        }

    @cached_property
    def _counts(self) -> Counter[str]:
        """Of the pictures under each path of keys."""
        return Counter(_path(group[0].keys) for group, _ in self._found if group[0].is_named)

    @cached_property
    def _families(self) -> set[str]:
        declared = [picture for _, picture in self._found if picture.standing and picture.may_count]
        return {_family(picture.sightings[0].url) for picture in self._shown + declared}


def _path(keys: str) -> str:
    return _NUMBER.sub("", keys)


def _family(url: str) -> str:
    """Equal for images that are kept alike: on one host, in the same top folders."""
    address = urls.folder("http" + size(url).key).split("/")
    return "/".join([*address[2:3], _VARYING.sub("0", "/".join(address[3 : 3 + _KIN_FOLDERS]))])

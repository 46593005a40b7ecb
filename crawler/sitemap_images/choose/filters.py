"""Tells the parts of a URL that name a page from those that filter, sort or track it."""

import re
from enum import Enum, auto
from functools import lru_cache

from msgspec import Struct

from sitemap_images import urls

_FILTERS = (
    "filter|facet|refine|sort|order|colou?r|size|brand|price|material|rating|stock|availability|variant|variation|attribute"
    "|farbe|groesse|marke|preis|couleur|taille|marque|prix|tri|talla|marca|precio|orden|ordenar|colore|taglia|kleur|maat"
)
_is_filter_name = re.compile(
    rf"(?:.*[\W_]|min|max)?(?:{_FILTERS})(?:s|by|ing|ierung|order|dir|range)?(?:[\W_].*)?"
    r"|direction|limit|per_?page|page_?size|layout|display|product_list_\w+|f%5b.*"
).fullmatch
_is_page_name = re.compile(
    r"(?!click|ref|sess|track|aff|visit|camp)\w*id|(?:.*[_-])?page[dn]?(?:_?(?:\d+|no|nr|num|number|name))?"
    r"|p|pg|pagina|seite|start|offset|title|name|slug|path|route|option|view|controller|product|item|article|post(?:_type)?"
    r"|cat|category|[ck]ategor(?:ie|ia)|collection|section|rubrik|rubrique|tag|author|topic|album|gallery|photo|image|media|file|lang|language|locale|hl"
    r"|pn|pno|pnum|limitstart|skip|cursor|after|before|date|year|month|week|day|y|m|d"
).fullmatch
_is_filter_word = re.compile(rf"(?:{_FILTERS})(?:by)?(?:\w*=.*)?", re.I).fullmatch
# Numbers, languages and versions combine as freely as filters do, but make other pages.
_is_no_filter = re.compile(r"v?[\d.]+x?|[a-zA-Z]{2}|han[st]|page|latest|stable|dev|index(?:\.\w+)?|").fullmatch
_SORT_ORDER = re.compile(r"/(?:sort(?:[-_]?by|ierung)?|order[-_]?by)[-_/=:][\w-]+(?:/page/\d+)?(?=/?$)")
_WORDS = re.compile(r"%2[0BC]|%7C|%3A|[/+,;~|:=_-]").split
_ENDING = re.compile(r"(?:/(?:page|p)[/-]?\d+)?(?:/|\.html?)?$")
_FEWEST_VALUES = 3


class Role(Enum):
    """What a query parameter says."""

    PAGE = auto()  # which page, or which part of a long list
    FILTER = auto()
    UNKNOWN = auto()


@lru_cache(maxsize=4096)
def role(parameter: str) -> Role:
    name, _, value = parameter.lower().partition("=")
    if (name == "from" and value.isdigit()) or name.startswith("/"):  # a route, as in picture.php?/12
        return Role.PAGE
    if _is_filter_name(name) or (name in ("dir", "view") and value in ("asc", "desc", "grid", "list")):
        return Role.FILTER
    return Role.PAGE if _is_page_name(name) else Role.UNKNOWN


def base_and_extras(url: str) -> tuple[str, list[str]]:
    """The URL with only the parameters that name its page, and the others as `name=value`."""
    address, _, query = url.partition("?")
    if not query:
        return address, []
    naming, extras = [], []
    for parameter in query.split("&"):
        if role(parameter) is Role.PAGE:
            naming.append(parameter)
        else:
            extras.append(parameter)
    return f"{address}?{'&'.join(naming)}" if naming else address, extras


def unsorted(url: str) -> str:
    """The URL without a sort order in its path."""
    return _SORT_ORDER.sub("", url) if "/sort" in url or "/order" in url else url


def _parts(url: str) -> frozenset[str]:
    """The words of the path, and the parameters that do not name the page."""
    return frozenset(_WORDS(_path(url)) + base_and_extras(url)[1])


def _path(url: str) -> str:
    return _ENDING.sub("", urls.path_and_query(url).partition("?")[0], count=1)


class Refinement(Struct, frozen=True, gc=False):
    """Of a URL that adds parts to that of the page which links to it."""

    added: frozenset[str]
    offers: frozenset[str]  # what could have been added at each step
    steps: int


class Filters:
    """The filters of one site: parameters with a filter's name, and parts of URLs that were seen to combine freely."""

    def __init__(self) -> None:
        self.learned: set[str] = set()
        self._offered_after: dict[str, frozenset[str]] = {}

    def refinements(self, url: str, links: list[str], before: Refinement | None) -> dict[str, Refinement]:
        """The links that add to their page's URL. A filter shows itself by staying on offer from step to step."""
        own, last = _parts(url), _WORDS(_path(url))[-1]
        additions = {
            link: frozenset(part for part in parts - own if not _is_no_filter(part))
            for link in links
            if last in link and (parts := _parts(link)) > own
        }
        offers = frozenset[str]().union(*additions.values())
        still_offered = offers & before.offers if before else frozenset()
        if any("=" in part for part in own):  # a link to a section may keep the filters of its page
            still_offered = frozenset(part for part in still_offered if "=" in part)
        if before and still_offered:
            self._learn(before, [added for added in additions.values() if added <= still_offered])
        found = {}
        for link, added in additions.items():
            if before and added and added <= still_offered:
                found[link] = Refinement(added, still_offered, before.steps + 1)
            elif added and len(additions) > 1:
                found[link] = Refinement(added, offers, 1)
        return found

    def _learn(self, before: Refinement, additions: list[frozenset[str]]) -> None:
        """A section's name may be on offer twice, as in /shoes/ and /men/shoes/.

        So it takes a filter's name, a third step, or parts of which each can be added to the others.
        """
        if named := [added for added in additions if any(map(_is_filter_word, added))]:
            self.learned.update(*named)
            if any(map(_is_filter_word, before.added)):
                self.learned |= before.added
        offered = frozenset[str]().union(*additions)
        if before.steps > 1 and len(additions) >= _FEWEST_VALUES:
            self.learned |= offered
        elif before.steps == 1:
            for part in before.added:
                self._offered_after[part] = offered
                mutual = {other for other in offered if part in self._offered_after.get(other, ())}
                if len(mutual) >= _FEWEST_VALUES:
                    self.learned |= mutual | {part}

    def is_filtered(self, url: str) -> bool:
        """Whether a URL seems to be a filtered or sorted list, with no other parameter that may name it."""
        if extras := base_and_extras(url)[1]:
            return all(extra in self.learned or role(extra) is Role.FILTER for extra in extras)
        return unsorted(url) != url or self.combines(url)

    def combines(self, url: str) -> bool:
        """Whether a URL has a part that was seen to combine freely with others."""
        if not self.learned:
            return False
        if not self.learned.isdisjoint(base_and_extras(url)[1]):
            return True
        for segment in reversed(_path(url).split("/")[-2:]):  # the last may be a mere value, as in /size/42/
            if words := [word for word in _WORDS(segment) if not _is_no_filter(word)]:
                return self.learned.issuperset(words)
        return False

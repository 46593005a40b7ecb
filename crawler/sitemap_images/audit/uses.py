"""Which of a page's pictures an audit looks at, and by which URLs."""

from collections.abc import Callable, Iterator
from urllib.parse import unquote

from sitemap_images import records
from sitemap_images.audit.model import NO_LICENCE, Use
from sitemap_images.model import Choice, Decided, Reason, Sighting, Source
from sitemap_images.site import Site
from sitemap_images.sizes import size

_MINOR = (Reason.ICON, Reason.PLACEHOLDER)
_NOT_OURS_TO_ASK = (Reason.OTHER_HOST, Reason.TOO_LONG)


def key(site: Site, url: str) -> int:
    """Equal for the sizes and the spellings of one picture."""
    return records.fingerprint(unquote(size(site.own(url) or url).key))


def uses(
    decided: Decided,
    site: Site,
    in_sitemap: Callable[[set[int]], bool | None],
    leave_out: Callable[[Reason, str], None],
) -> Iterator[Use]:
    licences = decided.facts.licences
    for choice in decided.choices:
        sightings, tag = choice.picture.sightings, choice.picture.tag
        audited = choice.listed or _unlisted(choice, site)
        if choice.reason and not audited:
            leave_out(choice.reason, sightings[0].url)
        for sighting in audited:
            linked = next((each.url for each in sightings if each.source is Source.LINK and each.guess), "")
            yield Use(
                page=decided.page.url,
                hidden=decided.reason,
                url=sighting.url,
                shown=_shown(sightings) or sighting.url,
                linked=linked if site.admits(linked or sighting.url) else "",
                source=sighting.source,
                sources={each.source for each in sightings},
                tag=tag,
                licence=next((licences[each.url] for each in sightings if each.url in licences), NO_LICENCE),
                minor=choice.reason if choice.reason in _MINOR else None,
                in_sitemap=in_sitemap({key(site, url) for url in {each.url for each in sightings}}),
            )


def _unlisted(choice: Choice, site: Site) -> list[Sighting]:
    """The URL to report, of a picture that no sitemap would list. A guess that failed is no fault of the site."""
    sightings = choice.picture.sightings
    if choice.reason in _NOT_OURS_TO_ASK:
        return []
    if choice.reason in _MINOR:  # another host's pixel would count our request as a visit
        return [each for each in sightings[:1] if choice.picture.tag and site.own(each.url)]
    is_download = choice.reason is Reason.FORMAT
    return [each for each in sightings if not each.guess or (each.source is Source.LINK and not is_download)][:1]


def _shown(sightings: list[Sighting]) -> str:
    """Beside a lazy URL, `src` is a stand-in. Of several elements, the smallest file errs towards no finding."""
    for source in (Source.LAZY, Source.SRC):
        if found := [each.url for each in sightings if each.source is source and not each.guess]:
            return found[-1]
    return ""

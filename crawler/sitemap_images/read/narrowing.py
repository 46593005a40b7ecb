"""--within and --without: the parts of a page that its pictures are taken from."""

from sitemap_images.pictures.occurrence import Occurrence
from sitemap_images.read.document import Element
from sitemap_images.read.selectors import Matcher


def mark(elements: list[Occurrence], matcher: Matcher, within: tuple[str, ...], without: tuple[str, ...]) -> None:
    """Set `is_outside` on what the selectors leave out. What no element holds is outside any `within`."""
    if not within and not without:
        return
    wanted = {element for selector in within for element in matcher.select(selector)}
    unwanted = {element for selector in without for element in matcher.select(selector)}

    def is_taken(element: Element) -> bool:
        line = [element, *element.iterancestors()]
        return unwanted.isdisjoint(line) and not (within and wanted.isdisjoint(line))

    for occurrence in elements:
        occurrence.is_outside = not any(map(is_taken, occurrence.elements)) if occurrence.elements else bool(within)

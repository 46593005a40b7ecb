"""The faults of one picture on one page."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from urllib.parse import unquote

from msgspec.structs import astuple

from sitemap_images import urls
from sitemap_images.auditing.collect.pictures import CSS, UNSEEN, SitePicture, Survey
from sitemap_images.auditing.findings import OF_ANY_FILE, UNUSABLE, Kind, Severity
from sitemap_images.auditing.model import LIGHT_BYTES, MAX_TEXT, NO_LICENCE, Element, Fault, File, Use, weight
from sitemap_images.choose import junk
from sitemap_images.model.appearance import Licence
from sitemap_images.model.reasons import Reason, Source
from sitemap_images.options.job import Job
from sitemap_images.pictures.sizes import size
from sitemap_images.site import Site

HIDDEN = {
    Reason.NOINDEX: Kind.PAGE_NOINDEX,
    Reason.NOIMAGEINDEX: Kind.PAGE_NOIMAGEINDEX,
    Reason.GOOGLEBOT: Kind.PAGE_BLOCKED,
}
_FORMATS = {"jpg": "JPEG", "jpeg": "JPEG", "jfif": "JPEG", "webp": "WebP"}
_ASKS_FOR_A_FORMAT = re.compile(r"[?&/,](?:f|fm|format|auto)[=_]|[/:(](?:webp|avif)[/)]").search
_CAMERA = re.compile(
    r"(?:_?(?:img|mg|dsc[nf]?|dcim|pict|pxl|dji|gopr|cimg|imgp|sam|mvimg)[-_ ]?e?\d{4}|p\d{7}|20\d{6}_\d{6}"
    r"|(?:screen[-_ ]?shot|whatsapp[-_ ]image|photo)[-_ ]20\d\d-?\d\d-?\d\d)(?:[-_ .~()\d]|at|am|pm|wa|scaled|x)*",
    re.I,
).fullmatch
_LOOKS_MADE_UP = re.compile(r"[-_]|\d{3}").search
# What editors and programs leave in the field, with or without a number.
_NAMES_NO_SUBJECT = re.compile(
    r"(?:im(?:g|age[mn]?|magine)|pic(?:ture)?|(?:ph|f)oto|bild|graphic|thumb(?:nail)?|banner|slide|alt(?:text)?"
    r"|untitled|placeholder|undefined|null|none|фото|изображение|画像|图片)\d*",
    re.I,
).fullmatch
_LONGEST_ALT = 250  # characters: two long sentences
_MANY_PICTURES = 8  # fewer may well be the views of one product
_UNKNOWN = File()
_MAX_REMEMBERED = 20_000
LICENCE_FIELDS: tuple[str, ...] = Licence.__struct_fields__
_LINKS = ("licence", "licensor")


class Checks:
    def __init__(self, job: Job, site: Site, survey: Survey) -> None:
        self.site, self.survey, self.files = site, survey, survey.files
        self.heavy_bytes, self.oversize = job.heavy_kb * 1000, job.oversize
        self._host = urls.host(site.published(site.root))
        self._is_secure = site.published(site.root).startswith("https:")
        # A logo or a teaser has the same faults on each of its pages.
        self._reach = lru_cache(_MAX_REMEMBERED)(lambda url: list(self._reach_faults(url)))
        self._content = lru_cache(_MAX_REMEMBERED)(lambda url: list(self._content_faults(url)))
        self._picture = lru_cache(_MAX_REMEMBERED)(lambda picture: list(self._picture_faults(picture)))

    def of(self, use: Use, picture: SitePicture, hidden: Reason | None) -> list[Fault]:
        """`hidden` says why Google takes no picture from the page."""
        faults = self._faults(use, picture, hidden)
        is_decoration = use.junk or not picture.is_content
        return [fault for fault in faults if fault.kind in OF_ANY_FILE] if is_decoration else faults

    def is_faulty_at_first_sight(self, use: Use, file: File) -> bool:
        """Whether it has more than a notice, before the rest of the site and the use's other sizes are known."""
        if file.gps or file.moved_to or file.robots_header or use.sources <= UNSEEN:
            return True
        return any(fault.kind.severity is not Severity.NOTICE for fault in self._markup_faults(use, {use.url: file}))

    def _faults(self, use: Use, picture: SitePicture, hidden: Reason | None) -> list[Fault]:
        faults: list[Fault] = []
        sizes = [use.url, *use.others]
        for url in sizes:
            faults += self._reach(url)
        if use.linked and (linked := self.files[use.linked]).fault is Kind.BROKEN and linked.status >= 400:
            faults.append(Fault(Kind.BROKEN_FULL_SIZE, use.linked, linked.detail))
        if self.files[use.url].fault in UNUSABLE:
            return faults
        if hidden:
            return faults if picture.is_open else [*faults, Fault(HIDDEN[hidden], picture.url)]
        faults += self._picture(picture)
        for url in sizes:
            faults += self._content(url)
        faults += self._markup_faults(use, self.files)
        return faults

    def _reach_faults(self, url: str) -> Iterator[Fault]:
        file, published = self.files[url], self.site.published
        if file.fault:
            yield Fault(file.fault, url, file.detail)
        if file.fault in UNUSABLE:
            return
        if file.moved_to:
            yield Fault(Kind.REDIRECTED, url, f"Redirects to {published(file.moved_to)}")
        if junk.expires(url):
            yield Fault(Kind.EXPIRING_URL, url)
        if self._is_secure and published(url).startswith("http:"):
            yield Fault(Kind.INSECURE, url)

    def _content_faults(self, url: str) -> Iterator[Fault]:
        file = self.files[url]
        if file.gps:
            yield Fault(Kind.GPS, url)
        final = file.moved_to or url
        if file.format in ("", "Other") or file.negotiated or not urls.is_image_file(final):
            return
        extension = final.partition("?")[0].rpartition(".")[2].lower()
        if _FORMATS.get(extension, extension.upper()) != file.format and not _ASKS_FOR_A_FORMAT(final):
            yield Fault(Kind.WRONG_EXTENSION, url, f"Named .{extension}, but the content is {file.format}")

    def _picture_faults(self, picture: SitePicture) -> Iterator[Fault]:
        url, file = picture.url, self.files[picture.url]
        if not self.site.own(url) and urls.host(url) != self._host:
            yield Fault(Kind.OTHER_HOST, urls.origin(url) + "/")
        if not picture.is_plain:
            yield _obscurity(picture)
        if picture.is_missed and not file.fault:
            yield Fault(Kind.NOT_IN_SITEMAP, url)
        if picture in self.survey.copies:
            kind, original = self.survey.copies[picture]
            what = "file" if kind is Kind.DUPLICATE_FILE else "photo"
            yield Fault(kind, url, f"The same {what} as {self.site.published(original)}")
        if _CAMERA(_stem(url)):
            yield Fault(Kind.CAMERA_NAME, url)
        if picture.licence != NO_LICENCE or file.licence != NO_LICENCE:
            yield from licence_faults(url, picture.licence, file.licence)

    def _markup_faults(self, use: Use, files: Mapping[str, File]) -> Iterator[Fault]:
        if use.is_loaded and (size := files[use.url].size) > self.heavy_bytes:
            yield Fault(Kind.HEAVY, use.url, weight(size))
        for element in use.elements:
            url, tag, file = element.url, element.tag, files.get(element.url, _UNKNOWN)
            if element.lacks_src:
                yield Fault(Kind.NO_SRC, url, "", tag.place)
            if tag.alt is None:
                yield Fault(Kind.ALT_MISSING, url, "", tag.place)
            elif _is_file_name(tag.alt.strip(), url, use.url):
                yield Fault(Kind.ALT_FILE_NAME, url, f"The alt text is “{tag.alt}”", tag.place)
            elif weakness := self._weakness(tag.alt.strip()):
                yield Fault(Kind.ALT_POOR, url, weakness)  # with no place, as people write these anywhere
            if (tag.width is None or tag.height is None) and not tag.styled:
                yield Fault(Kind.NO_DIMENSIONS, url, "", tag.place)
            if element.is_lazy_hero:
                yield Fault(Kind.LAZY_HERO, url, "The largest picture of the first screen loads lazily", tag.place)
            if file.size > self.heavy_bytes and url != use.url:
                yield Fault(Kind.HEAVY, url, weight(file.size))
            if self._is_oversized(element, file) and self._is_oversized_throughout(use, url, file):
                detail = f"{file.width:,} pixels wide, shown at {element.shown_width or tag.width:,}"
                yield Fault(Kind.OVERSIZED, url, detail, tag.place)

    def _weakness(self, alt: str) -> str:
        """Why an alt text does not describe its picture. An empty one declares a decoration."""
        if not alt:
            return ""
        if len(alt) > _LONGEST_ALT:
            return f"The alt text has {len(alt):,} characters{' or more' * (len(alt) >= MAX_TEXT)}"
        words = "".join(char for char in alt if unicodedata.category(char)[0] not in "PZ")
        if not words or _NAMES_NO_SUBJECT(words):
            return f"The alt text “{alt}” says nothing about the picture"
        sharing = self.survey.alts[alt]
        return f"{sharing:,} different files have the alt text “{alt}”" if sharing >= _MANY_PICTURES else ""

    def _is_oversized(self, element: Element, file: File) -> bool:
        tag = element.tag
        width, height = (element.shown_width, element.shown_height) if element.shown_width else (tag.width, tag.height)
        if not width or width == 1 or tag.responsive or file.format == "SVG" or file.size < LIGHT_BYTES:
            return False
        # A box of another shape crops the file, which must then fill it one way.
        return file.width > width * self.oversize and file.height > (height or 0) * self.oversize

    def _is_oversized_throughout(self, use: Use, url: str, file: File) -> bool:
        """A page that also shows the file large downloads it anyway."""
        return all(self._is_oversized(element, file) for element in use.elements if element.url == url)


def _obscurity(picture: SitePicture) -> Fault:
    """What keeps Google from seeing a picture in the HTML of any page."""
    if picture.sources <= CSS:
        return Fault(Kind.CSS_ONLY, picture.url)
    if picture.sources <= UNSEEN:
        detail = "Appears once scripts have run" if Source.RENDERED in picture.sources else ""
        return Fault(Kind.SCRIPT_ONLY, picture.url, detail)
    return Fault(Kind.LATE, picture.url)


def _stem(url: str) -> str:
    """The file's name, without its size and extension."""
    name = unquote(size(url).key.partition("?")[0].rpartition("/")[2])
    return name.rpartition(".")[0] or name


def _is_file_name(alt: str, *sizes: str) -> bool:
    """“Owl” is a fair alt text for owl.jpg; “owl.jpg” and “barn-owl-2” are not."""
    if "." in alt and urls.is_image_file(alt):
        return " " not in alt or any(alt.rpartition(".")[0].casefold() == _stem(url).casefold() for url in sizes)
    if " " not in alt and _LOOKS_MADE_UP(alt) and any(alt == _stem(url) for url in sizes):
        return True
    return bool(_CAMERA(alt))


def merged_licence(declared: Licence, embedded: Licence) -> Licence:
    """Structured data comes first."""
    if declared == NO_LICENCE:
        return embedded
    return Licence(*(one[:MAX_TEXT] or other for one, other in zip(astuple(declared), astuple(embedded), strict=True)))


def licence_origin(declared: Licence, embedded: Licence) -> str:
    places = {"structured data": declared, "file": embedded}
    return " and ".join(name for name, licence in places.items() if licence != NO_LICENCE)


def is_licensable(licence: Licence) -> bool:
    return bool(urls.absolute(licence.licence))


def licence_lacks(licence: Licence) -> list[str]:
    return [
        name for name in LICENCE_FIELDS if not (is_licensable(licence) if name == "licence" else getattr(licence, name))
    ]


def licence_faults(url: str, declared: Licence, embedded: Licence) -> Iterator[Fault]:
    """An image that claims nothing has no fault: most are not for licensing.

    https://developers.google.com/search/docs/appearance/structured-data/image-license-metadata
    """
    if (licence := merged_licence(declared, embedded)) == NO_LICENCE:
        return
    conflicts = [
        f"{name.capitalize()} is “{one[:MAX_TEXT]}” on the page and “{other}” in the file"
        for name, one, other in zip(LICENCE_FIELDS, astuple(declared), astuple(embedded), strict=True)
        if one and other and not _agree(name, one, other)
    ]
    if conflicts:
        yield Fault(Kind.LICENCE_CONFLICT, url, "; ".join(conflicts))
    if not is_licensable(licence):
        detail = f"The licence “{licence.licence}” is no URL" if licence.licence else ""
        yield Fault(Kind.LICENCE_INCOMPLETE, url, detail or f"Lacks: {', '.join(licence_lacks(licence))}")


def _agree(name: str, one: str, other: str) -> bool:
    """A notice may add a year or a second name, and a URL may differ in its scheme."""
    if name in _LINKS:
        return one.split("//", 1)[-1].rstrip("/") == other.split("//", 1)[-1].rstrip("/")
    words, others = (set(re.findall(r"\w+", text.casefold())) for text in (one, other))
    return words <= others or others <= words

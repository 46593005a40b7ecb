"""What a visitor reads on a page: its title, its heading and its text."""

import re
from collections.abc import Callable
from itertools import chain, islice

from lxml import etree

from sitemap_images import records, urls
from sitemap_images.read.directives import is_inside
from sitemap_images.read.document import Document, Element
from sitemap_images.read.html.images import IMAGE_TAGS

_NOT_TEXT = ("script", "style", "noscript", "template")
_MAX_HEADINGS = 8
_MAX_HEADING_LENGTH = 200
_TOKEN_CHARACTERS = b"0123456789abcdefABCDEF \t\r\n"
_SHORTEST_ECHO = 6

_PAGE = (
    r"(?:(?:the|this|that) )?(?:requested )?(?:web ?)?(?:page|file|url|product|item|article|post|content|document"
    r"|category|image|photo|album|gallery|recipe|event|listing|topic|tag|user|profile|resource)"
)
_LOOKED_FOR = r"(?: (?:that )?you(?: are| re| were)? (?:looking for|requested))?"
_NOT_FOUND = (
    rf"(?:{_PAGE} )?not found|nothing (?:was )?found(?: for .*)?|no such page"
    rf"|{_PAGE}{_LOOKED_FOR} (?:(?:can ?not|can t|could not|couldn t) be found|(?:was not|wasn t|is not) found"
    r"|(?:does not|doesn t) exist(?: any ?more)?|no longer exists|is no longer available|is missing)"
    rf"|we (?:can ?not|can t|could not|couldn t)(?: seem to)? find {_PAGE}{_LOOKED_FOR}"
    r"|(?:(?:die|diese) )?(?:(?:angeforderte|gesuchte|gewünschte) )?(?:seite|datei|produkt|artikel) "
    r"(?:(?:wurde |konnte )?(?:leider )?nicht gefunden(?: werden)?|existiert (?:leider )?nicht)|nichts? gefunden"
    r"|(?:(?:la|cette) )?page (?:demandée )?(?:(?:est )?introuvable|non trouvée|n existe pas|n a pas été trouvée)"
    r"|(?:produit|article) introuvable|(?:producto|produto|artículo) (?:no|não) encontrado|prodotto non trovato"
    r"|(?:(?:la|esta|a) )?p[aá]gina (?:no encontrada|no existe|não (?:foi )?encontrada|non trovata|niet gevonden"
    r"|nu a fost găsită)|no se (?:ha )?(?:encontró|encontrado|encuentra) la página|niet gevonden"
    r"|sidan (?:hittades inte|kunde inte hittas)|siden (?:blev ikke fundet|ble ikke funnet)|sivua ei löy(?:tynyt|dy)"
    r"|nie znaleziono strony|strona nie (?:została znaleziona|istnieje)|stránka (?:nenalezena|nebyla nalezena)"
    r"|az oldal nem található|sayfa bulunamadı|halaman tidak ditemukan|không tìm thấy trang"
    r"|страница не (?:найдена|существует)|сторінк[ау] не знайден[ао]|η σελίδα δε(?:ν)? βρέθηκε|الصفحة غير موجودة"
    r"|(?:お探しの)?ページ[がは]見つかりません(?:でした)?|[页頁]面(?:未找到|不存在)|找不到(?:[页頁]面|網頁|网页)"
    r"|페이지를 찾을 수 없(?:습니다|음)"
)
_ERROR = r"(?:error|fehler|erreur|errore|erro|fout|błąd|ошибка|http)"
_ASIDE = rf"(?:{_ERROR}|404|o+p+s|whoops|ups|oups|hoppla|uh oh|oh no|sorry|we re sorry|lo sentimos|désolé)"
_SAYS_NOT_FOUND = re.compile(rf"(?>{_ASIDE} )*+(?:{_NOT_FOUND})(?> {_ASIDE})*+|{_ERROR} 404|404 {_ERROR}").fullmatch
_ECHO = re.compile(r"(?<!\S)/\S+").sub  # of the path that was asked for
_TITLE_PARTS = re.compile(r"\s[-–—•·/»«~]\s|[|｜]|::|[:,]\s(?=(?i:page|error|404))").split
_SLUG = re.compile(r"/(?!(?:errors?|pages?|static|html|\w\w(?:-\w\w)?)/)[^/?]+/([^/?.]+)(?:/|\.html?)?$").search
_CHALLENGE = re.compile(
    r"just a moment|attention required|one moment please|checking your browser.*|ddos guard|pardon our interruption"
    r"|robot challenge screen|vercel security checkpoint|making sure you re not a bot"
).fullmatch
_HIDING_CLASS = re.compile(r"(?<!\S)(?:(?:is-)?hid(?:e|den)|d-none)(?!\S)").search
_WORDS = re.compile(r"\w+").findall


def title(document: Document) -> str:
    for element in document.elements("title"):
        if element.text and not is_inside(element, "svg", "template"):
            return element.text.strip()
    return ""


class Headlines:
    """What a page calls itself."""

    def __init__(self, document: Document, url: str) -> None:
        self._url, self.title = url, title(document)
        self._title_parts = [_words(part) for part in _TITLE_PARTS(self.title[:_MAX_HEADING_LENGTH])]
        self._document = document
        self._main = self._headings("h1")

    @property
    def name(self) -> int:
        return records.fingerprint("\n".join([self.title, *self._main])) if self.title or self._main else 0

    def say_not_found(self, *, has_pictures: bool) -> bool:
        if self._title_says(self._is_refusal, has_pictures=has_pictures):
            return True
        if not self._main or not all(map(self._is_refusal, self._main)):
            return False
        # Unless it is the empty state of a hidden search, beside a heading that the title repeats.
        return not (has_pictures and any(words in self._title_parts for words in self._headings("h2")))

    def say_challenge(self, *, has_pictures: bool) -> bool:
        return self._title_says(_CHALLENGE, has_pictures=has_pictures)

    def _title_says(self, is_notice: Callable[[str], object], *, has_pictures: bool) -> bool:
        """A title is no verdict over a real page, nor where the heading goes on, as in an article on such errors."""
        if not (said := list(filter(is_notice, self._title_parts))):
            return False
        headings = self._main or self._headings("h2")
        if any(map(is_notice, headings)):
            return True
        return not (has_pictures and headings) and not any(part in words for part in said for words in headings)

    def _is_refusal(self, words: str) -> bool:
        if not _SAYS_NOT_FOUND(words):
            return False
        slug = _SLUG(urls.path_and_query(self._url))
        return not slug or _words(slug[1]) != words  # a post or a product may be called "Not Found"

    def _headings(self, tag: str) -> list[str]:
        """The words of those that are the page's own: not hidden, not the site's name, and not just a number."""
        found = []
        for each in islice(self._document.elements(tag), _MAX_HEADINGS):
            if not (_is_hidden(each) or is_inside(each, "nav", "footer", "aside") or self._leads_away(each)):
                found.append(_words(etree.tostring(each, method="text", encoding=str, with_tail=False)))
        return [words for words in found if words and not words.isdigit()]

    def _leads_away(self, heading: Element) -> bool:
        link = next(chain(heading.iter("a"), heading.iterancestors("a")), None)
        return link is not None and urls.resolve(self._url, link.get("href", "")) != self._url


def is_blank(document: Document) -> bool:
    """Whether it has no text and no image element."""
    unseen = (*_NOT_TEXT, "title")
    for element in document.elements():
        has_text = element.tag not in unseen and (element.tag in IMAGE_TAGS or (element.text or "").strip())
        has_tail = element.getparent() is not None and (element.tail or "").strip()
        if (has_text or has_tail) and not is_inside(element, *unseen):
            return False
    return True


def take_text(document: Document) -> bytes:
    """The title and the text, in UTF-8. This empties the scripts and styles in the tree, so it comes last."""
    for element in list(document.elements(*_NOT_TEXT)):
        element.clear(keep_tail=True)
    return b"".join(etree.tostring(root, method="text", encoding="utf-8") for root in document.roots)


def wording(text: bytes, url: str) -> int:
    """A fingerprint of a text without its numbers, its tokens and any echo of the page's address."""
    address = urls.path_and_query(url)
    path = address.partition("?")[0].rstrip("/")
    for echo in (address, path.rpartition("/")[2], address.rpartition("=")[2]):
        if len(echo) >= _SHORTEST_ECHO:
            text = text.replace(echo.encode(), b"")
    return records.fingerprint(text.translate(None, _TOKEN_CHARACTERS))


def _words(text: str) -> str:
    return " ".join(_WORDS(_ECHO("", text.strip()[:_MAX_HEADING_LENGTH]).lower()))


def _is_hidden(element: Element) -> bool:
    return any(
        each.tag in _NOT_TEXT
        or each.get("hidden") is not None
        or _HIDING_CLASS(each.get("class", ""))
        or "display:none" in each.get("style", "").replace(" ", "")
        for each in (element, *element.iterancestors())
    )

"""Tells by an element's words and markup whether pressing it only reveals more of the page."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import islice

from lxml import etree
from msgspec import Struct

from sitemap_images.read.css.selectors import Matcher
from sitemap_images.read.directives import is_inside
from sitemap_images.read.document import Document, Element
from sitemap_images.rules import actions

MAX_LABEL = 80  # characters; a longer text is no control's
_MAX_WORDS = 7
_NEAR = 4  # ancestors of a button, one of which holds the list that it lengthens


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{words})(?!\S)")


_SHOW = _any_word(
    r"load|show|view|see|display|browse|explore|discover|fetch|expand|laden|lade|(?:an)?zeigen?|an(?:sehen|schauen)"
    r"|nachladen|voir|afficher|charger|montrer|ver|veja|cargar|mostrar?|carregar|exibir|carica|vedi|visualizza"
    r"|toon|tonen|laad|bekijk(?:en)?|weergeven|pokaż|załaduj|wczytaj|zobacz|zobrazit|načíst|visa?|ladda|indlæs|hent"
    r"|last|se|näytä|lataa|göster|yükle|gör|arată|încarcă|vezi|mutass|betöltése|muat|tampilkan|lihat|xem|tải"
    r"|показать|загрузить|смотреть|показати|завантажити|φόρτωση|δείτε|عرض|تحميل|טען|הצג|देखें|दिखाएं|लोड"
)
_MORE = _any_word(
    r"more|all|older|load next|additional|remaining|rest|mehr|weitere|alle|ältere|plus|davantage|suite|tou[st]|toutes"
    r"|m[aá]s|tod[oa]s?|mais|altr[ieo]|più|tutt[ieo]|meer|alles|więcej|kolejne|další|více|mer|fler|flere|mere|lisää"
    r"|fazla(?:sı(?:nı)?)?|multe?|több(?:et)?|további|banyak|lainnya|thêm|ещ[её]|больше|все|ще|більше"
    r"|περισσότερ\w+|المزيد|עוד|और"
)
_THINGS = _any_word(
    r"(?:ph|f)otos?|foto\w+|pictures|pics|image\w*|imágenes|immagini|bilder|produ[ck]t\w*|produits|produtos|prodotti"
    r"|items|results?|resulta\w+|résultats|risultati|ergebnisse|posts|entries|arti[ck]\w+|artículos|beiträge|stories"
    r"|projects|projekte|works?|recipes|фото\w*|товар\w*"
)
_ALBUM = _any_word(r"(?:ph|f)otos|pictures|images|gal+er\w+|bilder")
# These languages put no space between words.
_MORE_UNSPACED = re.compile(
    r"(?:加载|加載|載入|查看|显示|顯示|展开)更多|^更多$|(?:もっと|さらに)(?:見る|みる|表示|読み込)"
    r"|더 ?보기|(?:โหลด|ดู|แสดง)เพิ่ม"
)
_NO_PICTURES = _any_word(
    r"comment\w*|komment\w+|coment\w+|replies|reviews|filt\w+|options|details|info\w*|text|descri\w+|tags|categories"
    r"|bewertungen|avis|reseñas|opiniones|avaliações|recensioni"
)
_ACTING = f"{actions.LOGOUT}|{actions.DESTROY}|{actions.ADD}|{actions.COMMIT}|{actions.CART}"
_ACTS = re.compile(rf"(?<![a-zà-žа-я])(?:{_ACTING})(?![a-zà-žа-я])")  # some languages put no space between words
# These are harmless as the name of a tab: "Book cover", "Close-up".
_MAY_ACT = _any_word(f"{actions.CHANGE}|{actions.MAY_COMMIT}")
_HIDES = _any_word(r"less|fewer|hide|close|prev|previous|weniger|moins|menos|meno|minder|mniej")
_NEXT = _any_word(
    r"next|forward|weiter|nächste[rs]?|vor|suivante?|siguiente|próxim[oa]|seguinte|successiv[oa]|avanti|volgende"
    r"|następn[ya]|dalej|nästa|næste|neste|sonraki|далее|впер[её]д|следующ\w+|次へ|次の\S+|下一\S|다음"
)
_ARROWS = (">", "›", "»", "→", "❯", "▶", "►", "⟩", "〉", "➔", "➜")
_SLIDE = _any_word(r"slide|image|(?:ph|f)oto|picture|page|folie|bild|seite|diapositiv\w|imagen?|imagem|immagine")

# The words of ids, classes and the names of attributes.
_MARKED_MORE = _any_word(r"(?:load|show|view|see) ?more|more (?:btn|button|posts|products|photos)")
_MARKED_ACTS = _any_word(f"{_ACTING}|like")
_MARKED_NEXT = _any_word(r"next|(?:arrow|chevron) right|right arrow")
_MARKED_STEPS = _any_word(r"checkout|wizard|steps?|stepper|survey|quiz|booking")
_MARKED_TAB = _any_word(r"tab|tabs|tablinks?|tablist")
_DECLARES_A_TAB = _any_word(r"role=tab|data-(?:bs-)?toggle=(?:tab|pill)")
_MARKED_PANEL = _any_word(r"pane|panel|tabpanel|content|contents")
_MARKED_DOT = _any_word(r"dots?|bullets?|indicators?|thumb(?:nail)?s?|slide to")
_MARKED_SHOW = _any_word(
    r"carousel|slider|slides?|slideshow|swiper|slick|owl|splide|glide|flickity|embla|gal+er\w+|album|photos"
    r"|pagination|pager"
)

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\s\d!-@\[-`{-¿\u2000-\u2bff\u3000-\u303f\uff01-\uff20]+")
_NOWHERE = frozenset(("", "#", "#!", "javascript:;", "javascript:void(0)", "javascript:void(0);"))
_NAMES_MORE = re.compile(rb"oad[-_]?[mM]ore").search


class Kind(IntEnum):
    """What a control does, in the order in which they are pressed."""

    MORE = 1  # lengthens a list
    NEXT = 2  # turns to the next slide or sheet
    NAMED = 3  # by --click
    TAB = 4  # shows one tab or slide
    FOLD = 5  # opens a part of an accordion


class Control(Struct, frozen=True):
    """An element that can be pressed, and is neither a link to a page nor a form's submit button."""

    key: str = ""  # the same when a framework has made the element anew
    text: str = ""
    title: str = ""  # its aria-label or title
    marks: str = ""  # its id, classes, role and data attributes
    around: str = ""  # the marks of its nearest ancestors
    row: str = ""  # those of the element that holds it and others like it
    by_picture: bool = False  # it shares a small part of the page with a picture, and with no field
    folded: bool = False  # it says that it opens a part of the page, which is empty or holds images
    in_menu: bool = False
    selector: int | None = None  # the first --click that matches it


@lru_cache(maxsize=4096)
def kind_of(control: Control) -> Kind | None:
    """Returns None for a control that could act, or is not known to reveal anything."""
    if control.selector is not None:
        return Kind.NAMED
    labels = [_words(control.text), _words(control.title)]
    label, marks = " ".join(labels), _words(control.marks)
    if _ACTS.search(label) or _MARKED_ACTS.search(marks):
        return None
    if _DECLARES_A_TAB.search(control.marks):
        return Kind.TAB
    if _MAY_ACT.search(label) or _HIDES.search(label):
        return None
    if any(map(_asks_for_more, labels)) or _MARKED_MORE.search(marks):
        return None if _NO_PICTURES.search(label) else Kind.MORE
    around = f"{marks} {_words(control.around)}"
    in_show = bool(_MARKED_SHOW.search(around))
    if _NEXT.search(label) or _MARKED_NEXT.search(marks) or control.text in _ARROWS:
        # Elsewhere, "Next" is a step of a checkout or a survey.
        turns = in_show or control.by_picture or _SLIDE.search(label) or _THINGS.search(label)
        return Kind.NEXT if turns and not _MARKED_STEPS.search(around) else None
    if control.in_menu and not in_show:
        return None
    if _MORE.fullmatch(label.strip()):
        return Kind.MORE
    marks += " " + _words(control.row)
    is_tab = _MARKED_TAB.search(marks) and not _MARKED_PANEL.search(marks)
    is_dot = in_show and (_MARKED_DOT.search(marks) or _SLIDE.search(label) or control.text.isdigit())
    if is_tab or is_dot or (_SHOW.search(label) and _ALBUM.search(label)):
        return Kind.TAB
    return Kind.FOLD if control.folded else None


def is_an_action(name: str) -> bool:
    """Whether a name, such as the end of a URL's path, is a word that would keep a button from being pressed."""
    return bool(_ACTS.fullmatch(_words(name)) or _MAY_ACT.fullmatch(_words(name)))


def hides_pictures(document: Document, selectors: tuple[str, ...] = ()) -> bool:
    """Whether a page as served has what --click names, or a load-more button near pictures and no next page."""
    if any(_matches(document, selector) for selector in selectors):
        return True
    if not any(_loads_more(each) and _is_near_pictures(each) for each in _buttons(document)):
        return False
    return not any("next" in each.get("rel", "").split() for each in document.having("rel"))


def _buttons(document: Document) -> Iterator[Element]:
    yield from document.elements("button")
    yield from (each for each in document.having("onclick") if each.tag != "a")
    yield from [each for each, href in document.attributes("href") if href in _NOWHERE and each.tag == "a"]
    # Other elements are known by their names, and need a script to do anything.
    named = [each for name in ("class", "id") for each, value in document.attributes(name) if "ore" in value]
    marked = [each for each in named if each.tag in ("a", "div", "span", "input") and _is_marked_more(each)]
    if marked and next(document.elements("script"), None) is not None and _NAMES_MORE(document.source):
        yield from marked


def _words(text: str) -> str:
    return " ".join(_WORD_BREAK.sub(" ", text).lower().split())


def _asks_for_more(label: str) -> bool:
    if _MORE_UNSPACED.search(label):
        return True
    if label.count(" ") >= _MAX_WORDS or not (more := _MORE.search(label)):
        return False
    # "More photos" asks for them, and "A free product - all" is the name of one.
    return bool(_SHOW.search(label) or _THINGS.search(label, more.end()) or _THINGS.match(label))


def _marks(element: Element) -> str:
    return f"{element.get('id', '')} {element.get('class', '')}"


def _is_marked_more(element: Element) -> bool:
    if len(element) or element.get("href"):
        return False
    return bool(_MARKED_MORE.search(_words(_marks(element))))


def _loads_more(element: Element) -> bool:
    text = element.text or ""
    if len(element):
        text = etree.tostring(element, method="text", encoding="unicode", with_tail=False)
    text = text.strip() or element.get("value", "")
    if len(text) > MAX_LABEL or not _is_load_more(text, element.get("aria-label", ""), _marks(element)):
        return False
    row = " ".join(f"{_marks(each)} {' '.join(each.keys())}" for each in (element, *islice(element.iterancestors(), 2)))
    if "filt" in row.lower():  # its "Show all" undoes a choice
        return False
    submits = element.tag == "button" and element.get("type") != "button" and is_inside(element, "form")
    return not (submits or element.get("aria-expanded") or is_inside(element, "nav", "header", "footer"))


@lru_cache(maxsize=4096)
def _is_load_more(text: str, title: str, marks: str) -> bool:
    """A bare "More" is worth a press, but is mostly a menu."""
    return kind_of(Control(text=text, title=title, marks=marks, in_menu=True)) is Kind.MORE


def _is_near_pictures(element: Element) -> bool:
    holder = [element, *islice(element.iterancestors(), _NEAR)][-1]
    return next(holder.iter("img"), None) is not None


def _matches(document: Document, selector: str) -> bool:
    try:
        return bool(Matcher(document).select(selector))
    except ValueError:  # only a browser knows it
        return False

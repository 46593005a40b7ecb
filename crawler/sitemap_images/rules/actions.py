"""Tells a link or a button that changes a cart, an account or a page from one that only shows something.

A path segment, a parameter's name or a command's value is a *phrase* if it consists of nothing but the words below.
So `add-to-cart` and `doLogout` are phrases, and `how-to-remove-stains` is not.
"""

import re
from enum import IntEnum
from functools import lru_cache
from urllib.parse import unquote_plus

LOGOUT = (
    "log[-_ ]?o(?:ut|ff)|sign[-_ ]?o(?:ut|ff)|abmelden|ausloggen|d[eé]connexion|(?:[sm]e[-_ ])?d[eé]connecter"
    "|cerrar[-_ ]?sesi[oó]n|desconectar|disconnetti|uitloggen|wyloguj|logga[-_ ]?ut|log[-_ ]?ud|odhl[aá]sit|выйти|выход"
)
DESTROY = (
    "remove|delete|destroy|discard|unsubscribe|entfernen|l(?:oe|ö|o)schen|supprimer|retirer|eliminar|borrar|quitar"
    "|elimina|rimuovi|excluir|verwijder(?:en)?|usu[nń]|удалить|删除|削除|삭제"
)
# These act on a basket, or on something that has an id.
ADD = (
    "hinzuf(?:ue|ü|u)gen|ajout(?:er)?|a[nñ]adir|agregar|aggiungi|adicionar|toevoegen|dodaj|ekle|l[aä]gg"
    "|tilf(?:oe|ø|o)j|p[rř]idat|добавить|(?:up|down)?vote|subscribe|buy[-_ ]?now"
)
# So do these, but a tab may have one in its name.
CHANGE = "add|del|remover|(?:un)?like|(?:un)?follow|cancel|trash|undo|mark[-_ ]?(?:as)?read|save[-_ ]?for[-_ ]?later"
# These act on a basket only.
FILL = "update|change|clear|empty|move|toggle|(?:in|de)cre(?:ase|ment)|leeren|vider|vaciar"
# These act on a link that is marked, or that has a token.
REACT = "rate|(?:un)?watch|flag|report|react|buy|reserve|merken|clear|toggle"
# These act on a button. In a URL, they name a page with a form.
COMMIT = (
    r"buy|pay|send|submit|publish|confirm|donate|(?:log|sign) ?(?:in|up)|register|kaufen|bestellen|abonn\w+|senden"
    r"|anmelden|acheter|commander|envoyer|comprar|enviar|suscrib\w+|acquista|kopen|kup|купить"
)
MAY_COMMIT = "order|post|save|book|reserve|apply|accept|agree|allow|download|upgrade|claim"
CART = (
    "cart|basket|checkout|wish[-_ ]?lists?|waren?korb|merkzettel|merkliste|wunschliste|panier|carrito|cesta|carrello"
    "|carrinho|koszyka?|sepete?|winkel(?:wagen|mand(?:je)?)|varukorg(?:en)?|kurv|ko[sš][ií]ku?|корзин[ауы]"
    "|购物车|購物車|カート|장바구니"
)
_BASKET = f"{CART}|bag|trolley|watchlist|favou?rites?|favs?|compare|quote|favoris|favoritos|preferiti"
_INTO = "(?:in|auf)[-_ ]?(?:den|die)"  # which needs no verb
_TO = "to|from|2|zum|zur|aus|au|aux|du|al|ao|dal|aan|uit|till?|do|i|в|из"
_OTHER = (
    "my|all|ajax|shopping|items?|products?|article|line|post|comment|user|customer|member|account|session|photo|image"
    "|file|review|coupon|list|registry|id|dem|der|la|btn|button|link|action"
)
_NONCE = (
    r"(?![\w-]*?(?:an|re|d[eé]|pro|é)nonce)[\w-]*nonce|_?[cx]srf[\w-]*|_(?:xf)?token|form_key|my_post_key|sesskey|sectok"
    r"|authenticity_token|__requestverificationtoken|security(?==[0-9a-f]{10}\b)"
)
_COMMAND = r"(?:\w+[-_])?(?:action|act|do|op|cmd|task|mode|route|controller|dispatch|fu?nc|ajax)|a|r"
_VERB = f"{LOGOUT}|{DESTROY}|{ADD}|{CHANGE}|{FILL}|{_INTO}"

_may_act = re.compile(rf"[/?&=:.;](?:(?:{_BASKET}|{_TO}|{_OTHER})[-_ ]?){{0,4}}(?:{_VERB})").search
_has_nonce = re.compile(rf"[?&](?:{_NONCE})=[^&]|/form_key/").search
# A name or a command is a programmer's word and no headline, so it needs no whole phrase.
_has_acting_parameter = re.compile(
    rf"[?&](?:(?:{_COMMAND})=)?(?:[\w-]*add[-_]?to[-_]?(?:{_BASKET})|(?:remove|delete)[-_]\w+(?:[=&]|$))"
    rf"|[?&](?:wish[-_]?list|favou?rite|compare|buy)=\d+(?:&|$)|[?&](?:{_COMMAND})=(?:buy|to(?:{_BASKET}))&"
    rf"|/(?:{REACT}|{_VERB})(?:/[^?]*)?\?(?:.*&)?token="
).search
_phrase = re.compile(
    rf"(?:(?:(?P<logout>{LOGOUT})|(?P<destroy>{DESTROY})|(?P<change>{ADD}|{CHANGE})|(?P<fill>{FILL})|(?P<into>{_INTO})"
    rf"|(?P<basket>{_BASKET})|(?P<to>{_TO})|{_OTHER})[-_ ]{{0,2}}){{1,6}}?\d*"
).fullmatch
_is_command = re.compile(_COMMAND).fullmatch
_parts = re.compile(r"[/:;.]").split
_has_id = re.compile(r"(?:^|&)\w*(?:id|item|product|sku|token)\w*=").search
_is_token = re.compile(r"(?=(?:.*?\d[a-z]){2})[\w-]{16,}").fullmatch
_is_year = re.compile(r"(?:19|20)\d\d").fullmatch
_without_dates = re.compile(r"/(?:19|20)\d\d(?:/[01]?\d(?:/[0-3]?\d)?)?(?=/\D)").sub
_VERBS = frozenset({"logout", "destroy", "change", "fill", "into"})
# Here a verb is what a page is about, even with credentials: in a manual, or as the name of a post or a product.
_is_topic = re.compile(
    r"/(?:tags?|categor(?:y|ies)|topics?|wiki|docs?|documentation|manual|reference|guides?|help|glossary|search"
    r"|(?:19|20)\d\d/\d\d(?:/\d\d)?)/(?!.*(?<![^/])(?<!page/)\d+(?![^/]))|\.html?$"
    r"|^(?:/shop|/[a-z]{2}(?:-[a-z]{2})?)?/(?:blogs?|news|articles?|posts|stories|pages|products?|collections|albums?"
    r"|bands?|artists?|songs?|music|films?|movies?|books?|galler(?:y|ies)|projects?|services?|events?|recipes?|bags)"
    r"/(?!add[-_]?to)[^/]+(?:/page/\d+)?/?$"
).search
starts_with_a_verb = re.compile(rf"\W*+(?:{DESTROY}|{ADD}|{CHANGE}|{REACT})(?!\w)", re.I).match
names_a_verb = re.compile(
    rf"[/?&=](?:{DESTROY}|{ADD}|{CHANGE}|{REACT})(?:[-_](?:id|item|product|post))?(?![^/?&=.])", re.I
).search


class Act(IntEnum):
    """How sure it is that a request would change something."""

    NONE = 0
    BY_WORDS = 1  # which the site's sitemap, --seed and --keep overrule
    SURELY = 2


@lru_cache(maxsize=8_192)
def of(url: str, *, has_credentials: bool, nonces: bool = True) -> Act:
    """With credentials there is more to lose, so a word in the path is enough."""
    text = url[url.index("/", 8) :].lower()
    if "%" in text or "+" in text:
        text = unquote_plus(text)
    path, _, query = text.partition("?")
    if (nonces and (query or "form_key" in path) and _has_nonce(text)) or (query and _has_acting_parameter(text)):
        return Act.SURELY
    if not _may_act(text):
        return Act.NONE
    has_id = bool(_has_id(query))
    in_path = _words(path, has_id=has_id)
    if _is_commanded(query, in_path & {"basket"}) or (has_credentials and "logout" in in_path):
        return Act.SURELY
    by_a_word = has_credentials and _add_up(in_path) and (has_id or not _is_topic(path))
    return Act.BY_WORDS if by_a_word or _is_a_route(path, has_id=has_id) else Act.NONE


def may_act(url: str) -> bool:
    """For a request that is no link, such as a script's. A signed file has a nonce too."""
    return bool(of(url, has_credentials=True, nonces=False))


@lru_cache(maxsize=4_096)
def is_acting_class(classes: str) -> bool:
    return any(_add_up(_words(each)) for each in classes.lower().split())


def _is_commanded(query: str, around: set[str]) -> bool:
    has_id = bool(_has_id(query))
    for parameter in query.split("&"):
        name, _, value = parameter.partition("=")
        if _add_up(_words(name.partition("[")[0], has_id=value[:1].isdigit() or has_id) | around):
            return True
        if _is_command(name) and _add_up(_words(value, has_id=True)):
            return True
        if name == "title" and "logout" in _words(value):  # a wiki's page
            return True
    return False


def _is_a_route(path: str, *, has_id: bool) -> bool:
    """/cart/add, /add-to-cart, /posts/3/delete, /delete.php?id=3 or /unsubscribe/TOKEN; not /tattoo/remove."""
    segments = _without_dates("", path).strip("/").split("/")
    in_a_basket = False
    for before, segment, after in zip(["", *segments], segments, [*segments[1:], ""], strict=False):
        kinds = _words(segment.partition(".")[0]) - {"id"}
        if kinds & _VERBS and (in_a_basket or ("basket" in kinds and kinds & {"to", "into"})):
            return True
        is_aimed = before.isdigit() or _is_token(before) or _is_token(after) or (has_id and not after)
        if is_aimed and kinds & {"destroy", "change"} and not segment[-1].isdigit():
            return True
        in_a_basket |= "basket" in kinds and not kinds & _VERBS
    return False


def _words(text: str, *, has_id: bool = False) -> set[str]:
    """The kinds of word in the phrases of a path, a name or a value; and `id` if a verb has a number beside it."""
    parts = ["", *_parts(text), ""]
    kinds = {"id"} if has_id else set()
    for before, part, after in zip(parts, parts[1:], parts[2:], strict=False):
        if phrase := _phrase(part):
            kinds.update(kind for kind, word in phrase.groupdict().items() if word)
            numbers = [each for each in (before, after) if each.isdigit()]
            if phrase["change"] and any(part != "vote" or not _is_year(number) for number in numbers):
                kinds.add("id")
    return kinds


def _add_up(kinds: set[str]) -> bool:
    """Whether these kinds of word make an action."""
    if "change" in kinds and "id" in kinds:
        return True
    return bool(kinds & {"logout", "destroy"} or ("basket" in kinds and kinds & _VERBS))

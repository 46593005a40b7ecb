"""Which control is pressed next, and which of the requests that follow are let through."""

import re
from collections import Counter
from urllib.parse import unquote_plus

from sitemap_images import urls
from sitemap_images.read.html.controls import Control, Kind, is_an_action, kind_of
from sitemap_images.rules import actions
from sitemap_images.web.messages import Request

MAX_PRESSES = 300  # on one page
MAX_REPEATS = 100  # of one control
# Presses in a row that bring nothing new, after which a control is spent. Carousels load a few slides ahead.
_TRIES = {Kind.MORE: 2, Kind.NEXT: 4}
_AGAIN = max(Kind) + 1  # the turn of a named control that has brought something

_MUTATION = re.compile(r"""(?:^|["=}]|\\n)\s*mutation\b[\s\w\\]*[({@]""").search
# The fields of JSON and of multipart forms that say what to do.
_COMMAND = re.compile(r'"(action|op|cmd|do|task|method|operationName)"\s*(?::\s*")?([\w./:-]+)').findall
_ASKS_FOR_A_PART = re.compile(
    r"(?<![a-z])(?:paged?|offset|cursor|after|skip|start|limit|query|queries|search|graphql|more|loadmore|tab|slide"
    r"|filters?|list|gallery|photos|images|get|load|fetch)(?![a-z])"
).search
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_MAX_BODY = 16 * 1024  # that is looked at


class Presses:
    """The presses on one page. Lists and slides are run to their end again after each tab or named control."""

    def __init__(self) -> None:
        self.at_a_limit = False
        self._times: Counter[str] = Counter()
        self._in_vain: Counter[str] = Counter()  # since the control last brought something
        self._fruitful: set[str] = set()
        self._astray: set[str] = set()

    def choose(self, controls: list[Control]) -> Control | None:
        """Returns the control to press next, or None when all are spent."""
        named = Counter(control.selector for control in controls)
        turns = {}
        for control in controls:
            if turn := self._turn(control, is_only_match=named[control.selector] == 1):
                turns[control] = turn, control.selector or 0
        if turns and self._times.total() >= MAX_PRESSES:
            self.at_a_limit = bool(self._fruitful)
            return None
        return min(turns, key=turns.__getitem__, default=None)

    def note(self, control: Control, *, fruitful: bool) -> None:
        """Takes in a press, and whether it brought a new picture or link."""
        kind, is_first = kind_of(control), not self._times[control.key]
        self._times[control.key] += 1
        self._in_vain[control.key] += 1
        if is_first and (kind is Kind.NAMED or (fruitful and kind not in _TRIES)):
            self._in_vain.clear()
        if fruitful:
            self._in_vain[control.key] = 0
            self._fruitful.add(control.key)
            self.at_a_limit |= self._times[control.key] == MAX_REPEATS
        elif kind is Kind.NAMED:
            self._fruitful.discard(control.key)

    def strayed(self, control: Control) -> None:
        """Takes in a press that led to another page."""
        self._times[control.key] += 1
        self._astray.add(control.key)

    def _turn(self, control: Control, *, is_only_match: bool) -> int | None:
        kind, times = kind_of(control), self._times[control.key]
        if not kind or control.key in self._astray or times >= MAX_REPEATS:
            return None
        if kind in _TRIES:
            return kind if self._in_vain[control.key] < _TRIES[kind] else None
        if not times:
            return kind
        # It may be a load-more button in words that we do not know.
        return _AGAIN if kind is Kind.NAMED and is_only_match and control.key in self._fruitful else None


def only_reads(request: Request, *, named: bool) -> bool:
    """Whether a request that follows a press is safe to make. Only after a `named` one may that be in doubt."""
    body = (request.body or b"")[:_MAX_BODY].decode(errors="replace")
    fields = "" if body.startswith(("{", "[", "--")) else body
    commands = "".join(f"&action={value}" for _, value in _COMMAND(body))
    address, _, query = request.url.partition("?")
    if actions.may_act(f"{address}?{query}&{fields}{commands}") or _MUTATION(unquote_plus(f"{query}\\n{body}")):
        return False
    name = address.rstrip("/").rpartition("/")[2].partition(".")[0]
    if named or (request.method != "POST" and not is_an_action(name)):
        return True
    words = _CAMEL_HUMP.sub(" ", f"{urls.path_and_query(request.url)} {body}").lower()
    return bool(_ASKS_FOR_A_PART(words))

"""https://html.spec.whatwg.org/multipage/images.html#parse-a-srcset-attribute"""

import re

from msgspec import Struct

_SPACE = " \t\n\r\f"
# A URL runs to the next space. Unless it ends in a comma, descriptors follow, up to a comma outside parentheses.
# A lone width, by far the most common, has a group of its own.
_CANDIDATE = re.compile(
    rf"([^{_SPACE},][^{_SPACE}]*+)(?:(?<=,)| ([1-9][0-9]{{0,8}})w(?:,|\Z)|((?>[^,(]++|\([^)]*+\)?)*+))"
)
_DESCRIPTOR = re.compile(rf"(?>[^{_SPACE}(]++|\([^)]*+\)?)++")
_VALID = re.compile(r"([0-9]{1,9})([wh])|(-?(?:[0-9]++(?:\.[0-9]++)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?)x").fullmatch


class Candidate(Struct, frozen=True, array_like=True, gc=False):
    url: str
    width: int = 0
    density: float = 1
    hint: int = 0  # the width that the name of its attribute or key suggests

    @property
    def suggested_width(self) -> int:
        return self.hint or (int(min(self.density, 9) * 1_000) if self.density > 1 else 0)


def parse(srcset: str) -> list[Candidate]:
    candidates = []
    for url, width, descriptors in _CANDIDATE.findall(srcset):
        if width:
            candidates.append(Candidate(url, int(width)))
        elif candidate := _described(url.rstrip(","), descriptors):
            candidates.append(candidate)
    return candidates


def _described(url: str, descriptors: str) -> Candidate | None:
    values: dict[str, float] = {}
    for descriptor in _DESCRIPTOR.findall(descriptors):
        if not (found := _VALID(descriptor)):
            return None
        unit, value = found[2] or "x", float(found[1] or found[3])
        if unit in values or not 0 <= value < float("inf") or (value == 0 and unit != "x"):
            return None
        values[unit] = value
    if values.keys() - {"x"} and ("x" in values or "w" not in values):
        return None
    return Candidate(url, int(values.get("w", 0)), values.get("x", 1))

"""Joins marks that state one amount or thing between them, so that it is flown once."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from citynav_bt.instruction import quantities
from citynav_bt.instruction.heights import FLOOR_M
from citynav_bt.models.reader.marks import Mark

_IN_PIECES = ("angle", "compass", "level")
_THINGS = ("to", "pass", "near", "avoid", "toofar")
_NEVER_ADJOINING = (*_THINGS, "junction", "light", "again", "gap")  # "next", "light" is one light
_SIDES = ("left", "right")
_RESTATED = ("by", "height", "dist")
_RIGHT_ANGLE = re.compile(r"right[ -]angles?\b", re.IGNORECASE)  # a unit, and no side
_ROUNDING = 0.12
_ASIDE = 20  # characters, at most, between an amount and its restatement


def said_once(text: str, marks: Sequence[Mark]) -> list[Mark]:
    """Return marks in the same order, with each amount and thing in one."""
    joined: list[Mark] = []
    for mark in marks:
        if mark.role == "right" and (unit := _RIGHT_ANGLE.match(text, mark.start)):
            mark = Mark("angle", *unit.span())
        last = joined[-1] if joined else None
        if last and mark.role == "back" and last.role in _SIDES and _adjoin(text, last, mark):
            joined[-1] = mark  # "right round" is one turn
        elif last is None or last.role != mark.role or last.end > mark.start:
            joined.append(mark)
        elif mark.role in _NEVER_ADJOINING and text[last.end : mark.start] == " ":
            joined[-1] = Mark(mark.role, last.start, mark.end, mark.values or last.values)
        elif mark.role in _IN_PIECES and _adjoin(text, last, mark):
            joined[-1] = replace(last, end=mark.end)
        elif not (mark.role in _RESTATED and _restates(text, last, mark)):
            joined.append(mark)
    return joined


def _adjoin(text: str, first: Mark, second: Mark) -> bool:
    return first.end <= second.start and text[first.end : second.start].strip() in ("", "a")


def _restates(text: str, first: Mark, second: Mark) -> bool:
    """Tell whether an amount is the one before in another unit: "200 feet, that's 60 metres"."""
    words = [text[each.start : each.end] for each in (first, second)]
    if second.start - first.end > _ASIDE or not all(map(quantities.has_unit, words)):
        return False
    amounts = filter(None, map(quantities.amount_in, words))
    one_m, other_m = (it.number * (FLOOR_M if it.unit == "floors" else 1) for it in amounts)
    one, other = (quantities.number_in(each) or 1 for each in words)
    is_one_unit = math.isclose(one_m * other, other_m * one, rel_tol=0.01)
    return not is_one_unit and math.isclose(one_m, other_m, rel_tol=_ROUNDING)

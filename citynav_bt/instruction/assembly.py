"""Builds a plan from marks in flying order. It sees their roles and numbers, and no grammar."""

import math
import re
from collections.abc import Sequence
from typing import TypeVar

from pydantic import ValidationError

from citynav_bt.instruction import quantities, references
from citynav_bt.instruction.heights import FLOOR_M
from citynav_bt.instruction.plan import JUNCTION, MOST_STEPS, SLIGHT_DEG, START, Plan, Step
from citynav_bt.instruction.repeats import said_once
from citynav_bt.instruction.sources import Draft, Ledger, Sources
from citynav_bt.models.reader.marks import Mark

T = TypeVar("T")

_TURN_DEG = {None: 90.0, "slight": SLIGHT_DEG, "sharp": 135.0}
_SIDES = ("left", "right", "back")
_LENGTHS = {"m": "distance_m", "blocks": "blocks", "paces": "paces"}
_ARMS = re.compile(r"\w+[- ]way\b", re.IGNORECASE)  # a unit: "4-way" counts arms, not junctions
_THING = ("what", "named", "side")
_AMOUNTS = ("by", "height", "dist", "gap")
_MOST_REPEATS = 9
_SAME_PHRASE = 40  # characters between a turn and its angle or its number of times


class _NoAmountError(Exception):
    """Marked words that state no amount which the tables know."""


def assemble(text: str, marks: Sequence[Mark]) -> Plan:
    """Return the plan that marks spell out, with the words of those that it could not use."""
    return _Assembly(text, said_once(text, marks)).plan()


class _Assembly:
    """What is on the way gathers in an open `go` step, which a place, turn or climb closes."""

    def __init__(self, text: str, marks: Sequence[Mark]) -> None:
        self._text = text
        self._marks = marks
        self._steps: list[Draft] = []
        self._open: Draft | None = None
        self._measured = False  # the open step's length is all of it, so no place can join it
        self._junctions = 0  # counted since the last turn
        self._turn_of = {mark: self._nearest_turn(mark) for mark in marks}
        self._slid_deg = 0.0  # how far a move aside has turned the drone from the way it is to face
        self._is_sliding = False  # that move has yet to be given its length
        self._unread: list[str] = []
        self._avoided: list[Draft] = []  # named before the first stretch, which they belong to

    def plan(self) -> Plan:
        ledger = Ledger()
        for mark in self._marks:
            try:
                getattr(self, f"_read_{mark.role}")(mark)
            except _NoAmountError:
                self._read_odd(mark)
            else:
                ledger.note(self._spans_of(mark), self._drafts)
        self._close()
        if self._avoided:
            self._steps.append({"do": "go", "avoiding": self._avoided})
        checked = [(step, draft) for draft in self._steps if (step := self._checked(draft))]
        steps = [step for step, _ in checked]
        self._unread += ["all after the first 200 steps"] * (len(steps) > MOST_STEPS)
        plan = Plan(steps=tuple(steps[:MOST_STEPS]), not_understood=tuple(self._unread))
        return plan.read_from(Sources(tuple(ledger.of(it) for _, it in checked[:MOST_STEPS])))

    @property
    def _drafts(self) -> list[Draft]:
        """The steps so far, with the open one."""
        return [*self._steps, *filter(None, [self._open])]

    def _spans_of(self, mark: Mark) -> list[tuple[int, int]]:
        """A turn's angle and its number of times go with the turn."""
        if mark.role == "odd" or self._turn_of[mark]:
            return []
        details = [each for each, to in self._turn_of.items() if to is mark]
        return [(each.start, each.end) for each in (mark, *details)]

    def _checked(self, draft: Draft) -> Step | None:
        try:
            return Step.model_validate(draft)
        except ValidationError as error:
            self._unread.append(str(error.errors()[0]["input"])[:80])
            return None

    def _words(self, mark: Mark) -> str:
        return " ".join(self._text[mark.start : mark.end].split())

    def _amount(self, mark: Mark) -> quantities.Amount:
        amounts = [it for it in self._marks if it.role in _AMOUNTS and it.start < mark.start]
        if mark.value("ratio"):  # "twice that", "the same again"
            alike = [it for it in amounts if it.role == mark.role] or amounts
            earlier = self._amount(_stated(max(alike, key=lambda it: it.start, default=None)))
            number = earlier.number * quantities.ratio_in(self._words(mark))
            return quantities.Amount(round(number, 2), earlier.unit)
        with_units = [it for it in amounts if quantities.has_unit(self._words(it))]
        last = max(with_units, key=lambda it: it.start, default=None)
        before = self._words(last) if last else ""
        is_alike = last is not None and last.role == mark.role == "dist"
        return _stated(quantities.amount_in(self._words(mark), before, counts_too=is_alike))

    def _read_odd(self, mark: Mark) -> None:
        self._unread.append(self._words(mark))

    # Heights

    def _read_up(self, mark: Mark) -> None:
        self._climb()

    def _read_down(self, mark: Mark) -> None:
        self._close()
        if not self._last_is({"do": "climb", "down": True}):
            self._steps.append({"do": "climb", "down": True})

    def _read_by(self, mark: Mark) -> None:
        amount = self._amount(mark)
        if amount.unit in ("blocks", "paces"):  # no height is measured in those
            if self._last_is({"do": "climb"}) or self._last_is({"do": "climb", "down": True}):
                self._steps.pop()
            self._read_dist(mark)
            return
        step = self._climb(either_way=True)
        sign = -1 if step.pop("down", False) else 1
        step["by_floors" if amount.unit == "floors" else "by_m"] = sign * amount.number

    def _read_height(self, mark: Mark) -> None:
        amount = self._amount(mark)
        if amount.unit != "m":  # "a metre" is a height, and "the top floor" is not
            _stated(quantities.number_in(self._words(mark)))
        step = self._climb(either_way=True)
        is_a_floor = amount.unit == "floors" or (
            quantities.is_ordinal(self._words(mark)) and not quantities.has_unit(self._words(mark))
        )
        if is_a_floor:
            step["to_floor"] = quantities.number_in(self._words(mark))
        else:
            step["to_m"] = amount.number

    def _read_level(self, mark: Mark) -> None:
        self._climb(either_way=True)["level"] = self._words(mark)

    def _read_land(self, mark: Mark) -> None:
        self._close()
        if self._last_is({"do": "climb", "down": True}) or self._last_is({"do": "land"}):
            self._steps.pop()
        self._steps.append({"do": "land"})

    def _climb(self, *, either_way: bool = False) -> Draft:
        """Return the climb that was just named with no amount, or a new one."""
        self._close()
        descends = either_way and self._last_is({"do": "climb", "down": True})
        if not (descends or self._last_is({"do": "climb"})):
            self._steps.append({"do": "climb"})
        return self._steps[-1]

    def _last_is(self, draft: Draft) -> bool:
        return self._steps[-1:] == [draft]

    # Turns

    def _read_left(self, mark: Mark) -> None:
        self._turn_by(mark, -1, _TURN_DEG[mark.value("size")])

    def _read_right(self, mark: Mark) -> None:
        self._turn_by(mark, 1, _TURN_DEG[mark.value("size")])

    def _read_back(self, mark: Mark) -> None:
        if self._open or not self._last_is({"do": "turn", "degrees": 180}):  # "turn round, go back"
            self._turn_by(mark, 1, 180)

    def _read_angle(self, mark: Mark) -> None:
        degrees = _stated(quantities.angle_in(self._words(mark)))
        if self._turn_of[mark] is None:
            self._turn(degrees=degrees)

    def _read_times(self, mark: Mark) -> None:
        _stated(self._turn_of[mark] and quantities.number_in(self._words(mark)))

    def _read_clock(self, mark: Mark) -> None:
        hour = _stated(quantities.hour_in(self._words(mark)))
        degrees = _wrapped(30 * hour)
        last = self._steps[-1] if self._steps and not self._open else {}
        if (
            set(last) == {"do", "degrees"} and last["degrees"] * degrees > 0
        ):  # "left, to 11 o'clock"
            last["degrees"] = degrees
        else:
            self._turn(degrees=degrees)

    def _read_compass(self, mark: Mark) -> None:
        heading = _stated(quantities.heading_in(self._words(mark)))
        self._close()
        if not self._steps or set(self._steps[-1]) != {"do", "degrees"}:  # "left, to face north"
            self._turn()
        self._steps[-1]["heading_deg"] = heading

    def _read_face(self, mark: Mark) -> None:
        self._close()
        if not self._steps or self._steps[-1]["do"] != "turn" or "toward" in self._steps[-1]:
            self._turn()
        self._steps[-1]["toward"] = self._words(mark)

    def _turn_by(self, mark: Mark, sign: int, degrees: float) -> None:
        said = {each.role: self._words(each) for each, to in self._turn_of.items() if to == mark}
        stated = quantities.angle_in(said.get("angle", ""))
        degrees = sign * (degrees if stated is None else stated)
        self._turn(degrees=degrees)
        if mark.value("slide"):
            self._slid_deg, self._is_sliding = degrees, True
        times = min(int(quantities.number_in(said.get("times", "")) or 1), _MOST_REPEATS)
        at_a_junction = len(self._steps) > 1 and _is_junction(self._steps[-2])
        leading = [{"do": "go", "to": self._steps[-2]["to"]}] if at_a_junction else []
        again = [*leading, self._steps[-1]]
        self._steps += [dict(step) for _ in range(times - 1) for step in again]

    def _turn(self, **fields: float) -> None:
        self._close()
        self._junctions = 0
        slid_deg, self._slid_deg, self._is_sliding = self._slid_deg, 0.0, False
        if slid_deg and "degrees" in fields:
            fields["degrees"] = _wrapped(fields["degrees"] - slid_deg)
            if not fields["degrees"]:  # the move aside has already made this turn
                return
        self._steps.append({"do": "turn", **fields})

    def _nearest_turn(self, mark: Mark) -> Mark | None:
        if mark.role not in ("angle", "times"):
            return None
        gaps = {
            turn: max(turn.start - mark.end, mark.start - turn.end)
            for turn in self._marks
            if turn.role in _SIDES
        }
        nearest = min(gaps, key=gaps.__getitem__, default=None)
        if nearest and gaps[nearest] <= _SAME_PHRASE:
            return nearest
        flown_before = self._marks[: self._marks.index(mark)][-1:]
        return next((turn for turn in flown_before if turn.role in ("left", "right")), None)

    # On the way

    def _read_go(self, mark: Mark) -> None:
        self._going(anew=self._measured and bool(self._slid_deg))

    def _face_front(self) -> None:
        """After a move aside, "forward" is still the way that the drone was facing."""
        if self._slid_deg and not self._is_sliding:
            self._turn(degrees=0)

    def _read_dist(self, mark: Mark) -> None:
        amount = self._amount(mark)
        field = _stated(_LENGTHS.get(amount.unit))
        from_there = "passing" in (self._open or {}) and mark.value("until") is None
        if self._measured or from_there:
            self._close()
        self._face_front()
        self._open = (self._open or {"do": "go"}) | {field: amount.number}
        self._measured = mark.value("until") is None

    def _read_part(self, mark: Mark) -> None:
        share = _stated(quantities.fraction_in(self._words(mark)))
        last = self._last_go()
        at_a_thing = last is not None and "to" in last and not _is_junction(last)
        (last if last and at_a_thing else self._going(anew=self._measured))["blocks"] = share

    def _read_along(self, mark: Mark) -> None:
        last = self._last_go()
        is_trailing = last and _is_junction(last) and mark is self._marks[-1]
        if last and (last.get("to_end") or is_trailing) and "along" not in last:
            last["along"] = self._words(mark)
        else:
            self._going(anew="along" in (self._open or {}))["along"] = self._words(mark)

    def _read_pass(self, mark: Mark) -> None:
        _add(self._going(anew=self._measured), "passing", self._thing(mark))

    def _read_cross(self, mark: Mark) -> None:
        _add(self._going(anew=self._measured), "passing", {**self._thing(mark), "crossed": True})

    def _read_avoid(self, mark: Mark) -> None:
        _add(self._going(anew=self._measured), "avoiding", self._thing(mark))

    def _read_toofar(self, mark: Mark) -> None:
        _add(self._last_go() or self._going(), "too_far", self._thing(mark))

    def _read_near(self, mark: Mark) -> None:
        _add(self._open or self._any_go() or self._going(), "near", self._thing(mark))

    def _read_gap(self, mark: Mark) -> None:
        amount = self._amount(mark)
        if amount.unit == "floors":
            amount = quantities.Amount(FLOOR_M * amount.number, "m")
        field = _stated({"m": "offset_m", "paces": "offset_paces"}.get(amount.unit))
        self._going(anew=self._measured)["gap"] = {field: amount.number}

    # Places

    def _read_to(self, mark: Mark) -> None:
        place = {**self._thing(mark), "relation": mark.value("relation")}
        if pick := mark.value("pick"):
            place["pick"] = pick
            if pick == f"{place['side']}most":  # the leftmost need not be on the drone's left
                place["side"] = None
        reached = references.things_reached(self._steps)
        if mark.value("nth"):
            passed = (self._open or {}).get("passing", [])
            place |= references.counted(place["what"], passed, reached)
        self._arrive(place | {"what": references.with_a_noun(place["what"], reached)})

    def _read_which(self, mark: Mark) -> None:
        count = int(_stated(quantities.number_in(self._words(mark))))
        if self._open and self._open.get("passing"):  # "count the bridges: number two is yours"
            passed = self._open["passing"].pop()
            self._arrive(passed | {"what": references.uncounted(passed["what"]), "crossed": False})
        _stated(next(reversed(references.things_reached(self._steps)), None))["count"] = count

    def _read_again(self, mark: Mark) -> None:
        if place := references.named_again(self._words(mark), self._drafts):
            self._arrive(place)
        else:
            self._read_start(mark)

    def _read_start(self, mark: Mark) -> None:
        if (self._last_go() or {}).get("to") != {"what": START}:  # "back", "to me"
            self._face_front()
            self._open = self._open or {"do": "go"}  # a stop beyond a thing is no mere passing
            self._arrive({"what": START})

    def _read_end(self, mark: Mark) -> None:
        if not (self._last_go() or {}).get("to_end"):  # "until it runs out" may be marked twice
            self._going(anew=self._measured)["to_end"] = True
            self._close()

    def _read_junction(self, mark: Mark) -> None:
        count, is_ordinal = quantities.count_in(_ARMS.sub("", self._words(mark)))
        last = self._last_go()
        if is_ordinal and count == self._junctions > 1 and last and _is_junction(last):
            last["to"]["relation"] = mark.value("relation")  # "count two, and stop at the second"
            return
        if is_ordinal and count > self._junctions:
            count -= self._junctions  # "through two lights, and left at the third"
        self._junctions += count
        place: Draft = {"what": JUNCTION, "count": count, "signal": mark.role == "light"}
        if last and _only_crosses(last, place["signal"]):
            place["count"] += last.pop("to")["count"]
            self._open = self._steps.pop()
        self._arrive({**place, "relation": mark.value("relation"), "tee": bool(mark.value("t"))})

    _read_light = _read_junction

    def _thing(self, mark: Mark) -> Draft:
        named = mark.value("name") is not None
        return {"what": self._words(mark), "named": named, "side": mark.value("side")}

    def _arrive(self, place: Draft) -> None:
        step = self._going(anew=self._measured)
        step["to"] = place | step.pop("gap", {})
        self._close()

    # The open step

    def _going(self, *, anew: bool = False) -> Draft:
        if anew:
            self._close()
        if self._open is None:
            self._face_front()
            self._open = self._reopened() or {"do": "go"}
        return self._open

    def _reopened(self) -> Draft | None:
        """Take back a step that ended just past a thing, if the way goes on: it is only passed."""
        last = self._last_go() or {}
        place = last.get("to", {})
        is_plain = set(last) <= {"do", "passing", "to"} and set(place) == {*_THING, "relation"}
        if not (is_plain and place["relation"] == "beyond"):
            return None
        del self._steps.pop()["to"]
        _add(last, "passing", {field: place[field] for field in _THING})
        return last

    def _last_go(self) -> Draft | None:
        """Return the `go` step that has just closed, if nothing has come since."""
        is_last = self._open is None and self._steps and self._steps[-1]["do"] == "go"
        return self._steps[-1] if is_last else None

    def _any_go(self) -> Draft | None:
        return next((step for step in reversed(self._steps) if step["do"] == "go"), None)

    def _close(self) -> None:
        step, self._open, self._measured = self._open, None, False
        if step is None:
            return
        self._is_sliding = False
        if "to" in step:  # the way to a place is the way on from it
            self._slid_deg = 0.0
        gap = step.pop("gap", {})
        earlier = self._any_go()
        if set(step) == {"do", "avoiding"}:
            if earlier:
                earlier["avoiding"] = [*earlier.get("avoiding", ()), *step["avoiding"]]
            else:
                self._avoided += step["avoiding"]
            return
        if set(step) == {"do"} and gap and earlier and "to" in earlier:  # it came after its place
            earlier["to"] = gap | earlier["to"]
            return
        if self._avoided:
            step["avoiding"], self._avoided = [*self._avoided, *step.get("avoiding", ())], []
        if "to" not in step and step.get("near") and step.get("blocks", 1) < 1:
            step["to"] = step["near"].pop(0)  # "halfway down, at the bank"
        if not {"to", "to_end", *_LENGTHS.values()} & set(step) and step.get("passing"):
            step["to"] = {**step["passing"].pop(), "relation": "beyond", **gap}
        if "to" not in step and step.get("blocks", 0) >= 1 and step["blocks"] % 1 == 0:
            step["to"] = {"what": JUNCTION, "count": int(step.pop("blocks"))}
        self._steps.append(step)


def _stated(value: T | None) -> T:
    if value is None:
        raise _NoAmountError
    return value


def _wrapped(degrees: float) -> float:
    turn = math.remainder(degrees, 360)
    return 180 if turn == -180 else turn


def _add(step: Draft, field: str, thing: Draft) -> None:
    step[field] = [*step.get(field, ()), thing]


def _is_junction(step: Draft) -> bool:
    return bool(step.get("to", {}).get("what") == JUNCTION)


def _only_crosses(step: Draft, signal: bool) -> bool:
    """Say whether a step only goes through junctions of a kind, so that the next adds to it."""
    if not _is_junction(step) or not set(step) <= {"do", "along", "to"}:
        return False
    place = step["to"]
    return bool(place.get("signal", False) == signal and place.get("relation") == "beyond")

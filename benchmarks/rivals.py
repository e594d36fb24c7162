"""Shows that each rival's prompt holds enough to navigate by.

A script reads the text that a language model would be sent, and nothing else. Sight is the city's
ground truth, so every run is labelled `oracle`. The module is its own plug-in.
"""

import math
import re

from benchmarks import navigation
from citynav_bt import api
from citynav_bt.sim.city.kinds import KINDS

RIVALS = ("navgpt", "mapgpt", "velma", "stmr")

# Places are complex numbers: metres ahead, and metres to the right.
SIDES = {
    "ahead": 0,
    "ahead and right": 45,
    "to the right": 90,
    "behind and right": 135,
    "behind": 180,
    "behind and left": -135,
    "to the left": -90,
    "ahead and left": -45,
}
TURNS = {"forward": 0, "half right": 45, "right": 90, "back": 180, "left": -90, "half left": -45}
MOVE_M = 25
THERE_M = 14
_SIDE = "|".join(sorted(SIDES, key=len, reverse=True))


def _heading(degrees):
    return complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))


class ScriptedReader:
    """Heads for the latest of the instruction's landmarks that the text places.

    It keeps nothing between questions but what it writes in `notes`. A `blind` one skips what the
    text says of the surroundings, which shows what the rest of the script is worth alone.
    """

    sees_images = False

    def __init__(self, blind=False, nouns=tuple(kind.name for kind in KINDS)):
        self._blind = blind
        self._thing = re.compile(rf"(?:\b(?!the |a )(\w+) )?({'|'.join(nouns)})\b")
        self._prompts = api.PromptLibrary()

    def ask(self, question):
        messages = self._prompts.get(question.prompt).render(question.variables)
        return question.reply.model_validate(self.reply_to(messages[-1][1]))

    def reply_to(self, text):
        instruction = re.search(r"Instruction: (.*)", text)[1].lower()
        moves, _, surroundings = text.partition("Moves so far: ")[2].partition("\n")
        named = self._thing.findall(instruction)
        seen = [] if self._blind else _things_in(surroundings)
        index, place = -1, None
        if noted := re.search(r"Landmark (\d+) is (-?\d+) m ahead and (-?\d+) m right", text):
            index, place = int(noted[1]), complex(int(noted[2]), int(noted[3]))
        reached = int(done[1]) if (done := re.search(r"Reached (\d+)", text)) else 0
        for later in range(max(index, reached), len(named)):
            if places := _places_of(named[later], seen):
                expected = place if later == index else 0
                index, place = later, min(places, key=lambda each: abs(each - expected))
        if place is not None and abs(place) <= THERE_M:
            reached, place = index + 1, None
        if reached == len(named):
            return {"move": "stop"}
        if place is None:
            return {"move": _by_the_words(instruction, moves), "notes": f"Reached {reached}."}
        after = {move: place / _heading(turn) - MOVE_M for move, turn in TURNS.items()}
        move = min(after, key=lambda each: abs(after[each]))
        ahead, right = round(after[move].real), round(after[move].imag)
        where = f"Landmark {index} is {ahead} m ahead and {right} m right."
        return {"move": move, "notes": f"Reached {reached}. {where}"}


def _places_of(named, seen):
    """Prefer the things that have the instruction's word before the noun too."""
    word, noun = named
    exact = [place for name, place in seen if name == f"{word} {noun}"]
    return exact or [place for name, place in seen if name == noun]


def _by_the_words(instruction, moves):
    """With nothing in sight, fly on, make the instruction's first turn, and stop in the end."""
    made = 0 if moves == "none" else moves.count(",") + 1
    turn = re.search(r"left|right", instruction)
    return "stop" if made >= 8 else turn[0] if turn and made == 3 else "forward"


def _things_in(text):
    """Return (name, place) for each thing, however a rival words it."""
    listed = re.findall(rf"[:,] ([\w ]+) \((\d+) m ({_SIDE})\)", text)
    said = re.findall(rf"There is a (.+?) ({_SIDE}), (\d+) m away", text)
    listed += [(name, metres, side) for name, side, metres in said]
    things = [(name, int(metres) * _heading(SIDES[side])) for name, metres, side in listed]
    if legend := re.search(r"A cell is (\d+) m wide\. (.*)", text):
        names = dict(re.findall(r"(\d+) ([^,]+)", legend[2]))
        rows = [line.split() for line in re.findall(r"^[\dX ]+$", text, re.MULTILINE)]
        middle = len(rows) // 2
        things += [
            (names[mark.removeprefix("X")], int(legend[1]) * complex(middle - row, column - middle))
            for row, marks in enumerate(rows)
            for column, mark in enumerate(marks)
            if mark not in ("0", "X")
        ]
    return things


BACKENDS = {"script": ScriptedReader}


def fly(tree, blind=False):
    name = "script-blind" if blind else "script"
    models = navigation.with_true_sight(name, language={"backend": "script", "blind": blind})
    options = {"sim": "city?size=128", "models": models, "plugins": [__file__]}
    navigation.fly(f"baselines/{tree}", "easy", f"{name}-oracle-sight", **options)


def main():
    for tree in RIVALS:
        fly(tree)
    fly("navgpt", blind=True)
    fly("random-walk")

"""The words of the page and the terminal, explained."""

from typing import Any

from citynav_bt.benchmark import SUCCESS_RADIUS_M, Protocol

RADIUS = f"{SUCCESS_RADIUS_M:g} m"

METRICS = {  # the abbreviation, its words, and what it measures
    "sr": ("SR", "success rate", "The share of episodes that succeed."),
    "osr": (
        "OSR",
        "oracle success rate",
        "The share that reached the goal at any time, stopping there or not.",
    ),
    "spl": (
        "SPL",
        "success weighted by path length",
        "Success, times the reference path's length over the flight's where that is longer.",
    ),
    "ndtw": (
        "nDTW",
        "normalised dynamic time warping",
        "How closely the flight followed the reference path, in order. 100 is exactly.",
    ),
    "sdtw": ("SDTW", "success weighted by nDTW", "nDTW for a success, and 0 for a failure."),
    "ne": ("NE", "navigation error", "How far from the goal the flight ended. Less is better."),
}

EVENTS = {
    "best_guesses": "stops on a guess",
    "given_plans": "plans taken from the episode file",
    "guessed_amounts": "moves whose amount was guessed",
    "no_landmarks": "instructions in which no landmark was found",
    "not_landed": "landings that ended in the air",
    "unfinished_moves": "moves that were blocked",
    "unusable_replies": "questions that got no usable reply",
    "words_not_understood": "instructions with words that were not understood (see citynav plan)",
}

_TERMS = {
    "reference path": "The way that the instruction describes. The agent never sees it.",
    "action": "One move or turn of the drone. The protocol allows an episode only so many.",
    "view": "One picture with its depth. Looking costs no action.",
    "decision": "The work between two stretches of flying, and the stretch that came of it.",
    "leaf": "A node of the behaviour tree that does something: it looks, asks, plans or flies.",
    "landmark": "A thing or junction that the instruction names, or the end of a guided stretch.",
    "on a guess": "It stopped where it was not sure, whether or not that proved right.",
    "OROI": "Object or region of interest: what a language model chose to fly toward.",
    "ambiguous instruction": "A cause: it chose another object or route that the words also fit.",
    "perception": "A cause: it took the wrong thing for a landmark, or did not see the right one.",
    "reasoning": "A cause: it misread the instruction, or did the wrong thing with what it saw.",
    "a guess, yours": "A cause that the ground truth cannot confirm, and one that you gave.",
    "oracle": "A run that was told part of the truth. Its figures are not an agent's own.",
    "token": "A piece of text, as language models count it.",
}


def success_rule(protocol: Protocol) -> str:
    if protocol.name == "strict":
        return (
            "The drone passes each place in order, touches nothing, and stops by itself at the "
            "goal, at the height asked for."
        )
    if protocol.must_stop:
        return f"The drone stops by itself within {RADIUS} of the goal, measured over the ground."
    return f"The flight ends less than {RADIUS} from the end of the reference path, in 3D."


def glossary(protocol: Protocol) -> dict[str, Any]:
    metrics = {
        short: f"{long[0].upper()}{long[1:]}. {what}" for short, long, what in METRICS.values()
    }
    return {"success": success_rule(protocol), **metrics, **_TERMS}

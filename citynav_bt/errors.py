"""The failures that reach a user as a message and an exit status, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class CityNavError(Exception):
    """A failure whose message says where, what, and how to mend it."""

    exit_status = 1


class InputError(CityNavError):
    """A file, flag or argument is wrong."""

    exit_status = 2


class OutageError(CityNavError):
    """A simulator or model cannot go on. It stops the run, so it never becomes a bad score."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a sentence with the nearest known name or, where none is near, the choices."""
    choices = {choice.casefold(): choice for choice in sorted(known)}
    nearest = get_close_matches(name.casefold(), choices, n=1)
    if nearest:
        return f"Did you mean '{choices[nearest[0]]}'?"
    if not choices:
        return "There are none to choose from."
    return f"Choose from: {', '.join(choices.values())}."

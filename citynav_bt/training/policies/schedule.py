"""How long a policy is trained. The command line imports this, so it imports nothing slow."""

from collections.abc import Callable
from dataclasses import dataclass

from citynav_bt.errors import InputError

MOST_EPOCHS = 10_000
MOST_ROUNDS = 100
MOST_FLIGHTS = 1_000_000

Watch = Callable[[str, float], None]  # a stage, and the share of it that is done


def check_count(flag: str, count: int, fewest: int, most: int) -> None:
    if not fewest <= count <= most:
        raise InputError(f"{flag} is {count}. Give {fewest} to {most:,}.")


@dataclass(frozen=True)
class Schedule:
    """Teacher forcing, and then rounds in which the learner flies and all flights are fitted."""

    epochs: int = 20
    rounds: int = 3
    round_flights: int = 100
    round_epochs: int = 4
    seed: int = 0

    def __post_init__(self) -> None:
        check_count("--epochs", self.epochs, 1, MOST_EPOCHS)
        check_count("--rounds", self.rounds, 0, MOST_ROUNDS)
        check_count("--round-flights", self.round_flights, 1, MOST_FLIGHTS)
        check_count("--round-epochs", self.round_epochs, 1, MOST_EPOCHS)

    @property
    def all_epochs(self) -> int:
        return self.epochs + self.rounds * self.round_epochs

    def epochs_by_round(self) -> list[range]:
        """Return the numbers of the epochs of teacher forcing, and then of each round."""
        starts = range(self.epochs, self.all_epochs, self.round_epochs)
        return [range(self.epochs), *(range(each, each + self.round_epochs) for each in starts)]

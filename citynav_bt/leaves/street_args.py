"""The arguments of the search along streets, mapped or seen."""

from typing import TYPE_CHECKING

from pydantic import Field, PositiveFloat

from citynav_bt.leaves.leaf import LeafArgs

if TYPE_CHECKING:
    from citynav_bt.belief.street_search import SearchOptions


class StreetSearchArgs(LeafArgs):
    beam: int = Field(40, ge=1, le=1000, description="Along streets: places kept at each step.")
    within_m: PositiveFloat = Field(
        20, description="Along streets: it stops where the goal is likeliest to be this near."
    )
    length_spread: PositiveFloat = Field(
        0.08, description="Along streets: the usual relative error of a length given in metres."
    )

    def search_options(self) -> "SearchOptions":
        """Return the search's options, from each argument that has the name of one."""
        from citynav_bt.belief.street_search import SearchOptions  # it imports torch

        return SearchOptions(**self.model_dump(include=set(SearchOptions.__dataclass_fields__)))

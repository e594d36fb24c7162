"""Tells a road from a river or the like, by the sense of the words for it."""

from functools import lru_cache

from citynav_bt.models.phrases import USUAL_ENCODER, phrase_encoder

_ROADS = ("road", "street", "avenue", "lane", "block")
_OTHERS = ("river", "railway", "shore", "wall", "row of trees", "park", "power line", "building")


@lru_cache(maxsize=1000)
def is_road(phrase: str) -> bool:
    """Say whether a thing that is followed is a road, which needs no finding."""
    kinds = (*_ROADS, *_OTHERS)
    if phrase.casefold() in kinds:  # no model need be loaded for that
        return phrase.casefold() in _ROADS
    senses = phrase_encoder(USUAL_ENCODER)([phrase, *kinds])
    return bool((senses[1:] @ senses[0]).argmax() < len(_ROADS))

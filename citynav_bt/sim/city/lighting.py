"""Times of day and weather."""

from dataclasses import dataclass

from citynav_bt.sim.city.scenes import TRAINING_SCENES

Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Lighting:
    """The sun and the sky. Lights are factors on a paint; the sky's colours run to 255."""

    name: str
    elevation_deg: float
    sun: Colour
    ambient: Colour
    zenith: Colour = (74, 134, 216)
    horizon: Colour = (200, 218, 236)
    haze_m: float = 1500  # the depth at which half of a colour is haze
    held_out: bool = False  # of the training cities


_ALL = (
    Lighting("noon", 60, (0.42, 0.40, 0.34), (0.72, 0.74, 0.78)),
    Lighting("morning", 38, (0.46, 0.42, 0.33), (0.71, 0.73, 0.78), (92, 150, 220)),
    Lighting("afternoon", 46, (0.46, 0.41, 0.32), (0.72, 0.72, 0.75), (64, 120, 204)),
    Lighting(
        "sunset",
        20,
        (0.72, 0.48, 0.26),
        (0.62, 0.57, 0.62),
        (84, 104, 168),
        (248, 196, 150),
        held_out=True,
    ),
    Lighting(
        "overcast",
        55,
        (0.12, 0.12, 0.12),
        (0.70, 0.71, 0.74),
        (138, 146, 160),
        (192, 196, 202),
        haze_m=700,
        held_out=True,
    ),
)
LIGHTINGS = {lighting.name: lighting for lighting in _ALL}


def lighting_of(scene_id: str) -> Lighting:
    """Return the lighting that a scene has unless another is asked for."""
    allowed = [each for each in _ALL if not (each.held_out and scene_id in TRAINING_SCENES)]
    return allowed[sum(map(ord, scene_id)) % len(allowed)]  # so that a run of ids has them all

"""The one style of city@1, and the style that each scene of city@2 draws from its id."""

from dataclasses import replace
from random import Random

from citynav_bt.sim.city import paints as p
from citynav_bt.sim.city.buildings import WALLS
from citynav_bt.sim.city.kinds import KINDS, VARIED_KINDS
from citynav_bt.sim.city.lighting import LIGHTINGS, Lighting, lighting_of
from citynav_bt.sim.city.palettes import PALETTES, TERRAINS
from citynav_bt.sim.city.scenes import WORLD, seeded, training_scenes
from citynav_bt.sim.city.shapes import Paint
from citynav_bt.sim.city.style import Architecture, Finish, Layout, Palette, Sights, Style, Terrain

BLOCK_M = (61.0, 118.0)  # a town's mean; its blocks are a tenth smaller or larger
_BRIDGES = (
    Finish("white", p.WHITE),
    Finish("red", p.RED.shaded(0.8)),
    Finish("green", p.GREEN.shaded(0.7)),
    Finish("blue", p.BLUE.shaded(0.8)),
)
_LORRIES = ("white", "red", "blue", "yellow", "green", "orange")
_CARS = ("yellow", "green", "orange")  # no ordinary car has these


def style_of(scene_id: str, world: str) -> Style:
    """Return a scene's style. A training scene's has nothing that is held out."""
    training = scene_id in training_scenes(world)
    if world == WORLD:
        return _first_style(scene_id, training)
    rng = seeded(scene_id, "style", world=world)
    layout = _layout(rng, training)
    sights = _sights(layout, rng, training)
    return Style(
        layout=layout,
        architecture=_architecture(sights, rng),
        palette=rng.choice([each for each in PALETTES if not (training and each.held_out)]),
        terrain=rng.choice([each for each in TERRAINS if not (training and each.held_out)]),
        sights=sights,
        lighting=_lighting(rng, training),
    )


def _first_style(scene_id: str, training: bool) -> Style:
    return Style(
        layout=Layout(
            block_m=(76, 112),
            bend=1,
            road_half_m=6,
            pavement_m=3.5,
            river_half_m=21,
            open_blocks=("park",) * 5,
        ),
        architecture=Architecture(
            length_m=(13, 26),
            depth_m=(13, 20),
            storeys=(3, 9.5),
            downtown_storeys=10,
            pitched_share=0.7,
        ),
        palette=Palette(
            name="many colours",
            walls=tuple(Finish("", paint) for paint in WALLS),
            roofs=(p.TILE, p.SLATE),
            glass=(Paint(84, 128, 164, 0), Paint(72, 120, 128, 0), Paint(60, 80, 112, 0)),
        ),
        terrain=Terrain(
            name="grass",
            fields=p.GRASS,
            lawn=p.GRASS.shaded(1.1),
            water=p.RIVER,
            road=p.ASPHALT,
            paving=p.PAVING,
            paved_share=0.6,
        ),
        sights=Sights(
            kinds=tuple(kind for kind in KINDS if not (training and kind.held_out)),
            square_m=13,
            bridges=tuple(
                Finish("", paint) for paint in (*(it.paint for it in _BRIDGES[:3]), p.STEEL)
            ),
            avenue_share=0.45,
        ),
        lighting=lighting_of(scene_id),
    )


def _layout(rng: Random, training: bool) -> Layout:
    block_m = rng.uniform(*BLOCK_M)
    grounds = ("park", "park", "pond", "swimming pool", "football pitch")
    return Layout(
        block_m=(0.9 * block_m, 1.1 * block_m),
        bend=rng.choice([0, 1, 1]) * rng.uniform(0.3, 1) * min(block_m / 90, 1),
        road_half_m=rng.uniform(4.5, 3 + block_m / 20),
        pavement_m=rng.uniform(2, 4),
        river_half_m=rng.uniform(12, 28),
        open_blocks=grounds if training else (*grounds, "tennis court"),
    )


def _architecture(sights: Sights, rng: Random) -> Architecture:
    length_m, depth_m = rng.uniform(11, 18), rng.uniform(11, 16)
    storeys = rng.uniform(1.6, 3.8) * sights.scale * sights.stretch  # most landmarks stand out
    return Architecture(
        length_m=(length_m, 2 * length_m),
        depth_m=(depth_m, 1.5 * depth_m),
        storeys=(storeys, 2 * storeys),
        downtown_storeys=rng.uniform(0, 2.2 * storeys),
        pitched_share=rng.choice([0, 0.5, 0.95]),
        hipped=rng.random() < 0.5,
        stepped_share=rng.choice([0, 0.2, 0.6]),
    )


def _sights(layout: Layout, rng: Random, training: bool) -> Sights:
    parked = [("lorry", colour) for colour in (*_LORRIES, *rng.sample(_LORRIES, 2))]
    parked += [("car", colour) for colour in _CARS]
    return Sights(
        kinds=tuple(kind for kind in VARIED_KINDS if not (training and kind.held_out)),
        square_m=rng.uniform(7, 12) * layout.scale,
        bridges=_BRIDGES,
        scale=rng.uniform(0.7, min(1.3 * layout.scale, 1.35)),
        stretch=rng.uniform(0.85, 1.25),
        groups=(3, 3, 3, 2, 2),
        tree_rows=5,
        parked=tuple((kind, Finish(colour, p.NAMED[colour])) for kind, colour in parked),
    )


def _lighting(rng: Random, training: bool) -> Lighting:
    usual = rng.choice([each for each in LIGHTINGS.values() if not (training and each.held_out)])
    brightness, warmth = rng.uniform(0.88, 1.08), rng.uniform(-0.06, 0.06)
    red, green, blue = (brightness * each for each in usual.ambient)
    return replace(
        usual,
        elevation_deg=usual.elevation_deg + rng.uniform(-6, 10),
        ambient=(red * (1 + warmth), green, blue * (1 - warmth)),
        haze_m=usual.haze_m * rng.uniform(0.7, 1.6),
    )

import math
from collections import defaultdict
from contextlib import closing
from itertools import combinations

import numpy as np
import pytest
import shapely

from citynav_bt import api
from citynav_bt.errors import InputError
from citynav_bt.geometry import Action, Pose
from citynav_bt.sim import SimOptions, check_world, open_simulator
from citynav_bt.sim.city import (
    NOTHING,
    UNSEEN_SCENES,
    VARIED_TRAINING_SCENES,
    CitySimulator,
    build_city,
    render,
)
from citynav_bt.sim.city.styles import style_of
from tests.doubles import fake_episode


@pytest.mark.parametrize(
    ("scene_id", "ground_z", "triangles", "means"),
    [  # as the first release built them
        ("1", 34.3, 347339, (-83.14281, 4.20736, 65.65303, 122.05)),
        ("101", 1.5, 368771, (-105.07565, 4.35896, 65.66601, 122.98)),
    ],
)
def test_the_first_worlds_geometry_and_pictures_are_pinned(scene_id, ground_z, triangles, means):
    city = build_city(scene_id)
    grid = city.plan.centre + np.mgrid[-400:400:5, -400:400:5].reshape(2, -1).T
    picture = render(city, city.default_start.after(Action.UP), 64, 64).rgb
    assert (city.ground_z, len(city.solids.object_ids)) == (ground_z, triangles)
    assert np.mean([each.centre for each in city.landmarks]) == pytest.approx(means[0], abs=1e-4)
    assert city.heights_at(grid).mean() == pytest.approx(means[1], abs=2e-3)
    assert city.solids.paints.astype(float).mean() == pytest.approx(means[2], abs=1e-4)
    assert picture.mean() == pytest.approx(means[3], abs=0.1)


def test_the_first_worlds_episodes_are_pinned():
    (episode,) = api.city_episodes("val_unseen", 1, scenes=["101"])
    assert episode.instruction.startswith("leave the ground, there is the red water tower at your")
    assert episode.goal == pytest.approx((-106.324, 94.923, -26.2), abs=1e-3)
    assert (episode.world, episode.protocol, len(episode.actions)) == ("city@1", None, 65)


def test_each_scene_has_a_style_of_its_own_and_some_are_kept_from_training():
    seen = [style_of(scene, "city@2") for scene in VARIED_TRAINING_SCENES]
    unseen = [style_of(scene, "city@2") for scene in UNSEEN_SCENES]
    blocks_m = [side for style in seen + unseen for side in style.layout.block_m]
    assert 54 < min(blocks_m) < 60
    assert 125 < max(blocks_m) < 131
    assert len({(style.palette.name, style.terrain.name) for style in seen + unseen}) > 8
    assert not any(style.held_out for style in seen)
    assert not any(kind.held_out for style in seen for kind in style.sights.kinds)
    for part in ("palette", "terrain", "lighting"):
        assert any(getattr(style, part).held_out for style in unseen)


@pytest.mark.parametrize("scene_id", ["1", "101"])
def test_a_varied_scene_has_plain_wide_and_like_things(scene_id):
    city = build_city(scene_id, "city@2")
    kinds = defaultdict(list)
    for thing in city.things:
        kinds[thing.kind].append(thing)
    assert kinds.keys() >= {"building", "row of trees", "lorry", "car", "bridge"}
    assert kinds.keys() >= {"park", "pond", "swimming pool", "river", "football pitch"}
    assert abs(city.ground_z) >= 10
    rows = [
        like
        for like in kinds.values()
        if like[0].sort == "landmark"
        and len(like) > 1
        and all(math.dist(a.centre, b.centre) < 130 for a, b in combinations(like, 2))
    ]
    assert {len(row) for row in rows} == {2, 3}
    for row in rows:
        tops = sorted(thing.top_m for thing in row)
        assert (np.diff(np.log(tops)) > math.log(1.3)).all()


def test_a_flat_roof_is_level_and_bare_at_its_stated_height():
    city = build_city("101", "city@2")
    roofs = [thing for thing in city.things if thing.flat_roof]
    assert len({roof.name for roof in roofs}) == 4
    for roof in roofs:
        spots = np.vstack([shapely.get_coordinates(roof.footprint.buffer(-1)), roof.centre])
        assert city.heights_at(spots) == pytest.approx(roof.top_m, abs=0.01)


def test_every_pixel_of_a_thing_lies_on_its_footprint_and_under_its_top():
    city, simulator = build_city("1", "city@2"), CitySimulator(64, world="city@2")
    simulator.reset("1", Pose(*city.above(city.plan.outline(city.plan.parks[0])[0], 70)))
    seen = set()
    for view in simulator.look_tilted([0, 1.6, 3.1, 4.7], -0.6):
        shown = city.things_in(view)
        for number in set(shown.ravel()) - {NOTHING}:
            thing, points = city.things[number], view.lift(*np.nonzero(shown == number))
            x, y, z = points.T
            assert np.median(shapely.distance(thing.footprint, shapely.points(x, y))) < 1
            assert np.median(city.ground_z - z) < thing.top_m + 0.5
            seen.add(thing.kind)
    assert seen >= {"park", "road", "building", "tree"}


def test_each_arm_of_a_junction_is_a_road_and_between_two_there_is_none():
    city = build_city("101", "city@2")
    (road,) = (thing for thing in city.things if thing.kind == "road")
    assert {len(junction.arms) for junction in city.junctions} == {3, 4}
    for junction in city.junctions:
        headings = np.radians(np.arange(0, 360, 5))
        ring = junction.centre + 25 * np.column_stack([np.cos(headings), np.sin(headings)])
        paved = shapely.contains_xy(road.footprint, *ring.T)
        assert (paved & ~np.roll(paved, 1)).sum() == len(junction.arms)
        for arm in junction.arms:
            assert paved[round(math.degrees(arm) / 5) % 72]


@pytest.mark.parametrize("served", [False, True])
def test_the_episodes_world_chooses_the_city(served):
    start = build_city("1", "city@2").default_start
    episode = fake_episode(world="city@2", scene_id="1", start=start)
    with api.serve_city("1", port=0, size=32, world="city@2") as address:
        uri = address if served else "city?size=32"
        with closing(open_simulator(uri, SimOptions(world=check_world(uri, [episode])))) as flown:
            flown.reset("1", start)
            (view,) = flown.look([0])
    ground_z = view.lift(np.array([31]), np.array([16]))[0, 2]
    assert ground_z == pytest.approx(build_city("1", "city@2").ground_z, abs=0.3)


def test_a_world_that_is_unknown_or_not_the_episodes_is_refused(citynav):
    with pytest.raises(InputError, match=r"set in 'city@1'.*is 'city@2'"):
        check_world("city?world=city@2", [fake_episode(world="city@1")])
    assert "no world 'city@3'" in citynav("city", "map", "--world", "city@3").err


def test_a_callers_simulator_of_the_other_world_is_refused(tmp_path):
    episode = fake_episode(world="city@2")
    with pytest.raises(InputError, match=r"CitySimulator\(world='city@2'\)"):
        api.run("baselines/stop", [episode], sim=CitySimulator(size=8), out=tmp_path)


def test_the_map_of_a_varied_scene_says_how_to_fly_there(citynav, tmp_path, monkeypatch):
    monkeypatch.setattr("citynav_bt.sim.city.chart.DPI", 20)  # it is slow to draw
    printed = citynav("city", "map", "--world", "city@2", "--out", tmp_path / "map.png")
    assert "--sim 'city?world=city@2' --scene 1" in printed.out

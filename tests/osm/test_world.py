import math
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from citynav_bt import api
from citynav_bt.benchmark import Episode, write_episodes
from citynav_bt.errors import InputError
from citynav_bt.geometry import Action, Pose
from citynav_bt.origin import Origin
from citynav_bt.osm import CREDIT, read_extract
from citynav_bt.sim import SimOptions, check_starts, check_world, open_simulator, world_name
from citynav_bt.sim.city import render
from citynav_bt.sim.osm import street_world
from tests.osm.town import ORIGIN, Sketch, write_town

EAST = math.pi / 2
EPISODE = Episode("a", "a", "town", "Go on.", Pose(100, 0, -8, EAST), origin=ORIGIN)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write_town(tmp_path_factory.mktemp("town"))


@pytest.fixture
def simulator(path):
    return open_simulator(f"osm:{path}?size=64", SimOptions(origin=ORIGIN))


def seen_below(world, north, east):
    frame = render(world, Pose(north, east, -50, pitch=-math.pi / 2), 9, 9, fov=0.01)
    return 50 - frame.depth[4, 4], frame.rgb[4, 4].astype(int)


def blocked_links(extract, height_m):
    lines = extract.streets.nodes[extract.streets.links]
    ends = np.dstack([lines, np.full((len(lines), 2), -height_m)])
    return street_world(extract).solids.cast(ends[:, 0], ends[:, 1] - ends[:, 0]).distance <= 1


def test_buildings_stand_at_their_heights_on_ground_at_zero(path):
    world = street_world(read_extract(path, ORIGIN))
    spots = [(50, 50), (150, 150), (120, 50), (150, 50), (100, 50)]
    heights = [seen_below(world, *spot)[0] for spot in spots]
    assert heights == pytest.approx([20, 30, 15, 0, 0], abs=0.1)


def test_the_park_is_green_its_pond_blue_and_the_road_dark(path):
    world = street_world(read_extract(path, ORIGIN))
    park, pond, road = (seen_below(world, *at)[1] for at in [(270, 150), (250, 150), (302, 50)])
    assert (park.argmax(), pond.argmax()) == (1, 2)
    assert road.max() < 110


def test_signals_show_only_where_the_map_has_them(path):
    world = street_world(read_extract(path, ORIGIN))

    def red_pixels(north):
        red, green, _ = render(world, Pose(north, 85, -4, EAST), 256, 256).rgb.astype(int).T
        return np.count_nonzero(red > 4 * green)

    assert red_pixels(100) > 0 == red_pixels(0)


@pytest.mark.parametrize("height_m", [2, 8])
def test_every_centre_line_is_free(path, height_m):
    assert not blocked_links(read_extract(path, ORIGIN), height_m).any()


def test_in_helsinki_whatever_blocks_a_street_is_flagged(shared_data):
    extract = read_extract(shared_data / "helsinki" / "Helsinki.osm.pbf")
    is_open = extract.streets.open_at(8)
    assert is_open.mean() > 0.98
    assert not blocked_links(extract, 8)[is_open].any()


def test_a_wall_is_seen_collided_with_and_touched(simulator):
    simulator.reset("any", Pose(50, -0.8, -8, EAST))
    assert simulator.look([0])[0].depth[32, 32] == pytest.approx(10.3, abs=0.05)
    steps = [simulator.step(Action.FORWARD) for _ in range(3)]
    assert [step.collided for step in steps] == [False, True, False]
    assert [step.contact for step in steps] == [False, False, True]


def test_a_map_of_one_street_and_nothing_else_flies_and_draws(tmp_path):
    sketch = Sketch()
    sketch.street([(0, 0), (0, 50)], highway="pedestrian")
    uri = f"osm:{sketch.write(tmp_path / 'why?.osm')}"
    simulator = open_simulator(f"{uri}?size=16")
    simulator.reset("1", api.city_map(None, tmp_path / "a.png", sim=uri).start)
    assert np.isinf(simulator.look([0])[0].depth[:8]).all()


def test_a_start_inside_a_building_is_refused_before_the_run(path):
    inside = replace(EPISODE, episode_id="b", start=Pose(220, 220, -8))
    with pytest.raises(InputError, match=r"Episode 'b'.*St Anne's"):
        check_starts(f"osm:{path}", [EPISODE, inside])


def test_a_world_is_named_by_its_content_and_origin_and_not_its_path(path, tmp_path):
    copy = write_town(tmp_path)
    name = check_world(f"osm:{path}", [EPISODE])
    assert world_name(f"OSM:{copy}?size=32", [EPISODE]) == name
    assert world_name(f"osm:{copy}", [replace(EPISODE, origin=Origin(48.2, 11.61))]) != name
    copy.write_bytes(copy.read_bytes().replace(b'v="30"', b'v="130"'))
    assert world_name(f"osm:{copy}", [EPISODE]) != name


def test_episodes_with_an_origin_belong_anywhere_but_in_the_built_in_city(path):
    assert check_world("airsim://127.0.0.1:1", [EPISODE]) == check_world("mine", [EPISODE])
    with pytest.raises(InputError, match="--sim osm:FILE"):
        check_world("city", [EPISODE])
    with pytest.raises(InputError, match="have no origin"):
        check_world(f"osm:{path}", [replace(EPISODE, origin=None, world="city@1")])
    with pytest.raises(InputError, match="several origins"):
        check_world(f"osm:{path}", [EPISODE, replace(EPISODE, origin=Origin(1, 2))])


@pytest.mark.parametrize("scene_id", ["1", None])
def test_served_streets_look_as_they_do_in_process(path, simulator, tmp_path, scene_id):
    write_episodes([EPISODE], tmp_path / "a.json")
    serving = api.serve_city(
        scene_id, port=0, size=64, sim=f"osm:{path}", episodes=tmp_path / "a.json"
    )
    with serving as uri:
        options = SimOptions(world=check_world(uri, [EPISODE]), origin=ORIGIN)
        with closing(open_simulator(uri, options)) as served:
            for each in (served, simulator):
                each.reset("town", EPISODE.start)
            assert np.array_equal(served.look([0])[0].rgb, simulator.look([0])[0].rgb)
            assert served.step(Action.FORWARD).contact is False


def test_the_map_credits_its_source_and_lists_what_is_near_a_start(citynav, path, tmp_path):
    lat, lon = ORIGIN.to_degrees(100, 188)
    out = tmp_path / "map.svg"
    printed = citynav(
        "city", "map", "--sim", f"osm:{path}", "--start", f"{lat},{lon},90", "--out", out
    )
    nearest = " ".join(printed.out.splitlines()[1].split())
    assert nearest == "Lundy's Bakery 12 m 90 degrees left"
    assert all(text in out.read_text(encoding="utf-8") for text in (CREDIT, "Mill Street"))

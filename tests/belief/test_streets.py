"""The town is drawn in tests/osm/town.py. Every right answer is plain from that picture."""

import math

import pytest

from citynav_bt.belief.street_search import SearchOptions
from citynav_bt.belief.streets import lay_plan
from citynav_bt.calibration import read_calibration
from citynav_bt.errors import InputError
from citynav_bt.geometry import Pose
from citynav_bt.memory.streets import SPACING_M, street_map
from citynav_bt.osm import read_extract
from citynav_bt.planning.street_route import waypoints_of
from tests.instruction.marked import plan_of
from tests.osm.town import ORIGIN, Sketch, town, write_town

pytestmark = pytest.mark.models

UP_BIRCH = Pose(20, 100, -8, 0)


def map_of(sketch, folder):
    return street_map(read_extract(sketch.write(folder / "map.osm"), ORIGIN))


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    return street_map(read_extract(write_town(tmp_path_factory.mktemp("town")), ORIGIN))


def laid(marked, streets, start=UP_BIRCH):
    return lay_plan(plan_of(marked), streets, start, SearchOptions())


@pytest.mark.parametrize(
    ("marked", "end"),
    [
        ("the [second light|light]", (200, 100)),
        ("the [first light|light], [left|left], stop [halfway|part]", (100, 50)),
        ("the [light|light], [right|right], the [next light|light]", (100, 200)),
        ("the [T|junction t], [right|right], [one block|dist]", (300, 200)),
        ("follow the [street|along] to its [end|end]", (300, 100)),
        ("the [second|junction] [right|right], to [Harbor Savngs|to name]", (200, 250)),
        ("turn [right|right @1] at the [cafe|to] @1, to the [bank|to]", (200, 250)),
        ("the [light|light], [left|left], to the [bus stop|to]", (100, 50)),
        ("fly [130 m|dist]", (150, 100)),
        ("the [light|light], head [east|compass] for [150 m|dist]", (100, 250)),
        ("turn [around|back], the [T|junction t], [right|right], stop [halfway|part]", (0, 50)),
        ("[right|right @1] on [Mill Street|to name] @1 to the next [light|light]", (200, 200)),
        ("fly to [Harbour Savings|to name]", (200, 250)),
        ("fly to the [bike hire|to]", (50, 300)),
        ("fly to [Lundy's Bakery|to name] and come [home|start]", (20, 100)),
        (
            "the [light|light], [right|right], [50 m|gap] short of [Lundy's|to name before]",
            (100, 138),
        ),
    ],
)
def test_a_plan_ends_where_the_town_says(streets, marked, end):
    assert math.dist(laid(marked, streets)[0].end, end) <= 20


def test_a_wide_place_is_found_by_its_sense_and_the_stop_is_alongside_it(streets):
    best = laid("[right|right @1] at [cafe vaino|to name] @1 to the [church|to left]", streets)[0]
    assert (best.end[0], 210 <= best.end[1] <= 260) == (pytest.approx(200, abs=1), True)


def test_a_drone_that_faces_a_wall_makes_its_first_turn_where_it_is(streets):
    facing_east = Pose(50, 100, -8, math.pi / 2)
    best = laid("[left|left], to the [second light|light]", streets, facing_east)[0]
    assert math.dist(best.end, (200, 100)) <= 20


def test_a_place_is_known_by_its_english_name_too(tmp_path):
    sketch = town()
    sketch.node((292, 50), tourism="museum", name="Kaupunginmuseo", **{"name:en": "Tram Hall"})
    best = laid("fly to the [Tram Hall|to name]", map_of(sketch, tmp_path))[0]
    assert math.dist(best.end, (300, 50)) <= 20


def test_a_goal_that_the_map_lacks_is_named(streets):
    assert laid("fly to the [Zzyzx Museum|to name]", streets)[0].unseen_goal == "Zzyzx Museum"
    assert laid("fly to [Luigis|to name]", streets)[0].unseen_goal is None


def test_a_name_outweighs_a_miscount(streets):
    best, *_ = laid(
        "the [first light|light] with [Café Väinö|near name left], [right|right], "
        "to [Harbour Savings|to name right]",
        streets,
    )
    assert math.dist(best.end, (200, 250)) <= 20


def test_a_thing_that_the_map_lacks_rules_nothing_out(streets):
    plain = laid("the [second light|light]", streets)[0]
    with_more = laid("past [Zzyzx|pass name] to the [second light|light]", streets)[0]
    assert math.dist(plain.end, with_more.end) <= 10


def test_a_hypothesis_has_a_placement_for_each_step_and_its_rivals_end_elsewhere(streets):
    best, *rivals = laid("[climb|up], turn [right|right], then the next [corner|junction]", streets)
    assert [each.step for each in best.placements] == [1, 2]
    assert best.placements[0].path[-1] == best.placements[1].path[0]
    assert rivals
    assert all(math.dist(best.end, rival.end) > 20 for rival in rivals)
    assert sum(each.chance for each in (best, *rivals)) <= 1.001


def test_mirroring_the_town_and_the_plan_mirrors_the_answer(streets, tmp_path):
    mirror, original = Sketch(), town()
    mirror.ways, mirror.relations = original.ways, original.relations
    mirror.nodes = {(north, -east): node for (north, east), node in original.nodes.items()}
    marked = "the [second light|light], [{0}|{0}], just before the [bank|to before {0}]"
    north, east = laid(marked.format("right"), streets)[0].end
    mirrored = laid(marked.format("left"), map_of(mirror, tmp_path), Pose(20, -100, -8, 0))
    assert mirrored[0].end == pytest.approx((north, -east), abs=3)


def test_a_map_with_no_lights_or_places_is_still_counted(tmp_path):
    bare = town()
    for _, tags in bare.nodes.values():
        tags.clear()
    bare.ways, bare.relations = [way for way in bare.ways if "highway" in way[1]], []
    for _, tags in bare.ways:
        del tags["name"]
    best = laid("the [second light|light] by a [bank|near]", map_of(bare, tmp_path))[0]
    assert math.dist(best.end, (200, 100)) <= 20


def test_a_plan_that_goes_nowhere_has_no_hypothesis(streets):
    assert laid("[climb|up] and [land|land]", streets) == ()


def test_waypoints_are_never_further_apart_than_the_spacing(streets):
    assert streets.lengths_m.max() <= SPACING_M
    assert streets.lengths_m.sum() == pytest.approx(4 * 300 + 3 * 300 + 200, abs=1)


def test_a_route_climbs_as_the_plan_says_and_over_a_building_in_its_way(tmp_path):
    sketch = town()
    sketch.box(140, 92, 160, 108, building="yes", height="25")
    streets = map_of(sketch, tmp_path)
    marked = "the [second light|light], [climb|up] [6 m|by], [right|right], next [light|light]"
    route = waypoints_of(laid(marked, streets)[0], plan_of(marked), streets, [UP_BIRCH], 3)
    over = [x for x, _, z in route if z == -28]
    assert (route[0][2], min(over) < 140, max(over) > 160, route[-1][2]) == (-8, True, True, -14)


def test_a_file_that_is_no_calibration_is_refused_by_name(tmp_path):
    (tmp_path / "mine").write_text("weights")
    with pytest.raises(InputError, match=r"mine is not a whole calibration.*train calibration"):
        read_calibration(tmp_path / "mine")

"""Starts one scene's AirSim server, or a scene server that starts them on request."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from citynav_bt.errors import InputError, did_you_mean
from citynav_bt.sim.airsim.server.cameras import Cameras
from citynav_bt.sim.airsim.server.drone import Drone
from citynav_bt.sim.airsim.server.flight import Flight
from citynav_bt.sim.airsim.server.listener import Methods, RpcServer
from citynav_bt.sim.airsim.settings import (
    AERIALVLN_CAMERA,
    AERIALVLN_VEHICLE,
    CameraSettings,
    CaptureSettings,
    Settings,
    VehicleSettings,
)
from citynav_bt.sim.airsim.wire import ImageType
from citynav_bt.sim.city import WORLD, build_city
from citynav_bt.sim.city.lighting import LIGHTINGS, Lighting
from citynav_bt.sim.city.simulator import CAMERA_AHEAD_M, LARGEST_SIDE_PX
from citynav_bt.sim.uri import Address

if TYPE_CHECKING:
    from citynav_bt.sim.osm import StreetWorld

MAX_SCENES_OPEN = 64
PROTOCOL_VERSION = 1  # in every AirSim release


def city_settings(size: int, multirotor: bool) -> Settings:
    """Return the settings of the in-process city: AerialVLN's camera, with every image type."""
    captures = [CaptureSettings(image_type=kind, width=size, height=size) for kind in ImageType]
    camera = CameraSettings(x=CAMERA_AHEAD_M)
    return Settings(
        sim_mode="Multirotor" if multirotor else "ComputerVision",
        camera_defaults=CameraSettings(capture_settings=captures),
        vehicles={AERIALVLN_VEHICLE: VehicleSettings(cameras={AERIALVLN_CAMERA: camera})},
    )


class SceneHost:
    """One scene of the city behind AirSim's protocol, or real streets under any scene id."""

    def __init__(
        self,
        address: Address,
        scene_id: str,
        settings: Settings,
        lighting: str | None = None,
        streets: "StreetWorld | None" = None,
        world: str = WORLD,
    ) -> None:
        _check_sizes(settings)
        world, scene = (streets.name, None) if streets else (world, scene_id)
        named = settings.model_copy(update={"city_nav_world": world, "city_nav_scene": scene})
        drone = Drone(streets or build_city(scene_id, world))
        methods = {
            "ping": lambda: True,
            "getServerVersion": lambda: PROTOCOL_VERSION,
            "getMinRequiredClientVersion": lambda: PROTOCOL_VERSION,
            "getSettingsString": lambda: named.model_dump_json(by_alias=True, exclude_unset=True),
            "listVehicles": lambda: list(settings.vehicles),
            **drone.methods(),
            **Cameras(drone, settings, _lighting_named(lighting)).methods(),
            **(Flight(drone).methods() if settings.multirotor else {}),
        }
        self._server = RpcServer(address, methods)
        self.port = self._server.address.port
        self.uri = f"airsim://{self._server.address}"

    def close(self) -> None:
        self._server.close()


class SceneServerHost:
    """AerialVLN's scene server, whose scenes each get a free port."""

    def __init__(
        self,
        address: Address,
        settings: Settings,
        lighting: str | None = None,
        streets: "StreetWorld | None" = None,
        world: str = WORLD,
    ) -> None:
        _check_sizes(settings)
        _lighting_named(lighting)
        self._host_scene = partial(
            SceneHost, settings=settings, lighting=lighting, streets=streets, world=world
        )
        self._scenes: list[SceneHost] = []
        methods: Methods = {
            "ping": lambda: True,
            "reopen_scenes": self._reopen,
            "close_scenes": self._shut,
        }
        self._server = RpcServer(address, methods)
        self.uri = f"airvln://{self._server.address}"

    def close(self) -> None:
        self._server.close()
        self._shut()

    def _reopen(
        self, ip: str, scene_ids: Annotated[list[int | str], Field(max_length=MAX_SCENES_OPEN)]
    ) -> list[Any]:
        self._shut()
        address = Address(self._server.address.host, 0)  # not `ip`: clients choose no interface
        for scene_id in scene_ids:
            self._scenes.append(self._host_scene(address, str(scene_id)))
        return [True, [ip, [scene.port for scene in self._scenes]]]

    def _shut(self, ip: str = "") -> bool:
        while self._scenes:
            self._scenes.pop().close()
        return True


def _lighting_named(name: str | None) -> Lighting | None:
    if name is not None and name not in LIGHTINGS:
        raise InputError(f"The city has no lighting '{name}'. {did_you_mean(name, LIGHTINGS)}")
    return None if name is None else LIGHTINGS[name]


def _check_sizes(settings: Settings) -> None:
    cameras = [camera for each in settings.vehicles.values() for camera in each.cameras.values()]
    for camera in (settings.camera_defaults, *cameras):
        for capture in camera.capture_settings:
            if not all(2 <= side <= LARGEST_SIDE_PX for side in (capture.width, capture.height)):
                raise InputError(
                    f"The city cannot serve {capture.width} x {capture.height} images. "
                    f"Give each side 2 to {LARGEST_SIDE_PX} pixels."
                )

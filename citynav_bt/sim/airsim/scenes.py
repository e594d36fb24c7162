"""AerialVLN's scene server, which starts an AirSim for each scene asked of it."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from citynav_bt.benchmark.aerialvln import aerialvln_scene
from citynav_bt.errors import OutageError
from citynav_bt.geometry import Action, Pose, View
from citynav_bt.sim.airsim.rpc import Connection
from citynav_bt.sim.airsim.simulator import AirSimSimulator, Session
from citynav_bt.sim.options import SimOptions
from citynav_bt.sim.simulator import Step
from citynav_bt.sim.uri import Address, address_of


class SceneServer:
    """The client of one scene server."""

    def __init__(self, address: Address, timeout_s: float) -> None:
        self._host = address.host
        self._timeout_s = timeout_s
        self._rpc = Connection(address, timeout_s, kind="AerialVLN scene server")
        self._has_scenes_open = False

    def open(self, scene_id: str, count: int) -> list[Address]:
        """Close whatever the server has open, and return copies of a scene once they listen."""
        self._rpc.call("ping")
        scenes = [aerialvln_scene(scene_id)] * count
        match self._rpc.call("reopen_scenes", self._host, scenes, slow=True):
            # The host in the reply only echoes ours, as text or as bytes.
            case [True, [_, [*ports]]] if len(ports) == count:
                self._has_scenes_open = True
                return [self._listening(int(port), scene_id) for port in ports]
        raise OutageError(
            f"{self._rpc.name} could not open scene {scene_id}. "
            "Check that it has that scene, and read its log."
        )

    def close(self) -> None:
        """Close the scenes that this client opened."""
        if self._has_scenes_open and not self._rpc.lost:
            with suppress(OutageError):  # it must not hide whatever ended the run
                self._rpc.call("close_scenes", self._host)
        self._has_scenes_open = False
        self._rpc.close()

    def _listening(self, port: int, scene_id: str) -> Address:
        address = Address(self._host, port)
        with closing(Connection(address, self._timeout_s)) as connection:
            if connection.wait_until_listening():
                return address
        raise OutageError(
            f"{self._rpc.name} reports scene {scene_id} open, but nothing listens at {address}. "
            "Read its log to see why Unreal did not start, or allow longer with --timeout."
        )


class AirVlnSimulator:
    """Flies whichever scene an episode names, opening it when the scene changes."""

    def __init__(self, address: Address, options: SimOptions) -> None:
        self._options = options
        self._server = SceneServer(address, options.timeout_s)
        self._scene_id: str | None = None
        self._scene: AirSimSimulator | None = None

    def connect(self, scene_id: str) -> Session:
        """Open a scene unless it is open, and return its vehicle and camera."""
        if scene_id != self._scene_id:
            self._leave_scene()
            (address,) = self._server.open(scene_id, count=1)
            connection = Connection(address, self._options.timeout_s)
            self._scene, self._scene_id = AirSimSimulator(connection, self._options), scene_id
        return self._open_scene.connect(scene_id)

    def reset(self, scene_id: str, start: Pose) -> None:
        self.connect(scene_id)
        self._open_scene.reset(scene_id, start)

    def step(self, action: Action) -> Step:
        return self._open_scene.step(action)

    def look(self, turns: Sequence[float]) -> list[View]:
        return self._open_scene.look(turns)

    def close(self) -> None:
        self._leave_scene()
        self._server.close()

    @property
    def _open_scene(self) -> AirSimSimulator:
        if self._scene is None:
            raise RuntimeError("Call reset() before flying.")
        return self._scene

    def _leave_scene(self) -> None:
        if self._scene is not None:
            self._scene.close()
        self._scene = self._scene_id = None


@contextmanager
def open_scene_slots(
    uri: str, scene_id: str, count: int, options: SimOptions
) -> Iterator[list[str]]:
    """Open copies of a scene on an `airvln://` server, and give an `airsim://` URI for each.

    Opening closes every other scene, so one coordinator must do it for all the workers.
    """
    with closing(SceneServer(address_of(uri), options.timeout_s)) as server:
        yield [f"airsim://{address}" for address in server.open(scene_id, count)]

"""Times receiving and decoding six 512 px RGB-D views, against the `airsim` package.

One server replays a fixed reply to both, so drawing costs neither anything. It needs the
environment that `.ci/airsim-env` makes.
"""

import socket
import subprocess
import threading
import timeit
from contextlib import closing, suppress

import msgpack

from citynav_bt.api import serve_city
from citynav_bt.sim.airsim.codec import MessageReader, pack
from citynav_bt.sim.airsim.images import decode_colour, decode_floats
from citynav_bt.sim.airsim.rpc import Connection
from citynav_bt.sim.airsim.wire import ImageResponse, parsed
from citynav_bt.sim.uri import Address, address_of

VIEWS, REPEATS = 6, 9
REQUESTS = [
    {"camera_name": "0", "image_type": kind, "pixels_as_float": kind == 1, "compress": False}
    for kind in (0, 1)
]
THEIRS = f"""
import sys, timeit, airsim, numpy as np
client = airsim.VehicleClient("127.0.0.1", int(sys.argv[1]))
requests = [airsim.ImageRequest("0", kind, kind == 1, False) for kind in (0, 1)]
def view():
    colour, depth = client.simGetImages(requests)
    np.frombuffer(colour.image_data_uint8, np.uint8).reshape(512, 512, 3)[..., ::-1].copy()
    airsim.list_to_2d_float_array(depth.image_data_float, depth.width, depth.height)
print(min(timeit.repeat(view, number={VIEWS}, repeat={REPEATS})))
"""


def replay(listener, packed_result):
    with suppress(OSError):
        while True:
            connection, _ = listener.accept()
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            reader = MessageReader(connection, 1 << 20)
            with connection, suppress(OSError):
                while True:
                    call_id = msgpack.packb(reader.read()[1])
                    connection.sendall(b"\x94\x01" + call_id + b"\xc0")
                    connection.sendall(packed_result)


def main():
    with serve_city("1", port=0) as uri, closing(Connection(address_of(uri), 60)) as city:
        frames = pack(city.call("simGetImages", REQUESTS, "", False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        threading.Thread(target=replay, args=(listener, frames), daemon=True).start()
        with closing(Connection(Address("127.0.0.1", port), 60)) as client:

            def view():
                colour, depth = client.call("simGetImages", REQUESTS, "", False)
                decode_colour(parsed(ImageResponse, colour))
                decode_floats(parsed(ImageResponse, depth))

            ours = min(timeit.repeat(view, number=VIEWS, repeat=REPEATS))
        command = [".venv-airsim/bin/python", "-c", THEIRS, str(port)]
        theirs = float(subprocess.check_output(command, timeout=120))
    print(f"{ours * 1e3:.0f} ms against {theirs * 1e3:.0f} ms: {theirs / ours:.1f} times as fast")

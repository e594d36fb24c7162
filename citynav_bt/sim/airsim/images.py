"""Turns AirSim's image responses into RGB and metres."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from citynav_bt.geometry import Depth, Image
from citynav_bt.sim.airsim.wire import VIS_RANGE_M, ImageResponse

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


class BadFrameError(Exception):
    """A frame that is worth asking for again. The message completes "The server sent ..."."""


def has_four_raw_channels(response: ImageResponse) -> bool:
    """Return whether the pixels are raw, with alpha. Builds differ on their order."""
    content = response.image_data_uint8 or b""
    four_each = len(content) == response.width * response.height * 4 > 0
    return four_each and not content.startswith(_PNG_SIGNATURE)


def decode_colour(response: ImageResponse) -> Image:
    """Return the RGB pixels of a PNG, of raw BGR or of raw RGBA."""
    content = response.image_data_uint8
    if min(response.width, response.height) < 1 or not isinstance(content, bytes) or not content:
        raise BadFrameError("an empty image")
    if content.startswith(_PNG_SIGNATURE):
        return _decode_png(content)
    size = (response.width, response.height)
    order = {3.0: "BGR", 4.0: "RGBX"}.get(len(content) / (size[0] * size[1]))
    if order is None:
        raise BadFrameError(f"{len(content)} bytes for an image of {size[0]} x {size[1]}")
    return np.array(Pillow.frombytes("RGB", size, content, "raw", order))


def decode_floats(response: ImageResponse) -> Depth:
    """Return an image that was asked for as floats."""
    values = np.asarray(response.image_data_float, dtype=np.float32)
    if min(response.width, response.height) < 1 or values.size != response.width * response.height:
        raise BadFrameError("an empty depth image")
    return values.reshape(response.height, response.width)


def decode_vis(response: ImageResponse) -> Depth:
    """Return the metres of a grey depth picture, in which white is out of range."""
    grey = decode_colour(response)[..., 1]
    return np.where(grey == 255, np.inf, grey * (VIS_RANGE_M / 255)).astype(np.float32)


def _decode_png(content: bytes) -> NDArray[np.uint8]:
    try:
        with Pillow.open(io.BytesIO(content), formats=["PNG"]) as picture:
            return np.array(picture.convert("RGB"))
    except (OSError, SyntaxError, Pillow.DecompressionBombError) as error:
        raise BadFrameError("a broken PNG") from error

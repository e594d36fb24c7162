"""Finds traffic lights: small red, amber or green lamps on a thin thing above the ground."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from citynav_bt.geometry import Points, Position, View

REACH_M = 35.0
HUES_DEG = ((0, 62), (95, 185), (340, 360))  # red to yellow, green to the blue green of LEDs, red
LEAST_SATURATION, LEAST_VALUE = 0.5, 0.55
WIDEST_M, HIGHEST_M = 1.3, 2.0
ABOVE_GROUND_M = (1.8, 10.0)
AIR_M = (1.1, 1.6)  # this far to each side of a lamp, there is nothing as near as it
CLEAR_M = 0.8
MOST_ATTACHED_M2 = 0.6  # enough for the arm that a light hangs from
SAME_LIGHT_M = 2.0
APART_M = 2.0  # two sightings count as two from viewpoints this far apart


def lamps_in(view: View, grid: Points) -> Points:
    """Return where the lamps in a view are. `grid` is a sample of its world points."""
    hue, saturation, value = cv2.split(cv2.cvtColor(view.rgb, cv2.COLOR_RGB2HSV))
    degrees = np.arange(256) * 2
    is_signal = np.any([(low <= degrees) & (degrees <= high) for low, high in HUES_DEG], axis=0)
    lit = (saturation >= LEAST_SATURATION * 255) & (value >= LEAST_VALUE * 255)
    lit[lit] = is_signal[hue[lit]]
    _, _, blobs, _ = cv2.connectedComponentsWithStats(lit.view(np.uint8))
    lamps = [_lamp_at(view, *blob[:4]) for blob in np.asarray(blobs)[1:].tolist()]
    found = [lamp for lamp in lamps if lamp is not None and _is_raised(lamp, grid)]
    return np.array(found).reshape(-1, 3)


def _lamp_at(view: View, left: int, top: int, width: int, height: int) -> Points | None:
    # Depth may be coarser than colour, so the lamp is the nearest thing in or just round its blob.
    window = view.depth[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
    depth_m = float(np.fmin.reduce(window, axis=None))
    if not 0 < depth_m < REACH_M:
        return None
    px_per_m = view.focal_px / depth_m
    if width > WIDEST_M * px_per_m or height > HIGHEST_M * px_per_m or width > 3 * height:
        return None
    row, column = top + height // 2, left + width // 2
    sides = np.rint(column + np.outer((-1, 1), AIR_M).ravel() * px_per_m).astype(int)
    if sides.min() < 0 or sides.max() >= view.depth.shape[1]:
        return None
    if not (view.depth[row, sides] > depth_m + CLEAR_M).all():
        return None
    if _attached_m2(view, row, column, depth_m) > MOST_ATTACHED_M2:
        return None
    ray = view.rays(np.array([row]), np.array([column]))[0]
    return np.asarray(view.camera.position + ray * depth_m)


def _attached_m2(view: View, row: int, column: int, depth_m: float) -> float:
    """Return how much stands beside a lamp at about its depth: a slanting board, round a letter."""
    px_per_m = view.focal_px / depth_m
    reach, own = int(AIR_M[1] * px_per_m), round(WIDEST_M / 2 * px_per_m)
    rows = view.depth[max(row - reach, 0) : row + reach]
    beside = np.hstack(
        [rows[:, column - reach : column - own], rows[:, column + own : column + reach]]
    )
    is_near = (beside > depth_m - 3) & (beside < depth_m + CLEAR_M)
    return np.count_nonzero(is_near) / px_per_m**2


def _is_raised(lamp: Points, grid: Points) -> bool:
    """The ground is the lowest that the view shows near a lamp."""
    near = np.hypot(grid[..., 0] - lamp[0], grid[..., 1] - lamp[1]) < 8
    if not near.any():
        return False
    return bool(ABOVE_GROUND_M[0] <= grid[near, 2].max() - lamp[2] <= ABOVE_GROUND_M[1])


@dataclass(eq=False)
class _Light:
    spot: complex  # north + east * 1j, as seen from nearest
    seen_from_m: float
    eyes: list[complex]


class Lights:
    """The lamps seen so far, one for each pole."""

    def __init__(self) -> None:
        self._lights: list[_Light] = []

    @property
    def positions(self) -> NDArray[np.float64]:
        return np.array([(each.spot.real, each.spot.imag) for each in self._lights]).reshape(-1, 2)

    @property
    def sightings(self) -> NDArray[np.intp]:
        """From how many viewpoints each was seen."""
        return np.array([len(each.eyes) for each in self._lights], dtype=np.intp)

    def add(self, lamps: Points, camera: Position) -> None:
        eye = complex(*camera[:2])
        for spot in (lamps[:, :2] @ np.array([1, 1j])).tolist():
            light = next((it for it in self._lights if abs(it.spot - spot) < SAME_LIGHT_M), None)
            if light is None:
                self._lights.append(_Light(spot, abs(spot - eye), [eye]))
                continue
            if all(abs(eye - earlier) >= APART_M for earlier in light.eyes):
                light.eyes.append(eye)
            if abs(spot - eye) < light.seen_from_m:
                light.spot, light.seen_from_m = spot, abs(spot - eye)

"""Checks a simulator and a profile's models, before a run depends on them."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from citynav_bt.errors import CityNavError, InputError
from citynav_bt.files import write_output
from citynav_bt.geometry import Pose, View
from citynav_bt.instruction.reading import read_plan
from citynav_bt.models import ModelSet
from citynav_bt.models.checkup import SENTENCE, check_language_model, check_ocr
from citynav_bt.models.prompts import PromptLibrary
from citynav_bt.models.roles import UnusableReplyError
from citynav_bt.option_groups import DOCTOR
from citynav_bt.runs.equipment import Equipment
from citynav_bt.runs.options import RunOptions
from citynav_bt.runs.simulators import Simulators
from citynav_bt.sim import SimOptions, open_simulator, start_pose
from citynav_bt.sim.airsim.findings import camera_findings
from citynav_bt.sim.airsim.simulator import AirSimSimulator

__all__ = ["Finding", "diagnose"]

_ROLES = ("language", "reader", "detector", "captioner", "segmenter", "embedder", "ocr")
_BLANK = View(np.zeros((64, 64, 3), np.uint8), np.ones((64, 64), np.float32), Pose(0, 0, 0), 1.5)


@dataclass(frozen=True)
class Finding:
    """What came of one check."""

    subject: str
    ok: bool
    detail: str


def diagnose(
    sim: str | Sequence[str] = "city",
    scene_id: str = "1",
    models: str | Path = "local",
    *,
    sim_options: SimOptions | None = None,
    out: str | Path = "doctor",
    force: bool = False,
    **options: Any,
) -> Iterator[Finding]:
    """Measure the camera, save its frames under `out`, and make one call to each model.

    `options` are those of `run` for the simulator and the models.
    Without `force`, a frame replaces no file but the doctor's own.
    """
    DOCTOR.check(options)
    given, names = sim_options or SimOptions(), {option.name for option in DOCTOR}
    said = {name: value for name, value in vars(given).items() if name in names}
    checked = RunOptions(**said | options, cache=False)
    if not isinstance(sim, str) and len(sim) != 1:
        raise InputError("The doctor checks one simulator at a time. Give one --sim.")
    uri = Simulators.of(sim, checked).uri
    rig = checked.sim_options(given.world, given.origin)
    equipment = Equipment(PromptLibrary(), plugins=())
    profile = equipment.load_profile(models, checked)
    open_simulator(uri, rig).close()  # a mistyped URI is bad input, and not a finding
    views: list[View] = []
    camera: dict[str, str] = {}

    def look() -> str:
        start = start_pose(uri, scene_id, rig)
        with closing(open_simulator(uri, rig)) as simulator:
            simulator.reset(scene_id, start)
            views.extend(simulator.look([0.0, math.pi / 2]))  # a stuck camera fails at the second
            if isinstance(simulator, AirSimSimulator):
                camera.update(camera_findings(simulator.camera))
        saved = _save(views[0], Path(out), force)
        return f"{_describe(views[0])}. Look at {' and '.join(saved)}"

    def check_key() -> str:
        profile.check()
        return f"the profile {profile.name} lacks nothing"

    yield _finding("simulator", look)
    yield from (Finding(subject, True, detail) for subject, detail in camera.items())
    yield (key := _finding("key and packages", check_key))
    if key.ok:
        with closing(equipment.open_models(profile, checked)) as opened:
            for role in _ROLES:
                yield _finding(role, partial(_try_role, role, opened, (*views, _BLANK)[0]))


def _finding(subject: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(subject, True, check())
    except (CityNavError, UnusableReplyError) as error:
        return Finding(subject, False, str(error))


def _try_role(role: str, models: ModelSet, view: View) -> str:
    height, width = view.depth.shape
    match role:
        case "language":
            return check_language_model(models)
        case "reader":
            plan = read_plan(SENTENCE, models.reader, "plan@1")
            return f"read '{SENTENCE}' as: {plan!r}"
        case "detector":
            return f"{len(models.detector.detect(view.rgb, ['building']))} boxes for 'building'"
        case "captioner":
            return ", ".join(models.captioner.caption([view.rgb], "caption@1")[0]) or "no names"
        case "ocr":
            return check_ocr(models)
        case "segmenter":
            (mask,) = models.segmenter.segment(view, [(0, height / 2, width / 2, height)])
            return f"a mask of {mask.sum()} pixels"
    return f"{models.embedder.embed_images([view.rgb]).shape[1]} dimensions"


def _describe(view: View) -> str:
    height, width = view.depth.shape
    known = view.depth[np.isfinite(view.depth)]
    depth = f"depth from {known.min():.1f} to {known.max():.0f} m" if known.size else "no depth"
    return f"{width} x {height} px, {math.degrees(view.fov):.0f} degrees wide, {depth}"


def _save(view: View, folder: Path, force: bool) -> Sequence[str]:
    from matplotlib.image import imsave

    paths = []
    log_depth = np.log10(np.clip(view.depth, 1, 1000))
    for name, pixels in [("colour.png", view.rgb), ("depth.png", log_depth)]:
        file = io.BytesIO()
        imsave(file, pixels, vmin=0, vmax=3, cmap="turbo_r", format="png")
        paths.append(write_output(folder / name, file.getvalue(), command="doctor", force=force))
    return [str(path) for path in paths]

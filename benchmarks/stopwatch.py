"""Runs whichever `citynav` is on the path, and notes in a file when it made its first action."""

import json
import sys
import time
from pathlib import Path

from citynav_bt.cli import main
from citynav_bt.sim.city import CitySimulator

if __name__ == "__main__":
    note, step = Path(sys.argv.pop(1)), CitySimulator.step

    def first_step(simulator, action):
        note.write_text(json.dumps({"at": time.time(), "cpu_s": time.process_time()}))
        CitySimulator.step = step
        return step(simulator, action)

    CitySimulator.step = first_step
    main()

import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def own_call_cache(tmp_path_factory, monkeypatch):
    """Keep every test away from the user's call cache and key."""
    monkeypatch.setenv("CITYNAV_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_API_BASE", "CITYNAV_TRACEBACK"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session", autouse=True)
def small_backdrops():
    """At its real size, the city under a report's map takes seconds to draw."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("citynav_bt.report.backdrop.SIZE_PX", 128)
        yield


@pytest.fixture
def shared_data():
    """Other people's real files, which are not part of the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("other people's data is not beside this checkout")
    return SHARED_DATA


@dataclass
class Finished:
    status: int
    out: str
    err: str


@pytest.fixture
def citynav(capsys, monkeypatch):
    """Run the command line in this process."""
    from citynav_bt.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["citynav", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        return Finished(ended.value.code or 0, printed.out, printed.err)

    return run

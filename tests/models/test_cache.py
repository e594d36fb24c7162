import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from citynav_bt.errors import OutageError
from citynav_bt.models.cache import CallCache, Worth, call_key


def test_vision_entries_never_push_out_paid_replies(tmp_path):
    with closing(CallCache(tmp_path / "calls", limit_bytes=10_000)) as cache:
        cache.put({"paid": b"x" * 3000}, "language", Worth.PAID)
        for number in range(20):
            cache.put({str(number): b"x" * 2000}, "detector")
        assert cache.get(["paid", "0", "19"]).keys() == {"paid", "19"}
        assert sum(each.bytes for each in cache.holdings()) <= 10_000


def test_a_lowered_limit_is_reached_over_several_writes(tmp_path, monkeypatch):
    monkeypatch.setattr("citynav_bt.models.cache._MOST_EVICTED_BYTES", 10_000)
    with closing(CallCache(tmp_path / "calls")) as cache:
        cache.put({str(number): b"x" * 800 for number in range(50)}, "detector")
    sizes = []
    with closing(CallCache(tmp_path / "calls", limit_bytes=10_000)) as cache:
        for name in "abcde":
            cache.put({name: b"x" * 800}, "detector")
            sizes.append(cache.holdings()[0].bytes)
    assert sizes == [41_000, 32_000, 23_000, 14_000, 9_000]


def test_a_cache_that_is_only_busy_is_not_called_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr("citynav_bt.models.cache._LOCK_WAIT_S", 0)
    file = tmp_path / "calls"
    with closing(CallCache(file)) as cache, closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(OutageError, match="Let the process that holds it finish"):
            cache.put({"key": b"x"}, "detector")


def test_a_key_holds_every_pixel_and_the_shape():
    image = np.zeros((4, 6, 3), np.uint8)
    changed = image.copy()
    changed[3, 5, 2] = 1
    keys = [call_key(each) for each in (image, image.copy(), changed, image.reshape(6, 4, 3))]
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3


def test_clearing_loses_no_paid_reply_unless_told_to(citynav):
    with closing(CallCache()) as cache:
        cache.put({"paid": b"x"}, "language", Worth.PAID)
        cache.put({"free": b"x"}, "detector")
        refused = citynav("cache", "clear")
        assert (refused.status, "--force" in refused.err) == (2, True)
        assert len(cache.get(["paid", "free"])) == 2
        citynav("cache", "clear", "--keep-paid")
        assert cache.get(["paid", "free"]).keys() == {"paid"}
        citynav("cache", "clear", "--force")
        assert cache.holdings() == []


def test_processes_can_write_at_once(citynav):
    script = (
        "import sys; from citynav_bt.models.cache import CallCache; cache = CallCache()\n"
        "for n in range(50): cache.put({f'{sys.argv[1]}{n}': b'x', f'shared{n}': b'x'}, 'embedder')"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abc"]
    assert [writer.wait(60) for writer in writers] == [0, 0, 0]
    assert " 200 " in citynav("cache", "info").out
    assert "Removed 200" in citynav("cache", "clear").out

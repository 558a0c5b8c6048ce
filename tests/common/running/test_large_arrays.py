import errno
import multiprocessing
import pickle
import weakref
from functools import partial

import numpy as np
import pandas as pd
import pytest

from replications.common.running import large_arrays
from replications.common.running.cache import Cache
from replications.common.running.fingerprint import fingerprint
from replications.common.running.large_arrays import Handover
from replications.common.running.tasks import Runner, Task


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr(large_arrays, "LARGE", 100)


def views():
    square = np.arange(400.0).reshape(20, 20)
    return [square, square.T, square[::2], square[:10], square[10:], square.view("datetime64[s]")]


def test_workers_get_each_view_as_it_is_and_no_file_is_left(tmp_path):
    arrays = [*views(), np.array(["text"] * 99, dtype=object), np.arange(3)]
    with Runner(2, Cache(tmp_path)) as runner:
        tasks = {n: Task(partial(np.array, own)) for n, own in enumerate(arrays)}
        frame = pd.DataFrame(arrays[0])
        done = runner.run("Copies", tasks | {"frame": Task(partial(pd.DataFrame, frame))})
        assert list((tmp_path / "arrays").iterdir()) == []
        workers = set(multiprocessing.active_children())
        runner.stop_workers()
        assert workers - set(multiprocessing.active_children())
        assert runner.run("Again", {0: Task(partial(np.sum, arrays[0]))}) == {0: 79_800}
    assert done.pop("frame").equals(frame)
    for sent, back in zip(arrays, done.values(), strict=True):
        np.testing.assert_array_equal(back, sent, strict=True)


def test_a_shared_array_is_written_once(tmp_path):
    handover, array = Handover(tmp_path), views()[0]
    assert handover.reduce(array) == handover.reduce(array[:])
    assert len(list(tmp_path.glob("*/*"))) == 1
    handover.clear()


def test_with_a_full_disk_an_array_travels_with_its_task(tmp_path, monkeypatch):
    def refuse(path, array):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "save", refuse)
    handover, array = Handover(tmp_path), views()[0]
    rebuild, arguments = pickle.loads(pickle.dumps(handover.reduce(array), protocol=5))
    assert np.array_equal(rebuild(*arguments), array)
    assert list(tmp_path.glob("*/*")) == []
    handover.clear()


def test_a_key_follows_the_values_whatever_was_hashed_before():
    hashed = {}
    arrays = views()
    keys = [fingerprint(partial(np.sum, own), hashed).key for own in arrays]
    assert len(set(keys)) == len(arrays)
    assert keys == [fingerprint(partial(np.sum, own)).key for own in views()]
    assert keys == [fingerprint(partial(np.sum, own[:]), hashed).key for own in arrays]


def test_what_is_set_aside_leaves_memory_and_comes_back_whole(tmp_path):
    frame = pd.DataFrame({"unit": pd.Categorical(["b", "a"]), "score": [0.1, np.nan]})
    expected, alive = frame.copy(), weakref.ref(frame)
    with Runner(cache=Cache(tmp_path)).set_aside(frame) as fetch:
        del frame
        assert alive() is None
        pd.testing.assert_frame_equal(fetch(), expected)
    assert list(tmp_path.iterdir()) == []
    with Runner().set_aside(expected) as fetch:
        assert fetch() is expected

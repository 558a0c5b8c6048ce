import io
import sys

import pytest

from replications.suite import catalogue
from replications.suite.cli import main


def test_output_that_is_not_utf8_keeps_its_minus_signs(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(catalogue, "listing", lambda: "−0.5 °C in Køge, 牛")
    assert main(["list"]) == 0
    assert stream.buffer.getvalue().decode("cp1252").strip() == r"-0.5 °C in Køge, \u725b"


@pytest.mark.parametrize(
    "word", ["seed=0,1", "seed=range(3)", "engine=fast,original", "data.path=farm1,farm2"]
)
def test_several_values_without_a_sweep_point_to_one(refused, word):
    assert f"{word} gives several values. To run each, add -m." in refused(
        "run", "study=calving", word
    )
    assert "Only `herdbench run -m`" in refused("check", "study=calving", word)


def test_other_mistakes_do_not(refused):
    assert "only=[a,b]" in refused("run", "study=calving", "only=a,b")
    assert " -m" not in refused("run", "study=calving", "only=[a,b]")
    assert " -m" not in refused("run", "study=calving", "seed=-1")

"""`herdbench synth` at a hundred times the published size, imports included."""

import tempfile

from bench_commands import herdbench, scaled

from replications.suite.config import options


def measure(study):
    with tempfile.TemporaryDirectory() as folder:
        seconds, peak = herdbench(folder, "synth", f"study={study}", scaled(study, 100), "out=data")
    return {"study": study, "seconds": seconds, "peak_mb": peak}


def run():
    return [measure(study) for study in options("study")]

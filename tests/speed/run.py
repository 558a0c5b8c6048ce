"""Runs benchmarks by name, prints their results and writes them as JSON.

Each `bench_NAME.py` has `run()`, which returns rows, and may have `left_out()`, which says what it
lacks. The exit status is 1 if results disagree. A missed target is reported, and is no failure.
"""

import argparse
import json
import os
import platform
import sys
import time
from importlib import import_module
from pathlib import Path

import pandas as pd
from measuring import CORES, SEED

from replications.common.running.fingerprint import library_versions

ALL = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
ON_REQUEST = ("commands", "fidelity", "synthesis")
NOTES = ["agreement", "method"]


def show(rows):
    table = pd.DataFrame(rows).drop(columns=NOTES, errors="ignore")
    print(table.to_string(index=False, na_rep="", float_format="{:,.2f}".format))
    for row in rows:
        if "agreement" in row:
            print(f"  {row['side']}: {row['agreement']}. {row['method']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(ALL)}")
    parser.add_argument("--json", type=Path, default=Path("reports", "bench.json"))
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(ALL):
        parser.error(f"No benchmark {unknown.pop()}. Choose from: {', '.join(ALL)}")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])

    started, results, left_out = time.perf_counter(), {}, {}
    for name in arguments.names or [name for name in ALL if name not in ON_REQUEST]:
        benchmark = import_module(f"bench_{name}")
        print(f"\n{name}: {benchmark.__doc__.splitlines()[0]}", flush=True)
        if reason := getattr(benchmark, "left_out", lambda: None)():
            left_out[name] = reason
            print(f"Left out: {reason}")
        else:
            results[name] = benchmark.run()
            show(results[name])
    record = {
        "system": platform.platform(),
        "cores": CORES,
        "seed": SEED,
        "versions": library_versions(),
        "minutes": (time.perf_counter() - started) / 60,
        "left_out": left_out,
        "results": results,
    }
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    arguments.json.write_text(json.dumps(record, indent=1) + "\n")
    rows = [row for found in results.values() for row in found]
    for words, key in (("Target missed", "met"), ("Results disagree", "agrees")):
        for row in rows:
            if row.get(key) is False:
                print(f"{words}: {row['work']}, {row['side']}")
    print(f"\n{record['minutes']:.1f} minutes. Written to {arguments.json}")
    return any(row.get("agrees") is False for row in rows)


if __name__ == "__main__":
    sys.exit(main())

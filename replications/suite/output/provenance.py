"""What `run.json` says about how a folder was made."""

import platform
import shlex
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import joblib
import psutil

from replications.common.data import Data
from replications.common.running.fingerprint import library_versions
from replications.suite.config import Config


def provenance(
    command: str, overrides: Sequence[str], config: Config, data: Data
) -> dict[str, Any]:
    return {
        "study": config.study_name,
        "command": config.call or shlex.join(["herdbench", command, *overrides]),
        "seed": config.seed,
        "config": config.model_dump(),
        "data": {
            "name": data.name,
            "origin": data.origin,
            "label": data.label,
            "checksums": dict(data.checksums),
            "notes": list(data.notes),
        },
    } | environment()


def environment() -> dict[str, Any]:
    return {
        "versions": {"herdbench": metadata.version("herdbench"), **library_versions()},
        "hardware": {
            "system": platform.system(),
            "processor": platform.machine(),
            "cores": joblib.cpu_count(),
            "memory_gb": round(psutil.virtual_memory().total / 2**30, 1),
        },
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def saved_to(record: dict[str, Any], out: str | Path) -> dict[str, Any]:
    """The record of a result from Python, once it is given its place."""
    is_call = record["command"].startswith("herdbench.")
    ending = f".save({str(out)!r})" if is_call else " " + shlex.quote(f"out={out}")
    config = {"config": record["config"] | {"out": str(out)}} if "config" in record else {}
    return record | {"command": record["command"] + ending} | config

"""Frames, jobs and models on the private H2O server, for the length of one ``with`` block.

These are plain REST calls: the Python client checks on a job every 0.2 s, many times longer than
a small fit takes.
"""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from replications.learners.h2o.server import H2OError, Server, server, stop

_one_at_a_time = threading.Lock()


class Workspace:
    """The server's store. Frames and models go by the keys that these methods return."""

    def __init__(self, server: Server) -> None:
        self.request = server.request
        self._file = server.folder / "exchange"

    def _new_key(self) -> str:
        return f"item_{uuid.uuid4().hex}"

    def wait(self, job: dict[str, Any]) -> None:
        """Return once the job is done, or raise H2OError with the server's reason."""
        started = time.monotonic()
        while job["status"] in ("CREATED", "RUNNING"):
            # Each check costs CPU time, so a long job is checked less often.
            time.sleep(min(0.002 + (time.monotonic() - started) / 10, 0.2))
            job = self.request(f"GET /3/Jobs/{job['key']['name']}")["jobs"][0]
        if job["status"] != "DONE":
            raise H2OError(f"H2O's {job['description']} job failed: {job['exception']}")

    def upload(self, table: pd.DataFrame) -> str:
        """Store a table. Columns of pandas' category type become classes, the others numbers."""
        key = self._new_key()
        table.to_csv(self._file, index=False, header=False)
        source = self.request("GET /3/ImportFiles", path=str(self._file))["destination_frames"]
        parsing = self.request(
            "POST /3/Parse",
            source_frames=source,
            destination_frame=key,
            parse_type="CSV",
            separator=ord(","),
            check_header=-1,
            number_columns=table.shape[1],
            column_names=list(table.columns),
            column_types=["Enum" if kind == "category" else "Numeric" for kind in table.dtypes],
            # Random draws follow the chunks, whose default size depends on the machine.
            chunk_size=2**22,
            delete_on_done=True,
            blocking=True,
        )
        self.wait(parsing["job"])
        return key

    def download(self, frame: str) -> pd.DataFrame:
        """Fetch a frame of numbers."""
        answer = self.request(f"GET /3/Frames/{frame}/light", row_count=2**31 - 1)
        columns = answer["frames"][0]["columns"]
        return pd.DataFrame({c["label"]: np.array(c["data"], dtype=float) for c in columns})

    def train(self, algorithm: str, **parameters: Any) -> str:
        """Build a model. The algorithm and its parameters have the names of H2O's manual."""
        key = self._new_key()
        answer = self.request(f"POST /3/ModelBuilders/{algorithm}", model_id=key, **parameters)
        self.wait(answer["job"])
        return key

    def _describe(self, model: str) -> dict[str, Any]:
        return self.request(f"GET /3/Models/{model}")["models"][0]

    def output(self, model: str) -> dict[str, Any]:
        """What H2O reports of a model: its metrics, scoring history and so on."""
        return self._describe(model)["output"]

    def actual_parameters(self, model: str) -> dict[str, Any]:
        """The parameters that a model was built with, some of which H2O chooses."""
        return {p["name"]: p["actual_value"] for p in self._describe(model)["parameters"]}

    def scoring_history(self, model: str) -> pd.DataFrame:
        table = self.output(model)["scoring_history"]
        names = (column["name"] for column in table["columns"])
        return pd.DataFrame(dict(zip(names, table["data"], strict=True)))

    def predict(self, model: str, frame: str) -> pd.DataFrame:
        key = self._new_key()
        self.request(f"POST /3/Predictions/models/{model}/frames/{frame}", predictions_frame=key)
        return self.download(key)

    def save(self, model: str) -> bytes:
        """The model in H2O's binary form, which outlasts the workspace and can be pickled."""
        self.request(f"GET /99/Models.bin/{model}", dir=str(self._file), force=True)
        return self._file.read_bytes()

    def load(self, saved: bytes) -> str:
        """Bring back a saved model."""
        self._file.write_bytes(saved)
        answer = self.request("POST /99/Models.bin/", dir=str(self._file))
        return answer["models"][0]["model_id"]["name"]


@contextmanager
def workspace() -> Iterator[Workspace]:
    """An empty store, emptied again afterwards so that the server's memory stays flat."""
    with _one_at_a_time:
        own = server()
        try:
            yield Workspace(own)
        except KeyboardInterrupt:
            # Emptying the store would wait for the job that the user has just given up on.
            stop()
            raise
        finally:
            if own.process.poll() is None:
                own.request("DELETE /3/DKV")

"""Runs tasks on a Dask cluster. Data and results travel with them, so no folder is shared.

Code does not travel. A worker checks, before and after each task, that it holds the client's.
"""

import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any

from threadpoolctl import threadpool_limits

from replications.common.errors import UserError
from replications.common.running.attempts import Crash, Done, attempt
from replications.common.running.fingerprint import Code, code_of
from replications.common.running.worker_check import differences

CONNECT_SECONDS = 15
_QUEUED_FOR_EACH_WORKER = 4
_FEWEST_QUEUED = 16
# Seeds, plot styles and the H2O server belong to a process, so its threads must take turns.
_one_at_a_time = threading.Lock()


class Cluster:
    """A connection to a scheduler that someone else starts and stops."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise UserError(
                "parallel.scheduler needs Dask. In herdbench's folder: pip install '.[dask]'"
            ) from error
        self.address = address
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask scheduler answers at parallel.scheduler={address} ({error}). "
                "An address looks like tcp://HOST:8786."
            ) from error
        threads = self._client.nthreads()
        if not threads:
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
        elif max(threads.values()) > 1:
            print(
                "Each Dask worker runs one task at a time. To use all cores, start them with "
                "--nthreads 1 --nworkers CORES.",
                file=sys.stderr,
            )

    def workers(self) -> int:
        return len(self._client.nthreads())

    def close(self) -> None:
        """The scheduler then drops this client's waiting tasks."""
        self._client.close()

    def execute[K: Hashable](
        self, tasks: Iterable[tuple[K, Callable[[], Any], Code]]
    ) -> Iterator[tuple[K, Done | Crash]]:
        """Outcomes as they arrive. The scheduler hands a lost worker's tasks to the others."""
        from distributed import KilledWorker, as_completed

        queue = enumerate(tasks)
        names: dict[Any, K] = {}
        arrivals = as_completed(loop=self._client.loop)
        frame = code_of(frozenset([__name__]))
        try:
            while True:
                # A short queue keeps the workers fed without copying every task's data at once.
                room = max(_QUEUED_FOR_EACH_WORKER * self.workers(), _FEWEST_QUEUED) - len(names)
                for place, (name, call, code) in islice(queue, max(room, 0)):
                    future = self._submit(pickle.dumps(call, 5), (frame, code), place)
                    names[future] = name
                    arrivals.add(future)
                if not names:
                    return
                for future in arrivals.next_batch():
                    try:
                        outcome = self._receive(future)
                    except KilledWorker:
                        outcome = Crash("Every worker that tried it died. Out of memory?", "")
                    yield names.pop(future), outcome
        except (OSError, CancelledError) as error:
            raise UserError(
                f"The Dask scheduler at {self.address} was lost. Finished tasks are kept, and "
                "the same command resumes."
            ) from error

    def _submit(self, call: bytes, codes: tuple[Code, ...], place: int) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(
                _work, call, pickle.dumps(codes), pure=False, priority=-place
            )

    def _receive(self, future: Any) -> Done | Crash:
        from distributed import KilledWorker

        try:
            answer = future.result()
        except UserError, OSError, CancelledError, KilledWorker:
            raise
        except Exception as error:
            raise UserError(
                f"The cluster at {self.address} cannot run herdbench's tasks "
                f"({type(error).__name__}: {error}). Its scheduler and workers need the same "
                "herdbench and libraries as this machine."
            ) from error
        return pickle.loads(answer)


def _work(call: bytes, codes: bytes) -> bytes:
    """Takes and gives bytes, so that nothing is unpacked before the check or changed on the way."""
    with _one_at_a_time:
        _require(pickle.loads(codes))
        unpacked = pickle.loads(call)
        with threadpool_limits(1):
            outcome = attempt(unpacked)
        _require(pickle.loads(codes))
    return pickle.dumps(outcome, protocol=5)


def _require(codes: Iterable[Code]) -> None:
    from distributed import get_worker

    if found := list(dict.fromkeys(line for code in codes for line in differences(code))):
        more = f"; and {len(found) - 5} more" if len(found) > 5 else ""
        raise UserError(
            f"The Dask worker {get_worker().address} does not hold this machine's code: "
            f"{'; '.join(found[:5])}{more}. Nothing was taken from it. Install the same code and "
            "libraries there, and restart the workers."
        )

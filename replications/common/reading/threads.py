"""Arrow and NumPy work without Python's lock, so long columns and files can share the cores."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

_MOST_THREADS = 4  # each holds its item's working memory
_WORTH_IT_FROM = 100_000  # rows


def side_by_side[T, R](work: Callable[[T], R], items: Iterable[T], rows: int) -> Iterator[R]:
    """`work` on each item, in their order. `rows` is about the size of the whole job."""
    if rows < _WORTH_IT_FROM or (threads := min(pa.cpu_count(), _MOST_THREADS)) < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items, buffersize=threads + 1)

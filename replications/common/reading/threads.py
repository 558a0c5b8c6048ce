"""Arrow and NumPy work without Python's lock, so long columns can share the cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

_MOST_THREADS = 4  # each holds a column's working memory
_WORTH_IT_FROM = 100_000  # rows


def side_by_side[T, R](work: Callable[[T], R], items: Sequence[T], rows: int) -> list[R]:
    """`work` on each item, in their order. `rows` is about how long an item is."""
    if rows < _WORTH_IT_FROM or len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(pa.cpu_count(), _MOST_THREADS)) as pool:
        return list(pool.map(work, items))

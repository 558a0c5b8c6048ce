"""Keep linear algebra to one thread, since runs are parallel by process."""

import functools
from collections.abc import Callable

from threadpoolctl import ThreadpoolController

# Finding the loaded libraries takes longer than a small fit.
_controller = functools.cache(ThreadpoolController)


def one_thread[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    @functools.wraps(function)
    def limited(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with _controller().limit(limits=1, user_api="blas"):
            return function(*args, **kwargs)

    return limited

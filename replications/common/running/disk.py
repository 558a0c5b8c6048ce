"""Says where a write failed, which the system's error for a full disk does not."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from replications.common.errors import UserError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def writing(path: Path, key: str) -> Iterator[None]:
    """`key` is the setting by which the user chooses another place."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise UserError(
            f"There is no room to write {path} ({error.strerror}). Free some space, or choose "
            f"another place with {key}. The same command resumes from the finished tasks."
        ) from error

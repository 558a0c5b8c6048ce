"""A script that outlives a server's owner just long enough to end the server and its folder.

The owner holds this script's standard input open and writes the server's process id to it. The
system closes that pipe however the owner ends, SIGKILL included.
"""

import contextlib
import os
import shutil
import sys

import psutil


def main(folder: str) -> None:
    # Leave the owner's process tree, which joblib kills whole when a run is interrupted.
    if hasattr(os, "fork") and os.fork():
        return
    with contextlib.suppress(ValueError, psutil.Error):
        server = psutil.Process(int(sys.stdin.readline()))
        sys.stdin.read()
        server.kill()
        server.wait(timeout=2)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])

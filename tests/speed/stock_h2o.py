"""H2O as its Python client gives it: default Java settings, and both cores."""

from contextlib import contextmanager

from measuring import CORES

from replications.common.errors import UserError
from replications.learners.h2o import server

SPEED_SETTINGS = ("score_tree_interval", "variable_importances", "quiet_mode", "gainslift_bins")
"""Ours, which change no model and which a plain script would not set."""
_TUNING = ("-X", "-Dsys.ai.h2o.heartbeat")


class _StockServer(server.Server):
    """Private, like ours, since `h2o.init()` would attach to any cluster that is running."""

    def _command(self, java):
        tuning = [option for option in server.JAVA_OPTIONS if option.startswith(_TUNING)]
        words = [word for word in super()._command(java) if word not in tuning]
        words[words.index("-nthreads") + 1] = str(CORES)
        return words


@contextmanager
def client(clock):
    import h2o

    with clock():
        stock = _StockServer()
    try:
        with clock():
            login = tuple(stock._login.split(":"))
            h2o.connect(ip=server.LOOPBACK, port=stock.port, auth=login, verbose=False)
        h2o.no_progress()
        yield h2o
        h2o.connection().close()
    finally:
        stock.stop()


def plain(parameters):
    return {name: value for name, value in parameters.items() if name not in SPEED_SETTINGS}


def left_out():
    try:
        server.require_java()
    except UserError as error:
        return str(error)

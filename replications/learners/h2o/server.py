"""One private H2O server for each process, started on first use.

``h2o.init()`` is avoided: it attaches to any running cluster and leaves its server behind when
killed. This server runs the h2o package's own jar, on loopback, behind a random password. It
looks for no peers; at its start H2O only pings this machine's own addresses, to list them.
"""

import atexit
import base64
import http.client
import importlib.util
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.parse
from pathlib import Path
from typing import Any

from replications.common.errors import UserError

LOOPBACK = "127.0.0.1"
JAVA_VERSIONS = range(8, 18)
START_SECONDS = 180
JAVA_OPTIONS = (
    "-Xms64m",
    "-Xmx1g",
    # Early builds of Java 8 lack the next two options.
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:ActiveProcessorCount=1",
    "-XX:+UseSerialGC",
    # The second compiler tier costs more time than it saves here, and slows the networks.
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    "-Dsys.ai.h2o.telemetry.disabled=true",
    # Or H2O would time the processor and the memory every few minutes.
    "-Dsys.ai.h2o.heartbeat.benchmark.enabled=false",
    # XGBoost is not used, and would unpack 150 MB of libraries at every start.
    "-Dsys.ai.h2o.ext.core.toggle.XGBoost=false",
)


class H2OError(RuntimeError):
    """The server did not start, stopped, refused a request or failed a job."""


def require_java() -> str:
    """The path of a Java that H2O supports: JAVA_HOME's if that is set, else the one on PATH."""
    remedy = (
        "engine=original runs H2O, which needs Java 8 to 17. Install one (Debian 12: apt install "
        "default-jre-headless), point JAVA_HOME at one, or use engine=fast."
    )
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=Path(home, "bin") if home else None)
    if java is None:
        place = f"in JAVA_HOME ({home})" if home else "on the PATH"
        raise UserError(f"There is no Java {place}. {remedy}")
    try:
        answer = subprocess.run([java, "-version"], capture_output=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        raise UserError(f"{java} does not run. {remedy}") from error
    # Java 8 calls itself 1.8.
    version = re.search(rb'version "(?:1\.)?(\d+)', answer.stderr + answer.stdout)
    if version is None:
        raise UserError(f"{java} does not tell its version. {remedy}")
    if int(version[1]) not in JAVA_VERSIONS:
        raise UserError(f"{java} is Java {int(version[1])}. {remedy}")
    return java


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, default=lambda from_numpy: from_numpy.tolist())


class Server:
    """A running H2O server, and the folder through which it exchanges files with its owner."""

    def __init__(self) -> None:
        java = require_java()
        self.folder = Path(tempfile.mkdtemp(prefix="herdbench-h2o-"))
        self._login = f"herdbench:{secrets.token_hex(16)}"
        self._janitor = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("janitor.py"), self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        with (self.folder / "output.txt").open("wb") as output:
            self.process = subprocess.Popen(
                self._command(java),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self.folder,
                env=os.environ | {"DO_NOT_TRACK": "1"},
                start_new_session=True,
            )
        assert self._janitor.stdin
        self._janitor.stdin.write(b"%d\n" % self.process.pid)
        try:
            self.port = self._wait_for_port()
        except BaseException:
            self.stop()
            raise

    def _command(self, java: str) -> list[str]:
        package = importlib.util.find_spec("h2o")
        assert package and package.origin
        jar = Path(package.origin).parent / "backend" / "bin" / "h2o.jar"
        with socket.create_server((LOOPBACK, 0)) as probe:
            port = probe.getsockname()[1]
        (self.folder / "login.txt").write_text(self._login + "\n")
        # An empty list of peers replaces discovery by multicast.
        (self.folder / "peers.txt").touch()
        return [
            *(java, *JAVA_OPTIONS, f"-Djava.io.tmpdir={self.folder}", "-jar", str(jar)),
            *("-name", self.folder.name, "-nthreads", "1", "-log_level", "ERRR"),
            # H2O moves up from the base port if another program takes it first.
            *("-ip", LOOPBACK, "-web_ip", LOOPBACK, "-baseport", str(port)),
            *("-flatfile", "peers.txt", "-disable_net", "-disable_flow"),
            *("-hash_login", "-login_conf", "login.txt", "-notify_local", "address.txt"),
            *("-ice_root", "ice", "-flow_dir", "flows"),
        ]

    def _wait_for_port(self) -> int:
        address = self.folder / "address.txt"
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            if address.exists() and (port := address.read_text().partition(":")[2]):
                return int(port)
            time.sleep(0.05)
        raise H2OError(f"The H2O server did not start. {self._last_output()}")

    def _last_output(self) -> str:
        return (self.folder / "output.txt").read_text(errors="replace")[-2000:]

    def request(self, endpoint: str, /, **parameters: Any) -> Any:
        """Call H2O's REST interface, as in ``request("GET /3/Cloud")``, and return its JSON."""
        method, path = endpoint.split()
        form = urllib.parse.urlencode({name: _as_text(v) for name, v in parameters.items()})
        url, body = (path, form) if method == "POST" else (f"{path}?{form}", None)
        headers = {
            "Authorization": "Basic " + base64.b64encode(self._login.encode()).decode(),
            "Content-Type": "application/x-www-form-urlencoded",
        }
        # Unlike urllib and requests, http.client never sends a user's data through a proxy.
        connection = http.client.HTTPConnection(LOOPBACK, self.port)
        try:
            connection.request(method, url, body, headers)
            response = connection.getresponse()
            answer = json.load(response)
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise H2OError(f"The H2O server did not answer. {self._last_output()}") from error
        finally:
            connection.close()
        if response.status != http.HTTPStatus.OK:
            raise H2OError(f"H2O refused {endpoint}: {answer.get('msg', answer)}")
        return answer

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self._janitor.communicate()
        shutil.rmtree(self.folder, ignore_errors=True)


# By process id, so that a forked child neither uses nor stops its parent's server.
_servers: dict[int, Server] = {}


def server() -> Server:
    """This process's server, started now if it is not running."""
    running = _servers.get(os.getpid())
    if running is None or running.process.poll() is not None:
        stop()
        running = _servers[os.getpid()] = Server()
    return running


@atexit.register
def stop() -> None:
    """End this process's server, if it has one, and remove its folder."""
    if running := _servers.pop(os.getpid(), None):
        running.stop()

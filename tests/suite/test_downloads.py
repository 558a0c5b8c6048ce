import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from replications.calving.data import BORCHERS2017
from replications.suite import catalogue
from replications.suite.cli import main

CONTENT = b"cow,count\n1,2\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A data set on a local server. Returns its file there, and where a download goes."""
    source = tmp_path / "server" / "hour.csv"
    source.parent.mkdir()
    source.write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=source.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        data = replace(
            BORCHERS2017,
            base_url=f"http://127.0.0.1:{server.server_port}/",
            checksums={"hour.csv": hashlib.sha256(CONTENT).hexdigest()},
        )
        monkeypatch.setattr(catalogue, "find_public_data", lambda name: data)
        monkeypatch.setenv("HERDBENCH_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield source, tmp_path / "data" / "borchers2017" / "hour.csv"
        server.shutdown()


def test_fetch_shows_the_terms_and_downloads_once(served, capsys):
    source, copy = served
    assert main(["fetch", "borchers2017"]) == 0
    output = capsys.readouterr().out
    assert BORCHERS2017.terms in output
    assert BORCHERS2017.credit in output
    assert copy.read_bytes() == CONTENT
    source.unlink()
    assert main(["fetch", "borchers2017"]) == 0


def test_a_changed_download_is_discarded(served, refused):
    source, copy = served
    source.write_bytes(b"something else")
    assert "wrong checksum" in refused("fetch", "borchers2017")
    assert list(copy.parent.iterdir()) == []


def test_a_file_that_is_gone_gets_a_message(served, refused):
    served[0].unlink()
    assert "Cannot download" in refused("fetch", "borchers2017")


def test_an_edited_copy_is_neither_used_nor_overwritten(served, refused, tmp_path):
    copy = served[1]
    copy.parent.mkdir(parents=True)
    copy.write_bytes(b"my edits")
    assert "checksum differs" in refused("fetch", "borchers2017")
    assert "checksum differs" in refused(
        "run", "study=calving", "data=borchers2017", f"out={tmp_path}/o"
    )
    assert copy.read_bytes() == b"my edits"


def test_a_run_never_downloads(served, refused, tmp_path):
    message = refused("run", "study=calving", "data=borchers2017", f"out={tmp_path}/o")
    assert "herdbench fetch borchers2017" in message
    assert not served[1].parent.exists()


def test_an_unknown_data_set_gets_the_nearest(refused):
    assert "Did you mean borchers2017?" in refused("fetch", "borchers")


def test_a_file_in_a_folder_with_a_space_in_its_name_is_fetched(served, monkeypatch):
    source, copy = served
    (source.parent / "deep").mkdir()
    source.rename(source.parent / "deep" / "two words.csv")
    data = catalogue.find_public_data("")
    checksums = {"two words.csv": data.checksums["hour.csv"]}
    data = replace(data, checksums=checksums, folders={"two words.csv": "deep/"})
    monkeypatch.setattr(catalogue, "find_public_data", lambda name: data)
    assert main(["fetch", "borchers2017"]) == 0
    assert copy.with_name("two words.csv").read_bytes() == CONTENT


def test_the_leaderboard_names_every_missing_set_in_one_command(served, refused):
    message = refused("leaderboard", "data=[doby_milk,ubc_water]")
    assert message.endswith("Get them with: herdbench fetch doby_milk ubc_water\n")

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from shiftod.datasets import downloads
from shiftod.errors import InputError


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / "served.txt").write_text("1 2\n")
    httpd = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
    source = {"sha256": hashlib.sha256(b"1 2\n").hexdigest(), "url": f"http://127.0.0.1:{httpd.server_port}/served.txt"}
    monkeypatch.setattr(downloads, "sources", lambda: {"set/a.txt": source})
    monkeypatch.setattr(downloads.pooch, "os_cache", lambda _: tmp_path / "cache")
    monkeypatch.setenv("SHIFTOD_DATA", str(tmp_path / "own"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield httpd
    httpd.shutdown()
    httpd.server_close()


def test_a_file_is_downloaded_once_into_the_cache(server, tmp_path):
    assert downloads.fetch("set/a.txt") == tmp_path / "cache/set/a.txt"
    (tmp_path / "served.txt").unlink()
    assert downloads.fetch("set/a.txt").read_text() == "1 2\n"


def test_a_damaged_cache_is_replaced(server):
    downloads.fetch("set/a.txt").write_text("1")
    assert downloads.fetch("set/a.txt").read_text() == "1 2\n"


def test_a_damaged_download_is_refused_and_not_kept(server, tmp_path):
    (tmp_path / "served.txt").write_text("1 3\n")
    with pytest.raises(InputError, match=r"set/a\.txt is damaged"):
        downloads.fetch("set/a.txt")
    assert downloads.find("set/a.txt") is None


def test_a_users_damaged_copy_is_named_and_left_alone(server, tmp_path):
    own = tmp_path / "own/set/a.txt"
    own.parent.mkdir(parents=True)
    own.write_text("1")
    with pytest.raises(InputError, match=r"own/set/a\.txt is damaged"):
        downloads.fetch("set/a.txt")
    assert own.read_text() == "1"


def test_no_network_points_to_the_data_folder(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match=r"Could not download.*SHIFTOD_DATA"):
        downloads.fetch("set/a.txt")

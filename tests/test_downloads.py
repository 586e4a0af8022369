"""Downloads, against a server on the loopback address."""

import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import threading
import time
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gymnasium as gym
import pytest

from mapgym import registry
from mapgym.data import downloads
from mapgym.data.downloads import Source
from mapgym.errors import DataError
from tests.conftest import need_data

FILE, ARCHIVE = "/own/repo/abc/dir/a.txt", "/own/repo/archive/abc.tar.gz"
BODY, FOLDER = b"some data\n" * 1000, {"x.skel": b"x", "deep/y.skel": b"y"}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def archive():
    buffer = io.BytesIO()
    members = {f"tree/{name}": data for name, data in FOLDER.items()}
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, data in (members | {"tree/z.other": b"z", "else/w.skel": b"w", "tree/../../up.skel": b"u"}).items():
            info = tarfile.TarInfo(f"repo-abc/{name}")
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


LINES = "".join(f"{sha256(data)}  {name}\n" for name, data in sorted(FOLDER.items()))
TOY = [
    Source("a.txt", "own/repo", "abc", "dir/a.txt", sha256(BODY)),
    Source("sub/tree", "own/repo", "abc", "tree", sha256(LINES.encode()), ".skel"),
]
EXPECTED = {"a.txt": BODY} | {f"sub/tree/{name}": data for name, data in FOLDER.items()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.hits[self.path] += 1
        fault = server.faults[self.path].pop(0) if server.faults[self.path] else None
        body = server.files.get(self.path, b"")
        self.send_response(fault if isinstance(fault, int) else 200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        if fault == 429:
            self.send_header("Retry-After", server.retry_after)
        self.end_headers()
        threading.Event().wait(server.delay)
        self.wfile.write(body[: len(body) // 2] if fault == "truncated" else body[::-1] if fault == "corrupt" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.faults, server.hits = {FILE: BODY, ARCHIVE: archive()}, defaultdict(list), Counter()
    server.retry_after, server.delay, server.pauses = "7", 0, []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("MAPGYM_MIRROR", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("MAPGYM_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(downloads, "cache_folder", lambda name: tmp_path / "cache")
    monkeypatch.setitem(downloads.sources(), "toy", TOY)
    monkeypatch.setattr(time, "sleep", server.pauses.append)
    yield server
    server.shutdown()
    server.server_close()


def content(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_only_the_pinned_files_arrive_and_only_once(server, tmp_path):
    assert downloads.download("toy") == downloads.download("toy") == tmp_path / "data/toy"
    assert content(tmp_path / "data/toy") == EXPECTED
    assert not list(tmp_path.rglob("up.skel"))
    assert server.hits == {FILE: 1, ARCHIVE: 1}


@pytest.mark.parametrize("path", [FILE, ARCHIVE])
@pytest.mark.parametrize("fault", ["truncated", "corrupt", 429, 503])
def test_a_passing_fault_is_retried(server, path, fault):
    server.faults[path] = [fault, fault]
    assert content(downloads.download("toy")) == EXPECTED
    assert server.pauses == ([7, 7] if fault == 429 else [0.5, 1])


@pytest.mark.parametrize(
    ("fault", "cause", "tries"),
    [("truncated", "transfer failed", 4), ("corrupt", "damaged", 4), (429, "429", 4), (404, "404", 1)],
)
def test_a_lasting_fault_leaves_nothing_in_place_and_the_next_run_resumes(server, fault, cause, tries):
    server.faults[ARCHIVE] = [fault] * tries
    with pytest.raises(DataError, match=cause):
        downloads.download("toy")
    assert not (downloads.data_folder() / "toy").exists()
    assert content(downloads.download("toy")) == EXPECTED
    assert server.hits == {FILE: 1, ARCHIVE: tries + 1}


def test_a_damaged_file_is_named_and_mended(server):
    folder = downloads.download("toy")
    (folder / "sub/tree/x.skel").write_bytes(b"edited")
    with pytest.raises(DataError, match="mapgym data download toy"):
        downloads.verified("toy", folder)
    assert content(downloads.download("toy")) == EXPECTED
    assert server.hits == {FILE: 1, ARCHIVE: 2}


def test_a_read_only_data_folder_sends_downloads_to_the_cache(server, tmp_path):
    (tmp_path / "data").mkdir(mode=0o555)
    assert downloads.download("toy") == downloads.find("toy") == tmp_path / "cache/toy"
    assert not list((tmp_path / "data").iterdir())


def test_two_processes_share_one_download(server, tmp_path):
    server.delay = 0.5
    program = (
        "import json, sys; from mapgym.data import downloads as d\n"
        "d.sources()['toy'] = [d.Source(*each) for each in json.loads(sys.argv[1])]; d.download('toy')"
    )
    processes = [subprocess.Popen([sys.executable, "-c", program, json.dumps(TOY)]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert content(tmp_path / "data/toy") == EXPECTED
    assert server.hits == {FILE: 1, ARCHIVE: 1}


def test_offline_it_gives_up_soon_and_names_the_way_out(server, monkeypatch, run):
    monkeypatch.setenv("MAPGYM_MIRROR", "http://127.0.0.1:1")
    with pytest.raises(DataError, match=r"cannot be reached.*`mapgym data download propbank-ewt`.*MAPGYM_DATA"):
        gym.make("SRL-PropBank-v0")
    assert server.pauses == [0.5]
    assert run("data", "download", "cora")[0] == run("data", "download", "nothing")[0] == 2


@pytest.fixture
def conll04():
    folder = need_data("conll04")
    return {f"/{s.repo}/{s.commit}/{s.path}": (folder / s.name).read_bytes() for s in downloads.sources()["conll04"]}


def test_an_id_downloads_its_data_visibly(conll04, server, capsys, run):
    server.files = conll04
    assert len(gym.make("EntityRelation-CoNLL04-v0", split="test").instances) == 288
    assert "downloading conll04" in capsys.readouterr().err
    assert run("data", "download", "conll04")[:2] == (0, os.path.join(os.environ["MAPGYM_DATA"], "conll04\n"))
    assert set(server.hits.values()) == {1}


@pytest.mark.parametrize("name", registry.DATA_SETS)
def test_the_pinned_hashes_are_those_of_the_data(name):
    folder = need_data(name)
    assert all(source.matches(folder / source.name) for source in downloads.sources()[name])


def test_the_addresses_are_githubs(monkeypatch):
    monkeypatch.delenv("MAPGYM_MIRROR")
    assert [each.url for each in TOY] == [f"https://raw.githubusercontent.com{FILE}", f"https://github.com{ARCHIVE}"]
    assert downloads.sources().keys() == registry.DATA_SETS.keys()

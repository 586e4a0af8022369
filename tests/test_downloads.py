"""Downloads, against a server on the loopback address."""

import errno
import hashlib
import io
import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import tarfile
import threading
import time
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import gymnasium as gym
import pytest

from mapgym import registry
from mapgym.data import downloads
from mapgym.data.downloads import Source
from mapgym.errors import DataError
from mapgym.learning import embeddings
from tests.conftest import missing, need_data
from tests.encoders import tiny_encoder
from tests.files.test_full_disk import room_for

FILE, ARCHIVE = "/own/repo/abc/dir/a.txt", "/own/repo/archive/abc.tar.gz"
BODY, FOLDER = b"some data\n" * 1000, {"x.skel": b"x", "deep/y.skel": b"y"}
COMMIT = "a" * 40
TOKENIZER, POOLING, MODEL, PLAIN_MODEL = (
    f"/own/encoder/resolve/main/{name}"
    for name in ("tokenizer.json", "1_Pooling/config.json", "onnx/model.onnx", "model.onnx")
)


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
        status = 403 if fault == "quota" else fault if isinstance(fault, int) else 200 if body else 404
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if fault == 429:
            self.send_header("Retry-After", server.retry_after)
        if fault == "quota":  # as GitHub says it
            self.send_header("X-RateLimit-Remaining", "0")
        self.send_header("X-Repo-Commit", COMMIT)  # these two are what the encoders' hub adds
        self.send_header("ETag", f'"{sha256(body)}"')
        self.end_headers()
        threading.Event().wait(server.delay)
        if self.command == "GET":
            self.wfile.write({"truncated": body[: len(body) // 2], "corrupt": body[::-1]}.get(fault, body))

    do_HEAD = do_GET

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
    [
        ("truncated", "transfer failed", 4),
        ("corrupt", "damaged", 4),
        (429, r"rate limit \(429\).*Try again in 7 seconds", 4),
        ("quota", r"rate limit \(403\).*Try again later", 1),
        (403, "answered 403", 1),
        (404, "answered 404", 1),
    ],
)
def test_a_lasting_fault_leaves_nothing_in_place_and_the_next_run_resumes(server, fault, cause, tries):
    server.faults[ARCHIVE] = [fault] * tries
    with pytest.raises(DataError, match=cause):
        downloads.download("toy")
    assert not (downloads.data_folder() / "toy").exists()
    assert content(downloads.download("toy")) == EXPECTED
    assert server.hits == {FILE: 1, ARCHIVE: tries + 1}


def test_a_long_rate_limit_is_named_and_not_waited_for(server):
    server.faults[FILE] = [429]
    server.retry_after = "3600"
    with pytest.raises(DataError, match=r"rate limit.*Try again in 3600 seconds"):
        downloads.download("toy")
    assert server.pauses == []


@pytest.fixture
def certificate(server, tmp_path, monkeypatch):
    """The server speaks HTTPS, with a certificate that it has signed itself."""
    if shutil.which("openssl") is None:
        missing("needs the openssl program")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=toy -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    accept = server.get_request

    def accept_securely():
        connection, address = accept()
        return context.wrap_socket(connection, server_side=True), address

    server.get_request = accept_securely
    monkeypatch.setenv("MAPGYM_MIRROR", f"https://127.0.0.1:{server.server_port}")
    return certificate


def test_an_unknown_certificate_is_named_and_the_advice_works(server, certificate, monkeypatch):
    with pytest.raises(DataError, match=r"certificate cannot be verified \(self.signed.*REQUESTS_CA_BUNDLE"):
        downloads.download("toy")
    assert server.pauses == []
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", f"{certificate}.misspelt")
    with pytest.raises(DataError, match=r"Cannot download.*certificate\.pem\.misspelt"):
        downloads.download("toy")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    assert content(downloads.download("toy")) == EXPECTED


def test_a_mirror_without_https_is_named(server, monkeypatch):
    monkeypatch.setenv("MAPGYM_MIRROR", f"127.0.0.1:{server.server_port}")
    with pytest.raises(DataError, match="secure connection failed"):
        downloads.download("toy")


def test_a_download_without_room_names_its_cause_and_frees_what_it_took(server, tmp_path, capsys):
    # With capsys, messages go to memory and not to a file, which the limit would hold too.
    with room_for(100), pytest.raises(DataError, match=f"Cannot store toy .*{os.strerror(errno.EFBIG)}"):
        downloads.download("toy")
    assert not any(content(tmp_path / "data").values())
    assert content(downloads.download("toy")) == EXPECTED


def test_with_nowhere_to_download_to_it_says_why(server, tmp_path):
    (tmp_path / "data").mkdir(mode=0o555)
    (tmp_path / "cache").write_text("a file")
    with pytest.raises(DataError, match=r"data \(.*(read-only|denied).*cache \(File exists\)"):
        downloads.download("toy")


@pytest.fixture
def fetch_encoder(server, tmp_path):
    """Gives the folder or the error. The hub's client reads its address when imported, so it needs a new process."""
    server.files = {TOKENIZER: b"{}", POOLING: b"{ }", MODEL: BODY}
    program = (
        "import time; time.sleep = lambda seconds: None\n"
        "from mapgym import MapgymError; from mapgym.learning import embeddings\n"
        "try: print(embeddings._folder('own/encoder'))\n"
        "except MapgymError as error: print(error)"
    )

    def fetch(**variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        hub = {"HF_ENDPOINT": os.environ["MAPGYM_MIRROR"].rstrip("/"), "HF_HOME": str(tmp_path / "hub")}
        environment = inherited | hub | {"HF_HUB_DISABLE_TELEMETRY": "1"} | variables
        process = subprocess.run([sys.executable, "-c", program], env=environment, text=True, capture_output=True)
        assert process.returncode == 0, process.stderr
        return process.stdout.strip()

    return fetch


@pytest.mark.parametrize("path", [POOLING, MODEL])
def test_a_rate_limit_on_any_file_of_an_encoder_is_named(server, fetch_encoder, path):
    server.faults[path] = [429] * 50
    assert "rate limit (429)" in fetch_encoder()
    server.faults.clear()
    assert content(Path(fetch_encoder())).keys() == {"tokenizer.json", "1_Pooling/config.json", "onnx/model.onnx"}


def test_an_encoder_may_lack_its_optional_files_and_then_works_offline(server, fetch_encoder):
    server.files = {TOKENIZER: b"{}"}
    assert "needs tokenizer.json, and onnx/model.onnx or model.onnx" in fetch_encoder()
    server.files[PLAIN_MODEL] = BODY
    folder = fetch_encoder()
    assert content(Path(folder)) == {"tokenizer.json": b"{}", "model.onnx": BODY}
    server.hits.clear()
    assert fetch_encoder() == folder
    assert not server.hits


def test_an_encoders_external_weights_are_fetched_and_it_runs(server, fetch_encoder):
    server.files = {f"/own/encoder/resolve/main/{name}": data for name, data in tiny_encoder().items()}
    weights = server.files.pop(f"{MODEL}_data")
    assert "Cannot get the encoder" in fetch_encoder()
    server.files[f"{MODEL}_data"] = weights
    assert embeddings._encode(fetch_encoder(), ["b"]).tolist() == [[0, 1, 0]]


def test_an_encoders_unknown_certificate_is_named_and_the_advice_works(certificate, fetch_encoder):
    assert re.search(r"certificate cannot be verified \(self.signed.*SSL_CERT_FILE", fetch_encoder())
    assert Path(fetch_encoder(SSL_CERT_FILE=str(certificate), REQUESTS_CA_BUNDLE=str(certificate))).is_dir()


def test_an_encoder_without_room_names_its_cause(fetch_encoder):
    with room_for(1000):
        assert os.strerror(errno.EFBIG) in fetch_encoder(PYTHONDONTWRITEBYTECODE="1")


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

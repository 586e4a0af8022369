"""Public data sets: pinned to a commit, verified by hash, and put in place only when whole."""

import functools
import gzip
import hashlib
import json
import os
import shutil
import tarfile
import time
import zlib
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import platformdirs

from mapgym.errors import DataError, check_choice
from mapgym.paths import cache_folder, is_writable
from mapgym.progress import say, track

ATTEMPTS, FIRST_PAUSE, LONGEST_PAUSE = 4, 0.5, 60.0
CONNECT_SECONDS, READ_SECONDS = 3.0, 60.0


class Source(NamedTuple):
    """A file of a GitHub repository; or, with a `suffix`, the files of one of its folders that end so."""

    name: str
    repo: str
    commit: str
    path: str
    sha256: str
    suffix: str | None = None

    @property
    def url(self) -> str:
        mirror = os.environ.get("MAPGYM_MIRROR", "").rstrip("/")
        mirror = f"https://{mirror}" if mirror and "://" not in mirror else mirror
        if self.suffix is None:
            return f"{mirror or 'https://raw.githubusercontent.com'}/{self.repo}/{self.commit}/{self.path}"
        return f"{mirror or 'https://github.com'}/{self.repo}/archive/{self.commit}.tar.gz"

    def matches(self, path: Path) -> bool:
        """A folder's hash is that of its lines "<sha256>  <relative path>", sorted by path."""
        if self.suffix is None:
            return path.is_file() and _sha256(path.read_bytes()) == self.sha256
        files = sorted((each.relative_to(path).as_posix(), each) for each in path.rglob("*") if each.is_file())
        return (
            _sha256("".join(f"{_sha256(each.read_bytes())}  {name}\n" for name, each in files).encode()) == self.sha256
        )


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@functools.cache
def sources() -> dict[str, list[Source]]:
    listed = json.loads(Path(__file__).with_name("sources.json").read_text())
    return {name: [Source(**entry) for entry in entries] for name, entries in listed.items()}


def data_folder() -> Path:
    return Path(os.environ.get("MAPGYM_DATA") or platformdirs.user_data_dir("mapgym")).expanduser().absolute()


def _places(name: str) -> list[Path]:
    """Where a data set may be: the data folder, and the cache, which takes downloads if that is read-only."""
    check_choice("data set", name, sources())
    return [root / name for root in (data_folder(), cache_folder("data")) if root is not None]


def find(name: str) -> Path | None:
    whole = (place for place in _places(name) if all((place / source.name).exists() for source in sources()[name]))
    return next(whole, None)


def locate(name: str) -> Path:
    """The data set's folder, downloading it if it is missing."""
    return find(name) or download(name)


def _wrong(name: str, folder: Path) -> list[Source]:
    return [source for source in sources()[name] if not source.matches(folder / source.name)]


@functools.cache
def verified(name: str, folder: Path) -> Path:
    """The folder, or another copy, once it is known to hold the pinned files."""
    if not (wrong := _wrong(name, folder)):
        return folder
    for other in _places(name):
        if other != folder and not _wrong(name, other):
            return other
    raise DataError(
        f"{folder / wrong[0].name} is not the file that mapgym pins. `mapgym data download {name}` mends it."
    )


def download(name: str) -> Path:
    """Fetch what is missing or damaged. A run that fails leaves no part of a new data set in place, and resumes."""
    from filelock import FileLock

    places = _places(name)
    if sound := next((place for place in places if not _wrong(name, place)), None):
        return sound
    folder = next((place for place in places if is_writable(place.parent)), None)
    if folder is None:
        raise DataError(f"Cannot download {name}: neither MAPGYM_DATA ({data_folder()}) nor the cache can be written.")
    staging = folder.with_name(f".{name}.partial")
    try:
        with FileLock(folder.with_name(f".{name}.lock")):
            if wrong := _wrong(name, folder):  # unless another process has just done it
                say(f"mapgym: downloading {name} to {folder}")
                for source in track(wrong, f"Downloading {name}", least=0):
                    _fetch(name, source, staging)
                _install(wrong, staging, folder)
    except OSError as error:
        raise DataError(f"Cannot store {name} in {folder}: {error.strerror or error}.") from None
    return folder


def _install(fetched: list[Source], staging: Path, folder: Path) -> None:
    if not folder.exists():
        staging.rename(folder)
        return
    for source in fetched:
        (folder / source.name).parent.mkdir(parents=True, exist_ok=True)
        if (folder / source.name).is_dir():
            shutil.rmtree(folder / source.name)
        os.replace(staging / source.name, folder / source.name)
    shutil.rmtree(staging)


def _fetch(name: str, source: Source, staging: Path) -> None:
    import pooch
    import requests

    target, archive = staging / source.name, staging / ".archive"
    target.parent.mkdir(parents=True, exist_ok=True)
    cause = ""
    for attempt in range(ATTEMPTS):
        if source.matches(target):
            return
        pause = FIRST_PAUSE * 2**attempt
        try:
            downloader = pooch.HTTPDownloader(timeout=(CONNECT_SECONDS, READ_SECONDS), chunk_size=2**16)
            downloader(source.url, str(target if source.suffix is None else archive), None)
            if source.suffix is not None:
                _extract(source, archive, target)
            if source.matches(target):
                return
            cause = "what arrived does not have the pinned SHA-256"
        except requests.HTTPError as error:
            status, wait = error.response.status_code, error.response.headers.get("Retry-After", "")
            cause, pause = f"the server answered {status}", float(wait) if wait.isdigit() else pause
            if (status not in (408, 429) and status < 500 and not wait) or pause > LONGEST_PAUSE:
                break
        except requests.RequestException as error:
            unreachable = isinstance(error, requests.ConnectionError) and "Max retries" in str(error)
            cause = "the host cannot be reached" if unreachable else f"the transfer failed ({type(error).__name__})"
            if isinstance(error, ValueError) or (unreachable and attempt):  # a bad address; or offline, so say so soon
                break
        except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile):
            cause = "the archive is truncated or damaged"
        finally:
            archive.unlink(missing_ok=True)
        if attempt + 1 < ATTEMPTS:
            time.sleep(pause)
    raise DataError(
        f"Cannot download {source.url}: {cause}. Run `mapgym data download {name}` when online, or set MAPGYM_DATA "
        f"(now {data_folder()}) to a folder that holds {name}, or MAPGYM_MIRROR to another host."
    )


def _extract(source: Source, archive: Path, target: Path) -> None:
    """Only plain files below the source's path are written, and only below `target`."""
    shutil.rmtree(target, ignore_errors=True)
    prefix = PurePosixPath(source.path).parts
    with tarfile.open(archive, "r:gz") as tar:
        for member in tar:
            parts = PurePosixPath(member.name).parts[1:]  # GitHub puts everything in one top folder
            inside = parts[: len(prefix)] == prefix and ".." not in parts and "\\" not in member.name
            if (
                inside
                and member.isfile()
                and member.name.endswith(source.suffix or "")
                and (file := tar.extractfile(member))
            ):
                path = target.joinpath(*parts[len(prefix) :])
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(file.read())

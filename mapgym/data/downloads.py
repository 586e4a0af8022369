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
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import platformdirs

from mapgym.data import failures
from mapgym.errors import DataError, check_choice
from mapgym.paths import cache_folder, why_unwritable
from mapgym.progress import say, track

ATTEMPTS = 4
FIRST_PAUSE = 0.5  # seconds, which double with each attempt
LONGEST_PAUSE = 60.0
CONNECT_SECONDS = 3.0
READ_SECONDS = 60.0
PASSING_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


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
    listed = json.loads(Path(__file__).with_name("sources.json").read_bytes())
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
    folder = _first_writable(name, places)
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


def _first_writable(name: str, places: list[Path]) -> Path:
    refusals = []
    for place in places:
        if (reason := why_unwritable(place.parent)) is None:
            return place
        refusals.append(f"{place.parent} ({reason})")
    raise DataError(
        f"Cannot download {name}, since nothing can be written to {' or '.join(refusals)}. "
        "Set MAPGYM_DATA to a writable folder."
    )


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


class _Failure(NamedTuple):
    cause: str
    attempts: int = ATTEMPTS  # that are worth making in all
    pause: float | None = None  # the seconds that the server asked for


def _fetch(name: str, source: Source, staging: Path) -> None:
    if source.matches(staging / source.name):  # left by an earlier run
        return
    attempts = 0
    while (failure := _attempt(source, staging)) is not None:
        attempts += 1
        if attempts >= failure.attempts:
            raise DataError(
                f"Cannot download {source.url}: {failure.cause}. `mapgym data download {name}` resumes. Or set "
                f"MAPGYM_DATA (now {data_folder()}) to a folder that holds {name}, or MAPGYM_MIRROR to another host."
            )
        time.sleep(FIRST_PAUSE * 2 ** (attempts - 1) if failure.pause is None else failure.pause)


def _attempt(source: Source, staging: Path) -> _Failure | None:
    """None once the source is in `staging`. An error of the disk is raised, since trying again would not help."""
    import pooch
    import requests

    target = staging / source.name
    transfer = staging / ".transfer"
    target.parent.mkdir(parents=True, exist_ok=True)
    downloader = pooch.HTTPDownloader(timeout=(CONNECT_SECONDS, READ_SECONDS), chunk_size=2**16)
    try:
        downloader(source.url, str(transfer), None)
        if source.suffix is None:
            transfer.replace(target)
        else:
            _extract(source, transfer, target)
    except requests.RequestException as error:
        return _network_failure(error)
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile):
        return _Failure("the archive is truncated or damaged")
    except OSError as error:
        if error.errno is not None:
            raise
        return _Failure(str(error), attempts=1)  # not the disk's: requests cannot find REQUESTS_CA_BUNDLE
    finally:
        transfer.unlink(missing_ok=True)
    return None if source.matches(target) else _Failure("what arrived does not have the pinned SHA-256")


def _network_failure(error: Exception) -> _Failure:
    import requests

    explanation = failures.explanation(error)
    if (response := failures.response_of(error)) is not None:
        status = response.status_code
        pause = failures.seconds_to_wait(response)
        if pause is None:
            passing = status in PASSING_STATUSES or status >= HTTPStatus.INTERNAL_SERVER_ERROR
        else:
            passing = pause <= LONGEST_PAUSE
        return _Failure(explanation or f"the server answered {status}", ATTEMPTS if passing else 1, pause)
    if explanation is not None:
        return _Failure(explanation, attempts=1 if failures.is_about_certificate(error) else ATTEMPTS)
    if isinstance(error, requests.ConnectionError) and "Max retries" in str(error):
        return _Failure("the host cannot be reached", attempts=2)  # probably offline, so say so soon
    bad_address = isinstance(error, ValueError)
    return _Failure(f"the transfer failed ({type(error).__name__})", attempts=1 if bad_address else ATTEMPTS)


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

"""Where the recordings lie, and how today's values are compared with them."""

import hashlib
import json
import math
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
RELEASES = sorted(folder for folder in HERE.glob("[0-9]*") if folder.is_dir())
PROMISING = [release for release in RELEASES if (release / "names.json").exists()]  # those whose programs must run


def plain(value):
    """The value as JSON holds it."""
    return json.loads(json.dumps(value, default=lambda array: array.tolist()))


def digest(value, length=16):
    """A hash of words and whole numbers. Never give it a float, whose last bits depend on the processor."""
    return hashlib.sha256(json.dumps(plain(value)).encode()).hexdigest()[:length]


def numbers(values):
    """Floats, to six significant digits."""
    return [float(f"{value:.6g}") for value in np.ravel(values)]


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def write(path, recording):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_formatted(plain(recording)) + "\n", encoding="utf-8")


def _formatted(value, indent=""):
    """JSON with a line for each key, so that a list stays on one. So does a short dict."""
    if not isinstance(value, dict) or len(json.dumps(value)) < 70:
        return json.dumps(value)
    lines = [f"{indent} {json.dumps(key)}: {_formatted(entry, indent + ' ')}" for key, entry in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def differences(recorded, found, tolerance, path=""):
    """A line for each value that differs. Floats may differ by `tolerance`, absolutely or relatively."""
    if isinstance(recorded, dict) and isinstance(found, dict) and recorded.keys() == found.keys():
        parts = [(f"{path}/{key}", recorded[key], found[key]) for key in recorded]
    elif isinstance(recorded, list) and isinstance(found, list) and len(recorded) == len(found):
        parts = [(f"{path}[{index}]", recorded[index], found[index]) for index in range(len(recorded))]
    else:
        if isinstance(recorded, float) and isinstance(found, float):
            same = math.isclose(recorded, found, rel_tol=tolerance, abs_tol=tolerance)
        else:
            same = recorded == found
        return [] if same else [f"{path}: {recorded!r:.200} at the release, {found!r:.200} now"]
    return [line for place, old, new in parts for line in differences(old, new, tolerance, place)]


def assert_same(recorded, found, tolerance=0.0):
    lines = differences(recorded, plain(found), tolerance)
    assert not lines, f"{len(lines)} values differ from the release's:\n" + "\n".join(lines[:10])

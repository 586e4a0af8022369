"""Whatever is done to a model's file, it is read or refused with an error of mapgym's that names it."""

import random

import pytest

from mapgym import MapgymError, read_model

from .test_model_formats import FILES
from .test_signed_files import TABLES
from .test_uai import FORMS, MODEL

SCRAPS = [
    *'\n\r\t ,;|"#%-.e0129\0\xe9\u0663\xb2\u2028\x1c',
    "nan",
    "inf",
    "1e400",
    "9" * 30,
    "1_0",
    "sep=;\n",
    "weight",
]
SAMPLES = [
    *FORMS.items(),
    *TABLES.items(),
    *FILES.items(),
    ("cp.txt", "4\n1 -2 0\n4 -5\n6\n"),
    ("e.evid", "1\n2 0 1 2 2\n"),
]


def damaged(content, rng):
    data = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.randint(1, 4)):
        place = rng.randint(0, len(data))
        scrap = rng.choice([b"", rng.randbytes(1), rng.choice(SCRAPS).encode(), rng.choice(SCRAPS).encode()])
        data[place : place + rng.choice([0, 0, 1, 1, 2, 8, len(data)])] = scrap
    return bytes(data)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rounds", [12, pytest.param(300, marks=pytest.mark.slow)])
def test_only_mapgyms_errors_come_out(saved, rounds):
    rng = random.Random(rounds)
    model = saved(MODEL)
    messages = []
    for name, content in SAMPLES * rounds:
        path = saved(damaged(content, rng), name)
        try:
            read_model(model, evidence=path) if name == "e.evid" else read_model(path)
        except MapgymError as error:
            messages.append((name, str(error)))
    assert 0.3 < len(messages) / (len(SAMPLES) * rounds) < 0.97
    assert [message for name, message in messages if name not in message] == []

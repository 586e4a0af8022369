import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The first example of a run compiles the kernels, so there is no deadline.
settings.register_profile("mapgym", deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("mapgym")


@pytest.fixture
def samples():
    """The folder of sample files, which lies beside MAPGYM_DATA."""
    data = os.environ.get("MAPGYM_DATA")
    if data and (folder := Path(data).absolute().parent / "samples").is_dir():
        return folder
    reason = "needs the `samples` folder beside MAPGYM_DATA"
    return pytest.fail(reason) if os.environ.get("CI") else pytest.skip(reason)

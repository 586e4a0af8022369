"""Files that a release wrote give today's code the answers that they gave the release."""

import functools
import shutil

import pytest

import mapgym
from tests.release import files
from tests.release.recordings import RELEASES, assert_same, read

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
TOLERANCE = 2e-4  # confidences are written with four decimals


@pytest.mark.parametrize("kind", files.USES)
def test_a_stored_file_gives_the_same_answers(release, kind, tmp_path, monkeypatch):
    if kind == "label" and release.name in (
        "0.1.0",
        "0.2.0",
    ):  # they left a model's interacting factors out of its answers
        by_local_scores = functools.partialmethod(mapgym.LabelingInstance.optimise, interactions=False)
        monkeypatch.setattr(mapgym.LabelingInstance, "optimise", by_local_scores)
    found = files.USES[kind](release / "files", tmp_path)
    recorded = read(release / "answers.json")[kind]
    if kind == "store":  # the method of the intervals is no promise
        recorded, found = ({row: [*each[:2], each[-1]] for row, each in rows.items()} for rows in (recorded, found))
    assert_same(recorded, found, TOLERANCE)


def test_the_store_is_replayed(release, tmp_path):
    store = shutil.copytree(release / "files" / "store", tmp_path / "store")
    verdict = mapgym.verify(store)
    assert verdict.problems == []
    assert verdict.verified == len(read(release / "answers.json")["store"])

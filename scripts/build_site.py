"""Build the documentation site in `site`. A broken link or anchor fails the build.

The pages link to each other and to the examples by their places in the repository, so they are gathered in the same
layout. The reference of the public names is added from their docstrings.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import mapgym

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "build" / "site-source"  # the `docs_dir` of mkdocs.yml
GATHERED = ("README.md", "CHANGELOG.md", "CITATION.cff", "LICENSE", "docs", "examples", "tests/release/README.md")
# What the pages tell users to import, beside the names of `mapgym` itself
FURTHER_NAMES = (
    "mapgym.envs.search.SearchEnv",
    "mapgym.envs.vector.SearchVectorEnv",
    "mapgym.leaderboard.ranking.rows.ScoreRow",
    "mapgym.generators",
    "mapgym.envs.rollout",
    "mapgym.envs.shaping",
    "mapgym.envs.normalize",
    "mapgym.envs.box_masks",
    "mapgym.agents.networks",
    "mapgym.agents.sb3",
    "mapgym.errors",
)


def reference_page() -> str:
    blocks = ["# Reference", "The public names, with their arguments and docstrings."]
    for name in sorted(mapgym.__all__, key=str.lower):
        named = getattr(mapgym, name)
        blocks.append(_entry(f"{named.__module__}.{named.__name__}", f"mapgym.{name}"))
    blocks += [_entry(path, path) for path in FURTHER_NAMES]
    return "\n\n".join(blocks) + "\n"


def _entry(path: str, heading: str) -> str:
    return f"::: {path}\n    options:\n      heading: {heading}\n      toc_label: {heading}"


def gather() -> None:
    shutil.rmtree(SOURCE, ignore_errors=True)
    for name in GATHERED:
        (SOURCE / name).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, SOURCE / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, SOURCE / name)
    (SOURCE / "reference.md").write_text(reference_page(), encoding="utf-8")


if __name__ == "__main__":
    gather()
    sys.exit(subprocess.call([sys.executable, "-m", "mkdocs", "build", "--strict"], cwd=ROOT))

"""Pin the mapgym that is on the path. README.md gives the command."""

import sys
import tempfile
from pathlib import Path

import mapgym
from mapgym import registry

from . import episodes, files, names, programs
from .recordings import HERE, RELEASES, write


def record_episodes(folder, scratch):
    """Only those of new ids, since the others must still have the episodes of the release that brought them."""
    pinned = {path.stem for release in RELEASES if release != folder for path in release.glob("ids/*.json")}
    for env_id in registry.ENVIRONMENTS:
        if env_id not in pinned:
            write(folder / "ids" / f"{env_id}.json", episodes.describe(env_id))
    if "SRLSpan-PropBank-v0" not in pinned:
        write(folder / "propbank-slice.json", episodes.describe_propbank_slice())


def record_files(folder, scratch):
    files.write_files(folder / "files")
    write(folder / "answers.json", {name: use(folder / "files", scratch) for name, use in files.USES.items()})


def record_names(folder, scratch):
    objects = names.make_objects()
    listing = {
        "paths": {path: names.shown_of_path(path) for path in sorted(names.PATHS)},
        "objects": {name: names.members(objects[name], shown.split()) for name, shown in names.OBJECTS.items()},
        "agents": {name: names.describe_agent(name) for name in registry.AGENTS},
        "options": {env_id: names.describe_options(env_id) for env_id in registry.ENVIRONMENTS},
        "experiments": list(registry.EXPERIMENTS),
        "data sets": list(registry.DATA_SETS),
        "commands": names.describe_commands(),
    }
    for part, table in (("paths", names.PATHS), ("objects", names.OBJECTS)):
        for name, shown in table.items():
            assert list(listing[part][name]) == shown.split(), f"{name} lacks one of: {shown}"
    write(folder / "names.json", listing)


def record_programs(folder, scratch):
    programs.freeze(Path(mapgym.__path__[0]).parent, folder / "programs")


PARTS = {"episodes": record_episodes, "files": record_files, "names": record_names, "programs": record_programs}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        print(f"Recording the {part} of {mapgym.__path__[0]}")
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](HERE / mapgym.__version__, Path(scratch))

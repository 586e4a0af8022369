"""PropBank's annotation of the English Web Treebank, with the words of Universal Dependencies and PropBank's frames."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mapgym.tasks.srl.corpus as corpus
from mapgym.data import downloads
from mapgym.data.cache import cached
from mapgym.formats.conll.brackets import read_brackets
from mapgym.progress import track
from mapgym.tasks.srl.sentences import Argument, Predicate, Sentence
from mapgym.tasks.task import Dataset

NAME = "propbank-ewt"


def load(split: str, *, given: bool, min_arguments: int = 0, parsed: bool = True) -> Dataset:
    packed, name = _packed(downloads.locate(NAME), split), f"{NAME}/{split}"
    return corpus.dataset(packed, name, given=given, min_arguments=min_arguments, parsed=parsed)


@functools.cache
def _packed(folder: Path, split: str) -> dict[str, Any]:
    return cached(NAME, split, lambda: corpus.pack(_read(downloads.verified(NAME, folder), split)))


@functools.cache
def _frames(folder: Path) -> dict[str, str]:
    """The numbers of each roleset's core roles. A frame's file is not always named after its lemma, so all are read."""
    frames = {}
    for path in sorted((folder / "frames").glob("*.xml")):
        for roleset, body in re.findall(r'<roleset[^>]* id="([^"]+)"(.*?)</roleset>', path.read_text("utf-8"), re.S):
            frames[roleset] = "".join(sorted(set(re.findall(r'<role [^>]*\bn="(\d)"', body))))
    return frames


@functools.cache
def _words(folder: Path) -> dict[str, list[str]]:
    words: dict[str, list[str]] = {}
    for path in sorted((folder / "words").glob("*.conllu")):
        for line in path.read_text("utf-8").split("\n"):
            if line.startswith("# sent_id = "):
                current = words[line.removeprefix("# sent_id = ")] = []
            elif (cells := line.split("\t", 2))[0].isdigit():  # not UD's empty nodes, such as 8.1
                current.append(cells[1])
    return words


def _read(folder: Path, split: str) -> Iterator[corpus.Proposition]:
    frames, words = _frames(folder), _words(folder)
    for listed in track(
        (folder / "splits" / f"ewt.{split}.txt").read_text("utf-8").split(), "Reading PropBank", least=300
    ):
        document = listed.removesuffix(".conllu")
        path = folder / "skeletons" / f"{document}.gold_skel"
        if not path.exists():  # some listed documents were never annotated
            continue
        stem = f"{document.partition('/')[0]}-{Path(document).stem}"
        for block in re.split(r"\n\s*\n", path.read_text("utf-8").strip()):
            columns = list(zip(*map(str.split, block.splitlines()), strict=True))
            name = f"{stem}-{int(columns[1][0]) + 1:04d}"
            tokens = words[name]
            if len(tokens) != len(columns[0]):  # one training sentence is tokenised differently
                tokens = (tokens + ["-"] * len(columns[0]))[: len(columns[0])]
            sentence = Sentence(tokens, columns[4], columns[5], document=stem)
            positions = [position for position, roleset in enumerate(columns[7]) if roleset != "-"]
            for position, cells in zip(positions, columns[8:], strict=True):
                roleset = columns[7][position]
                predicate = Predicate(
                    sentence, position, roleset.rpartition(".")[0], roleset, frames.get(roleset), name=name
                )
                yield predicate, [Argument(*each) for each in read_brackets(cells)]

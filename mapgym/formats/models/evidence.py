"""Files of evidence: UAI's, by numbers, and lines of `variable = label`, by names."""

import os
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path

from mapgym.errors import FileFormatError, UsageError
from mapgym.formats import compression
from mapgym.formats.models.numbers import Numbers, without_comments
from mapgym.formats.text import File, decode, lines_of
from mapgym.graphs.factored import FactorGraph
from mapgym.graphs.factored.evidence import Positions
from mapgym.graphs.walks.instance import MOST_ITEMS


def evidence_beside(path: File) -> Path | None:
    """For `x.uai`, compressed or not: `x.uai.evid`, as toulbar2 reads it, or else `x.evid`."""
    path = Path(path)
    plain = path.with_suffix("") if path.suffix.lower() in compression.SUFFIXES else path
    candidates = (path.parent / f"{name}.evid" for name in (path.name, plain.name, plain.stem))
    return next((file for file in candidates if os.path.isfile(file) and os.path.getsize(file)), None)


def with_evidence_file(model: FactorGraph, path: File) -> FactorGraph:
    text = without_comments(decode(compression.read_unpacked(path).data, path).text)
    if "=" not in text:
        return model.with_evidence(Positions(_parse_numbers(text, path, model.domains.tolist())))
    named = _parse_names(text, path, model)
    try:
        return model.with_evidence(named)
    except UsageError as error:
        raise FileFormatError(f"{path}: {error}") from None


def _parse_names(text: str, path: File, model: FactorGraph) -> Mapping[Hashable, Hashable]:
    """Where the model has no names, the words are numbers."""
    evidence: dict[Hashable, Hashable] = {}
    for number, line in enumerate(lines_of(text), start=1):
        if not line.strip():
            continue
        variable, _, label = (word.strip() for word in line.partition("="))
        if not variable or not label:
            raise FileFormatError(f"{path}, line {number}: write each observation as variable = label.")
        key = int(variable) if model.names is None and variable.isdecimal() else variable
        value = int(label) if model.label_names is None and label.isdecimal() else label
        if evidence.setdefault(key, value) != value:
            raise FileFormatError(f"{path}, line {number}: {variable} is observed with two labels.")
    return evidence


def _parse_numbers(text: str, path: File, domains: Sequence[int]) -> dict[int, int]:
    """A count, and that many pairs of a variable and its label. In the older form the number of samples comes first.

    With one sample, the older form has an even number of words and the newer an odd one, so they cannot be confused.
    """
    rows = [row for line in lines_of(text) if (row := line.split())]
    if not rows:
        raise FileFormatError(f"{path} is empty but for comments. Evidence on no variable is written as 0.")
    words = sum(map(len, rows))
    numbers = Numbers(text, path)
    if _has_several_samples(rows):
        samples = numbers.integer("the number of samples", 2, len(rows))
        if words == 1 + 2 * samples:
            raise numbers.error(
                f"this is ambiguous: {samples} may count samples, or observed variables. For one sample, write its "
                "count and all its pairs on one line."
            )
        raise numbers.error(
            f"the file holds {samples} samples of evidence, and a model takes one. Give each sample a file of its own."
        )
    if _counts_one_sample(rows, words):
        numbers.take(1)

    count = numbers.integer("the number of observed variables", 0, MOST_ITEMS, is_limit=True)
    evidence: dict[int, int] = {}
    for pair in range(1, count + 1):
        variable = numbers.integer(f"observed variable number {pair} of {count}", 0, len(domains) - 1)
        label = numbers.integer(f"the label of variable {variable}", 0, domains[variable] - 1)
        if evidence.setdefault(variable, label) != label:
            raise numbers.error(
                f"variable {variable} is observed with both the labels {evidence[variable]} and {label}."
            )
    numbers.check_end(f"the {count} pairs of a variable and its label that it declares")
    return evidence


def _counts_one_sample(rows: list[list[str]], words: int) -> bool:
    """A damaged file is read in the form that its lines suggest, so that its error makes sense."""
    if rows[0] == ["1"]:
        return words not in (1, 3)
    return rows[0][:2] == ["1", str(words // 2 - 1)] and words % 2 == 0


def _has_several_samples(rows: list[list[str]]) -> bool:
    """Their number is on the first line, and each further line is a count with its pairs."""
    samples = rows[1:]
    are_whole = all(len(row) % 2 == 1 and row[0] == str(len(row) // 2) for row in samples)
    return len(samples) > 1 and rows[0] == [str(len(samples))] and are_whole

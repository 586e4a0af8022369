"""Kernels on a table's *slices*: the entries in which one of its variables has one label."""

import itertools
from collections.abc import Iterator

import numpy as np

from mapgym.compiled.jit import compiled, kernel
from mapgym.compiled.records import Floats, Ints, Longs, Record
from mapgym.graphs.factored.tables import Tables

STRETCH_ENTRIES = 1_000_000  # that a kernel visits between two looks at the clock


class Slices(Record):
    """The fields are those of `Incidence`, but the entries may be minus infinity."""

    domains: Ints
    label_first: Longs
    scope_first: Longs
    scopes: Ints
    owners: Ints
    strides: Longs
    starts: Longs  # by factor: where its table begins in `entries`
    ends: Longs
    entries: Floats
    place_first: Longs
    places: Ints
    by_label: Floats  # scratch, for one variable


def label_firsts(tables: Tables) -> np.ndarray:
    """Where each variable's labels begin in an array over all labels, and at last where they all end."""
    return np.append(0, np.cumsum(tables.domains))


def all_labels(tables: Tables) -> np.ndarray:
    """Those of each variable in turn, counted from 0."""
    firsts = label_firsts(tables)
    return np.arange(firsts[-1]) - np.repeat(firsts[:-1], tables.domains)


def slices_of(tables: Tables) -> Slices:
    return Slices(
        domains=tables.domains,
        label_first=label_firsts(tables),
        scope_first=tables.scope_first,
        scopes=tables.scopes,
        owners=tables.owners,
        strides=tables.strides,
        starts=tables.starts,
        ends=tables.starts + tables.sizes,
        entries=tables.entries,
        place_first=np.append(0, np.cumsum(np.bincount(tables.scopes, minlength=len(tables.domains)))),
        places=np.argsort(tables.scopes, kind="stable"),
        by_label=np.zeros(tables.domains.max()),
    )


def stretches(tables: Tables) -> Iterator[tuple[int, int]]:
    """The first and the end of each run of variables whose tables have about `STRETCH_ENTRIES` entries."""
    size = len(tables.domains)
    work = np.cumsum(np.bincount(tables.scopes, tables.sizes[tables.owners], size))
    return itertools.pairwise([0, *(np.flatnonzero(np.diff(work // STRETCH_ENTRIES)) + 1).tolist(), size])


@compiled
def write_highest(slices: Slices, place: int) -> None:
    """Into `by_label`: the highest entry of each slice."""
    factor, stride = slices.owners[place], slices.strides[place]
    labels = slices.domains[slices.scopes[place]]
    for label in range(labels):
        slices.by_label[label] = -np.inf
    for block in range(slices.starts[factor], slices.ends[factor], stride * labels):
        for label in range(labels):
            highest = slices.by_label[label]
            for entry in range(block + label * stride, block + (label + 1) * stride):
                highest = max(highest, slices.entries[entry])
            slices.by_label[label] = highest


@kernel
def write_hopes(slices: Slices, first: int, end: int, hopes: np.ndarray) -> None:
    """For each label of these variables: the most that the variable's factors can add up to with it."""
    for variable in range(first, end):
        offset = slices.label_first[variable]
        for label in range(slices.domains[variable]):
            hopes[offset + label] = 0.0
        for k in range(slices.place_first[variable], slices.place_first[variable + 1]):
            write_highest(slices, slices.places[k])
            for label in range(slices.domains[variable]):
                hopes[offset + label] += slices.by_label[label]


@kernel
def strike_out(slices: Slices, is_alive: np.ndarray, is_kept: np.ndarray) -> None:
    """Clear `is_kept` for each entry that has a label which is not alive."""
    for place in range(len(slices.scopes)):
        factor, stride, variable = slices.owners[place], slices.strides[place], slices.scopes[place]
        labels = slices.domains[variable]
        for block in range(slices.starts[factor], slices.ends[factor], stride * labels):
            for label in range(labels):
                if not is_alive[slices.label_first[variable] + label]:
                    for entry in range(block + label * stride, block + (label + 1) * stride):
                        is_kept[entry] = False

"""What the terminal, Markdown and HTML all show: tables of cells, with their captions and notes."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mapgym.graphs.interface import printable
from mapgym.leaderboard.tables import Overall, OverallTable, Row, ScoreTable, Standings
from mapgym.progress import counted

LONGEST_TITLE = 200
LONGEST_NOTE = 700


class Cell(NamedTuple):
    text: str
    value: float | None = None  # to sort by


EMPTY = Cell("-")


class Column(NamedTuple):
    heading: str
    cells: list[Cell]
    numeric: bool = True


class Sheet(NamedTuple):
    title: str
    caption: str
    columns: list[Column]
    notes: list[str]
    expendable: Sequence[str] = ()  # the headings that a narrow terminal may leave out, least useful first

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def legend(standings: Standings) -> dict[str, str]:
    """What the columns mean, by heading."""
    objectives = list(dict.fromkeys(table.objective for table in standings.tables))
    label = objectives[0].LABEL if len(objectives) == 1 else "score"
    meanings = {
        "95% interval": "from a bootstrap over seeds, and over instances or the sectors or documents that they share",
        "vs first": f"{label} less the first agent's, with its interval on the same resamples",
        "beats next": f"the probability of a higher {label} than the next row's",
        "gap": "per instance, from the answer's score to the proven optimum of the agent's own model",
    }
    for objective in objectives:
        meaning = f"the {objective.LABEL} of that model's optimum. Its distance from {objective.LABEL} is search error"
        if math.isfinite(objective.PERFECT):
            meaning += f", and from {objective.PERFECT:g} model error"
        meanings[f"{objective.LABEL} at optimum"] = meaning
    meanings["supervision"] = "what training read, beside the shared featurizer, which is fitted on labels"
    meanings["proposals"] = "the moves scored at test time"
    return meanings


def sheets(standings: Standings) -> list[Sheet]:
    return [*map(table_sheet, standings.tables), *map(overall_sheet, standings.overall_tables)]


def table_sheet(table: ScoreTable) -> Sheet:
    rows = table.rows
    label = table.objective.LABEL
    finished = [table.runs[row.agent][0].measurements for row in table.ranked]
    figure_names = dict.fromkeys(name for measured in finished for name in measured.figures if name != label.lower())
    figures = [_numbers(_heading(name), (row.figures.get(name) for row in rows)) for name in figure_names]
    part_names = dict.fromkeys(name for measured in finished for name in measured.breakdown)
    breakdown = [_numbers(_heading(name), (row.extra.get(name) for row in rows)) for name in part_names]
    columns = [
        *_placing_columns(rows, label),
        _numbers("gap", (row.gap for row in rows)),
        _numbers(f"{label} at optimum", (row.optimum_score for row in rows)),
        *figures,
        *breakdown,
        _texts("supervision", (row.supervision for row in rows)),
        _numbers("train steps", (row.train_steps for row in rows), ",.0f"),
        _numbers("proposals", (row.proposals for row in rows), ",.0f"),
        _numbers("train s", (row.train_seconds for row in rows), ".1f"),
        _numbers("test s", (row.test_seconds for row in rows), ".1f"),
    ]
    expendable = [
        "proposals",
        *(column.heading for column in reversed(figures)),
        "train steps",
        "test s",
        "train s",
        f"{label} at optimum",
        "supervision",
        *(column.heading for column in breakdown),
        "vs first",
    ]
    return Sheet(
        title=printable(table.title, LONGEST_TITLE),
        caption=printable(_caption(table)),
        columns=[column for column in columns if any(cell.text != EMPTY.text for cell in column.cells)],
        notes=[printable(note, LONGEST_NOTE) for note in _notes(table)],
        expendable=expendable,
    )


def overall_sheet(overall_table: OverallTable) -> Sheet:
    label = overall_table.objective.LABEL
    entered = {row.agent for table in overall_table.tables for row in table.rows}
    notes = []
    if absent := sorted(entered - {row.agent for row in overall_table.rows}):
        notes.append(printable(f"Left out, since they lack a result somewhere: {', '.join(absent)}.", LONGEST_NOTE))
    mean_ranks = _numbers("mean rank", (row.mean_rank for row in overall_table.rows), ".2f")
    columns = [*_placing_columns(overall_table.rows, label), mean_ranks]
    return Sheet("Overall", f"mean {label} of the {len(overall_table.tables)} tables", columns, notes, ["vs first"])


def beats_sheet(ranked: Sequence[Row | Overall]) -> Sheet:
    columns = [_texts("agent", (row.agent for row in ranked))]
    for rival in ranked:
        columns.append(Column(printable(rival.agent), [_probability(row.beats.get(rival.agent)) for row in ranked]))
    return Sheet("Who beats whom", "The probability that the row's agent beats the column's", columns, [])


def provenance_sheet(table: ScoreTable, *, fingerprint: bool = True) -> Sheet:
    """How each agent's first seed was run."""
    texts: dict[str, list[str]] = {"agent": [], "seeds": [], "hyperparameters": [], "versions": []}
    for row in table.rows:
        run = table.runs[row.agent][0]
        settings = [f"{name}={json.dumps(value)}" for name, value in run.hyperparameters.items()]
        texts["agent"].append(row.agent)
        texts["seeds"].append(", ".join(map(str, row.seeds)))
        texts["hyperparameters"].append(", ".join(settings))
        texts["versions"].append(", ".join(f"{name} {version}" for name, version in run.versions.items()))
    caption = "Hashes of the data: " + ", ".join(f"{split} {digest}" for split, digest in table.setting.data.items())
    if fingerprint:
        caption += f". Fingerprint of the dynamics: {table.setting.env_fingerprint}"
    columns = [Column(heading, list(map(Cell, cells)), numeric=False) for heading, cells in texts.items()]
    return Sheet("How it was run", caption, columns, [])


def _heading(name: str) -> str:
    return printable(name.replace("_", " ").replace(" f1", " F1"))


def _numbers(heading: str, values: Iterable[float | None], form: str = ".3f") -> Column:
    return Column(heading, [EMPTY if value is None else Cell(format(value, form), value) for value in values])


def _texts(heading: str, values: Iterable[str]) -> Column:
    return Column(heading, [Cell(printable(value) or EMPTY.text) for value in values], numeric=False)


def _probability(value: float | None) -> Cell:
    """A bootstrap cannot show certainty, so none is printed."""
    if value is None:
        return EMPTY
    if value > 0.995:
        return Cell(">0.99", value)
    if value < 0.005:
        return Cell("<0.01", value)
    return Cell(f"{value:.2f}", value)


def _placing_columns(rows: Sequence[Row | Overall], label: str) -> list[Column]:
    names = []
    scores = []
    intervals = []
    differences = []
    beats_next = []
    for place, row in enumerate(rows):
        names.append(f"{row.agent} *" if isinstance(row, Row) and row.timed_out else row.agent)
        scores.append(Cell("failed") if row.score is None else Cell(f"{row.score:.3f}", row.score))
        if row.rank is None or (isinstance(row, Row) and row.covers == "nothing"):
            intervals.append(EMPTY)
            differences.append(EMPTY)
            beats_next.append(EMPTY)
            continue
        intervals.append(Cell(f"{row.ci_low:.3f} to {row.ci_high:.3f}", row.ci_low))
        difference = f"{row.behind:+.3f} ({row.behind_low:+.3f} to {row.behind_high:+.3f})"
        differences.append(Cell(difference if place else EMPTY.text, row.behind))
        is_last = place + 1 == len(rows)
        beats_next.append(EMPTY if is_last else _probability(row.beats.get(rows[place + 1].agent)))
    return [
        _numbers("#", (row.rank for row in rows), "d"),
        _texts("agent", names),
        Column(label, scores),
        Column("95% interval", intervals),
        Column("vs first", differences),
        Column("beats next", beats_next),
    ]


def _most_seeds(table: ScoreTable) -> int:
    return max((len(row.seeds) for row in table.ranked), default=0)


def _caption(table: ScoreTable) -> str:
    split = f"{table.setting.split} split"
    if not table.ranked:
        return split
    first = table.ranked[0]
    size = counted(first.instances, "instance")
    if first.groups != first.instances:
        size += f" in {counted(first.groups, 'group')}"
    return f"{first.metric} {table.objective.LABEL}, {split}, {size}, {counted(_most_seeds(table), 'seed')}"


def _notes(table: ScoreTable) -> list[str]:
    notes = []
    most_seeds = _most_seeds(table)
    if table.ranked and table.ranked[0].groups == 1:
        what = "instance" if table.ranked[0].instances == 1 else "group of instances"
        covered = "the intervals cover seeds only" if most_seeds > 1 else "with one seed there is no interval"
        notes.append(f"The split is a single {what}, so {covered}.")
    elif most_seeds == 1:
        notes.append("With one seed, the intervals cover instances only.")
    for row in table.rows:
        notes += [f"{row.agent} {remark}." for remark in _remarks(row, most_seeds)]
    return notes


def _remarks(row: Row, most_seeds: int) -> list[str]:
    if row.status != "ok":
        return [f"failed, {row.reason.rstrip('.')}"]
    remarks = []
    if row.timed_out:
        remarks.append("(*) hit a time limit, so another machine may give another result")
    if len(row.seeds) < most_seeds:
        remarks.append(f"has only {counted(len(row.seeds), 'seed')}")
    if row.invalid:
        answers = "answer" if row.invalid == 1 else "answers"
        remarks.append(f"breaks a constraint in {row.invalid:,.4g} {answers} per run")
    if row.proven and row.proven < 1:
        remarks.append(f"has a proven optimum, and so a gap, on only {row.proven:.1%} of instances")
    if row.pretrained:
        remarks.append(
            "was trained elsewhere, so its data and budget are unchecked and its seeds vary only the test episodes"
        )
    return remarks

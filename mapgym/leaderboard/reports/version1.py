"""The reports as mapgym 0.1.0 wrote them, so that its stores verify whole. Their wording is history, and is frozen."""

from collections.abc import Sequence
from typing import NamedTuple

from mapgym.graphs.interface import printable
from mapgym.leaderboard import version1
from mapgym.leaderboard.reports import page, sheets
from mapgym.leaderboard.reports.cells import EMPTY, Cell, Column, Sheet, filled, numbers, probability, texts
from mapgym.leaderboard.reports.texts import FIELDS, markdown_report
from mapgym.leaderboard.reports.texts import to_csv as rows_to_csv
from mapgym.leaderboard.reports.texts import to_json as rows_to_json
from mapgym.leaderboard.rows import Overall, Row
from mapgym.leaderboard.tables import ScoreTable, Standings, overall_of, place_of_id
from mapgym.progress import counted

_FIELDS = FIELDS[: FIELDS.index("score")]
_LEGEND = {
    "95% interval": "from a bootstrap over seeds, and over instances or the sectors or documents that they share",
    "vs first": "F1 less the first agent's, with its interval on the same resamples",
    "beats next": "the probability of a higher F1 than the next row's",
    "gap": "per instance, from the answer's score to the proven optimum of the agent's own model",
    "F1 at optimum": "the F1 of that model's optimum. Its distance from F1 is search error, and from 1 model error",
    "supervision": "what training read, beside the shared featurizer, which is fitted on labels",
    "proposals": "the moves scored at test time",
}


class _Section(NamedTuple):
    sheet: Sheet
    details: list[Sheet]


def could_have_written(standings: Standings) -> bool:
    """These reports show no flags and no ceilings, so they must not pass for those of later runs."""
    runs = [run for table in standings.tables for runs in table.runs.values() for run in runs]
    return all(run.versions.get("mapgym") == version1.RELEASE and not (run.flags or run.ceiling) for run in runs)


def to_json(standings: Standings) -> str:
    return rows_to_json([row for table in _tables(standings) for row in table.rows], _FIELDS)


def to_csv(standings: Standings) -> str:
    return rows_to_csv([row for table in _tables(standings) for row in table.rows], _FIELDS)


def to_markdown(standings: Standings) -> str:
    sections = [*map(_table_section, _tables(standings)), *_overall_sections(standings)]
    return markdown_report([section.sheet for section in sections], _LEGEND, {})


def to_html(standings: Standings) -> str:
    """Without its plots."""
    sections = [*_overall_sections(standings), *map(_table_section, _tables(standings))]
    return page.template("version1.html").render(sections=sections, legend=_LEGEND)


def _tables(standings: Standings) -> list[ScoreTable]:
    return sorted(standings.tables, key=lambda table: (place_of_id(table.setting.env), table.title))


def _overall_sections(standings: Standings) -> list[_Section]:
    """One, if there are several tables. Each budget counted as a table of its own."""
    rows = overall_of(_tables(standings)).rows if standings.tables else []
    if not rows:
        return []
    notes = []
    if absent := sorted({row.agent for row in standings} - {row.agent for row in rows}):
        notes.append(printable(f"Left out, since they lack a result somewhere: {', '.join(absent)}.", 700))
    columns = [*_placing_columns(rows), numbers("mean rank", (row.mean_rank for row in rows), ".2f")]
    sheet = Sheet("Overall", f"mean F1 of the {len(standings.tables)} tables", columns, notes)
    return [_Section(sheet, [sheets.beats_sheet(rows)] if len(rows) > 1 else [])]


def _table_section(table: ScoreTable) -> _Section:
    rows = table.rows
    parts = dict.fromkeys(name for row in table.ranked for name in table.runs[row.agent][0].measurements.breakdown)
    columns = [
        *_placing_columns(rows),
        numbers("gap", (row.gap for row in rows)),
        numbers("F1 at optimum", (row.optimum_f1 for row in rows)),
        numbers("precision", (row.precision for row in rows)),
        numbers("recall", (row.recall for row in rows)),
        *(numbers(name[:-3].replace("_", " ") + " F1", (row.extra.get(name) for row in rows)) for name in parts),
        texts("supervision", (row.supervision for row in rows)),
        numbers("train steps", (row.train_steps for row in rows), ",.0f"),
        numbers("proposals", (row.proposals for row in rows), ",.0f"),
        numbers("train s", (row.train_seconds for row in rows), ".1f"),
        numbers("test s", (row.test_seconds for row in rows), ".1f"),
    ]
    sheet = Sheet(printable(table.title, 200), _caption(table), filled(columns), _notes(table))
    details = [sheets.beats_sheet(table.ranked)] if len(table.ranked) > 1 else []
    return _Section(sheet, [*details, sheets.provenance_sheet(table, fingerprint=False)])


def _placing_columns(rows: Sequence[Row | Overall]) -> list[Column]:
    intervals = [EMPTY] * len(rows)
    differences = [EMPTY] * len(rows)
    beats_next = [EMPTY] * len(rows)
    for place, row in enumerate(rows):
        if isinstance(row, Row) and not row.has_interval:
            continue
        intervals[place] = Cell(f"{row.ci_low:.3f} to {row.ci_high:.3f}", row.ci_low)
        difference = f"{row.behind:+.3f} ({row.behind_low:+.3f} to {row.behind_high:+.3f})"
        differences[place] = Cell(difference if place else EMPTY.text, row.behind)
        if place + 1 < len(rows):
            beats_next[place] = probability(row.beats.get(rows[place + 1].agent))
    return [
        numbers("#", (row.rank for row in rows), "d"),
        texts("agent", (f"{row.agent} *" if isinstance(row, Row) and row.timed_out else row.agent for row in rows)),
        Column("F1", [Cell("failed") if row.f1 is None else Cell(f"{row.f1:.3f}", row.f1) for row in rows]),
        Column("95% interval", intervals),
        Column("vs first", differences),
        Column("beats next", beats_next),
    ]


def _caption(table: ScoreTable) -> str:
    split = f"{table.setting.split} split"
    if not table.ranked:
        return split
    first = table.ranked[0]
    size = counted(first.instances, "instance")
    if first.groups != first.instances:
        size += f" in {counted(first.groups, 'group')}"
    seeds = max(len(row.seeds) for row in table.ranked)
    return printable(f"{first.metric} F1, {split}, {size}, {counted(seeds, 'seed')}")


def _notes(table: ScoreTable) -> list[str]:
    lines = []
    most_seeds = max((len(row.seeds) for row in table.ranked), default=0)
    if table.ranked and table.ranked[0].groups == 1:
        what = "instance" if table.ranked[0].instances == 1 else "group of instances"
        covered = "the intervals cover seeds only" if most_seeds > 1 else "with one seed there is no interval"
        lines.append(f"The split is a single {what}, so {covered}.")
    elif most_seeds == 1:
        lines.append("With one seed, the intervals cover instances only.")
    for row in table.rows:
        lines += [f"{row.agent} {remark}." for remark in _remarks(row, most_seeds)]
    return [printable(line, 700) for line in lines]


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

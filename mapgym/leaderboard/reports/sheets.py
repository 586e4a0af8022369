"""What the terminal, Markdown and HTML all show: tables of cells, with their captions and notes."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from mapgym.graphs.interface import printable
from mapgym.leaderboard.standings import Board, Leaderboard, Overall, Row
from mapgym.progress import counted

NONE = "-"
LEGEND = {
    "95% interval": "from a bootstrap over seeds, and over instances or the sectors or documents that they share",
    "vs first": "F1 less the first agent's, with its interval on the same resamples",
    "beats next": "the probability of a higher F1 than the next row's",
    "gap": "per instance, from the answer's score to the proven optimum of the agent's own model",
    "F1 at optimum": "the F1 of that model's optimum. Its distance from F1 is search error, and from 1 model error",
    "supervision": "what training read, beside the shared featurizer, which is fitted on labels",
    "proposals": "the moves scored at test time",
}


class Cell(NamedTuple):
    text: str
    value: float | None = None  # to sort by


class Column(NamedTuple):
    heading: str
    cells: list[Cell]
    numeric: bool = True


class Sheet(NamedTuple):
    title: str
    caption: str
    columns: list[Column]
    notes: list[str]


def _number(heading: str, values: Sequence[float | None], form: str = ".3f") -> Column:
    return Column(heading, [Cell(NONE) if value is None else Cell(format(value, form), value) for value in values])


def _text(heading: str, values: Sequence[str]) -> Column:
    return Column(heading, [Cell(printable(value) or NONE) for value in values], numeric=False)


def probability(value: float) -> str:
    return ">0.99" if value > 0.995 else "<0.01" if value < 0.005 else f"{value:.2f}"


def _standing(rows: Sequence[Any]) -> list[Column]:
    def column(heading: str, cell: Callable[[int, Any], Cell | None]) -> Column:
        spread = [row.rank is not None and getattr(row, "covers", "") != "nothing" for row in rows]
        return Column(heading, [(spread[k] and cell(k, row)) or Cell(NONE) for k, row in enumerate(rows)])

    def behind(place: int, row: Any) -> Cell:
        text = f"{row.behind:+.3f} ({row.behind_low:+.3f} to {row.behind_high:+.3f})"
        return Cell(text if place else NONE, row.behind)

    def beats_next(place: int, row: Any) -> Cell | None:
        value = row.beats.get(rows[place + 1].agent) if place + 1 < len(rows) else None
        return None if value is None else Cell(probability(value), value)

    return [
        _number("#", [row.rank for row in rows], "d"),
        _text("agent", [row.agent + " *" * getattr(row, "timed_out", False) for row in rows]),
        Column("F1", [Cell("failed") if row.f1 is None else Cell(f"{row.f1:.3f}", row.f1) for row in rows]),
        column("95% interval", lambda _, row: Cell(f"{row.ci_low:.3f} to {row.ci_high:.3f}", row.ci_low)),
        column("vs first", behind),
        column("beats next", beats_next),
    ]


def board_sheet(board: Board) -> Sheet:
    rows, ranked = board.rows, [row for row in board.rows if row.rank]

    def number(heading: str, name: str, form: str = ".3f") -> Column:
        return _number(heading, [getattr(row, name) for row in rows], form)

    scores = dict.fromkeys(name for row in ranked for name in board.runs[row.agent][0].measured["scores"])
    columns = [
        *_standing(rows),
        *(number("gap", "gap"), number("F1 at optimum", "optimum_f1")),
        *(number("precision", "precision"), number("recall", "recall")),
        *(_number(name[:-3].replace("_", " ") + " F1", [row.extra.get(name) for row in rows]) for name in scores),
        _text("supervision", [row.supervision for row in rows]),
        *(number("train steps", "train_steps", ",.0f"), number("proposals", "proposals", ",.0f")),
        *(number("train s", "train_seconds", ".1f"), number("test s", "test_seconds", ".1f")),
    ]
    caption = f"{board.setting.split} split"
    if ranked:
        first, seeds = ranked[0], max(len(row.seeds) for row in ranked)
        groups = f" in {counted(first.groups, 'group')}" * (first.groups != first.instances)
        caption = (
            f"{first.metric} F1, {caption}, {counted(first.instances, 'instance')}{groups}, {counted(seeds, 'seed')}"
        )
    used = [column for column in columns if any(cell.text != NONE for cell in column.cells)]
    return Sheet(printable(board.title, 200), printable(caption), used, [printable(n, 700) for n in _notes(rows)])


def _notes(rows: Sequence[Row]) -> list[str]:
    ranked, notes = [row for row in rows if row.rank], []
    most = max((len(row.seeds) for row in ranked), default=0)
    if ranked and ranked[0].groups == 1:
        what = "instance" if ranked[0].instances == 1 else "group of instances"
        covered = "the intervals cover seeds only" if most > 1 else "with one seed there is no interval"
        notes.append(f"The split is a single {what}, so {covered}.")
    elif most == 1:
        notes.append("With one seed, the intervals cover instances only.")
    for row in rows:
        facts = {
            f"failed, {row.reason.rstrip('.')}": row.status != "ok",
            "(*) hit a time limit, so another machine may give another result": row.timed_out and row.rank,
            f"has only {counted(len(row.seeds), 'seed')}": row.rank and len(row.seeds) < most,
            f"breaks a constraint in {row.invalid or 0:,.4g} answer{'s' * (row.invalid != 1)} per run": row.invalid,
            f"has a proven optimum, and so a gap, on only {row.proven or 0:.1%} of instances": (row.proven or 1) < 1,
            "was trained elsewhere, so its data and budget are unchecked and its seeds vary only the test episodes": (
                row.pretrained and row.rank
            ),
        }
        notes += [f"{row.agent} {fact}." for fact, holds in facts.items() if holds]
    return notes


def overall_sheet(leaderboard: Leaderboard) -> Sheet | None:
    rows: list[Overall] = leaderboard.overall
    if not rows:
        return None
    absent = sorted({row.agent for row in leaderboard} - {row.agent for row in rows})
    notes = [printable(f"Left out, since they lack a result somewhere: {', '.join(absent)}.", 700)] * bool(absent)
    columns = [*_standing(rows), _number("mean rank", [row.mean_rank for row in rows], ".2f")]
    return Sheet("Overall", f"mean F1 of the {len(leaderboard.boards)} tables", columns, notes)


def sheets(leaderboard: Leaderboard) -> list[Sheet]:
    return [*map(board_sheet, leaderboard.boards), *filter(None, [overall_sheet(leaderboard)])]


def beats_sheet(rows: Sequence[Row] | Sequence[Overall]) -> Sheet:
    ranked = [row for row in rows if row.rank]
    columns = [_text("agent", [row.agent for row in ranked])]
    for other in ranked:
        values = [row.beats.get(other.agent) for row in ranked]
        columns.append(Column(printable(other.agent), [Cell(NONE if v is None else probability(v), v) for v in values]))
    return Sheet("", "The probability that the row's agent beats the column's", columns, [])

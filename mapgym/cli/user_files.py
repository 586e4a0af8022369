"""The commands that work on users' files."""

from pathlib import Path
from typing import Annotated

import typer

import mapgym
from mapgym.cli import display
from mapgym.progress import counted

app = typer.Typer()
ModelOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Use a saved model.")]
SaveModel = Annotated[Path | None, typer.Option(metavar="FILE", help="Save the model.")]
Review = Annotated[Path | None, typer.Option(metavar="FILE", help="List the least certain decisions, to be edited.")]
Reviewed = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="An edited review. Repeatable.")]
ReviewSize = Annotated[int, typer.Option(metavar="N", help="The rows of a review.")]
Embeddings = Annotated[bool, typer.Option("--embeddings", help="Also compare meanings. Needs mapgym[embeddings].")]
Encoder = Annotated[str | None, typer.Option(metavar="NAME", help="The same, with this ONNX encoder or folder.")]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet to read of a workbook.")]


@app.command()
def align(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="OWL, RDF, SKOS, OBO, a table or an outline.")],
    target: Annotated[Path, typer.Argument(metavar="TARGET", help="The same.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help=".rdf, .sssom.tsv, .csv or .xlsx")],
    entities: Annotated[
        bool,
        typer.Option("--entities", help="Link two RDF graphs' individuals. Takes --train, --reference and --model."),
    ] = False,
    many_to_one: Annotated[
        bool, typer.Option("--many-to-one", help="A crosswalk: sources may share a target.")
    ] = False,
    classes_only: Annotated[bool, typer.Option("--classes-only", help="Leave properties out.")] = False,
    reference: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score the answer against these links.")
    ] = None,
    train: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Keep and learn from known links.")] = None,
    start: Annotated[Path | None, typer.Option(metavar="FILE", help="Improve another matcher's links.")] = None,
    model: ModelOption = None,
    save_model: SaveModel = None,
    review: Review = None,
    reviewed: Reviewed = None,
    review_size: ReviewSize = 50,
    embeddings: Embeddings = False,
    encoder: Encoder = None,
    sheet: Sheet = None,
) -> None:
    """Link the classes and properties of two ontologies, or the individuals of two knowledge graphs."""
    with display.progress(f"aligning {source} with {target}") as progress:
        result = mapgym.align(
            source,
            target,
            output,
            many_to_one=many_to_one,
            classes_only=classes_only,
            reference=reference,
            train=train,
            start=start,
            model=model,
            save_model=save_model,
            review=review,
            reviewed=reviewed,
            review_size=review_size,
            embeddings=encoder or embeddings,
            sheet=sheet,
            entities=entities,
            progress=progress,
        )
    kind = "individuals" if entities else "concepts"
    links = counted(len(result.links), "link")
    print(f"Found {links} between {result.sources:,} and {result.targets:,} {kind}: see {output}")
    baseline = {} if result.equal_names_f1 is None else {"equal_names_alone": result.equal_names_f1}
    display.print_scores(f"Against {reference}:", result.scores | baseline)
    display.print_review(review)


@app.command()
def dedupe(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="CSV, TSV or xlsx.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The rows again, with cluster_id.")],
    other: Annotated[Path | None, typer.Argument(metavar="[OTHER]", help="A second table to link it to.")] = None,
    fields: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The columns to compare. a=b pairs two tables' columns.")
    ] = None,
    labels: Annotated[str | None, typer.Option(metavar="COLUMN", help="Known clusters; empty where unknown.")] = None,
    one_to_one: Annotated[bool, typer.Option("--one-to-one", help="Neither table has duplicates of its own.")] = False,
    model: ModelOption = None,
    save_model: SaveModel = None,
    review: Review = None,
    reviewed: Reviewed = None,
    review_size: ReviewSize = 50,
    embeddings: Embeddings = False,
    encoder: Encoder = None,
    sheet: Sheet = None,
    no_header: Annotated[bool, typer.Option("--no-header", help="The first row is a record.")] = False,
) -> None:
    """Find the rows of a table that describe the same thing, or link two tables."""
    with display.progress(f"comparing the rows of {table}"):
        result = mapgym.dedupe(
            table,
            other,
            output=output,
            fields=fields or (),
            labels=labels,
            one_to_one=one_to_one,
            model=model,
            save_model=save_model,
            review=review,
            reviewed=reviewed,
            review_size=review_size,
            embeddings=encoder or embeddings,
            sheet=sheet,
            no_header=no_header,
        )
    rows, clusters = counted(result.rows, "row"), counted(result.clusters, "cluster")
    print(f"Put {rows} in {clusters} by {', '.join(result.fields)}, and wrote {output}")
    if result.doubtful:
        advice = "" if review else " --review FILE lists them."
        if review and result.doubtful > review_size:
            advice = " Raise --review-size to list them all."
        print(f"Left {counted(result.doubtful, 'doubtful pair')} apart.{advice}")
    display.print_review(review)


@app.command()
def label(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CoNLL columns, CoNLL-U, or entities and relations.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="FILE again, with new labels.")],
    task: Annotated[str, typer.Option(help="roles or relations.")] = "roles",
    train: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Learn from this labelled file, not PropBank or CoNLL04.")
    ] = None,
    model: ModelOption = None,
    save_model: SaveModel = None,
    relax: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Drop a constraint. Repeatable.")] = None,
    keep_spans: Annotated[bool, typer.Option("--keep-spans", help="Label the arguments that FILE marks.")] = False,
) -> None:
    """Label the semantic roles of a file's predicates, or its entities and their relations."""
    result = mapgym.label(
        file,
        output,
        task=task,
        train=train,
        model=model,
        save_model=save_model,
        relax=relax or (),
        keep_spans=keep_spans,
    )
    what = f"{counted(result.instances, 'predicate')} in " * (task == "roles")
    print(f"Labelled {what}{counted(result.sentences, 'sentence')}, and wrote {result.output}")
    display.print_scores("Against the labels that the file had:", result.scores)

"""The arguments that several commands share."""

from typing import Annotated

import typer

EnvironmentId = Annotated[str, typer.Argument(metavar="ID", help="An environment id; see `mapgym list`.")]
EnvOptionsFlag = Annotated[
    list[str] | None, typer.Option("--option", metavar="KEY=VALUE", help="For gym.make. Repeatable.")
]
Seed = Annotated[int, typer.Option(help="The random seed.")]
Split = Annotated[str, typer.Option(help="The split to score: train, dev or test.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")]
AGENT_FORMS = "NAME, A+B, NAME:key=value,..., module:Class or an agent file."
EPISODES = typer.Option(metavar="N", help="Test episodes for each instance. The score is their mean.")
BEST_OF = typer.Option(metavar="N", help="On the search track: each answer is the best of N episodes.")
TEST_SECONDS = typer.Option(
    metavar="S", help="On the search track: S processor seconds for each answer, starting again until they are spent."
)

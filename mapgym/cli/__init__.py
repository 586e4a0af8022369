"""The `mapgym` command."""

import io
import os
import sys

from mapgym.cli.commands import app
from mapgym.errors import MapgymError


def main() -> None:
    """A user's mistake exits with status 2 and its cause, without a traceback."""
    sys.path.append(os.getcwd())  # for --agent module:Class; last, so that no local file shadows a library
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may not have every character of a user's text
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="mapgym")
    except MapgymError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)

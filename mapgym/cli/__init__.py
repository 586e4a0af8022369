"""The `mapgym` command."""

import contextlib
import errno
import io
import os
import sys

from mapgym.cli.commands import app
from mapgym.errors import MapgymError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main() -> None:
    """A user's mistake exits with status 2 and its cause, without a traceback."""
    sys.path.append(os.getcwd())  # for --agent module:Class; last, so that no local file shadows a library
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may not have every character of a user's text
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run()
    except MapgymError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def _run() -> None:
    """Files that mapgym writes name their own trouble. This catches a full disk anywhere else, as under `> FILE`."""
    try:
        try:
            app(prog_name="mapgym")
        finally:
            sys.stdout.flush()
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        with contextlib.suppress(OSError):
            sys.stdout.close()  # or Python would try to write the rest as it exits
        raise MapgymError(f"Cannot write {error.filename or 'the output'}: {error.strerror}.") from None

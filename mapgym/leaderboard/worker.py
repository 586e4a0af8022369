"""The program of a job's process. It reads jobs on standard input, and ends when that closes."""

import os
import pickle
import queue
import signal
import sys
import threading
from typing import Any, BinaryIO


def _listen(source: BinaryIO, inbox: "queue.SimpleQueue[Any]") -> None:
    """If the parent dies, so does this process and all that it started, even in the middle of a job."""
    try:
        while True:
            inbox.put(pickle.load(source))
    finally:
        if hasattr(os, "killpg"):
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(0)


def main() -> None:
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what an agent prints goes to standard error
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, inbox), daemon=True).start()
    while True:
        path, packed = inbox.get()
        sys.path[:] = path
        try:
            reply = pickle.dumps(pickle.loads(packed).run())
        except Exception as error:
            reply = pickle.dumps(f"The job cannot be loaded in its process. {type(error).__name__}: {error}")
        sys.stdout.flush()
        pickle.dump(reply, sink)
        sink.flush()


if __name__ == "__main__":
    main()

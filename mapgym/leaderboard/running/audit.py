"""Watching every environment of this process while an agent is trained or tested.

An agent can make environments of its own, so a meter on the one that it was given would miss steps. While an `Audit` is
open, all of them charge its meter, and tell it what they are used for. Steps in other processes cannot be held to a
budget. Those processes only report that they use an environment, in a file that an environment variable names.
Importing mapgym imports this module wherever that variable is set.
"""

import contextlib
import os
import secrets
import tempfile
import threading
from collections.abc import Iterable
from typing import Self

from mapgym.envs.engine.meter import Meter
from mapgym.envs.engine.watchers import Watcher, active
from mapgym.paths import AUDIT_FILE

# What an audit can find. It also finds the name of each split that is opened.
SIGHTED = "sighted"  # an environment that holds gold was used
READ_MODEL = "read-model"  # a search instance's weights or objective were read
ELSEWHERE = "elsewhere"  # steps were taken in another process, or weights were loaded that some other run has trained

_TOKEN = secrets.token_hex(8)

_opening = threading.Lock()


class Audit(Watcher):
    """A context manager. `findings` are complete once it has closed."""

    def __init__(self, meter: Meter | None, *, watches_models: bool = False) -> None:
        self.meter = meter
        self.watches_models = watches_models
        self.findings: set[str] = set()
        self.thread = threading.get_ident()
        self._reports: _ReportFile | None = None
        self._reports_before = 0

    def __enter__(self) -> Self:
        with _opening:
            shared = [audit._reports for audit in _open_audits() if audit._reports is not None]
            with contextlib.suppress(OSError):  # a job can do without a temporary folder
                self._reports = shared[0] if shared else _ReportFile()
                self._reports_before = len(self._reports.read())
            active.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        with _opening:
            if self not in active:  # this is a fork, and the file is its parent's
                return
            active.remove(self)
            if self._reports is not None:
                self.findings.update(self._reports.read()[self._reports_before :].split())
                if not any(audit._reports is self._reports for audit in _open_audits()):
                    self._reports.remove()

    def opened(self, split: str) -> None:
        self._note([split])

    def used(self, split: str, holds_gold: bool, is_step: bool) -> None:
        self._note((split, SIGHTED) if holds_gold else (split,))

    def read_model(self) -> None:
        self._note([READ_MODEL])

    def loaded_agent(self) -> None:
        self._note([ELSEWHERE])

    def _note(self, findings: Iterable[str]) -> None:
        self.findings.update(findings)


def _open_audits() -> list[Audit]:
    return [watcher for watcher in active if isinstance(watcher, Audit)]


class _ReportFile:
    """Where the processes that this one starts write their findings.

    Its name is the same in every job, since a fork server or a pool outlives the job that started it.
    """

    def __init__(self) -> None:
        self._path = os.path.join(tempfile.gettempdir(), f"mapgym-audit-{os.getpid()}-{_TOKEN}")
        os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
        self._outer_path = os.environ.get(AUDIT_FILE)
        os.environ[AUDIT_FILE] = self._path

    def read(self) -> str:
        try:
            with open(self._path, encoding="ascii", errors="replace") as file:
                return file.read()
        except OSError:
            return ""

    def remove(self) -> None:
        os.environ.pop(AUDIT_FILE, None)
        if self._outer_path is not None:
            os.environ[AUDIT_FILE] = self._outer_path
        with contextlib.suppress(OSError):
            os.unlink(self._path)


class _ParentsAudit(Audit):
    """Stands for the audit of the process that started this one."""

    def __init__(self, path: str) -> None:
        super().__init__(None)
        self.thread = None
        self._path = path
        self._has_stepped = False

    def _note(self, findings: Iterable[str]) -> None:
        with contextlib.suppress(OSError):  # there is no file between jobs
            file = os.open(self._path, os.O_WRONLY | os.O_APPEND)
            try:
                os.write(file, " ".join([*findings, ""]).encode())
            finally:
                os.close(file)

    def used(self, split: str, holds_gold: bool, is_step: bool) -> None:
        """Of the steps only the first is reported, since writing takes longer than a step."""
        if not (is_step and self._has_stepped):
            super().used(split, holds_gold, is_step)
            self._note([ELSEWHERE])
        self._has_stepped |= is_step


def _start_process() -> None:
    global _opening
    _opening = threading.Lock()  # a fork may have copied it while it was held
    active[:] = [_ParentsAudit(os.environ[AUDIT_FILE])] if AUDIT_FILE in os.environ else []


_start_process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_process)

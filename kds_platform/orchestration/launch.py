"""Stores a command's request and carries it out, in the command's own process, as a Dagster run.

Importing Dagster and starting a run take as long as a million rows do. So where it can, a command leaves them to a
forked child and gets on with the work. The run's step then waits for the outcome, and reports it.
"""

import gc
import os
import sys
import threading
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import NamedTuple, NoReturn

from kds_platform.errors import KdsError, TransientError, coded_errors
from kds_platform.ledger import Origin, RequestRecord
from kds_platform.operations.flows import flow_named
from kds_platform.operations.launcher import check_launcher
from kds_platform.runtime.flow import Flow
from kds_platform.runtime.lifecycle import Outcome, carry_out, submit
from kds_platform.runtime.platform import Platform
from kds_platform.runtime.progress import Progress
from kds_platform.runtime.request import Request

ProgressBar = Callable[[], AbstractContextManager[Progress]]


def launch(platform: Platform, request: Request, progress_bar: ProgressBar) -> Outcome:
    settings = platform.settings
    check_launcher(settings, Path(settings.locate(settings.dagster.home)))
    stored = platform.ledger.requests.get(submit(platform, request, Origin.COMMAND))
    run = _Run(platform, flow_named(request.flow), stored, str(uuid.uuid4()))
    is_worth_forking = sys.platform == "linux" and "dagster" not in sys.modules and threading.active_count() == 1
    try:
        return (_beside_the_run if is_worth_forking else _inside_the_run)(run, progress_bar)
    except KeyboardInterrupt:
        raise run.interrupted() from None


class _Run(NamedTuple):
    platform: Platform
    flow: Flow
    request: RequestRecord
    run_id: str

    def work(self, progress: Progress) -> Outcome:
        outcome = carry_out(self.platform, self.flow, self.request.request_id, self.run_id, progress)
        progress("Recording the run")
        return outcome

    def execute(self, step: Callable[[], Outcome]) -> None:
        from kds_platform.orchestration.command_run import execute_run

        execute_run(self.platform.settings, self.request, self.run_id, step)

    def interrupted(self) -> KdsError:
        return TransientError(
            "RUN_INTERRUPTED", f"Run {self.run_id} stopped before its work was done. Run the same command again."
        )


def _inside_the_run(run: _Run, progress_bar: ProgressBar) -> Outcome:
    outcomes: list[Outcome] = []
    with progress_bar() as progress, run.platform.ledger.attending(run.run_id):

        def step() -> Outcome:
            outcomes.append(run.work(progress))
            return outcomes[0]

        progress("Starting")
        run.execute(step)
    if not outcomes:
        raise run.interrupted()
    return outcomes[0]


def _beside_the_run(run: _Run, progress_bar: ProgressBar) -> Outcome:
    run.platform.close()  # A connection must not be shared with the child. The ledger opens another when it needs one.
    to_child, to_parent = Pipe()
    if not (child := os.fork()):
        to_child.close()
        _be_the_child(run, to_parent)
    to_parent.close()
    try:
        with to_child, progress_bar() as progress, run.platform.ledger.attending(run.run_id):
            outcome = run.work(progress)
            fault = _hand_over(outcome, to_child)
    finally:
        os.waitpid(child, 0)
    if fault:
        print(f"The ledger has this request, but Dagster's UI may not show its run. {fault}", file=sys.stderr)
    return outcome


def _hand_over(outcome: Outcome, to_child: Connection) -> str | None:
    """Waits for the run to end. Gives what kept it from being recorded, if anything did."""
    with suppress(ConnectionError):
        to_child.send(Outcome(outcome.request, None, outcome.error, outcome.touches))
    try:
        fault: str | None = to_child.recv()
    except (EOFError, ConnectionError):
        return "The process that records it was stopped."
    return fault


def _be_the_child(run: _Run, to_parent: Connection) -> NoReturn:
    def step() -> Outcome:
        try:
            outcome: Outcome = to_parent.recv()
        except (EOFError, OSError):
            return Outcome(run.request, error=run.interrupted())
        return outcome

    gc.disable()  # The child's life is short, and a collection would copy every page that it shares with its parent.
    try:
        # Whoever reads the output of a command that was killed must not be left waiting for its child.
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        with coded_errors():
            from kds_platform.orchestration.tuning import read_migrations_once

            read_migrations_once()  # It alters Alembic, which only the child can do without touching the ledger's.
            run.execute(step)
        to_parent.send(None)
    except KdsError as error:
        to_parent.send(str(error))
    finally:
        os._exit(0)

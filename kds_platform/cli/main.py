"""The `kds` command: its subcommands, and how any failure becomes a message and an exit code."""

import gc
import os
import re
import sys
import traceback
from collections.abc import Sequence
from typing import Annotated

import typer

from kds_platform.cli import (
    adjustments,
    batches,
    cdc,
    demo,
    dev,
    doctor,
    init,
    migrate,
    orders,
    replay,
    retract,
    sql,
    status,
    trace,
    verify,
)
from kds_platform.cli.output import print_error, say
from kds_platform.errors import KdsError, UsageError, coded_errors

app = typer.Typer(name="kds", add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(demo.demo)
app.command()(init.init)
app.command()(dev.dev)
app.add_typer(orders.app, name="orders")
app.add_typer(adjustments.app, name="adjustments")
app.add_typer(cdc.app, name="cdc")
app.command()(replay.replay)
app.command()(status.status)
app.command()(status.dismiss)
app.command()(batches.batches)
app.command()(sql.sql)
app.command()(trace.trace)
app.command()(verify.verify)
app.command()(retract.retract)
app.command()(migrate.migrate)
app.command()(doctor.doctor)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"kds-platform {version('kds-platform')}")
        raise typer.Exit


@app.callback(no_args_is_help=True)
def kds(
    with_traceback: Annotated[
        bool, typer.Option("--traceback", help="Show where a failure arose. The traceback may quote data.")
    ] = False,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Take orders, change streams and finance adjustments from a landing area to a warehouse, exactly once.

    The home is $KDS_HOME, or ./.kds. Exit codes: 0 done, 1 refused, 2 wrong usage or settings, 75 try again.

    Example: kds demo
    """


def run_process() -> int:
    # Imports and listings make many objects and few cycles, so the default collection rate wastes a tenth of the time.
    gc.set_threshold(1_000_000, 50, 100)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    exit_code = main()
    gc.freeze()
    return exit_code


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with coded_errors():
            return _invoke(arguments)
    except KdsError as error:
        if "--traceback" in arguments:
            traceback.print_exception(error)
        print_error(error, as_json="--json" in arguments)
        return error.exit_code


def _invoke(arguments: Sequence[str]) -> int:
    for each in arguments:
        if re.search(r"[\ud800-\udfff]", each) and not os.path.lexists(each):
            raise UsageError("INVALID_USAGE", f"{each!r} is not UTF-8 text. Check your terminal's encoding.")
    try:
        return int(app(list(arguments), prog_name="kds", standalone_mode=False) or 0)
    except typer.TyperException as error:
        if "--json" in arguments:
            raise UsageError("INVALID_USAGE", error.format_message()) from None
        error.show()  # type: ignore[attr-defined]  # Typer keeps the subclass that has it private.
        return UsageError.exit_code

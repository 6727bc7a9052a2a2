"""Registers the commands, and turns errors into messages and exit statuses."""

from __future__ import annotations

import importlib.util
import io
import json
import os
import sys
from typing import Annotated

import typer

from hsym._cli import questions, verify
from hsym._cli.common import BAD_INPUT, REFUTED
from hsym._core.errors import CertificateError, HsymError

app = typer.Typer(
    help="An exact calculator and proof checker for the mathematics of neural networks.",
    epilog="Exit status: 0 done or proved, 1 refuted or failed, 2 bad input, 3 unknown.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
# A formula may start with a minus sign, which must not be read as an option.
_TAKES_A_FORMULA = {"ignore_unknown_options": True}

app.command()(verify.verify)
for command in (questions.prove, questions.derive, questions.bounds):
    app.command(context_settings=_TAKES_A_FORMULA)(command)
app.command()(questions.check)
for _name in ("drawing", "report", "lessons", "tables"):
    if importlib.util.find_spec(f"hsym._cli.{_name}"):
        for command in importlib.import_module(f"hsym._cli.{_name}").COMMANDS:
            app.command(context_settings=_TAKES_A_FORMULA if command.__name__ in ("regions", "plot") else None)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"hsym {version('hsym')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="hsym")
    except HsymError as error:
        if "--json" in sys.argv:
            print(json.dumps({"error": str(error)}, indent=2))
        print(f"hsym: {error}", file=sys.stderr)
        sys.exit(REFUTED if isinstance(error, CertificateError) else BAD_INPUT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(REFUTED)

"""The `hsym` command. It turns errors into messages and exit statuses."""

from __future__ import annotations

import io
import json
import sys

from hsym._cli.common import BAD_INPUT, REFUTED
from hsym._core.errors import CertificateError, HsymError

_PIPE_CLOSED = 141  # what a shell reports for SIGPIPE


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        from hsym._cli.app import app  # importing it reads the limits from the environment, which may be mistyped

        app(prog_name="hsym")
    except HsymError as error:
        if "--json" in sys.argv:
            print(json.dumps({"error": str(error)}, indent=2))
        print(f"hsym: {error}", file=sys.stderr)
        sys.exit(REFUTED if isinstance(error, CertificateError) else BAD_INPUT)
    except SystemExit as stop:
        # Typer and Rich turn a closed pipe into status 1, which here would say that the claim is false.
        if isinstance(stop.__context__, BrokenPipeError):
            sys.exit(_PIPE_CLOSED)
        raise

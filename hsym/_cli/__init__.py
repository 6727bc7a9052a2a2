"""The `hsym` command."""

from hsym._cli.app import main

__all__ = ["main"]

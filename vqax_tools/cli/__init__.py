"""The command line: parse, call, print. Commands import their work only when they run."""

from vqax_tools.cli.run import app, main

__all__ = ["app", "main"]

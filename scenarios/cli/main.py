"""The `sojourn` command."""

import sys


def main() -> None:
    """`script` has a parser of its own, so that a short program does not wait for Typer to load."""
    if sys.argv[1:2] == ["script"]:
        from sim.running.scripts import command

        command.main(sys.argv[2:])
    elif sys.argv[1:] == ["--version"]:
        import importlib.metadata

        print("sojourn", importlib.metadata.version("sojourn"))
    else:
        from scenarios.cli.commands import run_command

        run_command(sys.argv[1:] or ["--help"])

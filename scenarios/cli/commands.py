"""The subcommands that Typer parses."""

import atexit
import gc
import importlib
import sys
from typing import Any

import typer

# Each subcommand: the module that has it, its name there, and its line in the help.
COMMANDS = {
    "script": ("", "", "Run any SimPy program unchanged, sooner."),
    "demo": ("demo", "demo", "Train elevator cars briefly, compare them with others, and make a report."),
    "run": ("models.run", "run", "Run or train a model of your own."),
    "experiment": ("models.experiment", "experiment", "Compare policies and parameters of a model of your own."),
    "optimise": ("models.studies", "optimise", "Find the best parameters for a model or a rule of your own."),
    "sensitivity": ("models.studies", "sensitivity", "Find which parameters of a model of your own matter most."),
    "fit": ("inputs", "fit", "Rank distributions for a column of a CSV file."),
    "arrivals": ("inputs", "arrivals", "Count arrivals by the hour and the weekday, from a CSV file."),
    "report": ("report", "report", "Make an HTML page from a saved folder."),
    "export": ("export", "export", "Write a table of a saved folder as CSV."),
    "elevator": ("elevator.commands", "app", "Simulate a group of elevator cars, and train its controllers."),
    "tsp": ("tsp", "app", "Solve travelling-salesman problems with ant colonies."),
    "route": ("route", "app", "Find routes round obstacles with ant colonies."),
    "tetris": ("tetris", "app", "Train and play Tetris controllers."),
    "numbers": ("numbers", "app", "Learn when to take a number from an unknown source."),
    "reproduce": ("reproduce", "reproduce", "Run the papers' results tables again."),
}


def app_for(wanted: str) -> typer.Typer:
    """Only the subcommand that is wanted is imported, so that none waits for the others."""
    about = "Discrete-event simulation with learning. `sojourn --version` tells which release this is."
    app = typer.Typer(help=about, add_completion=False, pretty_exceptions_enable=False)
    for name, (module, member, line) in COMMANDS.items():
        command = (
            getattr(importlib.import_module(f"scenarios.cli.{module}"), member) if name == wanted else lambda: None
        )
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, short_help=line)(command)
    return app


def _plain_flags(command: Any) -> Any:
    """Typer's help would show each flag as taking a <bool>."""
    for parameter in command.get_params(typer.Context(command)):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _plain_flags(subcommand)
    return command


def run_command(arguments: list[str]) -> None:
    """Bad input ends with one line on standard error, and status 2."""
    atexit.register(gc.freeze)  # or Python spends a quarter of a second collecting garbage on its way out
    try:
        wanted = next((word for word in arguments if not word.startswith("-")), "")
        sys.exit(_plain_flags(typer.main.get_command(app_for(wanted)))(arguments, standalone_mode=False))
    except typer.TyperException as error:
        message = error.format_message()
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except Exception as error:
        from sim import SojournError

        if not isinstance(error, SojournError):
            raise
        message = " ".join([str(error), *(f"({note})" for note in getattr(error, "__notes__", []))])
    print("sojourn:", " ".join(message.split()), file=sys.stderr)
    sys.exit(2)

"""`sojourn script`: do what `python` would do with the same arguments."""

from __future__ import annotations

import builtins
import os
import sys
import types
from importlib.machinery import BuiltinImporter, SourceFileLoader

from sim.errors import InputError, SojournError, Unsupported
from sim.running.scripts.acceleration import accelerate, check_engine
from sim.support.imports import forget_modules_named_in, give_way

USAGE = """\
Usage: sojourn script [--engine E] [--explain] FILE [ARGS]
       sojourn script [--engine E] [--explain] -m MODULE [ARGS]

Run a SimPy program as python would, with the same output, sooner.

  --engine E   auto (the default), simpy, native or compiled.
  --explain    Tell, on standard error, which engine ran and why, and where the time went.
  --help       Show this message and exit."""

_launcher: list[types.ModuleType] = []  # a module's globals last only as long as it does


def main(arguments: list[str]) -> None:
    try:
        engine, explains, is_module, arguments = _parse(arguments)
    except SojournError as error:
        print("sojourn:", error, file=sys.stderr)
        sys.exit(2)
    if explains:
        from sim.running.scripts.explaining import explain_at_exit

        explain_at_exit(engine)
    sys.argv[:] = ["-m", *arguments[1:]] if is_module else arguments
    target = arguments[0]
    is_archive = not is_module and target != "-" and (os.path.isdir(target) or target.endswith((".zip", ".pyz")))
    if not sys.flags.safe_path:
        folder = "" if target == "-" else os.path.dirname(os.path.realpath(target))
        sys.path[0] = os.getcwd() if is_module else os.path.abspath(target) if is_archive else folder
    give_way()
    forget_modules_named_in(sys.path[0])
    accelerate(engine)
    _launcher.append(sys.modules["__main__"])
    program = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(program).update(__builtins__=builtins, __loader__=BuiltinImporter, __annotations__={})
    try:
        if is_module or is_archive:
            import runpy

            vars(runpy)["_run_module_as_main"](target if is_module else "__main__", is_module)
        else:
            exec(compile(*_source(target, program), "exec", dont_inherit=True), vars(program))
    except BaseException as error:
        if engine == "compiled" and isinstance(error, Unsupported):
            print("sojourn:", error, file=sys.stderr)
            sys.exit(2)
        _start_traceback_at(error.__traceback__ and error.__traceback__.tb_next)
        raise


def _parse(arguments: list[str]) -> tuple[str, bool, bool, list[str]]:
    """Options end at the file or the module: all that follows is the program's."""
    engine, explains, is_module, rest = "auto", False, False, list(arguments)
    while rest and rest[0].startswith("-") and rest[0] != "-" and not is_module:
        option, equals, value = rest.pop(0).partition("=")
        if option == "--engine" and (equals or rest):
            engine = (value if equals else rest.pop(0)).lower()
        elif option == "--explain":
            explains = True
        elif option.startswith("-m"):
            is_module, rest = True, [option[2:], *rest] if option[2:] else rest
        elif option in ("--help", "-h"):
            print(USAGE)
            sys.exit(0)
        elif option == "--":
            break
        else:
            raise InputError(f"script takes --engine E, --explain and -m MODULE before the file, not {option}")
    check_engine(engine)
    if not rest:
        raise InputError("give a file to run, as in sojourn script model.py, or a module, with -m")
    if not is_module and rest[0] != "-" and not os.access(rest[0], os.R_OK):
        raise InputError(
            f"cannot open {rest[0]}: {'it is not readable' if os.path.exists(rest[0]) else 'no such file'}"
        )
    return engine, explains, is_module, rest


def _source(target: str, program: types.ModuleType) -> tuple[bytes, str]:
    if target == "-":
        vars(program).update(__file__="<stdin>", __cached__=None)
        return sys.stdin.buffer.read(), "<stdin>"
    path = os.path.join(os.getcwd(), target)
    vars(program).update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    with open(path, "rb") as file:
        return file.read(), path


def _start_traceback_at(first: types.TracebackType | None) -> None:
    """Python itself then reports the error, and picks the exit status."""
    report = sys.excepthook
    sys.excepthook = lambda kind, error, _: report(kind, error.with_traceback(first), first)

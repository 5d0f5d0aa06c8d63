"""Run a program on SimPy and on the compiled engine, and gather all that could tell the two apart.

A program is a file of *cases*. One that is a generator function is a process, and those that are asked for together
share an environment. Any other is called with no arguments, and runs its own. Each engine has a process that forks for
every so many programs, so that nothing is imported twice and a crash ends only one run. A program finds the name of its
engine in `__engine__`.
"""

import ast
import collections
import contextlib
import datetime
import enum
import gc
import importlib.util
import inspect
import io
import itertools
import json
import logging
import operator
import os
import pathlib
import queue
import random
import re
import signal
import subprocess
import sys
import tempfile
import traceback
import types
from typing import NamedTuple

import simpy

PROGRAMS = pathlib.Path(__file__).with_name("programs")
MOST_SECONDS = 60  # of processor time
TRACE_OF = operator.attrgetter("__traceback__")  # a model is refused if the code around it names that
NO_MORE = 77  # the status of a fork that finds no request


class Outcome(NamedTuple):
    lines: list[str]  # what was printed, then any error, then the final objects
    verdict: str  # "compiled" only if every run was, to its end


class Engines(contextlib.ExitStack):
    def __init__(self, programs_a_fork=1, warmers=()):
        super().__init__()
        variables = os.environ | {
            "SOJOURN_CACHE": self.enter_context(tempfile.TemporaryDirectory()),
            "PYTHONHASHSEED": "1",
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": PROGRAMS.parents[3]}
        command, options = [sys.executable, "-m", __spec__.name], [str(programs_a_fork), *warmers]
        self.workers = [
            self.enter_context(subprocess.Popen([*command, engine, *options], env=variables, **pipes))
            for engine in ("simpy", "compiled")
        ]

    def run(self, file, cases, *, optimises=False):
        """The outcome on SimPy, and that on the compiled engine."""
        outcomes = []
        for worker in self.workers:
            print(json.dumps([str(file), cases, optimises]), file=worker.stdin, flush=True)
            outcomes.append(Outcome(*json.loads(worker.stdout.readline())))
        return outcomes


def cases_in(file):
    functions = [node for node in ast.parse(file.read_text()).body if isinstance(node, ast.FunctionDef)]
    return [function.name for function in functions if function.name.startswith("case_")]


def described(thing, seen):
    """Its type and its state, all the way down. An object that is met again is given by its number."""
    name = type(thing).__name__.removeprefix("Native")
    if isinstance(thing, types.FunctionType):
        return f"{thing.__name__} #{seen.setdefault(id(thing), (len(seen), thing))[0]}"
    if isinstance(thing, type | types.BuiltinFunctionType | types.ModuleType):
        return thing.__name__
    if thing is None or isinstance(
        thing, int | float | str | range | slice | enum.Enum | datetime.date | datetime.timedelta
    ):
        return f"{name} {thing!r}"
    if type(thing).__module__ == "numpy":
        return f"{name} {getattr(thing, 'dtype', '')} {thing.tolist() if hasattr(thing, 'tolist') else ''}"
    if isinstance(thing, types.MethodType):
        return f"{thing.__name__} of {type(thing.__self__).__name__}"
    if isinstance(thing, io.StringIO):
        return repr(thing.getvalue())
    if isinstance(thing, itertools.cycle | itertools.count):
        return described(next(thing), seen)
    if isinstance(thing, collections.abc.Iterator):
        return "iterator"
    if not isinstance(thing, tuple):
        if id(thing) in seen:
            return f"#{seen[id(thing)][0]}"
        seen[id(thing)] = len(seen), thing
    return f"{name}({', '.join(f'{key}={described(part, seen)}' for key, part in _parts(thing))})"


def _parts(thing):
    own = dict(getattr(thing, "__dict__", {})) | {name: getattr(thing, name, ...) for name in _slots(thing)}
    if isinstance(thing, simpy.Environment):
        return [("now", thing.now), ("next", thing.peek())]
    if isinstance(thing, simpy.Event):
        names = {*own, "triggered", "defused", "callbacks", "resource", "proc", "usage_since", "item", "key", "amount"}
        names |= {"ok", "value", "target", "filter", "priority", "preempt", "time", "request"}
        return [(name, getattr(thing, name, None)) for name in sorted(names - {"env"}) if name[0] != "_"]
    if isinstance(thing, simpy.resources.base.BaseResource):
        return sorted((name, part) for name, part in own.items() if not isinstance(part, types.MethodType))
    if isinstance(thing, simpy.events.ConditionValue):
        return [("events", thing.events)]
    if isinstance(thing, queue.Queue):
        return [(name, own[name]) for name in ("queue", "maxsize", "unfinished_tasks")]
    if isinstance(thing, random.Random):
        return [("state", hash(thing.getstate()[1])), *own.items()]
    if hasattr(type(thing), "bit_generator"):
        return thing.bit_generator.state.items()
    if isinstance(thing, BaseException):
        return [("args", thing.args), ("cause", thing.__cause__), *own.items()]
    if isinstance(thing, dict):
        return [*enumerate(thing.items()), *own.items()]
    if isinstance(thing, set | frozenset) and not all(isinstance(item, int | float | str | tuple) for item in thing):
        return enumerate(sorted(described(item, {}) for item in thing))  # its order differs from run to run
    if isinstance(thing, collections.abc.Collection):
        return [*enumerate(thing), *own.items(), *[("maxlen", getattr(thing, "maxlen", 0))] * hasattr(thing, "maxlen")]
    return own.items() if type(thing).__module__ in ("program", "types", "simpy.resources.resource") else ()


def _slots(thing):
    return [
        name for base in type(thing).__mro__ if base.__module__ == "program" for name in vars(base).get("__slots__", ())
    ]


def _played(file, cases, engine):
    specification = importlib.util.spec_from_file_location("program", file)
    program = sys.modules["program"] = importlib.util.module_from_spec(specification)
    results, env, program.__engine__ = {}, simpy.Environment(), engine
    random.seed(0)
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.redirect_stderr(printed):
        exec(compile(pathlib.Path(file).read_text(), file, "exec"), vars(program))
        try:
            for name in cases:
                case = getattr(program, name)
                results[name] = env.process(case(env)) if inspect.isgeneratorfunction(case) else case()
            if env.peek() == 0:
                env.run()
        except Exception as error:
            frames = [
                frame for each in (error, error.__cause__) if each for frame in traceback.extract_tb(TRACE_OF(each))
            ]
            places = [frame.lineno for frame in frames if frame.filename == file]
            print(f"raises {type(error).__name__} at {places}: {error}")
    things = {name: value for name, value in vars(program).items() if name[:2] != "__"} | results
    for name, cls in list(things.items()):
        if isinstance(cls, type) and cls.__module__ == "program":
            things[name] = {key: value for key, value in vars(cls).items() if key[0] != "_"}
    seen = {}
    lines = [f"{name}: {described(thing, seen)}" for name, thing in {**things, "next draw": random.random()}.items()]
    return re.sub(r"0x[0-9a-f]{8,}", "0x", printed.getvalue()).split("\n") + lines


def _clear_away():
    """So that nothing of this program shows in the next."""
    with contextlib.redirect_stdout(io.StringIO()) as unread, contextlib.redirect_stderr(unread):
        vars(sys.modules.pop("program")).clear()
        logging.root.handlers.clear()
        getattr(sys.modules.get("sim.compiled.takeover"), "_machines", []).clear()


def _serve(engine, programs_a_fork, *warmers):
    notes = {}
    if engine == "compiled":
        import sim
        from sim.running.scripts.choosing import notes

        os.environ["SOJOURN_OPT"] = "0"
        sim.accelerate(engine)
        heap = importlib.import_module("sim.compiled.bridge.heap")
        heap.YOUNG_BYTES, heap.OLD_BYTES = 1 << 8, 1 << 10  # so that even a short run is collected many times
        importlib.import_module("sim.support.code_cache").MAX_BYTES = 1 << 20
    gc.disable()  # it would take a sixth of the time
    for file in warmers or [PROGRAMS / "warming.py"]:  # so that each fork has the runtime ready
        _played(str(file), cases_in(pathlib.Path(file)), engine)
        _clear_away()
    with contextlib.redirect_stdout(io.StringIO()) as unread, contextlib.redirect_stderr(unread):
        gc.collect()
    sys.setrecursionlimit(5000)
    while child := os.fork():
        if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) == NO_MORE:
            return
        if status:
            print(json.dumps([[], f"ended with status {status}"]), flush=True)
    for _ in range(int(programs_a_fork)):
        file, cases, optimises = json.loads(sys.stdin.readline() or os._exit(NO_MORE))
        os.environ["SOJOURN_OPT"] = "2" if optimises else "0"
        signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
        notes.clear()
        try:
            outcome = _played(file, cases, engine), "; ".join(notes)
        except BaseException:
            outcome = [], traceback.format_exc()
        _clear_away()
        print(json.dumps(outcome), flush=True)
    os._exit(0)


if __name__ == "__main__":
    _serve(*sys.argv[1:])

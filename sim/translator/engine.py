"""Take over an environment that has been set up, and run it compiled."""

from __future__ import annotations

import gc
import threading
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np

from sim.errors import ModelError, Unsupported
from sim.translator import symbols
from sim.translator.heap import Heap
from sim.translator.isolation import check_policies
from sim.translator.kinds import BOOL, FLOAT, NONE, Tuple
from sim.translator.linking import Library
from sim.translator.packing import SCALAR_ENCODERS, Misfit, Packer
from sim.translator.places import Globals
from sim.translator.program import Program, Site
from sim.translator.runtime import primitives as p
from sim.translator.unpacking import Unpacker

START, ADVANCE, COLLECT = range(3)
MACHINES_KEPT = 16

_USUAL_RESULTS: dict[Any, tuple[type, ...]] = {BOOL: (bool,), FLOAT: (float, int, bool)}

_idle: list[Machine] = []  # most recently used first
_idle_lock = threading.Lock()
_SFC64 = np.random.SFC64(0)


def run(env: Any, until: float) -> None:
    """Run to `until` or to the end. Afterwards the model's objects are as SimPy would have left them."""
    if "step" in vars(env):
        raise Unsupported("the compiled engine cannot run a patched env.step; use env.emit or sim.watch instead")
    env._now, env._until = float(env._now), float(until)
    machine = _loaded_machine(env)
    try:
        machine.run()
    finally:
        with _idle_lock:
            _idle.insert(0, machine)
            del _idle[MACHINES_KEPT:]
    if env._now == until and isinstance(until, int):
        env._now = until


def _loaded_machine(env: Any) -> Machine:
    """The set-up may give other types or constants in any episode, so each is checked against the code as it loads."""
    with _idle_lock:
        for machine in _idle:
            if machine.load(env):
                _idle.remove(machine)
                return machine
    collecting = gc.isenabled()
    gc.disable()  # translating makes many objects and frees few, so Python's collector would only slow it down
    try:
        machine = Machine(Program(env))
    finally:
        if collecting:
            gc.enable()
    if not machine.load(env):
        raise Unsupported("the model's objects changed while it was being compiled")
    return machine


class Machine:
    """A compiled program with its memory. It runs one episode at a time."""

    def __init__(self, program: Program) -> None:
        self.program = program
        text = program.emit()
        assert program.module is not None
        addresses = {name: program.kernels.get(name) or symbols.address_of(name) for name in program.module.externals}
        self._library = Library(text, addresses)
        self._layouts = array("q", program.layouts())
        arguments = max((len(Tuple(site.arguments).words) for site in program.sites), default=0)
        self._block = array("q", [0] * (p.ARGUMENTS + arguments + 1))
        self._address = self._block.buffer_info()[0]
        self._registers = memoryview(self._block)
        self._floats = self._registers.cast("B").cast("d")
        self._heap = Heap(self._registers)
        self._packer = Packer(program, self._heap)
        self._unpacker = Unpacker(self._packer)
        self._assumptions = [(at.reader, at.owner, at.name, value) for at, value in program.assumptions.values()]
        self._servers = _Servers(self)
        self._serve = self._serve_site
        self._registers[p.LAYOUTS] = self._layouts.buffer_info()[0]
        self._registers[p.SERVE] = id(self._serve)
        self._registers[p.SFC64] = symbols.bitgen_address(_SFC64)

    def load(self, env: Any) -> bool:
        """Copy the episode in, if it fits this program."""
        for reader, owner, name, assumed in self._assumptions:
            if (now := reader(owner, name)) is not assumed and not _equal_constants(now, assumed):
                return False
        self._heap.reset()
        try:
            self._registers[p.ROOT], self._registers[p.ORIGINS] = self._packer.pack(Globals(self.program.places, env))
        except Misfit:
            self._unload()
            return False
        if env.replication == 0:
            check_policies(self._packer)
        self._registers[p.SERIAL], self._registers[p.LINE] = len(self._packer.things), 0
        return True

    def run(self) -> None:
        enter, address = self._library.enter, self._address
        try:
            enter(address, START)
            while enter(address, ADVANCE):
                self._heap.collect(lambda: enter(address, COLLECT))
        except Exception as error:
            site, line = self.program.sites[self._registers[p.SITE]], self._registers[p.LINE]
            if location := site.location or (line and self.program.locations[line - 1]):
                error.add_note(f"Raised in compiled code at {location}")
            raise
        finally:
            self._unpacker.restore(self._registers[p.ORIGINS])
            self._unload()

    def _unload(self) -> None:
        self._packer.forget()
        self._heap.release()

    def _serve_site(self) -> None:
        self._servers[self._registers[p.SITE]]()

    def _server(self, site: Site) -> Callable[[], None]:
        function = self._heap.grow if site.function is p.more_memory else site.function
        unpacker, reader = self._unpacker, self._unpacker.reader(Tuple(site.arguments))
        address, usual = self._address + p.WORD * p.ARGUMENTS, _USUAL_RESULTS.get(site.result, ())
        returns_something = site.result != NONE
        results: Any = self._floats if site.result is FLOAT else self._registers

        def serve() -> None:
            if site.up_to_date:
                result = unpacker.call_up_to_date(function, reader, address, self._registers[p.ORIGINS])
            else:
                result = function(*unpacker.read(reader, address))
            if type(result) in usual:
                results[p.ARGUMENTS] = result
            elif result is not None or returns_something:
                results[p.ARGUMENTS] = _encoded(result, site)

        return serve


class _Servers(dict[int, Callable[[], None]]):
    """Most sites only raise errors, so each is prepared when it is first reached."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def __missing__(self, number: int) -> Callable[[], None]:
        return self.setdefault(number, self.machine._server(self.machine.program.sites[number]))


def _encoded(result: Any, site: Site) -> Any:
    words: list[Any] = []
    try:
        SCALAR_ENCODERS[site.result](result, words)
    except (Misfit, KeyError):
        name = getattr(site.function, "__qualname__", "a function")
        raise ModelError(f"{name} returned {result!r}, where compiled code needs {site.result}") from None
    return words[0]


def _equal_constants(now: Any, assumed: Any) -> bool:
    """Comparing reprs tells 1 from 1.0, and 0.0 from -0.0."""
    if type(now) is tuple:
        return type(assumed) is tuple and len(now) == len(assumed) and all(map(_equal_constants, now, assumed))
    return now is assumed or (type(now) in (int, float, str) and repr(now) == repr(assumed))

"""A loaded program, which copies an environment in, runs it, and copies it out."""

import ctypes
import functools
import gc
import marshal
from typing import Any

from sim.compiled.bridge import output
from sim.compiled.bridge.event_mirrors import Environment, Event
from sim.compiled.bridge.heap import Heap
from sim.compiled.bridge.mirrors import Misfit
from sim.compiled.bridge.packing import Packer
from sim.compiled.bridge.plans import Plan
from sim.compiled.bridge.references import followed
from sim.compiled.bridge.unpacking import Unpacker
from sim.compiled.infer.summary import label_of
from sim.compiled.ir import layouts as k
from sim.compiled.lower.linking import address_of, linked

EVENTS_A_TURN = 200_000


class Trapped(Exception):
    """The run could not be finished. All is as it was before, but for what has been written."""


@functools.cache
def _heap() -> Any:
    return Heap(), ctypes.create_string_buffer(k.OUTPUT_BYTES)


class Machine:
    def __init__(self, saved: bytes, things: list[Any]) -> None:
        described = marshal.loads(saved)
        self.plan, self.things, self.sites = Plan(described, things), things, described["sites"]
        self.guards = [(followed(names, things), name, label) for names, name, label in described["guards"]]
        self.library = linked(
            described["code"], {name: address_of(name) for name in described["symbols"]}, "enter", "registers"
        )
        self.entry, self.address = self.library["enter"], self.library["registers"]
        self.registers: Any = (ctypes.c_int64 * (k.GLOBALS + described["global_words"])).from_address(self.address)
        self.heap, self.printed = _heap()
        self.packer: Any = None

    def run(self, env: Any, last: Any, hints: dict[int, int]) -> Any:
        """Process events until `last`, or until the first that Python must. Raises `Misfit` before, or `Trapped`."""
        if changed := [name for names, name, label in self.guards if label_of(names.get(name)) != label]:
            raise Misfit(f"{changed[0]} has been replaced")
        registers, collects = self.registers, gc.isenabled()
        ctypes.memset(registers, 0, ctypes.sizeof(registers))
        self.heap.open(self.address, self.plan.table, self._serve)
        Event.env, Environment.last = env, last
        output.Written.characters, output.Written.records, output.Written.flush = 0, 0, self._flush
        gc.disable()  # it would only go over the new objects again and again
        try:
            packer: Any = Packer(self.heap, self.plan, hints)
            self.packer = packer
            try:
                packer.pack_all(env)
            except Exception as error:
                raise error if isinstance(error, Misfit) else Misfit(f"the model cannot be copied: {error!r}") from None
            registers[k.SERIAL], registers[k.CLEANUPS] = len(packer.things) + 1, packer.cleanups
            registers[k.OUTPUT] = ctypes.addressof(self.printed)
            try:
                interruption = self._advance()
                unpacker = Unpacker(self.heap, self.plan, packer.things)
                unpacker.read_all()
            except BaseException as error:
                for restore in packer.restorers:
                    restore()
                if isinstance(error, Exception):
                    raise Trapped(str(error) or type(error).__name__) from error
                raise
            unpacker.write_all()
        finally:
            Event.env = Environment.last = self.packer = None
            self.heap.close()
            if collects:
                gc.enable()
        if interruption:
            raise interruption
        return unpacker

    def _advance(self) -> BaseException | None:
        """Return what a signal's handler raised between two events, such as `KeyboardInterrupt`."""
        self._enter(k.START)
        interruption, status = None, k.PAUSED
        try:
            while status == k.PAUSED:
                self.registers[k.COUNTDOWN] = EVENTS_A_TURN
                status = self._enter(k.ADVANCE)
                if self.heap.is_low:
                    self.heap.collect()
                if self.registers[k.OUTPUT_SIZE]:
                    self._flush()
        except KeyboardInterrupt as error:
            if self.heap.failure:
                raise
            interruption = error
        self._enter(k.FINISH)
        self._flush()
        return interruption

    def _enter(self, which: int) -> int:
        status = self.heap.enter(self.entry, which)
        if status == k.TRAPPED:
            raise self.heap.failure
        if self.registers[k.ERROR]:
            self.heap.failure = Trapped("a callback raises an error")
            raise self.heap.failure
        return int(status)

    def _flush(self) -> None:
        size, self.registers[k.OUTPUT_SIZE] = self.registers[k.OUTPUT_SIZE], 0
        if size:
            output.write(ctypes.string_at(self.printed, size).decode())

    def _serve(self, number: int) -> None:
        if number < 0:
            self._flush()  # and Python looks for signals as it runs this
            return
        site = self.sites[number]
        if isinstance(site, str):
            raise Trapped(site)
        if isinstance(site, tuple):
            function, arguments, keywords, result = site
            types = self.plan.types
            site = self.sites[number] = [
                followed(function, self.things),
                [types[n] for n in arguments],
                keywords,
                types[result],
            ]
        function, arguments, keywords, result = site
        address = self.address + k.WORD * (k.ARGUMENTS + 1)
        given = Unpacker(self.heap, self.plan, None).arguments(arguments, address)
        count = len(given) - len(keywords)
        self.packer.pack_result(
            function(*given[:count], **dict(zip(keywords, given[count:], strict=True))), result, address
        )

"""The way in and out of machine code.

A program has one block of registers, so each run keeps its own and moves them in while it runs. A run may also *wait*
in the middle of an event, for an action. The few hundred bytes of C stack below `enter` are then kept, as greenlet
keeps Python's, at a tenth of greenlet's cost. They go back at the same address, which `relay` sees to.
"""

import array
from collections.abc import Callable
from typing import Any

import cython
from cython.cimports.cpython.bytearray import PyByteArray_Resize
from cython.cimports.libc.setjmp import longjmp, setjmp
from cython.cimports.libc.string import memcpy

from sim.compiled.ir import layouts as k

EVENTS_A_TURN = 200_000  # before Python looks for signals

_COUNTDOWN, _OUTPUT_SIZE = cython.declare(Word, k.COUNTDOWN), cython.declare(Word, k.OUTPUT_SIZE)
_ARGUMENTS, _GLOBALS = cython.declare(Word, k.ARGUMENTS), cython.declare(Word, k.GLOBALS)
_REMEMBER, _MORE_MEMORY = cython.declare(Word, k.REMEMBER), cython.declare(Word, k.MORE_MEMORY)
_WAIT, _ADVANCE = cython.declare(Word, k.WAIT), cython.declare(Word, k.ADVANCE)
_PAUSED, _TRAPPED = cython.declare(Word, k.PAUSED), cython.declare(Word, k.TRAPPED)
_WAITING, _TURN = cython.declare(Word, k.WAITING), cython.declare(Word, EVENTS_A_TURN)
_running = cython.declare(Fibre, None)


class Fibre:
    """If `serve_site` raises, the run is trapped, and that is its `failure`. `events` counts those processed."""

    def __init__(self, heap: Any, entry: int, registers: int, words: int, serve_site: Callable[[int], None]) -> None:
        self.heap, self.serve, self.stack = heap, serve_site, bytearray()
        self.entry = cython.cast(Entry, cython.cast(cython.p_void, cython.cast(Word, entry)))
        self.registers, self.words = array.array("q", bytes(8 * words)), words
        self.live = cython.cast(Address, cython.cast(Word, registers))
        self.heap.registers = self.home = cython.cast(Address, cython.cast(Word, self.registers.buffer_info()[0]))
        self.home[cython.cast(Word, k.SERVE)] = cython.cast(Word, cython.cast(cython.p_void, serve))

    def close(self) -> None:
        self.serve = self.failure = None

    def share(self, address: int, size: int) -> None:
        """Under the relay, this run has its own contents there."""
        if self.shared is None:
            self.shared = Regions()
        self.shared.add(address, size)

    def exchange(self) -> None:
        if self.shared is not None:
            self.shared.exchange()

    def advance(self, events: int) -> int:
        """Process up to so many events, or go on with those that it was given before it waited."""
        if not self.depth:
            self.left = events
        while True:
            if not self.depth:
                self.turn = self.home[_COUNTDOWN] = self.left
                self.heap.skipped = 0
            status = self.enter(_ADVANCE)
            if status >= _TRAPPED:
                return status
            done = self.turn - self.heap.skipped - self.home[_COUNTDOWN] - 1
            self.events, self.left = self.events + done, self.left - done
            if self.heap.is_low:
                self.heap.collect()
            if status != _PAUSED or not self.left:
                return status

    def enter(self, which: int) -> int:
        global _running
        _running = self
        self.move_registers(self.live, _ARGUMENTS)
        if setjmp(self.exit):
            return self.status
        here = cython.cast(cython.p_char, alloca(16))  # below all of this function's own frame
        if not self.depth:
            self.base = here
            self.status = self.entry(which)
            self.move_registers(self.home, _ARGUMENTS)
            longjmp(self.exit, 1)  # after a wait, the processor's registers are those of an earlier call
        if here != self.base:
            raise RuntimeError("a compiled run must go on where it began to wait")
        self.beyond = cython.cast(cython.p_char, alloca(self.depth + 256))  # so that `memcpy` is out of the way
        memcpy(self.base - self.depth, cython.cast(cython.p_char, self.stack), self.depth)
        self.depth = 0
        longjmp(self.inside, 1)

    def move_registers(self, target: Any, first: int) -> None:
        """The `first` few, and the globals."""
        source = self.live if target == self.home else self.home
        memcpy(target, source, 8 * first)
        memcpy(target + _GLOBALS, source + _GLOBALS, 8 * (self.words - _GLOBALS))
        self.heap.registers = target

    def answer(self, site: int) -> bool:
        try:
            if site == _REMEMBER:
                self.heap.remember(self.live[_ARGUMENTS])
            elif site == _MORE_MEMORY:
                self.heap.make_room()
            else:
                self.move_registers(self.home, _GLOBALS)
                self.serve(site)
                self.move_registers(self.live, _GLOBALS)
        except BaseException as error:
            self.failure, self.heap.registers = error, self.home
            return False
        return True

    def keep_stack(self) -> bool:
        self.depth = self.base - cython.cast(cython.p_char, alloca(16))
        try:
            if self.depth > len(self.stack):
                PyByteArray_Resize(self.stack, self.depth)
        except MemoryError as error:
            self.failure = error
            return False
        memcpy(cython.cast(cython.p_char, self.stack), self.base - self.depth, self.depth)
        return True


def serve(site: int) -> None:
    """Compiled code calls this. Nothing of Python's is on the stack below `enter`, so it is safe to jump there."""
    global _running
    own = cython.cast(cython.p_void, _running)  # the jump would skip letting go of a reference
    if site == _WAIT:
        cython.cast(Fibre, own).move_registers(cython.cast(Fibre, own).home, _ARGUMENTS)
        if setjmp(cython.cast(Fibre, own).inside):
            return
        cython.cast(Fibre, own).status = _WAITING if cython.cast(Fibre, own).keep_stack() else _TRAPPED
    elif cython.cast(Fibre, own).answer(site):
        _running = cython.cast(Fibre, own)  # another run may have had a turn
        return
    else:
        cython.cast(Fibre, own).status = _TRAPPED
    longjmp(cython.cast(Fibre, own).exit, 1)


def relay(receive: Callable[[Any], list[Any]]) -> None:
    """For a greenlet of its own, whose stack never moves. It takes each fibre that it receives on to its next wait.

    Its answer has the place and the status of those that have not come to one, or have printed. None is passed over.
    """
    unusual: Any = None
    while True:
        fibres, unusual = cython.declare(list, receive(unusual)), []
        for place in range(len(fibres)):
            if (fibre := cython.cast(Fibre, fibres[place], typecheck=False)) is not None:
                fibre.exchange()
                status = fibre.advance(_TURN)
                fibre.exchange()
                if status != _WAITING or fibre.home[_OUTPUT_SIZE]:
                    unusual.append((place, status))

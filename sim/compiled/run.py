"""An environment that has been copied into a program's heap, where it can be advanced, kept, rewound and copied out."""

import copy
import ctypes
import gc
import operator
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, NoReturn, cast

from sim.compiled.bridge.event_mirrors import Environment, Event
from sim.compiled.bridge.fibre import EVENTS_A_TURN, Fibre
from sim.compiled.bridge.heap import Heap
from sim.compiled.bridge.isolation import Apartness
from sim.compiled.bridge.mirrors import Misfit, mirror_of
from sim.compiled.bridge.output import EFFECTS, Effects
from sim.compiled.bridge.packing import Packer
from sim.compiled.bridge.unpacking import Unpacker
from sim.compiled.ir import layouts as k
from sim.compiled.machine import ONE_AT_A_TIME, Machine
from sim.errors import Unsupported

FIRST_IDENTITY = 1 << 36  # past that of any origin
MOST_SPARE = 4
USUAL_GAIN = 4  # seconds saved by one of compiled code
FEWEST_EVENTS, BYTES_AN_EVENT = 2000, 16  # short of these, an outcome is not worth its memory

_spare_memory: list[Any] = []


class Trapped(Exception):
    """The run could not be finished. All is as it was before, but for what its `effects` say has been written."""

    effects: Effects


class _Raised(BaseException):
    """By a function that was left to Python."""


class Snapshot(NamedTuple):
    """A run between two events. The numbers are those of the origins, and of the objects with regions."""

    image: Any
    contents: bytes
    origins: int
    owners: int
    marks: list[Any]


class Outcome(NamedTuple):
    """Where a run ended, in a form that another can take up if it was opened on equal objects."""

    beginning: tuple[Machine, bytes]
    snapshot: Snapshot
    owners: list[int]  # the origins that have regions
    generators: list[Any]  # those that were made on the way


class Copied(NamedTuple):
    """What a run leaves for the environment's next. `loss` is the seconds that all its `runs` have cost, on balance."""

    hints: Callable[[Any], dict[int, int]]
    cleaning: list[Any]
    serial: int
    runs: int
    loss: float


class Run:
    """Raises `Misfit` if the machine was not made for such objects."""

    heap: Any  # these three are extension types, which mypy cannot see into
    fibre: Any
    packer: Any
    earlier: Copied | None = None
    _printed: ctypes.Array[ctypes.c_char]

    def __init__(self, machine: Machine, env: Any, last: Any, hints: dict[int, int]) -> None:
        machine.check_guards()
        self.machine, self.env, self._began = machine, env, time.perf_counter()
        with ONE_AT_A_TIME:
            spare = _spare_memory.pop() if _spare_memory else None
        self.heap, self._printed = spare or (Heap(), ctypes.create_string_buffer(k.OUTPUT_BYTES))
        self.fibre = Fibre(self.heap, machine.entry, machine.registers, machine.words, self._serve)
        self.heap.open(machine.plan.table, machine.words)
        self.packer = Packer(self.heap, machine.plan, hints)
        self.effects = Effects(self.flush, self.packer.keep)
        self._registers, self._apartness = self.fibre.registers, cast(Any, None)
        for generator in machine.generators:
            self.packer.regions.add(*generator.region())
        try:
            _copying(env, last, self.packer.pack_all, env)
        except Exception as fault:
            self.close()
            raise fault if isinstance(fault, Misfit) else Misfit(f"the model cannot be copied: {fault!r}") from None
        self._registers[k.SERIAL], self._registers[k.CLEANUPS] = FIRST_IDENTITY, self.packer.cleanups
        self._registers[k.OUTPUT] = ctypes.addressof(self._printed)
        self._copier = Unpacker(self.heap, machine.plan, self.packer.things, True)
        self._first_origins = len(self.packer.things)

    def play(self, drive: Callable[["Run"], object] | None = None) -> Copied:
        """Have it driven to its end, and copy the changes out."""
        interruption, started = None, time.perf_counter()
        try:
            try:
                try:
                    (drive or Run.drive)(self)
                except KeyboardInterrupt as error:
                    if self.fibre.failure or drive:
                        raise
                    interruption = error  # it came between two events
                gain = (1 + USUAL_GAIN) * (time.perf_counter() - started)
                self.enter(k.FINISH)
                self.flush()
                serial = self._registers[k.SERIAL]
                if self._apartness:
                    self._apartness.check_unchanged()
                unpacker = Unpacker(self.heap, self.machine.plan, self.packer.things, False)
                _copying(self.env, None, unpacker.read_all)
            except (_Raised, Exception) as error:
                self.give_up(error)
            _copying(self.env, None, unpacker.write_all)
            raised, Environment.error = interruption or Environment.error, None
        finally:
            self.close()
        if raised:
            raise raised
        runs, loss = self.earlier[3:] if self.earlier else (0, 0.0)
        cleaning = sorted(unpacker.cleaning, key=operator.attrgetter("rank"))
        return Copied(unpacker.hints, cleaning, serial, runs + 1, loss + time.perf_counter() - self._began - gain)

    def follow(self, earlier: Copied) -> None:
        self.earlier, self._registers[k.SERIAL] = earlier, earlier.serial

    def drive(self) -> None:
        self.enter(k.START)
        self.advance()

    def enter(self, which: int) -> None:
        if self.fibre.enter(which) == k.TRAPPED:
            raise self.fibre.failure
        if self.heap.is_low:
            self.heap.collect()

    def advance(self, events: int = sys.maxsize) -> None:
        """Until the end, or for so many events."""
        status = k.PAUSED
        while status == k.PAUSED and events > 0:
            status, events = self.fibre.advance(min(events, EVENTS_A_TURN)), events - EVENTS_A_TURN
            if status == k.TRAPPED:
                raise self.fibre.failure
            if self._registers[k.OUTPUT_SIZE]:
                self.flush()

    def flush(self) -> None:
        size, self._registers[k.OUTPUT_SIZE] = self._registers[k.OUTPUT_SIZE], 0
        if size:
            self.effects.write(ctypes.string_at(self._printed, size).decode())

    def give_up(self, error: BaseException) -> NoReturn:
        """Put everything back and raise `Trapped`, or `Unsupported` if that cannot be done."""
        if isinstance(error, _Raised):
            raised = error.args[0]
            if self.machine.caught.isdisjoint(cls.__name__ for cls in type(raised).__mro__):
                raised.__suppress_context__ = True
                raise raised
            reason = f"a process may catch {raised!r}, which came from a function that runs in Python"
            raise Unsupported(reason) from raised
        if self.effects.has_lasted:
            reason = f"{error}. Compiled code cannot go on, or start again, after Python has had a turn"
            raise Unsupported(reason) from None
        self.undo()
        trapped = Trapped(str(error) or type(error).__name__)
        trapped.effects = self.effects
        raise trapped from error

    def undo(self) -> None:
        self.packer.regions.restore(b"")
        for thing, mark in self.packer.marked:
            thing._rewind(mark)

    def close(self) -> None:
        self.fibre.close()
        self.heap.close()
        self.effects.flush = self.packer.on_keeping = None
        _spare_memory.append((self.heap, self._printed))
        del _spare_memory[:-MOST_SPARE]

    def take_turns_with_others(self, arrays: list[Any], changed: list[Any], own_generators: Iterable[Any]) -> None:
        """Have the relay give this run its own contents of those `arrays`, and of any other generators.

        A large array is left alone until the run writes to it, unless it has been `changed` already.
        """
        import numpy as np

        from sim.compiled.bridge.numpy_mirrors import extents_under

        own, added = set(map(id, own_generators)), set()

        def share(thing: Any) -> None:
            is_generator = not isinstance(thing, np.ndarray)
            for region in mirror_of(type(thing)).regions(thing) if is_generator else extents_under(thing, arrays):
                if region not in added:
                    added.add(region)
                    self.fibre.share(*region)

        for thing in [*self.packer.owners, *(array for array in changed if not array.dtype.hasobject)]:
            if id(thing) not in own:
                share(thing)
        self.packer.on_keeping = lambda thing: share(thing) if isinstance(thing, np.ndarray) else None

    def snapshot(self) -> Snapshot:
        packer = self.packer
        marks = [thing._mark() for thing, _ in packer.marked]
        return Snapshot(self.heap.image(), packer.regions.contents(), len(packer.things), len(packer.owners), marks)

    def rewind(self, snapshot: Snapshot) -> None:
        """To one that was taken on the way here."""
        image, contents, origins, owners, marks = snapshot
        self.heap.restore(image)
        self.packer.rewind(contents, origins, owners, marks)

    def drive_once(self, known: Outcome | None) -> Outcome | None:
        """Skip to the outcome of an earlier run that began alike.

        Or else drive, and give one if that would be quicker.
        """
        beginning = self.machine, self.packer.fingerprint()
        if known and known.beginning == beginning:
            self._take_up(known)
            return known
        self.drive()
        if self.effects.has_lasted or self.fibre.events < FEWEST_EVENTS:
            return None
        snapshot, things = self.snapshot(), self.packer.things
        if len(snapshot.image.words) + len(snapshot.contents) > BYTES_AN_EVENT * self.fibre.events:
            return None
        places = {id(thing): place for place, thing in enumerate(things)}
        owners = [places[id(one)] for one in self.packer.owners]
        return Outcome(beginning, snapshot, owners, copy.deepcopy(things[self._first_origins :]))

    def _take_up(self, outcome: Outcome) -> None:
        packer = self.packer
        packer.things.extend(copy.deepcopy(outcome.generators))
        for place in outcome.owners[len(packer.owners) :]:
            packer.keep(packer.things[place])
        self.rewind(outcome.snapshot)

    def _serve(self, number: int) -> None:
        if number < 0:
            self.flush()  # and Python looks for signals as it runs this
            return
        site = self.machine.site(number)
        if type(site) is str:
            raise Trapped(site)
        function, arguments, keywords, result, is_lasting = site
        EFFECTS.set(self.effects)
        address = self._registers.buffer_info()[0] + k.WORD * (k.ARGUMENTS + 1)
        given = self._copier.arguments(arguments, address)
        named = {name: given.pop() for name in reversed(keywords)} if keywords else {}
        if is_lasting:
            returned = self._call_in_earnest(function, given, named)
        else:
            returned = function(*given, **dict(reversed(named.items())))
        self.packer.pack_result(returned, result, address)

    def _call_in_earnest(self, function: Any, given: list[Any], named: dict[str, Any]) -> Any:
        marks = function.__dict__
        if "reaches" in marks or "apart" not in marks:
            self._check_apart(marks["reaches"](*given) if "reaches" in marks else function)
        if self._registers[k.OUTPUT_SIZE]:
            self.flush()
        self.effects.has_lasted = True
        try:
            returned = function(*given, **named)
        except BaseException as error:
            raise _Raised(error) from None
        self._copier.put_back()
        return returned

    def _check_apart(self, root: Any) -> None:
        if self._apartness is None:
            shapes = dict(zip(map(id, self.packer.things), self.packer.shapes(), strict=True))
            self._apartness = Apartness(shapes, self.machine.plan.holders)
            self._apartness.check(self.machine.checked_functions())  # now, while the run can still be undone
        if id(root) not in self._apartness.seen:
            self._apartness.check([root])


def _copying(env: Any, last: Any, copy: Any, *arguments: Any) -> None:
    """Python's collector would only go over the new objects again and again."""
    with ONE_AT_A_TIME:
        Event.env, Environment.last, collects = env, last, gc.isenabled()
        gc.disable()
        try:
            copy(*arguments)
        finally:
            Event.env = Environment.last = None
            if collects:
                gc.enable()

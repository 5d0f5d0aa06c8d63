"""A loaded program, which copies an environment in, runs it, and copies it out."""

import ctypes
import gc
import marshal
import threading
import types
from typing import Any

from sim.compiled.bridge.event_mirrors import Environment, Event
from sim.compiled.bridge.heap import Heap
from sim.compiled.bridge.isolation import Apartness
from sim.compiled.bridge.mirrors import Misfit
from sim.compiled.bridge.output import EFFECTS, Effects
from sim.compiled.bridge.packing import Packer
from sim.compiled.bridge.plans import Plan
from sim.compiled.bridge.references import followed
from sim.compiled.bridge.unpacking import Unpacker
from sim.compiled.infer.summary import label_of
from sim.compiled.ir import layouts as k
from sim.compiled.lower.linking import linked
from sim.compiled.symbols import address_of
from sim.errors import Unsupported
from sim.support.code.origins import is_users

EVENTS_A_TURN = 200_000
FIRST_IDENTITY = 1 << 36  # past that of any origin

ONE_AT_A_TIME = threading.RLock()  # for compiling and for copying, which keep state in modules and classes

_spare_memory: list[Any] = []


class Trapped(Exception):
    """The run could not be finished. All is as it was before, but for what its `effects` say has been written."""

    effects: Effects


class _Raised(BaseException):
    """By a function that was left to Python."""


class Machine:
    """It runs one environment at a time."""

    def __init__(self, saved: bytes, things: list[Any]) -> None:
        described = marshal.loads(saved)
        self.plan: Any = Plan(described, things)
        self.things, self.sites, self.caught = things, described["sites"], set(described["caught"])
        self.guards = [(followed(names, things), name, label) for names, name, label in described["guards"]]
        self.lasts = any(type(site) is tuple and site[-1] for site in self.sites)
        self.guarded: list[Any] = []
        users = [one for one in things if type(one) is types.FunctionType and is_users(one.__code__.co_filename)]
        self.codes = [(function, function.__code__) for function in users]
        addresses = {name: address_of(name) for name in described["symbols"]}
        self.restorers: Any = list  # it gives those for what kernels change, beside arrays
        for symbol, kernel in described["kernels"].items():
            from sim.compiled.bridge import kernels

            self.restorers = kernels.generator_restorers
            addresses[symbol] = kernels.address_of(*followed(kernel, things))
        self.library = linked(described["code"], addresses, "enter", "registers")
        self.entry, self.address = self.library["enter"], self.library["registers"]
        self.registers: Any = (ctypes.c_int64 * (k.GLOBALS + described["global_words"])).from_address(self.address)
        self.packer: Any = None  # these last for one run
        self.heap: Any = None
        self.printed: Any = None
        self.copier: Any = None
        self.effects: Any = None
        self.apartness: Any = None

    def run(self, env: Any, last: Any, hints: dict[int, int]) -> Any:
        """Process events until `last`, or until the first that Python must. Raises `Misfit` before, or `Trapped`."""
        self._check_guards()
        with ONE_AT_A_TIME:
            if self.packer is not None:
                raise Misfit("another thread has begun a run on it")
            self.packer = True
        memory: Any = _spare_memory.pop() if _spare_memory else (Heap(), ctypes.create_string_buffer(k.OUTPUT_BYTES))
        self.heap, self.printed = memory
        ctypes.memset(self.registers, 0, ctypes.sizeof(self.registers))
        self.heap.open(self.address, self.plan.table, self._serve)
        self.packer = Packer(self.heap, self.plan, hints)
        try:
            try:
                _copying(env, last, self.packer.pack_all, env)
            except Exception as fault:
                raise fault if isinstance(fault, Misfit) else Misfit(f"the model cannot be copied: {fault!r}") from None
            self.registers[k.SERIAL], self.registers[k.CLEANUPS] = FIRST_IDENTITY, self.packer.cleanups
            self.registers[k.OUTPUT] = ctypes.addressof(self.printed)
            self.copier = Unpacker(self.heap, self.plan, self.packer.things, True)
            unpacker, error = self._run_or_undo(env)
            _copying(env, None, unpacker.write_all)
            error, Environment.error = error or Environment.error, None
        finally:
            self.packer = self.copier = self.effects = self.apartness = self.heap.failure = None
            self.heap.close()
            _spare_memory[:] = [memory]
        if error:
            raise error
        return unpacker

    def _check_guards(self) -> None:
        for function, code in self.codes:
            if function.__code__ is not code:  # as a notebook does when it reloads a module
                raise Misfit(f"{function.__qualname__} has been changed")
        present = [names.get(name) for names, name, _ in self.guards]
        if list(map(id, present)) != list(map(id, self.guarded)):
            for value, (_, name, label) in zip(present, self.guards, strict=True):
                if label_of(value) != label:
                    raise Misfit(f"{name} has been replaced")
            self.guarded = present

    def _run_or_undo(self, env: Any) -> tuple[Any, BaseException | None]:
        self.effects = Effects(self._flush)
        self.effects.restorers += self.restorers()
        try:
            interruption = self._advance()
            if self.apartness:
                self.apartness.check_unchanged()
            unpacker = Unpacker(self.heap, self.plan, self.packer.things, False)
            _copying(env, None, unpacker.read_all)
        except _Raised as raised:
            error = raised.args[0]
            if self.caught.isdisjoint(cls.__name__ for cls in type(error).__mro__):
                raise error from error.__cause__
            raise Unsupported(
                f"a process may catch {error!r}, which came from a function that runs in Python"
            ) from error
        except Exception as error:
            if self.effects.has_lasted:
                raise Unsupported(
                    f"{error}. Compiled code cannot go on, or start again, after Python has had a turn"
                ) from None
            for restore in reversed(self.packer.restorers + self.effects.restorers):
                restore()
            trapped = Trapped(str(error) or type(error).__name__)
            trapped.effects = self.effects
            raise trapped from error
        return unpacker, interruption

    def _advance(self) -> BaseException | None:
        """Return a `KeyboardInterrupt` that came between two events."""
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
        return int(status)

    def _flush(self) -> None:
        size, self.registers[k.OUTPUT_SIZE] = self.registers[k.OUTPUT_SIZE], 0
        if size:
            self.effects.write(ctypes.string_at(self.printed, size).decode())

    def _serve(self, number: int) -> None:
        if number < 0:
            self._flush()  # and Python looks for signals as it runs this
            return
        site = self.sites[number]
        if type(site) is str:
            raise Trapped(site)
        if type(site) is tuple:
            function, arguments, keywords, result, is_lasting = site
            arguments, result = [self.plan.types[place] for place in arguments], self.plan.types[result]
            site = self.sites[number] = [followed(function, self.things), arguments, keywords, result, is_lasting]
        function, arguments, keywords, result, is_lasting = site
        EFFECTS.set(self.effects)
        address = self.address + k.WORD * (k.ARGUMENTS + 1)
        given = self.copier.arguments(arguments, address)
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
        if self.registers[k.OUTPUT_SIZE]:
            self._flush()
        self.effects.has_lasted = True
        try:
            returned = function(*given, **named)
        except BaseException as error:
            raise _Raised(error) from None
        self.copier.put_back()
        return returned

    def _check_apart(self, root: Any) -> None:
        if self.apartness is None:
            shapes = dict(zip(map(id, self.packer.things), self.packer.shapes(), strict=True))
            self.apartness = Apartness(shapes, self.plan.holders)
            self.apartness.check(self._checked_functions())  # now, while the run can still be undone
        if id(root) not in self.apartness.seen:
            self.apartness.check([root])

    def _checked_functions(self) -> list[Any]:
        sites = [site for site in self.sites if type(site) is not str and site[-1]]
        functions = [followed(site[0], self.things) if type(site) is tuple else site[0] for site in sites]
        return [function for function in functions if vars(function).keys().isdisjoint(("apart", "reaches"))]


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
